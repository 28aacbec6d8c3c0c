package engine

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/engine/hot"
	"tarn/engine/sqlgen"
	"tarn/engine/worker"
	"tarn/format"
	"tarn/internal/errs"
)

// ForgetFiles removes the rows of deleted files from the hot cache.
func (e *Engine) ForgetFiles(locations []string) {
	if e.hot != nil {
		e.hot.Forget(locations)
	}
}

// ForgetTables removes dropped tables from the hot cache.
func (e *Engine) ForgetTables(dropped func(scope string) bool) {
	if e.hot != nil {
		e.hot.ForgetTables(dropped)
	}
}

// cacheSelect puts what a query reads into the hot cache, without running it.
func (x *execution) cacheSelect(ctx context.Context, statement *syntax.CacheSelect) (err error) {
	defer errs.Catch(&err)
	plan, err := analyze.Query(syntax.Source(x.SQL), statement.Query, x.environment(ctx))
	if err != nil {
		return err
	}
	for _, scan := range (&compiler{plan: plan}).hotScans() {
		if err := x.hot.Warm(ctx, scan); err != nil {
			return err
		}
	}
	return nil
}

// fillHot copies a table's files, as many at a time as the disk cache holds.
func (e *Engine) fillHot(ctx context.Context, source fileSource, into *hot.Copy) (err error) {
	defer errs.Catch(&err)
	source.Table = new(*source.Table)
	// The reader takes the values of partition columns by their order, so it gets all columns, and the locator last.
	source.Columns = append(slices.Clip(source.Columns), format.Column{Field: datatype.Field{Type: datatype.Long}, Locator: true})
	source.Files = into.Files
	locator := len(source.Columns)
	values := []string{
		fmt.Sprintf("CAST(#%d >> %d AS INTEGER) AS file_index", locator, positionBits), fmt.Sprintf("#%d & %d AS file_row_number", locator, 1<<positionBits-1),
	}
	for i, column := range into.Columns {
		values = append(values, fmt.Sprintf("#%d AS f%d", 1+datatype.FieldIndex(source.Fields(), column.Name), i))
	}
	if err := e.exec(ctx, worker.Query{SQL: fmt.Sprintf("ATTACH %s AS %s (STORAGE_VERSION 'latest')", sqlgen.Text(into.Path), into.Name)}); err != nil {
		return err
	}
	verb := "CREATE TABLE %s.%[1]s AS SELECT %s FROM %s"
	for _, wave := range source.cacheWaves() {
		c := &compiler{Query: worker.Query{Hold: source.hold(wave)}}
		c.SQL, verb = fmt.Sprintf(verb, into.Name, strings.Join(values, ", "), c.readFiles(&source, wave, nil)), "INSERT INTO %s.%[1]s SELECT %s FROM %s"
		if err := e.exec(ctx, c.Query); err != nil {
			return err
		}
	}
	// Unlike DETACH, this fails if the worker was replaced meanwhile, or the disk is full.
	if err := e.exec(ctx, worker.Query{SQL: "CHECKPOINT " + into.Name}); err != nil {
		return err
	}
	return e.exec(ctx, worker.Query{SQL: "DETACH " + into.Name})
}

func attachHot(held *hot.Copy) string {
	return fmt.Sprintf("ATTACH IF NOT EXISTS %s AS %s (READ_ONLY)", sqlgen.Text(held.Path), held.Name)
}

func (e *Engine) detachHot(held *hot.Copy) {
	_, err := e.worker.Run(context.Background(), worker.Query{SQL: "DETACH DATABASE IF EXISTS " + held.Name, Undoes: attachHot(held)}, discardRows)
	if err != nil {
		slog.Warn("A copy in the hot cache could not be closed", "error", err)
	}
}

func (e *Engine) exec(ctx context.Context, query worker.Query) error {
	_, err := e.run(ctx, query, discardRows)
	return err
}

func discardRows(arrow.RecordBatch) error { return nil }
