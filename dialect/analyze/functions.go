package analyze

import (
	"fmt"
	"slices"
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// function is a row of the function table: one form of one function. The first form that fits a call wins.
type function struct {
	// names are separated by spaces.
	names string
	// params lists what each argument is implicitly cast to: a type, "any", "number", "integral", "interval",
	// "bytes" (BINARY and nothing else), "array", "map", "function",
	// "datetime" (the wall clock of a date or timestamp), "common" (the type
	// common to all those so marked) or "commons" (an array of that). The last may end in "..." to repeat.
	params string
	// defaults stand for the last arguments, where a call leaves them out.
	defaults []Expr
	class    Class
	// infallible forms give a value for any arguments. See [Call.Infallible].
	infallible bool
	// A simple function has a result type and a translation (see [Call.SQL]). Any other has build.
	result datatype.Type
	sql    string
	build  func(*invocation) Expr
}

var functions = map[string][]function{}

var categories = []struct {
	title string
	forms []function
}{
	{"Operators and conditions", operators}, {"Casts", castFunctions}, {"Numbers", mathFunctions}, {"Strings", textFunctions},
	{"Regular expressions", regexFunctions}, {"Hashes and encodings", encodingFunctions}, {"Dates and times", timeFunctions},
	{"Arrays", arrayFunctions}, {"Maps and structs", collectionFunctions}, {"Lambdas", lambdaFunctions}, {"JSON and VARIANT", jsonFunctions},
	{"Aggregates", slices.Concat(aggregateFunctions, statisticalFunctions)}, {"Windows", windowFunctions}, {"Generators", generatorFunctions},
	{"Session", slices.Concat(identityFunctions, sessionFunctions)},
}

func init() {
	for _, category := range categories {
		for _, f := range category.forms {
			for name := range strings.FieldsSeq(f.names) {
				functions[name] = append(functions[name], f)
			}
		}
	}
}

// invocation is a call whose arguments fit a form.
type invocation struct {
	*analyzer
	node   *syntax.Call
	name   string
	args   []Expr
	labels []string
	// filter, order and over are the call's clauses, if it has them.
	filter Expr
	order  []SortKey
	over   *windowClause
}

func (a *analyzer) call(node *syntax.Call, s *scope) Expr {
	if isGenerator(node) {
		panic(a.errorf(node, "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS", "%s makes rows, so it must stand alone in SELECT or FROM.",
			quote(node.Name...)))
	}
	if field, ok := fileFunctions[strings.Join(node.Name, ".")]; ok {
		return a.fileFunction(node, field, s)
	}
	if functions[strings.Join(node.Name, ".")] == nil {
		return a.storedValue(node, s)
	}
	return a.invocation(node, s).dispatch()
}

func (a *analyzer) invocation(node *syntax.Call, s *scope) *invocation {
	inv := &invocation{analyzer: a, node: node, name: strings.Join(node.Name, ".")}
	forms := functions[inv.name]
	if forms == nil {
		panic(a.errorf(node, "UNRESOLVED_ROUTINE", "There is no function %s.", quote(node.Name...)))
	}
	class := forms[0].class
	if class == Aggregate && node.Over == nil && s.aliasesFirst {
		inside := *s
		inside.aliasesFirst = false
		s = &inside
	}
	for _, arg := range node.Args {
		inv.addArgument(arg, s)
	}
	inv.clauses(class, s)
	return inv
}

func (inv *invocation) addArgument(node syntax.Expr, s *scope) {
	add := func(name string, value Expr) {
		inv.labels, inv.args = append(inv.labels, name), append(inv.args, value)
	}
	switch node := node.(type) {
	case *syntax.Star:
		if inv.name == "count" && node.Qualifier == nil && !inv.node.Distinct {
			add("", integer(1))
			return
		}
		for _, b := range inv.expand(node, s) {
			add(b.name, b.value)
		}
	case *syntax.Lambda:
		add("", &unboundLambda{node, s})
	case *syntax.Aliased:
		add(node.Name, inv.expr(node.Value, s))
	case *syntax.Name:
		add(syntax.Label(node), inv.expr(node, s))
	case *syntax.Field:
		add(node.Name, inv.expr(node, s))
	case *syntax.Row:
		if !slices.Contains(strings.Fields("= == <> != < <= > >= <=> in"), inv.name) {
			add("", inv.expr(node, s))
			return
		}
		// Rows compare by position, and their columns may share a name.
		row := inv.invocation(&syntax.Call{Pos: node.Pos, Name: []string{"struct"}, Args: node.Items}, s)
		row.labels = nil
		add("", row.dispatch())
	default:
		add("", inv.expr(node, s))
	}
}

// label is the name that argument i gives to a field.
func (inv *invocation) label(i int, otherwise string) string {
	if i < len(inv.labels) && inv.labels[i] != "" {
		return inv.labels[i]
	}
	return otherwise
}

// apply calls a scalar function of the table.
func (a *analyzer) apply(at syntax.Node, name string, args ...Expr) Expr {
	return (&invocation{analyzer: a, node: &syntax.Call{Pos: at.Position()}, name: name, args: slices.Clone(args)}).dispatch()
}

// use calls another function of the table, on behalf of this one.
func (inv *invocation) use(name string, args ...Expr) Expr { return inv.apply(inv.node, name, args...) }

func (inv *invocation) dispatch() Expr {
	given, rightCount := inv.args, false
	for _, f := range functions[inv.name] {
		params := f.paramsFor(len(given))
		missing := len(params) - len(given)
		if missing < 0 || missing > len(f.defaults) {
			continue
		}
		inv.args = slices.Concat(given, f.defaults[len(f.defaults)-missing:])
		if rightCount = true; !inv.fit(params) {
			inv.args = given
			continue
		}
		result := inv.translate(f)
		if call, ok := result.(*Call); ok && f.infallible && !slices.Contains(inv.args, result) {
			call.infallible = true
		}
		return result
	}
	if !rightCount {
		panic(inv.errorf(inv.node, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "%s cannot take %d arguments.", quote(inv.name), len(inv.args)))
	}
	panic(inv.mismatch())
}

func (inv *invocation) translate(f function) Expr {
	switch {
	case f.build != nil:
		return f.build(inv)
	case f.class != Scalar:
		return inv.aggregate(f.result, f.sql, inv.args...)
	default:
		return newCall(f.result, f.sql, inv.args...)
	}
}

func (f function) paramsFor(count int) []string {
	list, repeats := strings.CutSuffix(f.params, "...")
	params := strings.Fields(list)
	for repeats && len(params) < count {
		params = append(params, params[len(params)-1])
	}
	return params
}

var paramTypes = map[string]datatype.Type{
	"boolean": datatype.Boolean, "int": datatype.Int, "bigint": datatype.Long, "double": datatype.Double,
	"string": datatype.String, "binary": datatype.Binary, "date": datatype.Date, "timestamp": datatype.Timestamp,
	"datetime": datatype.TimestampNTZ,
}

var paramKinds = map[string]datatype.Type{
	"array": datatype.Array(datatype.Null), "commons": datatype.Array(datatype.Null), "map": datatype.Map(datatype.Null, datatype.Null),
	"variant": datatype.Variant,
}

// fit casts the arguments to params, or reports that it cannot.
func (inv *invocation) fit(params []string) bool {
	targets := make([]datatype.Type, len(params))
	common, ok := datatype.Null, true
	for i := 0; ok && i < len(params); i++ {
		t := inv.args[i].Type()
		if isLambda(inv.args[i]) != (params[i] == "function") {
			return false
		}
		switch targets[i] = t; params[i] {
		case "any", "function":
		case "bytes":
			ok = t.Kind == datatype.KindBinary
		case "interval":
			ok = t.IsInterval()
		case "integral":
			if t.Kind == datatype.KindNull {
				targets[i] = datatype.Int
			}
			targets[i] = numeric(targets[i], datatype.Int)
			ok = targets[i].IsIntegral()
		case "common":
			common, ok = commonType(common, t)
		case "number":
			targets[i] = numeric(t, datatype.Null)
			ok = targets[i].IsNumeric()
		case "array", "map", "variant", "commons":
			if t.Kind == datatype.KindNull {
				targets[i] = paramKinds[params[i]]
			}
			if ok = targets[i].Kind == paramKinds[params[i]].Kind; ok && params[i] == "commons" {
				common, ok = commonType(common, *targets[i].Elem)
			}
		default:
			targets[i] = paramTypes[params[i]]
			ok = fitsParameter(t, targets[i])
		}
	}
	for i := 0; ok && i < len(params); i++ {
		switch params[i] {
		case "common":
			targets[i] = common
		case "commons":
			targets[i] = datatype.Array(common)
		}
		inv.args[i] = inv.coerce(inv.args[i], targets[i])
	}
	return ok
}

func (inv *invocation) mismatch() *errs.Error {
	types := make([]string, len(inv.args))
	for i, arg := range inv.args {
		if types[i] = arg.Type().Upper(); isLambda(arg) {
			types[i] = "a function"
		}
	}
	return inv.errorf(inv.node, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "%s cannot take (%.200s).", quote(inv.name),
		strings.Join(types, ", "))
}

// constant returns an argument that must be a literal.
func constant[T any](inv *invocation, i int) T {
	if literal, ok := inv.args[i].(*Literal); ok {
		if value, ok := literal.Value.(T); ok {
			return value
		}
	}
	panic(inv.errorf(inv.node, "DATATYPE_MISMATCH.NON_FOLDABLE_INPUT", "Argument %d of %s must be a literal.", i+1, quote(inv.name)))
}

// like builds a call with the type of argument i.
func like(i int, sql string) func(*invocation) Expr {
	return func(inv *invocation) Expr { return newCall(inv.args[i].Type(), sql, inv.args...) }
}

// element builds a call with the type of the first argument's elements.
func element(sql string) func(*invocation) Expr {
	return func(inv *invocation) Expr { return newCall(*inv.args[0].Type().Elem, sql, inv.args...) }
}

// named builds a call to DuckDB's function or the kernel of the same name, which stands for %s.
func named(t datatype.Type, sql string) func(*invocation) Expr {
	return func(inv *invocation) Expr { return newCall(t, fmt.Sprintf(sql, inv.name), inv.args...) }
}

// raise is SQL that fails with a class. The message must be constant, and hold no quote or dollar sign.
func raise(class, message string) string { return "error('[" + class + "] " + message + "')" }
