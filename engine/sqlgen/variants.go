package sqlgen

import (
	"fmt"
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/format"
)

// storedVariant is Parquet's group for a VARIANT that is not shredded.
const storedVariant = `STRUCT("value" BLOB, metadata BLOB)`

// storedType is the type as which a table's files give a column.
func storedType(t datatype.Type, table *format.Table) string {
	if table.ForeignVariants { // DuckDB's VARIANT holds a group of any shape, and each file may have its own
		return analyze.PhysicalWith(t, "VARIANT")
	}
	return analyze.PhysicalWith(t, storedVariant)
}

// FromStored converts a column of [ReadParquet] to what queries hold.
func FromStored(value string, column format.Column, table *format.Table) string {
	conversion := "tarn_variant_decode(%s)"
	if table.ForeignVariants {
		conversion = "CASE WHEN %s IS NOT NULL THEN tarn_variant_assemble(CAST(variant_to_parquet_variant(%[1]s) AS " + storedVariant + ")) END"
	}
	if value = eachVariant(value, column.Stored.Type, conversion); column.Type.Equal(column.Stored.Type) {
		return value
	}
	return Renamed(value, column.Type)
}

func toStored(value string, column format.Column) string {
	if !column.Type.Equal(column.Stored.Type) {
		value = Renamed(value, column.Stored.Type)
	}
	return eachVariant(value, column.Stored.Type,
		"invoke(lambda parts: CASE WHEN parts IS NOT NULL THEN {'value': parts[1], 'metadata': parts[2]} END, tarn_variant_encode(%s))")
}

// Shown gives the result of a [Query] with its variants as plain JSON.
func Shown(query string, columns []datatype.Field) string {
	if !datatype.Struct(columns...).Contains(datatype.KindVariant) {
		return query
	}
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = fmt.Sprintf("%s AS r%d", eachVariant(fmt.Sprint("r", i), column.Type, "tarn_variant_json(%s)"), i)
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM (" + query + ")"
}

// eachVariant puts every VARIANT in a value through a conversion, which is a format.
func eachVariant(value string, t datatype.Type, conversion string) string {
	switch {
	case t.Kind == datatype.KindVariant:
		return fmt.Sprintf(conversion, value)
	case !t.Contains(datatype.KindVariant):
		return value
	case t.Kind == datatype.KindArray:
		return fmt.Sprintf("list_transform(%s, lambda part: %s)", value, eachVariant("part", *t.Elem, conversion))
	case t.Kind == datatype.KindMap:
		entry := datatype.Struct(datatype.Field{Name: "key", Type: *t.Key}, datatype.Field{Name: "value", Type: *t.Elem})
		return "map_from_entries(" + eachVariant("map_entries("+value+")", datatype.Array(entry), conversion) + ")"
	}
	fields := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		fields[i] = analyze.PhysicalName(field.Name) + " := " + eachVariant(fmt.Sprintf("struct_extract_at(%s, %d)", value, i+1), field.Type, conversion)
	}
	return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN struct_pack(%s) END", value, strings.Join(fields, ", "))
}

// Verbatim is a column of scratch files, which keep variants as the text that queries hold.
func Verbatim(field datatype.Field) format.Column {
	stored := field
	stored.Type = field.Type.Replace(datatype.KindVariant, datatype.String)
	return format.Column{Field: field, Stored: stored}
}
