package job

import (
	"encoding/json"
	"slices"
	"time"

	"tarn/catalog"
	"tarn/identity"
)

// idStride is the distance between two runs' ids. The ids between are those of the earlier run's attempts and repairs.
const idStride = 100_000

// State is where a run or an attempt is in its life, by its name in the API.
type State string

// The states.
const (
	Queued          State = "QUEUED"
	Blocked         State = "BLOCKED"
	Pending         State = "PENDING"
	WaitingForRetry State = "WAITING_FOR_RETRY"
	Running         State = "RUNNING"
	Terminating     State = "TERMINATING"
	Terminated      State = "TERMINATED"
	Skipped         State = "SKIPPED"
)

// Result is how a run or an attempt has ended, by its name in the API.
type Result string

// The results.
const (
	Success             Result = "SUCCESS"
	SuccessWithFailures Result = "SUCCESS_WITH_FAILURES"
	Failed              Result = "FAILED"
	TimedOut            Result = "TIMEDOUT"
	Canceled            Result = "CANCELED"
	UpstreamFailed      Result = "UPSTREAM_FAILED"
	UpstreamCanceled    Result = "UPSTREAM_CANCELED"
	Excluded            Result = "EXCLUDED"
	Disabled            Result = "DISABLED"
	TooManyRuns         Result = "MAXIMUM_CONCURRENT_RUNS_REACHED"
)

// IsFailure reports whether work that was due was not done.
func (r Result) IsFailure() bool {
	return slices.Contains([]Result{Failed, TimedOut, Canceled, UpstreamFailed, UpstreamCanceled, TooManyRuns}, r)
}

// What starts a run, by its name in the API.
const (
	byRequest  = "ONE_TIME"
	bySchedule = "PERIODIC"
	byJob      = "RUN_JOB_TASK"
)

// Status is what runs and attempts have in common.
type Status struct {
	State  State  `json:"state"`
	Result Result `json:"result,omitempty"`
	// Message is for all who see the job, so it quotes no data.
	Message string    `json:"message,omitempty"`
	Start   time.Time `json:"start,omitzero"`
	End     time.Time `json:"end,omitzero"`
}

// Ended reports whether there is a result.
func (s Status) Ended() bool { return s.Result != "" }

func (s *Status) end(result Result, message string, now time.Time) {
	s.State, s.Result, s.Message, s.End = Terminated, result, message, now
	if s.Start.IsZero() {
		s.State, s.Start = Skipped, now
	}
}

// Run is one pass through a job's tasks, with its repairs.
type Run struct {
	ID  int64 `json:"id"`
	Job int64 `json:"job"`
	// Name is the job's, at that time.
	Name string `json:"name"`
	// Rounds are the first pass and then each repair. The last has the run's status.
	Rounds  []*Round `json:"rounds"`
	Trigger string   `json:"trigger"`
	// Triggered is when the run was asked for, or was due.
	Triggered time.Time `json:"triggered"`
	// Depth counts the runs of other jobs that wait for this one.
	Depth     int                 `json:"depth,omitempty"`
	RunAs     identity.Delegation `json:"run_as"`
	RunAsName string              `json:"run_as_name"`
	Overrides Overrides           `json:"overrides"`
	// Only, if set, holds the keys of the tasks that were chosen.
	Only map[string]bool `json:"only,omitempty"`
	// Attempts are in the order in which they were made.
	Attempts []*Attempt `json:"attempts,omitempty"`
	// Stopping is the result that the round will have, once its running tasks have stopped.
	Stopping Result `json:"stopping,omitempty"`
	LastID   int64  `json:"last_id"`

	// Settings are those of the latest round, and Document is how they were given.
	Settings *Settings       `json:"-"`
	Document json.RawMessage `json:"-"`
	// due are the attempts to queue when the run is saved.
	due []*Attempt
}

// Round is the first pass of a run, or a repair.
type Round struct {
	Status
	ID int64 `json:"id"`
	// By is who asked for it. It is empty for a schedule.
	By string `json:"by,omitempty"`
}

// Overrides are the values that were given for one run.
type Overrides struct {
	Job      map[string]Value  `json:"job,omitempty"`
	SQL      map[string]string `json:"sql,omitempty"`
	Notebook map[string]string `json:"notebook,omitempty"`
	Refresh  *Refresh          `json:"refresh,omitempty"`
}

// Attempt is one try at a task. A task that was skipped has one too.
type Attempt struct {
	Status
	ID  int64  `json:"id"`
	Key string `json:"key"`
	// Number counts the task's earlier attempts, and Retry those in the same round.
	Number int        `json:"number,omitempty"`
	Retry  int        `json:"retry,omitempty"`
	Round  int64      `json:"round"`
	RunAs  catalog.ID `json:"run_as"`
	// NotBefore is when a retry is due.
	NotBefore time.Time `json:"not_before,omitzero"`
	// Class is that of the error, if it failed.
	Class string `json:"class,omitempty"`
	// Outcome is a condition's.
	Outcome string `json:"outcome,omitempty"`
	// Update and ChildRun are what a pipeline task or a run_job task has started.
	Update   string `json:"update,omitempty"`
	ChildRun int64  `json:"child_run,omitempty"`
}

// Current is the latest round.
func (r *Run) Current() *Round { return r.Rounds[len(r.Rounds)-1] }

// Latest returns each task's newest attempt, by key.
func (r *Run) Latest() map[string]*Attempt {
	latest := make(map[string]*Attempt, len(r.Settings.Tasks))
	for _, attempt := range r.Attempts {
		latest[attempt.Key] = attempt
	}
	return latest
}

// Attempt returns the attempt with an id, or nil.
func (r *Run) Attempt(id int64) *Attempt {
	if i := slices.IndexFunc(r.Attempts, func(a *Attempt) bool { return a.ID == id }); i >= 0 {
		return r.Attempts[i]
	}
	return nil
}

// deadline is zero if the round has none.
func (r *Run) deadline() time.Time {
	if r.Settings.TimeoutSeconds == 0 {
		return time.Time{}
	}
	return r.Current().Start.Add(time.Duration(r.Settings.TimeoutSeconds) * time.Second)
}
