package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"tarn/internal/client"
	"tarn/tests/harness"
)

func TestIcebergTablesAreOrdinarySecurables(t *testing.T) {
	server, c := serveIceberg(t)
	ana := c.writer("ana")
	made := ana.create("Orders", `"properties":{"comment":"sold","format-version":"3"}`)
	c.SQL("GRANT SELECT, APPLY TAG ON SCHEMA c.s TO admin")
	c.Expect("SELECT table_type, data_source_format, table_owner, comment FROM c.information_schema.tables WHERE table_name = 'orders'",
		"MANAGED | ICEBERG | ana | sold")
	ana.commit("orders", setIcebergColumns("1 id", "3 area", "4 note"))
	const columns = "SELECT column_name FROM c.information_schema.columns WHERE table_name = 'orders' ORDER BY ordinal_position"
	c.Expect(columns, "id\narea\nnote")
	c.Refused("GET", client.Unity+"/delta/v1/catalogs/c/schemas/s/tables/orders", nil, http.StatusBadRequest, "")
	c.writer("ben").refused("POST", icebergTables+"/orders", icebergCommit("", setIcebergProperty("comment", "mine")), http.StatusForbidden, "MANAGE")

	// The file is a copy, so a writer who replaces it changes nothing.
	last := c.load("orders").MetadataLocation
	harness.Must(t, os.WriteFile(strings.TrimPrefix(last, "file://"), []byte("{}"), 0o600))
	other := icebergClient{c.At(server.Replica(t)), t}
	sameIceberg(t, "on a replica", other.load("orders").text, c.load("orders").text)

	c.must("DELETE", icebergTables+"/orders", "")
	c.SQL("UNDROP TABLE c.s.orders; ALTER TABLE c.s.orders SET TAGS ('k' = 'v'); DROP TABLE c.s.orders")
	register := func(file string) string { return `{"name":"back","metadata-location":"` + file + `"}` }
	c.refused("POST", "namespaces/s/register", register(made.MetadataLocation), http.StatusBadRequest, "its last metadata file")
	c.writer("eve").refused("POST", "namespaces/s/register", register(last), http.StatusForbidden, "No external location")
	ana.must("POST", "namespaces/s/register", register(last))
	c.Expect("SELECT table_name, tag_name FROM c.information_schema.table_tags", "back | k")
	c.refused("POST", icebergTables+"/back/unregister", "", http.StatusBadRequest, "managed table")
	c.must("POST", icebergTables+"/back/metrics", `{"report-type":"scan-report","filter":"secret","metrics":{"result-data-files":{"value":7}}}`)
	c.Expect("SELECT request_params['metrics.result-data-files'] FROM system.access.audit WHERE action_name = 'measureTable'", "7")
	c.must("DELETE", icebergTables+"/back?purgeRequested=True", "")
	sameIceberg(t, "files after a purge", harness.Files(t, server.Storage, ".json"), "[]")

	for _, name := range []string{"a%41", "a+b%2F", "é?#&"} {
		c.create(name)
		c.must("HEAD", icebergTables+"/"+url.PathEscape(name), "")
		c.must("HEAD", icebergTables+"/"+url.QueryEscape(name), "") // as Java does it
	}
	c.must("POST", icebergViews, `{"name":"v",`+icebergView+`}`)
	c.Expect("SELECT table_type, view_definition FROM c.information_schema.tables NATURAL JOIN c.information_schema.views WHERE table_name = 'v'",
		"VIEW | SELECT * FROM t")
	for _, statement := range []string{"SELECT * FROM c.s.v", "ALTER VIEW c.s.v AS SELECT 1", "ALTER VIEW c.s.v SET TBLPROPERTIES ('k' = 'v')"} {
		c.Fails(statement, "is an Iceberg view")
	}
	c.SQL("CREATE OR REPLACE VIEW c.s.v AS SELECT 1 AS n")
	c.refused("GET", icebergViews+"/v", "", http.StatusNotFound, "is not an Iceberg view")
}

func TestIcebergCommitsKeepProtections(t *testing.T) {
	_, c := serveIceberg(t)
	bound, exempt := c.writer("bound"), c.writer("exempt")
	c.create("t")
	c.SQL(`CREATE FUNCTION c.s.hide(s STRING) RETURN '*'; ALTER TABLE c.s.t ALTER COLUMN ssn SET TAGS ('pii' = 'yes');
		ALTER TABLE c.s.t ALTER COLUMN region SET TAGS ('geo' = 'yes');
		CREATE POLICY p ON SCHEMA c.s COLUMN MASK c.s.hide TO bound FOR TABLES MATCH COLUMNS has_tag('pii') AS pii ON COLUMN pii`)
	const table = icebergTables + "/t"
	bound.refused("POST", table, icebergCommit("", setIcebergProperty("k", "v")), http.StatusForbidden, "column mask")
	folder := c.load("t").Metadata.Location
	sameIceberg(t, "a credential for the table's folder", strings.Contains(bound.must("GET", table+"/credentials", "").text, folder), false)
	bound.refused("POST", table+"/sign", `{"method":"PUT"}`, http.StatusForbidden, "column mask")
	for _, columns := range [][]string{
		{"1 id", "3 region"}, {"1 id", "2 open", "3 region"}, {"1 id", "2 region", "3 ssn"}, {"1 id", "4 ssn", "3 region"}, {"1 id", "2 open", "4 ssn"},
	} {
		exempt.refused("POST", table, icebergCommit("", setIcebergColumns(columns...)), http.StatusBadRequest, "COLUMN_USED_BY_POLICY")
	}
	const tags = "SELECT column_name, tag_name FROM c.information_schema.column_tags ORDER BY 1"
	exempt.commit("t", setIcebergColumns("1 id", "2 SSN", "3 area"))
	c.Expect(tags, "SSN | pii\narea | geo")
	exempt.commit("t", setIcebergColumns("1 id", "2 ssn"))
	c.Expect(tags, "ssn | pii")
	exempt.commit("t", setIcebergColumns("1 id", "2 ssn", "3 returned"))
	c.Expect(tags, "returned | geo\nssn | pii")
}

func TestIcebergLocationsAreChecked(t *testing.T) {
	server, c := serveIceberg(t)
	lake := "file://" + server.Lake + "/open"
	at := func(location string) string { return `"location":"` + location + `"` }
	table, other := c.create("t", at(lake+"/t")), c.create("other")
	for _, outside := range []string{lake + "/t2", lake + "/t/../u", other.Metadata.Location, "s3://bucket/t", "relative"} {
		for _, commit := range []string{
			icebergCommit("", setIcebergProperty("write.metadata.path", outside)), icebergCommit("", setIcebergProperty("write.data.path", outside)),
			strings.Replace(table.appending(1, "append"), lake+"/t", outside, 1),
			icebergCommit("", `{"action":"set-partition-statistics","partition-statistics":{"snapshot-id":1,"statistics-path":"`+outside+`/s","file-size-in-bytes":1}}`),
		} {
			c.refused("POST", icebergTables+"/t", commit, http.StatusBadRequest, "PATH")
		}
		c.refused("POST", icebergTables, icebergCreation("u", `"stage-create":true`, `"properties":{"write.data.path":"`+outside+`"}`), http.StatusBadRequest, "PATH")
	}
	c.refused("POST", icebergTables, icebergCreation("u", at(lake+"/t/inner")), http.StatusBadRequest, "overlaps")
	for _, closed := range []string{other.Metadata.Location, lake + "2"} {
		c.refused("POST", icebergTables, icebergCreation("u", at(closed), `"stage-create":true`), http.StatusForbidden, "No external location")
		c.refused("POST", icebergViews, `{"name":"v",`+at(closed)+","+icebergView+`}`, http.StatusForbidden, "No external location")
		c.refused("POST", icebergTables+"/t", icebergCommit("", `{"action":"set-location",`+at(closed)+`}`), http.StatusForbidden, "No external location")
	}
	c.must("POST", icebergTables+"/t", table.appending(1, "append"))
	c.refused("POST", icebergTables+"/t", icebergCommit("", `{"action":"set-location",`+at(lake+"/moved")+`}`), http.StatusBadRequest, "manifest list")
	sameIceberg(t, "files", len(harness.Files(t, server.Lake, "")), 2)

	// A staged table holds its folder, for the one who staged it alone.
	ana := c.writer("ana")
	c.SQL("GRANT CREATE EXTERNAL TABLE ON EXTERNAL LOCATION lake TO ana")
	external, managed := c.create("e", at(lake+"/e"), `"stage-create":true`), c.create("m", `"stage-create":true`)
	ana.refused("POST", icebergTables+"/e", external.creating(), http.StatusBadRequest, "overlaps")
	ana.refused("POST", icebergTables+"/m", managed.creating(), http.StatusForbidden, "No external location")
	ana.refused("GET", icebergTables+"/m/credentials", "", http.StatusNotFound, "Table does not exist")
	sameIceberg(t, "a credential by name", strings.Contains(c.must("GET", icebergTables+"/m/credentials", "").text, managed.Metadata.Location), true)
	c.must("POST", icebergTables+"/e", external.creating())
	c.must("POST", icebergTables+"/m", managed.creating())
	c.refused("POST", icebergTables+"/m2", managed.creating(), http.StatusForbidden, "No external location")

	// A registered file vouches for nothing.
	content, err := os.ReadFile(strings.TrimPrefix(c.must("POST", icebergTables+"/t/unregister", "").MetadataLocation, "file://"))
	harness.Must(t, err)
	register := func(name string, content []byte, more string) string {
		harness.Must(t, os.WriteFile(server.Lake+"/open/t/"+name, content, 0o600))
		return fmt.Sprintf(`{"name":"t","metadata-location":"%s/t/%s"%s}`, lake, name, more)
	}
	for old, wrong := range map[string]string{lake + `/t"`: lake + `/e"`, lake + "/t/metadata/snap": lake + "/e/snap", lake + "/t/metadata/0": lake + "/e/0"} {
		c.refused("POST", "namespaces/s/register", register("m.json", bytes.Replace(content, []byte(old), []byte(wrong), 1), ""), http.StatusBadRequest, "is not inside")
	}
	c.refused("POST", "namespaces/s/register", register("m.json", content[:100], ""), http.StatusBadRequest, "unexpected end of JSON")
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, _ = zip.Write(content) // a buffer takes all
	harness.Must(t, zip.Close())
	c.must("POST", "namespaces/s/register", register("m.gz.metadata.json", packed.Bytes(), ""))
	c.commit("t", setIcebergProperty("later", "yes"))
	ana.refused("POST", "namespaces/s/register", register("m.json", content, `,"overwrite":true`), http.StatusForbidden, "MANAGE")
	c.must("POST", "namespaces/s/register", register("m.json", content, `,"overwrite":true`))
	sameIceberg(t, "after overwriting", c.load("t").Metadata.Properties["later"], "")
}

func TestIcebergRequestsAreWholeAndOnce(t *testing.T) {
	server, c := serveIceberg(t)
	empty := c.create("t")
	for body, cause := range map[string]string{
		icebergCommit("", `{"action":"frobnicate"}`):                                "unknown update action: frobnicate",
		icebergCommit(`{"type":"assert-luck"}`):                                     "unknown requirement type: assert-luck",
		icebergCommit("", `{"action":"add-snapshot"}`):                              `requires field "snapshot"`,
		icebergCommit("", `{"action":"set-current-schema","schema-id":7}`):          "schema with id 7",
		icebergCommit("", `{"action":"upgrade-format-version","format-version":4}`): "upgrade-format-version",
		icebergCommit("", `{"action":"assign-uuid","uuid":"`+uuid.NewString()+`"}`): "UUID cannot change",
		icebergCommit("", setIcebergColumns("1 id", "2 ID")):                        "appears twice",
		`{"identifier":{"namespace":["s"],"name":"u"},"updates":[]}`:                "its body names s.u",
		`{"updates":` + strings.Repeat("[", 200):                                    "nested more than",
		`{"updates":[`:                                                              "unexpected EOF",
	} {
		c.refused("POST", icebergTables+"/t", body, http.StatusBadRequest, cause)
	}
	c.refused("POST", icebergTables+"/t", icebergCommit("", slices.Repeat([]string{setIcebergProperty("k", "v")}, 20_001)...), http.StatusRequestEntityTooLarge, "20000")
	c.create("u")
	c.refused("POST", "transactions/commit", `{"table-changes":[{"identifier":{"namespace":["s"],"name":"t"},"updates":[`+setIcebergProperty("k", "v")+`]},
		{"identifier":{"namespace":["s"],"name":"u"},"requirements":[{"type":"assert-current-schema-id","current-schema-id":3}],"updates":[]}]}`,
		http.StatusConflict, "current schema changed")
	sameIceberg(t, "after refusals", c.load("t").MetadataLocation, empty.MetadataLocation)
	sameIceberg(t, "metadata files", len(harness.Files(t, server.Storage, ".metadata.json")), 2)

	const header = "Idempotency-Key"
	key, commit := uuid.NewString(), empty.appending(1, "append")
	checkTogether(6, func(int) {
		reply := c.send("POST", icebergTables+"/t", commit, header, key)
		sameIceberg(t, "a repeat's snapshots, in "+reply.text, reply.Metadata.Snapshots, "[{1}]")
	})
	c.refused("POST", icebergTables+"/t", commit+" ", http.StatusBadRequest, "another request", header, key)
	c.writer("ana").refused("POST", icebergTables+"/t", commit, http.StatusConflict, "CommitFailedException", header, key)
	dropped, missed, staged := uuid.NewString(), uuid.NewString(), uuid.NewString()
	stage := icebergCreation("staged", `"stage-create":true`)
	first := c.must("POST", icebergTables, stage, header, staged)
	sameIceberg(t, "a repeated staging", c.must("POST", icebergTables, stage, header, staged).text, first.text)
	c.must("DELETE", icebergTables+"/t", "", header, dropped)
	c.refused("DELETE", icebergTables+"/t", "", http.StatusNotFound, "Table does not exist", header, missed)
	c.create("t")
	c.must("DELETE", icebergTables+"/t", "", header, dropped)
	c.refused("DELETE", icebergTables+"/t", "", http.StatusNotFound, "Table does not exist", header, missed)
	c.load("t")
}
