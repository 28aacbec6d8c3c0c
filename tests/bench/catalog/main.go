// Command catalog runs Tarn and Unity Catalog OSS in turn on the same data, checks their answers, and prints the ratios.
// It also measures Tarn with a million tables, and on several replicas. See docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"tarn/tests/databases"
)

var allSections = []string{"reads", "commits", "replicas", "scale"}

var (
	sections = flag.String("sections", strings.Join(allSections, ","), "what to measure")
	withPeer = flag.Bool("peer", true, "run Unity Catalog OSS for reads and commits; without it, Tarn is measured alone")
	rounds   = flag.Int("rounds", 3, "timed runs of each measurement")
	seconds  = flag.Int("seconds", 1, "length of each run of reads")
	warmUp   = flag.Duration("warm-up", 10*time.Second, "how long the peer does each kind of work before it is timed")
	commits  = flag.Int("commits", 20, "commits by each writer in a run, and a quarter as many to a shared table")
	tables   = flag.Int("tables", 1_000_000, "tables in the large catalog, in whole thousands")
)

// bench is what all sections share.
type bench struct {
	dir      string
	postgres *databases.Server
}

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func chosen(section string) bool { return slices.Contains(strings.Split(*sections, ","), section) }

func run(ctx context.Context) (err error) {
	for section := range strings.SplitSeq(*sections, ",") {
		if !slices.Contains(allSections, section) {
			return fmt.Errorf("there is no section %q, only %s", section, strings.Join(allSections, ", "))
		}
	}
	if *rounds < 1 || *seconds < 1 || *commits < 4 || *tables < schemaSize || *tables%schemaSize != 0 {
		return errors.New("-rounds and -seconds must be at least 1, -commits at least 4, and -tables whole thousands")
	}
	b := &bench{}
	if b.dir, err = os.MkdirTemp("", "tarn-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if b.postgres, err = databases.DurablePostgres(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.postgres.Close()) }()
	if chosen("reads") || chosen("commits") {
		err = b.compare(ctx)
	}
	if err == nil && chosen("replicas") {
		err = b.timeReplicas(ctx)
	}
	if err == nil && chosen("scale") {
		err = b.timeScale(ctx)
	}
	return err
}
