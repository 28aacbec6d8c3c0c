package scalar

import (
	"encoding/base64"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// conversion turns JSON into a value of a given type. A kernel's own result type is fixed, so the value
// goes back as text: see [conversion.flatten].
type conversion struct {
	// leaf gives the text of a value that is not nested. A BINARY is in base64.
	leaf func(gjson.Result, datatype.Type) (string, bool)
	// A part that does not fit is NULL if its parent tolerates that. Otherwise the parent does not fit either.
	tolerantFields, tolerantElements bool
	// ofVariant is set if the JSON is a VARIANT's.
	ofVariant bool
}

// flatten gives text that casts to t or, for a nested type, a JSON array of such parts. A struct's are in
// the order of its fields, and a map's are pairs.
func (c conversion) flatten(value gjson.Result, t datatype.Type) (_ any, ok bool) {
	switch {
	case t.Kind == datatype.KindVariant && value.Exists() && c.ofVariant:
		return value.Raw, true
	case t.Kind == datatype.KindVariant && value.Exists():
		return string(appendDocument(nil, value, true)), true
	case value.Type == gjson.Null:
		return nil, true
	case !t.IsNested():
		if text, ok := c.leaf(value, t); ok {
			return text, true
		}
		return nil, false
	case value.Type != gjson.JSON || value.IsArray() != (t.Kind == datatype.KindArray):
		return nil, false
	}
	out, ok := []byte{'['}, true
	add := func(part gjson.Result, t datatype.Type, tolerant bool) {
		flat, fits := c.flatten(part, t)
		if ok = ok && (fits || tolerant); t.IsNested() {
			t = datatype.Variant // already JSON
		} else {
			t = datatype.String
		}
		out = plainJSON.appendJSON(separate(out), flat, t)
	}
	if t.Kind == datatype.KindStruct {
		fields := map[string]gjson.Result{}
		for key, field := range value.ForEach {
			fields[key.Str] = field
		}
		for _, field := range t.Fields {
			add(fields[field.Name], field.Type, c.tolerantFields)
		}
	} else {
		for key, part := range value.ForEach {
			if t.Kind == datatype.KindMap {
				out = appendQuoted(append(separate(out), '['), key.Str)
			}
			if add(part, *t.Elem, c.tolerantElements); t.Kind == datatype.KindMap {
				out = append(out, ']')
			}
		}
	}
	if !ok {
		return nil, false
	}
	return string(out) + "]", true
}

func castable(text string, t datatype.Type) (string, bool) {
	_, err := Parse(text, t)
	return text, err == nil
}

var stringOrSpecial = regexp.MustCompile(jsonString.String() + `|NaN|[+-]?Infinity`)

// fromJSON follows Spark's permissive mode, unless it is to fail fast.
func fromJSON(record any, t datatype.Type, o *TextOptions) (any, error) {
	if strings.TrimSpace(record.(string)) == "" {
		return nil, nil
	}
	doc := readJSON(record.(string))
	if !doc.Exists() { // Python, for one, writes NaN and Infinity without quotes
		doc = readJSON(stringOrSpecial.ReplaceAllStringFunc(record.(string), func(token string) string {
			if token[0] == '"' || token[0] == '\'' {
				return token
			}
			return `"` + token + `"`
		}))
	}
	if t.Kind == datatype.KindArray && t.Elem.Kind == datatype.KindStruct && doc.IsObject() {
		doc = gjson.Parse("[" + doc.Raw + "]")
	}
	flat, _ := conversion{leaf: o.jsonLeaf, tolerantFields: !o.FailFast}.flatten(doc, t)
	switch {
	case flat == nil && o.FailFast:
		return nil, malformedRecord(record.(string))
	case flat == nil && t.Kind == datatype.KindStruct:
		return "[]", nil
	}
	return flat, nil
}

func (o *TextOptions) jsonLeaf(value gjson.Result, t datatype.Type) (string, bool) {
	switch isString := value.Type == gjson.String; {
	case t.Kind == datatype.KindString:
		return plain(value).(string), true
	case t.Kind == datatype.KindBoolean:
		return value.Raw, value.IsBool()
	case t.Kind == datatype.KindBinary:
		_, err := base64.StdEncoding.DecodeString(value.Str)
		return value.Str, isString && err == nil
	case t.Kind == datatype.KindTimestamp && value.Type == gjson.Number && !strings.ContainsAny(value.Raw, ".eE"):
		return secondsAsTimestamp(value, t)
	case t.IsNumeric() && !isString:
		return castable(value.Raw, t)
	case t.IsIntegral() || !isString || t.IsFloating() && strings.ContainsAny(value.Str, "0123456789"):
		return "", false
	}
	return o.castable(value.Str, t)
}

func secondsAsTimestamp(seconds gjson.Result, t datatype.Type) (string, bool) {
	const maxSeconds = 9e12
	return Format(int64(seconds.Num*1e6), t) + "Z", max(seconds.Num, -seconds.Num) < maxSeconds
}

// variantCast takes a variant, a type, and whether to give NULL for what does not fit.
func variantCast(args Args) (any, error) {
	t, err := nestedType(args.text(1))
	if err != nil {
		return nil, err
	}
	try := args[2].(bool)
	flat, ok := conversion{variantLeaf, try, try, true}.flatten(gjson.Parse(args.text(0)), t)
	if !ok && !try {
		return nil, errs.Invalidf("INVALID_VARIANT_CAST", "The variant %.200s cannot be cast to %s. Use try_variant_get to get NULL instead.",
			variantJSON(args.text(0)), t.Upper())
	}
	return flat, nil
}

func variantLeaf(value gjson.Result, t datatype.Type) (string, bool) {
	if strings.HasPrefix(value.Raw, variantMark) {
		if content, ok := markedValue(value.Raw).Value().([]byte); ok {
			value = gjson.Result{Type: gjson.String, Str: string(content)}
		}
	}
	switch value = unmarked(value); {
	case t.Kind == datatype.KindBinary:
		return base64.StdEncoding.EncodeToString([]byte(value.Str)), value.Type == gjson.String
	case value.Type == gjson.String:
		return castable(value.Str, t)
	case t.Kind == datatype.KindString:
		return value.Raw, true
	case value.Type == gjson.JSON:
		return "", false
	case t.Kind == datatype.KindBoolean:
		return strconv.FormatBool(value.Bool()), true
	case t.Kind == datatype.KindTimestamp && value.Type == gjson.Number:
		return secondsAsTimestamp(value, t)
	case !t.IsNumeric():
		return "", false
	case value.IsBool():
		return castable(strconv.FormatInt(value.Int(), 10), t)
	}
	if exact, ok := ParseDecimal(value.Raw); ok && t.IsIntegral() {
		return castable(exact.Truncate(0).String(), t)
	}
	return castable(value.Raw, t)
}
