package analyze

import (
	"slices"
	"strconv"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
)

func (a *analyzer) query(q *syntax.Query, outer *scope) Plan {
	a.spendQuery()
	var definitions []*Definition
	for _, cte := range q.With {
		name := catalog.Fold(cte.Name)
		if definitions == nil {
			outer = &scope{outer: outer, ctes: map[string]*Definition{}}
		}
		if outer.ctes[name] != nil {
			panic(a.errorf(cte, "DUPLICATED_CTE_NAMES", "The name %s is defined twice.", quote(cte.Name)))
		}
		var definition *Definition
		if q.Recursive {
			definition = a.recursive(cte, outer)
		} else {
			definition = &Definition{Plan: a.renamed(a.query(cte.Query, outer), cte.Alias)}
		}
		outer.ctes[name], definitions = definition, append(definitions, definition)
	}

	var plan Plan
	var visible int
	if block, ok := q.Body.(*syntax.Select); ok {
		plan, visible = a.selectBlock(block, q.OrderBy, outer)
	} else {
		plan = a.sorted(a.body(q.Body, outer), q.OrderBy, outer)
		visible = len(plan.Columns())
	}
	if q.Limit != nil || q.Offset != nil {
		plan = &Limit{plan, a.rowCount(q.Limit, -1), a.rowCount(q.Offset, 0)}
	}
	if columns := plan.Columns(); visible < len(columns) {
		plan = &Project{Output: fresh(columns[:visible]), Input: plan, Exprs: asExprs(columns[:visible])}
	}
	if definitions != nil {
		return &With{plan, definitions}
	}
	return plan
}

func (a *analyzer) body(body syntax.QueryBody, outer *scope) Plan {
	switch body := body.(type) {
	case *syntax.Query:
		return a.query(body, outer)
	case *syntax.SetOperation:
		return a.setOperation(body, outer)
	case *syntax.Values:
		return a.renamed(a.values(body, outer), body.Alias)
	default:
		return a.query(&syntax.Query{Body: body}, outer)
	}
}

func (a *analyzer) sorted(plan Plan, order []syntax.SortKey, outer *scope) Plan {
	if order == nil {
		return plan
	}
	s := &scope{outer: outer, bindings: bind(nil, plan.Columns())}
	keys := a.sortKeys(order, asExprs(plan.Columns()), s)
	for i, key := range keys {
		a.requireScalar(order[min(i, len(order)-1)].Expr, key.Expr, "ORDER BY")
	}
	return &Sort{plan, inSparkOrder(keys)}
}

func inSparkOrder(keys []SortKey) []SortKey {
	for i, key := range keys {
		keys[i].Expr = ordered(key.Expr)
	}
	return keys
}

// sortKeys resolves ORDER BY, in which a number is a position among outputs, if there are any.
func (a *analyzer) sortKeys(order []syntax.SortKey, outputs []Expr, s *scope) []SortKey {
	if len(order) == 1 && outputs != nil && a.meansAll(order[0].Expr, s) {
		keys := make([]SortKey, len(outputs))
		for i, output := range outputs {
			keys[i] = SortKey{output, order[0].Descending, order[0].NullsFirst}
		}
		return keys
	}
	keys := make([]SortKey, len(order))
	for i, key := range order {
		keys[i] = SortKey{a.positional(key.Expr, outputs, "ORDER_BY", s), key.Descending, key.NullsFirst}
	}
	return keys
}

func (a *analyzer) meansAll(node syntax.Expr, s *scope) bool {
	name, ok := node.(*syntax.Name)
	return ok && len(name.Parts) == 1 && catalog.Fold(name.Parts[0]) == "all" && a.resolve(name, s) == nil
}

func (a *analyzer) positional(node syntax.Expr, outputs []Expr, clause string, s *scope) Expr {
	if literal, ok := node.(*syntax.Literal); ok && literal.Kind == syntax.NumberLiteral && outputs != nil {
		if position, err := strconv.Atoi(literal.Text); err == nil {
			if position < 1 || position > len(outputs) {
				panic(a.errorf(node, clause+"_POS_OUT_OF_RANGE", "Position %d is not in the select list, which has %d.", position, len(outputs)))
			}
			return outputs[position-1]
		}
	}
	return a.expr(node, s)
}

func (a *analyzer) rowCount(node syntax.Expr, missing int64) int64 {
	if node == nil {
		return missing
	}
	count, ok := wholeConstant(a.expr(node, &scope{}))
	if !ok || count < 0 {
		panic(a.errorf(node, "INVALID_LIMIT_LIKE_EXPRESSION", "LIMIT and OFFSET take a whole number that is not negative."))
	}
	return count
}

func wholeConstant(e Expr) (int64, bool) {
	literal, ok := e.(*Literal)
	if !ok || !literal.DataType.IsIntegral() || literal.Value == nil {
		return 0, false
	}
	return literal.Value.(int64), true
}

func (a *analyzer) setOperation(node *syntax.SetOperation, outer *scope) Plan {
	inputs := make([]Plan, len(node.Inputs))
	for i, body := range node.Inputs {
		inputs[i] = a.body(body, outer)
	}
	return a.combine(node, inputs)
}

func (a *analyzer) combine(node *syntax.SetOperation, inputs []Plan) Plan {
	operation := &SetOperation{Operator: node.Operator, All: node.All, Inputs: inputs}
	var rows [][]Expr
	for i, input := range inputs {
		if rows = append(rows, asExprs(input.Columns())); len(rows[i]) != len(rows[0]) {
			panic(a.errorf(node.Inputs[i], "NUM_COLUMNS_MISMATCH", "This side of %s has %d columns, but the first has %d.", node.Operator,
				len(rows[i]), len(rows[0])))
		}
	}
	for i, t := range a.unifyRows(node, rows, "INCOMPATIBLE_COLUMN_TYPE", commonType) {
		if !orderable(t) && (node.Operator != "UNION" || !node.All) {
			panic(a.errorf(node, "UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE", "%s cannot compare values of type %s.", node.Operator, t.Upper()))
		}
		operation.Output = append(operation.Output, &Column{Name: operation.Inputs[0].Columns()[i].Name, DataType: t})
	}
	for i, input := range operation.Inputs {
		operation.Inputs[i] = &Project{Output: fresh(operation.Output), Input: input, Exprs: rows[i]}
	}
	return operation
}

// unifyRows casts each column of rows to one type, and returns the types.
func (a *analyzer) unifyRows(at syntax.Node, rows [][]Expr, class string, unify func(a, b datatype.Type) (datatype.Type, bool)) []datatype.Type {
	types := make([]datatype.Type, len(rows[0]))
	for i := range types {
		for _, row := range rows {
			common, ok := unify(types[i], row[i].Type())
			if !ok {
				panic(a.errorf(at, class, "Column %d has both %s and %s values.", i+1, types[i].Upper(), row[i].Type().Upper()))
			}
			types[i] = common
		}
		for _, row := range rows {
			row[i] = a.coerce(row[i], types[i])
		}
	}
	return types
}

func (a *analyzer) rows(node *syntax.Values, outer *scope) [][]Expr {
	rows, s := make([][]Expr, len(node.Rows)), &scope{outer: outer}
	for i, row := range node.Rows {
		if len(row) != len(node.Rows[0]) {
			panic(a.errorf(row[0], "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH", "This row has %d values, but the first has %d.", len(row),
				len(node.Rows[0])))
		}
		for _, item := range row {
			rows[i] = append(rows[i], a.requireScalar(item, a.expr(item, s), "VALUES"))
		}
	}
	return rows
}

func (a *analyzer) values(node *syntax.Values, outer *scope) Plan {
	values := &Values{Rows: a.rows(node, outer)}
	for i, t := range a.unifyRows(node, values.Rows, "INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE", strictCommonType) {
		values.Output = append(values.Output, &Column{Name: "col" + strconv.Itoa(i+1), DataType: t})
	}
	return values
}

// renamed gives a plan's columns the names that an alias lists, if it lists any.
func (a *analyzer) renamed(plan Plan, alias syntax.Alias) Plan {
	if alias.Columns == nil {
		return plan
	}
	if shown := slices.DeleteFunc(bind(nil, plan.Columns()), binding.hidden); len(alias.Columns) != len(shown) {
		panic(a.errorf(alias, "ASSIGNMENT_ARITY_MISMATCH", "%s names %d columns, but there are %d.", quote(alias.Name), len(alias.Columns), len(shown)))
	}
	project := &Project{Input: plan}
	for i, name := range alias.Columns {
		project.add(name, plan.Columns()[i])
	}
	return project
}
