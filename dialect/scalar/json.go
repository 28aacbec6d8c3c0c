package scalar

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

var jsonKernels = map[string]Kernel{
	"to_json": typed(func(value any, t datatype.Type, o *TextOptions) (any, error) {
		return string(o.appendJSON(nil, value, t)), nil
	}),
	"get_json_object":   ofJSON(datatype.String, getJSONObject),
	"json_path":         ofJSON(datatype.String, stringPath),
	"json_field":        ofJSON(datatype.String, func(doc gjson.Result, args Args) any { return plain(member(doc, args.text(1))) }),
	"json_array_length": ofJSON(datatype.Long, arrayLength),
	"json_object_keys":  ofJSON(texts, objectKeys),
	// json_parts takes apart what from_json and variant_cast return for a nested type: see [flatten].
	"json_parts": total(texts, func(args Args) any {
		parts := []any{}
		gjson.Parse(args.text(0)).ForEach(func(_, part gjson.Result) bool {
			parts = append(parts, plain(part))
			return true
		})
		return parts
	}),
	"from_json":    typed(fromJSON),
	"variant_cast": returning(datatype.String, variantCast),
	"variant_get":  returning(datatype.String, variantGet),
	// variant_entries gives the elements or fields as [conversion.flatten] does structs of a position, a key and a value.
	"variant_entries": total(datatype.String, func(args Args) any {
		out, position, doc := []byte{'['}, 0, gjson.Parse(args.text(0))
		for key, part := range doc.ForEach {
			if doc.Type != gjson.JSON {
				break
			}
			if out = fmt.Appendf(separate(out), `["%d",`, position); doc.IsObject() {
				out = appendQuoted(out, key.Str)
			} else {
				out = append(out, "null"...)
			}
			out, position = append(appendQuoted(append(out, ','), part.Raw), ']'), position+1
		}
		return string(out) + "]"
	}),
	// (text, try)
	"parse_json": returning(datatype.String, func(args Args) (any, error) {
		class, what := "MALFORMED_RECORD_IN_PARSING", "is not JSON"
		if doc := gjson.Parse(args.text(0)); json.Valid([]byte(args.text(0))) {
			if !repeatsKey(doc) {
				return string(appendDocument(nil, doc, true)), nil
			}
			class, what = "VARIANT_DUPLICATE_KEY", "has a key twice in one object"
		}
		if args[1].(bool) {
			return nil, nil
		}
		return nil, errs.Invalidf(class, "The text '%.200s' %s. Use try_parse_json to get NULL instead.", args[0], what)
	}),
}

func repeatsKey(value gjson.Result) bool {
	if value.Type != gjson.JSON {
		return false
	}
	seen, isObject := map[string]bool{}, value.IsObject()
	for key, part := range value.ForEach {
		if isObject && seen[key.Str] || repeatsKey(part) {
			return true
		}
		seen[key.Str] = true
	}
	return false
}

// ofJSON is a kernel that gives NULL unless its first argument is JSON.
func ofJSON(result datatype.Type, use func(gjson.Result, Args) any) Kernel {
	return total(result, func(args Args) any {
		if doc := readJSON(args.text(0)); doc.Exists() {
			return use(doc, args)
		}
		return nil
	})
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`)

var requoting = strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `\"`, `"`, `\"`)

// readJSON reads text's first value. As in Spark, strings may be in single quotes.
func readJSON(text string) gjson.Result {
	if json.Valid([]byte(text)) {
		return gjson.Parse(text)
	}
	text = jsonString.ReplaceAllStringFunc(text, func(quoted string) string { return `"` + requoting.Replace(quoted[1:len(quoted)-1]) + `"` })
	var first json.RawMessage
	if json.NewDecoder(strings.NewReader(text)).Decode(&first) != nil {
		return gjson.Result{}
	}
	return gjson.ParseBytes(first)
}

func arrayLength(doc gjson.Result, _ Args) any {
	if !doc.IsArray() {
		return nil
	}
	return int64(len(doc.Array()))
}

func objectKeys(doc gjson.Result, _ Args) any {
	if !doc.IsObject() {
		return nil
	}
	keys := []any{}
	for key := range doc.ForEach {
		keys = append(keys, key.Str)
	}
	return keys
}

// plain is a value as a STRING: JSON, except that a string has no quotes and null is NULL.
func plain(value gjson.Result) any {
	switch value.Type {
	case gjson.Null:
		return nil
	case gjson.String:
		return value.Str
	}
	return string(appendDocument(nil, value, false))
}

// appendDocument writes JSON without spaces. A variant has its keys sorted, and its decimals exact.
func appendDocument(out []byte, value gjson.Result, variant bool) []byte {
	switch {
	case value.Type == gjson.String:
		return appendQuoted(out, value.Str)
	case value.Type == gjson.Number && strings.ContainsAny(value.Raw, ".eE"):
		if exact, ok := ParseDecimal(value.Raw); ok && variant && !strings.ContainsAny(value.Raw, "eE") {
			return appendVariantDecimal(out, exact)
		} else if variant {
			return appendVariantFloat(out, value.Num, datatype.Double)
		}
		return plainJSON.appendJSON(out, value.Num, datatype.Double)
	case value.Raw == "-0" && variant:
		return append(out, '0')
	case value.Type != gjson.JSON:
		return append(out, value.Raw...)
	case value.IsArray():
		out = append(out, '[')
		for _, element := range value.ForEach {
			out = appendDocument(separate(out), element, variant)
		}
		return append(out, ']')
	}
	out = append(out, '{')
	write := func(key string, field gjson.Result) {
		out = appendDocument(append(appendQuoted(separate(out), key), ':'), field, variant)
	}
	if variant {
		fields := value.Map()
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			write(key, fields[key])
		}
	} else {
		for key, field := range value.ForEach {
			write(key.Str, field)
		}
	}
	return append(out, '}')
}

// separate adds a comma, unless an array or object has just begun.
func separate(out []byte) []byte {
	if last := out[len(out)-1]; last != '[' && last != '{' {
		return append(out, ',')
	}
	return out
}

// appendQuoted escapes as Jackson does, which is less than encoding/json.
func appendQuoted(out []byte, text string) []byte {
	out = append(out, '"')
	for _, c := range []byte(text) {
		switch short := strings.IndexByte("\"\\\b\t\n\f\r", c); {
		case short >= 0:
			out = append(out, '\\', `"\btnfr`[short])
		case c < ' ':
			out = fmt.Appendf(out, `\u%04X`, c)
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}

// appendJSON writes a value as to_json does.
func (o *TextOptions) appendJSON(out []byte, value any, t datatype.Type) []byte {
	number, _ := value.(float64)
	switch {
	case value == nil:
		return append(out, "null"...)
	case t.IsNested():
		return o.appendNested(out, value.([]any), t)
	case t.Kind == datatype.KindBinary:
		return appendQuoted(out, base64.StdEncoding.EncodeToString([]byte(value.(string))))
	case t.Kind == datatype.KindDecimal && o.Variant:
		return appendVariantDecimal(out, value.(Decimal))
	case t.IsFloating() && o.Variant:
		return appendVariantFloat(out, number, t)
	case t.Kind == datatype.KindVariant && !o.Variant:
		return append(out, variantJSON(value.(string))...)
	case t.Kind == datatype.KindBoolean || t.Kind == datatype.KindVariant || t.IsNumeric() && !math.IsNaN(number) && !math.IsInf(number, 0):
		return append(out, Format(value, t)...)
	}
	return appendQuoted(out, o.format(value, t))
}

func (o *TextOptions) appendNested(out []byte, parts []any, t datatype.Type) []byte {
	if t.Kind == datatype.KindArray {
		out = append(out, '[')
		for _, element := range parts {
			out = o.appendJSON(separate(out), element, *t.Elem)
		}
		return append(out, ']')
	}
	type member struct {
		key   string
		value any
		t     datatype.Type
	}
	members := make([]member, 0, len(parts))
	for i, part := range parts {
		if t.Kind == datatype.KindMap {
			members = append(members, member{Format(part.([]any)[0], *t.Key), part.([]any)[1], *t.Elem})
		} else if part != nil || o.KeepNulls || o.Variant {
			members = append(members, member{t.Fields[i].Name, part, t.Fields[i].Type})
		}
	}
	if o.Variant {
		slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.key, b.key) })
	}
	out = append(out, '{')
	for _, m := range members {
		out = o.appendJSON(append(appendQuoted(separate(out), m.key), ':'), m.value, m.t)
	}
	return append(out, '}')
}

// plainJSON writes values that need no time zone.
var plainJSON = &TextOptions{}
