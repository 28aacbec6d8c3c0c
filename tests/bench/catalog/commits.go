package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	writers       = 16
	longHistory   = 10_000
	historyRounds = 9
)

// head is the newest version of a table that a writer knows of.
type head struct{ version, snapshot, millis int64 }

// committed is a table as an outside engine writes it.
type committed interface {
	load(context.Context) (head, error)
	// commit appends a file. It fails with errConflict unless base is the newest version.
	commit(ctx context.Context, base head) (head, error)
	// check requires the table to hold exactly so many commits, in one line.
	check(ctx context.Context, count int) error
}

type creator func(ctx context.Context, s *server, name string) (committed, error)

func commitWorkloads() []workload {
	iceberg := func(ctx context.Context, s *server, name string) (committed, error) {
		return s.createIceberg(ctx, name)
	}
	delta := func(ctx context.Context, s *server, name string) (committed, error) {
		return createDelta(ctx, s.Client, writeSchema, name)
	}
	return []workload{
		committing("Iceberg commit, own tables", iceberg, writers, *commits),
		committing("Iceberg commit, one table", iceberg, 1, *commits/4),
		committing("Delta commit, own tables", delta, writers, *commits),
		committing("Delta commit, one table", delta, 1, *commits/4),
	}
}

// committing is a fixed number of commits to new tables, so that no server's tables grow longer than another's.
func committing(name string, create creator, tableCount, perWriter int) workload {
	return workload{name: name, warm: tableCount == 1, prepare: func(ctx context.Context, s *server, _ time.Duration) (trial, error) {
		targets, first := make([]committed, tableCount), s.created
		s.created += tableCount
		err := each(tableCount, func(n int) (err error) {
			targets[n], err = create(ctx, s, tableName(first+n))
			return err
		})
		return trial{
			run: func() (work, error) {
				start := time.Now()
				err := each(writers, func(n int) error { return write(ctx, targets[n%tableCount], perWriter) })
				return work{float64(writers * perWriter), time.Since(start)}, err
			},
			check: func() error {
				return each(tableCount, func(n int) error { return targets[n].check(ctx, writers*perWriter/tableCount) })
			},
		}, err
	}}
}

// write makes count commits. After losing a race, it loads the table and tries again at once.
func write(ctx context.Context, table committed, count int) error {
	base, err := table.load(ctx)
	for err == nil && count > 0 {
		if base, err = table.commit(ctx, base); errors.Is(err, errConflict) {
			base, err = table.load(ctx)
		} else {
			count--
		}
	}
	return err
}

// timeLongHistory times one writer's commits to an Iceberg table with many snapshots. Each answer holds them all.
func timeLongHistory(ctx context.Context, servers []*server) error {
	const step = 2500 // snapshots that fit into one request to the peer
	millis := make([][]float64, len(servers))
	for i, s := range servers {
		table, err := s.createIceberg(ctx, "long_history")
		var base head
		for err == nil && base.version < longHistory {
			base, err = table.append(ctx, base, step)
		}
		for round := 0; err == nil && round < historyRounds; round++ {
			start := time.Now()
			base, err = table.commit(ctx, base)
			millis[i] = append(millis[i], time.Since(start).Seconds()*1000)
		}
		if err == nil {
			err = table.check(ctx, longHistory+historyRounds)
		}
		if err != nil {
			return fmt.Errorf("a long history on %s: %w", s.name, err)
		}
		awaitIdle([]int{s.pid})
	}
	fmt.Printf("\nOne more commit to an Iceberg table with %d snapshots; medians of %d\n", longHistory, historyRounds)
	for i, s := range servers {
		fmt.Printf("%-14s %s ms, %.1fx Tarn's\n", s.name, spread("%.0f", millis[i]), median(millis[i])/median(millis[0]))
	}
	return nil
}
