package main

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// certificate follows its files, so that a renewal needs no restart.
type certificate struct {
	chainFile, keyFile string
	current            atomic.Pointer[tls.Certificate]
	rereads            rate.Sometimes
}

func newCertificate(chainFile, keyFile string) (*certificate, error) {
	c := &certificate{chainFile: chainFile, keyFile: keyFile, rereads: rate.Sometimes{Interval: time.Second}}
	return c, c.read()
}

func (c *certificate) read() error {
	pair, err := tls.LoadX509KeyPair(c.chainFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("read --tls-cert and --tls-key: %w", err)
	}
	c.current.Store(&pair)
	return nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.rereads.Do(func() {
		if err := c.read(); err != nil { // as while only one of the files is new
			slog.Warn("Keeping the certificate that was read before", "error", err)
		}
	})
	return c.current.Load(), nil
}
