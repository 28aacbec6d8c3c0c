package delta

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"tarn/format"
	"tarn/storage"
)

// notCloned are the features that belong to a log, and say nothing of how files are read.
var notCloned = []string{catalogManaged, inCommitTimestamp, vacuumCheck, rowTracking, v2Checkpoint, domains, clustering}

// BorrowedAt is where the table at root sees the folder of the table with an id.
func BorrowedAt(root storage.Location, id string) storage.Location {
	return root.Child(storage.BorrowedFolder, id)
}

// Borrow returns s as a shallow clone of source, whose id it takes, for both [Commit.Defined] and [Commit.Restored].
// Properties come on top of the source's.
func (s *Snapshot) Borrow(source *Snapshot, id string, properties map[string]string) (*Snapshot, error) {
	definition, err := source.Definition()
	if err != nil {
		return nil, err
	}
	clone := &Snapshot{Version: s.Version + 1, Protocol: s.Protocol, Metadata: source.Metadata, root: s.root}
	clone.Metadata.ID, clone.Metadata.CreatedTime = s.Metadata.ID, s.Metadata.CreatedTime
	kept := withLasting(Portable(definition.Properties), s.Metadata.Configuration)
	if mode := mappingMode(definition.Properties); mode != "" && source.Protocol.mapsColumns() {
		kept[mappingModeProperty] = mode
		ours, _ := strconv.Atoi(kept[maxColumnIDProperty]) // absent before the first
		theirs, _ := strconv.Atoi(source.Metadata.Configuration[maxColumnIDProperty])
		kept[maxColumnIDProperty] = strconv.Itoa(max(ours, theirs))
	}
	clone.Metadata.Configuration, definition.Properties = kept, maps.Clone(kept)
	maps.Copy(definition.Properties, properties)
	for _, name := range source.Protocol.Features() {
		if _, known := features[name]; known && !slices.Contains(notCloned, name) {
			clone.Protocol = clone.Protocol.with(name)
		}
	}
	for file := range source.files() {
		borrowed, err := borrow(file, source.root, id)
		if err != nil {
			return nil, err
		}
		clone.apply(action{Add: borrowed})
	}
	return clone.Define(definition, false)
}

func borrow(file *dataFile, root storage.Location, id string) (*add, error) {
	described, err := file.describe(root, nil)
	if err != nil {
		return nil, err
	}
	path := func(location storage.Location) string {
		if !root.Child(storage.BorrowedFolder).Contains(location) { // what the source has borrowed keeps its path
			location = location.Moved(root, BorrowedAt(root, id))
		}
		segments := strings.Split(location.Inside(root), "/")
		for i, segment := range segments {
			segments[i] = url.PathEscape(segment)
		}
		return strings.Join(segments, "/")
	}
	borrowed := file.add
	borrowed.Path, borrowed.rowIDs = path(described.Location), rowIDs{}
	if vector, ok := described.Deleted.(deletions); ok && !vector.file.IsZero() {
		borrowed.DeletionVector = new(*vector.deletionVector)
		borrowed.DeletionVector.StorageType, borrowed.DeletionVector.PathOrInline = "p", path(vector.file)
	}
	return &borrowed, nil
}

// EachNeeded visits the files that the versions from first on need. Some come more than once.
func (h *History) EachNeeded(ctx context.Context, first int64, visit func(storage.Location)) error {
	first, named := max(first, h.readable), func(_ action, file storage.Location) { visit(file) }
	oldest, err := h.log.read(ctx, h.latest, first, h.latest.managed)
	if err != nil {
		return err
	}
	for file := range oldest.files() {
		h.log.named(action{Add: &file.add}, named)
	}
	return h.log.eachCommit(ctx, first+1, h.latest.Version, func(commit []byte) error { return h.log.eachNamed(commit, named) })
}

// addBorrowed adds the borrowed files that were released by version first. They are in no listing, but must be given up like the others.
func (l Log) addBorrowed(garbage, released format.Garbage, first int64) {
	for file, version := range released {
		if version <= first && l.Root.Child(storage.BorrowedFolder).Contains(file) {
			garbage[file] = version
		}
	}
}
