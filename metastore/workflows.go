package metastore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/identity"
	"tarn/internal/errs"
)

// Workflow is a job or a pipeline. Clients know it by its Name, which Tarn chose.
type Workflow struct {
	*catalog.Object
	Settings             json.RawMessage
	OwnerName, RunAsName string
	// RunAsKind is empty if that principal has been deleted.
	RunAsKind catalog.PrincipalKind
}

// Delegation is what its background work passes to [Metastore.EnterAs].
func (w Workflow) Delegation() identity.Delegation {
	return identity.Delegation{On: w.ID, Principal: w.RunAs}
}

// WorkflowSpec is what can be set on a job or pipeline.
type WorkflowSpec struct {
	Title string
	// Settings mean nothing to the metastore.
	Settings json.RawMessage
	// RunAs names a user or service principal. If it is empty, a new workflow runs as the caller, and an old one as before.
	RunAs string
	// Sources are the paths that its work will pass to [Call.Sources].
	Sources []string
	// SameCode vouches that an update changes nothing of what runs, as when it pauses a schedule. Any manager may make it.
	SameCode bool
	// Access is granted on a new workflow.
	Access []Access
}

// WorkflowStep commits with a change and its audit record, and can refuse both. It runs under the version lock, so it must
// be quick, and call no operation. It may be nil.
type WorkflowStep func(context.Context, pgx.Tx, Workflow) error

// WorkflowAction is something to do with a job or pipeline, besides changing its settings.
type WorkflowAction struct {
	Kind catalog.Kind
	Name string
	// Verb starts the name of the audit record, as "run" does in runJob. Params are its keys and values.
	Verb   string
	Params []string
	// Needs is [catalog.CanView], [catalog.CanRun] or [catalog.Manage].
	Needs catalog.Privilege
}

func (a WorkflowAction) action() action {
	return objectAction(a.Verb, a.Kind, catalog.Name{a.Name}, a.Params...)
}

func (m *Metastore) findWorkflow(ctx context.Context, v *view, a WorkflowAction) (Workflow, *catalog.Body, error) {
	object, err := v.find(a.Kind, catalog.Name{a.Name})
	if err == nil {
		err = v.subject.RequireOnWorkflow(object, a.Needs)
	}
	if err != nil {
		return Workflow{}, nil, err
	}
	body, err := m.body(ctx, object)
	if err != nil {
		return Workflow{}, nil, err
	}
	return workflowIn(v.snapshot, object, body), body, nil
}

func workflowIn(snapshot *catalog.Snapshot, object *catalog.Object, body *catalog.Body) Workflow {
	runAs := cmp.Or(snapshot.Principal(object.RunAs), &catalog.Principal{Name: string(object.RunAs)})
	return Workflow{object, body.Settings, snapshot.PrincipalName(object.Owner), runAs.Name, runAs.Kind}
}

// Workflow authorizes and audits an action that changes nothing, and returns what it is about.
func (c *Call) Workflow(ctx context.Context, a WorkflowAction) (Workflow, error) {
	return read(c, a.action(), func() (Workflow, error) {
		workflow, _, err := c.m.findWorkflow(ctx, &c.view, a)
		return workflow, err
	})
}

// Workflows lists the jobs or pipelines that the caller sees, by name. With a title, it lists only those that have it, in any case.
func (c *Call) Workflows(ctx context.Context, kind catalog.Kind, title string, page Page) (workflows []Workflow, more bool, err error) {
	workflows, err = read(c, listAction(kind, nil), func() (workflows []Workflow, _ error) {
		var seen []*catalog.Object
		for object := range c.snapshot.Children(c.snapshot.Root(), kind, page.After) {
			if title != "" && catalog.Fold(title) != catalog.Fold(object.Title) || !c.subject.Sees(object) {
				continue
			}
			if more = page.Limit > 0 && len(seen) == page.Limit; more {
				break
			}
			seen = append(seen, object)
		}
		bodies, err := c.m.bodies(ctx, seen...)
		for i, body := range bodies {
			workflows = append(workflows, workflowIn(c.snapshot, seen[i], body))
		}
		return workflows, err
	})
	return workflows, more, err
}

// StoredWorkflow is for background work, which has no caller yet. It decides and audits nothing.
func (m *Metastore) StoredWorkflow(ctx context.Context, kind catalog.Kind, name string) (Workflow, error) {
	for {
		snapshot, err := m.store.Current()
		if err != nil {
			return Workflow{}, err
		}
		object := snapshot.Find(kind, catalog.Name{name})
		if object == nil {
			return Workflow{}, kind.NotFound(catalog.Name{name})
		}
		if body, err := m.body(ctx, object); err == nil {
			return workflowIn(snapshot, object, body), nil
		} else if !errors.Is(err, store.ErrSuperseded) {
			return Workflow{}, err
		}
	}
}

// ActsFor reports whether the caller is the principal that a workflow runs as, or an admin. Only they may put text into
// its SQL, or see what may quote the data that it reads.
func (c *Call) ActsFor(runAs catalog.ID) bool { return c.subject.MayActAs(runAs) }

// ActOnWorkflow authorizes an action, and commits step with its audit record.
func (c *Call) ActOnWorkflow(a WorkflowAction, step WorkflowStep) (Workflow, error) {
	return c.changeWorkflow(a.action(), step, func(ctx context.Context, e *edit) (Workflow, error) {
		workflow, _, err := c.m.findWorkflow(ctx, &e.view, a)
		return workflow, err
	})
}

func (c *Call) changeWorkflow(attempted action, step WorkflowStep, apply func(context.Context, *edit) (Workflow, error)) (workflow Workflow, err error) {
	if step != nil {
		defer func() { c.lastStep = nil }()
		c.lastStep = func(ctx context.Context, tx pgx.Tx) error { // in a savepoint, so that it fails alone
			return pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error { return step(ctx, tx, workflow) })
		}
	}
	err = c.change(attempted, func(ctx context.Context, e *edit) (err error) {
		workflow, err = apply(ctx, e)
		return err
	})
	return workflow, err
}

// CreateWorkflow makes a job or pipeline that the caller owns. Anyone may, since it can do only what its run_as can.
func (c *Call) CreateWorkflow(ctx context.Context, kind catalog.Kind, spec WorkflowSpec, step WorkflowStep) (Workflow, error) {
	name := catalog.Name{kind.NewWorkflowName()}
	spec.RunAs = cmp.Or(spec.RunAs, c.Caller().Name)
	attempted := objectAction("create", kind, name, "name", spec.Title, "run_as", spec.RunAs)
	approvals, err := c.readNewSources(ctx, spec.Sources, nil)
	if err != nil {
		return Workflow{}, c.record(attempted, err)
	}
	return c.changeWorkflow(attempted, step, func(_ context.Context, e *edit) (Workflow, error) {
		object, err := e.prepare(kind, name, &catalog.Body{})
		if err != nil {
			return Workflow{}, err
		}
		if err := e.giveAccess(object, spec.Access, false); err != nil {
			return Workflow{}, err
		}
		return e.saveWorkflow(object, spec, approvals)
	})
}

// UpdateWorkflow replaces the settings of a job or pipeline that the caller manages with what revise makes of them.
func (c *Call) UpdateWorkflow(ctx context.Context, kind catalog.Kind, name string, revise func(Workflow) (WorkflowSpec, error), step WorkflowStep) (Workflow, error) {
	a := WorkflowAction{Kind: kind, Name: name, Verb: "update", Needs: catalog.Manage}
	var old Workflow
	var spec WorkflowSpec
	var known []string
	err := c.rehearse(a.action(), func() (err error) {
		var body *catalog.Body
		if old, body, err = c.m.findWorkflow(ctx, &c.view, a); err != nil {
			return err
		}
		if spec, err = revise(old); spec.RunAs == "" || catalog.Fold(spec.RunAs) == catalog.Fold(old.RunAsName) {
			spec.RunAs, known = "", body.Sources
		}
		return err
	})
	if err != nil {
		return Workflow{}, err
	}
	a.Params = []string{"name", spec.Title, "run_as", cmp.Or(spec.RunAs, old.RunAsName)}
	approvals, err := c.readNewSources(ctx, spec.Sources, known)
	if err != nil {
		return Workflow{}, c.record(a.action(), err)
	}
	return c.changeWorkflow(a.action(), step, func(ctx context.Context, e *edit) (Workflow, error) {
		current, _, err := c.m.findWorkflow(ctx, &e.view, a)
		if err != nil {
			return Workflow{}, err
		}
		if current.Revision != old.Revision {
			return Workflow{}, store.ErrSuperseded
		}
		return e.saveWorkflow(&catalog.Object{Securable: current.Clone(), Container: current.Container}, spec, approvals)
	})
}

func (e *edit) saveWorkflow(object *catalog.Object, spec WorkflowSpec, approvals []approval) (Workflow, error) {
	if err := catalog.CheckName(object.Kind.Lower(), spec.Title, ""); err != nil {
		return Workflow{}, err
	}
	if len(spec.Settings) > catalog.MaxDefinitionBytes {
		return Workflow{}, errs.Limitf("The settings of a %s may be at most %d bytes long.", object.Kind.Lower(), catalog.MaxDefinitionBytes)
	}
	if spec.RunAs != "" {
		principal, err := identity.Find(e.snapshot, spec.RunAs)
		if err != nil {
			return Workflow{}, err
		}
		if principal.Kind == catalog.Group || principal.Disabled {
			return Workflow{}, errs.BadValuef("A %s runs as an enabled user or service principal, and %q is not one.", object.Kind.Lower(), principal.Name)
		}
		object.RunAs = principal.ID
	}
	if !spec.SameCode || spec.RunAs != "" || approvals != nil {
		if err := e.subject.RequireActAs(object.Kind, object.RunAs); err != nil {
			return Workflow{}, err
		}
	}
	e.effects = append(e.effects, func(ctx context.Context, tx pgx.Tx) error { return approve(ctx, tx, object.RunAs, approvals...) })
	body := &catalog.Body{Settings: spec.Settings, Sources: slices.Clone(spec.Sources)}
	object.Title, object.Updated = spec.Title, e.stamp()
	e.draft.PutWithBody(object.Securable, body)
	return workflowIn(e.snapshot, object, body), nil
}

// DeleteWorkflow removes a job or pipeline that the caller manages. Its running work can commit nothing more.
func (c *Call) DeleteWorkflow(kind catalog.Kind, name string, step WorkflowStep) error {
	a := WorkflowAction{Kind: kind, Name: name, Verb: "delete", Needs: catalog.Manage}
	_, err := c.changeWorkflow(a.action(), step, func(ctx context.Context, e *edit) (Workflow, error) {
		workflow, _, err := c.m.findWorkflow(ctx, &e.view, a)
		if err == nil {
			e.draft.Delete(workflow.ID)
		}
		return workflow, err
	})
	return err
}
