package planning

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/apache/iceberg-go"

	"tarn/internal/errs"
)

// maxPredicates is how many of a filter's predicates are used. Any more only go back to the client.
const maxPredicates = 200

var operations = []string{
	"is-null", "not-null", "is-nan", "not-nan", "lt", "lt-eq", "gt", "gt-eq", "eq", "not-eq", "starts-with", "not-starts-with", "in", "not-in",
}

// filter reads a client's filter. Every task carries it back for the client to apply, so what is read here only has to
// hold for at least the same rows: a predicate that is well-formed but not understood counts as true. It unwinds by
// panicking with an *errs.Error.
type filter struct {
	Request
	schema *iceberg.Schema
	// Expression has no NOT.
	Expression iceberg.BooleanExpression
	// reads holds the ids of the fields that the client's filter reads, and opaque is set if there may be more.
	reads  []int
	opaque bool
}

type object = map[string]any

func (r Request) filter(schema *iceberg.Schema) (f *filter, err error) {
	defer errs.Catch(&err)
	f = &filter{Request: r, schema: schema, Expression: iceberg.AlwaysTrue{}}
	if r.Filter != nil {
		var root any
		decoder := json.NewDecoder(bytes.NewReader(r.Filter))
		if decoder.UseNumber(); decoder.Decode(&root) != nil {
			return nil, malformed("it is not JSON")
		}
		f.Expression = f.read(root, false)
	}
	return f, nil
}

func malformed(reason string, args ...any) *errs.Error {
	return errs.Invalidf("ICEBERG_INVALID_FILTER", "The scan's filter is not valid: "+reason+".", args...)
}

func (f *filter) read(part any, negated bool) iceberg.BooleanExpression {
	if constant, ok := part.(bool); ok && constant != negated {
		return iceberg.AlwaysTrue{}
	} else if ok {
		return iceberg.AlwaysFalse{}
	}
	node, _ := part.(object)
	switch kind, _ := node["type"].(string); {
	case kind == "true" || kind == "false":
		return f.read(kind == "true", negated)
	case kind == "literal":
		return f.read(node["value"], negated)
	case kind == "not":
		return f.read(node["child"], !negated)
	case kind == "and" && !negated, kind == "or" && negated:
		return iceberg.NewAnd(f.read(node["left"], negated), f.read(node["right"], negated))
	case kind == "and", kind == "or":
		return iceberg.NewOr(f.read(node["left"], negated), f.read(node["right"], negated))
	case !slices.Contains(operations, kind):
		panic(malformed("%.50q is no type of predicate", kind))
	}
	predicate := f.predicate(node)
	switch {
	case predicate == nil:
		return iceberg.AlwaysTrue{}
	case negated:
		return predicate.Negate()
	}
	return predicate
}

// predicate is nil unless node tests one field against constants that mean the same to every client.
func (f *filter) predicate(node object) iceberg.BooleanExpression {
	plain := object{"type": node["type"]}
	var operand any
	for _, key := range []string{"term", "child", "left"} {
		if node[key] != nil {
			operand = node[key]
		}
	}
	name, field := f.reference(operand)
	if plain["term"] = name; name == "" {
		f.opaque = true
		return nil
	}
	f.reads = append(f.reads, field.ID)
	for from, to := range map[string]string{"value": "value", "right": "value", "values": "values"} {
		if value, present := node[from]; present {
			plain[to] = f.constants(value)
		}
	}
	switch field.Type.(type) {
	case iceberg.BinaryType, iceberg.FixedType, iceberg.TimestampNsType, iceberg.TimestampTzNsType, iceberg.NestedType:
		return nil
	}
	if len(f.reads) > maxPredicates {
		return nil
	}
	text, _ := json.Marshal(plain) // it was decoded from JSON
	var parsed iceberg.BooleanExpression
	err := errs.Guard(func() (err error) {
		if parsed, err = iceberg.ParseExpr(text, f.schema); err == nil {
			_, err = iceberg.BindExpr(f.schema, parsed, true)
		}
		return err
	})
	if err != nil {
		return nil
	}
	return parsed
}

// reference returns a field with its full name, or no name if the operand is something else.
func (f *filter) reference(operand any) (string, iceberg.NestedField) {
	switch operand := operand.(type) {
	case string:
		field, err := f.findField(f.schema, operand)
		if err != nil {
			panic(errs.From(err))
		}
		name, _ := f.schema.FindColumnName(field.ID)
		return name, field
	case object:
		for _, key := range []string{"name", "term"} {
			if operand["type"] == "reference" && operand[key] != nil {
				return f.reference(operand[key])
			}
		}
		return "", iceberg.NestedField{}
	case nil:
		panic(malformed("a predicate has no term"))
	}
	return "", iceberg.NestedField{}
}

// constants unwraps literals.
func (f *filter) constants(value any) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = f.constants(value[i])
		}
	case object:
		if value["type"] == "literal" {
			return value["value"]
		}
		f.opaque = true
	}
	return value
}
