package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"tarn/tests/harness"
)

const useIceberg = "CREATE CATALOG c; CREATE SCHEMA c.s; USE c.s; "

func TestIcebergPartitionsAndBoundsKeepFilesShut(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	server.Admin.SQL(useIceberg + `CREATE TABLE t (id INT, name STRING, at TIMESTAMP, price STRUCT<net: DECIMAL(9,2)>) USING ICEBERG
		PARTITIONED BY (bucket(16, id), truncate(2, name), month(at))
		TBLPROPERTIES ('write.metadata.metrics.default' = 'none', 'write.metadata.metrics.column.price.net' = 'full');
		INSERT INTO t VALUES (1, 'lost', '2020-01-31', struct(1.5))`)
	harness.Must(t, os.Truncate(harness.Files(t, server.Storage, ".parquet")[0], 0))
	server.Admin.SQL("INSERT INTO c.s.t VALUES (34, 'kept', '2020-02-01', struct(20))")
	for _, condition := range []string{"id = 34", "id IN (34L, 35)", "name < 'lo'", "at >= '2020-02-01'", "price.net > 2"} {
		server.Admin.Expect("SELECT max(name) FROM c.s.t WHERE "+condition, "kept")
	}
	server.Admin.Fails("SELECT max(name) FROM c.s.t WHERE id > 33", "[FAILED_READ_FILE]")
}

func TestConcurrentChangesOfAnIcebergTableLoseNothing(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	server.Admin.SQL(useIceberg + "CREATE TABLE t USING ICEBERG TBLPROPERTIES ('write.update.mode' = 'merge-on-read') AS SELECT id, 0 AS n FROM range(2)")
	var writers sync.WaitGroup
	for _, user := range []*harness.User{server.Admin, server.Admin.At(server.Replica(t))} {
		for _, statement := range []string{"UPDATE c.s.t SET n = n + 1 WHERE id = 0", "INSERT INTO c.s.t VALUES (5, 1)", "OPTIMIZE c.s.t"} {
			writers.Go(func() {
				for done := 0; done < 4; {
					if _, err := user.Try(statement); err == nil {
						done++
					} else if !strings.Contains(err.Error(), "[ICEBERG_CONCURRENT_MODIFICATION]") {
						t.Error(statement, err)
						return
					}
				}
			})
		}
	}
	writers.Wait()
	server.Admin.Expect("SELECT id, count(*), sum(n) FROM c.s.t GROUP BY id ORDER BY id", "0 | 1 | 8\n1 | 1 | 0\n5 | 8 | 8")
}

func TestVacuumOfAnIcebergTableExpiresSnapshotsAndRemovesOrphans(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	server.Admin.SQL(useIceberg + `CREATE TABLE t USING ICEBERG TBLPROPERTIES ('format-version' = '3') AS SELECT id FROM range(10);
		DELETE FROM t WHERE id = 3; REORG TABLE t APPLY (PURGE)`)
	history := strings.Split(server.Admin.SQL("DESCRIBE HISTORY c.s.t"), "\n")
	first, _, _ := strings.Cut(history[2], " | ")
	data := filepath.Dir(harness.Files(t, server.Storage, ".parquet")[0])
	for _, name := range []string{"old.parquet", "young.parquet", "notes.txt"} {
		harness.Must(t, os.WriteFile(filepath.Join(data, name), nil, 0o600))
		if longAgo := time.Now().AddDate(0, -1, 0); name != "young.parquet" {
			harness.Must(t, os.Chtimes(filepath.Join(data, name), longAgo, longAgo))
		}
	}
	server.Admin.Expect("VACUUM c.s.t", "file://"+data+"/old.parquet")
	planned := server.Admin.SQL("VACUUM c.s.t RETAIN 0 HOURS DRY RUN")
	server.Admin.Expect("SELECT count(*) FROM c.s.t VERSION AS OF "+first, "10")
	server.Admin.Expect("ALTER TABLE c.s.t SET TBLPROPERTIES ('gc.enabled' = false); VACUUM c.s.t RETAIN 0 HOURS", "")
	server.Admin.Expect("ALTER TABLE c.s.t UNSET TBLPROPERTIES ('gc.enabled'); VACUUM c.s.t RETAIN 0 HOURS", planned)
	server.Admin.Fails("SELECT * FROM c.s.t VERSION AS OF "+first, "[ICEBERG_SNAPSHOT_NOT_FOUND]")
	server.Admin.Expect("SELECT count(*), sum(id) FROM c.s.t", "9 | 42")
	server.Admin.Expect("DESCRIBE HISTORY c.s.t", history[0])
	left := fmt.Sprint(len(harness.Files(t, data, ".parquet")), len(harness.Files(t, data, ".puffin")), len(harness.Files(t, data, ".txt")))
	if left != "2 0 1" {
		t.Errorf("the Parquet, Puffin and text files that are left: %s", left)
	}
}

func TestIcebergTablesKeepThemselvesUp(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--upkeep-interval", "1s")
	server.Admin.SQL(useIceberg + `CREATE TABLE t USING ICEBERG TBLPROPERTIES ('tarn.autoCompact' = false, 'write.target-file-size-bytes' = 1024,
		'write.delete.mode' = 'merge-on-read') AS SELECT id FROM range(1000);
		DELETE FROM t WHERE id % 2 = 0; ALTER TABLE t UNSET TBLPROPERTIES ('tarn.autoCompact')`)
	harness.Eventually(t, "a compaction", func() bool { return strings.Contains(server.Admin.SQL("DESCRIBE HISTORY c.s.t LIMIT 1"), "OPTIMIZE") })
	server.Admin.Expect("SELECT count(*), sum(id) FROM c.s.t", "500 | 250000")
}
