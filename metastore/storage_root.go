package metastore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"tarn/catalog"
	"tarn/format/iceberg"
	"tarn/storage"
)

// rootMarker is a file that ties a storage root to a metastore. It holds the place where the root was last used.
func (m *Metastore) rootMarker(metastore catalog.ID) storage.Location {
	return m.config.StorageRoot.Child("metastore-" + string(metastore))
}

func (m *Metastore) markRoot(ctx context.Context, files storage.Store, metastore catalog.ID) error {
	if err := files.Put(ctx, m.rootMarker(metastore), strings.NewReader(iceberg.Path(m.config.StorageRoot)), storage.Overwrite); err != nil {
		return fmt.Errorf("write to the storage root: %w", err)
	}
	return nil
}

// checkRoot refuses another metastore's storage root, and one that has moved with Iceberg tables in it. Their files hold whole paths.
func (m *Metastore) checkRoot(ctx context.Context, files storage.Store, snapshot *catalog.Snapshot) (moved bool, _ error) {
	root := m.config.StorageRoot
	former, err := storage.ReadFile(ctx, files, m.rootMarker(snapshot.Root().ID))
	if errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("%s does not hold this database's tables: pass the same --storage-root to every replica", root)
	}
	if err != nil || string(former) == iceberg.Path(root) {
		return false, err
	}
	for table := range catalog.All[*catalog.Securable](snapshot) {
		if table.Kind != catalog.Table || table.Metadata == "" || !table.Location.IsZero() || !table.DroppedAt.IsZero() {
			continue
		}
		document, err := m.icebergDocument(ctx, table)
		if err != nil {
			return true, err
		}
		if !strings.HasPrefix(document.File, iceberg.Path(root)+"/") {
			return true, fmt.Errorf("the storage root has moved, but Iceberg tables such as %s name their files by whole paths: "+
				"put it back at %s, or a link to it, and pass that as --storage-root", table.Name, former)
		}
	}
	return true, nil
}
