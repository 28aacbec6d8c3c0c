package iceberg

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/apache/iceberg-go/table"

	"tarn/catalog"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// history implements [format.History]. A version's number is its snapshot's id.
type history struct {
	*Snapshot
	store storage.Store
}

// History implements [format.Snapshot].
func (s *Snapshot) History(_ context.Context, store storage.Store) (format.History, error) {
	return history{s, store}, nil
}

// At gives a branch the table's columns, and anything else those that it had.
func (h history) At(_ context.Context, moment catalog.Moment) (format.Snapshot, error) {
	ref, err := h.find(moment)
	if err != nil {
		return nil, err
	}
	head, schema := h.Metadata.SnapshotByID(ref.SnapshotID), h.schema
	if head == nil {
		return nil, errs.Invalidf("ICEBERG_SNAPSHOT_NOT_FOUND", "The table has no snapshot %d. DESCRIBE HISTORY lists those that it has.", ref.SnapshotID)
	}
	for _, earlier := range h.Metadata.Schemas() {
		if ref.SnapshotRefType != table.BranchRef && earlier.ID == valueOr(head.SchemaID, -1) {
			schema = earlier
		}
	}
	past := newSnapshot(h.Origin, head, schema)
	past.past = true
	return past, nil
}

func (h history) find(moment catalog.Moment) (found table.SnapshotRef, _ error) {
	switch {
	case moment.Name != "":
		for name, ref := range h.Metadata.Refs() {
			if name == moment.Name {
				return ref, nil
			}
		}
		return found, errs.Invalidf("ICEBERG_SNAPSHOT_NOT_FOUND", "The table has no branch or tag %.100q.", moment.Name)
	case moment.Time != nil:
		for _, logged := range slices.Backward(slices.Collect(h.Metadata.SnapshotLogs())) {
			if logged.TimestampMs <= moment.Time.UnixMilli() {
				return table.SnapshotRef{SnapshotID: logged.SnapshotID}, nil
			}
		}
		return found, errs.Invalidf("ICEBERG_SNAPSHOT_NOT_FOUND", "The timestamp is before the table's oldest snapshot.")
	}
	return table.SnapshotRef{SnapshotID: moment.Version}, nil
}

// Versions are the snapshots that the main branch has been at.
func (h history) Versions(_ context.Context, limit int64) (versions []format.Version, _ error) {
	for _, logged := range slices.Backward(slices.Collect(h.Metadata.SnapshotLogs())) {
		if int64(len(versions)) == limit {
			break
		}
		if snapshot := h.Metadata.SnapshotByID(logged.SnapshotID); snapshot != nil {
			versions = append(versions, describe(snapshot, time.UnixMilli(logged.TimestampMs)))
		}
	}
	return versions, nil
}

func describe(snapshot *table.Snapshot, at time.Time) format.Version {
	summary := valueOr(snapshot.Summary, table.Summary{})
	version := format.Version{
		Number: snapshot.SnapshotID, Time: at, Read: snapshot.ParentSnapshotID, User: summary.Properties[userKey], Engine: summary.Properties[engineKey],
		Operation:  cmp.Or(summary.Properties[operationKey], strings.ToUpper(string(summary.Operation))),
		Parameters: map[string]string{}, Metrics: map[string]string{},
	}
	for key, value := range summary.Properties {
		if name, ok := strings.CutPrefix(key, parameterPrefix); ok {
			version.Parameters[name] = value
		} else if verb, _, _ := strings.Cut(key, "-"); slices.Contains([]string{"added", "deleted", "removed", "total"}, verb) {
			version.Metrics[key] = value
		}
	}
	return version
}

func (history) Changes(context.Context, catalog.Moment, *catalog.Moment) (*format.Table, error) {
	return nil, errs.Unsupportedf("The change feed of an Iceberg table")
}

func (h history) FeedBase(context.Context, catalog.Moment) (int64, error) { return h.Version, nil }
