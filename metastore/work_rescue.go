package metastore

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"
)

const (
	// workWatch is how soon running work learns that it was interrupted, or has moved.
	workWatch = 250 * time.Millisecond
	// workSilence is how long a replica may be without its connection before its work moves on. One that keeps its
	// connection, as a frozen one does, has until its lease ends.
	workSilence = 3 * time.Second
)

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
func (m *Metastore) rescueWork(ctx context.Context) {
	moved, err := m.exec(ctx, `
		UPDATE river_job SET id = DEFAULT, scheduled_at = now(), finalized_at = CASE WHEN attempt >= max_attempts THEN now() END,
			state = CASE WHEN attempt >= max_attempts THEN 'discarded' ELSE 'available' END::river_job_state
		WHERE id IN (
			SELECT id FROM river_job job
			WHERE state = 'running' AND attempted_at < now() - $2::interval AND attempted_by[cardinality(attempted_by)] <> $1 AND NOT EXISTS (
				SELECT FROM replicas WHERE id::text = job.attempted_by[cardinality(job.attempted_by)] AND lease_ends > now() AND (
					working_at > now() - $2::interval OR EXISTS (SELECT FROM pg_stat_get_activity(backend) WHERE backend IS NOT NULL)))
			FOR UPDATE SKIP LOCKED)`, m.replica.id, workSilence)
	if moved {
		slog.Info("The background work of a lost replica moves on")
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
