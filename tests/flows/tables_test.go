//go:build stores

package flows_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"tarn/engine"
)

const copyRows = "INSERT INTO dst SELECT id FROM STREAM src"

// onFormats gives a test the empty tables src and dst.
func onFormats(t *testing.T, test func(t *testing.T, s *site, using string)) {
	t.Parallel()
	for _, format := range []string{"DELTA", "ICEBERG"} {
		t.Run(format, func(t *testing.T) {
			s := newSite(t)
			s.Admin.SQL(fmt.Sprintf("CREATE TABLE src (id INT) USING %s; CREATE TABLE dst (id INT) USING %[1]s", format))
			test(t, s, " USING "+format+" ")
		})
	}
}

func TestATableGivesEachRowOnce(t *testing.T) {
	onFormats(t, func(t *testing.T, s *site, _ string) {
		s.Admin.Fails("SELECT * FROM STREAM src", "STREAM_OUTSIDE_FLOW")
		s.Admin.SQL("INSERT INTO src VALUES (1), (9); INSERT INTO src VALUES (2); INSERT INTO src VALUES (3); DELETE FROM src WHERE id = 9")
		small, flow := copyRows+" WITH (maxFilesPerTrigger = 1)", &engine.Flow{Name: "f"}
		must(t, s.batch(t.Context(), s.Admin, flow, small))
		s.Admin.SQL("INSERT INTO src VALUES (4); OPTIMIZE src; ALTER TABLE src ADD COLUMN late STRING; INSERT INTO src VALUES (5, 'x')")
		for flow.More {
			must(t, s.batch(t.Context(), s.Admin, flow, small))
		}
		s.holds("dst", "1 2 3") // what there was when the update began
		if batches := s.update(small); batches != 2 {
			t.Errorf("two new files took %d batches", batches)
		}
		history := s.Admin.SQL("DESCRIBE HISTORY dst")
		s.Admin.SQL("INSERT INTO src VALUES (6, 'x')")
		s.update(copyRows + " WHERE id <> 6")
		s.update(copyRows)
		s.holds("dst", "1 2 3 4 5")
		s.Admin.Expect("DESCRIBE HISTORY dst", history)

		s.Admin.SQL("INSERT INTO src VALUES (7, 'x'); UPDATE src SET id = 0 WHERE id = 1; INSERT INTO src VALUES (8, 'x')")
		s.refused(s.Admin, copyRows, "DELTA_SOURCE_TABLE_IGNORE_CHANGES")
		s.holds("dst", "1 2 3 4 5 7")
		s.update("MERGE INTO dst USING STREAM(src) WITH (SKIPCHANGECOMMITS) n ON dst.id = n.id WHEN NOT MATCHED THEN INSERT (id) VALUES (n.id)")
		s.holds("dst", "1 2 3 4 5 7 8")
		s.refresh("dst")
		s.update(copyRows)
		s.holds("dst", "0 2 3 4 5 6 7 8")
	})
}

func TestAStreamStopsAtAnotherSource(t *testing.T) {
	onFormats(t, func(_ *testing.T, s *site, using string) {
		s.Admin.SQL("INSERT INTO src VALUES (1)")
		s.update(copyRows)
		s.Admin.SQL("ALTER TABLE src RENAME TO moved; INSERT INTO moved VALUES (2)")
		s.update("INSERT INTO dst SELECT * FROM STREAM moved")
		s.Admin.SQL("CREATE TABLE src" + using + "AS SELECT 1 AS id")
		s.refused(s.Admin, copyRows, "STREAM_SOURCE_REPLACED")
		s.holds("dst", "1 2")
		s.update("CREATE OR REPLACE TABLE dst" + using + "AS SELECT * FROM STREAM src")
		s.Admin.SQL("CREATE OR REPLACE TABLE src" + using + "AS SELECT 3 AS id")
		s.refused(s.Admin, copyRows+" WITH (skipChangeCommits = true)", "STREAM_SOURCE_REPLACED")
		s.holds("dst", "1")
		s.refresh("dst")
		s.update(copyRows)
		s.refresh("src")
		s.refused(s.Admin, copyRows+" WITH (skipChangeCommits = true)", "STREAM_SOURCE_REPLACED")
	})
}

func TestRacingRunnersRepeatNothing(t *testing.T) {
	onFormats(t, func(t *testing.T, s *site, _ string) {
		rng, rows := rand.New(rand.NewPCG(9, 0)), 0
		for range 3 {
			var script []string
			for range 4 {
				count := rng.IntN(4)
				script, rows = append(script, fmt.Sprintf("INSERT INTO src SELECT id FROM range(%d, %d)", rows, rows+count)), rows+count
				if rng.IntN(3) == 0 {
					script = append(script, "OPTIMIZE src")
				}
			}
			s.Admin.SQL(strings.Join(script, ";"))
			var runners sync.WaitGroup
			for range 3 {
				runners.Go(func() {
					if _, err := s.try(s.Admin, copyRows+" WITH (maxFilesPerTrigger = 2)"); err != nil {
						t.Error(err)
					}
				})
			}
			runners.Wait()
			s.Admin.Expect("SELECT count(*), count(DISTINCT id) FROM dst", fmt.Sprintf("%d | %[1]d", rows))
		}
	})
}
