package patch

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"tarn/catalog/datatype"
	order "tarn/dialect/bounds"
	"tarn/dialect/scalar"
)

const null = array.NullValueStr

var flatTypes = []datatype.Type{
	datatype.Boolean, datatype.Byte, datatype.Int, datatype.Long, datatype.Float, datatype.Double, datatype.String, datatype.Date,
	datatype.Timestamp, datatype.TimestampNTZ, datatype.Decimal(7, 2), datatype.Decimal(16, 3), datatype.Decimal(30, 1),
}

// table holds values as Arrow spells them.
type table struct {
	fields []datatype.Field
	rows   [][]string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(err error) { must(0, err) }

// generator makes the values of one column, with its own share of NULLs and of repeats.
func generator(random *rand.Rand, t datatype.Type) func() string {
	distinct, nulls := []int{1, 3, 40, 50_000}[random.IntN(4)], []float64{0, 0, 0.1, 0.9, 1}[random.IntN(5)]
	var inner func() string
	if t.IsNested() {
		inner = generator(random, datatype.Int)
	}
	return func() string {
		n := random.IntN(distinct) - distinct/2
		switch {
		case random.Float64() < nulls:
			return null
		case t.Kind == datatype.KindStruct:
			return `{"x":` + strings.Replace(inner(), null, "null", 1) + `}`
		case t.Kind == datatype.KindArray:
			return "[" + strings.Repeat("1,", n&3) + strings.Replace(inner(), null, "null", 1) + "]"
		case t.Kind == datatype.KindBoolean:
			return strconv.FormatBool(n%2 == 0)
		case t.Kind == datatype.KindByte:
			return strconv.Itoa(n % 128)
		case t.Kind == datatype.KindString && n != 0:
			return fmt.Sprintf("<é%d>", n)
		case t.Kind == datatype.KindString:
			return ""
		case t.Kind == datatype.KindTimestamp:
			return arrow.Date32(n).FormattedString() + "T01:02:03.000004Z"
		case t.IsDatetime():
			return arrow.Date32(n).FormattedString()
		case t.IsFloating() && n == 7:
			return "NaN"
		}
		return strconv.Itoa(n)
	}
}

func (tb table) record() arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, datatype.ArrowSchema(tb.fields))
	for _, row := range tb.rows {
		for i, value := range row {
			check(builder.Field(i).AppendValueFromString(value))
		}
	}
	return builder.NewRecordBatch()
}

func (tb table) write(path string, groupRows int64, options ...parquet.WriterProperty) string {
	var content bytes.Buffer
	record := tb.record()
	check(pqarrow.WriteTable(array.NewTableFromRecords(record.Schema(), []arrow.RecordBatch{record}), &content, groupRows,
		parquet.NewWriterProperties(options...), pqarrow.DefaultWriterProps()))
	check(os.WriteFile(path, content.Bytes(), 0o600))
	return path
}

func spelled(records ...arrow.RecordBatch) (rows [][]string) {
	for _, record := range records {
		for row := range int(record.NumRows()) {
			var values []string
			for _, column := range record.Columns() {
				values = append(values, column.ValueStr(row))
			}
			rows = append(rows, values)
		}
	}
	return rows
}

func readBack(t *testing.T, content []byte) (rows [][]string) {
	read := must(pqarrow.ReadTable(t.Context(), bytes.NewReader(content), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))
	for batches := array.NewTableReader(read, 0); batches.Next(); {
		rows = append(rows, spelled(batches.RecordBatch())...)
	}
	return rows
}

func randomLayout(random *rand.Rand) []parquet.WriterProperty {
	codecs := []compress.Compression{compress.Codecs.Uncompressed, compress.Codecs.Uncompressed, compress.Codecs.Snappy, compress.Codecs.Zstd}
	return []parquet.WriterProperty{
		parquet.WithCompression(codecs[random.IntN(len(codecs))]), parquet.WithDictionaryDefault(random.IntN(3) > 0),
		parquet.WithDictionaryPageSizeLimit(64 << random.IntN(10)), parquet.WithDataPageSize(16 << random.IntN(10)),
		parquet.WithBatchSize(1 + random.Int64N(100)), parquet.WithStats(random.IntN(4) > 0), parquet.WithStoreDecimalAsInteger(true),
		parquet.WithBloomFilterEnabled(random.IntN(4) == 0), parquet.WithMaxBloomFilterBytes(1024),
	}
}

// randomChange returns a request for one file, and the rows that the file had and should get.
func randomChange(random *rand.Rand, dir string) (request *Request, before, after table) {
	const locator = 3 << 40
	var generators []func() string
	dropping, updating := []float64{0, 0.01, 0.5, 0.98}[random.IntN(4)], []float64{0, 0.01, 0.5, 1}[random.IntN(4)]
	types := append(slices.Clip(flatTypes), datatype.Struct(datatype.Field{Name: "x", Type: datatype.Int}))
	if dropping == 0 {
		types = append(types, datatype.Array(datatype.Int))
	}
	file := File{Target: filepath.Join(dir, "new"), Locator: locator, Dropped: Positions{roaring64.New()}, Updated: Positions{roaring64.New()}}
	request = &Request{Assigned: map[int]int{}}
	news := table{fields: datatype.FieldsOf(datatype.Long, "locator")}
	newGenerators := map[int]func() string{}
	for i := range 1 + random.IntN(5) {
		field := datatype.Field{Name: fmt.Sprint("c", i), Type: types[random.IntN(len(types))]}
		before.fields, generators = append(before.fields, field), append(generators, generator(random, field.Type))
		if !field.Type.IsNested() && random.IntN(2) == 0 {
			request.Assigned[i], newGenerators[i], news.fields = len(news.fields), generator(random, field.Type), append(news.fields, field)
		}
	}
	file.Rows, after.fields = 1+random.Int64N(700), before.fields
	for position := range uint64(file.Rows) {
		var row []string
		for _, next := range generators {
			row = append(row, next())
		}
		before.rows = append(before.rows, slices.Clone(row))
		values := slices.Repeat([]string{null}, len(news.fields))
		switch {
		case position > 0 && random.Float64() < dropping:
			file.Dropped.Add(position)
			news.rows = append(news.rows, append([]string{fmt.Sprint(locator + position)}, values[1:]...), values)
			continue
		case random.Float64() < updating:
			file.Updated.Add(position)
			for i := range row {
				if next := newGenerators[i]; next != nil {
					row[i] = next()
					values[request.Assigned[i]] = row[i]
				}
			}
			values[0] = fmt.Sprint(locator + position)
			news.rows = append(news.rows, values, append([]string{fmt.Sprint(position)}, values[1:]...))
		}
		after.rows = append(after.rows, row)
	}
	if random.IntN(2) == 0 {
		random.Shuffle(len(news.rows), func(i, j int) { news.rows[i], news.rows[j] = news.rows[j], news.rows[i] })
	}
	file.Source = before.write(filepath.Join(dir, "old"), 1+random.Int64N(900), randomLayout(random)...)
	request.Schema, request.Files = datatype.Struct(before.fields...), []File{file}
	request.Values = []string{news.write(filepath.Join(dir, "values"), 20+random.Int64N(900), randomLayout(random)...)}
	return request, before, after
}

func TestPatchedFilesMatchAModel(t *testing.T) {
	patcher, dir := New(1<<30), t.TempDir()
	for seed := range uint64(200) {
		request, before, after := randomChange(rand.New(rand.NewPCG(seed, 1)), dir)
		result := must(patcher.Run(t.Context(), request))[0]
		if result.Declined != "" {
			t.Fatalf("seed %d, %s: declined: %s", seed, request.Schema, result.Declined)
		}
		content := must(os.ReadFile(request.Files[0].Target))
		if got, want := readBack(t, content), spelled(after.record()); !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("seed %d, %s:\n got %v\nwant %v", seed, request.Schema, got, want)
		}
		if result.Rows != int64(len(after.rows)) || result.Size != int64(len(content)) {
			t.Fatalf("seed %d: %+v", seed, result)
		}
		for _, stats := range result.Columns {
			if column := datatype.FieldIndex(after.fields, stats.Path[0]); len(stats.Path) == 1 && !after.describes(column, stats) {
				t.Fatalf("seed %d, %s: wrong statistics %+v", seed, request.Schema, stats)
			}
		}
		kept := fmt.Sprint(after.rows)
		for _, value := range slices.Concat(before.rows...) {
			if strings.HasPrefix(value, "<") && bytes.Contains(content, []byte(value)) && !strings.Contains(kept, value) {
				t.Fatalf("seed %d: the file still holds %s", seed, value)
			}
		}
	}
}

func (tb table) describes(column int, stats ColumnStats) bool {
	t, nulls, ordered := tb.fields[column].Type, int64(0), true
	var values []any
	for _, row := range tb.rows {
		if ordered = ordered && row[column] != "NaN"; row[column] == null {
			nulls++
		} else {
			values = append(values, must(scalar.Parse(row[column], t)))
		}
	}
	if stats.Nulls != nulls || stats.Bounded != (ordered && values != nil) {
		return false
	}
	return !stats.Bounded || order.Compare(must(scalar.Parse(stats.Min, t)), slices.MinFunc(values, order.Compare)) == 0 &&
		order.Compare(must(scalar.Parse(stats.Max, t)), slices.MaxFunc(values, order.Compare)) == 0
}

func TestWhatIsNotUnderstoodIsDeclined(t *testing.T) {
	numbers := table{datatype.FieldsOf(datatype.Long, "a"), [][]string{{"1"}, {"2"}}}
	lists := table{datatype.FieldsOf(datatype.Array(datatype.Long), "a"), [][]string{{"[1]"}, {"[2]"}}}
	for reason, c := range map[string]struct {
		stored table
		layout []parquet.WriterProperty
		change func(*Request)
		memory int64
	}{
		"DATA_PAGE_V2":        {stored: numbers, layout: []parquet.WriterProperty{parquet.WithDataPageVersion(parquet.DataPageV2)}},
		"DELTA_BINARY_PACKED": {stored: numbers, layout: []parquet.WriterProperty{parquet.WithDictionaryDefault(false), parquet.WithEncoding(parquet.Encodings.DeltaBinaryPacked)}},
		"arrays or maps":      {stored: lists},
		"exactly":             {stored: numbers, change: func(r *Request) { r.Schema = datatype.Struct(datatype.FieldsOf(datatype.Timestamp, "a")...) }},
		"store exactly":       {stored: numbers, change: func(r *Request) { r.Schema = datatype.Struct(datatype.FieldsOf(datatype.Long, "A")...) }},
		"as many rows":        {stored: numbers, change: func(r *Request) { r.Files[0].Rows++ }},
		"do not match":        {stored: numbers, change: func(r *Request) { r.Files[0].Updated.Add(1) }},
		"too large":           {stored: numbers, memory: 1},
	} {
		dir := t.TempDir()
		request := &Request{Schema: datatype.Struct(c.stored.fields...), Files: []File{{
			Source: c.stored.write(filepath.Join(dir, "old"), 10, c.layout...), Target: filepath.Join(dir, "new"), Rows: 2,
			Dropped: Positions{roaring64.BitmapOf(0)}, Updated: Positions{roaring64.New()},
		}}}
		if c.change != nil {
			c.change(request)
		}
		if c.memory == 0 {
			c.memory = 1 << 30
		}
		result := must(New(c.memory).Run(t.Context(), request))[0]
		if _, err := os.Stat(request.Files[0].Target); !strings.Contains(result.Declined, reason) || err == nil {
			t.Errorf("%s: got %+v, and a file unless %v", reason, result, err)
		}
	}
}
