package explorer

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"tarn/identity"
	"tarn/internal/errs"
	"tarn/metastore"
)

const (
	flowLifetime = 10 * time.Minute
	// The browser forgets a session this long before it ends, so that its end is not audited as a failed sign-in.
	expiryMargin = 5 * time.Second
)

var errSignedOut = errs.New(errs.Unauthenticated, "UNAUTHENTICATED", "Your session has ended. Reload the page to sign in again.")

// enter authenticates against the newest catalog.
func (v *visit) enter() (*metastore.Call, error) {
	cookie := v.cookie(sessionCookie)
	if cookie == "" {
		return nil, errSignedOut
	}
	call, err := v.metastore.EnterByCookie(v.ctx, v.Origin, cookie)
	if err != nil {
		return nil, err
	}
	return call, nil
}

func (v *visit) askToSignIn(refusal error) (response, error) {
	issuer, next := v.cookie(providerCookie), v.r.URL.RequestURI()
	switch {
	case v.wantsFragment():
		return nil, errSignedOut
	case v.cookie(sessionCookie) != "":
		v.dropCookie(sessionCookie, providerCookie)
		return redirect{to: link("/sign-in", "next", next), notice: errs.From(refusal).Message}, nil
	case issuer != "" && v.r.Method == http.MethodGet:
		v.dropCookie(providerCookie)
		return redirect{to: link("/sign-in/provider", "issuer", issuer, "next", next)}, nil
	case v.r.Method != http.MethodGet:
		return redirect{to: link("/sign-in", "next", next), notice: "Your session had ended, so nothing was changed."}, nil
	}
	return redirect{to: link("/sign-in", "next", next)}, nil
}

// ownPage keeps a link to the sign-in page from leading on to anywhere but a page of the Explorer.
func ownPage(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(address, root+"/") || strings.Contains(address, `\`) {
		return root + "/"
	}
	if clean := path.Clean(parsed.Path); !strings.HasPrefix(clean, root+"/") || strings.HasPrefix(clean, root+"/sign-") {
		return root + "/"
	}
	return address
}

type signInView struct {
	Providers []providerLink
	Next      string
}

type providerLink struct{ Name, Address string }

func signInPage(v *visit) (response, error) {
	view := signInView{Next: ownPage(v.field("next"))}
	for _, issuer := range v.metastore.Issuers() {
		if address, err := url.Parse(issuer.URL); err == nil && issuer.ClientID != "" {
			view.Providers = append(view.Providers,
				providerLink{cmp.Or(issuer.Name, address.Host), link("/sign-in/provider", "issuer", issuer.URL, "next", view.Next)})
		}
	}
	return page{Title: "Sign in", Body: partial{"sign-in", view}}, nil
}

func signInWithToken(v *visit) (response, error) {
	token := identity.Secret(strings.TrimSpace(v.r.PostForm.Get("token")))
	if token == "" {
		return v.refuseSignIn(errs.BadValuef("Paste a token to sign in."))
	}
	session, err := v.metastore.SignIn(metastore.Request{Origin: v.Origin, Token: token})
	if err != nil {
		return v.refuseSignIn(err)
	}
	return v.welcome(session, v.field("next")), nil
}

func signInWithProvider(v *visit) (response, error) {
	address, flow, err := v.metastore.BeginSignIn(v.field("issuer"), v.BaseURL+root+"/callback")
	if err != nil {
		return v.refuseSignIn(err)
	}
	v.setCookie(flowCookie, flow, flowLifetime)
	v.setCookie(returnCookie, url.QueryEscape(ownPage(v.field("next"))), flowLifetime)
	return redirect{to: address}, nil
}

func returnFromProvider(v *visit) (response, error) {
	v.dropCookie(flowCookie, returnCookie)
	session, err := v.metastore.FinishSignIn(v.ctx, v.Origin, v.cookie(flowCookie), v.r.Form)
	if err != nil {
		return v.refuseSignIn(err)
	}
	next, _ := url.QueryUnescape(v.cookie(returnCookie)) // a damaged one leads home
	return v.welcome(session, next), nil
}

func (v *visit) refuseSignIn(err error) (response, error) {
	v.problem = v.report(err)
	return signInPage(v)
}

func (v *visit) welcome(session metastore.BrowserSession, next string) response {
	v.setCookie(sessionCookie, session.Cookie, max(time.Until(session.Expires)-expiryMargin, expiryMargin))
	if session.Issuer == "" {
		v.dropCookie(providerCookie)
	} else {
		v.setCookie(providerCookie, session.Issuer, metastore.BrowserSessionLifetime)
	}
	return redirect{to: ownPage(next)}
}

func signOut(v *visit) (response, error) {
	if err := v.Call.SignOut(v.ctx, v.cookie(sessionCookie)); err != nil {
		return nil, err
	}
	v.dropCookie(sessionCookie, providerCookie)
	return redirect{to: link("/sign-in"), notice: "You have signed out."}, nil
}
