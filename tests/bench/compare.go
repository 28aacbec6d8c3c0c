package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// contender answers a query. NULL is the empty string.
type contender struct {
	name string
	ask  func(ctx context.Context, sql string) ([][]string, error)
}

// compare has all contenders answer each chosen query in turn. It prints the first one's time over each other's.
// A query that fails, or whose answers differ, is left out of the means, and fails the run at its end.
func compare(ctx context.Context, title string, queries []string, contenders ...contender) (failures error) {
	fmt.Printf("\n%s at scale %g, %s: medians of %d runs, and ratios with their quartiles\n", *suiteName, *scale, title, *runs)
	ratios := make([][]float64, len(contenders))
	for i, sql := range queries {
		if sql == "" || *numbers != "all" && !slices.Contains(strings.Split(*numbers, ","), strconv.Itoa(i+1)) {
			continue
		}
		times, err := race(ctx, *runs, func(run int) string { return varied(sql, run) }, contenders)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s, query %d: %w", title, i+1, err))
			continue
		}
		for j, ratio := range report(fmt.Sprint("Q", i+1), contenders, times) {
			ratios[j] = append(ratios[j], ratio)
		}
	}
	for j := 1; j < len(contenders) && ratios[j] != nil; j++ {
		mean := geometricMean(ratios[j])
		fmt.Printf("geometric mean of %d: %s takes %.2f times as long as %s (%.2f to %.2f), so is %.2f times as fast\n",
			len(ratios[j]), contenders[0].name, mean, contenders[j].name, slices.Min(ratios[j]), slices.Max(ratios[j]), 1/mean)
	}
	return failures
}

func geometricMean(samples []float64) float64 {
	var logs float64
	for _, sample := range samples {
		logs += math.Log(sample)
	}
	return math.Exp(logs / float64(len(samples)))
}

// race returns each contender's milliseconds in each run, if all answers agree.
func race(ctx context.Context, runs int, sqlOf func(run int) string, contenders []contender) ([][]float64, error) {
	times := make([][]float64, len(contenders))
	for run := range *warmUps + runs {
		var first [][]string
		sql := sqlOf(run)
		for i, side := range contenders {
			start := time.Now()
			rows, err := side.ask(ctx, sql)
			if took := time.Since(start).Seconds() * 1000; run >= *warmUps {
				times[i] = append(times[i], took)
			}
			switch {
			case err != nil:
				return nil, fmt.Errorf("%s: %w", side.name, err)
			case i == 0:
				first = rows
			case !sameRows(first, rows) && !sameRows(sorted(first), sorted(rows)): // ties may come in any order
				return nil, fmt.Errorf("in run %d, %s gives %.300s and %s %.300s", run, contenders[0].name, fmt.Sprint(first), side.name, fmt.Sprint(rows))
			}
		}
	}
	return times, nil
}

// report prints one line, and returns its ratios.
func report(label string, contenders []contender, times [][]float64) (medians []float64) {
	fmt.Printf("%-5s", label)
	for i, side := range contenders {
		ratios := make([]float64, len(times[i]))
		for run := range ratios {
			ratios[run] = times[0][run] / times[i][run]
		}
		medians = append(medians, quantile(ratios, 0.5))
		if fmt.Printf(" | %s %7.2f ms", side.name, quantile(times[i], 0.5)); i > 0 {
			fmt.Printf(" %.2f (%.2f to %.2f)", medians[i], quantile(ratios, 0.25), quantile(ratios, 0.75))
		}
	}
	fmt.Println()
	return medians
}

// quantile returns the sample at a share of the way from the least to the greatest.
func quantile(samples []float64, share float64) float64 {
	return slices.Sorted(slices.Values(samples))[int(share*float64(len(samples)-1)+0.5)]
}

func sameRows(a, b [][]string) bool {
	return slices.EqualFunc(a, b, func(a, b []string) bool { return slices.EqualFunc(a, b, sameValue) })
}

// sameValue allows for averages and quotients, which Tarn rounds to six places as Spark does.
func sameValue(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return a == b || errX == nil && errY == nil && math.Abs(x-y) <= 2e-6+1e-12*math.Abs(y)
}

func sorted(rows [][]string) [][]string {
	return slices.SortedFunc(slices.Values(rows), func(a, b []string) int {
		return slices.CompareFunc(a, b, func(a, b string) int {
			x, errX := strconv.ParseFloat(a, 64)
			y, errY := strconv.ParseFloat(b, 64)
			switch {
			case sameValue(a, b):
				return 0
			case errX == nil && errY == nil:
				return int(math.Copysign(1, x-y))
			}
			return strings.Compare(a, b)
		})
	})
}
