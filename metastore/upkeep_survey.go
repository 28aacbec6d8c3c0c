package metastore

import (
	"context"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"tarn/catalog"
)

// surveyLimit bounds the jobs of each kind that wait after a survey. At the default interval, that is enough to vacuum
// 2.8 million tables a day.
const surveyLimit = 10_000

// surveyTables queues a job for each managed table that has changed, or is due for a vacuum. It reads no storage.
func (m *Metastore) surveyTables(ctx context.Context) error {
	snapshot, err := m.store.Current()
	if err != nil {
		return err
	}
	var (
		changed, due draw
		id           catalog.ID
		compacted    int64
		overdue      bool
		gone         []catalog.ID
		waiting      int
	)
	known := map[catalog.ID]bool{}
	rows, _ := m.config.Pool.Query(ctx, `SELECT id::text, compacted, vacuumed_at < now() - $1::interval FROM table_upkeep`,
		m.config.Upkeep.Interval*intervalsPerVacuum) // ForEachRow returns the error
	_, err = pgx.ForEachRow(rows, []any{&id, &compacted, &overdue}, func() error {
		table := snapshot.Object(id)
		if table == nil || !keptUp(table) {
			gone = append(gone, id)
			return nil
		}
		if known[table.ID] = true; compacted != table.Version {
			changed.offer(upkeepJob{id, overdue})
		} else if overdue {
			due.offer(upkeepJob{id, true})
		}
		return nil
	})
	if err != nil {
		return err
	}
	for table := range managedTables(snapshot) {
		if !known[table.ID] {
			due.offer(upkeepJob{table.ID, true})
		}
	}
	_, err = m.queryRow(ctx, `
		WITH forgotten AS (DELETE FROM table_upkeep WHERE id = ANY ($1::text[]::uuid[]))
		SELECT count(*) FROM river_job WHERE state = 'available' AND queue = $2`, []any{gone, upkeepQueue}, &waiting)
	var jobs []river.InsertManyParams
	for _, job := range slices.Concat(changed.jobs, due.jobs) {
		if waiting+len(jobs) < 2*surveyLimit {
			jobs = append(jobs, river.InsertManyParams{Args: job, InsertOpts: new(upkeepOptions)})
		}
	}
	if err != nil || jobs == nil {
		return err
	}
	_, err = m.background.queue.InsertMany(ctx, jobs)
	return err
}

// draw keeps up to surveyLimit of the jobs that it is offered, by lot, so that tables which keep failing starve no others.
type draw struct {
	jobs    []upkeepJob
	offered int
}

func (d *draw) offer(job upkeepJob) {
	if d.offered++; d.offered <= surveyLimit {
		d.jobs = append(d.jobs, job)
	} else if place := rand.IntN(d.offered); place < surveyLimit {
		d.jobs[place] = job
	}
}

func keptUp(table *catalog.Object) bool {
	return table.Kind == catalog.Table && !table.External && !table.Builtin
}

func managedTables(snapshot *catalog.Snapshot) iter.Seq[*catalog.Object] {
	return func(yield func(*catalog.Object) bool) {
		for container := range snapshot.Children(snapshot.Root(), catalog.Catalog, "") {
			for schema := range snapshot.Children(container, catalog.Schema, "") {
				for table := range snapshot.Children(schema, catalog.Table, "") {
					if keptUp(table) && !yield(table) {
						return
					}
				}
			}
		}
	}
}
