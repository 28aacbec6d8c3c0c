package metastore

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"tarn/audit"
	"tarn/catalog"
	"tarn/identity"
	"tarn/internal/errs"
)

// BrowserSessionLifetime is the longest that a sign-in lasts.
const BrowserSessionLifetime = 8 * time.Hour

// BrowserSession is a sign-in. Its cookie opens on any replica, and is no bearer token.
type BrowserSession struct {
	Cookie  string
	Expires time.Time
	// Issuer is the URL of the provider that vouched for it, if one did.
	Issuer string
}

type sessionCookie struct {
	ID    catalog.ID
	Token string
}

// The parts that a browser keeps.
const (
	sessionPart = "session"
	flowPart    = "code flow"
)

func (m *Metastore) sealCookie(part string, content any) string {
	encoded, _ := json.Marshal(content) // strings always encode
	return base64.RawURLEncoding.EncodeToString(m.sealerFor("browser").seal(part, encoded))
}

func (m *Metastore) openCookie(part, cookie string, content any) bool {
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(cookie)
	if err == nil {
		sealed, err = m.sealerFor("browser").unseal(part, sealed)
	}
	return err == nil && json.Unmarshal(sealed, content) == nil
}

func errSignIn(format string, args ...any) error {
	return errs.New(errs.Unauthenticated, "UNAUTHENTICATED", format, args...)
}

// SignIn trades a token for a browser session that ends no later, and falls with it.
func (m *Metastore) SignIn(request Request) (session BrowserSession, _ error) {
	c, err := m.Enter(request)
	if err == nil {
		err = c.pace()
	}
	if err != nil {
		return session, err
	}
	attempted := action{accountsService, "login", []string{"authentication_method", "token"}}
	login, vouched := c.request.credential.(*identity.Login)
	if vouched {
		attempted = loginAction("login", login, "authentication_method", "oidc")
	}
	err = c.Run(func() (err error) {
		session, err = read(c, attempted, func() (BrowserSession, error) {
			bearer, err := identity.Authenticate(c.snapshot, c.request.credential, c.now)
			if err != nil {
				return BrowserSession{}, err
			}
			token, expires, err := m.authenticator.sessions.IssueUntil(bearer, c.now.Add(BrowserSessionLifetime))
			return BrowserSession{Cookie: m.sealCookie(sessionPart, sessionCookie{catalog.NewID(), string(token)}), Expires: expires}, err
		})
		return err
	})
	return session, err
}

// BeginSignIn returns a provider's address to send a browser to, and a cookie that the browser must come back with.
func (m *Metastore) BeginSignIn(issuer, redirectURL string) (address, cookie string, err error) {
	flow := identity.CodeFlow{Issuer: issuer, RedirectURL: redirectURL, State: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	address, err = m.authenticator.providers.AuthorizationURL(flow)
	return address, m.sealCookie(flowPart, flow), err
}

// FinishSignIn takes the cookie from [Metastore.BeginSignIn] and the provider's answer.
func (m *Metastore) FinishSignIn(ctx context.Context, origin audit.Origin, cookie string, answer url.Values) (_ BrowserSession, err error) {
	var flow identity.CodeFlow
	request := Request{Origin: origin}
	switch {
	case !m.openCookie(flowPart, cookie, &flow) || answer.Get("state") != flow.State || answer.Has("iss") && answer.Get("iss") != flow.Issuer:
		err = errSignIn("This sign-in was not started in this browser, or has taken too long. Try again.")
	case answer.Has("error"):
		err = errSignIn("The identity provider refused: %.300s", cmp.Or(answer.Get("error_description"), answer.Get("error")))
	default:
		request.Token, err = m.authenticator.providers.Redeem(ctx, flow, answer.Get("code"))
	}
	if err != nil {
		return BrowserSession{}, m.turnAway(request, nil, err)
	}
	session, err := m.SignIn(request)
	session.Issuer = flow.Issuer
	return session, err
}

// EnterByCookie is [Metastore.Enter] for a browser session.
func (m *Metastore) EnterByCookie(ctx context.Context, origin audit.Origin, cookie string) (*Call, error) {
	var session sessionCookie
	if m.openCookie(sessionPart, cookie, &session) {
		ended, err := m.queryRow(ctx, `SELECT FROM ended_browser_sessions WHERE id = $1`, []any{session.ID})
		if err != nil {
			return nil, err
		}
		if !ended {
			return m.Enter(Request{Origin: origin, Token: identity.Secret(session.Token)})
		}
	}
	return nil, m.turnAway(Request{Origin: origin}, nil, errSignIn("The session has ended."))
}

// SignOut ends the browser session that the call entered by. No guardrail can keep one open.
func (c *Call) SignOut(ctx context.Context, cookie string) (err error) {
	if session := new(sessionCookie); c.m.openCookie(sessionPart, cookie, session) {
		_, err = c.m.exec(ctx, `
			WITH swept AS (DELETE FROM ended_browser_sessions WHERE expires < now() - interval '1 day')
			INSERT INTO ended_browser_sessions VALUES ($1, $2) ON CONFLICT DO NOTHING`, session.ID, c.now.Add(BrowserSessionLifetime))
	}
	return c.record(principalAction("logout", c.Caller().Name, "sessions", "this browser"), err)
}
