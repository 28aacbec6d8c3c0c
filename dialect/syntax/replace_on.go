package syntax

// ReplacingRows is the name under which the condition and the replacement of REPLACE ON read the statement's query.
const ReplacingRows = "\x00new"

// replaceOn reads INSERT … REPLACE ON and REPLACE USING: the rows that match any new row go, and all new rows come.
func (p *parser) replaceOn() TableCommand {
	if !p.accept("INSERT INTO") {
		return nil
	}
	p.optionalKind("TABLE")
	replace := &Modify{On: On{p.objectName()}, Verb: "WRITE", Clauses: []Clause{{Action: DeleteRow}}}
	if !p.at("REPLACE") && !p.at("BY NAME") && !p.atQuery() {
		replace.Alias = Alias{Pos: p.pos(), Name: p.aliasName()}
	}
	byName, at := p.accept("BY NAME"), p.pos()
	rows := &TableRef{Name: &Name{at, []string{ReplacingRows}}}
	var matches Expr
	switch p.acceptAny("REPLACE ON", "REPLACE USING") {
	case "":
		return nil
	case "REPLACE ON":
		matches, replace.ConditionSQL = spelled(p, p.expression)
		replace.Replacing = p.query()
		rows.Alias = p.alias()
	default:
		replace.Alias.Name = "\x00old"
		columns, text := spelled(p, func() []string { return parenthesizedList(p, p.identifier) })
		all := &Call{Pos: at, Name: []string{"and"}, Args: []Expr{booleanLiteral(at, "TRUE")}}
		for _, column := range columns {
			sides := []Expr{&Name{at, []string{replace.Alias.Name, column}}, &Name{at, []string{ReplacingRows, column}}}
			all.Args = append(all.Args, &Call{Pos: at, Name: []string{"="}, Args: sides})
		}
		matches, replace.ConditionSQL, replace.Replacing = all, text, p.query()
	}
	selectAll := func(where Expr) *Query {
		return &Query{Pos: at, Body: &Select{Pos: at, Items: []SelectItem{{Expr: &Star{Pos: at}}}, From: rows, Where: where}}
	}
	replace.Condition = &Subquery{Pos: at, Kind: ExistsSubquery, Query: selectAll(matches)}
	replace.Replacement = &Insert{Table: replace.Table, ByName: byName, Query: selectAll(nil)}
	return replace
}
