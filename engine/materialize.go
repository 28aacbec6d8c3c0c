package engine

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/engine/sqlgen"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/metastore"
)

// sizeCheck is how often the files of a materialization are measured while they grow.
const sizeCheck = 100 * time.Millisecond

// Extract is a query whose rows are to be read from files, outside Tarn.
type Extract struct {
	Statement
	// Columns gives the query's columns, by position, their stored names and field ids, and says which are partitions.
	// If it is nil, they keep their own names.
	Columns []format.Column
	// Keep, if set, picks the files of the query's tables that are read. It must not be set for a table with a filter or mask.
	Keep func(format.File) bool
	// Shelf is that of [metastore.Recipe].
	Shelf string
}

// Materialize runs a query as the caller into short-lived files, inside [metastore.Call.Run]. It authorizes and audits
// every time, and returns earlier files if they hold the same rows.
func (e *Engine) Materialize(ctx context.Context, call *metastore.Call, extract Extract) (metastore.Materialization, error) {
	x, ctx := &execution{Engine: e, Statement: extract.Statement, call: call}, onBehalf(ctx, call)
	source, env, readsClock := syntax.Source(x.SQL), x.environment(ctx), false
	env.OnClock = func() { readsClock = true }
	parsed, err := syntax.ParseWith(source, analyze.Bindings(x.Parameters))
	if err != nil {
		return metastore.Materialization{}, err
	}
	query, isQuery := parsed.(*syntax.Query)
	if !isQuery {
		return metastore.Materialization{}, errs.BadValuef("Only a query can be materialized.")
	}
	plan, err := analyze.Query(source, query, env)
	if err != nil {
		return metastore.Materialization{}, err
	}
	layout, err := extract.layout(plan)
	if err != nil {
		return metastore.Materialization{}, err
	}
	if extract.Keep != nil {
		keepFiles(plan, extract.Keep)
	}
	recipe := metastore.Recipe{Layout: layout, Shelf: extract.Shelf}
	if recipe.Key, recipe.Sources, err = planKey(plan, layout); err != nil {
		return metastore.Materialization{}, err
	} else if readsClock {
		recipe.Key = nil
	}
	var dir string
	defer func() { _ = os.RemoveAll(dir) }() // the next start empties the scratch folder
	recipe.Write = func(ctx context.Context, limit int64) (_ []format.NewFile, err error) {
		if dir, err = os.MkdirTemp(e.workDir, "materialize-"); err != nil {
			return nil, err
		}
		return e.writeAtMost(ctx, plan, layout, dir, limit)
	}
	return call.Materialize(ctx, recipe)
}

func (x Extract) layout(plan analyze.Plan) (*format.Table, error) {
	layout, fields := &format.Table{Encoding: format.Parquet, Columns: x.Columns}, analyze.Fields(plan)
	if x.Columns == nil {
		for _, field := range fields {
			layout.Columns = append(layout.Columns, format.Column{Field: field, Stored: field})
		}
	}
	same := len(fields) == len(layout.Columns)
	for i := 0; same && i < len(fields); i++ {
		same = analyze.Physical(fields[i].Type) == analyze.Physical(layout.Columns[i].Type)
	}
	if !same {
		return nil, errs.New(errs.Conflict, "TABLE_SCHEMA_CHANGED", "The table's columns have changed. Start the read again.")
	}
	return layout, nil
}

func keepFiles(plan analyze.Plan, keep func(format.File) bool) {
	analyze.Walk(plan, func(node any) bool {
		if scan, ok := node.(*analyze.Scan); ok && rowsOf(scan.Table).Table != nil {
			kept := slices.DeleteFunc(slices.Clone(rowsOf(scan.Table).Files), func(file format.File) bool { return !keep(file) })
			scan.Table = withFiles(scan.Table, kept)
		}
		return true
	})
}

// planKey digests a plan as SQL, in which views, functions and policies are inlined and identity functions are constants.
// A table stands there as its fingerprint. The key is nil if the rows could differ another time.
func planKey(plan analyze.Plan, layout *format.Table) (key []byte, sources []metastore.Rows, _ error) {
	repeatable := true
	analyze.Walk(plan, func(node any) bool {
		call, isCall := node.(*analyze.Call)
		repeatable = repeatable && (!isCall || !call.Volatile)
		return repeatable
	})
	sql, err := sqlgen.Query(plan, func(table *analyze.Table) sqlgen.Relation {
		rows := rowsOf(table)
		fingerprint := rows.Fingerprint()
		sources, repeatable = append(sources, rows), repeatable && fingerprint != ""
		return sqlgen.Relation{SQL: "t" + fingerprint}
	})
	if err != nil || !repeatable {
		return nil, sources, err
	}
	parts := []any{sql}
	for _, column := range layout.Columns {
		parts = append(parts, column.Field, column.Stored, column.FieldID, column.Partition)
	}
	digest := sha256.New()
	err = json.NewEncoder(digest).Encode(parts)
	return digest.Sum(nil), sources, err
}

// writeAtMost is [Engine.writeFiles], which it stops once the files are past a limit.
func (e *Engine) writeAtMost(ctx context.Context, plan analyze.Plan, layout *format.Table, dir string, limit int64) ([]format.NewFile, error) {
	writing, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		for tick := time.Tick(sizeCheck); writing.Err() == nil; <-tick {
			if folderSize(dir) > limit {
				stop(metastore.MaterializationTooLarge(limit))
			}
		}
	}()
	files, err := e.writeFiles(writing, plan, layout, dir)
	if cause := context.Cause(writing); errs.Is(cause, errs.TooLarge) {
		return nil, cause
	}
	return files, err
}

// folderSize leaves out what it cannot measure.
func folderSize(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return size
}
