package iceberg

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/iceberg-go"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

const nameMappingProperty = "schema.name-mapping.default"

// mapImported gives a layout of their own to the files that were not written for the table, but added to it. They may
// have no field ids, and may lack the columns that they are partitioned by.
func (s *Snapshot) mapImported(ctx context.Context, store storage.Store, l *listing) error {
	if l.table.Uniform {
		return nil
	}
	_, mapsNames := s.properties()[nameMappingProperty]
	mapping := s.Metadata.NameMapping()
	if mapsNames && mapping == nil {
		return corrupt("its property %s is not valid", nameMappingProperty)
	}
	var doubtful []format.File
	for i, file := range l.data {
		if file.ownParts() == nil && (mapsNames || file.mayLackSource()) {
			doubtful = append(doubtful, l.table.Files[i])
		}
	}
	stored, err := s.Cache.footers.Schemas(ctx, store, s.Scope, doubtful)
	layouts, fields := map[string]*format.Table{}, s.schema.Fields()
	for i := 0; err == nil && i < len(doubtful); i++ {
		var layout *format.Table
		if layout, err = l.data[doubtful[i].Number].importedLayout(l.table.Columns, fields, stored[i].Fields(), mapping); layout != nil {
			key := fmt.Sprintf("%v %q", layout.ByID, layoutKey(layout))
			if layouts[key] == nil {
				layouts[key] = layout
			}
			l.table.Files[doubtful[i].Number].Layout = layouts[key]
		}
	}
	return err
}

func layoutKey(layout *format.Table) (key []string) {
	for _, column := range layout.Columns {
		key = append(key, column.Stored.Name, column.Stored.Type.String(), fmt.Sprint(column.Absent == nil, column.Absent))
	}
	return key
}

// mayLackSource is set if the file has counts, but none for a column whose values its partition gives.
func (f *dataFile) mayLackSource() bool {
	spec := f.snapshot.Metadata.PartitionSpecByID(int(f.file.SpecID()))
	if spec == nil {
		return false
	}
	for _, field := range spec.Fields() {
		if field.Transform.Equals(iceberg.IdentityTransform{}) {
			if _, counted := f.file.ValueCounts()[field.SourceID()]; !counted {
				return true
			}
		}
	}
	return false
}

// importedLayout is nil if the table's own will do.
func (f *dataFile) importedLayout(
	columns []format.Column, fields []iceberg.NestedField, stored []arrow.Field, mapping []iceberg.MappedField,
) (_ *format.Table, err error) {
	defer errs.Catch(&err)
	numbered := slices.ContainsFunc(stored, func(field arrow.Field) bool { return format.IDOf(field) >= 0 })
	layout, differs := &format.Table{Columns: slices.Clone(columns), ByID: numbered, InnerByID: numbered}, !numbered
	for i := range layout.Columns {
		column := &layout.Columns[i]
		present := slices.ContainsFunc(stored, func(field arrow.Field) bool { return format.IDOf(field) == column.ID })
		if !numbered {
			column.Stored, present = storedAs(column.Field, column.FieldID, stored, mapping)
		}
		if value, partitioned := f.identityValue(fields[i]); partitioned && !present {
			column.Absent, differs = value, true
		}
	}
	if !differs {
		return nil, nil
	}
	return layout, nil
}

// mappedAs is zero for a name that the mapping lacks.
func mappedAs(mapping []iceberg.MappedField, name string) iceberg.MappedField {
	if i := slices.IndexFunc(mapping, func(field iceberg.MappedField) bool { return slices.Contains(field.Names, name) }); i >= 0 {
		return mapping[i]
	}
	return iceberg.MappedField{}
}

// storedAs names a field as a file without ids does. It unwinds by panicking with an *errs.Error.
func storedAs(field datatype.Field, ids format.FieldID, stored []arrow.Field, mapping []iceberg.MappedField) (_ datatype.Field, present bool) {
	for _, candidate := range stored {
		if mapped := mappedAs(mapping, candidate.Name); valueOr(mapped.FieldID, -1) == ids.ID {
			return datatype.Field{Name: candidate.Name, Type: storedType(field.Type, ids, candidate.Type, mapped.Fields)}, true
		}
	}
	return datatype.Field{Name: fmt.Sprint("absent from the file: ", ids.ID), Type: field.Type}, false
}

func storedType(t datatype.Type, ids format.FieldID, stored arrow.DataType, mapping []iceberg.MappedField) datatype.Type {
	part := func(i int, name string, stored arrow.DataType) datatype.Type {
		return storedType(t.Children()[i], ids.Inner[i], stored, mappedAs(mapping, name).Fields)
	}
	switch nested := stored.(type) {
	case *arrow.MapType:
		if t.Kind == datatype.KindMap {
			return datatype.Map(part(0, "key", nested.KeyType()), part(1, "value", nested.ItemType()))
		}
	case arrow.ListLikeType:
		if t.Kind == datatype.KindArray {
			return datatype.Array(part(0, "element", nested.Elem()))
		}
	case *arrow.StructType:
		if t.Kind == datatype.KindStruct {
			fields := make([]datatype.Field, len(t.Fields))
			for i, field := range t.Fields {
				var present bool
				if fields[i], present = storedAs(field, ids.Inner[i], nested.Fields(), mapping); !present && ids.Inner[i].Absent != nil {
					panic(errs.Unsupportedf("A default for the nested field %s in a file without field ids", datatype.QuoteName(field.Name)))
				}
			}
			return datatype.Struct(fields...)
		}
	}
	return t
}
