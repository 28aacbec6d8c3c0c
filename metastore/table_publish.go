package metastore

import (
	"context"
	"log/slog"

	"tarn/catalog"
	"tarn/format/delta"
)

func (m *Metastore) tableLog(ctx context.Context, snapshot *catalog.Snapshot, table *catalog.Securable) (delta.Log, error) {
	store, err := m.storeFor(ctx, snapshot, m.locate(table))
	return delta.Log{Store: store, Root: m.locate(table)}, err
}

// publish writes a table's decided commits to its log, in order. Any replica may, at any time.
func (m *Metastore) publish(ctx context.Context, log delta.Log, table catalog.ID) error {
	commits, err := m.store.Unpublished(ctx, table)
	if err != nil || len(commits) == 0 {
		return err
	}
	for _, commit := range commits {
		if err := log.Publish(ctx, commit.Version, commit.Content); err != nil {
			return err
		}
	}
	return m.store.MarkPublished(table, commits[len(commits)-1].Version)
}

// publishAll finishes what a crash between deciding and publishing left undone.
func (m *Metastore) publishAll(ctx context.Context) error {
	tables, err := m.store.TablesWithUnpublished(ctx)
	if err != nil {
		return err
	}
	snapshot, err := m.store.Current()
	if err != nil {
		return err
	}
	for _, id := range tables {
		if table := snapshot.Securable(id); table != nil {
			// One table's trouble must not keep the catalog from starting; its next reader tries again.
			log, err := m.tableLog(ctx, snapshot, table)
			if err == nil {
				err = m.publish(ctx, log, id)
			}
			if err != nil {
				slog.Warn("A table's commits could not be published", "table", id, "error", err)
			}
		}
	}
	return nil
}

// checkNotDiverged refuses to decide a version that the log already has and the catalog does not, as
// after a restore of the database alone: the commit could never be published.
func (m *Metastore) checkNotDiverged(ctx context.Context, log delta.Log, table catalog.ID, next int64) error {
	if taken, err := log.Has(ctx, next); err != nil || !taken {
		return err
	}
	snapshot, err := m.store.Current()
	if err != nil {
		return err
	}
	if current := snapshot.Securable(table); current != nil && current.Version < next {
		return delta.Diverged(next)
	}
	return nil
}
