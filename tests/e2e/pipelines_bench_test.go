//go:build bench

package e2e

import (
	"fmt"
	"testing"
	"time"

	"tarn/tests/harness"
)

// TestPipelineSpeed times each kind of table beside the plain statement that does the same work.
func TestPipelineSpeed(t *testing.T) {
	admin := harness.Serve(t, "--upkeep-interval", "0").Admin
	admin.SQL("CREATE CATALOG c; CREATE SCHEMA c.s")
	timed := func(sql string) time.Duration {
		started := time.Now()
		admin.SQL(sql)
		return time.Since(started).Round(time.Millisecond)
	}
	for _, rows := range []int{1000, 2_000_000} {
		events := func(count, at int) string {
			return fmt.Sprintf("SELECT id * %d AS id, %d AS at, md5(CAST(id + %[2]d AS STRING)) AS name, id %% 1000 AS amount FROM range(%d)", rows/count, at, count)
		}
		admin.SQL("CREATE OR REPLACE TABLE c.s.events AS " + events(rows, 0))
		compare := func(what, kept, plain string) {
			a, b := timed(kept), timed(plain)
			t.Logf("%8d rows, %-34s %8s, plain %8s: %.2fx", rows, what, a, b, a.Seconds()/b.Seconds())
		}
		const (
			copied = "CREATE OR REPLACE TABLE c.s.plain AS SELECT * FROM c.s.events"
			sums   = " AS SELECT amount, count(*) AS n FROM c.s.events GROUP BY 1"
			latest = "SELECT * FROM c.s.events WHERE at >= %d QUALIFY row_number() OVER (PARTITION BY id ORDER BY at DESC) = 1"
			cdc    = " FLOW AUTO CDC FROM STREAM c.s.events KEYS (id) SEQUENCE BY at"
		)
		compare("materialized view", "CREATE OR REPLACE MATERIALIZED VIEW c.s.sums"+sums, "CREATE OR REPLACE TABLE c.s.plain"+sums)
		compare("the same, unchanged", "REFRESH c.s.sums", "CREATE OR REPLACE TABLE c.s.plain"+sums)
		compare("streaming table", "CREATE OR REPLACE STREAMING TABLE c.s.copied AS SELECT * FROM STREAM c.s.events", copied)
		compare("with an expectation", "CREATE OR REPLACE STREAMING TABLE c.s.judged (CONSTRAINT a EXPECT (amount > 0) ON VIOLATION DROP ROW) "+
			"AS SELECT * FROM STREAM c.s.events", copied)
		first := "CREATE OR REPLACE TABLE c.s.plain AS " + fmt.Sprintf(latest, 0)
		compare("SCD 1, first load", "CREATE OR REPLACE STREAMING TABLE c.s.one"+cdc, first)
		compare("SCD 2, first load", "CREATE OR REPLACE STREAMING TABLE c.s.two"+cdc+" STORED AS SCD TYPE 2", first)
		admin.SQL("INSERT INTO c.s.events " + events(rows/100, 1))
		merge := "MERGE INTO c.s.plain t USING (" + fmt.Sprintf(latest, 1) + ") s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
		compare("SCD 1, a hundredth of the keys", "REFRESH c.s.one", merge)
		compare("SCD 2, a hundredth of the keys", "REFRESH c.s.two", merge)
	}
}
