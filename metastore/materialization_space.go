package metastore

import (
	"context"
	"os"
	"time"

	"github.com/dustin/go-humanize"

	"tarn/catalog"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// evictableAfter is how long nobody must have asked for a materialization before a new one may take its space.
const evictableAfter = 10 * time.Minute

// materializationShare is the most that one principal's requests may take, so that they cannot shut out all others.
func (m *Metastore) materializationShare() int64 { return m.config.Storage.MaterializationSpace / 2 }

// MaterializationTooLarge refuses rows that cannot fit, whatever else expires.
func MaterializationTooLarge(limit int64) error {
	return errs.Limitf("This read must be copied into files of its own, and those may take at most %s. "+
		"Filter it, or raise the server's --materialization-space.", humanize.IBytes(uint64(limit)))
}

// reserveSpace counts a build's bytes before it asks for the sum, so that two builds cannot both take the last of the space.
func (m *Metastore) reserveSpace(ctx context.Context, id, author catalog.ID, size int64) error {
	share := m.materializationShare()
	if size > share {
		return MaterializationTooLarge(share)
	}
	if _, err := m.exec(ctx, `UPDATE materializations SET bytes = $2 WHERE id = $1`, id, size); err != nil {
		return err
	}
	for {
		var total, own int64
		var victim *string
		_, err := m.queryRow(ctx, `
			SELECT total, own, (
				SELECT id::text FROM materializations
				WHERE (expires_at <= now() OR files IS NOT NULL AND asked_at < now() - $3::interval) AND (own <= $2 OR author = $1)
				ORDER BY expires_at LIMIT 1)
			FROM (SELECT coalesce(sum(bytes), 0)::bigint AS total, coalesce(sum(bytes) FILTER (WHERE author = $1), 0)::bigint AS own
				FROM materializations) AS taken`, []any{author, share, evictableAfter}, &total, &own, &victim)
		switch {
		case err != nil || size == 0 || total <= m.config.Storage.MaterializationSpace && own <= share:
			return err
		case victim == nil:
			return errs.Limitf("This read must be copied into files of its own, and recent reads fill the space for those. "+
				"Try again in %.0f minutes, or raise the server's --materialization-space.", evictableAfter.Minutes())
		}
		if err := m.discardMaterializations(ctx, `id = $1`, *victim); err != nil {
			return err
		}
	}
}

// eraseMaterializations deletes those that read a table before the given version.
func (m *Metastore) eraseMaterializations(ctx context.Context, table storage.Location, before int64) error {
	return m.discardMaterializations(ctx, `(sources ->> $1::text)::bigint < $2`, table.String(), before)
}

// discardMaterializations deletes the rows that meet a condition, and then their folders. The sweep finds any that are left.
func (m *Metastore) discardMaterializations(ctx context.Context, where string, args ...any) error {
	var shelves map[string]string
	_, err := m.queryRow(ctx, `WITH gone AS (DELETE FROM materializations WHERE `+where+` RETURNING id, shelf)
		SELECT coalesce(jsonb_object_agg(id, shelf), '{}') FROM gone`, args, &shelves)
	if err != nil {
		return err
	}
	files, err := m.storeFor(ctx, nil, m.config.StorageRoot)
	if err != nil {
		return err
	}
	var folders []storage.Location
	for id, shelf := range shelves {
		folders = append(folders, m.shelfFolder(shelf).Child(id))
	}
	return format.Each(ctx, folders, func(ctx context.Context, _ int, folder storage.Location) error { return files.Delete(ctx, folder) })
}

// sweepMaterializations deletes what has expired, and the folders that no row claims.
func (m *Metastore) sweepMaterializations(ctx context.Context) error {
	if _, err := m.exec(ctx, `DELETE FROM scan_plans WHERE expires_at <= now()`); err != nil {
		return err
	}
	if err := m.discardMaterializations(ctx, `expires_at <= now()`); err != nil {
		return err
	}
	files, err := m.storeFor(ctx, nil, m.config.StorageRoot)
	if err != nil {
		return err
	}
	shelves, err := files.List(ctx, m.config.StorageRoot.Child(materializationsFolder))
	if err != nil {
		return err
	}
	return format.Each(ctx, shelves, func(ctx context.Context, _ int, shelf storage.Entry) error { return m.sweepShelf(ctx, files, shelf) })
}

// sweepShelf lists before it asks, since a row comes before its folder.
func (m *Metastore) sweepShelf(ctx context.Context, files storage.Store, shelf storage.Entry) error {
	folders, err := files.List(ctx, shelf.Location)
	if err != nil {
		return err
	}
	if len(folders) == 0 && shelf.Location.Scheme() == "file" && time.Since(shelf.Modified) > evictableAfter {
		_ = os.Remove(shelf.Location.Path()) // unlike the store's Delete, this leaves it if a build has just come
		return nil
	}
	var claimed map[string]bool
	_, err = m.queryRow(ctx, `SELECT coalesce(jsonb_object_agg(id, true), '{}') FROM materializations WHERE shelf = $1`,
		[]any{shelf.Location.Name()}, &claimed)
	for _, folder := range folders {
		if name := folder.Location.Name(); err == nil && isID(name) && !claimed[name] {
			err = files.Delete(ctx, folder.Location)
		}
	}
	return err
}
