package metastore

import (
	"cmp"
	"context"

	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/format"
	"tarn/format/iceberg"
	"tarn/format/iceberg/metadata"
	"tarn/storage"
)

// IcebergCreation asks for an empty Iceberg table.
type IcebergCreation struct {
	metadata.Definition
	// Location makes the table external.
	Location string
	// Staged only reserves the table's folder. A later commit creates it.
	Staged bool
}

// CreateIceberg makes or stages a table for an Iceberg client.
func (c *Call) CreateIceberg(ctx context.Context, name catalog.Name, creation IcebergCreation) (IcebergTable, error) {
	location, err := metadata.ParseRoot(creation.Location)
	if err != nil {
		return IcebergTable{}, err
	}
	// Some engines make up a folder in their namespace's location, where Tarn alone names the folders.
	if schema := c.snapshot.Find(catalog.Schema, name.Parent()); schema != nil && location != schema.Location && location.Parent() == schema.Location {
		location, creation.Location = storage.Location{}, ""
	}
	attempted := Placement{Location: location}.creation(catalog.Table, name)
	if creation.Staged {
		attempted.name = "createStagingTable"
	}
	commit, err := c.beginIceberg(attempted, name, location)
	if err != nil {
		return IcebergTable{}, err
	}
	commit.next = func(*metadata.Table) (*metadata.Table, error) {
		return metadata.NewTable(creation.Definition, string(commit.table.ID), cmp.Or(creation.Location, iceberg.Path(c.m.locate(commit.table.Securable))))
	}
	if creation.Staged {
		err = c.stageIceberg(attempted, commit)
	} else {
		err = c.commitIceberg(ctx, attempted, commit)
	}
	return IcebergTable{Object: commit.table, Table: commit.state}, err
}

// beginIceberg authorizes an outside engine's new table. The commit that it returns lacks only next.
func (c *Call) beginIceberg(attempted action, name catalog.Name, location storage.Location) (*icebergCommit, error) {
	commit := &icebergCommit{}
	commit.decide = func(_ context.Context, e *edit) (*catalog.Object, error) {
		table, err := c.m.prepareIceberg(&e.view, name, location, commit.table.ID)
		if err == nil && (table.ID != commit.table.ID || table.Location != commit.table.Location) {
			return nil, store.ErrSuperseded
		}
		return table, err
	}
	return commit, c.rehearse(attempted, func() (err error) {
		commit.table, err = c.m.prepareIceberg(&c.view, name, location, catalog.NewID())
		return err
	})
}

// prepareIceberg returns the table that a creation would add. If the caller has staged one at the location, it takes that one's place.
func (m *Metastore) prepareIceberg(v *view, name catalog.Name, location storage.Location, id catalog.ID) (*catalog.Object, error) {
	table, err := v.prepare(catalog.Table, name, &catalog.Body{})
	if err != nil {
		return nil, err
	}
	if _, err := v.subject.VendStaged(table); err != nil {
		return nil, err
	}
	table.ID, table.Format = id, format.Iceberg
	if staged := m.stagedIceberg(v, table.Container, location); staged != nil {
		if table.ID, v = staged.ID, v.without(staged); !staged.External {
			location = storage.Location{}
		}
	}
	return table, m.place(v, table, Placement{Location: location, Format: format.Iceberg})
}

// stagedIceberg returns the caller's own reservation of a folder, or nil.
func (m *Metastore) stagedIceberg(v *view, schema *catalog.Object, location storage.Location) *catalog.Securable {
	for _, staged := range []*catalog.Securable{v.snapshot.Securable(catalog.ID(location.Name())), v.snapshot.Covering(catalog.AsManaged, location)} {
		if staged != nil && staged.Staged && !staged.Purging && staged.Format == format.Iceberg && staged.Owner == v.subject.Principal.ID &&
			m.locate(staged) == location && (staged.External || staged.Parent == schema.ID) {
			return staged
		}
	}
	return nil
}

// without is the view in which a record does not hold its path.
func (v *view) without(record *catalog.Securable) *view {
	draft := v.snapshot.Edit()
	draft.Delete(record.ID)
	return &view{draft.Snapshot, v.subject, v.now}
}

// stageIceberg is [Call.StageTable] for a table whose metadata is known. No credential is given before it is done.
func (c *Call) stageIceberg(attempted action, commit *icebergCommit) (err error) {
	if commit.state, err = commit.next(nil); err == nil {
		_, err = icebergTableBody(commit.state)
		err = cmp.Or(err, commit.state.CheckLocations(c.m.locate(commit.table.Securable)))
	}
	if err != nil {
		return c.note(attempted, err)
	}
	packed := packIceberg(commit.state.Document)
	return c.change(attempted, func(ctx context.Context, e *edit) error {
		table, err := commit.decide(ctx, e)
		if err != nil {
			return err
		}
		table.Staged, table.DroppedAt = true, e.now.UTC()
		e.draft.SetMetadata(table.Securable, packed)
		e.draft.Put(table.Securable)
		e.effects = append(e.effects, c.m.schedulePurge(table.Securable, table.FullName()))
		return nil
	})
}

// StagedIceberg describes the table that the caller last staged under a name.
func (c *Call) StagedIceberg(ctx context.Context, name catalog.Name) (IcebergTable, error) {
	return read(c, objectAction("getStaging", catalog.Table, name), func() (IcebergTable, error) {
		last := c.lastStaged(name)
		table, _, err := c.m.staged(&c.view, last.ID)
		if err != nil {
			return IcebergTable{}, err
		}
		state, err := c.m.icebergState(ctx, last)
		return IcebergTable{Object: table, Table: state}, err
	})
}

// lastStaged returns an empty record if the caller has staged no table under the name.
func (c *Call) lastStaged(name catalog.Name) *catalog.Securable {
	last, schema := &catalog.Securable{}, c.snapshot.Find(catalog.Schema, name.Parent())
	if schema == nil {
		return last
	}
	for staged := range c.snapshot.Dropped(schema) {
		if staged.Name == catalog.Fold(name.Last()) && staged.DroppedAt.After(last.DroppedAt) &&
			c.m.stagedIceberg(&c.view, schema, c.m.locate(staged)) == staged {
			last = staged
		}
	}
	return last
}
