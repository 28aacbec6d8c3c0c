package iceberg

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"tarn/format"
	"tarn/storage"
)

// retention divides a table's snapshots, branches and tags by the rules of its properties and refs. A snapshot's age
// counts from when it was replaced.
func (s *Snapshot) retention(cutoff time.Time) (retained map[int64]bool, expiredRefs []string) {
	retained, properties, now := map[int64]bool{}, s.properties(), time.Now()
	least := len(s.Metadata.Snapshots())
	if count, err := strconv.Atoi(properties.Get(minKeptProperty, "1")); err == nil && properties.GetBool(collectProperty, true) {
		least = count
	} else {
		cutoff = time.Time{}
	}
	for name, ref := range s.Metadata.Refs() {
		snapshot, maxAge := s.Metadata.SnapshotByID(ref.SnapshotID), durationOf(properties, maxRefAgeProperty, format.Forever)
		if ref.MaxRefAgeMs != nil {
			maxAge = millis(*ref.MaxRefAgeMs)
		}
		if name != table.MainBranch && !cutoff.IsZero() && snapshot != nil && snapshot.TimestampMs < now.Add(-maxAge).UnixMilli() {
			expiredRefs = append(expiredRefs, name)
			continue
		}
		since := cutoff.UnixMilli()
		if ref.MaxSnapshotAgeMs != nil {
			since = min(since, now.Add(-millis(*ref.MaxSnapshotAgeMs)).UnixMilli())
		}
		for walked := map[int64]bool{}; snapshot != nil && !walked[snapshot.SnapshotID]; snapshot = s.Metadata.SnapshotByID(*snapshot.ParentSnapshotID) {
			retained[snapshot.SnapshotID], walked[snapshot.SnapshotID] = true, true
			if enough := len(walked) >= valueOr(ref.MinSnapshotsToKeep, least) && snapshot.TimestampMs <= since; enough ||
				ref.SnapshotRefType != table.BranchRef || snapshot.ParentSnapshotID == nil {
				break
			}
		}
	}
	for _, snapshot := range s.Metadata.Snapshots() {
		retained[snapshot.SnapshotID] = retained[snapshot.SnapshotID] || snapshot.TimestampMs > cutoff.UnixMilli()
	}
	log := slices.Collect(s.Metadata.SnapshotLogs())
	for i := 1; i < len(log); i++ {
		retained[log[i-1].SnapshotID] = retained[log[i-1].SnapshotID] || log[i].TimestampMs > cutoff.UnixMilli()
	}
	return retained, expiredRefs
}

func (s *Snapshot) expire(builder *table.MetadataBuilder, cutoff time.Time) (err error) {
	retained, refs := s.retention(cutoff)
	for _, name := range refs {
		err = cmp.Or(err, builder.RemoveSnapshotRef(name))
	}
	maps.DeleteFunc(retained, func(id int64, stays bool) bool { return stays || s.Metadata.SnapshotByID(id) == nil })
	if err != nil || len(retained) == 0 {
		return err
	}
	return builder.RemoveSnapshots(slices.Collect(maps.Keys(retained)), false)
}

// reachable lists the files that the metadata and some of its snapshots need.
func (s *Snapshot) reachable(ctx context.Context, store storage.Store, counts func(snapshot int64) bool) (map[storage.Location]bool, error) {
	files := map[storage.Location]bool{}
	need := func(path string) {
		if at, err := ParsePath(path); err == nil {
			files[at] = true
		}
	}
	need(s.File)
	for earlier := range s.Metadata.PreviousFiles() {
		need(earlier.MetadataFile)
	}
	for file := range s.Metadata.Statistics() {
		if counts(file.SnapshotID) {
			need(file.StatisticsPath)
		}
	}
	for file := range s.Metadata.PartitionStatistics() {
		if counts(file.SnapshotID) {
			need(file.StatisticsPath)
		}
	}
	snapshots := slices.DeleteFunc(slices.Clone(s.Metadata.Snapshots()), func(snapshot table.Snapshot) bool { return !counts(snapshot.SnapshotID) })
	seen := map[string]bool{}
	for some := range slices.Chunk(snapshots, mergeFrom) { // so that only some lists are in memory at a time
		lists := make([][]iceberg.ManifestFile, len(some))
		err := format.Each(ctx, some, func(ctx context.Context, i int, snapshot table.Snapshot) (err error) {
			lists[i], err = s.manifests(ctx, store, &snapshot)
			return err
		})
		var manifests []iceberg.ManifestFile
		for i, list := range lists {
			need(some[i].ManifestList)
			for _, manifest := range list {
				if !seen[manifest.FilePath()] {
					need(manifest.FilePath())
					seen[manifest.FilePath()], manifests = true, append(manifests, manifest)
				}
			}
		}
		entries, entriesErr := s.entries(ctx, store, manifests)
		if err = cmp.Or(err, entriesErr); err != nil {
			return nil, err
		}
		for _, e := range slices.Concat(entries...) {
			files[e.location] = true
		}
	}
	return files, nil
}

var tableFileName = regexp.MustCompile(`^[^.].*\.(parquet|avro|orc|puffin|stats|metadata\.json(\.gz)?)$`)

// Garbage gives the files of expiring snapshots the next version, which is yet to remove those, and orphans zero.
func (h history) Garbage(ctx context.Context, cutoff, abandoned time.Time) (format.Garbage, error) {
	if !h.properties().GetBool(collectProperty, true) {
		return format.Garbage{}, nil
	}
	retained, _ := h.retention(cutoff)
	needed, err := h.reachable(ctx, h.store, func(id int64) bool { return retained[id] })
	if err != nil {
		return nil, err
	}
	expiring, err := h.reachable(ctx, h.store, func(id int64) bool { return !retained[id] })
	if err != nil {
		return nil, err
	}
	garbage, listed := format.Garbage{}, map[storage.Location]bool{}
	err = eachStored(ctx, h.store, h.Root, func(file storage.Entry) {
		switch listed[file.Location] = true; {
		case needed[file.Location]:
		case expiring[file.Location]:
			garbage[file.Location] = h.Version + 1
		case file.Modified.Before(abandoned) && tableFileName.MatchString(file.Location.Name()):
			garbage[file.Location] = 0
		}
	})
	if err != nil || len(garbage) == 0 {
		return garbage, err
	}
	return garbage, h.requirePresent(ctx, listed)
}

// requirePresent refuses a table that lacks a file, which may be among the garbage under another spelling.
func (h history) requirePresent(ctx context.Context, listed map[storage.Location]bool) error {
	manifests, err := h.manifests(ctx, h.store, h.head)
	if err != nil {
		return err
	}
	entries, err := h.entries(ctx, h.store, manifests)
	for _, e := range slices.Concat(entries...) {
		if !listed[e.location] {
			return format.Unreadable(e.location, nil, "it is missing, so VACUUM deletes nothing")
		}
	}
	return err
}

func eachStored(ctx context.Context, store storage.Store, dir storage.Location, visit func(storage.Entry)) error {
	entries, err := store.List(ctx, dir)
	for i := 0; err == nil && i < len(entries); i++ {
		if entries[i].IsDir {
			err = eachStored(ctx, store, entries[i].Location, visit)
		} else if !entries[i].Special {
			visit(entries[i])
		}
	}
	return cmp.Or(err, ctx.Err())
}

// Spare keeps all that any snapshot of newest needs, so nothing goes that an expiry has not let go of.
func (h history) Spare(ctx context.Context, garbage format.Garbage, newest format.Snapshot) error {
	needed, err := newest.(*Snapshot).reachable(ctx, h.store, func(int64) bool { return true })
	maps.DeleteFunc(garbage, func(file storage.Location, _ int64) bool { return needed[file] })
	return err
}

// Expired is empty. A metadata file that has left the table's log of them is an orphan.
func (history) Expired(context.Context, time.Time, int64) ([]storage.Location, error) {
	return nil, nil
}
