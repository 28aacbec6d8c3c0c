package job

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
)

const (
	maxTokenLength   = 64
	maxOverrideBytes = 10_000
)

// Values are what a run or a repair is given, by their names in the API.
type Values struct {
	Job      map[string]string `json:"job_parameters,omitempty"`
	SQL      map[string]string `json:"sql_params,omitempty"`
	Notebook map[string]string `json:"notebook_params,omitempty"`
	Refresh  *Refresh          `json:"pipeline_params,omitempty"`
}

// RunRequest asks for a run.
type RunRequest struct {
	Values
	// Token makes the request give the same run each time.
	Token string
	// Only names some tasks. A + before or after a key adds those before or after it.
	Only []string
	// Queue overrides the job's.
	Queue *Queue

	// depth is set by a task that runs the job. Its values may be data, so they are not trusted.
	depth int
}

// override takes values into a run that has its settings. Job parameters are all that a job's author has left open to others.
func (r *Run) override(values Values, trusted bool) error {
	if encoded, _ := json.Marshal(values); len(encoded) > maxOverrideBytes { // strings always encode
		return errs.Limitf("A run's parameters may have at most %d bytes.", maxOverrideBytes)
	}
	if !trusted && (len(values.SQL)+len(values.Notebook) > 0 || values.Refresh != nil) {
		return errs.Deniedf("Only %q or a metastore admin may replace the parameters of this job's tasks. Others can give job_parameters.", r.RunAsName)
	}
	if r.Overrides.Job == nil {
		r.Overrides.Job = map[string]Value{}
	}
	for name, text := range values.Job {
		if !slices.ContainsFunc(r.Settings.Parameters, func(p Parameter) bool { return p.Name == name }) {
			return errs.BadValuef("The job has no parameter %.100q.", name)
		}
		if err := r.Settings.checkReferences(text, nil); err != nil && trusted {
			return err
		}
		r.Overrides.Job[name] = Value{text, trusted}
	}
	if len(values.SQL) > 0 {
		r.Overrides.SQL = values.SQL
	}
	if len(values.Notebook) > 0 {
		r.Overrides.Notebook = values.Notebook
	}
	r.Overrides.Refresh = cmp.Or(values.Refresh, r.Overrides.Refresh)
	return nil
}

// act is [metastore.Call.ActOnWorkflow], under the job's lock.
func (s Service) act(call *metastore.Call, a metastore.WorkflowAction, do func(*ledger, Job) error) error {
	_, err := call.ActOnWorkflow(a, func(ctx context.Context, tx pgx.Tx, workflow metastore.Workflow) error {
		job, err := jobOf(workflow, nil)
		if err != nil {
			return err
		}
		runs, err := s.lock(ctx, tx, job.ID)
		if err != nil {
			return err
		}
		return do(runs, job)
	})
	return err
}

// RunNow starts or queues a run, and returns its id.
func (s Service) RunNow(call *metastore.Call, jobID int64, request RunRequest) (id int64, _ error) {
	if len(request.Token) > maxTokenLength {
		return 0, errs.BadValuef("An idempotency_token may be at most %d bytes long.", maxTokenLength)
	}
	err := s.act(call, action("run", jobID, catalog.CanRun), func(runs *ledger, job Job) (err error) {
		run := &Run{Trigger: byRequest, Triggered: runs.now, Depth: request.depth}
		if request.depth > 0 {
			run.Trigger = byJob
		}
		run.adopt(job)
		if err := run.override(request.Values, request.depth == 0 && call.ActsFor(job.RunAs)); err != nil {
			return err
		}
		if len(request.Only) > 0 {
			if run.Only, err = job.Settings.choose(request.Only); err != nil {
				return err
			}
		}
		id, err = runs.start(job, run, request, call.Caller().Name)
		return err
	})
	return id, err
}

// onRun lets decide judge an action on the job of a run or an attempt. The answer for an unseen one does not name its job.
func (s Service) onRun(ctx context.Context, id int64, verb string, needs catalog.Privilege, decide func(metastore.WorkflowAction) error) (run *Run, _ error) {
	err := s.m.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
		run, err = selectRun(ctx, tx, id)
		return errs.Ignore(err, errs.NotFound)
	})
	if err != nil {
		return nil, err
	}
	var job int64 // no job has the id 0
	if run != nil && (run.ID == id || run.Attempt(id) != nil) {
		job = run.Job
	}
	if err = decide(action(verb, job, needs, "run_id", strconv.FormatInt(id, 10))); errs.Is(err, errs.NotFound) {
		return nil, errNoRun(id)
	}
	return run, err
}

// Run returns the run that has an id, or an attempt with that id.
func (s Service) Run(ctx context.Context, call *metastore.Call, id int64) (*Run, error) {
	return s.onRun(ctx, id, "getRunOf", catalog.CanView, func(a metastore.WorkflowAction) error {
		_, err := call.Workflow(ctx, a)
		return err
	})
}

func (s Service) actOnRun(ctx context.Context, call *metastore.Call, id int64, verb string, needs catalog.Privilege, do func(*ledger, Job) error) error {
	_, err := s.onRun(ctx, id, verb, needs, func(a metastore.WorkflowAction) error {
		return s.act(call, a, func(runs *ledger, job Job) error {
			if id != runOf(id) {
				return errs.BadValuef("%d is the run of a task. Name the job's run, %d.", id, runOf(id))
			}
			return do(runs, job)
		})
	})
	return err
}

// Cancel has a run stop. It does not wait for that.
func (s Service) Cancel(ctx context.Context, call *metastore.Call, id int64) error {
	return s.actOnRun(ctx, call, id, "cancelRunOf", catalog.CanRun, func(runs *ledger, _ Job) error { return runs.cancel(id) })
}

// CancelAll has all runs of a job stop, or those that are queued.
func (s Service) CancelAll(call *metastore.Call, job int64, onlyQueued bool) error {
	return s.act(call, action("cancelAllRunsOf", job, catalog.CanRun), func(runs *ledger, _ Job) error { return runs.cancelAll(onlyQueued) })
}

// DeleteRun removes a run that has ended. Its idempotency token stays in use.
func (s Service) DeleteRun(ctx context.Context, call *metastore.Call, id int64) error {
	return s.actOnRun(ctx, call, id, "deleteRunOf", catalog.Manage, func(runs *ledger, _ Job) error {
		deleted, err := runs.tx.Exec(runs.ctx, `WITH outputs AS (DELETE FROM job_attempts WHERE run = $1)
			UPDATE job_runs SET (document, settings) = (NULL, NULL) WHERE id = $1 AND phase = 'ended'`, id)
		if err == nil && deleted.RowsAffected() == 0 {
			return errs.Invalidf("INVALID_STATE", "The run is active. Cancel it first.")
		}
		return err
	})
}

// RepairRequest asks for some tasks of a run again.
type RepairRequest struct {
	Values
	// Tasks are all that failed, if it is empty. Dependents adds those after them that have run.
	Tasks      []string
	Dependents bool
	// Latest, if set, must be the id of the latest repair.
	Latest int64
}

// Repair adds a round to a run that has ended, with the job's present settings, and returns the round's id.
func (s Service) Repair(ctx context.Context, call *metastore.Call, id int64, request RepairRequest) (repair int64, _ error) {
	err := s.actOnRun(ctx, call, id, "repairRunOf", catalog.CanRun, func(runs *ledger, job Job) error {
		return runs.change(id, func(run *Run) error {
			if request.Latest != 0 && request.Latest != run.Current().ID {
				return errs.New(errs.Conflict, "CONCURRENT_MODIFICATION", "%d is not the latest repair of the run.", request.Latest)
			}
			run.adopt(job)
			if err := cmp.Or(run.override(request.Values, call.ActsFor(job.RunAs)), run.repair(call.Caller().Name, request.Tasks, request.Dependents)); err != nil {
				return err
			}
			if admitted, err := runs.admit(run, nil); err != nil || !admitted {
				return cmp.Or(err, error(errs.New(errs.Conflict, string(TooManyRuns), "%s", stopMessages[TooManyRuns])))
			}
			repair = run.Current().ID
			_, err := runs.tx.Exec(runs.ctx, `UPDATE job_runs SET settings = $2 WHERE id = $1`, id, run.Document)
			return err
		})
	})
	return repair, err
}

// RunFilter picks runs. Its zero fields pick all.
type RunFilter struct {
	Job               int64
	Active, Completed bool
	From, To          time.Time
	// Before is the id of the last run of the page before.
	Before        int64
	Offset, Limit int
}

// Runs lists the runs of the jobs that the caller sees, newest first.
func (s Service) Runs(ctx context.Context, call *metastore.Call, filter RunFilter) (runs []*Run, err error) {
	jobs := make([]Job, 1)
	if filter.Job != 0 {
		jobs[0], err = jobOf(call.Workflow(ctx, action("listRunsOf", filter.Job, catalog.CanView)))
	} else {
		jobs, _, err = s.List(ctx, call, "", metastore.Page{})
	}
	if err != nil {
		return nil, err
	}
	err = s.m.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
		runs, err = selectRuns(ctx, tx, `job = ANY($1) AND id < $2 AND (phase <> 'ended' OR NOT $3) AND (phase = 'ended' OR NOT $4)
			AND started_at >= $5 AND ($6 OR date_trunc('milliseconds', started_at) <= $7) ORDER BY id DESC OFFSET $8 LIMIT $9`,
			idsOf(jobs), cmp.Or(filter.Before, math.MaxInt64), filter.Active, filter.Completed, filter.From, filter.To.IsZero(), filter.To, filter.Offset, filter.Limit)
		return err
	})
	return runs, err
}

// LastRuns returns the newest run of each of some jobs that the caller has been given.
func (s Service) LastRuns(ctx context.Context, jobs []Job) (map[int64]*Run, error) {
	last := map[int64]*Run{}
	return last, s.m.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) error {
		runs, err := selectRuns(ctx, tx, `id IN (SELECT (SELECT max(id) FROM job_runs WHERE job = asked AND document IS NOT NULL) FROM unnest($1::bigint[]) asked)`, idsOf(jobs))
		for _, run := range runs {
			last[run.Job] = run
		}
		return err
	})
}

func idsOf(jobs []Job) []int64 {
	ids := make([]int64, len(jobs))
	for i, job := range jobs {
		ids[i] = job.ID
	}
	return ids
}
