package monitor

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/catalog/metrics"
	"tarn/engine"
	"tarn/internal/errs"
	"tarn/metastore"
)

const (
	maxProfiles = 50_000
	maxItems    = 100
	// columnsPerScan bounds the aggregates in one query.
	columnsPerScan = 50
)

// profiler gathers the profiles of one version of a table. All its statistics are exact, and all its queries can spill to disk.
type profiler struct {
	*engine.Examination
	cuts []cut
	head metrics.Head
	// modified is when the rows last changed, and change stands for the commit that did it.
	modified *int64
	change   string

	profiles  []*metrics.Profile
	bySubject map[metrics.Subject]*metrics.Profile
}

func newProfiler(ctx context.Context, e *engine.Engine, call *metastore.Call, name catalog.Name, settings catalog.MonitorSettings) (p *profiler, err error) {
	p = &profiler{bySubject: map[metrics.Subject]*metrics.Profile{}}
	if p.Examination, err = e.Examine(ctx, call, name); err != nil {
		return nil, err
	}
	if p.cuts, err = p.cutsOf(ctx, settings); err != nil {
		return nil, err
	}
	return p, p.date(ctx)
}

// profile returns that of the whole table first.
func (p *profiler) profile(ctx context.Context) ([]*metrics.Profile, error) {
	for _, c := range p.cuts {
		first := len(p.profiles)
		source, err := p.source(ctx, c)
		if err != nil {
			return nil, err
		}
		for from := 0; from == 0 || from < len(p.Columns); from += columnsPerScan {
			if err := p.aggregate(ctx, c, source, p.Columns[from:min(from+columnsPerScan, len(p.Columns))]); err != nil {
				return nil, err
			}
		}
		filled := map[string]bool{}
		for _, profile := range p.profiles[first:] {
			filled[profile.Column] = filled[profile.Column] || profile.Count > 0
		}
		for _, column := range p.Columns {
			if !filled[column.Name] {
				continue
			}
			if err := p.distribute(ctx, c, source(column), column); err != nil {
				return nil, err
			}
		}
	}
	p.profiles[0].Modified = p.modified
	return p.profiles, nil
}

// of returns the profile that a result's row is about. A zero column stands for the whole table.
func (p *profiler) of(c cut, row []any, column datatype.Field) *metrics.Profile {
	subject := c.subject(row, column.Name)
	if p.bySubject[subject] == nil {
		profile := &metrics.Profile{Head: p.head}
		if profile.Subject, profile.Uses = subject, c.uses; column.Name != "" {
			profile.Type, profile.Uses = column.Type.String(), append(slices.Clip(c.uses), catalog.Fold(column.Name))
		}
		p.bySubject[subject], p.profiles = profile, append(p.profiles, profile)
	}
	return p.bySubject[subject]
}

// measure is an aggregate of the column $, and where it goes.
type measure struct {
	sql  string
	into func(*metrics.Profile, any)
}

const (
	// NaN is greater than all numbers.
	isFinite = "abs(CAST($ AS DOUBLE)) <= 1.7976931348623157E308"
	finite   = "CASE WHEN " + isFinite + " THEN CAST($ AS DOUBLE) END"
)

func whole(value any) *int64 {
	if number, present := value.(int64); present {
		return &number
	}
	return nil
}

// fraction is nil where a sum has overflowed.
func fraction(value any) *float64 {
	if number, present := value.(float64); present && !math.IsNaN(number) && !math.IsInf(number, 0) {
		return &number
	}
	return nil
}

func lengths(function string) []measure {
	length := "(CAST(CASE WHEN $ IS NOT NULL THEN " + function + "($) END AS BIGINT))"
	return []measure{
		{"min" + length, func(p *metrics.Profile, v any) { p.MinLength = whole(v) }},
		{"avg" + length, func(p *metrics.Profile, v any) { p.MeanLength = fraction(v) }},
		{"max" + length, func(p *metrics.Profile, v any) { p.MaxLength = whole(v) }},
	}
}

func measuresOf(t datatype.Type) []measure {
	all := []measure{
		{"count($)", func(p *metrics.Profile, v any) {
			if p.Count = v.(int64); p.Count == 0 {
				p.Distinct = new(int64)
			}
		}},
		{"count(*) - count($)", func(p *metrics.Profile, v any) { p.Nulls = whole(v) }},
	}
	switch {
	case t.IsNumeric():
		return append(all,
			measure{"avg(" + finite + ")", func(p *metrics.Profile, v any) { p.Mean = fraction(v) }},
			measure{"stddev_samp(" + finite + ")", func(p *metrics.Profile, v any) { p.Deviation = fraction(v) }},
			measure{"count(CASE WHEN $ = 0 THEN 1 END)", func(p *metrics.Profile, v any) { p.Zeros = whole(v) }},
			measure{"count(CASE WHEN isnan(CAST($ AS DOUBLE)) THEN 1 END)", func(p *metrics.Profile, v any) { p.NaNs = whole(v) }})
	case t.IsDatetime():
		return append(all,
			measure{"unix_micros(CAST(min($) AS TIMESTAMP))", func(p *metrics.Profile, v any) { p.Earliest = whole(v) }},
			measure{"unix_micros(CAST(max($) AS TIMESTAMP))", func(p *metrics.Profile, v any) { p.Latest = whole(v) }})
	case t.Kind == datatype.KindString || t.Kind == datatype.KindBinary:
		return append(all, lengths("length")...)
	case t.Kind == datatype.KindArray || t.Kind == datatype.KindMap:
		return append(all, lengths("size")...)
	}
	return all
}

// aggregate takes all that one pass over some columns can tell.
func (p *profiler) aggregate(ctx context.Context, c cut, source func(...datatype.Field) string, columns []datatype.Field) error {
	list, grouping := "w, s, count(*)", " GROUP BY w, s ORDER BY w, s"
	if c.start == "" && c.value == "" { // an empty table has a profile too
		list, grouping = "0, 0, count(*)", ""
	}
	for i, column := range columns {
		for _, m := range measuresOf(column.Type) {
			list += ", " + strings.ReplaceAll(m.sql, "$", fmt.Sprint("c", i))
		}
	}
	return p.Query(ctx, "SELECT "+list+" FROM "+source(columns...)+grouping, func(row []any) error {
		values := row[3:]
		p.of(c, row, datatype.Field{}).Count = row[2].(int64)
		for _, column := range columns {
			profile := p.of(c, row, column)
			for _, m := range measuresOf(column.Type) {
				m.into(profile, values[0])
				values = values[1:]
			}
		}
		if len(p.profiles) > maxProfiles {
			return errs.Limitf("A refresh may record %d profiles: one for each column, window and slice. Use fewer slices or granularities.", maxProfiles)
		}
		return nil
	})
}

// distribute counts each of a column's values, for what only their distribution tells.
func (p *profiler) distribute(ctx context.Context, c cut, source string, column datatype.Field) error {
	counted := "(SELECT w, s, c0, count(*) AS n FROM " + source + " WHERE c0 IS NOT NULL GROUP BY w, s, c0)"
	var (
		sql  string
		take func(*metrics.Profile, []any)
	)
	switch t := column.Type; {
	case t.IsNumeric():
		sql, take = fmt.Sprintf(quantilesSQL, strings.ReplaceAll(isFinite, "$", "c0"), counted, metrics.Steps), takeQuantiles
	case t.Kind == datatype.KindString || t.Kind == datatype.KindBoolean:
		sql = fmt.Sprintf(itemsSQL, counted, maxValueLength, maxItems)
		take = func(profile *metrics.Profile, row []any) {
			profile.Items = append(profile.Items, metrics.Item{Value: row[0].(string), Count: row[1].(int64)})
		}
	case t.IsDatetime():
		sql, take = "SELECT w, s, count(*) FROM "+counted+" GROUP BY w, s", func(*metrics.Profile, []any) {}
	default:
		return nil
	}
	return p.Query(ctx, sql, func(row []any) error {
		if profile := p.bySubject[c.subject(row, column.Name)]; profile != nil { // a slice that draws random numbers may have others now
			profile.Distinct = whole(row[2])
			take(profile, row[3:])
		}
		return nil
	})
}

// quantilesSQL keeps the first and last values, and each at which the running count passes a step.
const quantilesSQL = `
	SELECT w, s, distinct_values, CAST(c0 AS DOUBLE), weight, below, total FROM (
		SELECT *, count(*) OVER (PARTITION BY w, s) AS distinct_values, sum(weight) OVER (PARTITION BY w, s) AS total,
			sum(weight) OVER (PARTITION BY w, s ORDER BY c0 ROWS UNBOUNDED PRECEDING) AS below
		FROM (SELECT *, CASE WHEN %s THEN n ELSE 0L END AS weight FROM %s))
	WHERE below = weight OR below * %[3]d DIV greatest(total, 1) > (below - weight) * %[3]d DIV greatest(total, 1)
	ORDER BY w, s, c0`

func takeQuantiles(profile *metrics.Profile, row []any) {
	weight, below, total := row[1].(int64), row[2].(int64), row[3].(int64)
	profile.Finite = total
	for weight > 0 && int64(len(profile.Quantiles))*total <= below*metrics.Steps {
		profile.Quantiles = append(profile.Quantiles, row[0].(float64))
	}
}

const itemsSQL = `
	SELECT w, s, distinct_values, left(CAST(c0 AS STRING), %[2]d), n FROM (
		SELECT *, count(*) OVER (PARTITION BY w, s) AS distinct_values, row_number() OVER (PARTITION BY w, s ORDER BY n DESC, c0) AS place FROM %[1]s)
	WHERE place <= %[3]d ORDER BY w, s, place`
