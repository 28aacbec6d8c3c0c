package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"tarn/internal/keyfile"
	"tarn/internal/postgres"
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
			}{{"database", o.checkDatabase}, {"master key", o.checkKey}, {"disk", o.checkDisk}, {"network", o.checkNetwork}} {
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

func (o *serveOptions) checkDatabase(ctx context.Context) (string, error) {
	if o.databaseURL == "" {
		programs, err := postgres.ProgramsFor(ctx, o.privateDatabase())
		return "a private one, run from " + programs, err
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
		return fmt.Sprintf("PostgreSQL %s answers in %s", version, took.Round(100*time.Microsecond)), nil
	}
}

func (o *serveOptions) checkKey(context.Context) (string, error) {
	info, err := os.Stat(o.keyPath())
	switch {
	case errors.Is(err, os.ErrNotExist):
		return "the first start will create " + o.keyPath(), nil
	case err != nil:
		return "", err
	case info.Mode()&0o007 != 0:
		return "", fmt.Errorf("every user can open it: chmod 600 %s", o.keyPath())
	}
	_, err = keyfile.Load(o.keyPath())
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
	if _, err := o.network.resolve("--listen", o.listen); err != nil || o.network.secure == nil {
		return o.listen + " in the clear, for this machine and trusted proxies", err
	}
	expires := o.network.secure.Certificates[0].Leaf.NotAfter
	finding := fmt.Sprintf("the certificate for %s ends on %s", o.listen, expires.Format(time.DateOnly))
	if time.Until(expires) < minCertificate {
		return "", errors.New(finding)
	}
	return finding, nil
}
