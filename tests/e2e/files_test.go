package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/tests/harness"
)

// lakeFiles writes files in a server's external location. In SQL and in logs, $LAKE stands for its path.
type lakeFiles struct {
	*harness.Server
	t *testing.T
}

func serveLakeFiles(t *testing.T) lakeFiles {
	l := lakeFiles{harness.Serve(t), t}
	l.sql("CREATE CATALOG IF NOT EXISTS main; CREATE SCHEMA IF NOT EXISTS main.default; CREATE EXTERNAL LOCATION lake URL 'file://$LAKE'")
	return l
}

func (l lakeFiles) at(text string) string { return strings.ReplaceAll(text, "$LAKE", l.Lake) }

func (l lakeFiles) sql(script string) { l.t.Helper(); l.Admin.SQL(l.at(script)) }

func (l lakeFiles) expect(script string, rows ...string) {
	l.t.Helper()
	l.Admin.Expect(l.at(script), strings.Join(rows, "\n"))
}

func (l lakeFiles) fails(script, text string) { l.t.Helper(); l.Admin.Fails(l.at(script), text) }

func (l lakeFiles) write(name, content string) {
	path := filepath.Join(l.Lake, name)
	harness.Must(l.t, os.MkdirAll(filepath.Dir(path), 0o700))
	harness.Must(l.t, os.WriteFile(path, []byte(content), 0o600))
}

// parquet writes rows, given as JSON. The ids, if any, are the columns' field ids.
func (l lakeFiles) parquet(name, columns, rows string, ids ...string) {
	t, err := syntax.ParseType("STRUCT<" + columns + ">")
	harness.Must(l.t, err)
	fields := datatype.ArrowSchema(t.Fields).Fields()
	for i, id := range ids {
		fields[i].Metadata = arrow.MetadataFrom(map[string]string{"PARQUET:field_id": id})
	}
	table, err := array.TableFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), []string{rows})
	harness.Must(l.t, err)
	var content bytes.Buffer
	harness.Must(l.t, pqarrow.WriteTable(table, &content, 2, nil, pqarrow.DefaultWriterProps()))
	l.write(name, content.String())
}

func (l lakeFiles) commit(table string, version int, actions ...string) {
	l.write(fmt.Sprintf("%s/_delta_log/%020d.json", table, version), l.at(strings.Join(actions, "\n")))
}

func deltaHeader(mode, partitionBy string, fields ...string) string {
	return `{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["columnMapping","deletionVectors","typeWidening"]}}` + "\n" +
		fmt.Sprintf(`{"metaData":{"format":{"provider":"parquet"},"schemaString":%q,"partitionColumns":[%s],"configuration":{"delta.columnMapping.mode":%q}}}`,
			deltaStruct(fields...), partitionBy, mode)
}

func deltaStruct(fields ...string) string {
	return `{"type":"struct","fields":[` + strings.Join(fields, ",") + `]}`
}

func deltaField(name, stored string, id int, t string) string {
	return fmt.Sprintf(`{"name":%q,"type":%s,"metadata":{"delta.columnMapping.physicalName":%q,"delta.columnMapping.id":%d}}`, name, t, stored, id)
}

// deleted writes a deletion vector's file, and returns the part of an add action that names it.
func (l lakeFiles) deleted(name string, rows ...uint64) string {
	bitmap, err := roaring64.BitmapOf(rows...).MarshalBinary()
	harness.Must(l.t, err)
	data := append(binary.LittleEndian.AppendUint32(nil, 1681511377), bitmap...)
	framed := append(binary.BigEndian.AppendUint32([]byte{1}, uint32(len(data))), data...)
	l.write(name, string(binary.BigEndian.AppendUint32(framed, crc32.ChecksumIEEE(data))))
	return fmt.Sprintf(`"deletionVector":{"storageType":"p","pathOrInlineDv":"file://$LAKE/%s","offset":1,"sizeInBytes":%d,"cardinality":%d}`,
		name, len(data), len(rows))
}

func TestExternalDeltaTables(t *testing.T) {
	t.Parallel()
	l := serveLakeFiles(t)

	// Stored names are swapped, so that a read by the wrong name gives wrong values rather than none.
	pair := deltaStruct(deltaField("x", "y", 4, `"long"`), deltaField("y", "x", 5, `"string"`))
	l.parquet("mapped/a[1].parquet", "n INT, l ARRAY<STRUCT<x: STRING, y: INT>>", `[{"n":1},{"n":2,"l":[{"x":"s","y":7},null]},{"n":3},{"n":4}]`)
	l.parquet("mapped/b.parquet", "n BIGINT", `[{"n":5},{"n":6}]`)
	l.commit("mapped", 0, deltaHeader("name", `"day"`, deltaField("day", "p", 1, `"date"`), deltaField("file_row_number", "n", 2, `"long"`),
		deltaField("pairs", "l", 3, `{"type":"array","elementType":`+pair+`}`)),
		`{"add":{"path":"a%5B1%5D.parquet","partitionValues":{"p":"2024-02-29"},`+l.deleted("mapped/v.bin", 0, 2)+`}}`,
		`{"add":{"path":"b.parquet","partitionValues":{"p":null}}}`)
	l.sql("CREATE TABLE mapped LOCATION '$LAKE/mapped'")
	l.expect("SELECT day, file_row_number, pairs[0].x, pairs[0].y FROM mapped ORDER BY 2",
		"2024-02-29 | 2 | 7 | s", "2024-02-29 | 4 | NULL | NULL", "NULL | 5 | NULL | NULL", "NULL | 6 | NULL | NULL")
	l.expect("SELECT file_row_number FROM mapped WHERE file_row_number BETWEEN 3 AND 4", "4")
	l.expect("SELECT file_row_number FROM mapped WHERE day IS NULL ORDER BY 1", "5", "6")
	l.expect("SELECT count(*) FROM delta.`$LAKE/mapped`", "4")
	l.expect("CREATE TABLE copied AS SELECT * FROM mapped; SELECT sum(file_row_number), max(pairs[0].x) FROM copied", "17 | 7")
	l.expect(`CREATE TABLE virtual AS SELECT 5 AS file_index, 'f' AS filename, 6 AS file_row_number; INSERT INTO virtual VALUES (7, 'g', 8);
		SELECT * FROM virtual WHERE file_index > 5 AND filename = 'g' ORDER BY file_row_number LIMIT 1`, "7 | g | 8")

	l.commit("mapped", 1, deltaHeader("name", "", deltaField("renamed", "n", 2, `"long"`), deltaField("later", "z", 6, `"string"`)))
	l.expect("SELECT * FROM mapped WHERE renamed = 2", "2 | NULL")
	l.commit("mapped", 2, `{"add":{"path":"gone.parquet"}}`)
	l.fails("SELECT * FROM mapped", "gone.parquet cannot be read")
	l.commit("mapped", 3, `{"remove":{"path":"gone.parquet"}}`, `{"add":{"path":"file://$LAKE/byid/a.parquet"}}`)
	l.fails("SELECT * FROM mapped", "DELTA_PATH_OUTSIDE_TABLE")

	l.parquet("byid/a.parquet", "b STRING, a DECIMAL(20,2)", `[{"b":"text","a":"123456789012345678.25"}]`, "2", "1")
	l.commit("byid", 0, deltaHeader("id", "", deltaField("amount", "b", 1, `"decimal(20,2)"`), deltaField("note", "a", 2, `"string"`)),
		`{"add":{"path":"a.parquet","stats":"{\"numRecords\":99,\"minValues\":{\"amount\":1},\"maxValues\":{\"amount\":2}}"}}`)
	l.expect("CREATE TABLE byid LOCATION '$LAKE/byid'; SELECT amount * 2.5, note FROM byid", "308641972530864195.625 | text")
	l.expect("SELECT count(*) FROM byid", "1")
	harness.Must(t, os.Symlink(filepath.Join(l.Lake, "byid"), filepath.Join(l.Lake, "mapped", "link")))
	l.commit("mapped", 4, `{"remove":{"path":"file://$LAKE/byid/a.parquet"}}`, `{"add":{"path":"link/a.parquet"}}`)
	l.fails("SELECT * FROM mapped", "symbolic link")
	l.parquet("byid/b.parquet", "a STRING", `[{"a":"no ids"}]`)
	l.commit("byid", 1, `{"add":{"path":"b.parquet"}}`)
	l.fails("SELECT * FROM byid", "no field ids")
}

func TestExternalTablesWithoutALog(t *testing.T) {
	t.Parallel()
	l := serveLakeFiles(t)

	l.sql("CREATE TABLE p (id BIGINT, note STRING, region STRING, day DATE) USING PARQUET PARTITIONED BY (region, day) LOCATION '$LAKE/p'")
	l.expect("SELECT * FROM p")
	l.parquet("p/region=a%2Fb/day=2024-01-02/0.parquet", "ID INT", `[{"ID":1}]`)
	l.parquet("p/region=__HIVE_DEFAULT_PARTITION__/day=2024-01-03/0.parquet", "note STRING, id BIGINT", `[{"id":2,"note":"n"}]`)
	l.write("p/_SUCCESS", "x")
	l.write("p/_temporary/0.parquet", "x")
	l.expect("SELECT * FROM p ORDER BY id", "1 | NULL | a/b | 2024-01-02", "2 | n | NULL | 2024-01-03")
	l.expect("SELECT typeof(id), typeof(day), region FROM read_files('$LAKE/p', format => 'parquet') WHERE note IS NULL", "bigint | date | a/b")
	l.parquet("p/region=c/day=2024-01-02/0.parquet", "id DOUBLE", `[{"id":1.5}]`)
	l.fails("SELECT * FROM p", "stores it as DOUBLE")
	l.write("p/region=c/day=2024-01-02/0.parquet", "not Parquet at all")
	l.fails("SELECT * FROM p", "region=c/day=2024-01-02/0.parquet cannot be read")
	l.write("p/stray.parquet", "x")
	l.fails("SELECT * FROM p", "CONFLICTING_DIRECTORY_STRUCTURES")

	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := zipper.Write([]byte("id;name;at\n3;\"\";\n"))
	harness.Must(t, err)
	harness.Must(t, zipper.Close())
	l.write("c/k=1/a.csv", "\ufeffid;name;at\r\n1;\"a;\"\"b\"\"\nc\";2024-01-02T03:04:05+01:00\r\n 2 ;NA;NA\r\n")
	l.write("c/k=2/b.csv.gz", zipped.String())
	l.sql("CREATE TABLE c (k INT, id INT, name STRING, at TIMESTAMP) USING CSV OPTIONS (header 'true', sep ';', nullValue 'NA') LOCATION '$LAKE/c'")
	l.expect("SELECT k, id, replace(name, '\n', '/'), hour(at) FROM c ORDER BY id", `1 | 1 | a;"b"/c | 2`, "1 | 2 | NULL | NULL", "2 | 3 |  | NULL")
	l.expect("SELECT typeof(id), typeof(at), k FROM read_files('$LAKE/c', format => 'csv', sep => ';', nullValue => 'NA') WHERE id = '3'",
		"int | timestamp | 2")
	l.write("c/k=3/c.csv", "id;name;at\n2.5;x;\n")
	l.fails("SELECT id FROM c", "would lose digits")
	l.write("c/k=3/c.csv", "id;name;at\n4;x;\n5;x\n")
	l.fails("SELECT id FROM c", "k=3/c.csv: the line has 2 fields")
	l.write("spark.csv", `1,"say \"hi\""`)
	l.expect(`SELECT * FROM read_files('$LAKE/spark.csv', format => 'csv', header => false, escape => '\\', schema => 'a INT, b STRING')`, `1 | say "hi"`)
	l.fails("SELECT * FROM read_files('$LAKE/spark.csv', format => 'csv', nanValue => 'x')", "option nanvalue")

	l.write("j/a.json", `{"n":12345678901234567.89,"s":{"tags":[1,null]},"m":{"7":true},"raw":{"b": 1.50}}`+"\n\n{\"N\":\"2\"}\n")
	l.write("j/b.json", " [\n{\"n\":null,\n\"other\":1}]")
	l.sql("CREATE TABLE j (n DECIMAL(20,2), s STRUCT<tags: ARRAY<INT>>, m MAP<INT,BOOLEAN>, raw STRING) USING JSON LOCATION '$LAKE/j'")
	l.expect("SELECT n, s.tags[0], m[7], raw FROM j ORDER BY n DESC",
		`12345678901234567.89 | 1 | true | {"b":1.50}`, "2.00 | NULL | NULL | NULL", "NULL | NULL | NULL | NULL")
	l.expect("SELECT count(*) FROM j", "3")
	l.write("one.json", `{"b":{"z":[1],"y":null},"a":1}{"a":2.5}`)
	l.expect("SELECT typeof(a), typeof(b) FROM json.`$LAKE/one.json` LIMIT 1", "double | struct<y:string,z:array<bigint>>")
	l.expect("SELECT * EXCEPT (b) FROM json.`$LAKE/one.json` WHERE a > 2", "2.5")
	for content, complaint := range map[string]string{"{}\n{\"s\":3}": "Line 2", `{"n":`: "Line 1", `[{}`: "ends before", "{\"raw\":\"\xff\"}": "UTF-8"} {
		l.write("j/c.json", content)
		l.fails("SELECT * FROM j", complaint)
	}

	l.fails("CREATE TABLE o (id INT) USING ORC LOCATION '$LAKE/o'; SELECT * FROM o", "format ORC")
	l.commit("d", 0)
	l.fails("SELECT * FROM parquet.`$LAKE/d`", "_delta_log")
}

func TestReadFilesObeysThePathRules(t *testing.T) {
	t.Parallel()
	l := serveLakeFiles(t)
	alice := l.Admin.NewUser("alice")
	for _, name := range []string{"bare/a.csv", "table/a.csv", "volume/a.csv"} {
		l.write(name, "id\n1\n")
	}
	l.sql(`CREATE TABLE t (id INT) USING CSV OPTIONS (header 'true') LOCATION '$LAKE/table'; CREATE EXTERNAL VOLUME v LOCATION '$LAKE/volume';
		GRANT USE CATALOG, USE SCHEMA ON CATALOG main TO alice`)
	read := func(path string) string { return l.at("SELECT id FROM read_files('" + path + "', format => 'csv')") }
	alice.Fails(read("$LAKE/bare"), "INSUFFICIENT_PERMISSIONS")
	l.sql("GRANT READ FILES ON EXTERNAL LOCATION lake TO alice")
	alice.Expect(read("$LAKE/bare"), "1")
	alice.Fails(read("$LAKE/nothing"), "PATH_NOT_FOUND")
	alice.Fails(read("$LAKE"), "LOCATION_OVERLAP")
	alice.Fails(read("$LAKE/bare/../table"), "INVALID_PATH")
	for _, path := range []string{"$LAKE/table/a.csv", "$LAKE/volume", filepath.Dir(l.Lake)} {
		alice.Fails(read(path), "INSUFFICIENT_PERMISSIONS")
	}
	l.write("trick/a[x]/_empty", "")
	l.write(`trick/a[x]\..\..\table\a.csv`, "id\n2\n")
	alice.Expect(read("$LAKE/trick"), "2") // the file of that name, and not the table's
	alice.Fails(l.at("SELECT * FROM read_files('$LAKE/trick', format => 'parquet', schema => 'id INT')"), "cannot be read")
	alice.Fails(read("$LAKE/*/a.csv"), "LOCATION_OVERLAP")
	alice.Fails(read("$LAKE/bare/{..,x}/table"), "PATH_NOT_FOUND")
	alice.Fails(read("/Volumes/main/default/v"), "VOLUME_NOT_FOUND")
	l.sql("GRANT SELECT ON TABLE t TO alice; GRANT READ VOLUME ON VOLUME v TO alice")
	for _, path := range []string{"$LAKE/table/a.csv", "$LAKE/volume", "/Volumes/main/default/v/a.csv"} {
		alice.Expect(read(path), "1")
	}
}

func TestALinkedFileFailsItsTableInsteadOfVanishing(t *testing.T) {
	t.Parallel()
	l := serveLakeFiles(t)
	l.parquet("p/a.parquet", "n INT", `[{"n":1}]`)
	l.expect("CREATE TABLE p USING PARQUET LOCATION '$LAKE/p'; SELECT count(*) FROM p", "1")
	harness.Must(t, os.Symlink("a.parquet", filepath.Join(l.Lake, "p", "b.parquet")))
	l.fails("SELECT count(*) FROM p", "symbolic link")
}
