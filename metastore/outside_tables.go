package metastore

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"strings"

	"tarn/authz"
	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/format/delta"
	"tarn/internal/errs"
	"tarn/lineage"
	"tarn/storage"
)

// The classes of errors that outside engines act on.
const (
	// NotDeltaClass sends an engine to the older API.
	NotDeltaClass = "UNSUPPORTED_TABLE_FORMAT"
	// RequirementClass means that the table is not the one that the engine loaded.
	RequirementClass = "UPDATE_REQUIREMENT_CONFLICT"
)

// TableRef is how an outside engine names a table: by Name or, if that is nil, by ID. Other fields that
// are set must match the table.
type TableRef struct {
	Name         catalog.Name
	ID, Revision catalog.ID
	Location     storage.Location
}

func (c *Call) actionOn(verb string, ref TableRef, params ...string) action {
	if ref.Name != nil {
		return objectAction(verb, catalog.Table, ref.Name, params...)
	}
	return action{catalogService, verb + catalog.Table.Spec().Noun, append(c.idParams(catalog.Table, ref.ID), params...)}
}

// admitOutside returns a Delta table that the caller's engine may read, or write.
func (m *Metastore) admitOutside(v *view, ref TableRef, use authz.Use) (table *catalog.Object, err error) {
	if ref.Name != nil {
		table, err = v.find(catalog.Table, ref.Name)
	} else {
		table, err = v.findByID(catalog.Table, ref.ID)
	}
	if err != nil {
		return nil, err
	}
	if table.Kind != catalog.Table || table.Builtin || cmp.Or(table.Format, DeltaFormat) != DeltaFormat {
		return nil, errs.Invalidf(NotDeltaClass, "%s is not a Delta table.", table.FullName().SQL())
	}
	if _, err := v.subject.Vend(table, use); err != nil {
		return nil, err
	}
	switch {
	case use != authz.Reading && !table.External && !table.CatalogManaged:
		return nil, errs.Deniedf("Only Tarn writes %[1]s. To open it to other engines, run: ALTER TABLE %[1]s SET TBLPROPERTIES ('%s' = 'supported');",
			table.FullName().SQL(), delta.CatalogManagedProperty)
	case cmp.Or(ref.ID, table.ID) != table.ID, cmp.Or(ref.Revision, table.Revision) != table.Revision:
		return nil, errs.New(errs.Conflict, RequirementClass, "%s was changed or replaced after it was loaded.", table.FullName().SQL())
	case !ref.Location.IsZero() && ref.Location != m.locate(table.Securable):
		return nil, errs.BadValuef("%s is not at %s.", table.FullName().SQL(), ref.Location)
	}
	return table, nil
}

// DeltaTable is a table as outside engines load it.
type DeltaTable struct {
	Info
	// Schema is in the form of a Delta log.
	Schema json.RawMessage
	// Shown are the properties, with those that stand for the protocol.
	Shown map[string]string
	// ReadOnly is set if the caller's engine may not write into the table's log by itself or through Tarn.
	ReadOnly bool
}

// LoadDelta describes a Delta table. A managed table's log then holds every version up to the one in its record.
func (c *Call) LoadDelta(ctx context.Context, ref TableRef) (DeltaTable, error) {
	return read(c, c.actionOn("get", ref, "operation", "READ"), func() (DeltaTable, error) {
		table, err := c.m.admitOutside(&c.view, ref, authz.Reading)
		if err != nil {
			return DeltaTable{}, err
		}
		body, err := c.m.body(ctx, table)
		if err != nil {
			return DeltaTable{}, err
		}
		return c.DescribeDelta(ctx, c.info(table, body))
	})
}

// DescribeDelta is [Call.LoadDelta] for the table that the call has just created or changed.
func (c *Call) DescribeDelta(ctx context.Context, info Info) (_ DeltaTable, err error) {
	described := DeltaTable{Info: info, Shown: map[string]string{}}
	described.ReadOnly = !info.External && !info.CatalogManaged || c.subject.Missing(info.Object, catalog.Modify) != nil
	maps.Copy(described.Shown, info.Properties)
	if info.External {
		described.Schema, err = json.Marshal(datatype.Struct(info.Columns...))
		return described, err
	}
	log, err := c.m.tableLog(ctx, c.snapshot, info.Securable)
	if err != nil {
		return described, err
	}
	if !info.published {
		if err := c.m.publish(ctx, log, info.ID); err != nil {
			return described, err
		}
	}
	snapshot, err := c.m.tableSnapshot(ctx, log, info.Securable)
	if err != nil {
		return described, err
	}
	described.Schema = json.RawMessage(snapshot.Metadata.SchemaString)
	if maps.Copy(described.Shown, snapshot.Protocol.Properties()); info.CatalogManaged && !info.published { // or its commit came from that folder
		err = log.AllowStaging(ctx)
	}
	return described, err
}

// Redescription is what an outside engine says of a table without a commit. Zero fields stay as they are.
type Redescription struct {
	Comment         *string
	SetProperties   map[string]string
	UnsetProperties []string
	// The rest is for external tables only.
	Columns     []datatype.Field
	PartitionBy *[]string
	Protocol    *delta.Protocol
	// LastCommit holds the properties that say how far the log was when the engine described it.
	LastCommit map[string]string
}

// Redescribe changes what the catalog says of an external table. For a managed one, Tarn makes a commit.
func (c *Call) Redescribe(ctx context.Context, ref TableRef, told Redescription) (Info, error) {
	attempted := c.actionOn("update", ref)
	alteration := Alteration{Comment: told.Comment, SetProperties: told.SetProperties, UnsetProperties: told.UnsetProperties}
	var table *catalog.Object
	err := c.rehearse(attempted, func() (err error) {
		table, err = c.m.admitOutside(&c.view, ref, authz.Writing)
		if err == nil && !table.External && (told.Columns != nil || told.PartitionBy != nil || told.Protocol != nil || told.LastCommit != nil) {
			return errs.BadValuef("A managed table's columns, partitions, protocol and version change only with a commit.")
		}
		return err
	})
	if err != nil {
		return Info{}, err
	}
	if !table.External {
		return c.Alter(ctx, catalog.Table, table.FullName(), alteration)
	}
	var body *catalog.Body
	ref.ID = table.ID
	err = c.change(attempted, func(ctx context.Context, e *edit) (err error) {
		if table, err = c.m.admitOutside(&e.view, ref, authz.Writing); err != nil {
			return err
		}
		before, err := c.m.body(ctx, table)
		if err != nil {
			return err
		}
		if body, err = alteration.appliedTo(told.appliedTo(*before)); err != nil {
			return err
		}
		return cmp.Or(checkFileTable(body), e.redefine(table, before, body))
	})
	if err != nil {
		return Info{}, err
	}
	return c.info(table, body), nil
}

func (r Redescription) appliedTo(body catalog.Body) catalog.Body {
	if r.Columns != nil {
		body.Columns = r.Columns
	}
	if r.PartitionBy != nil {
		body.PartitionBy = *r.PartitionBy
	}
	if r.Protocol != nil {
		kept := maps.Clone(body.Properties)
		maps.DeleteFunc(kept, func(key, _ string) bool { return strings.HasPrefix(key, delta.FeaturePrefix) })
		body.Properties = merged(kept, r.Protocol.Properties(), nil)
	}
	body.Properties = merged(body.Properties, r.LastCommit, nil)
	return body
}

// redefine gives a table the body that an outside engine asks for, under the rules of ALTER TABLE.
func (e *edit) redefine(table *catalog.Object, before, after *catalog.Body) error {
	if after.Comment != before.Comment {
		if err := e.subject.RequireManager(table); err != nil {
			return err
		}
	}
	for _, column := range before.Columns {
		if datatype.FieldIndex(after.Columns, column.Name) < 0 {
			if err := requireUnusedByPolicy(table, before.Columns, column.Name); err != nil {
				return err
			}
		}
	}
	table.Securable = table.Clone()
	table.Updated = e.stamp()
	e.followColumns(table, lineage.Reshaping{Before: before.Columns, After: after.Columns})
	if err := e.reshape(table, before.Columns, after.Columns); err != nil {
		return err
	}
	e.draft.PutWithBody(table.Securable, after)
	return nil
}

// ReportMetrics puts what an engine says of its commit into the audit log, as pairs of names and values.
func (c *Call) ReportMetrics(ref TableRef, metrics ...string) error {
	_, err := read(c, c.actionOn("measure", ref, metrics...), func() (*catalog.Object, error) {
		return c.m.admitOutside(&c.view, ref, authz.Writing)
	})
	return err
}
