package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"tarn/internal/client"
	"tarn/openapi/sqlapi"
	"tarn/tests/harness"
)

func TestQueryHistory(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admin, ana, ben := server.Admin, server.Admin.NewUser("ana"), server.Admin.NewUser("ben")
	admin.SQL(`CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t AS SELECT reverse('etavirp') AS s;
		GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ana`)
	ana.SQL("SELECT 'a\x00' FROM range(3)")
	ana.Fails("SELECT CAST(s AS INT) FROM c.s.t", "private")
	ana.Fails("SELECT CAST('hunter2' AS INT) AS password", "hunter2")
	ana.Fails("CREATE CONNECTION x OPTIONS (pasword hunter2)", "[")
	ana.Fails("SELECT 1 'hunter2'", "hunter2")

	const history = `SELECT statement_type, execution_status, produced_rows, statement_text, left(error_message, 40) FROM system.query.history
		WHERE executed_by = 'ana' AND statement_text NOT LIKE '%history%' AND statement_type <> 'CREATE' ORDER BY start_time`
	const classesOnly = "SELECT | FINISHED | 3 | SELECT 'a\x00' FROM range(3) | NULL\n" +
		"SELECT | FAILED | 0 | SELECT CAST(s AS INT) FROM c.s.t | [CAST_INVALID_INPUT]\n" +
		"SELECT | FAILED | 0 | SELECT CAST(<REDACTED> AS INT) AS password | [CAST_INVALID_INPUT]\n" +
		"SELECT | FAILED | 0 | SELECT <REDACTED> <REDACTED> | [PARSE_SYNTAX_ERROR]"
	admin.Expect(history, classesOnly)
	ana.Expect(history, strings.Replace(classesOnly, "[CAST_INVALID_INPUT]", "[CAST_INVALID_INPUT] The value 'private'", 1))
	admin.SQL("REVOKE SELECT ON CATALOG c FROM ana")
	ana.Expect(history, classesOnly)
	ben.Expect("SELECT count(*) FROM system.query.history WHERE executed_by <> 'ben'", "0")
	ben.Fails("SELECT * FROM system.access.audit", "[TABLE_OR_VIEW_NOT_FOUND]")
	ben.Fails("DROP TABLE system.query.history", "[INSUFFICIENT_PERMISSIONS]")
	if stored := inDatabase(t, server, "SELECT string_agg(document::text, '') FROM query_history"); strings.Contains(stored, "hunter2") ||
		strings.Contains(stored, "private") || !strings.Contains(stored, "CREATE") {
		t.Errorf("Postgres holds %s", stored)
	}

	// What ana has read as an admin is closed to her once she is none.
	membership := client.Path(client.Tarn, "groups", "metastore admins", "members", "ana")
	admin.Call("PUT", membership, nil, nil)
	path := expectOutcome(t, ana, sqlapi.StatementRequest{Statement: "SELECT count(DISTINCT executed_by) FROM system.query.history"}, `[["3"]]`)
	admin.Call("DELETE", membership, nil, nil)
	ana.Refused("GET", path, nil, http.StatusForbidden, "your groups")

	var all, page sqlapi.QueryList
	ben.Call("GET", "/api/2.0/sql/history/queries?filter_by.statuses=FAILED", nil, &all)
	ben.Call("GET", "/api/2.0/sql/history/queries?max_results=1", nil, &page)
	ben.Call("GET", "/api/2.0/sql/history/queries?max_results=1&page_token="+page.NextPageToken, nil, &page)
	if len(all.Res) != 2 || all.HasNextPage || page.Res[0].QueryID != all.Res[1].QueryID || !page.HasNextPage {
		t.Errorf("ben's failures are %+v, and his second page is %+v", all, page)
	}
}

func TestWhatHasExpiredIsSwept(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--query-history-retention", "24h")
	admin, results := server.Admin, filepath.Join(server.Storage, "results")
	large := sqlapi.StatementRequest{Statement: "SELECT repeat('x', 1000) FROM range(1000)", Disposition: "EXTERNAL_LINKS"}
	old := expectOutcome(t, admin, large, "SUCCEEDED")
	admin.Call("POST", sessionsPath, struct{}{}, nil)
	inDatabase(t, server, `WITH a AS (UPDATE statements SET expires_at = now()), b AS (UPDATE sql_sessions SET expires_at = now())
		UPDATE query_history SET start_time = now() - interval '25 hours' RETURNING ''`)
	admin.Refused("GET", old, nil, http.StatusNotFound, "has expired")
	_, recent := finishStatement(t, admin, large)

	inDatabase(t, server, `INSERT INTO river_job (kind, args, max_attempts) VALUES ('sweep_statements', '{}', 1) RETURNING ''`)
	harness.Eventually(t, "only the recent statement, with its history and its file, is left", func() bool {
		folders, err := filepath.Glob(filepath.Join(results, "*"))
		return err == nil && len(folders) == 1 && inDatabase(t, server, `SELECT concat_ws(' ',
			(SELECT count(*) FROM statements), (SELECT count(*) FROM query_history), (SELECT count(*) FROM sql_sessions))`) == "1 1 0"
	})
	followLink(t, server.Process, recent.Result)
}
