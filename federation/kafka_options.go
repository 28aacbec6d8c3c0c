package federation

import (
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tarn/internal/errs"
)

// The offsets that stand for a partition's two ends, as in Spark.
const (
	earliest = -2
	latest   = -1
)

// KafkaRead is the options of read_kafka.
type KafkaRead struct {
	// Connection is a connection's name. If it is empty, Servers must be those of one.
	Connection string
	Servers    []string
	// Subject tells what is subscribed to.
	Subject string

	// topics is nil with a pattern.
	topics   []string
	pattern  *regexp.Regexp
	assigned map[string][]int32

	from, to       kafkaBound
	maxRecords     int64
	headers        bool
	failOnDataLoss bool
}

// kafkaBound is where a read starts or ends: in each partition at an offset, or at the first record from a time on.
type kafkaBound struct {
	all int64
	// each, if set, has a value for every partition.
	each  map[string]map[int32]int64
	times bool
}

// idleKafkaOptions tune Spark's consumer, and change no result.
var idleKafkaOptions = strings.Fields(`minpartitions groupidprefix kafka.group.id kafka.client.id kafkaconsumer.polltimeoutms fetchoffset.numretries
	fetchoffset.retryintervalms minoffsetspertrigger maxtriggerdelay kafka.request.timeout.ms kafka.session.timeout.ms`)

// ParseKafkaRead takes options by their names in lowercase.
func ParseKafkaRead(options map[string]string, streams bool) (*KafkaRead, error) {
	r := &KafkaRead{from: kafkaBound{all: earliest}, to: kafkaBound{all: latest}, maxRecords: math.MaxInt64, failOnDataLoss: true}
	groups := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		for _, group := range []string{"subscribe", "starting", "ending"} {
			if strings.HasPrefix(name, group) || name == "assign" && group == "subscribe" {
				groups[group]++
			}
		}
		if err := r.set(name, options[name]); err != nil {
			return nil, err
		}
	}
	switch {
	case r.Connection == "" && r.Servers == nil:
		return nil, errs.BadValuef("read_kafka needs a connection, or the bootstrapServers of one.")
	case groups["subscribe"] != 1:
		return nil, errs.BadValuef("read_kafka needs exactly one of subscribe, subscribePattern and assign.")
	case groups["starting"] > 1 || groups["ending"] > 1:
		return nil, errs.BadValuef("read_kafka takes one start and one end: offsets or a timestamp.")
	case streams && groups["ending"] > 0:
		return nil, errs.BadValuef("A stream has no ending offsets or timestamp.")
	case !streams && !r.from.times && r.from.all == latest || !r.to.times && r.to.all == earliest:
		return nil, errs.BadValuef("Only a stream can start at the latest offsets, and nothing can end at the earliest.")
	}
	return r, nil
}

func (r *KafkaRead) set(name, value string) (err error) {
	valid := true
	switch name {
	case "connection", "databricks.connection":
		r.Connection = value
	case "bootstrapservers", "kafka.bootstrap.servers":
		r.Servers = Brokers(value)
	case "subscribe":
		r.topics = slices.Compact(slices.Sorted(slices.Values(strings.Fields(strings.ReplaceAll(value, ",", " ")))))
		r.Subject, valid = strings.Join(r.topics, ","), r.topics != nil
	case "subscribepattern":
		r.pattern, err = regexp.Compile("^(?:" + value + ")$")
		r.Subject = value
	case "assign":
		err = json.Unmarshal([]byte(value), &r.assigned)
		spelled, _ := json.Marshal(r.assigned) // numbers always encode
		r.topics = slices.Sorted(maps.Keys(r.assigned))
		r.Subject, valid = string(spelled), r.topics != nil
	case "startingoffsets", "startingtimestamp", "startingoffsetsbytimestamp":
		r.from, valid = parseKafkaBound(name, value)
	case "endingoffsets", "endingtimestamp", "endingoffsetsbytimestamp":
		r.to, valid = parseKafkaBound(name, value)
	case "maxoffsetspertrigger":
		r.maxRecords, err = strconv.ParseInt(value, 10, 64)
		valid = r.maxRecords > 0
	case "includeheaders":
		r.headers, err = strconv.ParseBool(value)
	case "failondataloss":
		r.failOnDataLoss, err = strconv.ParseBool(value)
	case "kafka.isolation.level":
		valid = value == "read_committed"
	default:
		if strings.HasPrefix(name, "kafka.s") && !slices.Contains(idleKafkaOptions, name) { // security, sasl and ssl
			return errs.Invalidf("CONNECTION_OPTION_NOT_ALLOWED", "Credentials and TLS are no options of read_kafka. Put them in a connection: "+
				"CREATE CONNECTION name TYPE kafka OPTIONS (bootstrap_servers '…', user '…', password '…').")
		} else if !slices.Contains(idleKafkaOptions, name) {
			return errs.Unsupportedf("The option %.100q of read_kafka", name)
		}
	}
	if err != nil || !valid {
		return errs.BadValuef("The option %s of read_kafka cannot be %.200q.", name, value)
	}
	return nil
}

func parseKafkaBound(name, value string) (bound kafkaBound, valid bool) {
	var err error
	lowest := int64(earliest)
	if bound.times = strings.HasSuffix(name, "timestamp"); bound.times {
		lowest = 0
	}
	switch named, isNamed := map[string]int64{"earliest": earliest, "latest": latest}[strings.ToLower(value)]; {
	case isNamed:
		bound.all = named
	case strings.Contains(name, "offsets"):
		if err = json.Unmarshal([]byte(value), &bound.each); bound.each == nil {
			return bound, false
		}
	default:
		bound.all, err = strconv.ParseInt(value, 10, 64)
	}
	valid = err == nil && bound.all >= lowest
	for _, partitions := range bound.each {
		for _, value := range partitions {
			valid = valid && value >= lowest
		}
	}
	return bound, valid
}
