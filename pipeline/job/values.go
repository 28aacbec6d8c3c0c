package job

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tarn/internal/errs"
)

const maxValueBytes = 1 << 20

// Value is the text of a parameter.
type Value struct {
	Text string `json:"text"`
	// Trusted marks text that all stems from the principal that the job runs as, or from an admin. Only that may become SQL.
	Trusted bool `json:"trusted,omitempty"`
}

// reference is a dynamic value reference, such as {{job.start_time.iso_date}}.
var reference = regexp.MustCompile("\\{\\{\\s*((?:job|task|tasks|workspace)\\.[\\w.`-]+|job_id|run_id|parent_run_id|start_date|start_time|task_key|task_retry_count)\\s*\\}\\}")

// oldReferences are the spellings from before there were namespaces.
var oldReferences = map[string]string{
	"job_id": "job.id", "run_id": "task.run_id", "parent_run_id": "job.run_id", "task_key": "task.name",
	"start_date": "job.start_time.iso_date", "start_time": "job.start_time.timestamp_ms",
}

// scope is what references are resolved in.
type scope struct {
	run *Run
	// attempt is nil for the default of a job's parameter, which may refer only to the job.
	attempt *Attempt
	// output reads what an earlier task has given. Without it, references are only checked.
	output func(*Attempt) (Output, error)
}

// checkReferences refuses those that could never be resolved for a task, or for the job if that is nil.
func (s *Settings) checkReferences(text string, task *Task) error {
	if !reference.MatchString(text) {
		return nil
	}
	in := scope{run: &Run{Settings: s, Rounds: []*Round{{}}}}
	if task != nil {
		in.attempt = &Attempt{Key: task.Key}
		for key := range s.upstream(map[string]bool{task.Key: true}) {
			in.run.Attempts = append(in.run.Attempts, &Attempt{Key: key})
		}
	}
	_, err := in.expand(text)
	return err
}

// expand replaces the references in text from the job's settings.
func (s scope) expand(text string) (expanded Value, err error) {
	expanded.Trusted = true
	size := len(text)
	expanded.Text = reference.ReplaceAllStringFunc(text, func(match string) string {
		if err != nil {
			return ""
		}
		var value Value
		name := strings.ReplaceAll(reference.FindStringSubmatch(match)[1], "`", "")
		value, err = s.resolve(cmp.Or(oldReferences[name], name))
		if size += len(value.Text); size > maxValueBytes {
			err = errs.Limitf("A parameter's value may be at most %d bytes long.", maxValueBytes)
		}
		expanded.Trusted = expanded.Trusted && value.Trusted
		return value.Text
	})
	return expanded, err
}

// parameter is the value of a job's parameter in this run.
func (s scope) parameter(p Parameter) (Value, error) {
	given, overridden := s.run.Overrides.Job[p.Name]
	if !overridden {
		given.Text = p.Default
	} else if !given.Trusted {
		return given, nil
	}
	return scope{run: s.run}.expand(given.Text)
}

// Parameters are the values of the job's parameters in this run.
func (r *Run) Parameters() map[string]Value {
	values := map[string]Value{}
	for _, p := range r.Settings.Parameters {
		values[p.Name], _ = scope{run: r}.parameter(p) // their references have been checked
	}
	return values
}

func (s scope) resolve(name string) (Value, error) {
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	run := s.run
	known := map[string]string{
		"job.id": number(run.Job), "job.name": run.Name, "job.run_id": number(run.ID), "job.repair_count": strconv.Itoa(len(run.Rounds) - 1),
		"job.trigger.type": strings.ToLower(run.Trigger),
	}
	for prefix, at := range map[string]time.Time{"job.start_time.": run.Rounds[0].Start, "job.trigger.time.": run.Triggered} {
		if at.IsZero() {
			at = run.Triggered
		}
		for part, text := range timeParts(at.UTC()) {
			known[prefix+part] = text
		}
	}
	describe := func(prefix string, a *Attempt) {
		known[prefix+"run_id"], known[prefix+"execution_count"] = number(a.ID), strconv.Itoa(a.Number+1)
		known[prefix+"notebook_path"] = run.Settings.Task(a.Key).Source()
	}
	if s.attempt != nil {
		describe("task.", s.attempt)
		known["task.name"], known["task_retry_count"] = s.attempt.Key, strconv.Itoa(s.attempt.Retry)
		if i := slices.IndexFunc(run.Settings.Parameters, func(p Parameter) bool { return name == "job.parameters."+p.Name }); i >= 0 {
			return s.parameter(run.Settings.Parameters[i])
		}
		key, _, _ := strings.Cut(strings.TrimPrefix(name, "tasks."), ".")
		if earlier, prefix := run.Latest()[key], "tasks."+key+"."; earlier != nil && key != s.attempt.Key && run.Settings.Task(key) != nil {
			describe(prefix, earlier)
			known[prefix+"result_state"], known[prefix+"error_code"] = strings.ToLower(string(earlier.Result)), earlier.Class
			if part, ok := strings.CutPrefix(name, prefix+"output."); ok && (part == "rows" || strings.HasPrefix(part+".", "first_row.")) {
				return s.outputOf(earlier, part)
			}
		}
	}
	if text, ok := known[name]; ok {
		return Value{Text: text}, nil
	}
	return Value{}, errs.Invalidf("INVALID_REFERENCE", "{{%.200s}} names no value that is known there. A task can refer to the job, to itself and to the tasks before it.", name)
}

func timeParts(at time.Time) map[string]string {
	weekday := (int(at.Weekday())+6)%7 + 1
	return map[string]string{
		"iso_date": at.Format(time.DateOnly), "iso_datetime": at.Format("2006-01-02T15:04:05.000000"), "timestamp_ms": strconv.FormatInt(at.UnixMilli(), 10),
		"year": strconv.Itoa(at.Year()), "month": strconv.Itoa(int(at.Month())), "day": strconv.Itoa(at.Day()),
		"hour": strconv.Itoa(at.Hour()), "minute": strconv.Itoa(at.Minute()), "second": strconv.Itoa(at.Second()),
		"iso_weekday": strconv.Itoa(weekday), "is_weekday": strconv.FormatBool(weekday <= 5),
	}
}

// outputOf gives a task's rows or its first row as JSON, or one value of that row.
func (s scope) outputOf(attempt *Attempt, part string) (Value, error) {
	if s.output == nil {
		return Value{}, nil
	}
	output, err := s.output(attempt)
	if err != nil {
		return Value{}, err
	}
	rows := make([]map[string]*string, len(output.Rows))
	for i, row := range output.Rows {
		rows[i] = map[string]*string{}
		for j, cell := range row {
			rows[i][output.Columns[j]] = cell
		}
	}
	var chosen any = rows
	switch column, isCell := strings.CutPrefix(part, "first_row."); {
	case part == "rows" && output.Truncated:
		return Value{}, errs.Limitf("The task %s gave more than the %d rows or %d bytes that are kept.", attempt.Key, maxOutputRows, maxOutputBytes)
	case part == "rows":
	case len(rows) == 0:
		return Value{}, errs.Invalidf("INVALID_REFERENCE", "The task %s gave no row.", attempt.Key)
	case !isCell:
		chosen = rows[0]
	case rows[0][column] == nil:
		return Value{}, errs.Invalidf("INVALID_REFERENCE", "The first row of the task %s has no column %q, or it is NULL.", attempt.Key, column)
	default:
		return Value{Text: *rows[0][column]}, nil
	}
	encoded, err := json.Marshal(chosen)
	return Value{Text: string(encoded)}, err
}
