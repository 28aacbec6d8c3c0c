package job

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/internal/errs"
	"tarn/metastore"
)

// The bounds on each job's runs.
const (
	maxQueued    = 100
	keptRuns     = 1000
	runRetention = 60 * 24 * time.Hour
)

// ledger is one job's runs, in a transaction that holds the job's lock.
type ledger struct {
	ctx context.Context
	tx  pgx.Tx
	m   *metastore.Metastore
	job int64
	now time.Time
}

func (s Service) lock(ctx context.Context, tx pgx.Tx, job int64) (*ledger, error) {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, job)
	return &ledger{ctx, tx, s.m, job, time.Now().UTC()}, err
}

func errNoRun(id int64) *errs.Error {
	return errs.New(errs.NotFound, "RUN_NOT_FOUND", "The run %d does not exist, or you may not see it.", id)
}

// runOf is the id of the run that an attempt, a repair or the run itself belongs to.
func runOf(id int64) int64 { return id - id%idStride }

// selectRuns reads the runs that an ending of the query picks.
func selectRuns(ctx context.Context, tx pgx.Tx, ending string, args ...any) ([]*Run, error) {
	rows, _ := tx.Query(ctx, `SELECT document, settings FROM job_runs WHERE document IS NOT NULL AND `+ending, args...) // CollectRows returns the error
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (run *Run, err error) {
		var settings []byte
		if err = row.Scan(&run, &settings); err == nil {
			run.Document = settings
			run.Settings, err = stored(settings)
		}
		return run, err
	})
}

func selectRun(ctx context.Context, tx pgx.Tx, id int64) (*Run, error) {
	runs, err := selectRuns(ctx, tx, `id = $1`, runOf(id))
	if err == nil && len(runs) == 0 {
		err = errNoRun(id)
	}
	if err != nil {
		return nil, err
	}
	return runs[0], nil
}

// start adds a run, unless one has the request's token.
func (l *ledger) start(job Job, run *Run, request RunRequest, by string) (id int64, err error) {
	var deleted bool
	switch err := l.tx.QueryRow(l.ctx, `SELECT id, document IS NULL FROM job_runs WHERE job = $1 AND token = $2`, l.job, []byte(request.Token)).Scan(&id, &deleted); {
	case err == nil && deleted:
		return 0, errs.Invalidf("INVALID_STATE", "The run with this idempotency_token has been deleted.")
	case !errors.Is(err, pgx.ErrNoRows):
		return id, err
	}
	_, err = l.tx.Exec(l.ctx, `
		DELETE FROM job_runs WHERE job = $1 AND phase = 'ended' AND (changed_at < now() - $2::interval OR id <= (
			SELECT id FROM job_runs WHERE job = $1 ORDER BY id DESC OFFSET $3 - 1 LIMIT 1))`, l.job, runRetention, keptRuns)
	if err != nil {
		return 0, err
	}
	err = l.tx.QueryRow(l.ctx, `INSERT INTO job_runs (job, token, started_at, settings) VALUES ($1, nullif($2, ''::bytea), $3, $4) RETURNING id`,
		l.job, []byte(request.Token), run.Triggered, job.Workflow.Settings).Scan(&run.ID)
	if err != nil {
		return 0, err
	}
	run.adopt(job)
	run.addRound(by, func(string) bool { return true })
	admitted, err := l.admit(run, request.Queue)
	if err != nil {
		return 0, err
	}
	if !admitted {
		run.stop(TooManyRuns, l.now)
	}
	return run.ID, l.save(run)
}

// adopt gives a run the job's present settings. What one principal has vouched for does not bind another.
func (r *Run) adopt(job Job) {
	if r.Job != 0 && r.RunAs != job.Delegation() {
		r.Overrides.SQL, r.Overrides.Notebook = nil, nil
		for name, value := range r.Overrides.Job {
			r.Overrides.Job[name] = Value{Text: value.Text}
		}
	}
	r.Job, r.Name, r.RunAs, r.RunAsName = job.ID, job.Title, job.Delegation(), job.RunAsName
	r.Settings, r.Document = job.Settings, job.Workflow.Settings
}

// admit begins a queued round if the job has room. It reports false if the round can neither begin nor wait.
func (l *ledger) admit(run *Run, queue *Queue) (bool, error) {
	var active, queued int
	err := l.tx.QueryRow(l.ctx, `SELECT count(*) FILTER (WHERE phase = 'active'), count(*) FILTER (WHERE phase = 'queued')
		FROM job_runs WHERE job = $1 AND phase <> 'ended'`, l.job).Scan(&active, &queued)
	if queue == nil {
		queue = run.Settings.Queue
	}
	if err == nil && active < run.Settings.concurrency() {
		run.begin(l.now)
		return true, nil
	}
	return (queue == nil || queue.Enabled) && queued < maxQueued && run.Settings.concurrency() > 0, err
}

// save writes a run and queues its due attempts. If the run has ended, the one that has waited longest may begin.
func (l *ledger) save(run *Run) error {
	phase := "active"
	if run.Current().Ended() {
		phase = "ended"
	} else if run.Current().State == Queued {
		phase = "queued"
	}
	if _, err := l.tx.Exec(l.ctx, `UPDATE job_runs SET (document, phase, changed_at) = ($2, $3, now()) WHERE id = $1`, run.ID, run, phase); err != nil {
		return err
	}
	if err := l.dispatch(run); err != nil || phase != "ended" {
		return err
	}
	waiting, err := selectRuns(l.ctx, l.tx, `job = $1 AND phase = 'queued' ORDER BY id LIMIT 1`, l.job)
	if err != nil || len(waiting) == 0 {
		return err
	}
	if _, err := l.admit(waiting[0], nil); err != nil {
		return err
	}
	return l.save(waiting[0])
}

// dispatch queues a run's due attempts, or interrupts its running ones if it is stopping.
func (l *ledger) dispatch(run *Run) error {
	key := strconv.FormatInt(run.ID, 10)
	if run.Stopping != "" {
		return errors.Join(l.m.InterruptWork(l.ctx, l.tx, taskQueue, key), l.m.InterruptWork(l.ctx, l.tx, waitQueue, key))
	}
	for _, attempt := range run.due {
		work, at := metastore.Work{Queue: taskQueue, Key: key}, attempt.NotBefore
		work.Args, _ = json.Marshal(taskArgs{l.job, attempt.ID}) // numbers always encode
		if task := run.Settings.Task(attempt.Key); task.Pipeline != nil || task.Job != nil {
			work.Queue = waitQueue
		}
		if deadline := run.deadline(); !deadline.IsZero() && deadline.Before(at) {
			at = deadline
		}
		if err := l.m.QueueWork(l.ctx, l.tx, work, at); err != nil {
			return err
		}
	}
	if len(run.due) == 0 || run.due[0].Number < keptAttempts {
		return nil
	}
	kept := make([]int64, len(run.Attempts))
	for i, attempt := range run.Attempts {
		kept[i] = attempt.ID
	}
	_, err := l.tx.Exec(l.ctx, `DELETE FROM job_attempts WHERE run = $1 AND id <> ALL($2)`, run.ID, kept)
	return err
}

// change edits and saves a run of the job.
func (l *ledger) change(id int64, edit func(*Run) error) error {
	run, err := selectRun(l.ctx, l.tx, id)
	if err == nil {
		err = edit(run)
	}
	if err != nil {
		return err
	}
	return l.save(run)
}

func (l *ledger) cancel(id int64) error {
	return l.change(id, func(run *Run) error { run.stop(Canceled, l.now); return nil })
}

// cancelAll takes the queued runs first, so that none of them begins.
func (l *ledger) cancelAll(onlyQueued bool) error {
	rows, _ := l.tx.Query(l.ctx, `SELECT id FROM job_runs WHERE job = $1 AND phase <> 'ended' AND (phase = 'queued' OR NOT $2) ORDER BY phase DESC, id DESC`, l.job, onlyQueued)
	ids, err := pgx.CollectRows(rows, pgx.RowTo[int64]) // it returns the query's error too
	for _, id := range ids {
		if err == nil {
			err = l.cancel(id)
		}
	}
	return err
}
