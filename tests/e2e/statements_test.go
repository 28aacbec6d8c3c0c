package e2e

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"tarn/internal/client"
	"tarn/openapi/sqlapi"
	"tarn/openapi/tarnapi"
	"tarn/tests/harness"
)

const (
	statementsPath = "/api/2.0/sql/statements"
	endlessQuery   = "SELECT max(a.id * b.id) AS n FROM range(3000000) a, range(3000000) b"
)

func submitStatement(user *harness.User, request sqlapi.StatementRequest) (path string, reply sqlapi.StatementResponse) {
	user.Call("POST", statementsPath, request, &reply)
	return client.Path(statementsPath, reply.StatementID), reply
}

func awaitStatement(t *testing.T, user *harness.User, path string) (reply sqlapi.StatementResponse) {
	t.Helper()
	harness.Eventually(t, "the statement ends", func() bool {
		user.Call("GET", path, nil, &reply)
		return reply.Status.State != "RUNNING"
	})
	return reply
}

// awaitWrites waits until the server has n writes under way.
func awaitWrites(t *testing.T, server *harness.Server, n int) {
	t.Helper()
	harness.Eventually(t, "the writes start or end", func() bool {
		dirs, err := filepath.Glob(filepath.Join(server.DataDir, "scratch", "work", "write-*"))
		return err == nil && len(dirs) == n
	})
}

func TestResultsAreTheAuthorsAlone(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admin, ana := server.Admin, server.Admin.NewUser("ana")
	admin.SQL(oneTable + "; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ana")
	var token tarnapi.Token
	admin.Call("POST", client.Tarn+"/tokens", tarnapi.NewToken{Principal: "ana"}, &token)
	path, reply := submitStatement(ana.WithToken(token.Secret),
		sqlapi.StatementRequest{Statement: "SELECT * FROM c.s.t", Disposition: "EXTERNAL_LINKS", WaitTimeout: "50s"})
	link, anyone := strings.TrimPrefix(reply.Result.ExternalLinks[0].ExternalLink, server.URL), ana.WithToken("")

	for _, path := range []string{path, path + "/result/chunks/0"} {
		ana.Call("GET", path, nil, nil)
		admin.Refused("GET", path, nil, http.StatusNotFound, "is not yours")
	}
	admin.Refused("POST", path+"/cancel", nil, http.StatusNotFound, "is not yours")
	ana.Refused("GET", path+"/result/chunks/1", nil, http.StatusNotFound, "no chunk 1")
	anyone.Call("GET", link, nil, nil)
	anyone.Refused("GET", link+"x", nil, http.StatusNotFound, "")

	admin.SQL("REVOKE SELECT ON CATALOG c FROM ana")
	ana.Refused("GET", path, nil, http.StatusNotFound, "c.s.t")
	ana.Refused("GET", path+"/result/chunks/0", nil, http.StatusNotFound, "c.s.t")
	anyone.Refused("GET", link, nil, http.StatusNotFound, "c.s.t")

	admin.SQL("GRANT SELECT ON CATALOG c TO ana")
	anyone.Call("GET", link, nil, nil)
	admin.Call("DELETE", client.Path(client.Tarn, "tokens", token.ID), nil, nil)
	anyone.Refused("GET", link, nil, http.StatusUnauthorized, "")
}

func TestListingsAndDescriptionsCloseWithARevoke(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	ana := admin.NewUser("ana")
	admin.SQL(oneTable + "; GRANT USE CATALOG, USE SCHEMA ON CATALOG c TO ana")
	for _, statement := range []string{"SHOW TABLES IN c.s", "DESCRIBE c.s.t", "SHOW COLUMNS IN c.s.t", "SHOW GRANTS ana ON c.s.t"} {
		admin.SQL("GRANT SELECT ON c.s.t TO ana")
		path := expectOutcome(t, ana, sqlapi.StatementRequest{Statement: statement}, "[[")
		ana.Call("GET", path+"/result/chunks/0", nil, nil)
		admin.SQL("REVOKE SELECT ON c.s.t FROM ana")
		ana.Refused("GET", path+"/result/chunks/0", nil, 403, "no longer see")
	}
}

func TestTheServersTimeoutBindsEverySession(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	var session sqlapi.SessionResponse
	server.Admin.Call("POST", sessionsPath, struct{}{}, &session)
	expectOutcome(t, server.Admin, sqlapi.StatementRequest{Statement: "SET statement_timeout = 3600", SessionID: session.SessionID}, "SUCCEEDED")
	hasty := server.Admin.At(server.Replica(t, "--statement-timeout", "200ms"))
	_, reply := finishStatement(t, hasty, sqlapi.StatementRequest{Statement: endlessQuery, SessionID: session.SessionID})
	if got := outcomeOf(reply); !strings.Contains(got, "[QUERY_EXECUTION_TIMEOUT_EXCEEDED]") {
		t.Errorf("an endless query ended with %s", got)
	}
}

func TestUnfinishedStatementsChangeNothing(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admin := server.Admin
	admin.SQL(oneTable)
	before := harness.Files(t, server.Storage, "")

	const lateFailure = " SELECT CAST(1 / (id - 300000) AS INT) AS id FROM range(300001)"
	for _, write := range []string{"INSERT INTO c.s.t", "INSERT OVERWRITE c.s.t", "CREATE OR REPLACE TABLE c.s.t AS", "CREATE TABLE c.s.u AS"} {
		admin.Fails(write+lateFailure, "[DIVIDE_BY_ZERO]")
	}
	for table, content := range map[string]string{"c.s.t": strings.Repeat("1\n", 5000) + "1.5\n", "c.s.u": "1\n2,3\n"} {
		if _, err := admin.CLI("load", harness.TempFile(t, "rows.csv", "id\n"+content), table); err == nil {
			t.Errorf("a bad file was loaded into %s", table)
		}
	}

	path, _ := submitStatement(admin, sqlapi.StatementRequest{Statement: "CREATE TABLE c.s.u AS " + endlessQuery, WaitTimeout: "0s"})
	awaitWrites(t, server, 1)
	admin.Call("POST", path+"/cancel", nil, nil)
	if state := awaitStatement(t, admin, path).Status.State; state != "CANCELED" {
		t.Errorf("a canceled statement is %s", state)
	}

	ctx, hangUp := context.WithCancel(t.Context())
	go admin.Do(ctx, "POST", statementsPath, //nolint:errcheck // it is hung up on
		sqlapi.StatementRequest{Statement: "CREATE TABLE c.s.u AS " + endlessQuery, WaitTimeout: "50s"}, nil)
	awaitWrites(t, server, 1)
	hangUp()
	awaitWrites(t, server, 0)

	admin.Expect("SELECT sum(id) FROM c.s.t", "3")
	admin.Fails("SELECT * FROM c.s.u", "[TABLE_OR_VIEW_NOT_FOUND]")
	if after := harness.Files(t, server.Storage, ""); !slices.Equal(before, after) {
		t.Errorf("storage held %v, and now holds %v", before, after)
	}
	if left := harness.Files(t, filepath.Join(server.DataDir, "scratch", "work"), ""); left != nil {
		t.Errorf("left behind: %v", left)
	}
	admin.Fails("SELECT 1 +", "line 1")
	_, reply := submitStatement(admin, sqlapi.StatementRequest{Statement: "SELECT repeat('x', 1000) FROM range(30000)", WaitTimeout: "50s"})
	if reply.Status.Error == nil || !strings.Contains(reply.Status.Error.Message, "EXTERNAL_LINKS") {
		t.Errorf("a large inline result: %+v", reply.Status)
	}
}

func TestNoQueryTakesTheServerDown(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--query-memory", "256MiB")
	admin := server.Admin
	admin.SQL(oneTable)

	// A statement outlives one worker, and fails with the second.
	path, _ := submitStatement(admin, sqlapi.StatementRequest{Statement: "CREATE TABLE c.s.u AS " + endlessQuery, WaitTimeout: "0s"})
	awaitWrites(t, server, 1)
	var reply sqlapi.StatementResponse
	killed := map[int]bool{0: true}
	harness.Eventually(t, "the statement fails", func() bool {
		if admin.Call("GET", path, nil, &reply); reply.Status.State != "RUNNING" {
			return true
		}
		if worker := server.Child("worker"); !killed[worker] {
			killed[worker] = true
			harness.Must(t, syscall.Kill(worker, syscall.SIGKILL))
		}
		return false
	})
	if len(killed) < 3 || reply.Status.Error == nil || !strings.HasPrefix(reply.Status.Error.Message, "[ENGINE_FAILURE]") {
		t.Errorf("after %d workers: %+v", len(killed)-1, reply.Status.Error)
	}
	admin.Expect("SELECT sum(id) FROM c.s.t", "3")

	admin.Fails("SELECT max(length(repeat(CAST(id AS STRING), 1000000))) FROM range(2048)", "[OUT_OF_MEMORY]")
	admin.Expect("SELECT sum(id) FROM c.s.t", "3")

	healthy := harness.Files(t, server.Storage, ".parquet")
	admin.SQL("CREATE TABLE c.s.damaged AS SELECT id FROM range(1000)")
	file := slices.DeleteFunc(harness.Files(t, server.Storage, ".parquet"), func(path string) bool { return slices.Contains(healthy, path) })[0]
	content, err := os.ReadFile(file)
	harness.Must(t, err)
	for _, damaged := range [][]byte{slices.Concat(content[:4], make([]byte, 100), content[104:]), content[:len(content)/2], nil} {
		harness.Must(t, os.WriteFile(file, damaged, 0o600))
		if _, err := admin.Try("SELECT sum(id) FROM c.s.damaged"); err == nil || !strings.HasPrefix(err.Error(), "[FAILED_READ_FILE") ||
			!strings.Contains(err.Error(), filepath.Base(file)) {
			t.Errorf("a file of %d bytes: %v", len(damaged), err)
		}
		if _, err := admin.CLI("load", harness.TempFile(t, "a.parquet", string(damaged)), "c.s.u"); err == nil ||
			!strings.Contains(err.Error(), "[MALFORMED_FILE]") || strings.Contains(err.Error(), server.DataDir) {
			t.Errorf("an upload of %d bytes: %v", len(damaged), err)
		}
	}
	admin.Expect("SELECT sum(id) FROM c.s.t", "3")
}
