package analyze

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// Insert analyzes the rows that a statement adds to a table.
func Insert(source syntax.Source, insert *syntax.Insert, target *Target, env *Environment) (_ Plan, err error) {
	defer errs.Catch(&err)
	return newAnalyzer(env, source).insertIn(nil, insert, target), nil
}

func (a *analyzer) insertIn(outer *scope, insert *syntax.Insert, target *Target) Plan {
	names := insert.Columns
	if names == nil {
		for _, column := range target.Columns {
			names = append(names, column.Name)
		}
	}
	q := insert.Query
	if values := q.PlainValues(); values != nil && !insert.ByName {
		plan, kept := a.storedValues(values, names, target)
		return a.assign(plan, kept, target, false)
	}
	plan := a.query(q, outer)
	if insert.ByName {
		names = namesOf(plan)
	}
	checkArity(len(plan.Columns()), names)
	return a.assign(plan, names, target, insert.ByName)
}

// isDefault reports whether a value is the word DEFAULT, and not a column of that name.
func (a *analyzer) isDefault(node syntax.Expr, s *scope) bool {
	name, ok := node.(*syntax.Name)
	return ok && len(name.Parts) == 1 && strings.EqualFold(name.Parts[0], "default") && a.resolve(name, s) == nil
}

// storedValues converts each value straight to its column's type. A type common to all rows could lose digits.
// It leaves out a column that is computed and is DEFAULT in every row.
func (a *analyzer) storedValues(node *syntax.Values, names []string, target *Target) (_ Plan, kept []string) {
	values, s := &Values{Rows: make([][]Expr, len(node.Rows))}, &scope{}
	for _, row := range node.Rows {
		a.requireWidth(row, len(node.Rows[0]))
	}
	checkArity(len(node.Rows[0]), names)
	for i, name := range names {
		column := target.Columns[columnIndex(target.Columns, name)]
		rule := target.Rules.Of(name)
		computed := (rule.Generated != "" || rule.Identity != nil) && a.isDefault(node.Rows[0][i], s)
		fallback := sync.OnceValue(func() Expr { return a.absent(target, column) })
		for r, row := range node.Rows {
			switch isDefault := a.isDefault(row[i], s); {
			case computed && isDefault:
			case computed || isDefault && (rule.Generated != "" || rule.Identity != nil):
				panic(a.errorf(row[i], "UNSUPPORTED_FEATURE", "DEFAULT for the column %s in only some rows is not supported.", quote(name)))
			case isDefault:
				values.Rows[r] = append(values.Rows[r], fallback())
			default:
				values.Rows[r] = append(values.Rows[r], a.stored(a.requireScalar(row[i], a.expr(row[i], s), "VALUES"), column, false))
			}
		}
		if !computed {
			values.Output = append(values.Output, &Column{Name: name, DataType: column.Type})
		}
	}
	if values.Output == nil {
		return &Range{Output{{DataType: datatype.Long}}, 0, int64(len(node.Rows)), 1}, nil
	}
	return values, namesOf(values)
}

func (a *analyzer) requireWidth(row []syntax.Expr, width int) {
	if len(row) != width {
		panic(a.errorf(row[0], "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH", "This row has %d values, but the first has %d.", len(row), width))
	}
}

func checkArity(values int, names []string) {
	reason := "TOO_MANY_DATA_COLUMNS"
	if values < len(names) {
		reason = "NOT_ENOUGH_DATA_COLUMNS"
	}
	if values != len(names) {
		panic(errs.Invalidf("INSERT_COLUMN_ARITY_MISMATCH."+reason, "There are %d values for %d columns.", values, len(names)))
	}
}

func columnIndex(columns []datatype.Field, name string) int {
	index := datatype.FieldIndex(columns, name)
	if index < 0 {
		panic(errs.Invalidf("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "The table has no column %s.", quote(name)))
	}
	return index
}

// AssignByName converts a plan's columns, and the fields of its structs, to those of a table with the
// same names. Columns that it lacks are NULL.
func AssignByName(plan Plan, columns []datatype.Field) (_ Plan, err error) {
	defer errs.Catch(&err)
	return utc.assign(plan, namesOf(plan), &Target{Columns: columns}, true), nil
}

// Load is [AssignByName] for a table that may have rules.
func Load(plan Plan, target *Target, env *Environment) (_ Plan, err error) {
	defer errs.Catch(&err)
	return env.assign(plan, namesOf(plan), target, true), nil
}

func namesOf(plan Plan) (names []string) {
	for _, column := range plan.Columns() {
		names = append(names, column.Name)
	}
	return names
}

func (env *Environment) assign(plan Plan, names []string, target *Target, fieldsByName bool) Plan {
	values, given := make([]Expr, len(target.Columns)), map[int]Expr{}
	for i, name := range names {
		index := columnIndex(target.Columns, name)
		if values[index] != nil {
			panic(errs.Invalidf("COLUMN_ALREADY_EXISTS", "The column %s is given twice.", quote(name)))
		}
		target.requireGivable(target.Columns[index])
		values[index], given[index] = env.stored(plan.Columns()[i], target.Columns[index], fieldsByName), boolean(true)
	}
	project := &Project{Input: plan}
	for i, column := range target.Columns {
		if values[i] == nil {
			values[i] = env.absent(target, column)
		}
		project.add(column.Name, target.constrained(values[i], i))
	}
	if target.Rules.IsZero() {
		return project
	}
	return env.withoutNulls(target, env.finish(target, draft{Plan: project, changed: boolean(true), given: given}))
}

// constrained leaves alone a generated column, which has yet to get its value.
func (t *Target) constrained(value Expr, column int) Expr {
	if t.Rules.Of(t.Columns[column].Name).Generated != "" {
		return value
	}
	return constrained(value, t.Columns[column])
}

func (env *Environment) stored(value Expr, column datatype.Field, fieldsByName bool) Expr {
	var convert func(Expr, datatype.Type) Expr
	convert = func(e Expr, to datatype.Type) Expr {
		switch from := e.Type(); {
		case from.Equal(to) || !to.IsNested() || from.Kind == datatype.KindNull:
			if !fitsParameter(from, to) {
				return nil
			}
			return env.cast(e, to, false)
		case fieldsByName && from.Kind == datatype.KindStruct && to.Kind == datatype.KindStruct:
			e = reordered(e, to, column.Name)
		}
		return castNested(e, to, convert)
	}
	converted := convert(value, column.Type.Unconstrained())
	if converted == nil {
		panic(errs.Invalidf("INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST", "The column %s is %s, and cannot take a value of type %s.",
			quote(column.Name), column.Type.Upper(), value.Type().Upper()))
	}
	return converted
}

// reordered puts a struct's fields in the order of to's, with NULL for those that it lacks.
func reordered(e Expr, to datatype.Type, column string) Expr {
	fields, values := slices.Clone(to.Fields), make([]Expr, len(to.Fields))
	for i, field := range to.Fields {
		values[i] = &Literal{DataType: field.Type}
	}
	for i, field := range e.Type().Fields {
		index := datatype.FieldIndex(fields, field.Name)
		if index < 0 {
			panic(errs.Invalidf("INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_STRUCT_FIELDS", "The column %s has no field %s.", quote(column),
				quote(field.Name)))
		}
		fields[index].Type, values[index] = field.Type, fieldAt(e, i)
	}
	t := datatype.Struct(fields...)
	return newCall(t, "CASE WHEN $0 IS NOT NULL THEN $1 END", e, pack(t, values))
}

func constrained(value Expr, column datatype.Field) Expr {
	if length := column.Type.Length; length > 0 {
		fitted := "left($0, %d)" // only spaces are cut
		if column.Type.Padded {
			fitted = "rpad($0, %d, ' ')"
		}
		value = newCall(datatype.String,
			fmt.Sprintf("CASE WHEN length(rtrim($0, ' ')) > %d THEN error($1) ELSE "+fitted+" END", length, length), value,
			failure("DELTA_EXCEED_CHAR_VARCHAR_LIMIT", "A value is too long for the column %s of type %s.", quote(column.Name),
				column.Type.Upper()))
	}
	if missing := missingField(value, column.Type); missing != nil {
		value = failing(value, missing, failure("DELTA_NOT_NULL_CONSTRAINT_VIOLATED", "A field of the column %s cannot be NULL.", quote(column.Name)))
	}
	if column.NotNull {
		value = newCall(column.Type, "CASE WHEN $0 IS NULL THEN error($1) ELSE $0 END", value,
			failure("DELTA_NOT_NULL_CONSTRAINT_VIOLATED", "The column %s cannot be NULL.", quote(column.Name)))
	}
	return value
}

// missingField is true if a struct has NULL in a field that may not. It is nil if all may.
func missingField(value Expr, t datatype.Type) Expr {
	var tests []Expr
	for i, field := range t.Fields {
		if field.NotNull {
			tests = append(tests, newCall(datatype.Boolean, "($0 IS NOT NULL AND $1 IS NULL)", value, fieldAt(value, i)))
		}
		if inner := missingField(fieldAt(value, i), field.Type); inner != nil {
			tests = append(tests, inner)
		}
	}
	if tests == nil {
		return nil
	}
	return newCall(datatype.Boolean, "("+placeholders(0, len(tests), " or ")+")", tests...)
}

// failure is the argument of error() that makes a query fail with a class.
func failure(class, format string, args ...any) Expr {
	return text(errs.Invalidf(class, format, args...).Error())
}
