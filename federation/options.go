package federation

import (
	"crypto/x509"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tarn/internal/errs"
	"tarn/storage/remote"
)

// The types of connection.
const (
	PostgreSQL   = "POSTGRESQL"
	Redshift     = "REDSHIFT"
	MySQL        = "MYSQL"
	IcebergREST  = "ICEBERG_REST"
	DeltaSharing = "DELTA_SHARING"
	Kafka        = "KAFKA"
)

const (
	maxOptionBytes = 256 << 10 // a bundle of certificates
	maxTimeout     = 24 * 60 * 60
)

// kind is what tells one type of connection from another. A star marks an option that is required.
type kind struct {
	title, options, catalogOptions string
}

const (
	commonOptions   = " sslmode ca_certificate connect_timeout read_timeout"
	databaseOptions = "host* port user* password" + commonOptions
)

var kinds = map[string]kind{
	PostgreSQL:   {"PostgreSQL", databaseOptions, "database*"},
	Redshift:     {"Redshift", databaseOptions, "database*"},
	MySQL:        {"MySQL", databaseOptions, "database"},
	IcebergREST:  {"Iceberg REST", "uri* token client_id client_secret scope oauth2_server_uri" + commonOptions, "warehouse"},
	DeltaSharing: {"Delta Sharing", "uri* token" + commonOptions, "share*"},
	Kafka:        {"Kafka", "bootstrap_servers* sasl_mechanism user password client_certificate client_key" + commonOptions, ""},
}

var (
	secretOptions = []string{"password", "token", "client_secret", "client_key"}
	// addressOptions decide who gets to see a secret.
	addressOptions = []string{"host", "port", "uri", "oauth2_server_uri", "sslmode", "ca_certificate", "bootstrap_servers", "sasl_mechanism"}
	hostName       = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,252}$`)
)

// Connection is all that it takes to reach a system.
type Connection struct {
	Type string
	// Options may be shown to those who may use the connection. Secrets are never shown.
	Options map[string]string
	Secrets map[string]remote.Secret
}

// With returns the connection with other options. Secrets that are left out stay, unless the address changes.
func (c Connection) With(given map[string]string) (Connection, error) {
	kind, known := kinds[c.Type]
	if !known {
		return c, errs.Invalidf("UNSUPPORTED_FEATURE", "The connection type %.50q is not supported. Use one of %s.",
			c.Type, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	}
	options, err := allowed(given, kind.options, "a "+kind.title+" connection")
	if err != nil {
		return c, err
	}
	next := Connection{c.Type, options, map[string]remote.Secret{}}
	for _, key := range secretOptions {
		if secret, given := options[key]; given {
			next.Secrets[key] = remote.Secret(secret)
			delete(options, key)
		}
	}
	if len(next.Secrets) == 0 && next.Address() == c.Address() {
		maps.Copy(next.Secrets, c.Secrets)
	}
	return next, next.check()
}

// Address is the same for two connections exactly if their secrets go to the same place, as safely.
func (c Connection) Address() (address string) {
	for _, key := range addressOptions {
		address += strconv.Quote(c.Options[key])
	}
	return address
}

// CatalogOptions validates the options of a foreign catalog on a type of connection.
func CatalogOptions(connectionType string, given map[string]string) (map[string]string, error) {
	if connectionType == Kafka {
		return nil, errs.Unsupportedf("A foreign catalog on a Kafka connection, which is for read_kafka,")
	}
	return allowed(given, kinds[connectionType].catalogOptions, "a "+kinds[connectionType].title+" catalog")
}

// allowed returns options with their keys in lowercase. No error quotes a value.
func allowed(given map[string]string, spec, of string) (map[string]string, error) {
	names, options := strings.Fields(strings.ReplaceAll(spec, "*", "")), map[string]string{}
	for _, spelled := range slices.Sorted(maps.Keys(given)) {
		key, value := strings.ToLower(spelled), given[spelled]
		switch _, twice := options[key]; {
		case !slices.Contains(names, key):
			return nil, errs.Invalidf("CONNECTION_OPTION_NOT_ALLOWED", "%.50q is not an option of %s, which takes %s.", spelled, of, strings.Join(names, ", "))
		case twice:
			return nil, errs.Invalidf("DUPLICATE_KEY", "The option %s appears twice.", key)
		case len(value) > maxOptionBytes:
			return nil, errs.Limitf("An option may be at most %d bytes long.", maxOptionBytes)
		case strings.ContainsRune(value, 0):
			return nil, errs.BadValuef("The option %s holds a NUL character.", key)
		}
		options[key] = value
	}
	for name := range strings.FieldsSeq(spec) {
		if key, required := strings.CutSuffix(name, "*"); required && options[key] == "" {
			return nil, errs.BadValuef("The option %s is required for %s.", key, of)
		}
	}
	return options, nil
}

func (c Connection) check() error {
	for _, key := range slices.Sorted(maps.Keys(c.Options)) {
		if need := c.unmet(key, c.Options[key]); need != "" {
			return errs.BadValuef("The option %s must be %s.", key, need)
		}
	}
	return nil
}

// unmet says what an option's value must be, if it is not.
func (c Connection) unmet(key, value string) string {
	between := func(low, high int) bool { n, err := strconv.Atoi(value); return err == nil && n >= low && n <= high }
	switch key {
	case "host":
		if _, err := netip.ParseAddr(value); err != nil && !hostName.MatchString(value) {
			return "a host's name or an IP address, without a port or a path"
		}
	case "port":
		if !between(1, 65535) {
			return "a number from 1 to 65535"
		}
	case "bootstrap_servers":
		if brokers := Brokers(value); len(brokers) == 0 || slices.ContainsFunc(brokers, func(broker string) bool {
			host, port, err := net.SplitHostPort(broker)
			return err != nil || c.unmet("host", host)+c.unmet("port", port) != ""
		}) {
			return "a list of hosts with their ports, as in 'a:9092,b:9092'"
		}
	case "sasl_mechanism":
		if saslMechanisms[strings.ToUpper(value)] == nil || c.Options["user"] == "" {
			return "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512, and come with a user"
		}
	case "connect_timeout", "read_timeout":
		if !between(1, maxTimeout) {
			return "a number of seconds from 1 to " + strconv.Itoa(maxTimeout)
		}
	case "sslmode":
		if !slices.Contains([]string{verifyFull, verifyCA, encryptOnly, inTheClear}, value) {
			return "verify-full, verify-ca, require or disable"
		}
	case "ca_certificate", "client_certificate":
		if !x509.NewCertPool().AppendCertsFromPEM([]byte(value)) {
			return "the text of PEM certificates, not a path"
		}
	case "uri", "oauth2_server_uri":
		parsed, err := url.Parse(value)
		if err != nil || parsed.Hostname() == "" || parsed.User != nil || strings.ContainsAny(value, "?#") || !c.admits(parsed.Scheme) {
			return "an https:// URL with no user or query; http:// needs sslmode 'disable'"
		}
	}
	return ""
}

func (c Connection) admits(scheme string) bool {
	return scheme == "https" || scheme == "http" && c.Options["sslmode"] == inTheClear
}
