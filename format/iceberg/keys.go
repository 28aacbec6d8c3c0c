package iceberg

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"tarn/dialect/scalar"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
	"tarn/storage/parquetfile"
)

const rowsPerBatch = 1 << 16

// eachRow visits some fields of a Parquet file's rows, in order, as values of package scalar. A field that the file
// lacks has its value in absent. Without that, it is an error.
func (s *Snapshot) eachRow(ctx context.Context, store storage.Store, at storage.Location, ids []int, absent []any, visit func([]any) error) error {
	return parquetfile.Read(ctx, store, at, func(content *file.Reader) error {
		reader, err := pqarrow.NewFileReader(content, pqarrow.ArrowReadProperties{BatchSize: rowsPerBatch}, memory.DefaultAllocator)
		if err != nil {
			return err
		}
		var mapping []iceberg.MappedField
		if !slices.ContainsFunc(reader.Manifest.Fields, func(field pqarrow.SchemaField) bool { return format.IDOf(*field.Field) >= 0 }) {
			mapping = s.Metadata.NameMapping()
		}
		row, columns := make([]any, len(ids)), make([]*columnCursor, len(ids))
		for i, id := range ids {
			if leaf := findLeaf(reader.Manifest.Fields, mapping, id); leaf >= 0 {
				field, _ := s.anyField(id)
				columns[i] = &columnCursor{of: field.Type}
				if columns[i].batches, err = reader.GetRecordReader(ctx, []int{leaf}, nil); err != nil {
					return err
				}
				defer columns[i].batches.Release()
			} else if absent == nil {
				return fmt.Errorf("it has no field %d", id)
			} else {
				row[i] = absent[i]
			}
		}
		for n := int64(0); n < content.NumRows() && err == nil; n++ {
			for i := 0; i < len(columns) && err == nil; i++ {
				if columns[i] != nil {
					row[i], err = columns[i].next(ctx)
				}
			}
			if err == nil {
				err = visit(row)
			}
		}
		return err
	})
}

// findLeaf returns the Parquet column of a field that only structs lead to, or -1.
func findLeaf(fields []pqarrow.SchemaField, mapping []iceberg.MappedField, id int) int {
	for _, field := range fields {
		mapped := mappedAs(mapping, field.Field.Name)
		if field.Field.Type.ID() == arrow.STRUCT {
			if leaf := findLeaf(field.Children, mapped.Fields, id); leaf >= 0 {
				return leaf
			}
		} else if field.IsLeaf() && valueOr(mapped.FieldID, format.IDOf(*field.Field)) == id {
			return field.ColIndex
		}
	}
	return -1
}

// columnCursor reads one column, value by value.
type columnCursor struct {
	of      iceberg.Type
	batches pqarrow.RecordReader
	batch   arrow.Array
	row     int
}

func (c *columnCursor) next(ctx context.Context) (any, error) {
	for c.row++; c.batch == nil || c.row >= c.batch.Len(); {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !c.batches.Next() {
			return nil, fmt.Errorf("a column ends early: %w", c.batches.Err())
		}
		c.batch, c.row = c.batches.RecordBatch().Column(0), 0
	}
	return c.value(c.batch, c.row)
}

// value is the same for equal values, whichever of a widened column's types the file has.
func (c *columnCursor) value(values arrow.Array, row int) (any, error) {
	if values.IsNull(row) {
		return nil, nil
	}
	switch v := values.(type) {
	case *array.Struct:
		return c.value(v.Field(0), row)
	case array.ExtensionArray:
		return c.value(v.Storage(), row)
	case *array.Dictionary:
		return c.value(v.Dictionary(), v.GetValueIndex(row))
	case *array.Boolean:
		return v.Value(row), nil
	case *array.Int8:
		return int64(v.Value(row)), nil
	case *array.Int16:
		return int64(v.Value(row)), nil
	case *array.Int32:
		return int64(v.Value(row)), nil
	case *array.Int64:
		return v.Value(row), nil
	case *array.Date32:
		return widened(int64(v.Value(row)), c.of), nil
	case *array.Time64:
		return int64(v.Value(row)), nil
	case *array.Timestamp:
		unit := v.DataType().(*arrow.TimestampType).Unit.Multiplier()
		if unit < time.Microsecond {
			return int64(v.Value(row)) / int64(time.Microsecond/unit), nil
		}
		return int64(v.Value(row)) * int64(unit/time.Microsecond), nil
	case *array.Float32:
		return float64(v.Value(row)), nil
	case *array.Float64:
		return v.Value(row), nil
	case *array.Decimal128:
		return decimalOf(v.Value(row).BigInt(), int(v.DataType().(*arrow.Decimal128Type).Scale)), nil
	case interface{ Value(int) string }:
		return v.Value(row), nil
	case interface{ Value(int) []byte }:
		if _, ok := c.of.(iceberg.UUIDType); ok {
			return uuid.UUID(v.Value(row)).String(), nil
		}
		return string(v.Value(row)), nil
	}
	return nil, errs.Unsupportedf("An equality delete by a column that is stored as %s", values.DataType())
}

// appendKey spells a row so that only an equal one has the same bytes. NULL equals NULL.
func appendKey(key []byte, row []any) []byte {
	for _, value := range row {
		switch v := value.(type) {
		case nil:
			key = append(key, 'n')
		case int64:
			key = binary.LittleEndian.AppendUint64(append(key, 'i'), uint64(v))
		case float64:
			if math.IsNaN(v) {
				v = math.NaN()
			}
			key = binary.LittleEndian.AppendUint64(append(key, 'f'), math.Float64bits(v))
		case string:
			key = append(binary.AppendUvarint(append(key, 's'), uint64(len(v))), v...)
		case scalar.Decimal:
			key = append(append(append(key, 'd'), v.Decimal.String()...), ';')
		case bool:
			key = fmt.Append(key, "b", v)
		}
	}
	return key
}
