package metastore

import (
	"context"
	"time"

	"tarn/audit"
	"tarn/authz"
	"tarn/catalog"
	"tarn/identity"
)

// IdentityConfig says whom to trust besides the holders of Tarn's own tokens.
type IdentityConfig struct {
	Issuers []identity.Issuer `yaml:"issuers"`
}

// authenticator is a replica's state for telling who callers are.
type authenticator struct {
	sessions  identity.Sessions
	providers *identity.Providers
}

func (m *Metastore) openAuthenticator(context.Context) (err error) {
	m.authenticator.sessions.Key = m.config.Key.Derive(sessionsPurpose)
	m.authenticator.providers, err = identity.NewProviders(m.config.Identity.Issuers)
	return err
}

// Issuers lists the identity providers that are trusted. That is no secret: a client needs it to log in.
func (m *Metastore) Issuers() []identity.Issuer { return m.authenticator.providers.Issuers() }

// Request is who is asking, and from where.
type Request struct {
	audit.Origin
	Token identity.Secret
	// BaseURL is the server as an HTTP client addressed it.
	BaseURL string

	// credential is Token with its signature verified, so that checking it again needs no I/O.
	credential identity.Credential
	// newcomer stands in for the caller during the change that creates it.
	newcomer *catalog.Principal
	// shift is set for background work, which may have a marker too.
	shift  shift
	marker Marker
	// pipeline is set for a pipeline's update.
	pipeline catalog.ID
	// visit is set for a recipient.
	visit *visit
}

// Enter authenticates a request against the newest catalog.
func (m *Metastore) Enter(request Request) (*Call, error) {
	var err error
	switch {
	case request.Token.IsSession():
		request.credential, err = m.verifySession(request.Token)
	case request.Token.IsJWT():
		request.credential, err = m.authenticator.providers.Verify(request.Token, time.Now())
	default:
		request.credential = request.Token
	}
	if err != nil {
		return nil, m.turnAway(request, nil, err)
	}
	return m.admit(request)
}

const sessionsPurpose = "sessions"

func (m *Metastore) verifySession(token identity.Secret) (credential identity.Credential, err error) {
	if m.retired == nil {
		return m.authenticator.sessions.Verify(token)
	}
	for key := range m.honoredKeys(sessionsPurpose) {
		if credential, err = (identity.Sessions{Key: key}).Verify(token); err == nil {
			break
		}
	}
	return credential, err
}

func (m *Metastore) admit(request Request) (*Call, error) {
	c := &Call{m: m, request: request}
	if login, ok := request.credential.(*identity.Login); ok {
		return c, c.logIn(login)
	}
	return c, c.refresh()
}

func (c *Call) refresh() error {
	snapshot, err := c.m.store.Current()
	if err != nil {
		return err
	}
	return c.authenticate(snapshot)
}

func (c *Call) authenticate(snapshot *catalog.Snapshot) error {
	now := time.Now()
	if c.request.visit != nil {
		return c.authenticateRecipient(snapshot, now)
	}
	bearer, err := identity.Authenticate(snapshot, c.request.credential, now)
	if err != nil {
		return c.m.turnAway(c.request, bearer.Principal, err)
	}
	c.view = c.request.view(snapshot, bearer.Principal, now)
	return nil
}

// reauthenticate is the caller's view of a draft. It runs under the version lock, so it does no I/O.
func (c *Call) reauthenticate(snapshot *catalog.Snapshot) (view, error) {
	now := time.Now()
	if c.request.newcomer != nil {
		return viewFor(snapshot, c.request.newcomer, now), nil
	}
	bearer, err := identity.Authenticate(snapshot, c.request.credential, now)
	if err != nil {
		return view{}, err
	}
	return c.request.view(snapshot, bearer.Principal, now), nil
}

func (r *Request) view(snapshot *catalog.Snapshot, principal *catalog.Principal, now time.Time) view {
	v := viewFor(snapshot, principal, now)
	v.subject.Pipeline = r.pipeline
	return v
}

func viewFor(snapshot *catalog.Snapshot, principal *catalog.Principal, now time.Time) view {
	return view{snapshot, authz.For(snapshot, principal, now), now}
}
