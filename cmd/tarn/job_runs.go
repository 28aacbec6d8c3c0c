package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tarn/internal/client"
	"tarn/openapi/jobsapi"
	"tarn/pipeline/job"
)

// A run is looked at often at first, and then less.
const firstRunPoll, longestRunPoll = 20 * time.Millisecond, 2 * time.Second

func onRun(use, short string, run func(context.Context, console, int64) error) *cobra.Command {
	return clientCommand(use, short, cobra.ExactArgs(1), func(ctx context.Context, c console, args []string) error {
		id, err := strconv.ParseInt(args[0], 10, 64)
		if err != nil {
			return fmt.Errorf("%q is not the id of a run", args[0])
		}
		return run(ctx, c, id)
	})
}

// runOptions are the flags of whatever starts a run.
type runOptions struct {
	parameters  map[string]string
	tasks       []string
	fullRefresh bool
	noWait      bool
}

func (o *runOptions) bind(flags *pflag.FlagSet, only string) {
	flags.StringToStringVar(&o.parameters, "params", nil, "job parameters, as in day=2026-01-31,region=eu")
	flags.StringSliceVar(&o.tasks, "only", nil, only)
	flags.BoolVar(&o.fullRefresh, "full-refresh", false, "have pipelines rebuild their tables from their sources")
	flags.BoolVar(&o.noWait, "no-wait", false, "print the id, and do not wait for the end")
}

const onlyTasks = "only these tasks; +KEY adds those before one, and KEY+ those after"

func (o *runOptions) refresh() *jobsapi.JobRefresh {
	if !o.fullRefresh {
		return nil
	}
	return &jobsapi.JobRefresh{FullRefresh: true}
}

func (o *runOptions) runJob(ctx context.Context, c console, id int64) error {
	var started jobsapi.JobRunRef
	request := jobsapi.JobRunRequest{JobID: id, JobParameters: o.parameters, Only: o.tasks, PipelineParams: o.refresh()}
	if err := c.Do(ctx, http.MethodPost, client.Jobs+"/run-now", request, &started); err != nil {
		return err
	}
	return o.follow(ctx, c, started.RunID, 0)
}

func runJobCommand() *cobra.Command {
	var options runOptions
	cmd := onJob("run JOB", "Run a job, and show its tasks as they end", 1, func(ctx context.Context, c console, found jobsapi.JobInfo, _ []string) error {
		return options.runJob(ctx, c, found.JobID)
	})
	options.bind(cmd.Flags(), onlyTasks)
	return cmd
}

func repairCommand() *cobra.Command {
	var options runOptions
	cmd := onRun("repair RUN", "Run the failed tasks of a run again, and those after them", func(ctx context.Context, c console, id int64) error {
		var repair jobsapi.RepairJobRun200JSONResponse
		request := jobsapi.JobRepairRequest{RunID: id, JobParameters: options.parameters, RerunTasks: options.tasks, RerunDependentTasks: true, PipelineParams: options.refresh()}
		if err := c.Do(ctx, http.MethodPost, client.Jobs+"/runs/repair", request, &repair); err != nil {
			return err
		}
		return options.follow(ctx, c, id, repair.RepairID)
	})
	options.bind(cmd.Flags(), "these tasks instead of the failed ones")
	return cmd
}

func getRun(ctx context.Context, c console, id int64) (run jobsapi.JobRun, _ error) {
	err := c.Do(ctx, http.MethodGet, fmt.Sprintf("%s/runs/get?run_id=%d", client.Jobs, id), nil, &run)
	return run, err
}

func getOutput(ctx context.Context, c console, id int64) (output jobsapi.JobRunOutput, _ error) {
	err := c.Do(ctx, http.MethodGet, fmt.Sprintf("%s/runs/get-output?run_id=%d", client.Jobs, id), nil, &output)
	return output, err
}

// awaitRun shows a run to see until it has ended.
func awaitRun(ctx context.Context, c console, id int64, see func(jobsapi.JobRun) error) (jobsapi.JobRun, error) {
	for pause := firstRunPoll; ; pause = min(pause+pause/4, longestRunPoll) {
		run, err := getRun(ctx, c, id)
		if err == nil {
			err = see(run)
		}
		if err != nil || run.State.ResultState != "" {
			return run, err
		}
		select {
		case <-ctx.Done():
			return run, fmt.Errorf("the run goes on; stop it with: tarn job cancel %d", id)
		case <-time.After(pause):
		}
	}
}

// follow prints the attempts with ids above after as they end, and fails if the run does.
func (o *runOptions) follow(ctx context.Context, c console, id, after int64) error {
	if o.noWait {
		_, err := fmt.Fprintln(c.out, id)
		return err
	}
	shown := map[int64]bool{}
	run, err := awaitRun(ctx, c, id, func(run jobsapi.JobRun) (err error) {
		if !shown[id] {
			shown[id], err = true, c.say("Run %d of %s: %s", id, printable(run.RunName), run.RunPageURL)
		}
		for _, task := range slices.SortedStableFunc(slices.Values(run.Tasks), func(a, b jobsapi.JobRunTask) int { return cmp.Compare(a.EndTime, b.EndTime) }) {
			if err != nil || task.RunID <= after || task.State.ResultState == "" || shown[task.RunID] {
				continue
			}
			var output jobsapi.JobRunOutput
			if shown[task.RunID] = true; task.State.StateMessage != "" {
				output, err = getOutput(ctx, c, task.RunID)
			}
			line := fmt.Sprintf("  %-24s %-16s %8s  %s", task.TaskKey, task.State.ResultState, tookMillis(task.ExecutionDuration), printable(output.Error))
			err = errors.Join(err, c.say("%s", strings.TrimRight(line, " ")))
		}
		return err
	})
	if err == nil && c.format != "table" {
		err = showTasks(c, run)
	}
	if err == nil && job.Result(run.State.ResultState).IsFailure() {
		return fmt.Errorf("the run ended as %s. %s To go on from there: tarn job repair %d", run.State.ResultState, run.State.StateMessage, id)
	}
	if err != nil {
		return err
	}
	return c.say("%s in %s", run.State.ResultState, time.Duration(run.RunDuration)*time.Millisecond)
}

func showTasks(c console, run jobsapi.JobRun) error {
	var rows [][]string
	for _, task := range run.Tasks {
		rows = append(rows, []string{task.TaskKey, fmt.Sprint(task.AttemptNumber + 1), fmt.Sprint(task.RunID), stateOf(task.State), tookMillis(task.ExecutionDuration), task.State.StateMessage})
	}
	return c.show(run, []string{"task", "attempt", "run_id", "state", "took", "message"}, rows...)
}

func showRun(ctx context.Context, c console, id int64) error {
	run, err := getRun(ctx, c, id)
	if err != nil {
		return err
	}
	return errors.Join(c.say("Run %d of %s: %s\n", id, printable(run.RunName), stateOf(run.State)), showTasks(c, run))
}

func showOutput(ctx context.Context, c console, id int64) error {
	output, err := getOutput(ctx, c, id)
	if err != nil {
		return err
	}
	if output.SQLOutput == nil {
		return c.show(output, []string{"state", "error", "note"}, []string{stateOf(output.Metadata.State), output.Error, output.Info})
	}
	result := output.SQLOutput.FileOutput.QueryResult
	header, rows := make([]string, len(result.Columns)), make([][]string, len(result.Rows))
	for i, column := range result.Columns {
		header[i] = column["name"]
		for j, row := range result.Rows {
			rows[j] = append(rows[j], row.Values[i]["string_value"])
		}
	}
	if err := c.show(output, header, rows...); err != nil || !result.Truncated {
		return err
	}
	return c.say("Only the first rows were kept.")
}

func cancelRun(ctx context.Context, c console, id int64) error {
	if err := c.Do(ctx, http.MethodPost, client.Jobs+"/runs/cancel", jobsapi.JobRunRef{RunID: id}, nil); err != nil {
		return err
	}
	run, err := awaitRun(ctx, c, id, func(jobsapi.JobRun) error { return nil })
	if err != nil {
		return err
	}
	return c.say("%s", run.State.ResultState)
}
