package iceberg

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
)

// redefinition is a table's new definition, in Iceberg's terms.
type redefinition struct {
	formatVersion int
	fields        []iceberg.NestedField
	identifiers   []int
	// spec is nil if it stays.
	spec       *iceberg.PartitionSpec
	properties iceberg.Properties
	replaces   bool
}

// Define returns the snapshot as it would be with another definition, for [Commit.Defined]. With replace, columns
// are new ones, whatever their names, and the commit must remove every file.
func (s *Snapshot) Define(d format.Definition, replace bool) (*Snapshot, error) {
	r := &redefinition{formatVersion: table.DefaultFormatVersion, replaces: replace || s.Metadata == nil, properties: iceberg.Properties{}}
	before := s.properties()
	if s.Metadata != nil {
		r.formatVersion = s.Metadata.Version()
	}
	if maps.Copy(r.properties, d.Properties); r.replaces {
		before = nil
		delete(r.properties, nameMappingProperty) // a clone's source may have one
	}
	switch err := checkProperties(before, r.properties); {
	case err != nil:
		return nil, err
	case !d.Rules.IsZero():
		return nil, errs.Unsupportedf("A constraint, default or generated column in an Iceberg table")
	case len(d.Columns) == 0:
		return nil, errs.Invalidf("EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", "A table needs at least one column.")
	}
	if version, err := strconv.Atoi(r.properties[table.PropertyFormatVersion]); err == nil {
		r.formatVersion = version
	}
	if delete(r.properties, table.PropertyFormatVersion); d.Comment != "" {
		r.properties[commentProperty] = d.Comment
	}
	if err := cmp.Or(r.setColumns(s, d), r.setSpec(s, d)); err != nil {
		return nil, err
	}
	origin := s.Origin
	builder, err := s.builder()
	if err == nil {
		err = r.apply(builder, s.properties())
	}
	if err == nil {
		origin.Metadata, err = builder.Build()
	}
	if err != nil {
		return nil, errs.Invalidf("ICEBERG_INVALID_METADATA", "Iceberg does not allow this definition: %.500s.", err)
	}
	draft := newSnapshot(origin, s.head, origin.Metadata.CurrentSchema())
	draft.redefinition = r
	return draft, nil
}

// builder starts the metadata that follows the snapshot's.
func (s *Snapshot) builder() (*table.MetadataBuilder, error) {
	if s.Metadata != nil {
		return table.MetadataBuilderFromBase(s.Metadata, s.File)
	}
	builder, err := table.NewMetadataBuilder(1)
	if err != nil {
		return nil, err
	}
	return builder, cmp.Or(builder.SetUUID(uuid.MustParse(s.Scope)), builder.SetLoc(Path(s.Root)))
}

// lastAdded stands for the schema, spec or order that a builder was last given.
const lastAdded = -1

func (r *redefinition) apply(builder *table.MetadataBuilder, before iceberg.Properties) error {
	first := builder.CurrentSchema() == nil
	err := errors.Join(builder.SetFormatVersion(r.formatVersion), builder.AddSchema(iceberg.NewSchemaWithIdentifiers(0, r.identifiers, r.fields...)))
	if err == nil {
		err = builder.SetCurrentSchemaID(lastAdded)
	}
	if err == nil && r.spec != nil {
		err = cmp.Or(builder.AddPartitionSpec(r.spec, first), builder.SetDefaultSpecID(lastAdded))
	}
	if err == nil && r.replaces {
		err = cmp.Or(builder.AddSortOrder(new(table.UnsortedSortOrder)), builder.SetDefaultSortOrderID(lastAdded))
	}
	removed := slices.DeleteFunc(slices.Collect(maps.Keys(before)), func(key string) bool { _, stays := r.properties[key]; return stays })
	return cmp.Or(err, builder.RemoveProperties(removed), builder.SetProperties(r.properties))
}

func (r *redefinition) setColumns(s *Snapshot, d format.Definition) (err error) {
	defer errs.Catch(&err)
	e := evolution{renamed: map[string]string{}}
	for to, from := range d.Renamed {
		e.renamed["\x00"+to] = from
	}
	if field := d.RenamedField; field != nil {
		e.renamed["\x00"+strings.Join(field.Path, "\x00")] = field.From
	}
	if s.Metadata != nil {
		e.last = s.Metadata.LastColumnID()
	}
	if r.replaces {
		r.fields = children(e.typeOf(datatype.Struct(d.Columns...), format.FieldID{}))
		return nil
	}
	before := s.schema.Fields()
	r.fields, r.identifiers = e.fields(before, d.Columns, ""), s.schema.IdentifierFieldIDs
	needed, order := slices.Clone(r.identifiers), s.Metadata.SortOrder()
	for _, field := range order.Fields() {
		needed = append(needed, field.SourceID())
	}
	for _, id := range needed {
		if kept, _ := pathTo(r.fields, id); kept == nil {
			_, names := pathTo(before, id)
			return errs.Invalidf("UNSUPPORTED_FEATURE.TABLE_OPERATION", "The table is sorted or identifies its rows by %s.", strings.Join(names, "."))
		}
	}
	return nil
}

func (r *redefinition) setSpec(s *Snapshot, d format.Definition) error {
	fields, err := s.partitionFields(d.PartitionBy, iceberg.NewSchema(0, r.fields...), r.replaces)
	switch {
	case err != nil:
		return err
	case s.Metadata != nil && slices.EqualFunc(fields, s.liveFields(), sameDivision):
		return nil
	case s.Metadata != nil && r.formatVersion == 1:
		return errs.Unsupportedf("Changing the partitioning of an Iceberg table of format version 1")
	}
	r.spec = s.numberedSpec(fields)
	return nil
}

// evolution edits fields, so that each keeps its id and all that other writers have noted on it.
type evolution struct {
	numbering
	// renamed holds a field's earlier name by its path, in which NUL precedes each name.
	renamed map[string]string
}

func (e *evolution) fields(before []iceberg.NestedField, after []datatype.Field, parent string) []iceberg.NestedField {
	fields := make([]iceberg.NestedField, len(after))
	for i, field := range after {
		path := parent + "\x00" + field.Name
		earlier := slices.IndexFunc(before, func(old iceberg.NestedField) bool { return old.Name == cmp.Or(e.renamed[path], field.Name) })
		switch {
		case earlier >= 0:
			fields[i] = before[earlier]
			fields[i].Type = e.evolved(fields[i].Type, field, path)
		case field.NotNull:
			panic(errs.Unsupportedf("Adding the NOT NULL column %s to an Iceberg table", datatype.QuoteName(field.Name)))
		default:
			fields[i] = children(e.typeOf(datatype.Struct(field), format.FieldID{}))[0]
		}
		fields[i].Name, fields[i].Required, fields[i].Doc = field.Name, field.NotNull, field.Comment
	}
	return fields
}

func (e *evolution) evolved(before iceberg.Type, field datatype.Field, path string) iceberg.Type {
	after := field.Type
	part := func(name string, before iceberg.Type, after datatype.Type) iceberg.Type {
		return e.evolved(before, datatype.Field{Name: field.Name, Type: after}, path+"\x00"+name)
	}
	switch was := nearestType(before); {
	case was.Kind == datatype.KindStruct && after.Kind == was.Kind:
		return &iceberg.StructType{FieldList: e.fields(children(before), after.Fields, path)}
	case was.Kind == datatype.KindArray && after.Kind == was.Kind:
		list := *before.(*iceberg.ListType)
		list.Element = part("element", list.Element, *after.Elem)
		return &list
	case was.Kind == datatype.KindMap && after.Kind == was.Kind && was.Key.Equal(*after.Key):
		pairs := *before.(*iceberg.MapType)
		pairs.ValueType = part("value", pairs.ValueType, *after.Elem)
		return &pairs
	case was.Equal(after):
		return before
	case was.Kind == datatype.KindInt && after.Kind == datatype.KindLong, was.Kind == datatype.KindFloat && after.Kind == datatype.KindDouble,
		was.Kind == datatype.KindDecimal && after.Kind == was.Kind && after.Scale == was.Scale && after.Precision > was.Precision:
		return e.typeOf(after, format.FieldID{})
	default:
		panic(errs.Invalidf("NOT_SUPPORTED_CHANGE_COLUMN", "Iceberg cannot change %s from %s to %s.", datatype.QuoteName(field.Name), was.Upper(), after.Upper()))
	}
}
