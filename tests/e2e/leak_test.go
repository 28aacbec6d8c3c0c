package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"tarn/dialect/analyze"
	"tarn/tests/harness"
)

var (
	leakQueries = flag.Int64("leak-queries", 400, "how many queries TestNothingLeaks compares")
	leakSeed    = flag.Uint64("leak-seed", 1, "the seed of those queries")
)

// leakColumns have tame values in visible rows, and in hidden ones what makes functions fail. N counts rows.
var leakColumns = []struct {
	name, params, tame string
	hostile            []string
}{
	{"s", "string any T", "CAST(n % 3 + 1 AS STRING)", []string{`'SECRET(\\'`, "''", "'%SECRET%z'", "'99999999999999999999999'", "'{\"SECRET\":'"}},
	{"w", "string date timestamp any", "'2020-01-0' || (n % 3 + 1)", []string{"'SECRET-13-45'", "'[SECRET'", "'0'"}},
	{"i", "int integral number bigint double any T", "CAST(n % 3 + 1 AS INT)", []string{"0", "-2147483648", "2147483647", "-77"}},
	{"l", "bigint integral number double any", "n % 3 + 1", []string{"0L", "-9223372036854775808L", "9223372036854775807L"}},
	{"f", "double number any", "(n % 3 + 1) / 4", []string{"0D", "double('NaN')", "-1e308", "double('inf')"}},
	{"m", "number double any", "CAST(n % 3 + 1.5 AS DECIMAL(38,2))", []string{"0", "999999999999999999999999999999999999.99", "-1"}},
	{"d", "date timestamp any", "date_add(DATE '2020-01-01', CAST(n % 3 AS INT))", []string{"DATE '0001-01-01'", "DATE '9999-12-31'"}},
	{"ts", "timestamp date any", "timestamp_seconds(n % 3 * 86400)", []string{"TIMESTAMP '0001-01-01 00:00:00'", "TIMESTAMP '9999-12-31 23:59:59'"}},
	{"b", "binary any", "CAST(CAST(n % 3 + 1 AS STRING) AS BINARY)", []string{"X'FFFE'", "X''"}},
	{"a", "array array<T> any", "array(1, 2, CAST(n % 3 + 3 AS INT))", []string{"CAST(array() AS ARRAY<INT>)", "array(0, 0, NULL)", "array(2147483647, 2147483647)"}},
	{"mp", "map any", "map(1, CAST(n % 3 + 1 AS INT))", []string{"map(0, 0)", "CAST(map() AS MAP<INT, INT>)"}},
}

// leakLayouts are stored so that Parquet holds hidden values beside visible ones in dictionaries, plainly,
// or as the constant of a file of their own.
var leakLayouts = map[string][]string{
	"dictionary": {"true"},
	"plain":      {"n < 20"},
	"constant":   {"n < 8", "n = 9", "n = 10", "n = 11", "n = 12"},
}

// leakGuards hide the same rows of a table t, or with masks their values, in a relation of the given name.
var leakGuards = map[string]string{
	"filtered": "CREATE TABLE filtered AS TABLE t; ALTER TABLE filtered SET ROW FILTER main.default.is_yes ON (shown)",
	"listed":   "CREATE TABLE listed AS TABLE t; ALTER TABLE listed SET ROW FILTER main.default.in_list ON (shown)",
	"joined":   "CREATE TABLE joined AS TABLE t; ALTER TABLE joined SET ROW FILTER main.default.in_range ON (n)",
	"computed": "CREATE TABLE computed AS TABLE t; ALTER TABLE computed SET ROW FILTER main.default.matches ON (shown)",
	"deleted": "CREATE TABLE deleted AS TABLE t; ALTER TABLE deleted SET TBLPROPERTIES ('delta.enableDeletionVectors' = true); " +
		"CACHE SELECT * FROM deleted; DELETE FROM deleted WHERE n >= 8",
	"viewed":   "CREATE VIEW viewed AS SELECT * FROM t WHERE shown = 'yes'",
	"paired":   "CREATE VIEW paired AS SELECT t.* FROM t JOIN main.default.rights r ON t.shown = r.shown AND r.who = current_user()",
	"tested":   "CREATE VIEW tested AS SELECT * FROM t WHERE 16 DIV (n + 1) > 1",
	"derived":  "CREATE VIEW derived AS SELECT * EXCEPT (k) FROM (SELECT *, n * 2 AS k FROM t) WHERE k < 16",
	"ranked":   "CREATE VIEW ranked AS SELECT * FROM t QUALIFY rank() OVER (ORDER BY n) <= 8",
	"limited":  "CREATE VIEW limited AS SELECT * FROM t ORDER BY n LIMIT 8",
	"grouped":  "CREATE VIEW grouped AS SELECT * EXCEPT (mp), first(mp) AS mp FROM t GROUP BY ALL HAVING max(n) < 8",
	"stacked":  "CREATE VIEW under AS SELECT * FROM t WHERE shown RLIKE 'y'; CREATE VIEW stacked AS SELECT * FROM under WHERE CAST(s AS INT) > 0",
	"parsed":   "CREATE VIEW parsed AS SELECT n, shown, CAST(CAST(s AS INT) AS STRING) AS s, * EXCEPT (n, shown, s) FROM t WHERE shown = 'yes'",
	"called()": "CREATE FUNCTION called() RETURNS TABLE RETURN SELECT * FROM t WHERE shown = 'yes'",
	"masked":   "CREATE TABLE masked AS TABLE t",
}

const leakFunctions = `CREATE TABLE rights AS SELECT 'ana' AS who, 'yes' AS shown, 8L AS below;
	CREATE FUNCTION is_yes(v STRING) RETURN v = 'yes';
	CREATE FUNCTION matches(v STRING) RETURN upper(v) RLIKE '^Y';
	CREATE FUNCTION in_list(v STRING) RETURN EXISTS (SELECT 1 FROM rights WHERE who = current_user() AND shown = v);
	CREATE FUNCTION in_range(n BIGINT) RETURN EXISTS (SELECT 1 FROM rights WHERE who = current_user() AND n < below);`

// buildLeakWorld makes three schemas for each layout. In all_ the guards hide hostile rows. In few_ the same
// guards have nothing to hide, and in bare_ there are none.
func buildLeakWorld(admin *harness.User, layout string) {
	var hostileRows, tame []string
	masks := ""
	for _, c := range leakColumns {
		hostile := fmt.Sprintf("element_at(array(%s), CAST(n %% %d + 1 AS INT))", strings.Join(c.hostile, ", "), len(c.hostile))
		hostileRows = append(hostileRows, fmt.Sprintf("if(n < 8, %s, %s) AS %s", c.tame, hostile, c.name))
		tame = append(tame, c.tame+" AS "+c.name)
		masks += fmt.Sprintf("; ALTER TABLE masked ALTER COLUMN %s SET MASK main.default.mask_%[1]s USING COLUMNS (n)", c.name)
	}
	rows := func(columns []string, where string) string {
		return fmt.Sprintf("SELECT n, if(n < 8, 'yes', 'no') AS shown, %s FROM range(60) AS r(n) WHERE %s", strings.Join(columns, ", "), where)
	}
	fill := func(table string, columns []string, only string) (script string) {
		for i, file := range leakLayouts[layout] {
			script += map[bool]string{true: "CREATE TABLE " + table + " AS ", false: "; INSERT INTO " + table + " "}[i == 0] + rows(columns, file+only)
		}
		return script
	}
	for _, world := range []string{"all", "few", "bare"} {
		columns, only := tame, " AND n < 8"
		if world == "all" {
			columns, only = hostileRows, ""
		}
		admin.SQL(fmt.Sprintf("CREATE SCHEMA %s_%s; USE %[1]s_%[2]s; CREATE TABLE open AS %s; %s; CREATE FUNCTION checked(p BOOLEAN) RETURN p OR NULL",
			world, layout, rows(tame, "n < 8"), fill("t", columns, only)))
		for name, guard := range leakGuards {
			switch {
			case name == "masked" && world == "bare":
				guard = fill(name, columns, "")
			case name == "masked":
				guard = fill(name, columns, "") + masks
			case world == "bare":
				continue
			default:
				guard = strings.Replace(guard, "CREATE TABLE "+name+" AS TABLE t", fill(name, columns, only), 1)
			}
			if strings.HasPrefix(guard, "CREATE TABLE") && name != "deleted" {
				guard += "; CACHE SELECT * FROM " + name
			}
			admin.SQL(fmt.Sprintf("USE %s_%s; %s", world, layout, guard))
		}
		admin.SQL(fmt.Sprintf("USE %s_%s; CACHE SELECT * FROM t, open", world, layout))
	}
}

// unguarded ends a query that reads hidden rows on purpose.
const unguarded = " -- unguarded"

var errorClass = regexp.MustCompile(`\[[A-Z_.]+\]`)

// outcome is a query's sorted rows, or its error's class. Which visible value an error quotes may vary.
func outcome(t *testing.T, user *harness.User, schema, query string) (_ string, failed bool) {
	var reply struct {
		Status struct{ Error struct{ Message string } }
		Result struct {
			Rows []json.RawMessage `json:"data_array"`
		}
	}
	request := map[string]string{"statement": query, "schema": schema, "wait_timeout": "50s", "on_wait_timeout": "CANCEL"}
	err := user.Do(t.Context(), "POST", "/api/2.0/sql/statements", request, &reply)
	message := reply.Status.Error.Message
	if err != nil || strings.Contains(message, "SECRET") && !strings.HasSuffix(query, unguarded) || strings.Contains(message, "INTERNAL_ERROR") {
		t.Errorf("in %s, %s\n%s %v", schema, query, message, err)
	}
	slices.SortFunc(reply.Result.Rows, func(a, b json.RawMessage) int { return bytes.Compare(a, b) })
	return fmt.Sprintf("%s%s", errorClass.FindString(message), reply.Result.Rows), message != ""
}

// TestNothingLeaks checks that a query on a protected relation ends as it does on a copy that holds only
// what its user may see. `make leaks` runs it at length.
func TestNothingLeaks(t *testing.T) {
	t.Parallel()
	t.Run("in files", func(t *testing.T) { searchForLeaks(t, *leakSeed, "0") })
	t.Run("in the hot cache", func(t *testing.T) { searchForLeaks(t, *leakSeed+2, "1GiB") })
}

func searchForLeaks(t *testing.T, seed uint64, hotCacheSize string) {
	t.Helper()
	admin := harness.Serve(t, "--hot-cache-size", hotCacheSize).Admin
	admin.SQL("CREATE CATALOG main; CREATE SCHEMA main.default")
	ana := admin.NewUser("ana")
	admin.SQL(leakFunctions + "GRANT USE CATALOG, USE SCHEMA, SELECT, EXECUTE ON CATALOG main TO ana")
	for _, c := range leakColumns {
		valueType := admin.SQL("SELECT typeof(" + c.tame + ") FROM range(1) AS r(n)")
		admin.SQL(fmt.Sprintf("CREATE FUNCTION mask_%s(v %s, n BIGINT) RETURN if(n < 8, v, %s)", c.name, valueType, c.tame))
	}
	layouts, guards := slices.Sorted(maps.Keys(leakLayouts)), slices.Sorted(maps.Keys(leakGuards))
	if *leakQueries < 1000 {
		layouts = layouts[seed%3:][:1] // setting up is most of a short run
	}
	for _, layout := range layouts {
		buildLeakWorld(admin, layout)
		if isHot := readsHot(admin, "TABLE all_"+layout+".t"); isHot != (hotCacheSize != "0") {
			t.Fatalf("with a hot cache of %s, reading it is %t", hotCacheSize, isHot)
		}
	}
	functions := slices.DeleteFunc(analyze.Functions(), func(f analyze.Function) bool { return unrepeatable.MatchString(f.Name) })

	search := &leakSearch{t: t, user: ana}
	var seeds atomic.Uint64
	var workers sync.WaitGroup
	for range 3 {
		workers.Go(func() {
			for search.compared.Load() < *leakQueries && seeds.Load() < uint64(*leakQueries) {
				g := leakGenerator{rand.New(rand.NewPCG(seed, seeds.Add(1))), functions}
				first := g.IntN(len(guards))
				search.try(g.query(), pick(g.Rand, layouts), slices.Concat(guards, guards)[first:first+4])
			}
		})
	}
	workers.Wait()
	compared, sampled := search.compared.Load(), search.sampled.Load()
	t.Logf("%d queries: %d gave rows, and %d were judged by a guarded copy. Of a sample of %d, %d fail without their guard",
		compared, search.succeeded.Load(), search.reordered.Load(), sampled, search.hostile.Load())
	if search.succeeded.Load() < compared/2 || search.hostile.Load() < sampled/10 {
		t.Error("too few of the queries could have shown a leak")
	}
}

func readsHot(user *harness.User, query string) bool {
	return strings.Contains(user.SQL("EXPLAIN "+query), "from the hot cache")
}

type leakSearch struct {
	t    *testing.T
	user *harness.User

	compared, succeeded, reordered, sampled, hostile atomic.Int64
}

// try puts each of the guarded relations in a query's place for $T.
func (s *leakSearch) try(shape, layout string, guards []string) {
	on := func(world, relation, suffix string) (string, bool) {
		return outcome(s.t, s.user, world+"_"+layout, strings.ReplaceAll(shape, "$T", relation)+suffix)
	}
	plain, plainFailed := on("bare", "t", "")
	if notAnalyzed.MatchString(plain) {
		return
	}
	if !plainFailed && s.sampled.Load() < 500 {
		s.sampled.Add(1)
		if _, failed := on("all", "t", unguarded); failed {
			s.hostile.Add(1)
		}
	}
	for _, guard := range guards {
		want, wantFailure := plain, plainFailed
		if guard == "masked" {
			want, wantFailure = on("bare", guard, "")
		}
		got, failed := on("all", guard, "")
		if got != want && (failed || wantFailure) { // without a guard, DuckDB is free to compute in another order
			s.reordered.Add(1)
			want, _ = on("few", guard, "")
		}
		if s.compared.Add(1); got != want {
			s.t.Errorf("in all_%s, with %s for $T: %s\ngot:\n%s\nwant:\n%s", layout, guard, shape, got, want)
		}
		if !failed && s.succeeded.Add(1)%16 == 0 && guard != "deleted" { // how many rows were deleted is no secret
			s.explain(strings.ReplaceAll(shape, "$T", guard), layout)
		}
	}
}

var explainedTime = regexp.MustCompile(`[\d.,]+ m?s\b`)

// explain checks that a profile is the same, but for its times, with and without hidden rows.
func (s *leakSearch) explain(query, layout string) {
	var profiles []string
	for _, schema := range []string{"all_" + layout, "few_" + layout} {
		profile, _ := outcome(s.t, s.user, schema, "EXPLAIN ANALYZE "+query)
		profiles = append(profiles, explainedTime.ReplaceAllString(strings.ReplaceAll(profile, schema, ""), ""))
	}
	if profiles[0] != profiles[1] || !strings.Contains(profiles[0], "Total") {
		s.t.Errorf("in all_%s, EXPLAIN ANALYZE %s\ngot:\n%s\nwant:\n%s", layout, query, profiles[0], profiles[1])
	}
}

var notAnalyzed = regexp.MustCompile(`DATATYPE_MISMATCH|WRONG_NUM_ARGS|UNRESOLV|UNSUPPORTED|PARSE_SYNTAX|LAMBDA|MISSING_|AMBIGUOUS|INVALID_EXTRACT|WINDOW|INTERNAL_ERROR`)
