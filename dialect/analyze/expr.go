package analyze

import (
	"reflect"
	"slices"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// Aliases share subtrees, so a short statement can stand for a huge expression.
const (
	maxExprSize  = 1_000_000
	maxExprDepth = 2_000
	maxTypeSize  = 20_000
	maxTypeDepth = 100
)

// Expr is a typed expression: a [Column], [Literal], [Call], [Lambda], [Subquery] or [FieldName].
type Expr interface{ Type() datatype.Type }

// Column is one output of one plan node. Its address is its identity.
type Column struct {
	Name     string
	DataType datatype.Type
	// spare counts the leading digits of a decimal that are known to be zero in every row.
	spare int
	// named is set if the statement spells the column out, and does not just take it with a *.
	named bool
	// metadata marks the column that describes each row's file.
	metadata bool
}

// Literal is a constant, in the representation of package scalar.
type Literal struct {
	DataType datatype.Type
	Value    any
}

// Class says over which rows a call is computed.
type Class uint8

// The classes of call.
const (
	Scalar Class = iota
	Aggregate
	Window
	// Generator is the class of functions that make rows. Their calls are scalar, and give an array of structs.
	Generator
)

// Call is an operator or function, with its translation.
type Call struct {
	// SQL is DuckDB's spelling, with $0, $1, … for the arguments and $* for all. The only
	// user text in it is the quoted names of fields in types.
	SQL      string
	Args     []Expr
	DataType datatype.Type
	Class    Class
	// Volatile calls may give another value each time.
	Volatile bool
	// Written is the call as the user wrote it, for EXPLAIN. It is nil for one that the analyzer made.
	Written syntax.Expr
	// Private calls may meet hidden values, which their errors must not quote.
	Private bool

	// inlined is the call of a SQL function that this stands for, with its name in SQL.
	inlined            *Call
	infallible         bool
	spare, size, depth int
}

// Lambda is a function argument.
type Lambda struct {
	Params []*Column
	Body   Expr
}

// Subquery is a query as an argument of the call that says how it is used.
type Subquery struct {
	Plan Plan
	// Captures are the columns that it reads from enclosing queries.
	Captures []*Column
}

// FieldName is an argument that the generator writes as a quoted name, which keeps names out of [Call.SQL].
type FieldName string

// Type implements [Expr].
func (FieldName) Type() datatype.Type { return datatype.Null }

// Type implements [Expr].
func (c *Column) Type() datatype.Type { return c.DataType }

// Type implements [Expr].
func (l *Literal) Type() datatype.Type { return l.DataType }

// Type implements [Expr].
func (c *Call) Type() datatype.Type { return c.DataType }

// Type implements [Expr].
func (l *Lambda) Type() datatype.Type { return l.Body.Type() }

// Type implements [Expr].
func (s *Subquery) Type() datatype.Type { return s.Plan.Columns()[0].DataType }

func newCall(t datatype.Type, sql string, args ...Expr) *Call {
	call := &Call{SQL: sql, Args: slices.Clone(args), DataType: t.Unconstrained(), size: 1}
	for _, arg := range args {
		if lambda, ok := arg.(*Lambda); ok {
			arg = lambda.Body
		}
		call.size += size(arg)
		if inner, ok := arg.(*Call); ok {
			call.depth, call.Volatile = max(call.depth, inner.depth+1), call.Volatile || inner.Volatile
		}
	}
	if limitSize(call.size); call.depth > maxExprDepth {
		panic(errs.Limitf("An expression may be at most %d levels deep once its aliases are expanded.", maxExprDepth))
	}
	if t.IsNested() && typeSize(t, 0) > maxTypeSize {
		panic(errs.Limitf("A type may have at most %d parts, and %d levels.", maxTypeSize, maxTypeDepth))
	}
	return call
}

// typeSize counts the parts of t, but stops soon after the limit.
func typeSize(t datatype.Type, depth int) int {
	parts := 1
	for _, child := range t.Children() {
		if depth > maxTypeDepth || parts > maxTypeSize {
			return maxTypeSize + 1
		}
		parts += typeSize(child, depth+1)
	}
	return parts
}

func size(e Expr) int {
	if call, ok := e.(*Call); ok {
		return call.size
	}
	return 1
}

func limitSize(terms int) {
	if terms > maxExprSize {
		panic(errs.Limitf("An expression or select list may have at most %d terms once its aliases are expanded.", maxExprSize))
	}
}

// let computes values once, for a body that uses them often. It returns nil if body does.
func let(body func(...Expr) Expr, values ...Expr) Expr {
	if !slices.ContainsFunc(values, costly) {
		return body(values...)
	}
	return invoke(body, values...)
}

// costly reports whether e does more than name a value or a field of one.
func costly(e Expr) bool {
	call, ok := e.(*Call)
	return ok && (call.SQL != fieldSQL || costly(call.Args[0]))
}

func invoke(body func(...Expr) Expr, values ...Expr) Expr {
	lambda := &Lambda{}
	for _, value := range values {
		lambda.Params = append(lambda.Params, columnFor("", value))
	}
	if lambda.Body = body(asExprs(lambda.Params)...); lambda.Body == nil {
		return nil
	}
	return newCall(lambda.Type(), "invoke($*)", append([]Expr{lambda}, values...)...)
}

func text(value string) *Literal { return &Literal{datatype.String, value} }

func boolean(value bool) *Literal { return &Literal{datatype.Boolean, value} }

func integer(value int) *Literal { return &Literal{datatype.Int, int64(value)} }

func columnFor(name string, value Expr) *Column {
	return &Column{Name: name, DataType: value.Type(), spare: value.Type().Precision - value.Type().Scale - wholeDigits(value)}
}

// wholeDigits bounds the digits before the point of a decimal expression. Where bounds are small, DuckDB
// can compute in 64 bits what Spark's types would need 128 for.
func wholeDigits(e Expr) int {
	declared := e.Type().Precision - e.Type().Scale
	switch e := e.(type) {
	case *Column:
		return declared - e.spare
	case *Call:
		return declared - e.spare
	case *Literal:
		if value, ok := e.Value.(scalar.Decimal); ok {
			return value.WholeDigits()
		}
	}
	return declared
}

func (c *Call) bounded(digits int) *Call {
	c.spare = max(0, c.DataType.Precision-c.DataType.Scale-digits)
	return c
}

func equal(a, b Expr) bool {
	if a == b {
		return true
	}
	switch a := a.(type) {
	case *Literal:
		b, ok := b.(*Literal)
		return ok && a.DataType.Equal(b.DataType) && reflect.DeepEqual(a.Value, b.Value)
	case *Call:
		b, ok := b.(*Call)
		if ok && a.inlined != nil && b.inlined != nil { // two copies of a query are never equal
			a, b = a.inlined, b.inlined
		}
		return ok && !a.Volatile && a.size == b.size && a.SQL == b.SQL && a.DataType.Equal(b.DataType) &&
			slices.EqualFunc(a.Args, b.Args, equal)
	case *Lambda:
		b, ok := b.(*Lambda)
		return ok && len(a.Params) == len(b.Params) && size(a.Body) == size(b.Body) && equal(a.Body, rewrite(b.Body, func(e Expr) Expr {
			if i := slices.IndexFunc(b.Params, func(p *Column) bool { return e == Expr(p) }); i >= 0 {
				return a.Params[i]
			}
			return nil
		}))
	}
	return false
}

func indexOf(exprs []Expr, wanted Expr) int {
	return slices.IndexFunc(exprs, func(e Expr) bool { return equal(e, wanted) })
}

// rewrite copies e, putting what replace returns in the place of each outermost part for which that is not nil.
func rewrite(e Expr, replace func(Expr) Expr) Expr {
	if replacement := replace(e); replacement != nil {
		return replacement
	}
	switch e := e.(type) {
	case *Call:
		copied := *e
		copied.Args = make([]Expr, len(e.Args))
		for i, arg := range e.Args {
			copied.Args[i] = rewrite(arg, replace)
		}
		return &copied
	case *Lambda:
		return &Lambda{e.Params, rewrite(e.Body, replace)}
	}
	return e
}

// contains reports whether any part of e, outside its subqueries, matches.
func contains(e Expr, matches func(Expr) bool) bool {
	switch e := e.(type) {
	case *Call:
		return matches(e) || slices.ContainsFunc(e.Args, func(arg Expr) bool { return contains(arg, matches) })
	case *Lambda:
		return contains(e.Body, matches)
	}
	return matches(e)
}

func hasClass(e Expr, class Class) bool {
	return contains(e, func(part Expr) bool {
		call, ok := part.(*Call)
		return ok && call.Class == class
	})
}

// firstUse returns a column of the set that e reads, even from inside a subquery, or nil.
func firstUse(e Expr, set map[*Column]bool) (used *Column) {
	contains(e, func(part Expr) bool {
		switch part := part.(type) {
		case *Column:
			if set[part] {
				used = part
			}
		case *Subquery:
			if i := slices.IndexFunc(part.Captures, func(c *Column) bool { return set[c] }); i >= 0 {
				used = part.Captures[i]
			}
		}
		return used != nil
	})
	return used
}

// columnsOf lists the columns that exprs read outside their subqueries.
func columnsOf(exprs ...Expr) (columns []*Column) {
	for _, e := range exprs {
		contains(e, func(part Expr) bool {
			if column, ok := part.(*Column); ok {
				columns = append(columns, column)
			}
			return false
		})
	}
	return columns
}

func columnSet(columns []*Column) map[*Column]bool {
	set := make(map[*Column]bool, len(columns))
	for _, column := range columns {
		set[column] = true
	}
	return set
}

func asExprs(columns []*Column) []Expr {
	exprs := make([]Expr, len(columns))
	for i, column := range columns {
		exprs[i] = column
	}
	return exprs
}
