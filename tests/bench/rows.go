package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"tarn/internal/client"
)

const (
	lookups   = 300
	exportSQL = `SELECT l_orderkey, l_quantity, l_extendedprice, l_shipdate, l_shipmode FROM %[1]slineitem UNION ALL
		SELECT l_orderkey, l_quantity, l_extendedprice, l_shipdate, l_shipmode FROM %[1]slineitem WHERE l_orderkey <= 4000000`
)

// timeRows times the smallest and the largest result. At scale factor 1, the latter has 10 million rows.
func (b *bench) timeRows(ctx context.Context) error {
	if !chosen("rows") {
		return nil
	}
	onFiles, err := b.duckDBOnFiles(ctx)
	if err != nil {
		return err
	}
	defer onFiles.close()
	contenders := []contender{tarnAs("Tarn", b.analyst), {"DuckDB and a get-table", func(ctx context.Context, sql string) ([][]string, error) {
		if err := b.analyst.Do(ctx, http.MethodGet, client.Unity+"/tables/bench.suite.orders", nil, nil); err != nil {
			return nil, err
		}
		return onFiles.ask(ctx, sql)
	}}}
	times, err := race(ctx, lookups, func(run int) string { // of each 32 keys, the generator uses the first 8
		return fmt.Sprintf("SELECT * FROM orders WHERE o_orderkey = %d", run*7919%int(*scale*180_000)*32+1)
	}, contenders)
	if err != nil {
		return err
	}
	fmt.Printf("\nOne row by key, over HTTP: medians of %d runs\n", lookups)
	report("", contenders, times)

	contenders = []contender{{"Flight SQL", b.exportOverFlight}, {"DuckDB's Arrow", func(ctx context.Context, sql string) ([][]string, error) {
		var seen tally
		err := onFiles.conn.Query(ctx, fmt.Sprintf(sql, ""), func(*arrow.Schema) {}, func(batch arrow.RecordBatch) error { seen.add(batch); return nil })
		return seen.answer(), err
	}}}
	if times, err = race(ctx, *runs, func(int) string { return exportSQL }, contenders); err != nil {
		return err
	}
	fmt.Printf("\nA large result: medians of %d runs\n", *runs)
	report("", contenders, times)
	return nil
}

// tally stands for a result that is too large to compare.
type tally struct{ rows, keys int64 }

func (t *tally) add(batch arrow.RecordBatch) {
	t.rows += batch.NumRows()
	for _, key := range batch.Column(0).(*array.Int64).Int64Values() {
		t.keys += key
	}
}

func (t *tally) answer() [][]string {
	return [][]string{{strconv.FormatInt(t.rows, 10) + " rows", strconv.FormatInt(t.keys, 10) + " in all"}}
}

func (b *bench) exportOverFlight(ctx context.Context, sql string) ([][]string, error) {
	flight, err := flightsql.NewClient(b.flight, nil, nil, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		return nil, err
	}
	defer flight.Close()
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+b.analyst.Token)
	info, err := flight.Execute(ctx, fmt.Sprintf(sql, "bench.suite."))
	if err != nil {
		return nil, err
	}
	var seen tally
	for _, endpoint := range info.Endpoint {
		batches, err := flight.DoGet(ctx, endpoint.Ticket)
		if err != nil {
			return nil, err
		}
		for batches.Next() {
			seen.add(batches.RecordBatch())
		}
		err = batches.Err()
		if batches.Release(); err != nil {
			return nil, err
		}
	}
	return seen.answer(), nil
}
