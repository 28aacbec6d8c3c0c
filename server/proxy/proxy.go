// Package proxy decides whom a connection speaks for, and who may speak in the clear.
package proxy

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"tarn/internal/errs"
	"tarn/server/httpx"
)

// Trusted holds the addresses of the proxies that end TLS for this server, and name their clients.
type Trusted []netip.Prefix

// Parse takes addresses and CIDR ranges.
func Parse(specs []string) (trusted Trusted, _ error) {
	for _, spec := range specs {
		prefix, err := netip.ParsePrefix(spec)
		if address, single := netip.ParseAddr(spec); single == nil {
			prefix, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%q is neither an address nor a range such as 10.0.0.0/8", spec)
		}
		trusted = append(trusted, prefix)
	}
	return trusted, nil
}

func (t Trusted) has(address netip.Addr) bool {
	return slices.ContainsFunc(t, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// parseHop takes an address with or without a port. It is not valid for anything else.
func parseHop(text string) netip.Addr {
	address, err := netip.ParseAddr(text)
	if withPort, _ := netip.ParseAddrPort(text); err != nil {
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}

// Client returns the address of whoever made a request that came from peer, with the given X-Forwarded-For headers. It
// refuses one that may have crossed a network in the clear.
func (t Trusted) Client(peer string, encrypted bool, forwardedFor []string) (string, error) {
	client := parseHop(peer)
	if !encrypted && !client.IsLoopback() && !t.has(client) {
		return "", errs.New(errs.Denied, "TLS_REQUIRED", "This server takes requests only through its proxy, which encrypts them.")
	}
	// Each proxy appends its own peer. Whatever precedes the first that is no proxy is the client's own claim.
	for hops := strings.Split(strings.Join(forwardedFor, ","), ","); len(forwardedFor) > 0 && len(hops) > 0 && t.has(client); hops = hops[:len(hops)-1] {
		if client = parseHop(strings.TrimSpace(hops[len(hops)-1])); !client.IsValid() {
			return "", errs.Invalidf("MALFORMED_REQUEST", "The proxy has put something other than an address into X-Forwarded-For.")
		}
	}
	return client.String(), nil
}

// Handler gives next each request with its client's address. Probes, which carry no token, may come from anywhere.
func (t Trusted) Handler(next http.Handler) http.Handler {
	if t == nil { // the server then listens on loopback, or has TLS itself
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		client, err := t.Client(r.RemoteAddr, r.TLS != nil || r.URL.Path == "/healthz" || r.URL.Path == "/readyz", r.Header.Values("X-Forwarded-For"))
		if err != nil {
			httpx.Fail(w, r, err)
			return
		}
		r = r.WithContext(r.Context())
		r.RemoteAddr = net.JoinHostPort(client, "0")
		next.ServeHTTP(w, r)
	})
}
