package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"tarn/internal/client"
	"tarn/openapi/tarnapi"
	"tarn/tests/harness"
)

func TestExplorerSessions(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admin, ana := server.Admin, server.Admin.NewUser("ana")
	home, _ := url.Parse(server.URL)

	stranger := newVisitor(t, server.URL)
	if page := stranger.get("/audit?who=x").shows(http.StatusOK, "Sign in"); page.find(`name="next" value="([^"]*)"`)[0] != "/explorer/audit?who=x" {
		t.Errorf("the sign-in page forgets where to go: %s", page.address)
	}
	stranger.post("/sign-in", "token", "tarn_wrong").shows(http.StatusUnauthorized, "The token is not valid")
	stranger.post("/sign-in?token="+ana.Token).shows(http.StatusBadRequest, "Paste a token")
	stranger.get("/callback?code=x&state=").shows(http.StatusUnauthorized, "not started in this browser")
	stranger.get("/sign-in/provider?issuer=http://127.0.0.1").shows(http.StatusUnauthorized, "not a provider")

	first := signInAs(t, ana)
	cookie := first.client.Jar.Cookies(home)[0]
	ana.WithToken(cookie.Value).Refused("GET", client.Tarn+"/me", nil, http.StatusUnauthorized, "")
	replica := server.Replica(t)
	copied, second := newVisitor(t, replica.URL), signInAs(t, ana)
	copied.client.Jar.SetCookies(home, []*http.Cookie{cookie})
	copied.get("/people").shows(http.StatusOK, "<h1>ana</h1>")
	first.post("/sign-out").shows(http.StatusOK, "You have signed out.")
	copied.get("/people").shows(http.StatusOK, "The session has ended.", "Sign in")
	second.get("/people").shows(http.StatusOK, "<h1>ana</h1>")

	var tokens struct{ Tokens []tarnapi.Token }
	admin.Call("GET", client.Tarn+"/tokens?principal=ana", nil, &tokens)
	admin.At(replica).Call("DELETE", client.Tarn+"/tokens/"+tokens.Tokens[0].ID, nil, nil)
	second.get("/people").shows(http.StatusOK, "may have been revoked", "Sign in")
	admin.Expect(`SELECT action_name, user_identity.email, response.status_code, count(*) FROM system.access.audit
		WHERE action_name IN ('login', 'logout', 'tokenLogin') GROUP BY ALL ORDER BY 1, 2`,
		"login | ana | 200 | 2\nlogout | ana | 200 | 1\ntokenLogin | NULL | 401 | 4\ntokenLogin | ana | 401 | 1")

	proxied := newVisitor(t, server.URL)
	proxied.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	set := proxied.send("POST", "/sign-in", http.Header{"X-Forwarded-Proto": {"https"}}, strings.NewReader("token="+admin.Token)).header.Get("Set-Cookie")
	if !strings.HasPrefix(set, "__Host-") || !strings.HasSuffix(set, "; HttpOnly; Secure; SameSite=Lax") || strings.Contains(set, admin.Token) {
		t.Errorf("the cookie over HTTPS is %s", set)
	}

	victim := signInAs(t, admin)
	for _, forged := range []http.Header{{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {replica.URL}}, {"Origin": {"null"}}} {
		for _, path := range []string{"/sql", "/people/user", "/sign-in", "/sign-out"} {
			victim.send("POST", path, forged, strings.NewReader("name=forged&sql=CREATE+CATALOG+forged")).shows(http.StatusForbidden, "Another site")
		}
	}
	victim.get("/sql?q=CREATE+CATALOG+forged&sql=CREATE+CATALOG+forged").shows(http.StatusOK, "CREATE CATALOG forged</textarea>")
	admin.Expect("SHOW CATALOGS", "system")
}
