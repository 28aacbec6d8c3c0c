package delta

import (
	"fmt"
	"strings"

	"tarn/catalog/datatype"
)

// noNulls is the condition that a value has no NULL where the arrays and maps in its type allow none. It is empty if
// they allow all. The fields of a struct are covered only inside those; depth counts them.
func noNulls(value string, t datatype.Type, annotated *annotations, depth int) string {
	var tests []string
	require := func(part string, t datatype.Type, annotated *annotations, notNull bool, depth int) (conditions []string) {
		if notNull {
			conditions = append(conditions, part+" IS NOT NULL")
		}
		if inner := noNulls(part, t, annotated, depth); inner != "" {
			conditions = append(conditions, inner)
		}
		return conditions
	}
	each := func(parts string, t datatype.Type, annotated *annotations, nullable *bool) {
		part := fmt.Sprint("part", depth)
		if conditions := require(part, t, annotated, nullable != nil && !*nullable, depth+1); conditions != nil {
			tests = append(tests, fmt.Sprintf("forall(%s, %s -> %s)", parts, part, strings.Join(conditions, " AND ")))
		}
	}
	switch t.Kind {
	case datatype.KindArray:
		each(value, *t.Elem, annotated.ElementType, annotated.ContainsNull)
	case datatype.KindMap:
		each("map_keys("+value+")", *t.Key, annotated.KeyType, nil)
		each("map_values("+value+")", *t.Elem, annotated.ValueType, annotated.ValueContainsNull)
	}
	for i, field := range t.Fields {
		tests = append(tests, require(value+"."+datatype.Backquote(field.Name), field.Type, &annotated.Fields[i].Type, field.NotNull && depth > 0, depth)...)
	}
	if tests == nil {
		return ""
	}
	return "(" + value + " IS NULL OR " + strings.Join(tests, " AND ") + ")"
}
