package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/time/rate"

	"tarn/catalog"
	"tarn/importer"
)

const maxParallelImports = 256

func importCommand() *cobra.Command {
	var (
		options importer.Options
		glue    importer.Glue
		hive    importer.Hive
		unity   importer.Unity
		target  string
	)
	// depth is the number of parts in a table's name at the source.
	from := func(use, short string, depth int, args cobra.PositionalArgs, source func(args []string) (importer.Source, error)) *cobra.Command {
		return clientCommand(use, short, args, func(ctx context.Context, c console, args []string) error {
			target = strings.ReplaceAll(target, "`", "")
			opened, err := source(args)
			if err = cmp.Or(err, options.Select.Check(depth)); err != nil {
				return err
			}
			return runImport(ctx, c, opened, options)
		})
	}
	path := from("path URL --target CATALOG.SCHEMA", "Register the tables in and below a folder, each named after its own", 1, cobra.ExactArgs(1),
		func(args []string) (importer.Source, error) {
			schema, err := importTarget(catalog.Schema, target)
			return importer.Path{URL: args[0], Target: schema}, err
		})
	fromGlue := from("glue --target CATALOG", "Register the tables of an AWS Glue Data Catalog, with your AWS credentials", 2, cobra.NoArgs,
		func([]string) (importer.Source, error) {
			_, err := importTarget(catalog.Catalog, target)
			glue.Target = target
			return glue, err
		})
	fromGlue.Flags().StringVar(&glue.Region, "region", "", "AWS region (default: from your AWS configuration)")
	fromGlue.Flags().StringVar(&glue.Endpoint, "endpoint", "", "URL to call instead of the region's")
	fromGlue.Flags().StringVar(&glue.CatalogID, "catalog-id", "", "account whose catalog to read (default: your own)")
	fromHive := from("hive thrift://HOST:PORT --target CATALOG", "Register the tables of a Hive Metastore", 2, cobra.ExactArgs(1),
		func(args []string) (importer.Source, error) {
			_, err := importTarget(catalog.Catalog, target)
			hive.Address, hive.Target = args[0], target
			return hive, err
		})
	fromHive.Flags().BoolVar(&hive.Framed, "framed", false, "the metastore uses Thrift's framed transport")
	fromUnity := from("unity URL", "Register the tables of a Unity Catalog, with owners, grants, comments and tags; its token is $UNITY_TOKEN", 3, cobra.ExactArgs(1),
		func(args []string) (_ importer.Source, err error) {
			if unity.URL, unity.Token, unity.Target = args[0], strings.TrimSpace(os.Getenv("UNITY_TOKEN")), target; target != "" {
				_, err = importTarget(catalog.Catalog, target)
			}
			return unity, cmp.Or(err, checkServerURL(unity.URL))
		})
	fromUnity.Flags().StringToStringVar(&unity.Principals, "principal", nil, "THEIRS=OURS, for a principal that has another name in Tarn (repeatable)")
	fromUnity.Flags().BoolVar(&options.Merge, "merge", false, "import into catalogs and schemas that are in use, whose own grants then reach the tables")

	cmd := group("import", "Register existing Delta, Iceberg and Parquet tables, without touching their files", path, fromGlue, fromHive, fromUnity)
	flags := cmd.PersistentFlags()
	flags.StringVar(&target, "target", "", "the catalog, or for a path the schema, to import into; it is created if need be")
	flags.BoolVar(&options.DryRun, "dry-run", false, "check everything, and change nothing")
	flags.BoolVar(&options.Update, "update", false, "bring the source's changes to what an earlier run imported")
	flags.StringArrayVar(&options.Select.Include, "include", nil, "import only these, such as 'sales.orders_*' (repeatable)")
	flags.StringArrayVar(&options.Select.Exclude, "exclude", nil, "leave these out (repeatable)")
	flags.IntVar(&options.Parallel, "parallel", 64, "requests to run side by side")
	return cmd
}

func importTarget(kind catalog.Kind, target string) (catalog.Name, error) {
	if target == "" {
		return nil, fmt.Errorf("name the %s to import into with --target", kind.Lower())
	}
	name, err := catalog.ParseName(kind, target)
	for _, part := range name {
		err = cmp.Or(err, kind.CheckName(part))
	}
	return name, err
}

func runImport(ctx context.Context, c console, source importer.Source, options importer.Options) error {
	if options.Parallel < 1 || options.Parallel > maxParallelImports {
		return fmt.Errorf("--parallel must be from 1 to %d", maxParallelImports)
	}
	transport := http.DefaultTransport.(*http.Transport)
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 0, options.Parallel
	options.Tarn, options.Progress = c.Client, importProgress()
	objects, err := importer.Run(ctx, source, options)
	if err != nil && objects == nil {
		return err
	} else if err != nil {
		err = fmt.Errorf("the import stopped, and goes on if you run it again: %w", err)
	}
	return errors.Join(reportImport(c, objects, options.DryRun), err)
}

// importProgress draws a bar on a terminal, and otherwise writes a line now and then.
func importProgress() func(done, total int) {
	stage := map[bool]string{true: "Finding tables", false: "Importing"}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		bars := map[bool]*progressbar.ProgressBar{}
		return func(done, total int) {
			if bars[total < 0] == nil {
				bars[total < 0] = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(stage[total < 0]),
					progressbar.OptionShowCount(), progressbar.OptionThrottle(time.Second/10), progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0))
			}
			_ = bars[total < 0].Set(done) // progress is not worth failing for
		}
	}
	sometimes := rate.Sometimes{Interval: 2 * time.Second}
	return func(done, total int) {
		line := func() {
			fmt.Fprintln(os.Stderr, strings.TrimSuffix(fmt.Sprintf("%s: %d of %d", stage[total < 0], done, total), " of -1"))
		}
		if done == total {
			line()
		} else {
			sometimes.Do(line)
		}
	}
}

type importRow struct {
	Outcome  importer.Outcome `json:"outcome"`
	Name     string           `json:"name,omitempty"`
	Format   string           `json:"format,omitempty"`
	Location string           `json:"location,omitempty"`
	Notes    []string         `json:"notes,omitempty"`
}

// reportImport puts last what needs attention, next to the totals.
func reportImport(c console, objects []*importer.Object, dryRun bool) error {
	report, counts, failures := []importRow{}, map[importer.Outcome]int64{}, 0
	var rows [][]string
	var totals []string
	for _, outcome := range importer.Outcomes {
		for _, o := range objects {
			if o.Outcome != outcome {
				continue
			}
			report = append(report, importRow{outcome, o.FullName(), o.Format, o.Location, o.Notes})
			rows = append(rows, []string{string(outcome), o.FullName(), o.Format, o.Location, strings.Join(o.Notes, " ")})
			if !o.IsContainer() {
				counts[outcome]++
			}
			if outcome == importer.Failed {
				failures++
			}
		}
		if counts[outcome] > 0 || outcome == importer.Imported {
			totals = append(totals, humanize.Comma(counts[outcome])+" "+string(outcome))
		}
	}
	summary := "Tables: " + strings.Join(totals, ", ") + "."
	if dryRun {
		summary += " This was a dry run: nothing has changed."
	}
	if len(rows) > 0 || c.format != "table" {
		if err := c.show(report, []string{"outcome", "name", "format", "location", "notes"}, rows...); err != nil {
			return err
		}
	}
	if err := c.say("%s", summary); err != nil || failures == 0 {
		return err
	}
	return fmt.Errorf("%d of the objects failed; the import is safe to run again", failures)
}
