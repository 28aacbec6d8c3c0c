package databases

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"syscall"
)

// Owner may log in to a [DurablePostgres] with [Password], and do anything.
const Owner = "owner"

// DurablePostgres starts a server that syncs its commits and counts its statements, for catalogs to keep their state in.
func DurablePostgres(ctx context.Context) (*Server, error) {
	s, programs, err := prepare(ctx)
	if err != nil {
		return nil, err
	}
	s.stop, s.command = syscall.SIGQUIT, []string{filepath.Join(programs, "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", s.Port, "-k", s.dir,
		"-c", "shared_buffers=1GB", "-c", "max_wal_size=8GB", "-c", "checkpoint_timeout=1h", "-c", "max_connections=200",
		"-c", "shared_preload_libraries=pg_stat_statements"}
	return s, s.begin(ctx, "pgx", fmt.Sprintf("host=%s port=%s user=admin dbname=postgres", s.dir, s.Port),
		[]string{filepath.Join(programs, "initdb"), "-D", "data", "--no-sync", "--username=admin", "--auth-local=trust", "--auth-host=scram-sha-256",
			"--encoding=UTF8", "--locale=C"},
		`CREATE USER `+Owner+` SUPERUSER PASSWORD $$`+Password+`$$; CREATE EXTENSION pg_stat_statements`)
}

// NewDatabase creates a database in a [DurablePostgres], and returns the URL at which [Owner] reaches it.
func (s *Server) NewDatabase(ctx context.Context, name string) (string, error) {
	_, err := s.Admin.ExecContext(ctx, `CREATE DATABASE `+name)
	address := url.URL{Scheme: "postgres", User: url.UserPassword(Owner, Password), Host: "127.0.0.1:" + s.Port, Path: name, RawQuery: "sslmode=disable"}
	return address.String(), err
}
