//go:build stores

package storage_test

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"

	"tarn/storage"
	"tarn/storage/remote"
	"tarn/storage/storetest"
	"tarn/tests/harness"
)

var accountKey = base64.StdEncoding.EncodeToString([]byte("a key for this test"))

// startAzurite serves the account acme, with the containers lake and pond.
func startAzurite(t *testing.T) (endpoint string) {
	port := freePort(t)
	launch(t, port, []string{"AZURITE_ACCOUNTS=acme:" + accountKey}, "node/bin/node", installed(t, "azurite/node_modules/.bin/azurite-blob"),
		"--blobHost", "127.0.0.1", "--blobPort", port, "--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent",
		"--oauth", "basic", "--cert", certificateFile, "--key", certificateFile)
	endpoint = "https://127.0.0.1:" + port
	shared, err := azblob.NewSharedKeyCredential("acme", accountKey)
	must(t, err)
	owner, err := azblob.NewClientWithSharedKeyCredential(endpoint+"/acme", shared, nil)
	must(t, err)
	for _, name := range []string{"lake", "pond"} {
		_, err = owner.CreateContainer(t.Context(), name, nil)
		must(t, err)
	}
	return endpoint
}

// entraToken has the claims that Azurite looks for.
func entraToken(identity string) string {
	encode, now := base64.RawURLEncoding.EncodeToString, time.Now().Unix()
	claims := fmt.Appendf(nil, `{"aud": "https://storage.azure.com", "iss": "https://sts.windows.net/tenant/", "oid": %q, "tid": "tenant",
		"iat": %d, "nbf": %[2]d, "exp": %d}`, identity, now-60, now+3600)
	return encode([]byte(`{"alg": "HS256", "typ": "JWT"}`)) + "." + encode(claims) + ".c2ln"
}

// entra signs in any application whose secret or federated token is "right".
func entra(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch {
	case r.Method == http.MethodGet:
		fmt.Fprintf(w, `{"authorization_endpoint": "%s/authorize", "token_endpoint": "%[1]s/token", "issuer": "%[1]s/v2.0"}`,
			"https://"+r.Host+"/tenant")
	case cmp.Or(r.FormValue("client_secret"), r.FormValue("client_assertion")) != "right":
		http.Error(w, `{"error": "invalid_client"}`, http.StatusUnauthorized)
	default:
		fmt.Fprintf(w, `{"access_token": %q, "expires_in": 3600}`, entraToken(r.FormValue("client_id")))
	}
}

// appService is the endpoint that gives an App Service or Container App the tokens of its managed identities.
func appService(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("X-Identity-Header") != "right" || r.FormValue("client_id") == "unassigned" {
		http.Error(w, `{"message": "no such identity"}`, http.StatusBadRequest)
		return
	}
	fmt.Fprintf(w, `{"access_token": %q, "expires_on": "%d", "resource": %q, "token_type": "Bearer"}`,
		entraToken(cmp.Or(r.FormValue("client_id"), r.FormValue("mi_res_id"), "system")), time.Now().Unix()+3600, r.FormValue("resource"))
}

func container(t *testing.T, name string) storage.Location {
	return at(t, "abfss://"+name+"@acme.dfs.core.windows.net")
}

func vendSAS(t *testing.T, store *remote.Client, scope remote.Scope) url.Values {
	t.Helper()
	vended, err := store.Vend(t.Context(), scope)
	must(t, err)
	sas, err := url.ParseQuery(string(vended.Token))
	must(t, err)
	return sas
}

func TestAzurite(t *testing.T) {
	endpoints := remote.Endpoints{Endpoint: startAzurite(t), TokenEndpoint: mockTLS(t, entra)}
	application := remote.Identity{Cloud: remote.Azure, Tenant: "tenant", Client: "app", Secret: "right"}
	t.Run("account key", func(t *testing.T) {
		store := connect(t, remote.Identity{Cloud: remote.Azure, Secret: remote.Secret(accountKey)}, endpoints)
		storetest.Run(t, store, container(t, "lake").Child("contract"))
		const want = "LIST:PASS WRITE:PASS READ:PASS VEND:SKIP PUT_IF_ABSENT:PASS DELETE:PASS"
		if got := summary(remote.Validate(t.Context(), store, container(t, "lake"))); got != want {
			t.Error(got)
		}
		_, err := store.List(t.Context(), at(t, "abfss://lake@acme.localhost"))
		failsWith(t, err, "INVALID_PATH")
	})
	t.Run("presigning", func(t *testing.T) {
		testPresigning(t, connect(t, application, endpoints), container(t, "pond"))
		testPresigning(t, connect(t, remote.Identity{Cloud: remote.Azure, Secret: remote.Secret(accountKey)}, endpoints), container(t, "pond"))
	})
	t.Run("container SAS", func(t *testing.T) { testContainerSAS(t, connect(t, application, endpoints), endpoints.Endpoint) })
	t.Run("directory SAS", func(t *testing.T) {
		testDirectorySAS(t, remote.Credential{Identity: application, Endpoints: endpoints, KMSKey: "scope"})
	})
	t.Run("wrong secret", func(t *testing.T) {
		wrong := application
		wrong.Secret = "wrong"
		_, err := connect(t, wrong, endpoints).List(t.Context(), container(t, "lake"))
		failsWith(t, err, "Entra did not sign it in")
	})
	t.Run("server identity", func(t *testing.T) { testAzureServerIdentity(t, endpoints) })
}

// Azurite verifies a SAS for a container, which is what an asset that fills one gets.
func testContainerSAS(t *testing.T, store *remote.Client, endpoint string) {
	for _, name := range []string{"lake", "pond"} {
		must(t, store.Put(t.Context(), container(t, name).Child("file"), strings.NewReader("rows"), storage.Overwrite))
	}
	// try reads, lists, writes and deletes, and returns what was allowed.
	try := func(sas url.Values, name string) (allowed string) {
		engine, err := azblob.NewClientWithNoCredential(endpoint+"/acme?"+sas.Encode(), nil)
		must(t, err)
		note := func(operation string, err error) {
			if err == nil {
				allowed += operation
			} else if refusal, ok := errors.AsType[*azcore.ResponseError](err); !ok || refusal.StatusCode != http.StatusForbidden {
				t.Fatal(err)
			}
		}
		_, err = engine.DownloadBuffer(t.Context(), name, "file", make([]byte, 4), nil)
		note("r", err)
		_, err = engine.NewListBlobsFlatPager(name, nil).NextPage(t.Context())
		note("l", err)
		_, err = engine.UploadBuffer(t.Context(), name, "new", []byte("x"), nil)
		note("w", err)
		_, err = engine.DeleteBlob(t.Context(), name, "new", nil)
		note("d", err)
		return allowed
	}
	scope := forAnHour(container(t, "pond"))
	for write, want := range map[bool]string{false: "rl", true: "rlwd"} {
		scope.Write = write
		sas := vendSAS(t, store, scope)
		if own, sibling := try(sas, "pond"), try(sas, "lake"); own != want || sibling != "" {
			t.Errorf("a SAS for %q allows %q, and %q in another container", want, own, sibling)
		}
	}
	scope.Expires = time.Now().Add(-time.Second)
	if allowed := try(vendSAS(t, store, scope), "pond"); allowed != "" {
		t.Errorf("an expired SAS allows %q", allowed)
	}
}

// Azurite refuses every SAS for a directory, so another SDK signs the same terms.
func testDirectorySAS(t *testing.T, credential remote.Credential) {
	store, err := remote.Connect(t.Context(), credential)
	must(t, err)
	const directory = "tables/50% é+t"
	scope := forAnHour(container(t, "lake").Child(directory))
	for write, permissions := range map[bool]string{false: "rl", true: "racwdlm"} {
		scope.Write = write
		sas := vendSAS(t, store, scope)
		for name, want := range map[string]string{
			"sr": "d", "sdd": "2", "sp": permissions, "spr": "https", "ses": "scope", "se": scope.Expires.UTC().Format(time.RFC3339),
		} {
			if sas.Get(name) != want {
				t.Errorf("the SAS has %s=%s, want %s", name, sas.Get(name), want)
			}
		}
		signature, err := exec.CommandContext(t.Context(), installed(t, "datalake/bin/python"), "-W", "ignore", "testdata/directory_sas.py",
			credential.Endpoint+"/acme", entraToken("app"), directory, sas.Encode()).CombinedOutput()
		if err != nil || string(signature) != sas.Get("sig") {
			t.Errorf("Tarn signs %s, and Python %s (%v)", sas.Get("sig"), signature, err)
		}
	}
}

func testAzureServerIdentity(t *testing.T, endpoints remote.Endpoints) {
	// With these, the SDK asks neither the instance metadata service nor a developer's tools.
	setEnv(t, "IDENTITY_ENDPOINT", mock(t, appService), "IDENTITY_HEADER", "right", "AZURE_TOKEN_CREDENTIALS", "prod")
	as := func(id string) *remote.Client {
		return connect(t, remote.Identity{Cloud: remote.Azure, Ambient: true, Client: id}, endpoints)
	}
	folder := container(t, "lake").Child("identity")
	signsAs := func(id, want string) {
		t.Helper()
		store := as(id)
		must(t, store.Put(t.Context(), folder.Child("file"), strings.NewReader("rows"), storage.Overwrite))
		if got := vendSAS(t, store, forAnHour(folder)).Get("skoid"); got != want {
			t.Errorf("the identity %q signs as %q, want %q", id, got, want)
		}
	}
	const resource = "/subscriptions/s/resourceGroups/g/providers/Microsoft.ManagedIdentity/userAssignedIdentities/lake"
	signsAs("", "system")
	signsAs("assigned", "assigned")
	signsAs(resource, resource)
	_, err := as("unassigned").List(t.Context(), folder)
	failsWith(t, err, "Entra did not sign it in")

	setEnv(t, "AZURE_FEDERATED_TOKEN_FILE", harness.TempFile(t, "token", "right"), "AZURE_TENANT_ID", "tenant", "AZURE_CLIENT_ID", "pod",
		"IDENTITY_HEADER", "wrong")
	signsAs("", "pod")
	signsAs("federated", "federated")
}
