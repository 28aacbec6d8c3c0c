package job

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"tarn/internal/errs"
)

const (
	maxTasks      = 1000
	maxConcurrent = 1000
	maxParameters = 100
)

var (
	taskKey       = regexp.MustCompile(`^[\w-]{1,100}$`)
	parameterName = regexp.MustCompile(`^[\w.-]{1,100}$`)
)

func (s *Settings) check() error {
	switch {
	case len(s.Tasks) > maxTasks || len(s.Parameters) > maxParameters:
		return errs.Limitf("A job may have at most %d tasks and %d parameters.", maxTasks, maxParameters)
	case s.concurrency() < 0 || s.concurrency() > maxConcurrent:
		return errs.BadValuef("max_concurrent_runs must be from 0 to %d.", maxConcurrent)
	case s.TimeoutSeconds < 0:
		return errs.BadValuef("timeout_seconds cannot be negative.")
	case s.RunAs.Name() != s.RunAs.User+s.RunAs.ServicePrincipal+s.RunAs.Group:
		return errs.BadValuef("run_as names more than one principal.")
	}
	for i, parameter := range s.Parameters {
		if !parameterName.MatchString(parameter.Name) || slices.ContainsFunc(s.Parameters[:i], func(p Parameter) bool { return p.Name == parameter.Name }) {
			return errs.BadValuef("The parameter %.100q needs a name of its own, of letters, digits, _, - and periods.", parameter.Name)
		}
		if err := s.checkReferences(parameter.Default, nil); err != nil {
			return err
		}
	}
	for i := range s.Tasks {
		if err := s.checkTask(&s.Tasks[i]); err != nil {
			return err
		}
	}
	if ordered := s.ordered(); len(ordered) < len(s.Tasks) {
		var keys []string
		for _, task := range s.Tasks {
			if !slices.ContainsFunc(ordered, func(t *Task) bool { return t.Key == task.Key }) {
				keys = append(keys, task.Key)
			}
		}
		return errs.Invalidf("CYCLIC_TASKS", "These tasks depend on each other in a circle, or on tasks that do: %.500s.", strings.Join(keys, ", "))
	}
	return s.checkSchedule()
}

func (s *Settings) checkTask(t *Task) error {
	bad := func(format string, args ...any) error {
		return errs.BadValuef("The task %.100q "+format+".", append([]any{t.Key}, args...)...)
	}
	switch {
	case !taskKey.MatchString(t.Key) || s.Task(t.Key) != t:
		return bad("needs a task_key of its own, of up to 100 letters, digits, _ and -")
	case len(t.types()) != 1:
		return bad("needs exactly one of %s", strings.Join(taskTypes, ", "))
	case gates[cmp.Or(t.RunIf, allSuccess)] == nil:
		return bad("has the run_if %.50q, which is none of %s", t.RunIf, strings.Join(slices.Sorted(maps.Keys(gates)), ", "))
	case t.MaxRetries < -1 || t.MinRetryIntervalMillis < 0 || t.TimeoutSeconds < 0:
		return bad("has a negative timeout, interval or number of retries")
	case t.Pipeline != nil && t.Pipeline.ID == "", t.Job != nil && t.Job.ID == 0:
		return bad("needs the id of what it runs")
	case t.Condition != nil && comparisons[t.Condition.Op] == nil:
		return bad("has the op %.50q, which is none of %s", t.Condition.Op, strings.Join(slices.Sorted(maps.Keys(comparisons)), ", "))
	case t.Notebook != nil && t.Notebook.Source == "GIT", t.SQL != nil && t.SQL.File != nil && t.SQL.File.Source == "GIT":
		return errs.Unsupportedf("The task %q, whose source is GIT,", t.Key)
	case t.SQL != nil && (t.SQL.Alert != nil || t.SQL.Dashboard != nil || t.SQL.Query != nil && t.SQL.Query.ID != ""):
		return errs.New(errs.Unsupported, "UNSUPPORTED_TASK_TYPE", "The task %q runs an alert, a dashboard or a saved query, which Tarn does not have. Give it a file, or query.query_text.", t.Key)
	case t.SQL != nil && ((t.SQL.File == nil) == (t.SQL.Query == nil) || t.SQL.Query != nil && t.SQL.Query.Text == ""):
		return bad("needs either file.path or query.query_text")
	case (t.Notebook != nil || t.SQL != nil && t.SQL.File != nil) && !strings.HasPrefix(strings.TrimPrefix(t.Source(), "dbfs:"), "/"):
		return bad("needs a path that starts with /Workspace or /Volumes")
	}
	for _, dependency := range t.DependsOn {
		switch upstream := s.Task(dependency.Key); {
		case upstream == nil:
			return bad("depends on %.100q, which is no task of the job", dependency.Key)
		case dependency.Outcome != "" && (upstream.Condition == nil || dependency.Outcome != "true" && dependency.Outcome != "false"):
			return bad(`asks for an outcome of %q. Only a condition_task has one, which is "true" or "false"`, dependency.Key)
		}
	}
	for _, text := range t.parameters() {
		if err := s.checkReferences(text, t); err != nil {
			return err
		}
	}
	return nil
}

// ordered lists each task after those that it depends on. It leaves out those in or after a circle.
func (s *Settings) ordered() (tasks []*Task) {
	waiting, dependents := map[*Task]int{}, map[string][]*Task{}
	for i := range s.Tasks {
		task := &s.Tasks[i]
		if waiting[task] = len(task.DependsOn); waiting[task] == 0 {
			tasks = append(tasks, task)
		}
		for _, dependency := range task.DependsOn {
			dependents[dependency.Key] = append(dependents[dependency.Key], task)
		}
	}
	for i := 0; i < len(tasks); i++ {
		for _, dependent := range dependents[tasks[i].Key] {
			if waiting[dependent]--; waiting[dependent] == 0 {
				tasks = append(tasks, dependent)
			}
		}
	}
	return tasks
}

// downstream adds to keys all tasks that come after them.
func (s *Settings) downstream(keys map[string]bool) map[string]bool {
	for _, task := range s.ordered() {
		if slices.ContainsFunc(task.DependsOn, func(d Dependency) bool { return keys[d.Key] }) {
			keys[task.Key] = true
		}
	}
	return keys
}

// upstream adds to keys all tasks that come before them.
func (s *Settings) upstream(keys map[string]bool) map[string]bool {
	for _, task := range slices.Backward(s.ordered()) {
		for _, dependency := range task.DependsOn {
			if keys[task.Key] {
				keys[dependency.Key] = true
			}
		}
	}
	return keys
}

// choose reads task keys, where a + before or after one adds the tasks before or after it.
func (s *Settings) choose(selectors []string) (map[string]bool, error) {
	if len(selectors) > maxTasks {
		return nil, errs.Limitf("At most %d tasks can be named.", maxTasks)
	}
	chosen, before, after := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, selector := range selectors {
		key := strings.Trim(selector, "+")
		if s.Task(key) == nil {
			return nil, errs.BadValuef("The job has no task %.100q.", key)
		}
		if chosen[key] = true; strings.HasPrefix(selector, "+") {
			before[key] = true
		}
		if strings.HasSuffix(selector, "+") {
			after[key] = true
		}
	}
	maps.Copy(chosen, s.upstream(before))
	maps.Copy(chosen, s.downstream(after))
	return chosen, nil
}
