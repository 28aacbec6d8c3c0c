// Package uniform describes a Delta table's files in Iceberg's metadata, so that Iceberg's clients read them where they are.
package uniform

import (
	"fmt"
	"hash/crc32"

	iceberggo "github.com/apache/iceberg-go"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/format/iceberg"
)

// A field that Delta does not number gets an id from this range, which lies past any that Delta gives.
const (
	firstMadeID = 1_000_000
	madeIDs     = 9_000_000
)

// Shape is a Delta table's columns and partitioning, as Iceberg has them.
type Shape struct {
	// Columns have an id for every field, element, key and value.
	Columns []format.Column
	Schema  *iceberggo.Schema
	Spec    iceberggo.PartitionSpec
	// Properties let readers find the columns of files that have no field ids.
	Properties map[string]string
}

// ShapeOf derives ids from stored names. So every replica gives the same, and a client that holds an earlier
// schema never takes one column for another.
func ShapeOf(columns []format.Column) (shape Shape, err error) {
	taken := map[int]bool{}
	for _, column := range columns {
		column.FieldID = number(column.Stored, column.FieldID, "", taken)
		column.NotNull = column.NotNull && !column.Partition // PyIceberg refuses a file that lacks a required column
		shape.Columns = append(shape.Columns, column)
	}
	if shape.Schema, _, err = iceberg.Schema(0, shape.Columns, 0); err != nil {
		return shape, err
	}
	var fields []iceberggo.PartitionField
	for _, column := range shape.Columns {
		if column.Partition {
			fields = append(fields, iceberggo.PartitionField{
				SourceIDs: []int{column.ID}, FieldID: iceberggo.PartitionDataIDStart + len(fields), Name: column.Name,
				Transform: iceberggo.IdentityTransform{},
			})
		}
	}
	shape.Spec = iceberggo.NewPartitionSpecID(min(1, len(fields)), fields...)
	shape.Properties, err = shape.properties(nil)
	return shape, err
}

// Specs ends with the table's. The first has no partitions.
func (s Shape) Specs() []iceberggo.PartitionSpec {
	if s.Spec.ID() == 0 {
		return []iceberggo.PartitionSpec{s.Spec}
	}
	return []iceberggo.PartitionSpec{iceberggo.NewPartitionSpec(), s.Spec}
}

func number(field datatype.Field, known format.FieldID, parent string, taken map[int]bool) format.FieldID {
	path, numbered := fmt.Sprintf("%s%q", parent, field.Name), format.FieldID{ID: known.ID}
	if numbered.ID == 0 {
		for numbered.ID = firstMadeID + int(crc32.ChecksumIEEE([]byte(path))%madeIDs); taken[numbered.ID]; {
			numbered.ID++
		}
		taken[numbered.ID] = true
	}
	for i, child := range children(field.Type) {
		var inner format.FieldID
		if i < len(known.Inner) {
			inner = known.Inner[i]
		}
		numbered.Inner = append(numbered.Inner, number(child, inner, path, taken))
	}
	return numbered
}

func mapped(field datatype.Field, id format.FieldID) iceberggo.MappedField {
	entry := iceberggo.MappedField{Names: []string{field.Name}, FieldID: &id.ID}
	for i, child := range children(field.Type) {
		entry.Fields = append(entry.Fields, mapped(child, id.Inner[i]))
	}
	return entry
}

// children have the names that Iceberg gives them.
func children(t datatype.Type) []datatype.Field {
	switch t.Kind {
	case datatype.KindArray:
		return datatype.FieldsOf(*t.Elem, "element")
	case datatype.KindMap:
		return []datatype.Field{{Name: "key", Type: *t.Key}, {Name: "value", Type: *t.Elem}}
	}
	return t.Fields
}
