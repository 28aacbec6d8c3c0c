package federation

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// The values of sslmode, as libpq names them.
const (
	verifyFull  = "verify-full"
	verifyCA    = "verify-ca"
	encryptOnly = "require"
	inTheClear  = "disable"
)

const (
	defaultConnectTimeout = "15"
	defaultReadTimeout    = "300"
	// poolSize exceeds the engine's turns for one source, so that scans leave room for look-ups.
	poolSize = 8
	maxIdle  = time.Minute
)

// link is what every source needs to reach its system, and to say why it could not.
type link struct {
	Target
	guard *Guard
	// connectTimeout bounds connecting and each look-up of names, and readTimeout a scan's wait for more rows.
	connectTimeout, readTimeout time.Duration
}

func newLink(target Target, guard *Guard) (*link, error) {
	connect, connectErr := strconv.Atoi(cmp.Or(target.Options["connect_timeout"], defaultConnectTimeout))
	read, readErr := strconv.Atoi(cmp.Or(target.Options["read_timeout"], defaultReadTimeout))
	return &link{target, guard, time.Duration(connect) * time.Second, time.Duration(read) * time.Second}, errors.Join(connectErr, readErr)
}

// tlsFor is nil for a link in the clear. The connection's own certificates replace the machine's.
func (l *link) tlsFor(host string) *tls.Config {
	config := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
	if pem := l.Options["ca_certificate"]; pem != "" {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM([]byte(pem))
	}
	switch l.Options["sslmode"] {
	case inTheClear:
		return nil
	case encryptOnly:
		config.InsecureSkipVerify = true
	case verifyCA:
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			if _, err := state.PeerCertificates[0].Verify(options); err != nil {
				return &tls.CertificateVerificationError{Err: err}
			}
			return nil
		}
	}
	return config
}

// lookUp runs a request for names or columns.
func (l *link) lookUp(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, l.connectTimeout, l.silent(l.connectTimeout, "connect_timeout"))
	defer cancel()
	return l.explain(ctx, request(ctx))
}

// watch returns a context that ends when the source has been waited for too long. The clock runs from each
// call of waiting(true) until the next of waiting(false).
func (l *link) watch(ctx context.Context) (_ context.Context, waiting func(bool), stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(l.readTimeout, func() { cancel(l.silent(l.readTimeout, "read_timeout")) })
	return ctx, func(now bool) {
		if timer.Stop(); now {
			timer.Reset(l.readTimeout)
		}
	}, func() { timer.Stop(); cancel(nil) }
}

// failure is not [errs.Unavailable], which says that Tarn itself is, and which clients retry for minutes.
func (l *link) failure(class, format string, args ...any) *errs.Error {
	if l.Type == Kafka {
		return errs.Invalidf(class, "The Kafka cluster of the connection %s %s.", l.Catalog, fmt.Sprintf(format, args...))
	}
	return errs.Invalidf(class, "The %s source of the catalog %s %s.", kinds[l.Type].title, l.Catalog, fmt.Sprintf(format, args...))
}

func (l *link) silent(limit time.Duration, option string) error {
	return l.failure("FOREIGN_SOURCE_UNAVAILABLE", "did not answer within %s (the connection's %s)", limit, option)
}

func (l *link) changed(table string) error {
	return l.failure("FOREIGN_TABLE_CHANGED", "changed the table %s while it was being read. Run the query again", datatype.QuoteName(table))
}

func (l *link) refusedLogin() *errs.Error {
	if len(l.Secrets) == 0 {
		return l.failure("FOREIGN_LOGIN_FAILED", "refused the connection, which has no secret. Changing its address clears that")
	}
	return l.failure("FOREIGN_LOGIN_FAILED", "refused the connection's credentials")
}

// explain says why the source could not be reached, without its address: readers need not be allowed to know that.
func (l *link) explain(ctx context.Context, err error) error {
	if known, ok := errors.AsType[*errs.Error](err); ok {
		return known
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // the URL may be signed
	}
	slog.Warn("A foreign source could not be reached", "catalog", l.Catalog, "error", err)
	return l.failure("FOREIGN_SOURCE_UNAVAILABLE", "cannot be reached: %s", reasonOf(err)).Because(err)
}

const noTLS = "it does not speak TLS, which the connection needs unless its sslmode is 'disable'"

func reasonOf(err error) string {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "its TLS certificate is not trusted, has expired or is for another host. Give the connection a ca_certificate"
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "its host's name was not found"
	}
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return "nothing listens at its address"
	case isNetwork && network.Timeout():
		return "it did not answer in time"
	case lacksTLS(err):
		return noTLS
	case isNetwork || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return "the connection was lost"
	}
	return "the server's log has the cause"
}

// lacksTLS goes by the drivers' words, since not all have a type for it.
func lacksTLS(err error) bool {
	text := err.Error()
	return strings.Contains(text, "server refused TLS") || strings.Contains(text, "does not support TLS") || strings.Contains(text, "not look like a TLS")
}
