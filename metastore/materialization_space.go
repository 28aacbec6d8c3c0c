package metastore

import (
	"context"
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
	var ids []catalog.ID
	_, err := m.queryRow(ctx, `WITH gone AS (DELETE FROM materializations WHERE `+where+` RETURNING id)
		SELECT coalesce(jsonb_agg(id), '[]') FROM gone`, args, &ids)
	if err != nil {
		return err
	}
	return m.deleteMaterializationFolders(ctx, ids)
}

func (m *Metastore) deleteMaterializationFolders(ctx context.Context, ids []catalog.ID) error {
	files, err := m.storeFor(ctx, nil, m.config.StorageRoot)
	if err != nil {
		return err
	}
	return format.Each(ctx, ids, func(ctx context.Context, _ int, id catalog.ID) error {
		return files.Delete(ctx, m.materializationFolder(id))
	})
}

// sweepMaterializations deletes what has expired, and the folders that no row claims. It lists before it asks, since a
// row comes before its folder.
func (m *Metastore) sweepMaterializations(ctx context.Context) error {
	if err := m.discardMaterializations(ctx, `expires_at <= now()`); err != nil {
		return err
	}
	files, err := m.storeFor(ctx, nil, m.config.StorageRoot)
	if err != nil {
		return err
	}
	folders, err := files.List(ctx, m.config.StorageRoot.Child(materializationsFolder))
	if err != nil {
		return err
	}
	listed := []string{}
	for _, folder := range folders {
		if isID(folder.Location.Name()) {
			listed = append(listed, folder.Location.Name())
		}
	}
	var unclaimed []catalog.ID
	_, err = m.queryRow(ctx, `SELECT coalesce(jsonb_agg(id), '[]') FROM (SELECT unnest($1::uuid[]) AS id EXCEPT SELECT id FROM materializations) AS t`,
		[]any{listed}, &unclaimed)
	if err != nil {
		return err
	}
	return m.deleteMaterializationFolders(ctx, unclaimed)
}
