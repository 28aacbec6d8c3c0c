package format

import (
	"tarn/catalog/datatype"
	"tarn/dialect/bounds"
	"tarn/dialect/scalar"
)

// Statistics is what a table's log says of one file's values.
type Statistics interface {
	// Range describes a column or struct field, which is not nested itself, by its stored names.
	Range(path []string, t datatype.Type) bounds.Range
}

// MayHold is false only if a file's partition values or statistics prove that no row of it meets the condition.
func (t *Table) MayHold(file File, condition bounds.Condition) bool {
	return condition.MayHold(func(path []int) bounds.Range {
		switch column := t.Columns[path[0]]; {
		case column.Partition:
			return t.partitionRange(file, path[0])
		case file.Statistics == nil || column.Locator:
			return bounds.Range{}
		}
		field := t.Columns[path[0]].Stored
		names := []string{field.Name}
		for _, i := range path[1:] {
			field = field.Type.Fields[i]
			names = append(names, field.Name)
		}
		return file.Statistics.Range(names, field.Type)
	})
}

// PartitionOf is the [NewFile.Partition] of a file that takes another's place, if that is known.
func (t *Table) PartitionOf(file File) (values []any, ok bool) {
	if placed, ok := file.Statistics.(Placed); ok {
		return placed.DerivedValues()
	}
	_, columns := t.Split()
	if len(columns) != len(file.Partition) {
		return nil, false
	}
	for i, text := range file.Partition {
		value, err := scalar.Parse(text, columns[i].Type)
		if text == "" {
			value = nil
		} else if err != nil || columns[i].Type.Kind == datatype.KindBinary {
			return nil, false
		}
		values = append(values, value)
	}
	return values, true
}

func (t *Table) partitionRange(file File, column int) bounds.Range {
	position := 0
	for _, earlier := range t.Columns[:column] {
		if earlier.Partition {
			position++
		}
	}
	text := file.Partition[position]
	if text == "" {
		return bounds.Exactly(nil)
	}
	value, err := scalar.Parse(text, t.Columns[column].Type)
	if err != nil { // the scan will say so
		return bounds.Range{}
	}
	return bounds.Exactly(value)
}
