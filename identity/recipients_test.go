package identity

import (
	"net/netip"
	"testing"
	"time"

	"tarn/catalog"
)

func TestARecipientsTokenEndsAndIsBoundToItsAddresses(t *testing.T) {
	now := time.Now()
	token := catalog.RecipientToken{ID: catalog.NewID(), Expires: now}
	secret := Activate(&token)
	draft := new(catalog.Snapshot).Edit()
	draft.Put(&catalog.Securable{ID: catalog.NewID(), Kind: catalog.Recipient, Admission: catalog.Admission{
		Tokens: []catalog.RecipientToken{token}, Addresses: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")},
	}})
	before := now.Add(-time.Millisecond)
	for _, try := range []struct {
		secret   Secret
		address  string
		at       time.Time
		admitted bool
	}{
		{secret, "192.0.2.7", before, true},
		{secret, "::ffff:192.0.2.7", before, true},
		{secret, "192.0.2.7", now, false},
		{secret, "192.0.3.7", before, false},
		{secret, "", before, false},
		{Secret(token.ID), "192.0.2.7", before, false},
		{Secret(token.Hash), "192.0.2.7", before, false},
	} {
		if _, _, err := AdmitRecipient(draft.Snapshot, try.secret.RecipientKey(), try.address, try.at); (err == nil) != try.admitted {
			t.Errorf("%+v: %v", try, err)
		}
	}
}
