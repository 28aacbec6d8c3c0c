package analyze

import (
	"fmt"
	"slices"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

var operators = []function{
	{names: "and or", infallible: true, params: "boolean...", build: func(inv *invocation) Expr {
		return newCall(datatype.Boolean, "("+placeholders(0, len(inv.args), " "+inv.name+" ")+")", inv.args...)
	}},
	{names: "not", infallible: true, params: "boolean", result: datatype.Boolean, sql: "(NOT $0)"},
	{names: "isnull", infallible: true, params: "any", result: datatype.Boolean, sql: "($0 IS NULL)"},
	{names: "isnotnull", infallible: true, params: "any", result: datatype.Boolean, sql: "($0 IS NOT NULL)"},
	{names: "= ==", infallible: true, params: "any any", build: comparison(equalsSQL)},
	{names: "<> !=", infallible: true, params: "any any", build: comparison("($0 <> $1)")},
	{names: "< <= > >=", infallible: true, params: "any any", build: func(inv *invocation) Expr {
		inv.makeComparable()
		return newCall(datatype.Boolean, "($0 "+inv.name+" $1)", ordered(inv.args[0]), ordered(inv.args[1]))
	}},
	{names: "<=> equal_null", infallible: true, params: "any any", build: comparison(nullSafeEqualsSQL)},
	{names: "between", params: "any any any", build: func(inv *invocation) Expr {
		return once(inv.args, func(args ...Expr) Expr {
			return inv.use("and", inv.use(">=", args[0], args[1]), inv.use("<=", args[0], args[2]))
		})
	}},
	{names: "in", infallible: true, params: "any any...", build: func(inv *invocation) Expr {
		return comparison("($0 IN (" + placeholders(1, len(inv.args), ", ") + "))")(inv)
	}},

	{names: "case_when", infallible: true, params: "any...", build: choice},
	{names: "if iff", infallible: true, params: "boolean any any", build: choice},
	{names: "case_of", params: "any any...", build: func(inv *invocation) Expr { return inv.choiceOf("=") }},
	{names: "decode", params: "any any any...", build: func(inv *invocation) Expr {
		if len(inv.args)%2 == 1 {
			otherwise := &Literal{}
			if _, ok := commonType(inv.args[2].Type(), datatype.String); ok { // Spark's NULL here is a STRING, which widens numbers
				otherwise.DataType = datatype.String
			}
			inv.args = append(inv.args, otherwise)
		}
		return inv.choiceOf("<=>")
	}},
	{names: "coalesce", infallible: true, params: "common...", build: like(0, "coalesce($*)")},
	{names: "nvl ifnull", infallible: true, params: "common common", build: like(0, "coalesce($*)")},
	{names: "nvl2", infallible: true, params: "any common common", build: like(1, "CASE WHEN $0 IS NOT NULL THEN $1 ELSE $2 END")},
	{names: "nullif", params: "any any", build: func(inv *invocation) Expr {
		return once(inv.args, func(args ...Expr) Expr { return inv.use("if", inv.use("=", args...), &Literal{}, args[0]) })
	}},
	{names: "nullifzero", params: "any", build: func(inv *invocation) Expr { return inv.use("nullif", inv.args[0], integer(0)) }},
	{names: "zeroifnull", params: "any", build: func(inv *invocation) Expr { return inv.use("coalesce", inv.args[0], integer(0)) }},
	{names: "greatest least", params: "any any...", build: func(inv *invocation) Expr {
		common, ok := datatype.Null, true
		for i := 0; ok && i < len(inv.args); i++ {
			common, ok = strictCommonType(common, inv.args[i].Type())
		}
		if !ok || !inv.fit(slices.Repeat([]string{"common"}, len(inv.args))) {
			panic(inv.mismatch())
		}
		if t := inv.args[0].Type(); t.Kind >= datatype.KindArray {
			return inv.use(map[string]string{"greatest": "array_max", "least": "array_min"}[inv.name], inv.use("array", inv.args...))
		}
		return like(0, inv.name+"($*)")(inv)
	}},
}

// once is for a body that repeats its first argument. A small one is just repeated, which DuckDB optimizes better.
func once(args []Expr, body func(...Expr) Expr) Expr {
	if repeatable(args[0]) || slices.ContainsFunc(args[1:], hasSubquery) {
		return body(args...)
	}
	return invoke(func(first ...Expr) Expr { return body(append(first, args[1:]...)...) }, args[0])
}

// repeatable reports whether e is small, and gives the same value each time.
func repeatable(e Expr) bool {
	const smallSize = 50
	return !isVolatile(e) && size(e) <= smallSize
}

func hasSubquery(e Expr) bool {
	return contains(e, func(part Expr) bool { _, ok := part.(*Subquery); return ok })
}

// choiceOf takes an operand, and then what [choice] does, with values to compare it to in the place of conditions.
func (inv *invocation) choiceOf(operator string) Expr {
	return once(inv.args, func(args ...Expr) Expr {
		inv.args = slices.Clone(args[1:])
		for i := 0; i < len(inv.args)-1; i += 2 {
			inv.args[i] = inv.use(operator, args[0], inv.args[i])
		}
		return choice(inv)
	})
}

func comparison(sql string) func(*invocation) Expr {
	return func(inv *invocation) Expr {
		inv.makeComparable()
		return newCall(datatype.Boolean, sql, inv.args...)
	}
}

// makeComparable casts all arguments to one type.
func (inv *invocation) makeComparable() {
	// CHAR columns are stored padded, so whatever they meet is padded too.
	width, first := 0, inv.args[0].Type()
	for _, arg := range inv.args {
		if arg.Type().Padded {
			width = max(width, arg.Type().Length)
		}
	}
	for i, arg := range inv.args {
		t := arg.Type()
		if _, constant := arg.(*Literal); width > 0 && t.Kind == datatype.KindString && (constant || t.Padded) {
			inv.args[i] = newCall(datatype.String, fmt.Sprintf("rpad($0, CAST(greatest(length($0), %d) AS INTEGER), ' ')", width), arg)
		}
		if t.Kind == datatype.KindStruct && len(t.Fields) == len(first.Fields) { // fields pair up by position
			fields := slices.Clone(t.Fields)
			for j := range fields {
				fields[j].Name = first.Fields[j].Name
			}
			inv.args[i] = coerce(arg, datatype.Struct(fields...))
		}
	}
	inv.narrowLiterals(inv.args)
	if !inv.fit(slices.Repeat([]string{"common"}, len(inv.args))) || !orderable(inv.args[0].Type()) {
		panic(inv.mismatch())
	}
}

func orderable(t datatype.Type) bool {
	return !t.Contains(datatype.KindMap) && !t.Contains(datatype.KindVariant) && !t.Contains(datatype.KindCalendar)
}

// ordered is a value that DuckDB sorts as Spark sorts e. Inside arrays and structs Spark puts NULL first, and DuckDB last.
func ordered(e Expr) Expr {
	part := func(args ...Expr) Expr {
		return tuple(newCall(datatype.Boolean, "($0 IS NOT NULL)", args[0]), ordered(args[0]))
	}
	switch t := e.Type(); {
	case !orderable(t):
		panic(errs.Invalidf("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", "Values of type %s have no order.", t.Upper()))
	case t.Kind == datatype.KindArray:
		return mapElements(e, func(element Expr) Expr { return part(element) })
	case t.Kind == datatype.KindStruct:
		return let(func(args ...Expr) Expr {
			parts := make([]Expr, len(t.Fields))
			for i := range parts {
				parts[i] = part(fieldAt(args[0], i))
			}
			key := tuple(parts...)
			return newCall(key.Type(), "CASE WHEN $0 IS NOT NULL THEN $1 END", args[0], key)
		}, e)
	}
	return e
}

// narrowLiterals gives whole numbers that meet a decimal only the digits that they have. One that was
// computed, as 60 * 60 is, keeps those of its type.
func (inv *invocation) narrowLiterals(args []Expr) {
	if !slices.ContainsFunc(args, func(e Expr) bool { return e.Type().Kind == datatype.KindDecimal }) {
		return
	}
	for i, arg := range args {
		number, ok := wholeConstant(arg)
		if ok && i < len(inv.node.Args) && !isWritten(inv.node.Args[i]) {
			args[i] = coerce(arg, asDecimal(arg.Type()))
		} else if ok {
			args[i] = coerce(arg, datatype.Decimal(max(1, scalar.DecimalOf(number).WholeDigits()), 0))
		}
	}
}

func isWritten(node syntax.Expr) bool {
	switch node.(type) {
	case *syntax.Literal, *syntax.Parameter:
		return true
	}
	return false
}

// choice takes conditions and values in turn, and then the value for when none holds.
func choice(inv *invocation) Expr {
	last := len(inv.args) - 1
	params, sql := slices.Repeat([]string{"common"}, last+1), []byte("CASE")
	for i := 0; i < last; i += 2 {
		params[i], sql = "boolean", fmt.Appendf(sql, " WHEN $%d THEN $%d", i, i+1)
	}
	if last == 0 || last%2 == 1 || !inv.fit(params) {
		panic(inv.mismatch())
	}
	return newCall(inv.args[last].Type(), fmt.Sprintf("%s ELSE $%d END", sql, last), inv.args...)
}
