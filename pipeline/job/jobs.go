package job

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
)

// Service is what callers do with jobs and runs. Its methods run inside [metastore.Call.Run].
type Service struct{ m *metastore.Metastore }

// In returns the service of a metastore.
func In(m *metastore.Metastore) Service { return Service{m} }

// Job is a job as the catalog has it. The workflow's settings are the document that was given, without run_as.
type Job struct {
	metastore.Workflow
	ID       int64
	Settings *Settings
}

func jobOf(workflow metastore.Workflow, err error) (Job, error) {
	if err != nil {
		return Job{}, err
	}
	job := Job{Workflow: workflow}
	job.ID, _ = strconv.ParseInt(workflow.Name, 10, 64) // the catalog chose it
	job.Settings, err = stored(workflow.Settings)
	return job, err
}

func action(verb string, job int64, needs catalog.Privilege, params ...string) metastore.WorkflowAction {
	return metastore.WorkflowAction{Kind: catalog.Job, Name: strconv.FormatInt(job, 10), Verb: verb, Needs: needs, Params: params}
}

func specOf(document json.RawMessage) (metastore.WorkflowSpec, *Settings, error) {
	settings, err := Parse(document)
	if err != nil {
		return metastore.WorkflowSpec{}, nil, err
	}
	return metastore.WorkflowSpec{
		Title: settings.Name, Settings: without(document, "run_as"), RunAs: settings.RunAs.Name(), Sources: settings.sources(),
	}, settings, nil
}

// without takes fields from an object that has been decoded before.
func without(document json.RawMessage, names ...string) json.RawMessage {
	var object fields
	_ = json.Unmarshal(document, &object)
	maps.DeleteFunc(object, func(name string, _ json.RawMessage) bool { return slices.Contains(names, name) })
	document, _ = json.Marshal(object)
	return document
}

// Create makes a job that the caller owns.
func (s Service) Create(ctx context.Context, call *metastore.Call, document json.RawMessage, access []metastore.Access) (Job, error) {
	spec, _, err := specOf(document)
	if err != nil {
		return Job{}, err
	}
	spec.Access = access
	return jobOf(call.CreateWorkflow(ctx, catalog.Job, spec, s.replan))
}

func (s Service) replan(ctx context.Context, tx pgx.Tx, workflow metastore.Workflow) error {
	job, err := jobOf(workflow, nil)
	if err != nil {
		return err
	}
	return s.plan(ctx, tx, job.ID, job.NextRun(time.Now()))
}

// Get returns a job that the caller sees.
func (Service) Get(ctx context.Context, call *metastore.Call, id int64) (Job, error) {
	return jobOf(call.Workflow(ctx, action("get", id, catalog.CanView)))
}

// List returns the jobs that the caller sees, or those of them that have a name.
func (Service) List(ctx context.Context, call *metastore.Call, name string, page metastore.Page) (jobs []Job, more bool, _ error) {
	workflows, more, err := call.Workflows(ctx, catalog.Job, name, page)
	for _, workflow := range workflows {
		job, err := jobOf(workflow, nil)
		if err != nil {
			return nil, false, err
		}
		jobs = append(jobs, job)
	}
	return jobs, more, err
}

// Reset replaces a job's settings. Without a run_as, it keeps the one that it has. Active runs keep the old settings.
func (s Service) Reset(ctx context.Context, call *metastore.Call, id int64, document json.RawMessage) error {
	return s.revise(ctx, call, id, func(json.RawMessage) (json.RawMessage, error) { return document, nil })
}

// Update replaces the fields that changes has, but merges tasks by key. It first removes some fields, or tasks as in tasks/KEY.
func (s Service) Update(ctx context.Context, call *metastore.Call, id int64, changes json.RawMessage, remove []string) error {
	return s.revise(ctx, call, id, func(old json.RawMessage) (json.RawMessage, error) {
		var merged fields
		var before, after struct{ Tasks []fields }
		old = without(old, remove...)
		for _, step := range []struct {
			document json.RawMessage
			tasks    any
		}{{old, &before}, {changes, &after}} {
			if step.document != nil && (json.Unmarshal(step.document, &merged) != nil || json.Unmarshal(step.document, step.tasks) != nil || merged == nil) {
				return nil, errs.BadValuef("new_settings must be an object, and its tasks a list of objects.")
			}
		}
		keyOf := func(task fields) string { return strings.Trim(string(task["task_key"]), `"`) }
		tasks := slices.DeleteFunc(before.Tasks, func(task fields) bool { return slices.Contains(remove, "tasks/"+keyOf(task)) })
		kept := len(tasks)
		for _, task := range after.Tasks {
			if i := slices.IndexFunc(tasks[:kept], func(t fields) bool { return keyOf(t) == keyOf(task) }); i >= 0 {
				tasks[i] = task
			} else {
				tasks = append(tasks, task)
			}
		}
		merged["tasks"], _ = json.Marshal(tasks) // it was JSON
		return json.Marshal(merged)
	})
}

func (s Service) revise(ctx context.Context, call *metastore.Call, id int64, edit func(json.RawMessage) (json.RawMessage, error)) error {
	var sameTimes bool
	_, err := call.UpdateWorkflow(ctx, catalog.Job, strconv.FormatInt(id, 10), func(workflow metastore.Workflow) (spec metastore.WorkflowSpec, _ error) {
		old, err := jobOf(workflow, nil)
		if err != nil {
			return spec, err
		}
		document, err := edit(workflow.Settings)
		if err != nil {
			return spec, err
		}
		spec, settings, err := specOf(document)
		if err == nil {
			spec.SameCode = reflect.DeepEqual(old.Settings.Tasks, settings.Tasks) && slices.Equal(old.Settings.Parameters, settings.Parameters)
			sameTimes = reflect.DeepEqual([]any{old.Settings.Schedule, old.Settings.Trigger}, []any{settings.Schedule, settings.Trigger})
		}
		return spec, err
	}, func(ctx context.Context, tx pgx.Tx, workflow metastore.Workflow) error {
		if sameTimes { // a time that is just due must not be lost
			return nil
		}
		return s.replan(ctx, tx, workflow)
	})
	return err
}

// Delete removes a job with its runs, and stops those that are active.
func (s Service) Delete(call *metastore.Call, id int64) error {
	return call.DeleteWorkflow(catalog.Job, strconv.FormatInt(id, 10), func(ctx context.Context, tx pgx.Tx, _ metastore.Workflow) error {
		if err := s.plan(ctx, tx, id, time.Time{}); err != nil {
			return err
		}
		runs, err := s.lock(ctx, tx, id)
		if err == nil {
			err = runs.cancelAll(false)
		}
		if err == nil {
			_, err = tx.Exec(ctx, `DELETE FROM job_runs WHERE job = $1`, id)
		}
		return err
	})
}
