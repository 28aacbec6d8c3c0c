package audit

import (
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tarn/internal/keyfile"
	"tarn/internal/postgres"
	"tarn/internal/postgres/pgtest"
	"tarn/migrations"
	"tarn/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var firstDay = time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)

func newFolder(t *testing.T) Folder {
	root, err := storage.LocalLocation(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return Folder{storage.Local{Base: root}, root}
}

// newLog returns a log of three records, its database, and the partition that holds them.
func newLog(t *testing.T) (log *Log, url, partition string) {
	url = pgtest.NewDatabase(t)
	pool, err := postgres.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	key, err := keyfile.Load(filepath.Join(t.TempDir(), "key"))
	if err != nil {
		t.Fatal(err)
	}
	log = NewLog(pool, key, newFolder(t))
	log.now = func() time.Time { return firstDay }
	event := Event{Principal: "ana", Action: "getTable", Params: []string{"key", "value"}, Status: 200}
	if err = migrations.Apply(pool); err == nil {
		err = log.Record(event, event, event)
	}
	if err == nil {
		err = pool.QueryRow(t.Context(), "SELECT tableoid::regclass::text FROM audit_events LIMIT 1").Scan(&partition)
	}
	if err != nil {
		t.Fatal(err)
	}
	return log, url, partition
}

func TestPostgresRefusesChanges(t *testing.T) {
	_, url, partition := newLog(t)
	for _, table := range []string{"audit_events", partition} {
		for _, sql := range []string{"UPDATE $ SET principal = ''", "DELETE FROM $", "TRUNCATE $", "SET session_replication_role = replica; DELETE FROM $"} {
			sql = strings.ReplaceAll(sql, "$", table)
			if err := pgtest.Try(t, url, sql); err == nil || !strings.Contains(err.Error(), "append-only") {
				t.Errorf("%s: %v", sql, err)
			}
		}
	}
}

func TestVerifyFindsTampering(t *testing.T) {
	log, url, partition := newLog(t)
	pgtest.Exec(t, url, "ALTER TABLE "+partition+" DISABLE TRIGGER append_only; CREATE TABLE saved AS TABLE audit_events")
	tamperings := []string{"DELETE FROM $ WHERE sequence = 1", "DELETE FROM $ WHERE sequence = 2", "DELETE FROM $ WHERE sequence = 3",
		"UPDATE $ SET sequence = 3 - sequence WHERE sequence < 3", "INSERT INTO $ SELECT * FROM $ WHERE sequence = 3"}
	for _, change := range []string{
		"stream = gen_random_uuid()", "sequence = 4", "event_time = event_time + '1 microsecond'", "status_code = 403", "request_id = 'x'",
		"source_ip = 'x'", "user_agent = 'x'", "principal = 'x'", "service = 'x'", "action = 'x'", "error_message = 'x'", "hash = 'x'", "seal = NULL",
		"params = '{keyv,alue}'", "params = '{}'", "params = '[0:1]={key,value}'", "params = '{{key},{value}}'", "params = '{NULL,NULL}'",
		"user_agent = 'a', principal = 'na'",
	} {
		tamperings = append(tamperings, "UPDATE $ SET "+change+" WHERE sequence = 3")
	}
	for _, sql := range append(tamperings, "") {
		pgtest.Exec(t, url, strings.ReplaceAll("DELETE FROM $; INSERT INTO $ TABLE saved;"+sql, "$", partition))
		if found, err := log.Verify(t.Context(), nil); err != nil || (len(found.Problems) == 0) != (sql == "") {
			t.Errorf("%q: %+v, %v", sql, found, err)
		}
	}
}

func TestNoTextFailsAGroup(t *testing.T) {
	log, _, _ := newLog(t)
	texts := []string{"\x00", "\xff\xfe", "\xed\xa0\x80", `{"a",\N}`, "NULL", "\n\\.\n", "x" + strings.Repeat("é", 1<<20)}
	var callers sync.WaitGroup
	for _, text := range texts {
		callers.Go(func() {
			event := Event{Origin: Origin{text, text, text}, Principal: text, Error: text, Params: slices.Repeat([]string{text}, 100)}
			if err := log.Record(event, Event{Principal: "bystander"}); err != nil {
				t.Errorf("%.20q: %v", text, err)
			}
		})
	}
	callers.Wait()
	if found, err := log.Verify(t.Context(), nil); err != nil || found.Problems != nil || found.Records != int64(3+2*len(texts)) {
		t.Errorf("%+v, %v", found, err)
	}
}

func TestRepeatedKeysAreKeptApart(t *testing.T) {
	got := Event{Params: []string{"a", "a", "a", "2", "a_2", "3"}}.storable().Params
	if want := []string{"a", "a", "a_2", "2", "a_2_3", "3"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheObjectIsStoredFirst(t *testing.T) {
	got := Event{Params: []string{"a", objectParam, "b", "2", objectParam, "c.s.t"}}.storable().Params
	if want := []string{objectParam, "c.s.t", "a", objectParam, "b", "2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Stored logs depend on the encoding. The expected hash comes from the program in docs/audit.md.
func TestHashEncoding(t *testing.T) {
	r := Record{
		Event:  Event{Origin{"request", "127.0.0.1", "agent"}, "zoë", "service", "action", []string{"key", "value"}, 403, "denied"},
		Stream: "00000000-0000-0000-0000-00000000000a", Sequence: 2, Time: time.UnixMicro(1700000000000001),
	}
	if got := hex.EncodeToString(r.digest(make([]byte, 32))); got != "8b10247a80eff8fd15c42bf81f639f243d963b74dd38f63d2b9f93f778c570af" {
		t.Errorf("got %s", got)
	}
}
