package analyze

import (
	"fmt"
	"strconv"
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/dialect/syntax"
)

// cast is for types between which the session's time zone does not matter.
func cast(e Expr, to datatype.Type, try bool) Expr { return utc.cast(e, to, try) }

// cast converts e as CAST does, or with try as TRY_CAST does. It returns nil if there is no such cast.
func (env *Environment) cast(e Expr, to datatype.Type, try bool) Expr {
	from := e.Type()
	if from.Equal(to) {
		return e
	}
	if literal, ok := e.(*Literal); ok {
		if _, noted := env.Wanted[literal]; env.Wanted != nil && !noted && from.Kind == datatype.KindNull {
			env.Wanted[literal] = to
		}
		if folded := env.foldCast(literal, to); folded != nil {
			return folded
		}
	}
	switch {
	case from.Kind == datatype.KindNull:
		return newCall(to, "CAST($0 AS "+Physical(to)+")", e)
	case from.Kind == datatype.KindVariant:
		return env.fromVariant(e, to, try)
	case to.Kind == datatype.KindVariant:
		return toVariant(e, false)
	case to.Kind == datatype.KindString && from.Kind == datatype.KindBinary && try:
		return textIfUTF8(e)
	case to.Kind == datatype.KindString:
		return env.toText(e)
	case from.IsNested() || to.IsNested():
		return castNested(e, to, func(inner Expr, t datatype.Type) Expr { return env.cast(inner, t, try) })
	case from.Kind == datatype.KindString:
		return env.fromText(e, to, try)
	case from.Kind == datatype.KindBoolean && to.IsNumeric():
		return env.cast(newCall(datatype.Byte, "CAST($0 AS TINYINT)", e), to, try)
	case from.IsNumeric() && to.Kind == datatype.KindBoolean:
		return newCall(to, "($0 <> 0)", e)
	case from.IsNumeric() && to.IsNumeric():
		return castNumber(e, to, try)
	case from.IsDatetime() && to.IsDatetime():
		return env.fromWallClock(env.wallClock(e), to)
	case from.Kind == datatype.KindTimestamp && to.IsIntegral():
		return env.cast(newCall(datatype.Long, "CAST(floor("+secondsSQL+") AS BIGINT)", e), to, try)
	case from.Kind == datatype.KindTimestamp && to.IsNumeric():
		return env.cast(newCall(datatype.Decimal(19, 6), secondsSQL, e), to, try)
	case from.IsNumeric() && to.Kind == datatype.KindTimestamp:
		micros := newCall(datatype.Double, "(CAST($0 AS DOUBLE) * 1000000)", e)
		if !try {
			micros.SQL = "CASE WHEN NOT isfinite($0) THEN " + raise("CAST_INVALID_INPUT", "NaN and Infinity are no timestamps.") +
				" ELSE " + micros.SQL + " END"
		}
		if !from.IsFloating() {
			micros = newCall(datatype.Decimal(29, 9), "(CAST($0 AS DECIMAL(29,9)) * 1000000)", env.cast(e, datatype.Decimal(22, 9), try))
		}
		return newCall(to, "make_timestamptz($0)", env.cast(micros, datatype.Long, try))
	case from.IsInterval() || to.IsInterval():
		return castInterval(e, to, try)
	}
	return nil
}

// A DOUBLE holds every whole number of this many digits.
const exactDoubleDigits = 15

const secondsSQL = "(CAST(epoch_us($0) AS DECIMAL(19,0)) * 0.000001)"

// foldCast converts a constant now, if that is simple and succeeds. A failure must wait for a row to meet it.
func (env *Environment) foldCast(literal *Literal, to datatype.Type) Expr {
	from := literal.DataType
	exact := from.IsIntegral() || from.Kind == datatype.KindDecimal
	switch {
	case literal.Value == nil && from.Kind == datatype.KindNull:
		return &Literal{DataType: to}
	case literal.Value != nil && (from.Kind == datatype.KindString && to.Kind < datatype.KindArray || exact && to.IsNumeric() ||
		from.IsDatetime() && to.Kind == datatype.KindTimestamp):
		if value, err := scalar.ParseIn(scalar.Format(literal.Value, from), to, env.zone()); err == nil {
			return &Literal{to, value}
		}
	}
	return nil
}

func castNumber(e Expr, to datatype.Type, try bool) Expr {
	from, function := e.Type(), "CAST"
	if try {
		function = "TRY_CAST"
	}
	switch {
	case to.IsIntegral() && !from.IsIntegral():
		return newCall(to, function+"(trunc($0) AS "+Physical(to)+")", e)
	case to.Kind == datatype.KindFloat && from.Kind == datatype.KindDouble:
		return newCall(to, "coalesce(TRY_CAST($0 AS FLOAT), CAST($0 * 'inf'::DOUBLE AS FLOAT))", e)
	case to.IsFloating() && from.Kind == datatype.KindDecimal && wholeDigits(e)+from.Scale > exactDoubleDigits:
		// With more digits, DuckDB's own cast would round twice.
		return newCall(to, fmt.Sprintf("CASE WHEN abs(CAST($0 AS DOUBLE)) < 1e%d THEN CAST($0 AS %s) ELSE CAST(CAST($0 AS VARCHAR) AS %[2]s) END",
			exactDoubleDigits-from.Scale, Physical(to)), e)
	case to.IsIntegral() && to.Kind < from.Kind:
		return newCall(to, function+"($0 AS "+Physical(to)+")", e)
	case to.Kind != datatype.KindDecimal:
		return newCall(to, "CAST($0 AS "+Physical(to)+")", e)
	case from.IsFloating(): // Spark rounds the shortest spelling, not the binary value
		e = coerce(e, datatype.Double)
		return newCall(to, "CASE WHEN isfinite($0) THEN $1 END", e, utc.fromText(utc.toText(e), to, try))
	}
	digits := integralDigits[from.Kind] + wholeDigits(e)
	if digits > to.Precision-to.Scale || to.Scale < from.Scale {
		return newCall(to, function+"($0 AS "+Physical(to)+")", e)
	}
	if to.Scale == from.Scale && !from.IsIntegral() {
		return newCall(to, "$0", e).bounded(digits)
	}
	return newCall(to, "CAST($0 AS "+Physical(datatype.Decimal(max(1, digits+to.Scale), to.Scale))+")", e).bounded(digits)
}

func (env *Environment) fromText(e Expr, to datatype.Type, try bool) Expr {
	parse := func(kernel string) string {
		return fmt.Sprintf("tarn_parse_%s($0, %d, %t)", kernel, scalar.TypeCode(to), try)
	}
	switch {
	case to.Kind == datatype.KindNull:
		return nil
	case to.Kind == datatype.KindBinary:
		return newCall(to, "encode($0)", e)
	case to.Kind == datatype.KindCalendar:
		return newCall(to, "tarn_parse_span($0)", e)
	case to.Kind == datatype.KindBoolean:
		return newCall(to, parse("boolean"), e)
	case to.Kind == datatype.KindDecimal:
		return newCall(to, scaled(parse("decimal"), to), e)
	case to.Kind == datatype.KindDate:
		return newCall(to, "(DATE '1970-01-01' + CAST("+parse("long")+" AS INTEGER))", e)
	case to.Kind == datatype.KindTimestampNTZ:
		return newCall(to, "make_timestamp("+parse("long")+")", e)
	case to.Kind == datatype.KindTimestamp:
		return newCall(to, "make_timestamptz(tarn_parse_timestamp($*))", e, boolean(try), env.zoneName())
	case to.IsFloating():
		return newCall(to, "CAST("+parse("double")+" AS "+Physical(to)+")", e)
	default:
		return newCall(to, "CAST("+parse("long")+" AS "+Physical(to)+")", e)
	}
}

// scaled puts the point into the unscaled digits that a kernel returns.
func scaled(kernel string, t datatype.Type) string {
	if t.Scale > 0 {
		kernel = fmt.Sprintf("%s * CAST('0.%s1' AS DECIMAL(%d,%[3]d))", kernel, strings.Repeat("0", t.Scale-1), t.Scale)
	}
	return "CAST(" + kernel + " AS " + Physical(t) + ")"
}

func textIfUTF8(bytes Expr) Expr {
	return newCall(datatype.String, "CASE WHEN tarn_is_utf8($0) THEN decode($0) END", bytes)
}

func (env *Environment) toText(e Expr) Expr {
	t := e.Type()
	orNull := func(inner Expr) Expr {
		return newCall(datatype.String, "coalesce($0, 'null')", env.coerce(inner, datatype.String))
	}
	switch {
	case t.IsIntegral() || t.Kind == datatype.KindBoolean:
		return newCall(datatype.String, "CAST($0 AS VARCHAR)", e)
	case t.Kind == datatype.KindCalendar:
		return newCall(datatype.String, "$0", e)
	case t.Kind == datatype.KindTimestamp && !env.inUTC():
		return env.toText(env.wallClock(e))
	case t.Kind == datatype.KindBinary:
		return newCall(datatype.String, "decode($0)", e)
	case t.Kind == datatype.KindArray:
		return newCall(datatype.String, "('[' || "+joined("$0", "', '")+" || ']')", mapElements(e, orNull))
	case t.Kind == datatype.KindMap:
		return newCall(datatype.String, "('{' || "+joined("$0", "', '")+" || '}')", mapElements(entries(e), func(entry Expr) Expr {
			return newCall(datatype.String, "($0 || ' -> ' || $1)", orNull(fieldAt(entry, 0)), orNull(fieldAt(entry, 1)))
		}))
	case t.Kind == datatype.KindStruct:
		return let(func(args ...Expr) Expr {
			for i := range t.Fields {
				args = append(args, orNull(fieldAt(args[0], i)))
			}
			return newCall(datatype.String, "CASE WHEN $0 IS NOT NULL THEN '{' || concat_ws(', ', "+placeholders(1, len(args), ", ")+
				") || '}' END", args...)
		}, e)
	}
	return newCall(datatype.String, "tarn_format($0, "+strconv.Itoa(scalar.TypeCode(t))+")", e)
}

// castNested converts an array, map or struct part by part. Fields pair up by position.
func castNested(e Expr, to datatype.Type, convert func(Expr, datatype.Type) Expr) Expr {
	from := e.Type()
	switch {
	case from.Kind != to.Kind || len(from.Fields) != len(to.Fields):
		return nil
	case to.Kind == datatype.KindArray:
		return mapElements(e, func(element Expr) Expr { return convert(element, *to.Elem) })
	case to.Kind == datatype.KindMap:
		if converted := castNested(entries(e), datatype.Array(entryType(to)), convert); converted != nil {
			return newCall(to, "map_from_entries($0)", converted)
		}
		return nil
	}
	return let(func(args ...Expr) Expr {
		values := make([]Expr, len(to.Fields))
		for i, field := range to.Fields {
			if values[i] = convert(fieldAt(args[0], i), field.Type); values[i] == nil {
				return nil
			}
		}
		return newCall(to, "CASE WHEN $0 IS NOT NULL THEN $1 END", args[0], pack(to, values))
	}, e)
}

var castFunctions = []function{
	{names: "boolean tinyint smallint int bigint float double decimal string binary date timestamp", params: "any",
		build: func(inv *invocation) Expr {
			if converted := inv.cast(inv.args[0], must(syntax.ParseType(inv.name)), false); converted != nil {
				return converted
			}
			panic(inv.mismatch())
		}},
}
