package catalog

import (
	"maps"
	"math/big"
)

// TableRules is what a table's rows must obey besides its columns' types. Expressions are SQL.
type TableRules struct {
	// Checks holds the CHECK constraints, and Columns what fills a column. Both are keyed by folded name.
	Checks  map[string]string
	Columns map[string]ColumnRule
	// NoNulls holds the condition of each column whose arrays or maps may not hold NULL. It follows from a stored schema.
	NoNulls map[string]string
}

// ColumnRule says where a column's value comes from when a statement gives none. At most one field is set.
type ColumnRule struct {
	Default, Generated string
	Identity           *Identity
}

// Identity numbers a column's rows.
type Identity struct {
	Start, Step int64
	// Last is the last number given out, if any was.
	Last *int64
	// ByDefault lets statements give values of their own.
	ByDefault bool
}

// IsZero reports whether there are no rules.
func (r TableRules) IsZero() bool { return len(r.Checks)+len(r.Columns)+len(r.NoNulls) == 0 }

// Of returns a column's rule, which may be zero.
func (r TableRules) Of(column string) ColumnRule { return r.Columns[Fold(column)] }

// WithCheck returns a copy with a constraint set or, if its condition is empty, removed.
func (r TableRules) WithCheck(name, condition string) TableRules {
	r.Checks = withEntry(r.Checks, name, condition)
	return r
}

// WithColumn returns a copy with a column's rule set or, if it is zero, removed.
func (r TableRules) WithColumn(name string, rule ColumnRule) TableRules {
	r.Columns = withEntry(r.Columns, name, rule)
	return r
}

func withEntry[V comparable](entries map[string]V, name string, value V) map[string]V {
	var zero V
	edited := map[string]V{}
	maps.Copy(edited, entries)
	if edited[Fold(name)] = value; value == zero {
		delete(edited, Fold(name))
	}
	return edited
}

// After returns the identity once it has numbered more rows, unless the numbers would run out.
func (id Identity) After(rows int64) (_ Identity, ok bool) {
	last := big.NewInt(id.Start)
	if id.Last != nil {
		last.SetInt64(*id.Last)
	} else {
		rows--
	}
	last.Add(last, new(big.Int).Mul(big.NewInt(id.Step), big.NewInt(rows)))
	id.Last = new(last.Int64())
	return id, last.IsInt64()
}
