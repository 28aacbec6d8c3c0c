package worker

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
)

// KeepsRow is the engine's function behind [Deletions]. It takes the key, a file's number and a position.
const KeepsRow = "tarn_keeps_row"

var lastDeletionsKey atomic.Int64

// Deletions returns an input with the deleted positions of each file of a scan, and the condition that keeps the scan's other rows.
func Deletions(read func(context.Context) ([]*roaring64.Bitmap, error)) (_ Input, condition string) {
	columns, key := datatype.FieldsOf(datatype.Binary, "positions"), lastDeletionsKey.Add(1)
	batches := func(ctx context.Context, emit func(arrow.RecordBatch) error) error {
		files, err := read(ctx)
		if err != nil {
			return err
		}
		writer := datatype.NewRowWriter(columns, emit)
		for _, positions := range files {
			encoded, err := positions.ToBytes()
			if err == nil {
				err = writer.Add(encoded)
			}
			if err != nil {
				return err
			}
		}
		return writer.Flush()
	}
	return Input{deletionsKey: key, Schema: datatype.ArrowSchema(columns), Batches: batches},
		fmt.Sprintf("%s(%d, CAST(file_index AS BIGINT), file_row_number)", KeepsRow, key)
}
