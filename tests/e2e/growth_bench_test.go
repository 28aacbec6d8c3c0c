//go:build bench

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"tarn/internal/client"
	"tarn/tests/harness"
)

// growths make one thing of a size, and use it through each interface. See [growthRun.step] for the steps.
var growths = map[string]struct {
	size  int
	steps []string
}{
	"tables": {1000, []string{
		`each POST $UNITY/tables {"catalog_name":"c","schema_name":"s","name":"t#","table_type":"EXTERNAL","data_source_format":"PARQUET",
			"storage_location":"file://$LAKE/#","columns":[{"name":"id","type_text":"int","position":0}]}`,
		"sql SHOW TABLES IN c.s", "sql SHOW TABLE EXTENDED IN c.s LIKE '*'", "sql SELECT count(*) FROM c.information_schema.columns",
		"sql SELECT count(*) FROM c.information_schema.table_privileges", "flight SHOW TABLES IN c.s",
		"get $UNITY/tables?catalog_name=c&schema_name=s", "get $UNITY/table-summaries?catalog_name=c", "get $ICEBERG/tables",
		"page /data/schema/c.s", "page /search?q=id", "cli access export c", "cli audit verify",
		"admin ALTER SHARE sh ADD SCHEMA c.s", "share /shares/sh/all-tables", "admin ALTER SHARE sh REMOVE SCHEMA c.s", "admin DROP SCHEMA c.s CASCADE",
	}},
	"columns": {200, []string{
		"admin CREATE TABLE c.s.t AS SELECT {# AS c#} FROM range(100)", "admin CREATE TABLE c.s.ice USING ICEBERG AS TABLE c.s.t",
		"admin CREATE VIEW c.s.v AS TABLE c.s.t", "sql TABLE c.s.t", "sql SELECT c1 FROM c.s.v", "flight TABLE c.s.v", "sql DESCRIBE EXTENDED c.s.t",
		"admin INSERT INTO c.s.t TABLE c.s.t", "admin UPDATE c.s.t SET c1 = 0", "admin MERGE INTO c.s.ice USING c.s.t s ON false WHEN NOT MATCHED THEN INSERT *",
		"admin ALTER TABLE c.s.t ADD COLUMN more INT", "get $UNITY/tables/c.s.t", "get $ICEBERG/tables/ice", "page /data/table/c.s.t",
		"cli lineage downstream c.s.t", "cli classify c.s.t", "admin ALTER SHARE sh ADD TABLE c.s.t", "share t/query {}",
	}},
	"partitions": {200, []string{
		"admin CREATE TABLE c.s.t PARTITIONED BY (p) AS SELECT id, id % $N AS p FROM range($N * 10)",
		"admin CREATE TABLE c.s.ice USING ICEBERG PARTITIONED BY (p) AS TABLE c.s.t", "sql SELECT sum(id) FROM c.s.t", "sql SELECT sum(id) FROM c.s.ice",
		"sql SELECT * FROM c.s.t WHERE p = 7", "admin ALTER SHARE sh ADD TABLE c.s.t WITH HISTORY", "share t/query {}", "post $ICEBERG/tables/ice/plan {}",
		"admin DELETE FROM c.s.t WHERE id < $N", "admin UPDATE c.s.ice SET id = 0 WHERE id < $N", "admin CREATE TABLE c.s.copy DEEP CLONE c.s.t",
		"admin OPTIMIZE c.s.t", "admin RESTORE c.s.t VERSION AS OF 0", "admin VACUUM c.s.t", "page /data/table/c.s.t",
	}},
	"commits": {100, []string{
		"admin CREATE TABLE c.s.t (id INT) TBLPROPERTIES (delta.enableChangeDataFeed = true); CREATE TABLE c.s.ice (id INT) USING ICEBERG",
		"admin {INSERT INTO c.s.t VALUES (#);}", "admin {INSERT INTO c.s.ice VALUES (#);}", "sql SELECT sum(id) FROM c.s.t", "sql SELECT sum(id) FROM c.s.ice",
		"sql DESCRIBE HISTORY c.s.t", "sql SELECT count(*) FROM c.s.t VERSION AS OF 57", "sql SELECT count(*) FROM table_changes('c.s.t', 1)",
		"get $ICEBERG/tables/ice", "admin ALTER SHARE sh ADD TABLE c.s.t WITH HISTORY", "share t/changes?startingVersion=1",
		"page /data/table/c.s.t/history", "admin OPTIMIZE c.s.t", "admin OPTIMIZE c.s.ice", "admin SELECT count(*) FROM system.query.history",
	}},
	"users": {500, []string{
		"cli group create staff", `each POST $TARN/principals/users {"name":"u#"}`, "each PUT $TARN/groups/staff/members/u# null",
		`each PATCH $UNITY/permissions/schema/c.s {"changes":[{"principal":"u#","add":["SELECT"]}]}`, "admin SHOW GRANTS ON SCHEMA c.s",
		"admin CREATE TABLE c.s.t AS SELECT 1 AS id", "sql TABLE c.s.t", "cli access who c.s.t", "cli access export c",
		"page /data/schema/c.s/permissions", "page /people/users", "admin DROP SCHEMA c.s CASCADE",
	}},
	"views": {100, []string{
		"admin CREATE TABLE c.s.t AS SELECT 'a@example.com' AS mail; ALTER TABLE c.s.t ALTER COLUMN mail SET TAGS ('pii')",
		"admin {CREATE VIEW c.s.v# AS SELECT upper(mail) AS mail FROM c.s.t;}", "sql SELECT count(*) FROM ({TABLE c.s.v# UNION ALL} TABLE c.s.t)",
		"cli lineage downstream c.s.t", "cli lineage impact c.s.t.mail", "cli lineage exposure pii", "page /data/table/c.s.t/lineage",
	}},
	"files": {300, []string{
		"admin CREATE VOLUME c.s.v; CREATE TABLE c.s.t (id BIGINT)", `each PUT /api/2.0/fs/files/Volumes/c/s/v/#.json {"id":#}`,
		"get /api/2.0/fs/directories/Volumes/c/s/v", "sql LIST '/Volumes/c/s/v'", "sql SELECT sum(id) FROM read_files('/Volumes/c/s/v', format => 'json')",
		"admin COPY INTO c.s.t FROM '/Volumes/c/s/v' FILEFORMAT = JSON", "page /data/volume/c.s.v/files",
		"admin CREATE STREAMING TABLE c.s.st AS SELECT * FROM STREAM read_files('/Volumes/c/s/v', format => 'json')", "admin REFRESH STREAMING TABLE c.s.st",
	}},
	"rows": {100_000, []string{
		"admin CREATE TABLE c.s.t AS SELECT id, md5(string(id)) AS s, id / 7 AS x, current_date() AS d FROM range($N)",
		"sql TABLE c.s.t", "flight TABLE c.s.t", "cli sql TABLE`c`.s.t",
		"admin CREATE FUNCTION c.s.even(id BIGINT) RETURN id % 2 = 0; ALTER TABLE c.s.t SET ROW FILTER c.s.even ON (id)", "post $ICEBERG/tables/t/plan {}",
		"admin ALTER TABLE c.s.t DROP ROW FILTER; CREATE VIEW c.s.v AS TABLE c.s.t; ALTER SHARE sh ADD VIEW c.s.v", "share v/query {}",
		"admin CREATE MATERIALIZED VIEW c.s.m AS SELECT s, sum(x) AS x FROM c.s.v GROUP BY s",
	}},
}

// TestGrowth times each step at a size and at ten times that, each on a new server. A step should take at most ten times as long.
func TestGrowth(t *testing.T) {
	http.DefaultTransport.(*http.Transport).MaxIdleConnsPerHost = growthClients
	for name, growth := range growths {
		t.Run(name, func(t *testing.T) {
			small, large := newGrowthRun(t, growth.size), newGrowthRun(t, 10*growth.size)
			for _, step := range growth.steps {
				before, after := small.time(step), large.time(step)
				fmt.Printf("%6d %-10s %8.1f ms %9.1f ms %5.1fx  %.70s\n", growth.size, name, before, after, after/before, step)
			}
		})
	}
}

const growthClients = 16

type growthRun struct {
	t          *testing.T
	size       int
	names      *strings.Replacer
	admin, ana *harness.User
	visitor    visitor
	recipient  recipient
	flight     string
}

func newGrowthRun(t *testing.T, size int) *growthRun {
	r := &growthRun{t: t, size: size, flight: flightAddress(t)}
	server, ana := servePlanning(t, "--flight-listen", r.flight)
	server.Admin.SQL("GRANT READ VOLUME ON CATALOG c TO ana; CREATE EXTERNAL LOCATION lake URL 'file://" + server.Lake + "'")
	r.admin, r.ana, r.visitor, r.recipient = server.Admin, ana, signInAs(t, server.Admin), newRecipient(t, server.Admin, "acme", "")
	r.names = strings.NewReplacer("$UNITY", client.Unity, "$TARN", client.Tarn, "$ICEBERG", strings.TrimSuffix(plannedTables, "/tables/"),
		"$LAKE", server.Lake, "$N", fmt.Sprint(size))
	return r
}

// time returns milliseconds.
func (r *growthRun) time(step string) float64 {
	verb, text, _ := strings.Cut(r.names.Replace(step), " ")
	start := time.Now()
	r.step(verb, text)
	return time.Since(start).Seconds() * 1000
}

// step is done by a user who is no admin, unless it changes something, or is a command or a page.
func (r *growthRun) step(verb, text string) {
	path, body, _ := strings.Cut(text, " ")
	switch verb {
	case "admin":
		r.admin.SQL(r.repeated(text))
	case "sql":
		r.ana.SQL(r.repeated(text))
	case "flight":
		flight, asAna := dialFlight(r.t, r.flight), asBearer(r.t, r.ana)
		info, err := flight.Execute(asAna, text)
		harness.Must(r.t, err)
		_, err = fetchFlight(asAna, flight, info)
		harness.Must(r.t, err)
	case "get":
		r.ana.Call("GET", path, nil, nil)
	case "post":
		r.ana.Call("POST", path, json.RawMessage(body), nil)
	case "share":
		r.recipient.send(path, body).expect(r.t, http.StatusOK, "")
	case "page":
		r.visitor.get(path).shows(http.StatusOK)
	case "cli":
		_, err := r.admin.CLI(strings.Fields(text)...)
		harness.Must(r.t, err)
	case "each":
		var requests errgroup.Group
		requests.SetLimit(growthClients)
		for i := range r.size {
			parts := strings.SplitN(strings.ReplaceAll(text, "#", fmt.Sprint(i)), " ", 3)
			requests.Go(func() error { return r.admin.Do(r.t.Context(), parts[0], parts[1], json.RawMessage(parts[2]), nil) })
		}
		harness.Must(r.t, requests.Wait())
	default:
		r.t.Fatalf("there is no step %q", verb)
	}
}

// repeated writes what is in braces once for each number, which # stands for.
func (r *growthRun) repeated(sql string) string {
	before, rest, found := strings.Cut(sql, "{")
	if !found {
		return sql
	}
	pattern, after, _ := strings.Cut(rest, "}")
	items, separator := make([]string, r.size), ", "
	for i := range items {
		items[i] = strings.ReplaceAll(pattern, "#", fmt.Sprint(i))
	}
	if strings.HasSuffix(pattern, ";") || strings.HasSuffix(pattern, "ALL") {
		separator = " "
	}
	return before + strings.Join(items, separator) + after
}
