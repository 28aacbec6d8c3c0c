//go:build long

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tarn/tests/harness"
)

func TestCountsDoNotTellOfHiddenRows(t *testing.T) {
	admin := servePipelines(t).Admin
	bob := admin.NewUser("bob")
	admin.SQL("CREATE TABLE c.raw.t AS SELECT * FROM VALUES (1), (2) AS t(id); CREATE FUNCTION c.raw.first(id INT) RETURN id = 1")
	p := newPipeline(t, admin, "counted", "CREATE MATERIALIZED VIEW m (CONSTRAINT small EXPECT (id < 2)) AS SELECT * FROM c.raw.t")
	update := p.start(refreshAll)
	p.await(update)
	admin.SQL("CREATE VIEW c.s.log AS SELECT * FROM event_log(TABLE(c.s.m)); GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO bob;" +
		"GRANT VIEW ON PIPELINE `" + p.id + "` TO bob")
	expect := func(u *harness.User, flows, events string) {
		t.Helper()
		if got := flowLines(p.as(u).await(update)); got != flows {
			t.Errorf("the flows are %q, want %q", got, flows)
		}
		for _, log := range []string{"c.s.log", "event_log(TABLE(c.s.m))"} {
			u.Expect("SELECT count(details:flow_progress.metrics), count(details:flow_progress.data_quality) FROM "+log, events)
		}
	}
	expect(bob, "m COMPLETED 2 small:1/2", "1 | 1")
	admin.SQL("ALTER TABLE c.s.m SET ROW FILTER c.raw.first ON (id)")
	expect(bob, "m COMPLETED 0", "0 | 0")
	signInAs(t, bob).get("/data/pipeline/"+p.id).shows(http.StatusOK, "counts hidden", "Hidden by a filter or mask")
	expect(admin, "m COMPLETED 2 small:1/2", "1 | 1")

	p.write("CREATE MATERIALIZED VIEW m AS SELECT CAST(concat('secret', id) AS INT) AS id FROM c.raw.t")
	p.fails("secret")
	const quoted = "SELECT count_if(error.exceptions[0].message LIKE '%secret%') > 0 FROM c.s.log"
	admin.Expect(quoted, "true")
	bob.Expect(quoted, "false")
}

func TestAManagerErasesWhatARefreshHasRemoved(t *testing.T) {
	admin := servePipelines(t).Admin
	bob := admin.NewUser("bob")
	admin.SQL(`CREATE TABLE c.raw.t AS SELECT * FROM VALUES (1), (2) AS t(id); CREATE MATERIALIZED VIEW c.s.m AS SELECT * FROM c.raw.t;
		DELETE FROM c.raw.t WHERE id = 2; REFRESH MATERIALIZED VIEW c.s.m; GRANT ALL PRIVILEGES ON CATALOG c TO bob`)
	for _, statement := range []string{"OPTIMIZE c.s.m FULL", "REORG TABLE c.s.m APPLY (PURGE)", "VACUUM c.s.m RETAIN 0 HOURS"} {
		bob.Fails(statement, "lacks MANAGE")
		admin.SQL(statement)
	}
	admin.Fails("SELECT * FROM c.s.m VERSION AS OF 0", "DELTA_VERSION_VACUUMED")
	admin.SQL("INSERT INTO c.raw.t VALUES (3); REFRESH MATERIALIZED VIEW c.s.m")
	admin.Expect("SELECT sum(id) FROM c.s.m", "4")
}

func TestASingleStatementKeepsItsParameters(t *testing.T) {
	t.Parallel()
	l := serveLakeFiles(t)
	l.write("in/a.json", `{"id":1}`)
	const awkward = `it's \' :n`
	l.Admin.Call("POST", "/api/2.0/sql/statements", map[string]any{
		"warehouse_id": "any", "wait_timeout": "50s",
		"statement": "CREATE STREAMING TABLE IDENTIFIER('main.default.' || :name) AS SELECT id + :n, :note FROM STREAM read_files(:lake || concat('/', 'in'))",
		"parameters": []map[string]string{
			{"name": "name", "value": "t"}, {"name": "n", "value": "10", "type": "INT"}, {"name": "note", "value": awkward}, {"name": "lake", "value": l.Lake},
		},
	}, nil)
	l.write("in/b.json", `{"id":2}`)
	l.sql("REFRESH STREAMING TABLE main.default.t")
	l.expect("SELECT * FROM main.default.t ORDER BY 1", "11 | "+awkward, "12 | "+awkward)
}

func TestLaterFilesSurpriseAStream(t *testing.T) {
	t.Parallel()
	l := serveLakeFiles(t)
	refresh := func(name string) string { return "REFRESH STREAMING TABLE main.default." + name }
	declare := func(name, options string) string {
		return "CREATE STREAMING TABLE main.default." + name + " AS SELECT * FROM STREAM read_files('$LAKE/" + name + "'" + options + ")"
	}

	l.fails(declare("c", ", schema => 'zip INT'"), "PATH_NOT_FOUND")
	l.write("c/day=1/a.csv", "zip,n\n12345,1\n")
	l.sql(declare("c", ", schemaHints => 'n INT', maxCharsPerColumn => -1"))
	l.write("c/day=2/b.csv", "zip,n\n01234,02\n0,3\n")
	l.sql(refresh("c"))
	l.expect("SELECT zip, n, _rescued_data:zip FROM main.default.c ORDER BY n", "12345 | 1 | NULL", "NULL | 2 | 01234", "0 | 3 | NULL")
	l.write("c/day=x/c.csv", "zip,n\n1,4\n")
	l.fails(refresh("c"), `day=x/c.csv gives "x" for the column day`)
	l.write("c/day=2/book.xlsx", "PK\x03\x04")
	l.fails(refresh("c"), "book.xlsx is packed as .xlsx")
	harness.Must(t, os.RemoveAll(filepath.Join(l.Lake, "c")))
	l.sql(refresh("c"))
	l.expect("SELECT count(*) FROM main.default.c", "3")

	l.parquet("p/a.parquet", "id INT", `[{"id":1}]`)
	l.sql(declare("p", ", format => 'parquet', header => true"))
	l.parquet("p/b.parquet", "id BIGINT", `[{"id":2},{"id":3000000000}]`)
	l.sql(refresh("p"))
	l.expect("SELECT id, _rescued_data IS NULL, _rescued_data:id FROM main.default.p ORDER BY 1", "NULL | false | 3000000000", "1 | true | NULL", "2 | true | NULL")
}

func TestAnUpdateTellsOfEveryFailure(t *testing.T) {
	file := harness.TempFile(t, "broken.sql", `CREATE MATERIALIZED VIEW a AS SELECT 1 / 0 AS x; CREATE MATERIALIZED VIEW after AS SELECT * FROM a;
		CREATE MATERIALIZED VIEW b AS SELECT * FROM c.raw.missing`)
	_, err := servePipelines(t).Admin.CLI("pipeline", "run", file, "--target", "c.s")
	told := fmt.Sprint(err)
	if strings.Count(told, "tarn: ") != 2 || !strings.Contains(told, "tarn: [DIVIDE_BY_ZERO]") || !strings.Contains(told, "tarn: [TABLE_OR_VIEW_NOT_FOUND]") {
		t.Errorf("the update ended with %s", told)
	}
}
