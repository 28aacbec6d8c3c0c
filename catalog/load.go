package catalog

import (
	"cmp"
	"slices"
	"sync"

	"github.com/tidwall/btree"
)

// Load returns the snapshot that holds the given records. With a million, that is several times quicker than putting each.
func Load(records []Record) *Snapshot {
	for _, record := range records {
		orderGrants(record)
	}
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
