// Package patch copies a Parquet file with some of its rows dropped or changed, without decoding and encoding the rest.
//
// A column chunk that no change reaches is copied as it is, and so is each such page of the other chunks. Nothing of an
// old value stays behind, in pages, dictionaries, statistics or filters. New values come from a file that the engine
// wrote, so only Parquet's physical types matter here. Whatever is not understood is declined, and left to the engine.
//
// The files may come from anywhere, so this runs in the worker process.
package patch

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
)

// Request names files to patch.
type Request struct {
	// Schema is a struct of the columns that each file must have, and IDs are theirs.
	Schema datatype.Type
	IDs    format.FieldID
	Files  []File
	// Values are Parquet files with a row for each that is updated, and perhaps others. Their first column is its locator.
	Values []string
	// Assigned gives, for the position of each column that is updated, that of its new values. Neither is nested.
	Assigned map[int]int
}

// File is one file to patch.
type File struct {
	Source, Target string
	// Rows is how many Source has, and Locator that of its first.
	Rows, Locator    int64
	Dropped, Updated Positions
}

// Positions are counted from 0.
type Positions struct{ *roaring64.Bitmap }

// MarshalText implements [encoding.TextMarshaler].
func (p Positions) MarshalText() ([]byte, error) {
	text, err := p.ToBase64()
	return []byte(text), err
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Positions) UnmarshalText(text []byte) error {
	p.Bitmap = roaring64.New()
	_, err := p.FromBase64(string(text))
	return err
}

// Result describes a patched file, or says why there is none.
type Result struct {
	Declined string
	// Damaged is set if it was declined for a wrong checksum, which the engine would not notice.
	Damaged    bool
	Size, Rows int64
	Columns    []ColumnStats
}

// ColumnStats belongs to a column, or to a field of a struct.
type ColumnStats struct {
	Path []string
	format.ColumnStats
}

// Observed is for [format.NewFile].
func (r Result) Observed(path []string) (format.ColumnStats, bool) {
	for _, column := range r.Columns {
		if slices.Equal(column.Path, path) {
			return column.ColumnStats, true
		}
	}
	return format.ColumnStats{}, false
}

// Patcher bounds what all requests take together.
type Patcher struct {
	threads int
	files   *semaphore.Weighted
	// room is the most memory that one chunk, or one file's new values, may take.
	room int64
}

// New returns a patcher that takes about so many bytes at most.
func New(memory int64) *Patcher {
	threads := runtime.GOMAXPROCS(0)
	return &Patcher{threads, semaphore.NewWeighted(int64(threads)), memory / int64(3*threads)}
}

// Run returns a result for each file.
func (p *Patcher) Run(ctx context.Context, request *Request) ([]Result, error) {
	results := make([]Result, len(request.Files))
	var group errgroup.Group
	for i, file := range request.Files {
		if p.files.Acquire(ctx, 1) != nil {
			break
		}
		group.Go(func() error {
			defer p.files.Release(1)
			j := &job{Request: request, File: file, room: p.room, ahead: max(1, p.threads/len(request.Files))}
			if err := errs.Guard(func() (err error) { results[i], err = j.run(ctx); return err }); err != nil {
				results[i] = Result{Declined: err.Error(), Damaged: errors.Is(err, errChecksum)}
				_ = os.Remove(file.Target) // if it was begun; its folder is scratch anyway
			}
			return nil
		})
	}
	return results, errors.Join(group.Wait(), ctx.Err())
}
