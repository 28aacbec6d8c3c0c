package record

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

type memoryFile struct{ *strings.Reader }

func (memoryFile) Close() error { return nil }

// A file's path is its content.
func openMemory(content string) (io.ReadSeekCloser, error) {
	return memoryFile{strings.NewReader(content)}, nil
}

func jobOf(t *testing.T, options Options, columns string, contents ...string) *Job {
	schema, err := syntax.ParseSchema(columns)
	if err != nil {
		t.Fatal(err)
	}
	job := &Job{Options: options, Columns: schema.Fields, Mode: Keep, Rescues: true, GivesRescued: true}
	for _, content := range contents {
		job.Files = append(job.Files, File{Path: content, Name: "f"})
	}
	return job
}

// drain gives each row as its cells, without the file's number.
func drain(scan *Scan) (rows []string, err error) {
	for {
		var batch arrow.RecordBatch
		if batch, err = scan.Next(); batch == nil {
			return rows, err
		}
		for row := range int(batch.NumRows()) {
			var cells []string
			for _, column := range batch.Columns()[1:] {
				cells = append(cells, strings.NewReplacer(`,"_file_path":"f"`, "", "(null)", "").Replace(column.ValueStr(row)))
			}
			rows = append(rows, strings.Join(cells, "|"))
		}
	}
}

func read(t *testing.T, job *Job) ([]string, error) {
	scan, err := NewScan(job, openMemory)
	if err != nil {
		t.Fatal(err)
	}
	defer scan.Close()
	return drain(scan)
}

func TestDialects(t *testing.T) {
	csv, plain := Options{Format: CSV, Header: true}, Options{Format: JSON}
	with := func(change func(*Options)) Options { o := csv; change(&o); return o }
	for _, c := range []struct {
		options       Options
		content, want string
	}{
		{csv, "B,a\nx,1\n", "1|x|"},
		{csv, "a, b\n1, \"x, y\"\n2, z \n", "1|x, y| / 2|z|"},
		{csv, "a,b\n 1 , x \n", "1| x |"},
		{csv, "a,b\n1,5\" disk\n2,\"say \\\"hi\\\"\"\n", `1|5" disk| / 2|say "hi"|`},
		{csv, "a,b,a\n1,x,2\n3\n", `|x|{"a0":"1","a2":"2"} / ||{"a0":"3"}`},
		{csv, "a,b\n1,\"open\n2,\"x\"\n", "!Line 2 of f: a quote is left open"},
		{csv, "Report,\na,b\n", "!the header has 1"},
		{csv, "a\x00,\x00b\x00", "!not UTF-8"},
		{csv, "a,b\n1,x\n2,\xe9\n", "!Line 3 of f: the text is not UTF-8"},
		{csv, "\n\n", ""},
		{with(func(o *Options) { o.SkipLines, o.Comment = 1, "#" }), "Title \"\n#x\na;b\n#y\n1;x\nz;y\n", `1|x| / |y|{"a":"z"}`},
		{with(func(o *Options) { o.Delimiter, o.Quote = "||", "'" }), "a||b\r\n1||'x||''\r\ny'\r\n", "1|x||'\ny|"},
		{with(func(o *Options) { o.Unquoted = true }), "a,b\n1,\"x\n", `1|"x|`},
		{plain, "{\n \"a\": 1\n}\n{\"a\":2}\n{\"a\":3,\n\"b\":\"}\"}", "1|| / 2|| / 3|}|"},
		{plain, "[\n{\"a\":1},\n{\"a\":2}\n]\n[{\"a\":3}]", "1|| / 2|| / 3||"},
		{plain, "{\"a\":1}\n{\"b\":\"cut\n{\"a\":2}\nnull", `1|| / ||{"_corrupt_record":"{\"b\":\"cut"} / 2|| / ||{"_corrupt_record":"null"}`},
		{plain, `{'a':1,"b":{"x":"\u0001"}}{"a":-Infinity}{"a":"","A":2}`, `1|{"x":"\u0001"}| / ||{"a":"-Infinity"} / ||{"a":"","A":2}`},
		{plain, "{\"a\":1}\n\uFEFF{\"a\":2}\n", "1|| / 2||"},
		{plain, `[{"a":1},{"a":`, "!ends before"},
		{Options{Format: XML, RowTag: "r", ValueTag: "_VALUE", AttributePrefix: "_"}, `<r><a u="m">1</a><b><![CDATA[<x>]]></b></r>`, `1|<x>|{"a":{"_u":"m","_VALUE":"1"}}`},
		{Options{Format: XML, RowTag: "r"}, "<all>\n<r><a>1</b></r>", "!Line 2 of f: this is not XML"},
	} {
		rows, err := read(t, jobOf(t, c.options, "a INT, b STRING", c.content))
		refusal, refused := strings.CutPrefix(c.want, "!")
		if got := strings.Join(rows, " / "); refused != (err != nil) || !refused && got != c.want || refused && !strings.Contains(errs.From(err).Message, refusal) {
			t.Errorf("%q:\ngot  %s, %v\nwant %s", c.content, got, err, c.want)
		}
	}
}

func TestAFileThatIsCutShortIsAnError(t *testing.T) {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	if _, err := io.WriteString(zipper, strings.Repeat("{}\n", 200_000)); err != nil || zipper.Close() != nil {
		t.Fatal(err)
	}
	for _, format := range []string{CSV, JSON, Text} {
		job := jobOf(t, Options{Format: format}, "value STRING", zipped.String()[:zipped.Len()-20])
		job.Files[0].Name, job.Used, job.GivesRescued = "f.gz", []bool{false}, false
		if _, err := read(t, job); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("%s: %v", format, err)
		}
	}
	job := jobOf(t, Options{Format: JSON}, "a INT", "{}\n{}\n")
	job.Whole, job.Files[0].Size = true, 3
	if _, err := read(t, job); err == nil || !strings.Contains(err.Error(), "still being written") {
		t.Errorf("a file that has grown gave %v", err)
	}
}

func randomJSON(random *rand.Rand, depth int) any {
	switch kind := random.IntN(7); {
	case depth == 0 || kind == 0 && depth < 3:
		object := map[string]any{}
		for range 1 + random.IntN(4) {
			object[string(rune('a'+random.IntN(5)))] = randomJSON(random, depth+1)
		}
		return object
	case kind == 1 && depth < 3:
		return []any{randomJSON(random, depth+1), randomJSON(random, depth+1)}
	}
	return []any{1.0, -70000.0, 2.5, true, "text \"\n"}[random.IntN(5)]
}

// overlaid puts what was rescued back into what was read, and drops NULLs.
func overlaid(read, rescued any) any {
	object, isObject := read.(map[string]any)
	parts, hasParts := rescued.(map[string]any)
	if list, isList := read.([]any); isList && rescued == nil {
		for i := range list {
			list[i] = overlaid(list[i], nil)
		}
	}
	switch {
	case rescued != nil && (!isObject || !hasParts):
		return rescued
	case !isObject:
		return read
	}
	for key := range parts {
		object[key] = overlaid(object[key], parts[key])
	}
	for key, value := range object {
		if object[key] = overlaid(value, nil); value == nil {
			delete(object, key)
		}
	}
	return object
}

func TestColumnsAndRescuedDataTogetherGiveEachRecordBack(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 1000 {
		want := map[string]any{"r": randomJSON(random, 0)}
		text, _ := json.Marshal(want)
		rows, err := read(t, jobOf(t, Options{Format: JSON}, "r STRUCT<a: SMALLINT, b: ARRAY<DOUBLE>, c: STRUCT<a: INT, b: DATE>, d: ARRAY<STRUCT<a: DOUBLE>>>", string(text)))
		if err != nil {
			t.Fatal(err)
		}
		var got, rescued any
		cell, rest, _ := strings.Cut(rows[0], "|")
		_, _ = json.Unmarshal([]byte(`{"r":`+cell+`}`), &got), json.Unmarshal([]byte(rest), &rescued) // the rest may be empty
		if got = overlaid(got, rescued); !reflect.DeepEqual(got, any(want)) {
			t.Fatalf("%s gave %s", text, rows[0])
		}
	}
}

func TestThreadsShareTheRows(t *testing.T) {
	var contents, want, got []string
	for file := range 7 {
		var text strings.Builder
		for range file * file * 400 {
			fmt.Fprintf(&text, "{\"a\":%d}\n", len(want))
			want = append(want, fmt.Sprint(len(want), "|"))
		}
		contents = append(contents, text.String())
	}
	job := jobOf(t, Options{Format: JSON}, "a INT", contents...)
	if rows, err := read(t, job); !slices.Equal(rows, want) || err != nil {
		t.Errorf("one thread got %d of %d rows, or out of order: %v", len(rows), len(want), err)
	}
	scan, _ := NewScan(job, openMemory)
	var threads sync.WaitGroup
	var gathering sync.Mutex
	for range 4 {
		threads.Go(func() {
			rows, _ := drain(scan)
			gathering.Lock()
			defer gathering.Unlock()
			got = append(got, rows...)
		})
	}
	threads.Wait()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("four threads got %d of %d rows", len(got), len(want))
	}
}

func TestPiecesOfAFileHoldItsRecords(t *testing.T) {
	padding := strings.Repeat("x", 1000)
	for format, lines := range map[string][]string{
		CSV:  {"%d,%s\n", "%d,\"%s,\"\r\n", "%d,\"%s\n1,2\n\"\n", "%d,%s\"\n"},
		JSON: {"{\"a\":%d,\"b\":\"%s\"}\n", "{\"a\":%d,\n\"b\":\"%s\"}\n", "{\"a\":%d,\"b\":\"%s\n", "[\n{\"a\":%d},\n{\"b\":\"%s\"}\n]\n"},
	} {
		var text strings.Builder
		for i := range 12_000 {
			line := lines[i%2]
			if i%2500 == 2499 {
				line = lines[2+i/2500%2]
			}
			fmt.Fprintf(&text, line, i, padding)
		}
		job := jobOf(t, Options{Format: format, Matching: ByPosition}, "a INT, b STRING", text.String())
		want, err := read(t, job)
		scan, _ := NewScan(job, openMemory)
		scan.starved = true
		got, splitErr := drain(scan)
		if err != nil || splitErr != nil || slices.Equal(got, want) || !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s: %d rows in pieces, %d in order, or no piece was cut: %v, %v", format, len(got), len(want), err, splitErr)
		}
	}
}

func TestTheShortWayGivesWhatTheLongOneDoes(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(3, 4)), 0
	samples := []string{"0", "-0", "12", "-1.50", "0.001", "2147483647", "123456789012345", "1.500", "true", "false", "2024-01-02", "2024-01-02 03:04:05.6+01:00"}
	const columns, noise = "a INT, b BIGINT, c DOUBLE, d BOOLEAN, e DATE, f TIMESTAMP, g TIMESTAMP_NTZ", "0019.-+e ,"
	for round := range 600 {
		text := samples[random.IntN(len(samples))]
		for range random.IntN(3) {
			at := random.IntN(len(text) + 1)
			text = text[:at] + string(noise[random.IntN(len(noise))]) + text[min(at+random.IntN(2), len(text)):]
		}
		job := jobOf(t, Options{Format: JSON, Spelling: Spelling{Decimal: []string{"", "", "comma"}[round%3]}}, columns)
		if job.Inferred = []string{"a", "b", "c"}; round%2 == 0 {
			job.Sample = new(datatype.Struct(job.Columns...))
		}
		scan, _ := NewScan(job, openMemory)
		short, long := newLane(scan), newLane(scan)
		for i, c := range short.top.columns {
			other := long.top.columns[i]
			if other.usual = nil; c.usual == nil || !c.usual(text) {
				continue
			}
			taken++
			fits := other.addText(text)
			if got, want := c.builder.NewArray().ValueStr(0), other.builder.NewArray().ValueStr(0); got != want || !fits || long.outgrown {
				t.Fatalf("%q as %s is %s, want %s (fits: %v, outgrows the guess: %v)", text, c.t, got, want, fits, long.outgrown)
			}
		}
	}
	if taken < 300 {
		t.Errorf("only %d values went the short way", taken)
	}
}

func TestDamagedFilesNeverFaultTheReader(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	samples := map[string]string{
		CSV: "sep=,\na, b\n1, \"x\n\"\"y\"\n#\n\"\",\\\"\n", JSON: "[{\"a\":1,\"b\":{\"k\":[\"\\u00e9\"]}}]\n{\"a\":2}\n{'a':3}\n", XML: `<x><r i="1"><a>1</a><b><k>v</k></b></r></x>`,
	}
	for round := range 1200 {
		format := []string{CSV, JSON, XML}[round%3]
		content := []byte(samples[format])
		for range 1 + random.IntN(3) {
			content[random.IntN(len(content))] = content[random.IntN(len(content))]
		}
		options := Options{Format: format, Header: true, RowTag: "r", ValueTag: "v", Null: []string{"x"}, Comment: "#", Escape: []string{"", `\`}[round%2]}
		job := jobOf(t, options, "a INT, b MAP<STRING, ARRAY<STRING>>", string(content[:1+random.IntN(len(content))]))
		_, surveyErr := Survey(t.Context(), job, openMemory)
		if _, err := read(t, job); errs.Is(err, errs.Internal) || errs.Is(surveyErr, errs.Internal) {
			t.Fatalf("%q: %v, %v", job.Files[0].Path, err, surveyErr)
		}
	}
}
