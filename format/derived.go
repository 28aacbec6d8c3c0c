package format

import (
	"slices"

	"tarn/catalog/datatype"
)

// Derived is a value that all rows of a file share, and that is computed from a column which the file holds.
type Derived struct {
	Name string
	Type datatype.Type
	// Source is a column's position, and then those of the struct fields inside it.
	Source []int
	// Transform is one of Iceberg's: identity, year, month, day, hour, and bucket and truncate, which have a Width.
	Transform string
	Width     int
}

// Placed is the [Statistics] of a file in a table that may have derived values.
type Placed interface {
	// DerivedValues are those of the file's rows, unless it was written for other ones.
	DerivedValues() ([]any, bool)
}

// Places reports whether a column's value decides which file a row goes to.
func (t *Table) Places(column int) bool {
	return t.Columns[column].Partition || slices.ContainsFunc(t.Derived, func(derived Derived) bool { return derived.Source[0] == column })
}

// Inheritance says what NULL stands for in a column of whole numbers.
type Inheritance struct {
	// From gives the value in a file, or nil.
	From func(File) *int64
	// Counts adds the row's position to it.
	Counts bool
}

// With is the table with more columns.
func (t *Table) With(columns ...Column) *Table {
	wider := new(*t)
	wider.Columns, wider.Uniform = append(t.Columns[:len(t.Columns):len(t.Columns)], columns...), t.Uniform && len(columns) == 0
	return wider
}
