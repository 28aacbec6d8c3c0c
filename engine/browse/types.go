package browse

import (
	"slices"
	"strings"

	"tarn/catalog/datatype"
)

// Type is a SQL type as JDBC and ODBC describe it. What does not apply to it is nil.
type Type struct {
	Name string
	// Code is its number in both.
	Code int
	// Size and Scale count digits or characters.
	Size, Scale, Radix any
	// Prefix and Suffix enclose a literal.
	Prefix, Suffix any
	Parameters     []string
}

// IsText reports whether the type's values are strings.
func (t Type) IsText() bool { return t.Prefix == "'" }

// Types is in the order of their codes, as both ask.
var Types = []Type{
	{Name: "TINYINT", Code: -6, Size: 3, Scale: 0, Radix: 10},
	{Name: "BIGINT", Code: -5, Size: 19, Scale: 0, Radix: 10},
	{Name: "BINARY", Code: -3, Prefix: "X'", Suffix: "'"},
	{Name: "CHAR", Code: 1, Prefix: "'", Suffix: "'", Parameters: []string{"length"}},
	{Name: "DECIMAL", Code: 3, Size: datatype.MaxPrecision, Scale: datatype.MaxPrecision, Radix: 10, Parameters: []string{"precision", "scale"}},
	{Name: "INT", Code: 4, Size: 10, Scale: 0, Radix: 10},
	{Name: "SMALLINT", Code: 5, Size: 5, Scale: 0, Radix: 10},
	{Name: "FLOAT", Code: 6, Size: 7, Radix: 10},
	{Name: "DOUBLE", Code: 8, Size: 15, Radix: 10},
	{Name: "STRING", Code: 12, Prefix: "'", Suffix: "'"},
	{Name: "VARCHAR", Code: 12, Prefix: "'", Suffix: "'", Parameters: []string{"length"}},
	{Name: "BOOLEAN", Code: 16, Size: 1},
	{Name: "DATE", Code: 91, Size: 10, Prefix: "DATE '", Suffix: "'"},
	{Name: "TIMESTAMP", Code: 93, Size: 26, Scale: 6, Prefix: "TIMESTAMP '", Suffix: "'"},
	{Name: "TIMESTAMP_NTZ", Code: 93, Size: 26, Scale: 6, Prefix: "TIMESTAMP_NTZ '", Suffix: "'"},
	{Name: "MAP", Code: 2000},
	{Name: "STRUCT", Code: 2002},
	{Name: "ARRAY", Code: 2003},
}

// TypeOf describes a column's type.
func TypeOf(t datatype.Type) Type {
	const other = 1111
	described := Type{Name: t.Upper(), Code: other}
	if end := strings.IndexAny(described.Name, "(<"); end >= 0 {
		described.Name = described.Name[:end]
	}
	if i := slices.IndexFunc(Types, func(known Type) bool { return known.Name == described.Name }); i >= 0 {
		described = Types[i]
	}
	if t.Kind == datatype.KindDecimal {
		described.Size, described.Scale = t.Precision, t.Scale
	} else if t.Length > 0 {
		described.Size = t.Length
	}
	return described
}
