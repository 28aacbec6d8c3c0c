package main

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/engine/duck"
	"tarn/engine/sqlgen"
)

// duckDB runs in this process, with its default optimizers.
type duckDB struct {
	db   *duck.Database
	conn *duck.Conn
}

func openDuckDB(ctx context.Context, setup ...string) (_ duckDB, err error) {
	var d duckDB
	// Tarn's worker caches footers, so the peer gets to as well.
	d.db, err = duck.Open(ctx, "SET GLOBAL parquet_metadata_cache = true", "SET GLOBAL default_null_order = 'nulls_first_on_asc_last_on_desc'")
	if err == nil {
		d.conn, err = d.db.Connect()
	}
	for i := 0; err == nil && i < len(setup); i++ {
		err = d.conn.Exec(ctx, setup[i])
	}
	return d, err
}

// duckDBOnFiles has a view on the Parquet files of each of Tarn's tables.
func (b *bench) duckDBOnFiles(ctx context.Context) (duckDB, error) {
	folders, err := b.folders(ctx)
	if err != nil {
		return duckDB{}, err
	}
	var views []string
	for table, folder := range folders {
		views = append(views, fmt.Sprintf("CREATE VIEW %s AS FROM read_parquet(%s)", table, sqlgen.Text(folder+"/*.parquet")))
	}
	return openDuckDB(ctx, views...)
}

func (d duckDB) close() {
	d.conn.Close()
	d.db.Close()
}

// Spark rounds an exact quotient such as 23/40 up. DuckDB's DOUBLE may lie just below the tie, so it is nudged.
var rounding = regexp.MustCompile(`(?i)\bround\(`)

// For the same reason, equal quotients such as 1/3 and 2/6 may get different ranks.
var ranking = regexp.MustCompile(`ORDER BY (\w+_ratio)\)`)

func (d duckDB) answer(ctx context.Context, sql string) ([][]string, error) {
	return d.ask(ctx, ranking.ReplaceAllString(rounding.ReplaceAllString(sql, "round(1e-9 + "), "ORDER BY round($1, 13))"))
}

func (d duckDB) ask(ctx context.Context, sql string) (rows [][]string, _ error) {
	err := d.conn.Query(ctx, sql, func(*arrow.Schema) {}, func(batch arrow.RecordBatch) error {
		for i := range int(batch.NumRows()) {
			row := make([]string, batch.NumCols())
			for j, column := range batch.Columns() {
				if column.IsValid(i) {
					row[j] = strings.Clone(column.ValueStr(i))
				}
			}
			rows = append(rows, row)
		}
		return nil
	})
	return rows, err
}
