package record

import (
	"encoding/base64"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/valyala/fastjson"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/dialect/shape"
)

// column builds a column, or a part of one. Each add gives it exactly one value, which is NULL if need be.
type column struct {
	*lane
	path    string
	t       datatype.Type
	builder array.Builder
	leaf    func(string) error
	// usual, if set, takes most values of text and JSON's literals sooner.
	usual func(string) bool
	// within is what a guessed type allows, and is zero if anything goes. An unseen one is STRING for want of values.
	within shape.Kinds
	unseen bool
	// refusesCodes is set for a number in one of [Job.Inferred].
	refusesCodes bool
	// verbatim is set for a STRING that takes any text as it is, which most are.
	verbatim *array.StringBuilder

	key, element *column
	members      *members
}

// newColumn takes the column's type in the sample, if that is what its own was guessed from.
func (l *lane) newColumn(path string, t datatype.Type, builder array.Builder, sample *datatype.Type) *column {
	c := &column{lane: l, path: path, t: t, builder: builder, leaf: leafAdder(builder, t, l.spell.zone)}
	if sample != nil && sample.Kind == t.Kind && t.Kind != datatype.KindString {
		c.within = shape.Within(t)
	}
	c.unseen = sample != nil && shape.Unknown(*sample) && t.Kind == datatype.KindString
	c.refusesCodes = t.IsNumeric() && slices.ContainsFunc(l.job.Inferred, func(name string) bool { return strings.HasPrefix(path+".", name+".") })
	c.usual = c.usualAdder()
	switch builder := builder.(type) {
	case *array.StringBuilder:
		if t.Kind == datatype.KindString && !c.unseen {
			c.verbatim = builder
		}
	case *array.MapBuilder:
		c.key, c.element = l.newColumn(path, *t.Key, builder.KeyBuilder(), nil), l.newColumn(path, *t.Elem, builder.ItemBuilder(), nil)
	case *array.ListBuilder:
		if sample != nil {
			sample = sample.Elem
		}
		c.element = l.newColumn(path, *t.Elem, builder.ValueBuilder(), sample)
	case *array.StructBuilder:
		c.members = l.newMembers(path+".", t.Fields, builder.FieldBuilder, sample)
	}
	return c
}

// refuse appends NULL in the place of a value.
func (c *column) refuse(text string, reason error) {
	c.builder.AppendNull()
	if c.problem == nil && !c.job.Rescues {
		advice := c.job.Advice.Malformed
		if errors.Is(reason, shape.ErrSpelling) {
			advice = c.job.Advice.Spelling
		}
		c.problem = complainf(advice, "%.100q does not fit the column %s of type %s: %s", text, c.path, c.t.Upper(), reason)
	}
	c.outgrown = true
}

// addText takes text that may spell any type.
func (c *column) addText(text string) (fits bool) {
	plain := text
	switch {
	case c.verbatim != nil:
		c.verbatim.AppendString(text)
		return true
	case c.usual != nil && c.usual(text):
		return true
	case c.t.Kind == datatype.KindString || c.t.Kind == datatype.KindBinary:
		if c.unseen {
			c.see(shape.OfText(c.spell.standard(text)))
		}
	case c.t.Kind >= datatype.KindArray:
		value, err := fastjson.Parse(text)
		if err != nil && c.t.Kind == datatype.KindVariant {
			value, err = new(fastjson.Arena).NewString(text), nil
		}
		if err != nil || value.Type() == fastjson.TypeString && c.t.IsNested() {
			c.refuse(text, shape.ErrSpelling)
			return false
		}
		return c.addJSON(value) == nil
	default:
		if plain = c.spell.as(c.t.Kind, text); plain == "" {
			c.builder.AppendNull()
			return true
		}
		if c.refusesCodes && (plain[0] == '0' || plain[0] == '+') && shape.OfText(plain) == shape.Text {
			c.refuse(text, errCode)
			return false
		}
		c.outgrown = c.outgrown || c.within != 0 && !c.within.Admits(plain, false)
	}
	return c.addPlain(plain, text)
}

// see takes the first value of an unseen column. If that is text, no other can change the type.
func (c *column) see(kinds shape.Kinds) {
	c.outgrown, c.unseen = c.outgrown || kinds != shape.Text, false
}

func (c *column) addPlain(plain, written string) (fits bool) {
	err := c.leaf(plain)
	if err != nil {
		c.refuse(written, err)
	}
	return err == nil
}

// borrowed is for text that is used up before its bytes change. It saves an allocation for each value.
func borrowed(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// addJSON returns, as JSON, what of a value has found no place.
func (c *column) addJSON(value *fastjson.Value) (rest []byte) {
	kind, fits := value.Type(), true
	switch {
	case kind == fastjson.TypeNull:
		c.builder.AppendNull()
	case kind == fastjson.TypeString && c.verbatim != nil:
		text, _ := value.StringBytes() // it is one
		c.verbatim.BinaryBuilder.Append(text)
	case c.t.Kind == datatype.KindVariant:
		text := string(appendJSON(nil, value))
		if variant, ok := scalar.ParseVariant(text); ok {
			fits = c.addPlain(variant, text)
		} else {
			c.refuse(text, errKeyTwice)
			fits = false
		}
	case c.t.IsNested():
		return c.addNested(value)
	case kind == fastjson.TypeString:
		fits = c.addString(borrowed(value.GetStringBytes()))
	case kind == fastjson.TypeObject && c.job.Format == XML && c.t.Kind != datatype.KindString && value.Exists(c.job.ValueTag):
		c.addJSON(value.Get(c.job.ValueTag)) // its attributes have no place
		c.outgrown, fits = true, false
		c.lacks(c.path + "." + c.job.AttributePrefix + "…")
	case kind == fastjson.TypeObject || kind == fastjson.TypeArray:
		c.scratch, c.outgrown = appendJSON(c.scratch[:0], value), c.outgrown || c.unseen
		fits = c.addPlain(borrowed(c.scratch), borrowed(c.scratch))
	default:
		c.scratch = value.MarshalTo(c.scratch[:0])
		fits = c.addLiteral(borrowed(c.scratch))
	}
	if !fits {
		return appendJSON(nil, value)
	}
	return nil
}

func (c *column) addString(text string) (fits bool) {
	switch {
	case c.t.Kind == datatype.KindBinary && c.job.Format != XML:
		data, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			c.refuse(text, errBase64)
		}
		return err == nil && c.addPlain(borrowed(data), text)
	case c.job.Format == XML || c.job.InfersTimes && (c.unseen || c.t.IsDatetime() && trimmed(text) != ""):
	case c.t.Kind == datatype.KindString:
		c.unseen = false
	case trimmed(text) == "" && c.t.Kind != datatype.KindVariant: // only in CSV is that NULL
		c.refuse(text, shape.ErrSpelling)
		return false
	default:
		c.outgrown = c.outgrown || c.within != 0
	}
	return c.addText(text)
}

var (
	errCode     = errors.New("it would lose its leading zero or plus sign")
	errBase64   = errors.New("it is not base64")
	errKeyTwice = errors.New("an object has a key twice")
)

// addLiteral takes JSON's number, true or false.
func (c *column) addLiteral(text string) (fits bool) {
	if c.usual != nil && !c.t.IsDatetime() && c.usual(text) {
		return true
	}
	c.outgrown = c.outgrown || c.unseen || c.within != 0 && !c.within.Admits(text, true)
	if c.t.Kind == datatype.KindTimestamp && c.job.Format == JSON { // Spark takes it for seconds since 1970
		if seconds, err := strconv.ParseInt(text, 10, 36); err == nil { // more would be milliseconds
			return c.addPlain(time.Unix(seconds, 0).UTC().Format(time.RFC3339), text)
		}
	}
	return c.addPlain(text, text)
}

func (c *column) addNested(value *fastjson.Value) (rest []byte) {
	fits := true
	switch kind := value.Type(); {
	case c.members != nil && kind == fastjson.TypeObject:
		c.builder.(*array.StructBuilder).Append(true)
		return closed(c.members.addObject(value.GetObject()))
	case c.members != nil && c.job.Format == XML && kind == fastjson.TypeString && datatype.FieldIndex(c.t.Fields, c.job.ValueTag) >= 0:
		object := new(fastjson.Arena).NewObject()
		object.Set(c.job.ValueTag, value)
		return c.addNested(object)
	case c.key != nil && kind == fastjson.TypeObject:
		fits = c.addEntries(value.GetObject())
	case c.t.Kind == datatype.KindArray && (kind == fastjson.TypeArray || c.job.Format == XML):
		c.builder.(*array.ListBuilder).Append(true)
		elements := value.GetArray()
		if kind != fastjson.TypeArray {
			elements = []*fastjson.Value{value}
		}
		for _, element := range elements {
			fits = c.element.addJSON(element) == nil && fits
		}
	default:
		c.refuse(string(appendJSON(nil, value)), shape.ErrSpelling)
		fits = false
	}
	if !fits { // all of it, since a part would not say where it belongs
		return appendJSON(nil, value)
	}
	return nil
}

func (c *column) addEntries(object *fastjson.Object) (fits bool) {
	c.builder.(*array.MapBuilder).Append(true)
	fits, given := true, make(map[string]bool, object.Len())
	object.Visit(func(key []byte, value *fastjson.Value) {
		name := borrowed(key)
		if given[name] {
			c.repeats(name)
			fits = false
		} else if err := c.key.leaf(name); err != nil {
			c.complain("the key %.100q does not fit the column %s of type %s: %s", name, c.path, c.t.Upper(), err)
			fits = false
		} else {
			given[name], fits = true, c.element.addJSON(value) == nil && fits
		}
	})
	return fits
}

// members are the columns of a record, or the fields of a struct.
type members struct {
	*lane
	prefix string
	// columns has nil for those that are not made.
	columns []*column
	byName  map[string]int
	given   []bool
	// recent holds the keys of the latest object, since the next one nearly always has the same.
	recent []placedKey
}

type placedKey struct {
	name  string
	place int
}

func (l *lane) newMembers(prefix string, fields []datatype.Field, builder func(int) array.Builder, sample *datatype.Type) *members {
	m := &members{lane: l, prefix: prefix, columns: make([]*column, len(fields)), byName: map[string]int{}, given: make([]bool, len(fields))}
	sampled := map[string]*datatype.Type{}
	for i := 0; sample != nil && i < len(sample.Fields); i++ {
		sampled[catalog.Fold(sample.Fields[i].Name)] = &sample.Fields[i].Type
	}
	for i, field := range fields {
		m.byName[catalog.Fold(field.Name)] = i
		if made := builder(i); made != nil {
			m.columns[i] = l.newColumn(prefix+datatype.QuoteName(field.Name), field.Type.Unconstrained(), made, sampled[catalog.Fold(field.Name)])
		}
	}
	return m
}

// place is -1 for a name that no column has, in any case.
func (m *members) place(name string) int {
	if place, known := m.byName[catalog.Fold(name)]; known {
		return place
	}
	return -1
}

// addObject returns the members that have found no place, as an object that is yet to be [closed].
func (m *members) addObject(object *fastjson.Object) (rest []byte) {
	position := 0
	object.Visit(func(key []byte, value *fastjson.Value) {
		if position == len(m.recent) {
			m.recent = append(m.recent, placedKey{place: -1})
		}
		if m.recent[position].name != string(key) {
			m.recent[position] = placedKey{string(key), m.place(borrowed(key))}
		}
		name, place := m.recent[position].name, m.recent[position].place
		position++
		if place >= 0 && !m.given[place] {
			if m.given[place] = true; m.columns[place] != nil {
				if part := m.columns[place].addJSON(value); part != nil {
					rest = append(appendKey(rest, name), part...)
				}
			}
			return
		}
		if m.outgrown = m.outgrown || place < 0; value.Type() == fastjson.TypeNull {
			return
		} else if place >= 0 {
			m.repeats(name)
		} else if m.job.RefusesUnknown {
			m.lacks(m.prefix + datatype.QuoteName(name))
		}
		if m.job.GivesRescued {
			rest = appendJSON(appendKey(rest, name), value)
		}
	})
	m.finish()
	return rest
}

// finish gives NULL to the columns that have had no value.
func (m *members) finish() {
	for i, given := range m.given {
		if !given && m.columns[i] != nil {
			m.columns[i].builder.AppendNull()
		}
	}
	clear(m.given)
}

func closed(object []byte) []byte {
	if object == nil {
		return nil
	}
	return append(object, '}')
}
