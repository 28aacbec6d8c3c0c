package iceberg

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

const (
	commentProperty     = "comment"
	autoCompactProperty = "tarn.autoCompact"
	maxAgeProperty      = "history.expire.max-snapshot-age-ms"
	minKeptProperty     = "history.expire.min-snapshots-to-keep"
	collectProperty     = "gc.enabled"
	fileSizeProperty    = "write.target-file-size-bytes"
	defaultRetention    = 5 * 24 * time.Hour
	// vectorsFrom is the format version that has deletion vectors and row lineage.
	vectorsFrom = 3
)

// Origin is a table's metadata, and where it comes from.
type Origin struct {
	// Metadata is nil before the table's first commit.
	Metadata table.Metadata
	// File holds the metadata, and Version counts the commits that led to it.
	File    string
	Version int64
	// Root is the table's folder. Nothing outside it is read.
	Root storage.Location
	// Scope is the table's id. What the cache has read for one scope is never shown to another.
	Scope string
	Cache *Cache
}

// Snapshot is an Iceberg table in one state. It implements [format.Snapshot].
type Snapshot struct {
	Origin
	// head is nil while the table has never had rows.
	head   *table.Snapshot
	schema *iceberg.Schema
	past   bool
	// redefinition is set in a draft from [Snapshot.Define].
	redefinition *redefinition

	layout func() (*format.Table, error)
	leaves func() map[string]iceberg.NestedField

	// reading guards listed, which is set by the first read that succeeds.
	reading sync.Mutex
	listed  *listing
}

// Open returns the table's main branch. It reads no file yet.
func Open(origin Origin) *Snapshot {
	if origin.Metadata == nil {
		return newSnapshot(origin, nil, iceberg.NewSchema(0))
	}
	return newSnapshot(origin, origin.Metadata.CurrentSnapshot(), origin.Metadata.CurrentSchema())
}

func newSnapshot(origin Origin, head *table.Snapshot, schema *iceberg.Schema) *Snapshot {
	s := &Snapshot{Origin: origin, head: head, schema: schema}
	s.layout = sync.OnceValues(s.describeColumns)
	s.leaves = sync.OnceValue(func() map[string]iceberg.NestedField {
		return indexLeaves(schema.Fields(), "", map[string]iceberg.NestedField{})
	})
	return s
}

func (s *Snapshot) properties() iceberg.Properties {
	if s.Metadata == nil {
		return nil
	}
	return s.Metadata.Properties()
}

// State implements [format.Snapshot].
func (s *Snapshot) State() format.State {
	properties := s.properties()
	state := format.State{
		ID: s.Scope, Version: s.Version, Properties: maps.Clone(properties), Retention: keepingOf(properties).snapshotAge,
		CompactsItself: properties.GetBool(autoCompactProperty, true),
	}
	delete(state.Properties, commentProperty)
	if s.head != nil {
		state.Snapshot = s.head.SnapshotID
	}
	if !s.past { // a snapshot does not tell which version added it
		state.Since = s.Version
	}
	state.LogRetention = state.Retention
	return state
}

// Weight is about the memory that the snapshot takes once it is read, in files.
func (s *Snapshot) Weight() int {
	if s.head == nil || s.head.Summary == nil {
		return 0
	}
	return max(s.head.Summary.Properties.GetInt("total-data-files", 0), 0)
}

// Layout implements [format.Snapshot].
func (s *Snapshot) Layout() (*format.Table, error) { return s.layout() }

// Read implements [format.Snapshot].
func (s *Snapshot) Read(ctx context.Context, store storage.Store) (*format.Table, error) {
	listed, err := s.list(ctx, store)
	if err != nil {
		return nil, err
	}
	return listed.table, nil
}

// Definition implements [format.Snapshot]. It has no rules: those of the layout follow from the schema.
func (s *Snapshot) Definition() (format.Definition, error) {
	layout, err := s.Layout()
	if err != nil {
		return format.Definition{}, err
	}
	return format.Definition{
		Format: format.Iceberg, Columns: layout.Fields(), PartitionBy: s.partitionBy(), Comment: s.properties()[commentProperty],
		Properties: s.State().Properties,
	}, nil
}

// Detail implements [format.Snapshot].
func (s *Snapshot) Detail() format.Detail {
	return format.Detail{
		Format: format.Iceberg, Comment: s.properties()[commentProperty], PartitionBy: s.partitionBy(), Features: []string{},
		ReaderVersion: s.Metadata.Version(), WriterVersion: s.Metadata.Version(),
	}
}

func corrupt(format string, args ...any) *errs.Error {
	return errs.Invalidf("ICEBERG_TABLE_CORRUPT", "The Iceberg table cannot be used: "+format+".", args...)
}
