//go:build stores

package faults_test

import (
	"fmt"
	"strings"

	"tarn/internal/postgres/pgtest"
)

// expectChecksToFail breaks each promise behind the clients' backs, and requires a check to say so.
func expectChecksToFail(w *workload) {
	t, l, a := w.t, w.ledgers[0], w.accesses[0]
	must(t, w.check())
	lost, doubled, halved, unwanted := l.begin(), l.begin(), l.begin(), l.begin()
	for mark, told := range map[string]fate{lost: made, doubled: made, unwanted: refused} {
		must(t, l.settle(mark, told))
	}
	for _, mark := range []string{doubled, doubled, unwanted} {
		w.insist(w.replicas[0], w.admin, l.writes[0](mark))
	}
	w.admin.SQL(fmt.Sprintf("INSERT INTO %s VALUES (3, '%s')", l.name, halved))

	id := w.insist(w.replicas[0], w.admin, a.grant).id
	a.held, a.doubtful = false, false
	pgtest.Exec(t, w.database.URL(), `DO $$ DECLARE day regclass := (SELECT tableoid FROM audit_events WHERE request_id = '`+id+`' LIMIT 1); BEGIN
		EXECUTE format('ALTER TABLE %s DISABLE TRIGGER append_only; UPDATE %1$s SET request_id = %2$L WHERE request_id = %3$L', day, '', '`+id+`'); END $$`)

	found := fmt.Sprint(w.check())
	for _, want := range []string{
		lost + " is lost", doubled + " is there 4 times", halved + " is there 1 times", unwanted + " was refused, and yet made",
		"replica 0 ignores a revoke", "replica 1 ignores a revoke", `no audit record: ["` + id, "does not match its hash",
	} {
		if !strings.Contains(found, want) {
			t.Errorf("no check says %q:\n%s", want, found)
		}
	}
}
