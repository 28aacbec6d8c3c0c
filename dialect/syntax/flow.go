package syntax

import (
	"slices"

	"tarn/catalog/datatype"
)

// The columns that the query of a [Flow] with Changes has after those of its source.
const (
	SequenceColumn  = "__sequence"
	DeletesColumn   = "__deletes"
	TruncatesColumn = "__truncates"
)

// Flow is a query that writes a dataset: its own, CREATE FLOW, or APPLY CHANGES.
type Flow struct {
	datasetStatement
	// Name is nil for a flow that has its target's.
	Name    *Name
	Comment string
	Once    bool
	Query   *Query
	// SQL is the text of the query, unless there are Changes.
	SQL     string
	Changes *Changes
}

// Changes is how AUTO CDC applies a flow's rows, which are change events.
type Changes struct {
	Keys []string
	// History is set for SCD type 2, and Truncates if any event can empty the table.
	History, Truncates bool
	Columns, Tracked   ColumnChoice
	// KeepsOnNull is nil without IGNORE NULL UPDATES.
	KeepsOnNull *ColumnChoice
}

// ColumnChoice is the columns that are Only listed or, without those, all Except some.
type ColumnChoice struct{ Only, Except []string }

func (p *parser) flow() *Flow {
	flow := &Flow{}
	if p.accept("CREATE FLOW") {
		flow.Name, flow.Comment = p.objectName(), p.optionalComment()
		p.expect("AS")
	}
	inserts := p.expect("INSERT", "AUTO CDC", "APPLY CHANGES") == "INSERT"
	flow.Once = p.accept("ONCE")
	p.refuseAfter("AUTO CDC", "FROM SNAPSHOT")
	p.expect("INTO")
	if next := p.peekAt(1); next.key != "BY" && next.key != "FROM" && next.key != "." && p.accept("ONCE") {
		flow.Once = true
	}
	if flow.datasetStatement = p.datasetName(); !inserts {
		p.changes(flow)
		return flow
	}
	p.accept("BY NAME")
	p.refuse("REPLACE WHERE", "REPLACE USING")
	flow.Query, flow.SQL = spelled(p, p.query)
	return flow
}

// changes takes the clauses after KEYS in any order.
func (p *parser) changes(flow *Flow) {
	at, changes := p.pos(), &Changes{}
	p.refuseAfter("AUTO CDC", "FROM SNAPSHOT")
	p.expect("FROM")
	events := &Select{Pos: at, From: p.from()}
	never := &Literal{Pos: at, Kind: TypedLiteral, Text: "false", Type: datatype.Boolean}
	var sequence, deletes, truncates Expr = nil, never, never
	clauses := []string{
		"KEYS", "WHERE", "SEQUENCE BY", "IGNORE NULL UPDATES", "APPLY AS DELETE WHEN", "APPLY AS TRUNCATE WHEN", "COLUMNS", "STORED AS", "TRACK HISTORY ON",
	}
	for !p.atStatementEnd() && len(clauses) > 0 {
		clause := p.expect(clauses...)
		switch clauses = slices.DeleteFunc(clauses, func(other string) bool { return other == clause }); clause {
		case "KEYS":
			changes.Keys = parenthesizedList(p, p.identifier)
		case "WHERE":
			events.Where = p.expression()
		case "SEQUENCE BY":
			if parts := commaList(p, p.expression); len(parts) > 1 {
				sequence = &Row{Pos: parts[0].Position(), Items: parts}
			} else {
				sequence = parts[0]
			}
		case "IGNORE NULL UPDATES":
			if changes.KeepsOnNull = (&ColumnChoice{}); p.accept("ON") {
				*changes.KeepsOnNull = p.columnChoice()
			}
		case "APPLY AS DELETE WHEN":
			deletes = p.expression()
		case "APPLY AS TRUNCATE WHEN":
			truncates, changes.Truncates = p.expression(), true
		case "COLUMNS":
			changes.Columns = p.columnChoice()
		case "STORED AS":
			p.refuseAfter("STORED AS", "BITEMPORAL")
			p.expect("SCD TYPE")
			if p.peek().text != "1" && p.peek().text != "2" {
				panic(p.unexpected("1 or 2"))
			}
			changes.History = p.take().text == "2"
		default:
			changes.Tracked = p.columnChoice()
		}
	}
	switch {
	case changes.Keys == nil || sequence == nil:
		panic(p.source.Errorf(at, "PARSE_SYNTAX_ERROR", "AUTO CDC needs KEYS and SEQUENCE BY."))
	case !changes.History && !slices.Contains(clauses, "TRACK HISTORY ON"):
		panic(p.source.Errorf(at, "PARSE_SYNTAX_ERROR", "TRACK HISTORY needs STORED AS SCD TYPE 2."))
	}
	events.Items = []SelectItem{
		{Expr: &Star{Pos: at}}, {Expr: sequence, Alias: SequenceColumn}, {Expr: deletes, Alias: DeletesColumn}, {Expr: truncates, Alias: TruncatesColumn},
	}
	flow.Query, flow.Changes = &Query{Pos: at, Body: events}, changes
}

func (p *parser) columnChoice() (choice ColumnChoice) {
	if !p.accept("*") {
		choice.Only = bareOrParenthesized(p, p.identifier)
	} else if p.accept("EXCEPT") {
		choice.Except = bareOrParenthesized(p, p.identifier)
	}
	return choice
}
