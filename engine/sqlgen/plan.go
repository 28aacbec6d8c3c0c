// Package sqlgen writes an analyzed plan as SQL for DuckDB.
//
// What it writes holds generated names, escaped literals and the function table's translations. A column
// is named after its identity in the plan, so names never clash, however queries nest.
package sqlgen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tarn/dialect/analyze"
	"tarn/internal/errs"
)

// Source writes the relation that holds a table's rows.
type Source func(*analyze.Table) Relation

// Relation has a table's columns in order.
type Relation struct {
	SQL string
	// Narrow is set if it has only those that [analyze.NeedsOf] lists, or else one of no meaning.
	Narrow bool
}

type generator struct {
	source Source
	needs  analyze.Needs
	// names holds those of columns and definitions.
	names               map[any]string
	calls, literalBytes int
	fence               fence
}

// Query writes plan. Its columns have exactly their declared types, and the given quoted names if any.
func Query(plan analyze.Plan, source Source, names ...string) (string, error) {
	sql, _, err := QueryWithColumns(plan, source, names...)
	return sql, err
}

// QueryWithColumns is [Query], and also tells which column each generated name stands for.
func QueryWithColumns(plan analyze.Plan, source Source, names ...string) (_ string, columns map[string]*analyze.Column, err error) {
	defer errs.Catch(&err)
	g := &generator{source: source, needs: analyze.NeedsOf(plan), names: map[any]string{}, fence: fence{needed: analyze.HidesRows(plan), offered: map[*analyze.Barrier][]analyze.Expr{}}}
	items := make([]string, len(plan.Columns()))
	for i, column := range plan.Columns() {
		name := "r" + strconv.Itoa(i)
		if names != nil {
			name = analyze.PhysicalName(names[i])
		}
		items[i] = fmt.Sprintf("CAST(%s AS %s) AS %s", g.name(column), analyze.Physical(column.DataType), name)
	}
	sql := "SELECT " + strings.Join(items, ", ") + " FROM (" + g.block(plan).String() + ")"
	columns = map[string]*analyze.Column{}
	for named, name := range g.names {
		if column, ok := named.(*analyze.Column); ok {
			columns[name] = column
		}
	}
	return sql, columns, limitLambdas(sql)
}

func (g *generator) name(of any) string {
	if g.names[of] == "" {
		g.names[of] = "c" + strconv.Itoa(len(g.names))
	}
	return g.names[of]
}

// stage is how far through a SELECT's clauses a block has come. Only later clauses can still be added.
type stage int

const (
	afterFrom stage = iota
	afterWhere
	afterSelect
	afterOrder
	complete
)

// block is a SELECT under construction. Filling one block with several nodes keeps the SQL shallow.
type block struct {
	stage stage
	// head is the text up to FROM, and rest what follows it.
	head, rest string
}

func (b block) String() string {
	if b.head == "" {
		return "SELECT * FROM " + b.rest
	}
	return b.head + b.rest
}

// input returns a block for plan that has not come past latest.
func (g *generator) input(plan analyze.Plan, latest stage) block {
	b := g.block(plan)
	if b.stage > latest {
		return block{rest: "(" + b.String() + ")"}
	}
	return b
}

func (g *generator) block(plan analyze.Plan) block {
	switch plan := plan.(type) {
	case *analyze.Scan:
		return g.scan(plan)
	case *analyze.Barrier:
		return g.barrier(plan)
	case *analyze.Reference:
		return g.relation(g.name(plan.Definition), plan)
	case *analyze.Range:
		return g.relation(fmt.Sprintf("range(%d, %d, %d)", plan.Start, plan.End, plan.Step), plan)
	case *analyze.Values:
		if len(plan.Output) == 0 {
			return block{rest: "(SELECT 1)"}
		}
		return g.relation("(VALUES "+list(plan.Rows, func(row []analyze.Expr) string { return "(" + list(row, g.expr) + ")" })+")", plan)
	case *analyze.SetOperation:
		return g.relation("("+g.setOperation(plan, plan.Inputs)+")", plan)
	case *analyze.Join:
		if g.fence.needed {
			plan = plan.Sunk()
		}
		return block{rest: g.join(plan)}
	case *analyze.Filter:
		if g.fence.needed {
			g.fence.offer(plan.Condition, plan.Plan)
			plan = plan.Sunk()
		}
		return block{stage: afterWhere, rest: g.input(plan.Plan, afterFrom).rest + " WHERE " + g.expr(plan.Condition)}
	case *analyze.Project:
		return block{afterSelect, g.projection(plan), g.input(plan.Input, afterWhere).rest}
	case *analyze.Keyed:
		return block{afterSelect, "SELECT *, " + g.expr(plan.Value) + " AS " + g.name(plan.Key) + " FROM ", g.input(plan.Input, afterWhere).rest}
	case *analyze.Group:
		return g.group(plan.Localized())
	case *analyze.Sort:
		b := g.input(plan.Plan, afterSelect)
		keys := list(plan.Keys, func(key analyze.SortKey) string { return g.expr(key.Expr) + key.Direction() })
		return block{afterOrder, b.head, b.rest + " ORDER BY " + keys}
	case *analyze.Limit:
		b := g.input(plan.Plan, afterOrder)
		if plan.Count >= 0 {
			b.rest += fmt.Sprintf(" LIMIT %d", plan.Count)
		}
		return block{complete, b.head, b.rest + fmt.Sprintf(" OFFSET %d", plan.Offset)}
	case *analyze.With:
		definitions := list(plan.Definitions, g.definition)
		if slices.ContainsFunc(plan.Definitions, func(d *analyze.Definition) bool { return d.Step != nil }) {
			definitions = "RECURSIVE " + definitions
		}
		return block{complete, "WITH " + definitions + " ", g.input(plan.Plan, afterOrder).String()}
	}
	panic(fmt.Sprintf("no SQL for %T", plan))
}

// maxRecursion is how many levels a recursive query may have, as in Spark.
const maxRecursion = 100

// definition writes a common table expression. A recursive one counts its levels in a last column, which no reference names.
func (g *generator) definition(d *analyze.Definition) string {
	name := g.name(d)
	if d.Step == nil {
		return name + " AS (" + g.block(d.Plan).String() + ")"
	}
	tooDeep := errs.Invalidf("RECURSION_LEVEL_LIMIT_EXCEEDED", "A recursive query may have at most %d levels.", maxRecursion)
	return fmt.Sprintf("%s AS (SELECT *, 1 AS level FROM (%s) UNION ALL SELECT s.*, CASE WHEN l.level >= %d THEN error(%s) ELSE l.level + 1 END "+
		"FROM (%s) s, (SELECT max(level) AS level FROM %[1]s) l)", name, g.block(d.Plan), maxRecursion, Text(tooDeep.Error()), g.block(d.Step))
}

func (g *generator) relation(source string, plan analyze.Plan) block {
	columns := list(plan.Columns(), func(column *analyze.Column) string { return g.name(column) })
	return block{rest: fmt.Sprintf("%s AS %s(%s)", source, g.name(plan), columns)}
}

func (g *generator) scan(plan *analyze.Scan) block {
	source, narrowed := g.source(plan.Table), &analyze.Scan{}
	for i, column := range plan.Output {
		if !source.Narrow || g.needs.Tables[plan.Table][i] {
			narrowed.Output = append(narrowed.Output, column)
		}
	}
	if narrowed.Output == nil {
		narrowed.Output = analyze.Output{new(analyze.Column)}
	}
	return g.relation(source.SQL, narrowed)
}

// projection leaves out idle columns. DuckDB would too, but parsing and binding them can take longer than a small query.
func (g *generator) projection(plan *analyze.Project) string {
	var exprs []analyze.Expr
	var columns []*analyze.Column
	for i, column := range plan.Output {
		if !g.needs.Idle[column] {
			exprs, columns = append(exprs, plan.Exprs[i]), append(columns, column)
		}
	}
	if columns == nil {
		return "SELECT 1 FROM "
	}
	return g.selectList(plan.Distinct, exprs, columns)
}

func (g *generator) selectList(distinct bool, exprs []analyze.Expr, columns []*analyze.Column) string {
	items := make([]string, len(exprs))
	for i, e := range exprs {
		items[i] = g.expr(e) + " AS " + g.name(columns[i])
	}
	if distinct {
		return "SELECT DISTINCT " + strings.Join(items, ", ") + " FROM "
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM "
}

func (g *generator) group(plan *analyze.Group) block {
	rest := g.input(plan.Input, afterWhere).rest
	if len(plan.Output) == 0 {
		return block{afterSelect, "SELECT count(*) FROM ", rest}
	}
	sets := list(plan.Sets, func(set []int) string {
		return "(" + list(set, func(key int) string { return strconv.Itoa(key + 1) }) + ")"
	})
	if len(plan.Keys) > 0 {
		rest += " GROUP BY GROUPING SETS (" + sets + ")"
	}
	exprs := append(plan.Keys[:len(plan.Keys):len(plan.Keys)], plan.Aggregates...)
	return block{afterSelect, g.selectList(false, exprs, plan.Output), rest}
}

func (g *generator) join(plan *analyze.Join) string {
	left, right := g.input(plan.Left, afterFrom).rest, g.input(plan.Right, afterFrom).rest
	if _, nested := plan.Right.(*analyze.Join); nested || plan.Lateral {
		right = "(SELECT * FROM " + right + ")"
	}
	if plan.Lateral {
		right = "LATERAL " + right
	}
	switch {
	case plan.On != nil:
		return fmt.Sprintf("%s %s JOIN %s ON %s", left, plan.Kind, right, g.expr(plan.On))
	case plan.Kind == "INNER":
		return left + " CROSS JOIN " + right
	default:
		return fmt.Sprintf("%s %s JOIN %s ON true", left, plan.Kind, right)
	}
}

// setOperation splits a long union in halves, which keeps it within DuckDB's depth limit.
func (g *generator) setOperation(plan *analyze.SetOperation, inputs []analyze.Plan) string {
	if len(inputs) == 1 {
		return g.block(inputs[0]).String()
	}
	operator, split := plan.Operator, len(inputs)/2
	if operator == "EXCEPT" {
		split = len(inputs) - 1
	}
	if plan.All {
		operator += " ALL"
	}
	return fmt.Sprintf("(%s) %s (%s)", g.setOperation(plan, inputs[:split]), operator, g.setOperation(plan, inputs[split:]))
}

func list[T any](items []T, write func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = write(item)
	}
	return strings.Join(parts, ", ")
}
