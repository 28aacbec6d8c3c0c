package e2e

import (
	"net/http"
	"syscall"
	"testing"

	"tarn/internal/client"
	"tarn/internal/postgres/pgtest"
	"tarn/tests/harness"
)

// behindProxy returns a server with oneTable, and a replica whose link to Postgres can be broken.
func behindProxy(t *testing.T) (*harness.Server, *harness.Process, *harness.DatabaseProxy) {
	server := harness.Serve(t)
	server.Admin.SQL(oneTable)
	proxy := harness.NewDatabaseProxy(t, server.Database)
	return server, server.Replica(t, "--database-url", proxy.URL), proxy
}

func TestWithoutDatabaseTarnRefuses(t *testing.T) {
	t.Parallel()
	server, replica, proxy := behindProxy(t)
	admin := server.Admin.At(replica)
	admin.Expect("SELECT sum(id) FROM c.s.t", "3")
	proxy.SetDown(true)
	admin.Call("GET", "/healthz", nil, nil)
	for _, path := range []string{"/readyz", client.Unity + "/tables/c.s.t"} {
		admin.Refused("GET", path, nil, http.StatusServiceUnavailable, "cannot reach its database")
	}
	admin.Fails("SELECT sum(id) FROM c.s.t", "cannot reach its database")
	server.Admin.SQL("INSERT INTO c.s.t VALUES (10)")
	proxy.SetDown(false)
	admin.Expect("SELECT sum(id) FROM c.s.t", "13")

	proxy.SetDown(false) // cuts the idle connections, which no request may notice
	admin.Expect("INSERT INTO c.s.t VALUES (100); SELECT sum(id) FROM c.s.t", "113")
}

func TestLostCommitReply(t *testing.T) {
	t.Parallel()
	server, replica, proxy := behindProxy(t)
	admin := server.Admin.At(replica)

	proxy.FailNextCommit(harness.CommitFault{})
	admin.Fails("INSERT INTO c.s.t VALUES (5)", "[DATABASE_UNAVAILABLE]")
	if files := harness.Files(t, server.Storage, ".parquet"); len(files) != 1 {
		t.Errorf("a commit that never arrived left files: %v", files)
	}

	cut := make(chan struct{}, 1)
	proxy.FailNextCommit(harness.CommitFault{Delivered: true, Then: func() { cut <- struct{}{} }})
	admin.Expect("INSERT INTO c.s.t VALUES (10); SELECT sum(id) FROM c.s.t", "13")
	if len(cut) == 0 {
		t.Error("the reply was not lost")
	}

	proxy.FailNextCommit(harness.CommitFault{Delivered: true, Then: func() { proxy.SetDown(true) }})
	admin.Fails("INSERT INTO c.s.t VALUES (100)", "[COMMIT_OUTCOME_UNKNOWN]")
	proxy.SetDown(false)
	admin.Expect("SELECT sum(id) FROM c.s.t", "113")
	expectIntactAudit(t, admin)
}

func TestAnExternalCommitThatLosesTheDatabaseSaysThatNothingChanged(t *testing.T) {
	t.Parallel()
	server, replica, proxy := behindProxy(t)
	server.Admin.SQL(`CREATE EXTERNAL LOCATION lake URL 'file://` + server.Lake + `/open';
		CREATE TABLE c.s.outside LOCATION 'file://` + server.Lake + `/open/t' AS SELECT 1 AS id`)
	proxy.FailNextCommit(harness.CommitFault{Any: true, Delivered: true, Then: func() { proxy.SetDown(true) }})
	server.Admin.At(replica).Fails("INSERT INTO c.s.outside VALUES (10)", "[DATABASE_UNAVAILABLE]")
	proxy.SetDown(false)
	server.Admin.Expect("SELECT sum(id) FROM c.s.outside", "1")
}

func TestCrashBeforePublishIsRepaired(t *testing.T) {
	t.Parallel()
	server, replica, proxy := behindProxy(t)
	expectCommits := func(want int) {
		t.Helper()
		if commits := harness.Files(t, server.Storage, ".json"); len(commits) != want {
			t.Fatalf("the log holds %d commits, want %d", len(commits), want)
		}
	}
	crash := func() {
		t.Helper()
		dead := make(chan error, 1)
		proxy.FailNextCommit(harness.CommitFault{Delivered: true, Then: func() { dead <- replica.Stop(syscall.SIGKILL) }})
		server.Admin.At(replica).Fails("INSERT INTO c.s.t VALUES (10)", "")
		if <-dead == nil {
			t.Fatal("the replica was not killed")
		}
	}
	crash()
	expectCommits(2)
	harness.Must(t, replica.Start(t.Context()))
	expectCommits(3)

	crash()
	expectCommits(3)
	server.Admin.Expect("SELECT sum(id) FROM c.s.t", "23")
	expectCommits(4)
}

func TestAJobThatCameInALostReplyIsDone(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	server.Admin.SQL(oneTable + "; DROP TABLE c.s.t")
	harness.Must(t, server.Stop(syscall.SIGTERM))
	server.Flags = append(server.Flags, "--undrop-window", "1ms")
	harness.Must(t, server.Start(t.Context()))
	pgtest.Exec(t, server.Database, `UPDATE river_job SET state = 'running', attempt = 1, attempted_at = now(),
		attempted_by = ARRAY(SELECT id::text FROM replicas) WHERE kind = 'purge'`)
	harness.Eventually(t, "the table is purged", func() bool {
		return server.Admin.SQL("SELECT count(*) FROM system.access.audit WHERE action_name = 'purgeTable'") == "1"
	})
}
