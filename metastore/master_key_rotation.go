package metastore

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"

	"tarn/audit"
	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/federation"
	"tarn/internal/keyfile"
)

// KeyGrace is how long the tokens and links of a replaced key work. Only activation links would last longer.
const KeyGrace = max(bookmarkLifetime, BrowserSessionLifetime)

// RotateKey replaces the master key of a metastore whose replicas have stopped, in one transaction. If the old key has
// leaked, the tokens and links of all earlier keys end at once.
func RotateKey(ctx context.Context, config Config, key keyfile.Key, leaked bool) error {
	version, err := Idle(ctx, config.Pool)
	if err != nil {
		return err
	}
	old, err := inspect(ctx, config)
	if err != nil {
		return err
	}
	oldLog, now := old.newAuditLog(audit.Folder{}), time.Now().UTC()
	retiring := retiredKey{Secret: config.Key.Secret(), At: now, Honored: now.Add(KeyGrace)}
	if retiring.Signed, err = oldLog.Conclude(ctx); err != nil {
		return err
	}
	return old.store.Commit(func(ctx context.Context, batch *store.Batch) error {
		if latest, err := Idle(ctx, config.Pool); err != nil || latest != version {
			return errors.Join(errors.New("a replica has started meanwhile"), err)
		}
		draft := batch.Edit()
		for webhook := range draft.Webhooks() {
			retiring.Webhooks = append(retiring.Webhooks, webhook.ID)
		}
		retired := append([]retiredKey{retiring}, old.retired...)
		for i := 0; leaked && i < len(retired); i++ {
			retired[i].Honored = time.Time{}
		}
		log := audit.NewLog(config.Pool, key, audit.Folder{})
		if err := errors.Join(old.resealSecrets(ctx, draft, key), old.putKeys(ctx, draft, key, retired), oldLog.HandOver(ctx, batch.Tx, log)); err != nil {
			return err
		}
		batch.Accept(draft)
		batch.EndEra()
		rotation := action{catalogService, "rotateMasterKey", []string{
			"old_public_key", oldLog.PublicKey(), "new_public_key", log.PublicKey(), "leaked", strconv.FormatBool(leaked),
		}}
		return log.NewStream().Append(ctx, batch.Tx, []audit.Event{rotation.event(audit.Origin{}, builtinName, nil)})
	})
}

func (m *Metastore) putKeys(ctx context.Context, draft *catalog.Draft, key keyfile.Key, retired []retiredKey) error {
	body, err := m.body(ctx, draft.Root())
	if err != nil {
		return err
	}
	plain, err := json.Marshal(retired)
	next := *body
	next.Properties = merged(body.Properties, map[string]string{keyProperty: key.Fingerprint()}, nil)
	next.Sealed = key.Cipher(retiredPurpose).Seal(nil, nil, plain, nil)
	draft.PutWithBody(draft.Root().Clone(), &next)
	return err
}

// resealSecrets encrypts those of storage credentials and connections under key.
func (m *Metastore) resealSecrets(ctx context.Context, draft *catalog.Draft, key keyfile.Key) error {
	var holders []*catalog.Object
	for securable := range catalog.All[*catalog.Securable](draft.Snapshot) {
		if slices.Contains([]catalog.Kind{catalog.StorageCredential, catalog.Connection}, securable.Kind) {
			holders = append(holders, &catalog.Object{Securable: securable})
		}
	}
	bodies, err := m.bodies(ctx, holders...)
	if err != nil {
		return err
	}
	for i, holder := range holders {
		boundTo, err := secretBinding(holder, bodies[i])
		if err != nil {
			return err
		}
		plain, err := m.stores.secrets.Open(nil, nil, bodies[i].Sealed, boundTo)
		if err != nil {
			return errors.Join(errors.New("the secret of "+holder.Name+" is damaged: drop it, or restore it from a backup"), err)
		}
		next := *bodies[i]
		next.Sealed = key.Cipher(secretsPurpose).Seal(nil, nil, plain, boundTo)
		draft.PutWithBody(holder.Clone(), &next)
	}
	return nil
}

func secretBinding(holder *catalog.Object, body *catalog.Body) ([]byte, error) {
	if holder.Kind == catalog.Connection {
		return connectionSeal(holder.ID, federation.Connection{Type: holder.Format, Options: body.Options}), nil
	}
	credential, err := Settings(body)
	return sealedFor(holder.ID, credential), err
}
