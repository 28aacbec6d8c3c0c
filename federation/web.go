package federation

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"tarn/format"
	"tarn/internal/errs"
)

const (
	maxRedirects = 5
	// maxAnswerBytes bounds a table's metadata, or the list of its files.
	maxAnswerBytes = 512 << 20
)

// web is a link to a source that speaks HTTP. All that it names, such as storage, is reached through the same client.
type web struct {
	*link
	client *http.Client
}

func newWeb(l *link) *web {
	// No proxy is used: the guard would see its address, and not the target's.
	transport := &http.Transport{MaxIdleConnsPerHost: 16, IdleConnTimeout: maxIdle, DisableCompression: true}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, l.connectTimeout)
		defer cancel()
		return l.guard.Dial(ctx, network, address)
	}
	transport.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := transport.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		host, _, _ := net.SplitHostPort(address) // the guard has read it
		secure := tls.Client(conn, cmp.Or(l.tlsFor(host), &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}))
		ctx, cancel := context.WithTimeout(ctx, l.connectTimeout)
		defer cancel()
		if err := secure.HandshakeContext(ctx); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
		return secure, nil
	}
	w := &web{link: l}
	w.client = &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if first := earlier[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
			if next.Body != nil && next.Body != http.NoBody { // it may hold a client's secret
				return w.failure("FOREIGN_SOURCE_ERROR", "redirects to another address. Give the connection that one")
			}
			next.Header = http.Header{"Range": next.Header["Range"]}
		}
		if len(earlier) > maxRedirects {
			return w.failure("FOREIGN_SOURCE_ERROR", "redirects too often")
		}
		return w.admit(next.URL)
	}}
	return w
}

func (w *web) Close() { w.client.CloseIdleConnections() }

// admit refuses a URL that leads to this machine's files, or that would send in the clear what the connection protects.
func (w *web) admit(at *url.URL) error {
	switch {
	case w.admits(at.Scheme):
		return nil
	case at.Scheme == "http":
		return forbidden("an http:// URL that its source names, unless its sslmode is 'disable'")
	}
	return forbidden("a file on Tarn's machine, or any other URL that is not https://")
}

// send returns an answer whose status is a success. Each wait, for that and for more of its body, is bounded.
func (w *web) send(request *http.Request) (*http.Response, error) {
	if err := w.admit(request.URL); err != nil {
		return nil, err
	}
	ctx, waiting, stop := w.watch(request.Context())
	response, err := w.client.Do(request.WithContext(ctx))
	if waiting(false); err != nil {
		defer stop()
		return nil, w.explain(ctx, err)
	}
	response.Body = &watchedBody{response.Body, waiting, stop, func(err error) error { return w.explain(ctx, err) }}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, w.refusal(response)
	}
	return response, nil
}

type watchedBody struct {
	io.ReadCloser
	waiting func(bool)
	stop    func()
	explain func(error) error
}

func (b *watchedBody) Read(into []byte) (int, error) {
	b.waiting(true)
	defer b.waiting(false)
	n, err := b.ReadCloser.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.explain(err)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.stop()
	return b.ReadCloser.Close()
}

// errRefused is the cause of an answer that is about what was asked for, and not about the source as a whole.
var errRefused = errors.New("the source refused the request")

// refusal passes on a message only in the envelope of Iceberg or Delta Sharing, so that a connection cannot be used to read other servers' pages.
func (w *web) refusal(response *http.Response) error {
	var answer struct {
		ErrorCode, Message string
		Error              struct{ Type, Message string }
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&answer) // without one, the status must do
	var said string
	if answer.ErrorCode != "" || answer.Error.Type != "" {
		said = ": " + strings.TrimSuffix(cmp.Or(answer.Message, answer.Error.Message), ".")
	}
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized:
		return w.refusedLogin()
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return w.failure("FOREIGN_SOURCE_UNAVAILABLE", "answered %d%.300s", status, said)
	case status == http.StatusNotFound:
		return w.failure("FOREIGN_SOURCE_ERROR", "answered %d%.300s", status, said).Because(fs.ErrNotExist)
	default:
		return w.failure("FOREIGN_SOURCE_ERROR", "answered %d%.300s", status, said).Because(errRefused)
	}
}

// fetch returns a whole answer.
func (w *web) fetch(ctx context.Context, method, address string, header http.Header, body string) ([]byte, http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return nil, nil, w.malformed(err)
	}
	request.Header = header
	response, err := w.send(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	if len(content) > maxAnswerBytes {
		return nil, nil, errs.Limitf("An answer of a foreign source may be at most %d bytes long.", maxAnswerBytes)
	}
	return content, response.Header, err
}

func (w *web) getJSON(ctx context.Context, address string, header http.Header, into any) error {
	return w.lookUp(ctx, func(ctx context.Context) error {
		content, _, err := w.fetch(ctx, http.MethodGet, address, header, "")
		if err == nil && json.Unmarshal(content, into) != nil {
			return w.malformed(nil)
		}
		return err
	})
}

func (w *web) malformed(cause error) error {
	return w.failure("FOREIGN_SOURCE_ERROR", "gave an answer that is not in its protocol. Check the connection's uri").Because(cause)
}

// maxPages ends a listing whose source never says that it has ended.
const maxPages = 10_000

// eachPage asks for pages until one has no token for the next.
func (w *web) eachPage(address string, page func(address string) (next string, err error)) error {
	next, err := page(address)
	for pages := 1; err == nil && next != ""; pages++ {
		if pages == maxPages {
			return w.malformed(nil)
		}
		next, err = page(address + "?pageToken=" + url.QueryEscape(next))
	}
	return err
}

// describeEach asks for each table apart. What is wrong with one of them is its own Err.
func describeEach(ctx context.Context, schema string, names []string, describe func(context.Context, *Table) error) ([]*Table, error) {
	tables := make([]*Table, len(names))
	err := format.Each(ctx, names, func(ctx context.Context, i int, name string) error {
		table := &Table{Schema: schema, Name: name}
		table.Relation = &Relation{table: table}
		switch table.Err = describe(ctx, table); {
		case errors.Is(table.Err, fs.ErrNotExist):
			return nil
		case table.Err != nil && !errors.Is(table.Err, errRefused) && strings.HasPrefix(errs.From(table.Err).Class, "FOREIGN_"):
			return table.Err
		}
		tables[i] = table.checked()
		return nil
	})
	return slices.DeleteFunc(tables, func(table *Table) bool { return table == nil }), err
}

// below appends escaped segments to a URL.
func below(address string, segments ...string) string {
	for _, segment := range segments {
		address = strings.TrimSuffix(address, "/") + "/" + url.PathEscape(segment)
	}
	return address
}
