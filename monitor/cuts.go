package monitor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/catalog/metrics"
	"tarn/internal/errs"
)

const (
	// Only the latest windows are profiled, and only the most frequent values of a slicing expression.
	maxWindows     = 100
	maxSliceValues = 100
	// maxValueLength bounds a value that is recorded, in characters.
	maxValueLength = 200
)

// granularity is a length of windows: a fixed one, or a unit of the calendar.
type granularity struct {
	seconds      int
	unit         string
	months, days int
}

var granularities = map[string]granularity{
	"5 minutes": {seconds: 300}, "30 minutes": {seconds: 1800}, "1 hour": {seconds: 3600}, "1 day": {unit: "DAY", days: 1},
	"1 week": {unit: "WEEK", days: 7}, "1 month": {unit: "MONTH", months: 1}, "1 year": {unit: "YEAR", months: 12},
}

// startSQL gives the start of a timestamp's window, in microseconds.
func (g granularity) startSQL(timestamp string) string {
	if g.unit != "" {
		return fmt.Sprintf("unix_micros(date_trunc('%s', %s))", g.unit, timestamp)
	}
	return fmt.Sprintf("unix_micros(%[1]s) - pmod(unix_micros(%[1]s), %[2]d000000L)", timestamp, g.seconds)
}

func windowAt(name string, start int64) metrics.Window {
	g := granularities[name]
	end := time.UnixMicro(start).UTC().AddDate(0, g.months, g.days).Add(time.Duration(g.seconds) * time.Second)
	return metrics.Window{Granularity: name, Start: start, End: end.UnixMicro()}
}

// cut is one way to part a table's rows: by the windows of a granularity, by the values of an expression, by both or by neither.
type cut struct {
	granularity, slice string
	// start and value are the SQL of a row's two keys. They are empty where the cut has no such key.
	start, value string
	uses         []string
}

// cutsOf checks a monitor's settings against the table. The first cut is the whole table.
func (p *profiler) cutsOf(ctx context.Context, settings catalog.MonitorSettings) ([]cut, error) {
	cuts := []cut{{}}
	for _, slice := range settings.Slices {
		uses, err := p.Inputs(ctx, slice)
		if err != nil {
			return nil, err
		}
		// The mark keeps NULL apart, and a join can match it.
		value := fmt.Sprintf("coalesce('=' || left(CAST((%s\n) AS STRING), %d), '')", slice, maxValueLength)
		cuts = append(cuts, cut{slice: slice, value: value, uses: uses})
	}
	at := datatype.FieldIndex(p.Columns, settings.TimestampColumn)
	if settings.TimestampColumn != "" && (at < 0 || !p.Columns[at].Type.IsDatetime()) {
		return nil, errs.Invalidf("MONITOR_INVALID_TIMESTAMP", "%s has no DATE or TIMESTAMP column %s that the monitor's owner sees unmasked.",
			p.Name.SQL(), datatype.QuoteName(settings.TimestampColumn))
	}
	timeless := slices.Clone(cuts)
	for _, name := range settings.Granularities {
		g, known := granularities[name]
		if !known {
			return nil, errs.BadValuef("The granularity %.50q is not one of %s.", name, strings.Join(slices.Sorted(maps.Keys(granularities)), ", "))
		}
		for _, c := range timeless {
			c.granularity, c.start = name, g.startSQL("CAST("+datatype.Backquote(p.Columns[at].Name)+" AS TIMESTAMP)")
			c.uses = append(slices.Clip(c.uses), catalog.Fold(p.Columns[at].Name))
			cuts = append(cuts, c)
		}
	}
	return cuts, nil
}

// source returns a function that gives a cut's rows as SQL: its keys as w and s, and the given columns as c0, c1 and so on.
func (p *profiler) source(ctx context.Context, c cut) (func(...datatype.Field) string, error) {
	table, start, value, conditions := p.Name.SQL(), "0L", "''", "true"
	if c.start != "" {
		first := "NULL"
		err := p.Query(ctx, fmt.Sprintf("SELECT min(w) FROM (SELECT DISTINCT %s AS w FROM %s ORDER BY w DESC NULLS LAST LIMIT %d)", c.start, table, maxWindows),
			func(row []any) error {
				if row[0] != nil {
					first = fmt.Sprint(row[0])
				}
				return nil
			})
		if start, conditions = c.start, "w >= "+first; err != nil {
			return nil, err
		}
	}
	if c.value != "" {
		value = c.value
		values := fmt.Sprintf("(SELECT %s AS s FROM %s) GROUP BY s", value, table)
		err := p.Query(ctx, "SELECT count(*) FROM (SELECT s FROM "+values+")", func(row []any) error {
			if row[0].(int64) > maxSliceValues {
				conditions += fmt.Sprintf(" AND s IN (SELECT s FROM %s ORDER BY count(*) DESC, s LIMIT %d)", values, maxSliceValues)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return func(columns ...datatype.Field) string {
		list := start + " AS w, " + value + " AS s"
		for i, column := range columns {
			list += fmt.Sprintf(", %s AS c%d", datatype.Backquote(column.Name), i)
		}
		return fmt.Sprintf("(SELECT * FROM (SELECT %s FROM %s) WHERE %s)", list, table, conditions)
	}, nil
}

// subject reads a result's first two values, w and s.
func (c cut) subject(row []any, column string) metrics.Subject {
	subject := metrics.Subject{Column: column}
	if c.start != "" {
		subject.Window = windowAt(c.granularity, row[0].(int64))
	}
	if c.value != "" {
		value, given := strings.CutPrefix(row[1].(string), "=")
		subject.Slice = metrics.Slice{Key: c.slice, Value: value, Null: !given}
	}
	return subject
}
