package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/jackc/pgx/v5/pgxpool"

	"tarn/internal/postgres"
)

func (o *serveOptions) keyPath() string {
	return cmp.Or(o.keyFile, filepath.Join(o.dataDir, "master.key"))
}

func (o *serveOptions) privateDatabase() string { return filepath.Join(o.dataDir, "postgres") }

// lockDataDir also makes its path absolute.
func (o *serveOptions) lockDataDir() (lock *os.File, err error) {
	if o.dataDir, err = filepath.Abs(o.dataDir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(o.dataDir, 0o700); err != nil {
		return nil, err
	}
	if lock, err = os.OpenFile(filepath.Join(o.dataDir, "tarn.lock"), os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("another Tarn is using %s: %w", o.dataDir, err), lock.Close())
	}
	return lock, nil
}

// openDatabase starts the private one if no other is named.
func (o *serveOptions) openDatabase(ctx context.Context) (pool *pgxpool.Pool, closeAll func(), err error) {
	if o.databaseURL != "" {
		pool, err = postgres.Connect(ctx, o.databaseURL)
		return pool, pool.Close, err
	}
	private, err := postgres.StartPrivate(ctx, o.privateDatabase())
	if err != nil {
		return nil, nil, err
	}
	if pool, err = postgres.Connect(ctx, private.URL()); err != nil {
		return nil, nil, errors.Join(err, private.Close())
	}
	return pool, func() { pool.Close(); _ = private.Close() }, nil // which only closes its folder and log
}
