//go:build stores

package faults_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"
)

const (
	soakRounds        = 60
	roundsPerWorkload = 4
	soakCacheMiB      = 1
	// window is a third of the rounds. The first fills caches, and lets the first results expire.
	window    = soakRounds / 3
	tolerance = 1.1
)

var (
	soakTime  = flag.Duration("soak", time.Hour, "how long to soak; results last 15 minutes, so they are level only in a long run")
	soakPause = flag.Duration("pause", 250*time.Millisecond, "how long each client of a soak waits between two steps, on average")
)

func TestSoak(t *testing.T) {
	c := newCluster(t, "--cache-size", fmt.Sprint(soakCacheMiB, "MiB"), "--query-history-retention", "10m", "--upkeep-interval", "1m")
	w, began := c.newWorkload(*soakPause), time.Now()
	var requests []float64
	samples := make([][]float64, len(gauges))
	for round := 1; round <= soakRounds; round++ {
		must(t, w.round(func() { time.Sleep(time.Until(began.Add(*soakTime * time.Duration(round) / soakRounds))) }))
		answered, _ := c.answers.soFar()
		requests = append(requests, float64(len(answered)))
		var latest []float64
		for i, g := range gauges {
			latest = append(latest, g.read(c))
			samples[i] = append(samples[i], latest[i])
		}
		t.Logf("round %d, %d requests: %.1f", round, len(answered), latest)
		if round%roundsPerWorkload == 0 {
			w = w.next()
		}
	}
	w.stopUpkeep()
	if _, byClass := c.answers.soFar(); c.answers.disturbed() > 0 {
		t.Errorf("requests failed without a fault: %v", byClass)
	}
	for i, g := range gauges {
		report, verdict, unit := t.Logf, "level", ""
		early, late, level := g.judge(samples[i], requests)
		if !level {
			report, verdict = t.Errorf, "RISING"
		}
		if g.grows {
			unit = " per request"
		}
		report("%-6s %9.1f, then %9.1f: %s%s", verdict, early, late, g.name, unit)
	}
}

// judge compares the last window with the one before: by their medians, or by their growth per request.
func (g gauge) judge(samples, requests []float64) (early, late float64, level bool) {
	measure := func(from, to int) float64 {
		if g.grows {
			return (samples[to-1] - samples[from-1]) / (requests[to-1] - requests[from-1])
		}
		return slices.Sorted(slices.Values(samples[from:to]))[window/2]
	}
	early, late = measure(window, 2*window), measure(2*window, 3*window)
	return early, late, late <= max(early*tolerance, g.bound)+g.slack
}

func TestTheVerdictTellsALeakFromAFullCache(t *testing.T) {
	series := func(at func(round float64) float64) (samples []float64) {
		for round := range soakRounds {
			samples = append(samples, at(float64(round)))
		}
		return samples
	}
	linear := series(func(round float64) float64 { return 100 + 2*round })
	for _, test := range []struct {
		name         string
		samples      []float64
		grows, level bool
	}{
		{"a cache that fills", series(func(round float64) float64 { return 10 * min(round, window) }), false, true},
		{"a leak", linear, false, false},
		{"a log", linear, true, true},
		{"a log whose records grow", series(func(round float64) float64 { return round * round }), true, false},
	} {
		if early, late, level := (gauge{grows: test.grows, slack: 1}).judge(test.samples, linear); level != test.level {
			t.Errorf("%s: from %v to %v, level is %v", test.name, early, late, level)
		}
	}
}
