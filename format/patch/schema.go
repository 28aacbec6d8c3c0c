package patch

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	parquet "github.com/parquet-go/parquet-go/format"

	"tarn/catalog/datatype"
	"tarn/format"
)

// leaf is a column as Parquet stores it.
type leaf struct {
	path     []string
	physical parquet.Type
	// width is that of a value in [values], or zero if each starts with its length.
	width int
	// defined is the level of a value that is not NULL.
	defined  byte
	repeated bool
	// column and logical are the table's. They are zero in a file of new values.
	column  int
	logical datatype.Type
}

var widths = map[parquet.Type]int{parquet.Boolean: 1, parquet.Int32: 4, parquet.Float: 4, parquet.Int64: 8, parquet.Double: 8}

func (s *source) leaf(i int) leaf {
	column := s.described.Schema.Column(i)
	l := leaf{
		path: column.ColumnPath(), physical: parquet.Type(column.PhysicalType()), defined: byte(column.MaxDefinitionLevel()),
		repeated: column.MaxRepetitionLevel() > 0,
	}
	if l.width = widths[l.physical]; l.physical == parquet.FixedLenByteArray {
		l.width = column.TypeLength()
	}
	return l
}

// firstLeaf returns the number of a column's.
func (s *source) firstLeaf(column int) int {
	schema := s.described.Schema
	for i := range schema.NumColumns() {
		if schema.ColumnRoot(i) == schema.Root().Field(column) {
			return i
		}
	}
	return -1
}

var errOtherSchema = errors.New("the file does not store exactly the table's columns")

// leaves refuses a file that a reader would take differently from one that the engine wrote for the table.
func (s *source) leaves(schema datatype.Type, ids format.FieldID) (leaves []leaf, _ error) {
	found, err := pqarrow.FromParquet(s.described.Schema, nil, nil)
	if err != nil || !fits(arrow.StructOf(found.Fields()...), schema, ids) {
		return nil, errors.Join(errOtherSchema, err)
	}
	for column, field := range schema.Fields {
		for _, logical := range leafTypes(field.Type) {
			l := s.leaf(len(leaves))
			text := logical.Kind == datatype.KindString || logical.Kind == datatype.KindBinary
			if text != (l.physical == parquet.ByteArray) || text != (l.width == 0) {
				return nil, errOtherSchema
			}
			l.column, l.logical = column, logical
			leaves = append(leaves, l)
		}
	}
	return leaves, nil
}

func leafTypes(t datatype.Type) (types []datatype.Type) {
	if !t.IsNested() {
		return []datatype.Type{t}
	}
	for _, child := range t.Children() {
		types = append(types, leafTypes(child)...)
	}
	return types
}

func fits(found arrow.DataType, want datatype.Type, id format.FieldID) bool {
	if !want.IsNested() || found.ID() != want.Arrow().ID() {
		return arrow.TypeEqual(found, want.Arrow()) && want.Kind != datatype.KindVariant
	}
	fields, children := found.(arrow.NestedType).Fields(), want.Children()
	if want.Kind == datatype.KindMap {
		fields = fields[0].Type.(arrow.NestedType).Fields()
	}
	if len(fields) != len(children) {
		return false
	}
	for i, field := range fields {
		var inner format.FieldID
		if i < len(id.Inner) {
			inner = id.Inner[i]
		}
		if want.Kind == datatype.KindStruct && field.Name != want.Fields[i].Name || inner.ID != 0 && inner.ID != format.IDOf(field) ||
			!fits(field.Type, children[i], inner) {
			return false
		}
	}
	return true
}
