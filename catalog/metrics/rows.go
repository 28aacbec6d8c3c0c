package metrics

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tarn/catalog/datatype"
)

func fields(t datatype.Type, names string) []datatype.Field {
	return datatype.FieldsOf(t, strings.Fields(names)...)
}

var (
	windowType  = datatype.Struct(fields(datatype.Timestamp, "start end")...)
	testType    = datatype.Struct(fields(datatype.Double, "statistic pvalue")...)
	headColumns = slices.Concat(
		fields(datatype.Long, "refresh_id"), fields(datatype.Timestamp, "refresh_time"), fields(datatype.Long, "table_version"),
		fields(windowType, "window"), fields(datatype.String, "granularity slice_key slice_value column_name data_type"))
)

// ProfileColumns are those of [Profile.Row].
var ProfileColumns = slices.Concat(headColumns,
	fields(datatype.Long, "count num_nulls distinct_count num_zeros num_nan"),
	fields(datatype.Double, "percent_null percent_distinct percent_zeros percent_nan avg stddev min median max"),
	fields(datatype.Array(datatype.Double), "quantiles"),
	fields(datatype.Long, "min_len"), fields(datatype.Double, "avg_len"), fields(datatype.Long, "max_len"),
	fields(datatype.Array(datatype.Struct(slices.Concat(fields(datatype.String, "item"), fields(datatype.Long, "count"))...)), "frequent_items"),
	fields(datatype.Timestamp, "min_time max_time last_modified"), fields(datatype.Double, "freshness_seconds"))

// DriftColumns are those of [Drift.Row].
var DriftColumns = slices.Concat(headColumns,
	fields(datatype.String, "drift_type"), fields(datatype.Long, "table_version_cmp"), fields(windowType, "window_cmp"),
	fields(datatype.Long, "count_delta"), fields(datatype.Double, "avg_delta percent_null_delta percent_zeros_delta percent_distinct_delta"),
	fields(testType, "ks_test"), fields(datatype.Double, "wasserstein_distance population_stability_index"),
	fields(testType, "chi_squared_test"), fields(datatype.Double, "tv_distance l_infinity_distance js_distance"))

func value[T any](pointer *T) any {
	if pointer == nil {
		return nil
	}
	return *pointer
}

func moment(microseconds *int64) any {
	if microseconds == nil {
		return nil
	}
	return time.UnixMicro(*microseconds)
}

func list[T any](items []T, convert func(T) any) any {
	if items == nil {
		return nil
	}
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = convert(item)
	}
	return values
}

func (w Window) value() any {
	if w.Granularity == "" {
		return nil
	}
	return []any{moment(&w.Start), moment(&w.End)}
}

func (t *Test) value() any {
	if t == nil {
		return nil
	}
	return []any{t.Statistic, t.P}
}

func (h *Head) row(more ...any) []any {
	var sliced any
	if h.Slice.Key != "" && !h.Slice.Null {
		sliced = h.Slice.Value
	}
	return append([]any{
		h.Refresh, h.Time, value(h.Version), h.Window.value(), datatype.NullIfEmpty(h.Window.Granularity),
		datatype.NullIfEmpty(h.Slice.Key), sliced, cmp.Or(h.Column, WholeTable), datatype.NullIfEmpty(h.Type),
	}, more...)
}

// Row is as [datatype.RowWriter.Add] takes it.
func (p *Profile) Row() []any {
	return p.row(p.Count, value(p.Nulls), value(p.Distinct), value(p.Zeros), value(p.NaNs),
		value(p.PercentNull()), value(p.PercentDistinct()), value(p.PercentZeros()), value(percent(p.NaNs, p.rows())),
		value(p.Mean), value(p.Deviation), value(p.Quantile(0)), value(p.Quantile(Steps/2)), value(p.Quantile(Steps)),
		list(p.Quantiles, func(q float64) any { return q }), value(p.MinLength), value(p.MeanLength), value(p.MaxLength),
		list(p.Items, func(item Item) any { return []any{item.Value, item.Count} }),
		moment(p.Earliest), moment(p.Latest), moment(p.Modified), value(p.Freshness()))
}

// Row is as [datatype.RowWriter.Add] takes it.
func (d *Drift) Row() []any {
	return d.row(d.Kind, value(d.OtherVersion), d.OtherWindow.value(),
		d.Count, value(d.Mean), value(d.PercentNull), value(d.PercentZeros), value(d.PercentDistinct),
		d.KolmogorovSmirnov.value(), value(d.Wasserstein), value(d.Stability),
		d.ChiSquared.value(), value(d.TotalVariation), value(d.LInfinity), value(d.JensenShannon))
}
