package federation

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tarn/catalog/datatype"
)

// These bound one answer of a broker, and each partition's part in it. A larger record comes alone.
const (
	fetchBytes     = 16 << 20
	partitionBytes = 2 << 20
	readCommitted  = 1
)

// KafkaColumns are those of read_kafka.
var KafkaColumns = slices.Concat(
	datatype.FieldsOf(datatype.Binary, "key", "value"), datatype.FieldsOf(datatype.String, "topic"), datatype.FieldsOf(datatype.Int, "partition"),
	datatype.FieldsOf(datatype.Long, "offset"), datatype.FieldsOf(datatype.Timestamp, "timestamp"), datatype.FieldsOf(datatype.Int, "timestampType"),
	datatype.FieldsOf(datatype.Array(datatype.Struct(datatype.Field{Name: "key", Type: datatype.String}, datatype.Field{Name: "value", Type: datatype.Binary})), "headers"))

// fetch reads partitions to their ends, or until rows is full. It makes its own requests, since a consumer does not tell
// when it has passed an end that only aborted or compacted records precede.
func (s *kafkaSession) fetch(ctx context.Context, read *KafkaRead, partitions []*kafkaPartition, rows *kafkaRows) error {
	defer rows.Release()
	for advanced := time.Now(); !rows.full() && slices.ContainsFunc(partitions, (*kafkaPartition).waits); {
		byLeader, before := map[int32][]*kafkaPartition{}, progressOf(partitions)
		for _, p := range partitions {
			if p.waits() {
				byLeader[p.leader] = append(byLeader[p.leader], p)
			}
		}
		var trouble error
		for leader, led := range byLeader {
			problem, err := s.fetchFrom(ctx, leader, led, rows)
			if trouble = errors.Join(trouble, problem); err != nil {
				return err
			}
		}
		refusal, refused := errors.AsType[*kerr.Error](trouble)
		switch {
		case progressOf(partitions) != before:
			advanced = time.Now()
		case time.Since(advanced) > s.readTimeout:
			return s.silent(s.readTimeout, "read_timeout")
		case refused && !refusal.Retriable && !errors.Is(refusal, kerr.OffsetOutOfRange), trouble != nil && time.Since(advanced) > s.connectTimeout:
			return s.explain(ctx, s.rejected(trouble))
		default:
			time.Sleep(kafkaPause)
		}
		if trouble != nil {
			if err := s.relocate(ctx, read, partitions); err != nil {
				return err
			}
		}
	}
	return rows.flush()
}

// progressOf grows whenever any partition advances.
func progressOf(partitions []*kafkaPartition) (sum int64) {
	for _, p := range partitions {
		sum += p.next
	}
	return sum
}

// relocate finds the leaders again, and any records that have been deleted in the middle of the read.
func (s *kafkaSession) relocate(ctx context.Context, read *KafkaRead, partitions []*kafkaPartition) error {
	present, err := s.survey(ctx, read)
	if err != nil {
		return err
	}
	waiting := slices.DeleteFunc(slices.Clone(partitions), func(p *kafkaPartition) bool { return !p.waits() })
	for _, p := range waiting {
		i := slices.IndexFunc(present, func(now *kafkaPartition) bool {
			return now.topic == p.topic && now.topicID == p.topicID && now.number == p.number
		})
		if i < 0 {
			return s.failure("KAFKA_TOPIC_NOT_FOUND", "has deleted the topic %q while it was being read", p.topic)
		}
		p.leader, p.start, p.end = present[i].leader, present[i].start, max(present[i].start, min(p.end, present[i].end))
	}
	return s.checkKept(read, waiting)
}

// fetchFrom makes one request. Trouble may pass once the cluster has been asked again.
func (s *kafkaSession) fetchFrom(ctx context.Context, leader int32, led []*kafkaPartition, rows *kafkaRows) (trouble, _ error) {
	if rows.full() {
		return nil, nil
	}
	request := kmsg.NewPtrFetchRequest()
	request.MaxBytes, request.MinBytes, request.MaxWaitMillis, request.IsolationLevel = fetchBytes, 1, int32(kafkaPause.Milliseconds()), readCommitted
	for _, p := range led {
		if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != p.topic {
			request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: p.topic, TopicID: p.topicID})
		}
		partition, topic := kmsg.NewFetchRequestTopicPartition(), &request.Topics[len(request.Topics)-1]
		partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = p.number, p.next, partitionBytes
		topic.Partitions = append(topic.Partitions, partition)
	}
	response, err := request.RequestWith(ctx, s.client.Broker(int(leader)))
	if err != nil {
		return err, context.Cause(ctx)
	}
	trouble = kerr.ErrorForCode(response.ErrorCode)
	for _, topic := range response.Topics {
		for _, answer := range topic.Partitions {
			i := slices.IndexFunc(led, func(p *kafkaPartition) bool {
				return p.number == answer.Partition && (p.topic == topic.Topic || topic.Topic == "" && p.topicID == topic.TopicID)
			})
			if i < 0 || rows.full() {
				continue
			}
			options := kgo.ProcessFetchPartitionOpts{Offset: led[i].next, IsolationLevel: kgo.ReadCommitted()}
			fetched, next := kgo.ProcessFetchPartition(options, &answer, s.decompressor(), nil)
			if trouble = errors.Join(trouble, fetched.Err); fetched.Err == nil {
				if err := rows.take(led[i], fetched.Records, next); err != nil {
					return nil, err
				}
			}
		}
	}
	return trouble, nil
}

func (s *kafkaSession) decompressor() kgo.Decompressor {
	return s.client.OptValue(kgo.WithDecompressor).(kgo.Decompressor)
}

// kafkaRows gathers records into batches, up to a number of them and of their bytes.
type kafkaRows struct {
	*array.RecordBuilder
	emit                   func(arrow.RecordBatch) error
	headers                bool
	recordsLeft, bytesLeft int64
	// rows and bytes are those that have not been emitted.
	rows, bytes int
}

func newKafkaRows(read *KafkaRead, records, bytes int64, emit func(arrow.RecordBatch) error) *kafkaRows {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, datatype.ArrowSchema(KafkaColumns))
	return &kafkaRows{RecordBuilder: builder, emit: emit, headers: read.headers, recordsLeft: records, bytesLeft: bytes}
}

func (r *kafkaRows) full() bool { return r.recordsLeft <= 0 || r.bytesLeft <= 0 }

// take adds a partition's records, after which no other precedes the offset next.
func (r *kafkaRows) take(p *kafkaPartition, records []*kgo.Record, next int64) error {
	for _, record := range records {
		if record.Offset >= p.end || r.full() {
			next = record.Offset
			break
		}
		if r.add(p, record); r.rows == datatype.BatchRows || r.bytes > maxBatchBytes {
			if err := r.flush(); err != nil {
				return err
			}
		}
	}
	p.next = min(next, p.end)
	return nil
}

func (r *kafkaRows) add(p *kafkaPartition, record *kgo.Record) {
	const fixedBytes = 40
	size, columns := fixedBytes+len(p.topic)+len(record.Key)+len(record.Value), r.Fields()
	appendBytes(columns[0], record.Key)
	appendBytes(columns[1], record.Value)
	columns[2].(*array.StringBuilder).Append(p.topic)
	columns[3].(*array.Int32Builder).Append(p.number)
	columns[4].(*array.Int64Builder).Append(record.Offset)
	columns[5].(*array.TimestampBuilder).Append(arrow.Timestamp(record.Timestamp.UnixMicro()))
	columns[6].(*array.Int32Builder).Append(int32(record.Attrs.TimestampType()))
	headers := columns[7].(*array.ListBuilder)
	headers.Append(r.headers && len(record.Headers) > 0)
	for i := 0; r.headers && i < len(record.Headers); i++ {
		header, entry := record.Headers[i], headers.ValueBuilder().(*array.StructBuilder)
		entry.Append(true)
		entry.FieldBuilder(0).(*array.StringBuilder).Append(string([]rune(header.Key))) // which mends UTF-8, as Kafka's own client does
		appendBytes(entry.FieldBuilder(1), header.Value)
		size += len(header.Key) + len(header.Value)
	}
	r.rows, r.bytes, r.recordsLeft, r.bytesLeft = r.rows+1, r.bytes+size, r.recordsLeft-1, r.bytesLeft-int64(size)
}

func appendBytes(builder array.Builder, value []byte) {
	if value == nil {
		builder.AppendNull()
	} else {
		builder.(*array.BinaryBuilder).Append(value)
	}
}

func (r *kafkaRows) flush() error {
	if r.rows == 0 {
		return nil
	}
	batch := r.NewRecordBatch()
	defer batch.Release()
	r.rows, r.bytes = 0, 0
	return r.emit(batch)
}
