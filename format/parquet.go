package format

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/maypok86/otter/v2"

	"tarn/internal/errs"
	"tarn/internal/memo"
	"tarn/storage"
	"tarn/storage/parquetfile"
)

// cachedColumns bounds [Footers] by the number of columns that its files have together.
const cachedColumns = 500_000

// CheckRowCounts refuses a file that has more or fewer rows than its table says. It reads footers, and so is for when a sum is off.
func CheckRowCounts(ctx context.Context, store storage.Store, files []File) error {
	return Each(ctx, files, func(ctx context.Context, _ int, data File) error {
		if data.Rows == 0 {
			return nil
		}
		return parquetfile.Read(ctx, store, data.Location, func(reader *file.Reader) error {
			if reader.NumRows() != data.Rows {
				return Unreadable(data.Location, nil, "it has %d rows, and the table says %d", reader.NumRows(), data.Rows)
			}
			return nil
		})
	})
}

// Footers remembers the schemas of Parquet files.
type Footers struct {
	schemas memo.Cache[footerKey, *arrow.Schema]
}

type footerKey struct {
	scope          string
	at             storage.Location
	size, modified int64
}

// NewFooters returns an empty, bounded memory.
func NewFooters() Footers {
	return Footers{otter.Must(&otter.Options[footerKey, *arrow.Schema]{
		MaximumWeight: cachedColumns,
		Weigher:       func(_ footerKey, schema *arrow.Schema) uint32 { return uint32(schema.NumFields() + 1) },
	})}
}

// Schemas returns the schema of each file. What one scope has read is never shown to another.
func (f Footers) Schemas(ctx context.Context, store storage.Store, scope string, files []File) ([]*arrow.Schema, error) {
	schemas := make([]*arrow.Schema, len(files))
	return schemas, Each(ctx, files, func(ctx context.Context, i int, data File) error {
		key := footerKey{scope, data.Location, data.Size, data.Modified.UnixNano()}
		if schemas[i], _ = f.schemas.GetIfPresent(key); schemas[i] != nil {
			return nil
		}
		err := parquetfile.Read(ctx, store, data.Location, func(reader *file.Reader) (err error) {
			if schemas[i], err = pqarrow.FromParquet(reader.MetaData().Schema, nil, nil); err == nil {
				schemas[i] = withCalendar(schemas[i], reader.MetaData())
			}
			return err
		})
		if err != nil {
			return Unreadable(data.Location, err, "it is missing, corrupt or not Parquet")
		}
		if columns := schemas[i].Fields(); slices.ContainsFunc(columns, HasNanos) {
			schemas[i] = arrow.NewSchema(int96AsMicros(columns...), nil)
		}
		f.schemas.Set(key, schemas[i])
		return nil
	})
}

// CheckIDs refuses a file of a table with ByID in which the engine would miss a field. It finds columns by
// id, but the fields inside them by stored name.
func (t *Table) CheckIDs(at storage.Location, schema *arrow.Schema) error {
	numbered := false
	for _, column := range schema.Fields() {
		numbered = numbered || IDOf(column) >= 0
		if err := t.checkNestedNames(at, column.Type); err != nil {
			return err
		}
	}
	if !numbered {
		return Unreadable(at, nil, "the table maps columns by id, and the file has no field ids")
	}
	return nil
}

func (t *Table) checkNestedNames(at storage.Location, of arrow.DataType) (err error) {
	if nested, ok := of.(arrow.NestedType); ok {
		for _, field := range nested.Fields() {
			if name, known := t.NestedNames[IDOf(field)]; known && !strings.EqualFold(name, field.Name) {
				return errs.Unsupportedf("Column mapping by id with a nested field that is not stored under its physical name, as in %s,", at)
			}
			err = errors.Join(err, t.checkNestedNames(at, field.Type))
		}
	}
	return err
}

// IDOf returns the Parquet field id of a field, or -1.
func IDOf(field arrow.Field) int {
	text, _ := field.Metadata.GetValue("PARQUET:field_id")
	if id, err := strconv.Atoi(text); err == nil {
		return id
	}
	return -1
}
