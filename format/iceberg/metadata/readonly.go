package metadata

import (
	"encoding/json"

	"github.com/apache/iceberg-go"
)

// ReadOnly describes a table that is made up for readers. It has one snapshot, and no history.
type ReadOnly struct {
	UUID, Location string
	Schema         *iceberg.Schema
	// Specs ends with the current one.
	Specs        []iceberg.PartitionSpec
	Properties   map[string]string
	Snapshot     int64
	Sequence     int64
	Millis       int64
	ManifestList string
	// Totals go into the snapshot's summary.
	Totals map[string]string
}

// Table is the metadata, in format version 2, as if it were kept in the given file.
func (r ReadOnly) Table(file string) (*Table, error) {
	type object = map[string]any
	// Incremental readers refuse an overwrite. They would take an append for all that has changed.
	summary := object{"operation": "overwrite"}
	for name, total := range r.Totals {
		summary[name] = total
	}
	lastPartitionID := iceberg.PartitionDataIDStart - 1
	for _, spec := range r.Specs {
		lastPartitionID = max(lastPartitionID, spec.LastAssignedFieldID())
	}
	content, err := json.Marshal(object{
		"format-version": 2, "table-uuid": r.UUID, "location": r.Location, "properties": r.Properties,
		"last-sequence-number": r.Sequence, "last-updated-ms": r.Millis,
		"schemas": []any{r.Schema}, "current-schema-id": r.Schema.ID, "last-column-id": r.Schema.HighestFieldID(),
		"partition-specs": r.Specs, "default-spec-id": r.Specs[len(r.Specs)-1].ID(), "last-partition-id": lastPartitionID,
		"sort-orders": []object{{"order-id": 0, "fields": []any{}}}, "default-sort-order-id": 0,
		"current-snapshot-id": r.Snapshot, "refs": object{"main": object{"snapshot-id": r.Snapshot, "type": "branch"}},
		"snapshots": []object{{
			"snapshot-id": r.Snapshot, "sequence-number": r.Sequence, "timestamp-ms": r.Millis, "schema-id": r.Schema.ID,
			"manifest-list": r.ManifestList, "summary": summary,
		}},
		"snapshot-log": []any{}, "metadata-log": []any{},
	})
	if err != nil {
		return nil, err
	}
	return ParseTable(Document{File: file, JSON: content})
}
