package explorer

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"tarn/catalog/datatype"
)

// The plot's edges, in the units of a drawing 1000 by 360.
const (
	plotLeft, plotRight, plotTop, plotBottom = 72.0, 984.0, 16.0, 320.0

	maxBars      = 100
	maxLabels    = 12
	letterWidth  = 7
	wantedTicks  = 4
	maxBarWidth  = 72
	largestValue = 1e300
)

// chart draws one number of each row, in the rows' order, over a label.
type chart struct {
	*grid
	Line bool
	// X and Y are columns. Y is -1 if none is a number.
	X, Y  int
	Ticks []tick
	Marks []chartMark
	Zero  float64
}

type tick struct {
	Y     float64
	Label string
}

// chartMark is a bar from Left and Top, or a point at X and Y. One that has no value is not Drawn.
type chartMark struct {
	X, Y, Left, Top, Width, Height float64
	Label, Title                   string
	Drawn                          bool
}

func chartResult(v *visit) (response, error) {
	s, err := v.keptResult("getStatementResult")
	if err != nil {
		return nil, err
	}
	rows, err := v.gridOf(s)
	if err != nil {
		return nil, err
	}
	c := suggestChart(rows)
	if x, err := strconv.Atoi(v.field("x")); err == nil && x >= 0 && x < len(s.Columns) {
		c.X, c.Line = x, v.field("shape") == "line"
	}
	if y, err := strconv.Atoi(v.field("y")); err == nil && y >= 0 && y < len(s.Columns) {
		c.Y = y
	}
	if c.Y >= 0 {
		c.draw()
	}
	return partial{"chart", c}, nil
}

// suggestChart takes the last number over the first column that is none, as a line if that is a time.
func suggestChart(rows *grid) *chart {
	c := &chart{grid: rows, Y: -1, X: max(0, slices.IndexFunc(rows.Columns, func(f datatype.Field) bool { return !f.Type.IsNumeric() }))}
	for i, column := range rows.Columns {
		if column.Type.IsNumeric() {
			c.Y, c.Line = i, rows.Columns[c.X].Type.IsDatetime() || len(rows.Cells) > maxBars
		}
	}
	return c
}

func (c *chart) draw() {
	rows := c.Cells
	if !c.Line {
		rows = rows[:min(len(rows), maxBars)]
	}
	var low, high float64
	for _, row := range rows {
		if value, ok := plottable(row[c.Y]); ok {
			low, high = min(low, value), max(high, value)
		}
	}
	step := roundStep((high - low) / wantedTicks)
	first, last := math.Floor(low/step), max(math.Ceil(high/step), math.Floor(low/step)+1)
	place := func(value float64) float64 { return plotBottom - (value/step-first)/(last-first)*(plotBottom-plotTop) }
	for n := first; n <= last; n++ {
		c.Ticks = append(c.Ticks, tick{place(n * step), tickLabel(n * step)})
	}
	c.Zero = place(0)
	slot, every := (plotRight-plotLeft)/float64(len(rows)), (len(rows)+maxLabels-1)/maxLabels
	for i, row := range rows {
		value, ok := plottable(row[c.Y])
		m := chartMark{X: plotLeft + (float64(i)+0.5)*slot, Y: place(value), Width: min(slot*0.7, maxBarWidth), Drawn: ok}
		m.Left, m.Top, m.Height = m.X-m.Width/2, min(m.Y, c.Zero), math.Abs(m.Y-c.Zero)
		if m.Title = shorten(200, orNull(row[c.X])) + ": " + shorten(200, orNull(row[c.Y])); i%every == 0 {
			m.Label = shorten(int(slot*float64(every)/letterWidth), orNull(row[c.X]))
		}
		c.Marks = append(c.Marks, m)
	}
}

// Path joins the points, with a gap at each row that has no value.
func (c *chart) Path() string {
	var path strings.Builder
	for i, m := range c.Marks {
		if m.Drawn && i > 0 && c.Marks[i-1].Drawn {
			fmt.Fprintf(&path, "L%.1f %.1f", m.X, m.Y)
		} else if m.Drawn {
			fmt.Fprintf(&path, "M%.1f %.1f", m.X, m.Y)
		}
	}
	return path.String()
}

func orNull(cell *string) string {
	if cell == nil {
		return "NULL"
	}
	return *cell
}

func plottable(cell *string) (float64, bool) {
	if value, err := strconv.ParseFloat(orNull(cell), 64); err == nil && math.Abs(value) <= largestValue {
		return value, true
	}
	return 0, false
}

// roundStep is the least of 1, 2 and 5 times a power of ten that reaches rough.
func roundStep(rough float64) float64 {
	if rough < 1/largestValue {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= rough {
			return factor * power
		}
	}
	return 10 * power
}

func tickLabel(value float64) string {
	if size := math.Abs(value); size >= 1e4 && size < 1e15 {
		scaled, prefix := humanize.ComputeSI(value)
		return humanize.Ftoa(scaled) + strings.Replace(prefix, "G", "B", 1)
	}
	return strconv.FormatFloat(value+0, 'g', 4, 64) // adding zero drops the sign of -0
}
