package engine

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/engine/sqlgen"
	"tarn/format"
	"tarn/format/folder"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/storage"
)

// copyOperation also names the one flow that every COPY INTO a table is, so that a file is known by whichever path it comes.
const copyOperation = "COPY INTO"

const (
	maxNamedFiles = 1000
	previewRows   = 50
)

// copying is one attempt at a COPY INTO.
type copying struct {
	*syntax.CopyInto
	x              *execution
	forces, merges bool
	// target has the table's columns, in the order in which the statement fills them.
	target []datatype.Field
	folder *metastore.Folder
	spec   folder.Spec
	ledger *metastore.FileLedger
	files  []storage.Entry
}

func (x *execution) copyInto(ctx context.Context, name catalog.Name, statement *syntax.CopyInto) error {
	c := &copying{CopyInto: statement, x: x}
	if err := c.readOptions(); err != nil {
		return err
	}
	write, err := x.call.Write(ctx, name, metastore.Operation{Name: copyOperation})
	if err != nil {
		return err
	}
	defer func(outer *Flow) { x.Flow = outer }(x.Flow)
	x.Flow = &Flow{Name: copyOperation}
	if err := x.flowInto(ctx, write); err != nil {
		return err
	}
	if err := c.list(ctx, write); err != nil {
		return err
	}
	if len(c.files) == 0 && !c.Validate {
		return c.reply(0, write.Skip())
	}
	target := targetOf(write)
	plan, err := c.plan(ctx, target)
	if err != nil {
		return err
	}
	if c.Validate {
		return c.validate(ctx, plan)
	}
	if err := catchUp(write, target, 0); err != nil {
		return write.Fail(err)
	}
	return c.reply(x.write(ctx, write, target, plan, nil))
}

func (c *copying) readOptions() error {
	for _, name := range slices.Sorted(maps.Keys(c.CopyOptions)) {
		option := map[string]*bool{"force": &c.forces, "mergeschema": &c.merges}[name]
		if option == nil {
			return errs.Unsupportedf("The copy option %s", datatype.QuoteName(name))
		}
		var err error
		if *option, err = strconv.ParseBool(c.CopyOptions[name]); err != nil {
			return errs.BadValuef("The copy option %s must be true or false.", datatype.QuoteName(name))
		}
	}
	if len(c.Files) > maxNamedFiles {
		return errs.Limitf("FILES may name at most %d files. Use PATTERN for more.", maxNamedFiles)
	}
	return nil
}

func (c *copying) list(ctx context.Context, write *metastore.TableWrite) (err error) {
	if c.target = write.Columns; c.Columns != nil {
		c.target = make([]datatype.Field, len(c.Columns))
		for i, name := range c.Columns {
			at := datatype.FieldIndex(write.Columns, name)
			if at < 0 {
				return errs.Invalidf("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "The table has no column %s.", datatype.QuoteName(name))
			}
			c.target[i] = write.Columns[at]
		}
	}
	var root string
	root, c.spec = c.x.fileSpec(folder.CopyInto, c.Path, c.FormatOptions)
	if c.spec.Pattern != "" && (c.Files != nil || c.Pattern != "") {
		return errs.BadValuef("A path with wildcards does not go with FILES or PATTERN.")
	}
	if c.spec.Format, c.spec.Only, c.spec.Pattern = c.Format, c.Files, c.spec.Pattern+c.Pattern; !c.Selects {
		c.spec.Target, c.spec.InOrder = c.target, c.Columns != nil
	}
	settings, err := c.spec.Settings()
	if err != nil {
		return err
	}
	if c.folder, err = c.x.call.OpenFolder(ctx, root); err != nil {
		return err
	}
	if c.ledger, err = c.folder.Ledger(ctx, c.x.flowing.progress.Cursor("files"), false); err != nil {
		return err
	}
	more := false
	if c.forces {
		c.files, more, err = c.folder.List(ctx, settings, folder.Taken{}, folder.MaxFiles)
	} else {
		c.files, more, err = c.ledger.ListNew(ctx, settings)
	}
	if more {
		return errs.Limitf("COPY INTO takes at most %d new files at once. Use PATTERN, or a streaming table.", folder.MaxFiles)
	}
	return err
}

// plan gives rows for the target, which it first gives the columns that it lacks, if it may.
func (c *copying) plan(ctx context.Context, target *analyze.Target) (analyze.Plan, error) {
	if len(c.files) == 0 {
		return analyze.NewScan(c.x.relation(nil, nil, metastore.Rows{Table: &format.Table{Columns: columnsOf(c.target)}})), nil
	}
	rows, err := c.folder.Rows(ctx, c.spec, c.files)
	if err != nil {
		return nil, err
	}
	c.ledger.Take(c.files)
	env, files := c.x.environment(ctx), c.x.filesTable(rows)
	env.OpenStream = func(stream analyze.Stream) (*analyze.Table, error) {
		if stream.Path != c.Path || len(stream.Options) > 0 {
			return nil, errs.Unsupportedf("STREAM inside COPY INTO")
		}
		return files, nil
	}
	plan, err := analyze.Query(syntax.Source(c.x.SQL), c.Query, env)
	if err != nil {
		return nil, err
	}
	columns := plan.Columns()
	if c.Columns != nil && len(columns) != len(c.Columns) {
		return nil, errs.Invalidf("COPY_INTO_COLUMN_ARITY_MISMATCH", "There are %d values for %d columns.", len(columns), len(c.Columns))
	}
	for i, column := range columns {
		if i < len(c.target) && (c.Columns != nil || !c.Selects && rows.Reading.Unnamed(column.Name) && datatype.FieldIndex(c.target, column.Name) < 0) {
			column.Name = c.target[i].Name
		}
	}
	had := datatype.Struct(target.Columns...)
	grown := analyze.Grown(had, datatype.Struct(analyze.Fields(plan)...))
	if added := analyze.FirstAdded(had, grown); added != "" && !c.merges {
		return nil, errs.Invalidf("COPY_INTO_SCHEMA_MISMATCH_WITH_TARGET_TABLE", "The files have %s, which the table lacks. "+
			"To add it, pass COPY_OPTIONS ('mergeSchema' = 'true').", added)
	}
	target.Columns = grown.Fields
	return analyze.Load(plan, target, env)
}

func columnsOf(fields []datatype.Field) (columns []format.Column) {
	for _, field := range fields {
		columns = append(columns, format.Column{Field: field, Stored: field})
	}
	return columns
}

// validate reads the rows as a load would, constraints and all, and shows the first.
func (c *copying) validate(ctx context.Context, plan analyze.Plan) error {
	if c.Rows > 0 {
		plan = &analyze.Limit{Plan: plan, Count: c.Rows}
	}
	query, err := compile(plan)
	if err == nil {
		err = c.x.sink.Begin(analyze.Fields(plan))
	}
	if err != nil {
		return err
	}
	query.SQL = sqlgen.Shown(query.SQL, analyze.Fields(plan))
	room := int64(previewRows)
	_, err = c.x.run(ctx, query, func(batch arrow.RecordBatch) error {
		if room == 0 {
			return nil
		}
		shown := batch.NewSlice(0, min(room, batch.NumRows()))
		defer shown.Release()
		room -= shown.NumRows()
		return c.x.sink.Write(shown)
	})
	return err
}

func (c *copying) reply(rows int64, err error) error {
	if err != nil {
		return err
	}
	return c.x.reply(datatype.FieldsOf(datatype.Long, "num_affected_rows", "num_inserted_rows", "num_skipped_corrupt_files"), []any{rows, rows, int64(0)})
}
