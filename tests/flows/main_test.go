//go:build stores

// Package flows_test runs statements as flows, batch by batch, on a metastore and an engine in the test's own process.
package flows_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/engine"
	"tarn/identity"
	"tarn/internal/keyfile"
	"tarn/internal/postgres"
	"tarn/internal/postgres/pgtest"
	"tarn/metastore"
	"tarn/storage"
	"tarn/tests/harness"
)

var must = harness.Must

func TestMain(m *testing.M) {
	harness.Binary()
	pgtest.Main(m)
	for _, stop := range exits.stops {
		stop()
	}
}

var exits struct {
	sync.Mutex
	stops []func()
}

func atExit(stop func()) {
	exits.Lock()
	defer exits.Unlock()
	exits.stops = append(exits.stops, stop)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatal("it never came about that", what)
		}
	}
}

// site is a server, and a second replica in this process, which runs the flows.
type site struct {
	*harness.Server
	t         *testing.T
	metastore *metastore.Metastore
	engine    *engine.Engine
}

func newSite(t *testing.T, flags ...string) *site {
	t.Helper()
	s := &site{Server: harness.Serve(t, flags...), t: t}
	s.Admin.SQL("CREATE CATALOG IF NOT EXISTS main; CREATE SCHEMA main.default")
	var config metastore.Config
	var err error
	config.Pool, err = postgres.Connect(t.Context(), s.Database)
	must(t, err)
	t.Cleanup(config.Pool.Close)
	config.StorageRoot, err = storage.LocalLocation(s.Storage)
	must(t, err)
	lake, err := storage.LocalLocation(s.Lake)
	must(t, err)
	config.Storage.AllowedPaths = []storage.Location{lake}
	config.Key, err = keyfile.Load(filepath.Join(filepath.Dir(s.Storage), "key"))
	must(t, err)
	must(t, os.MkdirAll(s.Storage, 0o700))
	s.metastore, err = metastore.Open(t.Context(), config)
	must(t, err)
	t.Cleanup(s.metastore.Close)
	s.engine, err = engine.Start(engine.Config{
		WorkerCommand: []string{harness.Binary(), "worker"}, ScratchDir: filepath.Join(t.TempDir(), "scratch"), DataDirs: []string{s.Storage, s.Lake}, MemoryCap: 2 << 30,
	})
	must(t, err)
	t.Cleanup(s.engine.Close)
	return s
}

type noSink struct{}

func (noSink) Begin([]datatype.Field) error  { return nil }
func (noSink) Write(arrow.RecordBatch) error { return nil }

// batch runs a statement once.
func (s *site) batch(ctx context.Context, user *harness.User, flow *engine.Flow, sql string) error {
	call, err := s.metastore.Enter(metastore.Request{Token: identity.Secret(user.Token)})
	if err != nil {
		return err
	}
	return call.Run(func() error {
		_, err := s.engine.Execute(ctx, call, engine.Statement{SQL: sql, Session: engine.Session{Namespace: analyze.DefaultNamespace}, Flow: flow}, noSink{})
		return err
	})
}

// try runs one update of the flow f.
func (s *site) try(user *harness.User, sql string) (batches int, _ error) {
	for flow := (&engine.Flow{Name: "f", More: true}); flow.More; batches++ {
		if err := s.batch(s.t.Context(), user, flow, sql); err != nil {
			return batches, err
		}
		if batches == 1000 {
			return batches, fmt.Errorf("the update does not end: %+v", flow)
		}
	}
	return batches, nil
}

func (s *site) update(sql string) (batches int) {
	s.t.Helper()
	batches, err := s.try(s.Admin, sql)
	if err != nil {
		s.t.Fatalf("%s: %v", sql, err)
	}
	return batches
}

func (s *site) refused(user *harness.User, sql, text string) {
	s.t.Helper()
	if _, err := s.try(user, sql); err == nil || !strings.Contains(err.Error(), text) {
		s.t.Errorf("%s: got %v, want an error with %q", sql, err, text)
	}
}

// refresh empties a table, and has its flows start again.
func (s *site) refresh(table string) {
	s.t.Helper()
	must(s.t, s.batch(s.t.Context(), s.Admin, &engine.Flow{Reset: true}, "TRUNCATE TABLE "+table))
}

// holds checks a table's column id.
func (s *site) holds(table, want string) {
	s.t.Helper()
	s.Admin.Expect("SELECT concat_ws(' ', array_sort(collect_list(string(id)))) FROM "+table, want)
}
