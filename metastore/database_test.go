package metastore

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"tarn/internal/errs"
	"tarn/internal/postgres"
	"tarn/internal/postgres/pgtest"
)

func TestAnUnfitDatabaseIsRefusedAndAClosedOneUnavailable(t *testing.T) {
	url := pgtest.NewDatabase(t)
	pgtest.Exec(t, url, "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
	if _, err := postgres.Connect(t.Context(), url+" dbname=latin"); !strings.Contains(fmt.Sprint(err), "encoding LATIN1") {
		t.Errorf("got %v", err)
	}
	if err := postgres.Translate(pgtest.Try(t, url+" user=gone", "SELECT")); !errs.Is(err, errs.Unavailable) {
		t.Errorf("a refused login gave %v", err)
	}
}

func TestPostgresTakesAnySourceOfAFlow(t *testing.T) {
	m := adminCall(t).m
	snapshot, _ := m.store.Current()
	long := ""
	for range 200 { // random, or Postgres would compress it
		long += rand.Text()
	}
	p := &Progress{table: snapshot.Root().ID, flow: "f", cursors: map[string]*Cursor{}}
	for _, source := range []string{long, "a|\x00", "\xff"} {
		p.Cursor(source).Put([]byte("key"), nil)
	}
	var b pgx.Batch
	p.queue(&b)
	if err := m.config.Pool.SendBatch(t.Context(), &b).Close(); err != nil || len(p.cursors) != 3 {
		t.Errorf("got %d cursors and %v", len(p.cursors), err)
	}
}
