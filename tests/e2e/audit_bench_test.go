//go:build bench

package e2e

import (
	"slices"
	"testing"
	"time"

	"tarn/internal/postgres/pgtest"
	"tarn/tests/harness"
)

// The records are made in Postgres itself, and so have no chains: 10 million in one day, about 10,000 tables in turn.
func TestTimeOneObjectsDay(t *testing.T) {
	server := harness.Serve(t, "--audit-retention", "876000h", "--audit-interval", "24h")
	pgtest.Exec(t, server.Database, `CALL ensure_audit_partition('2025-03-01Z');
		INSERT INTO audit_events SELECT '00000000-0000-0000-0000-000000000001', n, timestamptz '2025-03-01Z' + n * interval '8 ms', 200,
			gen_random_uuid(), '10.0.0.1', 'databricks-sdk-py/0.133.0', 'user' || n % 500, 'unityCatalog', 'getTable',
			ARRAY['full_name_arg', 'c.s.t' || n % 10000, 'operation', 'READ'], '', sha256(int4send(n))
		FROM generate_series(1, 10000000) AS n; ANALYZE audit_events`)
	for _, place := range []struct {
		name  string
		admin *harness.User
	}{{"Postgres", server.Admin}, {"Parquet", server.Admin.At(server.Replica(t, "--audit-retention", "1h"))}} {
		start := time.Now()
		_, err := place.admin.CLI("audit", "checkpoint")
		harness.Must(t, err)
		upkeep, times := time.Since(start), []time.Duration{}
		for _, table := range []string{"c.s.t17", "c.s.t2048", "c.s.t4999", "c.s.t7001", "c.s.t9998"} {
			start = time.Now()
			place.admin.Expect(`SELECT count(DISTINCT event_id) FROM system.access.audit
				WHERE event_date = '2025-03-01' AND request_params['full_name_arg'] = '`+table+`'`, "1000")
			times = append(times, time.Since(start))
		}
		slices.Sort(times)
		t.Logf("In %s: median %v, worst %v, after %v of upkeep", place.name, times[2], times[4], upkeep)
	}
}
