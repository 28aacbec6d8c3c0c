package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tarn/tests/harness"
)

func init() {
	const reportedJob = `{"eventTime":"2025-01-01T00:00:00Z","producer":"p","job":{"namespace":"n","name":"j"}`
	maps.Copy(routeRules, map[string]routeRule{
		"getLineage":         {needs: seesTable, call: routeTableArg},
		"getLineageImpact":   {needs: seesTable, call: routeTableArg},
		"getLineageExposure": {needs: anyone, call: "?tag=pii"},
		"reportLineage":      {needs: "USE+SELECT+MODIFY", call: reportedJob + `,"outputs":[{"namespace":"unitycatalog://h","name":"c.s.t0"}]}`},
		"reportLineageBatch": {needs: anyone, call: "[" + reportedJob + "}]"},
	})
}

const lineageTables = `CREATE CATALOG c; CREATE SCHEMA c.s; USE c.s; GRANT USE CATALOG, USE SCHEMA ON CATALOG c TO ` + "`account users`" + `;
	CREATE TABLE people AS SELECT 1 AS id, 'ana@example.com' AS Email, 'eu' AS region, array(1) AS scores;
	CREATE TABLE orders AS SELECT 1 AS person, 5 AS amount;`

// expectCLI checks the first columns of what a command prints.
func expectCLI(t *testing.T, user *harness.User, columns int, command string, want ...string) {
	t.Helper()
	out, err := user.CLI(append(strings.Fields(command), "-o", "raw-csv")...)
	harness.Must(t, err)
	var got []string
	for _, line := range strings.Split(strings.TrimSpace(strings.ReplaceAll(out, "c.s.", "")), "\n")[1:] {
		cells := strings.Split(strings.NewReplacer(", ", "+", `"`, "").Replace(line), ",")
		got = append(got, strings.TrimSpace(strings.Join(cells[:columns], " ")))
	}
	if !slices.Equal(got, want) {
		t.Errorf("tarn %s:\ngot  %q\nwant %q", command, got, want)
	}
}

func TestColumnLineageFollowsValues(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	admin.SQL(lineageTables + `CREATE VOLUME v; CREATE VIEW everyone(who, mail) AS SELECT id, email FROM people;
		CREATE FUNCTION mail_of(n INT) RETURN (SELECT max(email) FROM people WHERE id = n);
		CREATE FUNCTION spent(n INT) RETURNS TABLE (total BIGINT) RETURN SELECT sum(amount) FROM orders WHERE person = n`)
	admin.Call(http.MethodPut, "/api/2.0/fs/files/Volumes/c/s/v/in.csv", strings.NewReader("k,w\n1,2\n"), nil)
	const pair = "CREATE TABLE @ (a INT, b STRING); "
	for i, c := range []struct{ script, want string }{
		{"CREATE TABLE @ AS SELECT region, sum(amount) AS a, count(*) AS n FROM people JOIN orders ON id = person GROUP BY 1",
			"orders.amount>a people.region>region"},
		{"CREATE TABLE @ AS WITH x AS (SELECT * FROM people) SELECT id AS a FROM x UNION SELECT amount FROM orders EXCEPT SELECT person FROM orders",
			"orders.amount>a people.id>a"},
		{"CREATE TABLE @ AS SELECT (SELECT max(amount) FROM orders WHERE person = id) AS a, EXISTS (SELECT * FROM orders) AS b FROM people",
			"orders.amount>a"},
		{"CREATE TABLE @ AS SELECT s AS a, transform(scores, x -> x + id) AS b FROM people LATERAL VIEW explode(scores) AS s",
			"people.id>b people.scores>a people.scores>b"},
		{"CREATE TABLE @ AS WITH RECURSIVE r(a, b) AS (SELECT id, 0 FROM people UNION ALL SELECT b, a FROM r WHERE b > a) SELECT b FROM r", "people.id>b"},
		{"CREATE TEMP VIEW tv AS SELECT mail FROM everyone; CREATE TABLE @ AS SELECT upper(mail) AS a FROM tv", "everyone.mail>a"},
		{"CREATE VIEW @(a, b) AS SELECT mail_of(person), total FROM orders, spent(1)", "mail_of.result>a orders.person>a spent.total>b"},
		{"CREATE FUNCTION @() RETURN (SELECT max(amount) FROM orders)", "orders.amount>result"},
		{"CREATE TABLE @ AS SELECT w AS a FROM read_files('/Volumes/c/s/v/in.csv', format => 'csv', header => true)", "/Volumes/c/s/v/in.csv.w>a"},
		{"CREATE TABLE @ CLONE orders", "orders.amount>amount orders.person>person"},
		{"CREATE TABLE @ AS SELECT amount AS a FROM orders VERSION AS OF 0", "orders.amount>a"},
		{pair + "ALTER TABLE @ ADD CONSTRAINT k CHECK (b <> ''); INSERT INTO @ (b, a) SELECT email, id FROM people", "people.Email>b people.id>a"},
		{pair + "INSERT INTO @ VALUES (1, ''); UPDATE @ SET b = a WHERE b = ''", "@.a>b"},
		{pair + "MERGE INTO @ USING people ON a = id WHEN MATCHED THEN UPDATE SET b = region WHEN NOT MATCHED AND scores[0] > 0 THEN INSERT (b) VALUES (email)",
			"people.Email>b people.region>b"},
		{pair + "INSERT INTO @ REPLACE WHERE a > 0 SELECT id, region FROM people", "people.id>a people.region>b"},
	} {
		name := "t" + strconv.Itoa(i)
		admin.SQL("USE c.s; " + strings.ReplaceAll(c.script, "@", name))
		admin.Expect(`SELECT array_join(array_sort(collect_list(concat(coalesce(source_table_name, source_path), '.', source_column_name, '>',
			target_column_name))), ' ') FROM system.access.column_lineage WHERE target_table_name = '`+name+`'`, strings.ReplaceAll(c.want, "@", name))
	}
	admin.Fails("INSERT INTO c.s.orders SELECT id, id / 0 FROM c.s.people", "DIVIDE_BY_ZERO")
	admin.SQL("SELECT who FROM (SELECT * FROM c.s.everyone); SELECT count(*) FROM c.s.t0 WHERE a > 0; DELETE FROM c.s.orders WHERE amount > 0")
	admin.Expect("SELECT count(*), count(source_type) FROM system.access.table_lineage WHERE target_table_name = 'orders'", "2 | 0")
	admin.Expect(`SELECT source_table_name, source_type, source_column_name FROM system.access.column_lineage JOIN system.query.history USING (statement_id)
		WHERE target_type IS NULL AND source_table_catalog = 'c' ORDER BY 1`, "everyone | VIEW | who\nt0 | TABLE | a")
}

func TestTheGraphFollowsChangesAndHidesTheUnseen(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	ana := admin.NewUser("ana")
	admin.SQL(lineageTables + `CREATE TABLE staged AS SELECT id, email FROM people;
		CREATE TABLE clean TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS SELECT id, lower(email) AS mail FROM staged;
		CREATE VIEW contacts AS SELECT mail AS address FROM clean; CREATE VIEW letters AS SELECT address FROM contacts;
		CREATE VIEW counted AS SELECT count(*) AS n FROM (SELECT * FROM people) WHERE email <> ''; CREATE VIEW total AS SELECT n FROM counted;
		CREATE VIEW ids AS SELECT id FROM (SELECT * FROM people); CREATE SHARE partners; ALTER SHARE partners ADD VIEW c.s.letters;
		GRANT SELECT ON people TO ana; GRANT SELECT ON clean TO ana; GRANT SELECT ON contacts TO ana;
		ALTER TABLE people ALTER COLUMN email SET TAGS ('pii' = 'email')`)
	expectCLI(t, admin, 2, "lineage upstream c.s.letters --depth 2", "clean contacts", "contacts letters")
	expectCLI(t, admin, 2, "lineage upstream c.s.contacts.address", "people.Email staged.email", "staged.email clean.mail", "clean.mail contacts.address")
	expectCLI(t, ana, 2, "lineage upstream c.s.contacts", "clean contacts")
	expectCLI(t, ana, 2, "lineage downstream c.s.people")
	expectCLI(t, ana, 4, "lineage exposure pii")
	expectCLI(t, admin, 4, "lineage impact c.s.people.email",
		"counted VIEW fails at once people", "staged TABLE its next load fails people", "total VIEW fails at once counted")

	admin.SQL(`USE c.s; DROP TABLE staged; ALTER TABLE people RENAME TO persons; CREATE OR REPLACE VIEW contacts AS SELECT mail AS address FROM clean;
		CREATE TABLE copied AS SELECT mail FROM clean; CREATE FUNCTION hide(s STRING) RETURN '*'; ALTER TABLE copied ALTER COLUMN mail SET MASK hide;
		ALTER TABLE clean RENAME COLUMN mail TO contact`)
	expectCLI(t, ana, 2, "lineage downstream c.s.persons.email", "persons.Email clean.contact")
	expectCLI(t, ana, 4, "lineage exposure pii=email", "clean.contact TABLE persons.Email (unknown to you)")
	expectCLI(t, admin, 4, "lineage exposure pii", "clean.contact TABLE persons.Email admin+ana")
	expectCLI(t, admin, 1, "lineage exposure pii=phone")
	expectCLI(t, admin, 3, "lineage impact c.s.contacts", "letters VIEW fails at once", "partners SHARE recipients lose it")
	expectCLI(t, admin, 4, "lineage impact c.s.copied.mail", "copied TABLE refuses the drop mask of mail")

	admin.SQL("USE c.s; ALTER TABLE clean DROP COLUMN contact; ALTER TABLE clean ADD COLUMN contact STRING; ALTER VIEW letters AS SELECT 'x' AS address")
	expectCLI(t, admin, 2, "lineage upstream c.s.clean.contact")
	expectCLI(t, admin, 2, "lineage upstream c.s.copied.mail", "persons.Email copied.mail")
	expectCLI(t, admin, 2, "lineage upstream c.s.letters")
	ana.Refused("GET", "/api/tarn/v1/lineage?full_name=c.s.copied", nil, http.StatusNotFound, "TABLE_OR_VIEW_NOT_FOUND")
	ana.Refused("GET", "/api/tarn/v1/lineage?full_name=c.s.clean&column=mail", nil, http.StatusBadRequest, "UNRESOLVED_COLUMN")
}

func TestExposureAndImpactSurviveRewrites(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	admin.NewUser("ana")
	admin.SQL(lineageTables + `ALTER TABLE people ALTER COLUMN email SET TAGS ('pii'); CREATE FUNCTION hide(s STRING) RETURN '*';
		CREATE TABLE d TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS SELECT id, email FROM people; GRANT SELECT ON d TO ana`)
	for _, c := range []struct{ script, want string }{
		{"ALTER TABLE d RENAME COLUMN email TO mail; ALTER TABLE d DROP COLUMN mail; RESTORE TABLE d TO VERSION AS OF 0", "d.email TABLE people.Email admin+ana"},
		{"CREATE OR REPLACE TABLE d AS SELECT email AS contact FROM d", "d.contact TABLE people.Email admin+ana"},
		{`ALTER TABLE d ALTER COLUMN contact SET TAGS ('hidden'); CREATE VIEW stars AS SELECT hide('x') AS star;
			CREATE POLICY p ON TABLE d COLUMN MASK hide TO admin FOR TABLES MATCH COLUMNS hasTag('hidden') AS h ON COLUMN h`, "d.contact TABLE people.Email ana"},
	} {
		admin.SQL("USE c.s; " + c.script)
		expectCLI(t, admin, 4, "lineage exposure pii", c.want)
	}
	expectCLI(t, admin, 3, "lineage impact function c.s.hide", "stars VIEW fails at once", "d TABLE fails at once")
}

// Each column holds a bit for every first column that it is derived from, so the data itself is the model.
func TestExposureIsWhereTheValuesWent(t *testing.T) {
	t.Parallel()
	admin, random := harness.Serve(t).Admin, rand.New(rand.NewPCG(8, 1))
	admin.SQL(`CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t0 AS SELECT 1 AS a, 2 AS b, 4 AS c;
		ALTER TABLE c.s.t0 ALTER COLUMN a SET TAGS ('pii')`)
	column := func(of string) string { return of + "." + string(rune('a'+random.IntN(3))) }
	var want []string
	for n := 1; n <= 16; n++ {
		table := func() string { return "c.s.t" + strconv.Itoa(random.IntN(n)) }
		value := func() string {
			return []string{
				column("x"), "0", column("x") + " | " + column("y"), "aggregate(array(" + column("x") + "), 0, (all, one) -> all | one)",
				"(SELECT max(" + column("z") + ") FROM " + table() + " z WHERE " + column("z") + " >= 0)", "named_struct('f', " + column("y") + ").f",
			}[random.IntN(6)]
		}
		admin.SQL(fmt.Sprintf("CREATE %s c.s.t%d AS WITH x AS (SELECT * FROM %s) SELECT %s AS a, %s AS b, %s AS c FROM x JOIN %s y ON %s + %s >= 0",
			[]string{"TABLE", "VIEW"}[random.IntN(2)], n, table(), value(), value(), value(), table(), column("x"), column("y")))
		name := "t" + strconv.Itoa(n)
		for i, bit := range strings.Split(admin.SQL("SELECT a & 1, b & 1, c & 1 FROM c.s."+name), " | ") {
			if bit == "1" {
				want = append(want, name+"."+string(rune('a'+i)))
			}
		}
	}
	if slices.Sort(want); len(want) < 5 {
		t.Fatalf("the seed exposes only %q", want)
	}
	expectCLI(t, admin, 1, "lineage exposure pii", want...)
}

func TestClassifySuggestsAndAppliesTags(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	ana := admin.NewUser("ana")
	admin.SQL(lineageTables + "CREATE TABLE `it's` AS SELECT 4111111111111111 AS pan, '+44 20 7946 0958' AS `re'ach`;" +
		"CREATE FUNCTION hide(s STRING) RETURN '*'; ALTER TABLE people ALTER COLUMN email SET MASK hide; GRANT SELECT ON SCHEMA s TO ana")
	expectCLI(t, ana, 5, "classify c", "it's pan pii=card 1 of 1 suggested", "it's re'ach pii=phone 1 of 1 suggested")
	if _, err := ana.CLI("classify", "c.s", "--apply"); err == nil || !strings.Contains(err.Error(), "lacks APPLY TAG") {
		t.Errorf("applying without the right: %v", err)
	}
	const tags = "SELECT column_name, tag_value FROM c.information_schema.column_tags ORDER BY 1"
	admin.SQL("ALTER TABLE c.s.`it's` ALTER COLUMN pan SET TAGS ('pii' = 'test')")
	admin.Expect(tags, "pan | test")
	expectCLI(t, admin, 5, "classify c.s.it's --apply", "it's pan pii=card 1 of 1 has the key already", "it's re'ach pii=phone 1 of 1 applied")
	admin.Expect(tags, "pan | test\nre'ach | phone")
}
