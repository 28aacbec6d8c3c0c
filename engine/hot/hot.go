// Package hot decides which tables get a copy in the engine's own storage, which it scans about twice as fast as
// Parquet, and bounds those copies.
//
// A copy holds some columns of some data files, with every row that the files hold. It knows nothing of versions,
// deletions or policies: a scan says which files it needs, takes those that the copy has from it, and applies the
// rest on top. So a commit invalidates nothing, and a copy cannot be stale. Start at [Cache.Use].
package hot

import (
	"context"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/storage"
)

const (
	// A table is copied once its files have been read scansPerFill times over, and fillCost bytes more.
	scansPerFill = 8
	fillCost     = 16 << 20
	// openCost is how many bytes could be read in the time that it takes to open a file.
	openCost = 256 << 10
	// maxCopies keeps within a process' open files.
	maxCopies = 256
	// maxCounted is how many tables' reads are counted at once.
	maxCounted = 10_000
)

// Scan is one reading of a table.
type Scan struct {
	// ID tells the table from all others, and Whole is its current version.
	ID    string
	Whole *format.Table
	// Files and Columns are what the scan needs.
	Files   []format.File
	Columns []format.Column
	// Fill writes a copy of Whole's files. It runs after the scan's statement has ended.
	Fill func(context.Context, *Copy) error
}

// Copy is a database file with one table: the columns file_index and file_row_number, and then Columns as f0, f1 and so on.
type Copy struct {
	// Name is that of the database and of its table.
	Name, Path string
	Columns    []format.Column
	Files      []format.File

	numbers  map[fileKey]int
	byID     [2]bool
	size     int64
	pins     int
	lastUsed time.Time
	dropped  bool
	// stop ends the filling, which closes filled.
	stop   context.CancelFunc
	filled chan struct{}
}

type fileKey struct {
	location       storage.Location
	size, modified int64
	partition      string
}

func keyOf(file format.File) fileKey {
	return fileKey{file.Location, file.Size, file.Modified.UnixNano(), strings.Join(file.Partition, "\x00")}
}

// Use is the part of a scan that a copy answers.
type Use struct {
	*Copy
	// Positions holds the place of each of the scan's columns among the copy's.
	Positions []int
	// Numbers are those of the files to read in the copy, rising. Deleted is parallel to the copy's files.
	Numbers []int
	Deleted []format.Deletions
	// Rest holds the scan's other files.
	Rest []format.File
}

type table struct {
	ready, filling *Copy
	// waste is what has been read from files since the last fill, and wanted the columns that were, by stored name.
	waste   int64
	wanted  map[string]bool
	resting time.Time
}

// Cache is a folder of copies. It is safe for concurrent use.
type Cache struct {
	dir      string
	capacity int64
	detach   func(*Copy)
	life     context.Context
	end      context.CancelFunc
	working  sync.WaitGroup
	// turn lets one copy be filled at a time.
	turn chan struct{}

	mu     sync.Mutex
	tables map[string]*table
	used   int64
	copies int
}

// Open keeps at most capacity bytes in dir, which must not exist. Detach is told of each copy that nothing will read again.
func Open(dir string, capacity int64, detach func(*Copy)) (*Cache, error) {
	c := &Cache{dir: dir, capacity: capacity, detach: detach, turn: make(chan struct{}, 1), tables: map[string]*table{}}
	c.life, c.end = context.WithCancel(context.Background())
	c.working.Go(c.expire)
	return c, os.MkdirAll(dir, 0o700)
}

// Close stops the background work.
func (c *Cache) Close() {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	c.working.Wait()
}

// Size is what the copies take on disk.
func (c *Cache) Size() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.used
}

// Use returns what a copy can answer of a scan, or nil, and keeps that copy until ctx ends. What it cannot counts toward a new one.
func (c *Cache) Use(ctx context.Context, scan Scan) *Use {
	t, held := c.pin(ctx, scan)
	if t == nil {
		return nil
	}
	use, missed := held.match(scan), scan.Files
	if use != nil {
		missed = use.Rest
	}
	if len(missed) > 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		t.want(scan)
		// Adding up all files for each small scan would cost more than it saves.
		if t.waste += cost(missed); t.waste >= fillCost+scansPerFill*openCost*int64(len(scan.Whole.Files)) &&
			t.waste >= fillCost+scansPerFill*cost(scan.Whole.Files) && time.Now().After(t.resting) {
			c.startFill(t, scan)
		}
	}
	return use
}

// Warm waits until a copy answers all of a scan, or until that has been tried.
func (c *Cache) Warm(ctx context.Context, scan Scan) error {
	for started := false; !started; {
		t, held := c.pin(ctx, scan)
		if use := held.match(scan); t == nil || use != nil && use.Rest == nil {
			return nil
		}
		c.mu.Lock()
		t.want(scan)
		started = c.startFill(t, scan)
		filling := t.filling
		c.mu.Unlock()
		if filling == nil {
			return nil
		}
		select {
		case <-filling.filled:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// pin returns no table for a scan that no copy could answer.
func (c *Cache) pin(ctx context.Context, scan Scan) (*table, *Copy) {
	if len(scan.Files) == 0 || slices.ContainsFunc(scan.Files, hasLayout) || slices.ContainsFunc(scan.Columns, func(column format.Column) bool {
		return column.Locator || column.Inherited != nil || column.Type.Contains(datatype.KindVariant) || column.Type.Contains(datatype.KindNull)
	}) {
		return nil, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.tables[scan.ID]
	if t == nil {
		if len(c.tables) >= maxCounted {
			c.forgetCounts()
		}
		t = &table{wanted: map[string]bool{}}
		c.tables[scan.ID] = t
	}
	held := t.ready
	if held != nil {
		held.pins, held.lastUsed = held.pins+1, time.Now()
		context.AfterFunc(ctx, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.unpin(held)
		})
	}
	return t, held
}

func hasLayout(file format.File) bool { return file.Layout != nil }

func (t *table) want(scan Scan) {
	for _, column := range scan.Columns {
		t.wanted[column.Stored.Name] = true
	}
}

func cost(files []format.File) int64 { return format.TotalSize(files) + openCost*int64(len(files)) }

func (held *Copy) match(scan Scan) *Use {
	if held == nil || held.byID != [2]bool{scan.Whole.ByID, scan.Whole.InnerByID} {
		return nil
	}
	use := &Use{Copy: held, Positions: make([]int, len(scan.Columns)), Deleted: make([]format.Deletions, len(held.Files))}
	for i, column := range scan.Columns {
		at := slices.IndexFunc(held.Columns, func(other format.Column) bool { return other.Stored.Name == column.Stored.Name })
		if use.Positions[i] = at; at < 0 || !reflect.DeepEqual(held.Columns[at], column) {
			return nil
		}
	}
	taken := make([]bool, len(held.Files))
	for _, file := range scan.Files {
		if number, has := held.numbers[keyOf(file)]; has && !taken[number] { // a table may list a file twice
			use.Numbers, use.Deleted[number], taken[number] = append(use.Numbers, number), file.Deleted, true
		} else {
			use.Rest = append(use.Rest, file)
		}
	}
	if slices.Sort(use.Numbers); use.Numbers == nil {
		return nil
	}
	return use
}
