package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tarn/internal/postgres/pgtest"
	"tarn/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func upkeepWith(delivery *Folder) Upkeep {
	return Upkeep{Delivery: func(context.Context) (*Folder, error) { return delivery, nil }, Retention: 24 * time.Hour}
}

func keep(t *testing.T, log *Log) {
	t.Helper()
	_, err := log.Keep(t.Context(), upkeepWith(nil))
	must(t, err)
}

func expectProblem(t *testing.T, log *Log, want string) {
	t.Helper()
	found, err := log.Verify(t.Context(), nil)
	if got := strings.Join(found.Problems, "; "); err != nil || !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

// asSuperuser runs SQL without the triggers.
func asSuperuser(t *testing.T, url, sql string) {
	t.Helper()
	pgtest.Exec(t, url, `DO $$ DECLARE name text; BEGIN FOR name IN SELECT tgrelid::regclass FROM pg_trigger WHERE tgname = 'append_only' LOOP
		EXECUTE format('ALTER TABLE %s DISABLE TRIGGER append_only', name); END LOOP; END $$;`+sql)
}

func TestASuperuserIsFoundOut(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT":                   "",
		"DELETE FROM audit_events": "ends at record 0, but a checkpoint has signed record 4",
		"DELETE FROM audit_events WHERE sequence = 4":                                                 "ends at record 3",
		"DELETE FROM audit_events WHERE sequence = 4; DELETE FROM audit_checkpoints WHERE number = 2": "the database has lost it",
		"UPDATE audit_cursors SET sequence = 1000":                                                    "counts as signed",
		"DELETE FROM audit_checkpoints WHERE number = 1":                                              "does not follow",
		"UPDATE audit_checkpoints SET document = replace(document, '.', '.e')":                        "not signed",
		"INSERT INTO audit_archives (document) SELECT document FROM audit_checkpoints":                "archive 1 is not signed",
	} {
		log, url, _ := newLog(t)
		keep(t, log)
		must(t, log.Record(Event{Action: "last"}))
		keep(t, log)
		asSuperuser(t, url, sql)
		expectProblem(t, log, want)
	}
}

func TestARecomputedChainIsNeitherSignedNorAccepted(t *testing.T) {
	log, url, _ := newLog(t)
	var previous []byte
	var rewrite string
	must(t, scan(t.Context(), log.pool, func(r *Record) error {
		r.Principal = "ben"
		previous = r.digest(previous)
		rewrite += fmt.Sprintf(`UPDATE audit_events SET principal = 'ben', hash = '\x%x' WHERE sequence = %d;`, previous, r.Sequence)
		return nil
	}, "audit_events ORDER BY sequence"))
	asSuperuser(t, url, rewrite)
	if number, err := log.Keep(t.Context(), upkeepWith(nil)); number != 0 || err != nil {
		t.Errorf("checkpoint %d, %v", number, err)
	}
	expectProblem(t, log, "without a seal")
	log.now = func() time.Time { return firstDay.AddDate(0, 0, 3) }
	keep(t, log)
	expectProblem(t, log, "as was found when it was archived")
}

// failingStore loses some writes, and the replies to others.
type failingStore struct {
	storage.Store
	random *rand.Rand
}

func (s failingStore) Put(ctx context.Context, file storage.Location, content io.Reader, mode storage.PutMode) error {
	switch s.random.IntN(4) {
	case 0:
		return errors.New("lost")
	case 1:
		return errors.Join(errors.New("no reply"), ignoreExisting(s.Store.Put(ctx, file, content, mode)))
	}
	return s.Store.Put(ctx, file, content, mode)
}

func TestEveryRecordIsDeliveredOnceAndStaysQueryable(t *testing.T) {
	log, url, _ := newLog(t)
	random, sound := rand.New(rand.NewPCG(3, 4)), newFolder(t)
	failing := Folder{failingStore{sound.Store, random}, sound.Root}
	object := func() string { return "c.s.t" + string([]rune("abé\"")[random.IntN(4)]) }
	type noted struct {
		at     time.Time
		object string
	}
	model, now, streams := map[string]noted{}, firstDay, []*Stream{log.NewStream(), log.NewStream()}
	must(t, log.Scan(t.Context(), Filter{}, func(r *Record) error { model[r.ID()] = noted{r.Time, r.subject()}; return nil }))
	log.now = func() time.Time { return now }
	for range 24 {
		now = now.Add(time.Duration(random.IntN(12)) * time.Hour)
		stream, name := streams[random.IntN(2)], object()
		must(t, stream.Append(t.Context(), log.pool, []Event{{Params: []string{objectParam, name, "<", "\n"}}}))
		model[stream.last.ID()] = noted{now, name}
		_, _ = log.Keep(t.Context(), upkeepWith(&failing)) // the next one makes up for a failure
	}
	pgtest.Exec(t, url, "UPDATE audit_deliveries SET checkpoint = 1000")
	must(t, streams[0].Append(t.Context(), log.pool, []Event{{}}))
	model[streams[0].last.ID()] = noted{at: now}
	var replicas sync.WaitGroup
	for range 2 {
		replicas.Go(func() {
			if _, err := log.Keep(t.Context(), upkeepWith(&sound)); err != nil {
				t.Error(err)
			}
		})
	}
	replicas.Wait()
	expectProblem(t, log, "")

	delivered := map[string]int{}
	files, _ := filepath.Glob(sound.Root.Path() + "/records/*/*.json")
	for _, file := range files {
		content, err := os.ReadFile(file)
		must(t, err)
		for line := range strings.Lines(string(content)) {
			var record struct {
				ID string `json:"event_id"`
			}
			must(t, json.Unmarshal([]byte(line), &record))
			delivered[record.ID]++
		}
	}
	for id := range model {
		if delivered[id] != 1 {
			t.Errorf("%s was delivered %d times", id, delivered[id])
		}
	}

	for range 20 {
		from := firstDay.Add(time.Duration(random.IntN(100)) * time.Hour)
		filter := Filter{From: from, To: from.Add(time.Duration(random.IntN(60)) * time.Hour), Objects: []string{object(), "\xff"}}
		wanted := func(n noted) bool {
			return n.object == filter.Objects[0] && !n.at.Before(filter.From) && !n.at.After(filter.To)
		}
		var got, want []string
		must(t, log.Scan(t.Context(), filter, func(r *Record) error {
			if wanted(noted{r.Time, r.subject()}) {
				got = append(got, r.ID())
			}
			return nil
		}))
		for id, n := range model {
			if wanted(n) {
				want = append(want, id)
			}
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%+v: got %q, want %q", filter, got, want)
		}
	}

	archives, _ := filepath.Glob(log.home.Root.Path() + "/archive/*.parquet")
	if len(archives) < 3 {
		t.Fatalf("only %q were archived", archives)
	}
	must(t, os.WriteFile(archives[0], []byte("altered"), 0o600))
	expectProblem(t, log, "is missing or altered")
	asSuperuser(t, url, "DELETE FROM audit_archives WHERE number = 2")
	expectProblem(t, log, "follows record")
}
