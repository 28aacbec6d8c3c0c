//go:build stores && bench

package flows_test

import (
	"fmt"
	"io"
	"runtime/metrics"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// timed also returns the most that this process, which runs the flows, had on its heap meanwhile.
func timed(work func()) (_ time.Duration, peakMiB uint64) {
	done, sample := make(chan struct{}), []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for tick := time.Tick(10 * time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-tick:
				metrics.Read(sample)
				peakMiB = max(peakMiB, sample[0].Value.Uint64()>>20)
			}
		}
	})
	start := time.Now()
	work()
	took := time.Since(start)
	close(done)
	watcher.Wait()
	return took, peakMiB
}

func compare(t *testing.T, what string, rows int, flow func(), floorName string, floor func()) {
	least, _ := timed(floor)
	took, peak := timed(flow)
	t.Logf("%s, %d rows: %v (%.0f rows/s, live heap %d MiB); %s: %v; %.2fx", what, rows, took.Round(time.Millisecond), float64(rows)/took.Seconds(), peak,
		floorName, least.Round(time.Millisecond), took.Seconds()/least.Seconds())
}

func TestSpeedOfTables(t *testing.T) {
	const rows = 4_000_000
	s := newSite(t)
	s.Admin.SQL("CREATE TABLE src (id BIGINT, name STRING); CREATE TABLE dst (id BIGINT, name STRING); CREATE TABLE plain (id BIGINT, name STRING)")
	s.update("INSERT INTO dst SELECT * FROM STREAM src")
	for range 20 {
		s.Admin.SQL(fmt.Sprintf("INSERT INTO src SELECT id, md5(string(id)) FROM range(%d)", rows/20))
	}
	compare(t, "20 commits", rows, func() { s.update("INSERT INTO dst SELECT * FROM STREAM src") },
		"INSERT … SELECT", func() { s.update("INSERT INTO plain SELECT * FROM src") })
	idle, _ := timed(func() { s.update("INSERT INTO dst SELECT * FROM STREAM src") })
	t.Log("nothing new:", idle)
}

func TestSpeedOfKafka(t *testing.T) {
	for _, rows := range []int{500_000, 2_000_000} {
		k := newTopic(t, 4, nil)
		for id := range rows {
			value := fmt.Appendf(nil, `{"id": %d, "user": "user-%d", "page": "/products/%d/reviews", "agent": "Mozilla/5.0 (X11; Linux x86_64)", "ms": %d}`, id, id*7919%100003, id%977, id%311)
			k.Client.Produce(t.Context(), &kgo.Record{Topic: k.name, Partition: int32(id % 4), Value: value}, nil)
		}
		must(t, k.Client.Flush(t.Context()))
		k.sql("CREATE TABLE raw AS SELECT * FROM " + k.read("") + " LIMIT 0")
		load := "INSERT INTO raw SELECT * FROM STREAM " + k.read("")
		compare(t, "Kafka into a table", rows, func() { k.update(load) }, "franz-go's consumer, discarding", func() {
			consumer, err := k.NewClient(kgo.ConsumeTopics(k.name))
			must(t, err)
			defer consumer.Close()
			for seen := 0; seen < rows; {
				seen += consumer.PollFetches(t.Context()).NumRecords()
			}
		})
		k.site.Admin.Expect("SELECT count(*) FROM raw", fmt.Sprint(rows))
		idle, _ := timed(func() { k.update(load) })
		t.Log("nothing new:", idle)
	}
}

func TestSpeedOfPostgres(t *testing.T) {
	const rows = 500_000
	s := newShop(t)
	s.exec(fmt.Sprintf(`CREATE TABLE t (id bigint PRIMARY KEY, name text, price numeric(12, 2), at timestamptz, n int); ALTER TABLE t REPLICA IDENTITY FULL;
		INSERT INTO t SELECT i, md5(i::text), i / 7.0, now() + i * interval '1s', 0 FROM generate_series(1, %d) i`, rows))
	compare(t, "The snapshot", rows, func() { s.update(startLog) }, "COPY, discarding", func() {
		_, err := s.conn.PgConn().CopyTo(t.Context(), io.Discard, "COPY t TO STDOUT (FORMAT binary)")
		must(t, err)
	})
	s.exec("UPDATE t SET n = 1")
	compare(t, "The log of updates", rows, func() { s.update(followLog) }, "decoding inside the source", func() {
		s.ask("SELECT count(*) FROM pg_replication_slots, pg_logical_slot_peek_binary_changes(slot_name, NULL, NULL, 'proto_version', '1', 'publication_names', slot_name)" +
			" WHERE database = current_database()")
	})
	s.Admin.Expect("SELECT count(*) FROM dst", fmt.Sprint(2*rows))
	for range 3 {
		s.exec("UPDATE t SET n = 2 WHERE id = 1")
		one, _ := timed(func() { s.update(followLog) })
		t.Log("one change:", one)
	}
}
