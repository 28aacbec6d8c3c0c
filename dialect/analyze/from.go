package analyze

import (
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/dialect/syntax"
)

// relation analyzes an item of FROM. Left is what a LATERAL item may read besides outer.
func (a *analyzer) relation(node syntax.Relation, outer *scope, left []binding) (Plan, []binding) {
	switch node := node.(type) {
	case *syntax.Join:
		return a.join(node, outer)
	case *syntax.Derived:
		if node.Lateral {
			outer = &scope{outer: outer, bindings: left}
		}
		return a.aliased(a.query(node.Query, outer), nil, node.Alias)
	case *syntax.Values:
		return a.aliased(a.values(node, outer), nil, node.Alias)
	case *syntax.TableFunction:
		if isGenerator(node.Call) {
			return a.generatorTable(node, &scope{outer: outer, bindings: left})
		}
		if !isBuiltinTable(node.Call) {
			return a.aliased(a.storedRows(node, &scope{outer: outer, bindings: left}), node.Name, node.Alias)
		}
		return a.aliased(a.tableFunction(node), nil, node.Alias)
	case *syntax.LateralView:
		return a.lateralView(node, outer)
	case *syntax.Pivot:
		return a.aliased(a.pivot(node, outer), nil, node.Alias)
	case *syntax.Unpivot:
		return a.aliased(a.unpivot(node, outer), nil, node.Alias)
	case *syntax.Stream:
		return a.stream(node, outer)
	case *syntax.AsOf:
		return a.asOf(node, outer)
	case *syntax.TableRef:
		for s := outer; s != nil && len(node.Parts) == 1; s = s.outer {
			if definition := s.ctes[catalog.Fold(node.Parts[0])]; definition != nil {
				definition.used = true
				return a.aliased(&Reference{fresh(definition.Plan.Columns()), definition}, node.Parts, node.Alias)
			}
		}
		if path, ok := PathOf(node.Name); ok {
			return a.aliased(a.files(path, a.pathOptions(node.Parts[0])), nil, node.Alias)
		}
		if view := a.Temporary[catalog.Fold(node.Parts[0])]; view != nil && len(node.Parts) == 1 {
			return a.aliased(a.expanded(view), node.Parts, node.Alias)
		}
		if plan := a.local(node); plan != nil {
			return a.aliased(plan, node.Parts, node.Alias)
		}
		name := must(a.Qualify(catalog.Table, node.Parts))
		return a.aliased(a.named(name), name, node.Alias)
	}
	return &Values{Rows: [][]Expr{nil}}, nil
}

// named reads a table or view of the catalog.
func (a *analyzer) named(name catalog.Name) Plan {
	if a.opened[name.SQL()] == nil {
		a.opened[name.SQL()] = must(a.OpenTable(name))
	}
	table := a.opened[name.SQL()]
	if table.View != nil {
		return a.expanded(table.View)
	}
	return a.rowsOf(table)
}

func isBuiltinTable(call *syntax.Call) bool {
	return len(call.Name) == 1 && slices.Contains(builtinTables, call.Name[0])
}

func (a *analyzer) aliased(plan Plan, qualifier []string, alias syntax.Alias) (Plan, []binding) {
	if alias.Name != "" {
		plan, qualifier = a.renamed(plan, alias), []string{alias.Name}
	}
	a.spend(len(plan.Columns()))
	return plan, bind(qualifier, plan.Columns())
}

func (a *analyzer) join(node *syntax.Join, outer *scope) (Plan, []binding) {
	join := &Join{Kind: node.Kind}
	var left, right []binding
	join.Left, left = a.relation(node.Left, outer, nil)
	join.Right, right = a.relation(node.Right, outer, left)
	switch right := node.Right.(type) {
	case *syntax.Derived:
		join.Lateral = right.Lateral
	case *syntax.TableFunction:
		join.Lateral = !isBuiltinTable(right.Call)
	}
	using := node.Using
	for _, b := range left {
		if node.Natural && !b.shadowed && !b.hidden() && slices.ContainsFunc(right, b.sameName) {
			using = append(using, b.name)
		}
	}
	if node.On != nil {
		join.On = a.condition(node.On, &scope{outer: outer, bindings: slices.Concat(left, right)}, "JOIN")
	}
	visibleLeft := slices.Clone(left)
	var shared []binding
	var conditions []Expr
	for _, name := range using {
		l, r := a.shadow(node, left, name), a.shadow(node, right, name)
		conditions = append(conditions, a.apply(node, "=", l.value, r.value))
		switch node.Kind {
		case "RIGHT":
			l.value = r.value
		case "FULL":
			l.value = a.apply(node, "coalesce", l.value, r.value)
		}
		shared = append(shared, binding{name: l.name, value: l.value})
	}
	if conditions != nil {
		join.On = a.apply(node, "and", conditions...)
	}
	if node.Kind == "SEMI" || node.Kind == "ANTI" {
		if using == nil {
			return join, visibleLeft
		}
		right = nil
	}
	return join, slices.Concat(shared, left, right)
}

func (b binding) sameName(other binding) bool {
	return !other.shadowed && strings.EqualFold(b.name, other.name)
}

// shadow hides a USING column of one side from unqualified names, and returns it.
func (a *analyzer) shadow(at syntax.Node, side []binding, name string) binding {
	named := binding{name: name}.sameName
	i := slices.IndexFunc(side, named)
	if i < 0 {
		panic(a.errorf(at, "UNRESOLVED_USING_COLUMN_FOR_JOIN", "The USING column %s is not on both sides of the join.", quote(name)))
	}
	if side[i].shadowed = true; slices.ContainsFunc(side, named) {
		panic(a.errorf(at, "AMBIGUOUS_REFERENCE", "The USING column %s appears twice on one side of the join.", quote(name)))
	}
	return side[i]
}
