package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/pflag"
	"google.golang.org/grpc"

	"tarn/engine"
	"tarn/server/telemetry"
)

type telemetryOptions struct{ metricsListen, collector, logFormat, logLevel string }

func (o *telemetryOptions) bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.metricsListen, "metrics-listen", "", "address to serve Prometheus metrics on, without authentication (default: off)")
	flags.StringVar(&o.collector, "otlp-url", "", "where to send OpenTelemetry traces, such as http://localhost:4318/v1/traces (default: off)")
	flags.StringVar(&o.logFormat, "log-format", "text", "text or json")
	flags.StringVar(&o.logLevel, "log-level", "info", "debug, which logs every request, info, warn or error")
}

func (o *telemetryOptions) startLog() error {
	var level slog.Level
	switch {
	case level.UnmarshalText([]byte(o.logLevel)) != nil:
		return errors.New("--log-level must be debug, info, warn or error")
	case o.logFormat == "json":
		slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level})))
	case o.logFormat == "text":
		slog.SetLogLoggerLevel(level)
	default:
		return errors.New("--log-format must be text or json")
	}
	return nil
}

// observer adds telemetry to the servers. It adds nothing if nobody would look.
type observer struct {
	http   func(http.Handler) http.Handler
	flight grpc.ServerOption
	stop   func()
}

func (o *telemetryOptions) observe(ctx context.Context, pool *pgxpool.Pool, e *engine.Engine) (observer, error) {
	if o.metricsListen == "" && o.collector == "" && !slog.Default().Enabled(ctx, slog.LevelDebug) {
		return observer{func(router http.Handler) http.Handler { return router }, grpc.EmptyServerOption{}, func() {}}, nil
	}
	if parsed, err := url.Parse(o.collector); o.collector != "" && (err != nil || parsed.Host == "") {
		return observer{}, errors.New("--otlp-url must be a URL, such as http://localhost:4318/v1/traces")
	}
	t, err := telemetry.New(ctx, o.collector)
	if err != nil {
		return observer{}, err
	}
	t.Gauge("database_connections", "Open connections to Postgres.", func() int64 { return int64(pool.Stat().TotalConns()) })
	t.Gauge("database_connections_busy", "Connections to Postgres that are in use.", func() int64 { return int64(pool.Stat().AcquiredConns()) })
	t.Gauge("queries_running", "Queries in the engine.", func() int64 { return e.Status().Running })
	t.Gauge("queries_waiting", "Queries that wait for a turn.", func() int64 { return e.Status().Waiting })
	t.Gauge("engine_resident_bytes", "The query worker's memory.", func() int64 { return e.Status().Memory })
	t.Gauge("hot_cache_bytes", "The hot cache's size on disk.", func() int64 { return e.Status().HotBytes })
	metrics := &http.Server{Handler: t.Metrics(), ReadHeaderTimeout: 30 * time.Second}
	if o.metricsListen != "" {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.metricsListen)
		if err != nil {
			return observer{}, fmt.Errorf("--metrics-listen: %w", err)
		}
		go func() { _ = metrics.Serve(listener) }() // it ends when it is closed
	}
	return observer{t.Observe, t.ObserveFlight(), func() {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
		defer cancel()
		if err := errors.Join(metrics.Close(), t.Close(last)); err != nil {
			slog.Warn("The last traces could not be sent", "error", err)
		}
	}}, nil
}
