// Package bounds decides, from what is known of a set of rows, whether a condition can hold for any of them.
//
// The analyzer reduces a scan's filters to a [Condition], and a table format describes each file's columns as
// a [Range]. Whatever either leaves unknown counts as a possible match. Values are those of package scalar.
package bounds

import (
	"cmp"
	"slices"

	"tarn/dialect/scalar"
)

// Operator is what a [Condition] asks.
type Operator uint8

// The operators. And without terms is always true, and Or without terms never.
const (
	And Operator = iota
	Or
	Less
	AtMost
	Greater
	AtLeast
	In
	NotIn
	IsNull
	NotNull
	// Entry asks its one term of what a map has under its one value. No range tells anything of that.
	Entry
)

// Condition is true for at least the rows that a query needs. The zero value is true for all.
type Condition struct {
	Operator Operator
	Terms    []Condition
	// Path is a column's position, and then those of the struct fields inside it.
	Path []int
	// Values are in the order of [Compare], and not NULL. A comparison has one.
	Values []any
}

// Range is what is known of one column in a set of rows. The zero value is nothing.
type Range struct {
	// Min and Max bound the values that are not NULL. They need not be among them, and are nil if unknown.
	Min, Max          any
	NoNulls, AllNulls bool
	// Sieve may be nil.
	Sieve Sieve
}

// Sieve knows of values between a range's bounds that are not in the rows.
type Sieve interface {
	// Admits is false only for those.
	Admits(value any) bool
}

// Intersect is what two ranges of the same rows tell together.
func (r Range) Intersect(other Range) Range {
	if r.Min == nil || other.Min != nil && Compare(other.Min, r.Min) > 0 {
		r.Min = other.Min
	}
	if r.Max == nil || other.Max != nil && Compare(other.Max, r.Max) < 0 {
		r.Max = other.Max
	}
	if r.NoNulls, r.AllNulls = r.NoNulls || other.NoNulls, r.AllNulls || other.AllNulls; r.Sieve == nil {
		r.Sieve = other.Sieve
	}
	return r
}

// Exactly is the range of a column that has one value, or nil, in every row.
func Exactly(value any) Range {
	return Range{Min: value, Max: value, NoNulls: value != nil, AllNulls: value == nil}
}

// Always reports whether c says nothing.
func (c Condition) Always() bool { return c.Operator == And && len(c.Terms) == 0 }

// MayHold is false only if no row in the ranges makes the condition true.
func (c Condition) MayHold(rangeOf func(path []int) Range) bool {
	switch c.Operator {
	case And:
		return !slices.ContainsFunc(c.Terms, func(term Condition) bool { return !term.MayHold(rangeOf) })
	case Or:
		return slices.ContainsFunc(c.Terms, func(term Condition) bool { return term.MayHold(rangeOf) })
	case Entry:
		return true
	}
	r := rangeOf(c.Path)
	if c.Operator == IsNull {
		return !r.NoNulls
	}
	return !r.AllNulls && c.mayHoldBetween(r.Min, r.Max) && (c.Operator != In || r.Sieve == nil || slices.ContainsFunc(c.Values, r.Sieve.Admits))
}

func (c Condition) mayHoldBetween(low, high any) bool {
	first, found := 0, false
	if low != nil {
		first, found = slices.BinarySearchFunc(c.Values, low, Compare)
	}
	switch c.Operator {
	case Less:
		return low == nil || Compare(low, c.Values[0]) < 0
	case AtMost:
		return low == nil || Compare(low, c.Values[0]) <= 0
	case Greater:
		return high == nil || Compare(high, c.Values[0]) > 0
	case AtLeast:
		return high == nil || Compare(high, c.Values[0]) >= 0
	case In:
		return first < len(c.Values) && (high == nil || Compare(c.Values[first], high) <= 0)
	case NotIn:
		return !found || high == nil || Compare(low, high) != 0
	}
	return true
}

// Compare orders two values of one type, or two numbers, as Spark does: NaN equals itself and follows all others.
func Compare(a, b any) int {
	switch x := a.(type) {
	case string:
		return cmp.Compare(x, b.(string))
	case bool:
		rank := map[bool]int{true: 1}
		return rank[x] - rank[b.(bool)]
	case int64:
		if y, ok := b.(int64); ok {
			return cmp.Compare(x, y)
		}
	}
	_, leftFloats := a.(float64)
	if _, rightFloats := b.(float64); leftFloats || rightFloats {
		return cmp.Compare(-floating(b), -floating(a)) // cmp puts NaN first
	}
	return exact(a).Cmp(exact(b).Decimal)
}

func floating(number any) float64 {
	if whole, ok := number.(int64); ok {
		return float64(whole)
	}
	return number.(float64)
}

func exact(number any) scalar.Decimal {
	if whole, ok := number.(int64); ok {
		return scalar.DecimalOf(whole)
	}
	return number.(scalar.Decimal)
}
