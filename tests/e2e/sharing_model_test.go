package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// TestSharedRowsAreTheTables changes tables at random. After each change, a client with no features must find in the
// files exactly the shared rows and columns, and in the change feed what SQL finds there.
func TestSharedRowsAreTheTables(t *testing.T) {
	server, acme := serveShares(t)
	admin := server.Admin
	admin.SQL("CREATE SHARE past; GRANT SELECT ON SHARE past TO RECIPIENT acme")
	for seed, features := range []string{"'delta.enableDeletionVectors' = true", "'delta.enableDeletionVectors' = true, 'delta.columnMapping.mode' = 'name'"} {
		random, table, extra := rand.New(rand.NewPCG(uint64(seed), 7)), fmt.Sprintf("t%d", seed), "x0"
		sql := func(format string, args ...any) string {
			return admin.SQL(strings.ReplaceAll(fmt.Sprintf(format, args...), "$T", "c.s."+table))
		}
		sql(`CREATE TABLE $T (id INT, p INT, x0 STRING) PARTITIONED BY (p) TBLPROPERTIES ('delta.enableChangeDataFeed' = true, %s);
			ALTER SHARE sh ADD TABLE $T PARTITION (p = 0), (p = NULL); ALTER SHARE past ADD TABLE $T PARTITION (p = 0), (p = NULL) WITH HISTORY`, features)
		for step := range 10 {
			switch n := random.IntN(4); {
			case step%4 == 0:
				sql("INSERT INTO $T SELECT id, nullif(id %% 3, 2), 'new' FROM range(%d, %d)", step*100, step*100+24)
			case n == 0 && seed == 1:
				sql("ALTER TABLE $T ADD COLUMN x%d STRING; ALTER TABLE $T DROP COLUMN %s", step, extra)
				extra = fmt.Sprintf("x%d", step)
			case n == 1:
				sql("UPDATE $T SET %s = 'v%d', p = 0 WHERE id %% 7 = %d", extra, step, random.IntN(7))
			case n == 2:
				sql("DELETE FROM $T WHERE p IS NULL")
			default:
				sql("DELETE FROM $T WHERE id %% 5 = %d", random.IntN(5))
			}
			same(t, fmt.Sprint(table, " after step ", step), acme.read(acme.ask(table+"/query", "{}"), true), sortedLines(sql("SELECT * FROM $T WHERE p IS DISTINCT FROM 1")))
		}
		feed := acme.ask("/shares/past/schemas/s/tables/"+table+"/changes?startingVersion=0", "")
		same(t, table+"'s changes", acme.read(feed, false),
			sortedLines(sql("SELECT * EXCEPT (_commit_timestamp) FROM table_changes('$T', 0) WHERE p IS DISTINCT FROM 1")))
	}
}

func TestDroppedColumnsAreNotShared(t *testing.T) {
	server, acme := serveShares(t)
	admin, reader := server.Admin, acme.with(deltaCapabilities)
	admin.SQL(`CREATE TABLE c.s.t (id INT, pay STRING) TBLPROPERTIES ('delta.columnMapping.mode' = 'name'); INSERT INTO c.s.t VALUES (1, 'secret');
		ALTER TABLE c.s.t ADD COLUMN more INT; ALTER SHARE sh ADD TABLE c.s.t`)
	holdsSecret := func() bool {
		answer := reader.ask("t/query", "{}")
		return strings.Contains(string(answer.body)+string(fetch(t, "GET", answer.files[0].DeltaSingleAction["add"].Path, "").body), "secret")
	}
	same(t, "before the drop", holdsSecret(), true)
	admin.SQL("ALTER TABLE c.s.t DROP COLUMN pay")
	same(t, "after the drop", holdsSecret(), false)
	admin.SQL("ALTER SHARE sh ALTER TABLE c.s.t WITH HISTORY")
	same(t, "with history", holdsSecret(), true)

	// A large file is patched, not written anew, and a shallow clone reads the files of its source.
	admin.SQL(`CREATE TABLE c.s.big (id BIGINT, pay STRING) TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
		INSERT INTO c.s.big SELECT id, 'secret' FROM range(200000); ALTER TABLE c.s.big DROP COLUMN pay; CREATE TABLE c.s.clone SHALLOW CLONE c.s.big;
		DELETE FROM c.s.big WHERE id = 7; ALTER SHARE sh REMOVE TABLE c.s.t; ALTER SHARE sh ADD TABLE c.s.big AS s.t`)
	same(t, "after a patch", holdsSecret(), false)
	admin.SQL("ALTER SHARE sh REMOVE TABLE s.t; ALTER SHARE sh ADD TABLE c.s.clone AS s.t WITH HISTORY")
	same(t, "in a clone", holdsSecret(), false)
}

func TestSharingAnIcebergTable(t *testing.T) {
	server, acme := serveShares(t)
	server.Admin.SQL(`CREATE TABLE c.s.t (id INT, p STRING) USING ICEBERG PARTITIONED BY (p); INSERT INTO c.s.t VALUES (1, 'a'), (2, 'b'), (3, 'b');
		DELETE FROM c.s.t WHERE id = 3; ALTER SHARE sh ADD TABLE c.s.t`)
	server.Admin.Fails("ALTER SHARE sh ALTER TABLE c.s.t WITH HISTORY", "Only a Delta table")
	first := acme.ask("t/query", "{}")
	same(t, "rows", acme.read(first, true), "1 | a\n2 | b")
	same(t, "the files of a second query", acme.ask("t/query", "{}").ids(), first.ids())
	server.Admin.SQL("INSERT INTO c.s.t VALUES (4, 'c')")
	acme.expect("t/query", "{}", "1 | a\n2 | b\n4 | c")
}
