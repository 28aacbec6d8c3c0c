//go:build long

package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"tarn/pipeline"
	"tarn/tests/harness"
)

var changeSeeds = flag.Int("change-seeds", 1, "how many seeds the model of AUTO CDC is compared for")

// changeEvent has the operation U, D or T. A value of zero is NULL, in the key too.
type changeEvent struct {
	key, at int
	op      string
	values  [2]int
}

// changeRules is one way to apply events.
type changeRules struct{ history, ignoresNulls, tracksOne, iceberg bool }

func (r changeRules) name() string {
	return strings.NewReplacer("true", "y", "false", "n").Replace(fmt.Sprintf("t%t%t%t%t", r.history, r.ignoresNulls, r.tracksOne, r.iceberg))
}

func (r changeRules) sql(source string) string {
	option := func(on bool, text string) string { return map[bool]string{true: text}[on] }
	return fmt.Sprintf(`CREATE STREAMING TABLE %[1]s %s; CREATE FLOW into_%[1]s AS AUTO CDC INTO %[1]s FROM %[3]s KEYS (k) %s
		APPLY AS DELETE WHEN op = 'D' APPLY AS TRUNCATE WHEN op = 'T' SEQUENCE BY at COLUMNS * EXCEPT (op, at) %s %s;`,
		r.name(), option(r.iceberg, "USING ICEBERG"), source, option(r.ignoresNulls, "IGNORE NULL UPDATES"),
		option(r.history, "STORED AS SCD TYPE 2"), option(r.tracksOne, "TRACK HISTORY ON * EXCEPT (b)"))
}

func orNull(n int) string {
	if n == 0 {
		return "NULL"
	}
	return fmt.Sprint(n)
}

// model replays all events in order, one at a time.
func (r changeRules) model(events []changeEvent) []string {
	type version struct {
		key, start, end int
		values          [2]int
	}
	events = slices.SortedFunc(slices.Values(events), func(a, b changeEvent) int { return cmp.Or(a.at-b.at, strings.Compare(a.op, b.op)) })
	var versions []*version
	open := map[int]*version{}
	for _, e := range events {
		current := open[e.key]
		for i := range e.values {
			if r.ignoresNulls && current != nil {
				e.values[i] = cmp.Or(e.values[i], current.values[i])
			}
		}
		if e.op == "U" && current != nil && (current.values == e.values || r.tracksOne && current.values[0] == e.values[0]) {
			current.values = e.values
			continue
		}
		for key, v := range open {
			if key == e.key || e.op == "T" {
				v.end = e.at
				delete(open, key)
			}
		}
		if e.op == "U" {
			open[e.key] = &version{key: e.key, start: e.at, values: e.values}
			versions = append(versions, open[e.key])
		}
	}
	var rows []string
	for _, v := range versions {
		row := orNull(v.key) + " | " + orNull(v.values[0]) + " | " + orNull(v.values[1])
		if r.history {
			rows = append(rows, row+" | "+orNull(v.start)+" | "+orNull(v.end))
		} else if v.end == 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

func (r changeRules) check(t *testing.T, u *harness.User, events []changeEvent, when string) {
	t.Helper()
	got, want := slices.Collect(strings.Lines(u.SQL("SELECT * FROM c.s."+r.name()))), r.model(events)
	for i := range got {
		got[i] = strings.TrimSpace(got[i])
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Fatalf("%s, %+v:\n got %q\nwant %q\nfrom %v", when, r, got, want, events)
	}
}

// changeBatches gives events roughly in order, with some that come late and some that come again.
func changeBatches(rng *rand.Rand, count int) [][]changeEvent {
	const keys, times = 6, 40
	batches := make([][]changeEvent, count)
	send := func(e changeEvent) {
		for more := true; more; more = rng.IntN(4) == 0 {
			batch := e.at * count / (times + 1)
			if rng.IntN(3) == 0 {
				batch = rng.IntN(count)
			}
			batches[batch] = append(batches[batch], e)
		}
	}
	for at := 1; at <= times; at++ {
		if rng.IntN(20) == 0 {
			send(changeEvent{at: at, op: "T"})
		}
		for key := range keys {
			if rng.IntN(12) == 0 {
				send(changeEvent{key, at, "D", [2]int{9, 9}})
			}
			if rng.IntN(3) == 0 {
				send(changeEvent{key, at, "U", [2]int{rng.IntN(3), rng.IntN(3)}})
			}
		}
	}
	return batches
}

func insertChanges(u *harness.User, events []changeEvent) {
	var rows []string
	for _, e := range events {
		rows = append(rows, fmt.Sprintf("(%s, %s, %s, '%s', %d)", orNull(e.key), orNull(e.values[0]), orNull(e.values[1]), e.op, e.at))
	}
	if rows != nil {
		u.SQL("INSERT INTO c.raw.events VALUES " + strings.Join(rows, ", "))
	}
}

const changeSource = "CREATE OR REPLACE TABLE c.raw.events (k INT, a INT, b INT, op STRING, at INT)"

func TestAutoCDCAgreesWithAModel(t *testing.T) {
	admin := servePipelines(t).Admin
	all := []changeRules{
		{}, {ignoresNulls: true}, {iceberg: true}, {history: true}, {history: true, ignoresNulls: true}, {history: true, tracksOne: true},
		{history: true, ignoresNulls: true, tracksOne: true, iceberg: true},
	}
	source := ""
	for _, rules := range all {
		source += rules.sql("STREAM c.raw.events")
	}
	p := newPipeline(t, admin, "changes", source)
	for seed := range uint64(*changeSeeds) {
		admin.SQL(changeSource)
		var events []changeEvent
		for i, batch := range changeBatches(rand.New(rand.NewPCG(seed, 9)), 7) {
			insertChanges(admin, batch)
			p.update(pipeline.UpdateRequest{FullRefresh: i == 0})
			events = append(events, batch...)
			for _, rules := range all {
				rules.check(t, admin, events, fmt.Sprintf("seed %d, batch %d", seed, i))
			}
		}
	}
	if admin.SQL("SELECT count(*) FROM system.access.audit WHERE request_params['operation'] = 'PRUNE'") == "0" {
		t.Error("no journal was pruned")
	}
}

// Each update has many batches, and its replica is killed in the middle. Another replica finishes it.
func TestAnUpdateMovesOnFromAKilledReplica(t *testing.T) {
	server := servePipelines(t)
	admin, rng := server.Admin, rand.New(rand.NewPCG(1, 9))
	const oneByOne = "STREAM c.raw.events WITH (maxFilesPerTrigger = 1)"
	all := []changeRules{{ignoresNulls: true}, {history: true, iceberg: true}}
	admin.SQL(changeSource)
	p := newPipeline(t, admin, "killed", all[0].sql(oneByOne)+all[1].sql(oneByOne)+
		"CREATE STREAMING TABLE copied (CONSTRAINT keyed EXPECT (k IS NOT NULL)) AS SELECT * FROM "+oneByOne)
	var events []changeEvent
	for _, batch := range changeBatches(rng, 24) {
		insertChanges(admin, batch)
		events = append(events, batch...)
	}
	for _, request := range []pipeline.UpdateRequest{refreshAll, refreshFully} {
		id := p.start(request)
		harness.Eventually(t, "a batch has committed", func() bool {
			return admin.SQL("SELECT count(*) > 2 FROM event_log('"+p.id+"') WHERE level = 'METRICS' AND origin.update_id = '"+id+"'") == "true"
		})
		time.Sleep(time.Duration(rng.IntN(100)) * time.Millisecond)
		_ = server.Stop(syscall.SIGKILL)
		other := server.Replica(t)
		update := p.as(admin.At(other)).await(id)
		if copied := update.Flows[2]; update.State != pipeline.Completed || copied.Rows != int64(len(events)) ||
			copied.Expectations[0].PassedRecords+copied.Expectations[0].FailedRecords != copied.Rows {
			t.Errorf("after %d events, the update is %s: %s %s", len(events), update.State, flowLines(update), update.Error)
		}
		harness.Must(t, other.Stop(syscall.SIGTERM))
		harness.Must(t, server.Start(t.Context()))
		admin.Expect("SELECT count(*) FROM c.s.copied", fmt.Sprint(len(events)))
		for _, rules := range all {
			rules.check(t, admin, events, "after the kill")
		}
	}
}

func TestAutoCDCWithListedColumnsAndSeveralFlows(t *testing.T) {
	admin := servePipelines(t).Admin
	admin.SQL(`USE c.raw; CREATE TABLE snapshot AS SELECT 1 AS id, 'eu' AS region, map('a', 1) AS tags, DATE '2026-01-01' AS day, 0 AS n;
		CREATE TABLE feed (id INT, region STRING, tags MAP<STRING, INT>, day DATE, n INT, op STRING)`)
	const clauses = "KEYS (id, region) SEQUENCE BY STRUCT(day, n) COLUMNS id, region, tags STORED AS SCD TYPE 2"
	const source = `CREATE STREAMING TABLE dim (
			sk BIGINT GENERATED ALWAYS AS IDENTITY, id BIGINT NOT NULL, region CHAR(3), tags MAP<STRING, INT>, twice BIGINT GENERATED ALWAYS AS (id * 2),
			__START_AT STRUCT<day: DATE, n: INT>, __END_AT STRUCT<day: DATE, n: INT>,
			CONSTRAINT tagged EXPECT (tags IS NOT NULL) ON VIOLATION DROP ROW);
		CREATE FLOW first AS AUTO CDC ONCE INTO dim FROM c.raw.snapshot ` + clauses + `;
		CREATE FLOW later AS AUTO CDC INTO dim FROM (SELECT * FROM STREAM c.raw.feed) ` + clauses + ` APPLY AS DELETE WHEN op = 'D'`
	p := newPipeline(t, admin, "dimension", source)
	p.expect(refreshAll, "first COMPLETED 1 tagged:0/1; later COMPLETED 0 tagged:0/0")
	admin.SQL(`INSERT INTO c.raw.feed VALUES (1, 'eu', map('a', 1), '2026-01-01', 1, 'U'), (1, 'eu', map('a', 2), '2026-01-01', 2, 'U'),
		(1, 'eu', NULL, '2026-01-02', 0, 'U'), (1, 'eu', NULL, '2026-01-03', 0, 'D')`)
	p.expect(refreshAll, "first COMPLETED 0 unchanged; later COMPLETED 2 tagged:1/4")
	admin.Expect("SELECT sk = 1, twice, tags['a'], __START_AT.n, __END_AT.day FROM c.s.dim ORDER BY __START_AT", "true | 2 | 1 | 0 | 2026-01-01\nfalse | 2 | 2 | 2 | 2026-01-03")

	p.write(strings.Replace(source, "DROP ROW)", "DROP ROW) COMMENT 'Described'", 1))
	p.update(refreshAll)
	admin.Expect("SELECT comment FROM c.information_schema.tables WHERE table_name = 'dim'", "Described")
	p.write(strings.ReplaceAll(source, "(id, region)", "(id)"))
	p.fails("FULL_REFRESH_NEEDED")
	p.write(strings.ReplaceAll(source, "STRUCT(day, n)", "if(n = 7, NULL, struct(day, n))"))
	admin.SQL("INSERT INTO c.raw.feed VALUES (1, 'eu', map(), '2026-01-04', 7, 'U')")
	p.fails("NULL_SEQUENCE")

	p.write(source)
	admin.SQL("DROP TABLE c.s.dim; UNDROP TABLE c.s.dim")
	p.fails("AUTO CDC does not have the events")
	admin.SQL("DROP TABLE c.s.dim")
	p.update(refreshAll)
	admin.Expect("SELECT count(*) FROM c.s.dim", "3")
}
