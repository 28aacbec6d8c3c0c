package analyze

import (
	"slices"
	"strconv"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/dialect/shape"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

var jsonFunctions = slices.Concat(csvFunctions, []function{
	{names: "get_json_object", params: "string string", result: datatype.String, sql: "tarn_get_json_object($*)"},
	{names: "json_array_length", params: "string", result: datatype.Int, sql: asInt("tarn_json_array_length($0)")},
	{names: "json_object_keys", params: "string", result: textArray, sql: "tarn_json_object_keys($0)"},
	{names: "to_json", params: "any map", defaults: noOptions, build: func(inv *invocation) Expr {
		if t := inv.args[0].Type(); t.Kind < datatype.KindArray || t.Kind == datatype.KindCalendar ||
			!keysAre(t, func(key datatype.Type) bool { return key.Kind <= datatype.KindString }) {
			panic(inv.mismatch())
		}
		return newCall(datatype.String, "tarn_to_json($*)", inv.args[0], typeText(inv.args[0].Type()), inv.encodedOptions())
	}},
	{names: "from_json", params: "string string map", defaults: noOptions, build: func(inv *invocation) Expr {
		t := inv.schema(1)
		if !t.IsNested() || !keysAre(t, isString) {
			panic(inv.errorf(inv.node, "DATATYPE_MISMATCH.INVALID_JSON_SCHEMA",
				"The schema must be a struct, array or map, and the keys of maps STRING."))
		}
		return inv.unflatten(newCall(datatype.String, "tarn_from_json($*)", inv.args[0], typeText(t), inv.encodedOptions()), t)
	}},
	{names: "schema_of_json", params: "string", build: func(inv *invocation) Expr {
		return text(shape.Spell(must(shape.SchemaOfJSON(constant[string](inv, 0)))))
	}},
	{names: "to_variant_object", params: "any", build: func(inv *invocation) Expr {
		if converted := toVariant(inv.args[0], true); converted != nil && inv.args[0].Type().IsNested() {
			return converted
		}
		panic(inv.mismatch())
	}},
	{names: "parse_json", params: "string", result: datatype.Variant, sql: "tarn_parse_json($0, false)"},
	{names: "try_parse_json", params: "string", result: datatype.Variant, sql: "tarn_parse_json($0, true)"},
	{names: "is_variant_null", params: "variant", result: datatype.Boolean, sql: "($0 IS NOT DISTINCT FROM 'null')"},
	{names: "variant_get try_variant_get", params: "variant string string", defaults: []Expr{text("variant")},
		build: func(inv *invocation) Expr {
			found := newCall(datatype.Variant, "tarn_variant_get($*)", inv.args[:2]...)
			if converted := inv.cast(found, inv.schema(2), inv.name != "variant_get"); converted != nil {
				return converted
			}
			panic(inv.mismatch())
		}},
})

func isString(t datatype.Type) bool { return t.Kind == datatype.KindString }

// keysAre reports whether the key of every map inside t fits.
func keysAre(t datatype.Type, fits func(datatype.Type) bool) bool {
	for _, child := range t.Children() {
		if !keysAre(child, fits) {
			return false
		}
	}
	return t.Key == nil || fits(*t.Key)
}

// schema reads an argument that spells a type.
func (inv *invocation) schema(i int) datatype.Type {
	t, err := syntax.ParseSchema(constant[string](inv, i))
	if err != nil {
		panic(inv.errorf(inv.node, errs.From(err).Class, "In the schema: %s", errs.From(err).Message))
	}
	if t.Contains(datatype.KindNull) {
		panic(inv.errorf(inv.node, "UNSUPPORTED_DATATYPE", "A schema cannot hold VOID."))
	}
	return t.Unconstrained()
}

func (a *analyzer) path(node *syntax.Path, value Expr) Expr {
	switch value.Type().Kind {
	case datatype.KindVariant:
		return a.apply(node, "variant_get", value, text(node.Steps))
	case datatype.KindString:
		return newCall(datatype.String, "tarn_json_path($*)", value, text(node.Steps))
	}
	panic(a.errorf(node, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "A JSON path needs a STRING or VARIANT, not %s.", value.Type().Upper()))
}

func (env *Environment) fromVariant(e Expr, to datatype.Type, try bool) Expr {
	if to.Contains(datatype.KindNull) || !keysAre(to, isString) {
		return nil
	}
	return env.unflatten(newCall(datatype.String, "tarn_variant_cast($*)", e, typeText(to), boolean(try)), to)
}

// toVariant takes only the types that JSON has. A cast makes no objects, since they lose the order of fields.
func toVariant(e Expr, objects bool) Expr {
	var fits func(datatype.Type) bool
	fits = func(t datatype.Type) bool {
		if t.Kind == datatype.KindArray || objects && t.IsNested() {
			return keysAre(t, isString) && !slices.ContainsFunc(t.Children(), func(child datatype.Type) bool { return !fits(child) })
		}
		return t.Kind <= datatype.KindString || t.Kind == datatype.KindVariant
	}
	if !fits(e.Type()) {
		return nil
	}
	return newCall(datatype.Variant, "tarn_to_json($*)", e, typeText(e.Type()), text(scalar.TextOptions{Variant: true}.Encode()))
}

// unflatten builds a value of type t from the text that the JSON kernels return for it.
func (env *Environment) unflatten(flat Expr, t datatype.Type) Expr {
	parts := func(flat Expr) Expr { return newCall(textArray, "tarn_json_parts($0)", flat) }
	part := func(parts Expr, i int) Expr {
		return newCall(datatype.String, "list_extract($0, "+strconv.Itoa(i+1)+")", parts)
	}
	switch t.Kind {
	case datatype.KindVariant:
		return newCall(t, "$0", flat)
	case datatype.KindBinary:
		return newCall(t, "from_base64($0)", flat)
	case datatype.KindArray:
		return mapElements(parts(flat), func(element Expr) Expr { return env.unflatten(element, *t.Elem) })
	case datatype.KindMap:
		return newCall(t, "map_from_entries($0)", env.unflatten(flat, datatype.Array(entryType(t))))
	case datatype.KindStruct:
		return let(func(args ...Expr) Expr {
			values := make([]Expr, len(t.Fields))
			for i, field := range t.Fields {
				values[i] = env.unflatten(part(args[0], i), field.Type)
			}
			return newCall(t, "CASE WHEN $0 IS NOT NULL THEN $1 END", args[0], pack(t, values))
		}, parts(flat))
	}
	return env.coerce(flat, t)
}
