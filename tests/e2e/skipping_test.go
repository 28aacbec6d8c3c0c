package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"tarn/tests/harness"
)

var skippingColumns = []struct {
	name, typeText string
	values         []string
}{
	{"i", "INT", []string{"-1", "0", "7", "2147483647"}},
	{"d", "DECIMAL(38,2)", []string{"-0.01", "7", "123456789012345678901234567890.01", "123456789012345678901234567890.02"}},
	{"f", "FLOAT", []string{"0.1F", "-0.0F", "0F", "CAST('NaN' AS FLOAT)", "CAST('-inf' AS FLOAT)"}},
	{"s", "STRING", []string{"'a'", "'a '", "'é'", "'B'", "'" + strings.Repeat("z", 200) + "'"}},
	{"day", "DATE", []string{"DATE'0001-01-01'", "DATE'2024-02-29'", "DATE'+10000-01-01'"}},
	{"at", "TIMESTAMP", []string{"TIMESTAMP'1969-12-31 23:59:59.9995'", "TIMESTAMP'2024-01-01 00:00:00'", "TIMESTAMP'2024-01-01 00:00:00.000001'"}},
	{"b", "BOOLEAN", []string{"true", "false"}},
}

func TestSkippingChangesNoResult(t *testing.T) {
	t.Parallel()
	server, random := harness.Serve(t), rand.New(rand.NewPCG(3, 4))
	value := func(column int) string {
		values := skippingColumns[column].values
		return append(values[:len(values):len(values)], "NULL")[random.IntN(len(values)+1)]
	}
	var columns, names []string
	for _, column := range skippingColumns {
		columns, names = append(columns, column.name+" "+column.typeText), append(names, column.name)
	}
	server.Admin.SQL(fmt.Sprintf("CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.plain (id INT, %s)", strings.Join(columns, ", ")))
	for file := range 10 {
		var rows []string
		for row := range 1 + file%2 {
			values := []string{fmt.Sprint(2*file + row)}
			for column := range skippingColumns {
				values = append(values, value(column))
			}
			rows = append(rows, "("+strings.Join(values, ", ")+")")
		}
		server.Admin.SQL("INSERT INTO c.s.plain VALUES " + strings.Join(rows, ", "))
	}
	server.Admin.SQL("CREATE TABLE c.s.parted PARTITIONED BY (" + strings.Join(names, ", ") + ") AS SELECT * FROM c.s.plain")
	server.Admin.Expect("SELECT * FROM c.s.plain EXCEPT ALL SELECT * FROM c.s.parted", "")
	// Without bounds, only the partitions can tell.
	const unbounded = " TBLPROPERTIES ('write.metadata.metrics.default' = 'none')"
	tables := []string{"c.s.plain", "c.s.parted"}
	for i, layout := range []string{
		"(id)", "(" + strings.Join(names, ", ") + ")" + unbounded,
		"(bucket(3, i), bucket(3, d), bucket(3, s), bucket(3, day), bucket(3, at))" + unbounded,
		"(truncate(4, i), truncate(50, d), truncate(1, s), year(day), hour(at))" + unbounded, "(day(day), month(at))" + unbounded,
	} {
		tables = append(tables, fmt.Sprint("c.s.iceberg", i))
		server.Admin.SQL(fmt.Sprintf("CREATE TABLE c.s.iceberg%d USING ICEBERG PARTITIONED BY %s AS SELECT * FROM c.s.plain", i, layout))
		server.Admin.Expect(fmt.Sprint("SELECT * FROM c.s.plain EXCEPT ALL SELECT * FROM c.s.iceberg", i), "")
	}

	var condition func(depth int) string
	condition = func(depth int) string {
		column := random.IntN(len(names))
		name, operator := "t."+names[column], []string{"=", "<>", "<", "<=", ">", ">="}[random.IntN(6)]
		switch random.IntN(5 + 4*depth) {
		case 0:
			return name + " IS NULL"
		case 1:
			return fmt.Sprintf("%s IN (%s, %s)", name, value(column), value(column))
		case 2:
			return value(column) + operator + " " + name
		case 3:
			return []string{"t.i ", "t.d ", "t.f "}[column%3] + operator + []string{" 0.1", " 7L", " 0.1D"}[random.IntN(3)]
		case 4:
			return name + operator + " " + value(column)
		case 5, 6:
			return "NOT (" + condition(depth-1) + ")"
		}
		return "(" + condition(depth-1) + []string{" AND ", " OR "}[random.IntN(2)] + condition(depth-1) + ")"
	}
	shapes := []string{
		"$T t WHERE $C", "$T t WHERE $C", "range(22) r LEFT JOIN $T t ON r.id = t.id WHERE $C", "$T t LEFT JOIN range(22) r ON r.id = t.id AND $C",
		"(SELECT * FROM $T ORDER BY id LIMIT 9) t WHERE $C", "(SELECT *, row_number() OVER (ORDER BY id) AS k FROM $T) t WHERE k < 9 AND $C",
		"(SELECT * FROM $T EXCEPT SELECT * FROM $T WHERE id > 5) t WHERE $C", "range(22) r FULL JOIN $T t ON r.id = t.id AND $C",
	}
	for range 8 {
		var skipping, whole []string
		for i := range 28 {
			query := fmt.Sprintf("SELECT %d, count(*), sum(t.id) FROM %s", i, shapes[random.IntN(len(shapes))])
			query, filter := strings.ReplaceAll(query, "$T", tables[i%len(tables)]), condition(2)
			skipping = append(skipping, strings.ReplaceAll(query, "$C", filter))
			whole = append(whole, strings.ReplaceAll(query, "$C", "coalesce("+filter+", false)")) // which no statistics can judge
		}
		sorted := func(queries []string) string { return strings.Join(queries, " UNION ALL ") + " ORDER BY 1" }
		server.Admin.Expect(sorted(skipping), server.Admin.SQL(sorted(whole)))
	}
}

func TestSkippedFilesAreNotOpened(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	server.Admin.SQL(`CREATE CATALOG c; CREATE SCHEMA c.s; USE c.s;
		CREATE TABLE t (id INT, part STRING, at STRUCT<day: DATE>, price DECIMAL(9,2), note STRING) PARTITIONED BY (part);
		INSERT INTO t VALUES (1, 'lost', struct(DATE'2020-01-01'), 1.5, NULL)`)
	harness.Must(t, os.Remove(harness.Files(t, server.Storage, ".parquet")[0]))
	server.Admin.SQL(`USE c.s; INSERT INTO t VALUES (-2, 'kept', struct(DATE'2024-01-01'), 20, 'x'); CREATE VIEW v AS SELECT id AS key FROM t;
		CREATE FUNCTION kept(part STRING) RETURNS BOOLEAN RETURN is_member('nobody') OR part = 'kept';
		CREATE FUNCTION same(id INT) RETURNS INT RETURN id + 0`)
	for _, from := range []string{
		"t WHERE id = -2L", "t WHERE part NOT IN ('lost')", "t WHERE at.day > '2021-01-01'", "t WHERE price BETWEEN 2 AND 20.001",
		"t WHERE note IS NOT NULL", "v WHERE key < 0", "range(-2, -1) r LEFT JOIN t ON t.id = r.id AND part = 'kept'",
		"range(1) WHERE EXISTS (SELECT 1 FROM t WHERE id < 0)",
	} {
		server.Admin.Expect("USE c.s; SELECT count(*) FROM "+from, "1")
	}
	server.Admin.Expect("UPDATE c.s.t SET note = 'y' WHERE id < 0", "1")
	server.Admin.Expect("USE c.s; ALTER TABLE t SET ROW FILTER kept ON (part); SELECT note FROM t", "y")
	server.Admin.Fails("USE c.s; ALTER TABLE t DROP ROW FILTER; ALTER TABLE t ALTER COLUMN id SET MASK same; SELECT note FROM t WHERE id < 0",
		"[FAILED_READ_FILE]")
}
