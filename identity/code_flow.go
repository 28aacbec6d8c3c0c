package identity

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"tarn/internal/errs"
)

// CodeFlow is one browser's trip to a provider and back: the authorization code flow with PKCE.
type CodeFlow struct{ Issuer, RedirectURL, State, Verifier string }

func (ps *Providers) clientFor(flow CodeFlow) (*oauth2.Config, error) {
	at := slices.IndexFunc(ps.all, func(p *provider) bool { return p.URL == flow.Issuer && p.ClientID != "" })
	if at < 0 {
		return nil, unauthenticated("%.200q is not a provider that people can sign in with here.", flow.Issuer)
	}
	p := ps.all[at]
	if _, err := p.verifier(time.Now()); err != nil {
		return nil, errProviderDown(flow, err)
	}
	client := &oauth2.Config{ClientID: p.ClientID, Endpoint: p.keys.Load().endpoint, RedirectURL: flow.RedirectURL}
	client.Endpoint.AuthStyle = oauth2.AuthStyleInParams // a public client has no secret
	client.Scopes = slices.DeleteFunc(slices.Clone(p.Scopes), func(scope string) bool { return scope == oidc.ScopeOfflineAccess })
	if err := errors.Join(RequireTLS(client.Endpoint.AuthURL), RequireTLS(client.Endpoint.TokenURL)); err != nil {
		return nil, errProviderDown(flow, err)
	}
	return client, nil
}

func errProviderDown(flow CodeFlow, cause error) error {
	return errs.New(errs.Unavailable, "IDENTITY_PROVIDER_UNAVAILABLE", "%s could not be reached.", flow.Issuer).Because(cause)
}

// AuthorizationURL is where the browser signs in.
func (ps *Providers) AuthorizationURL(flow CodeFlow) (string, error) {
	client, err := ps.clientFor(flow)
	if err != nil {
		return "", err
	}
	return client.AuthCodeURL(flow.State, oauth2.S256ChallengeOption(flow.Verifier)), nil
}

// Redeem trades the code that the browser came back with for an ID token, which is yet to be verified.
func (ps *Providers) Redeem(ctx context.Context, flow CodeFlow, code string) (Secret, error) {
	client, err := ps.clientFor(flow)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, providerTimeout)
	defer cancel()
	granted, err := client.Exchange(ctx, code, oauth2.VerifierOption(flow.Verifier))
	if refusal, refused := errors.AsType[*oauth2.RetrieveError](err); refused {
		return "", unauthenticated("The identity provider refused: %.100s %.300s", refusal.ErrorCode, refusal.ErrorDescription)
	}
	if err != nil {
		return "", errProviderDown(flow, err)
	}
	token, _ := granted.Extra("id_token").(string)
	if !Secret(token).IsJWT() {
		return "", unauthenticated("The identity provider gave no ID token.")
	}
	return Secret(token), nil
}
