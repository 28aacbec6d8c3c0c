package catalog

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNoGrantIsMissedAmongMany(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	someone := func() ID { return ID(fmt.Sprint(random.IntN(60))) }
	for round := range 200 {
		table := &Securable{ID: "t", Kind: Table, Name: "t", Spelling: "t"}
		for range random.IntN(4 * fewGrants) {
			table.Grants = append(table.Grants, Grant{Principal: someone(), Privilege: Select})
		}
		given, principals := slices.Clone(table.Grants), map[ID]bool{someone(): true, someone(): true, someone(): true}
		var snapshot *Snapshot
		if round%2 == 0 {
			snapshot = Load([]Record{Pack(table)})
		} else {
			draft := new(Snapshot).Edit()
			draft.Put(table)
			snapshot = draft.Snapshot
		}
		count := func(grants []Grant) int {
			return len(slices.DeleteFunc(slices.Clone(grants), func(grant Grant) bool { return !principals[grant.Principal] }))
		}
		if got, want := count(snapshot.Securable("t").GrantsAmong(principals)), count(given); got != want {
			t.Fatalf("round %d: found %d of %d", round, got, want)
		}
	}
}
