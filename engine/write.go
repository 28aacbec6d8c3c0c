package engine

import (
	"context"
	"os"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/metastore"
)

func (x *execution) insert(ctx context.Context, insert *syntax.Insert) error {
	name, err := x.tableName(insert.Table)
	if err != nil {
		return err
	}
	return x.call.Retrying(ctx, name, func() error {
		write, err := x.call.Insert(ctx, name, insert.Overwrite)
		if err == nil {
			err = x.flowInto(ctx, write)
		}
		if err != nil {
			return err
		}
		target := targetOf(write)
		plan, err := analyze.Insert(syntax.Source(x.SQL), insert, target, x.environment(ctx))
		if err != nil {
			return err
		}
		mode := "Append"
		if insert.Overwrite {
			mode = "Overwrite"
		}
		return x.replyWritten(x.write(ctx, write, target, plan, map[string]string{"mode": mode}))
	})
}

func (x *execution) tableName(name *syntax.Name) (catalog.Name, error) {
	return x.nameOf(syntax.Securable{Kind: catalog.Table, Name: name})
}

func targetOf(write *metastore.TableWrite) *analyze.Target {
	return &analyze.Target{Columns: write.Layout.Fields(), Rules: write.Layout.Rules}
}

func (x *execution) createTable(ctx context.Context, name catalog.Name, create *syntax.Create, body *catalog.Body) error {
	definition, err := metastore.DefinitionOf(body)
	switch {
	case err != nil:
		return err
	case create.Format != "" && create.Format != format.Delta && create.Format != format.Iceberg:
		return errs.Unsupportedf("A managed table in the format %s", create.Format)
	case create.Query != nil && (create.Columns != nil || !create.Rules.IsZero()):
		return errs.Unsupportedf("Listing columns in CREATE TABLE … AS SELECT")
	}
	definition.Rules, definition.Format, definition.Schemaless = create.Rules, create.Format, create.Location == ""
	return x.call.Retrying(ctx, name, func() error {
		write, err := x.beginTable(ctx, name, create.Location, create.OrReplace)
		if err == nil {
			write.Attach, err = x.attachments(create.Attachments)
		}
		if err == nil {
			write.Keys, err = x.qualifiedKeys(create.Keys...)
		}
		if err == nil {
			err = x.flowInto(ctx, write)
		}
		if err != nil {
			return err
		}
		if create.Query == nil {
			return x.redefine(ctx, write, definition, format.Change{})
		}
		plan, err := analyze.Query(syntax.Source(x.SQL), create.Query, x.environment(ctx))
		if err != nil {
			return err
		}
		definition.Columns = analyze.Fields(plan)
		if err := write.Define(definition); err != nil {
			return write.Fail(err)
		}
		return x.replyWritten(x.write(ctx, write, nil, plan, nil))
	})
}

func (x *execution) replyWritten(rows int64, err error) error {
	if err != nil {
		return err
	}
	return x.reply(datatype.FieldsOf(datatype.Long, "num_affected_rows", "num_inserted_rows"), []any{rows, rows})
}

// write commits a plan's rows, which have the columns of the write's layout. Target is what the plan was analyzed for, if anything.
func (e *Engine) write(
	ctx context.Context, write *metastore.TableWrite, target *analyze.Target, plan analyze.Plan, parameters map[string]string,
) (rows int64, err error) {
	dir, err := os.MkdirTemp(e.workDir, "write-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	write.Trace(analyze.Flow(plan, write.Layout.Fields()))
	change := format.Change{Parameters: parameters, Read: filesRead(write, plan)}
	if change.Add, err = e.writeFiles(ctx, plan, write.Layout, dir); err != nil {
		return 0, write.Fail(err)
	}
	for _, file := range change.Add {
		rows += file.Rows
	}
	if target != nil {
		if err := catchUp(write, target, rows); err != nil {
			return 0, write.Fail(err)
		}
	}
	change.Metrics = map[string]int64{"numFiles": int64(len(change.Add)), "numOutputRows": rows}
	_, err = write.Apply(ctx, change)
	return rows, err
}

// catchUp has the table's definition follow a statement that has added columns, or numbered some rows.
func catchUp(write *metastore.TableWrite, target *analyze.Target, rows int64) error {
	definition := write.Definition()
	if datatype.Struct(target.Columns...).Equal(datatype.Struct(definition.Columns...)) && (len(target.Numbered) == 0 || rows == 0) {
		return nil
	}
	definition.Columns = target.Columns
	for name := range target.Numbered {
		identity, ok := definition.Rules.Of(name).Identity.After(rows)
		if !ok {
			return errs.Invalidf("ARITHMETIC_OVERFLOW", "The identity column %s has run out of numbers.", datatype.QuoteName(name))
		}
		if rows > 0 {
			definition.Rules = definition.Rules.WithColumn(name, catalog.ColumnRule{Identity: &identity})
		}
	}
	return write.Define(definition)
}

// filesRead tells which files of the written table a plan depends on. It is nil if the plan does not read the table.
func filesRead(write *metastore.TableWrite, plan analyze.Plan) func(format.File) bool {
	skipFiles(plan)
	var sources []*fileSource
	analyze.Walk(plan, func(node any) bool {
		if scan, ok := node.(*analyze.Scan); ok {
			if source, ok := scan.Table.Source.(*fileSource); ok && write.Reads(source.Rows) {
				sources = append(sources, source)
			}
		}
		return true
	})
	if sources == nil {
		return nil
	}
	return func(file format.File) bool {
		return slices.ContainsFunc(sources, func(source *fileSource) bool { return source.needs == nil || source.needs(file) })
	}
}
