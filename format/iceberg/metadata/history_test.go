package metadata

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"tarn/storage"
)

// randomAppend may reuse an id, go back in sequence, name an old snapshot, or lead out of the table.
func randomAppend(random *rand.Rand, base *Table, step int) []byte {
	rarely := func() bool { return random.IntN(15) == 0 }
	var updates []string
	var id int
	for n := range 1 + random.IntN(2) {
		sequence, folder, parent := base.LastSequenceNumber()+int64(n)+1, "/t", ""
		if id = 2*step + n; rarely() {
			id = random.IntN(id + 1)
		}
		if rarely() {
			sequence -= 2
		}
		if rarely() {
			folder = "/other"
		}
		if current := base.CurrentSnapshot(); current != nil && !rarely() {
			parent = fmt.Sprintf(`"parent-snapshot-id":%d,`, current.SnapshotID)
		}
		lineage := map[int]string{3: fmt.Sprintf(`"first-row-id":%d,"added-rows":5,`, base.NextRowID()+int64(5*n))}[base.Version()]
		updates = append(updates, fmt.Sprintf(`{"action":"add-snapshot","snapshot":{"snapshot-id":%d,%s%s"sequence-number":%d,"timestamp-ms":%d,
			"manifest-list":"%s/l","summary":{"operation":"append","snapshots":"[<\"é]"}}}`, id, parent, lineage, sequence, time.Now().UnixMilli(), folder))
	}
	if rarely() {
		id = random.IntN(id + 1)
	}
	if ref := []string{"main", "main", "main", "side", ""}[random.IntN(5)]; ref != "" {
		updates = append(updates, fmt.Sprintf(`{"action":"set-snapshot-ref","ref-name":%q,"type":"branch","snapshot-id":%d}`, ref, id))
	}
	if rarely() {
		updates = append(updates, fmt.Sprintf(`{"action":"remove-snapshots","snapshot-ids":[%d]}`, random.IntN(id+1)))
	}
	return []byte(`{"updates":[` + strings.Join(updates, ",") + `]}`)
}

func TestExtendingAHistoryEqualsBuildingItWhole(t *testing.T) {
	root, _ := storage.ParseLocation("/t")
	extended := 0
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		empty, _, _ := strings.Cut(firstCommit, `,
		{"action":"add-snapshot"`)
		state, err := applyFirst(fmt.Appendf(nil, empty+"]}", 1+seed%3))
		if err != nil {
			t.Fatal(err)
		}
		for step := range 30 {
			input := randomAppend(random, state, step)
			if random.IntN(4) == 0 {
				input = damaged(t, random, input)
			}
			var commit Commit
			state.File = fmt.Sprint("/t/", step)
			read, err := ParseTable(state.Document)
			if err != nil {
				t.Fatalf("seed %d, step %d: %v", seed, step, err)
			}
			if !reflect.DeepEqual(read.Snapshots(), state.Snapshots()) && len(read.Snapshots()) > 0 || !slices.Equal(slices.Collect(read.SnapshotLogs()), slices.Collect(state.SnapshotLogs())) {
				t.Fatalf("seed %d, step %d: the history is not what its JSON says", seed, step)
			}
			if _, err := guarded(func() (any, error) { return nil, json.Unmarshal(input, &commit) }); err != nil {
				continue
			}
			got, gotErr := commit.Apply(state)
			want, wantErr := guarded(func() (*Table, error) { return commit.applyTo(read, read.Metadata, EncodeTable) })
			if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
				t.Fatalf("seed %d, step %d: got %v, want %v for %s", seed, step, gotErr, wantErr, input)
			}
			if gotErr != nil {
				continue
			}
			// Unless it goes to a new snapshot, moving a branch is dated by the clock.
			if got.LastUpdatedMillis() == want.LastUpdatedMillis() && !bytes.Equal(got.JSON, want.JSON) {
				t.Fatalf("seed %d, step %d:\n got %s\nwant %s", seed, step, got.JSON, want.JSON)
			}
			if gotErr, wantErr = got.CheckLocations(root), want.CheckLocations(root); (gotErr == nil) != (wantErr == nil) {
				t.Fatalf("seed %d, step %d: the locations gave %v, want %v", seed, step, gotErr, wantErr)
			}
			if _, ok := got.Metadata.(*withHistory); ok && got != state {
				extended++
			}
			if gotErr == nil {
				state = got
			}
		}
	}
	if extended < 500 {
		t.Errorf("only %d commits extended a history", extended)
	}
}
