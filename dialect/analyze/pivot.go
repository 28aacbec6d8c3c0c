package analyze

import (
	"cmp"
	"slices"
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
)

func rowItems(node syntax.Expr) []syntax.Expr {
	if row, ok := node.(*syntax.Row); ok {
		return row.Items
	}
	return []syntax.Expr{node}
}

// unused lists the bindings whose columns none of exprs reads.
func unused(bindings []binding, exprs []Expr) []binding {
	used := columnSet(columnsOf(exprs...))
	return slices.DeleteFunc(slices.Clone(bindings), func(b binding) bool { return b.shadowed || b.hidden() || firstUse(b.value, used) != nil })
}

// pivot groups by the columns that it does not mention, and filters each aggregate by each value.
func (a *analyzer) pivot(node *syntax.Pivot, outer *scope) Plan {
	if len(node.Values)*len(node.Aggregates) > syntax.MaxColumns {
		panic(a.errorf(node, "LIMIT_EXCEEDED", "PIVOT may make at most %d columns.", syntax.MaxColumns))
	}
	input, bindings := a.relation(node.Input, outer, nil)
	s := &scope{outer: outer, bindings: bindings}
	subject := a.requireScalar(node.For, a.expr(node.For, s), "PIVOT")
	var cells []binding
	for _, value := range node.Values {
		s.pivoted = a.apply(value.Expr, "<=>", subject, a.requireScalar(value.Expr, a.expr(value.Expr, &scope{}), "PIVOT"))
		label := cmp.Or(value.Alias, pivotLabel(value.Expr))
		for i, cell := range a.pivotCells(node, s) {
			name := label
			if item := node.Aggregates[i]; len(node.Aggregates) > 1 {
				name += "_" + cmp.Or(item.Alias, syntax.Label(item.Expr))
			}
			cells = append(cells, binding{name: name, value: cell})
		}
	}
	var b block
	for _, cell := range cells {
		b.items = append(b.items, cell.value)
	}
	keys, group := unused(bindings, b.items), &Group{Input: input, Sets: [][]int{nil}}
	for i, key := range keys {
		group.Keys, group.Sets[0] = append(group.Keys, key.value), append(group.Sets[0], i)
	}
	b.items = slices.Concat(group.Keys, b.items)
	a.aggregate(node, group, &b)
	return a.project(&syntax.Select{}, group, slices.Concat(keys, cells), &b)
}

func (a *analyzer) pivotCells(node *syntax.Pivot, s *scope) []Expr {
	var cells []Expr
	numbers := true
	for _, item := range node.Aggregates {
		cell := a.expr(item.Expr, s)
		if !hasClass(cell, Aggregate) || hasClass(cell, Window) {
			panic(a.errorf(item.Expr, "UNSUPPORTED_EXPR_FOR_OPERATOR", "PIVOT needs an aggregate here."))
		}
		cells, numbers = append(cells, cell), numbers && (cell.Type().IsNumeric() || cell.Type().Kind == datatype.KindBoolean)
	}
	// Where all are numbers, Spark gives NULL for a value that no row has, even as a count.
	for i := 0; numbers && i < len(cells); i++ {
		rows := a.call(&syntax.Call{Pos: node.Pos, Name: []string{"count"}, Args: []syntax.Expr{&syntax.Star{}}}, s)
		cells[i] = newCall(cells[i].Type(), "CASE WHEN $0 > 0 THEN $1 END", rows, cells[i])
	}
	return cells
}

func pivotLabel(node syntax.Expr) string {
	switch node := node.(type) {
	case *syntax.Literal:
		if node.Kind == syntax.NullLiteral {
			return "null"
		}
		return node.Text
	case *syntax.Row:
		parts := make([]string, len(node.Items))
		for i, item := range node.Items {
			parts[i] = pivotLabel(item)
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return syntax.Label(node)
}

func (a *analyzer) unpivot(node *syntax.Unpivot, outer *scope) Plan {
	input, bindings := a.relation(node.Input, outer, nil)
	s := &scope{outer: outer, bindings: bindings}
	var rows [][]Expr
	for _, group := range node.Groups {
		var names []string
		row := []Expr{nil}
		for _, item := range rowItems(group.Expr) {
			names, row = append(names, syntax.Label(item)), append(row, a.requireScalar(item, a.expr(item, s), "UNPIVOT"))
		}
		if len(names) != len(node.Values) {
			panic(a.errorf(group.Expr, "UNPIVOT_VALUE_SIZE_MISMATCH", "UNPIVOT needs %d columns here, not %d.", len(node.Values), len(names)))
		}
		row[0] = text(cmp.Or(group.Alias, strings.Join(names, "_")))
		rows = append(rows, row)
	}
	kept := unused(bindings, slices.Concat(rows...))
	a.unifyRows(node, rows, "UNPIVOT_VALUE_DATA_TYPE_MISMATCH", strictCommonType)
	structs := make([]Expr, len(rows))
	for i, row := range rows {
		structs[i] = tuple(row...)
	}
	alias := syntax.Alias{Columns: append([]string{node.Label}, node.Values...)}
	plan, added := a.withGenerated(input, generate(a.apply(node, "array", structs...)), alias)
	if !node.IncludeNulls {
		var known []Expr
		for _, value := range added[1:] {
			known = append(known, a.apply(node, "isnotnull", value.value))
		}
		plan = &Filter{plan, a.apply(node, "or", known...)}
	}
	project := &Project{Input: plan}
	for _, b := range slices.Concat(kept, added) {
		project.add(b.name, b.value)
	}
	return project
}
