package telemetry

import (
	"context"
	"log/slog"
	"path"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"
	grpccodes "google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"
)

// ObserveFlight is an option for Flight SQL's server.
func (t *Telemetry) ObserveFlight() grpc.ServerOption { return grpc.StatsHandler(flightObserver{t}) }

type flightObserver struct{ *Telemetry }

type methodKey struct{}

var serverFaults = []grpccodes.Code{grpccodes.Unknown, grpccodes.Internal, grpccodes.Unavailable}

func (o flightObserver) TagRPC(ctx context.Context, info *stats.RPCTagInfo) context.Context {
	parent := propagation.MapCarrier{}
	for _, name := range (propagation.TraceContext{}).Fields() {
		parent[name] = strings.Join(metadata.ValueFromIncomingContext(ctx, name), ",")
	}
	method := path.Base(info.FullMethodName)
	ctx, _ = o.tracer.Start(propagation.TraceContext{}.Extract(ctx, parent), "Flight "+method, trace.WithSpanKind(trace.SpanKindServer))
	return context.WithValue(ctx, methodKey{}, method)
}

// HandleRPC gets no end for a method that does not exist, so callers cannot invent labels.
func (o flightObserver) HandleRPC(ctx context.Context, event stats.RPCStats) {
	switch event := event.(type) {
	case *stats.OutTrailer:
		if ids := event.Trailer.Get("x-request-id"); ids != nil {
			trace.SpanFromContext(ctx).SetAttributes(attribute.String("tarn.request_id", ids[0]))
		}
	case *stats.End:
		method := ctx.Value(methodKey{}).(string)
		code, took, span := status.Code(event.Error), event.EndTime.Sub(event.BeginTime), trace.SpanFromContext(ctx)
		o.calls.WithLabelValues(method, code.String()).Observe(took.Seconds())
		span.SetAttributes(attribute.Int("rpc.grpc.status_code", int(code)))
		if slices.Contains(serverFaults, code) {
			span.SetStatus(codes.Error, "")
		}
		span.End()
		slog.DebugContext(ctx, "A Flight call was answered", "method", method, "status", code.String(), "duration", took)
	}
}

func (flightObserver) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }

func (flightObserver) HandleConn(context.Context, stats.ConnStats) {}
