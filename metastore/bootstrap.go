package metastore

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"tarn/audit"
	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/identity"
	"tarn/storage"
)

const (
	adminName   = "admin"
	builtinName = "System user"
)

// bootstrap creates whatever the catalog lacks of its built-in parts, and checks that this replica has
// the storage root and key that the others have.
func (m *Metastore) bootstrap(ctx context.Context) error {
	files, err := m.storeFor(ctx, nil, m.config.StorageRoot)
	if err != nil {
		return err
	}
	return m.store.Commit(func(_ context.Context, batch *store.Batch) error {
		draft := batch.Edit()
		stamp := catalog.Stamp{At: time.Now().UTC().Truncate(time.Millisecond), By: builtinName}
		first := draft.Root() == nil
		var err error
		if first {
			err = m.createMetastore(ctx, files, draft, stamp)
		} else {
			err = m.checkSharedSettings(ctx, files, draft.Snapshot)
		}
		if err != nil {
			return err
		}
		addSystemCatalog(draft, stamp)
		events := []audit.Event{{Principal: builtinName, Service: catalogService, Action: "startServer", Status: http.StatusOK}}
		if first || m.config.NewAdminToken {
			if err := m.issueAdminToken(draft, stamp); err != nil {
				return err
			}
			events = append(events, principalAction("generateToken", adminName).event(audit.Origin{}, builtinName, nil))
		}
		batch.Accept(draft)
		return m.changeLog.Append(ctx, batch.Tx, events)
	})
}

func (m *Metastore) createMetastore(ctx context.Context, files storage.Store, draft *catalog.Draft, stamp catalog.Stamp) error {
	for id, name := range map[catalog.ID]string{catalog.AccountUsers: "account users", catalog.MetastoreAdmins: "metastore admins"} {
		draft.Put(&catalog.Principal{ID: id, Kind: catalog.Group, Name: name, Created: stamp})
	}
	root := &catalog.Securable{
		ID: catalog.NewID(), Kind: catalog.Metastore, Owner: catalog.MetastoreAdmins, Created: stamp, Updated: stamp,
	}
	draft.PutWithBody(root, &catalog.Body{Properties: map[string]string{keyProperty: m.config.Key.Fingerprint()}})
	return m.markRoot(ctx, files, root.ID)
}

func (m *Metastore) checkSharedSettings(ctx context.Context, files storage.Store, snapshot *catalog.Snapshot) error {
	if _, err := m.checkKey(ctx, snapshot.Root()); err != nil {
		return err
	}
	moved, err := m.checkRoot(ctx, files, snapshot)
	if err == nil && moved {
		err = m.markRoot(ctx, files, snapshot.Root().ID)
	}
	return err
}

func (m *Metastore) issueAdminToken(draft *catalog.Draft, stamp catalog.Stamp) error {
	admin := draft.PrincipalNamed(adminName)
	if admin == nil {
		admin = &catalog.Principal{ID: catalog.NewID(), Kind: catalog.User, Name: adminName, Created: stamp}
	}
	if admin.Kind == catalog.Group {
		return fmt.Errorf("the name %s belongs to a group", adminName)
	}
	// Whoever had the name must not keep a way in, now that it is an admin's.
	if admin.Enrolled {
		return fmt.Errorf("the name %s belongs to a user whom a login created", adminName)
	}
	admin = admin.Clone()
	admin.Disabled = false
	if err := identity.AddMember(draft, draft.Principal(catalog.MetastoreAdmins), admin, time.Time{}, stamp.At); err != nil {
		return err
	}
	token, secret := identity.NewToken(admin.ID, stamp, time.Time{})
	token.Comment = "Written to the data folder"
	draft.Put(token)
	return m.config.SaveAdminToken(secret)
}
