package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Plan says how the private cluster in a folder will run.
type Plan struct {
	// Programs is the folder of those that run it, and Major their version.
	Programs string
	Major    int
	// Stored is the cluster's version, or zero if there is none yet. If it is another, the cluster is upgraded first.
	Stored int
}

// PlanFor keeps a cluster on its major version for as long as that is installed.
func PlanFor(ctx context.Context, dir string) (plan Plan, err error) {
	if version, err := os.ReadFile(filepath.Join(dir, dataFolder, "PG_VERSION")); !errors.Is(err, os.ErrNotExist) {
		var parseErr error
		if plan.Stored, parseErr = strconv.Atoi(strings.TrimSpace(string(version))); err != nil || parseErr != nil {
			return plan, fmt.Errorf("read the version of the database in %s: %w", dir, errors.Join(err, parseErr))
		}
	}
	plan.Programs, plan.Major, err = findPrograms(ctx, plan.Stored)
	if plan.Stored == 0 || plan.Stored == plan.Major {
		return plan, err
	}
	if _, err := os.Stat(keptPrograms(dir, plan.Stored)); err != nil || plan.Major < plan.Stored {
		return plan, fmt.Errorf("this data folder needs PostgreSQL %d: install it (apt-get install postgresql-%[1]d)", plan.Stored)
	}
	return plan, nil
}

// upgrade copies the cluster into one of a newer major version. The two change places in one step, so
// that an upgrade that is cut short leaves the old one, and starts again.
func (p *Private) upgrade(ctx context.Context) error {
	dir, former := p.dir.Name(), p.plan.Stored
	slog.Info("Upgrading the private database, since its PostgreSQL is no longer installed", "from", former, "to", p.plan.Major)
	old, discard, err := p.onKeptPrograms(ctx)
	if err != nil {
		return err
	}
	defer discard()
	dump := dir + ".dump"
	defer os.Remove(dump)
	if err := old.runTool(ctx, "pg_dump", "--format=custom", "--compress=1", "--file", dump); err != nil {
		return err
	}
	draft, err := p.newCluster(ctx)
	if err != nil {
		return err
	}
	if err := draft.runTool(ctx, "pg_restore", "--single-transaction", dump); err != nil {
		return err
	}
	drafted, kept := filepath.Join(dir, draft.data), filepath.Join(dir, fmt.Sprintf("%s.%d", dataFolder, former))
	if err := unix.Renameat2(unix.AT_FDCWD, drafted, unix.AT_FDCWD, filepath.Join(dir, dataFolder), unix.RENAME_EXCHANGE); err != nil {
		return fmt.Errorf("exchange the old cluster and the new: %w", err)
	}
	slog.Info("The private database is upgraded. Delete the old one when you like", "old", kept)
	return errors.Join(p.dir.Sync(), os.Rename(drafted, kept), os.Remove(keptPrograms(dir, former)))
}

// runTool runs the cluster just for one of Postgres' client programs.
func (p *Private) runTool(ctx context.Context, program string, args ...string) error {
	if err := p.start(ctx); err != nil {
		return err
	}
	defer p.halt()
	return RunTool(ctx, p.URL(), program, args...)
}
