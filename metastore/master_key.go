package metastore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"tarn/audit"
	"tarn/catalog"
	"tarn/internal/keyfile"
)

const (
	// The metastore's body has the fingerprint of its key under this property, and its retired keys as its sealed part.
	keyProperty    = "key_fingerprint"
	retiredPurpose = "retired keys"
)

// ErrWrongKey refuses a master key that is not the metastore's.
var ErrWrongKey = errors.New("the key is not this database's: pass the same --key-file to every replica, " +
	"and if tarn rotate-key was cut short, run it again")

// retiredKey is an earlier master key. It opens what it has encrypted for good.
type retiredKey struct {
	Secret []byte    `json:"secret"`
	At     time.Time `json:"at"`
	// Honored is until when the tokens and links that it has signed work.
	Honored time.Time `json:"honored"`
	// Signed is the digest of its part in the audit log.
	Signed string `json:"signed"`
	// Webhooks existed in its time. Their receivers hold secrets that come from the oldest key that lists them.
	Webhooks []catalog.ID `json:"webhooks,omitempty"`
}

func (r retiredKey) key() keyfile.Key { return keyfile.FromSecret(r.Secret) }

// openKeys reads the retired keys, newest first.
func (m *Metastore) openKeys(ctx context.Context) error {
	snapshot, err := m.store.Current()
	if err != nil || snapshot.Root() == nil {
		return err
	}
	body, err := m.checkKey(ctx, snapshot.Root())
	if err != nil || body.Sealed == nil {
		return err
	}
	plain, err := m.config.Key.Cipher(retiredPurpose).Open(nil, nil, body.Sealed, nil)
	if err != nil {
		return fmt.Errorf("decrypt the retired master keys: %w", err)
	}
	return json.Unmarshal(plain, &m.retired)
}

func (m *Metastore) checkKey(ctx context.Context, root *catalog.Object) (*catalog.Body, error) {
	body, err := m.body(ctx, root)
	if err == nil && body.Properties[keyProperty] != m.config.Key.Fingerprint() {
		return nil, ErrWrongKey
	}
	return body, err
}

// honoredKeys yields the keys that may have signed a token or link for a purpose.
func (m *Metastore) honoredKeys(purpose string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if !yield(m.config.Key.Derive(purpose)) {
			return
		}
		for _, old := range m.retired {
			if time.Now().Before(old.Honored) && !yield(old.key().Derive(purpose)) {
				return
			}
		}
	}
}

// keyOfWebhook is the master key that the webhook was created under.
func (m *Metastore) keyOfWebhook(id catalog.ID) keyfile.Key {
	for _, old := range slices.Backward(m.retired) {
		if slices.Contains(old.Webhooks, id) {
			return old.key()
		}
	}
	return m.config.Key
}

func (m *Metastore) newAuditLog(home audit.Folder) *audit.Log {
	var retired []audit.RetiredKey
	for _, old := range m.retired {
		retired = append(retired, audit.RetiredKey{Key: old.key(), At: old.At, Signed: old.Signed})
	}
	return audit.NewLog(m.config.Pool, m.config.Key, home, retired...)
}
