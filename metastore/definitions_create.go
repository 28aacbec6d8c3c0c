package metastore

import (
	"context"
	"errors"
	"slices"

	"tarn/authz"
	"tarn/catalog"
	"tarn/catalog/store"
)

// Replacement says what becomes of a view or function that has the name already.
type Replacement int

// The replacements.
const (
	// Refuse leaves it, and fails.
	Refuse Replacement = iota
	// Recreate drops it, grants and all.
	Recreate
	// InPlace changes its body, for its owner alone. A function that is missing is created.
	InPlace
)

// CreateDefinition creates or replaces a view or function. Analyze reads what the body uses, with the rights
// that it will have, and returns it. It is given the present body if that is changed in place.
func (c *Call) CreateDefinition(
	ctx context.Context, kind catalog.Kind, name catalog.Name, how Replacement, analyze func(present *catalog.Body) (*catalog.Body, error),
) (Info, error) {
	if how == InPlace && (kind == catalog.View || c.snapshot.Find(kind, name) != nil) {
		return c.redefine(ctx, kind, name, analyze)
	}
	attempted := objectAction("create", kind, name)
	// makeRoom finds what is to be dropped, and refuses what the creation would.
	makeRoom := func(v *view) (replaced *catalog.Object, err error) {
		if how != Recreate || v.snapshot.Find(kind, name) == nil {
			_, err = v.vacancy(kind, name)
			return nil, err
		}
		if replaced, err = v.findChangeable(kind, name); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(c.permits, func(claim authz.Claim) bool { return claim.Object == replaced.ID }) {
			return nil, errRecursive(replaced)
		}
		return replaced, v.subject.RequireCreate(replaced.Container, kind)
	}
	if err := c.rehearse(attempted, func() error { _, err := makeRoom(&c.view); return err }); err != nil {
		return Info{}, err
	}
	body, err := analyze(nil)
	if err != nil {
		return Info{}, c.record(attempted, err)
	}
	var created *catalog.Object
	err = c.change(attempted, func(_ context.Context, e *edit) error {
		replaced, err := makeRoom(&e.view)
		if err != nil {
			return err
		}
		if err := e.recheck(c.permits); err != nil {
			return err
		}
		if replaced != nil {
			e.audited = append(e.audited, objectAction("delete", kind, name))
			c.m.drop(e, replaced, false)
		}
		if created, err = e.prepare(kind, name, body); err == nil {
			e.draft.PutWithBody(created.Securable, body)
		}
		return err
	})
	if err != nil {
		return Info{}, err
	}
	return c.info(created, body), nil
}

func (c *Call) redefine(
	ctx context.Context, kind catalog.Kind, name catalog.Name, analyze func(*catalog.Body) (*catalog.Body, error),
) (Info, error) {
	attempted := objectAction("update", kind, name, "changes", "definition")
	authorize := func(v *view) (authz.BodyPermit, error) {
		object, err := v.findChangeable(kind, name)
		if err != nil {
			return authz.BodyPermit{}, err
		}
		return v.subject.Redefine(object)
	}
	var permit authz.BodyPermit
	if err := c.rehearse(attempted, func() (err error) { permit, err = authorize(&c.view); return err }); err != nil {
		return Info{}, err
	}
	var body *catalog.Body
	present, err := c.Define(ctx, permit)
	if err == nil {
		err = present.Enter(func() (err error) { body, err = analyze(present.Body); return err })
	}
	if err != nil {
		return Info{}, c.record(attempted, err)
	}
	var changed *catalog.Object
	err = c.change(attempted, func(_ context.Context, e *edit) error {
		current, err := authorize(&e.view)
		if err != nil {
			return err
		}
		if current.Object().Revision != permit.Object().Revision {
			return store.ErrSuperseded
		}
		changed = &catalog.Object{Securable: current.Object().Clone(), Container: current.Object().Container}
		changed.Updated, changed.ColumnTags = e.stamp(), keptColumnTags(changed.ColumnTags, body.Columns)
		if err := errors.Join(e.recheck(c.permits), body.Check()); err != nil {
			return err
		}
		e.draft.PutWithBody(changed.Securable, body)
		return nil
	})
	if err != nil {
		return Info{}, err
	}
	return c.info(changed, body), nil
}
