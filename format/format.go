// Package format describes a table as the files that hold its rows, whatever lists them: a Delta log
// (package delta), Iceberg's manifests (package iceberg) or a folder (package folder). The engine reads a
// [Table], writes a [Change], and knows nothing of these.
package format

import (
	"context"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"golang.org/x/sync/errgroup"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/internal/errs"
	"tarn/storage"
)

// The formats of external tables, as the catalog spells them.
const (
	Delta   = "DELTA"
	Iceberg = "ICEBERG"
	Parquet = "PARQUET"
)

// Table is a table's files at one moment. It never changes.
type Table struct {
	// Encoding is that of the files: Parquet, or one of package record.
	Encoding string
	Columns  []Column
	Files    []File
	// Uniform is set if every file has exactly the table's columns, in order, with their types.
	Uniform bool
	// ForeignVariants is set if other programs may have written a VARIANT, shredded or marked as one.
	ForeignVariants bool
	// ByID is set if Parquet's field ids find the columns, instead of their stored names. NestedNames then
	// holds the stored name of each field inside a column, by its id. Without ByID, it holds the columns' too, if any.
	ByID        bool
	NestedNames map[int]string
	// InnerByID is set if ids find the fields inside columns too.
	InnerByID bool
	// Derived holds what else the rows of a new file share, besides the values of partition columns.
	Derived []Derived
	Rules   catalog.TableRules
	// Thins is set if a change may mark rows as deleted instead of rewriting their file, and Feeds if it must
	// also write down the rows that it changes.
	Thins, Feeds bool
	// StoresPartitions is set if new files must also hold the partition columns, after the others.
	StoresPartitions bool
	// Rewrites names the statements that may not thin, though others may.
	Rewrites []string
	// Scratch marks files that last for one statement, and so are not worth making small.
	Scratch bool
}

// Column is a table's column.
type Column struct {
	datatype.Field
	// Stored is the column as files name it, at every depth.
	Stored datatype.Field
	// FieldID is zero unless files must number their fields.
	FieldID
	// Partition is set if the column's value is in [File.Partition], not in the file.
	Partition bool
	// Locator marks a column that the engine adds to tell where each row is stored.
	Locator bool
	// Inherited is nil unless files leave out values that follow from what the table says of them.
	Inherited *Inheritance
}

// FieldID is a field's id in Parquet. Inner follows the children of its type. In Delta, only structs' fields have ids.
type FieldID struct {
	ID    int
	Inner []FieldID
	// Absent is the field's value, of package scalar, in a file that lacks it.
	Absent any
}

// File is a data file.
type File struct {
	Location storage.Location
	// Number is its place among the files of a table that can be changed.
	Number   int
	Size     int64
	Modified time.Time
	// Rows counts deleted rows too, and is zero if it is not known.
	Rows int64
	// Partition holds a value for each partition column, in the order of the table's columns. Empty is NULL.
	// Without such columns, it only tells which files may be merged.
	Partition []string
	// Deleted is nil if all rows count.
	Deleted Deletions
	// Statistics is nil if there are none.
	Statistics Statistics
	// Layout is nil unless the file stores the table's columns in another way.
	Layout *Table
}

// Deletions names the rows of a file that no longer count.
type Deletions interface {
	// Positions are counted from 0.
	Positions(ctx context.Context, store storage.Store) (*roaring64.Bitmap, error)
}

// Deleted returns the positions that deletions, which may be nil, name.
func Deleted(ctx context.Context, store storage.Store, deletions Deletions) (*roaring64.Bitmap, error) {
	if deletions == nil {
		return roaring64.New(), nil
	}
	return deletions.Positions(ctx, store)
}

// TotalSize is in bytes.
func TotalSize(files []File) (size int64) {
	for _, file := range files {
		size += file.Size
	}
	return size
}

// Fields are the columns as queries see them.
func (t *Table) Fields() []datatype.Field {
	fields := make([]datatype.Field, len(t.Columns))
	for i, column := range t.Columns {
		fields[i] = column.Field
	}
	return fields
}

// Split returns the columns that files hold, and the partition columns.
func (t *Table) Split() (stored, partitions []Column) {
	for _, column := range t.Columns {
		if column.Partition {
			partitions = append(partitions, column)
		} else {
			stored = append(stored, column)
		}
	}
	return stored, partitions
}

// parallelReads hides an object store's latency.
const parallelReads = 16

// Each calls read for every item, several at a time, and stops at the first error. A panic is an error
// too, since what is read comes from outside.
func Each[T any](ctx context.Context, items []T, read func(ctx context.Context, i int, item T) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i := 0; i < len(items) && running.Err() == nil; i++ {
		group.Go(func() error { return errs.Guard(func() error { return read(running, i, items[i]) }) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Unreadable reports a data file that cannot be used. The cause, if any, is for the server's log, unless
// it is already an error for users.
func Unreadable(file storage.Location, cause error, reason string, args ...any) error {
	if cause != nil && !errs.Is(cause, errs.Internal) {
		return cause
	}
	return errs.Invalidf("FAILED_READ_FILE", "The file %s cannot be read: "+reason+".", append([]any{file}, args...)...).Because(cause)
}
