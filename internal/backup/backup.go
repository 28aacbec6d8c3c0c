// Package backup copies what a stopped server has stored into one folder, and back: its database, its master key and its local storage.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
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
	Pool    *pgxpool.Pool
	KeyFile string
	// StorageRoot is empty for one in an object store, which is not copied.
	StorageRoot string
}

// Write makes the folder dir, which only its owner can open. It calls idle before and after, so that the files do not
// move on without the database: that must return the catalog's version, or refuse while a replica runs.
func (s Server) Write(ctx context.Context, dir string, idle func(context.Context, *pgxpool.Pool) (int64, error)) error {
	before, err := idle(ctx, s.Pool)
	if err != nil {
		return err
	}
	if s.holds(dir) {
		return fmt.Errorf("%s is inside the storage root, which the backup copies", dir)
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	err = errors.Join(copyKey(s.KeyFile, filepath.Join(dir, keyFile)), s.run(ctx, "pg_dump", "--format=custom", "--file", filepath.Join(dir, dumpFile)))
	if err == nil && s.StorageRoot != "" {
		err = os.CopyFS(filepath.Join(dir, storageDir), os.DirFS(s.StorageRoot))
	}
	after, busy := idle(ctx, s.Pool)
	if err := errors.Join(err, busy); err != nil {
		return err
	}
	if after != before {
		return errors.New("a replica changed the catalog during the backup")
	}
	syscall.Sync()
	defer syscall.Sync()
	return os.WriteFile(filepath.Join(dir, completeTag), nil, 0o600)
}

func (s Server) holds(path string) bool {
	path, _ = filepath.Abs(path) // without a working folder, making it fails too
	root, _ := os.Stat(s.StorageRoot)
	for ; len(path) > 1; path = filepath.Dir(path) {
		if above, _ := os.Stat(path); os.SameFile(above, root) { // which is false for what is missing
			return true
		}
	}
	return false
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
	return postgres.RunTool(ctx, s.Pool.Config().ConnString(), program, args...)
}
