package metastore

import (
	"context"
	"strings"
	"time"

	"tarn/audit"
	"tarn/catalog"
	"tarn/identity"
	"tarn/internal/errs"
)

// logIn authenticates a provider's token. Its first use may create the user, and records the groups that it
// claims: they are in the catalog, so that every decision and report sees the same memberships.
func (c *Call) logIn(login *identity.Login) error {
	snapshot, err := c.m.store.Current()
	if err != nil {
		return err
	}
	newcomer, err := login.Newcomer(snapshot)
	if err != nil {
		return c.m.turnAway(c.request, nil, err)
	}
	if newcomer != nil {
		if snapshot, err = c.enroll(snapshot, login, newcomer); err != nil {
			return err
		}
	}
	if err := c.authenticate(snapshot); err != nil || !login.Updates(c.Caller()) {
		return err
	}
	err = c.Run(func() error {
		return c.change(loginAction("oidcLogin", login), func(_ context.Context, e *edit) error {
			if login.Updates(e.subject.Principal) {
				groups, expires := login.ApplyGroups(e.draft, e.subject.Principal)
				e.audited[0] = loginAction("oidcLogin", login, "groups", strings.Join(groups, ", "), "expires", timeParam(expires))
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	// The request's own work has yet to start, with the groups that the caller has now.
	c.changed = false
	return c.authenticate(c.snapshot)
}

func loginAction(name string, login *identity.Login, params ...string) action {
	return action{accountsService, name, append([]string{"issuer", login.Issuer.URL, "external_id", login.Subject}, params...)}
}

func (c *Call) enroll(snapshot *catalog.Snapshot, login *identity.Login, newcomer *catalog.Principal) (*catalog.Snapshot, error) {
	enrolling := &Call{view: viewFor(snapshot, newcomer, time.Now()), m: c.m, request: c.request}
	enrolling.request.newcomer = newcomer
	err := enrolling.Run(func() error {
		return enrolling.change(loginAction("enrollUser", login, "target_name", newcomer.Name), func(_ context.Context, e *edit) error {
			user, err := login.Newcomer(e.snapshot)
			if user == nil { // refused, or another request was first
				return err
			}
			user.Created = e.stamp()
			return identity.Save(e.draft, user)
		})
	})
	return enrolling.snapshot, err
}

// Session is a short-lived token from an OAuth grant.
type Session struct {
	Token    identity.Secret
	Lifetime time.Duration
}

// ClientSession trades a service principal's client credentials for a session.
func (m *Metastore) ClientSession(origin audit.Origin, client identity.Client) (Session, error) {
	c, err := m.admit(Request{Origin: origin, credential: client})
	if err != nil {
		return Session{}, err
	}
	return c.startSession("client_credentials", client.ID)
}

// ExchangeToken trades a token for a session that ends no later. With a client id, it must be that principal's.
func (m *Metastore) ExchangeToken(request Request, clientID string) (Session, error) {
	c, err := m.Enter(request)
	if err != nil {
		return Session{}, err
	}
	return c.startSession("token_exchange", clientID)
}

func (c *Call) startSession(grant, clientID string) (session Session, err error) {
	if err := c.pace(); err != nil {
		return session, err
	}
	err = c.Run(func() (err error) {
		session, err = read(c, action{accountsService, "mintOAuthToken", []string{"grant_type", grant}}, func() (Session, error) {
			bearer, err := identity.Authenticate(c.snapshot, c.request.credential, c.now)
			if err != nil {
				return Session{}, err
			}
			if clientID != "" && catalog.Fold(clientID) != catalog.Fold(bearer.Name) {
				return Session{}, errs.Deniedf("The token stands for %q, not for the client %.200q.", bearer.Name, clientID)
			}
			token, expires, err := c.m.authenticator.sessions.Issue(bearer, c.now)
			return Session{token, expires.Sub(c.now)}, err
		})
		return err
	})
	return session, err
}

// LogOut ends all the caller's sessions and logins. Its stored tokens and client secrets stay.
func (c *Call) LogOut() error {
	return c.change(principalAction("logout", c.Caller().Name), func(_ context.Context, e *edit) error {
		edited := e.subject.Principal.Clone()
		edited.SignedOut = e.now.UTC()
		e.draft.Put(edited)
		return nil
	})
}
