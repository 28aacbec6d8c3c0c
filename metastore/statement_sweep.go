package metastore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"tarn/storage"
)

const (
	sweepInterval = time.Minute
	// sweepRows bounds one DELETE, so that no transaction is long.
	sweepRows = 10_000
)

type sweepJob struct{}

func (sweepJob) Kind() string { return "sweep_statements" }

// scheduleSweep has one replica at a time delete the sessions, results, history and materializations that have expired.
func (m *Metastore) scheduleSweep(workers *river.Workers) *river.PeriodicJob {
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[sweepJob]) error { return m.sweep(ctx) }))
	return river.NewPeriodicJob(river.PeriodicInterval(sweepInterval),
		func() (river.JobArgs, *river.InsertOpts) { return sweepJob{}, &river.InsertOpts{MaxAttempts: 1} }, &river.PeriodicJobOpts{RunOnStart: true})
}

func (m *Metastore) sweep(ctx context.Context) error {
	for _, expired := range []struct {
		table, column string
		age           time.Duration
	}{
		{"sql_sessions", "expires_at", 0}, {"statements", "expires_at", 0}, {"query_history", "start_time", m.historyRetention()},
		{"lineage_events", "event_time", lineageRetention}, {"lineage_runs", "reported_at", runRetention},
		{"idempotency_keys", "expires_at", 0},
	} {
		for more := true; more; {
			var err error
			more, err = m.exec(ctx, `DELETE FROM `+expired.table+` WHERE id = ANY(ARRAY(
				SELECT id FROM `+expired.table+` WHERE `+expired.column+` < now() - $1::interval LIMIT $2 FOR UPDATE SKIP LOCKED))`, expired.age, sweepRows)
			if err != nil {
				return err
			}
		}
	}
	return errors.Join(m.sweepResults(ctx), m.sweepMaterializations(ctx))
}

func (m *Metastore) historyRetention() time.Duration {
	return cmp.Or(m.config.HistoryRetention, DefaultHistoryRetention)
}

// sweepResults deletes the files that no statement claims. It lists before it asks, since a claim comes before its file.
func (m *Metastore) sweepResults(ctx context.Context) error {
	files, root, err := m.resultStore(ctx)
	if err != nil {
		return err
	}
	folders, err := files.List(ctx, root)
	if err != nil {
		return err
	}
	rows, _ := m.config.Pool.Query(ctx, `SELECT id::text FROM statements WHERE stored_bytes > 0`) // ForEachRow returns the error
	var id string
	claimed := map[string]bool{}
	if _, err := pgx.ForEachRow(rows, []any{&id}, func() error { claimed[id] = true; return nil }); err != nil {
		return err
	}
	for _, folder := range slices.DeleteFunc(folders, func(e storage.Entry) bool { return claimed[e.Location.Name()] || !isID(e.Location.Name()) }) {
		m.resultFiles(folder.Location.Name()).Discard(ctx)
	}
	return nil
}
