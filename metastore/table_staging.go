package metastore

import (
	"context"
	"time"

	"tarn/authz"
	"tarn/catalog"
	"tarn/format/delta"
	"tarn/internal/errs"
	"tarn/storage"
)

// StageTable reserves an id and a folder, into which an outside engine writes a managed table's first
// version. The name stays free. Until [Call.CreateStaged] the record counts as dropped, so nobody finds it,
// its path is taken, and it is purged with its files if it is abandoned.
func (c *Call) StageTable(name catalog.Name) (Info, error) {
	var table *catalog.Object
	err := c.change(objectAction("createStaging", catalog.Table, name), func(_ context.Context, e *edit) (err error) {
		if table, err = e.prepare(catalog.Table, name, &catalog.Body{}); err != nil {
			return err
		}
		if _, err := e.subject.VendStaged(table); err != nil {
			return err
		}
		placeManaged(table)
		table.Staged, table.DroppedAt = true, e.now.UTC()
		e.draft.Put(table.Securable)
		e.effects = append(e.effects, c.m.schedulePurge(table.Securable, name))
		return nil
	})
	if err != nil {
		return Info{}, err
	}
	return c.info(table, &catalog.Body{}), nil
}

// staged returns the caller's own staging table. Those of others are concealed.
func (m *Metastore) staged(v *view, id catalog.ID) (*catalog.Object, authz.VendPermit, error) {
	missing := errs.New(errs.NotFound, "STAGING_TABLE_NOT_FOUND", "You have no staging table with the id %.80q. It may have expired.", id)
	record := v.snapshot.Securable(id)
	if record == nil || !record.Staged || !v.now.Before(m.purgeTime(record)) {
		return nil, authz.VendPermit{}, missing
	}
	table := &catalog.Object{Securable: record, Container: v.snapshot.Object(record.Parent)}
	if missing.Concealed = record.Owner != v.subject.Principal.ID; missing.Concealed || table.Container == nil {
		return nil, authz.VendPermit{}, missing
	}
	if record.External { // its folder must still be the caller's to take
		if err := m.place(v.without(record), &catalog.Object{Securable: record.Clone()}, Placement{Location: record.Location}); err != nil {
			return nil, authz.VendPermit{}, err
		}
	}
	permit, err := v.subject.VendStaged(table)
	return table, permit, err
}

// VendStaged issues a credential for writing into the caller's staging table.
func (c *Call) VendStaged(ctx context.Context, id catalog.ID) (Vended, error) {
	return read(c, vendAction("Table", authz.CreatingTable, "table_id", string(id)), func() (Vended, error) {
		table, permit, err := c.m.staged(&c.view, id)
		if err != nil {
			return Vended{}, err
		}
		return c.vendFolder(ctx, permit, c.m.locate(table.Securable))
	})
}

// CreateStaged makes a table of the caller's staging table at location. Its definition is that of the first
// version there, whatever the client says of it.
func (c *Call) CreateStaged(ctx context.Context, name catalog.Name, location storage.Location) (Info, error) {
	attempted := objectAction("create", catalog.Table, name, "location", location.String())
	authorize := func(v *view) (*catalog.Object, error) {
		schema, err := v.vacancy(catalog.Table, name)
		if err != nil {
			return nil, err
		}
		table, _, err := c.m.staged(v, catalog.ID(location.Name()))
		if err == nil && (c.m.locate(table.Securable) != location || table.Parent != schema.ID || table.Format != "") {
			err = errs.BadValuef("No table was staged at %s for the schema %s.", location, name.Parent().SQL())
		}
		return table, err
	}
	var body *catalog.Body
	err := c.rehearse(attempted, func() error {
		table, err := authorize(&c.view)
		if err == nil {
			body, err = c.firstDefinition(ctx, table)
		}
		return err
	})
	if err != nil {
		return Info{}, err
	}
	var table *catalog.Object
	err = c.change(attempted, func(_ context.Context, e *edit) (err error) {
		if table, err = authorize(&e.view); err != nil {
			return err
		}
		table.Securable = table.Clone()
		table.Staged, table.DroppedAt, table.CatalogManaged = false, time.Time{}, true
		table.Name, table.Spelling, table.Created, table.Updated = catalog.Fold(name.Last()), name.Last(), e.stamp(), e.stamp()
		e.draft.PutWithBody(table.Securable, body)
		return nil
	})
	if err != nil {
		return Info{}, err
	}
	return c.info(table, body), nil
}

func (c *Call) firstDefinition(ctx context.Context, table *catalog.Object) (*catalog.Body, error) {
	log, err := c.m.tableLog(ctx, c.snapshot, table.Securable)
	if err != nil {
		return nil, err
	}
	first, err := log.First(ctx)
	if err != nil {
		return nil, err
	}
	if ahead, err := log.Has(ctx, 1); err != nil {
		return nil, err
	} else if ahead {
		return nil, delta.Diverged(1)
	}
	return proposedBody(first, nil, table.ID)
}
