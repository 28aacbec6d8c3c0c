package analyze

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/dialect/syntax"
)

// These functions may be written without parentheses, unless a column has their name.
var bareFunctions = map[string]bool{"current_date": true, "current_timestamp": true, "current_user": true, "user": true, "session_user": true}

func (a *analyzer) expr(node syntax.Expr, s *scope) Expr {
	value := a.exprByKind(node, s)
	// A name may stand for a call that was written elsewhere.
	_, isName := node.(*syntax.Name)
	if call, ok := value.(*Call); ok && (!isName || call.Written == nil) {
		call.Written = node
	}
	terms := 1
	if isName {
		terms = size(value)
	}
	if t := value.Type(); t.IsNested() {
		terms += typeSize(t, 0) / termWeight
	}
	a.spend(terms)
	return value
}

func (a *analyzer) exprByKind(node syntax.Expr, s *scope) Expr {
	switch node := node.(type) {
	case *syntax.Literal:
		return a.literal(node)
	case *syntax.Interval:
		return a.interval(node)
	case *syntax.Name:
		if value := a.resolve(node, s); value != nil {
			return value
		}
		if name := strings.ToLower(strings.Join(node.Parts, ".")); bareFunctions[name] {
			return a.apply(node, name)
		}
		panic(a.unresolved(node, s))
	case *syntax.Parameter:
		if value := a.Parameters[node.Name]; value != nil {
			return a.parameter(node, value)
		}
		panic(a.errorf(node, "UNBOUND_SQL_PARAMETER", "The parameter :%s has no value.", node.Name))
	case *syntax.Cast:
		value := a.expr(node.Arg, s)
		if literal, ok := value.(*Literal); ok && isString(literal.DataType) && literal.Value != nil {
			value = cmp.Or(a.specialTime(literal.Value.(string), node.Type), value)
		}
		if converted := a.cast(value, node.Type.Unconstrained(), node.Try); converted != nil {
			return converted
		}
		panic(a.errorf(node, "DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION", "%s cannot be cast to %s.", value.Type().Upper(), node.Type.Upper()))
	case *syntax.Field:
		return a.field(node, a.expr(node.Arg, s), node.Name)
	case *syntax.Row:
		return a.call(&syntax.Call{Pos: node.Pos, Name: []string{"struct"}, Args: node.Items}, s)
	case *syntax.Call:
		return a.call(node, s)
	case *syntax.Path:
		return a.path(node, a.expr(node.Arg, s))
	case *syntax.Aliased:
		return a.expr(&syntax.Row{Pos: node.Pos, Items: []syntax.Expr{node}}, s)
	case *syntax.Subquery:
		return a.subquery(node, s)
	}
	panic(a.errorf(node, "INVALID_USAGE_OF_STAR_OR_REGEX", "* cannot be used here."))
}

func (a *analyzer) subquery(node *syntax.Subquery, s *scope) Expr {
	query, visible := &Subquery{}, *s
	visible.aliases, visible.pivoted = nil, nil
	query.Plan = a.query(node.Query, &scope{outer: &visible, captures: &query.Captures})
	columns := query.Plan.Columns()
	switch {
	case node.Kind == syntax.ExistsSubquery:
		return newCall(datatype.Boolean, existsSQL, query)
	case node.Kind == syntax.ScalarSubquery && len(columns) == 1:
		return newCall(columns[0].DataType, "$0", query)
	case node.Kind == syntax.ScalarSubquery:
		panic(a.errorf(node, "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN",
			"A subquery used as a value must have one column, not %d.", len(columns)))
	case len(columns) != len(node.Probe):
		panic(a.errorf(node, "DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH", "IN compares %d values with %d columns.", len(node.Probe),
			len(columns)))
	}
	sides := [][]Expr{nil, asExprs(columns)}
	for _, probe := range node.Probe {
		sides[0] = append(sides[0], a.expr(probe, s))
	}
	a.unifyRows(node, sides, "DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH", commonType)
	coerced := &Project{Input: query.Plan}
	for _, value := range sides[1] {
		coerced.add("", value)
	}
	query.Plan = coerced
	n := len(columns)
	return newCall(datatype.Boolean, inSubquerySQL(n), append(sides[0], query)...)
}

// placeholders joins $from up to, but without, $to.
func placeholders(from, to int, separator string) string {
	parts := make([]string, 0, to-from)
	for i := from; i < to; i++ {
		parts = append(parts, "$"+strconv.Itoa(i))
	}
	return strings.Join(parts, separator)
}

func (a *analyzer) literal(node *syntax.Literal) Expr {
	var value any
	var err error
	switch {
	case node.Kind == syntax.NullLiteral:
	case node.Kind == syntax.NumberLiteral:
		return a.number(node)
	case node.Type.Kind == datatype.KindBinary:
		value, err = scalar.Unhex(node.Text)
	default:
		if special := a.specialTime(node.Text, node.Type); special != nil {
			return special
		}
		value, err = scalar.ParseIn(node.Text, node.Type, a.zone())
	}
	if err != nil {
		panic(a.errorf(node, "INVALID_TYPED_LITERAL", "'%.100s' is not a valid %s.", node.Text, node.Type.Upper()))
	}
	return &Literal{node.Type, value}
}

var numberSuffixes = map[string]datatype.Type{
	"Y": datatype.Byte, "S": datatype.Short, "L": datatype.Long, "F": datatype.Float, "D": datatype.Double,
}

func (a *analyzer) number(node *syntax.Literal) Expr {
	written := strings.ToUpper(node.Text)
	digits := strings.TrimRight(written, "YSLFDB")
	var candidates []datatype.Type
	switch suffix := written[len(digits):]; {
	case suffix == "" && strings.Contains(digits, "E"):
		candidates = []datatype.Type{datatype.Double}
	case suffix == "" || suffix == "BD":
		if suffix == "" {
			candidates = []datatype.Type{datatype.Int, datatype.Long}
		}
		if exact, ok := scalar.ParseDecimal(digits); ok && exact.WholeDigits()+exact.Scale() <= datatype.MaxPrecision {
			candidates = append(candidates, datatype.Decimal(max(1, exact.WholeDigits()+exact.Scale()), exact.Scale()))
		}
	default:
		candidates = []datatype.Type{numberSuffixes[suffix]}
	}
	for _, t := range candidates {
		value, err := scalar.Parse(digits, t)
		if floating, _ := value.(float64); err == nil && !math.IsInf(floating, 0) {
			return &Literal{t, value}
		}
	}
	if _, isDecimal := scalar.ParseDecimal(digits); isDecimal &&
		(written == digits && !strings.Contains(digits, "E") || strings.HasSuffix(written, "BD")) {
		panic(a.errorf(node, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "A decimal may have at most %d digits.", datatype.MaxPrecision))
	}
	panic(a.errorf(node, "INVALID_NUMERIC_LITERAL_RANGE", "The number %.100s does not fit its type.", node.Text))
}
