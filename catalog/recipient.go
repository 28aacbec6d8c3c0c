package catalog

import (
	"net/netip"
	"slices"
	"time"
)

// Admission is how a recipient gets in.
type Admission struct {
	Tokens []RecipientToken `json:"tokens,omitempty"`
	// Addresses, if there are any, are the only ones that it may come from.
	Addresses []netip.Prefix `json:"addresses,omitempty"`
}

// RecipientToken lets its bearer read what is shared with a recipient.
type RecipientToken struct {
	ID ID `json:"id"`
	// Hash is that of the secret. It is empty until the activation link is used, which makes the secret.
	Hash    string    `json:"hash,omitempty"`
	Created Stamp     `json:"created"`
	Expires time.Time `json:"expires"`
}

// Allows reports whether a request may come from an address.
func (a Admission) Allows(address string) bool {
	parsed, _ := netip.ParseAddr(address) // the zero address is in no range
	parsed = parsed.Unmap().WithZone("")
	return len(a.Addresses) == 0 || slices.ContainsFunc(a.Addresses, func(allowed netip.Prefix) bool { return allowed.Contains(parsed) })
}

func (a Admission) keys() (keys []string) {
	for _, token := range a.Tokens {
		if keys = append(keys, key("recipient token", string(token.ID))); token.Hash != "" {
			keys = append(keys, key("recipient token", token.Hash))
		}
	}
	return keys
}

// RecipientToken returns the token with the given id or hash, and its recipient, which is nil if there is none.
func (s *Snapshot) RecipientToken(idOrHash string) (*Object, RecipientToken) {
	if recipient := byKey[*Securable](s, key("recipient token", idOrHash)); recipient != nil {
		for _, token := range recipient.Admission.Tokens {
			if string(token.ID) == idOrHash || token.Hash == idOrHash {
				return &Object{recipient, s.Root()}, token
			}
		}
	}
	return nil, RecipientToken{}
}
