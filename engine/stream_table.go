package engine

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"tarn/dialect/analyze"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/metastore"
)

// The bounds of a table's batch, unless its options give others.
const (
	defaultBatchFiles = 1000
	defaultBatchBytes = 1 << 30
)

// tableStream is the [streamSource] of a Delta or Iceberg table.
type tableStream struct {
	*metastore.TableStream
	engine *Engine
	opened *analyze.Table
}

func (x *execution) streamTable(ctx context.Context, stream analyze.Stream) (*analyze.Table, error) {
	options, err := tableStreamOptions(stream)
	if err != nil {
		return nil, err
	}
	followed, err := x.call.StreamTable(rowsOf(stream.Table), options)
	if err != nil {
		return nil, err
	}
	batch, err := x.nextBatch(ctx, tableStream{followed, x.Engine, stream.Table}, stream.Options)
	if err != nil {
		return nil, err
	}
	table := *batch // which another part of the statement may have opened, with other rights
	table.Name, table.Path, table.Protections = stream.Table.Name, stream.Table.Path, stream.Table.Protections
	return &table, nil
}

func tableStreamOptions(stream analyze.Stream) (metastore.TableStreamOptions, error) {
	options := metastore.TableStreamOptions{Changes: stream.Changes, From: stream.From, MaxFiles: defaultBatchFiles, MaxBytes: defaultBatchBytes}
	for name, value := range stream.Options {
		var err error
		switch name {
		case "startingversion", "startingtimestamp": // the analyzer has read them
		case "readchangefeed":
			if !strings.EqualFold(value, "true") && !strings.EqualFold(value, "false") {
				err = strconv.ErrSyntax
			}
		case "skipchangecommits":
			options.SkipChanges, err = strconv.ParseBool(value)
		case "maxfilespertrigger":
			options.MaxFiles, err = strconv.ParseInt(value, 10, 64)
		case "maxbytespertrigger":
			var bytes uint64
			bytes, err = humanize.ParseBytes(value)
			options.MaxBytes = int64(min(bytes, math.MaxInt64))
		default:
			return options, errs.Unsupportedf("The option %.100q on the stream of a table", name)
		}
		if err != nil || options.MaxFiles <= 0 || options.MaxBytes <= 0 {
			return options, errs.BadValuef("The stream's option %s cannot be %.100q.", name, value)
		}
	}
	return options, nil
}

func (s tableStream) key() string { return s.Key() }

func (s tableStream) next(ctx context.Context, at streamCursor) (batch streamBatch, err error) {
	if *at.memory == nil {
		*at.memory = s.Newest()
	}
	var rows metastore.Rows
	if at.Cursor == nil {
		rows, err = s.Empty()
	} else {
		rows, batch.more, err = s.Next(ctx, at.Cursor, (*at.memory).(int64))
	}
	if err != nil {
		return batch, err
	}
	batch.table, batch.read.Source = s.engine.relation(s.opened.Name, nil, rows), cmp.Or(s.opened.Path, s.opened.Name.String())
	if !s.Protected() {
		batch.read.Files, batch.read.Bytes = int64(len(rows.Files)), format.TotalSize(rows.Files)
		if !batch.table.HasDeletedRows {
			batch.read.Rows = countRows(rows.Files)
		}
	}
	return batch, nil
}
