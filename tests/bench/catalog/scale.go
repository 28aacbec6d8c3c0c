package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"
)

const (
	// unreadSample is more requests than a run gets through without the caches.
	unreadSample = 50_000
	// sweptTables are more than the caches hold.
	sweptTables = 100_000
)

// timeScale compares Tarn on a large catalog with Tarn on one of a thousand tables.
func (b *bench) timeScale(ctx context.Context) (err error) {
	small, err := b.startFilled(ctx, "small", schemaSize)
	if err != nil {
		return err
	}
	large, err := b.startFilled(ctx, "large", *tables)
	if err != nil {
		return err
	}
	if _, err := b.postgres.Admin.ExecContext(ctx, `CHECKPOINT`); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, small.stop(), large.stop()) }()
	if err := small.restart(ctx); err != nil {
		return err
	}
	start := time.Now()
	if err := large.restart(ctx); err != nil {
		return err
	}
	ready, spent := time.Since(start), processorMicros(large.pid)/1e6
	schemas := map[*server]int{&small.server: 1, &large.server: *tables / schemaSize}
	printHeading(fmt.Sprintf("%d connections to Tarn", connections))
	for _, w := range b.scaleWorkloads(schemas) {
		w.long = true
		results, err := b.inTurn(ctx, w, []*server{&small.server, &large.server})
		if err != nil {
			return err
		}
		printRow(fmt.Sprintf("%s, of %d", w.name, schemaSize), results[0], "")
		printRow(fmt.Sprintf("%s, of %d", w.name, *tables), results[1], "slower by "+spread("%.2fx", results[0].over(results[1])))
	}
	err = each(min(*tables, sweptTables)/schemaSize, func(n int) error { return large.checkListing(ctx, schemaName(n), schemaSize) })
	peak, peakErr := peakMebibytes(large.pid)
	fmt.Printf("%d tables, %d grants, %d users: ready in %.1f s, with %.1f s of processor time; peak resident memory %d MiB\n",
		*tables, *tables/tablesPerGrant, *tables/tablesPerUser, ready.Seconds(), spent, peak)
	return errors.Join(err, peakErr)
}

func (t *tarn) restart(ctx context.Context) error {
	err := t.replicas[0].Start(ctx)
	if err == nil {
		t.pid = t.replicas[0].PID()
		err = t.checkListing(ctx, readSchema, pageSize)
	}
	return err
}

// scaleWorkloads read about a thousand tables from all over a catalog again and again, or else any of its tables.
func (b *bench) scaleWorkloads(schemas map[*server]int) []workload {
	requests := func(count int, request func(n, schemas int) string) func(*server) []string {
		return func(s *server) (lines []string) {
			for n := range count {
				lines = append(lines, request(n, schemas[s]))
			}
			return lines
		}
	}
	const pages = schemaSize / pageSize
	return []workload{
		b.reading("Get one of 1000 tables", requests(schemaSize, func(n, schemas int) string { return tablePath(schemaName(n%schemas), tableName(n)) })),
		b.reading(fmt.Sprintf("List one of %d pages", pages), requests(pages, func(n, schemas int) string {
			return listingPath(schemaName(n*schemas/pages), pageSize)
		})),
		b.reading("Get any table", requests(unreadSample, func(_, schemas int) string {
			return tablePath(schemaName(rand.IntN(schemas)), tableName(rand.IntN(schemaSize)))
		})),
	}
}

func peakMebibytes(pid int) (peak int, _ error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, kibibytes, _ := strings.Cut(string(status), "VmHWM:")
	_, scanErr := fmt.Sscan(kibibytes, &peak)
	return peak >> 10, errors.Join(err, scanErr)
}
