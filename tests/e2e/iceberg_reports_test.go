package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"tarn/internal/client"
	"tarn/tests/harness"
)

// These are faults that users of other Iceberg catalogs have met.

// checkTogether is [together] for work that reports its own failures.
func checkTogether(n int, work func(i int)) {
	together(n, func(i int) error { work(i); return nil })
}

func TestIcebergListingsAreWhole(t *testing.T) {
	server, c := serveIceberg(t)
	checkTogether(129, func(i int) {
		sameIceberg(t, "a new schema", c.send("POST", "namespaces", fmt.Sprintf(`{"namespace":["n%03d"]}`, i)).status, http.StatusOK)
		if i < 120 {
			csv := map[string]any{
				"catalog_name": "c", "schema_name": "s", "name": fmt.Sprintf("a%03d", i), "table_type": "EXTERNAL", "data_source_format": "CSV",
				"storage_location": fmt.Sprint("file://", server.Lake, "/open/", i), "columns": []any{map[string]string{"name": "n", "type_text": "int"}},
			}
			sameIceberg(t, "a new table", c.Do(t.Context(), "POST", client.Unity+"/tables", csv, nil), nil)
		}
	})
	for _, name := range []string{"a050x", "Y", "z"} {
		c.create(name)
	}
	sameIceberg(t, "schemas", len(c.must("GET", "namespaces?pageSize=5", "").Namespaces), 130)
	sameIceberg(t, "tables", c.must("GET", icebergTables, "").Identifiers, "[{a050x} {Y} {z}]")
	pagesOf := func(path string, size int, show func(icebergReply) any) (pages []any) {
		for token := ""; pages == nil || token != ""; {
			page := c.must("GET", fmt.Sprintf("%s?pageSize=%d&pageToken=%s", path, size, token), "")
			pages, token = append(pages, show(page)), page.NextPageToken
		}
		return pages
	}
	sameIceberg(t, "pages of schemas", pagesOf("namespaces", 65, func(r icebergReply) any { return len(r.Namespaces) }), "[65 65]")
	sameIceberg(t, "pages of tables", pagesOf(icebergTables, 2, func(r icebergReply) any { return r.Identifiers }), "[[{a050x} {Y}] [{z}]]")
	c.refused("GET", icebergTables+"/a000", "", http.StatusNotFound, "is not an Iceberg table")
	c.refused("DELETE", icebergTables+"/a000", "", http.StatusNotFound, "NoSuchTableException")
	c.refused("GET", "namespaces/s%1Fz/tables/files", "", http.StatusNotFound, "NoSuchTableException")
}

func TestIcebergNamespaces(t *testing.T) {
	server, c := serveIceberg(t)
	checkTogether(16, func(i int) {
		sameIceberg(t, "an update", c.send("POST", "namespaces/s/properties", fmt.Sprintf(`{"updates":{"k%d":"v"}}`, i)).status, http.StatusOK)
	})
	sameIceberg(t, "properties", len(c.must("GET", "namespaces/s", "").Properties), 16)
	c.refused("POST", "namespaces/s/properties", `{"updates":{"k":"v"},"removals":["k"]}`, http.StatusUnprocessableEntity, "both set and removed")
	c.refused("POST", "namespaces", `{"namespace":["s","inner"]}`, http.StatusBadRequest, "2 levels")

	at := func(folder string) string { return `{"location":"file://` + server.Lake + folder + `"}` }
	c.must("POST", "namespaces", `{"namespace":["ok"],"properties":`+at("/open/ok")+`}`)
	for folder, status := range map[string]int{"/other": http.StatusForbidden, "/open2": http.StatusForbidden, "/open/../other": http.StatusBadRequest} {
		c.refused("POST", "namespaces", `{"namespace":["out"],"properties":`+at(folder)+`}`, status, "")
		c.refused("POST", "namespaces/ok/properties", `{"updates":`+at(folder)+`}`, http.StatusBadRequest, "location")
	}
	sameIceberg(t, "files", harness.Files(t, server.Lake, ""), "[]")
	placed := c.must("POST", "namespaces/ok/tables", icebergCreation("t", `"location":"file://`+server.Lake+`/open/ok/t-123"`)).Metadata.Location
	sameIceberg(t, placed+" is managed", strings.Contains(placed, "/open/ok/__unitystorage/tables/"), true)

	c.SQL("CREATE SCHEMA c.v; CREATE SCHEMA c.vol; CREATE VOLUME c.vol.x; CREATE SCHEMA c.f; CREATE FUNCTION c.f.x() RETURN 1")
	c.must("POST", "namespaces/v/views", `{"name":"x",`+icebergView+`}`)
	for _, schema := range []string{"v", "vol", "f"} {
		c.refused("DELETE", "namespaces/"+schema, "", http.StatusConflict, "NamespaceNotEmptyException")
		c.Refused("DELETE", client.Unity+"/schemas/c."+schema, nil, http.StatusBadRequest, "not empty")
		c.Fails("DROP SCHEMA c."+schema, "not empty")
	}
	c.must("GET", "namespaces/v/views/x", "")
	sameIceberg(t, "dropping a view", c.send("DELETE", "namespaces/v/views/x", "").status, http.StatusNoContent)
	c.refused("GET", "namespaces/v/views/x", "", http.StatusNotFound, "NoSuchViewException")
	c.must("POST", "namespaces/v/views", `{"name":"x",`+icebergView+`}`)
}

func TestIcebergStagingBesideASiblingThatComesAndGoes(t *testing.T) {
	server, c := serveIceberg(t)
	at := func(folder any) string { return fmt.Sprint(`"location":"file://`, server.Lake, "/open/", folder, `"`) }
	checkTogether(9, func(worker int) {
		for i := range 25 {
			if worker == 8 {
				sameIceberg(t, "the sibling", c.send("POST", icebergTables, icebergCreation("sibling", at("sibling"))).status, http.StatusOK)
				sameIceberg(t, "its drop", c.send("DELETE", icebergTables+"/sibling", "").status, http.StatusNoContent)
			} else if reply := c.send("POST", icebergTables, icebergCreation("t", at(worker*25+i), `"stage-create":true`)); reply.status != http.StatusOK {
				t.Error(reply.text)
			}
		}
	})
}

func TestIcebergCommitsRace(t *testing.T) {
	server, c := serveIceberg(t)
	replicas := []icebergClient{c, {c.At(server.Replica(t)), t}}
	empty, outcomes := c.create("t"), make([]string, 8)
	checkTogether(8, func(i int) {
		reply := replicas[i%2].send("POST", icebergTables+"/t", empty.appending(int64(i+1), "append"))
		outcomes[i] = fmt.Sprint(reply.status, reply.Error.Type)
	})
	sameIceberg(t, fmt.Sprint("losers in ", outcomes), strings.Count(fmt.Sprint(outcomes), "409CommitFailedException"), 7)
	checkTogether(8, func(i int) {
		for c, lost := replicas[i%2], outcomes[i] != "200"; lost; {
			reply := c.send("POST", icebergTables+"/t", c.send("GET", icebergTables+"/t", "").appending(int64(i+1), "append"))
			if lost = reply.status == http.StatusConflict; !lost && reply.status != http.StatusOK {
				t.Error(reply.text)
			}
		}
	})
	sameIceberg(t, "snapshots", len(c.load("t").Metadata.Snapshots), 8)
	sameIceberg(t, "metadata files", len(harness.Files(t, server.Storage, ".metadata.json")), 9)

	// Commits that take nothing for granted never lose, though their transactions cross.
	c.create("u")
	checkTogether(16, func(i int) {
		change := func(table byte) string {
			return fmt.Sprintf(`{"identifier":{"namespace":["s"],"name":"%c"},"updates":[%s]}`, table, setIcebergProperty(fmt.Sprint("k", i), "v"))
		}
		reply := replicas[i/8].send("POST", "transactions/commit", `{"table-changes":[`+change("tu"[i%2])+","+change("ut"[i%2])+`]}`)
		sameIceberg(t, "a transaction "+reply.text, reply.status, http.StatusNoContent)
	})
	sameIceberg(t, "properties", len(c.load("t").Metadata.Properties), 17)
	sameIceberg(t, "the other's", c.load("u").Metadata.Properties, c.load("t").Metadata.Properties)

	// A branch's snapshot whose sequence number was taken meanwhile can be made anew.
	earlier := c.load("t")
	c.must("POST", icebergTables+"/t", earlier.appending(20, "append"))
	for _, stale := range []icebergReply{earlier, empty} {
		_, updates, _ := strings.Cut(strings.ReplaceAll(stale.appending(21, "append"), "main", "side"), "],")
		c.refused("POST", icebergTables+"/t", "{"+updates, http.StatusConflict, "CommitFailedException")
	}
}

func TestIcebergSnapshotsExpire(t *testing.T) {
	_, c := serveIceberg(t)
	table := c.create("t")
	for i, operation := range []string{"append", "overwrite", "delete", "append", "append"} {
		table = c.must("POST", icebergTables+"/t", table.appending(int64(i+1), operation))
	}
	c.commit("t", `{"action":"set-snapshot-ref","ref-name":"old","type":"tag","snapshot-id":2}`,
		`{"action":"set-statistics","statistics":{"snapshot-id":1,"statistics-path":"`+table.Metadata.Location+`/s.puffin",`+
			`"file-size-in-bytes":9,"file-footer-size-in-bytes":1,"blob-metadata":[]}}`)
	all, named := c.load("t"), c.load("t?snapshots=refs")
	sameIceberg(t, "named snapshots", named.Metadata.Snapshots, "[{2} {5}]")
	status := func(query, etag string) int {
		return c.send("GET", icebergTables+"/t"+query, "", "If-None-Match", etag).status
	}
	sameIceberg(t, "by ETag", []int{status("", all.etag), status("?snapshots=refs", named.etag), status("", named.etag)}, "[304 304 200]")

	left := c.commit("t", `{"action":"remove-snapshots","snapshot-ids":[1]}`, `{"action":"remove-snapshots","snapshot-ids":[2,3]}`)
	sameIceberg(t, "what is left", []any{left.Metadata.Current, left.Metadata.Snapshots, left.Metadata.Log, left.Metadata.Statistics}, "[5 [{4} {5}] [{4} {5}] []]")
	sameIceberg(t, "the tag stays", strings.Contains(left.text, `"old"`), false)
	sameIceberg(t, "by the old ETag", status("", all.etag), http.StatusOK)
}
