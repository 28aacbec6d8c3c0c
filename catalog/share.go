package catalog

import (
	"strconv"
	"strings"

	"tarn/catalog/datatype"
)

// Limits on a share.
const (
	MaxSharedObjects    = 10_000
	MaxSharedPartitions = 1000 // values, of one table
)

// Shared is a table, a view or a whole schema in a share.
type Shared struct {
	// Object survives a rename, but not a drop.
	Object ID `json:"object"`
	// As is the schema and table that recipients see, or the schema alone.
	As      Name   `json:"as"`
	Comment string `json:"comment,omitempty"`
	Added   Stamp  `json:"added"`
	// History opens the versions from StartVersion on, and their change feed.
	History      bool  `json:"history,omitempty"`
	StartVersion int64 `json:"start_version,omitempty"`
	// Partitions, if there are any, are all that is shared of a table.
	Partitions []Partition `json:"partitions,omitempty"`
}

// Partition is the rows that meet all of its values.
type Partition []PartitionValue

// PartitionValue is what a partition column must be.
type PartitionValue struct {
	Column string `json:"column"`
	// Stored is what files called the column when it was shared. It tells that column from a later one of its name.
	Stored string `json:"stored,omitempty"`
	Like   bool   `json:"like,omitempty"`
	// Value is nil for NULL, and if the recipient's property named by Property gives it.
	Value    *string `json:"value,omitempty"`
	Property string  `json:"property,omitempty"`
}

// Overlaps reports whether recipients could not tell the two apart.
func (s Shared) Overlaps(other Shared) bool {
	parts := min(len(s.As), len(other.As))
	return strings.EqualFold(s.As[:parts].String(), other.As[:parts].String())
}

// PartitionsSQL spells partitions for people.
func PartitionsSQL(partitions []Partition) string {
	specs := make([]string, len(partitions))
	for i, partition := range partitions {
		values := make([]string, len(partition))
		for j, value := range partition {
			values[j] = value.String()
		}
		specs[i] = "(" + strings.Join(values, ", ") + ")"
	}
	return strings.Join(specs, ", ")
}

func (v PartitionValue) String() string {
	operator, value := " = ", "NULL"
	if v.Like {
		operator = " LIKE "
	}
	if v.Property != "" {
		value = "CURRENT_RECIPIENT(" + strconv.Quote(v.Property) + ")"
	} else if v.Value != nil {
		value = strconv.Quote(*v.Value)
	}
	return datatype.QuoteName(v.Column) + operator + value
}
