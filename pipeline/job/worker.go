package job

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/engine"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/pipeline"
)

const (
	taskQueue = "job_tasks"
	// waitQueue has the tasks that wait for a pipeline or a job, so that they keep no other task from its turn.
	waitQueue = "job_waits"
	// How many of each a replica has at a time.
	tasksAtOnce, waitsAtOnce, firingsAtOnce = 32, 1000, 2
	jobStripes                              = 8
	// recordPatience is how long an outcome is held for a database that is away. Then the attempt counts as interrupted.
	recordPatience = time.Minute
)

var errTimedOut = errs.New(errs.TooLarge, "TASK_TIMED_OUT", "The task took longer than its timeout_seconds, or than the job's.")

type taskArgs struct {
	Job     int64 `json:"job"`
	Attempt int64 `json:"attempt"`
}

type worker struct {
	Service
	engine           *engine.Engine
	pipelines        *pipeline.Service
	statementTimeout time.Duration
	// turns have the tasks of a job wait for its lock here, and not each on a connection that requests need.
	turns *[jobStripes]sync.Mutex
}

// StartWorkers has this replica fire schedules and run tasks, until [metastore.Metastore.StopWork].
func StartWorkers(m *metastore.Metastore, e *engine.Engine, pipelines *pipeline.Service, statementTimeout time.Duration) error {
	w := worker{In(m), e, pipelines, statementTimeout, new([jobStripes]sync.Mutex)}
	return errors.Join(m.HandleWork(taskQueue, tasksAtOnce, w.work), m.HandleWork(waitQueue, waitsAtOnce, w.work), m.HandleWork(scheduleQueue, firingsAtOnce, w.fire))
}

// execution is an attempt on the replica that has it.
type execution struct {
	worker
	taskArgs
	// run and attempt are as they were when this replica began.
	run     *Run
	attempt *Attempt
	task    *Task
	// output is sealed.
	output []byte
	// public, if set, stands for an error whose text may quote data.
	public string
}

func (w worker) work(ctx context.Context, work metastore.Work) error {
	x := &execution{worker: w}
	if err := json.Unmarshal(work.Args, &x.taskArgs); err != nil {
		return err
	}
	err := x.change(ctx, func(runs *ledger, run *Run, attempt *Attempt) error {
		if attempt.Start.IsZero() {
			attempt.State, attempt.Start = Running, runs.now
		}
		x.run, x.attempt, x.task = run, attempt, run.Settings.Task(attempt.Key)
		_, err := runs.tx.Exec(runs.ctx, `INSERT INTO job_attempts (id, run) VALUES ($1, $2) ON CONFLICT DO NOTHING`, attempt.ID, run.ID)
		return err
	})
	if err != nil || x.attempt == nil {
		return err
	}
	limited, cancel := x.withTimeouts(ctx)
	defer cancel()
	err = errs.Guard(func() error { return x.execute(limited) })
	if stopping := ctx.Err() != nil && !errors.Is(context.Cause(ctx), metastore.ErrInterrupted); err != nil && (stopping || isOutage(err)) {
		return err // it is taken up again, here or elsewhere
	}
	if err != nil && limited.Err() != nil {
		err, x.public, x.output = context.Cause(limited), "", nil
	}
	return x.finish(ctx, err)
}

// isCalledOff reports whether the task was canceled or has timed out. Then it stops what it has started, which it does not when it moves.
func isCalledOff(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), errTimedOut) || errors.Is(context.Cause(ctx), metastore.ErrInterrupted)
}

// token makes a replica that takes the attempt over find the update or the run that it has started.
func (x *execution) token() string { return fmt.Sprintf("task-%d", x.Attempt) }

// isOutage reports whether err says nothing of the task, but only of Tarn.
func isOutage(err error) bool {
	return errors.Is(err, metastore.ErrWorkMoved) || errs.Is(err, errs.OutcomeUnknown) || errs.From(err).Class == "DATABASE_UNAVAILABLE"
}

func (x *execution) withTimeouts(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline := x.run.deadline()
	if own := x.attempt.Start.Add(time.Duration(x.task.TimeoutSeconds) * time.Second); x.task.TimeoutSeconds > 0 && (deadline.IsZero() || own.Before(deadline)) {
		deadline = own
	}
	if deadline.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, deadline, errTimedOut)
}

// change edits the attempt in its run, unless it has ended or is gone.
func (x *execution) change(ctx context.Context, edit func(*ledger, *Run, *Attempt) error) error {
	turn := &x.turns[x.Job%jobStripes]
	turn.Lock()
	defer turn.Unlock()
	return errs.Ignore(x.m.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) error {
		runs, err := x.lock(ctx, tx, x.Job)
		if err != nil {
			return err
		}
		return runs.change(x.Attempt, func(run *Run) error {
			if attempt := run.Attempt(x.Attempt); attempt != nil && !attempt.Ended() {
				return edit(runs, run, attempt)
			}
			return errNoRun(x.Attempt)
		})
	}), errs.NotFound)
}

func (x *execution) finish(ctx context.Context, outcome error) error {
	result, class, message := Success, "", ""
	if outcome != nil {
		failure := errs.From(outcome)
		result, class, message = Failed, failure.Class, cmp.Or(x.public, failure.Error())
		switch {
		case errors.Is(outcome, errTimedOut):
			result = TimedOut
		case errors.Is(outcome, metastore.ErrInterrupted):
			result = Canceled
		case failure.Code == errs.Internal:
			slog.Warn("A task failed", "job", x.Job, "run", x.Attempt, "cause", failure.Cause)
		}
	}
	for start := time.Now(); ; time.Sleep(time.Second) {
		err := x.change(ctx, func(runs *ledger, run *Run, attempt *Attempt) error {
			attempt.Class, attempt.Outcome = class, x.attempt.Outcome
			run.finish(attempt, result, fmt.Sprintf("%.1000s", message), runs.now)
			_, err := runs.tx.Exec(runs.ctx, `UPDATE job_attempts SET (progress, output) = (NULL, $2) WHERE id = $1`, attempt.ID, x.output)
			return err
		})
		if !errs.Is(err, errs.Unavailable) || errors.Is(err, metastore.ErrWorkMoved) || ctx.Err() != nil || time.Since(start) > recordPatience {
			return err
		}
	}
}

// enter gives a call as the principal that the run has, whose audit records name the run.
func (x *execution) enter(ctx context.Context) (*metastore.Call, error) {
	return x.m.EnterAs(ctx, x.run.RunAs, fmt.Sprintf("tarn-job/%d run/%d task/%s", x.Job, x.run.ID, x.task.Key))
}

// call runs work in a call of its own.
func (x *execution) call(ctx context.Context, work func(*metastore.Call) error) error {
	call, err := x.enter(ctx)
	if err != nil {
		return err
	}
	return call.Run(func() error { return work(call) })
}

func (x *execution) execute(ctx context.Context) error {
	if x.task.Pipeline != nil {
		return x.updatePipeline(ctx)
	}
	values, err := x.values(ctx)
	switch {
	case err != nil:
		return err
	case x.task.Job != nil:
		return x.runJob(ctx, values)
	case x.task.Condition != nil:
		holds, err := comparisons[x.task.Condition.Op](values["left"].Text, values["right"].Text)
		if err == nil {
			x.attempt.Outcome = strconv.FormatBool(holds)
		}
		return err
	}
	return x.runScript(ctx, values)
}

// values are the task's parameters. For SQL, the job's parameters are pushed down over them.
func (x *execution) values(ctx context.Context) (map[string]Value, error) {
	in := scope{x.run, x.attempt, func(earlier *Attempt) (output Output, _ error) {
		err := x.call(ctx, func(call *metastore.Call) (err error) {
			if output, err = x.Output(ctx, call, earlier); output.Withheld != "" {
				return errs.Deniedf("The output of the task %s cannot be used. %s", earlier.Key, output.Withheld)
			}
			return err
		})
		return output, err
	}}
	texts, values := map[string]string{}, map[string]Value{}
	maps.Copy(texts, x.task.parameters())
	if x.task.SQL != nil {
		maps.Copy(texts, x.run.Overrides.SQL)
	} else if x.task.Notebook != nil {
		maps.Copy(texts, x.run.Overrides.Notebook)
	}
	for name, text := range texts {
		var err error
		if values[name], err = in.expand(text); err != nil {
			return nil, err
		}
	}
	if x.task.SQL != nil || x.task.Notebook != nil {
		maps.Copy(values, x.run.Parameters())
	}
	return values, nil
}
