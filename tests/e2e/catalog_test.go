package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"tarn/internal/client"
	"tarn/internal/postgres/pgtest"
	"tarn/openapi/unityapi"
	"tarn/storage"
	"tarn/tests/harness"
)

func TestListingsAreFilteredBeforeTheyArePaged(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	ana := admin.NewUser("ana")
	admin.SQL("CREATE CATALOG c; GRANT USE CATALOG ON CATALOG c TO ana")
	want := "information_schema"
	for i := range 130 {
		name := fmt.Sprintf("s%03d", i)
		admin.Call("POST", client.Unity+"/schemas", unityapi.CreateSchema{CatalogName: "c", Name: name}, nil)
		if i%43 == 0 {
			admin.SQL("GRANT USE SCHEMA ON SCHEMA c." + name + " TO ana")
			want += " " + name
		}
	}
	var all unityapi.SchemaList
	if admin.Call("GET", client.Unity+"/schemas?catalog_name=c", nil, &all); len(all.Schemas) != 131 || all.NextPageToken != "" {
		t.Errorf("got %d schemas and the token %q, want all 131", len(all.Schemas), all.NextPageToken)
	}
	for _, size := range []int{1, 2, 5} {
		var names []string
		for token, more := "", true; more; more = token != "" {
			var page unityapi.SchemaList
			ana.Call("GET", fmt.Sprintf("%s/schemas?catalog_name=c&max_results=%d&page_token=%s", client.Unity, size, token), nil, &page)
			for _, schema := range page.Schemas {
				names = append(names, schema.Name)
			}
			if token = page.NextPageToken; len(page.Schemas) == 0 || len(page.Schemas) > size {
				t.Fatalf("a page of size %d has %d schemas", size, len(page.Schemas))
			}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("pages of %d give %s, want %s", size, got, want)
		}
	}
}

func TestASchemaThatHoldsAnythingIsNotEmpty(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	admin.SQL("CREATE CATALOG c")
	for collection, body := range map[string]string{
		"volumes":   `{"name":"x","catalog_name":"c","schema_name":"volumes"}`,
		"models":    `{"name":"x","catalog_name":"c","schema_name":"models"}`,
		"functions": `{"function_info":{"name":"x","catalog_name":"c","schema_name":"functions","data_type":"INT","routine_definition":"1"}}`,
	} {
		admin.SQL("CREATE SCHEMA c." + collection)
		admin.Call("POST", client.Path(client.Unity, collection), strings.NewReader(body), nil)
		admin.Fails("DROP SCHEMA c."+collection, "SCHEMA_NOT_EMPTY")
		admin.Refused("DELETE", client.Unity+"/schemas/c."+collection, nil, 400, "SCHEMA_NOT_EMPTY")
		admin.Call("GET", client.Path(client.Unity, collection, "c."+collection+".x"), nil, nil)
	}
}

// together runs work n times at once, and counts the successes.
func together(n int, work func(i int) error) (succeeded int64) {
	var group sync.WaitGroup
	var count atomic.Int64
	for i := range n {
		group.Go(func() {
			if work(i) == nil {
				count.Add(1)
			}
		})
	}
	group.Wait()
	return count.Load()
}

func TestConcurrentChangesNeitherConflictNorRace(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admins := []*harness.User{server.Admin, server.Admin.At(server.Replica(t))}
	admins[0].SQL("CREATE CATALOG c; CREATE SCHEMA c.s; CREATE EXTERNAL LOCATION lake URL 'file://" + server.Lake + "'")
	run := func(statement func(i int) string) int64 {
		return together(16, func(i int) error {
			_, err := admins[i%2].Try(statement(i))
			return err
		})
	}
	var schema unityapi.SchemaInfo
	set := run(func(i int) string { return fmt.Sprintf("ALTER SCHEMA c.s SET PROPERTIES (k%d = 'v')", i) })
	if admins[0].Call("GET", client.Unity+"/schemas/c.s", nil, &schema); set != 16 || len(schema.Properties) != 16 {
		t.Errorf("%d of 16 updates succeeded, and left %v", set, schema.Properties)
	}
	if made := run(func(int) string { return "CREATE TABLE c.s.t (x INT)" }); made != 1 {
		t.Errorf("one name was given to %d tables", made)
	}
	nested := func(i int) string {
		return fmt.Sprintf("CREATE EXTERNAL VOLUME c.s.v%d LOCATION '%s/v%s'", i, server.Lake, strings.Repeat("/in", i))
	}
	if made := run(nested); made != 1 {
		t.Errorf("%d volumes overlap", made)
	}
	siblings := func(i int) string {
		return strings.Repeat(fmt.Sprintf("CREATE EXTERNAL VOLUME c.s.w%d LOCATION '%s/w%[1]d'; DROP VOLUME c.s.w%[1]d;", i, server.Lake), 5)
	}
	if done := run(siblings); done != 16 {
		t.Errorf("only %d of 16 clients could create and drop beside each other", done)
	}
}

func folderOf(t *testing.T, user *harness.User, path string) string {
	t.Helper()
	var found struct {
		Location storage.Location `json:"storage_location"`
	}
	user.Call("GET", client.Unity+path, nil, &found)
	return found.Location.Path()
}

func isGone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func TestDroppedFilesArePurgedAfterTheirWindow(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admin := server.Admin
	admin.SQL("CREATE CATALOG c; CREATE SCHEMA c.s; CREATE EXTERNAL LOCATION lake URL 'file://" + server.Lake + "'; USE c.s;" +
		"CREATE TABLE outside (x INT) LOCATION '" + server.Lake + "/t'; CREATE VOLUME v;" +
		"CREATE TABLE restored AS SELECT 1 AS x; CREATE TABLE expired AS SELECT 2 AS x; CREATE TABLE purged AS SELECT 3 AS x")
	admin.Call("PUT", "/api/2.0/fs/files/Volumes/c/s/v/f", strings.NewReader("text"), nil)
	expired, purged, volume := folderOf(t, admin, "/tables/c.s.expired"), folderOf(t, admin, "/tables/c.s.purged"), folderOf(t, admin, "/volumes/c.s.v")

	admin.SQL("USE c.s; DROP TABLE restored; UNDROP TABLE restored; DROP TABLE purged PURGE; DROP VOLUME v")
	harness.Eventually(t, "what was dropped for good is gone", func() bool { return isGone(purged) && isGone(volume) })
	admin.SQL("DROP TABLE c.s.expired")
	if listed := admin.SQL("SHOW TABLES DROPPED IN c.s LIKE 'expired|purged|restored'"); !strings.HasPrefix(listed, "c | s | expired | MANAGED | admin") || strings.Contains(listed, "\n") {
		t.Errorf("the restorable tables are %q", listed)
	}
	if isGone(expired) {
		t.Error("a table's files went within its window")
	}

	// The window passes: it shrinks, and the jobs that were waiting for it fall due.
	harness.Must(t, server.Stop(syscall.SIGTERM))
	pgtest.Exec(t, server.Database, "UPDATE river_job SET scheduled_at = now(), state = 'available' WHERE finalized_at IS NULL")
	server.Flags = append(server.Flags, "--undrop-window", "1s")
	harness.Must(t, server.Start(t.Context()))
	admin.SQL("DROP TABLE c.s.outside")
	const purges = "SELECT request_params['full_name_arg'] FROM system.access.audit WHERE action_name LIKE 'purge%' GROUP BY 1 ORDER BY 1"
	harness.Eventually(t, "exactly the dropped objects are purged", func() bool {
		return admin.SQL(purges) == "c.s.expired\nc.s.outside\nc.s.purged\nc.s.v"
	})
	if !isGone(expired) || isGone(filepath.Join(server.Lake, "t", "_delta_log")) {
		t.Error("a managed table's files must go, and an external one's stay")
	}
	admin.Fails("UNDROP TABLE c.s.expired", "TABLE_OR_VIEW_NOT_FOUND")
	admin.Expect("SELECT * FROM c.s.restored", "1")
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admin := server.Admin
	admin.SQL("CREATE CATALOG c; CREATE SCHEMA c.s; CREATE VOLUME c.s.v")
	admin.Call("PUT", "/api/2.0/fs/files/Volumes/c/s/v/file", strings.NewReader("text"), nil)
	table := func(columns string) string {
		return `{"name":"t","catalog_name":"c","schema_name":"s",` + columns + `}`
	}
	for _, bad := range []struct {
		method, path, body string
		status             int
		cause              string
	}{
		{"POST", "U/catalogs", `{"name":`, 400, "MALFORMED_REQUEST"},
		{"POST", "U/catalogs", `{"name":7}`, 400, "name"},
		{"POST", "U/catalogs", `null`, 400, "empty"},
		{"POST", "U/catalogs", `{"name":"a.b"}`, 400, "'.'"},
		{"POST", "U/catalogs", `{"name":"a\u0000"}`, 400, `'\x00'`},
		{"POST", "U/catalogs", `{"name":"C"}`, 409, "already exists"},
		{"GET", "/api/2.0/unity-catalog/schemas/c.no", "", 404, "SCHEMA_NOT_FOUND"},
		{"GET", "U/schemas/c", "", 400, "2 parts"},
		{"GET", "U/schemas/c.%FF%00", "", 404, "SCHEMA_NOT_FOUND"},
		{"GET", "U/schemas", "", 400, "catalog_name"},
		{"GET", "U/schemas?catalog_name=c&max_results=-1", "", 400, "negative"},
		{"GET", "U/schemas?catalog_name=c&page_token=zz", "", 400, "page_token"},
		{"POST", "U/tables", table(`"columns":[]`), 400, "at least one column"},
		{"POST", "U/tables", table(`"columns":[{"name":"a","type_text":"integr"}]`), 400, "INTEGR"},
		{"POST", "U/tables", table(`"columns":[{"name":"a","type_name":"INT"},{"name":"A","type_name":"INT"}]`), 400, "twice"},
		{"POST", "U/tables", table(`"table_type":"EXTERNAL"`), 400, "storage_location"},
		{"POST", "U/external-locations", `{"name":"l","url":"ftp://host/x"}`, 400, "must start with"},
		{"POST", "U/external-locations", `{"name":"l","url":"` + server.DataDir + `"}`, 400, "--allow-path"},
		{"PATCH", "U/permissions/planet/c", `{"changes":[]}`, 400, "planet"},
		{"PATCH", "U/permissions/catalog/c", `{"changes":[{"principal":"admin","add":["FLY"]}]}`, 400, "FLY"},
		{"PATCH", "U/external-locations/l", `{"read_only":true}`, 400, "read-only"},
		{"PATCH", "U/catalogs/c", `{"isolation_mode":"ISOLATED"}`, 400, "isolation"},
		{"PATCH", "U/catalogs/c", `{"storage_root":"s3://b"}`, 400, "managed location"},
		{"POST", "U/catalogs", `{"name":"f","connection_name":"pg"}`, 404, "CONNECTION_NOT_FOUND"},
		{"DELETE", "U/catalogs/c", "", 400, "not empty"},
		{"GET", "/api/2.0/fs/files/Volumes/c/s/v/%2E%2E/other", "", 400, ".."},
		{"GET", "/api/2.0/fs/files/Volumes/c/s", "", 400, "names no volume"},
		{"GET", "/api/2.0/fs/files/somewhere/else", "", 400, "/Volumes/"},
		{"GET", "/api/2.0/fs/files/Volumes/c/s/v/missing", "", 404, "PATH_NOT_FOUND"},
		{"PUT", "/api/2.0/fs/files/Volumes/c/s/v/file?overwrite=false", "x", 409, "already exists"},
		{"PUT", "/api/2.0/fs/files/Volumes/c/s/v/file/inside", "x", 400, "is a file"},
		{"PUT", "/api/2.0/fs/files/Volumes/c/s/v/" + strings.Repeat("n", 300), "x", 400, "too long"},
		{"DELETE", "/api/2.0/fs/directories/Volumes/c/s/v", "", 400, "top folder"},
	} {
		admin.Refused(bad.method, strings.Replace(bad.path, "U/", client.Unity+"/", 1), strings.NewReader(bad.body), bad.status, bad.cause)
	}
}

func TestObjectAndFileCommands(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	dir := t.TempDir()
	harness.Must(t, os.MkdirAll(filepath.Join(dir, "in", "deep"), 0o700))
	harness.Must(t, os.WriteFile(filepath.Join(dir, "in", "deep", "50%+é#?.txt"), []byte("content"), 0o600))
	for _, step := range []struct{ command, want string }{
		{"catalog create c --property k=v -o json", `"k": "v"`},
		{"schema create c.s --comment sales", "sales"},
		{"table create c.s.t --column id:int --column total:decimal(9,2) -o json", `"type_text": "decimal(9,2)"`},
		{"table update c.s.t --new-name u", "c.s.u"},
		{"table list c.s -o csv", "c.s.u,MANAGED,DELTA,admin"},
		{"model create c.s.m", "c.s.m"},
		{"model version create c.s.m runs:/1", "PENDING_REGISTRATION"},
		{"model version finalize c.s.m 1", "READY"},
		{"model alias set c.s.m Best 1", ""},
		{"model alias get c.s.m best", "runs:/1"},
		{"model delete c.s.m", "MODEL_NOT_EMPTY"},
		{"volume create c.s.v", "MANAGED"},
		{"fs cp DIR/in /Volumes/c/s/v", "--recursive"},
		{"fs cp -r DIR/in /Volumes/c/s/v", ""},
		{"fs cp -r DIR/in /Volumes/c/s/v", "already exists"},
		{"fs ls /Volumes/c/s/v/in/deep -o csv", "50%+é#?.txt,7,"},
		{"fs cp /Volumes/c/s/v/in/deep/50%+é#?.txt -", "content"},
		{"fs cp -r /Volumes/c/s/v/in DIR/out", ""},
		{"fs rm /Volumes/c/s/v/in", "not empty"},
		{"fs rm -r /Volumes/c/s/v", ""},
		{"fs ls /Volumes/c/s/v -o json", "[]"},
		{"catalog delete c --force", ""},
		{"catalog get c", "CATALOG_NOT_FOUND"},
	} {
		got, err := admin.CLI(strings.Fields(strings.ReplaceAll(step.command, "DIR", dir))...)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, step.want) || step.want == "" && got != "" {
			t.Errorf("tarn %s: got %q, want %q", step.command, got, step.want)
		}
	}
	if copied, err := os.ReadFile(filepath.Join(dir, "out", "deep", "50%+é#?.txt")); string(copied) != "content" {
		t.Errorf("the copy holds %q: %v", copied, err)
	}
}
