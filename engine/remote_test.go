package engine

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/engine/sqlgen"
	"tarn/engine/worker"
	"tarn/format"
	"tarn/format/folder"
	"tarn/format/record"
	"tarn/metastore"
	"tarn/storage"
	"tarn/storage/cache"
	"tarn/tests/harness"
)

// watchedStore notes the most that the cache's folder held whenever a fetch ended.
type watchedStore struct {
	storage.Local
	cacheDir string
	mu       sync.Mutex
	most     int64
	opened   atomic.Int64
}

type watchedFile struct {
	io.ReadSeekCloser
	store *watchedStore
}

func (s *watchedStore) Open(ctx context.Context, file storage.Location) (io.ReadSeekCloser, error) {
	s.opened.Add(1)
	content, err := s.Local.Open(ctx, file)
	return watchedFile{content, s}, err
}

func (f watchedFile) Close() error {
	var size int64
	entries, _ := os.ReadDir(f.store.cacheDir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
	}
	f.store.mu.Lock()
	defer f.store.mu.Unlock()
	f.store.most = max(f.store.most, size)
	return f.ReadSeekCloser.Close()
}

type fixedDeletions []uint64

func (d fixedDeletions) Positions(context.Context, storage.Store) (*roaring64.Bitmap, error) {
	return roaring64.BitmapOf(d...), nil
}

func (e *Engine) answer(ctx context.Context, sql string, rowsOf func(table string) metastore.Rows) (string, error) {
	parsed, err := syntax.Parse(syntax.Source(sql))
	if err != nil {
		return "", err
	}
	plan, err := analyze.Query(syntax.Source(sql), parsed.(*syntax.Query), &analyze.Environment{
		OpenTable: func(name catalog.Name) (*analyze.Table, error) { return e.relation(name, nil, rowsOf(name[2])), nil },
	})
	if err != nil {
		return "", err
	}
	query, err := compile(plan)
	if err != nil {
		return "", err
	}
	var rows strings.Builder
	_, err = e.run(ctx, query, func(batch arrow.RecordBatch) error {
		for row := range int(batch.NumRows()) {
			for _, column := range batch.Columns() {
				rows.WriteString(column.ValueStr(row) + ";")
			}
		}
		return nil
	})
	return rows.String(), err
}

func TestTablesReadThroughTheCacheEqualLocalOnes(t *testing.T) {
	dir := t.TempDir()
	e, err := Start(Config{
		WorkerCommand: []string{harness.Binary(), "worker"}, ScratchDir: filepath.Join(dir, "scratch"), DataDirs: []string{dir}, MemoryCap: 1 << 30,
	})
	harness.Must(t, err)
	defer e.Close()
	tables, readings := map[string]*format.Table{}, map[string]*folder.Reading{}
	write := func(name, encoding, rows string) {
		root, err := storage.LocalLocation(filepath.Join(dir, name))
		harness.Must(t, err)
		_, err = e.run(t.Context(), worker.Query{SQL: fmt.Sprintf("COPY (%s) TO %s (FORMAT %s, PARTITION_BY part)", rows, sqlgen.Text(root.Path()), encoding)},
			func(arrow.RecordBatch) error { return nil })
		harness.Must(t, err)
		spec := folder.Spec{Format: encoding, Options: map[string]map[string]string{record.CSV: {"header": "true"}}[encoding]}
		survey := func(ctx context.Context, files []format.File, job record.Job) (*record.Findings, error) {
			return e.Survey(ctx, metastore.Rows{Table: &format.Table{Files: files}, Store: storage.Local{}}, job)
		}
		tables[name], readings[name], err = folder.Folder{Store: storage.Local{}, Root: root, Footers: format.NewFooters(), Survey: survey}.Table(t.Context(), spec)
		harness.Must(t, err)
	}
	write("big", format.Parquet, `SELECT i AS id, i % 7 AS kind, md5(i::TEXT) AS note, (i / 4)::DECIMAL(12,2) AS amount, make_timestamptz(i) AS at,
		{'l': [i, NULL], 'm': MAP {'k': i::INT}} AS nested, i // 2500 AS part FROM range(40000) t(i)`)
	write("lines", record.CSV, "SELECT i * 3 AS id, md5(i::TEXT) AS note, i % 16 AS part FROM range(30000) t(i)")
	write("small", format.Parquet, "SELECT i AS kind, 'k' || i AS name, 0 AS part FROM range(7) t(i)")
	delete(readings, "big") // as if a log listed its files, and their deleted rows
	var size int64
	for i, file := range tables["big"].Files {
		size, tables["big"].Files[i].Deleted = size+file.Size, fixedDeletions{uint64(i), 2499}
	}
	through := func(capacity int64) (*watchedStore, func(string) metastore.Rows) {
		store := &watchedStore{cacheDir: filepath.Join(dir, fmt.Sprint("cache", capacity))}
		disk, err := cache.Open(store.cacheDir, capacity)
		harness.Must(t, err)
		return store, func(name string) metastore.Rows {
			return metastore.Rows{Table: tables[name], Reading: readings[name], Store: store, Cache: disk}
		}
	}
	local := func(name string) metastore.Rows {
		return metastore.Rows{Table: tables[name], Reading: readings[name], Store: storage.Local{}}
	}
	tight, inWaves := through(size / 3)
	roomy, pinned := through(size * 10)

	if got, err := e.answer(t.Context(), "SELECT count(*) FROM big", inWaves); got != "39968;" || err != nil {
		t.Errorf("counted %q, %v", got, err)
	}
	var running sync.WaitGroup
	for _, sql := range []string{
		"SELECT name, sum(amount), max(part), max(at) FROM big JOIN small USING (kind, part) GROUP BY name ORDER BY name",
		"SELECT * FROM big WHERE id % 4999 = 1 ORDER BY id",
		"SELECT count(*), max(a.note), min(b.amount) FROM big a JOIN big b ON a.id = b.id + 1 JOIN lines l ON l.id = a.id WHERE l.part = 3",
		"WITH b AS (TABLE big) SELECT max(nested.l[0]) FROM (SELECT * FROM b UNION ALL SELECT * FROM b)",
		"SELECT name, (SELECT max(note) FROM big WHERE big.kind = small.kind) FROM small ORDER BY name",
		"SELECT id, rank() OVER (PARTITION BY kind ORDER BY note) FROM big ORDER BY at DESC LIMIT 3",
	} {
		want, err := e.answer(t.Context(), sql, local)
		if err != nil || want == "" {
			t.Errorf("%s: %q, %v", sql, want, err)
		}
		for _, rowsOf := range []func(string) metastore.Rows{inWaves, pinned} {
			running.Go(func() {
				if got, err := e.answer(t.Context(), sql, rowsOf); got != want || err != nil {
					t.Errorf("%s:\ngot  %q, %v\nwant %q", sql, got, err, want)
				}
			})
		}
	}
	running.Wait()
	if tight.most == 0 || tight.most > size/3 {
		t.Errorf("a cache of %d bytes held up to %d", size/3, tight.most)
	}
	if got, want := roomy.opened.Load(), len(tables["big"].Files)+2; got != int64(want) { // only one of the lines is not skipped
		t.Errorf("%d files that fit the cache took %d fetches", want, got)
	}

	_, tiny := through(size / 32)
	if _, err := e.answer(t.Context(), "SELECT count(*) FROM big", tiny); err == nil || !strings.Contains(err.Error(), "CACHE_TOO_SMALL") {
		t.Errorf("a file larger than the cache gave %v", err)
	}
	harness.Must(t, os.Remove(tables["big"].Files[5].Location.Path()))
	if _, err := e.answer(t.Context(), "SELECT count(*) FROM big", inWaves); err == nil || !strings.Contains(err.Error(), "is missing") {
		t.Errorf("a missing file gave %v", err)
	}
}
