package analyze

import (
	"strings"
	"unicode/utf8"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/dialect/shape"
)

var csvFunctions = []function{
	{names: "from_csv", params: "string string map", defaults: noOptions, build: func(inv *invocation) Expr {
		t := inv.schema(1)
		inv.requireFlat(t, datatype.KindBinary)
		return inv.unflatten(newCall(datatype.String, "tarn_from_csv($*)", inv.args[0], typeText(t), inv.encodedOptions()), t)
	}},
	{names: "to_csv", params: "any map", defaults: noOptions, build: func(inv *invocation) Expr {
		t := inv.args[0].Type()
		inv.requireFlat(t, datatype.KindVariant)
		return newCall(datatype.String, "tarn_to_csv($*)", inv.args[0], typeText(t), inv.encodedOptions())
	}},
	{names: "schema_of_csv", params: "string map", defaults: noOptions, build: func(inv *invocation) Expr {
		return text(shape.Spell(must(scalar.SchemaOfCSV(constant[string](inv, 0), inv.options()))))
	}},
}

var noOptions = []Expr{&Literal{}}

// requireFlat checks that t is a struct of plain fields, none of the refused kind.
func (inv *invocation) requireFlat(t datatype.Type, refused datatype.Kind) {
	if t.Kind != datatype.KindStruct {
		panic(inv.mismatch())
	}
	for _, field := range t.Fields {
		if field.Type.Kind >= datatype.KindArray || field.Type.Kind == refused {
			panic(inv.errorf(inv.node, "UNSUPPORTED_DATATYPE", "%s cannot take a field of type %s.", quote(inv.name), field.Type.Upper()))
		}
	}
}

func (inv *invocation) encodedOptions() Expr { return text(inv.options().Encode()) }

// options reads the last argument: a call of map with literals, or NULL.
func (inv *invocation) options() scalar.TextOptions {
	o := scalar.TextOptions{Zone: inv.zone().String(), Separator: ",", Quote: `"`, Escape: `\`}
	isCSV := strings.HasSuffix(inv.name, "csv")
	for name, value := range inv.literalMap(inv.args[len(inv.args)-1]) {
		word, isCharacter := strings.ToLower(value), utf8.RuneCountInString(value) == 1
		switch name := strings.ToLower(name); {
		case name == "timezone":
			o.Zone = must(scalar.Zone(value)).String()
		case name == "dateformat":
			o.DatePattern = value
		case name == "timestampformat":
			o.TimestampPattern = value
		case name == "timestampntzformat":
			o.WallClockPattern = value
		case name == "mode" && (word == "failfast" || word == "permissive"):
			o.FailFast = word == "failfast"
		case name == "ignorenullfields" && (word == "true" || word == "false"):
			o.KeepNulls = word == "false"
		case isCSV && (name == "sep" || name == "delimiter") && value != "":
			o.Separator = strings.ReplaceAll(value, `\t`, "\t")
		case isCSV && name == "quote" && isCharacter:
			o.Quote = value
		case isCSV && name == "escape" && isCharacter:
			o.Escape = value
		case isCSV && name == "nullvalue":
			o.Null = value
		default:
			panic(inv.errorf(inv.node, "UNSUPPORTED_FEATURE", "%s does not take the option %s with the value '%.100s'.", quote(inv.name),
				quote(name), value))
		}
	}
	return o
}

func (inv *invocation) literalMap(e Expr) map[string]string {
	entries := map[string]string{}
	call, isCall := e.(*Call)
	if null, isNull := e.(*Literal); isNull && null.Value == nil || isCall && call.SQL == emptyMapSQL {
		return entries
	}
	if isCall && call.SQL == mapSQL {
		keys, values := literalTexts(call.Args[0]), literalTexts(call.Args[1])
		for i := 0; i < len(keys) && len(keys) == len(values); i++ {
			entries[keys[i]] = values[i]
		}
	}
	if len(entries) == 0 {
		panic(inv.errorf(inv.node, "INVALID_OPTIONS.NON_MAP_FUNCTION", "Options must be a call of map with strings, as in map('mode', 'FAILFAST')."))
	}
	return entries
}

// literalTexts gives the elements of a call of array, if all are literal strings.
func literalTexts(e Expr) (texts []string) {
	if call, ok := e.(*Call); ok && call.SQL == arraySQL && isString(*call.DataType.Elem) {
		for _, element := range call.Args {
			literal, ok := element.(*Literal)
			if !ok || literal.Value == nil {
				return nil
			}
			texts = append(texts, literal.Value.(string))
		}
	}
	return texts
}
