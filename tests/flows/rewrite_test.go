//go:build stores

package flows_test

import "testing"

func TestARewriteOfValuesBreaksTheStream(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.exec("CREATE TABLE t (id int PRIMARY KEY, cents int); INSERT INTO t VALUES (1, 5)")
	s.update(startLog)
	for _, harmless := range []string{"ALTER TABLE t ALTER cents SET NOT NULL", "VACUUM FULL t"} {
		s.exec(harmless)
		s.update(followLog)
	}
	s.exec("ALTER TABLE t ALTER cents TYPE int USING cents * 100")
	s.refused(s.Admin, followLog, "rewritten the rows")
}
