package explorer

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"tarn/catalog/metrics"
)

const (
	maxPlotPoints = 100
	// A plot is a small chart, so its letters are larger.
	plotLabels, plotLetterWidth = 4, 17
	plottedItems                = 8
)

type shape int

const (
	asLine shape = iota
	asBars
	// asNamedBars gives each bar its label, cut to fit.
	asNamedBars
)

// plot is a small chart with a heading.
type plot struct {
	*chart
	Heading, Hint string
}

// plots gathers those that have something to draw.
type plots []plot

// addPlot takes a label and a value, which may be nil, from each of the last items.
func addPlot[T any](to *plots, heading, hint string, form shape, items []T, point func(T) (string, *float64)) {
	c, drawn := &chart{grid: &grid{}, Line: form == asLine, Y: 1}, false
	for _, item := range items[max(0, len(items)-maxPlotPoints):] {
		label, value := point(item)
		row := []*string{&label, nil}
		if value != nil {
			row[1], drawn = new(strconv.FormatFloat(*value, 'g', 12, 64)), true
		}
		c.Cells = append(c.Cells, row)
	}
	if !drawn {
		return
	}
	c.draw()
	every := (len(c.Marks) + plotLabels - 1) / plotLabels
	if form == asNamedBars {
		every = 1
	}
	for i := range c.Marks {
		// Of the marks that share a label, the middle one has it, so that it stays inside the drawing.
		if c.Marks[i].Label = ""; i%every == every/2 && i+every/2-1 <= len(c.Marks) {
			c.Marks[i].Label = shorten(every*int(plotRight-plotLeft)/len(c.Marks)/plotLetterWidth, *c.Cells[i][0])
		}
	}
	*to = append(*to, plot{c, heading, hint})
}

func floating(whole *int64) *float64 {
	if whole == nil {
		return nil
	}
	return new(float64(*whole))
}

func when(head metrics.Head) string {
	switch window := head.Window; {
	case window == metrics.Window{}:
		return head.Time.UTC().Format("2 Jan 15:04")
	case window.End-window.Start < (24 * time.Hour).Microseconds():
		return time.UnixMicro(window.Start).UTC().Format("2 Jan 15:04")
	default:
		return time.UnixMicro(window.Start).UTC().Format("2 Jan 2006")
	}
}

// series returns a column's profiles: one for each refresh, and one for each window of the first granularity.
func series(column string, profiles []*metrics.Profile) (refreshes, windows []*metrics.Profile) {
	for _, p := range profiles {
		switch {
		case p.Column != column:
		case p.Window == metrics.Window{}:
			refreshes = append(refreshes, p)
		case windows == nil || windows[0].Window.Granularity == p.Window.Granularity:
			windows = append(windows, p)
		}
	}
	return refreshes, windows
}

func over(value func(*metrics.Profile) *float64) func(*metrics.Profile) (string, *float64) {
	return func(p *metrics.Profile) (string, *float64) { return when(p.Head), value(p) }
}

func tablePlots(profiles []*metrics.Profile) (all plots) {
	refreshes, windows := series("", profiles)
	rows := over(func(p *metrics.Profile) *float64 { return floating(&p.Count) })
	addPlot(&all, "Rows", "at each refresh", asLine, refreshes, rows)
	unit, seconds := "seconds", 1.0
	for _, p := range refreshes {
		for name, size := range map[string]float64{"minutes": 60, "hours": 3600, "days": 86400} {
			if age := p.Freshness(); age != nil && *age >= 2*size && size > seconds {
				unit, seconds = name, size
			}
		}
	}
	addPlot(&all, "Freshness", unit+" since the rows last changed", asLine, refreshes, over(func(p *metrics.Profile) *float64 {
		if age := p.Freshness(); age != nil {
			return new(*age / seconds)
		}
		return nil
	}))
	if windows != nil {
		addPlot(&all, "Rows by window", "of "+windows[0].Window.Granularity, asBars, windows, rows)
	}
	return all
}

func columnPlots(column string, profiles []*metrics.Profile, drifts []*metrics.Drift) (all plots) {
	refreshes, windows := series(column, profiles)
	if column == "" || refreshes == nil {
		return nil
	}
	last, mean := refreshes[len(refreshes)-1], over(func(p *metrics.Profile) *float64 { return p.Mean })
	var steps []int
	for step := 1; step < len(last.Quantiles)-1; step++ {
		steps = append(steps, step)
	}
	addPlot(&all, "Percentiles", "from the 1st to the 99th", asLine, steps, func(step int) (string, *float64) { return fmt.Sprint(step, "%"), last.Quantile(step) })
	addPlot(&all, "Most frequent values", "in rows", asNamedBars, last.Items[:min(len(last.Items), plottedItems)],
		func(item metrics.Item) (string, *float64) { return item.Value, floating(&item.Count) })
	for _, kind := range [][2]string{{metrics.Consecutive, "since the refresh before"}, {metrics.Baseline, "from the baseline"}} {
		compared := slices.DeleteFunc(slices.Clone(drifts), func(d *metrics.Drift) bool {
			return d.Column != column || d.Kind != kind[0] || d.Window != metrics.Window{}
		})
		addPlot(&all, "Drift", kind[1]+", from 0 to 1", asLine, compared, func(d *metrics.Drift) (string, *float64) { return when(d.Head), d.Distance() })
	}
	addPlot(&all, "NULL", "in percent of the rows", asLine, refreshes, over((*metrics.Profile).PercentNull))
	addPlot(&all, "Mean", "at each refresh", asLine, refreshes, mean)
	addPlot(&all, "Distinct values", "at each refresh", asLine, refreshes, over(func(p *metrics.Profile) *float64 { return floating(p.Distinct) }))
	if windows != nil {
		addPlot(&all, "Mean by window", "of "+windows[0].Window.Granularity, asLine, windows, mean)
	}
	return all
}
