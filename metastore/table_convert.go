package metastore

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/catalog/store"
	"tarn/format"
	"tarn/format/delta"
	"tarn/format/folder"
	"tarn/internal/errs"
)

// ConvertToDelta gives an external Parquet table a log, and makes it a Delta table. If it fails in between, the
// table cannot be read until it is called again.
func (c *Call) ConvertToDelta(ctx context.Context, name catalog.Name) error {
	attempted := objectAction("update", catalog.Table, name, "operation", "CONVERT")
	var table *catalog.Object
	authorize := func(v *view) (err error) {
		if table, err = v.findChangeable(catalog.Table, name); err != nil {
			return err
		}
		return v.subject.RequireWrite(table)
	}
	if err := c.rehearse(attempted, func() error { return authorize(&c.view) }); err != nil {
		return err
	}
	if !table.External || table.Format == format.Delta {
		return c.note(attempted, nil)
	}
	converted := table
	body, err := c.m.body(ctx, table)
	if err == nil {
		body, err = c.writeFirstVersion(ctx, table, *body)
	}
	if err != nil {
		return c.note(attempted, err)
	}
	return c.change(attempted, func(_ context.Context, e *edit) error {
		if err := authorize(&e.view); err != nil {
			return err
		}
		if table.ID != converted.ID || table.Revision != converted.Revision {
			return store.ErrSuperseded
		}
		edited := table.Clone()
		edited.Format, edited.Updated = format.Delta, e.stamp()
		e.draft.PutWithBody(edited, body)
		return nil
	})
}

// writeFirstVersion returns the table's body as a Delta table's.
func (c *Call) writeFirstVersion(ctx context.Context, table *catalog.Object, body catalog.Body) (*catalog.Body, error) {
	if table.Format != format.Parquet {
		return nil, errs.Invalidf("DELTA_CONVERT_NON_PARQUET_TABLE", "Only a Parquet table can be converted, and this one is %s.", table.Format)
	}
	log, err := c.m.tableLog(ctx, c.snapshot, table.Securable)
	if err != nil {
		return nil, err
	}
	if _, err = log.Latest(ctx, nil); errors.Is(err, fs.ErrNotExist) {
		err = c.convertFiles(ctx, log, table, &body)
	}
	body.Options = nil
	if err == nil {
		err = c.adoptDeltaLog(ctx, table, &body, true)
	}
	return &body, err
}

func (c *Call) convertFiles(ctx context.Context, log delta.Log, table *catalog.Object, body *catalog.Body) error {
	rows := c.m.rowsAt(log.Store, log.Root, table.ID)
	spec := folder.Spec{Format: table.Format, Columns: body.Columns, PartitionBy: body.PartitionBy, Options: body.Options}
	if err := c.m.externalRows(ctx, &rows, spec); err != nil {
		return err
	}
	if len(rows.Files) > 0 && rows.Files[0].Location == log.Root {
		return errs.Unsupportedf("Converting a table whose location is a file")
	}
	definition := format.Definition{Columns: rows.Fields(), Comment: body.Comment}
	_, partitions := rows.Split()
	for _, column := range partitions {
		definition.PartitionBy = append(definition.PartitionBy, column.Name)
	}
	commit := &delta.Commit{Operation: "CONVERT", User: c.Caller().Name, Base: delta.Unborn(string(catalog.NewID()), log.Root)}
	var err error
	commit.Defined, err = commit.Base.Define(definition, true)
	if err := cmp.Or(err, c.m.requireExactColumns(ctx, rows)); err != nil {
		return err
	}
	return log.Convert(ctx, commit, rows.Table)
}

// requireExactColumns refuses a file that Tarn reads by converting it, which Delta's other readers would not.
func (m *Metastore) requireExactColumns(ctx context.Context, rows Rows) error {
	schemas, err := m.scans.footers.Schemas(ctx, rows.Store, rows.Scope, rows.Files)
	fields := rows.Fields()
	for file := 0; err == nil && file < len(schemas); file++ {
		for _, stored := range schemas[file].Fields() {
			i := datatype.FieldIndex(fields, stored.Name)
			switch t, _ := datatype.FromArrow(stored.Type); {
			case i < 0 || rows.Columns[i].Partition:
			case format.HasNanos(stored):
				return errs.Invalidf("DELTA_FAILED_TO_MERGE_FIELDS", "The file %s stores the column %s in nanoseconds, which Delta does not have. "+
					"Copy the table with CREATE TABLE … AS SELECT.", rows.Files[file].Location, datatype.QuoteName(fields[i].Name))
			case stored.Name != fields[i].Name || !t.Equal(fields[i].Type):
				return errs.Invalidf("DELTA_FAILED_TO_MERGE_FIELDS", "The file %s stores the column %s under another spelling or type than %s.",
					rows.Files[file].Location, datatype.QuoteName(fields[i].Name), fields[i].Type.Upper())
			}
		}
	}
	return err
}
