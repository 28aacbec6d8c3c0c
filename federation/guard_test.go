package federation

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"tarn/storage"
)

// fakeNetwork resolves and dials without touching a real one. Its only real server is a test's own, on loopback.
type fakeNetwork struct {
	*Guard
	names  map[string][]string
	server string
	mu     sync.Mutex
	dialed []string
}

const (
	// From the ranges that are kept for documentation.
	sourceIP, databaseIP, ownIP = "203.0.113.1", "203.0.113.9", "198.51.100.7"
	refused                     = "[FOREIGN_ADDRESS_FORBIDDEN]"
)

var errNoRoute = errors.New("the fake network has no such host")

func newFakeNetwork(database *pgconn.Config) *fakeNetwork {
	n := &fakeNetwork{Guard: NewGuard(database), names: map[string][]string{
		"source.test": {sourceIP}, "database.test": {databaseIP}, "alias.test": {databaseIP}, "localhost": {"127.0.0.1", "::1"},
		"metadata.test": {"169.254.169.254"}, "both.test": {sourceIP, "fe80::1"},
	}}
	n.interfaces = func() ([]net.Addr, error) { return []net.Addr{&net.IPNet{IP: net.ParseIP(ownIP)}}, nil }
	n.resolve = func(_ context.Context, _, host string) (found []netip.Addr, _ error) {
		if ip, err := netip.ParseAddr(host); err == nil {
			return []netip.Addr{ip}, nil
		}
		for _, ip := range n.names[host] {
			found = append(found, netip.MustParseAddr(ip))
		}
		return found, nil
	}
	n.dial = func(ctx context.Context, _, address string) (net.Conn, error) {
		n.mu.Lock()
		defer n.mu.Unlock()
		if address == sourceIP+":80" && n.server != "" {
			return new(net.Dialer).DialContext(ctx, "tcp", n.server)
		}
		n.dialed = append(n.dialed, address)
		return nil, errNoRoute
	}
	return n
}

func (n *fakeNetwork) expectRefusal(t *testing.T, what string, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), refused) || n.dialed != nil {
		t.Errorf("%s: got %v, and dialed %v", what, err, n.dialed)
	}
}

func TestGuardJudgesTheAddressesThatItWouldDial(t *testing.T) {
	remoteDatabase := &pgconn.Config{Host: "database.test", Port: 5432, Fallbacks: []*pgconn.FallbackConfig{{Host: "203.0.113.10", Port: 6432}}}
	for database, addresses := range map[*pgconn.Config]struct{ closed, open string }{
		remoteDatabase: {
			"169.254.169.254:80 [::ffff:169.254.169.254]:80 [64:ff9b::a9fe:a9fe]:80 [fe80::1%eth0]:80 [fd00:ec2::254]:80 100.100.100.200:80 " +
				"168.63.129.16:80 0.0.0.0:80 [::]:80 224.0.0.1:80 metadata.test:443 both.test:80 database.test:5432 alias.test:5432 " +
				"[::ffff:203.0.113.9]:5432 203.0.113.10:6432 /run/postgresql",
			"203.0.113.9:5433 203.0.113.1:5432 127.0.0.1:5432 10.0.0.1:80",
		},
		{Host: "localhost", Port: 5432}:       {"127.0.0.2:5432 [::1]:5432 " + ownIP + ":5432", "127.0.0.1:5433 203.0.113.1:5432"},
		{Host: "/run/postgresql", Port: 5432}: {"localhost:5432", "127.0.0.1:5433"},
		{Host: "/proc/1/fd/3", Port: 5432}:    {"", "127.0.0.1:5432"},
	} {
		for address := range strings.FieldsSeq(addresses.closed) {
			n := newFakeNetwork(database)
			_, err := n.Dial(t.Context(), "tcp", address)
			n.expectRefusal(t, address, err)
		}
		for address := range strings.FieldsSeq(addresses.open) {
			n := newFakeNetwork(database)
			if _, err := n.Dial(t.Context(), "tcp", address); !errors.Is(err, errNoRoute) || fmt.Sprint(n.dialed) != "["+address+"]" {
				t.Errorf("%s: got %v, and dialed %v", address, err, n.dialed)
			}
		}
	}
	n := newFakeNetwork(remoteDatabase)
	_, err := n.Dial(t.Context(), "unix", "source.test:80")
	n.expectRefusal(t, "a socket", err)
	if _, _ = n.Dial(t.Context(), "tcp", "source.test:80"); fmt.Sprint(n.dialed) != "["+sourceIP+":80]" {
		t.Errorf("dialed %v, which could resolve anew", n.dialed)
	}
}

func (n *fakeNetwork) open(t *testing.T, connectionType string, options, catalogOptions map[string]string) Source {
	t.Helper()
	connection, err := Connection{Type: connectionType}.With(options)
	if err != nil {
		t.Fatal(err)
	}
	source, err := Open(Target{connection, "c", catalogOptions}, n.Guard)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(source.Close)
	return source
}

func (n *fakeNetwork) readKafka(t *testing.T, broker string) error {
	t.Helper()
	connection, connectionErr := Connection{Type: Kafka}.With(map[string]string{"bootstrap_servers": broker})
	cluster, clusterErr := OpenCluster(Target{Connection: connection}, n.Guard)
	read, readErr := ParseKafkaRead(map[string]string{"connection": "c", "subscribe": "t"}, false)
	if err := errors.Join(connectionErr, clusterErr, readErr); err != nil {
		t.Fatal(err)
	}
	return cluster.Batches(read, 1)(t.Context(), nil)
}

func TestEveryConnectorDialsThroughTheGuard(t *testing.T) {
	for connectionType, kind := range kinds {
		for _, host := range []string{"metadata.test", "alias.test"} {
			n, options := newFakeNetwork(&pgconn.Config{Host: "database.test", Port: 5432}), map[string]string{"uri": "https://" + host + ":5432"}
			if connectionType == Kafka {
				n.expectRefusal(t, "Kafka to "+host, n.readKafka(t, host+":5432"))
				continue
			}
			if kind.options == databaseOptions {
				options = map[string]string{"host": host, "port": "5432", "user": "u"}
			}
			_, err := n.open(t, connectionType, options, map[string]string{"database": "d"}).Schemas(t.Context())
			n.expectRefusal(t, connectionType+" to "+host, err)
		}
	}
}

// serve has a mock answer as http://source.test.
func (n *fakeNetwork) serve(t *testing.T, handler http.HandlerFunc) map[string]string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	n.server = server.Listener.Addr().String()
	return map[string]string{"uri": "http://source.test", "sslmode": "disable", "token": "bearer"}
}

const sharedHeader = `{"protocol":{"minReaderVersion":1}}
{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":[],"schemaString":` +
	`"{\"type\":\"struct\",\"fields\":[{\"name\":\"n\",\"type\":\"integer\",\"nullable\":true,\"metadata\":{}}]}"}}
`

// readFirstFile goes as far as a query would.
func readFirstFile(ctx context.Context, source Source) error {
	tables, err := source.Describe(ctx, "s", "t")
	if err != nil {
		return err
	}
	if tables[0].Err != nil {
		return tables[0].Err
	}
	files, store, err := tables[0].Files(ctx)
	if err == nil {
		_, err = storage.ReadFile(ctx, store, files.Files[0].Location)
	}
	return err
}

func TestWhatAShareHandsBackIsGuardedToo(t *testing.T) {
	for _, target := range []string{"http://metadata.test/x", "http://169.254.169.254/x", "http://alias.test:5432/x", "file:///no/such/file", "/no/such/file"} {
		for _, place := range []string{"file", "redirect of a file", "redirect"} {
			if place != "file" && target[0] == '/' {
				continue
			}
			n := newFakeNetwork(&pgconn.Config{Host: "database.test", Port: 5432})
			options := n.serve(t, func(w http.ResponseWriter, r *http.Request) {
				switch file := map[bool]string{true: target, false: "http://source.test/file"}[place == "file"]; {
				case place == "redirect" || r.URL.Path == "/file":
					http.Redirect(w, r, target, http.StatusFound)
				default:
					fmt.Fprintf(w, `%s{"file":{"url":%q,"id":"1","size":9,"partitionValues":{}}}`, sharedHeader, file)
				}
			})
			n.expectRefusal(t, place+" to "+target, readFirstFile(t.Context(), n.open(t, DeltaSharing, options, map[string]string{"share": "s"})))
		}
	}
}

func TestATokenGoesOnlyToItsOwnServer(t *testing.T) {
	n := newFakeNetwork(&pgconn.Config{})
	n.names["files.source.test"] = []string{sourceIP}
	options := n.serve(t, func(w http.ResponseWriter, r *http.Request) {
		if own := r.Host == "source.test" && r.URL.Path != "/file"; own != (r.Header.Get("Authorization") == "Bearer bearer") {
			t.Errorf("%s%s came with %q", r.Host, r.URL, r.Header.Get("Authorization"))
		}
		if r.Host == "source.test" && strings.HasSuffix(r.URL.Path, "metadata") {
			http.Redirect(w, r, "http://files.source.test/moved", http.StatusFound)
		}
		fmt.Fprint(w, sharedHeader+`{"file":{"url":"http://source.test/file","id":"1","size":9,"partitionValues":{}}}`)
	})
	if err := readFirstFile(t.Context(), n.open(t, DeltaSharing, options, map[string]string{"share": "s"})); err != nil {
		t.Error(err)
	}
}
