package sqlgen

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"tarn/catalog"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
	"tarn/internal/fuzztest"
)

// FuzzQuery takes a query all the way to DuckDB's SQL.
func FuzzQuery(f *testing.F) {
	for _, seed := range []string{
		"SELECT i, sum(d * 2), grouping(i) FROM t WHERE s LIKE 'a%' OR i IN (1, 2) GROUP BY ROLLUP (i) HAVING max(d) > 1 ORDER BY 2 DESC LIMIT 3",
		"WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT * FROM r FULL JOIN t u(n, a, b, c, d, e, f, g) USING (n)",
		"SELECT transform(a, (x, k) -> x + k), m['k'], r.*, v:a[0]::INT, lag(i, 1) OVER (ORDER BY at RANGE INTERVAL 1 DAY PRECEDING) FROM t",
		"SELECT CASE i WHEN 1 THEN 'it''s' ELSE string(at + INTERVAL '1-2' YEAR TO MONTH) END, try_cast(s AS DECIMAL(9, 2)), X'00', '\\0' FROM t",
		"SELECT * FROM (SELECT i, s, d FROM t) PIVOT (sum(d) FOR s IN ('a', 'b')) UNPIVOT (x FOR y IN (a, b)) LATERAL VIEW explode(array(1)) e AS z",
		"SELECT (SELECT max(i) FROM t u WHERE u.s = t.s), from_json(s, 'a INT'), date_format(at, 'yyyy'), round(d, -1) FROM t QUALIFY rank() OVER (ORDER BY i) = 1",
		"SELECT named_struct('a\"', 1), regexp_extract(s, '(a)', 1), split(s, ',')[0] FROM t, range(3) EXCEPT VALUES (struct(1), 'a', 'b')",
	} {
		f.Add(seed)
	}
	schema, err := syntax.ParseSchema("i INT, s STRING, d DECIMAL(9,2), at TIMESTAMP, a ARRAY<INT>, m MAP<STRING,INT>, r STRUCT<x: INT>, v VARIANT")
	if err != nil {
		f.Fatal(err)
	}
	missing := errs.BadValuef("There is none.")
	env := &analyze.Environment{
		Namespace: analyze.DefaultNamespace, Zone: time.UTC, Identity: func() (string, []string, error) { return "ana", nil, nil },
		OpenTable: func(name catalog.Name) (*analyze.Table, error) {
			return &analyze.Table{Name: name, Columns: schema.Fields}, nil
		},
		OpenFunction: func(catalog.Name) (*analyze.Stored, error) { return nil, missing },
		OpenPast:     func(*analyze.Table, catalog.Past) (*analyze.Table, error) { return nil, missing },
		OpenFiles:    func(string, map[string]string) (*analyze.Table, error) { return nil, missing },
	}
	f.Fuzz(func(t *testing.T, text string) {
		query, err := syntax.ParseQuery(syntax.Source(text))
		if fuzztest.Refused(t, err) {
			return
		}
		plan, err := analyze.Query(syntax.Source(text), query, env)
		if fuzztest.Refused(t, err) {
			return
		}
		analyze.NeededRows(plan)
		sql, err := Query(plan, func(*analyze.Table) Relation { return Relation{SQL: "t"} })
		if !fuzztest.Refused(t, err) && (!utf8.ValidString(sql) || strings.Contains(sql, "\x00") || !isOneWholeStatement(sql)) {
			t.Errorf("DuckDB would get %q", sql)
		}
	})
}

// isOneWholeStatement reports whether all quotes and parentheses close, with no semicolon or comment outside quotes.
func isOneWholeStatement(sql string) bool {
	depth := 0
	for i := 0; i < len(sql) && depth >= 0; i++ {
		switch char := sql[i]; {
		case char == '\'' || char == '"':
			length := strings.IndexByte(sql[i+1:], char)
			if i += length + 1; length < 0 {
				return false
			}
		case char == '(':
			depth++
		case char == ')':
			depth--
		case char == ';' || strings.HasPrefix(sql[i:], "--") || strings.HasPrefix(sql[i:], "/*"):
			return false
		}
	}
	return depth == 0
}
