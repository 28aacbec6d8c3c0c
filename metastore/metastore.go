// Package metastore is the one door: every operation on the catalog, for every protocol.
//
// [Metastore.Enter] checks the catalog's version and authenticates, and gives a [Call]. Operations are
// methods of the call; each authorizes, validates, changes and audits, in that order. They run inside
// [Call.Run], which returns only when their audit records are durable.
//
// Reads use the call's snapshot. Changes queue for the batch writer, which authenticates, authorizes and
// validates each one again under the version lock, and commits it with its audit records.
package metastore

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"tarn/audit"
	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/format/iceberg/planning"
	"tarn/identity"
	"tarn/internal/batch"
	"tarn/internal/keyfile"
	"tarn/internal/load"
	"tarn/internal/memo"
	"tarn/storage"
)

// Config is what all replicas of a metastore share, and where this one puts a new admin token.
type Config struct {
	Pool        *pgxpool.Pool
	StorageRoot storage.Location
	Key         keyfile.Key
	// SaveAdminToken keeps the token of the user admin. It is called at the first start, before that commits.
	SaveAdminToken func(identity.Secret) error
	// NewAdminToken issues another such token, for an operator who is locked out.
	NewAdminToken bool
	// OnOutdated, unless it is nil, is told when this replica can no longer serve, and must be started again.
	OnOutdated func(error)
	// UndropWindow is how long a dropped table can be restored. Zero means the default.
	UndropWindow time.Duration
	// HistoryRetention is how long a statement stays in the query history. Zero means the default.
	HistoryRetention time.Duration

	Storage  StorageConfig
	Identity IdentityConfig
	Audit    AuditConfig
	Load     load.Limits
	Scans    ScanConfig
	Upkeep   UpkeepConfig
}

// Metastore is one replica's door.
type Metastore struct {
	config  Config
	retired []retiredKey
	store   *store.Store
	log     *audit.Log
	changes *batch.Queue[*pendingChange, struct{}]
	// changeLog is the batch writer's own audit stream.
	changeLog *audit.Stream
	// statementWrites is the group commit of SQL statements.
	statementWrites *batch.Queue[statementWrite, struct{}]

	stores        stores
	authenticator authenticator
	threshold     threshold
	guardrails    guardrails
	scans         scans
	sources       sources
	background    background
	icebergStates *icebergStates
	uniforms      uniforms
	plannedTasks  memo.Cache[catalog.ID, []planning.Task]
	pins          pins
	replica       replica
	compact       Compactor
}

// Open returns the metastore in a migrated database, and creates it at first use.
func Open(ctx context.Context, config Config) (*Metastore, error) {
	m := &Metastore{config: config, store: store.New(config.Pool, config.OnOutdated)}
	m.changes = batch.NewQueue(maxBatch, m.commitBatch)
	for _, step := range []func(context.Context) error{
		m.openKeys, m.openStores, m.openAudit, m.openThreshold, m.openAuthenticator, m.openScans, m.openSources, m.openIceberg, m.openStatements,
		m.bootstrap, m.publishAll, m.joinReplicas, m.startBackground,
	} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// Ready returns nil if the metastore can serve.
func (m *Metastore) Ready() error {
	_, err := m.store.Current()
	return err
}
