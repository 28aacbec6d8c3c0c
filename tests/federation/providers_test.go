//go:build stores

package federation_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"tarn/internal/client"
	"tarn/tests/harness"
)

// provider is a second Tarn, with the schema there.s.
func provider(t *testing.T, catalog, using string, flags ...string) (*source, *harness.User) {
	admin := harness.Serve(t, flags...).Admin
	admin.SQL("CREATE CATALOG there; CREATE SCHEMA there.s")
	run := func(sql string) error { _, err := admin.Try("USE CATALOG there; " + sql); return err }
	return &source{t: t, catalog: catalog, schema: "s", run: run, types: strings.NewReplacer(), using: using}, admin
}

func attachShare(t *testing.T, admin *harness.User) *source {
	s, _ := attachShareOf(t, admin)
	return s
}

func attachShareOf(t *testing.T, admin *harness.User) (*source, *harness.User) {
	s, owner := provider(t, "share", " TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableDeletionVectors' = 'true')")
	owner.SQL("CREATE SHARE everything; ALTER SHARE everything ADD SCHEMA there.s WITH HISTORY; CREATE RECIPIENT us; GRANT SELECT ON SHARE everything TO RECIPIENT us")
	out, err := owner.CLI("recipient", "profile", "us")
	must(t, err)
	var profile struct{ Endpoint, BearerToken string }
	must(t, json.Unmarshal([]byte(out), &profile))
	admin.SQL(fmt.Sprintf("CREATE CONNECTION share TYPE delta_sharing OPTIONS (uri '%s', token '%s', sslmode 'disable');"+
		"CREATE FOREIGN CATALOG share USING CONNECTION share OPTIONS (share 'everything')", profile.Endpoint, profile.BearerToken))
	return s, owner
}

func attachIceberg(t *testing.T, admin *harness.User) *source {
	credential, err := lake()
	must(t, err)
	s, owner := provider(t, "iceberg", " USING ICEBERG", "--storage-root", fmt.Sprintf("s3://lake/root%d", schemas.Add(1)), "--storage-credential", harness.TempFile(t, "key.json", credential))
	owner.SQL("GRANT SELECT, EXTERNAL USE SCHEMA ON CATALOG there TO admin")
	admin.SQL(fmt.Sprintf("CREATE CONNECTION iceberg TYPE iceberg_rest OPTIONS (uri '%s', token '%s', sslmode 'disable');"+
		"CREATE FOREIGN CATALOG iceberg USING CONNECTION iceberg OPTIONS (warehouse 'there')", owner.URL+client.Unity+"/iceberg-rest", owner.Token))
	return s
}

func TestProvidersDeletedRowsAndPartitions(t *testing.T) {
	onEach(t, func(t *testing.T, admin *harness.User, s *source) {
		s.exec("CREATE TABLE $s.t (n INT, part STRING, nested STRUCT<a: ARRAY<INT>>) PARTITIONED BY (part)" + s.using)
		s.exec("INSERT INTO $s.t SELECT id, element_at(array('a b', 'ä/=', NULL), int(id % 3 + 1)), named_struct('a', array(int(id))) FROM range(300)")
		admin.Expect(s.here("SELECT count(*) FROM $s.t"), "300")
		s.exec("DELETE FROM $s.t WHERE n % 10 = 0")
		admin.Expect(s.here("SELECT part, count(*), sum(nested.a[0]) FROM $s.t GROUP BY 1 ORDER BY 1"), "NULL | 90 | 13500\na b | 90 | 13500\nä/= | 90 | 13500")
		if plan := admin.SQL(s.here("EXPLAIN SELECT n FROM $s.t WHERE part = 'a b'")); !strings.Contains(plan, "1 file read, 2 pruned") {
			t.Errorf("no file was skipped:\n%s", plan)
		}
	}, providerConnectors)
}

func TestAForeignTableCanBeSharedOnAndIsNeverStale(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	_, owner := attachShareOf(t, admin)
	s := attachPostgres(t, owner)
	s.people("people")
	owner.SQL(s.here("REFRESH FOREIGN SCHEMA $s; ALTER SHARE everything ADD TABLE $s.people AS far.people"))
	admin.Expect("SELECT count(*) FROM share.far.people", "3")
	s.exec("DELETE FROM $s.people WHERE id > 1")
	admin.Expect("SELECT * FROM share.far.people", "1 | secret1 | north")
}
