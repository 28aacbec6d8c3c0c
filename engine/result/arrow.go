package result

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"tarn/catalog/datatype"
)

// EachBatch reads a chunk in Arrow's format.
func EachBatch(content []byte, visit func(arrow.RecordBatch) error) error {
	batches, err := ipc.NewReader(bytes.NewReader(content))
	if err != nil {
		return err
	}
	for batches.Next() {
		if err := visit(batches.RecordBatch()); err != nil {
			return err
		}
	}
	return batches.Err()
}

// SizeOf is the bytes of a batch's buffers, and never zero.
func SizeOf(batch arrow.RecordBatch) int64 {
	size := int64(1)
	for _, column := range batch.Columns() {
		size += int64(column.Data().SizeInBytes())
	}
	return size
}

// ClientType has the layout that the engine gives, but tells a client which integers are intervals, as Spark does.
func ClientType(t datatype.Type) arrow.DataType {
	switch t.Kind {
	case datatype.KindYearMonth:
		return arrow.FixedWidthTypes.MonthInterval
	case datatype.KindDayTime:
		return arrow.FixedWidthTypes.Duration_us
	case datatype.KindArray:
		return arrow.ListOf(ClientType(*t.Elem))
	case datatype.KindMap:
		return arrow.MapOf(ClientType(*t.Key), ClientType(*t.Elem))
	case datatype.KindStruct:
		fields := make([]arrow.Field, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = arrow.Field{Name: field.Name, Type: ClientType(field.Type), Nullable: true}
		}
		return arrow.StructOf(fields...)
	}
	return t.Arrow()
}
