package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tarn/internal/client"
	"tarn/openapi/sqlapi"
	"tarn/openapi/unityapi"
	"tarn/tests/harness"
)

func TestProtectedTablesHaveNoOtherWayIn(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admin, ana, ben := server.Admin, server.Admin.NewUser("ana"), server.Admin.NewUser("ben")
	folder := "file://" + server.Lake + "/people"
	writeLakeFile(t, server.Lake+"/people/part.csv", "1,secret\n")
	admin.SQL(fmt.Sprintf(`CREATE CATALOG main; CREATE SCHEMA main.default; CREATE EXTERNAL LOCATION lake URL 'file://%s';
		CREATE TABLE people (id INT, name STRING) USING CSV LOCATION '%s'; CREATE FUNCTION stars(v STRING) RETURN '***';
		GRANT USE CATALOG, USE SCHEMA, SELECT, EXTERNAL USE SCHEMA ON CATALOG main TO `+"`account users`"+`;
		GRANT READ FILES, EXTERNAL USE LOCATION ON EXTERNAL LOCATION lake TO ana;
		CREATE VIEW by_path AS SELECT * FROM read_files('%[2]s', format => 'csv', header => false);
		CREATE POLICY hide ON CATALOG main COLUMN MASK stars TO ana FOR TABLES MATCH COLUMNS has_tag('pii') AS c ON COLUMN c`, server.Lake, folder))
	var people unityapi.TableInfo
	admin.Call("GET", client.Unity+"/tables/main.default.people", nil, &people)
	credentials := map[string]map[string]string{
		"table": {"table_id": people.TableID, "operation": "READ"}, "path": {"url": folder, "operation": "PATH_READ"},
	}
	byPath := []string{"SELECT * FROM csv.`" + folder + "/part.csv`", "SELECT * FROM read_files('" + folder + "', format => 'csv')", "LIST '" + folder + "'"}
	stored := submitted(ana, "SELECT * FROM people")

	admin.SQL("ALTER TABLE people ALTER COLUMN name SET TAGS ('pii')")
	const refused = "is refused while a row filter or column mask on main.default.people binds ana"
	ana.Expect("SELECT * FROM people", "1 | ***")
	ana.Fails("SELECT * FROM by_path", "[INSUFFICIENT_PERMISSIONS]")
	ana.Fails("SELECT * FROM csv.`file://"+server.Lake+"`", "[LOCATION_OVERLAP]")
	ana.Refused("GET", stored, nil, http.StatusForbidden, "has changed since it ran")
	for _, query := range byPath {
		ana.Fails(query, refused)
		ben.SQL(query)
	}
	for kind, request := range credentials {
		ana.Refused("POST", client.Unity+"/temporary-"+kind+"-credentials", request, http.StatusForbidden, refused)
		ben.Call("POST", client.Unity+"/temporary-"+kind+"-credentials", request, nil)
	}
	explained, err := admin.CLI("access", "explain", "ana", "SELECT", "main.default.people")
	if want := "The mask of name is main.default.stars(name), from POLICY hide ON CATALOG main."; err != nil || !strings.Contains(explained, want) {
		t.Errorf("got %s, %v; want %s", explained, err, want)
	}

	admin.SQL("ALTER SCHEMA default OWNER TO ana")
	ana.Fails("DROP TABLE people", "only a manager of CATALOG main may")
	ana.Fails("DROP SCHEMA default CASCADE", "only a manager of CATALOG main may")

	// A line that cannot be read must not show what it holds.
	writeLakeFile(t, server.Lake+"/people/part.csv", "1,\"secret\n2,\xffsecret\"x\n")
	if rows, err := ana.Try("SELECT * FROM people"); strings.Contains(fmt.Sprint(rows, err), "secret") {
		t.Errorf("got %s, %v", rows, err)
	}
}

func writeLakeFile(t *testing.T, path, content string) {
	t.Helper()
	harness.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	harness.Must(t, os.WriteFile(path, []byte(content), 0o644))
}

// submitted runs a query, and returns the route of its result.
func submitted(user *harness.User, query string) string {
	var reply sqlapi.StatementResponse
	user.Call("POST", "/api/2.0/sql/statements", map[string]string{"statement": query, "wait_timeout": "50s"}, &reply)
	route := "/api/2.0/sql/statements/" + reply.StatementID
	user.Call("GET", route, nil, nil)
	return route
}

func TestViewsPassOnRevokesAndGuardrails(t *testing.T) {
	t.Parallel()
	admin := adminWithDefaultSchema(t)
	ana, ben := admin.NewUser("ana"), admin.NewUser("ben")
	admin.NewGroup("auditors", "ben")
	admin.SQL(`CREATE TABLE pay AS SELECT 1 AS amount; ALTER TABLE pay SET TAGS ('class' = 'secret'); GRANT SELECT ON TABLE pay TO ana;
		GRANT USE CATALOG, USE SCHEMA, CREATE TABLE ON CATALOG main TO ` + "`account users`")
	ana.SQL("CREATE VIEW report AS SELECT * FROM pay WHERE is_member('auditors'); GRANT SELECT ON VIEW report TO ben")

	withGuardrail(admin, `deny if { "auditors" in input.principal.groups; input.object.tags.class == "secret" }`, func() {
		ben.Fails("SELECT * FROM report", "refused to you by a guardrail")
		ana.Expect("SELECT count(*) FROM report", "0")
	})
	for _, change := range []func(){
		func() { admin.Call("DELETE", client.Tarn+"/groups/auditors/members/ben", nil, nil) },
		func() { ana.SQL("ALTER VIEW report AS SELECT * FROM pay WHERE false") },
		func() { admin.SQL("REVOKE SELECT ON TABLE pay FROM ana") },
	} {
		stored := submitted(ben, "SELECT * FROM report")
		change()
		ben.Refused("GET", stored, nil, http.StatusForbidden, "has changed since it ran")
	}
}

func TestBodiesKeepTheirTimeZone(t *testing.T) {
	t.Parallel()
	admin := adminWithDefaultSchema(t)
	admin.SQL(`CREATE TABLE events AS SELECT TIMESTAMP '2020-01-01 23:00:00' AS at; CREATE FUNCTION day_of(d DATE) RETURN d;
		CREATE FUNCTION in_2020(d DATE) RETURN d = DATE '2020-01-01'; ALTER TABLE events SET ROW FILTER in_2020 ON (at);
		SET TIME ZONE '+02:00'; CREATE VIEW hours AS SELECT hour(at) AS h FROM events`)
	admin.Expect("SET TIME ZONE '+05:00'; SELECT h, hour(at), day_of(at) FROM hours, events", "1 | 4 | 2020-01-02")
}

func TestTemporaryViews(t *testing.T) {
	t.Parallel()
	admin := adminWithDefaultSchema(t)
	const made = "CREATE TEMPORARY VIEW t AS SELECT 2 AS n; CREATE TEMP VIEW u (m) AS SELECT n + 1 FROM t; "
	admin.SQL("CREATE TABLE t AS SELECT 1 AS n; CREATE VIEW v AS SELECT * FROM t")
	admin.Expect(made+"SELECT * FROM t, u, default.t, v", "2 | 3 | 1 | 1")
	admin.Expect(made+"CREATE OR REPLACE TEMP VIEW t AS SELECT 5 AS n; SELECT * FROM u", "6")
	admin.Expect(made+"DROP VIEW t; SHOW VIEWS", "default | v | false | false\n | u | true | false")
	admin.Expect(made+"DESCRIBE u", "m | int | NULL")
	admin.Fails(made+"CREATE VIEW w AS SELECT * FROM u", "[INVALID_TEMP_OBJ_REFERENCE]")
	admin.Fails(made+"ALTER VIEW t AS SELECT m AS n FROM u", "[RECURSIVE_VIEW]")
	admin.Fails(made+"CREATE TEMP VIEW t AS SELECT 1", "[TEMP_TABLE_OR_VIEW_ALREADY_EXISTS]")
	admin.Fails(made+"ALTER TABLE t RENAME TO renamed", "[EXPECT_TABLE_NOT_VIEW")
	admin.Fails(made+"INSERT INTO t VALUES (7)", "[EXPECT_TABLE_NOT_VIEW")
	admin.Fails("SELECT * FROM u", "[TABLE_OR_VIEW_NOT_FOUND]")
}

func TestDefinitionsThatDoubleAreRefused(t *testing.T) {
	t.Parallel()
	admin := adminWithDefaultSchema(t)
	admin.SQL("CREATE VIEW v0 AS SELECT 1 AS n; CREATE FUNCTION f0(x INT) RETURN x; CREATE FUNCTION twice(x INT) RETURN x + x + (SELECT 1)")
	var views, functions strings.Builder
	for i := range 20 {
		fmt.Fprintf(&views, "CREATE VIEW v%d AS TABLE v%d UNION ALL TABLE v%[2]d;", i+1, i)
		fmt.Fprintf(&functions, "CREATE FUNCTION f%d(x INT) RETURN f%d(x) + f%[2]d(x);", i+1, i)
	}
	admin.Fails(views.String(), "[LIMIT_EXCEEDED]")
	admin.Fails(functions.String(), "[LIMIT_EXCEEDED]")
	admin.Fails("SELECT "+strings.Repeat("twice(", 60)+"1"+strings.Repeat(")", 60), "[LIMIT_EXCEEDED]")
}

// As cross products, these joins would not end.
func TestViewsJoinOnComputedKeys(t *testing.T) {
	t.Parallel()
	admin := adminWithDefaultSchema(t)
	admin.SQL("CREATE VIEW v AS SELECT id FROM range(300000)")
	admin.Expect("SELECT count(*) FROM v a JOIN v b ON a.id = b.id + 1 JOIN v c ON c.id - 1 = a.id WHERE c.id % 2 = 0", "149999")
	admin.Expect("SELECT count(*) FROM v a, v b, v c WHERE c.id = a.id + b.id AND a.id * 2 = b.id + 1", "100000")
	admin.Expect("SELECT count(*) FROM v a JOIN v b USING (id) WHERE EXISTS (SELECT 1 FROM v c WHERE c.id + 1 = a.id)", "299999")
	admin.Expect("SELECT count(*) FROM v a JOIN v b USING (id) WHERE a.id + 1 IN (SELECT id * 2 FROM v)", "150000")
	admin.Expect("SELECT sum((SELECT count(*) FROM v c WHERE c.id = a.id * 2)) FROM v a", "150000")
}

func TestAGroupThatAPolicyBindsCannotBeDeleted(t *testing.T) {
	t.Parallel()
	admin := adminWithDefaultSchema(t)
	admin.NewGroup("contractors")
	admin.SQL("CREATE FUNCTION never() RETURN false; CREATE POLICY shut ON CATALOG main ROW FILTER never TO contractors FOR TABLES")
	const route = client.Tarn + "/principals/groups/contractors"
	admin.Refused("DELETE", route, nil, http.StatusConflict, "GROUP_BOUND_BY_POLICY")
	admin.SQL("DROP POLICY shut ON CATALOG main")
	admin.Call("DELETE", route, nil, nil)
}
