package metastore

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"tarn/audit"
	"tarn/authz"
	"tarn/catalog/store"
	"tarn/identity"
	"tarn/internal/errs"
	"tarn/internal/keyfile"
	"tarn/internal/postgres"
	"tarn/internal/postgres/pgtest"
	"tarn/migrations"
	"tarn/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func adminCall(t *testing.T) *Call {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var request Request
	var err error
	config := Config{SaveAdminToken: func(secret identity.Secret) error {
		request.Token = secret
		return nil
	}}
	config.Pool, err = postgres.Connect(t.Context(), pgtest.NewDatabase(t))
	check(err)
	t.Cleanup(config.Pool.Close)
	check(migrations.Apply(config.Pool))
	config.StorageRoot, err = storage.LocalLocation(t.TempDir())
	check(err)
	config.Key, err = keyfile.Load(t.TempDir() + "/key")
	check(err)
	m, err := Open(t.Context(), config)
	check(err)
	t.Cleanup(m.Close)
	call, err := m.Enter(request)
	check(err)
	return call
}

func TestAPanicIsAuditedAndRevealsNothing(t *testing.T) {
	call := adminCall(t)
	err := call.Run(func() error {
		_, err := read(call, action{service: catalogService, name: "explode"}, func() (int, error) { panic("a stored value") })
		return err
	})
	if !errs.Is(err, errs.Internal) {
		t.Fatalf("got %v", err)
	}
	var found []audit.Event
	err = call.m.log.Scan(t.Context(), audit.Filter{}, func(r *audit.Record) error {
		if r.Action == "explode" {
			found = append(found, r.Event)
		}
		return nil
	})
	if err != nil || len(found) != 1 || found[0].Status != 500 || strings.Contains(found[0].Error, "stored value") {
		t.Errorf("the records are %+v (%v)", found, err)
	}
}

func TestPermitsThatWereNeverIssuedOpenNothing(t *testing.T) {
	call := adminCall(t)
	_, scanErr := call.Scan(t.Context(), authz.ReadPermit{})
	_, vendErr := call.vend(t.Context(), authz.VendPermit{}, call.m.config.StorageRoot)
	_, listErr := Path{Store: storage.Local{}}.List(t.Context())
	if scanErr == nil || vendErr == nil || listErr == nil {
		t.Errorf("scan: %v; vend: %v; list: %v", scanErr, vendErr, listErr)
	}
}

func TestAChangeThatPostgresRejectsHasTheOthersStartAgain(t *testing.T) {
	call := adminCall(t)
	changeWith := func(sql string) *pendingChange {
		return &pendingChange{call: call, apply: func(_ context.Context, e *edit) error {
			e.effects = append(e.effects, func(ctx context.Context, tx pgx.Tx) error { _, err := tx.Exec(ctx, sql); return err })
			return nil
		}}
	}
	before, bad, after := changeWith("SELECT 1"), changeWith("SELECT 1 / 0"), changeWith("SELECT 1")
	_, err := call.m.commitBatch([]*pendingChange{before, bad, after})
	if err == nil || bad.refusal != nil || !errors.Is(before.refusal, store.ErrSuperseded) || !errors.Is(after.refusal, store.ErrSuperseded) {
		t.Errorf("the batch: %v; its changes: %v, %v, %v", err, before.refusal, bad.refusal, after.refusal)
	}
}
