package analyze

import (
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// routine is the analyzed body of a SQL function: a value, or rows.
type routine struct {
	*Stored
	// home is the environment that the body was analyzed in.
	home   *Environment
	params []*Column
	// defaults has nil for each parameter without one.
	defaults []Expr
	value    Expr
	rows     Plan
}

// Routine analyzes a new function's body, fills in its result type if that was left out, and returns what it reads.
func Routine(name catalog.Name, body *catalog.Body, env *Environment) (_ []*Source, err error) {
	defer errs.Catch(&err)
	r := newAnalyzer(env, "").routine(&Stored{Name: name, Body: body, Enter: func(work func() error) error { return work() }})
	if r.value != nil {
		body.Routine.SetResult(r.value.Type())
	} else {
		body.Routine.SetResultColumns(Fields(r.rows))
	}
	return r.flow(), nil
}

// routine analyzes a body on stand-ins for its arguments, so that it means the same whatever it is called with.
func (a *analyzer) routine(function *Stored) *routine {
	r, definition := &routine{Stored: function}, function.Routine
	a.inside(function, definition.Context, definition.Definition, func(a *analyzer) {
		if definition.Language != "" {
			panic(errs.Unsupportedf("Calling a function in %s", definition.Language))
		}
		r.home = a.Environment
		s := &scope{}
		for _, parameter := range definition.Parameters {
			s.bindings = append(s.bindings, binding{qualifier: function.Name, name: parameter.Name, value: a.declare(r, parameter)})
		}
		if definition.IsTable() {
			r.rows = a.declaredRows(a.query(must(syntax.ParseQuery(a.source)), s), definition.ReturnColumns)
			return
		}
		node := must(syntax.ParseValue(a.source))
		if r.value = a.requireScalar(node, a.expr(node, s), "A function's body"); definition.Returns != "" {
			r.value = a.declared(r.value, definition.Returns, "The function's result")
		}
	})
	return r
}

// declare adds a parameter. Its stand-in is inside a call, where substitute can reach it even after the plan has copied it.
func (a *analyzer) declare(r *routine, parameter catalog.Parameter) Expr {
	if slices.ContainsFunc(r.params, func(other *Column) bool { return strings.EqualFold(other.Name, parameter.Name) }) {
		panic(errs.Invalidf("DUPLICATE_ROUTINE_PARAMETER_NAMES", "The parameter %s appears twice.", quote(parameter.Name)))
	}
	var fallback Expr
	if parameter.Default != "" {
		fallback = a.declared(a.constant(parameter.Default), parameter.TypeText, "The default of "+quote(parameter.Name))
	} else if len(r.defaults) > 0 && r.defaults[len(r.defaults)-1] != nil {
		panic(errs.Invalidf("USER_DEFINED_FUNCTIONS.NOT_A_VALID_DEFAULT_PARAMETER_POSITION",
			"The parameter %s needs a default, since the one before it has one.", quote(parameter.Name)))
	}
	param := &Column{Name: parameter.Name, DataType: must(syntax.ParseType(parameter.TypeText)).Unconstrained()}
	r.params, r.defaults = append(r.params, param), append(r.defaults, fallback)
	return newCall(param.DataType, sameSQL, param)
}

// constant analyzes stored text that reads no column.
func (env *Environment) constant(text string) Expr {
	inner := newAnalyzer(env, syntax.Source(text))
	node := must(syntax.ParseValue(inner.source))
	value := inner.requireScalar(node, inner.expr(node, &scope{}), "A default")
	if hasSubquery(value) {
		panic(errs.Unsupportedf("A subquery in a default"))
	}
	return value
}

func (env *Environment) declared(value Expr, typeText, what string) Expr {
	return env.converted(value, must(syntax.ParseType(typeText)), what)
}

func (env *Environment) converted(value Expr, to datatype.Type, what string) Expr {
	if result := env.cast(value, to.Unconstrained(), false); result != nil {
		return result
	}
	panic(errs.Invalidf("DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION", "%s is %s, which cannot be cast to %s.", what, value.Type().Upper(), to.Upper()))
}

func (env *Environment) declaredRows(plan Plan, columns []catalog.Parameter) Plan {
	if columns == nil {
		return plan
	}
	if len(columns) != len(plan.Columns()) {
		panic(errs.Invalidf("USER_DEFINED_FUNCTIONS.RETURN_COLUMN_COUNT_MISMATCH", "The function declares %d columns, but its query has %d.",
			len(columns), len(plan.Columns())))
	}
	project := &Project{Input: plan}
	for i, column := range columns {
		project.add(column.Name, env.declared(plan.Columns()[i], column.TypeText, "The column "+quote(column.Name)))
	}
	return project
}

// storedCall opens the function that a call names, and matches the call's arguments to its parameters.
func (a *analyzer) storedCall(node *syntax.Call, s *scope, wantsTable bool) (*routine, []Expr) {
	function, err := a.OpenFunction(must(a.Qualify(catalog.Function, node.Name)))
	if errs.Is(err, errs.NotFound) {
		class := map[bool]string{false: "UNRESOLVED_ROUTINE", true: "UNRESOLVABLE_TABLE_VALUED_FUNCTION"}[wantsTable]
		missing := a.errorf(node, class, "The function %s is not built in, and does not exist or is hidden from you.", quote(node.Name...))
		missing.Code = errs.NotFound
		panic(missing)
	}
	must(function, err)
	switch {
	case function.Routine.IsTable() && !wantsTable:
		panic(a.errorf(node, "NOT_A_SCALAR_FUNCTION", "%s returns a table, so it belongs in FROM.", quote(node.Name...)))
	case !function.Routine.IsTable() && wantsTable:
		panic(a.errorf(node, "NOT_A_TABLE_FUNCTION", "%s returns one value, so it cannot stand in FROM.", quote(node.Name...)))
	case node.Distinct || node.IgnoreNulls || node.Filter != nil || node.Over != nil || node.WithinGroup != nil:
		panic(a.errorf(node, "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", "%s is not an aggregate or window function.", quote(node.Name...)))
	}
	r := a.routine(function)
	var args []Expr
	for _, arg := range node.Args {
		args = append(args, a.expr(arg, s))
	}
	for _, named := range node.Named {
		i := slices.IndexFunc(r.params, func(param *Column) bool { return strings.EqualFold(param.Name, named.Name) })
		if i < 0 {
			panic(a.errorf(named.Value, "UNRECOGNIZED_PARAMETER_NAME", "%s has no parameter %s.", quote(node.Name...), quote(named.Name)))
		}
		if args = append(args, make([]Expr, max(0, i+1-len(args)))...); args[i] != nil {
			panic(a.errorf(named.Value, "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", "The parameter %s is given twice.", quote(named.Name)))
		}
		args[i] = a.expr(named.Value, s)
	}
	return r, r.fit(a.Environment, args, quote(node.Name...))
}

// fit casts arguments to the parameters' types. The default stands for one that is nil or left out.
func (r *routine) fit(env *Environment, given []Expr, called string) []Expr {
	args := slices.Clone(r.defaults)
	for i, arg := range given[:min(len(given), len(args))] {
		if arg != nil {
			args[i] = env.converted(arg, r.params[i].DataType, "The argument "+quote(r.params[i].Name)+" of "+called)
		}
	}
	if len(given) > len(args) || slices.Contains(args, nil) {
		panic(errs.Invalidf("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "%s takes %d arguments, and is not given those that it needs.", called, len(args)))
	}
	return args
}

func (a *analyzer) storedValue(node *syntax.Call, s *scope) Expr {
	r, args := a.storedCall(node, s, false)
	// A body without a query meets only what its caller has given it.
	if hasSubquery(r.value) {
		Walk(r.value, func(node any) bool {
			query, isQuery := node.(*Subquery)
			if isQuery {
				query.Plan = &Barrier{Plan: query.Plan, Name: r.Name, function: true, scalar: true}
			}
			return !isQuery
		})
		if r.Private {
			conceal(r.value)
		}
	}
	return r.inline(args)
}

func (a *analyzer) storedRows(node *syntax.TableFunction, s *scope) Plan {
	r, args := a.storedCall(node.Call, s, true)
	for _, arg := range args {
		a.requireScalar(node, arg, "FROM")
	}
	rows := r.fence(r.rows)
	rows.function = true
	r.substitute(rows, args)
	return rows
}

// inline is the body's value for some arguments. Small ones are just repeated, which DuckDB optimizes better.
func (r *routine) inline(args []Expr) Expr {
	if !hasSubquery(r.value) && slices.ContainsFunc(args, func(arg Expr) bool { return !repeatable(arg) }) {
		return newCall(r.value.Type(), "invoke($*)", append([]Expr{&Lambda{r.params, r.value}}, args...)...)
	}
	result := newCall(r.value.Type(), sameSQL, r.value)
	r.substitute(result, args)
	for _, arg := range args {
		result.size = max(result.size, size(r.value)*size(arg))
	}
	limitSize(result.size)
	if !result.Volatile {
		result.inlined = newCall(result.DataType, r.Name.SQL(), args...)
	}
	return result
}

func isVolatile(e Expr) bool {
	call, ok := e.(*Call)
	return ok && call.Volatile
}

// substitute puts arguments in the place of the parameters, in a body that nothing else shares.
func (r *routine) substitute(body any, args []Expr) {
	inQuery := Has[Plan](body)
	values := map[Expr]Expr{}
	for i, arg := range args {
		if values[r.params[i]] = arg; inQuery && (isVolatile(arg) || hasClass(arg, Aggregate) || hasClass(arg, Window)) {
			panic(errs.Unsupportedf("An aggregate, window or random argument to a function that runs a query"))
		}
	}
	var calls []*Call
	Walk(body, func(node any) bool {
		switch node := node.(type) {
		case *Call:
			calls = append(calls, node)
		case *Subquery:
			for _, captured := range node.Captures {
				node.Captures = append(node.Captures, capturesOf(values[captured])...)
			}
		}
		return true
	})
	for _, call := range calls {
		for i, arg := range call.Args {
			if standIn, ok := arg.(*Call); ok && standIn.SQL == sameSQL && values[standIn.Args[0]] != nil {
				arg = standIn.Args[0]
			}
			if values[arg] != nil {
				call.Args[i] = values[arg]
			}
		}
	}
}

// capturesOf lists the columns that e reads from the query that it is in.
func capturesOf(e Expr) []*Column {
	columns := columnsOf(e)
	contains(e, func(part Expr) bool {
		if query, ok := part.(*Subquery); ok {
			columns = append(columns, query.Captures...)
		}
		return false
	})
	return columns
}
