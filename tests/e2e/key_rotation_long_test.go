//go:build long

package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"tarn/internal/client"
	"tarn/internal/postgres/pgtest"
	"tarn/openapi/auditapi"
	"tarn/openapi/sharesapi"
	"tarn/openapi/sqlapi"
	"tarn/tests/harness"
)

// keyWitness stands for a provider of shares and a webhook's receiver, and notes whether they got the right secrets.
type keyWitness struct {
	webhookKey    atomic.Value
	tokens, posts atomic.Int32
}

func (k *keyWitness) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") == "Bearer hunter2" {
		k.tokens.Add(1)
	} else if key, ok := k.webhookKey.Load().([]byte); ok {
		mac := hmac.New(sha256.New, key)
		_, _ = io.Copy(mac, io.MultiReader(strings.NewReader(r.Header.Get("Webhook-Id")+"."+r.Header.Get("Webhook-Timestamp")+"."), r.Body))
		if r.Header.Get("Webhook-Signature") == "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
			k.posts.Add(1)
		}
	}
	_, _ = io.WriteString(w, "{}")
}

func TestANewMasterKeyLosesNothing(t *testing.T) {
	server, acme := serveShares(t)
	admin, keyFile := server.Admin, filepath.Join(filepath.Dir(server.Storage), "key")
	witness := new(keyWitness)
	peer := httptest.NewServer(witness)
	defer peer.Close()
	var webhook auditapi.CreatedWebhook
	admin.Call("POST", client.Tarn+"/webhooks", auditapi.NewWebhook{Name: "w", URL: peer.URL, Actions: []string{"createVolume"}}, &webhook)
	webhookKey, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(webhook.Secret, "whsec_"))
	harness.Must(t, err)
	witness.webhookKey.Store(webhookKey)
	admin.SQL(`CREATE TABLE c.s.t AS SELECT 7 AS id; ALTER SHARE sh ADD TABLE c.s.t; CREATE RECIPIENT later;
		CREATE CONNECTION far TYPE delta_sharing OPTIONS (uri '` + peer.URL + `', sslmode 'disable', token 'hunter2');
		CREATE FOREIGN CATALOG far USING CONNECTION far OPTIONS (share 'sh')`)
	admin.Call("POST", client.Unity+"/storage-credentials",
		requestFields{"name": "lake", "endpoint": peer.URL, "aws_access_key": requestFields{"access_key_id": "id", "secret_access_key": "s"}}, nil)
	tarnSays(t, admin, "service-principal", "create", "etl")
	secret := tarnSays(t, admin, "service-principal", "secret", "etl")
	etl := admin.WithToken(oauthGrant(t, server.URL, "grant_type", "client_credentials", "client_id", "etl", "client_secret", secret).Token)
	statement, result := finishStatement(t, admin, sqlapi.StatementRequest{Statement: "SELECT * FROM c.s.t", Disposition: "EXTERNAL_LINKS", Format: "CSV"})
	shared := acme.ask("t/query", `{"includeRefreshToken":true}`)
	var later sharesapi.RecipientInfo
	admin.Call("GET", client.Unity+"/recipients/later", nil, &later)
	tarnSays(t, admin, "audit", "checkpoint")

	rotate := slices.Concat([]string{"rotate-key", "--data-dir", t.TempDir()}, server.Flags)
	expectTarn(t, false, "replicas are running", rotate...)
	harness.Must(t, server.Stop(syscall.SIGTERM))
	expectTarn(t, true, "holds the new key", rotate...)

	// A crash just after the commit leaves the old key in its place, and the new one beside it.
	retired, _ := filepath.Glob(keyFile + ".retired-*")
	harness.Must(t, os.Rename(keyFile, keyFile+".next"))
	harness.Must(t, os.Link(retired[0], keyFile))
	expectRefusedStart(t, server.Process, "run it again")
	expectTarn(t, false, "run it again", slices.Concat([]string{"backup", t.TempDir() + "/b"}, rotate[1:])...)
	expectTarn(t, true, retired[0], rotate...)

	expectStored := func(volume string) {
		t.Helper()
		harness.Must(t, server.Start(t.Context()))
		tokens, posts := witness.tokens.Load(), witness.posts.Load()
		admin.SQL("SHOW SCHEMAS IN far; CREATE VOLUME c.s." + volume)
		admin.Call("PATCH", client.Unity+"/credentials/lake", requestFields{"comment": volume}, nil)
		harness.Eventually(t, "both secrets have arrived", func() bool { return witness.tokens.Load() > tokens && witness.posts.Load() > posts })
		var again sqlapi.StatementResponse
		admin.Call("GET", statement, nil, &again)
		same(t, "a stored result", followLink(t, server.Process, again.Result), "id\n7\n")
		acme.expect("t/query", "{}", "7")
		expectIntactAudit(t, admin)
		tarnSays(t, admin, "audit", "checkpoint")
		expectIntactAudit(t, admin)
	}
	expectStored("first")
	etl.Expect("SELECT current_user()", "etl")
	same(t, "a result's link", followLink(t, server.Process, result.Result), "id\n7\n")
	same(t, "a shared file's link", acme.read(shared, true), "7")
	acme.expect("t/query", `{"refreshToken":"`+shared.RefreshToken+`"}`, "7")
	fetch(t, "GET", later.ActivationURL, "", "Accept", "text/html").expect(t, http.StatusOK, "")

	// This replica only seems to have stopped.
	harness.Must(t, syscall.Kill(server.PID(), syscall.SIGSTOP))
	defer syscall.Kill(server.PID(), syscall.SIGCONT) //nolint:errcheck // it has exited, unless the test has failed
	pgtest.Exec(t, server.Database, `SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
		WHERE datname = current_database() AND application_name = 'tarn'; DELETE FROM replicas`)
	expectTarn(t, true, "holds the new key", append(rotate, "--leaked")...)
	harness.Must(t, syscall.Kill(server.PID(), syscall.SIGCONT))
	expectOutdated(t, server)

	expectStored("second")
	etl.Refused("GET", whoamiPath, nil, http.StatusUnauthorized, "not valid")
	fetch(t, "GET", server.URL+linkPath(t, result.Result), "").expect(t, http.StatusUnauthorized, "")
	fetch(t, "GET", shared.files[0].URL, "").expect(t, http.StatusForbidden, "not valid")
	fetch(t, "GET", later.ActivationURL, "").expect(t, http.StatusNotFound, "ACTIVATION_LINK")
	admin.Expect("SELECT request_params['leaked'] FROM system.access.audit WHERE action_name = 'rotateMasterKey' ORDER BY event_time", "false\ntrue")
}

// expectOutdated checks that a server answers nothing more, and exits by itself.
func expectOutdated(t *testing.T, server *harness.Server) {
	t.Helper()
	harness.Eventually(t, "the outdated replica has exited", func() bool {
		if server.Admin.Do(t.Context(), "GET", whoamiPath, nil, nil) == nil {
			t.Fatal("an outdated replica has answered")
		}
		return !harness.Running(server.PID())
	})
	if server.Stop(syscall.SIGTERM) == nil || !strings.Contains(server.Log(), "REPLICA_OUTDATED") {
		t.Errorf("it did not fail, or not for that reason:\n%s", server.Log())
	}
}
