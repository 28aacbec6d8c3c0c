package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"tarn/internal/client"
	"tarn/openapi/jobsapi"
	"tarn/pipeline/job"
)

func jobCommand() *cobra.Command {
	return group("job", "Schedule and run graphs of SQL and pipeline tasks; JOB is a name or an id",
		clientCommand("create FILE", "Create a job from its settings in YAML or JSON, and print its id", cobra.ExactArgs(1), createJob),
		clientCommand("list", "List the jobs that you see", cobra.NoArgs, listJobs),
		onJob("get JOB", "Print a job's settings", 1, func(_ context.Context, c console, found jobsapi.JobInfo, _ []string) error {
			return printer{c.out, "json"}.show(found.Settings, nil)
		}),
		onJob("reset JOB FILE", "Replace a job's settings", 2, func(ctx context.Context, c console, found jobsapi.JobInfo, args []string) error {
			settings, err := readSettings(args[1])
			if err != nil {
				return err
			}
			return c.Do(ctx, http.MethodPost, client.Jobs+"/reset", jobsapi.JobChange{JobID: found.JobID, NewSettings: settings}, nil)
		}),
		onJob("pause JOB", "Pause a job's schedule", 1, setPause("PAUSED")),
		onJob("resume JOB", "Resume a job's schedule", 1, setPause("UNPAUSED")),
		onJob("delete JOB", "Delete a job with its runs", 1, func(ctx context.Context, c console, found jobsapi.JobInfo, _ []string) error {
			return c.Do(ctx, http.MethodPost, client.Jobs+"/delete", jobsapi.JobRef{JobID: found.JobID}, nil)
		}),
		onJob("runs JOB", "List a job's latest runs", 1, listRuns),
		runJobCommand(), repairCommand(),
		onRun("status RUN", "Show the tasks of a run", showRun),
		onRun("output TASK_RUN", "Show the rows or the error of a task, by its run_id in the status", showOutput),
		onRun("cancel RUN", "Cancel a run, and wait until it has stopped", cancelRun),
	)
}

func onJob(use, short string, arity int, run func(context.Context, console, jobsapi.JobInfo, []string) error) *cobra.Command {
	return clientCommand(use, short, cobra.ExactArgs(arity), func(ctx context.Context, c console, args []string) error {
		found, err := findJob(ctx, c, args[0])
		if err != nil {
			return err
		}
		return run(ctx, c, found, args)
	})
}

func findJob(ctx context.Context, c console, name string) (found jobsapi.JobInfo, _ error) {
	var list jobsapi.JobList
	if err := c.Do(ctx, http.MethodGet, client.Jobs+"/list?name="+url.QueryEscape(cmp.Or(name, " ")), nil, &list); err != nil {
		return found, err
	}
	switch _, notID := strconv.ParseInt(name, 10, 64); {
	case len(list.Jobs) == 1:
		return list.Jobs[0], nil
	case len(list.Jobs) > 1:
		return found, fmt.Errorf("several jobs are named %q: give an id from tarn job list", name)
	case notID != nil:
		return found, fmt.Errorf("no job that you see is named %q", name)
	}
	err := c.Do(ctx, http.MethodGet, client.Jobs+"/get?job_id="+name, nil, &found)
	return found, err
}

func readSettings(file string) (json.RawMessage, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var settings map[string]any
	if err := yaml.Unmarshal(content, &settings); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return json.Marshal(settings)
}

func createJob(ctx context.Context, c console, args []string) error {
	settings, err := readSettings(args[0])
	if err != nil {
		return err
	}
	var created jobsapi.JobRef
	if err := c.Do(ctx, http.MethodPost, client.Jobs+"/create", settings, &created); err != nil {
		return err
	}
	_, err = fmt.Fprintln(c.out, created.JobID)
	return err
}

func listJobs(ctx context.Context, c console, _ []string) error {
	jobs, rows := []jobsapi.JobInfo{}, [][]string(nil)
	for page := (jobsapi.JobList{HasMore: true}); page.HasMore; jobs = append(jobs, page.Jobs...) {
		next := client.Jobs + "/list?limit=100&page_token=" + page.NextPageToken
		page = jobsapi.JobList{}
		if err := c.Do(ctx, http.MethodGet, next, nil, &page); err != nil {
			return err
		}
	}
	for _, found := range jobs {
		var settings job.Settings
		if err := json.Unmarshal(found.Settings, &settings); err != nil {
			return err
		}
		rows = append(rows, []string{fmt.Sprint(found.JobID), settings.Name, fmt.Sprint(len(settings.Tasks)), settings.When(), found.RunAsUserName})
	}
	return c.show(jobs, []string{"job_id", "name", "tasks", "schedule", "run_as"}, rows...)
}

func setPause(status string) func(context.Context, console, jobsapi.JobInfo, []string) error {
	return func(ctx context.Context, c console, found jobsapi.JobInfo, _ []string) error {
		var times struct {
			Schedule map[string]any `json:"schedule,omitempty"`
			Trigger  map[string]any `json:"trigger,omitempty"`
		}
		switch err := json.Unmarshal(found.Settings, &times); {
		case err != nil:
			return err
		case times.Schedule != nil:
			times.Schedule["pause_status"] = status
		case times.Trigger != nil:
			times.Trigger["pause_status"] = status
		default:
			return fmt.Errorf("the job %d has no schedule", found.JobID)
		}
		return c.Do(ctx, http.MethodPost, client.Jobs+"/update", map[string]any{"job_id": found.JobID, "new_settings": times}, nil)
	}
}

func stateOf(state jobsapi.JobRunState) string {
	return cmp.Or(state.ResultState, state.LifeCycleState)
}

func tookMillis(millis int64) string {
	return strings.TrimPrefix((time.Duration(millis) * time.Millisecond).String(), "0s")
}

func listRuns(ctx context.Context, c console, found jobsapi.JobInfo, _ []string) error {
	var list jobsapi.JobRunList
	if err := c.Do(ctx, http.MethodGet, fmt.Sprintf("%s/runs/list?limit=100&job_id=%d", client.Jobs, found.JobID), nil, &list); err != nil {
		return err
	}
	var rows [][]string
	for _, run := range list.Runs {
		rows = append(rows, []string{
			fmt.Sprint(run.RunID), time.UnixMilli(run.StartTime).UTC().Format(time.RFC3339), run.Trigger, stateOf(run.State), tookMillis(run.RunDuration),
		})
	}
	return c.show(list.Runs, []string{"run_id", "started", "trigger", "state", "took"}, rows...)
}
