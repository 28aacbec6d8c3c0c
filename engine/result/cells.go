package result

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
)

// notation is how JSON holds the values that are neither nested nor NULL.
type notation bool

const (
	allStrings notation = false
	// bareNumbers leaves booleans and finite numbers unquoted.
	bareNumbers notation = true
)

// Text spells a value that is not NULL, for a client that takes its type in no other way.
func Text(values arrow.Array, t datatype.Type, i int) string {
	if t.IsNested() {
		return string(bareNumbers.appendJSON(nil, values, t, i))
	}
	return text(values, t, i)
}

func (n notation) appendJSON(out []byte, values arrow.Array, t datatype.Type, i int) []byte {
	if values.IsNull(i) {
		return append(out, "null"...)
	}
	switch values := values.(type) {
	case *array.Map:
		start, end := values.ValueOffsets(i)
		return appendList(out, "{}", int(start), int(end), func(out []byte, entry int) []byte {
			return n.appendJSON(append(appendCell(out, values.Keys(), *t.Key, entry), ':'), values.Items(), *t.Elem, entry)
		})
	case *array.List:
		start, end := values.ValueOffsets(i)
		return appendList(out, "[]", int(start), int(end), func(out []byte, element int) []byte {
			return n.appendJSON(out, values.ListValues(), *t.Elem, element)
		})
	case *array.Struct:
		return appendList(out, "{}", 0, len(t.Fields), func(out []byte, field int) []byte {
			return n.appendJSON(append(appendString(out, t.Fields[field].Name), ':'), values.Field(field), t.Fields[field].Type, i)
		})
	}
	spelled := text(values, t, i)
	if n == bareNumbers && (t.IsNumeric() || t.Kind == datatype.KindBoolean) && json.Valid([]byte(spelled)) {
		return append(out, spelled...)
	}
	return appendString(out, spelled)
}

// appendCell writes a value as a JSON string or null. A nested value's string is its JSON.
func appendCell(out []byte, values arrow.Array, t datatype.Type, i int) []byte {
	if t.IsNested() && values.IsValid(i) {
		return appendString(out, string(allStrings.appendJSON(nil, values, t, i)))
	}
	return allStrings.appendJSON(out, values, t, i)
}

func appendList(out []byte, brackets string, start, end int, item func([]byte, int) []byte) []byte {
	out = append(out, brackets[0])
	for i := start; i < end; i++ {
		if i > start {
			out = append(out, ',')
		}
		out = item(out, i)
	}
	return append(out, brackets[1])
}

func appendString(out []byte, value string) []byte {
	if !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		return append(append(append(out, '"'), value...), '"')
	}
	quoted, _ := json.Marshal(value) // a string always encodes
	return append(out, quoted...)
}

func text(values arrow.Array, t datatype.Type, i int) string {
	switch values := values.(type) {
	case *array.Binary:
		return base64.StdEncoding.EncodeToString(values.Value(i))
	case *array.Float32:
		return scalar.Format(float64(values.Value(i)), t)
	case *array.Float64:
		return scalar.Format(values.Value(i), t)
	case *array.Int32:
		return scalar.Format(int64(values.Value(i)), t)
	case *array.Int64:
		return scalar.Format(values.Value(i), t)
	case *array.Date32:
		return scalar.Format(int64(values.Value(i)), t)
	case *array.Decimal128:
		return scalar.FormatUnscaled(values.Value(i), t.Scale)
	case *array.Timestamp:
		layout := "2006-01-02T15:04:05.000000Z"
		if t.Kind == datatype.KindTimestampNTZ {
			layout = strings.TrimSuffix(layout, "Z")
		}
		return scalar.FormatTime(time.UnixMicro(int64(values.Value(i))), layout)
	}
	return values.ValueStr(i)
}
