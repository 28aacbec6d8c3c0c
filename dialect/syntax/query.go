package syntax

import (
	"slices"
	"strings"
)

const maxGroupingSets = 4096

var queryWords = wordSet("SELECT WITH VALUES TABLE")

func (p *parser) atQuery() bool { return queryWords[p.peek().key] }

func (p *parser) query() *Query {
	defer p.restoreDepth(p.depth)
	p.descend()
	var with []CTE
	recursive := false
	if p.accept("WITH") {
		recursive = p.peekAt(1).key != "AS" && p.accept("RECURSIVE")
		with = commaList(p, p.cte)
	}
	query := p.queryAfter(p.queryPrimary())
	query.With, query.Recursive = with, recursive
	return query
}

// queryAfter reads the rest of a query whose first operand has been read.
func (p *parser) queryAfter(first QueryBody) *Query {
	defer p.restoreDepth(p.depth)
	intersection := func(first QueryBody) QueryBody { return p.setOperations(first, p.queryPrimary, "INTERSECT") }
	query := &Query{Pos: first.Position()}
	query.Body = p.setOperations(intersection(first), func() QueryBody { return intersection(p.queryPrimary()) }, "UNION", "EXCEPT", "MINUS")
	if p.accept("ORDER BY") {
		query.OrderBy = commaList(p, p.sortKey)
	} else {
		query.OrderBy = p.partitionOrder()
	}
	p.refuse("SORT BY", "CLUSTER BY", "DISTRIBUTE BY", "| >")
	if p.accept("LIMIT") && !p.accept("ALL") {
		query.Limit = p.expression()
	}
	if p.accept("OFFSET") {
		query.Offset = p.expression()
	}
	return query
}

// partitionOrder reads the clauses that arrange rows in Spark's partitions. A result is one partition, so one order satisfies them all.
func (p *parser) partitionOrder() (keys []SortKey) {
	clause := p.acceptAny("CLUSTER BY", "DISTRIBUTE BY")
	if clause != "" {
		keys = commaList(p, func() SortKey { return SortKey{Expr: p.expression(), NullsFirst: true} })
	}
	if clause != "CLUSTER BY" && p.accept("SORT BY") {
		return append(commaList(p, p.sortKey), keys...)
	}
	return keys
}

func (p *parser) setOperations(left QueryBody, operand func() QueryBody, operators ...string) QueryBody {
	for {
		at, operator := p.pos(), strings.Replace(p.acceptAny(operators...), "MINUS", "EXCEPT", 1)
		if operator == "" {
			return left
		}
		all := p.acceptAny("ALL", "DISTINCT") == "ALL"
		if chain, ok := left.(*SetOperation); ok && chain.Operator == operator && chain.All == all {
			if operator == "EXCEPT" { // which, unlike the others, can only be computed in turn
				p.descend()
			}
			chain.Inputs = append(chain.Inputs, operand())
		} else {
			p.descend()
			left = &SetOperation{Pos: at, Operator: operator, All: all, Inputs: []QueryBody{left, operand()}}
		}
	}
}

func (p *parser) cte() CTE {
	cte := CTE{Alias: Alias{Pos: p.pos(), Name: p.identifier()}}
	if p.at("(") && !queryWords[p.peekAt(1).key] {
		cte.Columns = parenthesizedList(p, p.identifier)
	}
	p.accept("AS")
	cte.Query = parenthesized(p, p.query)
	return cte
}

func (p *parser) queryPrimary() QueryBody {
	switch at := p.pos(); {
	case p.at("("):
		return parenthesized(p, p.query)
	case p.at("VALUES"):
		return p.values()
	case p.accept("TABLE"):
		return &Select{Pos: at, Items: []SelectItem{{Expr: &Star{Pos: at}}}, From: &TableRef{Name: p.objectName()}}
	default:
		return p.selectClauses()
	}
}

func (p *parser) values() *Values {
	values := &Values{Pos: p.pos()}
	p.expect("VALUES")
	values.Rows = commaList(p, func() []Expr {
		item := p.expression()
		if row, ok := item.(*Row); ok {
			return row.Items
		}
		return []Expr{item}
	})
	values.Alias = p.alias()
	return values
}

func (p *parser) selectClauses() *Select {
	s := &Select{Pos: p.pos()}
	p.expect("SELECT")
	s.Distinct = p.acceptAny("DISTINCT", "ALL") == "DISTINCT"
	s.Items = commaList(p, p.selectItem)
	if p.accept("FROM") {
		s.From = p.from()
	}
	if p.accept("WHERE") {
		s.Where = p.expression()
	}
	if p.accept("GROUP BY") {
		s.GroupBy = p.groupBy()
	}
	if p.accept("HAVING") {
		s.Having = p.expression()
	}
	if p.accept("WINDOW") {
		s.Windows = map[string]*Window{}
		for more := true; more; more = p.accept(",") {
			name := strings.ToLower(p.identifier())
			p.expect("AS")
			s.Windows[name] = p.window()
		}
	}
	if p.accept("QUALIFY") {
		s.Qualify = p.expression()
	}
	return s
}

func (p *parser) selectItem() SelectItem {
	item := SelectItem{Expr: p.expression()}
	if p.at("AS (") {
		p.take()
		item.Columns = parenthesizedList(p, p.identifier)
	} else {
		item.Alias = p.aliasName()
	}
	return item
}

func (p *parser) sortKey() SortKey {
	key := SortKey{Expr: p.expression(), Descending: p.acceptAny("ASC", "DESC") == "DESC"}
	nulls := p.acceptAny("NULLS FIRST", "NULLS LAST")
	key.NullsFirst = nulls == "NULLS FIRST" || nulls == "" && !key.Descending
	return key
}

func (p *parser) groupBy() *GroupBy {
	if p.accept("ALL") {
		return &GroupBy{All: true}
	}
	sets := [][]Expr{nil}
	for more := true; more; more = p.accept(",") {
		choices := p.groupingElement()
		p.limitGroupingSets(len(sets) * len(choices))
		var product [][]Expr
		for _, set := range sets {
			for _, choice := range choices {
				if len(choices) > 1 {
					p.count(len(set))
					set = slices.Clip(set)
				}
				if len(sets) > 1 {
					p.count(len(choice))
				}
				product = append(product, append(set, choice...))
			}
		}
		if sets = product; len(sets[0]) > MaxColumns {
			panic(p.source.Errorf(p.pos(), "LIMIT_EXCEEDED", "GROUP BY may have at most %d keys.", MaxColumns))
		}
	}
	switch suffix := p.acceptAny("WITH ROLLUP", "WITH CUBE", "GROUPING SETS"); suffix {
	case "":
	case "GROUPING SETS":
		sets = parenthesizedList(p, p.groupingSet)
	default:
		sets = p.spellOut(strings.TrimPrefix(suffix, "WITH "), slices.Collect(slices.Chunk(sets[0], 1)))
	}
	return &GroupBy{Sets: sets}
}

func (p *parser) groupingElement() [][]Expr {
	switch {
	case p.at("ROLLUP (") || p.at("CUBE ("):
		return p.spellOut(p.take().key, parenthesizedList(p, p.groupingSet))
	case p.accept("GROUPING SETS"):
		defer p.restoreDepth(p.depth)
		p.descend()
		return slices.Concat(parenthesizedList(p, p.groupingElement)...)
	default:
		return [][]Expr{p.groupingSet()}
	}
}

func (p *parser) groupingSet() []Expr {
	if p.accept("( )") {
		return nil
	}
	item := p.expression()
	if row, ok := item.(*Row); ok {
		return row.Items
	}
	return []Expr{item}
}

// spellOut lists the grouping sets of a ROLLUP or CUBE.
func (p *parser) spellOut(kind string, parts [][]Expr) [][]Expr {
	sets := [][]Expr{nil}
	for _, part := range parts {
		extended := sets
		if kind == "ROLLUP" {
			extended = sets[len(sets)-1:]
		}
		for _, set := range extended {
			p.count(len(set) + len(part))
			sets = append(sets, slices.Concat(set, part))
		}
		p.limitGroupingSets(len(sets))
	}
	slices.Reverse(sets)
	return sets
}

func (p *parser) limitGroupingSets(count int) {
	if count > maxGroupingSets {
		panic(p.source.Errorf(p.pos(), "LIMIT_EXCEEDED", "A query may have at most %d grouping sets.", maxGroupingSets))
	}
}
