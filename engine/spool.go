package engine

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/metastore"
)

// spool keeps the rows that fill emits on disk until ctx ends, for a source that cannot give the same ones twice.
func (e *Engine) spool(ctx context.Context, columns []datatype.Field, fill func(emit func(arrow.RecordBatch) error) error) (batch streamBatch, _ error) {
	file, err := os.CreateTemp(e.workDir, "spool-")
	if err != nil {
		return batch, err
	}
	context.AfterFunc(ctx, func() { _ = file.Close() })
	if err := os.Remove(file.Name()); err != nil {
		return batch, err
	}
	writer := ipc.NewWriter(file, ipc.WithSchema(datatype.ArrowSchema(columns)))
	err = fill(func(rows arrow.RecordBatch) error {
		batch.read.Rows += rows.NumRows()
		return writer.Write(rows)
	})
	if err != nil {
		return batch, err
	}
	err = writer.Close()
	size, seekErr := file.Seek(0, io.SeekCurrent)
	if batch.read.Rows > 0 {
		batch.read.Bytes = size
	}
	batch.table = &analyze.Table{Columns: columns, Source: metastore.Rows{Batches: func(_ context.Context, emit func(arrow.RecordBatch) error) error {
		reader, err := ipc.NewReader(io.NewSectionReader(file, 0, size))
		if err != nil {
			return err
		}
		defer reader.Release()
		for reader.Next() {
			if err := emit(reader.RecordBatch()); err != nil {
				return err
			}
		}
		return reader.Err()
	}}}
	return batch, errors.Join(err, seekErr)
}

// remembered is a source's memory for the update.
func remembered[T any](at streamCursor) *T {
	if *at.memory == nil {
		*at.memory = new(T)
	}
	return (*at.memory).(*T)
}
