package engine

import (
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/internal/errs"
)

// editType replaces the type at a path, where an array has an element and a map a key and a value. It returns the
// path as the table spells it.
func (e *columnEdit) editType(path []string, edit func(datatype.Type) datatype.Type) (spelled []string) {
	var descend func(t datatype.Type) datatype.Type
	descend = func(t datatype.Type) datatype.Type {
		if len(spelled) == len(path) {
			return edit(t)
		}
		parts := t.Parts()
		i := fieldIndex(parts, path[:len(spelled)+1])
		spelled = append(spelled, parts[i].Name)
		parts[i].Type = descend(parts[i].Type)
		return t.WithParts(parts)
	}
	e.Columns = descend(datatype.Struct(e.Columns...)).Fields
	return spelled
}

// editFields changes the fields of the struct at a path, or without one the table's columns.
func (e *columnEdit) editFields(parent []string, edit func([]datatype.Field) []datatype.Field) (spelled []string) {
	return e.editType(parent, func(t datatype.Type) datatype.Type {
		if t.Kind != datatype.KindStruct {
			panic(errs.Invalidf("INVALID_FIELD_NAME", "%s is %s, not a struct.", quotePath(parent), t.Upper()))
		}
		return datatype.Struct(edit(t.Parts())...)
	})
}

// fieldIndex finds the end of a path among the fields that the rest leads to.
func fieldIndex(fields []datatype.Field, path []string) int {
	i := datatype.FieldIndex(fields, path[len(path)-1])
	if i < 0 {
		panic(errs.Invalidf("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "The table has no column %s.", quotePath(path)))
	}
	return i
}

func quotePath(path []string) string {
	quoted := make([]string, len(path))
	for i, name := range path {
		quoted[i] = datatype.QuoteName(name)
	}
	return strings.Join(quoted, ".")
}

func parentOf(path []string) []string { return slices.Clip(path[:len(path)-1]) }

func placed(fields []datatype.Field, field datatype.Field, parent []string, place syntax.Place) []datatype.Field {
	position := len(fields)
	if place.First {
		position = 0
	} else if place.After != "" {
		position = fieldIndex(fields, append(parent, place.After)) + 1
	}
	return slices.Insert(fields, position, field)
}

func (e *columnEdit) add(column syntax.NewColumn) {
	e.editFields(column.Parent, func(fields []datatype.Field) []datatype.Field {
		return placed(fields, column.Field, column.Parent, column.Place)
	})
}

func (e *columnEdit) move(path []string, place syntax.Place) {
	e.editFields(parentOf(path), func(fields []datatype.Field) []datatype.Field {
		i := fieldIndex(fields, path)
		moved := fields[i]
		return placed(slices.Delete(fields, i, i+1), moved, parentOf(path), place)
	})
}

func (e *columnEdit) drop(path []string, ifExists bool) {
	if len(path) == 1 && e.partition(path[0]) >= 0 {
		panic(errs.Invalidf("DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN", "The partition column %s cannot be dropped.", quotePath(path)))
	}
	e.editFields(parentOf(path), func(fields []datatype.Field) []datatype.Field {
		if ifExists && datatype.FieldIndex(fields, path[len(path)-1]) < 0 {
			return fields
		}
		i := fieldIndex(fields, path)
		return slices.Delete(fields, i, i+1)
	})
	if len(path) == 1 {
		e.Rules = e.Rules.WithColumn(path[0], catalog.ColumnRule{})
	}
}

func (e *columnEdit) rename(path []string, to string) {
	var from string
	parent := e.editFields(parentOf(path), func(fields []datatype.Field) []datatype.Field {
		i := fieldIndex(fields, path)
		from, fields[i].Name = fields[i].Name, to
		return fields
	})
	if len(parent) > 0 {
		e.RenamedField = &format.RenamedField{Path: append(parent, to), From: from}
		return
	}
	if i := e.partition(from); i >= 0 {
		e.PartitionBy[i] = to
	}
	e.Rules = e.Rules.WithColumn(from, catalog.ColumnRule{}).WithColumn(to, e.Rules.Of(from))
	e.Renamed = map[string]string{to: from}
}

// retype leaves it to the table's format which changes files can follow.
func (e *columnEdit) retype(path []string, to datatype.Type) {
	if rule := e.Rules.Of(path[0]); e.partition(path[0]) >= 0 || rule.Generated != "" || rule.Identity != nil {
		panic(errs.Unsupportedf("Changing the type of a partition, generated or identity column, as %s is,", quotePath(path[:1])))
	}
	e.editType(path, func(from datatype.Type) datatype.Type {
		if from.IsNested() || len(path) > 1 && to.Length > 0 {
			panic(errs.Invalidf("NOT_SUPPORTED_CHANGE_COLUMN", "%s cannot be changed from %s to %s. Change a nested type part by part, as in "+
				"column.field, column.element or column.value.", quotePath(path), from.Upper(), to.Upper()))
		}
		return to
	})
	e.retyped = path[0]
}
