package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tarn/tests/harness"
)

func TestAShallowCloneKeepsItsSourcesFilesUntilItGivesThemUp(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admin := server.Admin
	expectFiles := func(want int) {
		t.Helper()
		if files := harness.Files(t, server.Storage, ".parquet"); len(files) != want {
			t.Fatalf("there are the files %q, and should be %d", files, want)
		}
	}
	admin.SQL(`CREATE CATALOG c; CREATE SCHEMA c.s; USE c.s; GRANT EXTERNAL USE SCHEMA ON SCHEMA c.s TO admin;
		CREATE TABLE t AS SELECT 1 AS id; CREATE TABLE copy SHALLOW CLONE t`)
	expectFiles(1)
	admin.Expect("USE c.s; UPDATE t SET id = 2; DROP TABLE copy; VACUUM t RETAIN 0 HOURS", "")
	admin.Expect("USE c.s; UNDROP TABLE copy; UPDATE copy SET id = 3; VACUUM t RETAIN 0 HOURS; SELECT * FROM copy@v0", "1")
	admin.Expect("VACUUM c.s.copy RETAIN 0 HOURS", "")
	expectFiles(3)
	admin.Fails("RESTORE c.s.copy VERSION AS OF 0", "[DELTA_VERSION_VACUUMED]")
	admin.SQL("VACUUM c.s.t RETAIN 0 HOURS")
	expectFiles(2)

	var copied struct {
		ID string `json:"table_id"`
	}
	admin.Call("GET", "/api/2.1/unity-catalog/tables/c.s.copy", nil, &copied)
	admin.Refused("POST", "/api/2.1/unity-catalog/temporary-table-credentials", map[string]string{"table_id": copied.ID, "operation": "READ"},
		http.StatusForbidden, "shallow clone")

	admin.Expect("USE c.s; CREATE OR REPLACE TABLE copy SHALLOW CLONE t; DROP TABLE t PURGE; SELECT * FROM copy", "2")
	admin.SQL("DROP TABLE c.s.copy PURGE")
	harness.Eventually(t, "the source's files go", func() bool {
		execSQL(t, server.Database, "UPDATE river_job SET scheduled_at = now() WHERE kind = 'purge'")
		folders, err := os.ReadDir(filepath.Join(server.Storage, "tables"))
		return err == nil && len(folders) == 0
	})
}

func TestClonesOfClonesMatchAModelAmidVacuums(t *testing.T) {
	t.Parallel()
	admin, random := harness.Serve(t).Admin, rand.New(rand.NewPCG(5, 5))
	admin.SQL("CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t0 TBLPROPERTIES (delta.enableDeletionVectors = true) AS SELECT id FROM range(10)")
	models := []uint{1<<10 - 1} // a bit for each id
	for range 40 {
		i, id := random.IntN(len(models)), random.IntN(10)
		statement := "OPTIMIZE $ FULL; VACUUM $ RETAIN 0 HOURS"
		switch kind := random.IntN(4); {
		case kind == 0 && len(models) < 5:
			statement, models = fmt.Sprintf("CREATE TABLE c.s.t%d SHALLOW CLONE $", len(models)), append(models, models[i])
		case kind < 3 && models[i]&(1<<id) == 0:
			statement, models[i] = fmt.Sprintf("INSERT INTO $ VALUES (%d)", id), models[i]|1<<id
		case kind < 3:
			statement, models[i] = fmt.Sprintf("DELETE FROM $ WHERE id = %d; VACUUM $ RETAIN 0 HOURS", id), models[i]&^(1<<id)
		}
		admin.SQL(strings.ReplaceAll(statement, "$", fmt.Sprint("c.s.t", i)))
		var sums, want []string
		for i, model := range models {
			sums, want = append(sums, fmt.Sprintf("(SELECT coalesce(sum(shiftleft(1, int(id))), 0) FROM c.s.t%d)", i)), append(want, fmt.Sprint(model))
		}
		admin.Expect("SELECT "+strings.Join(sums, ", "), strings.Join(want, " | "))
	}
}

func TestAnotherEngineCannotRestoreWhatVacuumHasGivenUp(t *testing.T) {
	t.Parallel()
	server, user := serveEngines(t)
	server.Admin.SQL("CREATE TABLE c.s.source AS SELECT 1 AS n")
	o, source := createOutside(t, user, "t"), filepath.Dir(harness.Files(t, server.Storage, ".parquet")[0])
	old, recent := o.add(source), o.add(source)
	restore := func(version int64, add string) deltaAnswer {
		return o.update("", o.stage(version, strings.Replace(commitText(add), `"txnId"`, `"operation":"RESTORE","txnId"`, 1)))
	}
	removal := func(add string) string { return strings.Replace(add, `"add"`, `"remove"`, 1) }
	longAgo := func(version int64, actions ...string) { // VACUUM spares what a credential may still be reading
		o.update("", o.stage(version, fmt.Sprintf(`{"commitInfo":{"inCommitTimestamp":%d}}`+"\n%s\n", version+1, strings.Join(actions, "\n")))).is(http.StatusOK)
	}
	o.write(fmt.Sprintf("_delta_log/%020d.json", 0), `{"commitInfo":{"inCommitTimestamp":1}}`+"\n"+managedProtocol+"\n"+o.metadata(oneColumn, "")+"\n")
	longAgo(1, old)
	longAgo(2, removal(old), recent)
	o.commit(3, removal(recent)).is(http.StatusOK)
	if deleted := user.SQL("VACUUM c.s.t"); strings.Count(deleted, ".parquet") != 1 {
		t.Fatalf("VACUUM deleted %q", deleted)
	}
	restore(4, old).is(http.StatusBadRequest, "VACUUM has deleted")
	restore(4, recent).is(http.StatusOK)
	user.Expect("SELECT * FROM c.s.t", "1")
}
