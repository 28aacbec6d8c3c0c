package federation

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"tarn/internal/errs"
)

// Guard makes every connection to a source. It judges the addresses that a name resolves to, and dials
// exactly those, so that neither DNS nor a redirect can lead around it.
type Guard struct {
	// database lists where Tarn's own Postgres listens.
	database []hostPort
	resolve  func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial     func(ctx context.Context, network, address string) (net.Conn, error)
	// interfaces gives this machine's addresses, which all lead to the same servers.
	interfaces func() ([]net.Addr, error)
}

type hostPort struct {
	host string
	port uint16
}

// NewGuard returns a guard that also closes the database with the given configuration.
func NewGuard(own *pgconn.Config) *Guard {
	g := &Guard{resolve: net.DefaultResolver.LookupNetIP, dial: new(net.Dialer).DialContext, interfaces: net.InterfaceAddrs}
	for _, server := range append([]*pgconn.FallbackConfig{{Host: own.Host, Port: own.Port}}, own.Fallbacks...) {
		host := server.Host
		switch {
		case strings.HasPrefix(host, "/proc/"): // the private one, which has no port
			continue
		case strings.HasPrefix(host, "/"): // a server with a socket may listen on its port too
			host = "127.0.0.1"
		}
		g.database = append(g.database, hostPort{host, server.Port})
	}
	return g
}

var (
	closedNetworks = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("255.255.255.255/32"),
		// The clouds' metadata services that are not link-local: AWS, Google, Alibaba, Azure and Oracle.
		netip.MustParsePrefix("fd00:ec2::/32"), netip.MustParsePrefix("fd20:ce::254/128"), netip.MustParsePrefix("100.100.100.200/32"),
		netip.MustParsePrefix("168.63.129.16/32"), netip.MustParsePrefix("192.0.0.192/32"),
	}
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

// plain is an address without the ways in which IPv6 spells one of IPv4.
func plain(address netip.Addr) netip.Addr {
	if address = address.WithZone("").Unmap(); nat64.Contains(address) {
		return netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address
}

func forbidden(what string) error {
	return errs.New(errs.Denied, "FOREIGN_ADDRESS_FORBIDDEN", "A connection may not reach %s.", what)
}

// Dial connects to a host and port, unless any of the host's addresses is closed.
func (g *Guard) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, portText, splitErr := net.SplitHostPort(address)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if !strings.HasPrefix(network, "tcp") || splitErr != nil || portErr != nil {
		return nil, forbidden("a socket or a file on Tarn's machine")
	}
	found, err := g.resolve(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	for _, ip := range found {
		if err := g.admit(ctx, plain(ip), uint16(port)); err != nil {
			return nil, err
		}
	}
	failures := []error{errors.New("no address answered")}
	for i, ip := range found {
		conn, err := g.dialOne(ctx, netip.AddrPortFrom(ip.Unmap(), uint16(port)), len(found)-i)
		if err == nil {
			return conn, nil
		}
		failures = append(failures, err)
	}
	return nil, errors.Join(failures...)
}

// dialOne leaves time for the addresses that are yet to be tried.
func (g *Guard) dialOne(ctx context.Context, address netip.AddrPort, left int) (net.Conn, error) {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/time.Duration(left))
		defer cancel()
	}
	return g.dial(ctx, "tcp", address.String())
}

func (g *Guard) admit(ctx context.Context, ip netip.Addr, port uint16) error {
	if ip.IsLinkLocalUnicast() || ip.IsMulticast() || ip.IsUnspecified() ||
		slices.ContainsFunc(closedNetworks, func(network netip.Prefix) bool { return network.Contains(ip) }) {
		return forbidden("a link-local, metadata or other special address")
	}
	for _, server := range g.database {
		if server.port != port {
			continue
		}
		own, err := g.resolve(ctx, "ip", server.host)
		if err != nil {
			return err
		}
		local, err := g.interfaces()
		if err != nil {
			return err
		}
		if slices.ContainsFunc(own, func(own netip.Addr) bool { return plain(own) == ip || isAmong(plain(own), local) && isAmong(ip, local) }) {
			return forbidden("the server of Tarn's own database")
		}
	}
	return nil
}

func isAmong(ip netip.Addr, local []net.Addr) bool {
	return ip.IsLoopback() || ip.IsUnspecified() || slices.ContainsFunc(local, func(address net.Addr) bool {
		network, ok := address.(*net.IPNet)
		return ok && network.IP.Equal(ip.AsSlice())
	})
}
