package metastore

import (
	"context"
	"crypto/cipher"
	"fmt"
	"time"

	"github.com/maypok86/otter/v2"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/internal/memo"
	"tarn/storage"
	"tarn/storage/remote"
)

const (
	cachedClients  = 1000
	secretsPurpose = "storage credentials"
)

// StorageConfig says which storage this replica may open.
type StorageConfig struct {
	// AllowedPaths are the local folders that are open to external locations.
	AllowedPaths []storage.Location
	// Private is what no external location may overlap: the data folder and the key file.
	Private []storage.Location
	// RootCredential opens a storage root that is not on this machine.
	RootCredential remote.Credential
	// CredentialLifetime is how long a vended credential lasts, unless the access behind it ends sooner.
	CredentialLifetime time.Duration
	// MaterializationSpace bounds, in bytes, the files that are made for outside readers.
	MaterializationSpace int64
}

type stores struct {
	// root is nil for a local storage root.
	root *remote.Client
	// clients is keyed by a credential's revision, so a change binds the next request.
	clients memo.Cache[catalog.ID, *remote.Client]
	secrets cipher.AEAD
}

func (m *Metastore) openStores(ctx context.Context) (err error) {
	m.stores.clients = otter.Must(&otter.Options[catalog.ID, *remote.Client]{MaximumSize: cachedClients})
	if m.stores.secrets = m.config.Key.Cipher(secretsPurpose); m.config.StorageRoot.Scheme() == "file" {
		return nil
	}
	if m.stores.root, err = remote.Connect(ctx, m.config.Storage.RootCredential); err != nil {
		return fmt.Errorf("open the storage root: %w: %w", err, errs.From(err).Cause)
	}
	return nil
}

// plainStore opens the store that holds a location, with the credential of the external location around it.
// A nil snapshot will do for the storage root. It authorizes nothing.
func (m *Metastore) plainStore(ctx context.Context, snapshot *catalog.Snapshot, location storage.Location) (storage.Store, error) {
	if location.Scheme() != "file" {
		client, err := m.clientFor(ctx, snapshot, location)
		if err != nil {
			return nil, err
		}
		return client, nil
	}
	if m.config.StorageRoot.Contains(location) {
		return storage.Local{Base: m.config.StorageRoot}, nil
	}
	// The outermost folder leaves the fewest segments unchecked for links.
	var base storage.Location
	for _, allowed := range m.config.Storage.AllowedPaths {
		if allowed.Contains(location) && !base.Contains(allowed) {
			base = allowed
		}
	}
	if base.IsZero() || overlapsPath(m.config.Storage.Private, location) {
		return nil, errs.Invalidf("PATH_NOT_ALLOWED", "The files are not inside a folder that this server opens with --allow-path.")
	}
	holder := snapshot.Covering(catalog.AsManaged, location)
	return storage.Local{Base: base, Shared: holder == nil || holder.External}, nil
}

// clientFor is [Metastore.storeFor] for a location that is not on this machine.
func (m *Metastore) clientFor(ctx context.Context, snapshot *catalog.Snapshot, location storage.Location) (*remote.Client, error) {
	if m.config.StorageRoot.Contains(location) {
		return m.stores.root, nil
	}
	var record *catalog.Object
	if around := snapshot.Covering(catalog.AsLocation, location); around != nil {
		record = snapshot.Object(around.Credential)
	}
	if record == nil {
		return nil, errs.Invalidf("NO_PARENT_EXTERNAL_LOCATION_FOR_PATH", "No external location with a storage credential covers the files.")
	}
	if client, ok := m.stores.clients.GetIfPresent(record.Revision); ok {
		return client, nil
	}
	body, err := m.body(ctx, record)
	if err != nil {
		return nil, err
	}
	credential, err := m.stores.unseal(record.ID, body)
	if err != nil {
		return nil, err
	}
	client, err := remote.Connect(ctx, credential)
	if err == nil {
		client, _ = m.stores.clients.SetIfAbsent(record.Revision, client)
	}
	return client, err
}
