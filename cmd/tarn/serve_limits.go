package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"

	"tarn/internal/load"
	"tarn/server/httpx"
)

const (
	// strangerPatience is how long a client has to show a token.
	strangerPatience = 30 * time.Second
	idleTimeout      = 5 * time.Minute
)

type limitOptions struct{ load.Limits }

func (o *limitOptions) bind(flags *pflag.FlagSet) {
	flags.IntVar(&o.Rate, "request-rate", load.Defaults.Rate, "requests a second that one principal may make")
	flags.IntVar(&o.Requests, "max-requests", load.Defaults.Requests, "requests that may be under way; one principal gets a quarter")
	flags.DurationVar(&o.Patience, "client-timeout", load.Defaults.Patience, "how long a client may stall in sending a request or taking an answer")
}

func (o *limitOptions) check() error {
	if o.Rate < 1 || o.Requests < load.Shares || o.Patience < time.Second || o.Patience > 24*time.Hour {
		return fmt.Errorf("--request-rate must be at least 1, --max-requests at least %d, and --client-timeout from 1s to 24h", load.Shares)
	}
	return nil
}

// httpServer leaves it to [httpx.Exchange.LimitBody] to give an authenticated client more time.
func (o *limitOptions) httpServer(handler http.Handler) *http.Server {
	return &http.Server{Handler: handler, ReadTimeout: min(strangerPatience, o.Patience), IdleTimeout: idleTimeout, MaxHeaderBytes: httpx.MaxHeaders}
}

// listenConfig has the kernel drop a client that has stopped reading, which costs a request nothing.
func (o *limitOptions) listenConfig() *net.ListenConfig {
	config := &net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) (err error) {
		failed := socket.Control(func(fd uintptr) {
			err = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(o.Patience.Milliseconds()))
		})
		return errors.Join(failed, err)
	}}
	config.SetMultipathTCP(false) // whose sockets lack the option
	return config
}
