package metastore

import (
	"context"
	"time"

	"tarn/catalog"
	"tarn/internal/errs"
)

// WhoReached is [Call.WhoReaches] at an earlier time, for those who manage the object now. It follows the object through renames.
// An admin may also name what was called so then, and has since been renamed or dropped.
func (c *Call) WhoReached(ctx context.Context, kind catalog.Kind, name catalog.Name, at time.Time) ([]Reach, error) {
	return read(c, accessAction("list", kind, name, "at", at.UTC().Format(time.RFC3339Nano)), func() ([]Reach, error) {
		var id catalog.ID
		if present, err := c.findManaged(kind, name); err == nil {
			id = present.ID
		} else if !errs.Is(err, errs.NotFound) || !c.subject.IsAdmin() {
			return nil, err
		}
		if at.After(c.now) {
			return nil, errs.BadValuef("The time %s is yet to come.", at.Format(time.RFC3339))
		}
		last := ""
		if len(name) > 0 && kind.CheckName(name.Last()) == nil {
			last = catalog.Fold(name.Last())
		}
		past, err := c.m.store.Past(ctx, at, id, last)
		if err != nil {
			return nil, err
		}
		object := past.Object(id)
		if object == nil && c.subject.IsAdmin() && past.Root() != nil {
			object = past.Find(kind, name)
		}
		if object == nil {
			missing := kind.NotFound(name)
			missing.Message = "The " + kind.Lower() + " " + name.SQL() + " did not exist at " + at.Format(time.RFC3339) + "."
			return nil, missing
		}
		return reachesIn(past, object, at), nil
	})
}
