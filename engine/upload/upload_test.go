package upload

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/dialect/syntax"
	"tarn/format/record"
	"tarn/internal/errs"
)

// read loads content into a new table, or into one with the given columns. It returns the columns, then the rows.
func read(t *testing.T, content, table string, options Options) (lines []string, err error) {
	var target []datatype.Field
	if table != "" {
		parsed, err := syntax.ParseType("struct<" + table + ">")
		if err != nil {
			t.Fatal(err)
		}
		target = parsed.Fields
	}
	path := filepath.Join(t.TempDir(), "upload")
	size, err := Save(path, strings.NewReader(content), options)
	if err != nil {
		return nil, err
	}
	open := func(path string) (io.ReadSeekCloser, error) { return os.Open(path) }
	file, err := TextJob(record.File{Path: path, Size: size}, options, target, func(job record.Job) (*record.Findings, error) {
		return record.Survey(t.Context(), &job, open)
	})
	if err != nil {
		return nil, err
	}
	scan, err := record.NewScan(&file, open)
	lines = []string{strings.TrimSuffix(strings.TrimPrefix(datatype.Struct(file.Columns...).String(), "struct<"), ">")}
	for err == nil {
		var batch arrow.RecordBatch
		if batch, err = scan.Next(); batch == nil {
			break
		}
		for row := range int(batch.NumRows()) {
			var cells []string
			for i, column := range batch.Columns()[1:] {
				cell := column.ValueStr(row)
				if decimals, ok := column.(*array.Decimal128); ok && column.IsValid(row) {
					cell = scalar.FormatUnscaled(decimals.Value(row), file.Columns[i].Type.Scale)
				}
				cells = append(cells, cell)
			}
			lines = append(lines, strings.Join(cells, "|"))
		}
	}
	return lines, err
}

// example wants lines joined by " / ", or after "!" a part of an error that a caller may see.
type example struct {
	content, table, want string
	options              Options
}

func check(t *testing.T, format string, examples []example) {
	t.Helper()
	for _, e := range examples {
		e.options.Format = format
		lines, err := read(t, e.content, e.table, e.options)
		refusal, refused := strings.CutPrefix(e.want, "!")
		if got := strings.Join(lines, " / "); refused != (err != nil) || !refused && got != e.want || refused && !strings.Contains(errs.From(err).Message, refusal) {
			t.Errorf("%.80q into %q:\ngot  %.200s, %v\nwant %s", e.content, e.table, got, err, e.want)
		}
	}
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const want = "id:bigint,name:string / 1|é / 2| b, "
	var examples []example
	for _, content := range []string{
		"id,name\n1,é\n2,\" b, \"\n",
		"\uFEFFid,name\r\n1,é\r\n2,\" b, \"",
		"id,name\r1,é \r2,\" b, \"\r",
		"sep=;\nid;name\n1;é  \n2;\" b, \"\n",
		"id\tname\n 1 \té\n2\t\" b, \"\n",
		"\nid , name,,\n\n1 , é ,,\n,,,\n\"2\", \" b, \",,\n \n",
	} {
		examples = append(examples, example{content: content, want: want})
	}
	check(t, CSV, append(examples, []example{
		{content: "\xff\xfea\x00\n\x00\xe9\x00", want: "a:string / é"},
		{content: "a\n\xe9\n", options: Options{Encoding: "windows-1252"}, want: "a:string / é"},
		{content: "a\n\xe9\n", want: "!not UTF-8"},
		{content: "\uFEFFa\n\xe9\n", want: "!not UTF-8"},
		{content: "", want: "!empty"},
		{content: "ann,1.5\nben,2\n", want: "!--header"},
		{content: "name,2024\nben,2\n", options: Options{Header: true}, want: "name:string,`2024`:bigint / ben|2"},
		{content: "a,b\n", want: "a:string,b:string"},
		{content: "a\n1\n\"\"\n", want: "a:bigint / 1 / (null)"},
		{content: "a,b\n1\n", want: "!Line 2: the line has 1 fields"},
		{content: "a,b\n\"x\ny\",1\n1,2,3\n", want: "!Line 4: the line has 3 fields"},
		{content: "a\n\"open\n1\n", want: "!Line 2"},
	}...))
}

func TestCSVTypes(t *testing.T) {
	check(t, CSV, []example{
		{content: "a,b,c,d\nTRUE,-1.5,2024-02-29,2024-01-01T02:00:00+02:00\n", want: "a:boolean,b:double,c:date,d:timestamp / true|-1.5|2024-02-29|2024-01-01T00:00:00Z"},
		{content: "a,b,c\n007,+49,12E5\n", want: "a:string,b:string,c:string / 007|+49|12E5"},
		{content: "a\n9223372036854775808\n", want: "a:decimal(38,0) / 9223372036854775808"},
		{content: "a\n9007199254740993\n0.5\n", want: "a:decimal(38,1) / 9007199254740993.0 / 0.5"},
		{content: "a\n2024-01-01 00:00:00.123456789\n", want: "a:string / 2024-01-01 00:00:00.123456789"},
		{content: "a;b\n1.234,5;x\n", want: "!--decimal"},
		{content: "a;b\n1.234,5;1,5 kg\n", options: Options{Decimal: "comma"}, want: "a:double,b:string / 1234.5|1,5 kg"},
		{content: "a;b\n1.234;x\n1.5;x\n", options: Options{Decimal: "comma"}, want: `!Line 3: "1.5"`},
		{content: "a\n01/02/2024\n", want: "!--date-order"},
		{content: "a\n01/02/2024\n", options: Options{DateOrder: "dmy"}, want: "a:date / 2024-02-01"},
		{content: "a\n01/02/2024\n01/31/2024\n", options: Options{DateOrder: "dmy"}, want: `!Line 3: "01/31/2024"`},
		{content: "a\n1\nn/a\n2\n", want: `!Line 3: "n/a"`},
		{content: "a\n1\nn/a\n", options: Options{Null: []string{"n/a"}}, want: "a:bigint / 1 / (null)"},
		{content: "a\n1\n", options: Options{Text: []string{"A"}}, want: "a:string / 1"},
		{content: "a\n1\n", options: Options{Text: []string{"b"}}, want: "!does not have"},
		{content: "B\n\"[1, null]\"\n", table: "a:int,b:array<int>", want: "B:array<int> / [1,null]"},
		{content: "c\n1\n", table: "a:int", want: "!does not have"},
	})
}

func TestNoValueIsChanged(t *testing.T) {
	for _, c := range [][3]string{
		{"tinyint", "-128", "-128"}, {"tinyint", "128", "!out of range"}, {"int", "12.0", "12"}, {"int", "1e3", "1000"},
		{"int", "12.5", "!lose digits"}, {"bigint", "9223372036854775808", "!out of range"}, {"int", "0x10", "!not spelled"},
		{"decimal(4,2)", "1.230", "1.23"}, {"decimal(4,2)", "1.235", "!lose digits"}, {"decimal(4,2)", "100", "!out of range"},
		{"decimal(38,2)", "12345678901234567890.12", "12345678901234567890.12"},
		{"float", "1e39", "!out of range"}, {"double", "5d", "!not spelled"}, {"double", "0x1p2", "!not spelled"},
		{"boolean", "yes", "true"}, {"boolean", "2", "!not spelled"},
		{"date", "1969-12-31 00:00:00", "1969-12-31"}, {"date", "2024-01-01 10:00:00", "!time of day"}, {"date", "2024-01-01 junk", "!not spelled"},
		{"date", "2024", "!not spelled"}, {"date", "2023-02-29", "!not spelled"},
		{"timestamp", "2024-01-01 00:00:00.1234560", "2024-01-01T00:00:00.123456Z"}, {"timestamp", "2024-01-01 00:00:00.1234567", "!lose digits"},
		{"timestamp_ntz", "2024-01-01T00:00:00+02:00", "!time zone"}, {"array<int>", "1", "!not spelled"},
	} {
		table, want := "a:"+c[0], c[2]
		if want[0] != '!' {
			want = table + " / " + want
		}
		check(t, CSV, []example{{content: "a\n" + c[1], table: table, want: want}})
		if !json.Valid([]byte(c[1])) {
			c[1] = `"` + c[1] + `"`
		}
		check(t, JSON, []example{{content: `{"a":` + c[1] + "}", table: table, want: want}})
	}
}

func TestJSON(t *testing.T) {
	const want = "a:bigint,b:string / 1|(null) / (null)|é\""
	check(t, JSON, []example{
		{content: `{"a":1}` + "\n" + `{"b":"\u00e9\""}`, want: want},
		{content: "\uFEFF\r\n [\r\n" + `{"a": 1, "b": null}, {"b": "é\""}]` + "\r\n", want: want},
		{content: `{"a":12345678901234567.89}`, want: "a:decimal(38,2) / 12345678901234567.89"},
		{content: `{"a":{"b":[1.5]},"c":"2024-01-02"}{"a":null}`, want: `a:struct<b:array<double>>,c:date / {"b":[1.5]}|2024-01-02 / (null)|(null)`},
		{content: `{"a":1}{"a":{"b": 1.10}}{"a":"x"}`, want: `a:string / 1 / {"b":1.10} / x`},
		{content: `{"a":{"b":1}}`, options: Options{Text: []string{"a"}}, want: `a:string / {"b":1}`},
		{content: `{"A":{"k":1}}`, table: "a:map<string,int>", want: `a:map<string,int> / [{"key":"k","value":1}]`},
		{content: "{}\n" + `{"a":{"c":1}}`, table: "a:struct<b:int>", want: "!Line 2: the table has no column a.c"},
		{content: `{"a":[1]}`, table: "a:struct<b:int>", want: "!does not fit"},
		{content: `{"a":1,"a":2}`, want: "!twice"},
		{content: `{"a":{"k":1,"k":2}}`, table: "a:map<string,int>", want: "!twice"},
		{content: "[{\"a\":1},\n2]", want: "!Line 2: each record must be an object"},
		{content: "{\"a\":1}\n\n{\"a\":}", want: "!Line 3"},
		{content: `[{"a":1}`, want: "!ends before"},
		{content: `[{"a":1}}`, want: "!must be an object"},
		{content: `{"a":1}]`, want: "!must be an object"},
		{content: `[{"a":1}][{"a":2}]`, want: "a:bigint / 1 / 2"},
		{content: `[]`, want: "!no object"},
		{content: strings.Repeat(`{"a":`, 500) + "1" + strings.Repeat("}", 500), want: "!levels deep"},
	})
}

func TestLimits(t *testing.T) {
	long := strings.Repeat("x", record.MaxRecordBytes)
	check(t, CSV, []example{
		{content: "a\n1\n" + long + "x\n", want: "!Line 3: a record may be at most 16 MiB"},
		{content: "a\n\"" + long + long, want: "!Line 2: a record may be at most 16 MiB"},
	})
	check(t, JSON, []example{{content: "{}\n" + `{"a":"` + long + long, want: "!Line 2: a record may be at most 16 MiB"}})
	if lines, err := read(t, "a\n"+strings.Repeat(long[1:]+"\n", 3), "", Options{Format: CSV}); len(lines) != 4 {
		t.Errorf("records at the limit gave %d lines, %v", len(lines), err)
	}
	for limit, want := range map[int64]error{4: nil, 3: ErrTooLarge} {
		if _, err := save(filepath.Join(t.TempDir(), "upload"), strings.NewReader("a\né"), limit); !errors.Is(err, want) {
			t.Errorf("with a limit of %d: %v", limit, err)
		}
	}
}

// Whatever text a quoted field holds comes back, across the edges of reads and batches.
func TestQuotedTextSurvives(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{" ", ",", "\"", "\n", "é", ";", "\\", strings.Repeat("x", 90)}
	csvText, jsonText, want := strings.Builder{}, strings.Builder{}, []string{"id:bigint,text:string"}
	csvText.WriteString("id,text\n")
	for id := range 5000 {
		text := ""
		for range 1 + random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		fmt.Fprintf(&csvText, "%d ,\"%s\"\n", id, strings.ReplaceAll(text, `"`, `""`))
		fmt.Fprintf(&jsonText, "{\"id\":%d,\"text\":%q}\n", id, text)
		want = append(want, fmt.Sprintf("%d|%s", id, text))
	}
	check(t, CSV, []example{{content: csvText.String(), want: strings.Join(want, " / ")}})
	check(t, JSON, []example{{content: jsonText.String(), want: strings.Join(want, " / ")}})
}
