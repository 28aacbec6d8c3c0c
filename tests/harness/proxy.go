package harness

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// DatabaseProxy stands between a server and its Postgres, on loopback, and breaks the link on demand.
type DatabaseProxy struct {
	// URL reaches the database through the proxy.
	URL string

	fault atomic.Pointer[CommitFault]
	mu    sync.Mutex
	down  bool
	links []net.Conn
}

// CommitFault cuts a connection at the COMMIT of a write to a table, so that the server gets no reply.
type CommitFault struct {
	// Any takes the next transaction, whatever it writes.
	Any bool
	// Delivered lets Postgres commit first.
	Delivered bool
	// Then, if set, runs just before the cut.
	Then func()
}

// NewDatabaseProxy proxies the database at url until the test ends.
func NewDatabaseProxy(t *testing.T, url string) *DatabaseProxy {
	t.Helper()
	config, err := pgconn.ParseConfig(url)
	Must(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { listener.Close() })
	p := &DatabaseProxy{URL: fmt.Sprintf("%s host=127.0.0.1 port=%d", url, listener.Addr().(*net.TCPAddr).Port)}
	network, address := pgconn.NetworkAddress(config.Host, config.Port)
	go func() {
		for {
			server, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer server.Close()
				if database, err := new(net.Dialer).DialContext(t.Context(), network, address); err == nil {
					defer database.Close()
					p.relay(server, database)
				}
			}()
		}
	}()
	return p
}

// FailNextCommit arms a fault, for one COMMIT.
func (p *DatabaseProxy) FailNextCommit(fault CommitFault) { p.fault.Store(&fault) }

// SetDown cuts every connection and refuses new ones, or with false accepts them again.
func (p *DatabaseProxy) SetDown(down bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, link := range p.links {
		link.Close()
	}
	p.down, p.links = down, nil
}

func (p *DatabaseProxy) relay(server, database net.Conn) {
	p.mu.Lock()
	down := p.down
	p.links = append(p.links, server)
	p.mu.Unlock()
	if down {
		return
	}
	var muted atomic.Bool
	replied := make(chan struct{})
	go func() {
		defer close(replied)
		pump(database, func(reply []byte) bool { return !muted.Load() && sent(server, reply) })
		if !muted.Load() {
			server.Close()
		}
	}()
	writesTable := false // background work commits too
	pump(server, func(request []byte) bool {
		var fault *CommitFault
		if bytes.Contains(request, []byte(`"commitInfo"`)) {
			writesTable = true
		} else if bytes.Equal(request, []byte("Q\x00\x00\x00\x0bcommit\x00")) {
			if armed := p.fault.Load(); armed != nil && (writesTable || armed.Any) {
				fault = p.fault.Swap(nil)
			}
			writesTable = false
		}
		if fault == nil {
			return sent(database, request)
		}
		if muted.Store(true); fault.Delivered && sent(database, request) {
			<-replied
		}
		if fault.Then != nil {
			fault.Then()
		}
		return false
	})
}

// pump hands each read to pass, until either fails.
func pump(from io.Reader, pass func([]byte) bool) {
	for buffer := make([]byte, 64<<10); ; {
		if n, err := from.Read(buffer); err != nil || !pass(buffer[:n]) {
			return
		}
	}
}

func sent(to io.Writer, content []byte) bool {
	_, err := to.Write(content)
	return err == nil
}
