package catalog

import (
	"cmp"
	"slices"
	"sync"
	"unique"

	"github.com/tidwall/btree"
)

// Load returns the snapshot that holds the given records. With a million, that is several times quicker than putting each.
func Load(records []Record) *Snapshot {
	s := new(Snapshot)
	var both sync.WaitGroup
	both.Go(func() { fill(&s.records, records, func(r Record) []ID { return []ID{r.RecordID()} }) })
	both.Go(func() { fill(&s.index, records, Record.keys) })
	both.Wait()
	return s
}

func fill[K ~string](tree *btree.Map[K, Record], records []Record, keysOf func(Record) []K) {
	type entry struct {
		key    K
		record Record
	}
	entries := make([]entry, 0, len(records)+len(records)/8)
	for _, record := range records {
		for _, key := range keysOf(record) {
			entries = append(entries, entry{key, record})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
	for _, e := range entries {
		tree.Load(e.key, e.record)
	}
}

// Compact has a record that was just decoded share the text that many repeat, and keep the rest in one piece.
// That leaves the garbage collector three objects to visit for a table, instead of a dozen.
func Compact(record Record) {
	s, ok := record.(*Securable)
	if !ok {
		return
	}
	s.Kind, s.Parent, s.Owner, s.Format = shared(s.Kind), shared(s.Parent), shared(s.Owner), shared(s.Format)
	s.Created.By, s.Updated.By = shared(s.Created.By), shared(s.Updated.By)
	for i := range s.Grants {
		grant := &s.Grants[i]
		grant.Principal, grant.Grantor = shared(grant.Principal), shared(grant.Grantor)
	}
	own, idEnd, nameStart := string(s.ID)+string(s.Revision)+s.Name, len(s.ID), len(s.ID)+len(s.Revision)
	s.ID, s.Revision, s.Name = ID(own[:idEnd]), ID(own[idEnd:nameStart]), own[nameStart:]
	if s.Spelling == s.Name {
		s.Spelling = s.Name // the same bytes
	}
}

func shared[T ~string](text T) T { return T(unique.Make(string(text)).Value()) }
