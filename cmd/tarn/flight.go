package main

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/pflag"
	"google.golang.org/grpc"

	"tarn/engine"
	"tarn/engine/statement"
	"tarn/metastore"
	"tarn/server/flight"
)

// flightPortHeader comes with /readyz, for tarn connect.
const flightPortHeader = "X-Tarn-Flight-Port"

type flightOptions struct{ listen, port string }

func (o *flightOptions) bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.listen, "flight-listen", "", "address to serve Arrow Flight SQL on, with the TLS of HTTP (default: off)")
}

// serve starts Flight SQL, if it is wanted. Stop lets running calls finish for a while.
func (o *flightOptions) serve(
	ctx context.Context, m *metastore.Metastore, e *engine.Engine, runner *statement.Runner, network *networkOptions, observe grpc.ServerOption,
) (stop func(), _ error) {
	if o.listen == "" {
		return func() {}, nil
	}
	server, err := flight.New(m, e, runner, network.secure, network.trusted, observe)
	if err != nil {
		return nil, err
	}
	listener, err := network.listen(ctx, "--flight-listen", o.listen)
	if err != nil {
		return nil, err
	}
	go func() {
		if err := server.Serve(listener); err != nil {
			slog.Error("Flight SQL has stopped", "error", err)
		}
	}()
	_, o.port, _ = net.SplitHostPort(listener.Addr().String())
	slog.Info("Serving Flight SQL", "address", listener.Addr().String())
	return func() {
		defer time.AfterFunc(drainTimeout, server.Stop).Stop()
		server.GracefulStop()
	}, nil
}

func (o *flightOptions) advertise(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if o.port != "" && r.URL.Path == "/readyz" {
			w.Header().Set(flightPortHeader, o.port)
		}
		next.ServeHTTP(w, r)
	})
}
