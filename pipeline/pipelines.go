package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
)

// latestUpdates is how many updates describe a pipeline.
const latestUpdates = 5

// Pipeline is one that the caller may view.
type Pipeline struct {
	metastore.Workflow
	Spec Spec
	// Latest are its last updates, newest first, without their graphs.
	Latest []Update
}

func specOf(workflow metastore.Workflow) (spec Spec) {
	_ = json.Unmarshal(workflow.Settings, &spec) // it was a Spec
	spec.ID = workflow.Name
	return spec
}

func (s Settings) workflow() (metastore.WorkflowSpec, error) {
	settings, err := json.Marshal(s.Spec)
	runAs := cmp.Or(s.RunAs.User, s.RunAs.ServicePrincipal)
	return metastore.WorkflowSpec{Title: s.Name, Settings: settings, RunAs: runAs, Sources: s.Paths()}, cmp.Or(s.Check(), err)
}

func action(id, verb string, needs catalog.Privilege, params ...string) metastore.WorkflowAction {
	return metastore.WorkflowAction{Kind: catalog.Pipeline, Name: id, Verb: verb, Needs: needs, Params: params}
}

// requireFreeName looks only at the pipelines that the caller sees.
func requireFreeName(ctx context.Context, call *metastore.Call, settings Settings, own string) error {
	if settings.AllowDuplicateNames {
		return nil
	}
	same, _, err := call.Workflows(ctx, catalog.Pipeline, settings.Name, metastore.Page{})
	if err == nil && len(same) > 0 && !slices.ContainsFunc(same, func(other metastore.Workflow) bool { return other.Name == own }) {
		return errs.New(errs.Exists, "PIPELINE_ALREADY_EXISTS", "The pipeline %s has the name %q. Choose another, or set allow_duplicate_names.", same[0].Name, settings.Name)
	}
	return err
}

// Create makes a pipeline, and returns its id. A continuous one starts at once. A dry run only checks the settings.
func (s *Service) Create(ctx context.Context, call *metastore.Call, settings Settings) (string, error) {
	spec, err := settings.workflow()
	if err == nil {
		err = requireFreeName(ctx, call, settings, "")
	}
	if err != nil || settings.DryRun {
		return "", err
	}
	workflow, err := call.CreateWorkflow(ctx, catalog.Pipeline, spec, func(ctx context.Context, tx pgx.Tx, workflow metastore.Workflow) error {
		return s.settle(ctx, tx, call, workflow, "CREATE")
	})
	return workflow.Name, err
}

// Edit replaces a pipeline's settings. A continuous update ends, and a continuous pipeline starts again.
func (s *Service) Edit(ctx context.Context, call *metastore.Call, id string, settings Settings) error {
	if err := requireFreeName(ctx, call, settings, id); err != nil {
		return err
	}
	_, err := call.UpdateWorkflow(ctx, catalog.Pipeline, id, func(old metastore.Workflow) (metastore.WorkflowSpec, error) {
		if expected := settings.ExpectedLastModified; expected != 0 && expected != old.Updated.At.UnixMilli() {
			return metastore.WorkflowSpec{}, errs.New(errs.Conflict, "PIPELINE_CHANGED", "The pipeline has been edited since expected_last_modified.")
		}
		return settings.workflow()
	}, func(ctx context.Context, tx pgx.Tx, workflow metastore.Workflow) error {
		return s.settle(ctx, tx, call, workflow, "EDIT")
	})
	return err
}

// settle has a pipeline's updates follow its new settings.
func (s *Service) settle(ctx context.Context, tx pgx.Tx, call *metastore.Call, workflow metastore.Workflow, verb string) error {
	next := planFor(workflow, call.Caller().Name, UpdateRequest{})
	if err := record(ctx, tx, next.userAction(verb)); err != nil {
		return err
	}
	active, err := activeUpdate(ctx, tx, next.Pipeline)
	starts := next.Continuous && !next.Spec.Development
	if err == nil && active != nil && (active.Continuous || starts) {
		err = s.cancel(ctx, tx, active)
	}
	if err == nil && starts {
		_, err = s.begin(ctx, tx, next)
	}
	return err
}

// Delete removes a pipeline, as [metastore.Call.DeletePipeline] does, with its updates and events.
func (s *Service) Delete(call *metastore.Call, id string, cascade bool) error {
	return call.DeletePipeline(id, cascade, func(ctx context.Context, tx pgx.Tx, workflow metastore.Workflow) error {
		if err := s.withdraw(ctx, tx, catalog.ID(workflow.Name)); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `WITH events AS (DELETE FROM pipeline_events WHERE pipeline = $1) DELETE FROM pipeline_updates WHERE pipeline = $1`, workflow.Name)
		return err
	})
}

// Get describes a pipeline.
func (s *Service) Get(ctx context.Context, call *metastore.Call, id string) (Pipeline, error) {
	workflow, err := call.Workflow(ctx, action(id, "get", catalog.CanView))
	if err != nil {
		return Pipeline{}, err
	}
	pipelines, err := s.describe(ctx, call, workflow)
	return pipelines[0], err
}

// List describes, by id, the pipelines that the caller sees and wants.
func (s *Service) List(ctx context.Context, call *metastore.Call, wanted func(Spec) bool) ([]Pipeline, error) {
	workflows, _, err := call.Workflows(ctx, catalog.Pipeline, "", metastore.Page{})
	if err != nil {
		return nil, err
	}
	return s.describe(ctx, call, slices.DeleteFunc(workflows, func(workflow metastore.Workflow) bool { return !wanted(specOf(workflow)) })...)
}

func (s *Service) describe(ctx context.Context, call *metastore.Call, workflows ...metastore.Workflow) ([]Pipeline, error) {
	pipelines, ids, byID := make([]Pipeline, len(workflows)), make([]string, len(workflows)), map[catalog.ID]*Pipeline{}
	for i, workflow := range workflows {
		pipelines[i], ids[i], byID[catalog.ID(workflow.Name)] = Pipeline{Workflow: workflow, Spec: specOf(workflow)}, workflow.Name, &pipelines[i]
	}
	updates, err := s.readUpdates(ctx, call, `
		id IN (SELECT latest.id FROM unnest($1::uuid[]) p, LATERAL (SELECT id FROM pipeline_updates WHERE pipeline = p ORDER BY number DESC LIMIT $2) latest)
		ORDER BY number DESC`, ids, latestUpdates)
	for _, update := range updates {
		byID[update.Pipeline].Latest = append(byID[update.Pipeline].Latest, update)
	}
	return pipelines, err
}
