package delta

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// Unborn is the state before a table's first commit.
func Unborn(id string, root storage.Location) *Snapshot {
	return &Snapshot{
		Version: -1, root: root, Protocol: Protocol{MinReaderVersion: 1, MinWriterVersion: 2},
		Metadata: Metadata{ID: id, CreatedTime: time.Now().UnixMilli(), SchemaString: `{"fields":[]}`},
	}
}

// Define returns the snapshot as it would be with another definition, for [Commit.Defined]. With replace,
// columns are new ones, whatever their names, and the commit must remove every file.
func (s *Snapshot) Define(d format.Definition, replace bool) (_ *Snapshot, err error) {
	defer errs.Catch(&err)
	replace = replace || s.Version < 0
	before := s.Metadata.Properties()
	if replace {
		err, before = checkProperties(nil, d.Properties), withLasting(nil, before)
	} else {
		err = checkProperties(before, d.Properties)
	}
	if err := cmp.Or(checkColumns(d), err); err != nil {
		return nil, err
	}
	draft := s.fork()
	properties := withLasting(d.Properties, before)
	maps.DeleteFunc(properties, func(key, _ string) bool { return strings.HasPrefix(key, constraintPrefix) })
	for name, condition := range d.Rules.Checks {
		properties[constraintPrefix+name] = condition
	}
	if err := s.fitIcebergCompat(properties, d.Columns, replace); err != nil {
		return nil, err
	}
	if err := setLasting(properties, d.Properties, replace || s.FileCount() == 0); err != nil {
		return nil, err
	}
	schema := &schemaEdit{
		Definition: d, properties: properties, wasMapped: mappingMode(before) != "" && s.Protocol.mapsColumns(), uniform: s.hasUniformFiles,
	}
	if !replace {
		if from, to := mappingMode(before), mappingMode(properties); from != to && (from != "" || to != "name") {
			return nil, errs.Unsupportedf("Changing the column mapping mode from %q to %q", cmp.Or(from, "none"), cmp.Or(to, "none"))
		}
		schema.before = decode(s.Metadata.SchemaString)["fields"].([]any)
	}
	draft.Metadata.Format = fileFormat{Provider: "parquet", Options: map[string]string{}}
	draft.Metadata.Description, draft.Metadata.SchemaString = d.Comment, schema.write()
	draft.Metadata.PartitionColumns = []string{}
	for _, name := range d.PartitionBy {
		draft.Metadata.PartitionColumns = append(draft.Metadata.PartitionColumns, d.Columns[datatype.FieldIndex(d.Columns, name)].Name)
	}
	for _, name := range neededFeatures(d, properties) {
		draft.Protocol = draft.Protocol.with(name)
	}
	draft.Protocol = draft.Protocol.withAsked(properties)
	draft.Metadata.Configuration = s.Metadata.configuration(properties)
	if draft.enables(changeDataFeed) && slices.ContainsFunc(d.Columns, isFeedColumn) {
		return nil, errs.Invalidf("DELTA_TABLE_ALREADY_CONTAINS_CDC_COLUMNS",
			"A table with a change feed cannot have a column _change_type, _commit_version or _commit_timestamp.")
	}
	if draft.Protocol.has(clustering) {
		return draft, draft.keepDomain(d, replace)
	}
	return draft, draft.keepClustering(d.Renamed)
}

func neededFeatures(d format.Definition, properties map[string]string) (names []string) {
	needs := map[string]bool{
		timestampNTZ: datatype.Struct(d.Columns...).Contains(datatype.KindTimestampNTZ),
		variantType:  datatype.Struct(d.Columns...).Contains(datatype.KindVariant),
		v2Checkpoint: properties[checkpointsProperty] == "v2", rowTracking: properties[rowTrackingProperty] == "true",
		checkConstraints: len(d.Rules.Checks) > 0, columnMapping: mappingMode(properties) != "",
	}
	for _, rule := range d.Rules.Columns {
		needs[columnDefaults] = needs[columnDefaults] || rule.Default != ""
		needs[generatedColumns] = needs[generatedColumns] || rule.Generated != ""
		needs[identityColumns] = needs[identityColumns] || rule.Identity != nil
	}
	for name, known := range features {
		if needs[name] || known.property != "" && properties[known.property] == "true" {
			names = append(names, name)
		}
	}
	// A version implies all features up to its own, so those that have none come first, and leave the others out.
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(features[a].since-features[b].since, strings.Compare(a, b)) })
	return names
}

// checkColumns refuses what Delta cannot store.
func checkColumns(d format.Definition) error {
	if len(d.Columns) == 0 && (!d.Schemaless || d.PartitionBy != nil) {
		return errs.Invalidf("DELTA_EMPTY_SCHEMA", "A table needs at least one column.")
	}
	for _, column := range d.Columns {
		if !storable(column.Type) {
			return errs.Invalidf("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "Delta cannot store the column %s of type %s. Cast it to another type.",
				datatype.QuoteName(column.Name), column.Type.Upper())
		}
	}
	seen := map[int]bool{}
	for _, name := range d.PartitionBy {
		switch i := datatype.FieldIndex(d.Columns, name); {
		case i < 0:
			return errs.Invalidf("COLUMN_NOT_DEFINED_IN_TABLE", "The partition column %s is not a column of the table.", datatype.QuoteName(name))
		case seen[i]:
			return errs.Invalidf("COLUMN_ALREADY_EXISTS", "The partition column %s appears twice.", datatype.QuoteName(name))
		case d.Columns[i].Type.Kind > datatype.KindTimestamp || d.Columns[i].Type.Kind == datatype.KindBinary:
			return errs.Invalidf("INVALID_PARTITION_COLUMN_DATA_TYPE", "A partition column cannot have the type %s.", d.Columns[i].Type.Upper())
		default:
			seen[i] = true
		}
	}
	if len(seen) > 0 && len(seen) == len(d.Columns) {
		return errs.Invalidf("ALL_PARTITION_COLUMNS_NOT_ALLOWED", "A table needs a column besides its partition columns.")
	}
	return nil
}

func storable(t datatype.Type) bool {
	if t.Kind == datatype.KindNull || t.IsInterval() || t.Kind == datatype.KindStruct && len(t.Fields) == 0 ||
		t.Key != nil && t.Key.Contains(datatype.KindVariant) {
		return false
	}
	return !slices.ContainsFunc(t.Children(), func(child datatype.Type) bool { return !storable(child) })
}
