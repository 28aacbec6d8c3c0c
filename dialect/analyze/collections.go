package analyze

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
)

var collectionFunctions = []function{
	{names: "map", result: datatype.Map(datatype.Null, datatype.Null), sql: emptyMapSQL},
	{names: "map", params: "any any...", build: func(inv *invocation) Expr {
		keys, values := inv.pairs()
		return inv.use("map_from_arrays", inv.use("array", keys...), inv.use("array", values...))
	}},
	{names: "map_from_arrays", params: "array array", build: func(inv *invocation) Expr {
		return newCall(inv.mapType(*inv.args[0].Type().Elem, *inv.args[1].Type().Elem), mapSQL, inv.args...)
	}},
	{names: "map_from_entries", params: "array", build: func(inv *invocation) Expr {
		fields := inv.args[0].Type().Elem.Fields
		if len(fields) != 2 {
			panic(inv.mismatch())
		}
		return newCall(inv.mapType(fields[0].Type, fields[1].Type), "CASE WHEN NOT "+hasNull("$0")+" THEN map_from_entries($0) END", inv.args...)
	}},
	{names: "map_entries", params: "map", build: func(inv *invocation) Expr { return entries(inv.args[0]) }},
	{names: "map_concat", params: "map...", build: func(inv *invocation) Expr {
		for i, arg := range inv.args {
			inv.args[i] = entries(arg)
		}
		return inv.use("map_from_entries", inv.use("concat", inv.args...))
	}},
	{names: "map_contains_key", params: "map any", build: func(inv *invocation) Expr {
		inv.keyType(*inv.args[0].Type().Key, inv.args[1].Type())
		return inv.use("array_contains", inv.use("map_keys", inv.args[0]), inv.args[1])
	}},
	{names: "struct", params: "any...", build: func(inv *invocation) Expr {
		names := make([]string, len(inv.args))
		for i := range names {
			names[i] = inv.label(i, "col"+strconv.Itoa(i+1))
		}
		return inv.newStruct(names, inv.args)
	}},
	{names: "named_struct", params: "any any...", build: func(inv *invocation) Expr {
		_, values := inv.pairs()
		names := make([]string, len(values))
		for i := range names {
			names[i] = constant[string](inv, 2*i)
		}
		return inv.newStruct(names, values)
	}},
	{names: "[] element_at try_element_at", params: "map any", build: func(inv *invocation) Expr {
		t := inv.args[0].Type()
		key := *t.Key
		if inv.name != "[]" || !fitsParameter(inv.args[1].Type(), key) {
			key = inv.keyType(key, inv.args[1].Type())
		}
		return newCall(*t.Elem, entrySQL, inv.coerce(inv.args[0], datatype.Map(key, *t.Elem)), inv.coerce(inv.args[1], key))
	}},
	{names: "[]", params: "any string", build: func(inv *invocation) Expr {
		return inv.field(inv.node, inv.args[0], constant[string](inv, 1))
	}},
	{names: "size cardinality", params: "map", result: datatype.Int, sql: asInt("cardinality($0)")},
	{names: "map_keys", params: "map", build: func(inv *invocation) Expr {
		return newCall(datatype.Array(*inv.args[0].Type().Key), "map_keys($0)", inv.args...)
	}},
	{names: "map_values", params: "map", build: func(inv *invocation) Expr {
		return newCall(datatype.Array(*inv.args[0].Type().Elem), "map_values($0)", inv.args...)
	}},
}

const (
	mapSQL      = "map($*)"
	emptyMapSQL = "CAST(MAP {} AS MAP(INTEGER, INTEGER))"
)

// keyType is the type in which a map's keys meet a value. Unlike a comparison, it never turns a string into something else.
func (inv *invocation) keyType(key, other datatype.Type) datatype.Type {
	common, ok := strictCommonType(key, other)
	if !ok {
		panic(inv.errorf(inv.node, "DATATYPE_MISMATCH.MAP_FUNCTION_DIFF_TYPES", "The map's keys are %s, not %s.", key.Upper(), other.Upper()))
	}
	return common
}

func (inv *invocation) mapType(key, value datatype.Type) datatype.Type {
	if !orderable(key) {
		panic(inv.errorf(inv.node, "DATATYPE_MISMATCH.INVALID_MAP_KEY_TYPE", "A map's key cannot be %s.", key.Upper()))
	}
	return datatype.Map(key, value)
}

func (inv *invocation) pairs() (firsts, seconds []Expr) {
	if len(inv.args)%2 == 1 {
		panic(inv.errorf(inv.node, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "%s takes an even number of arguments.", quote(inv.name)))
	}
	for pair := range slices.Chunk(inv.args, 2) {
		firsts, seconds = append(firsts, pair[0]), append(seconds, pair[1])
	}
	return firsts, seconds
}

func (inv *invocation) newStruct(names []string, values []Expr) Expr {
	var fields []datatype.Field
	seen := map[string]bool{}
	for i, name := range names {
		if seen[catalog.Fold(name)] {
			panic(inv.errorf(inv.node, "UNSUPPORTED_FEATURE", "A struct with two fields named %s is not supported.", quote(name)))
		}
		seen[catalog.Fold(name)] = true
		fields = append(fields, datatype.Field{Name: name, Type: values[i].Type().Unconstrained()})
	}
	return pack(datatype.Struct(fields...), values)
}

// tuple is a struct whose fields' names do not matter.
func tuple(values ...Expr) Expr {
	fields := make([]datatype.Field, len(values))
	for i, value := range values {
		fields[i] = datatype.Field{Name: "col" + strconv.Itoa(i), Type: value.Type().Unconstrained()}
	}
	return pack(datatype.Struct(fields...), values)
}

func pack(t datatype.Type, values []Expr) Expr {
	var args []Expr
	var parts []string
	for i, field := range t.Fields {
		args, parts = append(args, FieldName(field.Name), values[i]), append(parts, fmt.Sprintf("$%d := $%d", 2*i, 2*i+1))
	}
	return newCall(t, "struct_pack("+strings.Join(parts, ", ")+")", args...)
}

const fieldSQL = "struct_extract($0, $1)"

func fieldAt(value Expr, index int) Expr {
	field := value.Type().Fields[index]
	return newCall(field.Type, fieldSQL, value, text(field.Name))
}

func entryType(t datatype.Type) datatype.Type {
	return datatype.Struct(datatype.Field{Name: "key", Type: *t.Key}, datatype.Field{Name: "value", Type: *t.Elem})
}

func entries(value Expr) Expr {
	return newCall(datatype.Array(entryType(value.Type())), "map_entries($0)", value)
}

// mapElements transforms each element of an array. It returns nil if transform does.
func mapElements(array Expr, transform func(Expr) Expr) Expr {
	element := &Column{DataType: *array.Type().Elem}
	body := transform(element)
	if body == nil {
		return nil
	}
	return newCall(datatype.Array(body.Type()), "list_transform($0, $1)", array, &Lambda{[]*Column{element}, body})
}

const entrySQL = "map_extract_value($0, $1)"
