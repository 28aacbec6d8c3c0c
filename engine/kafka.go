package engine

import (
	"context"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/dialect/analyze"
	"tarn/federation"
	"tarn/metastore"
)

func init() {
	streamFunctions["read_kafka"] = func(x *execution, ctx context.Context, stream analyze.Stream) (streamSource, error) {
		return x.openKafka(ctx, stream.Options, true)
	}
}

// kafkaSource is one call of read_kafka.
type kafkaSource struct {
	engine  *Engine
	cluster *federation.Cluster
	read    *federation.KafkaRead
	path    string
}

func (x *execution) openKafka(ctx context.Context, options map[string]string, streams bool) (source kafkaSource, err error) {
	source.engine = x.Engine
	if source.read, err = federation.ParseKafkaRead(options, streams); err == nil {
		source.cluster, source.path, err = x.call.ReadKafka(ctx, source.read)
	}
	return source, err
}

// readKafka gives all that the topics have. It contacts nothing before the rows are needed.
func (x *execution) readKafka(ctx context.Context, options map[string]string) (*analyze.Table, error) {
	s, err := x.openKafka(ctx, options, false)
	if err != nil {
		return nil, err
	}
	first := func(count int64) metastore.Rows {
		return metastore.Rows{Batches: s.cluster.Batches(s.read, count)}
	}
	rows := first(math.MaxInt64)
	rows.First = first
	return &analyze.Table{Path: s.path, Columns: federation.KafkaColumns, Source: rows}, nil
}

// takeFirstRows has a scan that can stop early do so, if only a LIMIT lies above it.
func takeFirstRows(plan analyze.Plan) {
	for _, demand := range analyze.Demands(plan, func(table *analyze.Table) bool { return foreignRows(table).First != nil }) {
		if demand.Top != nil && demand.Top.Order == nil && demand.Where.Always() {
			table := *demand.Scan.Table
			table.Source, demand.Scan.Table = foreignRows(&table).First(demand.Top.Count), &table
		}
	}
}

// key leaves out the connection, which may be made anew: the topics' ids tell one cluster from another.
func (s kafkaSource) key() string { return "kafka " + s.read.Subject }

func (s kafkaSource) next(ctx context.Context, at streamCursor) (streamBatch, error) {
	more := false
	batch, err := s.engine.spool(ctx, federation.KafkaColumns, func(emit func(arrow.RecordBatch) error) (err error) {
		if at.Cursor == nil {
			return nil
		}
		var position []byte
		if position, more, err = s.cluster.Next(ctx, s.read, at.Position, remembered[federation.KafkaOffsets](at), emit); err == nil {
			at.Advance(position)
		}
		return err
	})
	if err == nil {
		batch.table.Path, batch.read.Source, batch.more = s.path, s.path, more
	}
	return batch, err
}
