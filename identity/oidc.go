package identity

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/oauth2"
	"golang.org/x/time/rate"

	"tarn/internal/errs"
)

const (
	maxJWTBytes     = 64 << 10
	providerTimeout = 10 * time.Second
	// A provider's keys are read afresh this often, so that one it has withdrawn stops working.
	keysFreshFor = 5 * time.Minute
	// While it cannot be reached, it is tried again this often, and the keys that are known last this long.
	retryEvery    = 2 * time.Second
	keysUsableFor = time.Hour
	maxClockSkew  = 5 * time.Minute
)

// Only public-key algorithms: with a shared secret, whoever can check a token can also make one.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// Providers verifies tokens from the configured issuers, and contacts no others.
type Providers struct{ all []*provider }

type provider struct {
	Issuer
	client *http.Client
	keys   atomic.Pointer[keys]

	loading sync.Mutex
	tried   time.Time
	failure error
}

type keys struct {
	verifier *oidc.IDTokenVerifier
	endpoint oauth2.Endpoint
	loaded   time.Time
}

// NewProviders checks the configuration. It does no I/O, so Tarn starts while a provider is down.
func NewProviders(issuers []Issuer) (*Providers, error) {
	providers := &Providers{}
	for _, issuer := range issuers {
		if err := issuer.complete(); err != nil {
			return nil, fmt.Errorf("OIDC issuer: %w", err)
		}
		if slices.ContainsFunc(providers.all, func(p *provider) bool { return p.Name == issuer.Name || p.URL == issuer.URL }) {
			return nil, fmt.Errorf("OIDC issuer %s: each needs a url and a name of its own, and only one may have no name", issuer.URL)
		}
		client := &http.Client{Timeout: providerTimeout, Transport: pacedTransport{rate.NewLimiter(2, 10)}}
		providers.all = append(providers.all, &provider{Issuer: issuer, client: client})
	}
	return providers, nil
}

// pacedTransport keeps forged tokens, each of which asks for the keys again, from flooding a provider.
type pacedTransport struct{ pace *rate.Limiter }

func (t pacedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := errors.Join(RequireTLS(request.URL.String()), t.pace.Wait(request.Context())); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(request)
}

// Issuers lists the configured issuers, with their defaults filled in.
func (ps *Providers) Issuers() (issuers []Issuer) {
	for _, p := range ps.all {
		issuers = append(issuers, p.Issuer)
	}
	return issuers
}

// IsJWT reports whether s looks like a provider's token, and not like one of Tarn's.
func (s Secret) IsJWT() bool { return strings.HasPrefix(string(s), "ey") }

// Verify checks a provider's token. It may use the network.
func (ps *Providers) Verify(secret Secret, now time.Time) (*Login, error) {
	if len(secret) > maxJWTBytes {
		return nil, unauthenticated("The token is longer than %d bytes.", maxJWTBytes)
	}
	var unverified jwt.Claims
	parsed, err := jwt.ParseSigned(string(secret), algorithms)
	if err != nil || parsed.UnsafeClaimsWithoutVerification(&unverified) != nil {
		return nil, unauthenticated("The token is not a JWT that is signed with a public key.")
	}
	// The token's issuer only picks among those that the operator named.
	at := slices.IndexFunc(ps.all, func(p *provider) bool { return p.URL == unverified.Issuer })
	if at < 0 {
		return nil, unauthenticated("The token's issuer, %.200q, is not one that this server trusts.", unverified.Issuer)
	}
	return ps.all[at].verify(secret, now)
}

func (p *provider) verify(secret Secret, now time.Time) (*Login, error) {
	verifier, err := p.verifier(now)
	if err != nil {
		return nil, errs.New(errs.Unavailable, "IDENTITY_PROVIDER_UNAVAILABLE", "The keys of %s could not be read.", p.URL).Because(err)
	}
	token, err := verifier.Verify(context.Background(), string(secret))
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return nil, errExpired()
	}
	switch {
	case err != nil:
		return nil, unauthenticated("The token is malformed, not valid yet, or not signed by a key of %s.", p.URL)
	case !slices.ContainsFunc(token.Audience, func(audience string) bool { return slices.Contains(p.Audiences, audience) }):
		return nil, unauthenticated("The token's audience, %.200q, is not one that this server accepts.", strings.Join(token.Audience, " "))
	case token.IssuedAt.IsZero() || token.IssuedAt.After(now.Add(maxClockSkew)):
		return nil, unauthenticated("The token's iat claim is missing or lies in the future.")
	}
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return nil, err
	}
	return p.login(token, claims)
}

func (p *provider) login(token *oidc.IDToken, claims map[string]any) (*Login, error) {
	login := &Login{Issuer: &p.Issuer, Issued: token.IssuedAt.UTC(), Expires: token.Expiry.UTC()}
	if login.Subject, _ = claims[p.IDClaim].(string); login.Subject == "" {
		return nil, unauthenticated("The token has no %q claim.", p.IDClaim)
	}
	if p.NameClaim != "email" || fmt.Sprint(claims["email_verified"]) == "true" { // some providers quote it
		login.Name, _ = claims[p.NameClaim].(string)
	}
	elsewhere, _ := claims["_claim_names"].(map[string]any)
	switch groups := claims[p.GroupsClaim].(type) {
	case nil:
		// Entra ID does this past 200 groups. In none of them, the user would escape the policies that bind them.
		if p.GroupsClaim != "" && (elsewhere[p.GroupsClaim] != nil || claims["hasgroups"] == true) {
			return nil, unauthenticated("The token leaves out its %q claim, as too long. Have the provider send only the groups that Tarn needs.", p.GroupsClaim)
		}
	case string:
		login.Groups = []string{groups}
	case []any:
		for _, group := range groups {
			if id, ok := group.(string); ok {
				login.Groups = append(login.Groups, id)
			}
		}
	}
	return login, nil
}

// verifier makes requests wait for the provider only when there are no keys to go on with.
func (p *provider) verifier(now time.Time) (*oidc.IDTokenVerifier, error) {
	if known := p.keys.Load(); known != nil && now.Sub(known.loaded) < keysUsableFor {
		if now.Sub(known.loaded) > keysFreshFor && p.loading.TryLock() {
			go func() {
				defer p.loading.Unlock()
				p.load(now)
			}()
		}
		return known.verifier, nil
	}
	p.loading.Lock()
	defer p.loading.Unlock()
	if p.load(now); p.failure != nil {
		return nil, p.failure
	}
	return p.keys.Load().verifier, nil
}

func (p *provider) load(now time.Time) {
	if now.Sub(p.tried) < retryEvery {
		return
	}
	started := time.Now()
	endpoint, keySet, err := p.discover(oidc.ClientContext(context.Background(), p.client))
	if p.tried, p.failure = now.Add(time.Since(started)), err; err != nil {
		slog.Warn("An identity provider could not be reached", "issuer", p.URL, "cause", err)
		return
	}
	// The audience is checked by verify, which knows of several.
	config := &oidc.Config{SkipClientIDCheck: true}
	for _, algorithm := range algorithms {
		config.SupportedSigningAlgs = append(config.SupportedSigningAlgs, string(algorithm))
	}
	p.keys.Store(&keys{oidc.NewVerifier(p.URL, keySet, config), endpoint, now})
}

// unsignedToken is well-formed, and fits no key.
const unsignedToken = "eyJhbGciOiJSUzI1NiJ9.e30.AA"

// discover reads the keys too. The library would wait for the first token, and then report their absence as a bad signature.
func (p *provider) discover(ctx context.Context) (endpoint oauth2.Endpoint, _ oidc.KeySet, _ error) {
	var document struct {
		Keys string `json:"jwks_uri"`
	}
	discovered, err := oidc.NewProvider(ctx, p.URL)
	if err == nil {
		err = discovered.Claims(&document)
	}
	if err != nil {
		return endpoint, nil, err
	}
	keySet := oidc.NewRemoteKeySet(ctx, document.Keys)
	_, refusal := keySet.VerifySignature(ctx, unsignedToken)
	return discovered.Endpoint(), keySet, errors.Unwrap(refusal) // only a failure to fetch has a cause
}
