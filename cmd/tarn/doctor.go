package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"tarn/internal/postgres"
	"tarn/metastore"
	"tarn/migrations"
)

const (
	minFreeBytes   = 2 << 30
	maxClockSkew   = 5 * time.Second
	minCertificate = 14 * 24 * time.Hour
)

func doctorCommand() *cobra.Command {
	return serverCommand("doctor", "Check this machine and the given settings for a server, changing nothing", cobra.NoArgs,
		func(cmd *cobra.Command, o *serveOptions, _ []string) error {
			failed := 0
			for _, check := range []struct {
				name string
				run  func(context.Context) (string, error)
			}{{"settings", o.checkSettings}, {"database", o.checkDatabase}, {"master key", o.checkKey}, {"disk", o.checkDisk}, {"network", o.checkNetwork}} {
				finding, err := check.run(cmd.Context())
				verdict := "ok"
				if err != nil {
					verdict, finding, failed = "FAILED", err.Error(), failed+1
				}
				fmt.Fprintf(cmd.OutOrStdout(), "%-6s  %-10s  %s\n", verdict, check.name, printable(finding))
			}
			if failed > 0 {
				return fmt.Errorf("%d of the checks failed", failed)
			}
			return nil
		})
}

func (o *serveOptions) checkSettings(context.Context) (string, error) {
	config, _, err := o.configure()
	return fmt.Sprint("the storage root is ", config.StorageRoot), errors.Join(err, o.telemetry.startLog())
}

func (o *serveOptions) checkDatabase(ctx context.Context) (string, error) {
	if o.databaseURL == "" {
		plan, err := postgres.PlanFor(ctx, o.privateDatabase())
		if plan.Stored != 0 && plan.Stored != plan.Major {
			return fmt.Sprintf("the next start will upgrade it from PostgreSQL %d to %d", plan.Stored, plan.Major), err
		}
		return "a private one, run from " + plan.Programs, err
	}
	pool, err := postgres.Connect(ctx, o.databaseURL)
	if err != nil {
		return "", err
	}
	defer pool.Close()
	var version string
	var syncs bool
	var now time.Time
	start := time.Now()
	err = pool.QueryRow(ctx, `SELECT current_setting('server_version'), current_setting('fsync')::bool, clock_timestamp()`).Scan(&version, &syncs, &now)
	switch took, skew := time.Since(start), time.Since(now).Abs(); {
	case err != nil:
		return "", err
	case !syncs:
		return "", errors.New("fsync is off, so a power cut could lose acknowledged changes")
	case skew > maxClockSkew+took:
		return "", fmt.Errorf("its clock and this machine's are %s apart", skew.Round(time.Second))
	default:
		finding, err := o.checkMetastore(ctx, pool)
		return fmt.Sprintf("PostgreSQL %s answers in %s, and %s", version, took.Round(100*time.Microsecond), finding), err
	}
}

func (o *serveOptions) checkMetastore(ctx context.Context, pool *pgxpool.Pool) (string, error) {
	pending, _, err := migrations.Pending(ctx, pool)
	if err != nil || pending > 0 {
		return fmt.Sprintf("the next start will run %d migrations", pending), err
	}
	config, _, err := o.configure()
	if err != nil {
		return "", err
	}
	config.Pool = pool
	if config.Key, err = o.readKey(); err != nil {
		return "", err
	}
	return "matches the key and the storage root", metastore.Check(ctx, config)
}

func (o *serveOptions) checkKey(context.Context) (string, error) {
	info, err := os.Stat(o.keyPath())
	switch _, databaseErr := os.Stat(o.privateDatabase()); {
	case errors.Is(err, os.ErrNotExist) && errors.Is(databaseErr, os.ErrNotExist):
		return "a first start will create " + o.keyPath(), nil
	case err == nil && info.Mode()&0o007 != 0:
		return "", fmt.Errorf("every user can open it: chmod 600 %s", o.keyPath())
	}
	_, err = o.readKey()
	return o.keyPath(), err
}

func (o *serveOptions) checkDisk(context.Context) (string, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(o.dataDir, &disk); errors.Is(err, os.ErrNotExist) {
		return "the first start will create " + o.dataDir, nil
	} else if err := errors.Join(err, unix.Access(o.dataDir, unix.W_OK)); err != nil {
		return "", fmt.Errorf("%s: %w", o.dataDir, err)
	}
	finding := fmt.Sprintf("%s are free in %s", humanize.IBytes(disk.Bavail*uint64(disk.Bsize)), o.dataDir)
	if disk.Bavail*uint64(disk.Bsize) < minFreeBytes {
		return "", errors.New("only " + finding)
	}
	return finding, nil
}

func (o *serveOptions) checkNetwork(context.Context) (string, error) {
	if err := o.network.load(); err != nil {
		return "", err
	}
	if o.flight.listen != "" {
		if _, err := o.network.resolve("--flight-listen", o.flight.listen); err != nil {
			return "", err
		}
	}
	if _, err := o.network.resolve("--listen", o.listen); err != nil || o.network.secure == nil {
		return o.listen + " in the clear, for this machine and trusted proxies", err
	}
	expires := o.network.certificate.current.Load().Leaf.NotAfter
	finding := fmt.Sprintf("the certificate for %s ends on %s", o.listen, expires.Format(time.DateOnly))
	if time.Until(expires) < minCertificate {
		return "", errors.New(finding)
	}
	return finding, nil
}
