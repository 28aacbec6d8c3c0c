package hint

import (
	"regexp"
	"testing"

	"tarn/catalog/datatype"
	"tarn/dialect/bounds"
	"tarn/internal/fuzztest"
)

var (
	columns = []datatype.Field{{Name: "n", Type: datatype.Long}, {Name: "s", Type: datatype.String}, {Name: "d", Type: datatype.Date}}
	// mayBeNull finds what can make a predicate neither true nor false, or end it early.
	mayBeNull = regexp.MustCompile(`(?i)null|try_cast|\?|--|/\*`)
)

func keeps(condition bounds.Condition, n int64, s string) bool {
	return condition.MayHold(func(path []int) bounds.Range { return bounds.Exactly([]any{n, s, int64(19_000)}[path[0]]) })
}

// FuzzPredicate checks that a row is never skipped both for a predicate and for its opposite.
func FuzzPredicate(f *testing.F) {
	f.Add("n > 5 AND s <> 'a' OR d BETWEEN '2020-01-01' AND DATE '2024-01-01'", int64(5), "a")
	f.Add("NOT n IN (1, 2.5, -3) AND CAST(`s` AS INT) <= 1e3", int64(-3), "7")
	f.Fuzz(func(t *testing.T, predicate string, n int64, s string) {
		defer fuzztest.Bounded(t, len(predicate))()
		plain, opposite := Condition([]string{predicate}, "", columns), Condition([]string{"NOT (" + predicate + ")"}, "", columns)
		if !keeps(plain, n, s) && !keeps(opposite, n, s) && !mayBeNull.MatchString(predicate) {
			t.Errorf("the row is skipped by both %v and %v", plain, opposite)
		}
	})
}

// FuzzTree checks the same of the JSON form.
func FuzzTree(f *testing.F) {
	f.Add(`{"op":"equal","children":[{"op":"column","name":"n","valueType":"long"},{"op":"literal","value":"5","valueType":"long"}]}`, int64(5), "")
	f.Add(`{"op":"and","children":[{"op":"not","children":[{"op":"isNull","children":[{"op":"column","name":"d","valueType":"date"}]}]},
		{"op":"lessThan","children":[{"op":"column","name":"s","valueType":"string"},{"op":"literal","value":"a'\\","valueType":"string"}]}]}`, int64(0), "b")
	f.Fuzz(func(t *testing.T, tree string, n int64, s string) {
		defer fuzztest.Bounded(t, len(tree))()
		plain, opposite := Condition(nil, tree, columns), Condition(nil, `{"op":"not","children":[`+tree+`]}`, columns)
		if !keeps(plain, n, s) && !keeps(opposite, n, s) {
			t.Errorf("the row is skipped by both %v and %v", plain, opposite)
		}
	})
}
