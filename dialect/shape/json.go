package shape

import (
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/internal/errs"
)

// maxKeys bounds the fields that one [Walker] gathers, at all depths.
const maxKeys = 10 * catalog.MaxColumns

// Walker takes JSON values into shapes.
type Walker struct {
	// Strings, if set, takes in a string, which is otherwise just text.
	Strings func(s *Shape, text string)
	// BadName is the fault of a key that was passed over because it cannot be a name.
	BadName error

	spark   bool
	keys    int
	scratch []byte
}

// Add takes in a record.
func (w *Walker) Add(s *Shape, record *fastjson.Value) error {
	if w.add(s, record, 0); s.Seen&opaque != 0 || w.keys > maxKeys {
		return errs.Limitf("The records may have at most %d different keys. Give their schema, with a MAP for objects of many keys.", catalog.MaxColumns)
	}
	return nil
}

func (w *Walker) add(s *Shape, value *fastjson.Value, depth int) {
	switch t := value.Type(); {
	case t == fastjson.TypeNull || s.Seen&opaque != 0:
	case t == fastjson.TypeString && w.Strings != nil:
		w.Strings(s, string(value.GetStringBytes()))
	case t == fastjson.TypeString:
		s.Seen |= Text
	case t == fastjson.TypeNumber:
		w.scratch = value.MarshalTo(w.scratch[:0])
		kinds, whole, scale := classify(string(w.scratch), true)
		s.Seen, s.Whole, s.Scale = s.Seen|kinds, max(s.Whole, whole), max(s.Scale, scale)
	case t == fastjson.TypeTrue || t == fastjson.TypeFalse:
		s.Seen |= Boolean
	case depth >= catalog.MaxTypeDepth && !w.spark:
		s.Seen |= opaque
	case t == fastjson.TypeArray:
		element := s.element()
		for _, item := range value.GetArray() {
			w.add(element, item, depth+1)
		}
	default:
		w.addObject(s, value.GetObject(), depth)
	}
}

func (w *Walker) addObject(s *Shape, object *fastjson.Object, depth int) {
	s.Seen |= Object
	object.Visit(func(key []byte, member *fastjson.Value) {
		switch known := s.byName[string(key)]; {
		case known != nil:
			w.add(&known.Shape, member, depth+1)
		case w.spark:
			w.add(s.field(string(key), string(key)), member, depth+1)
		case w.keys <= maxKeys:
			if err := catalog.CheckName("column", string(key), ""); err != nil {
				w.BadName = err
				return
			}
			w.keys++
			w.add(s.Field(string(key)), member, depth+1)
		}
	})
	if len(s.Fields) > catalog.MaxColumns && !w.spark {
		w.keys -= len(s.Fields)
		*s = Shape{Seen: opaque}
	}
}

// SchemaOfJSON is the type that Spark's function of that name gives a document.
func SchemaOfJSON(text string) (datatype.Type, error) {
	var found Shape
	if strings.TrimSpace(text) != "" {
		document, err := fastjson.Parse(scalar.StandardJSON(text))
		if err != nil {
			return datatype.Null, errs.Invalidf("MALFORMED_RECORD_IN_PARSING", "The text '%.200s' is not JSON of at most %d levels.", text, fastjson.MaxDepth)
		}
		(&Walker{spark: true}).add(&found, document, 0)
	}
	return pruned(found.Type(Rules{Spark: true, Sorted: true})).Replace(datatype.KindNull, datatype.String), nil
}

// pruned drops the fields that have no name, or hold only empty structs.
func pruned(t datatype.Type) datatype.Type {
	parts := t.Parts()
	for i, part := range parts {
		parts[i].Type = pruned(part.Type)
	}
	return t.WithParts(slices.DeleteFunc(parts, func(part datatype.Field) bool {
		inner := part.Type
		for inner.Kind == datatype.KindArray {
			inner = *inner.Elem
		}
		return t.Kind == datatype.KindStruct && (part.Name == "" || inner.Kind == datatype.KindStruct && len(inner.Fields) == 0)
	}))
}

// Spell writes a type as schema_of_json does.
func Spell(t datatype.Type) string {
	switch t.Kind {
	case datatype.KindArray:
		return "ARRAY<" + Spell(*t.Elem) + ">"
	case datatype.KindStruct:
		fields := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = datatype.QuoteName(field.Name) + ": " + Spell(field.Type)
		}
		return "STRUCT<" + strings.Join(fields, ", ") + ">"
	}
	return t.Upper()
}
