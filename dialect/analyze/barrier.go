package analyze

import (
	"slices"
	"strconv"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
)

// Translations that the analyzer recognizes.
const (
	sameSQL   = "$0"
	equalsSQL = "($0 = $1)"
	existsSQL = "(EXISTS $0)"

	nullSafeEqualsSQL = "($0 IS NOT DISTINCT FROM $1)"
)

func andSQL(width int) string { return "(" + placeholders(0, width, " and ") + ")" }

func inSubquerySQL(width int) string {
	return "((" + placeholders(0, width, ", ") + ") IN $" + strconv.Itoa(width) + ")"
}

// anywhere is the place of a call that no text asked for.
const anywhere = syntax.Pos(0)

// Infallible reports whether c itself gives a value for any arguments. Only such calls may meet the rows
// beneath a [Barrier], since the failure of any other would tell of them.
func (c *Call) Infallible() bool {
	switch {
	case c.infallible || slices.Contains([]string{sameSQL, fieldSQL, existsSQL, groupingSQL, "($0 like $1)", "($0 ilike $1)"}, c.SQL):
		return true
	case len(c.Args) == 1 && c.SQL == "CAST($0 AS "+Physical(c.DataType)+")":
		from, to := c.Args[0].Type(), c.DataType
		return from.IsIntegral() && (to.IsIntegral() && to.Kind >= from.Kind || to.Kind == datatype.KindDouble)
	}
	return len(c.Args) > 1 && c.SQL == inSubquerySQL(len(c.Args)-1)
}

// conceal keeps the values that the calls beneath root meet out of their errors.
func conceal(root any) {
	Walk(root, func(node any) bool {
		if call, ok := node.(*Call); ok {
			call.Private = slices.ContainsFunc(call.Args, func(arg Expr) bool { _, constant := arg.(*Literal); return !constant })
		}
		return true
	})
}

// HidesRows reports whether plan reads rows that must not reach a call that can fail.
func HidesRows(plan Plan) (hides bool) {
	Walk(plan, func(node any) bool {
		switch node := node.(type) {
		case *Barrier:
			hides = true
		case *Scan:
			hides = hides || node.Table.HasDeletedRows
		}
		return !hides
	})
	return hides
}

// CanFail reports whether a call at or beneath root can fail on what it reads from rows.
func CanFail(root any) (can bool) {
	Walk(root, func(node any) bool {
		call, isCall := node.(*Call)
		can = can || isCall && call.Class == Scalar && !call.Infallible() && Has[*Column](call)
		return !can
	})
	return can
}

// HidesFallibly reports whether a call that can fail may take part in deciding which rows b hides.
func (b *Barrier) HidesFallibly() (does bool) {
	Walk(b, func(node any) bool {
		switch node.(type) {
		case *Filter, *Join:
			does = does || CanFail(node)
			return false
		}
		return !does
	})
	return does
}

// Correlated reports whether b reads columns of the query around it.
func (b *Barrier) Correlated() bool { return len(freeColumns(b)) > 0 }

// Admits returns the parts of conditions that may cross b: those that cannot fail, and read only its columns.
func (b *Barrier) Admits(conditions []Expr) (admitted []Expr) {
	for _, condition := range conditions {
		for _, part := range conjuncts(condition) {
			if readsOnly(part, b.Columns()) && !CanFail(part) && !hasSubquery(part) && !isVolatile(part) {
				admitted = append(admitted, part)
			}
		}
	}
	return admitted
}
