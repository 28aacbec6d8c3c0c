package metadata

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"tarn/internal/errs"
	"tarn/storage"
)

const (
	columns = `{"type":"struct","schema-id":0,"identifier-field-ids":[1],"fields":[{"id":1,"name":"id","type":"long","required":true},
		{"id":2,"name":"m","required":false,"type":{"type":"map","key-id":3,"key":"string","value-id":4,"value-required":false,
		"value":{"type":"list","element-id":5,"element":"decimal(9, 2)","element-required":true}}}]}`
	firstCommit = `{"requirements":[{"type":"assert-create"}],"updates":[{"action":"upgrade-format-version","format-version":%d},
		{"action":"add-schema","schema":` + columns + `},{"action":"set-current-schema","schema-id":-1},
		{"action":"add-spec","spec":{"spec-id":0,"fields":[{"source-id":1,"field-id":1000,"name":"b","transform":"bucket[4]"}]}},
		{"action":"set-default-spec","spec-id":-1},{"action":"add-sort-order","sort-order":{"order-id":1,
		"fields":[{"source-id":1,"transform":"identity","direction":"asc","null-order":"nulls-first"}]}},
		{"action":"set-default-sort-order","sort-order-id":-1},{"action":"set-properties","updates":{"write.data.path":"/t/d"}},
		{"action":"add-snapshot","snapshot":{"snapshot-id":1,%s"timestamp-ms":%d,"manifest-list":"/t/l","summary":{"operation":"append"},"schema-id":0}},
		{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":1}]}`
)

// damage replaces or removes one value somewhere in a document.
func damage(random *rand.Rand, node any) any {
	switch inner := node.(type) {
	case map[string]any:
		if keys := slices.Sorted(maps.Keys(inner)); len(keys) > 0 && random.IntN(12) > 0 {
			key := keys[random.IntN(len(keys))]
			if inner[key] = damage(random, inner[key]); random.IntN(12) == 0 {
				delete(inner, key)
			}
			return inner
		}
	case []any:
		if len(inner) > 0 && random.IntN(12) > 0 {
			i := random.IntN(len(inner))
			inner[i] = damage(random, inner[i])
			return inner
		}
	}
	values := []any{nil, nil, -1, 0, 2, 1 << 40, "", "x", "bucket[0]", "decimal(99,1)", true, []any{}, []any{nil}, map[string]any{}}
	return values[random.IntN(len(values))]
}

func damaged(t *testing.T, random *rand.Rand, document []byte) []byte {
	var tree any
	if err := json.Unmarshal(document, &tree); err != nil {
		t.Fatal(err)
	}
	content, _ := json.Marshal(damage(random, tree)) // it came from JSON
	return content
}

func applyFirst(document []byte) (*Table, error) {
	var commit Commit
	if err := json.Unmarshal(document, &commit); err != nil {
		return nil, Malformed(err)
	}
	return commit.Defaulting("11111111-1111-1111-1111-111111111111", "/t").Apply(nil)
}

// Whatever is wrong with a commit or a file, it is either refused by name, or gives a table that takes further commits.
func TestDamagedMetadataIsRefusedOrUsable(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	root, _ := storage.ParseLocation("/t")
	var next Commit
	if err := json.Unmarshal([]byte(`{"updates":[{"action":"set-properties","updates":{"k":"v"}}]}`), &next); err != nil {
		t.Fatal(err)
	}
	for version, fields := range []string{``, `"sequence-number":1,`, `"sequence-number":1,"first-row-id":0,"added-rows":5,`} {
		commit := fmt.Appendf(nil, firstCommit, version+1, fields, time.Now().UnixMilli())
		whole, err := applyFirst(commit)
		if err != nil || whole.Version() != version+1 || whole.CheckLocations(root) != nil {
			t.Fatalf("format version %d: %v", version+1, err)
		}
		for i := range 1500 {
			var input []byte
			err := errs.Guard(func() (err error) {
				var state *Table
				if i%2 == 0 {
					input = damaged(t, random, commit)
					state, err = applyFirst(input)
				} else {
					input = damaged(t, random, whole.JSON)
					state, err = ParseForeign(input)
				}
				if err != nil || state.CheckLocations(root) != nil {
					return err
				}
				if _, err := next.Apply(state); err != nil {
					return fmt.Errorf("the next commit: %v", err) //nolint:errorlint // it must not pass for a refusal
				}
				_, err = state.Referenced()
				return err
			})
			if errs.Is(err, errs.Internal) {
				t.Errorf("%.1500v\nfor %s", err, input)
			}
		}
	}
}
