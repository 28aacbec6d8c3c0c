package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tarn/engine/duck/tpch"
	"tarn/internal/client"
	"tarn/openapi/tarnapi"
)

const demoQuery = `SELECT n_name AS nation, count(*) AS orders, sum(o_totalprice) AS revenue
FROM samples.tpch.orders
JOIN samples.tpch.customer ON c_custkey = o_custkey
JOIN samples.tpch.nation ON n_nationkey = c_nationkey
GROUP BY nation ORDER BY revenue DESC LIMIT 5`

const demoAuditQuery = `SELECT event_time, user_identity.email AS who, action_name, response.status_code AS status
FROM system.access.audit
WHERE request_params['full_name_arg'] = 'samples.tpch.orders' AND user_identity.email = 'analyst'
ORDER BY event_time`

func demoCommand() *cobra.Command {
	var options serveOptions
	var scale float64
	cmd := &cobra.Command{Use: "demo", Short: "Run a throwaway server with sample data, and walk through a governed query", Args: cobra.NoArgs}
	options.bind(new(pflag.FlagSet)) // for its defaults
	cmd.Flags().StringVar(&options.listen, "listen", defaultListen, "address to serve HTTP on")
	cmd.Flags().Float64Var(&scale, "scale", 0.1, "TPC-H scale factor")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if options.dataDir, err = os.MkdirTemp("", "tarn-demo-"); err != nil {
			return err
		}
		defer os.RemoveAll(options.dataDir)
		d := demo{out: cmd.OutOrStdout(), dir: options.dataDir, scale: scale}
		d.heading("Starting Tarn on a private Postgres")
		return options.serve(cmd.Context(), func(url string) error { return d.run(cmd.Context(), url) })
	}
	return cmd
}

type demo struct {
	out            io.Writer
	dir            string
	scale          float64
	admin, analyst client.Client
}

func (d *demo) heading(text string) { fmt.Fprintf(d.out, "\n== %s\n", text) }

func (d *demo) sql(ctx context.Context, who *client.Client, statement string) error {
	name := "admin"
	if who == &d.analyst {
		name = "analyst"
	}
	fmt.Fprintf(d.out, "\n%s> %s\n", name, strings.ReplaceAll(statement, "\n", "\n"+strings.Repeat(" ", len(name)+2)))
	return runScript(ctx, &client.Session{Client: who, Alone: true}, printer{d.out, "table"}, statement)
}

func (d *demo) run(ctx context.Context, url string) error {
	secret, err := os.ReadFile(filepath.Join(d.dir, adminTokenFile))
	if err != nil {
		return err
	}
	d.admin = client.Client{URL: url, Token: strings.TrimSpace(string(secret))}
	for _, step := range []func(context.Context) error{d.loadData, d.addAnalyst, d.walkThrough, d.buildLakehouse} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	d.showTheWay()
	program, err := os.Executable()
	d.heading("Tarn is running. Ctrl-C stops it and deletes its data. In another terminal:")
	fmt.Fprintf(d.out, `
  export TARN_URL=%s
  export TARN_TOKEN=$(cat %s)   # or, as the analyst: %s
  %s sql 'SHOW TABLES IN samples.tpch'

The REST API is described at %[1]s/openapi.json
`, url, filepath.Join(d.dir, adminTokenFile), d.analyst.Token, program)
	return err
}

func (d *demo) loadData(ctx context.Context) error {
	d.heading(fmt.Sprintf("Loading TPC-H at scale %g", d.scale))
	if _, err := tpch.Generate(ctx, d.dir, d.scale); err != nil {
		return err
	}
	if err := d.sql(ctx, &d.admin, "CREATE CATALOG samples; CREATE SCHEMA samples.tpch"); err != nil {
		return err
	}
	for _, table := range tpch.Tables {
		loaded, err := sendFile(ctx, &d.admin, tpch.File(d.dir, table), "samples.tpch."+table, tarnapi.LoadTableParams{})
		if err != nil {
			return err
		}
		fmt.Fprintf(d.out, "%10d rows in samples.tpch.%s\n", loaded.Rows, table)
	}
	return nil
}

func (d *demo) addAnalyst(ctx context.Context) error {
	if err := d.admin.Do(ctx, http.MethodPost, client.Tarn+"/principals/users", tarnapi.NewPrincipal{Name: "analyst"}, nil); err != nil {
		return err
	}
	var token tarnapi.Token
	err := d.admin.Do(ctx, http.MethodPost, tokensPath, tarnapi.NewToken{Principal: "analyst"}, &token)
	d.analyst = client.Client{URL: d.admin.URL, Token: token.Secret}
	return err
}

func (d *demo) walkThrough(ctx context.Context) error {
	d.heading("An analyst may browse the catalog, but is refused its data")
	if err := d.sql(ctx, &d.admin, "GRANT BROWSE ON CATALOG samples TO analyst"); err != nil {
		return err
	}
	refusal, refused := errors.AsType[*client.Error](d.sql(ctx, &d.analyst, demoQuery))
	if !refused {
		return errors.New("the analyst's query was not refused")
	}
	fmt.Fprintln(d.out, refusal)

	d.heading("The admin grants access, and the same query runs")
	if err := d.sql(ctx, &d.admin, "GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG samples TO analyst"); err != nil {
		return err
	}
	start := time.Now()
	if err := d.sql(ctx, &d.analyst, demoQuery); err != nil {
		return err
	}
	fmt.Fprintf(d.out, "(%s)\n", time.Since(start).Round(time.Millisecond))

	d.heading("Both attempts are in the audit log")
	return d.sql(ctx, &d.admin, demoAuditQuery)
}
