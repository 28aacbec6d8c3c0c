//go:build long

package e2e

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"tarn/tests/harness"
)

func TestReadFilesRescuesWhatDoesNotFit(t *testing.T) {
	t.Parallel()
	l := serveLakeFiles(t)
	rescued := func(file, members string) string {
		return l.at(`{` + members + `,"_file_path":"file://$LAKE/` + file + `"}`)
	}

	l.write("j/day=2024-01-02/a.json", `{"id":1,"user":{"age":30},"tags":["x"]}`+"\n"+`{"id":2.5,"user":{"age":"old","new":1.10}}`+"\n{\"id\":3,\n"+`{"id":4}`)
	l.expect("SELECT typeof(struct(*)) FROM read_files('$LAKE/j') LIMIT 1",
		"struct<id:double,tags:array<string>,user:struct<age:string,new:double>,day:date,_rescued_data:string>")
	l.expect("SELECT id, user.age, _rescued_data FROM read_files('$LAKE/j', schemaHints => 'id INT, user STRUCT<age: INT>')", "1 | 30 | NULL",
		"NULL | NULL | "+rescued("j/day=2024-01-02/a.json", `"id":2.5,"user":{"age":"old","new":1.10}`),
		"NULL | NULL | "+rescued("j/day=2024-01-02/a.json", `"_corrupt_record":"{\"id\":3,"`), "4 | NULL | NULL")
	l.fails("SELECT * FROM read_files('$LAKE/j', schema => 'id INT')", `Line 2 of file://`)
	l.expect("SELECT id FROM read_files('$LAKE/j', schema => 'id INT', mode => 'DROPMALFORMED')", "1", "4")
	l.expect("SELECT count(*), count(_corrupt_record) FROM read_files('$LAKE/j', schema => 'id INT, _corrupt_record STRING')", "4 | 2")
	l.expect("SELECT v:user.age FROM read_files('$LAKE/j', singleVariantColumn => 'v', mode => 'DROPMALFORMED') LIMIT 1", "30")
	l.fails("SELECT * FROM read_files('$LAKE/j', nonsense => 1)", "option nonsense")

	l.write("c/a.csv", "id,at\n1,02.01.2024\nx,03.01.2024,extra\n")
	l.write("c/b.csv", "\ufeffAT;id;price\r\n04.01.2024;3;1.234,5\r\n;;\r\n")
	l.expect("SELECT * FROM read_files('$LAKE/c', schemaHints => 'id INT', dateFormat => 'dd.MM.yyyy', locale => 'de-DE')",
		"1 | 2024-01-02 | NULL | NULL", "NULL | 2024-01-03 | NULL | "+rescued("c/a.csv", `"id":"x","_c2":"extra"`), "3 | 2024-01-04 | 1234.5 | NULL")

	l.parquet("p/a.parquet", "id INT, s STRUCT<a: INT>", `[{"id":1,"s":{"a":1}}]`)
	l.parquet("p/b.parquet", "id DOUBLE, s STRUCT<a: INT, b: STRING>, more DATE", `[{"id":2.5,"s":{"a":2,"b":"x"},"more":"2024-01-02"},{}]`)
	l.expect("SELECT id, s.a, r FROM read_files('$LAKE/p', schema => 'id INT, s STRUCT<a: INT>', rescuedDataColumn => 'r') ORDER BY 2 NULLS LAST", "1 | 1 | NULL",
		"NULL | 2 | "+rescued("p/b.parquet", `"id":2.5,"s":{"a":2,"b":"x"},"more":"2024-01-02"`), "NULL | NULL | NULL")
	l.expect("SELECT sum(id), count(_rescued_data), max(_metadata.file_name) FROM read_files('$LAKE/p')", "3.5 | 0 | b.parquet")
}

func TestReadFilesInEveryFormat(t *testing.T) {
	t.Parallel()
	l := serveLakeFiles(t)

	l.write("x/a.xml", `<?xml version="1.0" encoding="ISO-8859-1"?><all><b id="1"><t>`+"\xe9"+`</t><p c="EUR">1.5</p><k>a</k><k>b</k></b><b id="2"><p>2</p><k>c</k></b></all>`)
	l.expect("SELECT _id, t, p._VALUE, p._c, size(k), _rescued_data FROM read_files('$LAKE/x', rowTag => 'b')", "1 | é | 1.5 | EUR | 2 | NULL", "2 | NULL | 2.0 | NULL | 1 | NULL")
	l.fails("SELECT * FROM read_files('$LAKE/x', rowTag => 'B')", "no element <B>")

	var content bytes.Buffer
	writer, err := ocf.NewWriter(&content, avro.MustParse(`{"type":"record","name":"r","fields":[{"name":"id","type":["null","long"]},
		{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}},{"name":"raw","type":"bytes"},{"name":"m","type":{"type":"map","values":"float"}},
		{"name":"sum","type":{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}},{"name":"next","type":["null","r"]}]}`), ocf.WithCodec(ocf.SnappyCodec()))
	harness.Must(t, err)
	sum, _ := new(big.Rat).SetString("-1234567890123456789012.05")
	harness.Must(t, writer.Encode(map[string]any{"id": int64(1<<63 - 1), "at": time.UnixMicro(1), "raw": []byte{0xff}, "m": map[string]any{"k": float32(0.1)}, "sum": sum, "next": nil}))
	harness.Must(t, writer.Close())
	l.write("avro/whole", content.String())
	l.expect("SELECT id, unix_micros(at), hex(raw), m['k'], sum, typeof(next), _rescued_data FROM read_files('$LAKE/avro')",
		"9223372036854775807 | 1 | FF | 0.1 | -1234567890123456789012.05 | string | NULL")
	l.write("avro/whole", content.String()[:content.Len()-20])
	l.fails("SELECT * FROM read_files('$LAKE/avro')", "cut short")

	l.write("v/2024/a.txt", "one\r\n\nthree")
	l.write("v/2025/b.txt", "four\n")
	l.write("v/2025/empty.bin", "")
	l.sql("CREATE EXTERNAL VOLUME v LOCATION '$LAKE/v'")
	l.expect("SELECT *, input_file_name(), _metadata.file_size FROM read_files('/Volumes/main/default/v/202{4,6}/*.txt') AS t",
		"one | /Volumes/main/default/v/2024/a.txt | 11", " | /Volumes/main/default/v/2024/a.txt | 11", "three | /Volumes/main/default/v/2024/a.txt | 11")
	l.expect("SELECT length(a) FROM read_files('$LAKE/v/*5', format => 'text', wholeText => true) AS t(a)", "5")
	l.expect("SELECT length, length(content), modificationTime = _metadata.file_modification_time FROM binaryFile.`$LAKE/v/2025`", "5 | 5 | true", "0 | 0 | true")
	l.fails("SELECT * FROM read_files('$LAKE/v', format => 'orc')", "format ORC")
	l.expect(`CREATE TABLE m (value STRING); MERGE WITH SCHEMA EVOLUTION INTO m USING read_files('$LAKE/v/2025/*.txt') s ON s._metadata.file_name = m.value
		WHEN NOT MATCHED THEN INSERT *; SELECT * FROM m`, "four")
	l.fails("SELECT input_file_name()", "read by path")
}

// A write guesses from a sample, and must end with the columns that a query finds in every record.
func TestAGuessFromASampleNeverShows(t *testing.T) {
	t.Parallel()
	l := serveLakeFiles(t)
	lines := map[string]string{"json": `{"n":1,"x":1.5,"none":null,"s":{"a":[1]}}` + "\n", "csv": "1,1.5,,2024-01-02,padding padding padding\n"}
	for i, last := range []string{
		`{"n":2}`, `{"n":2.0}`, `{"n":"2"}`, `{"x":9007199254740993}`, `{"none":1}`, `{"none":"a"}`, `{"s":{"b":null}}`, `{"s":{"a":[{}]}}`, `{"late":1}`,
		"007,1,,,", "3000000000,1,,,", "1,1,true,,", "1,1,,2024-01-02 00:00:00,", "1,+1,,,",
	} {
		name, header := fmt.Sprint(i, ".json"), ""
		if last[0] != '{' {
			name, header = fmt.Sprint(i, ".csv"), "n,x,none,day,pad\n"
		}
		l.write(name, header+strings.Repeat(lines[filepath.Ext(name)[1:]], 60_000)+last)
		const summary = "SELECT max(typeof(struct(*))), count(*), count(_rescued_data), count(DISTINCT to_json(struct(*))) FROM "
		want := l.Admin.SQL(l.at(summary + "read_files('$LAKE/" + name + "')"))
		if l.expect("CREATE OR REPLACE TABLE t AS SELECT * FROM read_files('$LAKE/"+name+"'); "+summary+"t", want); !strings.HasSuffix(want, "60001 | 0 | 2") {
			t.Errorf("after %s: %s", last, want)
		}
	}
	l.expect("CREATE OR REPLACE TABLE t AS SELECT late FROM read_files('$LAKE/8.json'); SELECT sum(late) FROM t", "1")
}

func TestCopyInto(t *testing.T) {
	t.Parallel()
	l := serveLakeFiles(t)
	const load = "COPY INTO t FROM '$LAKE/in' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true') "

	l.sql("CREATE TABLE t (id INT NOT NULL, price DECIMAL(5,2))")
	l.write("in/a.csv", "price,id\n1.50,1\n")
	l.expect(load+"VALIDATE ALL", "1 | 1.50")
	l.expect(load, "1 | 1 | 0")
	l.expect(load, "0 | 0 | 0")
	l.expect("COPY INTO t FROM 'file://$LAKE/in/a.csv' FILEFORMAT = CSV", "0 | 0 | 0")
	l.write("in/b.csv", "id,price\n2,1.234\n")
	l.write("in/c.csv", "id,note\n3,n\n")
	l.fails(load+"PATTERN = '[ab].csv'", "would lose digits")
	l.fails(load+"FILES = ('c.csv')", "mergeSchema")
	l.fails(load+"FILES = ('d.csv')", "PATH_NOT_FOUND")
	l.write("in/b.csv", "id,price\n,1\n")
	l.fails(load+"PATTERN = 'b*' VALIDATE 5 ROWS", "NOT_NULL")
	harness.Must(t, os.Remove(filepath.Join(l.Lake, "in/b.csv")))
	l.expect(load+"COPY_OPTIONS ('mergeSchema' = 'true')", "1 | 1 | 0")
	l.expect(load+"FILES = ('a.csv') COPY_OPTIONS ('force' = 'true')", "1 | 1 | 0")
	l.write("bare/a.csv", "4,4.40\n")
	l.write("bare/b.csv", "5.50,5\n")
	l.write("bare/c.csv", "6,skipped\n")
	l.sql(`COPY INTO t FROM '$LAKE/bare' FILEFORMAT = CSV FILES = ('a.csv'); COPY INTO t (price, id) FROM '$LAKE/bare/b*' FILEFORMAT = CSV;
		COPY INTO t FROM (SELECT _c0::INT AS id, _metadata.file_name AS note FROM '$LAKE/bare') FILEFORMAT = CSV`)
	l.expect("SELECT * FROM t ORDER BY id", "1 | 1.50 | NULL", "1 | 1.50 | NULL", "3 | NULL | n", "4 | 4.40 | NULL", "5 | 5.50 | NULL", "6 | NULL | c.csv")
	if history := l.Admin.SQL("DESCRIBE HISTORY t LIMIT 1"); !strings.Contains(history, "COPY INTO") {
		t.Errorf("the history says %s", history)
	}

	l.parquet("p/k=1/a.parquet", "n INT", `[{"n":1}]`)
	l.sql("CREATE TABLE IF NOT EXISTS schemaless")
	l.fails("SELECT * FROM schemaless", "no columns")
	l.expect("COPY INTO schemaless FROM '$LAKE/p' FILEFORMAT = PARQUET COPY_OPTIONS ('mergeSchema' = 'true'); SELECT * FROM schemaless", "1 | 1")
	l.write("odd.csv", "Order ID,_corrupt_record\n1,kept\n")
	l.expect("CREATE TABLE odd; COPY INTO odd FROM '$LAKE/odd.csv' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true') COPY_OPTIONS ('mergeSchema' = 'true'); "+
		"SELECT `Order ID`, _corrupt_record FROM odd", "1 | kept")
	l.expect("CREATE TABLE ice (n BIGINT) USING ICEBERG; COPY INTO ice FROM '$LAKE/p' FILEFORMAT = PARQUET COPY_OPTIONS ('mergeSchema' = 'true'); "+
		"COPY INTO ice FROM '$LAKE/p' FILEFORMAT = PARQUET; SELECT * FROM ice", "1 | 1")
	l.fails("CREATE TABLE outside (n INT, k INT) LOCATION '$LAKE/outside'; COPY INTO outside FROM '$LAKE/p' FILEFORMAT = PARQUET", "external Delta table")

	alice := l.Admin.NewUser("alice")
	l.sql("GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG main TO alice; GRANT READ FILES ON EXTERNAL LOCATION lake TO alice")
	alice.Fails(l.at(load), "INSUFFICIENT_PERMISSIONS")
	l.sql("GRANT MODIFY ON TABLE t TO alice; REVOKE READ FILES ON EXTERNAL LOCATION lake FROM alice")
	alice.Fails(l.at(load), "INSUFFICIENT_PERMISSIONS")
}

func TestAMalformedRecordBehindAViewIsNotShown(t *testing.T) {
	t.Parallel()
	l := serveLakeFiles(t)
	l.write("c/a.csv", "1\nsecret\n")
	l.sql("CREATE TABLE c (id INT) USING CSV LOCATION '$LAKE/c'; CREATE VIEW v AS SELECT * FROM c WHERE id = 1")
	l.fails("SELECT * FROM c", `"secret"`)
	l.fails("SELECT * FROM v", "A record of a file is malformed")
}

func TestACrashAtEachStepOfALoadFromABucketRepeatsNothing(t *testing.T) {
	t.Parallel()
	r := newCrashRig(t)
	r.Admin.SQL("CREATE TABLE c.s.t")
	const load = "COPY INTO c.s.t FROM 's3://lake/all/in/*.json.gz' FILEFORMAT = JSON COPY_OPTIONS ('mergeSchema' = 'true')"
	for step, crashed := 0, true; crashed; step++ {
		var zipped bytes.Buffer
		zipper := gzip.NewWriter(&zipped)
		_, err := fmt.Fprintf(zipper, `{"id":%d,"new%[1]d":true}`, step)
		harness.Must(t, errors.Join(err, zipper.Close()))
		_, err = r.bucket.PutObject("lake", fmt.Sprintf("all/in/%d.json.gz", step), map[string]string{}, &zipped, int64(zipped.Len()), nil)
		harness.Must(t, err)
		if crashed = r.crash(load, step); !crashed && step < 2 {
			t.Fatalf("the load took only %d steps", step)
		}
		r.Admin.Expect(fmt.Sprintf("%s; SELECT count(*), count(DISTINCT id), count(new%d) FROM c.s.t", load, step), fmt.Sprintf("%d | %[1]d | 1", step+1))
	}
	r.Admin.Expect("SELECT min(_metadata.file_path) FROM read_files('s3://lake/all/in')", "s3://lake/all/in/0.json.gz")
}

func TestAStreamingTableFollowsItsFiles(t *testing.T) {
	t.Parallel()
	l := serveLakeFiles(t)
	l.write("in/a.json", `{"id":1,"user":{"a":1}}`)
	l.sql("CREATE STREAMING TABLE t AS SELECT *, input_file_name() LIKE '%b.json' AS second FROM STREAM read_files('$LAKE/in')")
	// What is new comes after the sample.
	l.write("in/b.json", strings.Repeat(`{"id":2,"user":{"a":2}}`+"\n", 100_000)+`{"id":"three","user":{"b":true},"late":1.5}`)
	l.expect(`REFRESH STREAMING TABLE t; REFRESH STREAMING TABLE t;
		SELECT count(*), count_if(second), count(user.b), sum(late), max(_rescued_data:id), count(_rescued_data) FROM t`, "100002 | 100001 | 1 | 1.5 | three | 1")
}

func TestAStructGainsFieldsBesideValuesThatAreNone(t *testing.T) {
	t.Parallel()
	l := serveLakeFiles(t)
	l.write("in/a.json", `{"id":1,"user":{"a":1},"items":[{"a":1}]}`)
	l.sql("CREATE STREAMING TABLE t AS SELECT * FROM STREAM read_files('$LAKE/in')")
	l.write("in/b.json", `{"id":2,"USER":{"b":2},"items":[{"b":3}]}`+"\n"+`{"id":3,"user":"jo","items":[4]}`+"\n"+`{"id":4,"items":5}`)
	l.expect("REFRESH STREAMING TABLE t; SELECT user.b, items[0].b, _rescued_data:user, _rescued_data:items FROM t ORDER BY id",
		"NULL | NULL | NULL | NULL", "2 | 3 | NULL | NULL", "NULL | NULL | jo | [4]", "NULL | NULL | NULL | 5")
}

func TestSpellingsThatDatabricksTakes(t *testing.T) {
	t.Parallel()
	l := serveLakeFiles(t)
	l.write("in/a.json", `{"id":1,"s":{"a":2}}`+"\n{}")
	l.write("in/b.json", `{"id":3}`)
	for _, option := range []string{"schema", "schemaHints"} {
		l.expect("SELECT id, s.a FROM read_files('$LAKE/in/a.json', "+option+" => 'id INT NOT NULL, s STRUCT<a: INT NOT NULL> NOT NULL')", "1 | 2", "NULL | NULL")
	}
	l.sql("CREATE TABLE t (id INT)")
	l.Admin.Call("POST", "/api/2.0/sql/statements", map[string]any{
		"warehouse_id": "any", "wait_timeout": "50s", "statement": "COPY INTO main.default.t FROM :lake || '/in' FILEFORMAT = JSON PATTERN = :name",
		"parameters": []map[string]string{{"name": "lake", "value": l.Lake}, {"name": "name", "value": "b*"}},
	}, nil)
	l.expect("SELECT * FROM t", "3")
	l.fails("COPY INTO t FROM :lake FILEFORMAT = JSON", "COPY INTO needs a STRING for the parameter :lake")

	l.expect(`CREATE MATERIALIZED VIEW m REFRESH POLICY INCREMENTAL AS SELECT id, NULL AS x, array() AS y FROM t;
		CREATE STREAMING TABLE s AS SELECT id, NULL AS x FROM STREAM t; INSERT INTO t VALUES (4); REFRESH m; REFRESH s;
		SELECT id, m.x, s.x, typeof(m.x), typeof(y) FROM m JOIN s USING (id) ORDER BY 1`,
		"3 | NULL | NULL | string | array<string>", "4 | NULL | NULL | string | array<string>")
	l.fails("CREATE MATERIALIZED VIEW n REFRESH POLICY INCREMENTAL STRICT AS SELECT 1", "INCREMENTAL STRICT is not supported")
	l.fails("SELECT * FROM cloud_files_state(TABLE(s))", "cloud_files_state is not supported")
}
