package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/spf13/pflag"

	"tarn/server/proxy"
)

type networkOptions struct {
	tlsCert, tlsKey string
	proxies         []string
	drainDelay      time.Duration
	limits          limitOptions

	// secure is nil for a server that speaks in the clear.
	secure      *tls.Config
	certificate *certificate
	trusted     proxy.Trusted
}

func (o *networkOptions) bind(flags *pflag.FlagSet) {
	o.limits.bind(flags)
	flags.StringVar(&o.tlsCert, "tls-cert", "", "PEM certificate chain; with --tls-key, the server speaks HTTPS")
	flags.StringVar(&o.tlsKey, "tls-key", "", "PEM private key")
	flags.StringArrayVar(&o.proxies, "trusted-proxy", nil, "address or CIDR range of a proxy that ends TLS and sets X-Forwarded-For (repeatable)")
	flags.DurationVar(&o.drainDelay, "drain-delay", 5*time.Second, "how long /readyz fails before a stopping server closes its port; not on loopback without --trusted-proxy")
}

func (o *networkOptions) load() (err error) {
	if o.trusted, err = proxy.Parse(o.proxies); err != nil {
		return fmt.Errorf("--trusted-proxy: %w", err)
	}
	if o.tlsCert == "" && o.tlsKey == "" {
		return nil
	}
	if o.tlsCert == "" || o.tlsKey == "" {
		return errors.New("--tls-cert and --tls-key go together")
	}
	o.certificate, err = newCertificate(o.tlsCert, o.tlsKey)
	o.secure = &tls.Config{GetCertificate: o.certificate.get}
	return err
}

func (o *networkOptions) listen(ctx context.Context, flag, address string) (net.Listener, error) {
	resolved, err := o.resolve(flag, address)
	if err != nil {
		return nil, err
	}
	listener, err := o.limits.listenConfig().Listen(ctx, "tcp", resolved.String())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
}

// resolve refuses an address that tokens would reach in the clear.
func (o *networkOptions) resolve(flag, address string) (*net.TCPAddr, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	if o.secure == nil && o.trusted == nil && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("%s %s would take tokens in the clear from other machines: add --tls-cert and --tls-key, "+
			"or name the proxy that ends TLS with --trusted-proxy", flag, address)
	}
	return resolved, nil
}
