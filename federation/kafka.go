package federation

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	saslplain "github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"tarn/internal/errs"
)

const (
	// maxRecordBatch bounds what one of a producer's batches may take in memory.
	maxRecordBatch = 256 << 20
	kafkaPause     = 100 * time.Millisecond
)

var saslMechanisms = map[string]func(user, password string) sasl.Mechanism{
	"PLAIN": func(user, password string) sasl.Mechanism {
		return saslplain.Auth{User: user, Pass: password}.AsMechanism()
	},
	"SCRAM-SHA-256": func(user, password string) sasl.Mechanism {
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism()
	},
	"SCRAM-SHA-512": func(user, password string) sasl.Mechanism {
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism()
	},
}

// Brokers lists the addresses in a value of bootstrap_servers.
func Brokers(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == ',' || r == ' ' })
}

// Cluster reads the topics of a Kafka connection. It joins no consumer group, and commits nothing there.
type Cluster struct{ *link }

// OpenCluster contacts nothing. The target's Catalog is the connection's name.
func OpenCluster(target Target, guard *Guard) (*Cluster, error) {
	link, err := newLink(target, guard)
	return &Cluster{link}, err
}

// kafkaSession is a client for one read.
type kafkaSession struct {
	*Cluster
	client *kgo.Client
	admin  *kadm.Client
}

func (c *Cluster) connect() (*kafkaSession, error) {
	options := []kgo.Opt{
		kgo.SeedBrokers(Brokers(c.Options["bootstrap_servers"])...), kgo.Dialer(c.dial), kgo.ClientID("tarn"), kgo.DisableClientMetrics(),
		kgo.RequestRetries(2), kgo.MetadataMinAge(kafkaPause), kgo.MaxDecompressBatchBytes(maxRecordBatch), kgo.RequestTimeoutOverhead(min(c.readTimeout, time.Minute)),
	}
	if user := c.Options["user"]; user != "" {
		mechanism := saslMechanisms[strings.ToUpper(cmp.Or(c.Options["sasl_mechanism"], "PLAIN"))]
		options = append(options, kgo.SASL(mechanism(user, string(c.Secrets["password"]))))
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return nil, err
	}
	return &kafkaSession{c, client, kadm.NewClient(client)}, nil
}

// dial also reaches the brokers that the cluster advertises, so the guard judges those too.
func (c *Cluster) dial(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, c.connectTimeout)
	defer cancel()
	host, _, _ := net.SplitHostPort(address) // the guard refuses what does not split
	config := c.tlsFor(host)
	if certificate := c.Options["client_certificate"]; certificate != "" && config != nil {
		pair, err := tls.X509KeyPair([]byte(certificate), []byte(c.Secrets["client_key"]))
		if err != nil {
			return nil, c.failure("FOREIGN_LOGIN_FAILED", "needs a client_key that belongs to the client_certificate")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	conn, err := c.guard.Dial(ctx, network, address)
	if err != nil || config == nil {
		return conn, err
	}
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); !untrusted && ctx.Err() == nil {
			err = c.failure("FOREIGN_SOURCE_UNAVAILABLE", "cannot be reached: %s", noTLS).Because(err)
		}
		return nil, errors.Join(err, conn.Close())
	}
	return secured, nil
}

// persist repeats a request while the cluster says that it may succeed later, as when a partition changes its leader.
func (s *kafkaSession) persist(ctx context.Context, request func(context.Context) error) error {
	return s.lookUp(ctx, func(ctx context.Context) error {
		err := request(ctx)
		for ; kerr.IsRetriable(err) && ctx.Err() == nil; err = request(ctx) {
			time.Sleep(kafkaPause)
		}
		return s.rejected(err)
	})
}

// rejected explains an error that the cluster itself raised.
func (s *kafkaSession) rejected(err error) error {
	raised, ok := errors.AsType[*kerr.Error](err)
	_, hungUp := errors.AsType[*kgo.ErrFirstReadEOF](err)
	switch {
	case hungUp:
		return s.failure("FOREIGN_SOURCE_UNAVAILABLE", "hung up at once. Check the connection's sslmode, user and client_certificate").Because(err)
	case !ok:
		return err
	case slices.Contains([]error{kerr.SaslAuthenticationFailed, kerr.IllegalSaslState}, error(raised)):
		return s.refusedLogin().Because(err)
	case errors.Is(raised, kerr.UnsupportedSaslMechanism):
		return s.failure("FOREIGN_LOGIN_FAILED", "does not take the connection's sasl_mechanism")
	}
	return s.failure("FOREIGN_SOURCE_ERROR", "answered %s", raised.Message).Because(err)
}

// kafkaPartition is one that a read subscribes to, as the cluster has it now.
type kafkaPartition struct {
	topic   string
	topicID kadm.TopicID
	number  int32
	leader  int32
	// start is its oldest offset, and end the one after its last record that no open transaction precedes.
	start, end int64
	// next is the offset to read.
	next int64
}

// survey lists a read's partitions, in order.
func (s *kafkaSession) survey(ctx context.Context, read *KafkaRead) (partitions []*kafkaPartition, err error) {
	err = s.persist(ctx, func(ctx context.Context) error {
		topics, err := s.admin.ListTopicsWithInternal(ctx, read.topics...)
		if partitions = nil; err != nil {
			return err
		}
		for _, topic := range topics.Sorted() {
			if read.pattern != nil && (topic.IsInternal || !read.pattern.MatchString(topic.Topic)) {
				continue
			}
			numbers, assigned := read.assigned[topic.Topic]
			if errors.Is(topic.Err, kerr.UnknownTopicOrPartition) || errors.Is(topic.Err, kerr.InvalidTopicException) {
				return s.failure("KAFKA_TOPIC_NOT_FOUND", "has no topic %.300q", topic.Topic)
			} else if topic.Err != nil {
				return topic.Err
			} else if !assigned {
				numbers = topic.Partitions.Numbers()
			}
			for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
				partition, exists := topic.Partitions[number]
				if !exists {
					return s.failure("KAFKA_TOPIC_NOT_FOUND", "has no partition %d of the topic %q", number, topic.Topic)
				}
				partitions = append(partitions, &kafkaPartition{topic: topic.Topic, topicID: topic.ID, number: number, leader: partition.Leader})
			}
		}
		err = s.offsets(ctx, partitions, s.admin.ListStartOffsets, func(p *kafkaPartition, offset int64) { p.start = offset })
		if err != nil {
			return err
		}
		return s.offsets(ctx, partitions, s.admin.ListCommittedOffsets, func(p *kafkaPartition, offset int64) { p.end = max(offset, p.start) })
	})
	return partitions, err
}

func (s *kafkaSession) offsets(
	ctx context.Context, partitions []*kafkaPartition, list func(context.Context, ...string) (kadm.ListedOffsets, error), take func(*kafkaPartition, int64),
) error {
	var topics []string
	for _, p := range partitions {
		topics = append(topics, p.topic)
	}
	if topics == nil { // which would ask for all
		return nil
	}
	listed, err := list(ctx, slices.Compact(topics)...)
	if shards, ok := errors.AsType[*kadm.ShardErrors](err); ok && len(shards.Errs) > 0 {
		return shards.Errs[0].Err
	} else if err != nil {
		return err
	}
	for _, p := range partitions {
		offset, found := listed.Lookup(p.topic, p.number)
		if !found {
			return kerr.LeaderNotAvailable
		} else if offset.Err != nil {
			return offset.Err
		}
		take(p, offset.Offset)
	}
	return nil
}

func (s *kafkaSession) dataLoss(format string, args ...any) *errs.Error {
	return s.failure("KAFKA_DATA_LOSS", format+". Refresh the target fully, or go on without those records: failOnDataLoss => false", args...)
}
