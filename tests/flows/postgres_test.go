//go:build stores

package flows_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"tarn/tests/databases"
)

var shops atomic.Int64

// shop is a new database with a user of its own, on a site that has it as the catalog shop.
type shop struct {
	*site
	name string
	conn *pgx.Conn
}

func newShop(t *testing.T) *shop { return shopOn(newSite(t)) }

func shopOn(site *site) *shop {
	t := site.t
	server, err := database()
	must(t, err)
	s := &shop{site: site, name: fmt.Sprint("shop", shops.Add(1))}
	for _, sql := range []string{"CREATE USER %[1]s REPLICATION PASSWORD 'secret'", "CREATE DATABASE %[1]s OWNER %[1]s"} {
		_, err = server.Admin.ExecContext(t.Context(), fmt.Sprintf(sql, s.name))
		must(t, err)
	}
	s.conn = s.connect(server)
	s.attach(server, s.name, s.name, "secret")
	return s
}

func (s *shop) connect(server *databases.Server) *pgx.Conn {
	conn, err := pgx.Connect(s.t.Context(), fmt.Sprintf("host=127.0.0.1 port=%s user=%s password=secret dbname=%[2]s", server.Port, s.name))
	must(s.t, err)
	s.t.Cleanup(func() { conn.Close(s.t.Context()) })
	return conn
}

func (s *shop) attach(server *databases.Server, database, user, password string) {
	s.Admin.SQL(fmt.Sprintf("CREATE CONNECTION shop TYPE postgresql OPTIONS (host '127.0.0.1', port %s, user '%s', password %s, ca_certificate %s); "+
		"CREATE FOREIGN CATALOG shop USING CONNECTION shop OPTIONS (database '%s')", server.Port, user, literal(password), literal(server.Certificate), database))
}

func (s *shop) exec(sql string) {
	s.t.Helper()
	if _, err := s.conn.Exec(s.t.Context(), sql); err != nil {
		s.t.Fatalf("%.200s: %v", sql, err)
	}
}

func (s *shop) asAdmin(sql string) {
	server, _ := database()
	_, err := server.Admin.ExecContext(s.t.Context(), sql)
	must(s.t, err)
}

func (s *shop) ask(sql string) (answer string) {
	s.t.Helper()
	must(s.t, s.conn.QueryRow(s.t.Context(), "SELECT coalesce(("+sql+")::text, '')").Scan(&answer))
	return answer
}

const ownSlots = " FROM pg_replication_slots WHERE database = current_database()"

func (s *shop) awaitSlots(count string) {
	s.t.Helper()
	eventually(s.t, count+" slots and publications are left", func() bool {
		return s.ask("SELECT count(*)"+ownSlots) == count && s.ask("SELECT count(*) FROM pg_publication") == count
	})
}

const (
	startLog  = "CREATE OR REPLACE TABLE dst AS SELECT * FROM STREAM shop.public.t"
	followLog = "INSERT INTO dst BY NAME SELECT * FROM STREAM shop.public.t"
)

func (s *shop) logged(columns string, want ...string) {
	s.t.Helper()
	s.Admin.Expect("SELECT concat_ws(' ', _change_type, "+columns+") FROM dst ORDER BY _sequence, id", strings.Join(want, "\n"))
}

func TestTheLogFollowsTheSnapshot(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.exec(`CREATE TABLE t (id int PRIMARY KEY, n int, long text, twice int GENERATED ALWAYS AS (n * 2) STORED); CREATE TABLE other (id int);
		ALTER TABLE t ALTER long SET STORAGE EXTERNAL; INSERT INTO t VALUES (1, 1, repeat('x', 9000)), (2, 1, '')`)
	s.refused(s.Admin, startLog, "REPLICA IDENTITY FULL")
	s.exec("ALTER TABLE t REPLICA IDENTITY FULL")
	s.update(startLog)

	server, _ := database()
	slow := s.connect(server)
	_, err := slow.Exec(t.Context(), "BEGIN; INSERT INTO t VALUES (9, 9, NULL)")
	must(t, err)
	s.exec(`BEGIN; UPDATE t SET n = 2 WHERE id = 1; UPDATE t SET id = 3 WHERE id = 1; INSERT INTO other VALUES (1); DELETE FROM t WHERE id = 2; COMMIT;
		BEGIN; DELETE FROM t WHERE id = 3; ROLLBACK`)
	confirmed := s.ask("SELECT confirmed_flush_lsn" + ownSlots)
	s.refused(s.Admin, followLog+" WHERE 1 / (id - 3) < 1", "DIVIDE_BY_ZERO")
	if now := s.ask("SELECT confirmed_flush_lsn" + ownSlots); now != confirmed {
		t.Errorf("a failed batch moved the slot from %s to %s", confirmed, now)
	}
	s.update(followLog)
	if s.ask("SELECT confirmed_flush_lsn > '"+confirmed+"'"+ownSlots) != "true" {
		t.Error("the slot has not moved")
	}
	_, err = slow.Exec(t.Context(), "COMMIT")
	must(t, err)
	s.exec("TRUNCATE other, t; ALTER TABLE t ADD note text; INSERT INTO t (id, n, note) VALUES (4, 4, 'new')")
	s.Admin.SQL("ALTER TABLE dst ADD COLUMN note STRING")
	s.update(followLog)
	s.update(followLog)
	s.logged("id, n, length(long), note", "insert 1 1 9000", "insert 2 1 0", "update 1 2 9000", "delete 1 2 9000", "insert 3 2 9000", "delete 2 1 0",
		"insert 9 9", "truncate", "insert 4 4 new")
	s.Admin.Expect("SELECT DISTINCT source_table_full_name FROM system.access.table_lineage WHERE target_table_name = 'dst'", "shop.public.t")

	s.exec("ALTER TABLE t ADD price int DEFAULT 5")
	s.refused(s.Admin, followLog, "STREAM_SCHEMA_CHANGED")
}

func TestTheLogGivesTheValuesOfAScan(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	values := []string{
		"true", "-3::int2", "2147483647", "-9223372036854775807", "1.1::float4", "0.1::float8 + 0.2::float8", "'NaN'::float8", "'-Infinity'::float4", "7::oid",
		"-12345.678::numeric(12,3)", "1::numeric / 3", "0::numeric", "1e19::numeric", "E'a\\n\\\\ü'::text", "''::varchar", "'a'::char(5)", "'\\x00ff'::bytea", "''::bytea", "'0044-03-15 BC'::date",
		"'12024-02-29'::date", "'2024-02-29 23:59:59.999999'::timestamp", "'1900-01-01 00:00:00.5+05:30'::timestamptz", "'0044-03-15 10:00 BC'::timestamptz", "gen_random_uuid()",
		`'{"b": 1,  "a": [null]}'::jsonb`, "'10.0.0.1'::inet", "'::1'::inet", "'10.0.0.0/8'::cidr", "'1 year 2 seconds'::interval", "'10:00:01.5'::time", "B'101'", "'<a>b</a>'::xml",
		"'calm'::mood", "5::positive", `ARRAY['a,b', NULL, 'NULL', '"']`, "'{}'::int[]", "ARRAY[1.5, NULL]::numeric(3,1)[]", "ARRAY['2020-01-01'::date]", "ARRAY['\\x01'::bytea]", "NULL::int",
	}
	columns := make([]string, len(values))
	for i := range values {
		columns[i] = fmt.Sprint("c", i)
		values[i] += " AS " + columns[i]
	}
	s.exec("ALTER DATABASE " + s.name + " SET timezone = 'Asia/Kathmandu'")
	s.exec("CREATE TYPE mood AS ENUM ('calm'); CREATE DOMAIN positive AS int CHECK (VALUE > 0); CREATE TABLE t AS SELECT " + strings.Join(values, ", ") +
		", tstzrange('2020-01-01Z', NULL) AS span; ALTER TABLE t REPLICA IDENTITY FULL")
	s.update(startLog)
	s.exec("UPDATE t SET c0 = c0") // without a key, that deletes and inserts
	s.update(followLog)
	scanned := s.Admin.SQL("SELECT " + strings.Join(columns, ", ") + `, '["2020-01-01 00:00:00+00",)' FROM shop.public.t`)
	s.Admin.Expect("SELECT "+strings.Join(columns, ", ")+", span FROM dst", scanned+"\n"+scanned+"\n"+scanned)
	s.exec("UPDATE t SET c18 = 'infinity'")
	s.refused(s.Admin, followLog, "FOREIGN_VALUE_OUT_OF_RANGE")
}

func TestNoSlotIsLeftBehind(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
	s.refused(s.Admin, startLog+" WHERE 1 / (id - 1) < 1", "DIVIDE_BY_ZERO")
	s.awaitSlots("0")
	s.update(startLog)
	s.update(startLog)
	s.awaitSlots("1")
	s.exec("UPDATE t SET id = 2; DELETE FROM t")
	s.update(followLog)
	s.logged("id", "insert 1", "delete 1", "insert 2", "delete 2")

	s.exec("INSERT INTO t VALUES (3)")
	s.exec("SELECT pg_replication_slot_advance(slot_name, pg_current_wal_lsn())" + ownSlots)
	s.refused(s.Admin, followLog, "moved past changes")
	s.exec("SELECT pg_drop_replication_slot(slot_name)" + ownSlots)
	s.refused(s.Admin, followLog, "POSTGRES_SLOT_LOST")
	s.refresh("dst")
	s.awaitSlots("0")
	s.update(followLog)
	s.logged("id", "insert 3")
	s.Admin.SQL("DROP CONNECTION shop FORCE; DROP TABLE dst")
	s.awaitSlots("0")
}

func TestReplicationSaysWhatItNeeds(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.exec(`CREATE TABLE t (id int PRIMARY KEY); CREATE VIEW v AS TABLE t; CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY HASH (id);
		CREATE UNLOGGED TABLE quick (id int PRIMARY KEY); CREATE TABLE keyless (id int); CREATE PUBLICATION partial FOR TABLE t WHERE (id > 1)`)
	for _, table := range []string{"v", "parted", "quick", "keyless"} {
		s.refused(s.Admin, strings.TrimSuffix(startLog, "t")+table, "POSTGRES_TABLE_NOT_REPLICABLE")
	}
	s.refused(s.Admin, startLog+" WITH (publication = 'partial')", "POSTGRES_PUBLICATION_MISSING")
	s.exec(`CREATE PUBLICATION "It's all" FOR TABLE t`)
	s.asAdmin("ALTER ROLE " + s.name + " NOREPLICATION")
	s.refused(s.Admin, startLog, "POSTGRES_REPLICATION_DENIED")
	s.asAdmin("ALTER ROLE " + s.name + " REPLICATION")

	ana := s.Admin.NewUser("ana")
	s.Admin.SQL("GRANT ALL PRIVILEGES ON CATALOG main TO ana; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG shop TO ana")
	s.refused(ana, startLog, "USE CONNECTION")
	s.Admin.SQL("GRANT USE CONNECTION ON CONNECTION shop TO ana")
	s.exec("INSERT INTO t VALUES (1)")
	for _, sql := range []string{startLog, followLog} {
		_, err := s.try(ana, sql)
		must(t, err)
		s.exec("UPDATE t SET id = id")
	}
	ana.Expect("SELECT _change_type FROM dst ORDER BY _sequence", "insert\nupdate")
	s.exec(`ALTER PUBLICATION "It's all" DROP TABLE t; INSERT INTO t VALUES (2); ALTER PUBLICATION "It's all" ADD TABLE t`)
	s.refused(ana, followLog, "POSTGRES_PUBLICATION_MISSING")
	s.exec("DROP TABLE t CASCADE; CREATE TABLE t (id int PRIMARY KEY)")
	s.refused(ana, followLog, "STREAM_SOURCE_REPLACED")
	s.Admin.SQL("CREATE FUNCTION odd(id INT) RETURN id % 2 = 1; ALTER TABLE shop.public.t SET ROW FILTER main.default.odd ON (id)")
	s.refused(ana, startLog, "Reading the log of a foreign table")

	plain, err := databases.Postgres(t.Context())
	must(t, err)
	defer plain.Close()
	_, err = plain.Admin.ExecContext(t.Context(), "CREATE TABLE t (id int PRIMARY KEY)")
	must(t, err)
	s.Admin.SQL("DROP CATALOG shop CASCADE; DROP CONNECTION shop")
	s.attach(plain, "postgres", "reader", databases.Password)
	s.refused(s.Admin, strings.Replace(startLog, "dst", "other", 1), "POSTGRES_WAL_LEVEL")
}

func TestAPipelineKeepsOnlyTheSlotsOfItsFlows(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.exec("CREATE TABLE t (id int PRIMARY KEY, n int); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (1, 1)")
	file := filepath.Join(t.TempDir(), "pipeline.sql")
	run := func(sql string, flags ...string) error {
		must(t, os.WriteFile(file, []byte(sql), 0o600))
		_, err := s.Admin.CLI(append([]string{"pipeline", "run", file, "--target", "main.default"}, flags...)...)
		return err
	}
	const (
		raw     = "CREATE OR REFRESH STREAMING TABLE raw AS SELECT * FROM STREAM shop.public.t;"
		history = `CREATE OR REFRESH STREAMING TABLE history; CREATE FLOW f AS AUTO CDC INTO history FROM STREAM shop.public.t KEYS (id)
			SEQUENCE BY STRUCT(_commit_timestamp, _sequence) COLUMNS * EXCEPT (_change_type, _sequence, _commit_timestamp) STORED AS SCD TYPE 2;`
	)
	must(t, run(raw+history))
	s.awaitSlots("2")
	s.exec("UPDATE t SET n = 2; ALTER TABLE t ADD note text; UPDATE t SET note = 'new'")
	must(t, run(history))
	s.awaitSlots("1")
	s.Admin.Expect("SELECT n, note IS NULL, __END_AT IS NULL FROM history ORDER BY __START_AT", "1 | true | false\n2 | true | false\n2 | false | true")
	if err := run(raw + history); err == nil || !strings.Contains(err.Error(), "POSTGRES_SLOT_LOST") {
		t.Errorf("a flow that came back: %v", err)
	}
	must(t, run(raw+history, "--full-refresh"))
	s.awaitSlots("2")
	s.Admin.Fails("CREATE STREAMING TABLE counted AS SELECT count(*) AS n FROM STREAM shop.public.t", "STREAM_NEEDS_STATE")
	s.Admin.SQL("DROP TABLE raw; DROP TABLE history")
	s.awaitSlots("0")
}

func TestWhatTheLogLeavesOutStopsTheStream(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.exec(`CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE t (id int PRIMARY KEY, name text, moods mood[]); ALTER TABLE t REPLICA IDENTITY FULL;
		CREATE PUBLICATION p FOR TABLE t; INSERT INTO t VALUES (1, 'A', '{ok}')`)
	const follow = "INSERT INTO dst SELECT id FROM STREAM shop.public.t"
	const start = "CREATE OR REPLACE TABLE dst AS SELECT id FROM STREAM shop.public.t"
	s.update(start)
	for _, harmless := range []string{
		"ALTER TYPE mood ADD VALUE 'sad'", "ALTER TABLE t ADD n int", "CLUSTER t USING t_pkey", "CREATE TABLE other (id int); ALTER PUBLICATION p ADD TABLE other",
	} {
		s.exec(harmless)
		s.update(follow)
	}
	for _, step := range [][2]string{
		{"ALTER TABLE t ADD token uuid DEFAULT gen_random_uuid(); ALTER TABLE t ALTER token DROP DEFAULT", "STREAM_SCHEMA_CHANGED"},
		{"ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'", "STREAM_SCHEMA_CHANGED"},
		{"ALTER PUBLICATION p SET (publish = 'insert'); DELETE FROM t; ALTER PUBLICATION p SET (publish = 'insert, update, delete, truncate')", "POSTGRES_PUBLICATION_MISSING"},
	} {
		s.exec(step[0])
		s.refused(s.Admin, follow, step[1])
		s.update(start)
	}
	s.exec("REVOKE SELECT ON t FROM CURRENT_USER; GRANT SELECT (id) ON t TO CURRENT_USER")
	s.refused(s.Admin, follow, "POSTGRES_REPLICATION_DENIED")
	s.exec("REVOKE SELECT ON t FROM CURRENT_USER; INSERT INTO t (id) VALUES (7)")
	s.refused(s.Admin, follow, "TABLE_OR_VIEW_NOT_FOUND")
	s.exec("GRANT SELECT ON t TO CURRENT_USER")
	s.update(follow)
	s.Admin.Expect("SELECT id FROM dst", "7")
}

func TestAutoCDCFollowsKeysOtherThanThePrimary(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.exec("CREATE TABLE t (id int PRIMARY KEY, code int UNIQUE); INSERT INTO t VALUES (1, 10), (2, 20)")
	const replicate = `CREATE STREAMING TABLE dst FLOW AUTO CDC FROM STREAM shop.public.t KEYS (CODE)
		APPLY AS DELETE WHEN _change_type = 'delete' SEQUENCE BY _sequence`
	s.Admin.Fails(replicate, "REPLICA IDENTITY FULL")
	s.exec("ALTER TABLE t REPLICA IDENTITY FULL")
	s.Admin.SQL(replicate)
	s.exec("DELETE FROM t WHERE id = 1; UPDATE t SET code = 30")
	s.Admin.Expect("REFRESH STREAMING TABLE dst; SELECT id, code FROM dst", "2 | 30")
}
