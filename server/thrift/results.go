package thrift

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"tarn/catalog/datatype"
	"tarn/engine/result"
	"tarn/engine/statement"
)

// typeIDs has the protocol's number for each kind of column.
var typeIDs = map[datatype.Kind]int32{
	datatype.KindBoolean: 0, datatype.KindByte: 1, datatype.KindShort: 2, datatype.KindInt: 3, datatype.KindLong: 4,
	datatype.KindFloat: 5, datatype.KindDouble: 6, datatype.KindString: 7, datatype.KindVariant: 7, datatype.KindCalendar: 7,
	datatype.KindTimestamp: 8, datatype.KindTimestampNTZ: 8, datatype.KindBinary: 9, datatype.KindArray: 10, datatype.KindMap: 11,
	datatype.KindStruct: 12, datatype.KindDecimal: 15, datatype.KindNull: 16, datatype.KindDate: 17,
	datatype.KindYearMonth: 20, datatype.KindDayTime: 21,
}

// shown gives a statement without a result the one column that drivers expect of it.
func shown(columns []datatype.Field) []datatype.Field {
	if len(columns) == 0 {
		return datatype.FieldsOf(datatype.String, "Result")
	}
	return columns
}

// asText reports whether the client takes a type as text, although Arrow has a layout for it.
func (t traits) asText(of datatype.Type) bool {
	switch {
	case of.Kind == datatype.KindTimestamp || of.Kind == datatype.KindTimestampNTZ:
		return !t.has(nativeTimestamps)
	case of.Kind == datatype.KindDecimal:
		return !t.has(nativeDecimals)
	case of.IsNested():
		return !t.has(nativeNested)
	}
	return of.IsInterval() && !t.has(nativeIntervals)
}

func describe(columns []datatype.Field, delivery traits) *metadataReply {
	described := &metadataReply{Format: formatColumns}
	var fields []arrow.Field
	for i, column := range shown(columns) {
		var entry typeEntry
		if entry.Primitive.ID = typeIDs[column.Type.Kind]; column.Type.Kind == datatype.KindDecimal {
			entry.Primitive.Qualifiers = &typeQualifiers{map[string]qualifier{"precision": {int32(column.Type.Precision)}, "scale": {int32(column.Type.Scale)}}}
		}
		description := columnDescription{Name: column.Name, Position: int32(i + 1), Comment: column.Comment}
		description.Type.Entries = []typeEntry{entry}
		described.Schema.Columns = append(described.Schema.Columns, description)

		layout := column.Type.Replace(datatype.KindNull, datatype.Int) // as the engine holds it
		if delivery.asText(column.Type) {
			layout = datatype.String
		}
		fields = append(fields, arrow.Field{
			Name: column.Name, Type: result.ClientType(layout), Nullable: true,
			Metadata: arrow.MetadataFrom(map[string]string{"Spark:DataType:SqlName": column.Type.Upper()}),
		})
	}
	if delivery.has(asArrow) {
		var stream bytes.Buffer
		_ = ipc.NewWriter(&stream, ipc.WithSchema(arrow.NewSchema(fields, nil))).Close() // a buffer takes any schema
		described.Format = formatArrow
		described.ArrowSchema, _ = splitStream(stream.Bytes())
	}
	return described
}

// splitStream cuts one of Tarn's Arrow streams into its schema and its batches. Drivers put them together again.
func splitStream(stream []byte) (schema, batches []byte) {
	const marker = 8 // before each message, with its length in the second half, and at the end
	end := marker + int(binary.LittleEndian.Uint32(stream[marker/2:]))
	return stream[:end], stream[end : len(stream)-marker]
}

// rows gives a chunk or, past the last, no rows.
func (x exchange) rows(ctx context.Context, s *statement.Statement, index int, delivery traits) (_ fetchReply, err error) {
	set := &rowSet{StartRow: s.Rows, ByRow: []struct{}{}}
	var content []byte
	if index < len(s.Chunks) {
		set.StartRow = s.Chunks[index].Offset
		if content, err = x.runner.Chunk(ctx, s, index); err != nil {
			return fetchReply{}, err
		}
	}
	switch {
	case !delivery.has(asArrow):
		set.Columns, err = thriftColumns(content, shown(s.Columns))
	case content == nil:
		set.Batches = []arrowBatch{}
	default:
		if slices.ContainsFunc(s.Columns, func(column datatype.Field) bool { return delivery.asText(column.Type) }) {
			if content, err = withText(content, s.Columns, delivery); err != nil {
				return fetchReply{}, err
			}
		}
		_, messages := splitStream(content)
		set.Batches = []arrowBatch{{messages, s.Chunks[index].Rows}}
	}
	return fetchReply{More: index+1 < len(s.Chunks), Rows: set}, err
}

// withText writes a chunk again, with text in the columns that the client takes so.
func withText(content []byte, columns []datatype.Field, delivery traits) ([]byte, error) {
	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream)
	err := result.EachBatch(content, func(batch arrow.RecordBatch) error {
		fields, arrays := batch.Schema().Fields(), slices.Clone(batch.Columns())
		for i, column := range columns {
			if !delivery.asText(column.Type) {
				continue
			}
			texts := array.NewStringBuilder(memory.DefaultAllocator)
			for row := range arrays[i].Len() {
				if arrays[i].IsNull(row) {
					texts.AppendNull()
				} else {
					texts.Append(result.Text(arrays[i], column.Type, row))
				}
			}
			fields[i].Type, arrays[i] = texts.Type(), texts.NewArray()
		}
		return writer.Write(array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, batch.NumRows()))
	})
	if err == nil {
		err = writer.Close()
	}
	return stream.Bytes(), err
}

// thriftColumns gives a chunk, or with no content no rows, in the form for clients without Arrow.
func thriftColumns(content []byte, fields []datatype.Field) ([]column, error) {
	columns := make([]column, len(fields))
	for i, field := range fields {
		columns[i].add(array.MakeArrayOfNull(memory.DefaultAllocator, arrow.Null, 0), field.Type)
	}
	if content == nil {
		return columns, nil
	}
	return columns, result.EachBatch(content, func(batch arrow.RecordBatch) error {
		for i, field := range fields {
			columns[i].add(batch.Column(i), field.Type)
		}
		return nil
	})
}

func (c *column) add(values arrow.Array, t datatype.Type) {
	switch t.Kind {
	case datatype.KindBoolean:
		addCells(&c.Booleans, values, valueOf[bool](values))
	case datatype.KindByte:
		addCells(&c.Bytes, values, valueOf[int8](values))
	case datatype.KindShort:
		addCells(&c.Shorts, values, valueOf[int16](values))
	case datatype.KindInt:
		addCells(&c.Ints, values, valueOf[int32](values))
	case datatype.KindLong:
		addCells(&c.Longs, values, valueOf[int64](values))
	case datatype.KindFloat:
		addCells(&c.Doubles, values, func(row int) float64 { return float64(valueOf[float32](values)(row)) })
	case datatype.KindDouble:
		addCells(&c.Doubles, values, valueOf[float64](values))
	case datatype.KindBinary:
		addCells(&c.Binaries, values, valueOf[[]byte](values))
	default:
		addCells(&c.Strings, values, func(row int) string { return result.Text(values, t, row) })
	}
}

func valueOf[T any](values arrow.Array) func(row int) T {
	return func(row int) T { return values.(interface{ Value(int) T }).Value(row) }
}

func addCells[T any](to **cells[T], values arrow.Array, value func(row int) T) {
	if *to == nil {
		*to = &cells[T]{Values: []T{}, Nulls: []byte{}}
	}
	c := *to
	for row := range values.Len() {
		if len(c.Values)%8 == 0 {
			c.Nulls = append(c.Nulls, 0)
		}
		var cell T
		if values.IsNull(row) {
			bitutil.SetBit(c.Nulls, len(c.Values))
		} else {
			cell = value(row)
		}
		c.Values = append(c.Values, cell)
	}
}
