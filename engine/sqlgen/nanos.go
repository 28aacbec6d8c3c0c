package sqlgen

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/format"
)

// ReadNanoParquet is [ReadParquet] for files without field ids, of which some columns have timestamps in nanoseconds.
// It cuts those to microseconds, as a clock would. DuckDB's cast rounds, and so moves the last instant of a day into the next.
func ReadNanoParquet(files []string, table *format.Table, nanos []arrow.Field) string {
	var replaced []string
	relation := readParquet(files, table, 0, func(name string, column format.Column) string {
		readAs, cut := cutNanos(name, column.Stored.Type, fieldNamed(nanos, column.Stored.Name))
		if cut != name {
			replaced = append(replaced, cut+" AS "+name)
		}
		return fmt.Sprintf("{name: %s, type: %s, default_value: NULL}", Text(name), Text(readAs))
	})
	if replaced == nil {
		return relation
	}
	return fmt.Sprintf("(SELECT * REPLACE (%s), file_index FROM %s)", strings.Join(replaced, ", "), relation)
}

func fieldNamed(fields []arrow.Field, name string) arrow.Field {
	if i := slices.IndexFunc(fields, func(field arrow.Field) bool { return strings.EqualFold(field.Name, name) }); i >= 0 {
		return fields[i]
	}
	return arrow.Field{}
}

// cutNanos gives the type as which to read a stored value without rounding, and the expression that then makes it a t.
func cutNanos(value string, t datatype.Type, stored arrow.Field) (readAs, cut string) {
	if !format.HasNanos(stored) {
		return analyze.Physical(t), value
	}
	switch from := stored.Type.(type) {
	case *arrow.MapType:
		keyAs, key := cutNanos("struct_extract_at(part, 1)", *t.Key, from.KeyField())
		itemAs, item := cutNanos("struct_extract_at(part, 2)", *t.Elem, from.ItemField())
		return fmt.Sprintf("MAP(%s, %s)", keyAs, itemAs),
			fmt.Sprintf("map_from_entries(list_transform(map_entries(%s), lambda part: struct_pack(key := %s, value := %s)))", value, key, item)
	case arrow.ListLikeType:
		readAs, cut = cutNanos("part", *t.Elem, from.ElemField())
		return readAs + "[]", fmt.Sprintf("list_transform(%s, lambda part: %s)", value, cut)
	case *arrow.StructType:
		types, values := make([]string, len(t.Fields)), make([]string, len(t.Fields))
		for i, field := range t.Fields {
			readAs, cut = cutNanos(fmt.Sprintf("struct_extract_at(%s, %d)", value, i+1), field.Type, fieldNamed(from.Fields(), field.Name))
			types[i], values[i] = analyze.PhysicalName(field.Name)+" "+readAs, analyze.PhysicalName(field.Name)+" := "+cut
		}
		return "STRUCT(" + strings.Join(types, ", ") + ")", fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN struct_pack(%s) END", value, strings.Join(values, ", "))
	}
	readAs, build := "TIMESTAMP_NS", "make_timestamp"
	if stored.Type.(*arrow.TimestampType).TimeZone != "" {
		readAs = "TIMESTAMPTZ_NS"
	}
	if t.Kind == datatype.KindTimestamp {
		build = "make_timestamptz"
	}
	// DuckDB takes the two extremes, which are pandas' Timestamp.max and min, for infinities.
	return readAs, fmt.Sprintf("%[1]s(CASE %[2]s WHEN CAST('infinity' AS %[3]s) THEN %[4]d WHEN CAST('-infinity' AS %[3]s) THEN %[5]d "+
		"ELSE epoch_ns(%[2]s) // 1000 - CAST(epoch_ns(%[2]s) %% 1000 < 0 AS BIGINT) END)", build, value, readAs, math.MaxInt64/1000, math.MinInt64/1000-1)
}
