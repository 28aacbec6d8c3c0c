package metastore

import (
	"context"
	"slices"

	"tarn/authz"
	"tarn/catalog"
	"tarn/format"
	"tarn/internal/errs"
)

// Limits on the views and functions that one statement goes through.
const (
	maxNesting    = 50
	MaxExpansions = 10_000
)

// Definition is a view or function whose body the caller may run.
type Definition struct {
	authz.BodyPermit
	*catalog.Body
	call *Call
}

// Define loads what a permit is for.
func (c *Call) Define(ctx context.Context, permit authz.BodyPermit) (*Definition, error) {
	if permit.Object().Format == format.Iceberg {
		return nil, errIcebergView(permit.Object())
	}
	body, err := c.m.body(ctx, permit.Object())
	return &Definition{permit, body, c}, err
}

// Enter runs work, in which the call reads with the rights of the definition's owner. The caller stays the same.
func (d *Definition) Enter(work func() error) error {
	c, object := d.call, d.Object()
	rights, err := d.Rights()
	switch c.expansions++; {
	case err != nil:
		return err
	case slices.ContainsFunc(c.entered, func(outer *catalog.Object) bool { return outer.ID == object.ID }):
		return errRecursive(object)
	case len(c.entered) == maxNesting || c.expansions > MaxExpansions:
		return errs.Limitf("A statement may go through views and functions at most %d times, and %d deep.", MaxExpansions, maxNesting)
	}
	defer func(outer *authz.Subject, entered []*catalog.Object) { c.subject, c.entered = outer, entered }(c.subject, c.entered)
	c.subject, c.entered = rights, append(c.entered, object)
	return work()
}

func errRecursive(object *catalog.Object) error {
	return errs.Invalidf("RECURSIVE_"+string(object.Kind), "The %s %s would use itself.", object.Kind.Lower(), object.FullName().SQL())
}

// Explain returns what the caller may learn of why the body could not be analyzed. Only its owner may see
// the names in it.
func (d *Definition) Explain(err error) error {
	if err == nil {
		return nil
	}
	object, failure := d.Object(), errs.From(err)
	subject := "The " + object.Kind.Lower() + " " + object.FullName().SQL()
	if !d.call.subject.Knows(object) {
		subject = "The function of a row filter or mask"
	}
	switch {
	case !slices.Contains([]errs.Code{errs.Invalid, errs.Denied, errs.NotFound, errs.Unsupported}, failure.Code):
		return err
	case d.call.subject.Caller().Is(object.Owner):
		return errs.New(failure.Code, failure.Class, "%s cannot be used: %s", subject, failure.Message).Because(err)
	case failure.Code == errs.Denied || failure.Code == errs.NotFound:
		return errs.Deniedf("%s cannot be used: something in it is gone, closed to its owner, or refused to you by a guardrail or policy.", subject).Because(err)
	default:
		return errs.New(failure.Code, failure.Class, "%s cannot be used as it is defined. Its owner is told why.", subject).Because(err)
	}
}
