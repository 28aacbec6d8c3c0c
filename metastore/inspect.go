package metastore

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"tarn/catalog/store"
)

// Check says why a replica with this key and storage root would not start on an existing metastore. It changes nothing.
func Check(ctx context.Context, config Config) error {
	_, err := inspect(ctx, config)
	return err
}

// inspect opens the catalog without becoming a replica.
func inspect(ctx context.Context, config Config) (*Metastore, error) {
	m := &Metastore{config: config, store: store.New(config.Pool, nil)}
	if err := errors.Join(m.openStores(ctx), m.openKeys(ctx)); err != nil {
		return nil, err
	}
	snapshot, err := m.store.Current()
	if err != nil {
		return nil, err
	}
	if snapshot.Root() == nil {
		return nil, errors.New("no server has finished starting on this database")
	}
	files, err := m.storeFor(ctx, nil, config.StorageRoot)
	if err == nil {
		_, err = m.checkRoot(ctx, files, snapshot)
	}
	return m, err
}

// Idle returns the catalog's version, and refuses while a replica runs.
func Idle(ctx context.Context, pool *pgxpool.Pool) (version int64, _ error) {
	var running int
	err := pool.QueryRow(ctx, `SELECT version, (SELECT count(*) FROM replicas WHERE lease_ends > now()) FROM catalog_head`).Scan(&version, &running)
	if err != nil {
		return 0, fmt.Errorf("this is not Tarn's database: %w", err)
	}
	if running > 0 {
		return 0, fmt.Errorf("%d replicas are running, or were killed moments ago: stop them first", running)
	}
	return version, nil
}
