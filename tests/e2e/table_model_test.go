package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tarn/tests/harness"
)

// tableModel is a table (id, part, n) with unique ids, and all that it has been.
type tableModel struct {
	random   *rand.Rand
	rows     map[int]modelRow
	versions []map[int]modelRow
	// number is what the table calls a version.
	number func(version int) any
}

type modelRow struct{ part, n int }

func (m *tableModel) text(rows map[int]modelRow) string {
	var lines []string
	for _, id := range slices.Sorted(maps.Keys(rows)) {
		lines = append(lines, fmt.Sprintf("%d | %d | %d", id, rows[id].part, rows[id].n))
	}
	return strings.Join(lines, "\n")
}

func (m *tableModel) someRows(keep func(id int, row modelRow) bool) (rows map[int]modelRow, values string) {
	rows = map[int]modelRow{}
	for len(rows) == 0 {
		for range 8 {
			if id, row := m.random.IntN(200), (modelRow{m.random.IntN(3), m.random.IntN(10)}); keep(id, row) {
				rows[id] = row
			}
		}
	}
	return rows, "VALUES (" + strings.NewReplacer(" | ", ", ", "\n", "), (").Replace(m.text(rows)) + ")"
}

func (m *tableModel) condition() (string, func(int, modelRow) bool) {
	switch k := m.random.IntN(200); m.random.IntN(3) {
	case 0:
		return fmt.Sprintf("t.id BETWEEN %d AND %d", k, k+40), func(id int, _ modelRow) bool { return id >= k && id <= k+40 }
	case 1:
		return fmt.Sprintf("t.part = %d AND t.n > 4", k%3), func(_ int, row modelRow) bool { return row.part == k%3 && row.n > 4 }
	default:
		return fmt.Sprintf("t.id %% 7 = %d", k%7), func(id int, _ modelRow) bool { return id%7 == k%7 }
	}
}

// step changes the model, and returns the statement that does the same, and whether that commits.
func (m *tableModel) step() (statement string, commits bool) {
	where, holds := m.condition()
	switch kind := m.random.IntN(20); {
	case kind < 5:
		added, values := m.someRows(func(id int, _ modelRow) bool { _, taken := m.rows[id]; return !taken })
		maps.Copy(m.rows, added)
		return "INSERT INTO t " + values, true
	case kind < 9:
		for id, row := range m.rows {
			if holds(id, row) {
				m.rows[id], commits = modelRow{row.n % 3, row.n + row.part}, true
			}
		}
		return "UPDATE t SET n = n + part, part = n % 3 WHERE " + where, commits
	case kind < 12:
		before := len(m.rows)
		maps.DeleteFunc(m.rows, holds)
		return "DELETE FROM t WHERE " + where, len(m.rows) < before
	case kind < 17:
		source, values := m.someRows(func(int, modelRow) bool { return true })
		maps.DeleteFunc(m.rows, func(id int, row modelRow) bool { _, matched := source[id]; return !matched && holds(id, row) })
		for id, row := range source {
			if old, matched := m.rows[id]; !matched {
				m.rows[id] = row
			} else if m.rows[id] = (modelRow{old.part, old.n + row.n}); row.n < 3 {
				delete(m.rows, id)
			}
		}
		return "MERGE INTO t USING (" + values + ") s(id, part, n) ON t.id = s.id WHEN MATCHED AND s.n < 3 THEN DELETE " +
			"WHEN MATCHED THEN UPDATE SET n = t.n + s.n WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE AND " + where + " THEN DELETE", true
	case kind < 19:
		part := m.random.IntN(3)
		maps.DeleteFunc(m.rows, func(_ int, row modelRow) bool { return row.part == part })
		added, values := m.someRows(func(id int, row modelRow) bool { _, taken := m.rows[id]; return !taken && row.part == part })
		maps.Copy(m.rows, added)
		return fmt.Sprintf("INSERT INTO t REPLACE WHERE part = %d %s", part, values), true
	}
	version := m.random.IntN(len(m.versions))
	m.rows = maps.Clone(m.versions[version])
	return fmt.Sprint("RESTORE t VERSION AS OF ", m.number(version)), true
}

func TestRandomChangesMatchAModel(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	server.Admin.SQL("CREATE CATALOG c; CREATE EXTERNAL LOCATION lake URL 'file://" + server.Lake + "'")
	const feeds = "TBLPROPERTIES ('delta.enableChangeDataFeed' = true"
	for seed, layout := range []string{
		feeds + ")",
		"PARTITIONED BY (part) " + feeds + ", 'delta.enableDeletionVectors' = true, 'delta.columnMapping.mode' = 'name')",
		"LOCATION 'file://" + server.Lake + "/t' " + feeds + ", 'delta.enableDeletionVectors' = true)",
	} {
		m := &tableModel{random: rand.New(rand.NewPCG(uint64(seed), 5)), rows: map[int]modelRow{}, versions: []map[int]modelRow{{}}}
		m.number = func(version int) any { return version }
		use := fmt.Sprintf("USE c.s%d; ", seed)
		server.Admin.SQL(fmt.Sprintf("CREATE SCHEMA c.s%d; %sCREATE TABLE t (id INT, part INT, n INT) %s", seed, use, layout))
		for range 25 {
			statement, commits := m.step()
			if server.Admin.Expect(use+statement+"; SELECT * FROM t ORDER BY id", m.text(m.rows)); commits {
				m.versions = append(m.versions, maps.Clone(m.rows))
			}
		}
		for range 3 {
			version := m.random.IntN(len(m.versions))
			want := m.text(m.versions[version])
			server.Admin.Expect(fmt.Sprintf("%sSELECT * FROM t VERSION AS OF %d ORDER BY id", use, version), want)
			server.Admin.Expect(fmt.Sprintf("%sSELECT id, part, n FROM table_changes('t', 0, %d) GROUP BY ALL "+
				"HAVING sum(if(_change_type IN ('insert', 'update_postimage'), 1, -1)) <> 0 ORDER BY id", use, version), want)
		}
	}
}
