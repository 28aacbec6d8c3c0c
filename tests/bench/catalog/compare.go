package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// workload prepares one run on a server, which is not timed. Reads take the given time, and commits as long as they need.
type workload struct {
	name    string
	prepare func(context.Context, *server, time.Duration) (trial, error)
	// warm is set if the workload before it has run the same code.
	warm bool
	// long is set if a run must span several garbage collections of a large heap.
	long bool
}

// longer is how many times as long such runs are, and the peer's.
const longer = 2

// trial is a run, and the check of what it left behind.
type trial struct {
	run   func() (work, error)
	check func() error
}

// compare runs the reads and commits on Tarn and its peer.
func (b *bench) compare(ctx context.Context) (err error) {
	t, err := b.startTarn(ctx, "compared")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.stop()) }()
	servers := []*server{&t.server}
	if *withPeer {
		u, err := b.startUnity(ctx)
		if err != nil {
			return err
		}
		defer u.stop()
		servers = append(servers, &u.server)
	}
	var workloads []workload
	if chosen("reads") {
		if workloads, err = b.readWorkloads(ctx, servers); err != nil {
			return err
		}
	}
	if chosen("commits") {
		workloads = append(workloads, commitWorkloads()...)
	}
	printHeading(fmt.Sprintf("%d connections or %d writers", connections, writers))
	health, err := b.inTurn(ctx, b.reading("", func(*server) []string { return []string{"/healthz"} }), servers[:1])
	if err != nil {
		return err
	}
	printRow("/healthz, Tarn", health[0], "")
	for _, w := range workloads {
		results, err := b.inTurn(ctx, w, servers)
		if err != nil {
			return err
		}
		printRow(w.name+", Tarn", results[0], "share of /healthz "+spread("%.3f", results[0].over(health[0])))
		for i, peer := range servers[1:] {
			printRow(w.name+", "+peer.name, results[i+1], "Tarn is faster by "+spread("%.1fx", results[0].over(results[i+1])))
		}
	}
	if chosen("commits") {
		return timeLongHistory(ctx, servers)
	}
	return nil
}

// inTurn warms each server up, and then gives each a run in every round.
func (b *bench) inTurn(ctx context.Context, w workload, servers []*server) ([]series, error) {
	for _, s := range servers {
		length := time.Second
		if s.peer {
			length = *warmUp
		}
		for end := time.Now().Add(length); !w.warm && time.Now().Before(end); {
			if _, err := b.try(ctx, w, s, length); err != nil {
				return nil, err
			}
		}
	}
	results := make([]series, len(servers))
	for range *rounds {
		for i, s := range servers {
			length := time.Duration(*seconds) * time.Second
			if s.peer || w.long {
				length *= longer
			}
			result, err := b.try(ctx, w, s, length)
			if err != nil {
				return nil, err
			}
			results[i] = append(results[i], result)
		}
	}
	return results, nil
}

func (b *bench) try(ctx context.Context, w workload, s *server, length time.Duration) (result sample, _ error) {
	t, err := w.prepare(ctx, s, length)
	if err == nil {
		result, err = b.measure(ctx, []int{s.pid}, t.run)
	}
	if err == nil && t.check != nil {
		err = t.check()
	}
	if err != nil {
		return result, fmt.Errorf("%s on %s: %w", w.name, s.name, err)
	}
	return result, nil
}
