//go:build stores

package flows_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"tarn/engine"
	"tarn/identity"
	"tarn/metastore"
)

const inbox = "/Volumes/main/default/inbox"

func newInbox(t *testing.T, columns string) *site {
	t.Parallel()
	s := newSite(t)
	s.metastore.UseSurveyor(s.engine.Survey)
	s.Admin.SQL("CREATE VOLUME inbox; CREATE TABLE dst (" + columns + ")")
	return s
}

func (s *site) land(name, content string) {
	s.t.Helper()
	call, err := s.metastore.Enter(metastore.Request{Token: identity.Secret(s.Admin.Token)})
	must(s.t, err)
	path, err := call.OpenPath(s.t.Context(), inbox+"/"+name, true)
	must(s.t, err)
	at, err := path.Permit.Path(true)
	must(s.t, err)
	must(s.t, path.Store.Put(s.t.Context(), at, strings.NewReader(content), true))
}

func fromInbox(columns, options string) string {
	return fmt.Sprintf("INSERT INTO dst BY NAME SELECT %s FROM STREAM read_files('%s', format => 'json'%s)", columns, inbox, options)
}

func TestEachFileIsTakenOnce(t *testing.T) {
	s := newInbox(t, "id BIGINT")
	load := fromInbox("id", ", maxFilesPerTrigger => 2")
	s.refused(s.Admin, load, "CF_EMPTY_DIR_FOR_SCHEMA_INFERENCE")
	for id := range 5 {
		s.land(fmt.Sprintf("d%d/%d.json", id%2, id), fmt.Sprintf(`{"id":%d}`, id))
	}
	flow := &engine.Flow{Name: "f"}
	must(t, s.batch(t.Context(), s.Admin, flow, load))
	s.land("0-sorts-first.json", `{"id":5}`)
	for flow.More {
		must(t, s.batch(t.Context(), s.Admin, flow, load))
	}
	s.holds("dst", "0 1 2 3 4") // what there was when the update began
	s.land("d0/0.json", `{"id":66}`)
	for id := 7; id < 10; id++ {
		s.land(fmt.Sprint(id, ".json"), fmt.Sprintf(`{"id":%d}`, id))
	}
	var runners sync.WaitGroup
	for range 3 {
		runners.Go(func() {
			if _, err := s.try(s.Admin, load); err != nil {
				t.Error(err)
			}
		})
	}
	runners.Wait()
	s.holds("dst", "0 1 2 3 4 5 7 8 9")
	s.update(fromInbox("id", ", allowOverwrites => true"))
	s.Admin.SQL("ALTER VOLUME inbox RENAME TO moved")
	s.update(strings.Replace(load, "inbox", "moved", 1))
	s.holds("dst", "0 1 2 3 4 5 66 7 8 9")

	s.Admin.SQL("ALTER VOLUME moved RENAME TO inbox")
	s.refresh("dst")
	s.update(fromInbox("id", ", includeExistingFiles => false"))
	s.land("last.json", `{"id":10}`)
	s.update(fromInbox("id", ", includeExistingFiles => false"))
	s.holds("dst", "10")
}

func TestEvolutionModes(t *testing.T) {
	s := newInbox(t, "id STRING")
	const shown = "to_json(struct(* EXCEPT (_rescued_data))) || coalesce(regexp_replace(_rescued_data, ',._file_path.*', '}'), '') AS id"
	modes := map[string]string{
		fromInbox(shown, ""): `{"n":1,"s":{"a":1}} {"s":{"b":2},"more":true}{"n":"two"}`,
		fromInbox(shown, ", schemaEvolutionMode => 'rescue'"):                            `{"n":1,"s":{"a":1}} {"s":{}}{"n":"two","s":{"b":2},"more":true}`,
		"INSERT INTO dst SELECT " + shown + " FROM cloud_files('" + inbox + "', 'json')": `{"n":"1","s":"{\"a\":1}"} {"n":"two","s":"{\"b\":2}","more":"true"}`,
		fromInbox("n AS id", ", schemaEvolutionMode => 'failOnNewColumns'"):              "!new field s.b",
		fromInbox("n AS id", ", schemaEvolutionMode => 'none'"):                          `!"two" does not fit`,
	}
	tables := map[string]string{}
	s.land("a.json", `{"n":1,"s":{"a":1}}`)
	for load := range modes {
		tables[load] = fmt.Sprint("t", len(tables))
		s.Admin.SQL("CREATE TABLE " + tables[load] + " (id STRING)")
		s.update(strings.Replace(load, "dst", tables[load], 1))
	}
	s.land("b.json", `{"n":"two","s":{"b":2},"more":true}`)
	for load, want := range modes {
		if refusal, refused := strings.CutPrefix(want, "!"); refused {
			s.refused(s.Admin, strings.Replace(load, "dst", tables[load], 1), refusal)
			continue
		}
		s.update(strings.Replace(load, "dst", tables[load], 1))
		s.holds(tables[load], want)
	}
}
