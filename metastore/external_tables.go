package metastore

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/format/delta"
	"tarn/format/folder"
	"tarn/internal/errs"
)

// DeltaFormat is the format of managed tables, and the default for external ones.
const DeltaFormat = "DELTA"

var externalFormats = []string{DeltaFormat, "PARQUET", "CSV", "JSON", "AVRO", "ORC", "TEXT"}

// CreateExternalTable registers files as a table. A Delta table takes its columns from its log. If it has
// no log yet, initialize says whether to write an empty one, or to leave that to the client.
func (c *Call) CreateExternalTable(ctx context.Context, name catalog.Name, body catalog.Body, placement Placement, initialize bool) (Info, error) {
	_, err := c.precheck(catalog.Table, name, &body, placement, func(table *catalog.Object) error {
		if !slices.Contains(externalFormats, placement.Format) {
			return errs.Unsupportedf("The table format %q", placement.Format)
		}
		if placement.Format == DeltaFormat {
			return c.adoptDeltaLog(ctx, table, &body, initialize)
		}
		if len(body.Columns) == 0 {
			_, err := c.adoptFiles(ctx, table, &body)
			return err
		}
		return checkFileTable(&body)
	})
	if err != nil {
		return Info{}, err
	}
	return c.CreateAt(catalog.Table, name, &body, placement)
}

// adoptFiles lists a table that has no log, and gives its body the columns of the files, unless it has its own.
func (c *Call) adoptFiles(ctx context.Context, table *catalog.Object, body *catalog.Body) ([]format.File, error) {
	store, err := c.m.storeFor(ctx, c.snapshot, table.Location)
	if err != nil {
		return nil, err
	}
	files := c.m.rowsAt(store, table.Location, table.ID)
	spec := folder.Spec{Format: table.Format, Columns: body.Columns, PartitionBy: body.PartitionBy, Options: body.Options}
	if err := c.m.externalRows(ctx, &files, spec); err != nil {
		return nil, err
	}
	body.Columns, body.PartitionBy = files.Fields(), nil
	for _, column := range files.Columns {
		if column.Partition {
			body.PartitionBy = append(body.PartitionBy, column.Name)
		}
	}
	return files.Files, nil
}

func checkFileTable(body *catalog.Body) error {
	for _, name := range body.PartitionBy {
		if datatype.FieldIndex(body.Columns, name) < 0 {
			return errs.Invalidf("COLUMN_NOT_DEFINED_IN_TABLE", "The partition column %s is not a column of the table.", datatype.QuoteName(name))
		}
	}
	return nil
}

func (c *Call) adoptDeltaLog(ctx context.Context, table *catalog.Object, body *catalog.Body, initialize bool) error {
	log, err := c.m.tableLog(ctx, c.snapshot, table.Securable)
	if err != nil {
		return err
	}
	found, err := log.LatestDefinition(ctx)
	switch {
	case errors.Is(err, fs.ErrNotExist) && len(body.Columns) > 0 && initialize:
		return c.initializeDeltaLog(ctx, log, body)
	// A table that Tarn cannot read can still be governed for the engines that can.
	case (errors.Is(err, fs.ErrNotExist) || errs.Is(err, errs.Unsupported)) && len(body.Columns) > 0:
		return checkFileTable(body)
	case err != nil:
		return err
	}
	sameColumn := func(a, b datatype.Field) bool {
		return catalog.Fold(a.Name) == catalog.Fold(b.Name) && a.Type.Equal(b.Type)
	}
	if initialize && len(body.Columns) > 0 && !slices.EqualFunc(body.Columns, found.Columns, sameColumn) {
		return errs.Invalidf("DELTA_CREATE_TABLE_SCHEME_MISMATCH", "The Delta table at that location has other columns: %s.", datatype.Struct(found.Columns...))
	}
	properties := map[string]string{}
	maps.Copy(properties, found.Properties)
	maps.Copy(properties, body.Properties)
	body.Columns, body.PartitionBy, body.Properties, body.Comment = found.Columns, found.PartitionBy, properties, cmp.Or(body.Comment, found.Comment)
	return nil
}

func (c *Call) initializeDeltaLog(ctx context.Context, log delta.Log, body *catalog.Body) error {
	definition, err := DefinitionOf(body)
	if err != nil {
		return err
	}
	commit := &delta.Commit{Operation: "CREATE TABLE", User: c.Caller().Name, Base: delta.Unborn(string(catalog.NewID()), log.Root)}
	if commit.Defined, err = commit.Base.Define(definition, true); err != nil {
		return err
	}
	if entries, err := log.Store.List(ctx, log.Root); err != nil || len(entries) > 0 {
		return errors.Join(err, errs.Invalidf("DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION", "%s holds files, but no Delta table.", log.Root))
	}
	content, err := log.Encode(ctx, commit, commit.Base)
	if err != nil {
		return err
	}
	return log.Publish(ctx, 0, content)
}
