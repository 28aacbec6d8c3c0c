// Command bench measures Tarn against its limits, side by side in one run. See docs/benchmarks.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"tarn/engine/duck/tpch"
	"tarn/internal/client"
	"tarn/openapi/tarnapi"
	"tarn/tests/harness"
)

var (
	scale   = flag.Float64("scale", 1, "TPC-H scale factor")
	runs    = flag.Int("runs", 9, "timed runs of each query")
	numbers = flag.String("queries", "all", "TPC-H queries to time, such as 1,3,5")
	seconds = flag.Int("seconds", 3, "length of each load test")
	iceberg = flag.Bool("iceberg", false, "time the Iceberg catalog instead")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// bench is a server that holds TPC-H, and its users.
type bench struct {
	admin, analyst *client.Client
	queries        []string
}

func run(ctx context.Context) (err error) {
	dir, err := os.MkdirTemp("", "tarn-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server := &harness.Process{DataDir: filepath.Join(dir, "data")}
	if err := server.Start(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop(syscall.SIGTERM)) }()
	token, err := server.AdminToken()
	if err != nil {
		return err
	}
	b := &bench{admin: &client.Client{URL: server.URL, Token: token}}
	if *iceberg {
		return b.timeIceberg(ctx, dir)
	}
	if b.queries, err = tpch.Generate(ctx, dir, *scale); err != nil {
		return err
	}
	if err := b.prepare(ctx, dir); err != nil {
		return err
	}
	return errors.Join(b.timeQueries(ctx), b.timeGetTable(ctx), b.timePolicies(ctx))
}

// prepare loads the data, and lets an analyst read it through two nested groups.
func (b *bench) prepare(ctx context.Context, dir string) error {
	var token tarnapi.Token
	post := func(path string, in, out any) error {
		return b.admin.Do(ctx, http.MethodPost, client.Tarn+path, in, out)
	}
	err := errors.Join(
		post("/principals/users", tarnapi.NewPrincipal{Name: "analyst"}, nil),
		post("/principals/groups", tarnapi.NewPrincipal{Name: "analysts"}, nil),
		post("/principals/groups", tarnapi.NewPrincipal{Name: "staff"}, nil),
		b.admin.Do(ctx, http.MethodPut, client.Tarn+"/groups/analysts/members/analyst", nil, nil),
		b.admin.Do(ctx, http.MethodPut, client.Tarn+"/groups/staff/members/analysts", nil, nil),
		post("/tokens", tarnapi.NewToken{Principal: "analyst"}, &token),
	)
	if err != nil {
		return err
	}
	b.analyst = &client.Client{URL: b.admin.URL, Token: token.Secret}
	_, _, err = harness.RunScript(ctx, &client.Session{Client: b.admin},
		"CREATE CATALOG bench; CREATE SCHEMA bench.tpch; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG bench TO staff")
	for i := 0; err == nil && i < len(tpch.Tables); i++ {
		var file *os.File
		if file, err = os.Open(tpch.File(dir, tpch.Tables[i])); err == nil { // the request closes it
			err = post("/tables/bench.tpch."+tpch.Tables[i]+"/load?format=parquet", file, nil)
		}
	}
	return err
}

// quantile returns the sample at a share of the way from the least to the greatest.
func quantile(samples []float64, share float64) float64 {
	return slices.Sorted(slices.Values(samples))[int(share*float64(len(samples)-1)+0.5)]
}
