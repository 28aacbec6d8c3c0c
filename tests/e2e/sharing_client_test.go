package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"tarn/catalog/datatype"
	"tarn/openapi/sharesapi"
	"tarn/tests/harness"
)

const deltaCapabilities = "responseformat=delta;readerfeatures=deletionvectors,columnmapping"

// recipient is a Delta Sharing client. It reads rows only in the Parquet format.
type recipient struct {
	t *testing.T
	sharesapi.RecipientProfile
	capabilities string
}

// newRecipient can read the share sh.
func newRecipient(t *testing.T, owner *harness.User, name, clauses string) recipient {
	t.Helper()
	owner.SQL("CREATE SHARE IF NOT EXISTS sh; CREATE RECIPIENT " + name + " " + clauses + "; GRANT SELECT ON SHARE sh TO RECIPIENT " + name)
	r := recipient{t: t}
	owner.Call("POST", "/api/tarn/v1/recipients/"+name+"/profile", struct{}{}, &r.RecipientProfile)
	return r
}

func (r recipient) with(capabilities string) recipient { r.capabilities = capabilities; return r }

type fetched struct {
	status int
	header http.Header
	body   []byte
}

func fetch(t *testing.T, method, url, body string, headers ...string) fetched {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	harness.Must(t, err)
	for pair := range slices.Chunk(headers, 2) {
		if pair[1] != "" {
			request.Header.Set(pair[0], pair[1])
		}
	}
	response, err := http.DefaultClient.Do(request)
	harness.Must(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	harness.Must(t, err)
	return fetched{response.StatusCode, response.Header, content}
}

func (f fetched) expect(t *testing.T, status int, text string) fetched {
	t.Helper()
	if f.status != status || !bytes.Contains(f.body, []byte(text)) {
		t.Fatalf("got %d %.600s, want %d with %q", f.status, f.body, status, text)
	}
	return f
}

// send makes a POST if there is a body. A path without a leading slash starts at the tables of sh.s.
func (r recipient) send(path, body string, headers ...string) fetched {
	r.t.Helper()
	if !strings.HasPrefix(path, "/") {
		path = "/shares/sh/schemas/s/tables/" + path
	}
	return fetch(r.t, map[bool]string{true: "GET", false: "POST"}[body == ""], r.Endpoint+path, body,
		append(headers, "Authorization", "Bearer "+r.BearerToken, "delta-sharing-capabilities", r.capabilities)...)
}

func (r recipient) refused(path, body string, status int, text string) {
	r.t.Helper()
	r.send(path, body).expect(r.t, status, text)
}

type sharedFile struct {
	URL, ID, Stats                                string
	PartitionValues                               map[string]string
	Size, Version, Timestamp, ExpirationTimestamp int64
	DeltaSingleAction                             map[string]struct {
		Path           string
		DeletionVector *struct{ StorageType, PathOrInlineDv string }
	}
	action string
}

type sharedAnswer struct {
	fetched
	version                     int64
	columns                     []datatype.Field
	files                       []sharedFile
	RefreshToken, NextPageToken string
}

func (r recipient) ask(path, body string) (answer sharedAnswer) {
	r.t.Helper()
	answer.fetched = r.send(path, body).expect(r.t, http.StatusOK, "")
	answer.version, _ = strconv.ParseInt(answer.header.Get("Delta-Table-Version"), 10, 64)
	for line := range bytes.Lines(answer.body) {
		var actions map[string]json.RawMessage
		harness.Must(r.t, json.Unmarshal(line, &actions))
		for action, content := range actions {
			switch action {
			case "protocol":
			case "endStreamAction":
				harness.Must(r.t, json.Unmarshal(content, &answer))
			case "metaData":
				var metadata struct{ SchemaString string }
				var schema datatype.Type
				if harness.Must(r.t, json.Unmarshal(content, &metadata)); metadata.SchemaString != "" {
					harness.Must(r.t, json.Unmarshal([]byte(metadata.SchemaString), &schema))
				}
				answer.columns = schema.Fields
			default:
				file := sharedFile{action: action}
				harness.Must(r.t, json.Unmarshal(content, &file))
				answer.files = append(answer.files, file)
			}
		}
	}
	return answer
}

func (a sharedAnswer) ids() (ids []string) {
	for _, file := range a.files {
		ids = append(ids, file.ID)
	}
	return ids
}

// read returns every row of the files, sorted, and for changes with their type and version. With strict, it fails if
// a file has a column that the table lacks.
func (r recipient) read(a sharedAnswer, strict bool) string {
	r.t.Helper()
	var rows []string
	for _, file := range a.files {
		content := fetch(r.t, "GET", file.URL, "").expect(r.t, http.StatusOK, "PAR1").body
		table, err := pqarrow.ReadTable(r.t.Context(), bytes.NewReader(content), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
		if harness.Must(r.t, err); int64(len(content)) != file.Size {
			r.t.Errorf("a file of %d bytes was said to have %d", len(content), file.Size)
		}
		for _, field := range table.Schema().Fields() {
			if strict && datatype.FieldIndex(a.columns, field.Name) < 0 {
				r.t.Errorf("a file holds the column %s, which is not shared", field.Name)
			}
		}
		for batches := array.NewTableReader(table, 0); batches.Next(); {
			for row := range int(batches.RecordBatch().NumRows()) {
				cell := func(name string) string {
					if at := table.Schema().FieldIndices(name); at != nil && batches.RecordBatch().Column(at[0]).IsValid(row) {
						return batches.RecordBatch().Column(at[0]).ValueStr(row)
					}
					return cmp.Or(file.PartitionValues[name], "NULL")
				}
				var cells []string
				for _, column := range a.columns {
					cells = append(cells, cell(column.Name))
				}
				if change := map[string]string{"add": "insert", "remove": "delete", "cdf": cell("_change_type")}[file.action]; change != "" {
					cells = append(cells, change, strconv.FormatInt(file.Version, 10))
				}
				rows = append(rows, strings.Join(cells, " | "))
			}
		}
	}
	slices.Sort(rows)
	return strings.Join(rows, "\n")
}

func (r recipient) expect(path, body, want string) {
	r.t.Helper()
	if got := r.read(r.ask(path, body), false); got != want {
		r.t.Errorf("%s %s:\ngot  %q\nwant %q", path, body, got, want)
	}
}

func sortedLines(text string) string {
	return strings.Join(slices.Sorted(strings.SplitSeq(text, "\n")), "\n")
}
