//go:build stores

package flows_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/internal/postgres/pgtest"
	"tarn/tests/harness"
)

var (
	kills = flag.Int("kills", 10, "how often to kill the server in the middle of an update")
	seed  = flag.Uint64("seed", 1, "the seed of the changes and the kills")
)

const crashPipeline = `
CREATE OR REFRESH STREAMING TABLE from_table USING ICEBERG AS SELECT * FROM STREAM src WITH (maxFilesPerTrigger = 1);
CREATE OR REFRESH STREAMING TABLE from_iceberg AS SELECT * FROM STREAM from_table;
CREATE OR REFRESH STREAMING TABLE from_files AS SELECT id FROM STREAM read_files('file://$lake', format => 'json', maxFilesPerTrigger => 1);
CREATE OR REFRESH STREAMING TABLE from_kafka AS SELECT value::string::int AS id FROM STREAM $topic;
CREATE OR REFRESH STREAMING TABLE from_log AS SELECT * FROM STREAM shop.public.t;
CREATE OR REFRESH STREAMING TABLE copy;
CREATE FLOW latest AS AUTO CDC INTO copy FROM STREAM shop.public.t $changes;
CREATE OR REFRESH STREAMING TABLE history;
CREATE FLOW versions AS AUTO CDC INTO history FROM STREAM from_log $changes STORED AS SCD TYPE 2;`

const changeClauses = `KEYS (id) APPLY AS DELETE WHEN _change_type = 'delete' APPLY AS TRUNCATE WHEN _change_type = 'truncate'
	SEQUENCE BY _sequence COLUMNS * EXCEPT (_change_type, _sequence, _commit_timestamp)`

// feeder gives every source the same numbers.
type feeder struct {
	*topic
	shop *shop
	rng  *rand.Rand
	// fed counts the numbers, and versions the rows that PostgreSQL has ever had.
	fed, versions int
}

func (f *feeder) feed() {
	first := f.fed
	f.fed += 2
	f.sql(fmt.Sprintf("INSERT INTO src VALUES (%d), (%d)", first, first+1))
	must(f.t, os.WriteFile(filepath.Join(f.Lake, fmt.Sprint(first, ".json")), fmt.Appendf(nil, "{\"id\": %d}\n{\"id\": %d}\n", first, first+1), 0o600))
	f.send(f.Client, f.rng.Int32N(2), first, first+1)
	for _, sql := range []string{
		fmt.Sprintf("INSERT INTO t VALUES (%d, 0), (%d, 0)", first, first+1), fmt.Sprintf("UPDATE t SET n = n + 1 WHERE id %% 3 = %d", f.rng.IntN(3)),
		fmt.Sprintf("UPDATE t SET id = -1 - id WHERE id = %d", f.rng.IntN(f.fed)),
	} {
		tag, err := f.shop.conn.Exec(f.t.Context(), sql)
		must(f.t, err)
		f.versions += int(tag.RowsAffected())
	}
	if f.shop.exec(fmt.Sprint("DELETE FROM t WHERE id = ", f.rng.IntN(f.fed))); f.rng.IntN(8) == 0 {
		f.shop.exec("TRUNCATE t")
	}
}

func newFeeder(t *testing.T) *feeder {
	// There is no second replica, which would take the work over.
	s := &site{Server: harness.Serve(t), t: t}
	s.Admin.SQL("CREATE CATALOG IF NOT EXISTS main; CREATE SCHEMA main.default; CREATE TABLE src (id INT); CREATE EXTERNAL LOCATION lake URL 'file://" + s.Lake + "'")
	f := &feeder{topic: topicOn(s, 2, nil), shop: shopOn(s), rng: rand.New(rand.NewPCG(*seed, 0))}
	f.shop.exec("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1000001, 0)")
	return f
}

func TestAKillLosesAndRepeatsNoRow(t *testing.T) {
	t.Parallel()
	f := newFeeder(t)
	admin, file := f.site.Admin, filepath.Join(t.TempDir(), "pipeline.sql")
	sql := strings.NewReplacer("$lake", f.Lake, "$topic", f.read(", maxOffsetsPerTrigger => 1"), "$changes", changeClauses).Replace(crashPipeline)
	must(t, os.WriteFile(file, []byte(sql), 0o600))
	catalog, err := pgx.Connect(t.Context(), f.Database)
	must(t, err)
	defer catalog.Close(t.Context())
	state := func() (commits int, running bool) {
		must(t, catalog.QueryRow(t.Context(), "SELECT version, EXISTS (SELECT FROM pipeline_updates WHERE ended_at IS NULL) FROM catalog_head").Scan(&commits, &running))
		return commits, running
	}

	for killed := 0; killed < *kills; {
		f.feed()
		if f.feed(); f.fed == 4 { // the snapshot has only what is left of the first changes
			must(t, f.shop.conn.QueryRow(t.Context(), "SELECT count(*) FROM t").Scan(&f.versions))
		}
		done := make(chan error, 1)
		go func() { _, err := admin.CLI("pipeline", "run", file, "--target", "main.default"); done <- err }()
		eventually(t, "the update has begun", func() bool { _, running := state(); return running || len(done) > 0 })
		for commits, running := state(); running; commits, running = state() {
			for last := commits + f.rng.IntN(10); running && commits < last; commits, running = state() {
				time.Sleep(time.Millisecond)
			}
			time.Sleep(time.Duration(f.rng.IntN(20_000)) * time.Microsecond)
			_ = f.Process.Stop(syscall.SIGKILL)
			if _, running = state(); running {
				killed++
			}
			pgtest.Exec(t, f.Database, "UPDATE replicas SET lease_ends = now()") // instead of waiting for that
			must(t, f.Process.Start(t.Context()))
		}
		must(t, <-done)
	}

	for _, table := range []string{"from_table", "from_iceberg", "from_files", "from_kafka"} {
		admin.Expect("SELECT count(*), count(DISTINCT id) FROM "+table, fmt.Sprintf("%d | %[1]d", f.fed))
	}
	rows := admin.SQL("SELECT id, n FROM shop.public.t ORDER BY id")
	admin.Expect("SELECT id, n FROM copy ORDER BY id", rows)
	admin.Expect("SELECT id, n FROM history WHERE __END_AT IS NULL ORDER BY id", rows)
	admin.Expect("SELECT count(*) FROM history", fmt.Sprint(f.versions))
	admin.Expect("SELECT count(*) = count(DISTINCT _sequence) AND count(*) = max(_sequence) FROM from_log WHERE _sequence > 0", "true")
	f.shop.awaitSlots("2")
}
