package datatype

import (
	"fmt"
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// BatchRows is the most rows in a batch that goes to the engine.
const BatchRows = 2048

// RowWriter gathers rows into record batches.
type RowWriter struct {
	builder *array.RecordBuilder
	rows    int
	emit    func(arrow.RecordBatch) error
}

// NewRowWriter returns a writer that hands each full batch to emit.
func NewRowWriter(columns []Field, emit func(arrow.RecordBatch) error) *RowWriter {
	return &RowWriter{builder: array.NewRecordBuilder(memory.DefaultAllocator, ArrowSchema(columns)), emit: emit}
}

// Add appends a row. NULL is nil; a date or timestamp is a [time.Time]; a struct is a []any; an array is
// any slice; a map of strings is a []string, with keys and values in turn.
func (w *RowWriter) Add(values ...any) error {
	for i, value := range values {
		appendValue(w.builder.Field(i), value)
	}
	if w.rows++; w.rows == BatchRows {
		return w.Flush()
	}
	return nil
}

// Flush emits the rows that are not in a batch yet.
func (w *RowWriter) Flush() error {
	if w.rows == 0 {
		return nil
	}
	batch := w.builder.NewRecordBatch()
	defer batch.Release()
	w.rows = 0
	return w.emit(batch)
}

func appendValue(builder array.Builder, value any) {
	if value == nil {
		builder.AppendNull()
		return
	}
	switch builder := builder.(type) {
	case *array.StringBuilder:
		builder.Append(value.(string))
	case *array.BinaryBuilder:
		builder.Append(value.([]byte))
	case *array.BooleanBuilder:
		builder.Append(value.(bool))
	case *array.Int32Builder:
		builder.Append(int32(value.(int)))
	case *array.Int64Builder:
		builder.Append(value.(int64))
	case *array.Float64Builder:
		builder.Append(value.(float64))
	case *array.Date32Builder:
		builder.Append(arrow.Date32FromTime(value.(time.Time).UTC()))
	case *array.TimestampBuilder:
		builder.Append(arrow.Timestamp(value.(time.Time).UnixMicro()))
	case *array.StructBuilder:
		builder.Append(true)
		for i, field := range value.([]any) {
			appendValue(builder.FieldBuilder(i), field)
		}
	case *array.ListBuilder:
		builder.Append(true)
		for _, item := range reflect.ValueOf(value).Seq2() {
			appendValue(builder.ValueBuilder(), item.Interface())
		}
	case *array.MapBuilder:
		builder.Append(true)
		for pairs := value.([]string); len(pairs) >= 2; pairs = pairs[2:] {
			appendValue(builder.KeyBuilder(), pairs[0])
			appendValue(builder.ItemBuilder(), pairs[1])
		}
	default:
		panic(fmt.Sprintf("no row values for %s", builder.Type()))
	}
}

// NullIfEmpty is text as a row's value, or NULL if there is none.
func NullIfEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}
