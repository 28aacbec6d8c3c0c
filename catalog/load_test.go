package catalog

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"
)

func randomTable(t *testing.T, rng *rand.Rand, n int) *Securable {
	spelling, sometimes := fmt.Sprint([]string{"t", "T", "É"}[rng.IntN(3)], n), func() bool { return rng.IntN(8) == 0 }
	table := &Securable{
		ID: NewID(), Kind: Table, Parent: ID(fmt.Sprint(rng.IntN(3))), Name: Fold(spelling), Spelling: spelling, Owner: ID(fmt.Sprint("o", rng.IntN(3))),
		Revision: NewID(), Created: Stamp{time.UnixMilli(rng.Int64N(1 << 41)).UTC(), "a"}, Updated: Stamp{time.UnixMilli(rng.Int64N(1 << 41)).UTC(), "b"},
		Version: rng.Int64N(3), CatalogManaged: sometimes(), Staged: sometimes(),
	}
	for _, vary := range []func(){
		func() { table.External, table.Format, table.Location = true, "CSV", randomPath(t, rng) },
		func() { table.Grants = []Grant{{Principal: table.Owner, Grantor: "c"}} },
		func() { table.Metadata, table.Revision = NewID(), "" },
		func() { table.Bindings = []Binding{{}} },
		func() { table.Created.At = time.Time{} },
		func() { table.Spelling = "another" },
		func() { table.Kind = View },
	} {
		if sometimes() {
			vary()
		}
	}
	return table
}

func TestLoadingPackedRecordsEqualsPuttingThem(t *testing.T) {
	for seed := range uint64(20) {
		rng, want := rand.New(rand.NewPCG(seed, 0)), new(Snapshot).Edit()
		var records []Record
		packed := 0
		for n := range 300 {
			table := randomTable(t, rng, n)
			want.Put(table.Clone())
			if records = append(records, Pack(table)); records[n] != Record(table) {
				packed++
			}
		}
		got := Load(records).Edit()
		want = want.Edit()
		for n := range 60 {
			id, table := records[rng.IntN(len(records))].RecordID(), randomTable(t, rng, 300+n)
			if table.ID = id; n%2 == 0 {
				got.Delete(id)
				want.Delete(id)
			} else {
				want.Put(table.Clone())
				got.Put(Pack(table))
			}
		}
		contents := func(d *Draft) []any {
			return []any{d.Bodies, d.index.Keys(), slices.Collect(All[*Securable](d.Snapshot)), slices.Collect(under[*Securable](d.Snapshot, "", "child"))}
		}
		if packed < 100 || !reflect.DeepEqual(contents(got), contents(want)) {
			t.Fatalf("seed %d: the snapshots differ, or only %d tables were packed", seed, packed)
		}
		held := slices.Collect(All[*Securable](got.Snapshot))
		if runtime.GC(); !slices.Equal(held, slices.Collect(All[*Securable](got.Snapshot))) {
			t.Fatalf("seed %d: a table that is held has a second pointer", seed)
		}
	}
}
