package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"

	"github.com/jackc/pgx/v5/pgxpool"

	"tarn/internal/keyfile"
	"tarn/internal/postgres"
	"tarn/metastore"
	"tarn/migrations"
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
	if err := private.KeepPrograms(ctx); err != nil {
		slog.Warn("No copy of PostgreSQL's programs could be kept, so this data folder needs their major version installed", "error", err)
	}
	if pool, err = postgres.Connect(ctx, private.URL()); err != nil {
		return nil, nil, errors.Join(err, private.Close())
	}
	return pool, func() { pool.Close(); _ = private.Close() }, nil // which only closes its folder and log
}

// loadKey creates one only for a fresh database.
func (o *serveOptions) loadKey(ctx context.Context, pool *pgxpool.Pool) (keyfile.Key, error) {
	_, fresh, err := migrations.Pending(ctx, pool)
	if err != nil {
		return keyfile.Key{}, err
	}
	if fresh {
		return keyfile.Load(o.keyPath())
	}
	return o.readKey()
}

func (o *serveOptions) readKey() (keyfile.Key, error) {
	key, err := keyfile.Read(o.keyPath())
	if errors.Is(err, os.ErrNotExist) {
		err = fmt.Errorf("the master key %s is missing: pass the same --key-file as before, or put it back from a backup", o.keyPath())
	}
	return key, err
}

// whileStopped keeps a server from using the data folder during work.
func (o *serveOptions) whileStopped(ctx context.Context, work func(*pgxpool.Pool) error) error {
	lock, err := o.lockDataDir()
	if err != nil {
		return err
	}
	defer lock.Close()
	pool, closeDatabase, err := o.openDatabase(ctx)
	if err != nil {
		return err
	}
	defer closeDatabase()
	return work(pool)
}

// onStoppedMetastore is whileStopped for a server that has run before.
func (o *serveOptions) onStoppedMetastore(ctx context.Context, work func(metastore.Config) error) error {
	config, _, err := o.configure()
	if err != nil {
		return err
	}
	if config.Key, err = o.readKey(); err != nil {
		return err
	}
	return o.whileStopped(ctx, func(pool *pgxpool.Pool) error {
		config.Pool = pool
		return work(config)
	})
}
