package flight

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"tarn/catalog/datatype"
	"tarn/engine/result"
)

func schemaOf(columns []datatype.Field) *arrow.Schema {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		facts := flightsql.NewColumnMetadataBuilder().TypeName(column.Type.Upper())
		if column.Type.Kind == datatype.KindDecimal {
			facts.Precision(int32(column.Type.Precision)).Scale(int32(column.Type.Scale))
		}
		if column.Comment != "" {
			facts.Remarks(column.Comment)
		}
		fields[i] = arrow.Field{Name: column.Name, Type: result.ClientType(column.Type), Nullable: !column.NotNull, Metadata: facts.Metadata()}
	}
	return arrow.NewSchema(fields, nil)
}

func serialized(schema *arrow.Schema) []byte {
	return flight.SerializeSchema(schema, memory.DefaultAllocator)
}

// retyped gives a batch's buffers the schema that the client was promised.
func retyped(batch arrow.RecordBatch, schema *arrow.Schema) arrow.RecordBatch {
	columns := make([]arrow.Array, batch.NumCols())
	for i, column := range batch.Columns() {
		columns[i] = array.MakeFromData(retypedData(column.Data(), schema.Field(i).Type))
	}
	return array.NewRecordBatch(schema, columns, batch.NumRows())
}

func retypedData(data arrow.ArrayData, t arrow.DataType) arrow.ArrayData {
	if t.ID() == arrow.NULL { // the engine holds these as integers
		return array.NewNull(data.Len()).Data()
	}
	children := make([]arrow.ArrayData, len(data.Children()))
	for i, child := range data.Children() {
		children[i] = retypedData(child, t.(arrow.NestedType).Fields()[i].Type)
	}
	return array.NewData(t, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}
