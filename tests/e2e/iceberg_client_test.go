package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"tarn/internal/client"
	"tarn/tests/harness"
)

// icebergClient speaks Iceberg's REST API to the catalog c.
type icebergClient struct {
	*harness.User
	t *testing.T
}

type icebergReply struct {
	status     int
	text, etag string

	Error            struct{ Message, Type string }
	MetadataLocation string `json:"metadata-location"`
	Metadata         struct {
		Location   string
		Properties map[string]string
		Current    int64 `json:"current-snapshot-id"`
		Sequence   int64 `json:"last-sequence-number"`
		Snapshots  []icebergSnapshotID
		Log        []icebergSnapshotID `json:"snapshot-log"`
		Statistics []icebergSnapshotID
	}
	Properties    map[string]string
	Namespaces    [][]string
	Identifiers   []struct{ Name string }
	NextPageToken string `json:"next-page-token"`
}

type icebergSnapshotID struct {
	ID int64 `json:"snapshot-id"`
}

const icebergTables, icebergViews = "namespaces/s/tables", "namespaces/s/views"

// serveIceberg gives a server with the schema c.s and the external location lake, and its admin.
func serveIceberg(t *testing.T) (*harness.Server, icebergClient) {
	t.Parallel()
	server := harness.Serve(t)
	server.Admin.SQL(`CREATE CATALOG c; CREATE SCHEMA c.s; GRANT EXTERNAL USE SCHEMA ON CATALOG c TO admin;
		CREATE EXTERNAL LOCATION lake URL 'file://` + server.Lake + `/open'`)
	return server, icebergClient{server.Admin, t}
}

func (c icebergClient) writer(name string) icebergClient {
	user := c.NewUser(name)
	c.SQL("GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY, CREATE TABLE, EXTERNAL USE SCHEMA ON CATALOG c TO " + name)
	return icebergClient{user, c.t}
}

// send takes headers as names and values. It may be called from any goroutine.
func (c icebergClient) send(method, path, body string, headers ...string) (reply icebergReply) {
	request, _ := http.NewRequestWithContext(c.t.Context(), method, c.URL+client.Iceberg+"/v1/catalogs/c/"+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+c.Token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return icebergReply{text: err.Error()}
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body) // the status or the decoding then fails the test
	reply.status, reply.text, reply.etag = response.StatusCode, string(content), response.Header.Get("ETag")
	if err := json.Unmarshal(content, &reply); err != nil && len(content) > 0 {
		c.t.Errorf("%s %s: %v in %.200s", method, path, err, content)
	}
	return reply
}

func (c icebergClient) must(method, path, body string, headers ...string) icebergReply {
	c.t.Helper()
	reply := c.send(method, path, body, headers...)
	if reply.status/100 != 2 {
		c.t.Fatalf("%s %s %.300s: got %d %.500s", method, path, body, reply.status, reply.text)
	}
	return reply
}

func (c icebergClient) refused(method, path, body string, status int, text string, headers ...string) {
	c.t.Helper()
	if reply := c.send(method, path, body, headers...); reply.status != status || !strings.Contains(reply.Error.Type+": "+reply.Error.Message, text) {
		c.t.Errorf("%s %s %.300s: got %d %.500s, want %d with %q", method, path, body, reply.status, reply.text, status, text)
	}
}

func icebergCreation(name string, more ...string) string {
	return `{` + strings.Join(append(more, `"name":"`+name+`"`, `"schema":`+icebergSchema), ",") + `}`
}

func (c icebergClient) create(name string, more ...string) icebergReply {
	c.t.Helper()
	return c.must("POST", icebergTables, icebergCreation(name, more...))
}

func (c icebergClient) load(name string) icebergReply {
	c.t.Helper()
	return c.must("GET", icebergTables+"/"+name, "")
}

func (c icebergClient) commit(name string, updates ...string) icebergReply {
	c.t.Helper()
	return c.must("POST", icebergTables+"/"+name, icebergCommit("", updates...))
}

func icebergCommit(requirement string, updates ...string) string {
	return `{"requirements":[` + requirement + `],"updates":[` + strings.Join(updates, ",") + `]}`
}

func setIcebergProperty(key, value string) string {
	return fmt.Sprintf(`{"action":"set-properties","updates":{%q:%q}}`, key, value)
}

// setIcebergColumns takes each column as "ID NAME".
func setIcebergColumns(columns ...string) string {
	for i, column := range columns {
		id, name, _ := strings.Cut(column, " ")
		kind := map[bool]string{true: "long", false: "string"}[id == "1"]
		columns[i] = fmt.Sprintf(`{"id":%s,"name":%q,"type":%q,"required":false}`, id, name, kind)
	}
	return `{"action":"add-schema","schema":{"type":"struct","fields":[` + strings.Join(columns, ",") + `]}},{"action":"set-current-schema","schema-id":-1}`
}

// appending is the commit of a snapshot on the loaded table's main branch. Nothing reads its manifest list.
func (r icebergReply) appending(id int64, operation string) string {
	parent := "null"
	if r.Metadata.Current > 0 {
		parent = fmt.Sprint(r.Metadata.Current)
	}
	return icebergCommit(`{"type":"assert-ref-snapshot-id","ref":"main","snapshot-id":`+parent+`}`,
		fmt.Sprintf(`{"action":"add-snapshot","snapshot":{"snapshot-id":%d,"parent-snapshot-id":%s,"sequence-number":%d,"timestamp-ms":%d,`+
			`"manifest-list":"%s/metadata/snap-%[1]d.avro","summary":{"operation":%[6]q}}}`,
			id, parent, r.Metadata.Sequence+1, time.Now().UnixMilli(), r.Metadata.Location, operation),
		fmt.Sprintf(`{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":%d}`, id))
}

// creating is the commit that makes a staged table.
func (r icebergReply) creating() string {
	return icebergCommit(`{"type":"assert-create"}`, setIcebergColumns("1 id"), `{"action":"set-location","location":"`+r.Metadata.Location+`"}`,
		`{"action":"add-spec","spec":{"fields":[]}},{"action":"set-default-spec","spec-id":-1}`,
		`{"action":"add-sort-order","sort-order":{"order-id":0,"fields":[]}},{"action":"set-default-sort-order","sort-order-id":-1}`)
}

func sameIceberg(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
