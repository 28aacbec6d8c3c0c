package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"tarn/openapi/sharingapi"
	"tarn/tests/harness"
)

func serveShares(t *testing.T) (*harness.Server, recipient) {
	t.Parallel()
	server := harness.Serve(t)
	server.Admin.SQL("CREATE CATALOG c; CREATE SCHEMA c.s")
	return server, newRecipient(t, server.Admin, "acme", "PROPERTIES (region = 'eu')")
}

// listed follows a listing through pages of two.
func (r recipient) listed(path string) string {
	r.t.Helper()
	var names []string
	for page := (sharingapi.ReceivedPage{}); names == nil || page.NextPageToken != ""; {
		body := r.send(path+"?maxResults=2&pageToken="+page.NextPageToken, "").expect(r.t, http.StatusOK, `"items":[`).body
		page, names = sharingapi.ReceivedPage{}, append([]string{}, names...)
		harness.Must(r.t, json.Unmarshal(body, &page))
		for _, item := range page.Items {
			names = append(names, strings.TrimPrefix(item.Schema+"."+item.Name, "."))
		}
	}
	return strings.Join(names, " ")
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestSharingTablesSchemasAndViews(t *testing.T) {
	server, acme := serveShares(t)
	admin := server.Admin
	admin.SQL(`CREATE TABLE c.s.t (id INT, region STRING, year INT) PARTITIONED BY (region, year);
		INSERT INTO c.s.t VALUES (1, 'eu', 2026), (2, 'eu', 2025), (3, 'us', 2026), (4, NULL, 2026), (5, 'asia', 2026);
		CREATE VIEW c.s.mine AS SELECT id, current_user() AS who FROM c.s.t WHERE region = current_recipient('region') OR is_member('account users');
		CREATE SCHEMA c.all; CREATE TABLE c.all.a AS SELECT 1 AS n; CREATE TABLE c.s.private AS SELECT 1 AS n;
		ALTER SHARE sh ADD TABLE c.s.t PARTITION (region = CURRENT_RECIPIENT('region'), year = 2026), (region LIKE 'a_i%'), (region = NULL) AS s.orders;
		ALTER SHARE sh ADD VIEW c.s.mine; ALTER SHARE sh ADD SCHEMA c.all AS whole; CREATE VIEW c.all.later AS SELECT 2 AS n; CREATE SHARE unseen`)
	other, bare := newRecipient(t, admin, "other", "PROPERTIES (region = 'us')"), newRecipient(t, admin, "bare", "")

	same(t, "shares", acme.listed("/shares"), "sh")
	same(t, "schemas", acme.listed("/shares/SH/schemas"), "s whole")
	same(t, "tables", acme.listed("/shares/sh/schemas/Whole/tables"), "whole.a whole.later")
	same(t, "all tables", acme.listed("/shares/sh/all-tables"), "s.mine s.orders whole.a whole.later")
	for _, path := range []string{"/shares/unseen", "/shares/none/schemas", "/shares/sh/schemas/all/tables", "t/metadata", "private/version"} {
		acme.refused(path, "", http.StatusNotFound, `"errorCode":"RESOURCE_DOES_NOT_EXIST"`)
	}

	acme.expect("Orders/query", "{}", "1 | eu | 2026\n4 | NULL | 2026\n5 | asia | 2026")
	other.expect("orders/query", "{}", "3 | us | 2026\n4 | NULL | 2026\n5 | asia | 2026")
	acme.expect("mine/query", "{}", "1 | recipient:acme\n2 | recipient:acme")
	other.expect("mine/query", "{}", "3 | recipient:other")
	bare.refused("mine/query", "{}", http.StatusBadRequest, "RECIPIENT_PROPERTY_NOT_FOUND")
	bare.refused("orders/query", "{}", http.StatusBadRequest, "RECIPIENT_PROPERTY_NOT_FOUND")
	acme.expect("/shares/sh/schemas/whole/tables/later/query", "{}", "2")
	admin.Expect("SELECT current_recipient('region')", "NULL")

	// A change of terms says only what changes, and a rename changes nothing for recipients.
	admin.SQL("ALTER SHARE sh ALTER TABLE c.s.t COMMENT 'Orders'; ALTER TABLE c.s.t RENAME TO c.s.u; ALTER RECIPIENT other SET PROPERTIES (region = 'none')")
	other.expect("orders/query", "{}", "4 | NULL | 2026\n5 | asia | 2026")
	acme.refused("mine/query", "{}", http.StatusForbidden, "The provider does not let you read this")
	admin.SQL("CREATE OR REPLACE TABLE c.s.u AS SELECT 9 AS id, 'us' AS region, 2026 AS year")
	acme.refused("orders/query", "{}", http.StatusBadRequest, "SHARED_TABLE_UNREADABLE")
	admin.SQL("DROP TABLE c.s.u; CREATE TABLE c.s.u AS SELECT 1 AS n")
	acme.refused("orders/query", "{}", http.StatusNotFound, "sh.s.orders")

	answer := acme.ask("/shares/sh/schemas/whole/tables/a/query", "{}")
	admin.Expect(`SELECT user_identity.email, action_name, request_params['recipient_name'], request_params['full_name_arg'], request_params['num_files'],
		request_params['num_bytes'] FROM system.access.audit WHERE request_id = '`+answer.header.Get("X-Request-Id")+"'",
		fmt.Sprintf("recipient:acme | deltaSharingQueryTable | acme | c.all.a | 1 | %d", answer.files[0].Size))

	// Neither kind of token opens the other's routes.
	admin.WithToken(acme.BearerToken).Refused("GET", "/api/2.1/unity-catalog/catalogs", nil, http.StatusUnauthorized, "not valid")
	admin.Refused("GET", "/delta-sharing/shares", nil, http.StatusUnauthorized, "no valid token")
}

func TestSharingFollowsTheOwnersRights(t *testing.T) {
	server, acme := serveShares(t)
	admin, ana, replica := server.Admin, server.Admin.NewUser("ana"), server.Replica(t)
	acme.Endpoint = replica.URL + "/delta-sharing"
	admin.SQL(`CREATE TABLE c.s.t AS SELECT 1 AS id, 'secret' AS pay; CREATE VIEW c.s.v AS SELECT * FROM c.s.t; CREATE FUNCTION c.s.hide(v STRING) RETURN '*';
		CREATE VIEW c.s.personal AS SELECT if(is_member('account users'), '*', pay) AS pay FROM c.s.t;
		CREATE VIEW c.s.failing AS SELECT CAST(pay AS INT) AS n FROM c.s.t;
		GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ana; ALTER SHARE sh OWNER TO ana`)
	ana.SQL("ALTER SHARE sh ADD TABLE c.s.t; ALTER SHARE sh ADD VIEW c.s.v; ALTER SHARE sh ADD VIEW c.s.personal; ALTER SHARE sh ADD VIEW c.s.failing")
	acme.refused("personal/query", "{}", http.StatusForbidden, "")
	if body := acme.send("failing/query", "{}").expect(t, http.StatusBadRequest, "UNREADABLE").body; bytes.Contains(body, []byte("secret")) {
		t.Errorf("an error shows a value: %s", body)
	}

	for _, change := range [][2]string{
		{"REVOKE SELECT ON CATALOG c FROM ana", "GRANT SELECT ON CATALOG c TO ana"},
		{"REVOKE USE SCHEMA ON CATALOG c FROM ana", "GRANT USE SCHEMA ON CATALOG c TO ana"},
		{"ALTER TABLE c.s.t ALTER COLUMN pay SET MASK c.s.hide", "ALTER TABLE c.s.t ALTER COLUMN pay DROP MASK"},
		{"REVOKE SELECT ON SHARE sh FROM RECIPIENT acme", "GRANT SELECT ON SHARE sh TO RECIPIENT acme"},
	} {
		table, view := acme.ask("t/query", `{"includeRefreshToken":true}`), acme.ask("v/query", `{"includeRefreshToken":true}`)
		same(t, "rows", acme.read(table, true)+acme.read(view, true), "1 | secret1 | secret")
		admin.SQL(change[0])
		for _, answer := range []fetched{
			acme.send("t/query", "{}"), acme.send("t/metadata", ""), acme.send("t/version", ""), acme.send("v/query", "{}"), acme.send("v/metadata", ""),
			acme.send("t/query", `{"refreshToken":"`+table.RefreshToken+`"}`), fetch(t, "GET", table.files[0].URL, ""),
			acme.send("v/query", `{"refreshToken":"`+view.RefreshToken+`"}`), fetch(t, "GET", view.files[0].URL, ""),
		} {
			if answer.status/100 != 4 || bytes.Contains(answer.body, []byte("c.s")) || bytes.Contains(answer.body, []byte("ana")) {
				t.Errorf("after %s: %d %.300s", change[0], answer.status, answer.body)
			}
		}
		admin.SQL(change[1])
	}
	// What a view showed before it was narrowed is not to be had again.
	view := acme.ask("v/query", `{"includeRefreshToken":true}`)
	admin.SQL("INSERT INTO c.s.t VALUES (2, 'later')")
	same(t, "a view's refreshed files", acme.ask("v/query", `{"refreshToken":"`+view.RefreshToken+`"}`).ids(), view.ids())
	admin.SQL("ALTER VIEW c.s.v AS SELECT id FROM c.s.t")
	acme.refused("v/query", `{"refreshToken":"`+view.RefreshToken+`"}`, http.StatusBadRequest, "SHARING_TOKEN_INVALID")
	fetch(t, "GET", view.files[0].URL, "").expect(t, http.StatusForbidden, "SHARING_LINK_INVALID")
	withGuardrail(admin, `deny := input.action == "deltaSharingQueryTable"`, func() { acme.refused("t/query", "{}", http.StatusForbidden, "") })
}

func TestSharingVersionsHintsAndPages(t *testing.T) {
	server, acme := serveShares(t)
	admin := server.Admin
	admin.SQL(`CREATE TABLE c.s.t (id INT, day DATE, b INT) PARTITIONED BY (day) TBLPROPERTIES (owners = 'note');
		INSERT INTO c.s.t VALUES (1, DATE'2026-01-01', 1), (2, DATE'2026-01-01', 1); INSERT INTO c.s.t VALUES (3, DATE'2026-01-02', 1);
		INSERT INTO c.s.t VALUES (4, NULL, 1); ALTER SHARE sh ADD TABLE c.s.t`)
	tree := func(op, name, valueType, value string) string {
		predicate, _ := json.Marshal(fmt.Sprintf(`{"op":%q,"children":[{"op":"column","name":%q,"valueType":%[3]q},{"op":"literal","value":%q,"valueType":%[3]q}]}`,
			op, name, valueType, value))
		return `{"jsonPredicateHints":` + string(predicate) + "}"
	}
	for body, files := range map[string]int{
		`{"predicateHints":["day >= '2026-01-02'"]}`: 1, `{"predicateHints":["day IS NOT NULL", "2 < id"]}`: 1, `{"predicateHints":["b > 0"]}`: 3,
		`{"predicateHints":["id = 99"]}`: 0, `{"predicateHints":["nonsense(", "none = 1", "id IN (SELECT 9)", "current_user = 'x'"]}`: 3,
		tree("equal", "day", "date", "2026-01-01"): 1, tree("greaterThan", "id", "long", "2"): 2, tree("lessThan", "id", "string", "2"): 3,
		tree("equal", "id", "int", "' OR '"): 3, `{"jsonPredicateHints":"{"}`: 3,
		`{"limitHint":0}`: 0, `{"limitHint":2}`: 1, `{"limitHint":3}`: 2, `{"limitHint":1,"predicateHints":["id > 1"]}`: 3,
	} {
		same(t, body, len(acme.ask("t/query", body).files), files)
	}
	// Only the first 32 columns have statistics, and that the others have none proves nothing.
	row := "0" + strings.Repeat(", 0", 31) + ", 1"
	admin.SQL("CREATE TABLE c.s.wide AS VALUES (" + row + "); INSERT INTO c.s.wide VALUES (" + row + "); ALTER SHARE sh ADD TABLE c.s.wide")
	same(t, "files without statistics", len(acme.ask("wide/query", tree("greaterThan", "col33", "int", "5")).files), 2)
	same(t, "files with statistics", len(acme.ask("wide/query", tree("greaterThan", "col32", "int", "5")).files), 0)

	for _, body := range []string{`{"version":1}`, `{"version":3}`, `{"timestamp":"2020-01-01T00:00:00Z"}`, `{"startingVersion":1}`} {
		acme.refused("t/query", body, http.StatusBadRequest, "without its history")
	}
	for _, path := range []string{"t/changes?startingVersion=0", "t/metadata?version=1", "t/version?startingTimestamp=2020-01-01T00:00:00Z"} {
		acme.refused(path, "", http.StatusBadRequest, "without its history")
	}
	for _, body := range []string{`{"version":1,"timestamp":"2020-01-01T00:00:00Z"}`, `{"timestamp":"soon"}`, `{"maxFiles":0}`, `{"pageToken":"x"}`, `{"version":"1"}`} {
		acme.refused("t/query", body, http.StatusBadRequest, "INVALID_PARAMETER_VALUE")
	}
	acme.send("t/query", "{}", "fileidhash", "md5").expect(t, http.StatusBadRequest, "fileidhash")
	same(t, "the echo", acme.send("t/query", "{}", "fileidhash", "Delta").header.Get("fileidhash"), "delta")

	// Pages and refreshed URLs stay with their version, though the history is not shared.
	whole, page := acme.ask("t/query", `{"includeRefreshToken":true}`), acme.ask("t/query", `{"maxFiles":2}`)
	if plain := acme.ask("t/query", "{}").body; bytes.Contains(plain, []byte("endStreamAction")) || bytes.Contains(plain, []byte("owners")) {
		t.Errorf("an answer has more than was asked for: %s", plain)
	}
	admin.SQL("INSERT OVERWRITE c.s.t VALUES (9, NULL, 1)")
	rest := acme.ask("t/query", `{"maxFiles":2,"pageToken":"`+page.NextPageToken+`"}`)
	same(t, "pages", []any{append(page.ids(), rest.ids()...), rest.version, rest.NextPageToken}, []any{whole.ids(), 3, ""})
	refreshed := acme.ask("t/query", `{"includeRefreshToken":true,"refreshToken":"`+whole.RefreshToken+`"}`)
	same(t, "a refresh", []any{refreshed.ids(), refreshed.version, acme.read(refreshed, true)}, []any{whole.ids(), 3, acme.read(whole, true)})
	acme.expect("t/query", "{}", "9 | NULL | 1")
	newRecipient(t, admin, "other", "").refused("t/query", `{"refreshToken":"`+whole.RefreshToken+`"}`, http.StatusBadRequest, "SHARING_TOKEN_INVALID")
	acme.refused("t/query", `{"refreshToken":"`+page.NextPageToken+`"}`, http.StatusBadRequest, "SHARING_TOKEN_INVALID")

	admin.SQL("ALTER SHARE sh ALTER TABLE c.s.t WITH HISTORY; ALTER TABLE c.s.t ADD COLUMN c INT")
	second := acme.ask("t/query", `{"version":2}`)
	moment := time.UnixMilli(second.files[0].Timestamp).UTC().Format(time.RFC3339Nano)
	same(t, "a timestamp's files", acme.ask("t/query", `{"timestamp":"`+moment+`"}`).ids(), second.ids())
	same(t, "a timestamp's version", acme.ask("t/version?startingTimestamp="+moment, "").version, 2)
	same(t, "earlier columns", len(acme.ask("t/metadata?version=1", "").columns), 3)
	acme.refused("t/query", `{"version":6}`, http.StatusBadRequest, "no version 6")
	acme.refused("t/changes?startingVersion=1", "", http.StatusBadRequest, "no change feed")
	acme.expect("t/query", `{"startingVersion":2,"endingVersion":3}`, "3 | 2026-01-02 | 1 | insert | 2\n4 | NULL | 1 | insert | 3")
	stream := acme.with("includeEndStreamAction=true").ask("t/query", `{"startingVersion":4}`)
	same(t, "a stream", []any{stream.version, len(stream.files), bytes.Count(stream.body, []byte(`{"metaData"`)), bytes.Count(stream.body, []byte("endStream"))},
		[]any{4, 4, 2, 1})

	admin.Call("PATCH", "/api/2.1/unity-catalog/shares/sh",
		json.RawMessage(`{"updates":[{"action":"UPDATE","data_object":{"name":"c.s.t","start_version":3}}]}`), nil)
	acme.refused("t/query", `{"version":2}`, http.StatusBadRequest, "from version 3")
	acme.refused("t/query", `{"startingVersion":2}`, http.StatusBadRequest, "from version 3")
	same(t, "the oldest version", acme.ask("t/version?startingTimestamp=2020-01-01T00:00:00Z", "").version, 3)
}

func TestSharingDeletionVectorsAndSignedURLs(t *testing.T) {
	server, acme := serveShares(t)
	admin, reader := server.Admin, acme.with(deltaCapabilities)
	admin.SQL(`CREATE TABLE c.s.t (id INT) TBLPROPERTIES ('delta.enableChangeDataFeed' = true, 'delta.enableDeletionVectors' = true);
		INSERT INTO c.s.t VALUES (1), (2), (3), (4); DELETE FROM c.s.t WHERE id = 3; ALTER SHARE sh ADD TABLE c.s.t WITH HISTORY`)
	acme.expect("t/changes?startingVersion=0", "", "1 | insert | 1\n2 | insert | 1\n3 | delete | 2\n3 | insert | 1\n4 | insert | 1")
	acme.expect("t/query", "{}", "1\n2\n4")
	acme.refused("t/query", `{"startingVersion":2}`, http.StatusBadRequest, "deletionVectors")
	vector := reader.ask("t/query", "{}").files[0].DeltaSingleAction["add"].DeletionVector
	if vector == nil || vector.StorageType == "u" {
		t.Fatalf("a client that knows deletion vectors got %+v", vector)
	}
	same(t, "the format", acme.with("responseFormat=parquet,Delta;readerFeatures=deletionVectors").ask("t/metadata", "").header.Get("delta-sharing-capabilities"),
		"responseformat=delta")

	admin.SQL("ALTER SHARE sh ALTER TABLE c.s.t WITHOUT HISTORY")
	fetch(t, "GET", vector.PathOrInlineDv, "").expect(t, http.StatusForbidden, "Query the table again")
	copied := reader.ask("t/query", "{}").files[0].DeltaSingleAction["add"]
	file := acme.ask("t/query", "{}").files[0]
	content := fetch(t, "GET", file.URL, "").body
	if copied.DeletionVector != nil || !slices.Equal(fetch(t, "GET", copied.Path, "").body, content) {
		t.Error("without its history, a table goes out with its deleted rows")
	}

	same(t, "the size", fetch(t, "HEAD", file.URL, "").expect(t, http.StatusOK, "").header.Get("Content-Length"), strconv.FormatInt(file.Size, 10))
	same(t, "from the start", fetch(t, "GET", file.URL, "", "Range", "bytes=0-").expect(t, http.StatusPartialContent, "").body, content)
	same(t, "the end", string(fetch(t, "GET", file.URL, "", "Range", "bytes=-4").body), "PAR1")
	fetch(t, "GET", strings.Replace(file.URL, ".parquet?", "x.parquet?", 1), "").expect(t, http.StatusForbidden, "not valid")
	fetch(t, "GET", file.URL[:len(file.URL)-4], "").expect(t, http.StatusForbidden, "not valid")
	fetch(t, "PUT", file.URL, "x").expect(t, http.StatusNotFound, "never written")
}
