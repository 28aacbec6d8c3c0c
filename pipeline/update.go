package pipeline

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/identity"
	"tarn/internal/errs"
	"tarn/metastore"
)

// The states of an update or a flow, as Databricks names them.
const (
	Queued    = "QUEUED"
	Running   = "RUNNING"
	Completed = "COMPLETED"
	Failed    = "FAILED"
	Canceled  = "CANCELED"
	// Only flows have these. One is skipped if an input has failed, and excluded if the update is for other tables.
	Skipped  = "SKIPPED"
	Excluded = "EXCLUDED"
	Stopped  = "STOPPED"
)

// BusyClass is that of the refusal to start an update while another is running.
const BusyClass = "PIPELINE_BUSY"

// UpdateRequest says what an update does. The zero value brings every table up to date.
type UpdateRequest struct {
	FullRefresh bool `json:"full_refresh,omitempty"`
	// With Refresh or FullRefreshOf, the update is only for the tables that they name.
	Refresh       []string `json:"refresh_selection,omitempty"`
	FullRefreshOf []string `json:"full_refresh_selection,omitempty"`
	ValidateOnly  bool     `json:"validate_only,omitempty"`
	// Parameters take the place of the pipeline's. They are values, and never part of its text.
	Parameters map[string]string `json:"parameters,omitempty"`
	Cause      string            `json:"cause,omitempty"`
	// Key, if set, gives the update that was started with the same one, if there is any.
	Key string `json:"-"`
}

func (r UpdateRequest) selects() bool { return len(r.Refresh)+len(r.FullRefreshOf) > 0 }

// Plan is what an update is to do. It is settled at the start.
type Plan struct {
	UpdateRequest
	Pipeline catalog.ID `json:"pipeline"`
	// Spec is a standalone table's too, with only its name.
	Spec       Spec                `json:"spec"`
	Standalone *standalone         `json:"standalone,omitempty"`
	Continuous bool                `json:"continuous,omitempty"`
	StartedBy  string              `json:"started_by"`
	RunAs      string              `json:"run_as"`
	Delegation identity.Delegation `json:"delegation"`
	// Retries counts the failures in a row of a continuous pipeline.
	Retries int `json:"retries,omitempty"`
}

func planFor(workflow metastore.Workflow, by string, request UpdateRequest) *Plan {
	spec := specOf(workflow)
	request.Cause = cmp.Or(request.Cause, "API_CALL")
	return &Plan{
		UpdateRequest: request, Pipeline: catalog.ID(workflow.Name), Spec: spec, Continuous: spec.Continuous && !request.ValidateOnly,
		StartedBy: by, RunAs: workflow.RunAsName, Delegation: workflow.Delegation(),
	}
}

// Update is one run of a pipeline.
type Update struct {
	Plan
	ID     string
	Number int64
	State  string
	// Ended is nil while it runs.
	Created time.Time
	Ended   *time.Time
	Failure *metastore.Failure
	// Datasets are in an order in which each follows its inputs. There are none until the update has read its sources.
	Datasets []DatasetRun
	// Flows are in the same order, and only [Service.Update] gives them.
	Flows []FlowRun
}

// DatasetRun is a node of an update's graph.
type DatasetRun struct {
	// Name is a table's full name, or the one name of a view that only the pipeline sees.
	Name string `json:"name"`
	// Type is STREAMING_TABLE, MATERIALIZED_VIEW or VIEW.
	Type    string `json:"type"`
	Private bool   `json:"private,omitempty"`
	// Inputs are the pipeline's datasets that it reads.
	Inputs []string `json:"inputs,omitempty"`
}

// FlowRun is what a flow has done in an update.
type FlowRun struct {
	Name   string   `json:"name"`
	Target string   `json:"target"`
	Inputs []string `json:"inputs,omitempty"`
	// Type is APPEND, CHANGE, MATERIALIZED_VIEW or VIEW.
	Type   string `json:"type"`
	Status string `json:"status"`
	// Unchanged is set if there was nothing to compute: the inputs of a view are as they were, or a flow has run its one time.
	Unchanged bool `json:"unchanged,omitempty"`
	// CountsHidden is set, and the counts are zero, if a filter or mask on the target binds the caller.
	CountsHidden bool `json:"-"`
	Counts
}

// Counts say what became of some rows. Rows are those that were written, or with AUTO CDC inserted or updated.
type Counts struct {
	Rows         int64     `json:"rows"`
	Deleted      int64     `json:"deleted"`
	Dropped      int64     `json:"dropped"`
	Expectations []Quality `json:"expectations,omitempty"`
}

// Quality is how many rows have met an expectation, and how many have not.
type Quality struct {
	Name    string `json:"name"`
	Dataset string `json:"dataset"`
	Passed  int64  `json:"passed_records"`
	Failed  int64  `json:"failed_records"`
}

// StartUpdate queues an update, and returns its id. While another is running, the error has [BusyClass].
func (s *Service) StartUpdate(call *metastore.Call, id string, request UpdateRequest) (update string, err error) {
	if request.FullRefresh && request.selects() {
		return "", errs.BadValuef("An update is a full refresh of all tables, or has a selection, but not both.")
	}
	attempted := action(id, "start", catalog.CanRun, "full_refresh", strconv.FormatBool(request.FullRefresh || request.FullRefreshOf != nil))
	by := call.Caller().Name
	_, err = call.ActOnWorkflow(attempted, func(ctx context.Context, tx pgx.Tx, workflow metastore.Workflow) (err error) {
		update, err = s.begin(ctx, tx, planFor(workflow, by, request))
		return err
	})
	return update, err
}

// Stop ends a pipeline's running update, if it has one. That commits nothing afterwards.
func (s *Service) Stop(call *metastore.Call, id string) error { return s.StopUpdate(call, id, "") }

// StopUpdate is [Service.Stop] for one update, unless that is empty.
func (s *Service) StopUpdate(call *metastore.Call, id, update string) error {
	by := call.Caller().Name
	_, err := call.ActOnWorkflow(action(id, "stop", catalog.CanRun), func(ctx context.Context, tx pgx.Tx, workflow metastore.Workflow) error {
		active, err := activeUpdate(ctx, tx, catalog.ID(workflow.Name))
		if err != nil || active == nil || update != "" && active.ID != update {
			return err
		}
		if err := record(ctx, tx, planFor(workflow, by, UpdateRequest{}).userAction("STOP")); err != nil {
			return err
		}
		return s.cancel(ctx, tx, active)
	})
	return err
}

// Update describes an update, with its flows.
func (s *Service) Update(ctx context.Context, call *metastore.Call, id, update string) (Update, error) {
	workflow, err := call.Workflow(ctx, action(id, "getUpdateOf", catalog.CanView, "update_id", update))
	if err != nil {
		return Update{}, err
	}
	found, err := s.readUpdate(ctx, call, catalog.ID(workflow.Name), update)
	if err == nil {
		found.Flows, err = s.shownFlows(ctx, call, found)
	}
	return found, err
}

func (s *Service) shownFlows(ctx context.Context, call *metastore.Call, update Update) ([]FlowRun, error) {
	flows, err := s.readFlows(ctx, update.ID)
	for i, flow := range flows {
		if flow.Type != "VIEW" && call.HidesCounts(update.Pipeline, flow.Target, update.Delegation.Principal) {
			flows[i].Counts, flows[i].CountsHidden = Counts{}, true
		}
	}
	return flows, err
}

// Updates lists a pipeline's updates without their flows, newest first. They start below a number, unless that is zero.
func (s *Service) Updates(ctx context.Context, call *metastore.Call, id string, below int64, limit int) ([]Update, error) {
	workflow, err := call.Workflow(ctx, action(id, "listUpdatesOf", catalog.CanView))
	if err != nil {
		return nil, err
	}
	return s.readUpdates(ctx, call, `pipeline = $1 AND ($2::bigint = 0 OR number < $2) ORDER BY number DESC LIMIT $3`, workflow.Name, below, limit)
}

// Await is [Service.Update] once the update has ended.
func (s *Service) Await(ctx context.Context, call *metastore.Call, id, update string) (Update, error) {
	found, err := s.Update(ctx, call, id, update)
	if err == nil && found.Ended == nil {
		if found, err = s.await(ctx, call, found.Pipeline, update); err == nil {
			found.Flows, err = s.shownFlows(ctx, call, found)
		}
	}
	return found, err
}

const firstPoll, lastPoll = 5 * time.Millisecond, 500 * time.Millisecond

// poll asks until done, less and less often. It delays the news by a fiftieth of the wait at most.
func poll(ctx context.Context, done func() (bool, error)) error {
	for started := time.Now(); ; {
		if finished, err := done(); finished || err != nil {
			return err
		}
		if err := sleep(ctx, min(max(firstPoll, time.Since(started)/50), lastPoll)); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}

func (s *Service) await(ctx context.Context, call *metastore.Call, pipeline catalog.ID, id string) (update Update, err error) {
	err = poll(ctx, func() (_ bool, err error) {
		update, err = s.readUpdate(ctx, call, pipeline, id)
		return update.Ended != nil, errs.Ignore(err, errs.Unavailable) // the update outlasts an outage
	})
	return update, err
}

func (s *Service) readUpdate(ctx context.Context, call *metastore.Call, pipeline catalog.ID, id string) (Update, error) {
	if parsed, err := uuid.Parse(id); err == nil {
		updates, err := s.readUpdates(ctx, call, `pipeline = $1 AND id = $2`, pipeline, parsed.String())
		if err != nil {
			return Update{}, err
		}
		if len(updates) > 0 {
			return updates[0], nil
		}
	}
	return Update{}, errs.New(errs.NotFound, "UPDATE_NOT_FOUND", "The pipeline has no update %.100q.", id)
}
