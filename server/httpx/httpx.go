// Package httpx is what every HTTP protocol shares: the way through the door, and the error envelope.
//
// A protocol mounts its [Generated] routes behind the [Gate]. Its handlers then find their call with [Call], and
// their response is written only after its audit records are durable.
package httpx

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"
	"golang.org/x/time/rate"

	"tarn/audit"
	"tarn/identity"
	"tarn/internal/errs"
	"tarn/internal/load"
	"tarn/metastore"
	"tarn/openapi"
)

// MaxHeaders bounds a request's URL and headers.
const MaxHeaders = 256 << 10

// RetryAfter is how many seconds a client should wait after a failure that will pass.
const RetryAfter = "1"

const requestIDHeader = "X-Request-Id"

// Exchange is what a handler may need besides its decoded request.
type Exchange struct {
	// Call is nil for a public operation.
	Call   *metastore.Call
	Seat   load.Seat
	Origin audit.Origin
	// BaseURL is the server as the client addressed it.
	BaseURL string
}

type exchangeKey struct{}

// From returns the exchange of the request that ctx belongs to.
func From(ctx context.Context) *Exchange { return ctx.Value(exchangeKey{}).(*Exchange) }

// Call returns the authenticated call of the request that ctx belongs to.
func Call(ctx context.Context) *metastore.Call { return From(ctx).Call }

// Gate authenticates every operation that its API does not mark as public.
type Gate struct {
	Metastore *metastore.Metastore
	API       *openapi.API
	// Fail, if set, answers a refusal in the protocol's own envelope.
	Fail func(http.ResponseWriter, *http.Request, error)
	// Authenticate, if set, gives a public operation a call after all, or none.
	Authenticate func(*http.Request, metastore.Request) (*metastore.Call, error)
}

// Enter is the middleware of generated routes.
func (g Gate) Enter(next http.Handler) http.Handler {
	if g.Fail == nil {
		g.Fail = Fail
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		exchange := NewExchange(w, r)
		defer exchange.Seat.Leave()
		if err := g.admit(exchange, w, r); err != nil {
			g.Fail(w, r, err)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), exchangeKey{}, exchange)))
	})
}

func (g Gate) admit(x *Exchange, w http.ResponseWriter, r *http.Request) (err error) {
	operation := g.API.Operations[r.Method+" "+chi.RouteContext(r.Context()).RoutePattern()]
	request := metastore.Request{Origin: x.Origin, Token: Bearer(r), BaseURL: x.BaseURL}
	if !operation.Public {
		x.Call, err = g.Metastore.Enter(request)
	} else if g.Authenticate != nil {
		x.Call, err = g.Authenticate(r, request)
	}
	if err == nil && x.Call != nil {
		x.Seat, err = x.Call.Occupy()
	}
	switch {
	case err != nil:
		return err
	case operation.Streams:
		return x.LimitBody(w, r, File)
	case operation.JSON:
		return x.LimitBody(w, r, JSON)
	}
	return x.LimitBody(w, r, Opaque)
}

// NewExchange gives a request its id. It has no call yet.
func NewExchange(w http.ResponseWriter, r *http.Request) *Exchange {
	address, _, _ := net.SplitHostPort(r.RemoteAddr) // the server only listens on TCP
	exchange := &Exchange{
		Origin:  audit.Origin{RequestID: uuid.NewString(), SourceIP: address, UserAgent: r.UserAgent()},
		BaseURL: baseURL(r),
	}
	w.Header().Set(requestIDHeader, exchange.Origin.RequestID)
	return exchange
}

func baseURL(r *http.Request) string {
	// The header can only upgrade the links that its own sender gets, so it needs no trust.
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// Bearer is the token that a request carries, if any.
func Bearer(r *http.Request) identity.Secret {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return identity.Secret(strings.TrimSpace(secret))
}

// Handler is a generated strict handler.
type Handler = func(context.Context, http.ResponseWriter, *http.Request, any) (any, error)

// Run is the strict middleware of generated routes: it runs the handler inside its call.
func Run(next Handler, _ string) Handler {
	return func(ctx context.Context, w http.ResponseWriter, r *http.Request, request any) (response any, err error) {
		if Call(ctx) == nil {
			return next(ctx, w, r, request)
		}
		err = Call(ctx).Run(func() (err error) {
			response, err = next(ctx, w, r, request)
			return err
		})
		return response, err
	}
}

// Unrouted returns a copy of r that a router matches afresh, once its URL has been rewritten.
func Unrouted(r *http.Request) *http.Request {
	return r.Clone(context.WithValue(r.Context(), chi.RouteCtxKey, chi.NewRouteContext()))
}

// Malformed is the error for a request that could not be decoded.
func Malformed(err error) error {
	_, refused := errors.AsType[refusedBody](err)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); !tooLarge && !refused {
		return errs.Invalidf("MALFORMED_REQUEST", "The request is not valid: %.300s.", err)
	}
	return err
}

// Fail answers with an error, in Unity Catalog's envelope.
func Fail(w http.ResponseWriter, r *http.Request, err error) {
	failure := Report(w, r, err)
	WriteError(w, failure.Code.Status(), failure)
}

// Report logs a failure's cause and sets its headers, for a protocol that writes an envelope of its own.
func Report(w http.ResponseWriter, r *http.Request, err error) *errs.Error {
	failure := errs.From(err)
	Log(failure, "request_id", w.Header().Get(requestIDHeader), "method", r.Method, "path", fmt.Sprintf("%.500s", r.URL.Path))
	switch {
	case failure.Code == errs.Unauthenticated:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case failure.Code.Passing():
		w.Header().Set("Retry-After", RetryAfter)
	}
	return failure
}

// outageLines rations the log while Postgres or a provider is away, when every request fails, a stranger's too.
var outageLines = rate.NewLimiter(1, 100)

// Log writes down a failure's cause, if it has one that the client is not told.
func Log(failure *errs.Error, request ...any) {
	if failure.Cause != nil && failure.Code != errs.Canceled && (failure.Code != errs.Unavailable || outageLines.Allow()) {
		slog.Warn("A request failed", append(request, "class", failure.Class, "cause", failure.Cause)...)
	}
}

// WriteError writes the envelope with a status of the caller's choice.
func WriteError(w http.ResponseWriter, status int, failure *errs.Error) {
	WriteJSON(w, status, Envelope(failure))
}

// Envelope is Unity Catalog's form of an error.
func Envelope(failure *errs.Error) map[string]any {
	return map[string]any{"error_code": failure.Code.String(), "message": failure.Error(), "details": []any{}}
}

// WriteJSON answers outside a generated handler.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // if this fails, the client has gone
}

// Map converts each item. The result is never nil, since clients choke on null lists.
func Map[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
