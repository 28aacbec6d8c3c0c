// Package iceberg reads and writes Apache Iceberg tables: their schemas, manifests and delete files. Whoever holds a
// table's metadata decides its commits, and the engine reads and writes its data files.
package iceberg

import (
	"cmp"

	"github.com/apache/iceberg-go"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
)

// Fields describes a schema's columns for the catalog. A type that Tarn lacks shows as the nearest that it has.
func Fields(schema *iceberg.Schema) []datatype.Field {
	return nearestType(new(schema.AsStruct())).Fields
}

func nearestType(of iceberg.Type) datatype.Type {
	switch t := of.(type) {
	case *iceberg.StructType:
		fields := make([]datatype.Field, len(t.FieldList))
		for i, field := range t.FieldList {
			fields[i] = datatype.Field{Name: field.Name, Type: nearestType(field.Type), NotNull: field.Required, Comment: field.Doc}
		}
		return datatype.Struct(fields...)
	case *iceberg.ListType:
		return datatype.Array(nearestType(t.Element))
	case *iceberg.MapType:
		return datatype.Map(nearestType(t.KeyType), nearestType(t.ValueType))
	case iceberg.DecimalType:
		return datatype.Decimal(t.Precision(), t.Scale())
	case iceberg.BooleanType:
		return datatype.Boolean
	case iceberg.Int32Type:
		return datatype.Int
	case iceberg.Int64Type:
		return datatype.Long
	case iceberg.Float32Type:
		return datatype.Float
	case iceberg.Float64Type:
		return datatype.Double
	case iceberg.DateType:
		return datatype.Date
	case iceberg.TimestampType, iceberg.TimestampNsType:
		return datatype.TimestampNTZ
	case iceberg.TimestampTzType, iceberg.TimestampTzNsType:
		return datatype.Timestamp
	case iceberg.StringType, iceberg.UUIDType, iceberg.TimeType, iceberg.UnknownType:
		return datatype.String
	}
	return datatype.Binary
}

// FieldIDs returns the ids of a field, and of all that is inside it.
func FieldIDs(field iceberg.NestedField) format.FieldID {
	ids := format.FieldID{ID: field.ID}
	for _, child := range children(field.Type) {
		ids.Inner = append(ids.Inner, FieldIDs(child))
	}
	return ids
}

// children are in the order of [datatype.Type.Children].
func children(t iceberg.Type) []iceberg.NestedField {
	if nested, ok := t.(iceberg.NestedType); ok {
		return nested.Fields()
	}
	return nil
}

// Schema is the schema of columns, of which only Field and FieldID count. Fields, elements, keys and values keep the ids
// that they have, and the others are numbered from after lastID. It returns the last id in use too.
func Schema(schemaID int, columns []format.Column, lastID int) (_ *iceberg.Schema, _ int, err error) {
	defer errs.Catch(&err)
	row, ids := datatype.Struct(), format.FieldID{}
	for _, column := range columns {
		row.Fields, ids.Inner = append(row.Fields, column.Field), append(ids.Inner, column.FieldID)
	}
	n := numbering{max(lastID, highestID(ids))}
	schema := iceberg.NewSchema(schemaID, children(n.typeOf(row, ids))...)
	return schema, n.last, nil
}

func highestID(ids format.FieldID) int {
	highest := ids.ID
	for _, inner := range ids.Inner {
		highest = max(highest, highestID(inner))
	}
	return highest
}

// numbering hands out field ids. It unwinds by panicking with an *errs.Error.
type numbering struct{ last int }

// typeOf numbers all children before it enters any, as Iceberg's own libraries do.
func (n *numbering) typeOf(t datatype.Type, known format.FieldID) iceberg.Type {
	inside := t.Children()
	ids, types := make([]format.FieldID, len(inside)), make([]iceberg.Type, len(inside))
	copy(ids, known.Inner)
	for i := range ids {
		ids[i].ID = cmp.Or(ids[i].ID, n.last+1)
		n.last = max(n.last, ids[i].ID)
	}
	for i, child := range inside {
		types[i] = n.typeOf(child, ids[i])
	}
	switch t.Kind {
	case datatype.KindArray:
		return &iceberg.ListType{ElementID: ids[0].ID, Element: types[0]}
	case datatype.KindMap:
		return &iceberg.MapType{KeyID: ids[0].ID, KeyType: types[0], ValueID: ids[1].ID, ValueType: types[1]}
	case datatype.KindStruct:
		fields := make([]iceberg.NestedField, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = iceberg.NestedField{ID: ids[i].ID, Name: field.Name, Type: types[i], Required: field.NotNull, Doc: field.Comment}
		}
		return &iceberg.StructType{FieldList: fields}
	case datatype.KindDecimal:
		return iceberg.DecimalTypeOf(t.Precision, t.Scale)
	}
	primitive, ok := primitives[t.Kind]
	if !ok {
		panic(errs.Unsupportedf("The type %s in an Iceberg table", t.Upper()))
	}
	return primitive
}

var primitives = map[datatype.Kind]iceberg.Type{
	datatype.KindBoolean: iceberg.BooleanType{}, datatype.KindByte: iceberg.Int32Type{}, datatype.KindShort: iceberg.Int32Type{},
	datatype.KindInt: iceberg.Int32Type{}, datatype.KindLong: iceberg.Int64Type{}, datatype.KindFloat: iceberg.Float32Type{},
	datatype.KindDouble: iceberg.Float64Type{}, datatype.KindString: iceberg.StringType{}, datatype.KindBinary: iceberg.BinaryType{},
	datatype.KindDate: iceberg.DateType{}, datatype.KindTimestampNTZ: iceberg.TimestampType{}, datatype.KindTimestamp: iceberg.TimestampTzType{},
}
