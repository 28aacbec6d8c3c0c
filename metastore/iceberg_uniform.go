package metastore

import (
	"context"
	"log/slog"
	"math"
	"time"
	"weak"

	"github.com/maypok86/otter/v2"

	"tarn/catalog"
	"tarn/format"
	"tarn/format/delta"
	"tarn/format/iceberg"
	"tarn/format/iceberg/metadata"
	"tarn/format/iceberg/planning"
	"tarn/format/iceberg/uniform"
	"tarn/internal/memo"
	"tarn/storage"
)

const cachedUniforms = 1000

// uniforms remembers the Iceberg metadata that this replica has made of Delta tables.
type uniforms struct {
	versions  memo.Cache[uniformKey, *metadata.Table]
	manifests uniform.Memory
}

func newUniforms() uniforms {
	return uniforms{memo.Recent(cachedUniforms, func(uniformKey, *metadata.Table) uint32 { return 1 }), uniform.NewMemory()}
}

type uniformKey struct {
	table catalog.ID
	// files stands for a version, even of a log that others replace.
	files weak.Pointer[format.Table]
	day   string
}

func isDelta(object *catalog.Object) bool {
	return object.Kind == catalog.Table && !object.Builtin && !object.Foreign && (object.Format == "" || object.Format == format.Delta)
}

// loadsUnlisted reports whether Iceberg's clients can load a Delta table although the catalog does not show UniForm on it:
// as copies, or because another writer has turned it on in the log.
func (m *Metastore) loadsUnlisted(ctx context.Context, v *view, table *catalog.Object) bool {
	if closed := v.subject.FilesClosed(table); !isDelta(table) || closed || !table.External {
		return isDelta(table) && closed
	}
	log, err := m.tableLog(ctx, v.snapshot, table.Securable)
	if err != nil {
		return false
	}
	snapshot, err := m.externalSnapshot(ctx, log, table.ID)
	return err == nil && delta.HasUniform(snapshot.Metadata.Properties())
}

// uniformFolder holds the Iceberg metadata of a Delta table. It is inside a managed table, so that one credential reaches
// both, and under a name that VACUUM skips. An external table's folder is not Tarn's to write in.
func (m *Metastore) uniformFolder(table *catalog.Securable) storage.Location {
	if table.External {
		return m.config.StorageRoot.Child("uniform", string(table.ID))
	}
	return m.locate(table).Child("_iceberg")
}

// deltaRows are those of a table that the call has been permitted to load.
func (c *Call) deltaRows(ctx context.Context, table *catalog.Object) (Rows, error) {
	permit, err := c.subject.Read(table)
	if err != nil {
		return Rows{}, err
	}
	return c.Scan(ctx, permit)
}

// uniformState converts a Delta table: as it is, or as it was when it had the given snapshot id.
func (c *Call) uniformState(ctx context.Context, table *catalog.Object, snapshotID *int64) (*metadata.Table, error) {
	rows, err := c.deltaRows(ctx, table)
	if err != nil {
		return nil, err
	}
	state := rows.snapshot.State()
	if snapshotID != nil && *snapshotID != uniform.SnapshotID(state) {
		current := state.Version
		if state.Version = uniform.VersionOf(*snapshotID); *snapshotID != uniform.SnapshotID(state) || state.Version > current {
			return nil, planning.NoSuchSnapshot(*snapshotID)
		}
		if rows, err = c.Past(ctx, rows, catalog.Past{From: catalog.Moment{Version: state.Version}}); err != nil {
			return nil, err
		}
	}
	folder, err := c.icebergFolder(ctx, c.m.uniformFolder(table.Securable))
	if err != nil {
		return nil, err
	}
	// Each day has its own files, so that no replica can come to use one that another is deleting.
	key := uniformKey{table.ID, weak.Make(rows.Table), c.now.UTC().Format(time.DateOnly)}
	keepFrom := c.now.UTC().AddDate(0, 0, -1).Format(time.DateOnly)
	// Others wait for the same conversion, so this caller's leaving must not end it.
	return c.m.uniforms.versions.Get(context.WithoutCancel(ctx), key, otter.LoaderFunc[uniformKey, *metadata.Table](
		func(ctx context.Context, _ uniformKey) (*metadata.Table, error) {
			if err := discardDays(ctx, folder, keepFrom); err != nil {
				slog.Warn("Old Iceberg metadata of a Delta table could not be deleted yet", "location", folder.Root, "error", err)
			}
			source := uniform.Source{Record: table.Securable, State: state, Table: rows.Table, Data: iceberg.Folder{Store: rows.Store, Root: rows.root}}
			return c.m.uniforms.manifests.Convert(ctx, source, iceberg.Folder{Store: folder.Store, Root: folder.Root.Child(key.day)})
		}))
}

func discardDays(ctx context.Context, folder iceberg.Folder, before string) error {
	days, err := folder.Store.List(ctx, folder.Root)
	for _, day := range days {
		if err == nil && day.Location.Name() < before {
			err = folder.Store.Delete(ctx, day.Location)
		}
	}
	return err
}

// deleteDerived deletes what Tarn has made of a dropped table, outside its folder.
func (m *Metastore) deleteDerived(ctx context.Context, dropped *catalog.Securable) error {
	if err := m.eraseMaterializations(ctx, m.locate(dropped), math.MaxInt64); err != nil || !dropped.External {
		return err
	}
	files, err := m.storeFor(ctx, nil, m.config.StorageRoot)
	if err != nil {
		return err
	}
	return files.Delete(ctx, m.uniformFolder(dropped))
}
