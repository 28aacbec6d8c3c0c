//go:build long

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tarn/internal/client"
	api "tarn/openapi/pipelinesapi"
	"tarn/pipeline"
	"tarn/tests/harness"
)

func TestStandaloneTables(t *testing.T) {
	t.Parallel()
	runScriptFile(t, "testdata/long/standalone_tables.sql")
}

// testPipeline is a user's pipeline of one file, into c.s.
type testPipeline struct {
	*harness.User
	t        *testing.T
	id, file string
}

func servePipelines(t *testing.T) *harness.Server {
	t.Parallel()
	server := harness.Serve(t)
	server.Admin.SQL("CREATE CATALOG c; CREATE SCHEMA c.s; CREATE SCHEMA c.raw")
	return server
}

func newPipeline(t *testing.T, u *harness.User, name, sql string, more ...any) testPipeline {
	t.Helper()
	p := testPipeline{User: u, t: t, file: "/Workspace/Shared/" + name + ".sql"}
	p.write(sql)
	settings := map[string]any{"name": name, "catalog": "c", "schema": "s", "libraries": []pipeline.Library{{File: &pipeline.LibraryPath{Path: p.file}}}}
	for ; len(more) > 0; more = more[2:] {
		settings[more[0].(string)] = more[1]
	}
	var created api.CreatedPipeline
	u.Call("POST", "/api/2.0/pipelines", settings, &created)
	p.id = created.PipelineID
	return p
}

func (p testPipeline) path(parts ...string) string {
	return client.Path("/api/2.0/pipelines/"+p.id, parts...)
}

func (p testPipeline) as(u *harness.User) testPipeline { p.User = u; return p }

func (p testPipeline) write(sql string) {
	p.t.Helper()
	p.Call("POST", "/api/2.0/workspace/import", map[string]any{"path": p.file, "content": []byte(sql), "format": "RAW", "overwrite": true}, nil)
}

func (p testPipeline) start(request pipeline.UpdateRequest) string {
	p.t.Helper()
	var started api.StartedPipelineUpdate
	p.Call("POST", p.path("updates"), request, &started)
	return started.UpdateID
}

func (p testPipeline) await(id string) api.PipelineUpdate {
	p.t.Helper()
	var answer api.PipelineUpdateAnswer
	harness.Eventually(p.t, "the update has ended", func() bool {
		p.Call("GET", p.path("updates", id), nil, &answer)
		return answer.Update.EndTime != 0
	})
	return answer.Update
}

// update runs one that must succeed, and returns a line for each flow.
func (p testPipeline) update(request pipeline.UpdateRequest) string {
	p.t.Helper()
	update := p.await(p.start(request))
	if update.State != pipeline.Completed {
		p.t.Fatalf("the update is %s: %s", update.State, update.Error)
	}
	return flowLines(update)
}

func flowLines(update api.PipelineUpdate) string {
	var lines []string
	for _, flow := range update.Flows {
		line := fmt.Sprintf("%s %s %d", strings.TrimPrefix(flow.Name, "c.s."), flow.Status, flow.Rows)
		if flow.Unchanged {
			line += " unchanged"
		}
		for _, e := range flow.Expectations {
			line += fmt.Sprintf(" %s:%d/%d", e.Name, e.FailedRecords, e.FailedRecords+e.PassedRecords)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func (p testPipeline) expect(request pipeline.UpdateRequest, want string) {
	p.t.Helper()
	if got := p.update(request); got != want {
		p.t.Errorf("the flows:\n got %s\nwant %s", got, want)
	}
}

func (p testPipeline) fails(text string) api.PipelineUpdate {
	p.t.Helper()
	update := p.await(p.start(refreshAll))
	if update.State != pipeline.Failed || !strings.Contains(update.Error, text) {
		p.t.Errorf("the update is %s with %q, want a failure with %q", update.State, update.Error, text)
	}
	return update
}

var refreshAll, refreshFully = pipeline.UpdateRequest{}, pipeline.UpdateRequest{FullRefresh: true}

const medallionNotebook = `-- Databricks notebook source
-- MAGIC %md # Orders; see ${nothing}

-- COMMAND ----------

CREATE LIVE TABLE revenue COMMENT "By country" AS
SELECT c.country, sum(o.amount) AS amount FROM LIVE.orders o JOIN LIVE.customers c ON c.id = o.customer GROUP BY ALL

-- COMMAND ----------

SET floor = 0;
CREATE OR REFRESH TEMPORARY STREAMING LIVE TABLE landed AS SELECT * FROM cloud_files("${landing}", "json", map("cloudFiles.inferColumnTypes", "true"));

CREATE TEMPORARY STREAMING LIVE VIEW known (CONSTRAINT has_customer EXPECT (customer IS NOT NULL) ON VIOLATION DROP ROW)
AS SELECT * EXCEPT (_rescued_data) FROM STREAM(live.landed);

-- COMMAND ----------

CREATE INCREMENTAL LIVE TABLE orders (
  CONSTRAINT has_id EXPECT (id IS NOT NULL) ON VIOLATION FAIL UPDATE,
  CONSTRAINT positive EXPECT (amount > ${floor})
) TBLPROPERTIES ("quality" = "silver") AS SELECT * FROM STREAM(LIVE.known);

CREATE OR REFRESH STREAMING LIVE TABLE customers;
APPLY CHANGES INTO live.customers FROM stream(c.raw.changes) KEYS (id) APPLY AS DELETE WHEN op = "D" SEQUENCE BY at COLUMNS * EXCEPT (op, at)
`

func TestAMedallionNotebookRunsFromTheCommandLine(t *testing.T) {
	server := servePipelines(t)
	admin, landing := server.Admin, filepath.Join(server.Lake, "landing")
	harness.Must(t, os.Mkdir(landing, 0o700))
	admin.SQL(`CREATE EXTERNAL LOCATION lake URL 'file://` + landing + `'; CREATE TABLE c.raw.changes (id BIGINT, country STRING, op STRING, at INT);
		INSERT INTO c.raw.changes VALUES (1, 'NO', 'U', 1), (2, 'SE', 'U', 1)`)
	file := harness.TempFile(t, "medallion.sql", "\uFEFF"+strings.ReplaceAll(medallionNotebook, "\n", "\r\n"))
	land := func(name, content string) {
		harness.Must(t, os.WriteFile(filepath.Join(landing, name), []byte(content), 0o600))
	}
	run := func(flags ...string) (string, error) {
		return admin.CLI(append([]string{"pipeline", "run", file, "--target", "c.gold", "--set", "landing=file://" + landing, "-o", "csv"}, flags...)...)
	}
	expect := func(want string, flags ...string) {
		t.Helper()
		if got, err := run(flags...); err != nil || got != "flow,status,written,deleted,dropped,expectations\n"+want {
			t.Fatalf("got %v\n%s\nwant\n%s", err, got, want)
		}
	}
	land("1.json", `{"id":1,"customer":1,"amount":10} {"id":2,"customer":2,"amount":-3} {"id":3,"amount":7}`)
	_, err := run("--validate")
	harness.Must(t, err)
	admin.Fails("SHOW TABLES IN c.gold", "SCHEMA_NOT_FOUND")
	expect(`c.gold.landed,completed,3,0,0,
c.gold.orders,completed,2,0,1,"has_customer: 1 of 3 failed; has_id: 0 of 2 failed; positive: 1 of 2 failed"
c.gold.customers,completed,2,0,0,
c.gold.revenue,completed,2,0,0,
`)
	expect("c.gold.landed,completed,0,0,0,\nc.gold.orders,completed,0,0,0,\nc.gold.customers,completed,0,0,0,\nc.gold.revenue,up to date,0,0,0,\n")
	admin.Expect("SELECT table_name, table_type FROM c.information_schema.tables WHERE table_schema = 'gold' ORDER BY 1",
		"customers | STREAMING_TABLE\norders | STREAMING_TABLE\nrevenue | MATERIALIZED_VIEW")

	land("2.json", `{"id":4,"customer":1,"amount":5,"coupon":"A"}`)
	admin.SQL("INSERT INTO c.raw.changes VALUES (2, NULL, 'D', 3), (2, 'DK', 'U', 2), (1, 'FI', 'U', 2)")
	_, err = run()
	harness.Must(t, err)
	admin.Expect("SELECT * FROM c.gold.revenue", "FI | 15")
	admin.Expect("SELECT id, coupon FROM c.gold.orders ORDER BY id", "1 | NULL\n2 | NULL\n4 | A")
	admin.Expect(`SELECT e.name, sum(e.passed_records), sum(e.failed_records) FROM (
			SELECT explode(from_json(details:flow_progress:data_quality:expectations, 'array<struct<name: string, passed_records: int, failed_records: int>>')) e
			FROM event_log(TABLE(c.gold.orders)) WHERE event_type = 'flow_progress') GROUP BY 1 ORDER BY 1`,
		"has_customer | 3 | 1\nhas_id | 3 | 0\npositive | 2 | 1")
	admin.Expect(`SELECT DISTINCT source_table_full_name, source_column_name FROM system.access.column_lineage
		WHERE target_table_full_name = 'c.gold.customers' AND target_column_name = 'country'`, "c.raw.changes | country")

	land("3.json", `{"customer":1,"amount":100}`)
	if _, err := run(); err == nil || !strings.Contains(err.Error(), "[EXPECTATION_VIOLATION] In c.gold.orders: 1 of 1 rows fail the expectation has_id") ||
		!strings.Contains(err.Error(), "c.gold.revenue: skipped") {
		t.Errorf("got %v", err)
	}
	admin.Expect("SELECT count(*) FROM c.gold.orders", "3")
	harness.Must(t, os.Remove(filepath.Join(landing, "3.json")))
	_, err = run("--full-refresh")
	harness.Must(t, err)
	admin.Expect("SELECT * FROM c.gold.revenue", "FI | 15")

	_, err = admin.CLI("pipeline", "delete", "medallion into c.gold")
	harness.Must(t, err)
	admin.SQL("DROP SCHEMA c.gold") // which no private table keeps from being empty
}

func TestFlowsIntoOneTable(t *testing.T) {
	admin := servePipelines(t).Admin
	admin.SQL(`USE c.raw; CREATE TABLE north AS SELECT 1 AS n; CREATE TABLE south AS SELECT 'x' AS s, 2 AS n; CREATE TABLE old AS SELECT 0 AS n`)
	const source = `USE SCHEMA raw;
		CREATE STREAMING TABLE s.sales USING ICEBERG;
		CREATE FLOW north AS INSERT INTO s.sales BY NAME SELECT * FROM STREAM north;
		CREATE FLOW south COMMENT 'has more' AS INSERT INTO s.sales BY NAME SELECT * FROM STREAM south;
		CREATE FLOW backfill AS INSERT INTO ONCE s.sales BY NAME SELECT * FROM old;
		USE SCHEMA s;
		CREATE STREAMING TABLE kept TBLPROPERTIES (pipelines.reset.allowed = false) AS SELECT n FROM STREAM raw.north WITH (skipChangeCommits = true);
		CREATE STREAMING TABLE totals AS SELECT count(*) AS sales, :label AS label FROM STREAM sales;
		CREATE VIEW latest AS SELECT max(n) AS n FROM sales`
	p := newPipeline(t, admin, "flows", source, "parameters", map[string]string{"label": "all"}, "event_log", pipeline.EventLog{Name: "log"})
	const rest = "; latest COMPLETED 0; log COMPLETED 0"
	p.expect(refreshAll, "north COMPLETED 1; south COMPLETED 1; backfill COMPLETED 1; kept COMPLETED 1; totals COMPLETED 1"+rest)
	admin.SQL("INSERT INTO c.raw.north VALUES (3); INSERT INTO c.raw.old VALUES (-1)")
	p.expect(pipeline.UpdateRequest{Parameters: map[string]string{"label": "it's"}},
		"north COMPLETED 1; south COMPLETED 0; backfill COMPLETED 0 unchanged; kept COMPLETED 1; totals COMPLETED 1"+rest)
	admin.Expect("SELECT * FROM c.s.sales ORDER BY n", "0 | NULL\n1 | NULL\n2 | x\n3 | NULL")
	admin.Expect("SELECT * FROM c.s.totals, c.s.latest", "4 | it's | 3")

	admin.SQL("DELETE FROM c.raw.north WHERE n = 1")
	if got := flowLines(p.fails("DELTA_SOURCE_TABLE_IGNORE_CHANGES")); !strings.HasPrefix(got, "north FAILED 0; south COMPLETED 0;") || !strings.Contains(got, "totals SKIPPED") {
		t.Error(got)
	}
	p.expect(pipeline.UpdateRequest{FullRefreshOf: []string{"sales", "c.s.kept"}},
		"north COMPLETED 1; south COMPLETED 1; backfill COMPLETED 2; kept COMPLETED 0; totals EXCLUDED 0; latest EXCLUDED 0; log EXCLUDED 0")
	admin.Expect("SELECT (SELECT sum(n) FROM c.s.sales), (SELECT sum(n) FROM c.s.kept), sales FROM c.s.totals", "4 | 4 | 4")
	admin.SQL("INSERT INTO c.raw.south VALUES ('y', 9); REFRESH STREAMING TABLE c.s.sales; REFRESH c.s.totals")
	admin.Expect("SELECT * FROM c.s.totals", "5 | all")
	admin.Expect("SELECT details:user_action.user_name, count(*) FROM c.s.log WHERE details:user_action.action = 'START' GROUP BY 1", "admin | 6")

	for edit, text := range map[[2]string]string{
		{"SELECT * FROM STREAM north", "SELECT n / 2 AS n FROM STREAM north"}:     "its column n is INT, and the new rows have DOUBLE",
		{"SELECT * FROM STREAM north", "SELECT DISTINCT n FROM STREAM north"}:     "STREAM_NEEDS_STATE",
		{"SELECT * FROM STREAM north", "SELECT * FROM north"}:                     "must read a stream, as in FROM STREAM source. Otherwise use a materialized view, or a flow with ONCE. (flows.sql, line 3,",
		{"count(*) AS sales", "7L AS sales"}:                                      "FULL_REFRESH_NEEDED",
		{"STREAMING TABLE kept", "MATERIALIZED VIEW kept"}:                        "CANNOT_CHANGE_DATASET_TYPE",
		{"STREAMING TABLE kept", "STREAMING TABLE raw.south"}:                     "is an ordinary table",
		{"SELECT * FROM STREAM south", "SELECT sales AS n FROM STREAM(s.totals)"}: "c.s.sales reads c.s.totals reads c.s.sales",
	} {
		p.write(strings.Replace(source, edit[0], edit[1], 1))
		p.fails(text)
	}
	admin.Expect("SELECT count(*) FROM c.s.sales", "5")
	newPipeline(t, admin, "other", "CREATE MATERIALIZED VIEW totals AS SELECT 1 AS n").fails("belongs to the pipeline " + p.id)

	admin.Call("DELETE", p.path()+"?cascade=false", nil, nil)
	admin.Expect("INSERT INTO c.s.kept VALUES (5); SELECT table_type FROM c.information_schema.tables WHERE table_name = 'kept'", "MANAGED")
	admin.Expect("SELECT count(*) FROM c.information_schema.views WHERE table_name = 'totals'", "0")
	if described := admin.SQL("DESCRIBE EXTENDED c.s.totals"); strings.Contains(described, "View Text") {
		t.Errorf("an ordinary table still has its pipeline's query:\n%s", described)
	}
}

func TestOnlyItsPipelineWritesATable(t *testing.T) {
	server := servePipelines(t)
	admin, ana, ben := server.Admin, server.Admin.NewUser("ana"), server.Admin.NewUser("ben")
	admin.SQL(`GRANT ALL PRIVILEGES, EXTERNAL USE SCHEMA ON CATALOG c TO ana, admin; GRANT USE CATALOG, USE SCHEMA ON CATALOG c TO ben;
		CREATE TABLE c.raw.people AS SELECT 1 AS id, 'secret' AS name; CREATE VIEW c.raw.everyone AS SELECT * FROM c.raw.people;
		CREATE FUNCTION c.raw.hide(s STRING) RETURN '***'`)
	const source = `CREATE PRIVATE MATERIALIZED VIEW draft AS SELECT * FROM c.raw.everyone;
		CREATE MATERIALIZED VIEW delta TBLPROPERTIES ('delta.feature.catalogManaged' = 'supported') AS SELECT * FROM draft;
		CREATE MATERIALIZED VIEW ice USING ICEBERG AS SELECT * FROM draft;
		CREATE STREAMING TABLE masked (id INT, name STRING MASK c.raw.hide);
		CREATE FLOW changes AS AUTO CDC INTO masked FROM STREAM c.raw.people KEYS (name) SEQUENCE BY id`
	p := newPipeline(t, ana, "guarded", source)
	p.update(refreshAll)
	admin.SQL("INSERT INTO c.raw.people VALUES (2, 'secret')")
	p.update(refreshAll)
	ana.Expect("SELECT * FROM c.s.masked", "2 | ***")

	const refusal = "only its pipeline writes it"
	file := harness.TempFile(t, "rows.csv", "id,name\n3,x\n")
	for _, table := range []string{"delta", "ice"} {
		for _, statement := range []string{
			"INSERT INTO %s VALUES (3, 'x')", "UPDATE %s SET id = 3", "DELETE FROM %s", "TRUNCATE TABLE %s", "RESTORE %s VERSION AS OF 0",
			"CREATE OR REPLACE TABLE %s (n INT)", "CREATE OR REPLACE TABLE %s CLONE c.raw.people", "ALTER TABLE %s ADD COLUMN n INT",
			"MERGE INTO %s t USING c.raw.people s ON true WHEN MATCHED THEN DELETE",
		} {
			ana.Fails(fmt.Sprintf(statement, "c.s."+table), refusal)
		}
		if _, err := ana.CLI("load", file, "c.s."+table); err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("loading into %s: %v", table, err)
		}
		var info struct {
			ID string `json:"table_id"`
		}
		ana.Call("GET", client.Unity+"/tables/c.s."+table, nil, &info)
		vend := func(operation string) any { return map[string]string{"table_id": info.ID, "operation": operation} }
		ana.Refused("POST", client.Unity+"/temporary-table-credentials", vend("READ_WRITE"), 403, refusal)
		ana.Call("POST", client.Unity+"/temporary-table-credentials", vend("READ"), nil)
		if table == "delta" {
			ana.Refused("POST", client.Unity+"/delta/v1/catalogs/c/schemas/s/tables/delta", map[string]any{
				"requirements": []any{map[string]string{"type": "assert-table-uuid", "uuid": info.ID}},
				"updates":      []any{map[string]any{"action": "set-latest-backfilled-version", "latest-published-version": 0}},
			}, 403, "")
		}
	}
	setProperty := map[string]any{"requirements": []any{}, "updates": []any{map[string]any{"action": "set-properties", "updates": map[string]string{"a": "b"}}}}
	if err := ana.Do(t.Context(), "POST", client.Iceberg+"/v1/catalogs/c/namespaces/s/tables/ice", setProperty, nil); err == nil || !strings.Contains(err.Error(), "403") {
		t.Errorf("a commit over Iceberg's API: %v", err)
	}
	ana.Call("GET", client.Iceberg+"/v1/catalogs/c/namespaces/s/tables/ice", nil, nil)

	// The audit log knows the hidden tables, and nobody can read them.
	hidden := strings.Fields(admin.SQL(`SELECT DISTINCT request_params['full_name_arg'] FROM system.access.audit
		WHERE action_name = 'createTable' AND user_identity.email = 'ana' AND startswith(request_params['full_name_arg'], 'c.s.__')`))
	if len(hidden) != 2 {
		t.Fatal(hidden)
	}
	for _, name := range hidden {
		ana.Fails("SELECT * FROM "+name, "private to its pipeline")
		ben.Fails("SELECT * FROM "+name, "TABLE_OR_VIEW_NOT_FOUND")
		admin.Fails("GRANT SELECT ON TABLE "+name+" TO admin", "PRIVILEGE_NOT_APPLICABLE")
		if strings.Contains(name, "changes") { // which holds what the mask hides
			p.write(source + "; CREATE MATERIALIZED VIEW leak AS SELECT * FROM " + name)
			p.fails("private to its pipeline")
		}
	}
	ana.Expect("SHOW TABLES IN c.s", "s | delta | false\ns | ice | false\ns | masked | false")

	p.write(source + "; CREATE MATERIALIZED VIEW bad AS SELECT CAST(name AS INT) AS n FROM draft")
	failed := p.fails("'secret'")
	ben.Fails("SELECT * FROM event_log('"+p.id+"')", "PIPELINE_NOT_FOUND")
	ana.Call("PATCH", "/api/2.0/permissions/pipelines/"+p.id, map[string]any{"access_control_list": []any{map[string]string{"user_name": "ben", "permission_level": "CAN_RUN"}}}, nil)
	if told := p.as(ben).await(failed.UpdateID).Error; !strings.HasPrefix(told, "[CAST_INVALID_INPUT]") || strings.Contains(told, "secret") {
		t.Errorf("another user is told %q", told)
	}
	const quoted = "SELECT count_if(to_json(struct(*)) LIKE '%secret%') FROM event_log('"
	ben.Expect(quoted+p.id+"')", "0")
	ana.Expect(quoted+p.id+"')", "2")

	p.write(source)
	admin.SQL("ALTER TABLE c.raw.people ALTER COLUMN name SET MASK c.raw.hide")
	if got := flowLines(p.fails("INSUFFICIENT_PERMISSIONS")); got != "draft FAILED 0; delta SKIPPED 0; ice SKIPPED 0; changes FAILED 0" {
		t.Error(got)
	}
	admin.SQL("ALTER TABLE c.raw.people ALTER COLUMN name DROP MASK")
	p.as(ben).update(refreshAll)
	admin.Expect("SELECT DISTINCT created_by FROM system.access.table_lineage WHERE target_table_full_name = 'c.s.delta'", "ana")
}

func TestAContinuousPipelineRunsUntilItIsStopped(t *testing.T) {
	server := servePipelines(t)
	admin := server.Admin
	admin.SQL("CREATE TABLE c.raw.t (n INT)")
	p := newPipeline(t, admin, "always", `CREATE STREAMING TABLE copied (CONSTRAINT small EXPECT (n < 100) ON VIOLATION FAIL UPDATE) AS SELECT * FROM STREAM c.raw.t;
		CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM copied`,
		"continuous", true, "configuration", map[string]string{"pipelines.trigger.interval": "50 milliseconds"})
	reaches := func(want string) {
		harness.Eventually(t, "the total is "+want, func() bool { got, _ := admin.Try("SELECT n FROM c.s.total"); return got == want })
	}
	admin.SQL("INSERT INTO c.raw.t VALUES (1)")
	reaches("1")
	admin.At(server.Replica(t)).Refused("POST", p.path("updates"), refreshAll, 409, pipeline.BusyClass)
	admin.Fails("REFRESH MATERIALIZED VIEW c.s.total", pipeline.BusyClass)

	admin.SQL("INSERT INTO c.raw.t VALUES (100)")
	var info api.PipelineInfo
	harness.Eventually(t, "it has failed, and waits to start again", func() bool { admin.Call("GET", p.path(), nil, &info); return len(info.LatestUpdates) > 1 })
	if info.State != pipeline.Running || info.Health != "UNHEALTHY" {
		t.Errorf("%+v", info)
	}
	p.write("CREATE STREAMING TABLE copied AS SELECT * FROM STREAM c.raw.t; CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM copied")
	admin.Call("PUT", p.path(), info.Spec, nil)
	reaches("101")

	admin.Call("POST", p.path("stop"), nil, nil)
	admin.SQL("INSERT INTO c.raw.t VALUES (1000)")
	if admin.Call("GET", p.path(), nil, &info); info.State != "IDLE" || info.LatestUpdates[0].State != pipeline.Canceled {
		t.Errorf("%+v", info)
	}
	admin.Expect("REFRESH MATERIALIZED VIEW c.s.total; SELECT * FROM c.s.total", "101")
}

func TestAScheduleRefreshesATable(t *testing.T) {
	admin := servePipelines(t).Admin
	admin.SQL("CREATE TABLE c.raw.t (n INT); CREATE MATERIALIZED VIEW c.s.v SCHEDULE CRON '* * * * * ?' AS SELECT count(*) AS n FROM c.raw.t")
	for _, want := range []string{"1", "2"} {
		admin.SQL("INSERT INTO c.raw.t VALUES (0)")
		harness.Eventually(t, "the view has "+want, func() bool { return admin.SQL("SELECT n FROM c.s.v") == want })
	}
	admin.Expect("SELECT DISTINCT details:create_update.cause FROM event_log(TABLE(c.s.v)) WHERE event_type = 'create_update' ORDER BY 1", "SCHEDULE\nUSER_ACTION")
}
