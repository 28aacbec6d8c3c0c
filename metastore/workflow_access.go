package metastore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/identity"
	"tarn/internal/errs"
)

// Access is what a principal may do with a job or pipeline, as Databricks' permissions API has it.
type Access struct {
	Principal string
	// Kind is set in answers.
	Kind catalog.PrincipalKind
	// Level is [catalog.CanView], [catalog.CanRun] or [catalog.Manage]. Zero makes the principal the owner.
	Level catalog.Privilege
}

var workflowLevels = catalog.SetOf(catalog.CanView, catalog.CanRun, catalog.Manage)

// WorkflowAccess lists the owner of a workflow that the caller manages, and the grants on it, by principal.
func (c *Call) WorkflowAccess(kind catalog.Kind, name string) ([]Access, error) {
	return read(c, permissionsAction("get", kind, catalog.Name{name}), func() ([]Access, error) {
		object, err := c.findManaged(kind, catalog.Name{name})
		if err != nil {
			return nil, err
		}
		return c.accessList(object), nil
	})
}

func (v *view) accessList(workflow *catalog.Object) []Access {
	owner := v.snapshot.Principal(workflow.Owner)
	list := []Access{{owner.Name, owner.Kind, 0}}
	for _, grant := range v.grantsReaching(workflow, false) {
		list = append(list, Access{grant.PrincipalName, v.snapshot.Principal(grant.Principal).Kind, grant.Privilege})
	}
	slices.SortStableFunc(list, func(a, b Access) int { return strings.Compare(a.Principal, b.Principal) })
	return list
}

// SetWorkflowAccess gives each named principal its level in place of what it had. With replace, all others lose their
// grants. The owner changes only if the list names one.
func (c *Call) SetWorkflowAccess(kind catalog.Kind, name string, list []Access, replace bool) ([]Access, error) {
	var after []Access
	err := c.change(permissionsAction("update", kind, catalog.Name{name}), func(_ context.Context, e *edit) error {
		object, err := e.findManaged(kind, catalog.Name{name})
		if err != nil {
			return err
		}
		object = &catalog.Object{Securable: object.Clone(), Container: object.Container}
		if err := e.giveAccess(object, list, replace); err != nil {
			return err
		}
		e.draft.Put(object.Securable)
		after = e.accessList(object)
		return nil
	})
	return after, err
}

// giveAccess edits an object that is not shared yet.
func (e *edit) giveAccess(workflow *catalog.Object, list []Access, replace bool) (err error) {
	var changes []GrantChange
	var owner string
	levels := map[string]catalog.Privileges{}
	if replace {
		for _, grant := range workflow.Grants {
			levels[e.snapshot.PrincipalName(grant.Principal)] = 0
		}
	}
	for _, access := range list {
		principal, err := identity.Find(e.snapshot, access.Principal)
		switch {
		case err != nil:
			return err
		case access.Level != 0:
			levels[principal.Name] |= catalog.SetOf(access.Level)
		case cmp.Or(owner, principal.Name) != principal.Name:
			return errs.BadValuef("A %s has one owner, but %q and %q are both named.", workflow.Kind.Lower(), owner, principal.Name)
		default:
			owner = principal.Name
		}
	}
	for principal, level := range levels {
		changes = append(changes, GrantChange{Principal: principal, Add: level, Remove: workflowLevels &^ level})
	}
	slices.SortFunc(changes, func(a, b GrantChange) int { return strings.Compare(a.Principal, b.Principal) })
	if changes != nil {
		e.audited = append(e.audited, updateActions(workflow.Kind, workflow.FullName(), changes)...)
	}
	if owner != "" {
		e.audited = append(e.audited, objectAction("update", workflow.Kind, workflow.FullName(), "owner", owner))
	}
	if workflow.Securable, err = e.changedGrants(workflow, changes); err != nil {
		return err
	}
	return e.transfer(workflow, owner)
}
