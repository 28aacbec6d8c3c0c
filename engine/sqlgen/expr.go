package sqlgen

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/scalar"
	"tarn/internal/errs"
)

const (
	// An argument longer than this is not repeated: nested repeats would grow exponentially.
	maxRepeatedLength = 400
	maxExprLength     = 256 << 20
	maxCalls          = 1_000_000
	maxLiteralBytes   = 128 << 20
)

// A quoted name is matched so that a $ inside it is left alone.
var placeholder = regexp.MustCompile(`"[^"]*"|\$(\d+|\*)`)

func (g *generator) expr(e analyze.Expr) string {
	switch e := e.(type) {
	case *analyze.Column:
		if slices.Contains(g.fence.params, e) {
			return g.name(e)
		}
		return g.fence.around(g.name(e))
	case *analyze.Literal:
		sql := literal(e)
		if g.literalBytes += len(sql); g.literalBytes > maxLiteralBytes {
			panic(errs.Limitf("A query's constants may take at most %d bytes once its aliases and parameters are expanded.", maxLiteralBytes))
		}
		return sql
	case analyze.FieldName:
		return analyze.PhysicalName(string(e))
	case *analyze.Lambda:
		defer func(outer []*analyze.Column) { g.fence.params = outer }(g.fence.params)
		g.fence.params = append(g.fence.params, e.Params...)
		return "lambda " + list(e.Params, func(param *analyze.Column) string { return g.name(param) }) + ": " + g.expr(e.Body)
	case *analyze.Subquery:
		defer g.fence.set(false)()
		return "(" + g.block(e.Plan).String() + ")"
	}
	call := e.(*analyze.Call)
	outermost := g.fence.needed && !g.fence.up && !call.Infallible()
	defer g.fence.set(g.fence.up || outermost)()
	sql := g.call(call)
	// To DuckDB a subquery's result is a column, and a fence inside a lambda is not there.
	hasQuery := slices.ContainsFunc(call.Args, func(arg analyze.Expr) bool { _, is := arg.(*analyze.Subquery); return is })
	if hasQuery || outermost && call.Class == analyze.Scalar && strings.Contains(sql, "lambda ") {
		return g.fence.around(sql)
	}
	return sql
}

func (g *generator) call(call *analyze.Call) string {
	translation := call.Translation()
	if call.Private {
		translation = concealed(translation)
	}
	if g.calls++; g.calls > maxCalls {
		panic(errs.Limitf("A query may have at most %d operations once its aliases are expanded.", maxCalls))
	}
	args, uses := make([]string, len(call.Args)), make([]int, len(call.Args))
	substitute := func(argument func(int) string) string {
		return placeholder.ReplaceAllStringFunc(translation, func(match string) string {
			if match == "$*" {
				all := make([]string, len(args))
				for i := range all {
					all[i] = argument(i)
				}
				return strings.Join(all, ", ")
			}
			if i, err := strconv.Atoi(match[1:]); err == nil {
				return argument(i)
			}
			return match
		})
	}
	substitute(func(i int) string { uses[i]++; return "" })
	bind, hasLambda := false, strings.Contains(call.SQL, "lambda ")
	for i, arg := range call.Args {
		args[i] = g.expr(arg)
		inner, isCall := arg.(*analyze.Call)
		if isCall && hasLambda && (inner.Volatile || strings.Contains(args[i], "(SELECT ")) {
			uses[i], bind = 2, true
		}
		bind = bind || uses[i] > 1 && isCall && (inner.Volatile || len(args[i]) > maxRepeatedLength)
	}
	if bind && call.Class == analyze.Scalar {
		return g.bound(call, args, uses, substitute)
	}
	sql := substitute(func(i int) string { return args[i] })
	if len(sql) > maxExprLength {
		panic(errs.Limitf("An expression is too large to run."))
	}
	return sql
}

// bound evaluates a call's repeated arguments once, as the parameters of a lambda.
func (g *generator) bound(call *analyze.Call, args []string, uses []int, substitute func(func(int) string) string) string {
	var params, values []string
	for i, arg := range call.Args {
		// DuckDB allows no subquery inside a lambda, so those move out too.
		if _, isCall := arg.(*analyze.Call); isCall && (uses[i] > 1 || strings.Contains(args[i], "(SELECT ")) {
			values, args[i] = append(values, args[i]), g.name(new(int))
			params = append(params, args[i])
		}
	}
	body := substitute(func(i int) string { return args[i] })
	return fmt.Sprintf("invoke(lambda %s: %s, %s)", strings.Join(params, ", "), body, strings.Join(values, ", "))
}

func literal(l *analyze.Literal) string {
	t, text := l.DataType, ""
	switch value := l.Value.(type) {
	case nil:
		return "CAST(NULL AS " + analyze.Physical(t) + ")"
	case bool:
		return strconv.FormatBool(value)
	case string:
		if t.Kind == datatype.KindBinary {
			return "from_hex('" + hex.EncodeToString([]byte(value)) + "')"
		}
		return Text(value)
	case float64:
		text = strconv.FormatFloat(value, 'g', -1, 64)
	case scalar.Decimal:
		text, t = value.String(), datatype.Decimal(max(1, value.WholeDigits()+t.Scale), t.Scale)
	case int64:
		switch text = strconv.FormatInt(value, 10); t.Kind {
		case datatype.KindInt:
			if value >= 0 {
				return "(+" + text + ")" // a bare number would be a position in ORDER BY
			}
		case datatype.KindDate:
			return "(DATE '1970-01-01' + (" + text + "))"
		case datatype.KindTimestampNTZ:
			return "make_timestamp(" + text + "::BIGINT)"
		case datatype.KindTimestamp:
			return "make_timestamptz(" + text + "::BIGINT)"
		}
	}
	return "'" + text + "'::" + analyze.Physical(t)
}

// Text is a string literal. NUL would end the statement's C string, so it is spelled out.
func Text(value string) string {
	if strings.ContainsRune(value, 0) {
		return "decode(from_hex('" + hex.EncodeToString([]byte(value)) + "'))"
	}
	return "'" + strings.ReplaceAll(value, "'", "''") + "'"
}
