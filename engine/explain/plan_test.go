package explain

import (
	"strings"
	"testing"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
)

func TestNothingBeneathABarrierShows(t *testing.T) {
	scan := analyze.NewScan(&analyze.Table{Name: catalog.Name{"c", "s", "secret"}, Columns: datatype.FieldsOf(datatype.Int, "hidden")})
	shown := &analyze.Column{Name: "shown", DataType: datatype.Int}
	unnamed := &analyze.Column{DataType: datatype.Int}
	view := &analyze.Barrier{Name: catalog.Name{"c", "s", "v"}, Plan: &analyze.Project{
		Output: analyze.Output{shown, unnamed}, Input: scan, Exprs: []analyze.Expr{scan.Output[0], scan.Output[0]},
	}}
	plan := &analyze.Filter{Plan: view, Condition: &analyze.Call{Args: []analyze.Expr{shown, &analyze.Subquery{Plan: view}}}}

	got := strings.Join(Plan(plan, map[*analyze.Table]Files{scan.Table: {Read: 7, Pruned: 3}}, true).Lines(), "\n")
	const want = `Filter shown  [gives shown INT, a value INT]
├─ Read c.s.v  [gives shown INT, a value INT]
└─ Subquery
   └─ Read c.s.v`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
