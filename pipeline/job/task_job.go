package job

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/internal/errs"
	"tarn/metastore"
)

const (
	// maxDepth is how many runs may wait for each other in a row.
	maxDepth = 3
	// What a task waits for is looked at often at first, and then less.
	firstPause, longestPause = 20 * time.Millisecond, 2 * time.Second
)

// await polls until ended says so. If the task is canceled or times out before, it calls stop, and waits on.
func await(ctx context.Context, ended func(context.Context) (bool, error), stop func(context.Context) error) error {
	lasting, over := context.WithoutCancel(ctx), ctx.Done()
	for pause := firstPause; ; pause = min(pause+pause/4, longestPause) {
		select {
		case <-time.After(pause):
		case <-over:
			if !isCalledOff(ctx) {
				return context.Cause(ctx)
			}
			if err := stop(lasting); err != nil {
				return err
			}
			over, pause = nil, firstPause
		}
		if done, err := ended(lasting); done || err != nil {
			return err
		}
	}
}

func (x *execution) runJob(ctx context.Context, values map[string]Value) error {
	if x.run.Depth == maxDepth {
		return errs.Limitf("Jobs may run each other at most %d deep.", maxDepth)
	}
	request := RunRequest{Values: Values{Job: map[string]string{}}, Token: x.token(), depth: x.run.Depth + 1}
	for name, value := range values {
		request.Job[name] = value.Text
	}
	var id int64
	err := x.call(ctx, func(call *metastore.Call) (err error) {
		id, err = x.RunNow(call, x.task.Job.ID, request)
		return err
	})
	if err == nil {
		err = x.change(ctx, func(_ *ledger, _ *Run, attempt *Attempt) error { attempt.ChildRun = id; return nil })
	}
	if err != nil {
		return err
	}
	return await(ctx, func(ctx context.Context) (ended bool, _ error) {
		err := x.m.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) error {
			child, err := selectRun(ctx, tx, id)
			if err != nil {
				return err
			}
			if ended = child.Current().Ended(); child.Current().Result.IsFailure() {
				return errs.Invalidf("JOB_RUN_FAILED", "The run %d of the job %d ended as %s.", id, child.Job, child.Current().Result)
			}
			return nil
		})
		return ended, err
	}, func(ctx context.Context) error {
		return x.call(ctx, func(call *metastore.Call) error { return x.Cancel(ctx, call, id) })
	})
}
