package federation

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"tarn/storage"
)

// icebergTable has one snapshot, and a column that Tarn cannot read.
func icebergTable(location, endpoint string) string {
	return fmt.Sprintf(`{"metadata-location": "%[1]s/m.json", "config": {"s3.endpoint": %[2]q, "s3.access-key-id": "id", "s3.secret-access-key": "key"},
		"metadata": {"format-version": 3, "table-uuid": "9c12d441-03fe-4693-9a96-a0705ddf69c1", "location": %[1]q, "last-sequence-number": 1,
		"last-updated-ms": 1, "last-column-id": 2, "next-row-id": 1, "current-schema-id": 0, "schemas": [{"type": "struct", "schema-id": 0, "fields": [
			{"id": 1, "name": "n", "required": false, "type": "int"}, {"id": 2, "name": "fine", "required": false, "type": "timestamp_ns"}]}],
		"default-spec-id": 0, "partition-specs": [{"spec-id": 0, "fields": []}], "last-partition-id": 999,
		"default-sort-order-id": 0, "sort-orders": [{"order-id": 0, "fields": []}], "current-snapshot-id": 1, "snapshots": [{"snapshot-id": 1,
		"sequence-number": 1, "timestamp-ms": 1, "first-row-id": 0, "added-rows": 1, "manifest-list": "%[1]s/list.avro", "summary": {"operation": "append"}}]}}`,
		location, endpoint)
}

func TestWhatAnIcebergCatalogHandsBackIsGuardedToo(t *testing.T) {
	for _, table := range []string{
		icebergTable("file:///no/such/table", ""), icebergTable("/no/such/table", ""), icebergTable("s3://lake/t", "http://metadata.test"),
		icebergTable("s3://lake/t", "http://alias.test:5432"), icebergTable("s3://lake/t", "file:///no/such"),
	} {
		n := newFakeNetwork(&pgconn.Config{Host: "database.test", Port: 5432})
		options := n.serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, table) })
		n.expectRefusal(t, table[:120], readFirstFile(t.Context(), n.open(t, IcebergREST, options, nil)))
	}
	n := newFakeNetwork(&pgconn.Config{})
	_, err := n.open(t, IcebergREST, map[string]string{"uri": "https://source.test", "client_id": "c", "oauth2_server_uri": "https://metadata.test"}, nil).Schemas(t.Context())
	n.expectRefusal(t, "a token service", err)
}

func TestAnUnknownTypeSpoilsOnlyItsColumn(t *testing.T) {
	for connectionType, answer := range map[string]string{
		IcebergREST:  icebergTable("s3://lake/t", ""),
		DeltaSharing: strings.Replace(sharedHeader, `}]}`, `},{\"name\":\"fine\",\"type\":\"timestamp_ns\",\"nullable\":true,\"metadata\":{}}]}`, 1),
	} {
		n := newFakeNetwork(&pgconn.Config{})
		options := n.serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) })
		tables, err := n.open(t, connectionType, options, map[string]string{"share": "s"}).Describe(t.Context(), "s", "t")
		if err != nil || tables[0].Err != nil || tables[0].RequireReadable([]bool{true, false}) != nil {
			t.Fatalf("%s: %+v, %v", connectionType, tables[0], err)
		}
		if err := tables[0].RequireReadable([]bool{true, true}); !strings.Contains(fmt.Sprint(err), "fine of the foreign table t has the type timestamp_ns") {
			t.Errorf("%s: %v", connectionType, err)
		}
	}
}

func TestACatalogIsReachedOverVerifiedTLSWithAClientsToken(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answers := map[string]string{
			"/v1/config?warehouse=a+b": `{"overrides": {"prefix": "x/y"}}`, "/v1/x/y/namespaces": `{"namespaces": [["a"], ["a", "b"]], "next-page-token": "2 &"}`,
			"/v1/x/y/namespaces?pageToken=2+%26": `{"namespaces": [["c"]], "next-page-token": null}`,
		}
		switch {
		case r.URL.Path == "/v1/oauth/tokens" && r.FormValue("client_id")+r.FormValue("client_secret") == "me&=":
			fmt.Fprint(w, `{"access_token": "granted", "expires_in": 60}`)
		case r.Header.Get("Authorization") == "Bearer granted":
			fmt.Fprint(w, answers[r.RequestURI])
		default:
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer server.Close()
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for want, options := range map[string]map[string]string{
		"[a c] <nil>":                {"client_secret": "&=", "ca_certificate": certificate},
		"[FOREIGN_LOGIN_FAILED]":     {"client_secret": "wrong", "ca_certificate": certificate},
		"certificate is not trusted": {"client_secret": "&="},
	} {
		options["uri"], options["client_id"] = server.URL, "me"
		loopback := &fakeNetwork{Guard: NewGuard(&pgconn.Config{})}
		if got := fmt.Sprintln(loopback.open(t, IcebergREST, options, map[string]string{"warehouse": "a b"}).Schemas(t.Context())); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFilesAreAskedForWithTheCredentialOfTheirPrefix(t *testing.T) {
	var v vended
	if err := json.Unmarshal([]byte(`{"config": {"client.region": "eu-west-1"}, "storage-credentials": [
		{"prefix": "s3", "config": {"s3.access-key-id": "any", "s3.secret-access-key": "x"}},
		{"prefix": "s3a://lake/t", "config": {"s3.access-key-id": "own", "s3.secret-access-key": "x"}},
		{"prefix": "gs://lake", "config": {"gcs.oauth2.token": "g"}},
		{"prefix": "abfss://c@a.dfs.test", "config": {"adls.sas-token.a.dfs.test": "sig=1"}}]}`), &v); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"s3://lake/t/a=b c":        "https://lake.s3.eu-west-1.amazonaws.com/t/a%3Db%20c AWS4-HMAC-SHA256 Credential=own/",
		"s3://a.b/t":               "https://s3.eu-west-1.amazonaws.com/a.b/t AWS4-HMAC-SHA256 Credential=any/",
		"gs://lake/t":              "https://storage.googleapis.com/lake/t Bearer g",
		"abfss://c@a.dfs.test/t/f": "https://a.dfs.test/c/t/f?sig=1",
	} {
		at, err := storage.ParseLocation(path)
		if err != nil {
			t.Fatal(err)
		}
		request, err := v.requests(nil)(t.Context(), at) // it is never sent
		if err != nil || !strings.HasPrefix(request.URL.String()+" "+request.Header.Get("Authorization"), want) {
			t.Errorf("%s: %+v, %v", path, request, err)
		}
	}
}

func TestASharedTableHasAllItsPagesOrFails(t *testing.T) {
	for end, want := range map[string]string{`{"endStreamAction":{}}`: "2 files", "": "broke off", `{"endStreamAction":{"errorMessage":"oops"}}`: "oops"} {
		n := newFakeNetwork(&pgconn.Config{})
		options := n.serve(t, func(w http.ResponseWriter, r *http.Request) {
			const file = `{"file":{"url":"http://source.test/file","id":"%d","size":9,"partitionValues":{}}}`
			w.Header().Set(capabilitiesHeader, r.Header.Get(capabilitiesHeader))
			switch body, _ := io.ReadAll(r.Body); string(body) {
			case "":
				fmt.Fprint(w, sharedHeader+`{"endStreamAction":{}}`)
			case `{"pageToken":"more"}`:
				fmt.Fprintf(w, "%s"+file+"%s", sharedHeader, 2, end)
			default:
				fmt.Fprintf(w, "%s"+file+`{"endStreamAction":{"nextPageToken":"more"}}`, sharedHeader, 1)
			}
		})
		tables, err := n.open(t, DeltaSharing, options, map[string]string{"share": "s"}).Describe(t.Context(), "s", "t")
		if err != nil {
			t.Fatal(err)
		}
		files, _, err := tables[0].Files(t.Context())
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(len(files.Files), " files")
		}
		if !strings.Contains(got, want) {
			t.Errorf("with the end %q: got %s, want %s", end, got, want)
		}
	}
}
