package analyze

import (
	"math"
	"regexp"
	"slices"
	"strconv"

	"tarn/catalog/datatype"
	"tarn/dialect/bounds"
)

// Demand is what a query needs of one scan, for a source that can do some of the work itself. Columns are
// positions in the scan. A masked column is never in Where, Top or Summary: its mask is a call.
type Demand struct {
	Scan  *Scan
	Used  []bool
	Where bounds.Condition
	// Top and Summary hold only for exactly the rows that meet Where.
	Top     *Top
	Summary *Summary
	// Private is set if Where may tell of a function's body.
	Private bool
}

// Top is the first rows in an order, or any that many if there is none.
type Top struct {
	Count int64
	Order []Ordering
}

// Ordering is a [SortKey] that is a column.
type Ordering struct {
	Column                 int
	Descending, NullsFirst bool
}

// Summary is a grouping of the scan's rows by some of its columns.
type Summary struct {
	Keys     []int
	Measures []Measure
	group    *Group
}

// Measure is count, sum, min or max of a column, which is -1 for count(*).
type Measure struct {
	Function string
	Distinct bool
	Column   int
}

// Demands returns the demand on each scan of a table that is wanted.
func Demands(plan Plan, wanted func(*Table) bool) (demands []*Demand) {
	byScan, parents := map[*Scan]*Demand{}, map[Plan]int{}
	var tops []Plan
	Walk(plan, func(node any) bool {
		switch node := node.(type) {
		case *Scan:
			if wanted(node.Table) {
				byScan[node] = &Demand{Scan: node}
				demands = append(demands, byScan[node])
			}
		case *Subquery:
			parents[node.Plan]++
		case Plan:
			inputs, _ := Parts(node)
			for _, input := range inputs {
				parents[input]++
			}
			tops = append(tops, node)
		}
		return true
	})
	if demands == nil {
		return nil
	}
	needed, live, private := NeededRows(plan), liveColumns(plan), callsRoutine(plan)
	for _, demand := range demands {
		demand.Where, demand.Private = needed[demand.Scan], private
		for _, column := range demand.Scan.Output {
			demand.Used = append(demand.Used, live[column])
		}
	}
	for _, node := range tops {
		switch node := node.(type) {
		case *Limit:
			if way := descend(node.Plan, parents); way != nil && byScan[way.scan] != nil {
				byScan[way.scan].Top = way.top(node)
			}
		case *Group:
			// Delegating would take a barrier out of the plan, and with it the silence of EXPLAIN.
			if way := descend(node.Input, parents); way != nil && byScan[way.scan] != nil && !way.hidden {
				byScan[way.scan].Summary = way.summary(node)
			}
		}
	}
	return demands
}

func callsRoutine(plan Plan) (calls bool) {
	Walk(plan, func(node any) bool {
		call, isCall := node.(*Call)
		calls = calls || isCall && call.inlined != nil
		_, hidden := node.(*Barrier)
		return !hidden
	})
	return calls
}

// descent is a way down to a scan, on which rows are only renamed, sorted, and filtered as a [bounds.Condition] can say exactly.
type descent struct {
	reducer
	order  []SortKey
	hidden bool
}

func descend(plan Plan, parents map[Plan]int) *descent {
	way := &descent{reducer: reducer{origins: map[*Column]*Column{}}}
	var filters []Expr
	for parents[plan] == 1 {
		switch node := plan.(type) {
		case *Scan:
			if way.scan = node; slices.ContainsFunc(filters, func(filter Expr) bool { return !way.reducesExactly(filter) }) {
				return nil
			}
			return way
		case *Filter:
			plan, filters = node.Plan, append(filters, node.Condition)
		case *Barrier:
			plan, way.hidden = node.Plan, true
		case *Sort:
			if way.order != nil {
				return nil
			}
			plan, way.order = node.Plan, node.Keys
		case *Project:
			if node.Distinct || slices.ContainsFunc(node.Exprs, func(e Expr) bool { return hasClass(e, Window) || makesRows(e) }) {
				return nil
			}
			for i, value := range node.Exprs {
				if column, ok := value.(*Column); ok && column != node.Output[i] {
					way.origins[node.Output[i]] = column
				}
			}
			plan = node.Input
		default:
			return nil
		}
	}
	return nil
}

// reducesExactly reports whether reduce gives a condition that holds for no more rows than e.
func (r reducer) reducesExactly(e Expr) bool {
	call, isCall := e.(*Call)
	if !isCall {
		return !isLiteral(e) && !r.reduce(e, false).Always()
	}
	if width := len(call.Args); call.SQL == sameSQL || call.SQL == "(NOT $0)" || call.SQL == andSQL(width) ||
		call.SQL == "("+placeholders(0, width, " or ")+")" {
		return !slices.ContainsFunc(call.Args, func(arg Expr) bool { return !r.reducesExactly(arg) }) && !r.reduce(e, false).Always()
	}
	isNull := func(arg Expr) bool { literal, ok := arg.(*Literal); return ok && literal.Value == nil }
	return !slices.ContainsFunc(call.Args, isNull) && !r.reduce(e, false).Always()
}

// column is the position of the scan's column that e is, with its type, or -1.
func (d *descent) column(e Expr) int {
	if path := d.path(e); len(path) == 1 && d.scan.Output[path[0]].DataType.Equal(e.Type()) {
		return path[0]
	}
	return -1
}

func (d *descent) top(limit *Limit) *Top {
	if limit.Count < 0 || limit.Count > math.MaxInt64-limit.Offset {
		return nil
	}
	top := &Top{Count: limit.Count + limit.Offset}
	for _, key := range d.order {
		if d.column(key.Expr) < 0 {
			return nil
		}
		top.Order = append(top.Order, Ordering{d.column(key.Expr), key.Descending, key.NullsFirst})
	}
	return top
}

var measureSQL = regexp.MustCompile(`^(count|sum|min|max)\((DISTINCT )?(\$0|\*)\)$`)

func (d *descent) summary(group *Group) *Summary {
	if len(group.Output) == 0 || len(group.Sets) > 1 || len(group.Keys) > 0 && len(group.Sets[0]) < len(group.Keys) {
		return nil
	}
	summary := &Summary{group: group}
	for _, key := range group.Keys {
		if summary.Keys = append(summary.Keys, d.column(key)); d.column(key) < 0 {
			return nil
		}
	}
	for _, aggregate := range group.Aggregates {
		call, ok := aggregate.(*Call)
		if !ok || !measureSQL.MatchString(call.SQL) {
			return nil
		}
		parts := measureSQL.FindStringSubmatch(call.SQL)
		measure := Measure{parts[1], parts[2] != "", -1}
		if len(call.Args) > 0 {
			if measure.Column = d.column(call.Args[0]); measure.Column < 0 {
				return nil
			}
		}
		summary.Measures = append(summary.Measures, measure)
	}
	return summary
}

// Columns are those of the summary's rows: the keys, then the measures. A sum of integers has 38 digits, since it is checked later.
func (s *Summary) Columns() (columns []datatype.Field) {
	for i, column := range s.group.Output {
		field := datatype.Field{Name: "f" + strconv.Itoa(i), Type: column.DataType.Unconstrained()}
		if i >= len(s.Keys) && s.Measures[i-len(s.Keys)].Function == "sum" && field.Type.IsIntegral() {
			field.Type = datatype.Decimal(datatype.MaxPrecision, 0)
		}
		columns = append(columns, field)
	}
	return columns
}

// Delegate has the plan take its groups from a table with the summary's columns, which has one row for each.
func (s *Summary) Delegate(table *Table) {
	scan, group := NewScan(table), s.group
	for i, key := range group.Keys {
		if column, ok := key.(*Column); ok {
			scan.Output[i].Name = column.Name
		}
	}
	group.Input, group.Keys, group.Aggregates = scan, asExprs(scan.Output[:len(s.Keys)]), slices.Clone(group.Aggregates)
	for i, column := range scan.Output[len(s.Keys):] {
		only := *group.Aggregates[i].(*Call)
		only.SQL, only.Args = "max($0)", []Expr{column}
		group.Aggregates[i] = &only
	}
}
