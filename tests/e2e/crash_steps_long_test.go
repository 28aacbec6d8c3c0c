//go:build long

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"tarn/tests/harness"
)

// crashRig is a server on an object store that kills it at a chosen write or deletion.
type crashRig struct {
	*harness.Server
	t      *testing.T
	bucket *s3mem.Backend

	mu sync.Mutex
	// left counts the changes that still arrive, and is negative if there is to be no crash.
	left int
	dead bool
}

func newCrashRig(t *testing.T) *crashRig {
	r := &crashRig{t: t, bucket: s3mem.New(), left: -1}
	harness.Must(t, r.bucket.CreateBucket("lake"))
	objects := gofakes3.New(r.bucket).Server()
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		changes := request.Method != http.MethodGet && request.Method != http.MethodHead
		if r.dead && changes { // it was on its way
			return
		} else if !changes || r.left < 0 {
			objects.ServeHTTP(w, request)
			return
		}
		if r.left > 0 {
			objects.ServeHTTP(w, request) // the reply is sent only once this handler returns
			r.left--
		}
		if r.dead = r.left == 0; r.dead && r.Stop(syscall.SIGKILL) == nil {
			t.Error("the server was not killed")
		}
	}))
	t.Cleanup(store.Close)
	r.Server = harness.Serve(t, "--upkeep-interval", "0")
	r.Admin.Call("POST", "/api/2.1/unity-catalog/storage-credentials", map[string]any{
		"name": "store", "aws_access_key": map[string]string{"access_key_id": "test", "secret_access_key": "test"},
		"endpoint": store.URL, "region": "us-east-1", "skip_validation": true,
	}, nil)
	r.Admin.SQL(`CREATE EXTERNAL LOCATION lake URL 's3://lake/all' WITH (STORAGE CREDENTIAL store);
		CREATE CATALOG c MANAGED LOCATION 's3://lake/all/managed'; CREATE SCHEMA c.s`)
	return r
}

// crash runs a statement, and kills the server once that many of its changes have reached the store. It reports
// whether there were so many, and then starts the server again.
func (r *crashRig) crash(statement string, changes int) (crashed bool) {
	r.mu.Lock()
	r.left = changes
	r.mu.Unlock()
	_, err := r.Admin.Try(statement)
	r.mu.Lock()
	crashed, r.left = r.dead, -1
	r.mu.Unlock()
	if crashed == (err == nil) {
		r.t.Fatalf("%s, after %d changes: %v", statement, changes, err)
	} else if crashed {
		execSQL(r.t, r.Database, "DELETE FROM replicas") // as if its lease had ended
		harness.Must(r.t, r.Start(r.t.Context()))
		r.mu.Lock()
		r.dead = false
		r.mu.Unlock()
	}
	return crashed
}

func (r *crashRig) dataFiles(prefix string) (count int) {
	listed, err := r.bucket.ListBucket("lake", &gofakes3.Prefix{HasPrefix: true, Prefix: prefix}, gofakes3.ListBucketPage{})
	harness.Must(r.t, err)
	for _, object := range listed.Contents {
		if !strings.Contains(object.Key, "_delta_log") {
			count++
		}
	}
	return count
}

func TestACrashAtEachStepOfAnExternalCommitShowsAllOrNothing(t *testing.T) {
	t.Parallel()
	r := newCrashRig(t)
	r.Admin.SQL(`CREATE TABLE c.s.t PARTITIONED BY (part) LOCATION 's3://lake/all/t'
		TBLPROPERTIES (delta.enableChangeDataFeed = true, delta.enableDeletionVectors = true) AS SELECT id, id % 2 AS part, 0 AS n FROM range(6)`)
	const state = "SELECT count(*), min(n), max(n) FROM c.s.t WHERE id < 4"
	updates, survived := 0, 0
	for step, crashed := 0, true; crashed; step++ {
		crashed = r.crash("UPDATE c.s.t SET n = n + 1 WHERE id < 4", step)
		switch got := r.Admin.SQL(state); {
		case got == fmt.Sprintf("4 | %d | %[1]d", updates+1):
			if updates++; crashed {
				survived++
			}
		case got != fmt.Sprintf("4 | %d | %[1]d", updates) || !crashed:
			t.Fatalf("after a crash at step %d, and %d updates: %s", step, updates, got)
		}
		r.Admin.Expect("SELECT count(*) FROM table_changes('c.s.t', 0) WHERE _change_type = 'update_postimage'", fmt.Sprint(4*updates))
	}
	if survived == 0 {
		t.Error("no crash came after the commit")
	}
	expectIntactAudit(t, r.Admin)
}

func TestACrashAtEachStepOfVacuumKeepsTheTableWhole(t *testing.T) {
	t.Parallel()
	r := newCrashRig(t)
	for step, crashed := 0, true; crashed; step++ {
		name := fmt.Sprint("c.s.t", step)
		r.Admin.SQL(strings.ReplaceAll("CREATE TABLE $ AS SELECT 1 AS id; UPDATE $ SET id = 2; UPDATE $ SET id = 3; INSERT INTO $ VALUES (4)", "$", name))
		if crashed = r.crash("VACUUM "+name+" RETAIN 0 HOURS", step); !crashed && step < 3 {
			t.Fatalf("VACUUM took only %d steps", step)
		}
		r.Admin.Expect("SELECT sum(id) FROM "+name, "7")
		for _, statement := range []string{"SELECT * FROM $@v0", "SELECT * FROM $@v1", "RESTORE $@v1"} { // whether or not their files are gone yet
			r.Admin.Fails(strings.ReplaceAll(statement, "$", name), "[DELTA_VERSION_VACUUMED]")
		}
		r.Admin.SQL("VACUUM " + name + " RETAIN 0 HOURS")
		if files := r.dataFiles("all/managed"); files != 2*(step+1) {
			t.Fatalf("after step %d, the tables have %d files", step, files)
		}
	}
	expectIntactAudit(t, r.Admin)
}

func TestTheFolderOfACrashedCreationIsRemoved(t *testing.T) {
	t.Parallel()
	r := newCrashRig(t)
	r.Admin.SQL("CREATE TABLE c.s.kept AS SELECT 1 AS id")
	if !r.crash("CREATE TABLE c.s.t AS SELECT 1 AS id", 1) || r.dataFiles("all/managed") != 2 {
		t.Fatal("the crash left no file")
	}
	execSQL(t, r.Database, "UPDATE river_job SET scheduled_at = now() WHERE kind = 'remove_unborn'")
	harness.Eventually(t, "the folder goes", func() bool { return r.dataFiles("all/managed") == 1 })
	r.Admin.Expect("SELECT * FROM c.s.kept", "1")
}
