package metastore

import (
	"context"
	"slices"
	"strconv"
	"time"

	"tarn/catalog"
	"tarn/internal/errs"
)

// Drop removes an object. Force also drops what it holds, or leaves behind what uses it. A table can be
// brought back with [Call.Undrop]; the files of a managed volume or model are deleted.
func (c *Call) Drop(kind catalog.Kind, name catalog.Name, force bool) error {
	return c.drop(objectAction("delete", kind, name, "force", strconv.FormatBool(force)), changeable(kind, name), force, false)
}

// Purge drops a table for good, and deletes its files if it is managed.
func (c *Call) Purge(name catalog.Name) error {
	return c.drop(objectAction("delete", catalog.Table, name, "purge", "true"), changeable(catalog.Table, name), false, true)
}

func changeable(kind catalog.Kind, name catalog.Name) func(*view) (*catalog.Object, error) {
	return func(v *view) (*catalog.Object, error) { return v.findChangeable(kind, name) }
}

func (c *Call) drop(attempted action, find func(*view) (*catalog.Object, error), force, purge bool) error {
	var id catalog.ID
	err := c.change(attempted, func(ctx context.Context, e *edit) error {
		object, err := find(&e.view)
		if err != nil {
			return err
		}
		if object.Mirrors() {
			return e.subject.RequireLocal(object)
		}
		if !force && !object.Foreign {
			if err := c.m.requireUnused(ctx, &e.view, object); err != nil {
				return err
			}
		}
		if err := e.requireMayRelease(object); err != nil {
			return err
		}
		id = object.ID
		c.m.drop(e, object, purge)
		return nil
	})
	if err == nil {
		c.m.purgeNow(c.snapshot.Securable(id))
	}
	return err
}

func (m *Metastore) requireUnused(ctx context.Context, v *view, object *catalog.Object) error {
	if v.usersOf(object) != nil {
		return errInUse(object)
	}
	empty := len(v.snapshot.Contents(object)) == 0
	if object.Kind == catalog.Model {
		body, err := m.body(ctx, object)
		if err != nil {
			return err
		}
		empty = len(body.Model.Versions) == 0
	}
	if !empty {
		return errs.Invalidf(object.Kind.Spec().ErrorNoun+"_NOT_EMPTY",
			"The %s %s is not empty. Drop what it holds first, or use CASCADE (force=true over REST).", object.Kind.Lower(), object.FullName().SQL())
	}
	return nil
}

func (m *Metastore) drop(e *edit, object *catalog.Object, purge bool) {
	if object.Foreign {
		e.forgetForeign(object)
		return
	}
	for _, inner := range e.snapshot.Contents(object) {
		if e.snapshot.Object(inner.ID) != nil { // a journal goes with its table
			e.audited = append(e.audited, objectAction("delete", inner.Kind, inner.FullName()))
			m.drop(e, inner, purge)
		}
	}
	m.dropJournal(e, object)
	if object.Kind == catalog.Recipient {
		e.revokeShares(object)
	}
	restorable := object.Kind == catalog.Table || object.Metadata != ""
	if !restorable && (object.External || assetFolders[object.Kind] == "") {
		e.draft.Delete(object.ID)
		return
	}
	// The record stays, nameless, and keeps its path for as long as its files exist.
	dropped := object.Clone()
	dropped.DroppedAt, dropped.Purging = e.now.UTC(), purge || !restorable || object.Dataset.IsPrivate()
	e.draft.Put(dropped)
	e.effects = append(e.effects, m.schedulePurge(dropped, object.FullName()), m.releasingSlots(`table_id = $1`, dropped.ID))
}

// Undrop brings back the table that was last dropped under a name, with its owner, grants and tags.
func (c *Call) Undrop(name catalog.Name) error {
	return c.change(objectAction("undrop", catalog.Table, name), func(_ context.Context, e *edit) error {
		schema := e.snapshot.Find(catalog.Schema, name.Parent())
		var table *catalog.Securable
		for _, dropped := range c.m.restorable(&e.view, schema, catalog.Table) {
			if dropped.Name == catalog.Fold(name.Last()) {
				table = dropped
			}
		}
		missing := errs.New(errs.NotFound, "TABLE_OR_VIEW_NOT_FOUND", "No table %s that you may restore was dropped recently.", name.SQL())
		if table == nil {
			return missing
		}
		if missing.Concealed = !e.mayRestore(schema, table); missing.Concealed {
			return missing
		}
		return e.restore(table, name.Parent().Child(table.Spelling))
	})
}

// restore brings a dropped object back into its schema.
func (e *edit) restore(table *catalog.Securable, name catalog.Name) error {
	if _, err := e.vacancy(table.Kind, name); err != nil {
		return err
	}
	if table.External {
		if e.snapshot.Covering(catalog.AsLocation, table.Location) == nil {
			return pathDenied(table.Location)
		}
		if err := e.requireBare(table.Location); err != nil {
			return err
		}
	}
	restored := table.Clone()
	restored.DroppedAt, restored.Updated = time.Time{}, e.stamp()
	restored.Name, restored.Spelling = catalog.Fold(name.Last()), name.Last()
	if e.snapshot.Principal(restored.Owner) == nil {
		restored.Owner = e.subject.Principal.ID
	}
	if d := restored.Dataset; d != nil && !d.Standalone && e.snapshot.Find(catalog.Pipeline, catalog.Name{string(d.Pipeline)}) == nil {
		restored.Dataset = nil // as if it had been there when its pipeline was deleted
	}
	e.draft.Put(restored)
	return nil
}

// restorable returns a schema's dropped tables, or Iceberg views, that are still within their window, oldest drop first.
func (m *Metastore) restorable(v *view, schema *catalog.Object, kind catalog.Kind) []*catalog.Securable {
	if schema == nil {
		return nil
	}
	dropped := slices.SortedFunc(v.snapshot.Dropped(schema), func(a, b *catalog.Securable) int { return a.DroppedAt.Compare(b.DroppedAt) })
	return slices.DeleteFunc(dropped, func(table *catalog.Securable) bool {
		return table.Kind != kind || table.Staged || table.Purging || !v.now.Before(m.purgeTime(table))
	})
}

func (v *view) mayRestore(schema *catalog.Object, table *catalog.Securable) bool {
	return v.subject.Manages(schema) || v.subject.Is(table.Owner)
}

// DroppedTables describes, without their bodies, the tables in a schema that the caller could restore.
func (c *Call) DroppedTables(name catalog.Name) ([]Info, error) {
	return read(c, listAction(catalog.Table, name, "dropped", "true"), func() (infos []Info, _ error) {
		schema, err := c.find(catalog.Schema, name)
		if err != nil {
			return nil, err
		}
		for _, table := range c.m.restorable(&c.view, schema, catalog.Table) {
			if c.mayRestore(schema, table) {
				infos = append(infos, c.info(&catalog.Object{Securable: table, Container: schema}, &catalog.Body{}))
			}
		}
		return infos, nil
	})
}
