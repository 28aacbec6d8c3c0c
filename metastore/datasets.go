package metastore

import (
	"context"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/identity"
	"tarn/internal/errs"
)

// Refreshed is what the refresh of one table needs to know.
type Refreshed struct {
	// Table is nil if the refresh creates it.
	Table *catalog.Object
	// Workflow is the table's pipeline. For a standalone table it is nil, and Query holds the table's statement.
	Workflow *Workflow
	Query    catalog.Query
	// Delegation is for [Metastore.EnterPipeline], and RunAs is its principal's name.
	Delegation identity.Delegation
	RunAs      string
}

// RefreshStep is a [WorkflowStep] for an action on a table.
type RefreshStep func(context.Context, pgx.Tx, Refreshed) error

func (c *Call) actOnDataset(attempted action, step RefreshStep, decide func(context.Context, *edit) (Refreshed, error)) error {
	var refreshed Refreshed
	inWorkflow := func(ctx context.Context, tx pgx.Tx, _ Workflow) error { return step(ctx, tx, refreshed) }
	_, err := c.changeWorkflow(attempted, inWorkflow, func(ctx context.Context, e *edit) (_ Workflow, err error) {
		refreshed, err = decide(ctx, e)
		refreshed.RunAs = e.snapshot.PrincipalName(refreshed.Delegation.Principal)
		return Workflow{}, err
	})
	return err
}

func (m *Metastore) refreshed(ctx context.Context, v *view, table *catalog.Object) (Refreshed, error) {
	if table.Dataset.Standalone {
		body, err := m.body(ctx, table)
		if err != nil {
			return Refreshed{}, err
		}
		return Refreshed{Table: table, Query: body.Query, Delegation: identity.Delegation{On: table.ID, Principal: table.Owner}}, nil
	}
	pipeline := v.snapshot.Find(catalog.Pipeline, catalog.Name{string(table.Dataset.Pipeline)})
	if pipeline == nil {
		return Refreshed{}, errs.Invalidf("PIPELINE_NOT_FOUND", "The pipeline of %s has been deleted.", table.FullName().SQL())
	}
	body, err := m.body(ctx, pipeline)
	if err != nil {
		return Refreshed{}, err
	}
	workflow := workflowIn(v.snapshot, pipeline, body)
	return Refreshed{Table: table, Workflow: &workflow, Delegation: workflow.Delegation()}, nil
}

// RefreshDataset authorizes a table's refresh, and commits the step that starts it.
func (c *Call) RefreshDataset(name catalog.Name, full bool, step RefreshStep) error {
	attempted := objectAction("refresh", catalog.Table, name, "full", strconv.FormatBool(full))
	return c.actOnDataset(attempted, step, func(ctx context.Context, e *edit) (Refreshed, error) {
		table, err := e.find(catalog.Table, name)
		if err == nil {
			err = e.subject.RequireRefresh(table, full)
		}
		if err != nil {
			return Refreshed{}, err
		}
		return c.m.refreshed(ctx, &e.view, table)
	})
}

// DeclareDataset authorizes creating a standalone table or, with again, giving one another statement. It commits the step
// that starts the refresh which does that.
func (c *Call) DeclareDataset(name catalog.Name, again bool, step RefreshStep) error {
	return c.actOnDataset(objectAction("declare", catalog.Table, name), step, func(ctx context.Context, e *edit) (Refreshed, error) {
		table := e.snapshot.Find(catalog.Table, name)
		if table == nil || !again || !e.subject.Knows(table) {
			schema, err := e.vacancy(catalog.Table, name)
			if err != nil {
				return Refreshed{}, err
			}
			return Refreshed{Delegation: identity.Delegation{On: schema.ID, Principal: e.subject.Principal.ID}}, nil
		}
		if !table.Dataset.IsStandalone() {
			return Refreshed{}, e.subject.RequireKeep(table)
		}
		if _, err := e.subject.Redefine(table); err != nil {
			return Refreshed{}, err
		}
		return c.m.refreshed(ctx, &e.view, table)
	})
}

// ScheduleDataset sets the schedule of a standalone table that the caller manages.
func (c *Call) ScheduleDataset(name catalog.Name, schedule catalog.Schedule, step RefreshStep) error {
	attempted := objectAction("update", catalog.Table, name, "schedule", schedule.String())
	return c.actOnDataset(attempted, step, func(_ context.Context, e *edit) (Refreshed, error) {
		table, err := e.findManaged(catalog.Table, name)
		if err != nil {
			return Refreshed{}, err
		}
		if !table.Dataset.IsStandalone() {
			return Refreshed{}, errs.Invalidf("WRONG_COMMAND_FOR_OBJECT_TYPE",
				"Only a streaming table or materialized view that is in no pipeline has a schedule, and %s is none.", name.SQL())
		}
		edited := table.Clone()
		edited.Dataset, edited.Updated = new(*table.Dataset), e.stamp()
		edited.Dataset.Schedule = schedule
		e.draft.Put(edited)
		return Refreshed{Table: table}, nil
	})
}

// StandaloneTable is for background work, which has no caller yet. It is nil if a pipeline has no such table.
func (m *Metastore) StandaloneTable(pipeline catalog.ID) (*catalog.Object, error) {
	snapshot, err := m.store.Current()
	if err != nil {
		return nil, err
	}
	for table := range snapshot.Datasets(pipeline) {
		if table.Dataset.Standalone {
			return snapshot.Object(table.ID), nil
		}
	}
	return nil, nil
}

// DropDataset is [Call.Drop] for a table that must be of a type.
func (c *Call) DropDataset(kind catalog.DatasetType, name catalog.Name) error {
	return c.drop(objectAction("delete", catalog.Table, name), func(v *view) (*catalog.Object, error) {
		table, err := v.findChangeable(catalog.Table, name)
		if err == nil && (table.Dataset == nil || table.Dataset.Type != kind) {
			err = errs.Invalidf("WRONG_COMMAND_FOR_OBJECT_TYPE", "%s is a %s, not a %s.", name.SQL(), table.Noun(), kind.Lower())
		}
		return table, err
	}, false, false)
}

// DeletePipeline is [Call.DeleteWorkflow] for a pipeline. Its tables become ordinary ones, and with cascade are dropped
// too, for which the caller must manage them. Private ones always go.
func (c *Call) DeletePipeline(name string, cascade bool, step WorkflowStep) error {
	a := WorkflowAction{Kind: catalog.Pipeline, Name: name, Verb: "delete", Needs: catalog.Manage, Params: []string{"cascade", strconv.FormatBool(cascade)}}
	_, err := c.changeWorkflow(a.action(), step, func(ctx context.Context, e *edit) (Workflow, error) {
		workflow, _, err := c.m.findWorkflow(ctx, &e.view, a)
		if err != nil {
			return workflow, err
		}
		for _, record := range slices.Collect(e.snapshot.Datasets(catalog.ID(workflow.Name))) {
			table := e.snapshot.Object(record.ID)
			if table == nil { // a journal, which has gone with its table
				continue
			}
			private := table.Dataset.Private
			if !private {
				body, err := c.m.body(ctx, table)
				if err != nil {
					return workflow, err
				}
				table, body = &catalog.Object{Securable: table.Clone(), Container: table.Container}, new(*body)
				table.Dataset, body.Query = nil, catalog.Query{}
				e.draft.PutWithBody(table.Securable, body)
			}
			switch {
			case private:
				c.m.drop(e, table, true)
			case !cascade:
				e.audited = append(e.audited, objectAction("update", catalog.Table, table.FullName(), "pipeline", ""))
			case e.subject.RequireManager(table) != nil:
				return workflow, errs.Deniedf("Deleting the pipeline would drop a table that you do not manage. Keep its tables with cascade=false.")
			default:
				e.audited = append(e.audited, objectAction("delete", catalog.Table, table.FullName()))
				c.m.drop(e, table, false)
			}
		}
		e.draft.Delete(workflow.ID)
		return workflow, nil
	})
	return err
}
