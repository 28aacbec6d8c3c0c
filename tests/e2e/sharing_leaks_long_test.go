//go:build long

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"tarn/tests/harness"
)

// received is an answer and all the files that it links to.
func (r recipient) received(path, body string) []byte {
	r.t.Helper()
	answer := r.ask(path, body)
	all := answer.body
	for _, file := range answer.files {
		url := file.URL
		for _, action := range file.DeltaSingleAction {
			url = action.Path
		}
		all = append(all, fetch(r.t, "GET", url, "").expect(r.t, http.StatusOK, "PAR1").body...)
	}
	return all
}

func (r recipient) finds(path, body, text string, want bool) {
	r.t.Helper()
	if found := bytes.Contains(r.received(path, body), []byte(text)); found != want {
		r.t.Errorf("%s %s: finds %q: %v, want %v", path, body, text, found, want)
	}
}

func shareFrom(admin *harness.User, table string, version int) {
	admin.Call("PATCH", "/api/2.1/unity-catalog/shares/sh", json.RawMessage(fmt.Sprintf(
		`{"updates":[{"action":"UPDATE","data_object":{"name":%q,"history_data_sharing_status":"ENABLED","start_version":%d}}]}`, table, version)), nil)
}

func TestSharedPropertiesOpenOnlyTheOwnersViews(t *testing.T) {
	server, acme := serveShares(t)
	admin, ana := server.Admin, server.Admin.NewUser("ana")
	admin.SQL(`CREATE TABLE c.s.t AS SELECT 1 AS id, 'eu' AS r; CREATE VIEW c.s.theirs AS SELECT * FROM c.s.t WHERE r = current_recipient('region');
		CREATE FUNCTION c.s.f() RETURN (SELECT max(id) FROM c.s.t WHERE r = current_recipient('region'));
		GRANT USE CATALOG, USE SCHEMA, CREATE TABLE ON CATALOG c TO ana; GRANT SELECT ON VIEW c.s.theirs TO ana; GRANT EXECUTE ON FUNCTION c.s.f TO ana;
		ALTER SHARE sh OWNER TO ana`)
	ana.SQL(`CREATE VIEW c.s.wrapped AS SELECT * FROM c.s.theirs; CREATE VIEW c.s.calling AS SELECT c.s.f() AS n;
		CREATE VIEW c.s.own AS SELECT current_recipient('region') AS r; ALTER SHARE sh ADD VIEW c.s.own`)
	for _, view := range []string{"theirs", "wrapped", "calling"} {
		ana.SQL("ALTER SHARE sh ADD VIEW c.s." + view)
		acme.refused(view+"/query", "{}", http.StatusForbidden, "does not let you")
	}
	acme.expect("own/query", "{}", "eu")
}

func TestSharedHintsTellNothingOfDeletedRows(t *testing.T) {
	server, acme := serveShares(t)
	server.Admin.SQL(`CREATE TABLE c.s.t (n INT, p INT) PARTITIONED BY (p) TBLPROPERTIES ('delta.enableDeletionVectors' = true);
		INSERT INTO c.s.t VALUES (1, 0), (2, 0), (3, 0), (700, 0); DELETE FROM c.s.t WHERE n = 700; ALTER SHARE sh ADD TABLE c.s.t`)
	hinted := func(predicate string) []string {
		return acme.ask("t/query", `{"predicateHints":["`+predicate+`"]}`).ids()
	}
	same(t, "files on either side of a deleted maximum", hinted("n > 699"), hinted("n > 700"))
	same(t, "files of another partition", len(hinted("p = 1")), 0)
}

func TestSharedStartVersionHidesWhatWentBefore(t *testing.T) {
	server, acme := serveShares(t)
	admin, reader := server.Admin, acme.with(deltaCapabilities)
	admin.SQL(`CREATE TABLE c.s.t (id INT, s STRING) TBLPROPERTIES ('delta.enableDeletionVectors' = true, 'delta.enableChangeDataFeed' = true);
		INSERT INTO c.s.t VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd'), (5, 'e'), (9, 'secret'); DELETE FROM c.s.t WHERE id = 9;
		INSERT INTO c.s.t VALUES (11, 'a'), (12, 'b'), (13, 'later'); DELETE FROM c.s.t WHERE id = 13;
		INSERT INTO c.s.t VALUES (21, 'a'), (22, 'b'), (23, 'newest'); DELETE FROM c.s.t WHERE id = 23;
		DELETE FROM c.s.t WHERE id = 1; TRUNCATE TABLE c.s.t; RESTORE TABLE c.s.t TO VERSION AS OF 7; ALTER SHARE sh ADD TABLE c.s.t`)
	shareFrom(admin, "c.s.t", 3)
	for _, body := range []string{"{}", `{"version":3}`, `{"version":7}`, `{"startingVersion":9}`} {
		reader.finds("t/query", body, "secret", false)
	}
	reader.finds("t/changes?startingVersion=3", "", "secret", false)
	// What was deleted later needs no copy.
	reader.finds("t/query", "{}", "later", true)
	reader.finds("t/query", "{}", "newest", true)
	reader.finds("t/query", `{"startingVersion":4,"endingVersion":6}`, "later", true)
	reader.refused("t/query", `{"startingVersion":7}`, http.StatusBadRequest, "SHARING_STREAM_UNSUPPORTED")
	acme.expect("t/query", "{}", sortedLines(admin.SQL("SELECT * FROM c.s.t")))
	acme.expect("t/changes?startingVersion=3", "", sortedLines(admin.SQL("SELECT * EXCEPT (_commit_timestamp) FROM table_changes('c.s.t', 3)")))
	shareFrom(admin, "c.s.t", 2)
	reader.finds("t/query", "{}", "secret", false)
	reader.finds("t/query", `{"startingVersion":2}`, "secret", true)
	shareFrom(admin, "c.s.t", 1)
	reader.finds("t/query", "{}", "secret", true)

	admin.SQL(`CREATE TABLE c.s.u (id INT, pay STRING) TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableChangeDataFeed' = true);
		INSERT INTO c.s.u VALUES (1, 'secret'); ALTER TABLE c.s.u DROP COLUMN pay; TRUNCATE TABLE c.s.u; ALTER SHARE sh ADD TABLE c.s.u`)
	for _, start := range []int{1, 2} {
		shareFrom(admin, "c.s.u", start)
		reader.finds("u/query", `{"version":2}`, "secret", start == 1)
		reader.finds("u/changes?startingVersion=3", "", "secret", start == 1)
	}
	reader.refused("u/query", `{"startingVersion":3}`, http.StatusBadRequest, "SHARING_STREAM_UNSUPPORTED")
}

func TestSharedPartitionsStayWithTheirColumn(t *testing.T) {
	server, acme := serveShares(t)
	admin := server.Admin
	admin.SQL(`CREATE TABLE c.s.t (id INT, a STRING, b STRING) PARTITIONED BY (a, b) TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
		INSERT INTO c.s.t VALUES (1, 'eu', 'us'), (2, 'us', 'eu'); ALTER SHARE sh ADD TABLE c.s.t PARTITION (A = 'eu') WITH HISTORY`)
	acme.expect("t/query", "{}", "1 | eu | us")
	admin.SQL(`ALTER TABLE c.s.t RENAME COLUMN a TO z; ALTER TABLE c.s.t RENAME COLUMN b TO a; INSERT INTO c.s.t VALUES (3, 'us', 'eu');
		ALTER SHARE sh ALTER TABLE c.s.t COMMENT 'Not the partitions'`)
	for _, body := range []string{"{}", `{"startingVersion":4}`} {
		acme.refused("t/query", body, http.StatusBadRequest, "SHARED_TABLE_UNREADABLE")
	}
	admin.SQL("ALTER SHARE sh ALTER TABLE c.s.t PARTITION (a = 'eu')")
	acme.expect("t/query", "{}", "2 | us | eu\n3 | us | eu")
	acme.refused("t/query", `{"version":1}`, http.StatusBadRequest, "SHARED_TABLE_UNREADABLE")
}

func TestSharedExternalTableLosesAColumn(t *testing.T) {
	server, acme := serveShares(t)
	admin, log := server.Admin, filepath.Join(server.Lake, "t", "_delta_log")
	admin.SQL(`CREATE EXTERNAL LOCATION lake URL 'file://` + server.Lake + `'; CREATE TABLE c.s.t (id INT, pay STRING) LOCATION '` + server.Lake + `/t';
		INSERT INTO c.s.t VALUES (1, 'secret'); ALTER SHARE sh ADD TABLE c.s.t`)
	acme.finds("t/query", "{}", "secret", true)
	created, err := os.ReadFile(filepath.Join(log, fmt.Sprintf("%020d.json", 0)))
	harness.Must(t, err)
	var commit struct {
		Metadata map[string]any `json:"metaData"`
	}
	for line := range bytes.Lines(created) {
		harness.Must(t, json.Unmarshal(line, &commit))
	}
	commit.Metadata["schemaString"] = `{"type":"struct","fields":[{"name":"id","type":"integer","nullable":true,"metadata":{}}]}`
	narrowed, err := json.Marshal(commit)
	harness.Must(t, err)
	harness.Must(t, os.WriteFile(filepath.Join(log, fmt.Sprintf("%020d.json", 2)), narrowed, 0o600))
	acme.finds("t/query", "{}", "secret", false)
	acme.expect("t/query", "{}", "1")
}

func TestSharedNullsAndLineage(t *testing.T) {
	server, acme := serveShares(t)
	admin := server.Admin
	admin.SQL("CREATE VIEW c.s.v AS SELECT 1 AS id, NULL AS n, named_struct('a b', NULL) AS s, array() AS l; ALTER SHARE sh ADD VIEW c.s.v")
	var types []string
	for _, column := range acme.ask("v/metadata", "").columns {
		types = append(types, column.Type.String())
	}
	same(t, "types", types, "[int string struct<`a b`:string> array<string>]")
	acme.expect("v/query", "{}", `1 | NULL | {"a b":null} | []`)
	acme.refused("v/query", `{"version":1}`, http.StatusBadRequest, "without its history")
	admin.Expect("SELECT created_by, source_table_full_name, target_table_full_name FROM system.access.table_lineage WHERE created_by LIKE 'recipient%'",
		"recipient:acme | c.s.v | NULL")
}

func TestSharedPatchedFileKeepsNoDeletedValue(t *testing.T) {
	server, acme := serveShares(t)
	server.Admin.SQL(`CREATE TABLE c.s.t (id BIGINT, s STRING) TBLPROPERTIES ('delta.enableDeletionVectors' = false);
		INSERT INTO c.s.t SELECT id, if(id = 7, 'zsecret', if(id = 150000, 'zformer', 'a' || id % 5)) FROM range(300000); ALTER SHARE sh ADD TABLE c.s.t`)
	acme.finds("t/query", "{}", "zsecret", true)
	server.Admin.SQL("DELETE FROM c.s.t WHERE id = 7; UPDATE c.s.t SET s = 'a0' WHERE id = 150000")
	acme.finds("t/query", "{}", "zsecret", false)
	acme.finds("t/query", "{}", "zformer", false)
}
