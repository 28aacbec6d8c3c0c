//go:build long

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"tarn/tests/harness"
)

func TestRandomChangesOfIcebergTablesMatchAModel(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	server.Admin.SQL("CREATE CATALOG c")
	for seed, layout := range []string{
		"PARTITIONED BY (part) TBLPROPERTIES ('format-version' = '1')",
		"PARTITIONED BY (bucket(2, id)) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'write.merge.mode' = 'merge-on-read')",
		"TBLPROPERTIES ('format-version' = '3')",
	} {
		var snapshots []string
		m := &tableModel{random: rand.New(rand.NewPCG(uint64(seed), 6)), rows: map[int]modelRow{1: {1, 1}}}
		m.number = func(version int) any { return snapshots[version] }
		use := fmt.Sprintf("USE c.s%d; ", seed)
		server.Admin.SQL(fmt.Sprintf("CREATE SCHEMA c.s%d; %sCREATE TABLE t USING ICEBERG %s AS SELECT 1 AS id, 1 AS part, 1 AS n", seed, use, layout))
		upkeep := map[int]string{6: "OPTIMIZE t", 10: "ALTER TABLE t SET TBLPROPERTIES ('format-version' = '" + fmt.Sprint(min(seed+2, 3)) + "')",
			13: "ALTER TABLE t ADD PARTITION FIELD truncate(100, id)", 19: "REORG TABLE t APPLY (PURGE)"}
		for step := range 22 {
			snapshot, _, _ := strings.Cut(server.Admin.SQL(use+"DESCRIBE HISTORY t LIMIT 1"), " | ")
			snapshots, m.versions = append(snapshots, snapshot), append(m.versions, maps.Clone(m.rows))
			statement, scheduled := upkeep[step]
			if !scheduled {
				statement, _ = m.step()
			}
			server.Admin.Expect(use+statement+"; SELECT * FROM t ORDER BY id", m.text(m.rows))
		}
		for range 3 {
			version := m.random.IntN(len(m.versions))
			server.Admin.Expect(fmt.Sprintf("%sSELECT * FROM t VERSION AS OF %s ORDER BY id", use, snapshots[version]), m.text(m.versions[version]))
		}
		server.Admin.Expect(use+"VACUUM t RETAIN 0 HOURS; SELECT * FROM t ORDER BY id", m.text(m.rows))
	}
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

func TestIcebergTablesKeepThemselvesUp(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--upkeep-interval", "1s")
	server.Admin.SQL(useIceberg + `CREATE TABLE t USING ICEBERG TBLPROPERTIES ('tarn.autoCompact' = false, 'write.target-file-size-bytes' = 1024,
		'write.delete.mode' = 'merge-on-read') AS SELECT id FROM range(1000);
		DELETE FROM t WHERE id % 2 = 0; ALTER TABLE t UNSET TBLPROPERTIES ('tarn.autoCompact')`)
	harness.Eventually(t, "a compaction", func() bool { return strings.Contains(server.Admin.SQL("DESCRIBE HISTORY c.s.t LIMIT 1"), "OPTIMIZE") })
	server.Admin.Expect("SELECT count(*), sum(id) FROM c.s.t", "500 | 250000")
}

func TestVacuumOfAnIcebergTableSparesARunningQuery(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	server.Admin.SQL(useIceberg + "CREATE TABLE t USING ICEBERG AS SELECT 1 AS id")
	cancel := holdTable(t, server.Admin.At(server.Replica(t)), server.Admin, "SELECT max(hash(r.id + t.id)) FROM c.s.t t, range(1000000000000) r")
	cancel()
	age(t, 2, harness.Files(t, server.Storage, ".parquet")...)
	harness.Eventually(t, "the spared file goes as an orphan", func() bool {
		server.Admin.SQL("VACUUM c.s.t RETAIN 0 HOURS")
		return len(harness.Files(t, server.Storage, ".parquet")) == 1
	})
	server.Admin.Expect("SELECT count(*) FROM c.s.t", "1")
}
