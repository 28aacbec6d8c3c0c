package analyze

import (
	"maps"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// Target is a table as a statement writes it.
type Target struct {
	Columns []datatype.Field
	Rules   catalog.TableRules
	// Numbered collects the identity columns to which the statement gives the next numbers, one for each of its rows.
	Numbered map[string]bool
}

// rule analyzes an expression that a table keeps. Whoever wrote it must gain nothing from the rights of those
// who run it, so it can name no table and no stored function.
func (env *Environment) rule(text, what string, columns []*Column) Expr {
	value, err := func() (_ Expr, err error) {
		defer errs.Catch(&err)
		closed := &Environment{
			Namespace: DefaultNamespace, Identity: env.Identity, Now: env.Now, Zone: utc.Zone,
			OpenTable: func(catalog.Name) (*Table, error) { return nil, errs.Unsupportedf("A subquery") },
			OpenFunction: func(name catalog.Name) (*Stored, error) {
				return nil, errs.Unsupportedf("The function %s", quote(name.Last()))
			},
		}
		if columns == nil { // a default, such as current_date(), is computed once, for its session
			closed.Zone = env.Zone
		}
		a, node := newAnalyzer(closed, syntax.Source(text)), must(syntax.ParseRule(syntax.Source(text)))
		value := a.requireScalar(node, a.expr(node, &scope{bindings: bind(nil, columns)}), "It")
		if call, ok := value.(*Call); hasSubquery(value) || ok && call.Volatile && columns != nil {
			return nil, errs.Unsupportedf("A subquery or a random value")
		}
		return value, nil
	}()
	if err != nil {
		failure := *errs.From(err)
		failure.Message = "In " + what + ": " + failure.Message
		panic(&failure)
	}
	return value
}

func (env *Environment) check(name string, rules catalog.TableRules, columns []*Column) Expr {
	condition := env.rule(rules.Checks[name], "the constraint "+quote(name), columns)
	if condition.Type().Kind != datatype.KindBoolean {
		panic(errs.Invalidf("DELTA_NON_BOOLEAN_CHECK_CONSTRAINT", "The constraint %s is %s, not BOOLEAN.", quote(name), condition.Type().Upper()))
	}
	return condition
}

func (env *Environment) generated(target *Target, column datatype.Field, row []*Column) Expr {
	inputs := slices.DeleteFunc(slices.Clone(row), func(input *Column) bool { return target.Rules.Of(input.Name).Generated != "" })
	value := env.rule(target.Rules.Of(column.Name).Generated, "the generated column "+quote(column.Name), append([]*Column{}, inputs...))
	return env.stored(value, column, false)
}

// absent is what a new row has in a column that it gives no value. A generated one is filled later.
func (env *Environment) absent(target *Target, column datatype.Field) Expr {
	switch rule := target.Rules.Of(column.Name); {
	case rule.Default != "":
		return env.stored(env.rule(rule.Default, "the default of "+quote(column.Name), nil), column, false)
	case rule.Identity != nil:
		first, ok := rule.Identity.After(1)
		if !ok {
			panic(errs.Invalidf("ARITHMETIC_OVERFLOW", "The identity column %s has run out of numbers.", quote(column.Name)))
		}
		if target.Numbered == nil {
			target.Numbered = map[string]bool{}
		}
		target.Numbered[column.Name] = true
		row := newCall(datatype.Long, "row_number() OVER ()")
		row.Class = Window
		return newCall(datatype.Long, "($0 + $1 * ($2 - 1))", long(*first.Last), long(first.Step), row)
	}
	return &Literal{DataType: column.Type.Unconstrained()}
}

func long(value int64) *Literal { return &Literal{datatype.Long, value} }

func (t *Target) requireGivable(column datatype.Field) {
	if identity := t.Rules.Of(column.Name).Identity; identity != nil && !identity.ByDefault {
		panic(errs.Invalidf("DELTA_IDENTITY_COLUMNS_EXPLICIT_INSERT_NOT_SUPPORTED",
			"The column %s is GENERATED ALWAYS AS IDENTITY, and takes no values. Leave it out of the list of columns.", quote(column.Name)))
	}
}

// draft is rows on their way into a table. The first columns of its plan are the table's.
type draft struct {
	Plan
	// changed is false in rows that are only copied, which are left as they are.
	changed Expr
	// given is true, for a generated column, in the rows for which the statement has a value of its own.
	given map[int]Expr
	// private is set if the rows may hold values that the user cannot see.
	private bool
}

// finish computes a draft's generated columns, and has its rows fail if they break a constraint.
func (env *Environment) finish(target *Target, d draft) Plan {
	row, hide := d.Columns()[:len(target.Columns)], func(e Expr) Expr {
		if d.private {
			conceal(e)
		}
		return e
	}
	complete := &Project{Input: d.Plan}
	for i, column := range target.Columns {
		var value Expr = row[i]
		if target.Rules.Of(column.Name).Generated != "" {
			value = constrained(hide(env.generated(target, column, row)), column)
			if given := d.given[i]; given != nil {
				value = failing(value, newCall(datatype.Boolean, "($0 AND $1 IS DISTINCT FROM $2)", given, row[i], value),
					failure("DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", "The column %s is generated, and was given another value.", quote(column.Name)))
			}
			value = either(d.changed, value, row[i])
		}
		complete.add(column.Name, value)
	}
	row = slices.Clone(complete.Output)
	changed, checked := complete.add("", d.changed), &Project{Input: complete}
	for _, column := range row {
		checked.add(column.Name, column)
	}
	// A filter could be moved to where it meets rows that are not written.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(target.Rules.Checks))) {
		holds := either(changed, hide(env.check(name, target.Rules, row)), boolean(true))
		checked.Exprs[0] = failing(checked.Exprs[0], notTrue(holds),
			failure("DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", "A row violates the CHECK constraint %s (%s).", quote(name), target.Rules.Checks[name]))
	}
	return checked
}

func notTrue(condition Expr) Expr { return newCall(datatype.Boolean, "($0 IS NOT TRUE)", condition) }

func either(condition, then, otherwise Expr) Expr {
	if equal(condition, boolean(true)) {
		return then
	}
	return newCall(then.Type(), "CASE WHEN $0 THEN $1 ELSE $2 END", condition, then, otherwise)
}

const failingSQL = "CASE WHEN $0 THEN error($1) ELSE $2 END"

func failing(value, when, message Expr) Expr {
	return newCall(value.Type(), failingSQL, when, message, value)
}

// CheckRules refuses rules that do not fit a table's columns.
func CheckRules(target Target, env *Environment) (err error) {
	defer errs.Catch(&err)
	for _, column := range target.Columns {
		if identity := target.Rules.Of(column.Name).Identity; identity != nil && (column.Type.Kind != datatype.KindLong || identity.Step == 0) {
			return errs.Invalidf("DELTA_IDENTITY_COLUMNS_UNSUPPORTED_DATA_TYPE", "The identity column %s must be BIGINT, with a step that is not 0.",
				quote(column.Name))
		}
		env.absent(&target, column)
	}
	env.finish(&target, draft{Plan: NewScan(&Table{Columns: target.Columns}), changed: boolean(true)})
	return nil
}

// Violations gives a row if any of a table's breaks a condition.
func Violations(table *Table, name, condition string, env *Environment) (_ Plan, err error) {
	defer errs.Catch(&err)
	scan := NewScan(table)
	found := &Project{Input: &Filter{scan, notTrue(env.check(name, catalog.TableRules{}.WithCheck(name, condition), scan.Output))}}
	found.add("", integer(1))
	return &Limit{found, 1, 0}, nil
}
