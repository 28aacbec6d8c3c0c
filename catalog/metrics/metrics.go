// Package metrics owns what a monitor records: the rows of its two metric tables, and their columns.
//
// Package monitor computes them, and package metastore keeps them and decides who sees which.
package metrics

import (
	"cmp"
	"time"
)

// WholeTable stands in a metric table for the column of a row that is about all of them.
const WholeTable = ":table"

// Steps is the number of equal parts into which quantiles cut a column's values.
const Steps = 100

// The things that a profile can be compared with.
const (
	Consecutive = "CONSECUTIVE"
	Baseline    = "BASELINE"
)

// Window is a span of event time, in microseconds since 1970. The zero value is all time.
type Window struct {
	Granularity string `json:"granularity"`
	Start       int64  `json:"start"`
	End         int64  `json:"end"`
}

// Slice is the rows for which an expression has one value. The zero value is all rows.
type Slice struct {
	Key   string `json:"key"`
	Value string `json:"value,omitempty"`
	Null  bool   `json:"null,omitempty"`
}

// Subject is what a row is about. Column is empty for the whole table.
type Subject struct {
	Window Window `json:"window,omitzero"`
	Slice  Slice  `json:"slice,omitzero"`
	Column string `json:"column,omitempty"`
}

// Head is what both kinds of row begin with.
type Head struct {
	Refresh int64     `json:"refresh"`
	Time    time.Time `json:"time"`
	// Version is nil for a table that keeps none.
	Version *int64 `json:"version,omitempty"`
	Subject
	Type string `json:"type,omitempty"`
	// Uses holds the folded names of the columns whose values the row tells of. Retired is set once one has been renamed or dropped.
	Uses    []string `json:"-"`
	Retired bool     `json:"-"`
}

// Profile describes some rows of a table, or their values in one column. What does not apply is nil.
type Profile struct {
	Head
	// Count is of the values that are not NULL, or of the rows.
	Count    int64  `json:"count"`
	Nulls    *int64 `json:"nulls,omitempty"`
	Distinct *int64 `json:"distinct,omitempty"`
	Zeros    *int64 `json:"zeros,omitempty"`
	NaNs     *int64 `json:"nans,omitempty"`
	// These are of the finite values. Quantiles go from the least to the greatest, in [Steps].
	Finite    int64     `json:"finite,omitempty"`
	Mean      *float64  `json:"mean,omitempty"`
	Deviation *float64  `json:"deviation,omitempty"`
	Quantiles []float64 `json:"quantiles,omitempty"`

	MinLength  *int64   `json:"min_length,omitempty"`
	MeanLength *float64 `json:"mean_length,omitempty"`
	MaxLength  *int64   `json:"max_length,omitempty"`
	// Items are the most frequent values, most frequent first.
	Items []Item `json:"items,omitempty"`
	// These are in microseconds since 1970.
	Earliest *int64 `json:"earliest,omitempty"`
	Latest   *int64 `json:"latest,omitempty"`
	Modified *int64 `json:"modified,omitempty"`
}

// Item is a value, and how often it occurs.
type Item struct {
	Value string `json:"value"`
	Count int64  `json:"count"`
}

func percent(part *int64, whole int64) *float64 {
	if part == nil || whole == 0 {
		return nil
	}
	return new(100 * float64(*part) / float64(whole))
}

func (p *Profile) rows() int64 { return p.Count + *cmp.Or(p.Nulls, new(int64)) }

// PercentNull is of all rows.
func (p *Profile) PercentNull() *float64 { return percent(p.Nulls, p.rows()) }

// PercentZeros is of all rows.
func (p *Profile) PercentZeros() *float64 { return percent(p.Zeros, p.rows()) }

// PercentDistinct is of the values that are not NULL.
func (p *Profile) PercentDistinct() *float64 { return percent(p.Distinct, p.Count) }

// Quantile is the least value with at least step hundredths of all at or below it.
func (p *Profile) Quantile(step int) *float64 {
	if p.Quantiles == nil {
		return nil
	}
	return &p.Quantiles[step]
}

// Freshness is the seconds from the last change of the table's rows to the refresh.
func (p *Profile) Freshness() *float64 {
	if p.Modified == nil {
		return nil
	}
	return new(max(0, float64(p.Time.UnixMicro()-*p.Modified)/1e6))
}

// Drift compares a profile with an earlier one, or with the baseline's. Each delta is the later less the other.
type Drift struct {
	Head
	Kind         string `json:"kind"`
	OtherVersion *int64 `json:"other_version,omitempty"`
	OtherWindow  Window `json:"other_window,omitzero"`

	Count           int64    `json:"count"`
	Mean            *float64 `json:"mean,omitempty"`
	PercentNull     *float64 `json:"percent_null,omitempty"`
	PercentZeros    *float64 `json:"percent_zeros,omitempty"`
	PercentDistinct *float64 `json:"percent_distinct,omitempty"`

	// These are for numbers.
	KolmogorovSmirnov *Test    `json:"ks,omitempty"`
	Wasserstein       *float64 `json:"wasserstein,omitempty"`
	Stability         *float64 `json:"psi,omitempty"`
	// These are for strings and booleans.
	ChiSquared     *Test    `json:"chi_squared,omitempty"`
	TotalVariation *float64 `json:"tv,omitempty"`
	LInfinity      *float64 `json:"l_infinity,omitempty"`
	JensenShannon  *float64 `json:"js,omitempty"`
}

// Test is of the hypothesis that two sets of values have one distribution.
type Test struct {
	Statistic float64 `json:"statistic"`
	P         float64 `json:"p"`
}

// Distance is the largest share by which two distributions differ: over a range for numbers, and over a set for others.
func (d *Drift) Distance() *float64 {
	if d.KolmogorovSmirnov != nil {
		return &d.KolmogorovSmirnov.Statistic
	}
	return d.TotalVariation
}
