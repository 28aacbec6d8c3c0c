package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	api "tarn/openapi/jobsapi"
	"tarn/pipeline/job"
	"tarn/server/httpx"
)

const runType = "JOB_RUN"

// The newer form of a state has fewer names, and calls a result a code.
var (
	newerStates = map[job.State]string{job.WaitingForRetry: "WAITING", job.Skipped: "TERMINATED"}
	codes       = map[job.Result]string{
		job.Success: "SUCCESS", job.SuccessWithFailures: "SUCCESS_WITH_FAILURES", job.Failed: "RUN_EXECUTION_ERROR", job.TimedOut: "CANCELED",
		job.Canceled: "USER_CANCELED", job.Disabled: "DISABLED", job.TooManyRuns: "MAX_CONCURRENT_RUNS_EXCEEDED",
	}
)

func encodeStatus(s job.Status) (api.JobRunState, api.JobRunStatus) {
	status := api.JobRunStatus{State: cmp.Or(newerStates[s.State], string(s.State))}
	if s.Ended() {
		status.TerminationDetails = &api.JobTermination{Code: cmp.Or(codes[s.Result], "SKIPPED"), Type: "SUCCESS", Message: s.Message}
	}
	if s.Result.IsFailure() {
		status.TerminationDetails.Type = "CLIENT_ERROR"
	}
	return api.JobRunState{
		LifeCycleState: string(s.State), ResultState: string(s.Result), StateMessage: s.Message,
		UserCancelledOrTimedout: s.Result == job.Canceled || s.Result == job.TimedOut,
	}, status
}

func millis(at time.Time) int64 { return max(at.UnixMilli(), 0) }

func duration(from, to time.Time) int64 { return max(millis(to)-millis(from), 0) }

func encodeRun(ctx context.Context, run *job.Run, attempts []*job.Attempt) api.JobRun {
	end := run.Current().End
	answer := api.JobRun{
		JobID: run.Job, RunID: run.ID, NumberInJob: run.ID, JobRunID: run.ID, RunName: run.Name, RunType: runType, Trigger: run.Trigger,
		CreatorUserName: cmp.Or(run.Rounds[0].By, run.RunAsName), RunPageURL: fmt.Sprintf("%s/explorer/runs/%d", httpx.From(ctx).BaseURL, run.ID),
		StartTime: millis(run.Triggered), EndTime: millis(end), RunDuration: duration(run.Triggered, end), QueueDuration: duration(run.Triggered, run.Rounds[0].Start),
	}
	answer.State, answer.Status = encodeStatus(run.Current().Status)
	values := run.Parameters()
	for _, p := range run.Settings.Parameters {
		answer.JobParameters = append(answer.JobParameters, api.JobRunParameter{Name: p.Name, Default: p.Default, Value: values[p.Name].Text})
	}
	if attempts == nil {
		return answer
	}
	var given struct{ Tasks []api.JobRunTask }
	_ = json.Unmarshal(run.Document, &given) // it has been parsed
	tasks := map[string]api.JobRunTask{}
	for _, task := range given.Tasks {
		tasks[task.TaskKey] = task
	}
	for _, attempt := range attempts {
		task := tasks[attempt.Key]
		task.TaskKey, task.RunID, task.AttemptNumber, task.RunIf = attempt.Key, attempt.ID, attempt.Number, cmp.Or(task.RunIf, "ALL_SUCCESS")
		task.StartTime, task.EndTime, task.ExecutionDuration = millis(attempt.Start), millis(attempt.End), duration(attempt.Start, attempt.End)
		task.State, task.Status = encodeStatus(attempt.Status)
		if condition := task.ConditionTask; attempt.Outcome != "" {
			task.ConditionTask = map[string]string{"op": condition["op"], "left": condition["left"], "right": condition["right"], "outcome": attempt.Outcome}
		}
		answer.Tasks = append(answer.Tasks, task)
	}
	return answer
}

// encodeAttempt gives an attempt as a run of its own.
func encodeAttempt(ctx context.Context, run *job.Run, attempt *job.Attempt) api.JobRun {
	answer := encodeRun(ctx, run, []*job.Attempt{attempt})
	task := answer.Tasks[0]
	answer.RunID, answer.RunName, answer.State, answer.Status = task.RunID, task.TaskKey, task.State, task.Status
	answer.StartTime, answer.EndTime, answer.RunDuration, answer.QueueDuration = task.StartTime, task.EndTime, task.ExecutionDuration, 0
	return answer
}

func encodeRounds(run *job.Run) []api.JobRepair {
	return httpx.Map(run.Rounds, func(round *job.Round) api.JobRepair {
		repair := api.JobRepair{ID: round.ID, Type: "REPAIR", StartTime: millis(round.Start), EndTime: millis(round.End), TaskRunIds: []int64{}}
		if repair.State, repair.Status = encodeStatus(round.Status); round.ID == run.ID {
			repair.Type = "ORIGINAL"
		}
		for _, attempt := range run.Attempts {
			if attempt.Round == round.ID {
				repair.TaskRunIds = append(repair.TaskRunIds, attempt.ID)
			}
		}
		return repair
	})
}

func encodeOutput(metadata api.JobRun, attempt *job.Attempt, output job.Output) api.JobRunOutput {
	answer := api.JobRunOutput{Metadata: metadata, Error: cmp.Or(output.Error, attempt.Message), Info: output.Withheld}
	if attempt.ChildRun != 0 {
		answer.RunJobOutput = &api.JobRunRef{RunID: attempt.ChildRun}
	}
	if output.Columns == nil {
		return answer
	}
	answer.SQLOutput = new(api.JobSQLOutput)
	answer.SQLOutput.FileOutput.QueryResult = api.JobResult{
		Truncated: output.Truncated,
		Columns:   httpx.Map(output.Columns, func(name string) map[string]string { return map[string]string{"name": name} }),
		Rows: httpx.Map(output.Rows, func(row []*string) api.JobResultRow {
			return api.JobResultRow{Values: httpx.Map(row, func(cell *string) map[string]string {
				if cell == nil {
					return map[string]string{}
				}
				return map[string]string{"string_value": *cell}
			})}
		}),
	}
	return answer
}
