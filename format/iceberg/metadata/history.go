package metadata

import (
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/apache/iceberg-go/table"
	"github.com/tidwall/gjson"
)

// Most commits only add snapshots, and most of a document is the snapshots that it had. So such a commit is built on
// [Table.Recent], and [Table.Extended] puts the rest of the history back, as the bytes that it was.

// withHistory is metadata with other snapshots and another log of them. Both have every snapshot that a branch or tag names.
type withHistory struct {
	table.Metadata
	snapshots []table.Snapshot
	log       []table.SnapshotLogEntry
	positions func() map[int64]int
}

func newWithHistory(rest table.Metadata, snapshots []table.Snapshot, log []table.SnapshotLogEntry) *withHistory {
	return &withHistory{rest, snapshots, log, sync.OnceValue(func() map[int64]int {
		positions := make(map[int64]int, len(snapshots))
		for i := range snapshots {
			positions[snapshots[i].SnapshotID] = i
		}
		return positions
	})}
}

// Snapshots shares their summaries, which nobody changes.
func (h *withHistory) Snapshots() []table.Snapshot { return slices.Clone(h.snapshots) }

func (h *withHistory) SnapshotLogs() iter.Seq[table.SnapshotLogEntry] { return slices.Values(h.log) }

func (h *withHistory) SnapshotByID(id int64) *table.Snapshot {
	if i, ok := h.positions()[id]; ok {
		return new(h.snapshots[i])
	}
	return nil
}

// history returns what callers must not change.
func (t *Table) history() *withHistory {
	if extended, ok := t.Metadata.(*withHistory); ok {
		return extended
	}
	return newWithHistory(t.Metadata, t.Snapshots(), slices.Collect(t.SnapshotLogs()))
}

// Recent is t's metadata with only the snapshots that a branch or tag names, and the last entry of their log.
func (t *Table) Recent() table.Metadata { return t.history().recent() }

func (h *withHistory) recent() *withHistory {
	named := map[int64]bool{}
	for _, ref := range h.Refs() {
		named[ref.SnapshotID] = true
	}
	var snapshots []table.Snapshot
	for _, snapshot := range h.snapshots {
		if named[snapshot.SnapshotID] {
			snapshots = append(snapshots, snapshot)
		}
	}
	return newWithHistory(h.Metadata, snapshots, h.log[max(len(h.log)-1, 0):])
}

// Extended returns the state that follows t. built must come from [Table.Recent], by adding snapshots and then
// setting at most one branch or tag.
func (t *Table) Extended(built table.Metadata) (*Table, error) {
	before := t.history()
	recent := before.recent()
	added, logged := built.Snapshots()[len(recent.snapshots):], slices.Collect(built.SnapshotLogs())[len(recent.log):]
	for _, snapshot := range added {
		// The builder has not seen the older ids, and it leaves the sequence numbers to readers.
		if before.SnapshotByID(snapshot.SnapshotID) != nil {
			return nil, Malformed(errors.New("a snapshot's id is taken"))
		}
		if built.Version() > 1 && max(snapshot.SequenceNumber, t.LastSequenceNumber()) > built.LastSequenceNumber() {
			return nil, errOtherBranch(errors.New("a later sequence number is taken"))
		}
	}
	short, err := encode(built)
	snapshots, snapshotsErr := json.Marshal(added)
	log, logErr := json.Marshal(logged)
	if err := errors.Join(err, snapshotsErr, logErr); err != nil {
		return nil, err
	}
	content, lists := splice(short, t.lists(), [2][]byte{items(log), items(snapshots)})
	if len(content) > MaxBytes {
		return nil, errTooLong
	}
	next := newTable(newWithHistory(built, slices.Concat(before.snapshots, added), slices.Concat(before.log, logged)), Document{JSON: content})
	next.lists = func() [2][]byte { return lists }
	next.inside.Store(t.inside.Load())
	return next, nil
}

// historyFields are in the order in which iceberg-go encodes them.
var historyFields = [2]string{"snapshot-log", "snapshots"}

// items is what stands between the brackets of a JSON array, and nothing for null.
func items(array []byte) []byte {
	if array[0] != '[' {
		return nil
	}
	return array[1 : len(array)-1]
}

// findLists returns what is inside each of a document's historyFields.
func findLists(document []byte) (lists [2][]byte) {
	for i, field := range historyFields {
		if found := gjson.GetBytes(document, field); found.IsArray() {
			lists[i] = items(document[found.Index:][:len(found.Raw)])
		}
	}
	return lists
}

// splice replaces the items in a document's historyFields by the old ones and the added ones. It returns those lists too.
func splice(document []byte, old, added [2][]byte) (content []byte, lists [2][]byte) {
	content = make([]byte, 0, len(document)+len(old[0])+len(old[1])+len(historyFields))
	copied := 0
	for i, field := range historyFields {
		found := gjson.GetBytes(document, field)
		if !found.IsArray() { // it was empty, and still is
			continue
		}
		content = append(content, document[copied:found.Index+1]...)
		start := len(content)
		if content = append(content, old[i]...); len(old[i]) > 0 && len(added[i]) > 0 {
			content = append(content, ',')
		}
		content = append(content, added[i]...)
		lists[i], copied = content[start:], found.Index+len(found.Raw)-1
	}
	return append(content, document[copied:]...), lists
}
