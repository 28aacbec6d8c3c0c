package syntax

import (
	"slices"

	"tarn/catalog/datatype"
)

// InsertPartition is INSERT … PARTITION.
type InsertPartition struct {
	On
	Insert Insert
	// Partition has no value for a column whose values come from the query. PartitionSQL is its text.
	Partition    []Assignment
	PartitionSQL string
}

func (p *parser) insertPartition() TableCommand {
	verb := p.acceptAny("INSERT INTO", "INSERT OVERWRITE")
	if verb == "" {
		return nil
	}
	p.optionalKind("TABLE")
	command := &InsertPartition{On: On{p.objectName()}}
	if !p.accept("PARTITION") {
		return nil
	}
	command.Partition, command.PartitionSQL = spelled(p, func() []Assignment {
		return parenthesizedList(p, func() Assignment {
			part := Assignment{Target: &Name{p.pos(), []string{p.identifier()}}}
			if p.accept("=") {
				part.Value = p.expression()
			}
			return part
		})
	})
	command.Insert = *p.insertRows(&Insert{Table: command.Table, Overwrite: verb == "INSERT OVERWRITE"})
	return command
}

// Plain is the [Insert] or the [Modify] that the statement amounts to, on a table that has its partition columns.
func (c *InsertPartition) Plain(columns []datatype.Field) Statement {
	insert, at := c.Insert, c.Table.Pos
	var fixed []SelectItem
	var condition Expr
	for _, part := range c.Partition {
		if part.Value == nil {
			continue
		}
		column := columns[datatype.FieldIndex(columns, part.Target.Parts[0])]
		value := &Cast{Pos: part.Value.Position(), Arg: part.Value, Type: column.Type.Unconstrained()}
		fixed = append(fixed, SelectItem{Expr: value, Alias: column.Name})
		if same := (&Call{Pos: at, Name: []string{"<=>"}, Args: []Expr{part.Target, value}}); condition == nil {
			condition = same
		} else {
			condition = &Call{Pos: at, Name: []string{"and"}, Args: []Expr{condition, same}}
		}
	}
	if fixed == nil {
		return &insert
	}
	if insert.Query = withItems(insert.Query, fixed, insert.ByName); !insert.ByName {
		insert.Columns = slices.Clone(insert.Columns)
		for _, column := range columns {
			if c.Insert.Columns == nil && !slices.ContainsFunc(fixed, func(item SelectItem) bool { return item.Alias == column.Name }) {
				insert.Columns = append(insert.Columns, column.Name)
			}
		}
		for _, item := range fixed {
			insert.Columns = append(insert.Columns, item.Alias)
		}
	}
	if !insert.Overwrite {
		return &insert
	}
	return &Modify{
		On: c.On, Verb: "WRITE", Condition: condition, ConditionSQL: c.PartitionSQL, Clauses: []Clause{{Action: DeleteRow}}, Replacement: &insert,
	}
}

// withItems adds columns to a query. Plain VALUES stay so, since they may hold DEFAULT and convert row by row.
func withItems(query *Query, items []SelectItem, named bool) *Query {
	if values := query.PlainValues(); values != nil && !named {
		longer := &Values{Pos: values.Pos}
		for _, row := range values.Rows {
			row = slices.Clone(row)
			for _, item := range items {
				row = append(row, item.Expr)
			}
			longer.Rows = append(longer.Rows, row)
		}
		return &Query{Pos: query.Pos, Body: longer}
	}
	all := append([]SelectItem{{Expr: &Star{Pos: query.Pos}}}, items...)
	return &Query{Pos: query.Pos, Body: &Select{Pos: query.Pos, Items: all, From: &Derived{Pos: query.Pos, Query: query}}}
}

// PlainValues is nil unless the query is VALUES and nothing else.
func (q *Query) PlainValues() *Values {
	if values, ok := q.Body.(*Values); ok && q.With == nil && q.OrderBy == nil && q.Limit == nil && q.Offset == nil {
		return values
	}
	return nil
}
