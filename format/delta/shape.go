package delta

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"tarn/catalog/datatype"
	"tarn/format"
)

const (
	typeWidening     = "typeWidening"
	typeChangesKey   = "delta.typeChanges"
	mappingKeyPrefix = "delta.columnMapping."
)

// Shape is a table as it is told to a reader that is handed data files and never sees the log. It has only what
// reading needs: no rules for writers, and no properties of the owner's.
type Shape struct {
	Protocol Protocol
	Metadata Metadata
	// Layout is how files must store the columns.
	Layout *format.Table
	// Lacks names a feature without which the reader would misread all of the table's own files, if there is one.
	Lacks string
}

// PlainShape describes files that store their columns under their own names.
func PlainShape(id string, columns []datatype.Field) (Shape, error) {
	schema, err := json.Marshal(datatype.Struct(columns...))
	if err != nil {
		return Shape{}, err
	}
	plain := &Snapshot{Metadata: Metadata{ID: id, SchemaString: string(schema), Format: fileFormat{Provider: "parquet"}}}
	return plain.Shape(func(string) bool { return false }, false)
}

// Shape describes the snapshot with the features that a reader knows, and with feeds, its change feed.
func (s *Snapshot) Shape(knows func(feature string) bool, feeds bool) (shape Shape, _ error) {
	layout, err := s.Layout()
	if err != nil {
		return shape, err
	}
	var schema any
	if err := json.Unmarshal([]byte(s.Metadata.SchemaString), &schema); err != nil {
		return shape, err
	}
	protocol, properties := Protocol{MinReaderVersion: 1, MinWriterVersion: 2}, map[string]string{}
	if feeds && layout.Feeds {
		protocol, properties[features[changeDataFeed].property] = protocol.with(changeDataFeed), "true"
	}
	mode := mappingMode(s.Metadata.Configuration)
	mapped, widened := s.Protocol.mapsColumns() && mode != "", strings.Contains(s.Metadata.SchemaString, `"`+typeChangesKey+`"`)
	keepsMapping, keepsWidening := mapped && knows(columnMapping), widened && knows(typeWidening)
	if keepsMapping {
		protocol, properties[mappingModeProperty] = protocol.with(columnMapping), mode
		if highest, has := s.Metadata.Configuration[maxColumnIDProperty]; has {
			properties[maxColumnIDProperty] = highest
		}
	} else if mapped {
		shape.Lacks = columnMapping
	}
	if keepsWidening {
		protocol = protocol.with(typeWidening)
	} else if widened {
		shape.Lacks = typeWidening
	}
	if s.Protocol.has(deletionVectors) && knows(deletionVectors) {
		protocol = protocol.with(deletionVectors)
	}
	eachField(schema, func(field map[string]any) {
		annotations, _ := field["metadata"].(map[string]any)
		maps.DeleteFunc(annotations, func(key string, _ any) bool {
			return key != "comment" && (!keepsMapping || !strings.HasPrefix(key, mappingKeyPrefix)) && (!keepsWidening || key != typeChangesKey)
		})
	})
	for kind, name := range map[datatype.Kind]string{datatype.KindTimestampNTZ: timestampNTZ, datatype.KindVariant: "variantType"} {
		if datatype.Struct(layout.Fields()...).Contains(kind) {
			protocol = protocol.with(name)
		}
	}
	slices.Sort(protocol.ReaderFeatures)
	slices.Sort(protocol.WriterFeatures)
	told := &Snapshot{Protocol: protocol, Metadata: Metadata{
		ID: s.Metadata.ID, Format: fileFormat{"parquet", map[string]string{}}, SchemaString: encode(schema),
		PartitionColumns: append([]string{}, s.Metadata.PartitionColumns...), Configuration: properties, CreatedTime: s.Metadata.CreatedTime,
	}}
	shape.Protocol, shape.Metadata = told.Protocol, told.Metadata
	shape.Layout, err = told.Layout()
	return shape, err
}

// eachField visits the fields of a schema, at every depth.
func eachField(t any, visit func(field map[string]any)) {
	nested, _ := t.(map[string]any)
	for _, inner := range []string{"elementType", "keyType", "valueType"} {
		if nested[inner] != nil {
			eachField(nested[inner], visit)
		}
	}
	fields, _ := nested["fields"].([]any)
	for _, field := range fields {
		if field, ok := field.(map[string]any); ok {
			visit(field)
			eachField(field["type"], visit)
		}
	}
}

// Thins reports whether the reader is told of deletion vectors.
func (s Shape) Thins() bool { return s.Protocol.has(deletionVectors) }

// Feeds reports whether the reader is told of a change feed.
func (s Shape) Feeds() bool { return s.Layout.Feeds }

// Plain reports whether the reader needs no feature at all.
func (s Shape) Plain() bool { return s.Protocol.MinReaderVersion == 1 }
