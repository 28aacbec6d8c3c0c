// Package hint reads a recipient's predicate hints, in SQL and in Delta Sharing's JSON, as a condition for skipping files.
package hint

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/bounds"
	"tarn/dialect/syntax"
)

// Hints past these limits are ignored, as the protocol allows.
const (
	maxHintBytes = 64 << 10
	maxHintDepth = 100
)

// Condition holds for every row that meets all the predicates and the JSON tree. It leaves out what it cannot understand.
func Condition(predicates []string, tree string, columns []datatype.Field) (all bounds.Condition) {
	var root node
	if len(tree) <= maxHintBytes && json.Unmarshal([]byte(tree), &root) == nil {
		predicates = slices.Concat(root.conjuncts(), predicates)
	}
	budget := maxHintBytes
	for _, predicate := range predicates {
		if budget -= len(predicate) + 1; budget < 0 {
			break
		}
		if condition := conditionOf(predicate, columns); !condition.Always() {
			all.Terms = append(all.Terms, condition)
		}
	}
	return all
}

// conditionOf lets the analyzer type a predicate, so that it means what it does in a query.
func conditionOf(predicate string, columns []datatype.Field) bounds.Condition {
	if parsed, err := syntax.ParseRule(syntax.Source(predicate)); err != nil || !isSimple(parsed) {
		return bounds.Condition{}
	}
	source := syntax.Source("SELECT 1 FROM t WHERE " + predicate)
	query, err := syntax.ParseQuery(source)
	if err != nil {
		return bounds.Condition{}
	}
	personal := false // some bare words, such as current_date, are calls
	plan, err := analyze.Query(source, query, &analyze.Environment{
		Namespace: analyze.DefaultNamespace, Zone: time.UTC, OnClock: func() { personal = true },
		Identity: func() (string, []string, error) { personal = true; return "", nil, nil },
		OpenTable: func(name catalog.Name) (*analyze.Table, error) {
			return &analyze.Table{Name: name, Columns: columns}, nil
		},
	})
	if err != nil || personal {
		return bounds.Condition{}
	}
	for _, condition := range analyze.NeededRows(plan) { // the only one
		return condition
	}
	return bounds.Condition{}
}

var simpleOperators = strings.Fields("= == <> != < <= > >= and or not in between isnull isnotnull negative -")

// isSimple keeps a recipient's text away from functions and subqueries.
func isSimple(e syntax.Expr) bool {
	switch e := e.(type) {
	case *syntax.Literal, *syntax.Name:
		return true
	case *syntax.Cast:
		return isSimple(e.Arg)
	case *syntax.Call:
		return len(e.Name) == 1 && slices.Contains(simpleOperators, e.Name[0]) && e.Over == nil && e.Filter == nil && e.Named == nil &&
			e.WithinGroup == nil && !slices.ContainsFunc(e.Args, func(arg syntax.Expr) bool { return !isSimple(arg) })
	}
	return false
}

// node is one operation of a JSON predicate.
type node struct {
	Op, Name, ValueType string
	Value               *string
	Children            []node
}

var (
	jsonOperators = map[string]string{
		"equal": " = ", "lessThan": " < ", "lessThanOrEqual": " <= ", "greaterThan": " > ", "greaterThanOrEqual": " >= ", "and": " AND ", "or": " OR ",
	}
	jsonTypes = map[string]string{
		"bool": "BOOLEAN", "int": "INT", "long": "BIGINT", "string": "STRING", "date": "DATE", "float": "FLOAT", "double": "DOUBLE", "timestamp": "TIMESTAMP",
	}
	textEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)
)

// conjuncts are SQL. Each is a hint by itself, so that one which is not understood costs no other.
func (n node) conjuncts() (predicates []string) {
	if n.Op != "and" {
		return []string{n.sql(0)}
	}
	for _, child := range n.Children {
		predicates = append(predicates, child.sql(0))
	}
	return predicates
}

// sql does not parse if the node is not valid.
func (n node) sql(depth int) string {
	children := make([]string, len(n.Children))
	for i := 0; depth < maxHintDepth && i < len(children); i++ {
		children[i] = n.Children[i].sql(depth + 1)
	}
	switch logical := n.Op == "and" || n.Op == "or"; {
	case n.Op == "column":
		return "CAST(" + datatype.Backquote(n.Name) + " AS " + jsonTypes[n.ValueType] + ")"
	case n.Op == "literal" && n.Value != nil:
		return "CAST('" + textEscapes.Replace(*n.Value) + "' AS " + jsonTypes[n.ValueType] + ")"
	case n.Op == "isNull" && len(children) == 1:
		return "(" + children[0] + " IS NULL)"
	case n.Op == "not" && len(children) == 1:
		return "(NOT (" + children[0] + "))"
	case jsonOperators[n.Op] != "" && (len(children) == 2 || logical):
		return "(" + strings.Join(children, jsonOperators[n.Op]) + ")"
	}
	return "()"
}
