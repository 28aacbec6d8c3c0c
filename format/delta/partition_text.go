package delta

import "tarn/format"

// PartitionText spells a new file's partition values as [format.File] holds them.
func PartitionText(columns []format.Column, values []any) (texts []string) {
	spelled := spellPartition(columns, values)
	for _, column := range columns {
		texts = append(texts, spelled[column.Stored.Name])
	}
	return texts
}
