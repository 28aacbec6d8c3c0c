package analyze

import (
	"fmt"
	"strings"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

var physicalNames = map[datatype.Kind]string{
	datatype.KindNull: "INTEGER", datatype.KindBoolean: "BOOLEAN", datatype.KindByte: "TINYINT", datatype.KindShort: "SMALLINT",
	datatype.KindInt: "INTEGER", datatype.KindLong: "BIGINT", datatype.KindFloat: "FLOAT", datatype.KindDouble: "DOUBLE",
	datatype.KindString: "VARCHAR", datatype.KindBinary: "BLOB", datatype.KindDate: "DATE",
	datatype.KindTimestampNTZ: "TIMESTAMP", datatype.KindTimestamp: "TIMESTAMPTZ",
	datatype.KindYearMonth: "INTEGER", datatype.KindDayTime: "BIGINT", datatype.KindCalendar: "VARCHAR",
}

// Physical is the DuckDB type that holds t. Inside a query a decimal keeps its scale, but may have any
// precision that fits its values.
func Physical(t datatype.Type) string { return PhysicalWith(t, "VARCHAR") }

// PhysicalWith is [Physical] with another type for each VARIANT.
func PhysicalWith(t datatype.Type, variant string) string {
	switch t.Kind {
	case datatype.KindVariant:
		return variant
	case datatype.KindDecimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case datatype.KindArray:
		return PhysicalWith(*t.Elem, variant) + "[]"
	case datatype.KindMap:
		return "MAP(" + PhysicalWith(*t.Key, variant) + ", " + PhysicalWith(*t.Elem, variant) + ")"
	case datatype.KindStruct:
		fields := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = PhysicalName(field.Name) + " " + PhysicalWith(field.Type, variant)
		}
		return "STRUCT(" + strings.Join(fields, ", ") + ")"
	}
	return physicalNames[t.Kind]
}

// PhysicalName quotes the name of a field or stored column. Files need the real name.
func PhysicalName(name string) string {
	if name == "" || strings.ContainsRune(name, 0) {
		panic(errs.Invalidf("INVALID_NAME", "A field's name cannot be empty or contain NUL."))
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
