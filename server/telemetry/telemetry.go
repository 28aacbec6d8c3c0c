// Package telemetry tells operators how the server is doing: Prometheus metrics, OpenTelemetry traces and a log of requests.
//
// Paths hold objects' names and links' secrets, so requests are named by their route's pattern alone.
package telemetry

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strconv"

	"github.com/felixge/httpsnoop"
	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

// Telemetry observes one server.
type Telemetry struct {
	registry *prometheus.Registry
	requests *prometheus.HistogramVec
	calls    *prometheus.HistogramVec
	tracer   trace.Tracer
	flush    func(context.Context) error
}

// New sends traces to an OTLP/HTTP collector, unless its URL is empty.
func New(ctx context.Context, collector string) (*Telemetry, error) {
	t := &Telemetry{
		registry: prometheus.NewRegistry(), tracer: noop.Tracer{}, flush: func(context.Context) error { return nil },
		requests: durations("http_request", "How long HTTP requests took.", "route"),
		calls:    durations("flight_call", "How long Flight SQL calls took.", "method"),
	}
	t.registry.MustRegister(t.requests, t.calls, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if collector == "" {
		return t, nil
	}
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(collector))
	if err != nil {
		return nil, err
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", "tarn"))))
	t.tracer, t.flush = provider.Tracer("tarn"), provider.Shutdown
	return t, nil
}

func durations(name, help, label string) *prometheus.HistogramVec {
	options := prometheus.HistogramOpts{Name: "tarn_" + name + "_duration_seconds", Help: help, Buckets: prometheus.ExponentialBuckets(0.0005, 4, 10)}
	return prometheus.NewHistogramVec(options, []string{label, "status"})
}

// Close sends the traces that are waiting.
func (t *Telemetry) Close(ctx context.Context) error { return t.flush(ctx) }

// Gauge adds a metric that is read at each scrape.
func (t *Telemetry) Gauge(name, help string, read func() int64) {
	t.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "tarn_" + name, Help: help}, func() float64 { return float64(read()) }))
}

// Metrics serves them in Prometheus' format.
func (t *Telemetry) Metrics() http.Handler {
	return promhttp.HandlerFor(t.registry, promhttp.HandlerOpts{})
}

// Observe wraps a chi router.
func (t *Telemetry) Observe(router http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, span := t.tracer.Start(propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header)), "",
			trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		routing := chi.NewRouteContext() // which the router fills in
		answer := httpsnoop.CaptureMetrics(router, w, r.WithContext(context.WithValue(ctx, chi.RouteCtxKey, routing)))
		route, id := "unknown", w.Header().Get("X-Request-Id")
		if pattern := routing.RoutePattern(); pattern != "" {
			route = r.Method + " " + pattern
		}
		t.requests.WithLabelValues(route, strconv.Itoa(answer.Code)).Observe(answer.Duration.Seconds())
		span.SetName(route)
		span.SetAttributes(attribute.Int("http.response.status_code", answer.Code), attribute.String("tarn.request_id", id))
		if answer.Code >= http.StatusInternalServerError {
			span.SetStatus(codes.Error, "")
		}
		slog.DebugContext(ctx, "A request was answered", "request_id", cmp.Or(id, "none"), "route", route, "status", answer.Code, "duration", answer.Duration)
	})
}
