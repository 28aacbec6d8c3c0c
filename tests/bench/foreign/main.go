// Command foreign times a full scan of a PostgreSQL table into Arrow, beside the server's own binary COPY. See docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/jackc/pgx/v5/pgconn"

	"tarn/federation"
	"tarn/tests/databases"
)

var (
	rows = flag.Int64("rows", 2_000_000, "rows in each table")
	runs = flag.Int("runs", 7, "timed runs of each reader, in turn")
)

var tables = [][2]string{
	{"mixed", `n::int8 AS id, n % 1000 AS part, (n % 99991 / 100.0)::numeric(12,2) AS price, n / 7::float8 AS weight, DATE '2020-01-01' + n % 2000 AS day,
		TIMESTAMPTZ '2020-01-01Z' + n * INTERVAL '1.5 s' AS moment, n % 3 = 0 AS flag, nullif(left(md5(n::text), n % 9), '') AS code, md5(n::text) AS note`},
	{"narrow", `n AS id`},
	{"text", `repeat(md5(n::text), 8) AS body`},
}

func main() {
	flag.Parse()
	debug.SetGCPercent(400) // as in tarn serve
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	server, err := databases.Postgres(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	connection, err := federation.Connection{Type: federation.PostgreSQL}.With(map[string]string{
		"host": "127.0.0.1", "port": server.Port, "user": "reader", "password": databases.Password, "sslmode": "disable",
	})
	if err != nil {
		return err
	}
	target := federation.Target{Connection: connection, CatalogOptions: map[string]string{"database": "postgres"}}
	source, err := federation.Open(target, federation.NewGuard(&pgconn.Config{}))
	if err != nil {
		return err
	}
	defer source.Close()
	config, err := pgconn.ParseConfig("host=127.0.0.1 user=reader dbname=postgres sslmode=disable port=" + server.Port)
	if err != nil {
		return err
	}
	config.Password = databases.Password
	plain, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer plain.Close(ctx)
	fmt.Printf("| Table of %d rows | COPY, discarded | Tarn, into Arrow | Ratio |\n|---|---|---|---|\n", *rows)
	for _, table := range tables {
		for _, statement := range []string{fmt.Sprintf("CREATE TABLE %s AS SELECT %s FROM generate_series(1, %d) n", table[0], table[1], *rows), "VACUUM FREEZE"} {
			if _, err := server.Admin.ExecContext(ctx, statement); err != nil {
				return err
			}
		}
		medians, err := inTurn(func() error {
			_, err := plain.CopyTo(ctx, io.Discard, "COPY "+table[0]+" TO STDOUT (FORMAT binary)")
			return err
		}, func() error { return scan(ctx, source, table[0]) })
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.0f ms | %.0f ms | %.2f |\n", table[0], medians[0], medians[1], medians[1]/medians[0])
	}
	return nil
}

// scan does all that a query does at the source: it describes the table, reads it, and checks that it has not changed.
func scan(ctx context.Context, source federation.Source, name string) error {
	described, err := source.Describe(ctx, "public", name)
	if err != nil {
		return err
	}
	query, err := described[0].Relation.Whole()
	if err != nil {
		return err
	}
	var read int64
	err = query.Batches(ctx, func(batch arrow.RecordBatch) error { read += batch.NumRows(); return nil })
	if err == nil && read != *rows {
		return fmt.Errorf("read %d rows of %s", read, name)
	}
	return err
}

// inTurn returns each reader's median, in milliseconds.
func inTurn(readers ...func() error) (medians []float64, _ error) {
	times := make([][]float64, len(readers))
	for range *runs {
		for i, read := range readers {
			start := time.Now()
			if err := read(); err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
		}
	}
	for _, taken := range times {
		medians = append(medians, slices.Sorted(slices.Values(taken))[len(taken)/2])
	}
	return medians, nil
}
