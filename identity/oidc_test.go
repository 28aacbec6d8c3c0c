package identity

import (
	"crypto/ed25519"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"tarn/internal/errs"
)

func TestBadIssuersAreRefused(t *testing.T) {
	good := Issuer{URL: "https://a.example.com", ClientID: "tarn"}
	for cause, issuers := range map[string][]Issuer{
		"https":     {{URL: "http://a.example.com", ClientID: "tarn"}},
		"audiences": {{URL: good.URL}},
		"its own":   {good, {URL: "https://b.example.com", ClientID: "tarn"}},
	} {
		if _, err := NewProviders(issuers); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v: got %v, want an error with %q", issuers, err, cause)
		}
	}
}

func TestKeysOutlastAnOutageButNotTheirWithdrawal(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	var down, keysDown, withdrawn atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := map[string]any{"issuer": "http://" + r.Host, "jwks_uri": "http://" + r.Host + "/keys"}
		if !withdrawn.Load() {
			answer["keys"] = []jose.JSONWebKey{{Key: public}}
		}
		if down.Load() || keysDown.Load() && r.URL.Path == "/keys" {
			w.WriteHeader(http.StatusBadGateway)
		}
		_ = json.NewEncoder(w).Encode(answer)
	}))
	defer server.Close()
	start := time.Now()
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: private}, nil)
	token, _ := jwt.Signed(signer).Claims(map[string]any{
		"iss": server.URL, "aud": "tarn", "sub": "ann", "iat": start.Unix(), "exp": start.Add(24 * time.Hour).Unix(),
	}).Serialize()
	providers, err := NewProviders([]Issuer{{URL: server.URL, ClientID: "tarn"}})
	if err != nil {
		t.Fatal(err)
	}
	providers.all[0].client = server.Client() // which is not paced
	expect := func(minutes time.Duration, want string) {
		t.Helper()
		got := "accepted"
		if _, err := providers.Verify(Secret(token), start.Add(minutes*time.Minute)); err != nil {
			got = errs.From(err).Class
		}
		providers.all[0].loading.Lock() // waits for any reload that the request began
		defer providers.all[0].loading.Unlock()
		if got != want {
			t.Errorf("after %d minutes: got %s, want %s", minutes, got, want)
		}
	}
	expect(0, "accepted")
	keysDown.Store(true)
	expect(10, "accepted")
	expect(10, "accepted")
	keysDown.Store(false)
	down.Store(true)
	expect(30, "accepted")
	expect(61, "IDENTITY_PROVIDER_UNAVAILABLE")
	down.Store(false)
	expect(62, "accepted")
	withdrawn.Store(true)
	expect(68, "accepted")
	expect(68, "UNAUTHENTICATED")
}

func TestATokenThatLeavesOutItsGroupsIsRefused(t *testing.T) {
	p := &provider{Issuer: Issuer{IDClaim: "sub", GroupsClaim: "groups"}}
	for text, refused := range map[string]bool{
		`{"sub": "ann"}`: false, `{"sub": "ann", "_claim_names": {"address": "src1"}}`: false,
		`{"sub": "ann", "hasgroups": true}`: true, `{"sub": "ann", "_claim_names": {"groups": "src1"}}`: true,
	} {
		var claims map[string]any
		_ = json.Unmarshal([]byte(text), &claims)
		if _, err := p.login(&oidc.IDToken{}, claims); (err != nil) != refused {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
