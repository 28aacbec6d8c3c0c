package catalog

import (
	"fmt"
	"iter"
	"strings"
	"sync"

	"github.com/tidwall/btree"
)

// Record is anything that a snapshot holds. It is stored as JSON.
type Record interface {
	RecordID() ID
	// recordType is its entry in recordTypes.
	recordType() string
	// keys are the unique index entries that lead to it.
	keys() []string
}

var recordTypes = map[string]func() Record{
	"securable": func() Record { return new(Securable) },
	"principal": func() Record { return new(Principal) },
	"guardrail": func() Record { return new(Guardrail) },
	"webhook":   func() Record { return new(Webhook) },
	"token":     func() Record { return new(Token) },
}

// NewRecord returns an empty record of a stored type, to decode into.
func NewRecord(recordType string) (Record, error) {
	if create, ok := recordTypes[recordType]; ok {
		return create(), nil
	}
	return nil, fmt.Errorf("record type %q was written by a newer Tarn", recordType)
}

// TypeOf is the name under which record's type is stored.
func TypeOf(record Record) string { return record.recordType() }

// Snapshot is the whole catalog at one version. It never changes, so it needs no locks to read.
// The zero value is empty.
type Snapshot struct {
	forking sync.Mutex // copying a tree marks the original as shared
	records btree.Map[ID, Record]
	index   btree.Map[string, Record]
}

// key joins parts with a byte that no name holds and that sorts before all that they do.
func key(parts ...string) string { return strings.Join(parts, "\x00") }

func byID[R Record](s *Snapshot, id ID) R {
	record, _ := s.records.Get(id)
	typed, _ := unpack(record).(R)
	return typed
}

func byKey[R Record](s *Snapshot, key string) R {
	record, _ := s.index.Get(key)
	typed, _ := unpack(record).(R)
	return typed
}

// under yields, in order, the records whose keys start with the given parts and then sort after after.
func under[R Record](s *Snapshot, after string, parts ...string) iter.Seq[R] {
	prefix := key(parts...) + "\x00"
	return func(yield func(R) bool) {
		s.index.Ascend(prefix+after+"\x00", func(key string, record Record) bool {
			return strings.HasPrefix(key, prefix) && yield(unpack(record).(R))
		})
	}
}

// Record returns the record with an id, or nil.
func (s *Snapshot) Record(id ID) Record { return byID[Record](s, id) }

// All yields every record of one type. It visits the whole snapshot.
func All[R Record](s *Snapshot) iter.Seq[R] {
	return func(yield func(R) bool) {
		s.records.Scan(func(_ ID, record Record) bool {
			typed, ok := unpack(record).(R)
			return !ok || yield(typed)
		})
	}
}

// Draft is a snapshot being edited. Collect the results of an iterator before editing what it visits.
type Draft struct {
	*Snapshot
	// Changed holds the new state of each edited record: nil if it was deleted.
	Changed map[ID]Record
	// Bodies holds new bodies by revision, and nil for each that is no longer used.
	Bodies map[ID]*Body
}

// Edit starts a draft, in constant time.
func (s *Snapshot) Edit() *Draft {
	s.forking.Lock()
	defer s.forking.Unlock()
	fork := &Snapshot{records: *s.records.Copy(), index: *s.index.Copy()}
	return &Draft{Snapshot: fork, Changed: map[ID]Record{}, Bodies: map[ID]*Body{}}
}

// Put adds or replaces a record, which must not be changed afterwards.
func (d *Draft) Put(record Record) { d.replace(record.RecordID(), record) }

// PutWithBody is [Draft.Put] for a securable that gets a new body.
func (d *Draft) PutWithBody(securable *Securable, body *Body) {
	securable.Revision = NewID()
	d.Bodies[securable.Revision] = body
	d.Put(securable)
}

// SetMetadata gives a securable, which is then put, another document of metadata.
func (d *Draft) SetMetadata(securable *Securable, document *Body) {
	securable.Metadata = NewID()
	d.Bodies[securable.Metadata] = document
}

// Delete removes a record.
func (d *Draft) Delete(id ID) { d.replace(id, nil) }

func (d *Draft) replace(id ID, record Record) {
	if old, ok := d.records.Delete(id); ok {
		for _, key := range old.keys() {
			// A replayed batch arrives in any order, so the key may have its next holder already.
			if holder, _ := d.index.Get(key); holder == old {
				d.index.Delete(key)
			}
		}
		for i, revision := range revisionsOf(old) {
			if revision != "" && revision != revisionsOf(record)[i] {
				d.Bodies[revision] = nil
			}
		}
	}
	d.Changed[id] = record
	if record != nil {
		orderGrants(record)
		d.records.Set(id, record)
		for _, key := range record.keys() {
			d.index.Set(key, record)
		}
	}
}

func revisionsOf(record Record) [2]ID {
	if securable, ok := unpack(record).(*Securable); ok {
		return [2]ID{securable.Revision, securable.Metadata}
	}
	return [2]ID{}
}
