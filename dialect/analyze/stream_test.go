package analyze

import (
	"strings"
	"testing"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
)

func TestWhichQueriesNeedState(t *testing.T) {
	table := &Table{Columns: datatype.FieldsOf(datatype.Int, "id")}
	env := &Environment{
		Namespace: DefaultNamespace, Zone: time.UTC,
		OpenTable:  func(catalog.Name) (*Table, error) { return table, nil },
		OpenStream: func(Stream) (*Table, error) { return table, nil },
	}
	for sql, want := range map[string]string{
		"SELECT id + 1 FROM STREAM s WHERE id IN (SELECT max(id) FROM d) ORDER BY 1":                          "",
		"SELECT explode(array(id)) FROM STREAM(s) x WATERMARK id DELAY OF INTERVAL 1 MINUTE":                  "",
		"SELECT * FROM STREAM s LEFT JOIN (SELECT DISTINCT id FROM d) USING (id) ANTI JOIN e USING (id)":      "",
		"SELECT * FROM d RIGHT JOIN STREAM s USING (id)":                                                      "",
		"WITH c AS (SELECT * FROM STREAM s) SELECT * FROM c UNION ALL SELECT * FROM STREAM(c)":                "",
		"SELECT count(*) FROM stream AS s, stream":                                                            "",
		"SELECT count(*) FROM STREAM s":                                                                       "aggregate",
		"WITH c AS (SELECT * FROM STREAM s) SELECT DISTINCT id FROM c":                                        "DISTINCT",
		"SELECT id FROM STREAM s QUALIFY row_number() OVER (ORDER BY id) = 1":                                 "window",
		"SELECT * FROM STREAM s LIMIT 1":                                                                      "LIMIT",
		"SELECT * FROM STREAM s, STREAM t":                                                                    "two streams",
		"SELECT * FROM d LEFT JOIN STREAM s USING (id)":                                                       "optional side",
		"SELECT * FROM d SEMI JOIN STREAM s USING (id)":                                                       "optional side",
		"SELECT * FROM STREAM s FULL JOIN d USING (id)":                                                       "optional side",
		"SELECT * FROM d WHERE id IN (SELECT id FROM STREAM s)":                                               "subquery",
		"SELECT * FROM STREAM s UNION SELECT * FROM STREAM t":                                                 "UNION",
		"SELECT * FROM STREAM s UNION ALL SELECT * FROM d":                                                    "rows that are none",
		"WITH RECURSIVE r AS (SELECT id FROM STREAM s UNION ALL SELECT id + 1 FROM r) SELECT * FROM r":        "recursive",
		"WITH c AS (SELECT * FROM STREAM s) SELECT * FROM d":                                                  "does not use",
		"WITH c AS (SELECT * FROM STREAM s) SELECT (SELECT max(c.id) FROM c WHERE c.id = x.id) FROM STREAM x": "subquery",
	} {
		query, err := syntax.ParseQuery(syntax.Source(sql))
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		plan, err := Query(syntax.Source(sql), query, env)
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		if got := NeedsState(plan); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}
