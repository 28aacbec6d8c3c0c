package flight

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"

	"tarn/engine/result"
	"tarn/internal/errs"
)

const (
	// Many clients refuse a message of more than 4 MiB. Rows differ in size, so batches are cut well below that.
	messageBytes = 1 << 20
	// messagesAhead evens out the pace of a result and of its reader, and bounds what a stalled one holds.
	messagesAhead = 24
)

// stream runs produce in the background. The library drains the channel, even after a failure.
func stream(ctx context.Context, produce func(emit func(arrow.RecordBatch) error) error) <-chan flight.StreamChunk {
	chunks := make(chan flight.StreamChunk, messagesAhead)
	go func() {
		defer close(chunks)
		err := errs.Guard(func() error {
			return produce(func(batch arrow.RecordBatch) error {
				rows, size := batch.NumRows(), result.SizeOf(batch)
				for start, step := int64(0), max(1, rows*messageBytes/size); start < rows; start += step {
					chunks <- flight.StreamChunk{Data: batch.NewSlice(start, min(start+step, rows))}
				}
				return ctx.Err()
			})
		})
		if err != nil {
			chunks <- flight.StreamChunk{Err: err}
		}
	}()
	return chunks
}
