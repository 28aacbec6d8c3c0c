// Package shape owns the types of values that are only spelled, in JSON, CSV or XML: which type holds all that
// were seen, and whether a type holds one exactly.
//
// Start at [Shape]. It serves schema_of_json, read_files and tarn load, which differ only in their [Rules].
package shape

import (
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
)

// Shape is what has been seen at one place in some records.
type Shape struct {
	Seen Kinds
	// Whole and Scale are the most digits before and after the point.
	Whole, Scale int      `json:",omitempty"`
	Element      *Shape   `json:",omitempty"`
	Fields       []*Field `json:",omitempty"`

	byName map[string]*Field
}

// Field is a key of objects, spelled as it was first.
type Field struct {
	Name string
	Shape
}

// Rules settle what the values leave open.
type Rules struct {
	// Narrow makes whole numbers INT where they fit.
	Narrow bool
	// Sorted puts fields in the order of their names, instead of that in which they were met.
	Sorted bool
	// Spark follows Spark in everything: names differ by case, and numbers may be rounded to DOUBLE.
	Spark bool
	// ValueTag is set for XML, where one element is also an array of them, and text is also a struct with this field.
	ValueTag string
}

// Field returns the place of a key, in any case, and adds it if it is new.
func (s *Shape) Field(name string) *Shape {
	if field := s.byName[name]; field != nil {
		return &field.Shape
	}
	return s.field(name, catalog.Fold(name))
}

func (s *Shape) field(name, key string) *Shape {
	if s.byName == nil {
		s.byName = map[string]*Field{}
	}
	name = strings.Clone(name)
	if s.byName[key] == nil {
		s.Fields = append(s.Fields, &Field{Name: name})
		s.byName[strings.Clone(key)] = s.Fields[len(s.Fields)-1]
	}
	s.Seen, s.byName[name] = s.Seen|Object, s.byName[key]
	return &s.byName[key].Shape
}

func (s *Shape) element() *Shape {
	if s.Seen |= Array; s.Element == nil {
		s.Element = &Shape{}
	}
	return s.Element
}

// AddText takes in a value that is not empty, and may spell any type.
func (s *Shape) AddText(text string) Kinds {
	kinds, whole, scale := classify(text, false)
	s.Seen, s.Whole, s.Scale = s.Seen|kinds, max(s.Whole, whole), max(s.Scale, scale)
	return kinds
}

// Merge takes in all that another has seen.
func (s *Shape) Merge(other *Shape) {
	s.Seen, s.Whole, s.Scale = s.Seen|other.Seen, max(s.Whole, other.Whole), max(s.Scale, other.Scale)
	if other.Element != nil {
		s.element().Merge(other.Element)
	}
	for _, field := range other.Fields {
		s.Field(field.Name).Merge(&field.Shape)
	}
}

// Confine forgets the values that stand where a known type has a struct or an array, and are none. They will not fit, and
// should not hide the new fields of those that do.
func (s *Shape) Confine(known datatype.Type) {
	switch {
	case s.Seen&opaque != 0:
	case known.Kind == datatype.KindArray && s.Seen&Array != 0:
		s.Seen = Array
		s.Element.Confine(*known.Elem)
	case known.Kind == datatype.KindStruct && s.Seen&Object != 0:
		s.Seen = Object
		for _, field := range known.Fields {
			if seen := s.byName[catalog.Fold(field.Name)]; seen != nil {
				seen.Confine(field.Type)
			}
		}
	}
}

// Type is the narrowest that holds every value. It is STRING where they have nothing in common, and VOID where
// there were none: see [Settled].
func (s *Shape) Type(rules Rules) datatype.Type {
	if rules.ValueTag != "" && s.Seen&opaque == 0 {
		s = s.regrouped(rules.ValueTag)
	}
	switch seen := s.Seen; {
	case seen == 0:
		return datatype.Null
	case seen == Array:
		return datatype.Array(s.Element.Type(rules))
	case seen == Object:
		fields := make([]datatype.Field, len(s.Fields))
		for i, field := range s.Fields {
			fields[i] = datatype.Field{Name: field.Name, Type: field.Type(rules)}
		}
		if rules.Sorted {
			slices.SortFunc(fields, func(a, b datatype.Field) int { return strings.Compare(a.Name, b.Name) })
		}
		return datatype.Struct(fields...)
	case seen == Boolean:
		return datatype.Boolean
	case seen == Date:
		return datatype.Date
	case seen&^Moment == 0:
		return datatype.Timestamp
	case seen&^Number == 0:
		return s.numberType(rules)
	}
	return datatype.String
}

func (s *Shape) regrouped(valueTag string) *Shape {
	regrouped := &Shape{}
	switch single := (&Shape{Seen: s.Seen &^ Array, Whole: s.Whole, Scale: s.Scale, Fields: s.Fields}); {
	case s.Seen&Array != 0:
		regrouped.element().Merge(s.Element)
		regrouped.element().Merge(single)
	case s.Seen&Object != 0 && s.Seen != Object:
		regrouped.Merge(&Shape{Fields: s.Fields})
		regrouped.Field(valueTag).Merge(&Shape{Seen: s.Seen &^ Object, Whole: s.Whole, Scale: s.Scale})
	default:
		return s
	}
	return regrouped
}

func (s *Shape) numberType(rules Rules) datatype.Type {
	const sparkLongDigits = 20
	switch seen, tooLong := s.Seen, s.Whole+s.Scale > datatype.MaxPrecision; {
	case seen == small && rules.Narrow:
		return datatype.Int
	case seen&(huge|fractional) == 0:
		return datatype.Long
	case seen&fractional != 0 && seen&lossy == 0, rules.Spark && (seen&fractional != 0 || tooLong):
		return datatype.Double
	case rules.Spark && seen&(small|large) != 0:
		return datatype.Decimal(max(s.Whole, sparkLongDigits), 0)
	case rules.Spark:
		return datatype.Decimal(s.Whole, 0)
	case seen&inexact == 0 && !tooLong:
		return datatype.Decimal(datatype.MaxPrecision, s.Scale)
	}
	return datatype.String
}

// Unknown reports whether t says nothing yet of its values.
func Unknown(t datatype.Type) bool {
	return t.Kind == datatype.KindNull || t.Kind == datatype.KindStruct && len(t.Fields) == 0
}

// Settled is t with STRING wherever it is [Unknown].
func Settled(t datatype.Type) datatype.Type {
	if Unknown(t) {
		return datatype.String
	}
	parts := t.Parts()
	for i, part := range parts {
		parts[i].Type = Settled(part.Type)
	}
	return t.WithParts(parts)
}
