package folder

import (
	"net/url"
	"slices"
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/dialect/shape"
	"tarn/format"
	"tarn/internal/errs"
)

const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// partitionsOf reads the key=value folders between the root and a file. NULL is empty.
func (f Folder) partitionsOf(file format.File) (keys, values []string) {
	segments := strings.Split(f.relative(file.Location), "/")
	for _, segment := range segments[:len(segments)-1] {
		if key, value, ok := strings.Cut(segment, "="); ok && key != "" {
			if value == nullPartition {
				value = ""
			}
			keys, values = append(keys, unescape(key)), append(values, unescape(value))
		}
	}
	return keys, values
}

// unescape leaves alone a name whose writer did not escape its %.
func unescape(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		return strings.ToValidUTF8(plain, "\uFFFD")
	}
	return name
}

// partitionColumns are those that the settings name, or else all that folders do.
func (f Folder) partitionColumns(s *Settings, files []format.File) []datatype.Field {
	found := shape.Shape{Seen: shape.Object}
	for _, name := range s.PartitionBy {
		found.Field(name)
	}
	for _, file := range files {
		keys, values := f.partitionsOf(file)
		for i, key := range keys {
			if (s.fixesPartitions || len(s.PartitionBy) > 0) && !slices.ContainsFunc(s.PartitionBy, sameName(key)) {
				continue
			}
			if column := found.Field(key); values[i] != "" {
				column.AddText(values[i])
			}
		}
	}
	return found.Type(shape.Rules{Narrow: true}).Fields
}

// assignPartitions gives NULL to a file that lacks a folder, unless it is a table's.
func (f Folder) assignPartitions(table *format.Table, use Use) error {
	for i, file := range table.Files {
		keys, values := f.partitionsOf(file)
		for _, column := range table.Columns {
			switch at := slices.IndexFunc(keys, sameName(column.Name)); {
			case column.Partition && at >= 0:
				if use == Stream && !spells(values[at], column.Type) {
					return errs.Invalidf("INVALID_PARTITION_VALUE", "The folder of %s gives %.100q for the column %s, which is %s. "+
						"Move the file, or give the column another type in schemaHints and refresh fully.",
						f.Name(file.Location), values[at], datatype.QuoteName(column.Name), column.Type.Upper())
				}
				table.Files[i].Partition = append(table.Files[i].Partition, values[at])
			case use == AsTable && (column.Partition || at >= 0):
				return errs.Invalidf("CONFLICTING_DIRECTORY_STRUCTURES",
					"The folders of %s do not match the table's partition columns: see %s.", file.Location, datatype.QuoteName(column.Name))
			case column.Partition:
				table.Files[i].Partition = append(table.Files[i].Partition, "")
			}
		}
	}
	return nil
}

func spells(value string, t datatype.Type) bool {
	_, err := scalar.Parse(value, t)
	return value == "" || err == nil
}
