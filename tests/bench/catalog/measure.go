package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const connections = 64

// work is what one run got done, and how long that took.
type work struct {
	done float64
	took time.Duration
}

// usage is counted since the processes started.
type usage struct{ serverMicros, postgresMicros, statements, walBytes float64 }

// sample is one run's rate, and what each of its operations used.
type sample struct {
	rate float64
	usage
}

// measure runs some work on the servers with the given process ids.
func (b *bench) measure(ctx context.Context, pids []int, run func() (work, error)) (sample, error) {
	before, beforeErr := b.usage(ctx, pids)
	w, err := run()
	awaitIdle(pids)
	after, afterErr := b.usage(ctx, pids)
	if err == nil && w.done == 0 {
		err = errors.New("no request was answered")
	}
	return sample{w.done / w.took.Seconds(), usage{
		(after.serverMicros - before.serverMicros) / w.done, (after.postgresMicros - before.postgresMicros) / w.done,
		(after.statements - before.statements) / w.done, (after.walBytes - before.walBytes) / w.done,
	}}, errors.Join(beforeErr, err, afterErr)
}

func (b *bench) usage(ctx context.Context, pids []int) (u usage, _ error) {
	var backends string
	err := b.postgres.Admin.QueryRowContext(ctx, `
		SELECT (SELECT sum(calls) FROM pg_stat_statements(false) WHERE userid <> current_user::regrole)::float8,
			(pg_current_wal_insert_lsn() - '0/0')::float8,
			(SELECT string_agg(pid::text, ' ') FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND backend_type <> 'autovacuum worker')`,
	).Scan(&u.statements, &u.walBytes, &backends)
	for backend := range strings.FieldsSeq(backends) {
		pid, _ := strconv.Atoi(backend) // Postgres printed it
		u.postgresMicros += processorMicros(pid)
	}
	u.serverMicros = processorMicros(pids...)
	return u, err
}

// processorMicros is the processor time that the processes' threads have had.
func processorMicros(pids ...int) (micros float64) {
	for _, pid := range pids {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid)) // fails only for a malformed pattern
		for _, thread := range threads {
			var nanos float64
			content, _ := os.ReadFile(thread) // one that has just ended counts nothing
			_, _ = fmt.Sscan(string(content), &nanos)
			micros += nanos / 1000
		}
	}
	return micros
}

// awaitIdle keeps a server's backlog, or its compiler, from running in the next one's time.
func awaitIdle(pids []int) {
	const step, steps = 50 * time.Millisecond, 40
	for range steps {
		before := processorMicros(pids...)
		if time.Sleep(step); processorMicros(pids...)-before < float64(step.Microseconds())/10 {
			return
		}
	}
}

//go:embed requests.lua
var wrkScript []byte

// hammer has wrk repeat requests, which are lines for requests.lua. Any failed request is an error.
func (b *bench) hammer(ctx context.Context, s server, clients int, length time.Duration, requests []string) (w work, _ error) {
	dir, err := os.MkdirTemp(b.dir, "wrk-")
	if err != nil {
		return w, err
	}
	defer os.RemoveAll(dir)
	script, list := filepath.Join(dir, "requests.lua"), filepath.Join(dir, "requests")
	if err := errors.Join(os.WriteFile(script, wrkScript, 0o600), os.WriteFile(list, []byte(strings.Join(requests, "\n")), 0o600)); err != nil {
		return w, err
	}
	output, err := exec.CommandContext(ctx, "wrk", "--threads", "1", "--connections", strconv.Itoa(clients), "--timeout", "60",
		"--duration", strconv.Itoa(max(int(length.Seconds()), 1)), "--script", script,
		"--header", "Authorization: Bearer "+s.Token, "--header", "Content-Type: application/json", s.URL, "--", list).CombinedOutput()
	if err != nil {
		return w, fmt.Errorf("run wrk (apt-get install wrk): %w: %s", err, output)
	}
	var micros, failures int
	_, totals, _ := strings.Cut(string(output), "totals ")
	if _, err := fmt.Sscan(totals, &w.done, &micros, &failures); err != nil || failures > 0 {
		return w, fmt.Errorf("requests such as %s failed on %s:\n%s", requests[0], s.name, output)
	}
	if w.took = time.Duration(micros) * time.Microsecond; s.peer { // so few are answered that those still under way matter
		w.done += float64(clients) / 2
	}
	return w, nil
}

// series holds a sample from each round.
type series []sample

func (s series) median(of func(sample) float64) float64 {
	values := make([]float64, len(s))
	for i, each := range s {
		values[i] = of(each)
	}
	return median(values)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// spread is the median, the least and the greatest.
func spread(verb string, values []float64) string {
	return fmt.Sprintf(verb+" ("+verb+" to "+verb+")", median(values), slices.Min(values), slices.Max(values))
}

// over compares the rates round by round.
func (s series) over(other series) []float64 {
	ratios := make([]float64, len(s))
	for i := range s {
		ratios[i] = s[i].rate / other[i].rate
	}
	return ratios
}

const columnHeads = "per second   server µs  Postgres µs  statements  WAL bytes"

// printRow prints medians under columnHeads. All but the rate are for one operation.
func printRow(label string, s series, note string) {
	fmt.Printf("%-46s %10.0f %11.1f %12.1f %11.2f %10.0f  %s\n", label, s.median(func(s sample) float64 { return s.rate }),
		s.median(func(s sample) float64 { return s.serverMicros }), s.median(func(s sample) float64 { return s.postgresMicros }),
		s.median(func(s sample) float64 { return s.statements }), s.median(func(s sample) float64 { return s.walBytes }), note)
}

func printHeading(title string) {
	fmt.Printf("\n%s; medians of %d rounds\n%46s %s\n", title, *rounds, "", columnHeads)
}
