package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"tarn/internal/client"
	"tarn/openapi/sqlapi"
	"tarn/tests/harness"
)

const sessionsPath = "/api/2.0/sql/sessions"

// finishStatement submits a statement, and follows it to its end.
func finishStatement(t *testing.T, user *harness.User, request sqlapi.StatementRequest) (string, sqlapi.StatementResponse) {
	t.Helper()
	path, reply := submitStatement(user, request)
	if reply.Status.State == "RUNNING" {
		reply = awaitStatement(t, user, path)
	}
	return path, reply
}

// outcomeOf is a statement's inline rows, its error, or else its state.
func outcomeOf(reply sqlapi.StatementResponse) string {
	switch {
	case reply.Status.Error != nil:
		return reply.Status.Error.ErrorCode + " " + reply.Status.Error.Message
	case reply.Result != nil && reply.Result.DataArray != nil:
		return string(reply.Result.DataArray)
	}
	return reply.Status.State
}

func expectOutcome(t *testing.T, user *harness.User, request sqlapi.StatementRequest, start string) (path string) {
	t.Helper()
	path, reply := finishStatement(t, user, request)
	if got := outcomeOf(reply); !strings.HasPrefix(got, start) {
		t.Errorf("%s: got %.300s, want %s", request.Statement, got, start)
	}
	return path
}

func linkPath(t *testing.T, data *sqlapi.ResultData) string {
	t.Helper()
	link, err := url.Parse(data.ExternalLinks[0].ExternalLink)
	harness.Must(t, err)
	return link.RequestURI()
}

func followLink(t *testing.T, p *harness.Process, data *sqlapi.ResultData) string {
	t.Helper()
	response, err := (&client.Client{URL: p.URL}).Send(t.Context(), "GET", linkPath(t, data), nil)
	harness.Must(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	harness.Must(t, err)
	return string(content)
}

// inDatabase runs SQL on the server's Postgres, and returns its first value.
func inDatabase(t *testing.T, server *harness.Server, sql string) (value string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), server.Database)
	harness.Must(t, err)
	defer conn.Close(t.Context())
	rows, _ := conn.Query(t.Context(), sql)
	_, err = pgx.ForEachRow(rows, []any{&value}, func() error { return nil })
	harness.Must(t, err)
	return value
}

func TestAnyReplicaServesSessionsAndStatements(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	second := server.Replica(t)
	admin, ana := server.Admin, server.Admin.NewUser("ana")
	there := ana.At(second)
	admin.SQL(oneTable + "; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ana")

	t.Run("sessions", func(t *testing.T) {
		var session sqlapi.SessionResponse
		ana.Call("POST", sessionsPath, sqlapi.SessionRequest{Catalog: "c", SessionConfs: map[string]string{"TIMEZONE": "Asia/Tokyo"}}, &session)
		in := func(sql string) sqlapi.StatementRequest {
			return sqlapi.StatementRequest{Statement: sql, SessionID: session.SessionID}
		}
		expectOutcome(t, there, in("USE s"), "SUCCEEDED")
		expectOutcome(t, there, in("CREATE TEMP VIEW v AS SELECT * FROM t"), "SUCCEEDED")
		expectOutcome(t, ana, in("SELECT sum(id), current_timezone() FROM v"), `[["3","Asia/Tokyo"]]`)
		morning := in("SELECT :t")
		morning.Parameters = []sqlapi.StatementParameter{{Name: "t", Type: "TIMESTAMP", Value: new("2024-01-01 09:00:00")}}
		expectOutcome(t, there, morning, `[["2024-01-01T00:00:00.000000Z"]]`)
		expectOutcome(t, ana, in("SET statement_timeout = 1"), "SUCCEEDED")
		expectOutcome(t, there, in(endlessQuery), "DEADLINE_EXCEEDED [QUERY_EXECUTION_TIMEOUT_EXCEEDED]")

		path := client.Path(sessionsPath, session.SessionID)
		admin.Refused("POST", statementsPath, in("SELECT 1"), http.StatusNotFound, "[SESSION_NOT_FOUND]")
		admin.Refused("DELETE", path, nil, http.StatusNotFound, "[SESSION_NOT_FOUND]")
		there.Call("DELETE", path, nil, nil)
		ana.Refused("POST", statementsPath, in("SELECT 1"), http.StatusNotFound, "[SESSION_NOT_FOUND]")
		ana.Refused("DELETE", sessionsPath+"/x", nil, http.StatusNotFound, "[SESSION_NOT_FOUND]")
		ana.Refused("POST", sessionsPath, sqlapi.SessionRequest{SessionConfs: map[string]string{"x": "1"}}, http.StatusBadRequest, "[CONFIG_NOT_AVAILABLE]")
		for _, sql := range []string{"USE c.s", "SET TIME ZONE '+01:00'", "CREATE TEMP VIEW v AS SELECT 1"} {
			expectOutcome(t, ana, sqlapi.StatementRequest{Statement: sql}, "BAD_REQUEST [SESSION_REQUIRED]")
		}
	})

	t.Run("inline results", func(t *testing.T) {
		for _, sql := range []string{
			"SELECT id, parse_json('1') AS v, array(NULL) AS a FROM c.s.t", "SELECT repeat('x', 1000) FROM range(1000)", "SELECT 1 WHERE false", "SELECT 1 / 0",
		} {
			path, made := finishStatement(t, ana, sqlapi.StatementRequest{Statement: sql})
			found := awaitStatement(t, there, path)
			if outcomeOf(found) != outcomeOf(made) || made.Manifest != nil && !slices.Equal(found.Manifest.Schema.Columns, made.Manifest.Schema.Columns) {
				t.Errorf("%s gave %.100s, and later %.100s", sql, outcomeOf(made), outcomeOf(found))
			}
			there.Call("DELETE", path, nil, nil)
			if state := awaitStatement(t, ana, path).Status.State; state != "CLOSED" {
				t.Errorf("a closed statement is %s", state)
			}
		}
	})

	t.Run("links", func(t *testing.T) {
		const word, rows = "confidential", 12_000
		path, reply := finishStatement(t, ana, sqlapi.StatementRequest{
			Statement:   "SELECT repeat('confi' || 'dential', 70) AS s FROM c.s.t, range(6000)",
			Disposition: "EXTERNAL_LINKS", Format: "CSV",
		})
		var last sqlapi.ResultData
		there.Call("GET", path+"/result/chunks/1", nil, &last)
		if got := followLink(t, second, reply.Result) + followLink(t, server.Process, &last); got != "s\n"+strings.Repeat(strings.Repeat(word, 70)+"\n", rows) {
			t.Errorf("the chunks hold %d bytes: %.100s", len(got), got)
		}
		files := harness.Files(t, filepath.Join(server.Storage, "results"), "")
		for _, file := range files {
			if content, err := os.ReadFile(file); err != nil || len(files) != 2 || bytes.Contains(content, []byte(word)) {
				t.Errorf("%s, one of %d, is not sealed: %v", file, len(files), err)
			}
		}
		other := expectOutcome(t, ana, sqlapi.StatementRequest{Statement: "SELECT 1", Disposition: "EXTERNAL_LINKS"}, "SUCCEEDED")
		anyone := there.WithToken("")
		anyone.Refused("GET", strings.Replace(linkPath(t, reply.Result), path, other, 1), nil, http.StatusNotFound, "[STATEMENT_NOT_FOUND]")
		admin.At(second).Refused("GET", path, nil, http.StatusNotFound, "is not yours")
		admin.At(second).Refused("DELETE", path, nil, http.StatusNotFound, "is not yours")

		admin.SQL("GRANT CREATE TABLE ON SCHEMA c.s TO ana")
		view := expectOutcome(t, ana, sqlapi.StatementRequest{Statement: "CREATE VIEW c.s.v AS SELECT * FROM c.s.t"}, "SUCCEEDED")
		admin.SQL("REVOKE SELECT ON CATALOG c FROM ana")
		there.Call("GET", view, nil, nil) // it has no rows to withhold
		anyone.Refused("GET", linkPath(t, &last), nil, http.StatusNotFound, "c.s.t")
		there.Call("DELETE", path, nil, nil)
		if left := harness.Files(t, filepath.Join(server.Storage, "results"), ""); left != nil {
			t.Errorf("closing left %v", left)
		}
	})

	t.Run("running statements", func(t *testing.T) {
		endless := sqlapi.StatementRequest{Statement: endlessQuery, WaitTimeout: "0s"}
		expect := func(path, outcome, status string) {
			t.Helper()
			var reply sqlapi.StatementResponse
			if ana.Call("GET", path, nil, &reply); !strings.HasPrefix(outcomeOf(reply), outcome) {
				t.Errorf("got %s, want %s", outcomeOf(reply), outcome)
			}
			ana.Expect("SELECT execution_status FROM system.query.history WHERE statement_id = '"+reply.StatementID+"'", status)
		}
		path, _ := submitStatement(there, endless)
		expect(path, "RUNNING", "RUNNING")
		const lease = "SELECT max(lease_ends)::text FROM statements"
		first := inDatabase(t, server, lease)
		harness.Eventually(t, "the lease is renewed", func() bool { return inDatabase(t, server, lease) != first })
		ana.Call("POST", path+"/cancel", nil, nil)
		expect(path, "CANCELED", "CANCELED")

		// A replica that was only frozen gives the statement up.
		const lapse = "UPDATE statements SET lease_ends = lease_ends - interval '1 minute' RETURNING ''"
		path, _ = submitStatement(there, endless)
		inDatabase(t, server, lapse)
		harness.Eventually(t, "the statement is stopped", func() bool { return inDatabase(t, server, "SELECT count(lease_ends)::text FROM statements") == "0" })
		expect(path, "UNKNOWN [REPLICA_LOST]", "FAILED")

		path, _ = submitStatement(there, endless)
		harness.Must(t, second.Stop(syscall.SIGTERM))
		expect(path, "TEMPORARILY_UNAVAILABLE [SERVER_STOPPED]", "FAILED")

		harness.Must(t, second.Start(t.Context()))
		path, _ = submitStatement(there, endless)
		_ = second.Stop(syscall.SIGKILL)
		inDatabase(t, server, lapse)
		expect(path, "UNKNOWN [REPLICA_LOST]", "FAILED")
	})
}

func TestResultLimitsAndFormats(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admin := server.Admin
	for limit, want := range map[int64]string{1: "SUCCEEDED", 12: `[["0"]]`, 13: `[["0"],["1"]]`, 19: `[["0"],["1"],["2"]]`} {
		_, reply := finishStatement(t, admin, sqlapi.StatementRequest{Statement: "SELECT id FROM range(3) ORDER BY id", ByteLimit: limit})
		if outcomeOf(reply) != want || reply.Manifest.Truncated != (limit < 19) {
			t.Errorf("within %d bytes: %s, %+v", limit, outcomeOf(reply), reply.Manifest)
		}
	}
	_, reply := finishStatement(t, admin, sqlapi.StatementRequest{
		Statement: "SELECT id FROM range(1000000)", ByteLimit: 80_000, Disposition: "EXTERNAL_LINKS", Format: "ARROW_STREAM",
	})
	if m := reply.Manifest; !m.Truncated || m.TotalRowCount < 5000 || m.TotalRowCount > 10_000 {
		t.Errorf("Arrow within 80,000 bytes: %+v", m)
	}
	_, reply = finishStatement(t, admin, sqlapi.StatementRequest{
		Statement: "SELECT NULL AS `a,b`, 'null' AS c, '' AS d, 'x\"\\n' AS e, array(1) AS f", Disposition: "EXTERNAL_LINKS", Format: "CSV",
	})
	if got := followLink(t, server.Process, reply.Result); got != "\"a,b\",c,d,e,f\nnull,\"null\",\"\",\"x\"\"\n\",\"[\"\"1\"\"]\"\n" {
		t.Errorf("CSV: %q", got)
	}
	expectOutcome(t, admin, sqlapi.StatementRequest{
		Statement: "SELECT ? + 1, ?", Parameters: []sqlapi.StatementParameter{{Value: new("1"), Type: "INT"}, {}},
	}, `[["2",null]]`)
	tooManyTags := make([]sqlapi.QueryTag, 21)
	for i := range tooManyTags {
		tooManyTags[i].Key = strings.Repeat("k", i+1)
	}
	for text, request := range map[string]sqlapi.StatementRequest{
		"given twice": {Parameters: []sqlapi.StatementParameter{{Name: "a"}, {Name: "a"}}},
		"or none":     {Parameters: []sqlapi.StatementParameter{{Name: "a"}, {}}},
		"format":      {Format: "CSV"},
		"negative":    {ByteLimit: -1},
		"Run USE":     {SessionID: "x", Schema: "s"},
		"query_tags":  {QueryTags: tooManyTags},
	} {
		admin.Refused("POST", statementsPath, request, http.StatusBadRequest, text)
	}
}
