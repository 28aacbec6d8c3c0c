package engine

import (
	"context"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/engine/explain"
	"tarn/engine/sqlgen"
	"tarn/format"
	"tarn/internal/errs"
)

var planColumns = datatype.FieldsOf(datatype.String, "plan")

// explain analyzes its query as if to run it, so it needs the same rights.
func (x *execution) explain(ctx context.Context, statement *syntax.Explain) error {
	start := time.Now()
	plan, err := analyze.Query(syntax.Source(x.SQL), statement.Query, x.environment(ctx))
	if err != nil {
		return err
	}
	if statement.Analyze {
		x.call.TraceRead(analyze.Flow(plan, analyze.Fields(plan)))
	}
	c, profile, err := compileForProfile(plan)
	if err != nil {
		return err
	}
	// The engine's order of joins, and all its counts, depend on rows that a barrier hides.
	protected := analyze.Has[*analyze.Barrier](plan)
	if protected {
		profile.Files = nil
	}
	lines := explain.Plan(plan, profile.Files, statement.Extended).Lines()
	switch {
	case statement.Analyze && protected:
		var rows int64
		if _, err := x.run(ctx, c.Query, func(batch arrow.RecordBatch) error { rows += batch.NumRows(); return nil }); err != nil {
			return err
		}
		lines = append(lines, explain.Total(rows, time.Since(start)), "Steps are not measured in a query that reads a view or a protected table.")
	case statement.Analyze:
		run, err := x.profile(ctx, c, profile)
		if err != nil {
			return err
		}
		lines = append(run.Steps.Lines(), explain.Total(run.Rows, time.Since(start))+", "+run.Spill())
	}
	rows := make([][]any, len(lines))
	for i, line := range lines {
		rows[i] = []any{line}
	}
	return x.reply(planColumns, rows...)
}

// compileForProfile is [compile], and also notes how the plan's tables and columns will show in a profile.
func compileForProfile(plan analyze.Plan) (_ *compiler, profile explain.Profile, err error) {
	defer errs.Catch(&err)
	c, err := newCompiler(plan)
	if err != nil {
		return nil, profile, err
	}
	profile = explain.Profile{Plan: plan, Files: map[*analyze.Table]explain.Files{}}
	c.SQL, profile.Columns, err = sqlgen.QueryWithColumns(plan, func(table *analyze.Table) sqlgen.Relation {
		if c.sources[table] != "" {
			return c.source(table)
		}
		source, earlier := explain.Source{Table: table}, len(c.Inputs)
		relation := c.source(table)
		for _, input := range c.Inputs[earlier:] {
			source.Inputs = append(source.Inputs, input.Table)
		}
		if files, ok := table.Source.(*fileSource); ok {
			profile.Files[table] = explain.Files{Read: len(files.Files), Pruned: files.pruned, Hot: len(files.Files) - len(c.cold(table).Files)}
			if files = c.cold(table); c.hot[table].Use != nil {
				source.Copy = c.hot[table].Name
			}
			// The server feeds the engine the rows of tables too large for the cache.
			if c.fetch == nil || files.Cache == nil || c.fetch.pinned[files] {
				source.Paths, source.Decoded = files.paths(files.Files), files.Encoding != format.Parquet
			}
		}
		profile.Sources = append(profile.Sources, source)
		return relation
	})
	return c, profile, err
}

func (e *Engine) profile(ctx context.Context, c *compiler, profile explain.Profile) (explain.Run, error) {
	query, encoded := c.Query, ""
	query.SQL = explain.ProfiledSQL(query.SQL)
	_, err := e.run(ctx, query, func(batch arrow.RecordBatch) error {
		encoded = strings.Clone(batch.Column(1).ValueStr(0))
		return nil
	})
	if err != nil {
		return explain.Run{}, err
	}
	return profile.Read(encoded)
}
