// Package postgres connects to Postgres, and runs a private one for those who bring none.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"tarn/internal/errs"
)

// Timeout bounds a round trip that a request waits for.
const Timeout = 10 * time.Second

const (
	minPoolSize = 16
	diskFull    = "53100"
)

// Connect opens a pool on a primary whose commits are durable.
func Connect(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("read the database URL: %w", err)
	}
	config.MaxConns = max(config.MaxConns, minPoolSize)
	config.ConnConfig.ConnectTimeout = Timeout
	// A standby's answer to the version check could be stale.
	config.ConnConfig.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary
	config.ConnConfig.RuntimeParams["application_name"] = "tarn"
	config.ConnConfig.RuntimeParams["client_encoding"] = "UTF8"
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		// The idle limit frees the version lock when the replica that holds it freezes.
		_, err := conn.Exec(ctx, `
			SET idle_in_transaction_session_timeout = '30s';
			SET default_transaction_isolation = 'read committed';
			SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`)
		return err
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := checkServer(ctx, pool); err != nil {
		pool.Close()
		return nil, fmt.Errorf("connect to Postgres: %w", err)
	}
	return pool, nil
}

// checkServer refuses a database that would seem to work, and then fail on some text or lose a setting or a lock.
func checkServer(ctx context.Context, pool *pgxpool.Pool) error {
	var version int
	var encoding string
	var backends [2]int
	for i := range backends {
		conn, err := pool.Acquire(ctx)
		if err != nil {
			return err
		}
		defer conn.Release() // so that the next is another connection
		err = conn.QueryRow(ctx, `SELECT pg_backend_pid(), current_setting('server_version_num')::int / 10000, current_setting('server_encoding')`,
			pgx.QueryExecModeSimpleProtocol).Scan(&backends[i], &version, &encoding)
		if err != nil {
			return err
		}
	}
	switch {
	case version < oldestMajor:
		return fmt.Errorf("it has version %d, and Tarn needs %d or later", version, oldestMajor)
	case encoding != "UTF8":
		return fmt.Errorf("the database has the encoding %s: create it with ENCODING 'UTF8'", encoding)
	case backends[0] == backends[1]:
		return errors.New("a pooler shares its sessions between connections: connect directly, or pool by session")
	}
	return nil
}

// Translate reports an unreachable or overloaded database as Unavailable. A statement that Postgres
// rejects on its merits stays what it is: a fault in Tarn.
func Translate(err error) error {
	if _, known := errors.AsType[*errs.Error](err); known || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if rejected, ok := errors.AsType[*pgconn.PgError](err); ok && rejected.Code == diskFull {
		return errs.New(errs.Unavailable, "DATABASE_UNAVAILABLE", "The disk of Tarn's database is full.").Because(err)
	}
	_, turnedAway := errors.AsType[*pgconn.ConnectError](err) // as after its password was changed
	// SQLSTATE classes: connection, transaction state, deadlock, resources, operator intervention, system.
	if rejected, ok := errors.AsType[*pgconn.PgError](err); ok && !turnedAway && !strings.Contains("08 25 40 53 57 58", rejected.Code[:2]) {
		return err
	}
	return errs.New(errs.Unavailable, "DATABASE_UNAVAILABLE", "Tarn cannot reach its database. Try again shortly.").Because(err)
}
