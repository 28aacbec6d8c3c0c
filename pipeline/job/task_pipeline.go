package job

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/pipeline"
)

// updatePipeline needs RUN on the pipeline, whose update then has the pipeline's own run_as.
func (x *execution) updatePipeline(ctx context.Context) error {
	id, err := x.startUpdate(ctx)
	if err == nil {
		err = x.change(ctx, func(_ *ledger, _ *Run, attempt *Attempt) error { attempt.Update = id; return nil })
	}
	if err != nil {
		return err
	}
	err = x.call(ctx, func(call *metastore.Call) error {
		update, err := x.pipelines.Await(ctx, call, x.task.Pipeline.ID, id)
		if err != nil || update.State == pipeline.Completed {
			return err
		}
		if update.Failure == nil {
			return errs.Invalidf("PIPELINE_UPDATE_CANCELED", "The pipeline's update %s was stopped.", id)
		}
		x.public = fmt.Sprintf("[%s] The pipeline's update %s failed.", update.Failure.Class, id)
		x.output = Output{Error: update.Failure.Err().Error()}.seal(call, x.attempt)
		return errs.Invalidf(update.Failure.Class, "The update failed.")
	})
	if err == nil || !isCalledOff(ctx) {
		return err
	}
	return cmp.Or(x.call(context.WithoutCancel(ctx), func(call *metastore.Call) error { return x.pipelines.StopUpdate(call, x.task.Pipeline.ID, id) }), err)
}

// startUpdate waits for an update that is under way, since that may have begun before the tasks upstream wrote.
func (x *execution) startUpdate(ctx context.Context) (id string, _ error) {
	refresh := cmp.Or(x.run.Overrides.Refresh, &x.task.Pipeline.Refresh)
	request := pipeline.UpdateRequest{FullRefresh: refresh.Full, Refresh: refresh.Only, FullRefreshOf: refresh.FullOf, Cause: "JOB_TASK", Key: x.token()}
	for pause := firstPause; ; pause = min(2*pause, 4*longestPause) {
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		err := x.call(ctx, func(call *metastore.Call) (err error) {
			id, err = x.pipelines.StartUpdate(call, x.task.Pipeline.ID, request)
			return err
		})
		if err == nil || errs.From(err).Class != pipeline.BusyClass {
			return id, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
