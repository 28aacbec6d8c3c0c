package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"tarn/internal/client"
	"tarn/openapi/sqlapi"
	"tarn/openapi/unityapi"
	"tarn/storage"
)

// timeSuite runs each query on Tarn and on its peers, over Tarn's own files. The part is cold or warm.
func (b *bench) timeSuite(ctx context.Context, part string) error {
	if !chosen(part) {
		return nil
	}
	onFiles, err := b.duckDBOnFiles(ctx)
	if err != nil {
		return err
	}
	defer onFiles.close()
	contenders := []contender{tarnAs("Tarn", b.analyst), {"DuckDB on Parquet", onFiles.answer}}
	if part == "warm" {
		native, err := b.openNative(ctx)
		if err != nil {
			return err
		}
		defer native.close()
		contenders = append(contenders, contender{"DuckDB native", native.answer})
	}
	return compare(ctx, part, b.queries, contenders...)
}

// timeSpark runs apart from DuckDB, since its JVM goes on compiling and collecting after an answer.
func (b *bench) timeSpark(ctx context.Context) error {
	if !chosen("spark") {
		return nil
	}
	spark, stop, err := b.startSpark(ctx)
	if err != nil {
		return err
	}
	defer stop()
	return compare(ctx, "warm", b.queries, tarnAs("Tarn", b.analyst), spark)
}

// folders are those of Tarn's tables.
func (b *bench) folders(ctx context.Context) (map[string]string, error) {
	folders := map[string]string{}
	for _, table := range b.tables {
		var info unityapi.TableInfo
		if err := b.admin.Do(ctx, http.MethodGet, client.Unity+"/tables/bench.suite."+table, nil, &info); err != nil {
			return nil, err
		}
		folder, err := storage.ParseLocation(info.StorageLocation)
		if err != nil {
			return nil, err
		}
		folders[table] = folder.Path()
	}
	return folders, nil
}

// inSparkSQL quotes the suites' names as Spark does.
func inSparkSQL(sql string) string { return strings.ReplaceAll(sql, `"`, "`") }

func tarnAs(name string, user *client.Client) contender {
	return contender{name, func(ctx context.Context, sql string) (rows [][]string, _ error) {
		var reply sqlapi.StatementResponse
		request := sqlapi.StatementRequest{Statement: inSparkSQL(sql), Catalog: "bench", Schema: "suite", WaitTimeout: "50s"}
		if err := user.Do(ctx, http.MethodPost, "/api/2.0/sql/statements", request, &reply); err != nil {
			return nil, err
		}
		if reply.Result == nil {
			return nil, fmt.Errorf("%s: %v", reply.Status.State, reply.Status.Error)
		}
		if len(reply.Result.DataArray) == 0 {
			return nil, nil
		}
		err := json.Unmarshal(reply.Result.DataArray, &rows)
		return rows, err
	}}
}
