package format

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// HasNanos reports whether a column of [Footers.Schemas] has a timestamp in nanoseconds at any depth.
func HasNanos(column arrow.Field) bool {
	switch t := column.Type.(type) {
	case *arrow.TimestampType:
		return t.Unit == arrow.Nanosecond
	case arrow.NestedType:
		return slices.ContainsFunc(t.Fields(), HasNanos)
	}
	return false
}

// int96AsMicros gives INT96 the unit in which the engine reads it. Its years reach far beyond those of 64 bits of nanoseconds.
func int96AsMicros(fields ...arrow.Field) []arrow.Field {
	for i, field := range fields {
		switch t := field.Type.(type) {
		case *arrow.MapType:
			entry := int96AsMicros(t.KeyField(), t.ItemField())
			fields[i].Type = arrow.MapOfFields(entry[0], entry[1])
		case *arrow.ListType:
			fields[i].Type = arrow.ListOfField(int96AsMicros(t.ElemField())[0])
		case *arrow.StructType:
			fields[i].Type = arrow.StructOf(int96AsMicros(t.Fields()...)...)
		case *arrow.TimestampType:
			if t == arrow.FixedWidthTypes.Timestamp_ns { // pqarrow makes a type of its own for every other timestamp
				fields[i].Type = arrow.FixedWidthTypes.Timestamp_us
			}
		}
	}
	return fields
}
