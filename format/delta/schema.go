package delta

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// annotations is what a schema says of a type besides what [datatype.Type] keeps.
type annotations struct {
	Fields                          []annotatedField
	ElementType, KeyType, ValueType *annotations
	ContainsNull, ValueContainsNull *bool
}

type annotatedField struct {
	Type     annotations
	Metadata fieldMetadata
}

type fieldMetadata struct {
	PhysicalName string                                     `json:"delta.columnMapping.physicalName"`
	ID           *int                                       `json:"delta.columnMapping.id"`
	NestedIDs    map[string]int                             `json:"delta.columnMapping.nested.ids"`
	TypeChanges  []struct{ FromType, ToType datatype.Type } `json:"delta.typeChanges"`
	ruleMetadata
}

// ruleMetadata is a [catalog.ColumnRule] as a schema spells it.
type ruleMetadata struct {
	Default   string `json:"CURRENT_DEFAULT,omitempty"`
	Generated string `json:"delta.generationExpression,omitempty"`
	Start     *int64 `json:"delta.identity.start,omitempty"`
	Step      *int64 `json:"delta.identity.step,omitempty"`
	Last      *int64 `json:"delta.identity.highWaterMark,omitempty"`
	ByDefault *bool  `json:"delta.identity.allowExplicitInsert,omitempty"`
}

func (m ruleMetadata) rule() catalog.ColumnRule {
	rule := catalog.ColumnRule{Default: m.Default, Generated: m.Generated}
	if m.Start != nil && m.Step != nil {
		rule.Identity = &catalog.Identity{Start: *m.Start, Step: *m.Step, Last: m.Last, ByDefault: m.ByDefault != nil && *m.ByDefault}
	}
	return rule
}

func (a *annotations) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return nil
	}
	type plain annotations
	return json.Unmarshal(data, (*plain)(a))
}

// Definition returns what the log declares the table to be.
func (s *Snapshot) Definition() (format.Definition, error) {
	table, err := s.Layout()
	if err != nil {
		return format.Definition{}, err
	}
	return format.Definition{
		Columns: table.Fields(), PartitionBy: s.Metadata.PartitionColumns, Comment: s.Metadata.Description, Properties: s.Metadata.Properties(),
		Rules: table.Rules,
	}, nil
}

// Layout is [Snapshot.Table] without the files.
func (s *Snapshot) Layout() (*format.Table, error) {
	s.lay.Do(func() {
		s.layout = &format.Table{
			Encoding: format.Parquet, Rules: catalog.TableRules{Checks: s.checks(), Columns: map[string]catalog.ColumnRule{}, NoNulls: map[string]string{}},
			Thins: s.enables(deletionVectors), Feeds: s.enables(changeDataFeed), StoresPartitions: s.enables(icebergCompat),
		}
		s.layoutErr = s.describeColumns(s.layout)
	})
	return s.layout, s.layoutErr
}

// Table describes the snapshot's columns and files, oldest first. Every file lies inside the table's folder.
func (s *Snapshot) Table() (*format.Table, error) {
	s.describe.Do(func() {
		var layout *format.Table
		if layout, s.tableErr = s.Layout(); s.tableErr == nil {
			s.table = new(*layout)
			s.tableErr = s.describeFiles(s.table)
		}
	})
	return s.table, s.tableErr
}

func (s *Snapshot) describeColumns(table *format.Table) error {
	if provider := s.Metadata.Format.Provider; !strings.EqualFold(provider, format.Parquet) {
		return errs.Unsupportedf("A Delta table with files in the format %q", provider)
	}
	var schema datatype.Type
	var annotated annotations
	text := []byte(s.Metadata.SchemaString)
	if err := json.Unmarshal(text, &schema); errs.Is(err, errs.Unsupported) {
		return err
	} else if err := errors.Join(err, json.Unmarshal(text, &annotated)); err != nil || schema.Kind != datatype.KindStruct {
		return corrupt("its schema is not valid").Because(err)
	}
	if err := (&catalog.Body{Columns: schema.Fields}).Check(); err != nil {
		return err
	}
	m := mapping{table: table}
	switch mode := s.Metadata.Configuration[mappingModeProperty]; {
	case !s.Protocol.mapsColumns() || mode == "" || strings.EqualFold(mode, "none"):
	case strings.EqualFold(mode, "name"):
		m.renames = true
	case strings.EqualFold(mode, "id"):
		m.renames, table.ByID, table.NestedNames = true, true, map[int]string{}
	default:
		return errs.Unsupportedf("The column mapping mode %q", mode)
	}
	if err := m.columns(schema.Fields, annotated.Fields); err != nil {
		return err
	}
	fields := table.Fields()
	for _, name := range s.Metadata.PartitionColumns {
		i := datatype.FieldIndex(fields, name)
		if i < 0 || fields[i].Type.IsNested() || fields[i].Type.Kind == datatype.KindVariant {
			return corrupt("%s cannot be its partition column", datatype.QuoteName(name))
		}
		table.Columns[i].Partition = true
	}
	if len(table.Columns) > 0 && !slices.ContainsFunc(table.Columns, func(column format.Column) bool { return !column.Partition }) {
		return errs.Unsupportedf("A Delta table with no columns besides its partition columns")
	}
	return nil
}

// mapping finds how files store a schema's fields. It unwinds by panicking with an *errs.Error.
type mapping struct {
	table   *format.Table
	renames bool
}

func (m mapping) columns(fields []datatype.Field, annotated []annotatedField) (err error) {
	defer errs.Catch(&err)
	for i, field := range fields {
		if field.Type.Kind != datatype.KindNull { // the protocol asks readers to drop VOID columns
			stored, id := m.field(field, annotated[i])
			m.table.Columns = append(m.table.Columns, format.Column{Field: field, Stored: stored, FieldID: id})
			if condition := noNulls(datatype.Backquote(field.Name), field.Type, &annotated[i].Type, 0); condition != "" {
				m.table.Rules.NoNulls[field.Name] = condition
			}
			if rule := annotated[i].Metadata.rule(); rule != (catalog.ColumnRule{}) {
				m.table.Rules.Columns[catalog.Fold(field.Name)] = rule
			}
		}
	}
	return nil
}

func (m mapping) field(field datatype.Field, annotated annotatedField) (stored datatype.Field, id format.FieldID) {
	name, known := datatype.QuoteName(field.Name), annotated.Metadata
	for _, change := range known.TypeChanges {
		if !format.Widens(change.FromType, change.ToType) {
			panic(errs.Unsupportedf("The change of the column %s from %s to %s", name, change.FromType.Upper(), change.ToType.Upper()))
		}
	}
	stored.Name = field.Name
	if stored.Type, id = m.storedType(field.Type, &annotated.Type); !m.renames {
		return stored, format.FieldID{}
	}
	if known.PhysicalName == "" || known.ID == nil {
		panic(corrupt("it maps columns, but %s has no physical name or no id", name))
	}
	stored.Name, id.ID = known.PhysicalName, *known.ID
	withContainerIDs(field.Type, id, stored.Name, known.NestedIDs)
	return stored, id
}

func (m mapping) storedType(t datatype.Type, annotated *annotations) (datatype.Type, format.FieldID) {
	inner := make([]format.FieldID, len(t.Children()))
	var key, elem datatype.Type
	switch t.Kind {
	case datatype.KindArray:
		elem, inner[0] = m.storedType(*t.Elem, annotated.ElementType)
		t = datatype.Array(elem)
	case datatype.KindMap:
		key, inner[0] = m.storedType(*t.Key, annotated.KeyType)
		elem, inner[1] = m.storedType(*t.Elem, annotated.ValueType)
		t = datatype.Map(key, elem)
	case datatype.KindStruct:
		fields := make([]datatype.Field, len(t.Fields))
		for i, field := range t.Fields {
			if fields[i], inner[i] = m.field(field, annotated.Fields[i]); m.table.ByID {
				m.table.NestedNames[inner[i].ID] = fields[i].Name
			}
		}
		t = datatype.Struct(fields...)
	}
	return t, format.FieldID{Inner: inner}
}

// layoutTag marks a file that Tarn wrote. Its value tells files with other columns apart.
const layoutTag = "tarn.layout"

func (f *dataFile) ours() bool { return f.Tags[layoutTag] != "" }

func storedFields(layout *format.Table) (fields []datatype.Field) {
	stored, _ := layout.Split()
	for _, column := range stored {
		fields = append(fields, column.Stored)
	}
	return fields
}

func holdsVariant(layout *format.Table) bool {
	return datatype.Struct(layout.Fields()...).Contains(datatype.KindVariant)
}

func fingerprint(layout *format.Table) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(datatype.Struct(storedFields(layout)...).String())))
}

func (s *Snapshot) describeFiles(table *format.Table) error {
	_, partitions := table.Split()
	current := fingerprint(table)
	variants := holdsVariant(table)
	table.Uniform, table.Files = s.managed, make([]format.File, 0, s.FileCount())
	for file := range s.files() {
		described, err := file.describe(s.root, partitions)
		if err != nil {
			return err
		}
		described.Number, table.ForeignVariants = len(table.Files), table.ForeignVariants || variants && !file.ours()
		table.Uniform, table.Files = table.Uniform && file.Tags[layoutTag] == current, append(table.Files, described)
	}
	return nil
}

func (f *dataFile) describe(root storage.Location, partitions []format.Column) (described format.File, err error) {
	if f.location.IsZero() {
		return described, outside("data file", f.Path)
	}
	described = format.File{Location: f.location, Size: f.Size, Rows: f.rows, Modified: time.UnixMilli(f.ModificationTime), Statistics: f}
	for _, column := range partitions {
		described.Partition = append(described.Partition, f.partitionValue(column.Stored.Name))
	}
	if f.DeletionVector != nil {
		described.Deleted, err = f.DeletionVector.locate(root)
	}
	return described, err
}

// partitionValue is empty for NULL, which some writers store by leaving the column out.
func (f *dataFile) partitionValue(column string) string {
	for name, value := range f.PartitionValues {
		if strings.EqualFold(name, column) {
			return value
		}
	}
	return ""
}
