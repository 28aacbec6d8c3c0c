package delta

import (
	"context"
	"time"

	"tarn/catalog"
	"tarn/format"
	"tarn/storage"
)

// State implements [format.Snapshot].
func (s *Snapshot) State() format.State {
	return format.State{
		ID: s.Metadata.ID, Version: s.Version, Since: s.Version, Properties: s.Metadata.Properties(),
		Retention: s.Metadata.Retention(), LogRetention: s.Metadata.LogRetention(), CompactsItself: s.CompactsItself(),
	}
}

// Read implements [format.Snapshot].
func (s *Snapshot) Read(context.Context, storage.Store) (*format.Table, error) { return s.Table() }

// Arrange implements [format.Snapshot].
func (s *Snapshot) Arrange(context.Context, storage.Store) (format.Arrangement, error) {
	return s.Arrangement()
}

// Detail implements [format.Snapshot].
func (s *Snapshot) Detail() format.Detail {
	return format.Detail{
		Format: format.Delta, Comment: s.Metadata.Description, Created: new(time.UnixMilli(s.Metadata.CreatedTime)), Modified: s.committed(),
		PartitionBy: s.Metadata.PartitionColumns, Features: s.Protocol.Features(),
		ReaderVersion: s.Protocol.MinReaderVersion, WriterVersion: s.Protocol.MinWriterVersion,
	}
}

func (s *Snapshot) committed() *time.Time {
	switch stamped := s.enables(inCommitTimestamp); {
	case stamped && s.Timestamp != 0:
		return new(time.UnixMilli(s.Timestamp))
	case !stamped && !s.origin.modified.IsZero():
		return new(s.origin.modified.Truncate(time.Millisecond))
	}
	return nil
}

// History implements [format.Snapshot].
func (s *Snapshot) History(ctx context.Context, store storage.Store) (format.History, error) {
	return Log{Store: store, Root: s.root}.History(ctx, s)
}

// At implements [format.History].
func (h *History) At(ctx context.Context, moment catalog.Moment) (format.Snapshot, error) {
	return Versioned(h.Find(ctx, moment))
}

// Spare implements [format.History].
func (h *History) Spare(ctx context.Context, garbage format.Garbage, newest format.Snapshot) error {
	return h.log.spare(ctx, garbage, h.latest.Version+1, newest.State().Version)
}

// Versioned passes on a result, with nil for the snapshot of a failure.
func Versioned(snapshot *Snapshot, err error) (format.Snapshot, error) {
	if err != nil {
		return nil, err
	}
	return snapshot, nil
}
