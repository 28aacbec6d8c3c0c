//go:build long

package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"tarn/internal/postgres/pgtest"
	"tarn/tests/harness"
)

// expectTarn runs the program, which must print text and succeed or fail as it is told to.
func expectTarn(t *testing.T, succeeds bool, text string, args ...string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), harness.Binary(), args...).CombinedOutput()
	if (err == nil) != succeeds || !strings.Contains(string(output), text) {
		t.Fatalf("tarn %v: %v\n%s", args, err, output)
	}
}

func fetchText(t *testing.T, url string, headers ...string) (string, http.Header) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	harness.Must(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	harness.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	harness.Must(t, err)
	return string(body), response.Header
}

func TestABackupRestoresEverything(t *testing.T) {
	t.Parallel()
	first, saved := harness.Launch(t), filepath.Join(t.TempDir(), "saved")
	admin := harness.AdminOf(t, first)
	ana := admin.NewUser("ana")
	admin.SQL(`CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t AS SELECT id FROM range(5); DELETE FROM c.s.t WHERE id = 4;
		CREATE FUNCTION c.s.odd(n BIGINT) RETURN n % 2 = 1 OR current_user() = 'admin'; ALTER TABLE c.s.t SET ROW FILTER c.s.odd ON (id);
		GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ana`)
	expectTarn(t, false, "another Tarn is using", "backup", saved, "--data-dir", first.DataDir)
	harness.Must(t, first.Stop(syscall.SIGTERM))
	expectTarn(t, false, "not this database's", "backup", saved, "--data-dir", first.DataDir, "--key-file", harness.TempFile(t, "key", strings.Repeat("k", 32)))
	expectTarn(t, false, "does not hold", "backup", saved, "--data-dir", first.DataDir, "--storage-root", t.TempDir())
	expectTarn(t, false, "inside the storage root", "backup", first.DataDir+"/storage/saved", "--data-dir", first.DataDir)
	expectTarn(t, true, "keep it secret", "backup", saved, "--data-dir", first.DataDir)
	expectTarn(t, false, "is not empty", "restore", saved, "--data-dir", first.DataDir)
	expectTarn(t, false, "is not a backup", "restore", t.TempDir(), "--data-dir", first.DataDir)
	harness.Must(t, os.Remove(first.DataDir+"/master.key"))
	expectTarn(t, false, "master.key is missing", "doctor", "--data-dir", first.DataDir)
	expectTarn(t, false, "master.key is missing", "serve", "--data-dir", first.DataDir, "--listen", "127.0.0.1:0")
	harness.Must(t, os.RemoveAll(first.DataDir))

	for _, flags := range [][]string{nil, {"--database-url", pgtest.NewDatabase(t)}} {
		second := &harness.Process{DataDir: filepath.Join(t.TempDir(), "data"), Flags: flags}
		expectTarn(t, true, "Restored", append([]string{"restore", saved, "--data-dir", second.DataDir}, flags...)...)
		harness.Must(t, second.Start(t.Context()))
		t.Cleanup(func() { harness.Must(t, second.Stop(syscall.SIGTERM)) })
		admin.At(second).Expect("INSERT INTO c.s.t VALUES (7); SELECT count(*) FROM c.s.t", "5")
		ana.At(second).Expect("SELECT sum(id) FROM c.s.t", "11")
		_, err := admin.At(second).CLI("audit", "verify")
		harness.Must(t, err)
		if flags != nil {
			expectTarn(t, false, "replicas are running", append([]string{"backup", saved + "2", "--data-dir", t.TempDir(), "--key-file", second.DataDir + "/master.key",
				"--storage-root", second.DataDir + "/storage"}, flags...)...)
		}
	}
}

func TestIcebergTablesKeepTheirStorageRootsPath(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	server.Admin.SQL("CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t USING ICEBERG AS SELECT 1 AS id")
	harness.Must(t, server.Stop(syscall.SIGTERM))
	moved := t.TempDir() + "/moved"
	harness.Must(t, os.Rename(server.Storage, moved))
	expectRefusedStart(t, &harness.Process{DataDir: server.DataDir, Flags: append(slices.Clone(server.Flags), "--storage-root", moved)}, "back at file://"+server.Storage)
	harness.Must(t, os.Symlink(moved, server.Storage))
	harness.Must(t, server.Start(t.Context()))
	server.Admin.Expect("INSERT INTO c.s.t VALUES (2); SELECT sum(id) FROM c.s.t", "3")
}

func TestAStoppingServerFailsItsProbeAndStillServes(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--trusted-proxy", "127.0.0.1", "--drain-delay", "1h")
	harness.Must(t, syscall.Kill(server.PID(), syscall.SIGTERM))
	harness.Eventually(t, "the probe fails", func() bool { return fetch(t, "GET", server.URL+"/readyz", "").status == http.StatusServiceUnavailable })
	fetch(t, "GET", server.URL+"/healthz", "").expect(t, http.StatusOK, "")
	server.Admin.Expect(oneTable+"; SELECT sum(id) FROM c.s.t", "3")
	_ = server.Stop(syscall.SIGKILL)
}

func TestFlagsComeBeforeTheEnvironmentAndThatBeforeTheFile(t *testing.T) {
	t.Parallel()
	doctor := func(variable string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), harness.Binary(), append([]string{"doctor", "--data-dir", t.TempDir()}, args...)...)
		cmd.Env = append(os.Environ(), variable)
		output, _ := cmd.CombinedOutput() // it says whether it failed
		return string(output)
	}
	file := harness.TempFile(t, "tarn.yaml", "\ufefflisten: 127.0.0.1:1\r\ntrusted-proxy: [10.0.0.0/8, '::1']\r\n")
	for want, got := range map[string]string{
		"127.0.0.1:1 in the clear": doctor("TARN_LISTEN=", "--config", file),
		"127.0.0.1:2 in the clear": doctor("TARN_LISTEN=127.0.0.1:2", "--config", file),
		"127.0.0.1:3 in the clear": doctor("TARN_LISTEN=127.0.0.1:2", "--config", file, "--listen", "127.0.0.1:3"),
		`"nowhere" is neither`:     doctor("TARN_TRUSTED_PROXY=::1,nowhere"),
		`no setting "lisen"`:       doctor("TARN_CONFIG=" + harness.TempFile(t, "typo.yaml", "lisen: x")),
		"$TARN_UNDROP_WINDOW":      doctor("TARN_UNDROP_WINDOW=soon"),
		"every user can open it":   doctor("TARN_KEY_FILE=" + harness.Binary()),
		"tokens in the clear":      doctor("TARN_LISTEN=:8080"),
		"--cache-size must be":     doctor("TARN_CACHE_SIZE=vast"),
		"answers in":               doctor("TARN_DATABASE_URL=" + pgtest.NewDatabase(t)),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestOperatorsSeeRequestsButNoNames(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var traces bytes.Buffer
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = traces.ReadFrom(r.Body) // a short read fails the check below
	}))
	defer collector.Close()
	metricsAddress, flightListen := flightAddress(t), flightAddress(t)
	server := harness.Serve(t, "--metrics-listen", metricsAddress, "--otlp-url", collector.URL+"/v1/traces",
		"--log-format", "json", "--log-level", "debug", "--trusted-proxy", "127.0.0.1", "--drain-delay", "0s", "--flight-listen", flightListen)
	server.Admin.SQL("CREATE CATALOG takeover")
	var trailer metadata.MD
	_, err := dialFlight(t, flightListen).Execute(asBearer(t, server.Admin), "SHOW SCHEMAS IN takeover", grpc.Trailer(&trailer))
	harness.Must(t, err)
	harness.Eventually(t, "the Flight call is counted", func() bool {
		metrics, _ := fetchText(t, "http://"+metricsAddress+"/metrics")
		return strings.Contains(metrics, `tarn_flight_call_duration_seconds_count{method="GetFlightInfo",status="OK"} 1`)
	})
	const traceID = "tarn-trace-id-16"
	_, header := fetchText(t, server.URL+"/api/2.1/unity-catalog/catalogs/takeover", "Authorization", "Bearer "+server.Admin.Token,
		"X-Forwarded-For", "198.51.100.1, 192.0.2.7", "Traceparent", "00-7461726e2d74726163652d69642d3136-0102030405060708-01")
	id := header.Get("X-Request-Id")
	server.Admin.Expect("SELECT source_ip_address FROM system.access.audit WHERE request_id = '"+id+"'", "192.0.2.7")

	const route = "GET /api/2.1/unity-catalog/catalogs/{full_name}"
	metrics, _ := fetchText(t, "http://"+metricsAddress+"/metrics")
	harness.Must(t, server.Stop(syscall.SIGTERM))
	mu.Lock()
	defer mu.Unlock()
	for shown, wanted := range map[string][]string{
		metrics:         {`tarn_http_request_duration_seconds_count{route="` + route + `",status="200"} 1`, "tarn_queries_waiting 0"},
		traces.String(): {route, id, traceID, "Flight GetFlightInfo", trailer.Get("x-request-id")[0]},
		server.Log():    {`"request_id":"` + id + `","route":"` + route + `","status":200`},
	} {
		for _, want := range wanted {
			if !strings.Contains(shown, want) || strings.Contains(shown, "takeover") {
				t.Errorf("want %q, and not the catalog's name, in:\n%.3000s", want, shown)
			}
		}
	}
}
