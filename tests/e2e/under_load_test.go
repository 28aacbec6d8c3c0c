package e2e

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"tarn/openapi/sqlapi"
	"tarn/tests/harness"
)

// wideRows holds more than 256 MiB of text, all different.
const wideRows = "(SELECT id, repeat(string(1000000 + id), 30) AS s FROM range(1300000))"

func TestJoinsAndSortsLargerThanMemorySpill(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--query-memory", "256MiB")
	admin := server.Admin
	admin.Expect("SELECT 1", "1")
	worker := server.Child("worker")
	admin.Expect("SELECT count(*), sum(a.id - b.id) FROM "+wideRows+" a JOIN "+wideRows+" b USING (s)", "1300000 | 0")
	profile := admin.SQL("EXPLAIN ANALYZE SELECT * FROM " + wideRows + " JOIN range(10) AS small(n) ON id % 10 = n ORDER BY s DESC")
	for _, want := range []string{`Sort by s  \[1,300,000 rows, .* ms, about \d{2,} MiB spilled\]`, `Hash join .* ms\]`, `Total: .*, \d{2,} MiB spilled`} {
		if !regexp.MustCompile(want).MatchString(profile) {
			t.Errorf("a large sort above a small join lacks %s:\n%s", want, profile)
		}
	}
	if server.Child("worker") != worker {
		t.Error("the worker was replaced")
	}
}

func TestOneUsersQueriesLeaveRoomForOthers(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admin, ana := server.Admin, server.Admin.NewUser("ana")
	admin.SQL(oneTable + "; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ana")

	// A write shows by its folder that it has come as far as the queue.
	const flood = 16
	var paths []string
	for i := range flood {
		path, _ := submitStatement(admin,
			sqlapi.StatementRequest{Statement: "CREATE TABLE c.s.u" + strconv.Itoa(i) + " AS " + endlessQuery, WaitTimeout: "0s"})
		paths = append(paths, path)
	}
	awaitWrites(t, server, flood)
	ana.Expect("SELECT sum(id) FROM c.s.t", "3")
	ana.Call(http.MethodGet, "/api/2.1/unity-catalog/tables/c.s.t", nil, nil)

	ofServer, err := syscall.Getpriority(syscall.PRIO_PROCESS, server.PID())
	harness.Must(t, err)
	ofWorker, err := syscall.Getpriority(syscall.PRIO_PROCESS, server.Child("worker"))
	harness.Must(t, err)
	if lowest := 1; ofWorker >= ofServer && ofServer != lowest {
		t.Errorf("the worker's priority is %d, and the server's %d", ofWorker, ofServer)
	}

	// Waiting and running queries alike give their places back.
	for _, path := range slices.Backward(paths) {
		admin.Call(http.MethodPost, path+"/cancel", nil, nil)
	}
	admin.Expect("SELECT sum(id) FROM c.s.t", "3")
}
