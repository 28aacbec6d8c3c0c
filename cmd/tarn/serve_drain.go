package main

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"tarn/internal/errs"
	"tarn/server/httpx"
)

const drainTimeout = 10 * time.Second

// announceDrain sends load balancers and clients elsewhere once ctx has ended, and still serves those that come.
func announceDrain(ctx context.Context, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ctx.Err() != nil {
			if w.Header().Set("Connection", "close"); r.URL.Path == "/readyz" {
				httpx.Fail(w, r, errs.New(errs.Unavailable, "SERVER_STOPPING", "This server is stopping."))
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// drain gives a load balancer time to notice, if there can be one, and then running requests time to finish.
func (o *networkOptions) drain(ctx context.Context, web *http.Server, address net.Addr) {
	if o.trusted != nil || !address.(*net.TCPAddr).IP.IsLoopback() {
		slog.Info("Stopping once load balancers have seen /readyz fail", "delay", o.drainDelay)
		time.Sleep(o.drainDelay)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if web.Shutdown(ctx) != nil {
		slog.Warn("Canceling the requests that are still running")
	}
}
