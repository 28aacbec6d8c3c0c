package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
	"tarn/storage/cache"
)

// wavesPerCache leaves most of the cache to other tables and queries while one table passes through it.
const wavesPerCache = 4

func (s *fileSource) cached(files ...format.File) (copies []cache.File) {
	for _, file := range files {
		copies = append(copies, cache.File{
			Entry: storage.Entry{Location: storage.Actual(s.Store, file.Location), Size: file.Size, Modified: file.Modified}, Store: cmp.Or(s.copied, s.Store), Scope: s.Scope,
		})
	}
	return copies
}

// paths are where DuckDB finds files.
func (s *fileSource) paths(files []format.File) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		if paths[i] = storage.Actual(s.Store, file.Location).Path(); s.Cache != nil {
			paths[i] = s.Cache.Path(s.cached(file)[0])
		}
	}
	return paths
}

// fetchPlan says how a query's remote tables share the cache. The files of pinned ones stay in it while the
// query runs. The others pass through it first, in waves, into temporary tables.
type fetchPlan struct {
	pinned   map[*fileSource]bool
	waveRoom int64
}

// fetching pins all tables if they fit, and otherwise the smallest.
func (c *compiler) fetching() *fetchPlan {
	if c.fetch != nil {
		return c.fetch
	}
	var sources []*fileSource
	var total, largestFile int64
	rooms := map[*fileSource]int64{}
	for table := range c.used() {
		if source := c.cold(table); source != nil && source.Cache != nil {
			sources = append(sources, source)
			for _, file := range source.cached(source.Files...) {
				rooms[source], total, largestFile = rooms[source]+file.Room(), total+file.Room(), max(largestFile, file.Room())
			}
		}
	}
	disk := sources[0].Cache
	c.fetch = &fetchPlan{pinned: map[*fileSource]bool{}}
	if total > disk.Capacity() || largestFile > disk.Capacity() {
		c.fetch.waveRoom = max(disk.Capacity()/wavesPerCache, largestFile)
	}
	room := c.fetch.waveRoom
	var files []cache.File
	slices.SortFunc(sources, func(a, b *fileSource) int { return cmp.Compare(rooms[a], rooms[b]) })
	for _, source := range sources {
		if room+rooms[source] <= disk.Capacity() {
			c.fetch.pinned[source], room, files = true, room+rooms[source], append(files, source.cached(source.Files...)...)
		}
	}
	c.Hold = holding(disk, room, files)
	return c.fetch
}

// holding is for [worker.Query.Hold]. Room is at least that of the files.
func holding(disk *cache.Cache, room int64, files []cache.File) func(context.Context) (func(), error) {
	return func(ctx context.Context) (func(), error) {
		release, err := disk.Reserve(ctx, room)
		if err != nil {
			return nil, err
		}
		unpin, err := disk.Pin(ctx, files)
		if err != nil {
			release()
			return nil, err
		}
		return func() { unpin(); release() }, nil
	}
}

// hold keeps some of a table's files on this machine. It is nil if they always are.
func (s *fileSource) hold(files []format.File) func(context.Context) (func(), error) {
	if s.Cache == nil {
		return nil
	}
	copies, room := s.cached(files...), int64(0)
	for _, file := range copies {
		room += file.Room()
	}
	return holding(s.Cache, room, copies)
}

// cacheWaves parts a table's files so that each part can be held.
func (s *fileSource) cacheWaves() [][]format.File {
	if s.Cache == nil {
		return [][]format.File{s.Files}
	}
	return slices.DeleteFunc(s.waves(s.Cache.Capacity()/wavesPerCache), func(wave []format.File) bool { return len(wave) == 0 })
}

// readInWaves writes a relation that is filled with a table's used columns, a few files at a time. Like any
// temporary table, it spills if memory runs short.
func (c *compiler) readInWaves(source *fileSource, used []bool) string {
	// The first column keeps the rows of a query that only counts them.
	columns, values := datatype.FieldsOf(datatype.Boolean, "row"), []string{"true"}
	for i, column := range source.Columns {
		if used[i] {
			columns, values = append(columns, column.Field), append(values, fmt.Sprintf("#%d", i+1))
		}
	}
	input := c.input(columns, func(ctx context.Context, emit func(arrow.RecordBatch) error) error {
		schema := datatype.ArrowSchema(columns)
		for _, wave := range source.waves(c.fetch.waveRoom) {
			err := source.readWave(ctx, wave, used, strings.Join(values, ", "), func(batch arrow.RecordBatch) error {
				renamed := array.NewRecordBatch(schema, batch.Columns(), batch.NumRows())
				defer renamed.Release()
				return emit(renamed)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return "(" + selectUsed(source.Fields(), used, 1) + " FROM " + input + ")"
}

func (s *fileSource) waves(room int64) (waves [][]format.File) {
	start, taken := 0, int64(0)
	for i, file := range s.cached(s.Files...) {
		if taken += file.Room(); taken > room {
			waves, start, taken = append(waves, s.Files[start:i]), i, file.Room()
		}
	}
	return append(waves, s.Files[start:])
}

// readWave runs inside the turn and the reservation of the query that it feeds.
func (s *fileSource) readWave(ctx context.Context, files []format.File, used []bool, values string, emit func(arrow.RecordBatch) error) (err error) {
	defer errs.Catch(&err)
	unpin, err := s.Cache.Pin(ctx, s.cached(files...))
	if err != nil {
		return err
	}
	defer unpin()
	wave := &compiler{}
	wave.SQL, wave.Nested = "SELECT "+values+" FROM "+wave.readFiles(s, files, used), true
	// The outer query's trouble goes around this one, which would take it for the loss of its worker.
	var emitErr error
	_, err = s.worker.Run(ctx, wave.Query, func(batch arrow.RecordBatch) error {
		if emitErr = emit(batch); emitErr != nil {
			return errors.New("the wave was abandoned")
		}
		return nil
	})
	return cmp.Or(emitErr, err)
}
