package metastore

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tarn/catalog"
	"tarn/format"
	"tarn/internal/errs"
)

// materializer makes files of given sizes, in a space of 200 bytes.
type materializer struct {
	*testing.T
	call   *Call
	builds atomic.Int32
}

func newMaterializer(t *testing.T) *materializer {
	call := adminCall(t)
	call.m.config.Storage.MaterializationSpace, call.m.config.Storage.CredentialLifetime = 200, time.Hour
	return &materializer{T: t, call: call}
}

func (m *materializer) try(key []byte, size int64) (Materialization, error) {
	return m.call.Fork().Materialize(m.Context(), Recipe{Key: key, Layout: &format.Table{}, Write: func(context.Context, int64) ([]format.NewFile, error) {
		m.builds.Add(1)
		path := filepath.Join(m.TempDir(), "part.parquet")
		return []format.NewFile{{Path: path, Size: size, Rows: 1}}, os.WriteFile(path, make([]byte, size), 0o600)
	}})
}

func (m *materializer) make(key []byte, size int64) Materialization {
	m.Helper()
	made, err := m.try(key, size)
	m.must(err)
	return made
}

func (m *materializer) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *materializer) set(made Materialization, assignment string) {
	m.Helper()
	_, err := m.call.m.exec(m.Context(), `UPDATE materializations SET `+assignment+` WHERE id = $1`, made.ID)
	m.must(err)
}

func (m *materializer) expectKept(made Materialization, want bool) {
	m.Helper()
	_, statErr := os.Stat(made.Files[0].Location.Path())
	if _, err := m.call.KeepMaterialization(m.Context(), made.ID); (err == nil) != want || (statErr == nil) != want {
		m.Errorf("kept should be %v: %v; %v", want, err, statErr)
	}
}

func TestMaterializationsAreBuiltOnceAndExpire(t *testing.T) {
	m := newMaterializer(t)
	key := []byte("key")
	failure := errors.New("no")
	_, err := m.call.Materialize(t.Context(), Recipe{Key: key, Write: func(context.Context, int64) ([]format.NewFile, error) { return nil, failure }})
	if !errors.Is(err, failure) {
		t.Fatalf("got %v", err)
	}
	var group sync.WaitGroup
	all := make([]Materialization, 8)
	for i := range all {
		group.Go(func() { all[i], _ = m.try(key, 1) })
	}
	group.Wait()
	for _, made := range all {
		if m.builds.Load() != 1 || len(made.Files) != 1 || made.ID != all[0].ID {
			t.Fatalf("%d builds gave %v", m.builds.Load(), all)
		}
	}
	if first, second := m.make(nil, 1), m.make(nil, 1); first.ID == second.ID {
		t.Error("rows without a key were used again")
	}
	m.set(all[0], `expires_at = now(), files = NULL`) // as a builder that has died leaves it
	next := m.make(key, 1)
	orphan := m.call.m.shelfFolder(commonShelf).Child(string(catalog.NewID())).Path()
	m.must(os.Mkdir(orphan, 0o700))
	m.must(m.call.m.sweepMaterializations(t.Context()))
	m.expectKept(all[0], false)
	m.expectKept(next, true)
	if _, err := os.Stat(orphan); err == nil {
		t.Error("a folder that no row claims was left")
	}
}

func TestMaterializationsKeepToTheirSpace(t *testing.T) {
	m := newMaterializer(t)
	first, second := m.make(nil, 40), m.make(nil, 40)
	for _, size := range []int64{101, 40} {
		if _, err := m.try(nil, size); !errs.Is(err, errs.TooLarge) {
			t.Errorf("%d bytes more: %v", size, err)
		}
	}
	m.set(first, `asked_at = now() - interval '11 minutes'`)
	third := m.make(nil, 40)
	m.expectKept(first, false)
	m.expectKept(second, true)
	m.set(second, `author = gen_random_uuid()`)
	m.make(nil, 60)
	m.set(third, `author = gen_random_uuid(), bytes = 100`)
	if _, err := m.try(nil, 1); !errs.Is(err, errs.TooLarge) {
		t.Errorf("past the whole space: %v", err)
	}
}
