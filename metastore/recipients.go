package metastore

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"tarn/audit"
	"tarn/catalog"
	"tarn/identity"
	"tarn/internal/errs"
)

const (
	recipientTokenLifetime = 90 * 24 * time.Hour
	maxRecipientTokens     = 20
	maxRecipientAddresses  = 1000

	// ActivationPath is followed by a link's code.
	ActivationPath = "/api/2.1/unity-catalog/public/data_sharing_activation/"
)

// RecipientTerms lists what to set about the way that a recipient gets in. Zero fields stay as they are.
type RecipientTerms struct {
	// Addresses are addresses and CIDR ranges. An empty list that is not nil allows all.
	Addresses []string
	// Expires is when the newest token ends.
	Expires time.Time
}

func (t RecipientTerms) audited(attempted action) action {
	if t.Addresses != nil {
		attempted.params = append(slices.Clip(attempted.params), "ip_access_list", strings.Join(t.Addresses, ","))
	}
	if !t.Expires.IsZero() {
		attempted.params = append(slices.Clip(attempted.params), "expiration_time", t.Expires.UTC().Format(time.RFC3339))
	}
	return attempted
}

func (t RecipientTerms) apply(e *edit, admission *catalog.Admission) error {
	e.audited[0] = t.audited(e.audited[0])
	if len(t.Addresses) > maxRecipientAddresses {
		return errs.Limitf("An allowlist may have at most %d entries.", maxRecipientAddresses)
	}
	if t.Addresses != nil {
		admission.Addresses = nil
	}
	for _, text := range t.Addresses {
		allowed, err := netip.ParsePrefix(text)
		if address, addressErr := netip.ParseAddr(text); addressErr == nil {
			allowed, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return errs.BadValuef("%.100q is neither an IP address nor a CIDR range.", text)
		}
		admission.Addresses = append(admission.Addresses, allowed.Masked())
	}
	if t.Expires.IsZero() {
		return nil
	}
	newest := len(admission.Tokens) - 1
	switch {
	case !catalog.Live(t.Expires, e.now) || t.Expires.Year() > 9999:
		return errs.BadValuef("The token's expiry must be in the future, and before the year 10000.")
	case newest < 0 || !catalog.Live(admission.Tokens[newest].Expires, e.now):
		return errs.BadValuef("The recipient's newest token has expired, and stays so. Rotate it.")
	}
	admission.Tokens = slices.Clone(admission.Tokens)
	admission.Tokens[newest].Expires = t.Expires.UTC()
	return nil
}

// addToken returns a new token, which is not activated yet, and forgets the expired ones.
func (e *edit) addToken(admission *catalog.Admission) (*catalog.RecipientToken, error) {
	tokens := slices.DeleteFunc(slices.Clone(admission.Tokens), func(token catalog.RecipientToken) bool { return !catalog.Live(token.Expires, e.now) })
	if len(tokens) >= maxRecipientTokens {
		return nil, errs.Limitf("A recipient may have at most %d tokens. Rotate its token to end them.", maxRecipientTokens)
	}
	stamp := e.stamp()
	admission.Tokens = append(tokens, catalog.RecipientToken{ID: catalog.NewID(), Created: stamp, Expires: stamp.At.Add(recipientTokenLifetime)})
	return &admission.Tokens[len(tokens)], nil
}

// CreateRecipient makes a recipient, with a token that its activation link gives out.
func (c *Call) CreateRecipient(name catalog.Name, body *catalog.Body, owner string, terms RecipientTerms) (Info, error) {
	attempted := objectAction("create", catalog.Recipient, name, "owner", owner)
	return c.create(attempted, catalog.Recipient, name, body, func(e *edit, created *catalog.Object) error {
		_, err := e.addToken(&created.Admission)
		if err := cmp.Or(err, e.transfer(created, owner), terms.apply(e, &created.Admission)); err != nil {
			return err
		}
		e.draft.PutWithBody(created.Securable, body)
		return nil
	})
}

// AlterRecipient is [Call.Alter] that also changes the way that the recipient gets in.
func (c *Call) AlterRecipient(ctx context.Context, name catalog.Name, alteration Alteration, terms RecipientTerms) (Info, error) {
	alteration.amend = func(_ context.Context, e *edit, recipient *catalog.Object, _ *catalog.Body) error {
		return terms.apply(e, &recipient.Admission)
	}
	return c.Alter(ctx, catalog.Recipient, name, alteration)
}

// RotateRecipientToken makes a new activation link, and ends the earlier ones. Tokens that are in use end after
// grace, if they would last longer.
func (c *Call) RotateRecipientToken(ctx context.Context, name catalog.Name, grace time.Duration) (Info, error) {
	return c.Alter(ctx, catalog.Recipient, name, Alteration{amend: func(_ context.Context, e *edit, recipient *catalog.Object, _ *catalog.Body) error {
		e.audited[0] = action{catalogService, "rotateRecipientToken", []string{"full_name_arg", name.String(), "grace", grace.String()}}
		if grace < 0 {
			return errs.BadValuef("The time that is left to the earlier tokens cannot be negative.")
		}
		var kept []catalog.RecipientToken
		for _, token := range recipient.Admission.Tokens {
			if token.Expires = earliest(token.Expires, e.stamp().At.Add(grace)); token.Hash != "" {
				kept = append(kept, token)
			}
		}
		recipient.Admission.Tokens = kept
		_, err := e.addToken(&recipient.Admission)
		return err
	}})
}

// earliest skips the times that are zero, which stand for never.
func earliest(times ...time.Time) (first time.Time) {
	for _, moment := range times {
		if first.IsZero() || !moment.IsZero() && moment.Before(first) {
			first = moment
		}
	}
	return first
}

// RecipientProfile is a token, as a recipient gets it.
type RecipientProfile struct {
	Secret  identity.Secret
	Expires time.Time
}

// IssueRecipientToken gives a recipient one more token, without an activation link. Zero is the usual expiry.
func (c *Call) IssueRecipientToken(name catalog.Name, expires time.Time) (profile RecipientProfile, _ error) {
	err := c.change(action{catalogService, "issueRecipientToken", []string{"full_name_arg", name.String()}}, func(_ context.Context, e *edit) error {
		recipient, err := e.findChangeable(catalog.Recipient, name)
		if err != nil {
			return err
		}
		edited := recipient.Clone()
		token, err := e.addToken(&edited.Admission)
		if err != nil {
			return err
		}
		profile = RecipientProfile{identity.Activate(token), cmp.Or(expires, token.Expires)}
		if err = (RecipientTerms{Expires: profile.Expires}).apply(e, &edited.Admission); err == nil {
			e.draft.Put(edited)
		}
		return err
	})
	return profile, err
}

const activationPurpose = "activation links"

// activationCode is never stored, so the database alone gives nobody a token.
func activationCode(key []byte, token catalog.ID) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(token))
	return fmt.Sprintf("%s_%s", token, hex.EncodeToString(mac.Sum(nil)[:16]))
}

// ActivationLink is empty for a token that has been fetched or has expired, and for all but the recipient's managers.
// It is only a path if the request did not come over HTTP.
func (c *Call) ActivationLink(recipient Info, token catalog.RecipientToken) string {
	if token.Hash != "" || !catalog.Live(token.Expires, c.now) || !c.subject.Manages(recipient.Object) {
		return ""
	}
	return c.request.BaseURL + ActivationPath + activationCode(c.m.config.Key.Derive(activationPurpose), token.ID)
}

// pendingToken returns the token of an activation link that still works.
func (m *Metastore) pendingToken(snapshot *catalog.Snapshot, code, address string) (*catalog.Object, catalog.ID, error) {
	gone := errs.New(errs.NotFound, "ACTIVATION_LINK_NOT_FOUND", "This activation link does not exist, has been used, or has expired. Ask for a new one.")
	id, _, _ := strings.Cut(code, "_")
	signed := func(key []byte) bool { return hmac.Equal([]byte(code), []byte(activationCode(key, catalog.ID(id)))) }
	if !slices.ContainsFunc(slices.Collect(m.honoredKeys(activationPurpose)), signed) {
		return nil, "", gone
	}
	recipient, token, err := identity.AdmitRecipient(snapshot, id, address, time.Now())
	if errs.Is(err, errs.Unauthenticated) || token.Hash != "" {
		err = gone
	}
	return recipient, token.ID, err
}

// CheckActivation refuses an activation link that no longer works.
func (m *Metastore) CheckActivation(origin audit.Origin, code string) error {
	c, err := m.enterByLink(origin, code)
	if err != nil {
		return err
	}
	return c.Run(func() error { return c.note(action{service: catalogService, name: "getActivationUrlInfo"}, nil) })
}

func (m *Metastore) enterByLink(origin audit.Origin, code string) (*Call, error) {
	snapshot, err := m.store.Current()
	if err != nil {
		return nil, err
	}
	recipient, _, err := m.pendingToken(snapshot, code, origin.SourceIP)
	request := Request{Origin: origin, newcomer: standIn(recipient)}
	if err != nil {
		return nil, m.turnAway(request, request.newcomer, err)
	}
	return &Call{view: viewFor(snapshot, request.newcomer, time.Now()), m: m, request: request}, nil
}

// Activate gives out the token of an activation link, once.
func (m *Metastore) Activate(origin audit.Origin, code string) (profile RecipientProfile, _ error) {
	c, err := m.enterByLink(origin, code)
	if err != nil {
		return profile, err
	}
	err = c.Run(func() error {
		return c.change(action{service: catalogService, name: "retrieveRecipientToken"}, func(_ context.Context, e *edit) error {
			recipient, id, err := m.pendingToken(e.snapshot, code, origin.SourceIP)
			if err != nil {
				return err
			}
			edited := recipient.Clone()
			edited.Admission.Tokens = slices.Clone(edited.Admission.Tokens)
			token := &edited.Admission.Tokens[slices.IndexFunc(edited.Admission.Tokens, func(t catalog.RecipientToken) bool { return t.ID == id })]
			profile = RecipientProfile{identity.Activate(token), token.Expires}
			e.audited[0].params = []string{"recipient_name", recipient.Name, "token_id", string(id)}
			e.draft.Put(edited)
			return nil
		})
	})
	return profile, err
}
