package explorer

import (
	"net/http"
	"strings"
	"time"
)

const (
	sessionCookie = "tarn_session"
	// providerCookie outlasts a session that a provider's short token has cut short, and says where to renew it.
	providerCookie = "tarn_provider"
	flowCookie     = "tarn_sign_in"
	// returnCookie is the page that the trip to a provider began on.
	returnCookie = "tarn_return"
	noticeCookie = "tarn_notice"
	// themeCookie is the one that the script sets.
	themeCookie = "tarn_theme"
)

func (v *visit) isSecure() bool { return strings.HasPrefix(v.BaseURL, "https:") }

// cookieName has, over HTTPS, the prefix that keeps sibling hosts from setting the cookie.
func (v *visit) cookieName(name string) string {
	if v.isSecure() && name != themeCookie {
		return "__Host-" + name
	}
	return name
}

func (v *visit) cookie(name string) string {
	if cookie, err := v.r.Cookie(v.cookieName(name)); err == nil {
		return cookie.Value
	}
	return ""
}

// setCookie is Lax, since a Strict cookie would not come with a link from elsewhere, or on return from a provider.
func (v *visit) setCookie(name, value string, lifetime time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: v.cookieName(name), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		Secure: v.isSecure(), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

func (v *visit) dropCookie(names ...string) {
	for _, name := range names {
		if v.cookie(name) != "" {
			v.setCookie(name, "", -time.Second)
		}
	}
}
