package analyze

import (
	"slices"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
)

// block is the expressions of a SELECT that are computed after grouping.
type block struct {
	items           []Expr
	having, qualify Expr
	order           []SortKey
	generators      []generated
}

func (b *block) each(visit func(*Expr)) {
	for i := range b.items {
		visit(&b.items[i])
	}
	for i := range b.order {
		visit(&b.order[i].Expr)
	}
	for i := range b.generators {
		visit(&b.generators[i].rows)
	}
	for _, clause := range []*Expr{&b.having, &b.qualify} {
		if *clause != nil {
			visit(clause)
		}
	}
}

// selectBlock analyzes a SELECT. Columns of the plan after the first visible ones only serve to sort it.
func (a *analyzer) selectBlock(node *syntax.Select, order []syntax.SortKey, outer *scope) (_ Plan, visible int) {
	plan, bindings := a.relation(node.From, outer, nil)
	plan, bindings, window := a.bindWindow(node.GroupBy, plan, bindings, outer)
	s := &scope{outer: outer, bindings: bindings, windows: node.Windows}
	if node.Where != nil {
		plan = &Filter{plan, a.condition(node.Where, s, "WHERE")}
	}
	var b block
	terms := 0
	for _, item := range node.Items {
		if window != nil && isTimeWindow(item.Expr) {
			item.Expr = &syntax.Name{Pos: item.Expr.Position(), Parts: []string{"window"}}
		}
		for _, alias := range a.selectItem(item, s, &b) {
			s.aliases, b.items, terms = append(s.aliases, alias), append(b.items, alias.value), terms+size(alias.value)
		}
		if limitSize(terms); len(b.items) > syntax.MaxColumns {
			panic(a.errorf(node, "LIMIT_EXCEEDED", "A select list may have at most %d columns.", syntax.MaxColumns))
		}
	}
	group := a.grouping(node.GroupBy, b.items, window, s)
	if node.Qualify != nil {
		b.qualify = a.boolean(node.Qualify, s)
	}
	if node.Having != nil {
		b.having = a.having(node.Having, group, s)
	}
	s.aliasesFirst = true
	b.order = a.sortKeys(order, b.items, s)

	grouped := node.GroupBy != nil || node.Having != nil
	b.each(func(e *Expr) { grouped = grouped || hasClass(*e, Aggregate) })
	if grouped {
		group.Input = plan
		a.aggregate(node, group, &b)
		if plan = group; b.having != nil {
			plan = &Filter{plan, b.having}
		}
	}
	for _, generator := range b.generators {
		early := func(e Expr) bool { return e != nil && firstUse(e, map[*Column]bool{generator.row: true}) != nil }
		if slices.ContainsFunc(slices.Concat(group.Keys, group.Aggregates, []Expr{b.having}), early) {
			panic(a.errorf(node, "UNSUPPORTED_GENERATOR.OUTSIDE_SELECT",
				"To group or aggregate a generator's rows, put it in a subquery or LATERAL VIEW."))
		}
		plan = generator.after(plan)
	}
	return a.project(node, b.sortKeysFirst(plan), s.aliases, &b), len(b.items)
}

func (a *analyzer) selectItem(item syntax.SelectItem, s *scope, b *block) []binding {
	if call, ok := item.Expr.(*syntax.Call); ok && isGenerator(call) {
		generator, alias := a.generator(call, false, s), syntax.Alias{Pos: call.Pos, Columns: item.Columns}
		if b.generators = append(b.generators, generator); item.Alias != "" {
			alias.Columns = []string{item.Alias}
		}
		return a.outputs(generator, alias)
	}
	if item.Columns != nil {
		panic(a.errorf(item.Expr, "MULTI_ALIAS_WITHOUT_GENERATOR", "Only a generator, such as explode, takes a list of names."))
	}
	if star, ok := item.Expr.(*syntax.Star); ok && item.Alias == "" {
		expanded := a.expand(star, s)
		a.spend(len(expanded))
		for i, column := range expanded {
			expanded[i] = binding{name: column.name, value: column.value}
		}
		return expanded
	}
	named := item.Expr
	for cast, ok := named.(*syntax.Cast); ok; cast, ok = named.(*syntax.Cast) {
		named = cast.Arg
	}
	value := a.expr(item.Expr, s)
	if _, isName := named.(*syntax.Name); item.Alias == "" && isName {
		item.Alias = syntax.Label(named)
	} else if item.Alias == "" {
		item.Alias = syntax.Label(item.Expr)
	}
	return []binding{{name: item.Alias, value: value}}
}

// project computes the select list, and applies QUALIFY, DISTINCT and ORDER BY.
func (a *analyzer) project(node *syntax.Select, input Plan, names []binding, b *block) Plan {
	project := &Project{Input: input}
	for i, item := range b.items {
		project.add(names[i].name, item)
	}
	inputs, items := columnSet(input.Columns()), newExprIndex(b.items)
	for i, key := range b.order {
		b.order[i].Expr = rewrite(key.Expr, func(part Expr) Expr {
			if position := items.find(part); position >= 0 {
				return project.Output[position]
			}
			return nil
		})
		if firstUse(b.order[i].Expr, inputs) == nil && !hasClass(key.Expr, Window) || items.find(key.Expr) >= 0 {
			continue
		}
		if node.Distinct {
			panic(a.errorf(node, "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "With SELECT DISTINCT, ORDER BY can use only what is selected."))
		}
		b.order[i].Expr = project.add("", key.Expr)
	}
	if b.qualify != nil {
		windowed := &Project{Output: fresh(project.Output), Input: input, Exprs: project.Exprs}
		project.Exprs = asExprs(windowed.Output)
		project.Input = &Filter{windowed, windowed.add("", b.qualify)}
	}
	if project.Distinct = node.Distinct; node.Distinct && slices.ContainsFunc(b.items, func(e Expr) bool { return !orderable(e.Type()) }) {
		panic(a.errorf(node, "UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE", "DISTINCT cannot compare maps or variants."))
	}
	if len(b.order) == 0 {
		return project
	}
	return &Sort{project, inSparkOrder(b.order)}
}

func (a *analyzer) boolean(node syntax.Expr, s *scope) Expr {
	return a.booleanOr(node, s, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN")
}

func (a *analyzer) booleanOr(node syntax.Expr, s *scope, class string) Expr {
	e := a.expr(node, s)
	if kind := e.Type().Kind; kind != datatype.KindBoolean && kind != datatype.KindNull {
		panic(a.errorf(node, class, "A condition must be BOOLEAN, not %s.", e.Type().Upper()))
	}
	return coerce(e, datatype.Boolean)
}

func (a *analyzer) condition(node syntax.Expr, s *scope, clause string) Expr {
	if clause == "JOIN" {
		return a.requireScalar(node, a.booleanOr(node, s, "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE"), clause)
	}
	return a.requireScalar(node, a.boolean(node, s), clause)
}

func (a *analyzer) requireScalar(at syntax.Node, e Expr, clause string) Expr {
	if !hasClass(e, Aggregate) && !hasClass(e, Window) {
		return e
	}
	class := "UNSUPPORTED_EXPR_FOR_OPERATOR"
	switch {
	case clause == "WHERE":
		class = "INVALID_WHERE_CONDITION"
	case clause == "GROUP BY" && hasClass(e, Aggregate):
		class = "GROUP_BY_AGGREGATE"
	}
	panic(a.errorf(at, class, "%s cannot use aggregate or window functions.", clause))
}
