// Package backup copies what a stopped server has stored into one folder, and back: its database, its master key and its local storage.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/jackc/pgx/v5/pgxpool"

	"tarn/internal/postgres"
)

const (
	dumpFile    = "database.dump"
	keyFile     = "master.key"
	storageDir  = "storage"
	completeTag = "COMPLETE"
)

// Server is where a server keeps things.
type Server struct {
	Pool                 *pgxpool.Pool
	DatabaseURL, KeyFile string
	// StorageRoot is empty for one in an object store, which is not copied.
	StorageRoot string
}

// Write makes the folder dir, which only its owner can open.
func (s Server) Write(ctx context.Context, dir string) error {
	if err := s.requireStopped(ctx); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	before, err := s.head(ctx)
	if err == nil {
		err = errors.Join(copyKey(s.KeyFile, filepath.Join(dir, keyFile)), s.run(ctx, "pg_dump", "--format=custom", "--file", filepath.Join(dir, dumpFile)))
	}
	if _, statErr := os.Stat(s.StorageRoot); err == nil && s.StorageRoot != "" && !errors.Is(statErr, fs.ErrNotExist) {
		err = os.CopyFS(filepath.Join(dir, storageDir), os.DirFS(s.StorageRoot))
	}
	after, headErr := s.head(ctx)
	if err := errors.Join(err, headErr, s.requireStopped(ctx)); err != nil {
		return err
	}
	if after != before {
		return errors.New("a replica changed the catalog during the backup")
	}
	syscall.Sync()
	defer syscall.Sync()
	return os.WriteFile(filepath.Join(dir, completeTag), nil, 0o600)
}

func (s Server) head(ctx context.Context) (head string, err error) {
	err = s.Pool.QueryRow(ctx, `SELECT catalog_head::text FROM catalog_head`).Scan(&head)
	return head, err
}

// requireStopped keeps the files from moving on without the database.
func (s Server) requireStopped(ctx context.Context) error {
	var running int
	if err := s.Pool.QueryRow(ctx, `SELECT count(*) FROM replicas WHERE lease_ends > now()`).Scan(&running); err != nil {
		return fmt.Errorf("this is not Tarn's database: %w", err)
	}
	if running > 0 {
		return fmt.Errorf("%d replicas are running, or were killed moments ago: stop them first", running)
	}
	return nil
}

// Check refuses a folder that is not a whole backup.
func Check(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, completeTag)); err != nil {
		return fmt.Errorf("%s is not a backup, or one that was cut short: %w", dir, err)
	}
	return nil
}

// Restore fills a server that has stored nothing. It overwrites nothing. The database comes last and at once, so
// that no server starts on half of it.
func (s Server) Restore(ctx context.Context, dir string) error {
	var tables int
	if err := s.Pool.QueryRow(ctx, `SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()`).Scan(&tables); err != nil {
		return err
	}
	_, absent := os.Stat(filepath.Join(dir, storageDir))
	switch files, _ := os.ReadDir(s.StorageRoot); { // a folder that is missing is empty
	case tables > 0:
		return errors.New("the database is not empty: restore into a new data folder or database")
	case absent == nil && s.StorageRoot == "":
		return errors.New("the backup has local storage, and --storage-root is an object store")
	case len(files) > 0:
		return fmt.Errorf("the storage root %s is not empty", s.StorageRoot)
	}
	if err := copyKey(filepath.Join(dir, keyFile), s.KeyFile); err != nil {
		return err
	}
	if absent == nil {
		if err := errors.Join(os.MkdirAll(s.StorageRoot, 0o700), os.CopyFS(s.StorageRoot, os.DirFS(filepath.Join(dir, storageDir)))); err != nil {
			return err
		}
	}
	syscall.Sync()
	return s.run(ctx, "pg_restore", "--single-transaction", "--no-owner", "--no-privileges", filepath.Join(dir, dumpFile))
}

func copyKey(from, to string) error {
	key, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	switch present, err := os.ReadFile(to); {
	case errors.Is(err, fs.ErrNotExist):
		return os.WriteFile(to, key, 0o600)
	case err == nil && string(present) != string(key):
		return fmt.Errorf("%s holds another key than the backup", to)
	default:
		return err
	}
}

func (s Server) run(ctx context.Context, program string, args ...string) error {
	programs, _, err := postgres.Programs(ctx)
	if err != nil {
		return err
	}
	target := s.DatabaseURL
	if parsed, err := url.Parse(target); err == nil && parsed.User != nil { // others can read a command line
		parsed.User = url.User(parsed.User.Username())
		target = parsed.String()
	}
	cmd := exec.CommandContext(ctx, filepath.Join(programs, program), append([]string{"--no-password", "--dbname", target}, args...)...)
	cmd.Env = append(os.Environ(), "PGPASSWORD="+s.Pool.Config().ConnConfig.Password)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, output)
	}
	return nil
}
