package monitor

import (
	"maps"
	"math"
	"slices"
	"sort"

	"tarn/catalog/metrics"
)

// drifts compares each profile with the window before it or else with the previous refresh, and with the baseline.
func drifts(profiles, previous, baseline []*metrics.Profile) (all []*metrics.Drift) {
	// A window is found by its end.
	index := func(profiles []*metrics.Profile) map[metrics.Subject]*metrics.Profile {
		found := map[metrics.Subject]*metrics.Profile{}
		for _, profile := range profiles {
			key := profile.Subject
			key.Window.Start = 0
			found[key] = profile
		}
		return found
	}
	current, earlier, expected := index(profiles), index(previous), index(baseline)
	for _, profile := range profiles {
		key := metrics.Subject{Slice: profile.Slice, Column: profile.Column}
		before, reference := earlier[key], expected[key]
		if window := profile.Window; window.Granularity != "" {
			key.Window = metrics.Window{Granularity: window.Granularity, End: window.Start}
			before = current[key]
		}
		if before != nil {
			all = append(all, compare(metrics.Consecutive, profile, before))
		}
		if reference != nil {
			all = append(all, compare(metrics.Baseline, profile, reference))
		}
	}
	return all
}

func compare(kind string, p, other *metrics.Profile) *metrics.Drift {
	delta := func(now, then *float64) *float64 {
		if now == nil || then == nil {
			return nil
		}
		return fraction(*now - *then)
	}
	drift := &metrics.Drift{
		Head: p.Head, Kind: kind, OtherVersion: other.Version, OtherWindow: other.Window,
		Count: p.Count - other.Count, Mean: delta(p.Mean, other.Mean), PercentNull: delta(p.PercentNull(), other.PercentNull()),
		PercentZeros: delta(p.PercentZeros(), other.PercentZeros()), PercentDistinct: delta(p.PercentDistinct(), other.PercentDistinct()),
	}
	// A slice's text can come to read other columns, as with a star.
	drift.Uses = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Uses, other.Uses))))
	switch {
	case p.Quantiles != nil && other.Quantiles != nil:
		compareNumbers(drift, p, other)
	case p.Items != nil && other.Items != nil:
		compareItems(drift, p, other)
	}
	return drift
}

// shareUpTo is that of the finite values which are at most x, rounded down to a step.
func shareUpTo(p *metrics.Profile, x float64) float64 {
	return float64(sort.Search(metrics.Steps, func(i int) bool { return p.Quantiles[i+1] > x })) / metrics.Steps
}

func compareNumbers(drift *metrics.Drift, p, other *metrics.Profile) {
	const step = 1.0 / metrics.Steps
	var widest, moved, stability float64
	for _, x := range slices.Concat(p.Quantiles, other.Quantiles) {
		widest = max(widest, math.Abs(shareUpTo(p, x)-shareUpTo(other, x)))
	}
	for i := 1; i < metrics.Steps; i++ { // one outlier at either end would weigh as much as a whole step
		moved += math.Abs(p.Quantiles[i]-other.Quantiles[i]) / (metrics.Steps - 1)
	}
	var belowHere, belowThere float64
	for decile := 1; decile <= 10; decile++ {
		here, there := 1.0, 1.0
		if edge := other.Quantiles[decile*metrics.Steps/10]; decile < 10 {
			here, there = shareUpTo(p, edge), shareUpTo(other, edge)
		}
		a, b := max(here-belowHere, step/2), max(there-belowThere, step/2) // an empty bin would make it infinite
		stability, belowHere, belowThere = stability+(a-b)*math.Log(a/b), here, there
	}
	// With many rows, the rounding alone would be significant. So the test takes the least distance that the steps allow.
	n, m := float64(p.Finite), float64(other.Finite)
	drift.KolmogorovSmirnov = &metrics.Test{Statistic: widest, P: kolmogorovTail(max(0, widest-step) * math.Sqrt(n*m/(n+m)))}
	drift.Wasserstein, drift.Stability = fraction(moved), &stability
}

// kolmogorovTail is the chance that Kolmogorov's distribution exceeds x.
func kolmogorovTail(x float64) (chance float64) {
	if x < 0.18 { // the series is slow here, and its sum within 1e-15 of one
		return 1
	}
	for k, sign := 1.0, 2.0; k <= 30; k, sign = k+1, -sign {
		chance += sign * math.Exp(-2*k*k*x*x)
	}
	return min(1, chance)
}

// categories returns the counts that both profiles know, pair by pair, and last those of all other values.
func categories(p, other *metrics.Profile) (pairs [][2]float64) {
	sides, counts := [2]*metrics.Profile{p, other}, map[string][2]float64{}
	for side, profile := range sides {
		for _, item := range profile.Items {
			pair := counts[item.Value]
			pair[side] += float64(item.Count)
			counts[item.Value] = pair
		}
	}
	known := func(pair [2]float64, side int) bool {
		return pair[side] > 0 || int64(len(sides[side].Items)) == *sides[side].Distinct
	}
	rest := [2]float64{float64(p.Count), float64(other.Count)}
	for _, value := range slices.Sorted(maps.Keys(counts)) {
		if pair := counts[value]; known(pair, 0) && known(pair, 1) {
			pairs, rest = append(pairs, pair), [2]float64{rest[0] - pair[0], rest[1] - pair[1]}
		}
	}
	if rest[0]+rest[1] > 0 {
		pairs = append(pairs, rest)
	}
	return pairs
}

func compareItems(drift *metrics.Drift, p, other *metrics.Profile) {
	var chiSquared, variation, widest, divergence float64
	pairs, totals := categories(p, other), [2]float64{float64(p.Count), float64(other.Count)}
	for _, pair := range pairs {
		shares := [2]float64{pair[0] / totals[0], pair[1] / totals[1]}
		variation, widest = variation+math.Abs(shares[0]-shares[1])/2, max(widest, math.Abs(shares[0]-shares[1]))
		for side, share := range shares {
			expected := (pair[0] + pair[1]) * totals[side] / (totals[0] + totals[1])
			if chiSquared += (pair[side] - expected) * (pair[side] - expected) / expected; share > 0 {
				divergence += share / 2 * math.Log2(2*share/(shares[0]+shares[1]))
			}
		}
	}
	drift.ChiSquared = &metrics.Test{Statistic: chiSquared, P: chiSquaredTail(chiSquared, len(pairs)-1)}
	drift.TotalVariation, drift.LInfinity, drift.JensenShannon = &variation, &widest, fraction(math.Sqrt(max(0, divergence)))
}

// chiSquaredTail is the chance that the distribution with some degrees of freedom exceeds x. Each two degrees add a term.
func chiSquaredTail(x float64, degrees int) (chance float64) {
	if degrees == 0 || x <= 0 {
		return 1
	}
	half, power := x/2, 0.0
	if degrees%2 == 1 {
		chance, power = math.Erfc(math.Sqrt(half)), 0.5
	}
	for ; power < float64(degrees)/2; power++ {
		logFactorial, _ := math.Lgamma(power + 1)
		chance += math.Exp(power*math.Log(half) - half - logFactorial)
	}
	return min(1, chance)
}
