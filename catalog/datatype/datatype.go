// Package datatype owns the types of columns and values, which are Spark's, and their three spellings:
// SQL text, Spark's JSON (used by Delta and Unity Catalog) and Arrow.
package datatype

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Kind is a type without its parameters. The numeric kinds are in order of widening.
type Kind uint8

// The kinds of type.
const (
	KindNull Kind = iota
	KindBoolean
	KindByte
	KindShort
	KindInt
	KindLong
	KindDecimal
	KindFloat
	KindDouble
	KindString
	KindBinary
	KindDate
	KindTimestampNTZ
	KindTimestamp
	KindYearMonth
	KindDayTime
	KindArray
	KindMap
	KindStruct
	// KindVariant is held as JSON text inside queries, and in Parquet's binary encoding in files.
	KindVariant
	// KindCalendar is the type INTERVAL, which mixes months, days and time. It is held as text, and cannot be stored.
	KindCalendar
)

var spellings = [...]struct{ sql, json, api string }{
	KindNull:         {"void", "void", "NULL"},
	KindBoolean:      {"boolean", "boolean", "BOOLEAN"},
	KindByte:         {"tinyint", "byte", "BYTE"},
	KindShort:        {"smallint", "short", "SHORT"},
	KindInt:          {"int", "integer", "INT"},
	KindLong:         {"bigint", "long", "LONG"},
	KindDecimal:      {"decimal", "decimal", "DECIMAL"},
	KindFloat:        {"float", "float", "FLOAT"},
	KindDouble:       {"double", "double", "DOUBLE"},
	KindString:       {"string", "string", "STRING"},
	KindBinary:       {"binary", "binary", "BINARY"},
	KindDate:         {"date", "date", "DATE"},
	KindTimestampNTZ: {"timestamp_ntz", "timestamp_ntz", "TIMESTAMP_NTZ"},
	KindTimestamp:    {"timestamp", "timestamp", "TIMESTAMP"},
	KindYearMonth:    {"interval", "interval", "INTERVAL"},
	KindDayTime:      {"interval", "interval", "INTERVAL"},
	KindArray:        {"array", "array", "ARRAY"},
	KindMap:          {"map", "map", "MAP"},
	KindStruct:       {"struct", "struct", "STRUCT"},
	KindVariant:      {"variant", "variant", "VARIANT"},
	KindCalendar:     {"interval", "interval", "INTERVAL"},
}

// APIName is the kind's type_name in the REST APIs.
func (k Kind) APIName() string { return spellings[k].api }

// Unit is a field of an interval.
type Unit uint8

// The fields of intervals, largest first.
const (
	Year Unit = iota
	Month
	Day
	Hour
	Minute
	Second
)

func (u Unit) String() string {
	return [...]string{"year", "month", "day", "hour", "minute", "second"}[u]
}

// MaxPrecision is the most digits that a decimal holds.
const MaxPrecision = 38

// Type is the type of a column or value. It is immutable.
type Type struct {
	Kind             Kind
	Precision, Scale int
	// Length is n in VARCHAR(n) and CHAR(n); Padded marks the latter. They constrain stored columns only.
	Length int
	Padded bool
	// From and To are an interval's largest and smallest fields.
	From, To Unit
	// Elem is an array's element or a map's value.
	Key, Elem *Type
	Fields    []Field
}

// Field is a column, or a field of a struct.
type Field struct {
	Name    string
	Type    Type
	NotNull bool
	Comment string
}

// The types that have no parameters.
var (
	Null         = Type{Kind: KindNull}
	Boolean      = Type{Kind: KindBoolean}
	Byte         = Type{Kind: KindByte}
	Short        = Type{Kind: KindShort}
	Int          = Type{Kind: KindInt}
	Long         = Type{Kind: KindLong}
	Float        = Type{Kind: KindFloat}
	Double       = Type{Kind: KindDouble}
	String       = Type{Kind: KindString}
	Binary       = Type{Kind: KindBinary}
	Date         = Type{Kind: KindDate}
	TimestampNTZ = Type{Kind: KindTimestampNTZ}
	Timestamp    = Type{Kind: KindTimestamp}
	Variant      = Type{Kind: KindVariant}
	Calendar     = Type{Kind: KindCalendar}
)

// Decimal is DECIMAL(precision, scale).
func Decimal(precision, scale int) Type {
	return Type{Kind: KindDecimal, Precision: precision, Scale: scale}
}

// Interval is INTERVAL from TO to.
func Interval(from, to Unit) Type {
	if to <= Month {
		return Type{Kind: KindYearMonth, From: from, To: to}
	}
	return Type{Kind: KindDayTime, From: from, To: to}
}

// Array is ARRAY<elem>.
func Array(elem Type) Type { return Type{Kind: KindArray, Elem: &elem} }

// Map is MAP<key, value>.
func Map(key, value Type) Type { return Type{Kind: KindMap, Key: &key, Elem: &value} }

// Struct is STRUCT<fields>.
func Struct(fields ...Field) Type { return Type{Kind: KindStruct, Fields: fields} }

// IsIntegral reports whether t is one of TINYINT to BIGINT.
func (t Type) IsIntegral() bool { return t.Kind >= KindByte && t.Kind <= KindLong }

// IsFloating reports whether t is FLOAT or DOUBLE.
func (t Type) IsFloating() bool { return t.Kind == KindFloat || t.Kind == KindDouble }

// IsNumeric reports whether t is a number.
func (t Type) IsNumeric() bool { return t.Kind >= KindByte && t.Kind <= KindDouble }

// IsDatetime reports whether t is a date or a timestamp.
func (t Type) IsDatetime() bool { return t.Kind >= KindDate && t.Kind <= KindTimestamp }

// IsInterval reports whether t is an interval.
func (t Type) IsInterval() bool { return t.Kind == KindYearMonth || t.Kind == KindDayTime }

// IsNested reports whether t holds other types.
func (t Type) IsNested() bool { return t.Kind >= KindArray && t.Kind <= KindStruct }

// Children are the types directly inside t.
func (t Type) Children() []Type {
	var children []Type
	if t.Key != nil {
		children = append(children, *t.Key)
	}
	if t.Elem != nil {
		children = append(children, *t.Elem)
	}
	for _, field := range t.Fields {
		children = append(children, field.Type)
	}
	return children
}

// Contains reports whether t, or a type at any depth inside it, is of the given kind.
func (t Type) Contains(kind Kind) bool {
	return t.Kind == kind || slices.ContainsFunc(t.Children(), func(child Type) bool { return child.Contains(kind) })
}

// Equal reports whether values of t and other are alike. Constraints and comments do not count.
func (t Type) Equal(other Type) bool {
	return t.Kind == other.Kind && t.Precision == other.Precision && t.Scale == other.Scale &&
		t.From == other.From && t.To == other.To &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool { return a.Name == b.Name }) &&
		slices.EqualFunc(t.Children(), other.Children(), Type.Equal)
}

// Unconstrained is t without its length limit.
func (t Type) Unconstrained() Type {
	t.Length, t.Padded = 0, false
	return t
}

// String is t as SQL, in lowercase.
func (t Type) String() string {
	switch {
	case t.Kind == KindDecimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Padded:
		return fmt.Sprintf("char(%d)", t.Length)
	case t.Length > 0:
		return fmt.Sprintf("varchar(%d)", t.Length)
	case t.IsInterval() && t.From == t.To:
		return "interval " + t.From.String()
	case t.IsInterval():
		return fmt.Sprintf("interval %s to %s", t.From, t.To)
	case t.Kind == KindArray:
		return fmt.Sprintf("array<%s>", t.Elem)
	case t.Kind == KindMap:
		return fmt.Sprintf("map<%s,%s>", t.Key, t.Elem)
	case t.Kind == KindStruct:
		fields := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = QuoteName(field.Name) + ":" + field.Type.String()
		}
		return "struct<" + strings.Join(fields, ",") + ">"
	default:
		return spellings[t.Kind].sql
	}
}

// Upper is t as error messages spell it.
func (t Type) Upper() string {
	if t.Contains(KindStruct) {
		return t.String()
	}
	return strings.ToUpper(t.String())
}

// FieldsOf makes a field of one type for each name.
func FieldsOf(t Type, names ...string) []Field {
	fields := make([]Field, len(names))
	for i, name := range names {
		fields[i] = Field{Name: name, Type: t}
	}
	return fields
}

// FieldIndex finds a field without regard to case, or returns -1.
func FieldIndex(fields []Field, name string) int {
	return slices.IndexFunc(fields, func(field Field) bool { return strings.EqualFold(field.Name, name) })
}

var plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// QuoteName puts a name in backticks if SQL needs them.
func QuoteName(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return Backquote(name)
}

// Backquote quotes any name, so that generated SQL holds even if it is a keyword.
func Backquote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
