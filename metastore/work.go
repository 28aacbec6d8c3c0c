package metastore

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"tarn/audit"
	"tarn/catalog"
	"tarn/identity"
	"tarn/internal/errs"
	"tarn/internal/postgres"
)

const maxWorkBackoff = 30 * time.Second

// The reasons for which the context of [Work] ends, as [context.Cause] gives them. Any other means that the server is stopping.
var (
	// ErrInterrupted follows [Metastore.InterruptWork].
	ErrInterrupted = errs.New(errs.Canceled, "OPERATION_CANCELED", "The operation was canceled.")
	// ErrWorkMoved means that this replica was taken for dead, and another has the work now.
	ErrWorkMoved = errs.New(errs.Unavailable, "WORK_MOVED", "Another server has taken over this work.")
)

// Work is background work of a package above this one. One replica at a time has it, until its handler returns nil.
type Work struct {
	// Queue names the handler.
	Queue string `json:"queue"`
	// Key is for [Metastore.InterruptWork].
	Key  string          `json:"key"`
	Args json.RawMessage `json:"args,omitempty"`
	// Resumed tells the handler that the work was begun before: by a replica that died or stopped, or by a handler that failed.
	Resumed bool `json:"-"`
}

// Kind implements [river.JobArgs].
func (Work) Kind() string { return "work" }

// WorkHandler does work, for as long as that takes. After an error the work is taken up again soon, so a failure
// that is the work's outcome belongs in the handler's own records.
type WorkHandler func(context.Context, Work) error

// worker runs the handlers of one replica.
type worker struct {
	river.WorkerDefaults[Work]
	mu       sync.Mutex
	handlers map[string]WorkHandler
	running  map[int64]context.CancelCauseFunc
}

// shiftKey finds, in a handler's context, the id of its row in the queue. Work that moves gets another.
type shiftKey struct{}

func (*worker) Timeout(*river.Job[Work]) time.Duration { return -1 }

func (*worker) NextRetry(job *river.Job[Work]) time.Time {
	return time.Now().Add(min(time.Duration(job.Attempt)*time.Second, maxWorkBackoff))
}

func (w *worker) Work(ctx context.Context, job *river.Job[Work]) error {
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, shiftKey{}, job.ID))
	defer cancel(nil)
	var marks struct{ Interrupted bool }
	if _ = json.Unmarshal(job.Metadata, &marks); marks.Interrupted { // it is jsonb
		cancel(ErrInterrupted)
	}
	w.mu.Lock()
	handle := w.handlers[job.Args.Queue]
	w.running[job.ID] = cancel
	w.mu.Unlock()
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.running, job.ID)
	}()
	job.Args.Resumed = len(job.AttemptedBy) > 1
	err := errs.Guard(func() error { return handle(ctx, job.Args) })
	if err != nil && ctx.Err() == nil {
		slog.Warn("Background work failed, and will be tried again", "queue", job.Args.Queue, "key", job.Args.Key, "error", err, "cause", errors.Unwrap(err))
	}
	return err
}

// HandleWork has this replica take work from a queue, up to some number at a time.
func (m *Metastore) HandleWork(queue string, atOnce int, handle WorkHandler) error {
	w := &m.background.worker
	w.mu.Lock()
	w.handlers[queue] = handle
	w.mu.Unlock()
	return m.background.queue.Queues().Add(queue, river.QueueConfig{MaxWorkers: atOnce})
}

// QueueWork adds work if tx commits. It starts at the given time, or at once if that is zero.
func (m *Metastore) QueueWork(ctx context.Context, tx pgx.Tx, work Work, at time.Time) error {
	queued, err := m.background.queue.InsertTx(ctx, tx, work, &river.InsertOpts{Queue: work.Queue, ScheduledAt: at, MaxAttempts: math.MaxInt16})
	if err == nil && !at.IsZero() {
		// Replicas leave available work alone until its time. Scheduled work would wait for the queue's leader, who may be dead.
		_, err = tx.Exec(ctx, `UPDATE river_job SET state = 'available' WHERE id = $1`, queued.Job.ID)
	}
	return err
}

// ScheduleWork makes work the only one with its key, due at the given time. A zero time removes it. A handler that calls
// this from [Metastore.InTransaction], with all else that is due, is thereby done: each time fires once, on one replica.
// All other calls belong in a change of the catalog.
func (m *Metastore) ScheduleWork(ctx context.Context, tx pgx.Tx, work Work, at time.Time) error {
	if at.IsZero() {
		_, err := tx.Exec(ctx, `DELETE FROM river_job WHERE `+hasKey, work.Queue, work.Key)
		return err
	}
	moved, err := tx.Exec(ctx, `
		UPDATE river_job SET (id, state, attempt, attempted_by, errors, metadata, args, scheduled_at) = (DEFAULT, 'available', 0, NULL, NULL, '{}', $3, $4)
		WHERE `+hasKey, work.Queue, work.Key, work, at)
	if err != nil || moved.RowsAffected() > 0 {
		return err
	}
	return m.QueueWork(ctx, tx, work, at)
}

const hasKey = `args @> jsonb_build_object('queue', $1::text, 'key', $2::text) AND finalized_at IS NULL`

// InterruptWork ends the context of the work with a key, if tx commits. Work that is still waiting starts now, with a
// context that has ended, so that its handler always gets to record the outcome.
func (m *Metastore) InterruptWork(ctx context.Context, tx pgx.Tx, queue, key string) error {
	_, err := tx.Exec(ctx, `
		UPDATE river_job SET metadata = metadata || '{"interrupted": true}', scheduled_at = least(scheduled_at, now())
		WHERE `+hasKey, queue, key)
	return err
}

// InTransaction is for the records that a handler keeps of its work. If ctx stems from the handler's, it commits only while
// the work is this replica's. It runs even after ctx has ended, and must call no operation that changes the catalog.
func (m *Metastore) InTransaction(ctx context.Context, do Step) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), postgres.Timeout)
	defer cancel()
	return postgres.Translate(pgx.BeginFunc(ctx, m.config.Pool, func(tx pgx.Tx) error {
		if err := shiftOf(ctx).hold(ctx, tx); err != nil {
			return err
		}
		return do(ctx, tx)
	}))
}

// Step is part of a transaction.
type Step = func(context.Context, pgx.Tx) error

// shift is the id of work's row in the queue. It is zero outside background work.
type shift int64

func shiftOf(ctx context.Context) shift {
	id, _ := ctx.Value(shiftKey{}).(int64)
	return shift(id)
}

// hold keeps the work from moving until tx ends, and refuses if it has moved. Moving changes the row's key.
func (s shift) hold(ctx context.Context, tx pgx.Tx) error {
	if s == 0 {
		return nil
	}
	held, err := tx.Exec(ctx, `SELECT FROM river_job WHERE id = $1 FOR KEY SHARE`, int64(s))
	if err == nil && held.RowsAffected() == 0 {
		return ErrWorkMoved
	}
	return err
}

// EnterAs is [Metastore.Enter] for background work. Enter anew for each statement, so that revokes bind it. If ctx stems
// from a handler's, the call's changes commit only while the work is this replica's. Agent goes into the audit log.
func (m *Metastore) EnterAs(ctx context.Context, delegation identity.Delegation, agent string) (*Call, error) {
	return m.admit(Request{Origin: audit.Origin{RequestID: uuid.NewString(), UserAgent: agent}, credential: delegation, shift: shiftOf(ctx)})
}

// Marker notes a change in that change's own transaction, so that work that is resumed knows what it has done. It must not
// fail for a reason of its own. Written says that the change is a commit to a managed table.
type Marker func(_ context.Context, _ pgx.Tx, written bool) error

// MarkChanges has marker note each change of the call and of its forks.
func (c *Call) MarkChanges(marker Marker) { c.request.marker = marker }

func (e *edit) mark(marker Marker) {
	if marker == nil {
		return
	}
	written := false
	for _, record := range e.draft.Changed {
		table, ok := record.(*catalog.Securable)
		written = written || ok && table.Kind == catalog.Table && !table.External && !table.Foreign
	}
	e.effects = append(e.effects, func(ctx context.Context, tx pgx.Tx) error { return marker(ctx, tx, written) })
}
