//go:build long

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"tarn/tests/harness"
)

func hotFiles(t *testing.T, p *harness.Process) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(p.DataDir, "scratch", "hot", "*"))
	harness.Must(t, err)
	return files
}

// A replica without the cache is the model.
func TestAnswersAreTheSameWithAndWithoutTheHotCache(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--upkeep-interval", "0")
	warm, cold := server.Admin, server.Admin.At(server.Replica(t, "--hot-cache-size", "0"))
	warm.SQL("CREATE CATALOG c; CREATE SCHEMA c.s")
	const columns = "(id BIGINT, p INT, s STRING, m DECIMAL(12, 2), f DOUBLE, ts TIMESTAMP, nest STRUCT<a: ARRAY<INT>, b: MAP<STRING, INT>>)"
	for seed, kind := range []string{
		"", "PARTITIONED BY (p) TBLPROPERTIES ('delta.enableDeletionVectors' = true, 'delta.columnMapping.mode' = 'name')",
		"USING ICEBERG PARTITIONED BY (p) TBLPROPERTIES ('format-version' = '3')",
	} {
		random, table := rand.New(rand.NewPCG(uint64(seed), 7)), fmt.Sprint("c.s.t", seed)
		on := func(sql string) string { return strings.ReplaceAll(sql, "$T", table) }
		next, hits, added := 0, 0, false
		insert := func() string {
			next += 50
			return fmt.Sprintf(`INSERT INTO $T (id, p, s, m, f, ts, nest) SELECT id, nullif(id %% 4, 3), if(id %% 4 = 2, 'junk', id || ''), id / 4,
				if(id %% 9 = 0, double('NaN'), id), timestamp_seconds(id * 5000), struct(array(int(id), NULL), map('k', int(id))) FROM range(%d, %d)`, next-50, next)
		}
		warm.SQL(on("CREATE TABLE $T " + columns + " " + kind + "; " + insert()))
		for step := range 24 {
			n := random.IntN(next)
			change := pick(random, []string{
				insert(), insert(), fmt.Sprintf("DELETE FROM $T WHERE id %% 11 = %d", n%11), fmt.Sprintf("UPDATE $T SET m = m + 1 WHERE id = %d", n),
				fmt.Sprintf("DELETE FROM $T WHERE id BETWEEN %d AND %d", n/50*50, n/50*50+49), "OPTIMIZE $T", "INSERT INTO $T SELECT * FROM $T WHERE id % 13 = 0",
			})
			if step == 12 {
				change, added = "ALTER TABLE $T ADD COLUMN later INT; UPDATE $T SET later = 1 WHERE p = 1", true
			}
			if step%4 == 0 {
				warm.SQL(on(pick(random, []string{"CACHE SELECT * FROM $T", "CACHE SELECT id, p, s FROM $T"})))
			}
			pick(random, []*harness.User{warm, cold}).SQL(on(change))
			queries := []string{
				"SELECT * FROM $T ORDER BY id, m", "SELECT count(*) FROM $T", fmt.Sprintf("SELECT s FROM $T WHERE id = %d", n),
				"SELECT sum(CAST(s AS INT)) FROM $T WHERE p = 0 OR p = 1", "SELECT count(*) FROM $T WHERE f > 1e9",
				"SELECT a.p, count(*) FROM $T a JOIN $T b ON a.id = b.id + 1 AND b.p = 0 GROUP BY 1 ORDER BY 1",
			}
			if added {
				queries = append(queries, "SELECT count(later) FROM $T")
			}
			for _, query := range queries {
				warm.Expect(on(query), cold.SQL(on(query)))
			}
			if readsHot(warm, on(queries[2])) || readsHot(warm, on(queries[1])) {
				hits++
			}
		}
		if hits < 8 || readsHot(cold, on("SELECT id FROM $T")) {
			t.Errorf("%s was hot after only %d changes, or on the replica without a cache", table, hits)
		}
	}
}

func TestTheHotCacheFillsItselfAndFollowsCommits(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--upkeep-interval", "0")
	admin := server.Admin
	const query = "SELECT sum(n) FROM c.s.t"
	admin.SQL("CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t AS SELECT id AS n, 'x' AS unread FROM range(4)")
	harness.Eventually(t, "the table is copied", func() bool { return admin.SQL(query) == "6" && readsHot(admin, query) })
	if readsHot(admin, "SELECT unread FROM c.s.t") {
		t.Error("a column that nobody reads was copied")
	}
	admin.SQL("INSERT INTO c.s.t VALUES (10, 'y')")
	admin.Expect(query, "16")
	if plan := admin.SQL("EXPLAIN ANALYZE " + query); !strings.Contains(plan, "2 files read, 0 pruned, 1 from the hot cache") {
		t.Errorf("an append should leave the copy in use:\n%s", plan)
	}

	// A copy outlives the worker, and a damaged one gives way to the files.
	killWorker := func() {
		worker := server.Child("worker")
		harness.Must(t, syscall.Kill(worker, syscall.SIGKILL))
		harness.Eventually(t, "the worker is gone", func() bool { return !harness.Running(worker) })
	}
	killWorker()
	admin.Expect(query, "16")
	for _, file := range hotFiles(t, server.Process) {
		harness.Must(t, os.Truncate(file, 100))
	}
	killWorker()
	if rows, err := admin.Try(query); err == nil && rows != "16" {
		t.Errorf("a damaged copy gave %s", rows)
	}
	admin.Expect(query, "16")
}

func TestVacuumErasesRowsFromEveryReplicasHotCache(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--upkeep-interval", "0")
	replica := server.Replica(t)
	server.Admin.SQL("CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t AS SELECT id FROM range(10); CACHE SELECT * FROM c.s.t")
	server.Admin.At(replica).SQL("CACHE SELECT * FROM c.s.t")
	for _, p := range []*harness.Process{server.Process, replica} {
		if len(hotFiles(t, p)) != 1 {
			t.Fatalf("the cache holds %v", hotFiles(t, p))
		}
	}
	server.Admin.SQL("DELETE FROM c.s.t WHERE id = 7; VACUUM c.s.t RETAIN 0 HOURS")
	if left := append(hotFiles(t, server.Process), hotFiles(t, replica)...); len(left) > 0 {
		t.Errorf("erased rows are still in %v", left)
	}
}

func TestADroppedTableLeavesEveryReplicasHotCache(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	replica := server.Replica(t)
	server.Admin.SQL("CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.kept AS SELECT 1 AS n; CREATE TABLE c.s.gone AS SELECT 2 AS n")
	there := server.Admin.At(replica)
	there.SQL("CACHE SELECT * FROM c.s.kept; CACHE SELECT * FROM c.s.gone")
	if files := hotFiles(t, replica); len(files) != 2 {
		t.Fatalf("the cache holds %v", files)
	}
	server.Admin.SQL("DROP TABLE c.s.gone")
	harness.Eventually(t, "the dropped table's copy goes", func() bool { return len(hotFiles(t, replica)) == 1 })
	if !readsHot(there, "TABLE c.s.kept") {
		t.Error("the other table's copy went")
	}
	there.SQL("UNDROP TABLE c.s.gone")
	there.Expect("TABLE c.s.gone", "2")
}

func TestTheHotCacheKeepsWithinItsSize(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--hot-cache-size", "2MiB")
	admin := server.Admin
	admin.SQL(`CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.small AS SELECT 1 AS n; CREATE TABLE c.s.large AS SELECT uuid() AS u FROM range(300000);
		CACHE SELECT * FROM c.s.small; CACHE SELECT * FROM c.s.large`)
	admin.Expect("SELECT count(DISTINCT u) FROM c.s.large", "300000")
	if files := hotFiles(t, server.Process); len(files) != 1 || !readsHot(admin, "TABLE c.s.small") || readsHot(admin, "TABLE c.s.large") {
		t.Errorf("only the small table should be in the cache, which holds %v", files)
	}
	ana := admin.NewUser("ana")
	if _, err := ana.Try("CACHE SELECT * FROM c.s.small"); err == nil {
		t.Error("a user without SELECT could fill the cache")
	}
}
