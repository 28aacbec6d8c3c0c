package analyze

import (
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// Local says what a name in FROM means inside a pipeline: a table under another name, a view's rows, or neither.
type Local func(parts []string, streaming bool) (catalog.Name, Plan, error)

// local returns nil for a name that means what it does anywhere.
func (a *analyzer) local(node *syntax.TableRef) Plan {
	if a.Local == nil {
		return nil
	}
	name, plan, err := a.Local(node.Parts, a.streaming != nil)
	if must(0, err); name == nil {
		return plan
	}
	return a.named(name)
}

// Expect adds a dataset's expectations to its rows. Judged has the rows' columns, then for each expectation whether the row
// meets it, and last whether the row stays. Kept is the rows that do. A row in which exempt is true meets them all.
func Expect(source syntax.Source, rows Plan, expectations []syntax.Expectation, exempt *Column, env *Environment) (kept Plan, judged *Project, err error) {
	defer errs.Catch(&err)
	a, s, width := newAnalyzer(env, source), &scope{bindings: bind(nil, rows.Columns())}, len(rows.Columns())
	flagged := &Project{Output: fresh(rows.Columns()), Input: rows, Exprs: asExprs(rows.Columns())}
	required := []Expr{boolean(true)}
	for _, expectation := range expectations {
		condition := a.condition(expectation.Condition, s, "An expectation")
		if hasSubquery(condition) && syntax.Reads(&syntax.Query{OrderBy: []syntax.SortKey{{Expr: expectation.Condition}}}) != nil {
			panic(a.errorf(expectation.Condition, "UNSUPPORTED_FEATURE", "An expectation cannot read other tables. Join them in the query."))
		}
		met := Expr(newCall(datatype.Boolean, "($0 IS TRUE)", condition))
		if exempt != nil {
			met = either(exempt, boolean(true), met)
		}
		if column := flagged.add("", met); expectation.Violation == syntax.DropViolating {
			required = append(required, column)
		}
	}
	judged = &Project{Output: fresh(flagged.Output), Input: flagged, Exprs: asExprs(flagged.Output)}
	kept = &Filter{judged, judged.add("", a.apply(anywhere, "and", required...))}
	return &Project{Output: fresh(judged.Output[:width]), Input: kept, Exprs: asExprs(judged.Output[:width])}, judged, nil
}

// Renamed gives a plan's columns the names of columns, by position.
func Renamed(plan Plan, columns []datatype.Field) Plan {
	project := &Project{Input: plan}
	for i, column := range plan.Columns() {
		project.add(columns[i].Name, column)
	}
	return project
}

// Evolved adds to a table's columns, at any depth, what they lack of those that new rows have. It also names the first
// column whose type cannot hold every value of the new one, if there is any.
func Evolved(have, want []datatype.Field) (evolved []datatype.Field, misfit string) {
	evolved = slices.Clone(have)
	for _, column := range want {
		i := datatype.FieldIndex(evolved, column.Name)
		if i < 0 {
			column.NotNull = false // earlier rows have no value
			evolved = append(evolved, column)
			continue
		}
		from, to := column.Type.Unconstrained(), evolved[i].Type
		if from.IsNested() && from.Kind == to.Kind {
			parts, inner := Evolved(to.Parts(), from.Parts())
			if inner != "" {
				return nil, column.Name
			}
			if grown := to.WithParts(parts); !grown.Unconstrained().Equal(to.Unconstrained()) {
				evolved[i].Type = grown
			}
		} else if !widens(from, to.Unconstrained()) {
			return nil, column.Name
		}
	}
	return evolved, ""
}

func widens(from, to datatype.Type) bool {
	common, ok := strictCommonType(from, to)
	rounds := to.IsFloating() && (from.Kind == datatype.KindLong || from.Kind == datatype.KindDecimal)
	return ok && common.Equal(to) && !rounds
}

// Comparable reports whether values of a type can be compared and sorted.
func Comparable(t datatype.Type) bool { return orderable(t) }

// eventLog is event_log('pipeline') or event_log(TABLE(name)).
func (a *analyzer) eventLog(node *syntax.TableFunction) Plan {
	if a.OpenEventLog == nil || len(node.Args) != 1 || node.Named != nil {
		panic(a.errorf(node, "WRONG_NUM_ARGS", "event_log takes a pipeline's id, or TABLE(name)."))
	}
	if call, ok := node.Args[0].(*syntax.Call); ok && slices.Equal(call.Name, []string{"table"}) && len(call.Args) == 1 {
		if table, ok := call.Args[0].(*syntax.Name); ok {
			return NewScan(must(a.OpenEventLog(catalog.Table, must(a.Qualify(catalog.Table, table.Parts)))))
		}
	}
	return NewScan(must(a.OpenEventLog(catalog.Pipeline, catalog.Name{a.spelled(node, node.Args[0])})))
}
