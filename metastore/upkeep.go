package metastore

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"tarn/catalog"
	"tarn/internal/errs"
)

const (
	// DefaultUpkeepInterval is how often managed tables are looked at.
	DefaultUpkeepInterval = 5 * time.Minute
	// A table is vacuumed once in this many intervals, which is daily by default.
	intervalsPerVacuum = 288
	upkeepQueue        = "upkeep"
)

// UpkeepConfig says how managed tables are kept in shape.
type UpkeepConfig struct {
	// Interval is zero if that happens only on request.
	Interval time.Duration
	// StatementTimeout is the longest that a statement runs on any replica.
	StatementTimeout time.Duration
}

// Compactor rewrites what a table is due for, in at most one commit. It reports whether more is due.
type Compactor func(context.Context, *TableWrite) (more bool, _ error)

// systemUser does background upkeep. It is in no catalog, so it holds no privilege, and nobody can act as it.
var systemUser = &catalog.Principal{ID: "system", Kind: catalog.User, Name: builtinName}

type surveyJob struct{}

func (surveyJob) Kind() string { return "survey_tables" }

type upkeepJob struct {
	ID     catalog.ID `json:"id" river:"unique"`
	Vacuum bool       `json:"vacuum"`
}

func (upkeepJob) Kind() string { return "upkeep" }

// upkeepOptions allow one unfinished job of a kind for a table. The next survey takes the place of a retry.
var upkeepOptions = river.InsertOpts{Queue: upkeepQueue, MaxAttempts: 1, UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
	rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled,
}}}

func (m *Metastore) addUpkeepWorkers(workers *river.Workers) {
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[surveyJob]) error { return m.surveyTables(ctx) }))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[upkeepJob]) error { return m.keepUp(ctx, job.Args) }))
}

// StartUpkeep has this replica take part in background upkeep, with one table at a time.
func (m *Metastore) StartUpkeep(compact Compactor) error {
	if m.config.Upkeep.Interval == 0 {
		return nil
	}
	m.compact = compact
	m.background.queue.PeriodicJobs().Add(river.NewPeriodicJob(river.PeriodicInterval(m.config.Upkeep.Interval),
		func() (river.JobArgs, *river.InsertOpts) { return surveyJob{}, new(upkeepOptions) }, nil))
	return m.background.queue.Queues().Add(upkeepQueue, river.QueueConfig{MaxWorkers: 1})
}

func (m *Metastore) keepUp(ctx context.Context, job upkeepJob) (err error) {
	compacted := int64(-1)
	for more := true; more && err == nil; {
		more = false
		err = m.asSystem(ctx, job.ID, "optimize", func(ctx context.Context, w *TableWrite) (err error) {
			if w.base.State().CompactsItself {
				more, err = m.compact(ctx, w)
			}
			if err == nil && !more {
				compacted = w.base.State().Version
			}
			return err
		})
	}
	if err = errs.Ignore(err, errs.Conflict); job.Vacuum {
		vacuumErr := m.asSystem(ctx, job.ID, "vacuum", m.vacuumIfDue)
		job.Vacuum, err = vacuumErr == nil, errors.Join(err, vacuumErr)
	}
	_, noteErr := m.exec(ctx, `
		INSERT INTO table_upkeep VALUES ($1, $2, CASE WHEN $3 THEN now() ELSE '-infinity' END)
		ON CONFLICT (id) DO UPDATE SET compacted = $2, vacuumed_at = greatest(excluded.vacuumed_at, table_upkeep.vacuumed_at)`, job.ID, compacted, job.Vacuum)
	if err = errors.Join(err, noteErr); err != nil && ctx.Err() == nil {
		slog.Warn("A table's upkeep failed, and will be tried again", "table", job.ID, "error", err)
	}
	return nil
}

// vacuumIfDue spares outside readers too, which pin nothing, however short the table's retention.
func (m *Metastore) vacuumIfDue(ctx context.Context, w *TableWrite) error {
	v := &vacuuming{TableWrite: w, retention: max(w.base.State().Retention, m.orphanAge())}
	if err := v.survey(ctx); err != nil {
		return err
	}
	if expired, err := v.expiredLog(ctx, w.base.State().Version); err != nil || len(expired)+len(v.garbage) == 0 {
		return err
	}
	return v.sweep(ctx)
}

// asSystem runs work on a managed table, unless that is gone or closed to Tarn's writes.
func (m *Metastore) asSystem(ctx context.Context, id catalog.ID, verb string, work func(context.Context, *TableWrite) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	snapshot, err := m.store.Current()
	if err != nil || snapshot.Object(id) == nil {
		return err
	}
	c := &Call{m: m, view: viewFor(snapshot, systemUser, time.Now()), request: Request{newcomer: systemUser}}
	w := &TableWrite{call: c, table: snapshot.Object(id), operation: strings.ToUpper(verb), authorize: func(*view, *catalog.Object) error { return nil }}
	w.attempted = objectAction(verb, catalog.Table, w.table.FullName())
	return c.confirm(errs.Guard(func() (err error) {
		if w.body, err = m.body(ctx, w.table); err != nil {
			return err
		}
		if err = w.open(ctx); err == nil {
			err = c.pin(ctx, w.root, w.base, tableUse{Oldest: w.base.State().Version})
		}
		if err != nil {
			return errs.Ignore(err, errs.Unsupported)
		}
		return work(ctx, w)
	}), m.log.Record)
}
