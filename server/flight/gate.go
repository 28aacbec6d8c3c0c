package flight

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"tarn/audit"
	"tarn/engine/statement"
	"tarn/identity"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/server/httpx"
	"tarn/server/proxy"
)

// gate authenticates every call, and words every failure.
type gate struct {
	metastore *metastore.Metastore
	proxies   proxy.Trusted
}

// exchange is one authenticated call.
type exchange struct {
	gate
	request   metastore.Request
	call      *metastore.Call
	sessionID string
	patience  time.Duration
}

type exchangeKey struct{}

func from(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// enter also serves a call that has waited, and must be decided on the newest catalog again.
func (x *exchange) enter() (err error) {
	x.call, err = x.metastore.Enter(x.request)
	return err
}

// run does work through the door. Once it returns, the work's audit records are durable.
func run[T any](ctx context.Context, work func(*metastore.Call) (T, error)) (result T, _ error) {
	call := from(ctx).call
	err := call.Run(func() (err error) {
		result, err = work(call)
		return err
	})
	return result, err
}

// audited is [run] for work that is no operation of the metastore's, and so needs a record of its own.
func audited[T any](ctx context.Context, action string, work func(*metastore.Call) (T, error)) (T, error) {
	return run(ctx, func(call *metastore.Call) (result T, err error) {
		if err = call.AdmitStatement(action); err == nil {
			result, err = work(call)
		}
		call.NoteStatement(action, "", err)
		return result, err
	})
}

// note audits an answer that is the same for everyone.
func note(ctx context.Context, action string) error {
	_, err := audited(ctx, action, func(*metastore.Call) (_ any, _ error) { return })
	return err
}

func (g gate) stream(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return g.admit(stream.Context(), func(ctx context.Context) error { return handler(server, admittedStream{stream, ctx}) })
}

func (g gate) admit(ctx context.Context, handle func(context.Context) error) error {
	origin := audit.Origin{RequestID: uuid.NewString(), UserAgent: header(ctx, "user-agent")}
	client, _ := peer.FromContext(ctx) // a server's calls all have one
	var refused error
	origin.SourceIP, refused = g.proxies.Client(client.Addr.String(), client.AuthInfo != nil, metadata.ValueFromIncomingContext(ctx, "x-forwarded-for"))
	token, sessionID := findSession(ctx, credential(ctx))
	x := &exchange{gate: g, request: metastore.Request{Origin: origin, Token: identity.Secret(token)}, sessionID: sessionID}
	err := errs.Guard(func() error {
		if refused != nil {
			return refused
		}
		if err := errors.Join(grpc.SetTrailer(ctx, metadata.Pairs("x-request-id", origin.RequestID)), x.enter()); err != nil {
			return err
		}
		seat, err := x.call.Occupy()
		if err != nil {
			return err
		}
		defer seat.Leave()
		x.patience = seat.Patience()
		return handle(context.WithValue(ctx, exchangeKey{}, x))
	})
	if _, ours := errors.AsType[*errs.Error](err); !ours {
		if _, worded := status.FromError(err); worded {
			return err
		}
		if ctx.Err() != nil {
			return status.FromContextError(ctx.Err()).Err()
		}
	}
	failure := errs.From(err)
	method, _ := grpc.Method(ctx)
	httpx.Log(failure, "request_id", origin.RequestID, "method", method)
	if failure.Code.Passing() {
		_ = grpc.SetTrailer(ctx, metadata.Pairs("retry-after", httpx.RetryAfter)) // if this fails, the client has gone
	}
	if failure.Class == statement.TimedOut {
		return status.Error(codes.DeadlineExceeded, failure.Error())
	}
	return status.Error(statusCodes[failure.Code], failure.Error())
}

var statusCodes = map[errs.Code]codes.Code{
	errs.Internal: codes.Internal, errs.Invalid: codes.InvalidArgument, errs.Unauthenticated: codes.Unauthenticated,
	errs.Denied: codes.PermissionDenied, errs.NotFound: codes.NotFound, errs.Exists: codes.AlreadyExists, errs.Conflict: codes.Aborted,
	errs.Unsupported: codes.Unimplemented, errs.TooLarge: codes.ResourceExhausted, errs.Canceled: codes.Canceled,
	errs.Unavailable: codes.Unavailable, errs.OutcomeUnknown: codes.Unknown, errs.Throttled: codes.ResourceExhausted,
}

// header is the last value of a request's header.
func header(ctx context.Context, name string) (value string) {
	for _, value = range metadata.ValueFromIncomingContext(ctx, name) {
		continue
	}
	return value
}

// credential is a bearer token, or the password of basic authentication, whose user name is ignored.
func credential(ctx context.Context) string {
	scheme, value, _ := strings.Cut(header(ctx, "authorization"), " ")
	switch value = strings.TrimSpace(value); strings.ToLower(scheme) {
	case "bearer":
		return value
	case "basic":
		// Some clients pad, and some do not. What is malformed matches no token.
		decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))
		_, password, _ := strings.Cut(string(decoded), ":")
		return password
	}
	return ""
}

// Handshake hands a client its own password as the bearer token for later calls.
func (protocol) Handshake(stream flight.FlightService_HandshakeServer) error {
	if err := note(stream.Context(), "flightHandshake"); err != nil {
		return err
	}
	return stream.SendHeader(metadata.Pairs("authorization", "Bearer "+string(from(stream.Context()).request.Token)))
}
