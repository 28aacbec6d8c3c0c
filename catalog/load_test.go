package catalog

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestLoadingCompactedRecordsEqualsPuttingThem(t *testing.T) {
	for seed := range uint64(20) {
		rng, draft := rand.New(rand.NewPCG(seed, 0)), new(Snapshot).Edit()
		owner := &Principal{ID: NewID(), Name: "Ana", Groups: []Membership{{Group: AccountUsers}}}
		records := []Record{owner}
		draft.Put(owner)
		for n := range rng.IntN(500) {
			spelling := fmt.Sprint([]string{"t", "T", "É"}[rng.IntN(3)], n)
			table := &Securable{
				ID: NewID(), Kind: Table, Parent: records[rng.IntN(len(records))].RecordID(), Name: Fold(spelling), Spelling: spelling, Owner: owner.ID,
				Revision: []ID{"", NewID()}[rng.IntN(2)], Created: Stamp{By: "a"}, Updated: Stamp{By: "b"}, Grants: []Grant{{Principal: owner.ID, Grantor: "c"}},
			}
			if rng.IntN(2) == 0 {
				table.External, table.Format, table.Location = true, "CSV", randomPath(t, rng)
			}
			draft.Put(table.Clone())
			Compact(table)
			records = append(records, table)
		}
		contents := func(s *Snapshot) []any {
			return []any{s.records.Keys(), s.records.Values(), s.index.Keys(), s.index.Values()}
		}
		if !reflect.DeepEqual(contents(Load(records)), contents(draft.Snapshot)) {
			t.Fatalf("seed %d: the snapshots differ", seed)
		}
	}
}
