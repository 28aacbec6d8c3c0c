package syntax

// Modify is UPDATE, DELETE, MERGE or INSERT … REPLACE WHERE, each as the MERGE that it amounts to.
type Modify struct {
	On
	// Verb is UPDATE, DELETE, MERGE or, for REPLACE WHERE, WRITE.
	Verb  string
	Alias Alias
	// Source is nil outside MERGE. Condition is ON or WHERE, if there is one, and ConditionSQL its text.
	Source       Relation
	Condition    Expr
	ConditionSQL string
	Clauses      []Clause
	// Evolve adds the source's columns that the table lacks.
	Evolve bool
	// Replacement gives the rows of REPLACE WHERE.
	Replacement *Insert
	// Replacing is the query of REPLACE ON, which the condition and the replacement read as [ReplacingRows].
	Replacing *Query
}

// Match is the rows that a [Clause] is for.
type Match uint8

// The rows of a merge.
const (
	Matched Match = iota
	OnlyInSource
	OnlyInTarget
)

// Action is what a [Clause] does with its rows.
type Action uint8

// The actions.
const (
	UpdateRow Action = iota
	DeleteRow
	InsertRow
)

// Clause is WHEN … THEN ….
type Clause struct {
	Pos
	Match     Match
	Condition Expr
	Action    Action
	// Set is nil for DELETE and for *.
	Set []Assignment
}

// Assignment gives a value to a column, or to a field inside one.
type Assignment struct {
	Target *Name
	Value  Expr
}

func (p *parser) modify(verb string) *Modify {
	modify := &Modify{On: On{p.objectName()}, Verb: verb}
	if !p.at("SET") {
		modify.Alias = Alias{Pos: p.pos(), Name: p.aliasName()}
	}
	return modify
}

func (p *parser) where(modify *Modify, only Clause) *Modify {
	if modify.Clauses = []Clause{only}; p.accept("WHERE") {
		modify.Condition, modify.ConditionSQL = spelled(p, p.expression)
	}
	return modify
}

func (p *parser) update() *Modify {
	update := p.modify("UPDATE")
	p.expect("SET")
	return p.where(update, Clause{Pos: p.pos(), Action: UpdateRow, Set: commaList(p, p.assignment)})
}

func (p *parser) delete() *Modify {
	p.expect("FROM")
	return p.where(p.modify("DELETE"), Clause{Action: DeleteRow})
}

func (p *parser) replaceWhere() TableCommand {
	if !p.accept("INSERT INTO") {
		return nil
	}
	p.optionalKind("TABLE")
	replace := &Modify{On: On{p.objectName()}, Verb: "WRITE"}
	replace.Replacement = &Insert{Table: replace.Table, ByName: p.accept("BY NAME")}
	if !p.at("REPLACE WHERE") {
		return nil
	}
	p.take()
	p.where(replace, Clause{Action: DeleteRow}).Replacement.Query = p.query()
	return replace
}

func (p *parser) assignment() Assignment {
	target := p.objectName()
	p.expect("=")
	return Assignment{target, p.expression()}
}

func (p *parser) merge() *Modify {
	evolve := p.accept("WITH SCHEMA EVOLUTION")
	p.expect("INTO")
	merge := p.modify("MERGE")
	p.expect("USING")
	merge.Evolve, merge.Source = evolve, p.relation()
	p.expect("ON")
	merge.Condition, merge.ConditionSQL = spelled(p, p.expression)
	closed := map[Match]bool{}
	for more := true; more; more = p.at("WHEN") {
		clause := p.clause()
		if closed[clause.Match] {
			class := [...]string{"NON_LAST_MATCHED", "NON_LAST_NOT_MATCHED_BY_TARGET", "NON_LAST_NOT_MATCHED_BY_SOURCE"}[clause.Match]
			panic(p.source.Errorf(clause, class+"_CLAUSE_OMIT_CONDITION", "An earlier clause without a condition leaves no rows for this one."))
		}
		closed[clause.Match], merge.Clauses = clause.Condition == nil, append(merge.Clauses, clause)
	}
	return merge
}

func (p *parser) clause() Clause {
	clause, actions := Clause{Pos: p.pos()}, []string{"UPDATE SET", "DELETE"}
	switch p.expect("WHEN MATCHED", "WHEN NOT MATCHED BY SOURCE", "WHEN NOT MATCHED") {
	case "WHEN NOT MATCHED BY SOURCE":
		clause.Match = OnlyInTarget
	case "WHEN NOT MATCHED":
		p.accept("BY TARGET")
		clause.Match, actions = OnlyInSource, []string{"INSERT"}
	}
	if p.accept("AND") {
		clause.Condition = p.expression()
	}
	p.expect("THEN")
	switch p.expect(actions...) {
	case "DELETE":
		clause.Action = DeleteRow
	case "UPDATE SET":
		if clause.Match == OnlyInTarget || !p.accept("*") {
			clause.Set = commaList(p, p.assignment)
		}
	default:
		if clause.Action = InsertRow; !p.accept("*") {
			clause.Set = p.insertedValues()
		}
	}
	return clause
}

func (p *parser) insertedValues() (set []Assignment) {
	columns := parenthesizedList(p, p.objectName)
	p.expect("VALUES")
	at, values := p.pos(), parenthesizedList(p, p.expression)
	if len(values) != len(columns) {
		panic(p.source.Errorf(at, "INSERT_COLUMN_ARITY_MISMATCH", "There are %d values for %d columns.", len(values), len(columns)))
	}
	for i, column := range columns {
		set = append(set, Assignment{column, values[i]})
	}
	return set
}
