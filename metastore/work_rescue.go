package metastore

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river/rivertype"
)

const (
	// workWatch is how soon running work learns that it was interrupted, or has moved.
	workWatch = 250 * time.Millisecond
	// workSilence is how long a replica may be without its connection before its work moves on. One that keeps its
	// connection, as a frozen one does, has until its lease ends.
	workSilence = 3 * time.Second
	// completionLag is how long the queue may take to note that a job has ended.
	completionLag = time.Minute
)

// begunJobs tells this replica's jobs from those that the queue gave it in a reply that was lost.
type begunJobs struct {
	mu sync.Mutex
	// attempts counts, by job, those that are running or have only just ended.
	attempts map[int64]int
}

// track is the queue's middleware.
func (b *begunJobs) track(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	id := job.ID
	b.count(id, 1)
	defer func() { time.AfterFunc(completionLag, func() { b.count(id, -1) }) }()
	return work(ctx)
}

func (b *begunJobs) count(id int64, change int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.attempts == nil {
		b.attempts = map[int64]int{}
	}
	if b.attempts[id] += change; b.attempts[id] == 0 {
		delete(b.attempts, id)
	}
}

// ids is never nil, which would be NULL.
func (b *begunJobs) ids() []int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.AppendSeq([]int64{}, maps.Keys(b.attempts))
}

// tendWork runs until ctx ends. The queue itself would wait for hours before it took a dead replica's jobs back.
func (m *Metastore) tendWork(ctx context.Context) {
	var healthySince time.Time
	for beat, watch := time.Tick(replicaBeat), time.Tick(workWatch); ; {
		select {
		case <-ctx.Done():
			return
		case <-watch:
			m.watchWork(ctx)
		case <-beat:
			// After an outage of the database, the others get as long to come back as this replica has had.
			if err := m.showWorking(ctx); err != nil {
				healthySince = time.Time{}
			} else if healthySince.IsZero() {
				healthySince = time.Now()
			} else if time.Since(healthySince) > workSilence-replicaBeat/2 {
				m.rescueWork(ctx)
			}
		}
	}
}

// showWorking writes nothing while the replica is idle and its connection lasts.
func (m *Metastore) showWorking(ctx context.Context) error {
	_, err := m.exec(ctx, `
		UPDATE replicas SET working_at = now(), backend = pg_backend_pid() WHERE id::text = $1 AND (
			NOT EXISTS (SELECT FROM pg_stat_get_activity(backend) WHERE backend IS NOT NULL)
			OR EXISTS (SELECT FROM river_job WHERE state = 'running' AND attempted_by[cardinality(attempted_by)] = $1))`, m.replica.id)
	return err
}

// rescueWork gives each job of a dead replica a new id, so that whatever that replica still says of it meets no row.
// It does the same for those that this replica was given, and never began.
func (m *Metastore) rescueWork(ctx context.Context) {
	moved, err := m.exec(ctx, `
		UPDATE river_job SET id = DEFAULT, scheduled_at = now(), finalized_at = CASE WHEN attempt >= max_attempts THEN now() END,
			state = CASE WHEN attempt >= max_attempts THEN 'discarded' ELSE 'available' END::river_job_state
		WHERE id IN (
			SELECT id FROM river_job job
			WHERE state = 'running' AND attempted_at < now() - $2::interval AND CASE
				WHEN attempted_by[cardinality(attempted_by)] = $1 THEN id <> ALL ($3)
				ELSE NOT EXISTS (
					SELECT FROM replicas WHERE id::text = job.attempted_by[cardinality(job.attempted_by)] AND lease_ends > now() AND (
						working_at > now() - $2::interval OR EXISTS (SELECT FROM pg_stat_get_activity(backend) WHERE backend IS NOT NULL)))
			END
			FOR UPDATE SKIP LOCKED)`, m.replica.id, workSilence, m.background.begun.ids())
	if moved {
		slog.Info("Background work that was lost, with a replica or a connection, moves on")
	} else if err != nil && ctx.Err() == nil {
		slog.Warn("The background work of lost replicas could not be looked for", "error", err)
	}
}

// watchWork ends the contexts of this replica's work that was interrupted or has moved.
func (m *Metastore) watchWork(ctx context.Context) {
	w := &m.background.worker
	w.mu.Lock()
	running := maps.Clone(w.running)
	w.mu.Unlock()
	if len(running) == 0 {
		return
	}
	var interrupted map[int64]bool
	_, err := m.queryRow(ctx, `SELECT coalesce(jsonb_object_agg(id, metadata ? 'interrupted'), '{}') FROM river_job WHERE id = ANY($1)`,
		[]any{slices.Collect(maps.Keys(running))}, &interrupted)
	if err != nil { // the next look will tell, and nothing commits meanwhile
		return
	}
	for id, cancel := range running {
		if stop, ours := interrupted[id]; !ours {
			cancel(ErrWorkMoved)
		} else if stop {
			cancel(ErrInterrupted)
		}
	}
}
