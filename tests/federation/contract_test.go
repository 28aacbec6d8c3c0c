//go:build stores

package federation_test

import (
	"strings"
	"testing"

	"tarn/internal/client"
	"tarn/tests/harness"
)

const hide = "CREATE CATALOG home; CREATE SCHEMA home.s; CREATE FUNCTION home.s.hide(v STRING) RETURN '***';" +
	"CREATE FUNCTION home.s.north(r STRING) RETURN r = 'north'"

// people makes a table whose column ssn holds what masks must hide.
func (s *source) people(name string) { s.peopleBy(name, "id") }

func (s *source) peopleBy(name, key string) {
	s.exec("CREATE TABLE $s." + name + s.types.Replace(" ("+key+" INT, ssn STRING, region STRING)") + s.using)
	s.exec("INSERT INTO $s." + name + " VALUES (1, 'secret1', 'north'), (2, 'secret2', 'south'), (3, 'secret3', 'north')")
}

// TestContract is what every connector promises.
func TestContract(t *testing.T) {
	onEach(t, func(_ *testing.T, admin *harness.User, s *source) {
		admin.SQL(hide)
		ana := admin.NewUser("ana")
		for _, part := range []func(admin, ana *harness.User, s *source){readsValues, followsTheSource, isReadOnly, isGoverned, keepsMasks} {
			part(admin, ana, s)
		}
		admin.Fails("DROP CONNECTION "+s.catalog, "[CONNECTION_IN_USE]")
		admin.SQL("DROP CATALOG " + s.catalog + "; DROP CONNECTION " + s.catalog)
		s.exec("INSERT INTO $s.people VALUES (4, 'still', 'there')")
	}, databaseConnectors, providerConnectors)
}

func readsValues(admin, _ *harness.User, s *source) {
	s.exec("CREATE TABLE $s.kinds" + s.types.Replace(" (b BOOLEAN, i INT, l BIGINT, d DOUBLE, m DECIMAL(12,3), s STRING, day DATE, moment TIMESTAMP_NTZ)") + s.using)
	s.exec(`INSERT INTO $s.kinds VALUES (true, -2147483648, 9223372036854775807, 0.1, -123456789.012, 'żółw 🐢', DATE '1969-12-31', ` +
		`CAST('2024-02-29 23:59:59.123456' AS ` + s.types.Replace("TIMESTAMP_NTZ") + `)), (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`)
	admin.Expect(s.here("SELECT * FROM $s.kinds ORDER BY i"), "NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL\n"+
		"true | -2147483648 | 9223372036854775807 | 0.1 | -123456789.012 | żółw 🐢 | 1969-12-31 | 2024-02-29T23:59:59.123456")
	admin.Expect(s.here("SELECT count(*), count(s), max(m) FROM $s.kinds"), "2 | 1 | -123456789.012")
	admin.Expect("SELECT array_join(collect_list(full_data_type), ' ') FROM (SELECT * FROM "+s.catalog+".information_schema.columns "+
		"WHERE table_schema = '"+s.schema+"' ORDER BY ordinal_position)", "boolean int bigint double decimal(12,3) string date timestamp_ntz")
}

func followsTheSource(admin, _ *harness.User, s *source) {
	admin.Fails(s.here("SELECT * FROM $s.late"), "[TABLE_OR_VIEW_NOT_FOUND]")
	s.exec("CREATE TABLE $s.late (n INT)" + s.using)
	admin.Expect(s.here("SHOW TABLES IN $s"), s.schema+" | kinds | false\n"+s.schema+" | late | false")
	admin.Expect(s.here("SELECT * FROM $s.late"), "")
	s.exec("ALTER TABLE $s.late ADD COLUMN k INT")
	s.exec("INSERT INTO $s.late VALUES (1, 2)")
	admin.Expect(s.here("SELECT * FROM $s.LATE"), "1 | 2")
	var table struct {
		TableType string `json:"table_type"`
		Columns   []struct{ Name string }
	}
	if admin.Call("GET", client.Unity+s.here("/tables/$s.late"), nil, &table); table.TableType != "FOREIGN" || len(table.Columns) != 2 {
		s.t.Errorf("over REST, the table is %+v", table)
	}
	s.exec("DROP TABLE $s.late")
	admin.Fails(s.here("SELECT * FROM $s.late"), "[TABLE_OR_VIEW_NOT_FOUND]")
	admin.Expect("SHOW SCHEMAS IN "+s.catalog+" LIKE '"+s.schema+"'", s.schema)
}

func isReadOnly(admin, _ *harness.User, s *source) {
	for _, statement := range []string{
		"INSERT INTO $s.kinds (i) VALUES (1)", "UPDATE $s.kinds SET i = 1", "DELETE FROM $s.kinds", "TRUNCATE TABLE $s.kinds", "DROP TABLE $s.kinds",
		"OPTIMIZE $s.kinds", "VACUUM $s.kinds", "ALTER TABLE $s.kinds ADD COLUMN x INT", "ALTER TABLE $s.kinds RENAME TO other", "DROP SCHEMA $s CASCADE",
		"COMMENT ON TABLE $s.kinds IS 'x'", "CREATE TABLE $s.mine (n INT)", "CREATE OR REPLACE TABLE $s.kinds (n INT)", "CREATE VIEW $s.v AS SELECT 1",
		"CREATE SCHEMA " + s.catalog + ".mine", "ALTER TABLE $s.kinds SET TBLPROPERTIES ('a' = 'b')",
	} {
		admin.Fails(s.here(statement), "[FOREIGN_OBJECT_READ_ONLY]")
	}
	for _, statement := range []string{"SELECT * FROM $s.kinds VERSION AS OF 0", "DESCRIBE HISTORY $s.kinds"} {
		admin.Fails(s.here(statement), "has a history")
	}
	admin.Fails(s.here("DESCRIBE DETAIL $s.kinds"), "[DELTA_ONLY_OPERATION]")
}

func isGoverned(admin, ana *harness.User, s *source) {
	s.people("people")
	admin.SQL(s.here("GRANT USE CATALOG, USE SCHEMA ON CATALOG " + s.catalog + " TO ana"))
	ana.Fails(s.here("SELECT * FROM $s.people"), "[TABLE_OR_VIEW_NOT_FOUND]")
	ana.Expect(s.here("SHOW TABLES IN $s"), "")
	admin.SQL(s.here("GRANT SELECT ON TABLE $s.people TO ana; ALTER TABLE $s.people ALTER COLUMN ssn SET MASK home.s.hide;" +
		"ALTER TABLE $s.people SET ROW FILTER home.s.north ON (region); ALTER TABLE $s.people ALTER COLUMN ssn SET TAGS ('pii' = 'ssn')"))
	ana.Expect(s.here("SELECT * FROM $s.people ORDER BY id"), "1 | *** | north\n3 | *** | north")
	ana.Expect(s.here("SELECT count(*) FROM $s.people WHERE ssn = 'secret1'"), "0")
	ana.Expect(s.here("SELECT count(*) FROM $s.people WHERE ssn = '***'"), "2")
	ana.Expect(s.here("SELECT max(ssn), count(DISTINCT ssn), sum(id) FROM $s.people"), "*** | 1 | 4")
	ana.Expect(s.here("SELECT id FROM $s.people ORDER BY ssn DESC, id LIMIT 2"), "1\n3")
	ana.Expect(s.here("SELECT id FROM $s.people ORDER BY id LIMIT 2"), "1\n3")
	ana.Expect(s.here("SELECT id FROM $s.people WHERE 1 / (id - 2) > 0"), "3")
	if plan := ana.SQL(s.here("EXPLAIN SELECT count(*) FROM $s.people")); strings.Contains(plan, "north") || strings.Contains(plan, "pushed") {
		s.t.Errorf("the plan shows what the row filter does:\n%s", plan)
	}
	ana.Fails("DESCRIBE CONNECTION "+s.catalog, "[CONNECTION_NOT_FOUND]")
	admin.Expect("SELECT column_name, tag_value FROM "+s.catalog+".information_schema.column_tags", "ssn | ssn")
	admin.Expect(s.here("SELECT count(*) > 0 FROM system.access.audit WHERE user_identity.email = 'ana' AND action_name = 'getTable' "+
		"AND request_params['full_name_arg'] = '$s.people' AND response.status_code = 200"), "true")
	admin.SQL(s.here("CREATE VIEW home.s.v AS SELECT id, ssn FROM $s.people; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG home TO ana;" +
		"REVOKE SELECT ON TABLE $s.people FROM ana"))
	ana.Fails(s.here("SELECT * FROM $s.people"), "[TABLE_OR_VIEW_NOT_FOUND]")
	ana.Expect("SELECT * FROM home.s.v WHERE id < 3", "1 | ***")
}

// keepsMasks has the source do, to a masked table, all that could lose the mask. The table may close, but never opens.
func keepsMasks(admin, ana *harness.User, s *source) {
	admin.SQL(s.here("GRANT SELECT ON CATALOG " + s.catalog + " TO ana; CREATE POLICY pii ON SCHEMA $s COLUMN MASK home.s.hide TO ana FOR TABLES " +
		"MATCH COLUMNS has_tag('pii') AS c ON COLUMN c"))
	changes := []struct{ statements, read string }{
		{"ALTER TABLE $s.$t RENAME COLUMN ssn TO tax", "$t"},
		{"ALTER TABLE $s.$t RENAME COLUMN ssn TO tax; ALTER TABLE $s.$t ADD COLUMN ssn STRING", "$t"},
		{"ALTER TABLE $s.$t RENAME COLUMN ssn TO x; ALTER TABLE $s.$t RENAME COLUMN region TO ssn; ALTER TABLE $s.$t RENAME COLUMN x TO region", "$t"},
		{"ALTER TABLE $s.$t RENAME TO $r", "$t_moved"},
		{"ALTER TABLE $s.$t RENAME COLUMN ssn TO tax; ALTER TABLE $s.$t RENAME TO $r", "$t_moved"},
		{"ALTER TABLE $s.$t RENAME TO $r; recreate", "$t_moved"},
		{"DROP TABLE $s.$t; look; recreate", "$t"},
	}
	for i, change := range changes {
		for j, protect := range []string{"SET MASK home.s.hide", "SET TAGS ('pii' = 'yes')"} {
			name := "t" + string(rune('a'+i)) + string(rune('a'+j))
			spell := strings.NewReplacer("$t", name, "$r", s.renamed(name+"_moved"))
			s.peopleBy(name, name) // so that it is like no other
			admin.SQL(s.here("ALTER TABLE $s." + name + " ALTER COLUMN ssn " + protect))
			for statement := range strings.SplitSeq(change.statements, "; ") {
				switch statement {
				case "recreate":
					s.peopleBy(name, name)
				case "look":
					ana.Fails(s.here("SELECT * FROM $s."+name), "[TABLE_OR_VIEW_NOT_FOUND]")
				default:
					s.exec(s.types.Replace(spell.Replace(statement)))
				}
			}
			rows, err := ana.Try(s.here(spell.Replace("SELECT * FROM $s." + change.read)))
			if closed := err != nil && strings.Contains(err.Error(), "[POLICY_COLUMN_MISSING]"); !closed && (!strings.Contains(rows, "***") || strings.Contains(rows, "secret")) {
				s.t.Errorf("after %s and %s: %q, %v", protect, change.statements, rows, err)
			}
			s.exec(spell.Replace("DROP TABLE $s." + change.read))
			admin.SQL(s.here("SHOW TABLES IN $s"))
		}
	}
	s.peopleBy("unrelated", "n")
	ana.Expect(s.here("SELECT ssn FROM $s.unrelated WHERE n = 1"), "secret1")
}

// renamed is a table's new name as the source's RENAME TO takes it.
func (s *source) renamed(name string) string {
	if s.catalog == "postgresql" || s.catalog == "redshift" {
		return name
	}
	return "$s." + name
}

func TestOneQueryJoinsPostgresMySQLAndDeltaUnderAMask(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	ana, pg, my := admin.NewUser("ana"), attachPostgres(t, admin), attachMySQL(t, admin)
	pg.people("people")
	my.exec("CREATE TABLE $s.orders (person INT, item INT, total DECIMAL(9,2)); INSERT INTO $s.orders VALUES (1, 7, 10.50), (1, 8, 2), (2, 7, 4), (9, 7, 1)")
	admin.SQL(hide + pg.here("; CREATE TABLE home.s.items AS VALUES (7, 'tea'), (8, 'jam') AS t(item, name); ALTER TABLE $s.people ALTER COLUMN ssn SET MASK home.s.hide"))
	for _, name := range []string{"home", pg.catalog, my.catalog} {
		admin.SQL("GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG " + name + " TO ana")
	}
	ana.Expect("SELECT p.id, p.ssn, i.name, sum(o.total) FROM home.s.items i JOIN "+my.here("$s.orders")+" o USING (item) JOIN "+pg.here("$s.people")+
		" p ON p.id = o.person GROUP BY ALL ORDER BY ALL", "1 | *** | jam | 2.00\n1 | *** | tea | 10.50\n2 | *** | tea | 4.00")
}

func TestForeignTablesServeWritesAndPolicies(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	ana, s := admin.NewUser("ana"), attachPostgres(t, admin)
	s.people("people")
	s.exec("CREATE TABLE $s.allowed AS SELECT n FROM generate_series(1, 30000) n; CREATE TABLE $s.few AS SELECT 2 AS n")
	admin.Expect(hide+s.here("; CREATE TABLE home.s.t AS SELECT id, region FROM $s.people WHERE id < 3; UPDATE home.s.t SET region = 'x';"+
		"MERGE INTO home.s.t t USING $s.people p ON t.id = p.id WHEN MATCHED AND p.id > 1 THEN UPDATE SET region = p.ssn WHEN NOT MATCHED THEN INSERT (id) VALUES (p.id);"+
		"DELETE FROM home.s.t WHERE id IN (SELECT min(id) FROM $s.people); SELECT * FROM home.s.t ORDER BY id"), "2 | secret2\n3 | NULL")
	admin.Expect(`SELECT DISTINCT source_table_name, source_column_name FROM system.access.column_lineage
		WHERE target_table_full_name = 'home.s.t' AND target_column_name = 'region' ORDER BY 2`, "people | region\npeople | ssn")
	admin.SQL("CREATE TABLE home.s.big AS SELECT int(id) AS id FROM range(40000)")
	for mapping, want := range map[string]string{"allowed": "30000", "few": "1"} {
		admin.Expect(s.here("CREATE FUNCTION home.s."+mapping+"(i INT) RETURN i IN (SELECT n FROM $s."+mapping+");"+
			"ALTER TABLE home.s.big SET ROW FILTER home.s."+mapping+" ON (id); SELECT count(*) FROM home.s.big"), want)
	}

	admin.SQL(s.here("ALTER TABLE $s.people ALTER COLUMN ssn SET TAGS ('pii' = 'yes'); GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG postgresql TO ana;" +
		"CREATE POLICY pii ON SCHEMA $s COLUMN MASK home.s.hide TO ana FOR TABLES MATCH COLUMNS has_tag('pii') AS c ON COLUMN c"))
	s.exec("ALTER SCHEMA $s RENAME TO $s_moved")
	s.schema += "_moved"
	ana.Expect(s.here("SELECT DISTINCT ssn FROM $s.people"), "***")
	s.exec("ALTER TABLE $s.people DROP ssn")
	ana.Fails(s.here("SELECT id FROM $s.people"), "[POLICY_COLUMN_MISSING]")
	admin.SQL(s.here("ALTER TABLE $s.people ALTER COLUMN ssn UNSET TAGS ('pii')"))
	ana.Expect(s.here("SELECT count(*) FROM $s.people"), "3")
	admin.Expect("ALTER CATALOG postgresql OWNER TO ana; SELECT DISTINCT table_owner FROM system.information_schema.tables WHERE table_type = 'FOREIGN'", "ana")
}
