package identity

import (
	"crypto/rand"
	"time"

	"tarn/catalog"
	"tarn/internal/errs"
)

// Recipients' tokens open nothing but Delta Sharing, and their prefix says so.
const recipientPrefix = secretPrefix + "share_"

// Activate makes the secret of a recipient's token.
func Activate(token *catalog.RecipientToken) Secret {
	secret := Secret(recipientPrefix + rand.Text())
	token.Hash = secret.hash()
	return secret
}

// RecipientKey finds the recipient's token that has a secret.
func (s Secret) RecipientKey() string { return s.hash() }

// AdmitRecipient checks the token with the given id or key, and the address that it comes from. A refusal comes
// with the recipient too, if it is known, for the audit log.
func AdmitRecipient(snapshot *catalog.Snapshot, key, address string, now time.Time) (*catalog.Object, catalog.RecipientToken, error) {
	recipient, token := snapshot.RecipientToken(key)
	switch {
	case recipient == nil:
		return nil, token, unauthenticated("The request has no valid token of a recipient. It may have been revoked.")
	case !catalog.Live(token.Expires, now):
		return recipient, token, errExpired()
	case !recipient.Admission.Allows(address):
		return recipient, token, errs.Deniedf("The address %s is not on the recipient's allowlist.", address)
	}
	return recipient, token, nil
}
