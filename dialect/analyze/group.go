package analyze

import (
	"slices"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// grouping resolves GROUP BY into a node that still lacks its input and aggregates.
func (a *analyzer) grouping(node *syntax.GroupBy, items []Expr, window Expr, s *scope) *Group {
	group, keys := &Group{}, newExprIndex(nil)
	position := func(key Expr) int {
		if key.Type().Contains(datatype.KindVariant) {
			panic(errs.Invalidf("GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", "A VARIANT cannot be a key of GROUP BY."))
		}
		if known := keys.find(key); known >= 0 {
			return known
		}
		keys.add(key)
		group.Keys = keys.exprs
		return len(group.Keys) - 1
	}
	if node == nil || node.All {
		group.Sets = [][]int{nil}
		for _, item := range items {
			if _, constant := item.(*Literal); node != nil && !constant && !hasClass(item, Aggregate) && !hasClass(item, Window) {
				group.Sets[0] = append(group.Sets[0], position(item))
			}
		}
		return group
	}
	resolved := map[syntax.Expr]int{}
	for _, set := range node.Sets {
		var positions []int
		for _, key := range set {
			if _, known := resolved[key]; !known {
				value := window
				if window == nil || !isTimeWindow(key) {
					value = a.positional(key, items, "GROUP_BY", s)
				}
				if _, isPosition := key.(*syntax.Literal); isPosition && hasClass(value, Aggregate) {
					panic(a.errorf(key, "GROUP_BY_POS_AGGREGATE", "This position of the select list holds an aggregate."))
				}
				resolved[key] = position(a.requireScalar(key, value, "GROUP BY"))
			}
			positions = append(positions, resolved[key])
		}
		group.Sets = append(group.Sets, positions)
	}
	return group
}

// having resolves HAVING, in which an alias hides a column of the same name unless that is a key.
func (a *analyzer) having(node syntax.Expr, group *Group, s *scope) Expr {
	inner, keys := *s, newExprIndex(group.Keys)
	inner.aliasesFirst = true
	inner.aliases = slices.DeleteFunc(slices.Clone(s.aliases), func(alias binding) bool {
		return slices.ContainsFunc(s.named(alias.name), func(b binding) bool { return keys.find(b.value) >= 0 })
	})
	condition := a.boolean(node, &inner)
	if hasClass(condition, Window) {
		panic(a.errorf(node, "UNSUPPORTED_EXPR_FOR_OPERATOR", "HAVING cannot use window functions. Use QUALIFY."))
	}
	return condition
}

// aggregate completes group, and makes b read its columns instead of its input's.
func (a *analyzer) aggregate(at syntax.Node, group *Group, b *block) {
	ungrouped := columnSet(group.Input.Columns())
	for _, key := range group.Keys {
		column, isColumn := key.(*Column)
		// A key that is an input column stays that column, since subqueries may have captured it.
		if !isColumn || !ungrouped[column] {
			column = columnFor("", key)
		}
		delete(ungrouped, column)
		group.Output = append(group.Output, column)
	}
	defer group.sortMapKeys()
	keys, aggregates := newExprIndex(group.Keys), newExprIndex(group.Aggregates)
	b.each(func(e *Expr) {
		*e = rewrite(*e, func(part Expr) Expr {
			if _, constant := part.(*Literal); constant {
				return part
			}
			if position := keys.find(part); position >= 0 {
				return group.Output[position]
			}
			call, ok := part.(*Call)
			if !ok || call.Class != Aggregate {
				return nil
			}
			if call.SQL == groupingSQL {
				part = a.groupingOf(at, call, group)
			}
			if known := aggregates.find(part); known >= 0 {
				return group.Output[len(group.Keys)+known]
			}
			aggregates.add(part)
			group.Aggregates, group.Output = aggregates.exprs, append(group.Output, columnFor("", part))
			return group.Output[len(group.Output)-1]
		})
		node, _ := at.(*syntax.Select)
		switch loose := firstUse(*e, ungrouped); {
		case loose == nil:
		case group.Keys == nil && node != nil && node.GroupBy != nil && node.GroupBy.All:
			panic(a.errorf(at, "UNRESOLVED_ALL_IN_GROUP_BY", "GROUP BY ALL finds no keys, and the column %s is outside any aggregate.",
				quote(loose.Name)))
		case group.Keys == nil:
			panic(a.errorf(at, "MISSING_GROUP_BY", "The column %s is outside any aggregate, but there is no GROUP BY.", quote(loose.Name)))
		default:
			panic(a.errorf(at, "MISSING_AGGREGATION", "The column %s must be in GROUP BY or inside an aggregate.", quote(loose.Name)))
		}
	})
}

// sortMapKeys makes maps with the same entries one group, whatever their order.
func (g *Group) sortMapKeys() {
	for i, key := range g.Keys {
		if t := key.Type(); t.Kind == datatype.KindMap {
			g.Keys[i] = newCall(t, "map_from_entries(list_sort(map_entries($0)))", key)
		}
	}
}

// Localized returns g with the outer columns that its aggregates read as columns of its input. An aggregate of
// such columns alone, as of a function's parameter, would otherwise be taken for the outer query's.
func (g *Group) Localized() *Group {
	local, own := *g, columnSet(g.Input.Columns())
	local.Aggregates = slices.Clone(g.Aggregates)
	for i, aggregate := range g.Aggregates {
		if readsAny(aggregate, own) {
			continue
		}
		outer := columnSet(freeColumns(aggregate))
		local.Aggregates[i] = rewrite(aggregate, func(part Expr) Expr {
			if column, ok := part.(*Column); ok && outer[column] {
				keyed := &Keyed{local.Input, columnFor("", column), column}
				local.Input = keyed
				return keyed.Key
			}
			return nil
		})
	}
	return &local
}

// groupingOf checks a call of grouping or grouping_id, and spells out the keys that it means.
func (a *analyzer) groupingOf(at syntax.Node, call *Call, group *Group) Expr {
	spelled := *call
	if len(call.Args) == 0 {
		spelled.Args = slices.Clone(group.Keys)
	}
	switch {
	case len(group.Keys) == 0:
		panic(a.errorf(at, "UNSUPPORTED_GROUPING_EXPRESSION", "grouping and grouping_id need GROUPING SETS, CUBE or ROLLUP."))
	case slices.ContainsFunc(call.Args, func(arg Expr) bool { return indexOf(group.Keys, arg) < 0 }):
		panic(a.errorf(at, "GROUPING_COLUMN_MISMATCH", "grouping and grouping_id take only keys of GROUP BY."))
	}
	return &spelled
}
