package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/engine/sqlgen"
	"tarn/engine/worker"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/metastore"
)

func (x *execution) query(ctx context.Context, query *syntax.Query) error {
	plan, err := analyze.Query(syntax.Source(x.SQL), query, x.environment(ctx))
	if err != nil {
		return err
	}
	x.call.TraceRead(analyze.Flow(plan, analyze.Fields(plan)))
	compiled, err := compile(plan)
	if err != nil {
		return err
	}
	compiled.SQL = sqlgen.Shown(compiled.SQL, analyze.Fields(plan))
	if err := x.sink.Begin(analyze.Fields(plan)); err != nil || givesNoRows(ctx, plan) {
		return err
	}
	_, err = x.run(ctx, compiled, x.sink.Write)
	return err
}

// relation takes the columns from the files' own description if there is one: other programs change it.
func (e *Engine) relation(name catalog.Name, declared []datatype.Field, rows metastore.Rows) *analyze.Table {
	if rows.Table == nil {
		return &analyze.Table{Name: name, Columns: declared, Source: rows}
	}
	return &analyze.Table{
		Name: name, Columns: rows.Fields(), WholeDigits: rows.WholeDigits, Source: newFileSource(rows, e.worker),
		HasDeletedRows: slices.ContainsFunc(rows.Files, func(file format.File) bool { return file.Deleted != nil }),
	}
}

// readerSQL is the source of a table that one of DuckDB's file readers gives as it is.
type readerSQL string

// compile writes a plan as a query for the worker. Names, if given, are those of its result's columns.
func compile(plan analyze.Plan, names ...string) (_ worker.Query, err error) {
	defer errs.Catch(&err)
	c, err := newCompiler(plan)
	if err != nil {
		return worker.Query{}, err
	}
	c.SQL, err = sqlgen.Query(plan, c.source, names...)
	return c.Query, err
}

// newCompiler first narrows the plan's scans to what they need, and finds which can use the hot cache.
func newCompiler(plan analyze.Plan) (*compiler, error) {
	if err := pushDown(plan); err != nil {
		return nil, err
	}
	skipFiles(plan)
	c := &compiler{Query: worker.Query{Origin: plan}, plan: plan, sources: map[*analyze.Table]string{}}
	c.findHot()
	return c, nil
}

// compiler gathers what a query's tables need besides SQL. Like sqlgen, it unwinds by panicking with an *errs.Error.
type compiler struct {
	worker.Query
	plan    analyze.Plan
	sources map[*analyze.Table]string
	// uses and fetch are worked out when a table first needs them.
	uses  map[*analyze.Table][]bool
	fetch *fetchPlan
	hot   map[*analyze.Table]hotScan
}

func (c *compiler) source(table *analyze.Table) sqlgen.Relation {
	scan, isHot := c.hot[table]
	if c.sources[table] == "" {
		switch source := table.Source.(type) {
		case readerSQL:
			c.sources[table] = string(source)
		case metastore.Rows:
			c.sources[table] = c.input(table.Columns, source.Batches)
		case *foreignSource:
			c.sources[table] = c.foreign(table, source)
		case *fileSource:
			if isHot {
				c.sources[table] = c.readHot(table, scan)
			} else {
				c.sources[table] = c.scan(table, source)
			}
		}
	}
	return sqlgen.Relation{SQL: c.sources[table], Narrow: isHot}
}

func (c *compiler) used() map[*analyze.Table][]bool {
	if c.uses == nil {
		c.uses = analyze.NeedsOf(c.plan).Tables
	}
	return c.uses
}

// input names a temporary table that holds rows from the server, in the columns f0, f1 and so on.
func (c *compiler) input(columns []datatype.Field, batches func(context.Context, func(arrow.RecordBatch) error) error) string {
	input := worker.Input{Table: fmt.Sprintf("input%d", len(c.Inputs)), Schema: datatype.ArrowSchema(columns), Batches: batches}
	for _, column := range columns {
		input.Types = append(input.Types, analyze.Physical(column.Type))
	}
	c.Inputs = append(c.Inputs, input)
	return input.Table
}
