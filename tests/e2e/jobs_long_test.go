//go:build long

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"tarn/internal/client"
	"tarn/openapi/auditapi"
	"tarn/openapi/jobsapi"
	"tarn/tests/harness"
)

func awaitWork(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting for " + what)
		}
	}
}

func createSQLJob(u *harness.User, sql string, settings map[string]any) int64 {
	var created jobsapi.JobRef
	settings["tasks"] = []any{map[string]any{"task_key": "t", "sql_task": map[string]any{
		"query": map[string]string{"query_text": sql}, "parameters": map[string]string{"due": "{{job.trigger.time.timestamp_ms}}"},
	}}}
	u.Call("POST", client.Jobs+"/create", settings, &created)
	return created.JobID
}

func jobRun(u *harness.User, id int64) (run jobsapi.JobRun) {
	u.Call("GET", fmt.Sprintf("%s/runs/get?run_id=%d", client.Jobs, id), nil, &run)
	return run
}

// The replica is killed, stopped or frozen in the middle of a script. Another goes on, in the same session, and no
// statement takes effect twice.
func TestATaskMovesOnFromALostReplica(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGSTOP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			const inserts = 60
			server := harness.Serve(t)
			server.Admin.SQL("CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.log (n INT)")
			var script strings.Builder
			script.WriteString("USE c.s;")
			for n := range inserts {
				fmt.Fprintf(&script, "INSERT INTO log SELECT max(id) * 0 + %d FROM range(2000000);", n)
			}
			var started jobsapi.JobRunRef
			server.Admin.Call("POST", client.Jobs+"/run-now", jobsapi.JobRef{JobID: createSQLJob(server.Admin, script.String(), map[string]any{})}, &started)
			awaitWork(t, "the first rows", func() bool { return server.Admin.SQL("SELECT count(*) > 2 FROM c.s.log") == "true" })
			if signal == syscall.SIGSTOP {
				harness.Must(t, syscall.Kill(server.PID(), signal))
				defer func() { _ = syscall.Kill(server.PID(), syscall.SIGCONT) }()
				// Its transactions and its lease would both time out.
				execSQL(t, server.Database, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'tarn'`)
			} else {
				_ = server.Stop(signal)
				defer func() { harness.Must(t, server.Start(t.Context())) }()
			}
			if phase := inDatabase(t, server, "SELECT phase FROM job_runs"); phase != "active" {
				t.Fatalf("the run was %s before its replica was lost", phase)
			}
			heir := server.Admin.At(server.Replica(t))
			if before := heir.SQL("SELECT count(*) FROM c.s.log"); signal == syscall.SIGSTOP {
				awaitWork(t, "the task to move", func() bool { return heir.SQL("SELECT count(*) > 1 + "+before+" FROM c.s.log") == "true" })
				harness.Must(t, syscall.Kill(server.PID(), syscall.SIGCONT))
			}
			awaitWork(t, "the run", func() bool { return jobRun(heir, started.RunID).State.ResultState != "" })
			if run := jobRun(heir, started.RunID); run.State.ResultState != "SUCCESS" || len(run.Tasks) != 1 {
				t.Errorf("the run: %+v", run)
			}
			heir.Expect("SELECT count(*), count(DISTINCT n) FROM c.s.log", fmt.Sprint(inserts, " | ", inserts))
		})
	}
}

func TestAScheduleFiresOnceAcrossReplicas(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admin := server.Admin.At(server.Replica(t))
	server.Replica(t)
	admin.SQL("CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.fired (due BIGINT)")
	id := createSQLJob(admin, "INSERT INTO c.s.fired VALUES (CAST(:due AS BIGINT))", map[string]any{
		"name": "tick", "schedule": map[string]string{"quartz_cron_expression": "* * * * * ?", "timezone_id": "Asia/Tokyo"},
	})
	awaitWork(t, "five runs", func() bool { return admin.SQL("SELECT count(*) >= 5 FROM c.s.fired") == "true" })
	_, err := admin.CLI("job", "pause", "tick")
	harness.Must(t, err)
	awaitWork(t, "the last run", func() bool {
		return inDatabase(t, server, "SELECT count(*)::text FROM job_runs WHERE phase <> 'ended'") == "0"
	})
	runs := inDatabase(t, server, "SELECT count(*)::text FROM job_runs")
	admin.Expect("SELECT count(*), count(DISTINCT due), max(due % 1000) FROM c.s.fired", runs+" | "+runs+" | 0")
	planned := func() string {
		return inDatabase(t, server, "SELECT count(*)::text FROM river_job WHERE queue = 'job_schedules' AND finalized_at IS NULL")
	}
	if planned() != "0" {
		t.Error("a paused job is still planned")
	}
	_, err = admin.CLI("job", "resume", fmt.Sprint(id))
	if harness.Must(t, err); planned() != "1" {
		t.Error("a resumed job is not planned once")
	}
	_, err = admin.CLI("job", "delete", "tick")
	if harness.Must(t, err); planned() != "0" || inDatabase(t, server, "SELECT count(*)::text FROM job_runs") != "0" {
		t.Error("a deleted job has left its schedule or its runs")
	}
}

func TestRunHistoryIsBounded(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	job := jobsapi.JobRef{JobID: createSQLJob(server.Admin, "SELECT 1", map[string]any{"max_concurrent_runs": 0})}
	server.Admin.Call("POST", client.Jobs+"/run-now", job, nil)
	execSQL(t, server.Database, `INSERT INTO job_runs (job, started_at, document, settings) SELECT job, started_at, document, settings FROM job_runs, generate_series(1, 1200)`)
	for _, want := range []string{"1000", "1"} {
		server.Admin.Call("POST", client.Jobs+"/run-now", job, nil)
		if kept := inDatabase(t, server, "SELECT count(*)::text FROM job_runs"); kept != want {
			t.Errorf("%s runs are kept, not %s", kept, want)
		}
		execSQL(t, server.Database, `UPDATE job_runs SET changed_at = now() - interval '61 days'`)
	}
}

func TestAWebhookDeliveryMovesOnFromAKilledReplica(t *testing.T) {
	t.Parallel()
	var posts atomic.Int32
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if posts.Add(1) == 1 {
			select {
			case <-r.Context().Done():
			case <-t.Context().Done():
			}
		}
	}))
	t.Cleanup(receiver.Close)
	server := harness.Serve(t)
	server.Admin.Call("POST", client.Tarn+"/webhooks", auditapi.NewWebhook{Name: "w", URL: receiver.URL, Actions: []string{"createCatalog"}}, nil)
	server.Admin.SQL("CREATE CATALOG c")
	awaitWork(t, "the first delivery", func() bool { return posts.Load() > 0 })
	_ = server.Stop(syscall.SIGKILL)
	harness.Must(t, server.Start(t.Context()))
	awaitWork(t, "the second delivery", func() bool { return posts.Load() > 1 })
}
