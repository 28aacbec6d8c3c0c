//go:build stores

package federation_test

import (
	"strings"
	"testing"

	"tarn/tests/harness"
)

// checkTypes takes lines of a source's type, a value in it, and Tarn's type and value, or the class of its error.
func checkTypes(admin *harness.User, s *source, lines string) {
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		cells := strings.SplitN(strings.TrimSpace(line), " | ", 3)
		s.exec("DROP TABLE IF EXISTS $s.t; CREATE TABLE $s.t (id int, v " + cells[0] + "); INSERT INTO $s.t VALUES (1, " + cells[1] + "), (2, NULL)")
		if query := s.here("SELECT typeof(v), v FROM $s.t WHERE id = 1"); strings.HasPrefix(cells[2], "[") {
			admin.Fails(query, cells[2])
			admin.Fails(query, "column v ")
		} else {
			admin.Expect(query, cells[2])
			admin.Expect(s.here("SELECT id FROM $s.t WHERE v IS NULL"), "2")
		}
		admin.Expect(s.here("SELECT sum(id + 1) FROM (SELECT * FROM $s.t)"), "5")
	}
}

func TestPostgresTypes(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	s := attachPostgres(t, admin)
	s.exec("CREATE DOMAIN $s.price AS numeric(5,2); CREATE TYPE $s.pair AS (a int, b int)")
	checkTypes(admin, s, `
		smallint | -32768 | smallint | -32768
		real | 1.2345678 | float | 1.2345678
		float8 | 'NaN' | double | NaN
		numeric(38,0) | 99999999999999999999999999999999999999 | decimal(38,0) | 99999999999999999999999999999999999999
		numeric(38,38) | -0.00000000000000000000000000000000000001 | decimal(38,38) | -0.00000000000000000000000000000000000001
		numeric(9,1) | 10000000 | decimal(9,1) | 10000000.0
		numeric | 2.0 / 3 | decimal(38,18) | 0.666666666666666667
		numeric | -0.0000000000000000004 | decimal(38,18) | 0.000000000000000000
		numeric(5,-2) | 12345 | decimal(38,18) | 12300.000000000000000000
		numeric | 1e20 | [FOREIGN_VALUE_OUT_OF_RANGE]
		numeric | 99999999999999999999.9999999999999999995 | [FOREIGN_VALUE_OUT_OF_RANGE]
		numeric(4,1) | 'NaN' | [FOREIGN_VALUE_OUT_OF_RANGE]
		$s.price | 1.5 | decimal(5,2) | 1.50
		char(5) | 'ab' | string | ab
		bytea | '\x00ff' | binary | AP8=
		uuid | 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11' | string | a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11
		jsonb | '{"a":[1]}' | string | {"a": [1]}
		time | '01:02:03' | string | 01:02:03
		date | '0001-01-01' | date | 0001-01-01
		date | 'infinity' | [FOREIGN_VALUE_OUT_OF_RANGE]
		timestamptz | '2024-01-01 05:30:00.000001' | timestamp | 2024-01-01T00:00:00.000001Z
		timestamp | '-infinity' | [FOREIGN_VALUE_OUT_OF_RANGE]
		int[] | '{1,NULL,3}' | array<int> | ["1",null,"3"]
		text[] | '{}' | array<string> | []
		uuid[] | '{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}' | array<string> | ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]
		int[] | '{{1},{2}}' | [FOREIGN_VALUE_OUT_OF_RANGE]
		point | '(1,2)' | [UNSUPPORTED_DATA_TYPE]
		$s.pair | '(1,2)' | [UNSUPPORTED_DATA_TYPE]
		int4range | '[1,2)' | [UNSUPPORTED_DATA_TYPE]`)

	s.exec(`CREATE TABLE $s."Odd""Name" ("a b""?" int, secret text, place point); INSERT INTO $s."Odd""Name" VALUES (1, 'x', '(1,2)');
		CREATE TABLE $s."with space" (n int); CREATE TABLE $s.twins (a int, "A" int); CREATE VIEW $s.failing AS SELECT secret::int AS n FROM $s."Odd""Name"`)
	admin.SQL(hide + s.here("; ALTER TABLE $s.`odd\"name` ALTER COLUMN secret SET MASK home.s.hide"))
	admin.Expect(s.here("SELECT `a b\"?`, secret FROM $s.`odd\"name`"), "1 | ***")
	s.exec(`ALTER TABLE $s."Odd""Name" DROP secret CASCADE, ADD secret bigint DEFAULT 42; CREATE VIEW $s.failing AS SELECT ('x' || secret)::int AS n FROM $s."Odd""Name"`)
	admin.Fails(s.here("SELECT secret FROM $s.`odd\"name`"), "[CAST_INVALID_INPUT]") // the mask's text is no BIGINT
	admin.Fails(s.here("SELECT * FROM $s.failing"), "failed with SQLSTATE 22P02. Its own log")
	admin.Expect("SELECT table_name FROM postgresql.information_schema.tables WHERE table_schema = '"+s.schema+"' ORDER BY 1", "failing\nodd\"name\nt\ntwins")
}

func TestMySQLTypes(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	checkTypes(admin, attachMySQL(t, admin), `
		tinyint | -128 | tinyint | -128
		tinyint(1) | 2 | boolean | true
		tinyint unsigned | 255 | smallint | 255
		mediumint | -8388608 | int | -8388608
		bigint unsigned | 18446744073709551615 | decimal(20,0) | 18446744073709551615
		bigint unsigned | 5 | decimal(20,0) | 5
		float | 1.2345678 | float | 1.2345678
		decimal(65,30) | 0.6666666666666666666 | decimal(38,18) | 0.666666666666666667
		decimal(65,0) | 1e50 | [FOREIGN_VALUE_OUT_OF_RANGE]
		bit(1) | 1 | boolean | true
		bit(9) | 255 | binary | AP8=
		varbinary(4) | X'00ff' | binary | AP8=
		varchar(4) CHARACTER SET latin1 | 'é€' | string | é€
		json | '{"a": 1}' | string | {"a": 1}
		set('a','b') | 'b,a' | string | a,b
		year | 1970 | smallint | 1970
		time(3) | '-838:59:58.5' | string | -838:59:58.500
		date | '0000-00-00' | [FOREIGN_VALUE_OUT_OF_RANGE]
		datetime(2) | '1000-01-01 00:00:00.25' | timestamp_ntz | 1000-01-01T00:00:00.250000
		timestamp NULL | '2024-01-01 05:30:00' | timestamp | 2024-01-01T00:00:00.000000Z
		point | point(1, 2) | [UNSUPPORTED_DATA_TYPE]`)
}
