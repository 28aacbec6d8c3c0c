//go:build majors

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"tarn/tests/harness"
)

// TestThePrivateDatabaseOutlivesItsPostgres needs the system's own Postgres to be older than 17.
func TestThePrivateDatabaseOutlivesItsPostgres(t *testing.T) {
	dir, err := os.MkdirTemp("", "tarn-majors-")
	harness.Must(t, err)
	defer os.RemoveAll(dir)
	harness.Must(t, os.Chmod(dir, 0o755)) // for Postgres' account
	conda := func(verb, major string) {
		t.Helper()
		install := exec.CommandContext(t.Context(), "micromamba", verb, "-q", "-y", "-p", dir+"/env", "-c", "conda-forge", "postgresql="+major)
		if output, err := install.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	env := []string{"PATH=" + dir + "/env/bin:" + os.Getenv("PATH"), "TMPDIR=" + dir}
	conda("create", "17")
	server := &harness.Process{DataDir: filepath.Join(t.TempDir(), "data")}
	startOn := func(major string) {
		t.Helper()
		server.Env = env
		harness.Must(t, server.Start(t.Context()))
		version, err := os.ReadFile(server.DataDir + "/postgres/data/PG_VERSION")
		harness.Must(t, err)
		same(t, "the major version", strings.TrimSpace(string(version)), major)
	}
	startOn("17")
	defer func() { harness.Must(t, server.Stop(syscall.SIGTERM)) }()
	admin := harness.AdminOf(t, server)
	admin.SQL(oneTable)

	// The last commit is only in the write-ahead log when the old programs go.
	postmaster := server.Child("postgres")
	harness.Must(t, syscall.Kill(server.PID(), syscall.SIGSTOP))
	harness.Must(t, syscall.Kill(postmaster, syscall.SIGQUIT))
	harness.Eventually(t, "Postgres has crashed", func() bool { return !harness.Running(postmaster) })
	_ = server.Stop(syscall.SIGKILL)
	conda("install", "18")

	server.Env = nil
	expectRefusedStart(t, server, "needs PostgreSQL 17")

	interrupted := exec.CommandContext(t.Context(), harness.Binary(), "serve", "--data-dir", server.DataDir, "--listen", "127.0.0.1:0")
	interrupted.Env = env
	interrupted.Stderr = t.Output()
	harness.Must(t, interrupted.Start())
	harness.Eventually(t, "the new cluster runs", func() bool {
		draft, _ := os.ReadFile(server.DataDir + "/postgres/data.new/postmaster.pid")
		return strings.Contains(string(draft), "ready") || !isGone(server.DataDir+"/postgres/data.17")
	})
	harness.Must(t, interrupted.Process.Kill())
	_ = interrupted.Wait()
	harness.Eventually(t, "the new cluster has stopped", func() bool { return isGone(server.DataDir + "/postgres/data.new/postmaster.pid") })

	startOn("18")
	admin.Expect("INSERT INTO c.s.t VALUES (4); SELECT sum(id) FROM c.s.t", "7")
	expectIntactAudit(t, admin)
	same(t, "the kept programs", harness.Files(t, server.DataDir, ".tar"), []string{server.DataDir + "/postgres-18.tar"})
}
