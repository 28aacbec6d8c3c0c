package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"tarn/internal/client"
	"tarn/tests/harness"
)

const plannedTables = client.Unity + "/iceberg-rest/v1/catalogs/c/namespaces/s/tables/"

type scanPlan struct {
	Status    string
	ID        string   `json:"plan-id"`
	PlanTasks []string `json:"plan-tasks"`
	Tasks     []struct {
		File struct {
			Path string `json:"file-path"`
			Rows int64  `json:"record-count"`
		} `json:"data-file"`
	} `json:"file-scan-tasks"`
}

func planScan(user *harness.User, table, request string) (plan scanPlan) {
	user.Call("POST", plannedTables+table+"/plan", json.RawMessage(request), &plan)
	return plan
}

func (p scanPlan) paths() (paths []string) {
	for _, task := range p.Tasks {
		paths = append(paths, strings.TrimPrefix(task.File.Path, "file://"))
	}
	return paths
}

func (p scanPlan) rows() (rows int64) {
	for _, task := range p.Tasks {
		rows += task.File.Rows
	}
	return rows
}

func servePlanning(t *testing.T, flags ...string) (*harness.Server, *harness.User) {
	server := harness.Serve(t, flags...)
	server.Admin.SQL(`CREATE CATALOG c; CREATE SCHEMA c.s;
		GRANT USE CATALOG, USE SCHEMA, SELECT, EXTERNAL USE SCHEMA ON CATALOG c TO ` + "`account users`")
	return server, server.Admin.NewUser("ana")
}

func TestPlanningCopiesWhatAProtectedTableShows(t *testing.T) {
	t.Parallel()
	server, ana := servePlanning(t, "--materialization-space", "200KB")
	admin, replica := server.Admin, server.Replica(t)
	admin.SQL(`USE c.s; CREATE TABLE t TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'note' = 'unshown') AS SELECT id FROM range(100);
		CREATE TABLE allowed AS SELECT 'ana' AS who, id FROM range(10);
		CREATE FUNCTION f(n BIGINT) RETURN n IN (SELECT id FROM allowed WHERE who = current_user()); ALTER TABLE t SET ROW FILTER f ON (id)`)

	var loaded struct {
		Config   map[string]string
		Metadata json.RawMessage
	}
	ana.Call("GET", plannedTables+"t", nil, &loaded)
	for _, hidden := range []string{"/tables/", "total-", "unshown"} {
		if strings.Contains(string(loaded.Metadata), hidden) || loaded.Config["scan-planning-mode"] != "server" {
			t.Errorf("%q shows in %s, with %v", hidden, loaded.Metadata, loaded.Config)
		}
	}
	for _, header := range [][]string{{"User-Agent", "PyIceberg/0.9.1"}, {"X-Client-Version", "Apache Iceberg 1.10.0 (commit 1)"}} {
		icebergClient{ana, t}.refused("GET", icebergTables+"/t", "", http.StatusForbidden, "only through scan planning", header...)
	}
	plans := make([]scanPlan, 6)
	var group sync.WaitGroup
	for i := range plans {
		group.Go(func() { plans[i] = planScan([]*harness.User{ana, ana.At(replica)}[i%2], "t", `{}`) })
	}
	group.Wait()
	first := plans[0]
	if first.rows() != 10 || slices.ContainsFunc(plans, func(p scanPlan) bool { return !slices.Equal(p.paths(), first.paths()) }) {
		t.Fatalf("equal scans gave %+v", plans)
	}
	admin.Expect(`SELECT request_params['reused'], count(*) FROM system.access.audit WHERE action_name = 'materialize' GROUP BY 1 ORDER BY 1`,
		"false | 1\ntrue | 5")
	if plan := planScan(admin, "t", `{}`); plan.Status != "completed" || plan.Tasks == nil || plan.rows() != 0 {
		t.Errorf("the admin, who may see no row, got %+v", plan)
	}
	for filter, want := range map[string]int64{
		`{"type":"lt","term":"ID","value":3}`: 3, `false`: 0,
		`{"type":"not","child":{"type":"in","child":{"type":"reference","name":"id"},"values":[1,50]}}`:          9,
		`{"type":"not","child":{"type":"eq","term":{"type":"transform","transform":"x","term":"id"},"value":1}}`: 10,
	} {
		if got := planScan(ana, "t", `{"case-sensitive":false,"filter":`+filter+`}`).rows(); got != want {
			t.Errorf("%s left %d rows", filter, got)
		}
	}
	for request, cause := range map[string]string{
		`{"filter":{"type":"lt","term":"ID","value":3}}`: `no column "ID"`, `{"filter":{"type":"like"}}`: `"like" is no type`,
		`{"select":["x"]}`: `no column "x"`, `{"start-snapshot-id":1}`: "end-snapshot-id",
	} {
		icebergClient{ana, t}.refused("POST", icebergTables+"/t/plan", request, http.StatusBadRequest, cause)
	}
	icebergClient{ana, t}.refused("POST", icebergTables+"/t/plan", `{"snapshot-id":7}`, http.StatusForbidden, "another snapshot")

	for _, step := range []struct {
		change string
		rows   int64
	}{{"DELETE FROM c.s.allowed WHERE id = 9", 9}, {"INSERT INTO c.s.t VALUES (0)", 10}} {
		if admin.SQL(step.change); planScan(ana, "t", `{}`).rows() != step.rows {
			t.Errorf("after %s, the plan is stale", step.change)
		}
	}
	admin.SQL("REVOKE SELECT ON CATALOG c FROM `account users`")
	icebergClient{ana.At(replica), t}.refused("GET", icebergTables+"/t/plan/"+first.ID, "", http.StatusNotFound, "does not exist")
	admin.SQL(`GRANT SELECT ON CATALOG c TO ana; USE c.s; CREATE OR REPLACE FUNCTION f(n BIGINT) RETURN n < 50`)
	icebergClient{ana, t}.refused("GET", icebergTables+"/t/plan/"+first.ID, "", http.StatusForbidden, "has changed")

	stale := planScan(ana, "t", `{}`)
	admin.SQL(`USE c.s; DELETE FROM t WHERE id = 1; REORG TABLE t APPLY (PURGE)`)
	fresh := planScan(ana, "t", `{}`)
	admin.SQL(`VACUUM c.s.t RETAIN 0 HOURS`)
	expectCopy(t, stale, false)
	expectCopy(t, fresh, true)

	for _, changing := range []string{"rand() < 2", "current_date() > DATE'2000-01-01'"} {
		admin.SQL(`CREATE OR REPLACE FUNCTION c.s.f(n BIGINT) RETURN ` + changing)
		if slices.Equal(planScan(ana, "t", `{}`).paths(), planScan(ana, "t", `{}`).paths()) {
			t.Errorf("a copy under %s was used again", changing)
		}
	}
	admin.SQL(`INSERT INTO c.s.t SELECT xxhash64(id) FROM range(20000)`)
	icebergClient{ana, t}.refused("POST", icebergTables+"/t/plan", `{}`, http.StatusRequestEntityTooLarge, "--materialization-space")
	admin.SQL(`DROP TABLE c.s.t PURGE`)
	expectCopy(t, fresh, false)

	admin.SQL(`USE c.s; CREATE TABLE ice USING ICEBERG AS SELECT id FROM range(9); ALTER TABLE ice SET ROW FILTER f ON (id)`)
	stale = planScan(ana, "ice", `{}`)
	admin.SQL(`USE c.s; DELETE FROM ice WHERE id = 1; REORG TABLE ice APPLY (PURGE); VACUUM ice RETAIN 0 HOURS`)
	if expectCopy(t, stale, false); stale.rows() != 9 || planScan(ana, "ice", `{}`).rows() != 8 {
		t.Error("the Iceberg table's copies have other rows")
	}
}

func expectCopy(t *testing.T, plan scanPlan, kept bool) {
	t.Helper()
	if _, err := os.Stat(plan.paths()[0]); (err == nil) != kept {
		t.Errorf("kept should be %v: %v", kept, err)
	}
}

func TestPlanningPagesAUniformTable(t *testing.T) {
	t.Parallel()
	const files = 1100
	server, ana := servePlanning(t)
	admin, folder := server.Admin, server.Lake+"/t"
	harness.Must(t, os.MkdirAll(folder+"/_delta_log", 0o700))
	admin.SQL(`CREATE TABLE c.s.one AS SELECT 1 AS n; ALTER TABLE c.s.one SET TBLPROPERTIES ('delta.universalFormat.enabledFormats' = 'iceberg')`)
	source := planScan(ana, "one", `{}`).paths()[0]
	info, err := os.Stat(source)
	harness.Must(t, err)
	commit := func(version int, lines string, from, to int) {
		for i := from; i < to; i++ {
			harness.Must(t, os.Link(source, fmt.Sprintf("%s/%d.parquet", folder, i)))
			lines += fmt.Sprintf(`{"add":{"path":"%d.parquet","partitionValues":{"p":"%[1]d"},"size":%d,"modificationTime":1,"dataChange":true}}`+"\n", i, info.Size())
		}
		harness.Must(t, os.WriteFile(fmt.Sprintf("%s/_delta_log/%020d.json", folder, version), []byte(lines), 0o600))
	}
	schema, _ := json.Marshal(`{"type":"struct","fields":[{"name":"n","type":"integer","nullable":true},{"name":"p","type":"long","nullable":true}]}`)
	commit(0, `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}`+"\n"+`{"metaData":{"id":"x","format":{"provider":"parquet"},"schemaString":`+
		string(schema)+`,"partitionColumns":["p"],"configuration":{"delta.universalFormat.enabledFormats":"iceberg"}}}`+"\n", 0, files)
	admin.SQL(fmt.Sprintf(`CREATE EXTERNAL LOCATION l URL 'file://%s'; CREATE TABLE c.s.t USING DELTA LOCATION 'file://%[1]s'`, folder))

	var loaded struct {
		Metadata struct {
			Snapshot int64 `json:"current-snapshot-id"`
		}
		File string `json:"metadata-location"`
	}
	ana.Call("GET", strings.Replace(plannedTables, "iceberg-rest", "iceberg", 1)+"t", nil, &loaded)
	written := func() int {
		entries, err := os.ReadDir(loaded.File[len("file://"):strings.LastIndex(loaded.File, "/")])
		harness.Must(t, err)
		return len(entries)
	}
	plan, before := planScan(ana, "t", `{}`), written()
	commit(1, "", files, files+1)
	if rows := planScan(ana, "t", `{"filter":{"type":"gt-eq","term":"p","value":1099}}`).rows(); rows != 2 || written() > before+3 {
		t.Errorf("after a commit of one file: %d rows, and %d metadata files after %d", rows, written(), before)
	}
	paths, other := plan.paths(), ana.At(server.Replica(t))
	for _, task := range plan.PlanTasks {
		var page scanPlan
		other.Call("POST", plannedTables+"t/tasks", map[string]string{"plan-task": task}, &page)
		paths = append(paths, page.paths()...)
	}
	if len(plan.PlanTasks) != 1 || len(paths) != files || len(slices.Compact(slices.Sorted(slices.Values(paths)))) != files {
		t.Errorf("%d further pages gave %d files in all", len(plan.PlanTasks), len(paths))
	}
	if rows := planScan(ana, "t", fmt.Sprintf(`{"snapshot-id":%d,"filter":{"type":"gt-eq","term":"p","value":1099}}`, loaded.Metadata.Snapshot)).rows(); rows != 1 {
		t.Errorf("the snapshot that was loaded has %d such rows", rows)
	}
	icebergClient{ana, t}.refused("POST", icebergTables+"/t/plan", `{"snapshot-id":5}`, http.StatusBadRequest, "no snapshot 5")
	icebergClient{admin, t}.refused("GET", icebergTables+"/t/plan/"+plan.ID, "", http.StatusNotFound, "no such scan plan")
	icebergClient{ana, t}.refused("GET", icebergTables+"/one/plan/"+plan.ID, "", http.StatusNotFound, "no such scan plan")
	ana.Call("DELETE", plannedTables+"t/plan/"+plan.ID, nil, nil)
	icebergClient{ana, t}.refused("POST", icebergTables+"/t/tasks", `{"plan-task":"`+plan.PlanTasks[0]+`"}`, http.StatusNotFound, "cancelled")
	if other.Call("GET", plannedTables+"t/plan/"+plan.ID, nil, &plan); plan.Status != "cancelled" {
		t.Errorf("the plan is %s", plan.Status)
	}
}
