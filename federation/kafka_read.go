package federation

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/twmb/franz-go/pkg/kadm"

	"tarn/internal/errs"
)

// StreamBytes is about how much one batch of a stream takes from Kafka, or from a database's log.
const StreamBytes = 128 << 20

// KafkaOffsets has an offset in each partition of some topics, by name.
type KafkaOffsets map[string]*topicOffsets

type topicOffsets struct {
	// ID tells a topic from an earlier one of its name.
	ID      string          `json:"id"`
	Offsets map[int32]int64 `json:"offsets"`
}

func offsetsOf(partitions []*kafkaPartition, offset func(*kafkaPartition) int64) KafkaOffsets {
	all := KafkaOffsets{}
	for _, p := range partitions {
		if all[p.topic] == nil {
			all[p.topic] = &topicOffsets{p.topicID.String(), map[int32]int64{}}
		}
		all[p.topic].Offsets[p.number] = offset(p)
	}
	return all
}

// endAt ends each partition where ends does, which it sets at first. One that is newer than those waits.
func endAt(partitions []*kafkaPartition, ends *KafkaOffsets) {
	if *ends == nil {
		*ends = offsetsOf(partitions, func(p *kafkaPartition) int64 { return p.end })
	}
	for _, p := range partitions {
		p.end = min(p.end, cmp.Or((*ends)[p.topic], &topicOffsets{}).Offsets[p.number])
	}
}

// Batches returns a function that emits at most count of a read's records, in the columns [KafkaColumns]. Later calls
// of it end where the first did.
func (c *Cluster) Batches(read *KafkaRead, count int64) func(context.Context, func(arrow.RecordBatch) error) error {
	var ends KafkaOffsets
	return func(ctx context.Context, emit func(arrow.RecordBatch) error) error {
		s, err := c.connect()
		if err != nil {
			return err
		}
		defer s.client.Close()
		partitions, err := s.survey(ctx, read)
		if err == nil {
			err = s.start(ctx, read, partitions)
		}
		if err == nil {
			err = s.resolve(ctx, read.to, partitions, func(p *kafkaPartition, offset int64) { p.end = min(p.end, offset) })
		}
		if err != nil {
			return err
		}
		endAt(partitions, &ends)
		return s.fetch(ctx, read, partitions, newKafkaRows(read, count, math.MaxInt64, emit))
	}
}

// Next emits a stream's records after a position, which is nil at first. Ends is where the update stops, and is nil before its first batch.
func (c *Cluster) Next(ctx context.Context, read *KafkaRead, position []byte, ends *KafkaOffsets, emit func(arrow.RecordBatch) error) (next []byte, more bool, _ error) {
	s, err := c.connect()
	if err != nil {
		return nil, false, err
	}
	defer s.client.Close()
	partitions, err := s.survey(ctx, read)
	if err == nil && position == nil {
		err = s.start(ctx, read, partitions)
	} else if err == nil {
		err = s.resume(read, partitions, position)
	}
	if err == nil {
		endAt(partitions, ends)
		err = s.fetch(ctx, read, partitions, newKafkaRows(read, read.maxRecords, StreamBytes, emit))
	}
	if err != nil {
		return nil, false, err
	}
	next, err = json.Marshal(offsetsOf(partitions, func(p *kafkaPartition) int64 { return p.next }))
	return next, slices.ContainsFunc(partitions, (*kafkaPartition).waits), err
}

func (p *kafkaPartition) waits() bool { return p.next < p.end }

func (s *kafkaSession) start(ctx context.Context, read *KafkaRead, partitions []*kafkaPartition) error {
	if err := s.resolve(ctx, read.from, partitions, func(p *kafkaPartition, offset int64) { p.next = offset }); err != nil {
		return err
	}
	return s.checkKept(read, partitions)
}

// resume starts a partition that is new at its very first record.
func (s *kafkaSession) resume(read *KafkaRead, partitions []*kafkaPartition, position []byte) error {
	var stored KafkaOffsets
	if err := json.Unmarshal(position, &stored); err != nil {
		return err
	}
	present := offsetsOf(partitions, func(*kafkaPartition) int64 { return 0 })
	for _, topic := range slices.Sorted(maps.Keys(stored)) {
		if present[topic] != nil && present[topic].ID == stored[topic].ID {
			continue
		}
		if delete(stored, topic); read.failOnDataLoss {
			return s.dataLoss("has deleted the topic %q since it was last read, or is another cluster", topic)
		}
	}
	for _, p := range partitions {
		p.next = cmp.Or(stored[p.topic], &topicOffsets{}).Offsets[p.number]
	}
	return s.checkKept(read, partitions)
}

func (s *kafkaSession) checkKept(read *KafkaRead, partitions []*kafkaPartition) error {
	for _, p := range partitions {
		if kept := min(max(p.next, p.start), p.end); kept == p.next || !read.failOnDataLoss {
			p.next = kept
			continue
		}
		return s.dataLoss("has the offsets from %d to %d in partition %d of the topic %q, but the read is to go on at %d", p.start, p.end, p.number, p.topic, p.next)
	}
	return nil
}

// resolve finds a bound's offset in each partition.
func (s *kafkaSession) resolve(ctx context.Context, bound kafkaBound, partitions []*kafkaPartition, take func(*kafkaPartition, int64)) error {
	byTime := map[int64][]*kafkaPartition{}
	for _, p := range partitions {
		value, given := bound.each[p.topic][p.number]
		if bound.each == nil {
			value = bound.all
		} else if !given {
			return errs.BadValuef("The offsets or timestamps of read_kafka lack partition %d of the topic %q.", p.number, p.topic)
		}
		switch {
		case bound.times:
			byTime[value] = append(byTime[value], p)
		case value == earliest:
			take(p, p.start)
		case value == latest:
			take(p, p.end)
		default:
			take(p, value)
		}
	}
	for millis, group := range byTime {
		list := func(ctx context.Context, topics ...string) (kadm.ListedOffsets, error) {
			return s.admin.ListOffsetsAfterMilli(ctx, millis, topics...)
		}
		err := s.persist(ctx, func(ctx context.Context) error {
			return s.offsets(ctx, group, list, func(p *kafkaPartition, offset int64) { take(p, min(offset, p.end)) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}
