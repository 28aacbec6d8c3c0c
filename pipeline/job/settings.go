// Package job runs graphs of tasks: SQL, notebooks, pipeline updates, conditions and other jobs.
//
// A job is a securable of the metastore, which decides and audits every action on it. Its [Settings] are in the form of
// Databricks' Jobs API. A [Run] is a state machine without I/O, stored as one row and changed under its job's lock; each
// attempt at a task is work on the metastore's queue, which any replica may take.
//
// Start at [Service] for what callers do, and at [StartWorkers] for what happens then.
package job

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"tarn/internal/errs"
)

// Settings are what Tarn acts on of a job's settings.
type Settings struct {
	Name              string            `json:"name"`
	Description       string            `json:"description"`
	Tags              map[string]string `json:"tags"`
	Tasks             []Task            `json:"tasks"`
	Parameters        []Parameter       `json:"parameters"`
	Schedule          *Schedule         `json:"schedule"`
	Trigger           *Trigger          `json:"trigger"`
	TimeoutSeconds    int32             `json:"timeout_seconds"`
	MaxConcurrentRuns *int              `json:"max_concurrent_runs"`
	Queue             *Queue            `json:"queue"`
	RunAs             RunAs             `json:"run_as"`
}

// Parameter is a value that whoever starts a run may replace.
type Parameter struct {
	Name    string `json:"name"`
	Default string `json:"default"`
}

// Queue says whether a run waits when too many are active, or is skipped.
type Queue struct {
	Enabled bool `json:"enabled"`
}

// RunAs names a principal.
type RunAs struct {
	User             string `json:"user_name,omitempty"`
	ServicePrincipal string `json:"service_principal_name,omitempty"`
	Group            string `json:"group_name,omitempty"`
}

// Name is empty if r names nobody.
func (r RunAs) Name() string { return cmp.Or(r.User, r.ServicePrincipal, r.Group) }

// Task is a node of a job's graph. Exactly one of its last five fields is set.
type Task struct {
	Key                    string       `json:"task_key"`
	Description            string       `json:"description"`
	DependsOn              []Dependency `json:"depends_on"`
	RunIf                  string       `json:"run_if"`
	Disabled               bool         `json:"disabled"`
	MaxRetries             int          `json:"max_retries"`
	MinRetryIntervalMillis int32        `json:"min_retry_interval_millis"`
	RetryOnTimeout         bool         `json:"retry_on_timeout"`
	TimeoutSeconds         int32        `json:"timeout_seconds"`

	SQL       *SQLTask       `json:"sql_task"`
	Notebook  *NotebookTask  `json:"notebook_task"`
	Pipeline  *PipelineTask  `json:"pipeline_task"`
	Condition *ConditionTask `json:"condition_task"`
	Job       *RunJobTask    `json:"run_job_task"`
}

// Dependency is an edge of the graph. Outcome is "true" or "false", for one on a condition.
type Dependency struct {
	Key     string `json:"task_key"`
	Outcome string `json:"outcome,omitempty"`
}

// SQLTask runs a file, or text of its own.
type SQLTask struct {
	File *struct {
		Path   string `json:"path"`
		Source string `json:"source"`
	} `json:"file"`
	Query *struct {
		Text string `json:"query_text"`
		ID   string `json:"query_id"`
	} `json:"query"`
	Parameters map[string]string `json:"parameters"`
	Warehouse  string            `json:"warehouse_id"`
	Alert      json.RawMessage   `json:"alert"`
	Dashboard  json.RawMessage   `json:"dashboard"`
}

// NotebookTask runs a notebook of SQL.
type NotebookTask struct {
	Path       string            `json:"notebook_path"`
	Parameters map[string]string `json:"base_parameters"`
	Source     string            `json:"source"`
	Warehouse  string            `json:"warehouse_id"`
}

// PipelineTask runs an update of a pipeline.
type PipelineTask struct {
	ID string `json:"pipeline_id"`
	Refresh
}

// Refresh says what an update of a pipeline does.
type Refresh struct {
	Full   bool     `json:"full_refresh,omitempty"`
	Only   []string `json:"refresh_selection,omitempty"`
	FullOf []string `json:"full_refresh_selection,omitempty"`
}

// ConditionTask compares two values, for the tasks that depend on its outcome.
type ConditionTask struct {
	Op    string `json:"op"`
	Left  string `json:"left"`
	Right string `json:"right"`
}

// RunJobTask runs another job.
type RunJobTask struct {
	ID         int64             `json:"job_id"`
	Parameters map[string]string `json:"job_parameters"`
}

// Type is the name of the task's field in the API, such as sql_task.
func (t *Task) Type() string { return strings.Join(t.types(), ", ") }

func (t *Task) types() (names []string) {
	for i, set := range []bool{t.SQL != nil, t.Notebook != nil, t.Pipeline != nil, t.Condition != nil, t.Job != nil} {
		if set {
			names = append(names, taskTypes[i])
		}
	}
	return names
}

// Source is the path of the file that the task runs, if it runs one.
func (t *Task) Source() string {
	switch {
	case t.Notebook != nil:
		return t.Notebook.Path
	case t.SQL != nil && t.SQL.File != nil:
		return t.SQL.File.Path
	}
	return ""
}

// parameters are the task's values that may hold references.
func (t *Task) parameters() map[string]string {
	switch {
	case t.SQL != nil:
		return t.SQL.Parameters
	case t.Notebook != nil:
		return t.Notebook.Parameters
	case t.Condition != nil:
		return map[string]string{"left": t.Condition.Left, "right": t.Condition.Right}
	case t.Job != nil:
		return t.Job.Parameters
	}
	return nil
}

var (
	taskTypes = []string{"sql_task", "notebook_task", "pipeline_task", "condition_task", "run_job_task"}
	// inertFields choose compute or describe a deployment. They are kept, and have no effect.
	inertFields = strings.Fields(`budget_policy_id compute deployment disable_auto_optimization edit_mode environment_key environments
		existing_cluster_id format job_cluster_key job_clusters libraries new_cluster notification_settings parent_path performance_target usage_policy_id`)
	// Notifications are the fields of jobs and tasks that ask for messages, which Tarn does not send.
	Notifications = []string{"email_notifications", "webhook_notifications", "health"}
	lackedFields  = slices.Concat(Notifications, strings.Fields(`continuous duration_target environment_variables environment_variables_key git_source triggers`))
)

type fields = map[string]json.RawMessage

// Parse reads and checks a job's settings. What it does not understand is an error that names it.
func Parse(document json.RawMessage) (*Settings, error) {
	var job fields
	var tasks []fields
	if err := json.Unmarshal(document, &job); err != nil || job == nil || job["tasks"] != nil && json.Unmarshal(job["tasks"], &tasks) != nil {
		return nil, errs.BadValuef("A job's settings must be an object, and its tasks a list of objects.")
	}
	if err := sift(job, "A job"); err != nil {
		return nil, err
	}
	for _, task := range tasks {
		if err := sift(task, "The task "+string(task["task_key"])); err != nil {
			return nil, err
		}
	}
	job["tasks"], _ = json.Marshal(tasks) // it was JSON
	document, _ = json.Marshal(job)
	settings, decoder := new(Settings), json.NewDecoder(bytes.NewReader(document))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(settings); err != nil {
		return nil, errs.BadValuef("The job's settings are not valid: %.300s.", strings.TrimPrefix(err.Error(), "json: "))
	}
	settings.Name = cmp.Or(settings.Name, "Untitled")
	return settings, settings.check()
}

// sift removes the fields that ask for nothing, and refuses those that ask for what Tarn lacks.
func sift(object fields, whose string) error {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		switch {
		case strings.HasSuffix(name, "_task") && !slices.Contains(taskTypes, name):
			return errs.New(errs.Unsupported, "UNSUPPORTED_TASK_TYPE", "%.200s is a %.50s, which Tarn does not run. It runs %s.", whose, name, strings.Join(taskTypes, ", "))
		case slices.Contains(lackedFields, name) && (name == "continuous" || !isBlank(object[name])):
			return errs.Unsupportedf("%.200s with %s", whose, name)
		case slices.Contains(lackedFields, name), slices.Contains(inertFields, name):
			delete(object, name)
		}
	}
	return nil
}

// isBlank reports whether a value holds no text, and so names no recipient or address.
func isBlank(value json.RawMessage) bool {
	var object fields
	if json.Unmarshal(value, &object) != nil {
		return !bytes.ContainsAny(value, `"123456789`)
	}
	return !slices.ContainsFunc(slices.Collect(maps.Values(object)), func(inner json.RawMessage) bool { return !isBlank(inner) })
}

// stored reads settings that [Parse] has passed.
func stored(document json.RawMessage) (*Settings, error) {
	settings := new(Settings)
	return settings, json.Unmarshal(document, settings)
}

// Task returns the task with a key, or nil.
func (s *Settings) Task(key string) *Task {
	if i := slices.IndexFunc(s.Tasks, func(t Task) bool { return t.Key == key }); i >= 0 {
		return &s.Tasks[i]
	}
	return nil
}

func (s *Settings) sources() (paths []string) {
	for _, task := range s.Tasks {
		if path := task.Source(); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *Settings) concurrency() int { return *cmp.Or(s.MaxConcurrentRuns, new(1)) }
