//go:build stores

package federation_test

import (
	"testing"

	"tarn/tests/harness"
)

var postgresConnectors = map[string]attacher{"postgres": attachPostgres, "redshift": attachRedshift}

func TestChildrenAreReadThroughTheirParent(t *testing.T) {
	onEach(t, func(_ *testing.T, admin *harness.User, s *source) {
		s.exec(`CREATE TABLE $s.whole (id INT, ssn TEXT) PARTITION BY RANGE (id);
			CREATE TABLE $s.part PARTITION OF $s.whole FOR VALUES FROM (0) TO (9) PARTITION BY RANGE (id); CREATE TABLE $s.leaf PARTITION OF $s.part DEFAULT;
			CREATE TABLE $s.parent (id INT, ssn TEXT); CREATE TABLE $s.child () INHERITS ($s.parent); CREATE TABLE $s.late (id INT, ssn TEXT);
			INSERT INTO $s.whole VALUES (1, 'secret'); INSERT INTO $s.child VALUES (2, 'secret')`)
		admin.SQL(s.here(hide + "; ALTER TABLE $s.whole ALTER COLUMN ssn SET MASK home.s.hide; ALTER TABLE $s.parent ALTER COLUMN ssn SET MASK home.s.hide"))
		admin.Expect(s.here("SELECT * FROM $s.late"), "")
		s.exec("ALTER TABLE $s.whole ATTACH PARTITION $s.late DEFAULT")
		for _, child := range []string{"late", "part", "leaf", "child"} {
			admin.Fails(s.here("SELECT * FROM $s."+child), "[TABLE_OR_VIEW_NOT_FOUND]")
		}
		admin.Expect(s.here("SHOW TABLES IN $s"), s.schema+" | parent | false\n"+s.schema+" | whole | false")
		admin.Expect(s.here("SELECT * FROM $s.whole UNION ALL SELECT * FROM $s.parent ORDER BY id"), "1 | ***\n2 | ***")
	}, postgresConnectors)
}

func TestColumnsThatDifferInCase(t *testing.T) {
	onEach(t, func(_ *testing.T, admin *harness.User, s *source) {
		s.exec(`CREATE TABLE $s.t ("A" POINT, a TEXT, b TEXT, "B" TEXT, id INT); INSERT INTO $s.t VALUES (NULL, 'low', 'lower', 'UP', 1)`)
		admin.Expect(s.here("SELECT * FROM $s.t WHERE B = 'lower'"), "low | lower | 1")
	}, postgresConnectors)
}
