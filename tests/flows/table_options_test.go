//go:build stores

package flows_test

import (
	"strings"
	"testing"

	"tarn/engine"
	"tarn/internal/postgres/pgtest"
)

func TestAStreamStartsWhereItIsTold(t *testing.T) {
	onFormats(t, func(_ *testing.T, s *site, _ string) {
		s.Admin.SQL("INSERT INTO src VALUES (1); INSERT INTO src VALUES (2)")
		version, _, _ := strings.Cut(s.Admin.SQL("DESCRIBE HISTORY src LIMIT 1"), " ")
		for i, start := range [][2]string{
			{"startingVersion = " + version, "2"}, {"startingTimestamp = '2001-01-01'", "1 2"}, {"startingTimestamp = '2999-01-01'", ""}, {"startingVersion = 'latest'", ""},
		} {
			if i > 0 {
				s.refresh("dst")
			}
			s.update(copyRows + " WITH (" + start[0] + ")")
			s.holds("dst", start[1])
		}
		s.Admin.SQL("INSERT INTO src VALUES (3)")
		s.update(copyRows + " WITH (startingVersion = 'latest')")
		s.holds("dst", "3")
		s.refresh("dst")
		for options, failure := range map[string]string{
			"startingVersion = 99": "_NOT_FOUND", "startingVersion = 'first'": "whole number", "ignoreChanges = true": "UNSUPPORTED_FEATURE",
			"maxFilesPerTrigger = 0": "cannot be", "startingVersion = 1, startingTimestamp = '2001-01-01'": "BOTH_SET",
		} {
			s.refused(s.Admin, copyRows+" WITH ("+options+")", failure)
		}
	})
}

func TestAStreamSurvivesUpkeepThatKeepsItsRows(t *testing.T) {
	onFormats(t, func(_ *testing.T, s *site, _ string) {
		s.Admin.SQL("INSERT INTO src VALUES (1)")
		s.update(copyRows)
		s.Admin.SQL("INSERT INTO src VALUES (2); " + vacuum)
		s.update(copyRows)
		s.Admin.SQL("OPTIMIZE src; " + vacuum)
		s.update(copyRows)
		s.holds("dst", "1 2")
		s.Admin.SQL("INSERT INTO src VALUES (3); OPTIMIZE src; " + vacuum)
		s.refused(s.Admin, copyRows, "STREAM_HISTORY_GONE")
		s.holds("dst", "1 2")
	})
}

const vacuum = "VACUUM src RETAIN 0 HOURS"

func TestAChangeFeedIsAStream(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Admin.SQL(`CREATE TABLE src (id INT, day INT) PARTITIONED BY (day); INSERT INTO src VALUES (1, 1), (2, 1), (3, 2)`)
	const feed = "SELECT concat_ws(':', _commit_version, _change_type, id, day) AS id FROM STREAM "
	s.refused(s.Admin, "CREATE TABLE dst AS "+feed+"src WITH (readChangeFeed = true)", "DELTA_MISSING_CHANGE_DATA")
	s.Admin.SQL("ALTER TABLE src SET TBLPROPERTIES (delta.enableChangeDataFeed = true)")
	s.update("CREATE TABLE dst AS " + feed + "src WITH (readChangeFeed = true)")
	s.Admin.SQL("UPDATE src SET day = 3 WHERE id = 1; DELETE FROM src WHERE day = 2; INSERT INTO src VALUES (4, 1); OPTIMIZE src")
	if batches := s.update("INSERT INTO dst " + feed + "src WITH (readChangeFeed = true, maxFilesPerTrigger = 1)"); batches < 3 {
		t.Errorf("three commits took %d batches", batches)
	}
	const changes = "3:update_postimage:1:3 3:update_preimage:1:1 4:delete:3:2 5:insert:4:1"
	s.holds("dst", "2:insert:1:1 2:insert:2:1 2:insert:3:2 "+changes)
	s.update("CREATE TABLE since AS " + feed + "table_changes('src', 3)")
	s.holds("since", changes)
	s.Admin.SQL(`ALTER TABLE src SET TBLPROPERTIES (delta.enableChangeDataFeed = false); DELETE FROM src WHERE id = 2;
		ALTER TABLE src SET TBLPROPERTIES (delta.enableChangeDataFeed = true)`)
	s.refused(s.Admin, "INSERT INTO since "+feed+"table_changes('src', 3)", "DELTA_MISSING_CHANGE_DATA")
}

func TestAStreamReadsOldFilesWithNewColumns(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Admin.SQL(`CREATE TABLE src (n INT, gone INT, price DECIMAL(20, 2)) TBLPROPERTIES (delta.columnMapping.mode = 'name'); CREATE TABLE dst (id STRING)`)
	s.update("INSERT INTO dst SELECT n FROM STREAM src")
	s.Admin.SQL(`INSERT INTO src VALUES (1, 1, 999999999999999999); ALTER TABLE src RENAME COLUMN n TO id; ALTER TABLE src DROP COLUMN gone;
		INSERT INTO src VALUES (2, 1); DELETE FROM src WHERE id = 1`)
	s.update("INSERT INTO dst SELECT id || ':' || price * 100 FROM STREAM src WITH (skipChangeCommits = true)")
	s.holds("dst", "1:99999999999999999900.00 2:100.00")
}

func TestRestoredRowsAreNotNew(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Admin.SQL("CREATE TABLE src AS SELECT 1 AS id; CREATE TABLE dst (id INT)")
	s.update(copyRows)
	s.Admin.SQL("DELETE FROM src; RESTORE src VERSION AS OF 0; INSERT INTO src VALUES (2)")
	s.update(copyRows + " WITH (skipChangeCommits = true)")
	s.holds("dst", "1 2")
}

func TestAStreamIsGovernedLikeAnyRead(t *testing.T) {
	onFormats(t, func(t *testing.T, s *site, _ string) {
		ana := s.Admin.NewUser("ana")
		s.Admin.SQL(`GRANT USE CATALOG, USE SCHEMA ON CATALOG main TO ana; GRANT SELECT, MODIFY ON TABLE dst TO ana;
			CREATE VIEW small AS SELECT id * 10 AS id FROM src WHERE id < 5; CREATE VIEW seen AS SELECT * FROM small; GRANT SELECT ON VIEW seen TO ana;
			INSERT INTO src VALUES (1), (2), (7)`)
		update := func(sql string) { t.Helper(); _, err := s.try(ana, sql); must(t, err) }
		s.refused(ana, copyRows, "TABLE_OR_VIEW_NOT_FOUND")
		const throughViews = "INSERT INTO dst SELECT * FROM STREAM seen"
		update(throughViews)
		s.Admin.SQL("INSERT INTO src VALUES (3)")
		update(throughViews)
		s.holds("dst", "10 20 30")
		s.Admin.Expect("SELECT DISTINCT source_table_name FROM system.access.table_lineage WHERE target_table_name = 'dst'", "seen")
		s.Admin.Expect(`SELECT DISTINCT request_params['through'] FROM system.access.audit WHERE user_identity.email = 'ana'
			AND request_params['full_name_arg'] = 'main.default.src' AND response.status_code = 200`, "main.default.small")

		s.refresh("dst")
		s.Admin.SQL(`GRANT SELECT ON TABLE src TO ana; CREATE FUNCTION odd(id INT) RETURN id % 2 = 1; ALTER TABLE src SET ROW FILTER odd ON (id)`)
		s.refused(ana, copyRows+" WITH (startingTimestamp = '2001-01-01')", "earlier version")
		flow := &engine.Flow{Name: "f"}
		must(t, s.batch(t.Context(), ana, flow, copyRows))
		if want := (engine.StreamRead{Source: "main.default.src"}); flow.Read[0] != want {
			t.Errorf("a filtered reader learned %+v", flow.Read)
		}
		s.Admin.SQL("INSERT INTO src VALUES (9), (4); OPTIMIZE src")
		update(copyRows)
		s.holds("dst", "1 3 7 9")
		s.Admin.SQL("INSERT INTO src VALUES (11); UPDATE src SET id = 12 WHERE id = 11")
		s.refused(ana, copyRows+" WITH (skipChangeCommits = true)", "rows that may have changed")
	})
}

func TestProgressGoesWithItsTable(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Admin.SQL("CREATE TABLE src AS SELECT 1 AS id; CREATE TABLE dst (id INT); CREATE EXTERNAL LOCATION lake URL 'file://" + s.Lake + "'")
	s.update(copyRows)
	s.Admin.SQL("DROP TABLE dst; UNDROP TABLE dst")
	s.update(copyRows)
	s.holds("dst", "1")
	s.Admin.SQL("DROP TABLE dst PURGE; CREATE TABLE dst (id INT) LOCATION 'file://" + s.Lake + "/dst'")
	s.refused(s.Admin, copyRows, "external Delta table")
	s.Admin.SQL("INSERT INTO dst VALUES (5); CREATE TABLE outer_rows (id INT)")
	for range 2 {
		s.update("INSERT INTO outer_rows SELECT * FROM STREAM delta.`file://" + s.Lake + "/dst`")
	}
	s.holds("outer_rows", "5")
	s.Admin.SQL("DROP TABLE outer_rows PURGE")
	eventually(t, "the purge has taken the progress", func() bool {
		return pgtest.Try(t, s.Database, "SELECT 1 / (1 - count(*)) FROM flows") == nil
	})
}
