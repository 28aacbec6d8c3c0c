package syntax

// These words are never an alias, unless AS precedes them.
var notAliases = wordSet(`ANTI CLUSTER CROSS DISTRIBUTE ELSE END EXCEPT FOR FROM FULL GROUP HAVING INNER INTERSECT JOIN
	LATERAL LEFT LIMIT MINUS NATURAL OFFSET ON ORDER PIVOT QUALIFY RIGHT SELECT SEMI SORT TABLESAMPLE THEN UNION UNPIVOT
	USING WHEN WHERE WINDOW`)

func (p *parser) aliasName() string {
	if p.accept("AS") || p.atIdentifier() && !notAliases[p.peek().key] && !p.at("KEYS (") { // which AUTO CDC has after its source
		return p.identifier()
	}
	return ""
}

func (p *parser) alias() Alias {
	alias := Alias{Pos: p.pos(), Name: p.aliasName()}
	if alias.Name != "" && p.at("(") {
		alias.Columns = parenthesizedList(p, p.identifier)
	}
	return alias
}

func (p *parser) from() Relation {
	defer p.restoreDepth(p.depth)
	relation := p.joins(p.withSample(p.relation()))
	for at := p.pos(); p.accept(","); at = p.pos() {
		p.descend()
		relation = &Join{Pos: at, Kind: "INNER", Left: relation, Right: p.joins(p.withSample(p.relation()))}
	}
	for p.accept("LATERAL VIEW") {
		p.descend()
		relation = p.joins(p.lateralView(relation))
	}
	return relation
}

func (p *parser) lateralView(input Relation) Relation {
	view := &LateralView{Input: input, Outer: p.accept("OUTER")}
	view.Call = p.functionCall(p.pos(), p.objectName().Parts).(*Call)
	if view.Alias.Pos = p.pos(); !p.at("AS") {
		view.Alias.Name = p.aliasName()
	}
	if first := p.aliasName(); first != "" {
		for view.Alias.Columns = []string{first}; p.accept(","); {
			view.Alias.Columns = append(view.Alias.Columns, p.identifier())
		}
	}
	return view
}

func (p *parser) pivot(input Relation) Relation {
	pivot := &Pivot{Pos: p.pos(), Input: input}
	p.expect("PIVOT (")
	pivot.Aggregates = commaList(p, p.selectItem)
	p.expect("FOR")
	pivot.For = p.primary()
	p.expect("IN")
	pivot.Values = parenthesizedList(p, p.selectItem)
	p.expect(")")
	pivot.Alias = p.alias()
	return pivot
}

func (p *parser) unpivot(input Relation) Relation {
	unpivot := &Unpivot{Pos: p.pos(), Input: input}
	p.expect("UNPIVOT")
	unpivot.IncludeNulls = p.acceptAny("INCLUDE NULLS", "EXCLUDE NULLS") == "INCLUDE NULLS"
	if p.expect("("); p.at("(") {
		unpivot.Values = parenthesizedList(p, p.identifier)
	} else {
		unpivot.Values = []string{p.identifier()}
	}
	p.expect("FOR")
	unpivot.Label = p.identifier()
	p.expect("IN")
	unpivot.Groups = parenthesizedList(p, func() SelectItem {
		group := SelectItem{Expr: p.expression()}
		if p.at("AS") && p.peekAt(1).kind == tokenString {
			p.take()
			group.Alias = p.text()
		} else {
			group.Alias = p.aliasName()
		}
		return group
	})
	p.expect(")")
	unpivot.Alias = p.alias()
	return unpivot
}

var joinKinds = []struct{ phrase, kind string }{
	{"JOIN", "INNER"}, {"INNER JOIN", "INNER"}, {"CROSS JOIN", "INNER"},
	{"LEFT JOIN", "LEFT"}, {"LEFT OUTER JOIN", "LEFT"}, {"RIGHT JOIN", "RIGHT"}, {"RIGHT OUTER JOIN", "RIGHT"},
	{"FULL JOIN", "FULL"}, {"FULL OUTER JOIN", "FULL"},
	{"LEFT SEMI JOIN", "SEMI"}, {"SEMI JOIN", "SEMI"}, {"LEFT ANTI JOIN", "ANTI"}, {"ANTI JOIN", "ANTI"},
}

func (p *parser) joins(left Relation) Relation {
	for {
		switch {
		case p.at("PIVOT"):
			p.descend()
			left = p.pivot(left)
			continue
		case p.at("UNPIVOT"):
			p.descend()
			left = p.unpivot(left)
			continue
		}
		join := &Join{Pos: p.pos(), Left: left, Natural: p.accept("NATURAL")}
		for _, known := range joinKinds {
			if join.Kind == "" && p.accept(known.phrase) {
				join.Kind = known.kind
			}
		}
		if join.Kind == "" {
			if join.Natural {
				panic(p.unexpected("'JOIN'"))
			}
			return left
		}
		p.descend()
		switch join.Right = p.withSample(p.relation()); {
		case join.Natural:
		case p.accept("ON"):
			join.On = p.expression()
		case p.accept("USING"):
			join.Using = parenthesizedList(p, p.identifier)
		}
		left = join
	}
}

func (p *parser) relation() Relation {
	defer p.restoreDepth(p.depth)
	p.descend()
	at, lateral := p.pos(), p.accept("LATERAL")
	switch {
	case p.at("VALUES"):
		return p.values()
	case p.atStream():
		return p.stream()
	case p.accept("("):
		inner := p.parenthesizedRelation(at)
		p.expect(")")
		if derived, ok := inner.(*Derived); ok && derived.Alias.Name == "" {
			derived.Lateral, derived.Alias = lateral, p.alias()
		} else if alias := p.alias(); alias.Name != "" {
			all := &Select{Pos: at, Items: []SelectItem{{Expr: &Star{Pos: at}}}, From: inner}
			return &Derived{Pos: at, Query: &Query{Pos: at, Body: all}, Alias: alias}
		}
		return inner
	case !p.atIdentifier() || clauseWords[p.peek().key]:
		panic(p.unexpected("a table or a subquery"))
	}
	name := p.objectName()
	if p.at("(") {
		return &TableFunction{p.functionCall(at, name.Parts).(*Call), p.alias()}
	}
	if p.atMoment() {
		moment := p.moment()
		return &AsOf{&TableRef{name, p.alias()}, moment}
	}
	return &TableRef{name, p.alias()}
}

// parenthesizedRelation reads a query or a join. Both can start with more parentheses, so what follows
// the first operand tells them apart.
func (p *parser) parenthesizedRelation(at Pos) Relation {
	if p.atQuery() {
		return &Derived{Pos: at, Query: p.query()}
	}
	inner := p.from()
	if derived, ok := inner.(*Derived); ok && derived.Alias.Name == "" && !p.at(")") {
		derived.Query = p.queryAfter(derived.Query)
	}
	return inner
}
