package statement

import (
	"context"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
	"tarn/engine/result"
)

// EachBatch reads a result in Arrow's format, a chunk at a time.
func (r *Runner) EachBatch(ctx context.Context, s *Statement, visit func(arrow.RecordBatch) error) error {
	for i := range s.Chunks {
		content, err := r.Chunk(ctx, s, i)
		if err == nil {
			err = result.EachBatch(content, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// AffectedRows is how many rows a statement that is more than a read has changed, if its result, in Arrow's format, says so.
func (r *Runner) AffectedRows(ctx context.Context, s *Statement) (rows int64, counted bool) {
	if datatype.FieldIndex(s.Columns, "num_affected_rows") != 0 || s.Rows != 1 {
		return 0, false
	}
	err := r.EachBatch(ctx, s, func(batch arrow.RecordBatch) (err error) {
		rows, err = strconv.ParseInt(batch.Column(0).ValueStr(0), 10, 64)
		return err
	})
	return rows, err == nil
}
