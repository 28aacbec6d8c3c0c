package engine

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog"
	"tarn/dialect/analyze"
	"tarn/internal/errs"
	"tarn/metastore"
)

// foreignStream is the [streamSource] of a PostgreSQL table.
type foreignStream struct {
	*metastore.ForeignStream
	engine      *Engine
	name        catalog.Name
	publication string
}

func (x *execution) streamForeign(ctx context.Context, stream analyze.Stream) (*analyze.Table, error) {
	for name := range stream.Options {
		if name != "publication" {
			return nil, errs.Unsupportedf("The option %.100q on the stream of a foreign table", name)
		}
	}
	if stream.Changes {
		return nil, errs.Unsupportedf("The change feed of a foreign table, whose plain stream has its changes,")
	}
	followed, err := x.call.StreamForeign(ctx, foreignRows(stream.Table))
	if err == nil {
		err = followed.KeyBy(x.Flow.Keys)
	}
	if err != nil {
		return nil, err
	}
	return x.nextBatch(ctx, foreignStream{followed, x.Engine, stream.Table.Name, stream.Options["publication"]}, stream.Options)
}

func (s foreignStream) key() string { return s.Key() }

func (s foreignStream) next(ctx context.Context, at streamCursor) (streamBatch, error) {
	more := false
	batch, err := s.engine.spool(ctx, s.Columns, func(emit func(arrow.RecordBatch) error) (err error) {
		if at.Cursor != nil {
			more, err = s.Next(ctx, at.Cursor, s.publication, remembered[uint64](at), emit)
		}
		return err
	})
	if err == nil {
		batch.table.Name, batch.read.Source, batch.more = s.name, s.name.String(), more
		batch.committed = func() { s.Committed(ctx, at.Cursor) }
	}
	return batch, err
}
