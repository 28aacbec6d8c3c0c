//go:build stores

package federation_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tarn/tests/harness"
)

var (
	pushdownQueries = flag.Int("pushdown-queries", 300, "random queries for each database")
	pushdownSeed    = flag.Uint64("pushdown-seed", 1, "their seed")
)

// sample is a column of the types that the two databases give it, with values to store and further ones to compare with.
type sample struct {
	name, postgres, mysql string
	stored, compared      []string
}

var (
	words   = []string{"'a'", "'A'", "'a '", "'á'", "'B'", "'b'", "''", "' '", "'ss'", "'ß'", "'10'", "'9'", "'Z_%'", "'€'"}
	moments = []string{"'2024-03-10 02:30:00'", "'2024-03-10 08:00:00'", "'2024-03-10 02:30:01'", "'1999-12-31 23:59:59'"}
	samples = []sample{
		{"n", "int", "int", []string{"-3", "0", "1", "2", "2147483647"}, []string{"1.5", "2.0", "3000000000", "-3e0", "'2'"}},
		{"u", "bigint", "int unsigned", []string{"0", "7", "4294967295"}, []string{"-1", "7.000001"}},
		{"big", "bigint", "bigint", []string{"9007199254740993", "9007199254740992", "-1"}, []string{"9007199254740992e0", "9007199254740992.5"}},
		{"m", "numeric(8,2)", "decimal(8,2)", []string{"-0.01", "0", "1.5", "1.51", "999999.99"}, []string{"1.505", "1.5e0", "1.500", "1", "10000000"}},
		{"wide", "numeric", "decimal(60,25)", []string{"0.1000000000000000004", "0.1", "0.0999999999999999995", "-12345678901234567.5"}, []string{"0"}},
		{"f", "real", "float", []string{"0.1", "16777217", "-0.0", "1.2345678"}, []string{"0.1e0", "0.1F", "16777216", "double('NaN')", "double('Infinity')"}},
		{"d", "float8", "double", []string{"0.1", "0", "1e300", "-2.5"}, []string{"-0e0", "double('NaN')"}},
		{"b", "boolean", "boolean", []string{"true", "false"}, nil},
		{"s", `text COLLATE "und-x-icu"`, "varchar(20)", append(words, "'🐢'", "'ｚ'"), []string{`'it\'s'`, `'\\'`, `'a\u0000'`}},
		{"folded", "text COLLATE $s.folding", "varchar(20) CHARACTER SET latin1", words, []string{"'🐢'"}},
		{"padded", "char(4)", "char(4)", words, []string{"'a   '"}},
		{"long_text", "varchar(3000)", "text", []string{"'" + strings.Repeat("x", 2000) + "a'", "'" + strings.Repeat("x", 2000) + "b'"}, nil},
		{"mood", "$s.mood", "enum('sad', 'ok', 'happy')", []string{"'sad'", "'ok'", "'happy'"}, []string{"'OK'", "'1'", "'other'"}},
		{"day", "date", "date", []string{"'2024-02-29'", "'1969-12-31'", "'9999-12-31'"}, []string{"'0001-01-01'", "TIMESTAMP '2024-02-29 00:00:01'"}},
		{"wall", "timestamp(0)", "datetime", moments, []string{"TIMESTAMP_NTZ '2024-03-10 02:30:00.4'", "TIMESTAMP_NTZ '2024-03-10 02:30:00.6'", "TIMESTAMP '2024-03-10 08:00:00'"}},
		{"instant", "timestamptz", "timestamp NULL", moments, []string{"'2024-03-09 21:00:00Z'", "'2024-03-09 21:00:00.5Z'", "'1900-01-01'", "'2100-01-01'", "DATE '2024-03-10'"}},
	}
)

type queryMaker struct{ *rand.Rand }

func (m queryMaker) one(choices ...string) string { return choices[m.IntN(len(choices))] }
func (m queryMaker) column() sample               { return samples[m.IntN(len(samples))] }

func (m queryMaker) condition(depth int) string {
	c := m.column()
	value := func() string {
		if m.IntN(25) == 0 {
			return "NULL"
		}
		return m.one(slices.Concat(c.stored, c.compared)...)
	}
	switch kind := m.IntN(12); {
	case kind < 4 && depth > 0:
		return m.one("", "NOT ") + "(" + m.condition(depth-1) + m.one(" AND ", " OR ") + m.condition(depth-1) + ")"
	case kind == 4:
		return c.name + m.one(" IS NULL", " IS NOT NULL")
	case kind == 5:
		return c.name + m.one(" IN (", " NOT IN (") + value() + ", " + value() + ")"
	case kind == 6:
		return m.one("id % 3 = 0", "b", "NOT b", "length(s) > 1", "s LIKE 'a%'", "n < u", "true", c.name+" BETWEEN "+value()+" AND "+value())
	}
	return c.name + m.one(" = ", " = ", " <> ", " < ", " <= ", " > ", " >= ") + value()
}

// query has one right answer, as a set of rows.
func (m queryMaker) query() string {
	from, key := " FROM $t"+m.one("", " WHERE "+m.condition(0), " WHERE "+m.condition(2)), m.column().name
	measures := fmt.Sprintf("count(*), %s, %s", m.one("count(", "count(DISTINCT ", "min(", "max(")+m.one("n", "m", "s", "folded", "padded", "long_text", "mood", "day", "instant", "b", "wide")+")",
		m.one("sum(", "avg(", "sum(DISTINCT ")+m.one("n", "u", "big", "m")+")")
	switch m.IntN(8) {
	case 0:
		return "SELECT " + measures + from
	case 1, 2:
		return "SELECT " + key + ", " + measures + from + " GROUP BY " + m.one("1", "1", "1", "ROLLUP ("+key+")") + m.one("", " HAVING count(*) > 5")
	case 3, 4:
		return "SELECT id" + from + " ORDER BY " + key + m.one("", " DESC") + m.one("", " NULLS FIRST", " NULLS LAST") + ", id LIMIT 9" + m.one("", " OFFSET 4")
	case 5:
		return m.one("SELECT count(*) FROM (SELECT *"+from+" LIMIT 30)", "SELECT count(*) FROM (SELECT explode(array_repeat(id, n % 3))"+from+" LIMIT 30)",
			"WITH w AS (SELECT *"+from+") SELECT count(*), (SELECT max(id) FROM w WHERE "+m.condition(0)+") FROM w",
			"SELECT id FROM (SELECT *"+from+" ORDER BY id LIMIT 20) WHERE "+m.condition(0), "SELECT count(*) FROM (SELECT DISTINCT n, s"+from+")",
			"SELECT a.id, z.id FROM (SELECT *"+from+") a LEFT JOIN $t z ON a.id = z.id + 1 AND z.b",
			"SELECT id FROM $t a WHERE EXISTS (SELECT * FROM (SELECT *"+from+") z WHERE z.id = a.n)",
			"SELECT count(*) FROM (SELECT n, s"+from+m.one(" UNION", " UNION ALL", " EXCEPT")+" SELECT n, folded FROM $t)")
	}
	return "SELECT id, " + key + from
}

func TestPushdownGivesTheAnswersOfALocalCopy(t *testing.T) {
	onEach(t, func(t *testing.T, admin *harness.User, s *source) {
		m := queryMaker{rand.New(rand.NewPCG(*pushdownSeed, 7))}
		columns, rows := "id int", make([]string, 150)
		if s.catalog != "mysql" {
			s.exec("CREATE TYPE $s.mood AS ENUM ('sad', 'ok', 'happy'); CREATE COLLATION $s.folding (provider = icu, locale = 'und-u-ks-level1', deterministic = false)")
		}
		for _, c := range samples {
			columns += ", " + c.name + " " + map[bool]string{true: c.mysql, false: c.postgres}[s.catalog == "mysql"]
			for i := range rows {
				rows[i] += ", " + m.one(append([]string{"NULL"}, c.stored...)...)
			}
		}
		for i := range rows {
			rows[i] = fmt.Sprintf("(%d%s)", i, rows[i])
		}
		s.exec("CREATE TABLE $s.t (" + columns + "); INSERT INTO $s.t VALUES " + strings.Join(rows, ", "))
		for _, name := range strings.Fields("n u m s folded day wall instant") {
			s.exec("CREATE INDEX by_" + name + " ON $s.t (" + name + ")")
		}
		if s.catalog != "mysql" {
			s.exec("UPDATE $s.t SET f = 'NaN', d = '-Infinity' WHERE id < 5")
		}
		admin.SQL(s.here("CREATE CATALOG home; CREATE SCHEMA home.s; CREATE TABLE home.s.t AS SELECT * FROM $s.t"))
		admin.Expect("SELECT count(*) FROM home.s.t", "150")

		pushed := map[string]int{}
		for range *pushdownQueries {
			query := m.one("", "SET TIME ZONE 'America/New_York'; ") + m.query()
			answer := func(table string) string {
				rows := strings.ReplaceAll(admin.SQL(strings.ReplaceAll(query, "$t", table)), "-0.0", "0.0") // one group, under either name
				return strings.Join(slices.Sorted(strings.SplitSeq(rows, "\n")), "\n")
			}
			plan := admin.SQL(s.here(strings.Replace(strings.ReplaceAll("EXPLAIN "+query[strings.Index(query, ";")+1:], "$t", "$s.t"), "  ", " ", 1)))
			if got, want := answer(s.here("$s.t")), answer("home.s.t"); got != want {
				t.Errorf("%.600s\n%.1500s\ngot  %.300q\nwant %.300q", query, plan, got, want)
			}
			_, sent, _ := strings.Cut(plan, "pushed: ")
			for _, clause := range []string{" WHERE ", " GROUP BY ", " ORDER BY ", " LIMIT ", "sum("} {
				pushed[clause] += min(1, strings.Count(sent, clause))
			}
		}
		for clause, count := range pushed {
			if count < *pushdownQueries/100 {
				t.Errorf("only %d queries had%spushed down", count, clause)
			}
		}
	}, databaseConnectors)
}

func TestExplainShowsWhatWasPushed(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	s := attachPostgres(t, admin)
	s.people("people")
	admin.SQL(hide)
	from := `FROM "` + s.schema + `"."people"`
	for query, want := range map[string]string{
		"SELECT ssn FROM $s.people WHERE id > 1 AND length(ssn) > 2 LIMIT 1":      `SELECT "id", "ssn" ` + from + ` WHERE "id" > 1]`,
		"SELECT id FROM (SELECT * FROM $s.people) ORDER BY id DESC LIMIT 2":       `SELECT "id" ` + from + ` ORDER BY "id" DESC NULLS LAST LIMIT 2]`,
		"SELECT region, sum(id) FROM $s.people WHERE id <> 2 GROUP BY region":     `SELECT "region" COLLATE "C", sum("id") ` + from + ` WHERE "id" NOT IN (2) GROUP BY 1]`,
		"SELECT id FROM $s.people WHERE home.s.north(region)":                     `SELECT "id", "region" ` + from + ` WHERE …]`,
		"ANALYZE SELECT count(*) FROM $s.people":                                  `SELECT count(*) ` + from + `]`,
		"SELECT id FROM (SELECT id, assert_true(ssn IS NOT NULL) FROM $s.people)": `SELECT "id"`,
	} {
		if plan := admin.SQL(s.here("EXPLAIN " + query)); !strings.Contains(plan, "pushed: "+want) {
			t.Errorf("%s:\n%s\nlacks %s", query, plan, want)
		}
		admin.SQL(s.here(strings.TrimPrefix(query, "ANALYZE")))
	}
}
