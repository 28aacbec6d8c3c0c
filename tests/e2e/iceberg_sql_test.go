package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
	}
	age(t, 30, filepath.Join(data, "old.parquet"), filepath.Join(data, "notes.txt"))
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
