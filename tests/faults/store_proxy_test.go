//go:build stores

package faults_test

import (
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"
	"time"

	"tarn/tests/harness"
)

// storeProxy stands between the replicas and the object store.
type storeProxy struct {
	*httptest.Server
	t *testing.T

	mu    sync.Mutex
	armed storeFault
	// doomed holds, by the id that the SDK gives all attempts at one call, what each is to meet.
	doomed map[string]mishap
}

type storeFault struct {
	// count is how many requests it still meets, of the method or, if that is empty, of any.
	count  int
	method string
	// lasting has their repetitions meet it too.
	lasting bool
	mishap
}

// mishap takes the place of the store, which it may ask.
type mishap func(w http.ResponseWriter, r *http.Request, store http.Handler)

func newStoreProxy(t *testing.T, endpoint string) *storeProxy {
	target, err := url.Parse(endpoint)
	must(t, err)
	store, p := httputil.NewSingleHostReverseProxy(target), &storeProxy{t: t, doomed: map[string]mishap{}}
	store.Transport, store.ErrorLog = &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}, log.New(io.Discard, "", 0)
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if meet := p.mishapOf(r); meet != nil {
			meet(w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(p.Close)
	return p
}

func (p *storeProxy) mishapOf(r *http.Request) mishap {
	p.mu.Lock()
	defer p.mu.Unlock()
	call := r.Header.Get("Amz-Sdk-Invocation-Id")
	if p.doomed[call] != nil || p.armed.count == 0 || p.armed.method != "" && p.armed.method != r.Method {
		return p.doomed[call]
	}
	if p.armed.count--; p.armed.lasting && call != "" {
		p.doomed[call] = p.armed.mishap
	}
	return p.armed.mishap
}

// strike returns once the fault has met all its requests.
func (p *storeProxy) strike(fault storeFault) {
	p.mu.Lock()
	p.armed = fault
	p.mu.Unlock()
	harness.Eventually(p.t, "the store is asked", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.armed.count == 0
	})
}

func answerLate(w http.ResponseWriter, r *http.Request, store http.Handler) {
	time.Sleep(200 * time.Millisecond)
	store.ServeHTTP(w, r)
}

func answerWithError(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	http.Error(w, "<Error><Code>InternalError</Code></Error>", http.StatusInternalServerError)
}

func loseReply(_ http.ResponseWriter, r *http.Request, store http.Handler) {
	store.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func cutReplyShort(w http.ResponseWriter, r *http.Request, store http.Handler) {
	whole := httptest.NewRecorder()
	store.ServeHTTP(whole, r)
	maps.Copy(w.Header(), whole.Header())
	w.WriteHeader(whole.Code)
	_, _ = w.Write(whole.Body.Next(whole.Body.Len() / 2)) // the connection is cut either way
	w.(http.Flusher).Flush()
	panic(http.ErrAbortHandler)
}
