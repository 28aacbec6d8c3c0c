package scalar

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/variant"
)

func randomJSON(random *rand.Rand, depth int) string {
	leaves := []string{
		"null", "true", "0", "-129", "70000", "9223372036854775808", "1.50", "-0.25", "3.0", "3e0", "1e-300", `""`, `"\/AAAA"`, `"\"\\/"`,
		`"é\n"`, `"` + strings.Repeat("long", 20) + `"`,
	}
	if depth == 0 || random.IntN(3) == 0 {
		return leaves[random.IntN(len(leaves))]
	}
	parts, object := make([]string, random.IntN(5)), random.IntN(2) == 0
	for i := range parts {
		if parts[i] = randomJSON(random, depth-1); object {
			parts[i] = fmt.Sprintf(`"%c%d":%s`, "kK/"[random.IntN(3)], i, parts[i])
		}
	}
	if object {
		return "{" + strings.Join(parts, ",") + "}"
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func TestAStoredVariantComesBackTheSame(t *testing.T) {
	run := func(kernel string, args ...any) any {
		result, err := Kernels["tarn_"+kernel].Run(args)
		if err != nil {
			t.Fatalf("%s of %q: %v", kernel, args, err)
		}
		return result
	}
	parsed := func(text string) (value any) {
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return value
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		text := randomJSON(random, 4)
		held := run("parse_json", text, false)
		stored := run("variant_encode", held).([]any)
		again := run("variant_decode", stored)
		if !reflect.DeepEqual(run("variant_encode", again), stored) || run("variant_json", again) != run("variant_json", held) {
			t.Fatalf("%s came back as %s", held, again)
		}
		spellings := []string{run("variant_json", again).(string)}
		if !strings.Contains(text, "[]") { // which Arrow spells null
			spellings = append(spellings, valid(variant.New([]byte(stored[1].(string)), []byte(stored[0].(string)))).String())
		}
		for _, got := range spellings {
			if !reflect.DeepEqual(parsed(got), parsed(text)) {
				t.Fatalf("%s became %s", text, got)
			}
		}
	}
}
