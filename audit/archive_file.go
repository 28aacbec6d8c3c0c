package audit

import (
	"context"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
	"tarn/storage/parquetfile"
)

const archiveGroupRows = 32_768

// archiveColumns starts with what the file is sorted by, so that one object's records are in few row groups.
var archiveColumns = slices.Concat(
	datatype.FieldsOf(datatype.String, "subject", "stream", "request_id", "source_ip", "user_agent", "principal", "service", "action",
		"error_message", "hash"),
	datatype.FieldsOf(datatype.Long, "sequence", "status_code"), datatype.FieldsOf(datatype.Timestamp, "event_time"),
	datatype.FieldsOf(datatype.Array(datatype.String), "params"))

func writeArchive(ctx context.Context, db querier, partition string, to io.Writer) error {
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Zstd), parquet.WithMaxRowGroupLength(archiveGroupRows))
	writer, err := pqarrow.NewFileWriter(datatype.ArrowSchema(archiveColumns), to, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return err
	}
	rows := datatype.NewRowWriter(archiveColumns, writer.WriteBuffered)
	err = scan(ctx, db, func(r *Record) error {
		return rows.Add(r.subject(), r.Stream, r.RequestID, r.SourceIP, r.UserAgent, r.Principal, r.Service, r.Action, r.Error,
			hex.EncodeToString(r.Hash), r.Sequence, int64(r.Status), r.Time, r.Params)
	}, partition+` ORDER BY coalesce(params[2], '') COLLATE "C", event_time`)
	return errors.Join(err, rows.Flush(), writer.Close())
}

// scanArchive visits a day's records, or those about some objects. They have no hashes.
func (l *Log) scanArchive(ctx context.Context, archive Archive, objects []string, visit func(*Record) error) (visitErr error) {
	err := parquetfile.Read(ctx, l.home.Store, l.locate(archive), func(content *file.Reader) error {
		groups, err := groupsAbout(content, objects)
		if err != nil || groups == nil {
			return err
		}
		reader, err := pqarrow.NewFileReader(content, pqarrow.ArrowReadProperties{BatchSize: datatype.BatchRows}, memory.DefaultAllocator)
		if err != nil {
			return err
		}
		batches, err := reader.GetRecordReader(ctx, nil, groups)
		if err != nil {
			return err
		}
		defer batches.Release()
		for visitErr == nil && batches.Next() {
			visitErr = visitBatch(batches.RecordBatch(), objects, visit)
		}
		return batches.Err()
	})
	if err != nil && ctx.Err() == nil {
		return errs.Invalidf("FAILED_READ_FILE", "The audit log's archive %s is missing or damaged.", archive.File).Because(err)
	}
	return errors.Join(visitErr, ctx.Err())
}

func groupsAbout(content *file.Reader, objects []string) (groups []int, _ error) {
	for group := range content.NumRowGroups() {
		subjects, err := content.MetaData().RowGroup(group).ColumnChunk(0)
		if err != nil {
			return nil, err
		}
		statistics, err := subjects.Statistics()
		if err != nil {
			return nil, err
		}
		bounds, known := statistics.(*metadata.ByteArrayStatistics)
		within := func(object string) bool { return string(bounds.Min()) <= object && object <= string(bounds.Max()) }
		if objects == nil || !known || !bounds.HasMinMax() || slices.ContainsFunc(objects, within) {
			groups = append(groups, group)
		}
	}
	return groups, nil
}

func visitBatch(batch arrow.RecordBatch, objects []string, visit func(*Record) error) error {
	var r Record
	texts := []*string{&r.Stream, &r.RequestID, &r.SourceIP, &r.UserAgent, &r.Principal, &r.Service, &r.Action, &r.Error}
	rest := batch.Columns()[len(texts)+2:]
	params := rest[3].(*array.List)
	for row := range int(batch.NumRows()) {
		if objects != nil && !slices.Contains(objects, batch.Column(0).(*array.String).Value(row)) {
			continue
		}
		for i, text := range texts {
			*text = batch.Column(i + 1).(*array.String).Value(row)
		}
		r.Sequence, r.Status = rest[0].(*array.Int64).Value(row), int(rest[1].(*array.Int64).Value(row))
		r.Time, r.Params = time.UnixMicro(int64(rest[2].(*array.Timestamp).Value(row))), r.Params[:0]
		for i, end := params.ValueOffsets(row); i < end; i++ {
			r.Params = append(r.Params, params.ListValues().(*array.String).Value(int(i)))
		}
		if err := visit(&r); err != nil {
			return err
		}
	}
	return nil
}
