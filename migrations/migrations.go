// Package migrations owns Tarn's Postgres schema.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/golang-migrate/migrate/v4"
	pgxmigrate "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

//go:embed *.sql
var scripts embed.FS

const undefinedTable = "42P01"

var errTooNew = errors.New("the database was migrated by a newer Tarn: run that version, or restore a backup from before the upgrade")

// Pending counts the migrations that Apply would run. Fresh means that none has ever run.
func Pending(ctx context.Context, pool *pgxpool.Pool) (pending int, fresh bool, _ error) {
	all, err := scripts.ReadDir(".")
	if err != nil {
		return 0, false, err
	}
	var version int
	err = pool.QueryRow(ctx, `SELECT version FROM schema_migrations`).Scan(&version)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); errors.Is(err, pgx.ErrNoRows) || ok && refusal.Code == undefinedTable {
		return len(all), true, nil
	}
	if version > len(all) {
		err = errTooNew
	}
	return len(all) - version, false, err
}

// Apply brings the schema up to date. An advisory lock lets replicas call it together.
func Apply(pool *pgxpool.Pool) (err error) {
	source, err := iofs.New(scripts, ".")
	if err != nil {
		return err
	}
	database, err := pgxmigrate.WithInstance(stdlib.OpenDBFromPool(pool), &pgxmigrate.Config{})
	if err != nil {
		return fmt.Errorf("prepare migrations: %w", err)
	}
	migrator, err := migrate.NewWithInstance("iofs", source, "pgx", &atomicDriver{Driver: database})
	if err != nil {
		return err
	}
	defer func() {
		sourceErr, databaseErr := migrator.Close()
		err = errors.Join(err, sourceErr, databaseErr)
	}()
	switch err := migrator.Up(); {
	case errors.Is(err, fs.ErrNotExist):
		return errTooNew
	case err != nil && !errors.Is(err, migrate.ErrNoChange):
		return fmt.Errorf("migrate the database: %w", err)
	}
	return applyQueue(context.Background(), pool)
}
