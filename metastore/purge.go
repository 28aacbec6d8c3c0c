package metastore

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"tarn/audit"
	"tarn/catalog"
	"tarn/catalog/store"
)

const (
	// DefaultUndropWindow is how long a dropped table can be restored.
	DefaultUndropWindow = 7 * 24 * time.Hour
	// reservationWindow is how long a staged table keeps others from an external folder.
	reservationWindow = 24 * time.Hour
	purgeWorkers      = 4
	purgeTimeout      = time.Hour
	// fetchCooldown is the least time between two tasks that follow each other.
	fetchCooldown = 10 * time.Millisecond
	// A drop waits this long for its files to go. The queue finishes the rest.
	promptPurgeTimeout = 5 * time.Second
)

// background is the queue of work that outlives a request. Any replica may do a job.
type background struct {
	queue       *river.Client[pgx.Tx]
	worker      worker
	begun       begunJobs
	stopTending func()
	// mu guards log, the audit stream of the changes that jobs make.
	mu  sync.Mutex
	log *audit.Stream
}

type purgeJob struct {
	ID   catalog.ID `json:"id"`
	Name string     `json:"name"`
}

func (purgeJob) Kind() string { return "purge" }

func (m *Metastore) startBackground(ctx context.Context) (err error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[purgeJob]) error { return m.purge(ctx, job.Args) }))
	river.AddWorker(workers, river.WorkFunc(m.removeUnborn))
	m.addUpkeepWorkers(workers)
	m.addWebhookWorker(workers)
	m.background.worker.handlers, m.background.worker.running = map[string]WorkHandler{}, map[int64]context.CancelCauseFunc{}
	river.AddWorker(workers, &m.background.worker)
	m.background.log = m.log.NewStream()
	m.background.queue, err = river.NewClient(riverpgxv5.New(m.config.Pool), &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: purgeWorkers}, webhookQueue: {MaxWorkers: webhookWorkers}},
		ID: string(m.replica.id), FetchCooldown: fetchCooldown, JobTimeout: purgeTimeout, RescueStuckJobsAfter: 2 * purgeTimeout,
		Middleware:   []rivertype.Middleware{river.WorkerMiddlewareFunc(m.background.begun.track)},
		PeriodicJobs: []*river.PeriodicJob{m.scheduleSweep(workers), m.scheduleAudit(workers), m.scheduleSlots(workers)},
	})
	if err != nil {
		return err
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	m.background.stopTending = stop
	go m.tendWork(life)
	return m.background.queue.Start(context.WithoutCancel(ctx))
}

// Close ends this replica's part in the metastore.
func (m *Metastore) Close() {
	m.StopWork()
	m.background.stopTending()
	m.replica.leave()
	m.threshold.close()
}

// StopWork stops this replica's background work. Other replicas, or the next start, take it up.
func (m *Metastore) StopWork() {
	ctx, cancel := context.WithTimeout(context.Background(), promptPurgeTimeout)
	defer cancel()
	if err := m.background.queue.StopAndCancel(ctx); err != nil {
		slog.Warn("Background work did not stop in time", "error", err)
	}
}

func (m *Metastore) purgeTime(dropped *catalog.Securable) time.Time {
	if dropped.Purging {
		return dropped.DroppedAt
	}
	window := cmp.Or(m.config.UndropWindow, DefaultUndropWindow)
	if dropped.Staged && dropped.External {
		window = min(window, reservationWindow)
	}
	return dropped.DroppedAt.Add(window)
}

// schedulePurge is an effect of a drop, so the job exists exactly if the drop commits.
func (m *Metastore) schedulePurge(dropped *catalog.Securable, name catalog.Name) func(context.Context, pgx.Tx) error {
	return func(ctx context.Context, tx pgx.Tx) error {
		_, err := m.background.queue.InsertTx(ctx, tx, purgeJob{dropped.ID, name.String()}, &river.InsertOpts{ScheduledAt: m.purgeTime(dropped)})
		return err
	}
}

// purgeNow deletes the files of what was dropped for good, without waiting for the queue.
func (m *Metastore) purgeNow(dropped *catalog.Securable) {
	if dropped == nil || !dropped.Purging {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), promptPurgeTimeout)
	defer cancel()
	if err := m.deleteFiles(ctx, dropped); err != nil {
		slog.Warn("Dropped files are left to the background queue", "id", dropped.ID, "error", err)
	}
}

// purge records the deletion under the version lock first, so that no UNDROP can race with it.
func (m *Metastore) purge(ctx context.Context, job purgeJob) error {
	var dropped *catalog.Securable
	var wait time.Duration
	err := m.changeAsSystem(func(draft *catalog.Draft) []action {
		if dropped = draft.Securable(job.ID); dropped == nil || dropped.DroppedAt.IsZero() {
			dropped = nil
		} else if wait = time.Until(m.purgeTime(dropped)); wait <= 0 {
			dropped = dropped.Clone()
			dropped.Purging = true
			draft.Put(dropped)
		}
		return nil
	})
	switch {
	case err != nil || dropped == nil:
		return err
	case wait > 0: // it was restored and dropped again, or the window has grown
		return river.JobSnooze(wait)
	}
	if err := m.deleteFiles(ctx, dropped); err != nil {
		return err
	}
	return m.changeAsSystem(func(draft *catalog.Draft) []action {
		draft.Delete(job.ID)
		return []action{objectAction("purge", dropped.Kind, catalog.Name{job.Name}, "id", string(job.ID))}
	})
}

func (m *Metastore) deleteFiles(ctx context.Context, dropped *catalog.Securable) error {
	if err := m.deleteDerived(ctx, dropped); err != nil || dropped.External {
		return err
	}
	snapshot, err := m.store.Current()
	if err != nil {
		return err
	}
	if isLent(snapshot, dropped.ID) { // its shallow clones still read the files
		return river.JobSnooze(time.Hour)
	}
	files, err := m.storeFor(ctx, snapshot, m.locate(dropped))
	if err != nil {
		return err
	}
	if err := m.store.MarkPublished(dropped.ID, dropped.Version); err != nil {
		return err
	}
	return files.Delete(ctx, m.locate(dropped))
}

// changeAsSystem commits a change that no caller asked for, with the audit records that apply returns.
func (m *Metastore) changeAsSystem(apply func(*catalog.Draft) []action) error {
	m.background.mu.Lock()
	defer m.background.mu.Unlock()
	err := m.store.Commit(func(ctx context.Context, batch *store.Batch) error {
		draft := batch.Edit()
		var events []audit.Event
		for _, done := range apply(draft) {
			events = append(events, done.event(audit.Origin{}, builtinName, nil))
		}
		batch.Accept(draft)
		return m.background.log.Append(ctx, batch.Tx, events)
	})
	if err != nil {
		m.background.log.Abandon()
	}
	return err
}
