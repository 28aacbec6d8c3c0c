package format

import (
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"tarn/catalog"
	"tarn/catalog/datatype"
)

// Definition is what a table is declared to be.
type Definition struct {
	// Format is empty for that of the table, or Delta if it is new.
	Format  string
	Columns []datatype.Field
	// PartitionBy holds the names of columns, and for Iceberg also transforms, in SQL.
	PartitionBy []string
	Comment     string
	Properties  map[string]string
	Rules       catalog.TableRules
	// Schemaless lets a Delta table have no columns until a write gives it some.
	Schemaless bool
	// Reclusters says that properties without clustering columns mean none.
	Reclusters bool
	// Renamed holds the earlier name of a column, by its new one.
	Renamed map[string]string
	// RenamedField is set if a field inside a column has a new name.
	RenamedField *RenamedField
}

// RenamedField is a field at a path of [datatype.Type.Parts], with its earlier name.
type RenamedField struct {
	Path []string
	From string
}

// Change is what a statement does to a table's files, in any format.
type Change struct {
	// Parameters and Metrics are for the table's history.
	Parameters map[string]string
	Metrics    map[string]int64
	// Read reports whether the statement read a file, or would have had it been there. It is nil if it read none.
	Read func(File) bool
	// Exclusive marks a change that holds only for exactly the rows that it saw, so that even an append conflicts.
	Exclusive bool
	// Rearranges marks a change that only moves rows to other files.
	Rearranges bool
	// RemoveAll removes every file.
	RemoveAll bool
	Remove    []File
	// Thin deletes rows from files that stay. It needs [Table.Thins].
	Thin []Thinned
	Add  []NewFile
	// Feed holds the changed rows, with a last column [ChangeType], for a table with [Table.Feeds].
	Feed []NewFile
}

// Thinned is a file with all the rows that no longer count in it.
type Thinned struct {
	File
	Positions *roaring64.Bitmap
}

// ChangeType says what became of a row of a change feed.
var ChangeType = datatype.Field{Name: "_change_type", Type: datatype.String}

// NewFile is a finished Parquet file on this machine, with a name that no other file has.
type NewFile struct {
	Path       string
	Size, Rows int64
	// Partition holds values of package scalar: those of [Table.Derived], then those of the partition columns, in the table's order.
	Partition []any
	Cube      Cube
	// Observed finds a column, or a field of a struct, by its stored names.
	Observed func(path []string) (ColumnStats, bool)
}

// ColumnStats is what the writer of a file saw in one column.
type ColumnStats struct {
	Nulls int64
	// Bounded is set if Min and Max are exact, and no value, such as NaN, lies outside them.
	Bounded bool
	// Min and Max are in SQL's text form. Timestamps are in UTC.
	Min, Max string
}

// Appends reports whether the change only adds rows, whatever the table holds.
func (c Change) Appends() bool { return c.Read == nil && !c.Exclusive && !c.Deletes() }

// Deletes reports whether the change takes rows away, or changes them.
func (c Change) Deletes() bool { return c.RemoveAll || len(c.Remove)+len(c.Thin) > 0 }
