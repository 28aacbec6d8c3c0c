package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"tarn/internal/errs"
)

const (
	allSuccess = "ALL_SUCCESS"
	// keptAttempts is for each task.
	keptAttempts = 25
	maxRepairs   = 50
	// Retries without end are at least this far apart.
	endlessRetryPause = time.Second
)

// tally counts how a task's dependencies have ended.
type tally struct{ succeeded, failed, excluded int }

// gates give, for each run_if, the result of a task that is not to run. Some dependency has not been excluded.
var gates = map[string]func(tally) Result{
	allSuccess: func(t tally) Result {
		return cmp.Or(when(t.failed > 0, UpstreamFailed), when(t.excluded > 0, Excluded))
	},
	"AT_LEAST_ONE_SUCCESS": func(t tally) Result { return when(t.succeeded == 0, UpstreamFailed) },
	"NONE_FAILED":          func(t tally) Result { return when(t.failed > 0, UpstreamFailed) },
	"ALL_DONE":             func(tally) Result { return "" },
	"AT_LEAST_ONE_FAILED":  func(t tally) Result { return when(t.failed == 0, Excluded) },
	"ALL_FAILED":           func(t tally) Result { return when(t.succeeded+t.excluded > 0, Excluded) },
}

func when(holds bool, result Result) Result {
	if holds {
		return result
	}
	return ""
}

func (r *Run) nextID() int64 {
	r.LastID = max(r.LastID, r.ID) + 1
	return r.LastID
}

// addRound queues a pass through the tasks with the given keys.
func (r *Run) addRound(by string, keys func(string) bool) {
	round := &Round{Status: Status{State: Queued}, ID: r.ID, By: by}
	if len(r.Rounds) > 0 {
		round.ID = r.nextID()
	}
	r.Rounds, r.Stopping = append(r.Rounds, round), ""
	latest := r.Latest()
	for _, task := range r.Settings.ordered() {
		if keys(task.Key) {
			r.addAttempt(task.Key, latest[task.Key])
		}
	}
}

func (r *Run) addAttempt(key string, last *Attempt) *Attempt {
	attempt := &Attempt{Status: Status{State: Blocked}, ID: r.nextID(), Key: key, Round: r.Current().ID, RunAs: r.RunAs.Principal}
	if last != nil {
		attempt.Number = last.Number + 1
		r.Attempts = slices.DeleteFunc(r.Attempts, func(a *Attempt) bool { return a.Key == key && a.Number <= attempt.Number-keptAttempts })
	}
	r.Attempts = append(r.Attempts, attempt)
	return attempt
}

// begin takes the run off its job's queue.
func (r *Run) begin(now time.Time) {
	r.Current().State, r.Current().Start = Running, now
	r.advance(now)
}

// advance releases or skips each task whose dependencies have ended, and ends the round when nothing is left.
func (r *Run) advance(now time.Time) {
	latest, open := r.Latest(), false
	for _, task := range r.Settings.ordered() {
		attempt := latest[task.Key]
		if attempt.State == Blocked {
			r.release(task, attempt, latest, now)
		}
		open = open || !attempt.Ended()
	}
	if !open {
		r.conclude(latest, now)
	}
}

func (r *Run) isChosen(key string) bool { return r.Only == nil || r.Only[key] }

func (r *Run) release(task *Task, attempt *Attempt, latest map[string]*Attempt, now time.Time) {
	var t tally
	for _, dependency := range task.DependsOn {
		switch upstream := latest[dependency.Key]; {
		case !upstream.Ended():
			return
		case upstream.Result.IsFailure():
			t.failed++
		case !r.isChosen(dependency.Key), upstream.Result == Success && cmp.Or(dependency.Outcome, upstream.Outcome) == upstream.Outcome:
			t.succeeded++
		default:
			t.excluded++
		}
	}
	skip := when(task.Disabled || !r.isChosen(task.Key), Disabled)
	if len(task.DependsOn) > 0 {
		skip = cmp.Or(skip, when(t.excluded == len(task.DependsOn), Excluded), gates[cmp.Or(task.RunIf, allSuccess)](t))
	}
	if skip != "" {
		attempt.end(skip, "", now)
		return
	}
	attempt.State, r.due = Pending, append(r.due, attempt)
}

// conclude lets the last tasks decide: a failure before them that they were meant to follow is no failure of the run.
func (r *Run) conclude(latest map[string]*Attempt, now time.Time) {
	followed := map[string]bool{}
	for _, task := range r.Settings.Tasks {
		for _, dependency := range task.DependsOn {
			if result := latest[task.Key].Result; result != Disabled && result != Excluded {
				followed[dependency.Key] = true
			}
		}
	}
	result, reasons := Success, []string(nil)
	for _, task := range r.Settings.Tasks {
		attempt := latest[task.Key]
		if attempt.Result == Failed || attempt.Result == TimedOut {
			reasons = append(reasons, fmt.Sprintf("The task %s failed. %s", task.Key, attempt.Message))
		}
		if attempt.Result.IsFailure() && result != Failed {
			result = cmp.Or(when(followed[task.Key], SuccessWithFailures), Failed)
		}
	}
	r.Current().end(cmp.Or(r.Stopping, result), cmp.Or(stopMessages[r.Stopping], fmt.Sprintf("%.2000s", strings.Join(reasons, " "))), now)
}

var stopMessages = map[Result]string{
	Canceled:    "The run was canceled.",
	TimedOut:    "The run took longer than its timeout_seconds.",
	TooManyRuns: "The job had as many active runs as max_concurrent_runs allows, and its queue was off or full.",
}

// finish ends an attempt, and retries its task or goes on to those after it.
func (r *Run) finish(attempt *Attempt, result Result, message string, now time.Time) {
	if deadline := r.deadline(); result != Success && !deadline.IsZero() && !now.Before(deadline) {
		r.halt(TimedOut, now)
	}
	if result == Canceled && r.Stopping != "" {
		result, message = r.Stopping, stopMessages[r.Stopping]
	}
	attempt.end(result, message, now)
	task := r.Settings.Task(attempt.Key)
	retriable := result == Failed || result == TimedOut && task.RetryOnTimeout
	if retriable && r.Stopping == "" && (task.MaxRetries < 0 || attempt.Retry < task.MaxRetries) && r.hasIDs() {
		retry := r.addAttempt(task.Key, attempt)
		retry.State, retry.Retry = WaitingForRetry, attempt.Retry+1
		retry.NotBefore = attempt.Start.Add(time.Duration(task.MinRetryIntervalMillis) * time.Millisecond)
		if soonest := now.Add(endlessRetryPause); task.MaxRetries < 0 && retry.NotBefore.Before(soonest) {
			retry.NotBefore = soonest
		}
		r.due = append(r.due, retry)
	}
	r.advance(now)
}

// hasIDs reports whether there are ids left for another round.
func (r *Run) hasIDs() bool { return r.LastID-r.ID+maxTasks+1 < idStride }

// stop ends the round with a result, as soon as its running tasks have stopped.
func (r *Run) stop(result Result, now time.Time) {
	if !r.Current().Ended() {
		r.halt(result, now)
		r.advance(now)
	}
}

func (r *Run) halt(result Result, now time.Time) {
	r.Stopping, r.Current().State = cmp.Or(r.Stopping, result), Terminating
	for _, attempt := range r.Attempts {
		switch attempt.State {
		case Running:
			attempt.State = Terminating
		case Blocked:
			attempt.end(UpstreamCanceled, "", now)
		case Pending, WaitingForRetry:
			attempt.end(Canceled, stopMessages[r.Stopping], now)
		}
	}
}

// repair queues a round of the named tasks or, without any, of all that failed. Of the tasks after them, those that were
// skipped get another chance, and with dependents all run again. So do tasks that the job has gained.
func (r *Run) repair(by string, named []string, dependents bool) error {
	switch {
	case !r.Current().Ended():
		return errs.Invalidf("INVALID_STATE", "The run has not ended. Wait for it or cancel it, and then repair it.")
	case len(r.Rounds) > maxRepairs || !r.hasIDs():
		return errs.Limitf("The run has had too many repairs or retries. Start a new one.")
	}
	chosen, err := r.Settings.choose(named)
	if err != nil {
		return err
	}
	latest := r.Latest()
	for _, task := range r.Settings.Tasks {
		last := latest[task.Key]
		if r.Only != nil && chosen[task.Key] {
			r.Only[task.Key] = true
		}
		if last == nil || len(named) == 0 && last.Result.IsFailure() {
			chosen[task.Key] = true
		}
	}
	if len(chosen) == 0 {
		return errs.Invalidf("INVALID_STATE", "No task of the run has failed. Name the tasks to run again.")
	}
	after := map[string]bool{}
	for key := range chosen {
		after[key] = true
	}
	r.Settings.downstream(after)
	r.addRound(by, func(key string) bool {
		return chosen[key] || after[key] && (dependents || latest[key].State == Skipped)
	})
	return nil
}
