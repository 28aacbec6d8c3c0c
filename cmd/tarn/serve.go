package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tarn/catalog/store"
	"tarn/engine"
	"tarn/engine/statement"
	"tarn/identity"
	"tarn/metastore"
	"tarn/migrations"
	"tarn/monitor"
	"tarn/pipeline"
	"tarn/pipeline/job"
	"tarn/server"
	"tarn/storage"
)

const (
	adminTokenFile = "admin.token"
	minMemoryCap   = 256 << 20
)

type serveOptions struct {
	dataDir, listen, databaseURL, keyFile, memoryCap string
	storage                                          storageOptions
	identity                                         identityOptions
	audit                                            auditOptions
	flight                                           flightOptions
	cache                                            cacheOptions
	network                                          networkOptions
	telemetry                                        telemetryOptions
	undropWindow, statementTimeout, historyRetention time.Duration
	upkeepInterval                                   time.Duration
	newAdminToken                                    bool
}

func (o *serveOptions) bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.dataDir, "data-dir", "tarn-data", "folder for this server's own files")
	flags.StringVar(&o.listen, "listen", defaultListen, "address to serve HTTP on")
	flags.StringVar(&o.databaseURL, "database-url", "", "Postgres to use (default: a private one in the data folder)")
	flags.StringVar(&o.keyFile, "key-file", "", "master key, created if missing (default: master.key, in the data folder)")
	flags.StringVar(&o.memoryCap, "query-memory", "", "hard cap on the query worker's memory, such as 8GiB (default: half of the machine's)")
	flags.BoolVar(&o.newAdminToken, "new-admin-token", false, "write a new token for the user admin to the data folder")
	flags.DurationVar(&o.undropWindow, "undrop-window", metastore.DefaultUndropWindow, "how long a dropped table can be restored")
	flags.DurationVar(&o.statementTimeout, "statement-timeout", statement.DefaultTimeout, "how long a SQL statement may take")
	flags.DurationVar(&o.historyRetention, "query-history-retention", metastore.DefaultHistoryRetention, "how long system.query.history keeps a statement")
	flags.DurationVar(&o.upkeepInterval, "upkeep-interval", metastore.DefaultUpkeepInterval,
		"how often managed tables are checked for compaction; 0 leaves all upkeep to SQL")
	o.network.bind(flags)
	o.telemetry.bind(flags)
	o.storage.bind(flags)
	o.identity.bind(flags)
	o.cache.bind(flags)
	o.audit.bind(flags)
	o.flight.bind(flags)
}

func serveCommand() *cobra.Command {
	return serverCommand("serve", "Run the server", cobra.NoArgs, func(cmd *cobra.Command, o *serveOptions, _ []string) error {
		return o.serve(cmd.Context(), func(url string) error {
			slog.Info("Tarn is ready", "url", url, "data_dir", o.dataDir)
			return nil
		})
	})
}

// serve runs a server until ctx ends. It calls ready once requests are being answered.
func (o *serveOptions) serve(ctx context.Context, ready func(url string) error) (err error) {
	config, dataDirs, err := o.configure()
	if err != nil {
		return err
	}
	ctx, config.OnOutdated = context.WithCancelCause(ctx)
	defer config.OnOutdated(nil)
	go paceCollector(ctx)
	if err := errors.Join(o.telemetry.startLog(), o.network.load()); err != nil {
		return err
	}
	lock, err := o.lockDataDir()
	if err != nil {
		return err
	}
	defer lock.Close()
	listener, err := o.network.listen(ctx, "--listen", o.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	scheme := "http"
	if o.network.secure != nil {
		listener, scheme = tls.NewListener(listener, o.network.secure), "https"
	}
	pool, closeDatabase, err := o.openDatabase(ctx)
	if err != nil {
		return err
	}
	defer closeDatabase()
	config.Pool = pool
	handler, stop, err := o.assemble(ctx, config, dataDirs)
	if err != nil {
		return err
	}
	defer stop()

	handler = announceDrain(ctx, o.network.trusted.Handler(o.flight.advertise(handler)))
	web := o.network.limits.httpServer(handler)
	defer web.Close()
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	if err := ready(scheme + "://" + listener.Addr().String()); err != nil {
		return err
	}
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	o.network.drain(ctx, web, listener.Addr())
	if errors.Is(context.Cause(ctx), store.ErrOutdated) {
		return store.ErrOutdated
	}
	return nil
}

// configure checks the settings, and returns the local folders that queries may read. It leaves out the database and the key.
func (o *serveOptions) configure() (config metastore.Config, dataDirs []string, err error) {
	if o.statementTimeout <= 0 || o.historyRetention <= 0 {
		return config, nil, errors.New("--statement-timeout and --query-history-retention must be longer than 0s")
	}
	if o.upkeepInterval < 0 {
		return config, nil, errors.New("--upkeep-interval cannot be negative")
	}
	if o.dataDir, err = filepath.Abs(o.dataDir); err != nil {
		return config, nil, err
	}
	config = metastore.Config{
		UndropWindow: o.undropWindow, HistoryRetention: o.historyRetention, Load: o.network.limits.Limits,
		NewAdminToken: o.newAdminToken, SaveAdminToken: o.saveAdminToken,
		Upkeep: metastore.UpkeepConfig{Interval: o.upkeepInterval, StatementTimeout: o.statementTimeout},
	}
	storageDirs, storageErr := o.storage.configure(&config, o.dataDir, o.keyPath())
	cacheDirs, cacheErr := o.cache.configure(&config, o.dataDir)
	err = errors.Join(storageErr, cacheErr, o.network.limits.check(), o.identity.configure(&config), o.audit.configure(&config))
	return config, append(storageDirs, cacheDirs...), err
}

// assemble builds everything above the database.
func (o *serveOptions) assemble(ctx context.Context, config metastore.Config, dataDirs []string) (_ http.Handler, stop func(), err error) {
	if config.Key, err = o.loadKey(ctx, config.Pool); err != nil {
		return nil, nil, err
	}
	if err := migrations.Apply(config.Pool); err != nil {
		return nil, nil, err
	}
	m, err := metastore.Open(ctx, config)
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		if err != nil {
			m.Close()
		}
	}()
	e, err := o.startEngine(filepath.Join(o.dataDir, "scratch"), dataDirs)
	if err != nil {
		return nil, nil, err
	}
	m.UseSurveyor(e.Survey)
	m.UseCopies(e)
	pipelines, err := pipeline.Start(m, e)
	if err := errors.Join(err, m.StartUpkeep(e.Compact), monitor.StartWorkers(m, e, o.statementTimeout), job.StartWorkers(m, e, pipelines, o.statementTimeout)); err != nil {
		e.Close()
		return nil, nil, err
	}
	observer, err := o.telemetry.observe(ctx, config.Pool, e)
	if err != nil {
		e.Close()
		return nil, nil, err
	}
	runner := statement.NewRunner(m, e, o.statementTimeout)
	stopFlight, err := o.flight.serve(ctx, m, e, runner, &o.network, observer.flight)
	if err != nil {
		runner.Close()
		e.Close()
		return nil, nil, err
	}
	stopServing := func() { stopFlight(); m.StopWork(); runner.Close(); e.Close() }
	handler, err := server.New(m, e, runner, pipelines)
	if err != nil {
		stopServing()
		return nil, nil, err
	}
	return observer.http(handler), func() { stopServing(); m.Close(); observer.stop() }, nil
}

func (o *serveOptions) saveAdminToken(secret identity.Secret) error {
	file, err := storage.LocalLocation(filepath.Join(o.dataDir, adminTokenFile))
	if err != nil {
		return err
	}
	return storage.Local{}.Put(context.Background(), file, strings.NewReader(string(secret)+"\n"), storage.Overwrite)
}

func (o *serveOptions) startEngine(scratch string, dataDirs []string) (*engine.Engine, error) {
	memoryCap := machineMemory() / 2
	if o.memoryCap != "" {
		var err error
		if memoryCap, err = humanize.ParseBytes(o.memoryCap); err != nil || memoryCap < minMemoryCap {
			return nil, fmt.Errorf("--query-memory must be a size of at least %s", humanize.IBytes(minMemoryCap))
		}
	}
	hotSize, err := o.cache.hotBytes()
	if err != nil {
		return nil, err
	}
	return engine.Start(engine.Config{
		// Unlike the program's path, this stays the running version through an upgrade.
		WorkerCommand: []string{"/proc/self/exe", workerCommand},
		ScratchDir:    scratch, DataDirs: dataDirs, MemoryCap: int64(memoryCap), HotSize: hotSize,
	})
}

// machineMemory is the machine's memory, or its container's limit if that is lower.
func machineMemory() uint64 {
	memory, _ := memlimit.FromSystem() // cannot fail on Linux
	if limit, err := memlimit.FromCgroup(); err == nil {
		return min(memory, limit)
	}
	return memory
}
