package monitor

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tarn/catalog/metrics"
)

// The arguments are the critical values of statistical tables.
func TestTailsMatchTheTables(t *testing.T) {
	for i, c := range []struct{ got, want float64 }{
		{chiSquaredTail(3.841, 1), 0.05}, {chiSquaredTail(9.210, 2), 0.01}, {chiSquaredTail(11.070, 5), 0.05}, {chiSquaredTail(124.342, 100), 0.05},
		{chiSquaredTail(1e9, 199), 0}, {kolmogorovTail(1.3581), 0.05}, {kolmogorovTail(1.6276), 0.01}, {kolmogorovTail(0.8276), 0.5}, {kolmogorovTail(0.18), 1},
	} {
		if !(math.Abs(c.got-c.want) < 1e-4) {
			t.Errorf("case %d: got %v, want %v", i, c.got, c.want)
		}
	}
}

func profileOf(sorted []float64) *metrics.Profile {
	p := &metrics.Profile{Count: int64(len(sorted)), Finite: int64(len(sorted))}
	for step := range metrics.Steps + 1 {
		p.Quantiles = append(p.Quantiles, sorted[max(0, (step*len(sorted)+metrics.Steps-1)/metrics.Steps-1)])
	}
	return p
}

func TestTheDistanceOfQuantilesIsWithinAStepOfTheSamples(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		sample := func() (values []float64) {
			shift, grain := random.Float64(), math.Pow(10, float64(random.IntN(4)))
			for range 1 + random.IntN(400) {
				values = append(values, math.Round((random.NormFloat64()+shift)*grain))
			}
			return slices.Sorted(slices.Values(values))
		}
		share := func(values []float64, x float64) float64 {
			below, _ := slices.BinarySearch(values, x+0.5)
			return float64(below) / float64(len(values))
		}
		a, b, exact := sample(), sample(), 0.0
		for _, x := range slices.Concat(a, b) {
			exact = max(exact, math.Abs(share(a, x)-share(b, x)))
		}
		if got := compare(metrics.Consecutive, profileOf(a), profileOf(b)).KolmogorovSmirnov.Statistic; math.Abs(got-exact) >= 1.0/metrics.Steps {
			t.Errorf("seed %d: got %v, and the samples give %v", seed, got, exact)
		}
		if same := compare(metrics.Consecutive, profileOf(a), profileOf(a)); *same.Distance() != 0 || *same.Stability != 0 || *same.Wasserstein != 0 {
			t.Errorf("seed %d: a sample differs from itself: %+v", seed, same)
		}
	}
}

func TestAValueThatOneSideMayHaveCutOffIsNotTakenForAbsent(t *testing.T) {
	all := &metrics.Profile{Count: 10, Distinct: new(int64(2)), Items: []metrics.Item{{Value: "a", Count: 6}, {Value: "b", Count: 4}}}
	some := &metrics.Profile{Count: 20, Distinct: new(int64(9)), Items: []metrics.Item{{Value: "a", Count: 8}, {Value: "c", Count: 5}}}
	if got, want := categories(all, some), [][2]float64{{6, 8}, {0, 5}, {4, 7}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
