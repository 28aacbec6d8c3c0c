package identity

import (
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"tarn/catalog"
)

const (
	sessionPrefix   = secretPrefix + "s."
	sessionLifetime = time.Hour
)

// Sessions signs and reads the short-lived tokens that OAuth hands out. They are not stored, so that issuing
// them does not grow the catalog; each use is still checked against the principal and the secret that bought it.
type Sessions struct{ Key []byte }

type session struct {
	Principal catalog.ID `json:"sub"`
	Expires   int64      `json:"exp"`
	Token     catalog.ID `json:"token,omitempty"`
	// SignedOut is the principal's when the session began. Comparing the two needs no agreement between clocks.
	SignedOut time.Time `json:"signed_out,omitzero"`
}

// IsSession reports whether s looks like a token from [Sessions.Issue].
func (s Secret) IsSession() bool { return strings.HasPrefix(string(s), sessionPrefix) }

// Issue returns a token that ends no later than the credential that bearer presented.
func (s Sessions) Issue(bearer Bearer, now time.Time) (Secret, time.Time, error) {
	return s.IssueUntil(bearer, now.Add(sessionLifetime))
}

// IssueUntil is [Sessions.Issue] for a session of another length.
func (s Sessions) IssueUntil(bearer Bearer, expires time.Time) (Secret, time.Time, error) {
	if !catalog.Live(bearer.Expires, expires) {
		expires = bearer.Expires
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.HS256, Key: s.Key}, nil)
	if err != nil {
		return "", expires, err
	}
	signed, err := jwt.Signed(signer).Claims(session{bearer.ID, expires.Unix(), bearer.token, bearer.SignedOut}).Serialize()
	return Secret(sessionPrefix + signed), expires.Truncate(time.Second), err
}

// Verify checks a session's signature.
func (s Sessions) Verify(secret Secret) (Credential, error) {
	var claims session
	token, err := jwt.ParseSigned(strings.TrimPrefix(string(secret), sessionPrefix), []jose.SignatureAlgorithm{jose.HS256})
	if err != nil || token.Claims(s.Key, &claims) != nil {
		return nil, errNotValid()
	}
	return claims, nil
}

func (s session) bearer(snapshot *catalog.Snapshot) (Bearer, error) {
	bearer := Bearer{snapshot.Principal(s.Principal), time.Unix(s.Expires, 0), s.Token}
	if bearer.Principal == nil || !bearer.SignedOut.Equal(s.SignedOut) || s.Token != "" && snapshot.Token(s.Token) == nil {
		return bearer, errNotValid()
	}
	return bearer, nil
}
