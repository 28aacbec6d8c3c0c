package analyze

import (
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
)

// Plan is a node of a typed query.
type Plan interface{ Columns() []*Column }

// Output is the columns that a node makes.
type Output []*Column

// Columns implements [Plan].
func (o Output) Columns() []*Column { return o }

// Fields describes a plan's result.
func Fields(plan Plan) []datatype.Field {
	fields := make([]datatype.Field, len(plan.Columns()))
	for i, column := range plan.Columns() {
		fields[i] = datatype.Field{Name: column.Name, Type: column.DataType.Unconstrained()}
	}
	return fields
}

// Scan reads every column of a table.
type Scan struct {
	Output
	Table *Table
}

// Barrier stands for a view, a function's query, or a table with a row filter or mask. Beneath it are rows
// and values that the caller may not see, so nothing there may show in an error, a count or a plan.
type Barrier struct {
	Plan
	Name catalog.Name
	// function is set for a function's query, and scalar if that is part of the function's one value.
	function, scalar bool
}

// Values is rows of constants. With no columns it is the one row of a SELECT without FROM.
type Values struct {
	Output
	Rows [][]Expr
}

// Range is the numbers from Start up to, but without, End.
type Range struct {
	Output
	Start, End, Step int64
}

// Filter keeps the rows for which Condition is true.
type Filter struct {
	Plan
	Condition Expr
}

// Project computes one expression for each of its columns.
type Project struct {
	Output
	Input    Plan
	Exprs    []Expr
	Distinct bool
}

// Join combines two inputs. Kind is as in package syntax.
type Join struct {
	Kind        string
	Left, Right Plan
	On          Expr // nil for every pair
	// Lateral is set if Right reads columns of Left.
	Lateral bool
}

// Columns implements [Plan].
func (j *Join) Columns() []*Column {
	if j.Kind == "SEMI" || j.Kind == "ANTI" {
		return j.Left.Columns()
	}
	return slices.Concat(j.Left.Columns(), j.Right.Columns())
}

// Group gives a row for each group of each set. Its columns are the keys, then the aggregates.
type Group struct {
	Output
	Input            Plan
	Keys, Aggregates []Expr
	// Sets holds positions in Keys.
	Sets [][]int
}

// SortKey is an item of ORDER BY.
type SortKey struct {
	Expr                   Expr
	Descending, NullsFirst bool
}

// Direction is the key's order in SQL.
func (k SortKey) Direction() string {
	direction := " ASC"
	if k.Descending {
		direction = " DESC"
	}
	if k.NullsFirst {
		return direction + " NULLS FIRST"
	}
	return direction + " NULLS LAST"
}

// Sort orders its input.
type Sort struct {
	Plan
	Keys []SortKey
}

// Limit skips Offset rows, and keeps Count of the rest, or all if that is negative.
type Limit struct {
	Plan
	Count, Offset int64
}

// SetOperation combines inputs whose columns have the same types.
type SetOperation struct {
	Output
	Operator string
	All      bool
	Inputs   []Plan
}

// With defines queries that its input, and later definitions, may read.
type With struct {
	Plan
	Definitions []*Definition
}

// Definition is a common table expression.
type Definition struct {
	Plan Plan
	// Step is set in a recursive one. It reads the rows that the previous step added, and Plan is the first.
	Step Plan
	// used tells whether a would-be step is recursive at all.
	used bool
}

// Reference reads a [Definition].
type Reference struct {
	Output
	Definition *Definition
}

func (p *Project) add(name string, value Expr) *Column {
	column := columnFor(name, value)
	p.Output, p.Exprs = append(p.Output, column), append(p.Exprs, value)
	return column
}

func fresh(columns []*Column) Output {
	copies := make(Output, len(columns))
	for i, column := range columns {
		copies[i] = columnFor(column.Name, column)
	}
	return copies
}
