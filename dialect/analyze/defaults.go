package analyze

import (
	"slices"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// Default gives one row, with a column's default as it would be stored.
func Default(target *Target, column datatype.Field, env *Environment) (_ Plan, err error) {
	defer errs.Catch(&err)
	row := &Project{Input: &Values{Rows: [][]Expr{nil}}}
	row.add(column.Name, constrained(env.absent(target, column), column))
	return row, nil
}

// CheckGenerated refuses a generated column that another writer, or the same one later, would compute otherwise.
// The clock and the user have become literals by then.
func CheckGenerated(target *Target, env *Environment) (err error) {
	defer errs.Catch(&err)
	other, row := *env, NewScan(&Table{Columns: target.Columns}).Output
	other.Now, other.Identity = env.Now.AddDate(1, 1, 1), func() (string, []string, error) { return "", nil, nil }
	literals := func(e Expr) (found []Expr) {
		Walk(e, func(node any) bool {
			if literal, ok := node.(*Literal); ok {
				found = append(found, literal)
			}
			return true
		})
		return found
	}
	for _, column := range target.Columns {
		if target.Rules.Of(column.Name).Generated != "" &&
			!slices.EqualFunc(literals(env.generated(target, column, row)), literals(other.generated(target, column, row)), equal) {
			return errs.Invalidf("DELTA_NON_DETERMINISTIC_EXPRESSION_IN_GENERATED_COLUMN",
				"The generated column %s depends on the time or the user. A DEFAULT can.", quote(column.Name))
		}
	}
	return nil
}

// withoutNulls has rows fail whose arrays or maps hold a NULL that the table forbids. Those that are only copied have none.
func (env *Environment) withoutNulls(target *Target, rows Plan) Plan {
	if len(target.Rules.NoNulls) == 0 {
		return rows
	}
	checked := &Project{Input: rows}
	for i, column := range rows.Columns() {
		var value Expr = column
		if name := target.Columns[i].Name; target.Rules.NoNulls[name] != "" {
			value = failing(value, notTrue(env.rule(target.Rules.NoNulls[name], "the type of "+quote(name), rows.Columns())),
				failure("DELTA_NOT_NULL_CONSTRAINT_VIOLATED", "An array or map in the column %s has NULL where the table allows none.", quote(name)))
		}
		checked.add(column.Name, value)
	}
	return checked
}
