package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"tarn/tests/harness"
)

// Large files are patched, and those of a table with deletion vectors never are, so the second is a model of the first.
func TestPatchedTablesMatchThinnedOnes(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t)
	const rows = `SELECT id, id % 2 AS part, CAST(id % 7 AS SMALLINT) AS small, if(id % 5 = 0, NULL, id * 1.5D) AS real, id % 3 = 0 AS flag,
		CAST(id - 9000 AS DECIMAL(9,2)) AS narrow, CAST(9000 - id AS DECIMAL(30,4)) AS wide, date_add(DATE '2020-01-01', CAST(id % 900 AS INT)) AS day,
		timestamp_micros(id * 1001) AS moment, 'note ' || id AS note, 'kind ' || id % 40 AS kind, named_struct('x', nullif(id % 9, 0)) AS nested
		FROM range`
	s.Admin.SQL("CREATE CATALOG c; CREATE SCHEMA c.s")
	both := func(statement string) {
		var results [2]string
		for i, table := range []string{"c.s.patched", "c.s.thinned"} {
			results[i] = s.Admin.SQL(strings.ReplaceAll(statement, "$t", table))
		}
		if results[0] != results[1] {
			t.Fatalf("%s\n got %s\nwant %s", statement, results[0], results[1])
		}
	}
	both("CREATE TABLE $t PARTITIONED BY (part) TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS " + rows + "(26000)")
	s.Admin.SQL("ALTER TABLE c.s.thinned SET TBLPROPERTIES ('delta.enableDeletionVectors' = true)")
	random := rand.New(rand.NewPCG(5, 5))
	for _, statement := range []string{
		"DELETE FROM $t WHERE id < 30 OR id > 25990",
		"UPDATE $t SET real = -id, kind = 'new ' || id % 3, flag = NULL WHERE id % 97 = $n",
		"UPDATE $t SET wide = wide * 1000, narrow = NULL, day = DATE '1901-01-01', moment = timestamp_micros(-id) WHERE id % 89 = $n",
		"MERGE INTO $t t USING (SELECT id FROM range($n, 26000, 101)) s ON t.id = s.id WHEN MATCHED AND t.flag THEN DELETE " +
			"WHEN MATCHED AND small < 3 THEN UPDATE SET note = NULL WHEN MATCHED THEN UPDATE SET small = -1, real = double('NaN')",
		"ALTER TABLE $t ADD CONSTRAINT known CHECK (id + small >= 0); UPDATE $t SET small = small + 50 WHERE id % 83 = $n",
		"DELETE FROM $t WHERE kind = 'kind $n'",
	} {
		both(strings.ReplaceAll(statement, "$n", fmt.Sprint(random.IntN(40))))
		both("SELECT count(*), bit_xor(xxhash64(to_json(struct(*)))) FROM $t")
		both(`SELECT (SELECT count(*) FROM $t WHERE real < 0), (SELECT count(*) FROM $t WHERE real > 1e9), (SELECT count(*) FROM $t WHERE flag IS NULL),
			(SELECT count(*) FROM $t WHERE day < DATE '1950-01-01'), (SELECT count(*) FROM $t WHERE moment < timestamp_micros(0)),
			(SELECT count(*) FROM $t WHERE kind > 'l'), (SELECT count(*) FROM $t WHERE wide < -100000), (SELECT sum(wide * wide) FROM $t WHERE small > 9)`)
	}
	// DuckDB would merge a partition's two files as it wrote them anew.
	both("INSERT INTO $t " + rows + "(30000, 52000); UPDATE $t SET kind = 'last' WHERE id % 1001 = 0")
	if files := strings.Split(s.Admin.SQL("DESCRIBE DETAIL c.s.patched"), " | ")[8]; files != "4" {
		t.Errorf("the table has %s files", files)
	}
	s.Admin.Fails("UPDATE c.s.patched SET small = -1000 WHERE id BETWEEN 100 AND 110", "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES")
}

func TestMergeOpensOnlyFilesInItsSourcesRange(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t)
	s.Admin.SQL(`CREATE CATALOG c; CREATE SCHEMA c.s;
		CREATE TABLE c.s.t PARTITIONED BY (part) AS SELECT id, id div 10 AS part, 'name ' || (1000 + id) AS name, 0 AS hits FROM range(400)`)
	for _, path := range harness.Files(t, s.Storage, ".parquet") {
		content, err := os.ReadFile(path)
		harness.Must(t, err)
		if bytes.Contains(content, []byte("name 1399")) { // a statement that opens it fails
			harness.Must(t, os.WriteFile(path, []byte("damaged"), 0o600))
		}
	}
	const count = " WHEN MATCHED THEN UPDATE SET hits = hits + 1"
	for _, c := range [][2]string{
		{"(VALUES (9), (25), (NULL), (-4)) s(id) ON t.id = s.id" + count + " WHEN NOT MATCHED THEN INSERT (id, part) VALUES (s.id, 0)", "4 | 2 | 0 | 2"},
		{"(VALUES ('name 1010', 1), ('name 1019', 2)) s(name, part) ON s.name = t.name AND t.part = s.part" + count, "1 | 1 | 0 | 0"},
		{"(SELECT id + 1 AS id FROM c.s.t WHERE part = 3) s ON t.id = s.id" + count, "10 | 10 | 0 | 0"},
		{"(SELECT id FROM range(5) WHERE id > 9) s ON t.id = s.id" + count + " WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)", "0 | 0 | 0 | 0"},
	} {
		s.Admin.Expect("MERGE INTO c.s.t t USING "+c[0], c[1])
	}
	s.Admin.Expect("SELECT sum(hits), count(*) FROM c.s.t WHERE part < 39", "13 | 392")
	s.Admin.Fails("MERGE INTO c.s.t t USING (VALUES (9)) s(id) ON t.id = s.id WHEN NOT MATCHED BY SOURCE AND hits > 0 THEN DELETE", "FAILED_READ_FILE")
}
