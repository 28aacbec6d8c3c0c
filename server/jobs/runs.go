package jobs

import (
	"context"
	"strconv"
	"time"

	"tarn/internal/errs"
	api "tarn/openapi/jobsapi"
	"tarn/pipeline/job"
	"tarn/server/httpx"
)

func decodeValues(parameters, sql, notebook map[string]string, refresh *api.JobRefresh) job.Values {
	values := job.Values{Job: parameters, SQL: sql, Notebook: notebook}
	if refresh != nil && (refresh.FullRefresh || len(refresh.RefreshSelection)+len(refresh.FullRefreshSelection) > 0) {
		values.Refresh = &job.Refresh{Full: refresh.FullRefresh, Only: refresh.RefreshSelection, FullOf: refresh.FullRefreshSelection}
	}
	return values
}

func (h handlers) RunJob(ctx context.Context, r api.RunJobRequestObject) (api.RunJobResponseObject, error) {
	id, err := h.jobs.RunNow(httpx.Call(ctx), r.Body.JobID, job.RunRequest{
		Values: decodeValues(r.Body.JobParameters, r.Body.SQLParams, r.Body.NotebookParams, r.Body.PipelineParams),
		Token:  r.Body.IdempotencyToken, Only: r.Body.Only, Queue: (*job.Queue)(r.Body.Queue),
	})
	return api.RunJob200JSONResponse{RunID: id, NumberInJob: id}, err
}

func (h handlers) RepairJobRun(ctx context.Context, r api.RepairJobRunRequestObject) (api.RepairJobRunResponseObject, error) {
	if r.Body.RerunAllFailedTasks && len(r.Body.RerunTasks) > 0 {
		return nil, errs.BadValuef("Give rerun_tasks or rerun_all_failed_tasks, not both.")
	}
	id, err := h.jobs.Repair(ctx, httpx.Call(ctx), r.Body.RunID, job.RepairRequest{
		Values: decodeValues(r.Body.JobParameters, r.Body.SQLParams, r.Body.NotebookParams, r.Body.PipelineParams),
		Tasks:  r.Body.RerunTasks, Dependents: r.Body.RerunDependentTasks, Latest: r.Body.LatestRepairID,
	})
	return api.RepairJobRun200JSONResponse{RepairID: id}, err
}

func (h handlers) CancelJobRun(ctx context.Context, r api.CancelJobRunRequestObject) (api.CancelJobRunResponseObject, error) {
	return api.CancelJobRun200JSONResponse{}, h.jobs.Cancel(ctx, httpx.Call(ctx), r.Body.RunID)
}

func (h handlers) CancelAllJobRuns(ctx context.Context, r api.CancelAllJobRunsRequestObject) (api.CancelAllJobRunsResponseObject, error) {
	if r.Body.JobID == 0 {
		return nil, errs.BadValuef("The request needs a job_id.")
	}
	return api.CancelAllJobRuns200JSONResponse{}, h.jobs.CancelAll(httpx.Call(ctx), r.Body.JobID, r.Body.AllQueuedRuns)
}

func (h handlers) DeleteJobRun(ctx context.Context, r api.DeleteJobRunRequestObject) (api.DeleteJobRunResponseObject, error) {
	return api.DeleteJobRun200JSONResponse{}, h.jobs.DeleteRun(ctx, httpx.Call(ctx), r.Body.RunID)
}

func (h handlers) GetJobRun(ctx context.Context, r api.GetJobRunRequestObject) (api.GetJobRunResponseObject, error) {
	run, err := h.jobs.Run(ctx, httpx.Call(ctx), r.Params.RunID)
	if err != nil {
		return nil, err
	}
	if attempt := run.Attempt(r.Params.RunID); attempt != nil {
		return api.GetJobRun200JSONResponse(encodeAttempt(ctx, run, attempt)), nil
	}
	answer := encodeRun(ctx, run, run.Attempts)
	if r.Params.IncludeHistory {
		answer.RepairHistory = encodeRounds(run)
	}
	return api.GetJobRun200JSONResponse(answer), nil
}

func (h handlers) ListJobRuns(ctx context.Context, r api.ListJobRunsRequestObject) (api.ListJobRunsResponseObject, error) {
	p := r.Params
	page, skip, err := decodePage(p.Limit, p.Offset, p.PageToken)
	if err != nil {
		return nil, err
	}
	filter := job.RunFilter{Job: p.JobID, Active: p.ActiveOnly, Completed: p.CompletedOnly, From: decodeTime(p.StartTimeFrom), To: decodeTime(p.StartTimeTo), Offset: skip}
	if filter.Before, err = strconv.ParseInt("0"+page.After, 10, 64); err != nil {
		return nil, errs.BadValuef("The page_token is not one that this server gave.")
	}
	if p.RunType == "" || p.RunType == runType {
		filter.Limit = page.Limit + 1
	}
	runs, err := h.jobs.Runs(ctx, httpx.Call(ctx), filter)
	list := api.ListJobRuns200JSONResponse{HasMore: len(runs) > page.Limit}
	if list.HasMore {
		runs = runs[:page.Limit]
		list.NextPageToken = httpx.PageToken(strconv.FormatInt(runs[page.Limit-1].ID, 10))
	}
	list.Runs = httpx.Map(runs, func(run *job.Run) api.JobRun {
		if !p.ExpandTasks {
			return encodeRun(ctx, run, nil)
		}
		return encodeRun(ctx, run, run.Attempts)
	})
	return list, err
}

func decodeTime(millis int64) time.Time {
	if millis <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(min(millis, 1<<47)) // which Postgres can hold
}

func (h handlers) GetJobRunOutput(ctx context.Context, r api.GetJobRunOutputRequestObject) (api.GetJobRunOutputResponseObject, error) {
	run, err := h.jobs.Run(ctx, httpx.Call(ctx), r.Params.RunID)
	if err != nil {
		return nil, err
	}
	attempt := run.Attempt(r.Params.RunID)
	if attempt == nil && len(run.Settings.Tasks) != 1 {
		return nil, errs.BadValuef("A run has an output for each of its tasks. Give the run_id of one.")
	} else if attempt == nil {
		attempt = run.Latest()[run.Settings.Tasks[0].Key]
	}
	output, err := h.jobs.Output(ctx, httpx.Call(ctx), attempt)
	return api.GetJobRunOutput200JSONResponse(encodeOutput(encodeAttempt(ctx, run, attempt), attempt, output)), err
}
