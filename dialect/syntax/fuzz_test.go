package syntax

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"tarn/catalog/datatype"
	"tarn/internal/fuzztest"
)

const seedStatements = `WITH RECURSIVE t(n) AS (VALUES 1 UNION ALL SELECT n + 1 FROM t WHERE n < 3) SELECT * EXCEPT (n) FROM t LIMIT 1 OFFSET 2;
	SELECT a:b[0].c::INT, X'1F', r'\d', 'é\u00e9' "b", -1.5e3BD, INTERVAL '1 2' DAY TO HOUR /* a /* b */ */ FROM t@v3 TABLESAMPLE (1 PERCENT) -- c
	;SELECT sum(a) FILTER (WHERE b) OVER (PARTITION BY c ORDER BY d ROWS 1 PRECEDING), :p, ? FROM IDENTIFIER('a.' 'b') GROUP BY CUBE (a, (b, c));
	CREATE OR REPLACE TABLE c.s.t (a INT NOT NULL DEFAULT 1 COMMENT 'x', b ARRAY<STRUCT<c: DECIMAL(9,2)>>, PRIMARY KEY (a)) PARTITIONED BY (a) TBLPROPERTIES ('k' = 'v');
	MERGE INTO t USING s ON t.a = s.a WHEN MATCHED AND b THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT (a) VALUES (1);
	INSERT OVERWRITE t PARTITION (a = 1) SELECT * FROM s PIVOT (max(a) FOR b IN (1 AS x)) LATERAL VIEW explode(c) e AS d;
	CREATE FUNCTION f(a INT DEFAULT 1) RETURNS TABLE (b INT) RETURN SELECT a;
	ALTER TABLE t ALTER COLUMN a SET MASK f USING COLUMNS (b);
	GRANT SELECT, USE SCHEMA ON SCHEMA s TO ` + "`a b`" + `;
	COPY INTO t FROM '/a' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true');
	CREATE CONNECTION c TYPE postgresql OPTIONS (host 'h', password 'hunter2');
	CREATE OR REFRESH STREAMING TABLE t (CONSTRAINT c EXPECT (a > 0) ON VIOLATION DROP ROW) AS SELECT * FROM STREAM s;
	ALTER SHARE s ADD TABLE t PARTITION (a = CURRENT_RECIPIENT('b')) AS x.y;
	OPTIMIZE t WHERE a = 1 ZORDER BY (b); DESCRIBE HISTORY t; SHOW TABLES IN s LIKE 'a*'; SET TIME ZONE 'UTC'; EXPLAIN DELETE FROM t`

func FuzzStatement(f *testing.F) {
	seeds, _ := Split(seedStatements)
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		defer fuzztest.Bounded(t, len(sql))()
		tree, err := Parse(Source(sql))
		pieces, _ := Split(sql)
		if shown, hidden := Redact(sql, err == nil); !hidden && len(sql) <= MaxRecorded && shown != sql {
			t.Errorf("the history shows %q, and does not say that it hid anything", shown)
		}
		if fuzztest.Refused(t, err) {
			return
		}
		if len(pieces) != 1 {
			t.Errorf("one statement splits into %q", pieces)
		}
		if again, err := Parse(Source(sql + "\n;")); err != nil || reflect.TypeOf(again) != reflect.TypeOf(tree) {
			t.Errorf("with a semicolon, a %T becomes a %T: %v", tree, again, err)
		}
	})
}

func FuzzType(f *testing.F) {
	for _, seed := range []string{
		"DECIMAL(10, 2)", "map<string, array<char(3)>>", "STRUCT<`a b`: INT NOT NULL COMMENT 'c', d INTERVAL DAY TO SECOND>", `"decimal(3,1)"`,
		`{"type":"struct","fields":[{"name":"a","type":{"type":"array","elementType":"date"},"nullable":false,"metadata":{"comment":"c"}}]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		defer fuzztest.Bounded(t, len(text))()
		parsed, err := ParseType(text)
		if fuzztest.Refused(t, err) && json.Unmarshal([]byte(text), &parsed) != nil {
			return
		}
		// Other engines write structs without fields, which Tarn's SQL does not.
		if again, err := ParseType(parsed.String()); (err != nil || !again.Equal(parsed)) && !strings.Contains(parsed.String(), "struct<>") {
			t.Errorf("%s comes back from SQL as %s: %v", parsed, again, err)
		}
		var again datatype.Type
		if stored, err := json.Marshal(parsed); err == nil && (json.Unmarshal(stored, &again) != nil || !again.Unconstrained().Equal(parsed.Unconstrained())) {
			t.Errorf("%s comes back from %s as %s", parsed, stored, again)
		}
	})
}

func TestGroupingSetsCountAsSpelledOut(t *testing.T) {
	wide := "(" + strings.Repeat("a, ", 5000) + "a)"
	for _, keys := range []string{"CUBE (" + wide + strings.Repeat(", b", 11) + ")", "CUBE (b" + strings.Repeat(", b", 11) + "), " + wide} {
		if _, err := Parse(Source("SELECT 1 GROUP BY " + keys)); err == nil || !strings.Contains(err.Error(), "LIMIT_EXCEEDED") {
			t.Errorf("%.20s: %v", keys, err)
		}
	}
}
