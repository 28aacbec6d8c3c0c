package analyze

import (
	"strconv"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// MomentOf computes the version or timestamp that a statement names.
func MomentOf(source syntax.Source, node syntax.Moment, env *Environment) (_ catalog.Moment, err error) {
	defer errs.Catch(&err)
	return newAnalyzer(env, source).moment(node), nil
}

func (a *analyzer) moment(node syntax.Moment) catalog.Moment {
	value := a.expr(node.Value, &scope{})
	if name, ok := refName(value); ok && !node.Timestamp {
		return catalog.Moment{Name: name}
	}
	switch t := value.Type(); {
	case node.Timestamp && (t.IsDatetime() || t.Kind == datatype.KindString):
		value = a.apply(node.Value, "unix_micros", a.coerce(value, datatype.Timestamp))
	case node.Timestamp || !t.IsIntegral() && t.Kind != datatype.KindString:
		panic(a.errorf(node.Value, "INVALID_TIME_TRAVEL_SPEC", "A version is a whole number, and a timestamp a date, a timestamp or a string."))
	}
	row := &Project{Input: &Values{Rows: [][]Expr{nil}}}
	row.add("", a.coerce(a.requireScalar(node.Value, value, "AS OF"), datatype.Long))
	number, known := wholeConstant(row.Exprs[0])
	if !known {
		if number, known = must(a.Evaluate(row))[0].(int64); !known {
			panic(a.errorf(node.Value, "INVALID_TIME_TRAVEL_SPEC", "A version or timestamp cannot be NULL."))
		}
	}
	if node.Timestamp {
		return catalog.Moment{Time: new(time.UnixMicro(number))}
	}
	return catalog.Moment{Version: number}
}

// refName reads a string that is no number as the name of a branch or tag.
func refName(value Expr) (string, bool) {
	literal, ok := value.(*Literal)
	if !ok || literal.DataType.Kind != datatype.KindString {
		return "", false
	}
	name, _ := literal.Value.(string)
	_, err := strconv.ParseInt(strings.TrimSpace(name), 10, 64)
	return name, err != nil && name != ""
}
