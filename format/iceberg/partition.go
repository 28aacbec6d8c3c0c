package iceberg

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/internal/errs"
)

// firstPartitionID is that of a table's first partition field.
const firstPartitionID = 1000

// nameAndWidth gives a transform as SQL has it.
func nameAndWidth(transform iceberg.Transform) (string, int) {
	switch t := transform.(type) {
	case iceberg.BucketTransform:
		return "bucket", t.NumBuckets
	case iceberg.TruncateTransform:
		return "truncate", t.Width
	}
	return transform.String(), 0
}

// pathTo finds a field through structs. It returns the positions and the names that lead to it.
func pathTo(fields []iceberg.NestedField, id int) (positions []int, names []string) {
	for i, field := range fields {
		if inner, ok := field.Type.(*iceberg.StructType); ok {
			positions, names = pathTo(inner.FieldList, id)
		}
		if positions != nil || field.ID == id {
			return append([]int{i}, positions...), append([]string{field.Name}, names...)
		}
	}
	return nil, nil
}

// liveFields are those of the current spec that still divide the rows.
func (s *Snapshot) liveFields() (fields []iceberg.PartitionField) {
	if s.Metadata == nil {
		return nil
	}
	spec := s.Metadata.PartitionSpec()
	for _, field := range spec.Fields() {
		if !field.Transform.Equals(iceberg.VoidTransform{}) {
			fields = append(fields, field)
		}
	}
	return fields
}

// partitionBy spells the current spec as in [format.Definition].
func (s *Snapshot) partitionBy() []string {
	spelled := []string{}
	for _, field := range s.liveFields() {
		var part syntax.PartitionField
		part.Transform, part.Width = nameAndWidth(field.Transform)
		if _, part.Source = pathTo(s.schema.Fields(), field.SourceID()); part.Source != nil {
			spelled = append(spelled, part.String())
		}
	}
	return spelled
}

func (s *Snapshot) derivedValues() (derived []format.Derived, _ error) {
	for _, field := range s.liveFields() {
		source, _ := s.schema.FindFieldByID(field.SourceID())
		value := format.Derived{Name: field.Name}
		value.Transform, value.Width = nameAndWidth(field.Transform)
		value.Source, _ = pathTo(s.schema.Fields(), field.SourceID())
		if _, unknown := field.Transform.(iceberg.UnknownTransform); unknown || value.Source == nil || !field.Transform.CanTransform(source.Type) {
			return nil, errs.Unsupportedf("Changing an Iceberg table with the partition field %s, %s,", datatype.QuoteName(field.Name), field.Transform)
		}
		value.Type = nearestType(field.Transform.ResultType(source.Type))
		isDecimal := func(value format.Derived) bool { return value.Type.Kind == datatype.KindDecimal }
		if isDecimal(value) && slices.ContainsFunc(derived, isDecimal) { // iceberg-go gives both one name in a manifest's schema
			return nil, errs.Unsupportedf("Changing with SQL an Iceberg table that has two partition fields of the type DECIMAL")
		}
		derived = append(derived, value)
	}
	return derived, nil
}

var nameEndings = map[string]string{"identity": "", "truncate": "_trunc"}

// partitionFields resolves a definition's partitioning, as yet without ids. A renamed column may have either name.
func (s *Snapshot) partitionFields(partitionBy []string, schema *iceberg.Schema, replace bool) (fields []iceberg.PartitionField, _ error) {
	for _, text := range partitionBy {
		part := syntax.PartitionField{Transform: "identity", Source: []string{text}}
		if datatype.FieldIndex(Fields(schema), text) < 0 {
			part = syntax.ParsePartitionField(text)
		}
		source, found := fieldAt(schema, part.Source)
		if earlier, had := fieldAt(s.schema, part.Source); !found && had && !replace {
			if source, found = schema.FindFieldByID(earlier.ID); !found {
				return nil, errs.Invalidf("UNSUPPORTED_FEATURE.DROP_PARTITION_COLUMN", "The table is partitioned by %s. Drop that partition field first.", text)
			}
		}
		if !found {
			return nil, errs.Invalidf("COLUMN_NOT_DEFINED_IN_TABLE", "The table has no column to partition by %s.", text)
		}
		spelled := part.Transform
		if part.Width != 0 {
			spelled += fmt.Sprintf("[%d]", part.Width)
		}
		transform, err := iceberg.ParseTransform(spelled)
		if err != nil || children(source.Type) != nil || !transform.CanTransform(source.Type) {
			return nil, errs.Invalidf("INVALID_PARTITION_COLUMN_DATA_TYPE", "A table cannot be partitioned by %s of the type %s.", text, nearestType(source.Type).Upper())
		}
		ending, ok := nameEndings[part.Transform]
		if !ok {
			ending = "_" + part.Transform
		}
		_, names := pathTo(schema.Fields(), source.ID)
		field := iceberg.PartitionField{SourceIDs: []int{source.ID}, Name: strings.Join(names, ".") + ending, Transform: transform}
		if slices.ContainsFunc(fields, func(other iceberg.PartitionField) bool { return sameDivision(field, other) }) {
			return nil, errs.Invalidf("COLUMN_ALREADY_EXISTS", "The partition field %s appears twice.", text)
		}
		fields = append(fields, field)
	}
	return fields, nil
}

func sameDivision(a, b iceberg.PartitionField) bool {
	return a.SourceID() == b.SourceID() && a.Transform.Equals(b.Transform)
}

// fieldAt follows names through structs, without regard to case.
func fieldAt(schema *iceberg.Schema, names []string) (field iceberg.NestedField, _ bool) {
	field.Type = new(schema.AsStruct())
	for _, name := range names {
		parent, ok := field.Type.(*iceberg.StructType)
		if !ok {
			return field, false
		}
		i := slices.IndexFunc(parent.FieldList, func(field iceberg.NestedField) bool { return strings.EqualFold(field.Name, name) })
		if i < 0 {
			return field, false
		}
		field = parent.FieldList[i]
	}
	return field, true
}

// numberedSpec gives each field the id and name that an earlier spec had for it, or else new ones.
func (s *Snapshot) numberedSpec(fields []iceberg.PartitionField) *iceberg.PartitionSpec {
	last := firstPartitionID - 1
	var earlier []iceberg.PartitionField
	if s.Metadata != nil {
		for _, spec := range s.Metadata.PartitionSpecs() {
			for _, field := range spec.Fields() {
				earlier, last = append(earlier, field), max(last, field.FieldID)
			}
		}
		if assigned := s.Metadata.LastPartitionSpecID(); assigned != nil {
			last = max(last, *assigned)
		}
	}
	for i, field := range fields {
		if known := slices.IndexFunc(earlier, func(other iceberg.PartitionField) bool { return sameDivision(field, other) }); known >= 0 {
			fields[i] = earlier[known]
			continue
		}
		last++
		fields[i].FieldID = last
		taken := slices.ContainsFunc(earlier, func(other iceberg.PartitionField) bool { return other.Name == field.Name })
		if taken && !field.Transform.Equals(iceberg.IdentityTransform{}) {
			fields[i].Name += fmt.Sprint("_", last)
		}
		earlier = append(earlier, fields[i])
	}
	return new(iceberg.NewPartitionSpec(fields...))
}

// DerivedValues implements [format.Placed].
func (f *dataFile) DerivedValues() (values []any, _ bool) {
	if int(f.file.SpecID()) != f.snapshot.Metadata.DefaultPartitionSpec() {
		return nil, false
	}
	for _, field := range f.snapshot.liveFields() {
		source, _ := f.snapshot.schema.FindTypeByID(field.SourceID())
		value, known := columnValue(f.file.Partition()[field.FieldID], field.Transform.ResultType(source))
		if values = append(values, value); !known {
			return nil, false
		}
	}
	return values, true
}
