//go:build bench

// Package ingest_test times the loading of files against DuckDB and against a bare listing. See docs/ingestion.md.
package ingest_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tarn/engine/duck"
	"tarn/internal/postgres/pgtest"
	"tarn/tests/harness"
)

var (
	rows   = flag.Int("rows", 2_000_000, "rows to convert")
	runs   = flag.Int("runs", 5, "timed runs of each way")
	landed = flag.Int("files", 100_000, "files that were loaded before")
	must   = harness.Must
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type site struct {
	*harness.Server
	t    *testing.T
	duck *duck.Conn
}

func newSite(t *testing.T) site {
	db, err := duck.Open(t.Context())
	must(t, err)
	t.Cleanup(db.Close)
	s := site{Server: harness.Serve(t), t: t}
	s.duck, err = db.Connect()
	must(t, err)
	t.Cleanup(s.duck.Close)
	s.Admin.SQL("CREATE CATALOG IF NOT EXISTS main; CREATE SCHEMA IF NOT EXISTS main.default; CREATE EXTERNAL LOCATION lake URL 'file://" + s.Lake + "'")
	return s
}

// orders writes files with whole numbers, prices, times, short and long text, and in JSON a struct and an array.
func (s site) orders(dir, format string, rows, files int) string {
	dir = filepath.Join(s.Lake, dir)
	must(s.t, os.MkdirAll(dir, 0o700))
	nested := map[string]string{"json": ", {'city': 'city ' || hash(i, 5) % 900, 'floor': (i % 30)::INT} AS address, ['t' || i % 7, 'u' || i % 11] AS tags"}[format]
	for file := range files {
		must(s.t, s.duck.Exec(s.t.Context(), fmt.Sprintf(`COPY (SELECT i AS id, hash(i) %% 100000 AS customer, (hash(i, 1) %% 1000000) / 100 AS price,
			TIMESTAMP '2024-01-01' + to_seconds(i) AS placed, DATE '2024-01-01' + (i %% 365)::INT AS due, ['open', 'paid', 'sent'][i %% 3 + 1] AS state,
			i %% 5 = 0 AS gift, md5(i::TEXT) AS token, CASE WHEN i %% 4 = 0 THEN 'leave it at door ' || hash(i, 2) %% 5000 || ', please' END AS note %s
			FROM range(%d, %d) t(i)) TO '%s/%d.%s'`, nested, rows*file/files, rows*(file+1)/files, dir, file, format)))
	}
	return dir
}

// way is one of the things that take turns. Before is not timed.
type way struct {
	name        string
	before, run func()
}

// race logs the median time of each way, and its ratio to that of the first. It also logs the processor time that this
// process, the server and its worker have used, which a busy machine changes less.
func (s site) race(title string, ways ...way) {
	times, work := make([][]time.Duration, len(ways)), make([]time.Duration, len(ways))
	for range *runs {
		for i, w := range ways {
			if w.before != nil {
				w.before()
			}
			start, used := time.Now(), s.processorTime()
			w.run()
			times[i], work[i] = append(times[i], time.Since(start)), work[i]+s.processorTime()-used
		}
	}
	median := func(i int) time.Duration { return slices.Sorted(slices.Values(times[i]))[*runs/2] }
	for i, w := range ways {
		s.t.Logf("%-22s %-28s %6d ms %5.2fx   processor %6d ms", title, w.name, median(i).Milliseconds(), median(i).Seconds()/median(0).Seconds(),
			work[i].Milliseconds()/int64(*runs))
	}
}

func (s site) processorTime() (total time.Duration) {
	const userField, tick = 11, 10 * time.Millisecond
	for _, pid := range []int{os.Getpid(), s.PID(), s.Child("worker")} {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		must(s.t, err)
		var user, system time.Duration
		_, fields, _ := strings.Cut(string(status), ") ")
		_, err = fmt.Sscan(strings.Join(strings.Fields(fields)[userField:], " "), &user, &system)
		must(s.t, err)
		total += (user + system) * tick
	}
	return total
}

func (s site) sql(script string) func() { return func() { s.Admin.SQL(script) } }

func TestConversion(t *testing.T) {
	for _, format := range []string{"csv", "json"} {
		for _, files := range []int{1, 16} {
			t.Run(fmt.Sprint(format, "-", files), func(t *testing.T) { newSite(t).convert(format, files) })
		}
	}
}

func (s site) convert(format string, files int) {
	dir := s.orders("orders", format, *rows, files)
	// So that both sides write the same types.
	option := map[string][2]string{"csv": {"header", "inferSchema"}, "json": {"inferTimestamp", "inferColumnTypes"}}[format]
	source, drop := fmt.Sprintf("read_files('%s', %s => true)", dir, option[0]), s.sql("DROP TABLE IF EXISTS t")
	s.race(fmt.Sprintf("%s, %d files", format, files),
		way{"DuckDB", nil, func() {
			must(s.t, s.duck.Exec(s.t.Context(), fmt.Sprintf("COPY (FROM read_%s('%s/*')) TO '%s/out.parquet'", format, dir, s.Lake)))
		}},
		way{"CREATE TABLE AS", drop, s.sql("CREATE TABLE t AS SELECT * FROM " + source)},
		way{"a streaming table", s.sql("DROP TABLE IF EXISTS st"), s.sql("CREATE STREAMING TABLE st AS SELECT * FROM STREAM " + source)},
		way{"COPY INTO", s.sql("DROP TABLE t; CREATE TABLE t"), s.sql(fmt.Sprintf(
			"COPY INTO t FROM '%s' FILEFORMAT = %s FORMAT_OPTIONS ('%s' = 'true', '%s' = 'true') COPY_OPTIONS ('mergeSchema' = 'true')", dir, format, option[0], option[1]))},
	)
	s.Admin.Expect("SELECT count(*) FROM t", fmt.Sprint(*rows))
}

func TestTenNewFiles(t *testing.T) {
	s, count := newSite(t), 0
	land := func(dir string, files int) {
		must(t, os.MkdirAll(filepath.Join(s.Lake, dir), 0o700))
		for range files {
			count++
			must(t, os.WriteFile(fmt.Sprintf("%s/%s/event-%08d.json", s.Lake, dir, count), fmt.Appendf(nil, `{"id":%d,"kind":"click"}`+"\n", count), 0o600))
		}
	}
	copyInto := func(dir string) string {
		return fmt.Sprintf("COPY INTO %s FROM '%s/%[1]s' FILEFORMAT = JSON", dir, s.Lake)
	}
	land("many", *landed)
	s.Admin.SQL("CREATE TABLE many (id BIGINT, kind STRING); CREATE TABLE few (id BIGINT, kind STRING)")
	start := time.Now()
	s.Admin.SQL(copyInto("many"))
	t.Logf("the first %d files took %s", *landed, time.Since(start))
	s.Admin.SQL("CREATE STREAMING TABLE st AS SELECT * FROM STREAM read_files('" + s.Lake + "/many')")
	s.race(fmt.Sprint("10 among ", *landed),
		way{"list names, and load ten", func() { must(t, os.RemoveAll(s.Lake+"/few")); land("few", 10) }, func() {
			_, err := os.ReadDir(s.Lake + "/many")
			must(t, err)
			s.Admin.SQL(copyInto("few"))
		}},
		way{"COPY INTO", func() { land("many", 10) }, s.sql(copyInto("many"))},
		way{"a streaming table", nil, s.sql("REFRESH STREAMING TABLE st")},
	)
	for _, table := range []string{"many", "st"} {
		s.Admin.Expect("SELECT count(DISTINCT id), count(*) FROM "+table, fmt.Sprintf("%d | %[1]d", *landed+10*(*runs)))
	}
}

func TestMemory(t *testing.T) {
	for _, times := range []int{1, 4, 16} {
		t.Run(fmt.Sprint(times, "x"), func(t *testing.T) {
			s := newSite(t)
			dir := s.orders("backlog", "json", *rows, 16)
			for i := 16; i < 16*times; i++ {
				must(t, os.Link(fmt.Sprintf("%s/%d.json", dir, i%16), fmt.Sprintf("%s/%d.json", dir, i)))
			}
			s.Admin.SQL("CREATE STREAMING TABLE t AS SELECT * FROM STREAM read_files('" + dir + "')")
			t.Logf("%d rows: the server's peak is %d MB, and the worker's %d MB", *rows*times, harness.PeakMemory(t, s.PID())>>20, harness.PeakMemory(t, s.Child("worker"))>>20)
		})
	}
}
