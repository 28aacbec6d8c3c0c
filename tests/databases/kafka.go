package databases

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"tarn/tests/harness"
)

// KafkaPassword is that of the user reader.
const KafkaPassword = "p@ss-word"

// Broker is a Kafka cluster of one. Its Port takes anyone, in the clear.
type Broker struct {
	*Server
	// Client is connected to Port. It sends a record to the partition that the record names.
	Client *kgo.Client
	// SASLPort speaks TLS, and takes reader by PLAIN or SCRAM. MutualPort takes a client that has Certificate and Key.
	SASLPort, MutualPort, Key string
	// MisleadingPort tells its clients that the broker is at AdvertisedPort, where nothing listens.
	MisleadingPort, AdvertisedPort string
}

// Kafka starts the broker that scripts/install-kafka puts into $TARN_STORES.
func Kafka(ctx context.Context) (_ *Broker, err error) {
	b, controller := &Broker{Server: &Server{stop: syscall.SIGKILL}}, ""
	for _, port := range []*string{&b.Port, &b.SASLPort, &b.MutualPort, &b.MisleadingPort, &b.AdvertisedPort, &controller} {
		if *port, err = harness.ReservePort(); err != nil {
			return nil, err
		}
	}
	if b.dir, err = os.MkdirTemp("", "tarn-kafka-"); err != nil {
		return nil, err
	}
	if b.Certificate, b.Key, err = NewCertificate(); err != nil {
		return nil, err
	}
	listeners := fmt.Sprintf("OPEN://127.0.0.1:%s,SASL://127.0.0.1:%s,MUTUAL://127.0.0.1:%s,MISLEADING://127.0.0.1:", b.Port, b.SASLPort, b.MutualPort)
	const security = "org.apache.kafka.common.security."
	settings := []string{
		"process.roles=broker,controller", "node.id=1", "log.dirs=data", "controller.listener.names=CONTROLLER", "inter.broker.listener.name=OPEN",
		"controller.quorum.voters=1@127.0.0.1:" + controller, "listeners=" + listeners + b.MisleadingPort + ",CONTROLLER://127.0.0.1:" + controller,
		"advertised.listeners=" + listeners + b.AdvertisedPort,
		"listener.security.protocol.map=OPEN:PLAINTEXT,SASL:SASL_SSL,MUTUAL:SSL,MISLEADING:PLAINTEXT,CONTROLLER:PLAINTEXT",
		"ssl.keystore.type=PEM", "ssl.keystore.location=tls.pem", "ssl.truststore.type=PEM", "ssl.truststore.location=tls.pem",
		"listener.name.mutual.ssl.client.auth=required", "sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512",
		"listener.name.sasl.plain.sasl.jaas.config=" + security + `plain.PlainLoginModule required user_reader="` + KafkaPassword + `";`,
		"listener.name.sasl.scram-sha-512.sasl.jaas.config=" + security + "scram.ScramLoginModule required;",
		"transaction.state.log.replication.factor=1", "transaction.state.log.min.isr=1", "transaction.state.log.num.partitions=1",
		"log.cleaner.backoff.ms=200", "log.cleaner.dedupe.buffer.size=4194304", "log.initial.task.delay.ms=0",
	}
	err = errors.Join(os.WriteFile(filepath.Join(b.dir, "tls.pem"), []byte(b.Key+b.Certificate), 0o600),
		os.WriteFile(filepath.Join(b.dir, "settings"), []byte(strings.Join(settings, "\n")), 0o600))
	if err != nil {
		return nil, err
	}
	java := "java -Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djava.net.preferIPv4Stack=true -cp"
	program := func(args ...string) []string {
		return append(append(strings.Fields(java), filepath.Join(os.Getenv("TARN_STORES"), "kafka", "*")), args...)
	}
	format := program("kafka.tools.StorageTool", "format", "-t", "dGFybi10ZXN0LWJyb2tlcg", "-c", "settings", "--add-scram",
		"SCRAM-SHA-512=[name=reader,password="+KafkaPassword+"]")
	if output, err := b.program(ctx, format).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("format Kafka's folder: %w: %s", err, output)
	}
	if b.Client, err = b.NewClient(); err != nil {
		return nil, err
	}
	b.command, b.ready = program("kafka.Kafka", "settings"), b.Client.Ping
	return b, b.Start(ctx)
}

// NewClient is like [Broker.Client], with more options.
func (b *Broker) NewClient(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(options, kgo.SeedBrokers("127.0.0.1:"+b.Port), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(50*time.Millisecond))...)
}
