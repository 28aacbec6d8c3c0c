//go:build long

package e2e

import (
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"tarn/internal/client"
	"tarn/internal/postgres"
	"tarn/internal/postgres/pgtest"
	"tarn/openapi/sharesapi"
	"tarn/tests/harness"
)

const (
	releases = "testdata/releases"
	// Iceberg's files hold whole paths, so every release's data is made and opened through this link.
	releaseLink = "/tmp/tarn-release"
)

var newRelease = flag.String("release", "", "keep what this build stores in "+releases+", under this name")

// TestWhatEveryReleaseStoredOpens opens each folder in testdata/releases, and then one that this build has made.
func TestWhatEveryReleaseStoredOpens(t *testing.T) {
	t.Parallel()
	turn, err := os.Open(filepath.Dir(releaseLink))
	harness.Must(t, err)
	defer turn.Close()
	harness.Must(t, syscall.Flock(int(turn.Fd()), syscall.LOCK_EX))
	defer os.Remove(releaseLink)

	dumps, _ := filepath.Glob(releases + "/*/database.sql")
	if dumps == nil && *newRelease == "" {
		t.Error("no release is stored")
	}
	for _, dump := range dumps {
		t.Run(filepath.Base(filepath.Dir(dump)), func(t *testing.T) { openRelease(t, filepath.Dir(dump)) })
	}
	t.Run("this build", func(t *testing.T) {
		made := makeRelease(t)
		if openRelease(t, made); *newRelease != "" && !t.Failed() {
			harness.Must(t, os.CopyFS(filepath.Join(releases, *newRelease), os.DirFS(made)))
		}
	})
}

// releaseServer has its key and storage in dir.
func releaseServer(t *testing.T, dir, database string) *harness.Process {
	harness.Must(t, os.RemoveAll(releaseLink))
	harness.Must(t, os.Symlink(dir, releaseLink))
	return harness.Launch(t, "--database-url", database, "--storage-root", releaseLink+"/storage", "--key-file", releaseLink+"/master.key", "--upkeep-interval", "0")
}

// dumpNoise is what depends on pg_dump's version or is for psql.
var dumpNoise = regexp.MustCompile(`(?m)^(--.*|\\.*|SET transaction_timeout.*|)\n`)

func makeRelease(t *testing.T) string {
	dir, database := t.TempDir(), pgtest.NewDatabase(t)
	server := releaseServer(t, dir, database)
	admin := harness.AdminOf(t, server)
	tarnSays(t, admin, "user", "create", "ana")
	admin.NewGroup("analysts", "ana")
	admin.SQL(readText(t, releases+"/contents.sql"))
	admin.Call("PUT", "/api/2.0/fs/files/Volumes/c/s/landing/1.json", strings.NewReader(`{"id": 1}`), nil)
	admin.SQL("CREATE STREAMING TABLE c.s.landed AS SELECT id FROM STREAM read_files('/Volumes/c/s/landing', format => 'json')")
	admin.Call("POST", client.Unity+"/storage-credentials",
		requestFields{"name": "lake", "aws_access_key": requestFields{"access_key_id": "id", "secret_access_key": "sample"}}, nil)
	var acme sharesapi.RecipientInfo
	var profile sharesapi.RecipientProfile
	const year9999 = 253370764800000
	admin.Call("PATCH", client.Unity+"/recipients/acme", requestFields{"expiration_time": year9999}, &acme)
	harness.Must(t, json.Unmarshal(fetch(t, "GET", acme.ActivationURL, "").expect(t, http.StatusOK, "").body, &profile))
	tarnSays(t, admin, "audit", "checkpoint")
	harness.Must(t, server.Stop(syscall.SIGTERM))

	expectTarn(t, true, "", slices.Concat([]string{"rotate-key", "--data-dir", server.DataDir}, server.Flags)...)
	retired, _ := filepath.Glob(dir + "/master.key.retired-*")
	harness.Must(t, os.Remove(retired[0]))
	harness.Must(t, postgres.RunTool(t.Context(), database, "pg_dump", "--inserts", "--no-owner", "--file", dir+"/database.sql"))
	for name, content := range map[string]string{
		"database.sql": dumpNoise.ReplaceAllString(readText(t, dir+"/database.sql"), ""),
		"checks.sql":   readText(t, releases+"/checks.sql"), "admin.token": admin.Token, "acme.token": profile.BearerToken,
	} {
		harness.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func openRelease(t *testing.T, stored string) {
	dir, database := t.TempDir(), pgtest.NewDatabase(t)
	harness.Must(t, os.CopyFS(dir, os.DirFS(stored)))
	pgtest.Exec(t, database, readText(t, dir+"/database.sql"))
	server := releaseServer(t, dir, database)
	harness.Must(t, os.Link(dir+"/admin.token", server.DataDir+"/admin.token"))
	admin := harness.AdminOf(t, server)
	expectIntactAudit(t, admin)
	acme := recipient{t: t, RecipientProfile: sharesapi.RecipientProfile{Endpoint: server.URL + "/delta-sharing", BearerToken: readText(t, dir+"/acme.token")}}
	acme.expect("orders/query", "{}", "1 | 10\n3 | 30")

	admin.Call("PATCH", client.Unity+"/credentials/lake", requestFields{"comment": "This decrypts its secret."}, nil)
	admin.Call("PUT", "/api/2.0/fs/files/Volumes/c/s/landing/2.json", strings.NewReader(`{"id": 2}`), nil)
	ana := admin.WithToken(tarnSays(t, admin, "token", "create", "ana"))
	runSteps(t, dir+"/checks.sql", map[string]*client.Session{"admin": {Client: admin.Client}, "ana": {Client: ana.Client}}, dir)

	harness.Must(t, server.Stop(syscall.SIGTERM))
	expectTarn(t, true, "", slices.Concat([]string{"rotate-key", "--data-dir", server.DataDir}, server.Flags)...) // which opens every secret
}

func readText(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	harness.Must(t, err)
	return string(content)
}

func TestAnOldReplicaMeetsANewerRelease(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admin, saved := server.Admin, t.TempDir()+"/saved"
	admin.SQL(oneTable)
	harness.Must(t, server.Stop(syscall.SIGTERM))
	expectTarn(t, true, "", slices.Concat([]string{"backup", saved, "--data-dir", server.DataDir}, server.Flags)...)
	harness.Must(t, server.Start(t.Context()))

	// It serves on through a migration that only adds, though it would not start again.
	pgtest.Exec(t, server.Database, "ALTER TABLE records ADD COLUMN later text; UPDATE schema_migrations SET version = version + 1")
	admin.Expect("INSERT INTO c.s.t VALUES (4); SELECT sum(id) FROM c.s.t", "7")
	expectRefusedStart(t, &harness.Process{DataDir: t.TempDir() + "/data", Flags: server.Flags}, "newer Tarn")
	expectTarn(t, false, "newer Tarn", slices.Concat([]string{"doctor", "--data-dir", server.DataDir}, server.Flags)...)

	// It does not guess at a record with a field that it does not know.
	pgtest.Exec(t, server.Database, `
		WITH head AS (UPDATE catalog_head SET version = version + 1, batch_id = gen_random_uuid() RETURNING version, batch_id)
		INSERT INTO catalog_changes SELECT version, batch_id, json_build_array(json_build_object('id', id, 'type', type, 'document', document::jsonb || '{"denies": []}'))
		FROM head, records WHERE document ->> 'name' = 't'`)
	admin.Refused("GET", client.Unity+"/tables/c.s.t", nil, http.StatusServiceUnavailable, "newer Tarn")

	pgtest.Exec(t, server.Database, "UPDATE catalog_head SET era = era + 1")
	expectOutdated(t, server)

	// Rolling back.
	harness.Must(t, os.RemoveAll(server.Storage))
	server.Flags = append(server.Flags, "--database-url", pgtest.NewDatabase(t))
	expectTarn(t, true, "Restored", slices.Concat([]string{"restore", saved, "--data-dir", server.DataDir}, server.Flags)...)
	harness.Must(t, server.Start(t.Context()))
	admin.Expect("INSERT INTO c.s.t VALUES (10); SELECT sum(id) FROM c.s.t", "13")
	expectIntactAudit(t, admin)
}
