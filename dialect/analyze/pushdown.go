package analyze

import (
	"slices"
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/bounds"
)

// NeededRows returns, for each scan of a plan, a condition without whose other rows the result is the same.
// A filter reaches a scan only through columns that every node between them passes on unchanged.
func NeededRows(plan Plan) map[*Scan]bounds.Condition {
	p := &pushdown{needed: map[*Scan]bounds.Condition{}, origins: map[*Column]*Column{}}
	p.push(plan, nil)
	Walk(plan, func(node any) bool {
		if subquery, ok := node.(*Subquery); ok {
			p.push(subquery.Plan, nil)
		}
		return true
	})
	return p.needed
}

type pushdown struct {
	needed map[*Scan]bounds.Condition
	// origins leads from a column to the one that it copies, on the way down to the current node.
	origins map[*Column]*Column
}

func (p *pushdown) push(plan Plan, filters []Expr) {
	switch plan := plan.(type) {
	case *Scan:
		condition := reducer{plan, p.origins}.combine(bounds.And, filters, false)
		if earlier, shared := p.needed[plan]; shared {
			condition = bounds.Condition{Operator: bounds.Or, Terms: []bounds.Condition{earlier, condition}}
		}
		p.needed[plan] = condition
	case *Filter:
		p.push(plan.Plan, append(slices.Clip(filters), plan.Condition))
	case *Barrier:
		p.push(plan.Plan, filters)
	case *Sort:
		p.push(plan.Plan, filters)
	case *Project:
		if slices.ContainsFunc(plan.Exprs, func(e Expr) bool { return hasClass(e, Window) }) {
			filters = nil // a window sees the rows that a later filter drops
		}
		p.pushThrough(plan.Output, plan.Exprs, plan.Input, filters)
	case *SetOperation:
		for _, input := range plan.Inputs {
			p.pushThrough(plan.Output, asExprs(input.Columns()), input, filters)
		}
	case *Join:
		p.pushIntoJoin(plan, filters)
	default:
		inputs, _ := Parts(plan)
		for _, input := range inputs {
			if with, ok := plan.(*With); ok && input == with.Plan {
				p.push(input, filters)
			} else {
				p.push(input, nil)
			}
		}
	}
}

func (p *pushdown) pushThrough(outputs []*Column, values []Expr, input Plan, filters []Expr) {
	for i, value := range values {
		if column, ok := value.(*Column); ok && column != outputs[i] {
			p.origins[outputs[i]] = column
		}
	}
	p.push(input, filters)
	for _, output := range outputs {
		delete(p.origins, output)
	}
}

// pushIntoJoin gives ON to a side whose unmatched rows go, and the filters to one that NULLs never stand in for.
func (p *pushdown) pushIntoJoin(join *Join, filters []Expr) {
	var on, left, right []Expr
	if join.On != nil {
		on = []Expr{join.On}
	}
	switch both := slices.Concat(filters, on); join.Kind {
	case "INNER":
		left, right = both, both
	case "SEMI":
		left, right = both, on
	case "LEFT", "ANTI":
		left, right = filters, on
	case "RIGHT":
		left, right = on, filters
	}
	p.push(join.Left, left)
	p.push(join.Right, right)
}

// reducer keeps of a filter what it says about one scan's columns.
type reducer struct {
	scan    *Scan
	origins map[*Column]*Column
}

var never = bounds.Condition{Operator: bounds.Or}

// comparisons holds each operator as it is, negated, with its sides swapped, and both.
var comparisons = map[string][4]bounds.Operator{
	"($0 < $1)":  {bounds.Less, bounds.AtLeast, bounds.Greater, bounds.AtMost},
	"($0 <= $1)": {bounds.AtMost, bounds.Greater, bounds.AtLeast, bounds.Less},
	"($0 > $1)":  {bounds.Greater, bounds.AtMost, bounds.Less, bounds.AtLeast},
	"($0 >= $1)": {bounds.AtLeast, bounds.Less, bounds.AtMost, bounds.Greater},
	"($0 = $1)":  {bounds.In, bounds.NotIn, bounds.In, bounds.NotIn},
	"($0 <> $1)": {bounds.NotIn, bounds.In, bounds.NotIn, bounds.In},
}

func negatedIf[T any](negated bool, plain, opposite T) T {
	if negated {
		return opposite
	}
	return plain
}

// reduce returns a condition that holds wherever e is true or, if negated, false.
func (r reducer) reduce(e Expr, negated bool) bounds.Condition {
	call, isCall := e.(*Call)
	if literal, ok := e.(*Literal); ok && literal.Value != !negated {
		return never
	}
	if !isCall {
		return r.test(e, bounds.In, boolean(!negated))
	}
	spelled := func(prefix string, from int, separator, suffix string) bool {
		return len(call.Args) > 1 && strings.HasPrefix(call.SQL, prefix) &&
			call.SQL == prefix+placeholders(from, len(call.Args), separator)+suffix
	}
	switch operators, compares := comparisons[call.SQL]; {
	case compares && isLiteral(call.Args[0]):
		return r.test(call.Args[1], negatedIf(negated, operators[2], operators[3]), call.Args[0])
	case compares:
		return r.test(call.Args[0], negatedIf(negated, operators[0], operators[1]), call.Args[1])
	case call.SQL == sameSQL:
		return r.reduce(call.Args[0], negated)
	case call.SQL == "(NOT $0)":
		return r.reduce(call.Args[0], !negated)
	case call.SQL == "($0 IS NULL)":
		return r.test(call.Args[0], negatedIf(negated, bounds.IsNull, bounds.NotNull))
	case call.SQL == "($0 IS NOT NULL)":
		return r.test(call.Args[0], negatedIf(negated, bounds.NotNull, bounds.IsNull))
	case spelled("($0 IN (", 1, ", ", "))"):
		return r.test(call.Args[0], negatedIf(negated, bounds.In, bounds.NotIn), call.Args[1:]...)
	case spelled("(", 0, " and ", ")"):
		return r.combine(negatedIf(negated, bounds.And, bounds.Or), call.Args, negated)
	case spelled("(", 0, " or ", ")"):
		return r.combine(negatedIf(negated, bounds.Or, bounds.And), call.Args, negated)
	}
	return bounds.Condition{}
}

func isLiteral(e Expr) bool { _, ok := e.(*Literal); return ok }

func (r reducer) combine(operator bounds.Operator, terms []Expr, negated bool) bounds.Condition {
	combined := bounds.Condition{Operator: operator}
	for _, term := range terms {
		if reduced := r.reduce(term, negated); !reduced.Always() {
			combined.Terms = append(combined.Terms, reduced)
		} else if operator == bounds.Or {
			return reduced
		}
	}
	return combined
}

func (r reducer) test(subject Expr, operator bounds.Operator, operands ...Expr) bounds.Condition {
	if lookup, ok := subject.(*Call); ok && lookup.SQL == entrySQL {
		key, constant := lookup.Args[1].(*Literal)
		if path := r.path(lookup.Args[0]); path != nil && constant && key.Value != nil {
			value := compared(subject, []int{}, operator, operands)
			return bounds.Condition{Operator: bounds.Entry, Path: path, Values: []any{key.Value}, Terms: []bounds.Condition{value}}
		}
	}
	return compared(subject, r.path(subject), operator, operands)
}

func compared(subject Expr, path []int, operator bounds.Operator, operands []Expr) bounds.Condition {
	test := bounds.Condition{Operator: operator, Path: path}
	if test.Path == nil || subject.Type().Kind > datatype.KindTimestamp {
		return bounds.Condition{}
	}
	for _, operand := range operands {
		literal, ok := operand.(*Literal)
		if !ok || literal.DataType.Kind != subject.Type().Kind {
			return bounds.Condition{}
		}
		if literal.Value != nil { // nothing is equal, or unequal, to NULL
			test.Values = append(test.Values, literal.Value)
		}
	}
	if len(operands) > 0 && test.Values == nil {
		return never
	}
	slices.SortFunc(test.Values, bounds.Compare)
	return test
}

// path finds e among the scan's columns and their fields, through casts that change no value.
func (r reducer) path(e Expr) []int {
	switch e := e.(type) {
	case *Column:
		for r.origins[e] != nil {
			e = r.origins[e]
		}
		if i := slices.Index(r.scan.Output, e); i >= 0 {
			return []int{i}
		}
	case *Call:
		if len(e.Args) == 1 && (e.SQL == sameSQL && e.Args[0].Type().Equal(e.DataType) ||
			widensExactly(e.Args[0].Type(), e.DataType) && equal(e, coerce(e.Args[0], e.DataType))) {
			return r.path(e.Args[0])
		}
		if e.SQL != fieldSQL {
			return nil
		}
		for i, outer := 0, r.path(e.Args[0]); outer != nil && i < len(e.Args[0].Type().Fields); i++ {
			if equal(e, fieldAt(e.Args[0], i)) {
				return append(outer, i)
			}
		}
	}
	return nil
}

func widensExactly(from, to datatype.Type) bool {
	common, _ := commonType(from, to)
	rounds := to.IsFloating() && (from.Kind == datatype.KindLong || from.Kind == datatype.KindDecimal)
	return from.IsNumeric() && to.IsNumeric() && common.Equal(to) && !rounds
}
