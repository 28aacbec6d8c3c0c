//go:build stores

package flows_test

import (
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"tarn/engine"
	"tarn/federation"
	"tarn/tests/databases"
)

var topics atomic.Int64

// topic is a new one, on a site that has the connection bus and the empty table dst.
type topic struct {
	*site
	*databases.Broker
	name  string
	admin *kadm.Client
}

func newTopic(t *testing.T, partitions int32, settings map[string]*string) *topic {
	return topicOn(newSite(t), partitions, settings)
}

func topicOn(s *site, partitions int32, settings map[string]*string) *topic {
	b, err := broker()
	must(s.t, err)
	k := &topic{s, b, fmt.Sprint("topic", topics.Add(1)), kadm.NewClient(b.Client)}
	k.create(partitions, settings)
	k.sql("CREATE TABLE dst (id INT); CREATE CONNECTION bus TYPE kafka OPTIONS (bootstrap_servers '127.0.0.1:" + b.Port + "', sslmode 'disable')")
	return k
}

func (k *topic) sql(script string) string { k.t.Helper(); return k.site.Admin.SQL(script) }

func (k *topic) create(partitions int32, settings map[string]*string) {
	_, err := k.admin.CreateTopic(k.t.Context(), partitions, 1, settings, k.name)
	must(k.t, err)
	k.await(int(partitions))
}

// await waits until the broker knows what the controller has decided.
func (k *topic) await(partitions int) {
	eventually(k.t, "the topic has its partitions", func() bool {
		k.Client.PurgeTopicsFromClient(k.name)
		ends, err := k.admin.ListEndOffsets(k.t.Context(), k.name)
		return err == nil && (partitions == 0 && ends.Error() != nil || ends.Error() == nil && len(ends[k.name]) == partitions)
	})
}

func (k *topic) send(client *kgo.Client, partition int32, ids ...int) {
	k.t.Helper()
	var records []*kgo.Record
	for _, id := range ids {
		records = append(records, &kgo.Record{Topic: k.name, Partition: partition, Key: []byte("k"), Value: []byte(strconv.Itoa(id))})
	}
	must(k.t, client.ProduceSync(k.t.Context(), records...).FirstErr())
}

func (k *topic) read(options string) string {
	return fmt.Sprintf("read_kafka(connection => 'bus', subscribe => '%s'%s)", k.name, options)
}

func (k *topic) load(options string) string {
	return "INSERT INTO dst SELECT value::string::int FROM STREAM " + k.read(options)
}

func TestKafkaGivesItsRecords(t *testing.T) {
	t.Parallel()
	k := newTopic(t, 2, nil)
	admin, at := k.site.Admin, time.Now().Add(time.Minute).Truncate(time.Millisecond)
	k.send(k.Client, 0, 1, 2, 3)
	must(t, k.Client.ProduceSync(t.Context(), &kgo.Record{
		Topic: k.name, Partition: 1, Timestamp: at, Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("v")}, {Key: "none"}},
	}).FirstErr())
	admin.Expect("SELECT key IS NULL, value IS NULL, topic, partition, offset, unix_millis(timestamp), timestampType, string(headers) FROM "+
		k.read(fmt.Sprint(", includeHeaders => true, startingTimestamp => ", at.UnixMilli())),
		fmt.Sprintf("true | true | %s | 1 | 0 | %d | 0 | [{h, v}, {none, null}]", k.name, at.UnixMilli()))
	admin.Expect("SELECT count(*) FROM (SELECT * FROM "+k.read("")+" LIMIT 3)", "3")
	admin.Expect("SELECT value::string FROM "+k.read("")+" WHERE offset = 2 LIMIT 1", "3")
	admin.Expect(fmt.Sprintf("SELECT value::string FROM read_kafka(bootstrapServers => '127.0.0.1:%s', assign => '{\"%s\": [0]}', "+
		"startingOffsets => '{\"%[2]s\": {\"0\": 1}}', endingOffsets => '{\"%[2]s\": {\"0\": 2}}')", k.Port, k.name), "2")
	admin.Expect("SELECT count(*) FROM read_kafka(connection => 'bus', subscribePattern => '"+k.name+"|none')", "4")
	for options, failure := range map[string]string{
		", startingOffsets => 'latest'": "Only a stream", ", assign => '{\"a\": [0]}'": "exactly one of", ", bogus => 1": "UNSUPPORTED_FEATURE",
		", `kafka.sasl.jaas.config` => 'x'": "Put them in a connection", ", startingOffsets => '{}'": "lack partition 0",
		", bootstrapServers => '127.0.0.1:" + k.SASLPort + "'": "not those of the connection",
	} {
		admin.Fails("SELECT * FROM "+k.read(options), failure)
	}
	admin.Fails("SELECT * FROM read_kafka(connection => 'bus', subscribe => 'none')", "KAFKA_TOPIC_NOT_FOUND")
	admin.Fails("CREATE FOREIGN CATALOG bus USING CONNECTION bus", "read_kafka")

	ana := admin.NewUser("ana")
	ana.Fails("SELECT * FROM "+k.read(""), "CONNECTION_NOT_FOUND")
	ana.Fails("SELECT * FROM read_kafka(bootstrapServers => '127.0.0.1:"+k.Port+"', subscribe => 'a')", "CONNECTION_NOT_FOUND")
	k.sql("CREATE VIEW firsts AS SELECT value::string AS v FROM " + k.read("") + " WHERE offset = 1; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG main TO ana")
	ana.Expect("SELECT * FROM firsts", "2")
	k.sql("GRANT USE CONNECTION ON CONNECTION bus TO ana")
	ana.Expect("SELECT count(*) FROM "+k.read(""), "4")
	admin.Expect("SELECT count(*) FROM system.access.audit WHERE user_identity.email = 'ana' AND request_params['topics'] = '"+k.name+"'", "3")
}

func TestKafkaTakesTheConnectionsCredentials(t *testing.T) {
	t.Parallel()
	k := newTopic(t, 1, nil)
	k.send(k.Client, 0, 1)
	trust := ", ca_certificate " + literal(k.Certificate)
	login := k.SASLPort + "', user 'reader', password '" + databases.KafkaPassword + "'"
	for options, failure := range map[string]string{
		login + trust: "", login + trust + ", sasl_mechanism 'scram-sha-512'": "",
		k.MutualPort + "', client_certificate " + literal(k.Certificate) + ", client_key " + literal(k.Key) + trust: "",
		login: "certificate is not trusted", login + trust + ", sasl_mechanism 'SCRAM-SHA-256'": "sasl_mechanism",
		k.SASLPort + "', user 'reader', password 'wrong'" + trust: "FOREIGN_LOGIN_FAILED", k.Port + "'": "sslmode",
		k.AdvertisedPort + "'": "nothing listens",
	} {
		k.sql("ALTER CONNECTION bus OPTIONS (bootstrap_servers '127.0.0.1:" + options + ")")
		if query := "SELECT value::string FROM " + k.read(""); failure == "" {
			k.site.Admin.Expect(query, "1")
		} else {
			k.site.Admin.Fails(query, failure)
		}
	}
}

// The guard is told that Tarn's own database is where the broker says that it is.
func TestKafkaCannotLeadAroundTheGuard(t *testing.T) {
	t.Parallel()
	k := newTopic(t, 1, nil)
	k.send(k.Client, 0, 1)
	port, _ := strconv.ParseUint(k.AdvertisedPort, 10, 16)
	connection := federation.Connection{Type: federation.Kafka, Options: map[string]string{"bootstrap_servers": "127.0.0.1:" + k.MisleadingPort, "sslmode": "disable"}}
	cluster, err := federation.OpenCluster(federation.Target{Connection: connection}, federation.NewGuard(&pgconn.Config{Host: "127.0.0.1", Port: uint16(port)}))
	must(t, err)
	read, err := federation.ParseKafkaRead(map[string]string{"connection": "bus", "subscribe": k.name}, false)
	must(t, err)
	err = cluster.Batches(read, 1)(t.Context(), func(arrow.RecordBatch) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "FOREIGN_ADDRESS_FORBIDDEN") {
		t.Errorf("got %v", err)
	}
}

func TestATopicGivesEachRecordOnce(t *testing.T) {
	t.Parallel()
	k := newTopic(t, 2, nil)
	k.send(k.Client, 0, 1, 2)
	k.send(k.Client, 1, 3)
	flow := &engine.Flow{Name: "f"}
	must(t, k.batch(t.Context(), k.site.Admin, flow, k.load(", maxOffsetsPerTrigger => 2")))
	k.send(k.Client, 0, 4)
	must(t, k.batch(t.Context(), k.site.Admin, flow, k.load(", maxOffsetsPerTrigger => 2")))
	if k.holds("dst", "1 2 3"); flow.More || flow.Read[0].Rows != 1 {
		t.Errorf("the update's last batch is %+v", flow)
	}
	k.site.Admin.Expect("SELECT DISTINCT source_path FROM system.access.table_lineage WHERE target_table_name = 'dst'", "kafka://bus/"+k.name)

	_, err := k.admin.CreatePartitions(t.Context(), 1, k.name)
	must(t, err)
	k.await(3)
	k.send(k.Client, 2, 5)
	k.refused(k.site.Admin, k.load("")+" WHERE 1 / (value::string::int - 5) < 1", "DIVIDE_BY_ZERO")
	k.update(k.load(""))
	k.holds("dst", "1 2 3 4 5")

	k.send(k.Client, 2, 6, 7)
	_, err = k.admin.DeleteRecords(t.Context(), kadm.Offsets{k.name: {2: {Topic: k.name, Partition: 2, At: 2}}})
	must(t, err)
	k.refused(k.site.Admin, k.load(""), "KAFKA_DATA_LOSS")
	k.update(k.load(", failOnDataLoss => false"))
	k.holds("dst", "1 2 3 4 5 7")

	_, err = k.admin.DeleteTopic(t.Context(), k.name)
	must(t, err)
	k.await(0)
	k.create(3, nil)
	k.send(k.Client, 0, 1, 2, 3, 4)
	k.refused(k.site.Admin, k.load(""), "has deleted the topic")
	k.refresh("dst")
	k.update(k.load(", startingOffsets => 'latest'"))
	k.send(k.Client, 1, 8)
	k.update(k.load(", startingOffsets => 'latest'"))
	k.holds("dst", "8")
}

func TestOnlyCommittedRecordsAreRead(t *testing.T) {
	t.Parallel()
	k := newTopic(t, 1, nil)
	producer, err := k.NewClient(kgo.TransactionalID(k.name))
	must(t, err)
	defer producer.Close()
	for id, commit := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		must(t, producer.BeginTransaction())
		k.send(producer, 0, id)
		must(t, producer.EndTransaction(t.Context(), commit))
	}
	must(t, producer.BeginTransaction())
	k.send(producer, 0, 3)
	k.send(k.Client, 0, 4)
	k.update(k.load(", maxOffsetsPerTrigger => 1"))
	k.holds("dst", "1")
	must(t, producer.EndTransaction(t.Context(), kgo.TryCommit))
	eventually(t, "the commit shows", func() bool { k.update(k.load("")); return k.sql("SELECT count(*) >= 3 FROM dst") == "true" })
	k.holds("dst", "1 3 4")
}

func TestACompactedTopicHasLostNothing(t *testing.T) {
	t.Parallel()
	k := newTopic(t, 1, map[string]*string{"cleanup.policy": new("compact"), "segment.ms": new("1"), "min.cleanable.dirty.ratio": new("0")})
	k.send(k.Client, 0, 1)
	k.update(k.load(""))
	k.send(k.Client, 0, 2, 3, 4)
	time.Sleep(5 * time.Millisecond) // so that the next record starts a segment
	k.send(k.Client, 0, 5)
	eventually(t, "the topic is compacted", func() bool { return k.sql("SELECT count(*) FROM "+k.read("")) == "2" })
	k.update(k.load(""))
	k.holds("dst", "1 4 5")
}
