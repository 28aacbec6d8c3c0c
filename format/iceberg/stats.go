package iceberg

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/apache/iceberg-go"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/format"
)

const (
	metricsProperty       = "write.metadata.metrics.default"
	columnMetricsProperty = "write.metadata.metrics.column."
	defaultMetrics        = "truncate(16)"
	// measuredColumns is how many have metrics unless the table's properties say which.
	measuredColumns = 100
)

// measure keeps of what a file's writer saw as much as the table's properties ask for.
func (s *Snapshot) measure(observed func(path []string) (format.ColumnStats, bool)) map[int]Measured {
	columns, properties := map[int]Measured{}, s.properties()
	var collect func(fields []iceberg.NestedField, path []string)
	collect = func(fields []iceberg.NestedField, path []string) {
		for _, field := range fields {
			path := append(path[:len(path):len(path)], field.Name)
			if inner, ok := field.Type.(*iceberg.StructType); ok {
				collect(inner.FieldList, path)
				continue
			}
			mode := cmp.Or(properties[columnMetricsProperty+strings.Join(path, ".")], properties[metricsProperty])
			if mode == "" && len(columns) < measuredColumns {
				mode = defaultMetrics
			}
			if stats, ok := observed(path); ok && children(field.Type) == nil && mode != "" && !strings.EqualFold(mode, "none") {
				columns[field.ID] = measured(stats, nearestType(field.Type), strings.ToLower(mode))
			}
		}
	}
	collect(s.schema.Fields(), nil)
	return columns
}

func measured(stats format.ColumnStats, t datatype.Type, mode string) Measured {
	column, length := Measured{Nulls: &stats.Nulls}, 0
	if _, err := fmt.Sscanf(mode, "truncate(%d)", &length); err != nil && mode != "full" || !stats.Bounded || t.Kind == datatype.KindBinary {
		return column
	}
	low, lowErr := scalar.Parse(stats.Min, t)
	high, highErr := scalar.Parse(stats.Max, t)
	if lowErr != nil || highErr != nil {
		return column
	}
	if column.Min, column.Max = low, high; t.Kind == datatype.KindString && length > 0 {
		characters := []rune(stats.Min)
		column.Min, column.Max = string(characters[:min(length, len(characters))]), shortUpperBound(stats.Max, length)
	}
	return column
}

// shortUpperBound has at most length characters, and is not below text. It is nil if there is no such string.
func shortUpperBound(text string, length int) any {
	characters := []rune(text)
	if len(characters) <= length {
		return text
	}
	for last := length - 1; last >= 0; last-- {
		if utf8.ValidRune(characters[last] + 1) {
			return string(append(characters[:last], characters[last]+1))
		}
	}
	return nil
}
