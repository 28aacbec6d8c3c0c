package duck

/*
extern void tarnKeepsRow(void *info, void *input, void *output);
*/
import "C"

import (
	"errors"
	"sync"
	"unsafe"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow/array"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"tarn/engine/worker"
	"tarn/internal/errs"
)

// deletions holds the deleted positions of each file of a scan, by the key of its [worker.Deletions]. Walking a bitmap
// beside the scan is several times faster than an anti join with its positions.
var deletions sync.Map

// LoadDeletions keeps the bitmaps of [worker.Deletions] until the connection is closed.
func (c *Conn) LoadDeletions(key int64, batches array.RecordReader) error {
	var files []*roaring64.Bitmap
	for batches.Next() {
		encoded := batches.RecordBatch().Column(0).(*array.Binary)
		for row := range encoded.Len() {
			positions := roaring64.New()
			if err := positions.UnmarshalBinary(encoded.Value(row)); err != nil {
				return err
			}
			files = append(files, positions)
		}
	}
	deletions.Store(key, &files)
	c.releases = append(c.releases, func() { deletions.CompareAndDelete(key, &files) })
	return batches.Err()
}

func registerKeepsRow(conn duckdb.Connection) error {
	number, truth := duckdb.CreateLogicalType(duckdb.TypeBigInt), duckdb.CreateLogicalType(duckdb.TypeBoolean)
	defer duckdb.DestroyLogicalType(&number)
	defer duckdb.DestroyLogicalType(&truth)
	function := duckdb.CreateScalarFunction()
	defer duckdb.DestroyScalarFunction(&function)
	duckdb.ScalarFunctionSetName(function, worker.KeepsRow)
	duckdb.ScalarFunctionSetVarargs(function, number)
	duckdb.ScalarFunctionSetReturnType(function, truth)
	duckdb.ScalarFunctionSetFunction(function, C.tarnKeepsRow)
	if duckdb.RegisterScalarFunction(conn, function) != duckdb.StateSuccess {
		return errors.New("register " + worker.KeepsRow)
	}
	return nil
}

//export tarnKeepsRow
func tarnKeepsRow(info, input, output unsafe.Pointer) {
	chunk := duckdb.DataChunk{Ptr: input}
	rows := duckdb.DataChunkGetSize(chunk)
	numbers := func(i duckdb.IdxT) []int64 {
		return unsafe.Slice((*int64)(duckdb.VectorGetData(duckdb.DataChunkGetVector(chunk, i))), rows)
	}
	err := errs.Guard(func() error {
		if rows == 0 {
			return nil
		}
		files, loaded := deletions.Load(numbers(0)[0])
		if !loaded {
			return errors.New("a scan's deleted rows are not known")
		}
		markKept(*files.(*[]*roaring64.Bitmap), numbers(1), numbers(2), unsafe.Slice((*bool)(duckdb.VectorGetData(duckdb.Vector{Ptr: output})), rows))
		return nil
	})
	if err != nil {
		duckdb.ScalarFunctionSetError(duckdb.FunctionInfo{Ptr: info}, err.Error())
	}
}

// markKept takes rows in any order, and is quickest for those that a scan gives: rising positions in one file.
func markKept(deleted []*roaring64.Bitmap, files, positions []int64, kept []bool) {
	for start, end := 0, 0; start < len(kept); start = end {
		for end++; end < len(kept) && files[end] == files[start] && positions[end] > positions[end-1]; {
			end++
		}
		gone := deleted[files[start]].Iterator()
		for row, next := start, int64(-1); row < end; row++ {
			if next < positions[row] {
				next = 1<<63 - 1
				if gone.AdvanceIfNeeded(uint64(positions[row])); gone.HasNext() {
					next = int64(gone.PeekNext())
				}
			}
			kept[row] = positions[row] != next
		}
	}
}
