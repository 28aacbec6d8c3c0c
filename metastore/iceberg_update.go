package metastore

import (
	"cmp"
	"context"
	"log/slog"

	"tarn/authz"
	"tarn/catalog"
	"tarn/format"
	"tarn/format/iceberg"
	"tarn/format/iceberg/metadata"
	"tarn/internal/errs"
	"tarn/storage"
)

// MaxTransactionTables bounds the tables that one transaction commits to.
const MaxTransactionTables = 100

// IcebergChange is what an Iceberg client commits to one table.
type IcebergChange struct {
	Name catalog.Name
	metadata.Commit
}

// CommitIceberg commits to one or more tables, all or none, and returns them as they then are.
func (c *Call) CommitIceberg(ctx context.Context, changes ...IcebergChange) ([]IcebergTable, error) {
	if len(changes) == 0 || len(changes) > MaxTransactionTables {
		return nil, errs.BadValuef("A transaction commits to between 1 and %d tables.", MaxTransactionTables)
	}
	commits, named := make([]*icebergCommit, len(changes)), map[string]bool{}
	for i, change := range changes {
		var err error
		if commits[i], err = c.beginChange(change); err != nil {
			return nil, err
		}
		for _, key := range []string{change.Name.String(), string(commits[i].table.ID)} {
			if named[key] {
				return nil, errs.BadValuef("The transaction has more than one change for %s.", change.Name.SQL())
			}
			named[key] = true
		}
	}
	attempted := commits[0].entailed
	commits[0].entailed = action{}
	if err := c.commitIceberg(ctx, attempted, commits...); err != nil {
		return nil, err
	}
	tables := make([]IcebergTable, len(commits))
	for i, commit := range commits {
		tables[i] = IcebergTable{Object: commit.table, Table: commit.state}
		c.vacate(ctx, commit)
	}
	return tables, nil
}

func (c *Call) beginChange(change IcebergChange) (*icebergCommit, error) {
	location, err := metadata.ParseRoot(change.Location())
	if err != nil {
		return nil, err
	}
	if !change.Creates() {
		commit, err := c.beginUpdate(objectAction("get", catalog.Table, change.Name, "operation", "WRITE"), change.Name, location, false)
		commit.next = change.Apply
		return commit, err
	}
	attempted := Placement{Location: location}.creation(catalog.Table, change.Name)
	commit, err := c.beginIceberg(attempted, change.Name, location)
	if err != nil {
		return nil, err
	}
	commit.entailed = attempted
	commit.next = change.Defaulting(string(commit.table.ID), iceberg.Path(c.m.locate(commit.table.Securable))).Apply
	return commit, nil
}

// beginUpdate authorizes an outside engine's commit, which moves the table unless location is zero or the table's own.
func (c *Call) beginUpdate(attempted action, name catalog.Name, location storage.Location, replaces bool) (*icebergCommit, error) {
	commit := &icebergCommit{entailed: attempted}
	authorize := func(v *view) (*catalog.Object, error) {
		table, err := v.findIceberg(catalog.Table, name)
		if err != nil {
			return nil, err
		}
		if _, err := v.subject.Vend(table, authz.Writing); err != nil {
			return nil, err
		}
		if replaces {
			if err := cmp.Or(v.subject.RequireManager(table), v.subject.RequireCreate(table.Container, catalog.Table)); err != nil {
				return nil, err
			}
		}
		if commit.table != nil && commit.table.ID != table.ID {
			return nil, errs.New(errs.Conflict, metadata.RequirementClass, "Requirement failed: the table was replaced")
		}
		edited := &catalog.Object{Securable: table.Clone(), Container: table.Container}
		if location.IsZero() || location == c.m.locate(table.Securable) {
			return edited, nil
		}
		// The check of the metadata's locations lets only a table with no snapshots at the old one get further.
		if err := cmp.Or(v.subject.RequireManager(table), v.requireMayRelease(table)); err != nil {
			return nil, err
		}
		return edited, c.m.place(v.without(table.Securable), edited, Placement{Location: location, Format: format.Iceberg})
	}
	commit.decide = func(_ context.Context, e *edit) (*catalog.Object, error) { return authorize(&e.view) }
	return commit, c.rehearse(attempted, func() (err error) {
		commit.table, err = authorize(&c.view)
		return err
	})
}

// vacate deletes the managed folder that a table has moved out of.
func (c *Call) vacate(ctx context.Context, commit *icebergCommit) {
	if left := commit.record; left != nil && left.External != commit.table.External {
		if err := c.m.deleteFiles(context.WithoutCancel(ctx), left); err != nil {
			slog.Warn("A table's former folder could not be deleted", "table", left.ID, "error", err)
		}
	}
}

// findIceberg returns an Iceberg table, or an Iceberg view, that the caller sees. For Iceberg's clients there is no other.
func (v *view) findIceberg(kind catalog.Kind, name catalog.Name) (*catalog.Object, error) {
	object, err := v.find(kind, name)
	switch {
	case err != nil:
		return nil, err
	case object.Kind != kind:
		return nil, errs.New(errs.NotFound, "TABLE_OR_VIEW_NOT_FOUND", "%s is a %s.", name.SQL(), object.Kind.Lower())
	case isDelta(object):
		return nil, errs.New(errs.NotFound, "TABLE_OR_VIEW_NOT_FOUND",
			"%s is not an Iceberg table. Iceberg's clients never change a Delta table, and read it if it has UniForm.", name.SQL())
	case object.Format != format.Iceberg:
		return nil, errs.New(errs.NotFound, "TABLE_OR_VIEW_NOT_FOUND", "%s is not an Iceberg %s.", name.SQL(), kind.Lower())
	}
	return object, nil
}
