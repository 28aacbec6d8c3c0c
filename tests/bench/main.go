// Command bench measures Tarn's engine against its peers and limits, side by side in one run. See docs/performance.md.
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
	"strings"
	"syscall"

	"tarn/internal/client"
	"tarn/openapi/tarnapi"
	"tarn/tests/harness"
)

var (
	suiteName = flag.String("suite", "tpch", "tpch or tpcds")
	scale     = flag.Float64("scale", 1, "the suite's scale factor")
	runs      = flag.Int("runs", 5, "timed runs of each query")
	warmUps   = flag.Int("warm-ups", 2, "runs before those")
	numbers   = flag.String("queries", "all", "queries to time, such as 1,3,5")
	parts     = flag.String("parts", "cold,warm,spark,rows,policies", "what to time: any of those, or iceberg alone")
	keptDir   = flag.String("dir", "", "a folder that keeps the loaded tables for later runs")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func chosen(part string) bool { return slices.Contains(strings.Split(*parts, ","), part) }

// bench is a server that holds a suite's tables, and its users.
type bench struct {
	*suite
	server         *harness.Process
	admin, analyst *client.Client
	flight         string
}

func run(ctx context.Context) (err error) {
	dir := filepath.Join(*keptDir, fmt.Sprint(*suiteName, "-", *scale))
	if *keptDir == "" {
		if dir, err = os.MkdirTemp("", "tarn-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	port, err := harness.ReservePort()
	lake := filepath.Join(dir, "lake")
	if err := errors.Join(err, os.MkdirAll(lake, 0o700)); err != nil {
		return err
	}
	b := &bench{flight: "127.0.0.1:" + port}
	flags := []string{"--allow-path", lake, "--flight-listen", b.flight}
	b.server = &harness.Process{DataDir: filepath.Join(dir, "data"), Flags: append(slices.Clip(flags), "--hot-cache-size", "0")}
	if err := b.server.Start(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.server.Stop(syscall.SIGTERM)) }()
	token, err := b.server.AdminToken()
	if err != nil {
		return err
	}
	if b.admin = (&client.Client{URL: b.server.URL, Token: token}); chosen("iceberg") {
		return b.timeIceberg(ctx, dir)
	}
	if err := b.prepare(ctx, lake); err != nil {
		return err
	}
	cold := b.timeSuite(ctx, "cold")
	if !slices.ContainsFunc([]string{"warm", "spark", "rows", "policies"}, chosen) {
		return cold
	}
	b.server.Flags = flags
	if err := errors.Join(b.server.Stop(syscall.SIGTERM), b.server.Start(ctx)); err != nil {
		return err
	}
	for _, table := range b.tables {
		if err := b.script(ctx, "CACHE SELECT * FROM bench.suite."+table); err != nil {
			return err
		}
	}
	if err := errors.Join(cold, b.timeSuite(ctx, "warm"), b.timeSpark(ctx)); err != nil || *suiteName != "tpch" {
		return err
	}
	return errors.Join(b.timeRows(ctx), b.timePolicies(ctx))
}

// prepare generates and loads the tables, unless an earlier run has.
func (b *bench) prepare(ctx context.Context, lake string) (err error) {
	native := filepath.Join(lake, "native.duckdb")
	_, err = os.Stat(native)
	isNew := err != nil
	if isNew {
		if err := generate(ctx, native); err != nil {
			return err
		}
	}
	if b.suite, err = openSuite(ctx, native); err == nil && isNew {
		err = errors.Join(b.addAnalyst(ctx), b.load(ctx, lake))
	}
	if err != nil {
		return err
	}
	var token tarnapi.Token
	err = b.admin.Do(ctx, http.MethodPost, client.Tarn+"/tokens", tarnapi.NewToken{Principal: "analyst"}, &token)
	b.analyst = &client.Client{URL: b.admin.URL, Token: token.Secret}
	return err
}

func (b *bench) script(ctx context.Context, statements string) error {
	_, _, err := harness.RunScript(ctx, &client.Session{Client: b.admin}, statements)
	return err
}

// addAnalyst makes a user who has all rights through two nested groups.
func (b *bench) addAnalyst(ctx context.Context) error {
	add := func(kind, name string) error {
		return b.admin.Do(ctx, http.MethodPost, client.Tarn+"/principals/"+kind, tarnapi.NewPrincipal{Name: name}, nil)
	}
	return errors.Join(
		add("users", "analyst"), add("groups", "analysts"), add("groups", "staff"),
		b.admin.Do(ctx, http.MethodPut, client.Tarn+"/groups/analysts/members/analyst", nil, nil),
		b.admin.Do(ctx, http.MethodPut, client.Tarn+"/groups/staff/members/analysts", nil, nil),
	)
}

func (b *bench) load(ctx context.Context, lake string) error {
	script := "CREATE CATALOG bench; CREATE SCHEMA bench.suite; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG bench TO staff; " +
		"CREATE EXTERNAL LOCATION lake URL '" + lake + "'"
	for _, table := range b.tables {
		script += fmt.Sprintf("; CREATE TABLE bench.suite.%s AS SELECT * FROM parquet.`%s/%[1]s.parquet`", table, lake)
	}
	return b.script(ctx, script)
}
