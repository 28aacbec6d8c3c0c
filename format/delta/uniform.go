package delta

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
)

const (
	uniformProperty = "delta.universalFormat.enabledFormats"
	// ownUniformProperty stands for uniformProperty in the logs that Tarn writes. Under Delta's name it would oblige every
	// other writer to convert the table itself, and Spark would refuse to write without the libraries for that.
	ownUniformProperty = "tarn.universalFormat.enabledFormats"
	nestedIDsKey       = "delta.columnMapping.nested.ids"
)

// Properties are the table's, as its users know them.
func (m Metadata) Properties() map[string]string {
	return renamedKey(m.Configuration, ownUniformProperty, uniformProperty)
}

// configuration is the reverse of [Metadata.Properties]. Delta's name stays where another writer has put it.
func (m Metadata) configuration(properties map[string]string) map[string]string {
	if _, theirs := m.Configuration[uniformProperty]; theirs {
		return properties
	}
	return renamedKey(properties, uniformProperty, ownUniformProperty)
}

func renamedKey(properties map[string]string, from, to string) map[string]string {
	value, has := properties[from]
	if has {
		properties = maps.Clone(properties)
		delete(properties, from)
		properties[to] = cmp.Or(properties[to], value)
	}
	return properties
}

// HasUniform reports whether a table's properties ask that Iceberg's clients can read it.
func HasUniform(properties map[string]string) bool {
	return slices.ContainsFunc(strings.Split(properties[uniformProperty], ","), func(name string) bool { return strings.TrimSpace(name) == "iceberg" })
}

// String tells a file's deletion vectors apart.
func (d deletions) String() string { return d.id() }

func wantsIcebergCompat(properties map[string]string) bool {
	return strings.EqualFold(properties[features[icebergCompat].property], "true")
}

// fitIcebergCompat turns on the column mapping that the feature needs, and refuses what it forbids.
func (s *Snapshot) fitIcebergCompat(properties map[string]string, columns []datatype.Field, replace bool) error {
	if !wantsIcebergCompat(properties) {
		return nil
	}
	if _, chosen := properties[mappingModeProperty]; !chosen {
		properties[mappingModeProperty] = "name"
	}
	thinned := !replace && slices.ContainsFunc(slices.Collect(s.files()), func(file *dataFile) bool { return file.DeletionVector != nil })
	var forbidden string
	switch {
	case mappingMode(properties) == "":
		forbidden = "needs column mapping"
	case strings.EqualFold(properties[features[deletionVectors].property], "true") || thinned:
		forbidden = "forbids deletion vectors. Turn them off, and run REORG TABLE … APPLY (PURGE)"
	case datatype.Struct(columns...).Contains(datatype.KindVariant):
		forbidden = "forbids VARIANT"
	default:
		return nil
	}
	return errs.Invalidf("DELTA_ICEBERG_COMPAT_VIOLATION", "%s %s. Tarn serves a table to Iceberg's clients without it, too.",
		features[icebergCompat].property, forbidden)
}

// numberContainers gives an id to each element, key and value inside a field of a table that maps columns. Iceberg's
// readers miss them in a file that has ids only for fields.
func (e *schemaEdit) numberContainers(field node) {
	metadata, ids := metadataIn(field), node{}
	known, _ := metadata[nestedIDsKey].(node)
	maps.Copy(ids, known)
	var walk func(part any, path string)
	walk = func(part any, path string) {
		object, _ := part.(node)
		fields, _ := object["fields"].([]any)
		for _, inner := range fields {
			e.numberContainers(inner.(node))
		}
		for _, name := range []string{"element", "key", "value"} {
			if inner, has := object[name+"Type"]; has {
				if ids[path+"."+name] == nil {
					ids[path+"."+name] = e.nextID()
				}
				walk(inner, path+"."+name)
			}
		}
	}
	name, _ := metadata[physicalNameKey].(string)
	if walk(field["type"], name); len(ids) > 0 {
		metadata[nestedIDsKey] = ids
	}
}

// withContainerIDs puts the ids that a field's metadata has for its elements, keys and values in their places.
func withContainerIDs(t datatype.Type, id format.FieldID, path string, known map[string]int) {
	names := map[datatype.Kind][]string{datatype.KindArray: {"element"}, datatype.KindMap: {"key", "value"}}[t.Kind]
	for i, name := range names {
		id.Inner[i].ID = known[path+"."+name]
		withContainerIDs(t.Children()[i], id.Inner[i], path+"."+name, known)
	}
}
