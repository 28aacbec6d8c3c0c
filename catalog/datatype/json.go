package datatype

import (
	"encoding/json"
	"fmt"
	"sync"

	"tarn/internal/errs"
)

// LengthKey is where a field's metadata has VARCHAR(n) or CHAR(n), which Spark stores as a string.
const LengthKey = "__CHAR_VARCHAR_TYPE_STRING"

type nestedJSON struct {
	Type              string  `json:"type"`
	ElementType       *Type   `json:"elementType,omitempty"`
	ContainsNull      bool    `json:"containsNull,omitempty"`
	KeyType           *Type   `json:"keyType,omitempty"`
	ValueType         *Type   `json:"valueType,omitempty"`
	ValueContainsNull bool    `json:"valueContainsNull,omitempty"`
	Fields            []Field `json:"fields,omitzero"`
}

type fieldJSON struct {
	Name     string         `json:"name"`
	Type     *Type          `json:"type"`
	Nullable *bool          `json:"nullable"`
	Metadata map[string]any `json:"metadata"`
}

// MarshalJSON writes Spark's form of t.
func (t Type) MarshalJSON() ([]byte, error) {
	name := spellings[t.Kind].json
	switch t.Kind {
	case KindArray:
		return json.Marshal(nestedJSON{Type: name, ElementType: t.Elem, ContainsNull: true})
	case KindMap:
		return json.Marshal(nestedJSON{Type: name, KeyType: t.Key, ValueType: t.Elem, ValueContainsNull: true})
	case KindStruct:
		return json.Marshal(nestedJSON{Type: name, Fields: append([]Field{}, t.Fields...)})
	case KindDecimal, KindYearMonth, KindDayTime:
		name = t.String()
	case KindCalendar:
		return nil, UnknownType(name)
	}
	return json.Marshal(name)
}

// UnmarshalJSON reads Spark's form of a type.
func (t *Type) UnmarshalJSON(data []byte) (err error) {
	var name string
	if json.Unmarshal(data, &name) == nil {
		*t, err = named(name)
		return err
	}
	if jsonDepth(data) > maxJSONDepth {
		return errs.Limitf("A type is nested too deeply.")
	}
	var nested nestedJSON
	if err := json.Unmarshal(data, &nested); err != nil {
		return err
	}
	switch {
	case nested.Type == "array" && nested.ElementType != nil:
		*t = Array(*nested.ElementType)
	case nested.Type == "map" && nested.KeyType != nil && nested.ValueType != nil:
		*t = Map(*nested.KeyType, *nested.ValueType)
	case nested.Type == "struct":
		*t = Struct(nested.Fields...)
	default:
		return UnknownType(nested.Type)
	}
	return nil
}

// Each level of a type decodes its own text again, so depth multiplies the work.
const maxJSONDepth = 128

func jsonDepth(valid []byte) (deepest int) {
	for i, depth, quoted := 0, 0, false; i < len(valid); i++ {
		switch char := valid[i]; {
		case char == '\\':
			i++
		case char == '"':
			quoted = !quoted
		case quoted:
		case char == '{' || char == '[':
			depth++
			deepest = max(deepest, depth)
		case char == '}' || char == ']':
			depth--
		}
	}
	return deepest
}

// fixedNames has the types whose names hold no number.
var fixedNames = sync.OnceValue(func() map[string]Type {
	types := map[string]Type{}
	for kind, spelling := range spellings {
		if t := (Type{Kind: Kind(kind)}); t.Kind != KindDecimal && t.Kind <= KindTimestamp || t.Kind == KindVariant {
			types[spelling.json] = t
		}
	}
	for from := Year; from <= Second; from++ {
		for to := from; to <= Second && (from > Month || to <= Month); to++ {
			types[Interval(from, to).String()] = Interval(from, to)
		}
	}
	return types
})

func named(name string) (Type, error) {
	if t, ok := fixedNames()[name]; ok {
		return t, nil
	}
	var first, second int
	scans := func(format string, targets ...any) bool {
		_, err := fmt.Sscanf(name, format, targets...)
		return err == nil
	}
	switch {
	case scans("decimal(%d,%d)", &first, &second):
		return CheckedDecimal(first, second)
	case scans("varchar(%d)", &first) && first > 0:
		return Type{Kind: KindString, Length: first}, nil
	case scans("char(%d)", &first) && first > 0:
		return Type{Kind: KindString, Length: first, Padded: true}, nil
	}
	return Type{}, UnknownType(name)
}

// CheckedDecimal is [Decimal] for parameters that came from outside.
func CheckedDecimal(precision, scale int) (Type, error) {
	if precision < 1 || precision > MaxPrecision || scale < 0 || scale > precision {
		return Type{}, errs.Invalidf("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
			"DECIMAL(%d,%d) is not valid: the precision must be 1 to %d, and the scale 0 to the precision.",
			precision, scale, MaxPrecision)
	}
	return Decimal(precision, scale), nil
}

// UnknownType refuses a type by name.
func UnknownType(name string) *errs.Error {
	return errs.New(errs.Unsupported, "UNSUPPORTED_DATATYPE", "The data type %q is not supported.", name)
}

// MarshalJSON writes Spark's form of f.
func (f Field) MarshalJSON() ([]byte, error) {
	metadata := map[string]any{}
	if f.Comment != "" {
		metadata["comment"] = f.Comment
	}
	if f.Type.Length > 0 {
		metadata[LengthKey] = f.Type.String()
	}
	return json.Marshal(fieldJSON{Name: f.Name, Type: &f.Type, Nullable: new(!f.NotNull), Metadata: metadata})
}

// UnmarshalJSON reads Spark's form of a field.
func (f *Field) UnmarshalJSON(data []byte) (err error) {
	var wire fieldJSON
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	if wire.Type == nil {
		return errs.BadValuef("The field %q has no type.", wire.Name)
	}
	comment, _ := wire.Metadata["comment"].(string)
	*f = Field{Name: wire.Name, Type: *wire.Type, NotNull: wire.Nullable != nil && !*wire.Nullable, Comment: comment}
	if limited, ok := wire.Metadata[LengthKey].(string); ok && f.Type.Kind == KindString {
		f.Type, err = named(limited)
	}
	return err
}
