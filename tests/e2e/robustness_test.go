package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tarn/catalog"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/engine/sqlgen"
	"tarn/internal/errs"
	"tarn/tests/harness"
)

var effort = flag.Int("effort", 1, "how many times more generated queries to try")

func adminWithDefaultSchema(t *testing.T) *harness.User {
	t.Helper()
	admin := harness.Serve(t).Admin
	admin.SQL("CREATE CATALOG main; CREATE SCHEMA main.default")
	return admin
}

// compiles reports whether a query gets as far as the engine. It fails the test if it stops for no named reason.
func compiles(t *testing.T, sql string) bool {
	t.Helper()
	valid := false
	err := errs.Guard(func() error {
		statement, err := syntax.Parse(syntax.Source(sql))
		query, isQuery := statement.(*syntax.Query)
		if err != nil || !isQuery {
			return err
		}
		plan, err := analyze.Query(syntax.Source(sql), query, &analyze.Environment{
			Namespace: analyze.DefaultNamespace, Identity: func() (string, []string, error) { return "", nil, nil },
			OpenFunction: func(catalog.Name) (*analyze.Stored, error) { return nil, errs.BadValuef("There are no functions.") },
			OpenTable:    func(catalog.Name) (*analyze.Table, error) { return nil, errs.BadValuef("There are no tables.") },
		})
		if err == nil {
			_, err = sqlgen.Query(plan, nil)
			valid = err == nil
		}
		return err
	})
	if errs.Is(err, errs.Internal) {
		t.Errorf("%s: %.600v", sql, err)
	}
	return valid
}

func endsInNamedWay(t *testing.T, user *harness.User, sql string) {
	t.Helper()
	if _, err := user.Try(sql); err != nil && strings.Contains(err.Error(), "INTERNAL_ERROR") {
		t.Errorf("%s: %v", sql, err)
	}
}

var sampleArguments = []string{
	"NULL", "true", "0", "1", "2", "-1", "-128Y", "3L", "0.5", "-12.345", "1.5F", "double('nan')", "double('-inf')", "''", "'a'", "'1'",
	"'day'",
	"'é,b'", `'{"a": [1]}'`, "'$.a'", "'a INT'", "'UTF-8'", "X'ff'", "DATE '2024-02-29'", "TIMESTAMP '1900-01-01 01:02:03'",
	"TIMESTAMP_NTZ '2024-01-01'",
	"INTERVAL 1 DAY", "INTERVAL -1 MONTH", "array()", "array(1, NULL)", "array('a')", "array(1.5, 20.25)", "array(array(1), NULL)",
	"array(struct(1, 'a'))", "map()", "map('a', 1)", "struct(1.5, NULL)", "parse_json('[1]')", "id", "string(id)", "max(id)", "(SELECT 1)",
	"x -> x", "x -> x IS NULL", "(x, y) -> x", "(x, y) -> y", "(x, y, z) -> y",
}

func TestNoCallEndsInAnInternalError(t *testing.T) {
	t.Parallel()
	admin, random := harness.Serve(t).Admin, rand.New(rand.NewPCG(3, uint64(*effort)))
	for _, function := range analyze.Functions() {
		for tries, runs := 0, 0; tries < 200**effort && runs < 2**effort; tries++ {
			form := function.Forms[random.IntN(len(function.Forms))]
			args := make([]string, max(0, strings.Count(form, ",")+1-random.IntN(3)/2*random.IntN(3)))
			for i := range args {
				args[i] = sampleArguments[random.IntN(len(sampleArguments))]
			}
			clause := []string{"", "", " OVER (ORDER BY id)"}[random.IntN(3)]
			sql := fmt.Sprintf("SELECT %s(%s)%s FROM range(2) GROUP BY id", function.Name, strings.Join(args, ", "), clause)
			if compiles(t, sql) {
				runs++
				endsInNamedWay(t, admin, sql)
			}
		}
	}
}

var (
	scriptQuery = regexp.MustCompile(`(?m)^admin(?: types)?> ((?:SELECT|WITH) .*)$`)
	sqlToken    = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|\w+(?:\.\d\w*)?|[-<>=|:!]+|\S`)
	largeNumber = regexp.MustCompile(`\d{5}|\de\d`)
)

func TestNoMutatedQueryEndsInAnInternalError(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("testdata/sql_*.sql")
	harness.Must(t, err)
	var corpus [][]string
	for _, path := range paths {
		script, err := os.ReadFile(path)
		harness.Must(t, err)
		for _, match := range scriptQuery.FindAllStringSubmatch(string(script), -1) {
			corpus = append(corpus, sqlToken.FindAllString(match[1], -1))
		}
	}
	admin, random, runs := harness.Serve(t).Admin, rand.New(rand.NewPCG(4, uint64(*effort))), 0
	for range 5000 * *effort {
		tokens := slices.Clone(corpus[random.IntN(len(corpus))])
		for range 1 + random.IntN(2) {
			donor := corpus[random.IntN(len(corpus))]
			from, at := random.IntN(len(donor)), random.IntN(len(tokens))
			graft := [][]string{
				donor[from:min(len(donor), from+random.IntN(5))], {tokens[random.IntN(len(tokens))]},
				{sampleArguments[random.IntN(len(sampleArguments))]},
			}[random.IntN(3)]
			tokens = append(slices.Replace(tokens, at, min(len(tokens), at+random.IntN(3)), graft...), "")
		}
		// A large number could make a valid query run for hours.
		sql := strings.Join(tokens, " ")
		if compiles(t, sql) && !largeNumber.MatchString(sql) {
			runs++
			endsInNamedWay(t, admin, sql)
		}
	}
	if runs < 100 {
		t.Errorf("only %d mutations were valid", runs)
	}
}

// series joins n copies of a format, in which %i counts from 0 and %j from 1.
func series(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("%i", fmt.Sprint(i), "%j", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(parts, separator)
}

func nested(n int, open, core, end string) string {
	return strings.Repeat(open, n) + core + strings.Repeat(end, n)
}

// Work that grew exponentially with any of these would never end.
func TestLargeStatementsRunOrAreRefused(t *testing.T) {
	t.Parallel()
	admin := adminWithDefaultSchema(t)
	const refused = "[LIMIT_EXCEEDED]"
	for _, c := range []struct{ name, sql, want string }{
		{"values", "SELECT count(*), sum(a) FROM VALUES " + series(10000, "%i", ", ") + " t(a)", "10000 | 49995000"},
		{"insert", "CREATE TABLE t (a INT, b STRING); INSERT INTO t VALUES " + series(10000, "(%i, 'v%i')", ", ") +
			"; SELECT count(*) FROM t", "10000"},
		{"in", "SELECT count(*) FROM range(20000) WHERE id IN (" + series(10000, "%i", ", ") + ")", "10000"},
		{"or", "SELECT count(*) FROM range(2000) WHERE " + series(1000, "id = %i", " OR "), "1000"},
		{"case", "SELECT CASE id " + series(2000, "WHEN %i THEN %j", " ") + " END FROM range(7, 8)", "8"},
		{"columns", "SELECT c4999 FROM (SELECT * FROM (SELECT " + series(5000, "id + %i AS c%i", ", ") + " FROM range(1)))", "4999"},
		{"union", "SELECT count(*) FROM (" + series(500, "SELECT %i", " UNION ALL ") + ")", "500"},
		{"definitions", "WITH t0 AS (SELECT 0 n), " + series(100, "t%j AS (SELECT n + 1 n FROM t%i)", ", ") + " SELECT * FROM t100", "100"},
		{"subqueries", nested(100, "SELECT * FROM (", "SELECT 1", ")"), "1"},
		{"calls", "SELECT " + nested(100, "nullif(upper(", "string(id)", "), 'x')") + " FROM range(1)", "0"},
		{"structs", "SELECT length(string(" + nested(14, "struct(", "id", ")") + ")) FROM range(1)", "29"},
		{"aliases", "SELECT a100 FROM (SELECT id a0, " + series(100, "a%i + 1 AS a%j", ", ") + " FROM range(1))", "100"},
		{"too many columns", "SELECT " + series(10001, "%i", ", "), refused},
		{"too many lambdas", "SELECT string(" + nested(12, "array(", "1", ")") + ")", refused},
		{"too deep", "SELECT " + nested(100000, "(", "1", ")"), refused},
		{"too long a chain", "SELECT " + series(100000, "%i", " + "), refused},
		{"too many aliases", "SELECT id a0, " + series(5000, "a%i + 1 AS a%j", ", ") + " FROM range(1)", refused},
		{"doubling aliases", "SELECT id a0, " + series(100, "a%i + a%i AS a%j", ", ") + " FROM range(1)", refused},
		{"doubling types", "WITH t0 AS (SELECT 0 s), " + series(60, "t%j AS (SELECT struct(s AS a, s AS b) s FROM t%i)", ", ") + " TABLE t60",
			refused},
		{"doubling stars", "WITH t0 AS (SELECT 0 n), " + series(60, "t%j AS (SELECT *, * FROM t%i)", ", ") + " TABLE t60", refused},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := admin.Try(c.sql)
			if err != nil {
				got = strings.SplitAfter(err.Error(), "]")[0]
			}
			if got != c.want {
				t.Errorf("got %.200s (%v), want %s", got, err, c.want)
			}
		})
	}
}
