package federation

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strconv"
	"strings"

	"tarn/catalog"
	"tarn/format"
	"tarn/format/delta"
	"tarn/storage"
)

// share is one share of a Delta Sharing server.
type share struct {
	*web
	address string
	header  http.Header
}

// sharedRoot is where a shared table's files seem to be. Nothing is ever asked of that address.
var sharedRoot, _ = storage.ParseLocation("s3://delta-share/table")

func openShare(l *link) Source {
	return &share{newWeb(l), below(l.Options["uri"], "shares", l.CatalogOptions["share"]), http.Header{
		"Authorization": {"Bearer " + string(l.Secrets["token"])}, "Content-Type": {"application/json"},
		"Delta-Sharing-Capabilities": {"responseformat=delta,parquet;readerfeatures=deletionvectors,columnmapping,timestampntz,typewidening"},
	}}
}

func (s *share) names(ctx context.Context, address string) (names []string, err error) {
	err = s.eachPage(address, func(address string) (string, error) {
		var page struct {
			Items         []struct{ Name string }
			NextPageToken string
		}
		err := s.getJSON(ctx, address, s.header, &page)
		for _, item := range page.Items {
			names = append(names, item.Name)
		}
		return page.NextPageToken, err
	})
	return names, err
}

func (s *share) Schemas(ctx context.Context) ([]string, error) {
	return s.names(ctx, below(s.address, "schemas"))
}

func (s *share) Tables(ctx context.Context, schema string) ([]string, error) {
	return s.names(ctx, below(s.address, "schemas", schema, "tables"))
}

func (s *share) Describe(ctx context.Context, schema string, names ...string) ([]*Table, error) {
	return describeEach(ctx, schema, names, func(ctx context.Context, table *Table) error {
		address := below(s.address, "schemas", schema, "tables", table.Name)
		table.Files = func(ctx context.Context) (*format.Table, storage.Store, error) {
			now := &Table{}
			files, store, err := s.read(ctx, http.MethodPost, below(address, "query"), "{}", now)
			// A provider may give the files that it makes for one query an id and column numbers of their own.
			if now.Origin = table.Origin; err == nil && !now.SameAs(table) {
				return nil, nil, s.changed(table.Name)
			}
			return files, store, err
		}
		return s.lookUp(ctx, func(ctx context.Context) error {
			_, _, err := s.read(ctx, http.MethodGet, below(address, "metadata"), "", table)
			return err
		})
	})
}

// read describes a table by an answer, whose lines it turns into a Delta log. So package delta judges features, schemas and statistics.
func (s *share) read(ctx context.Context, method, address, body string, table *Table) (*format.Table, storage.Store, error) {
	answer, err := s.fetch(ctx, method, address, s.header, body)
	if err != nil {
		return nil, nil, err
	}
	log := &sharedLog{urls: map[storage.Location]string{}}
	for decoder := json.NewDecoder(bytes.NewReader(answer)); decoder.More(); {
		var line sharedLine
		if err := cmp.Or(decoder.Decode(&line), log.add(line)); err != nil {
			return nil, nil, s.malformed(err)
		}
		if line.EndStreamAction.ErrorMessage != "" {
			return nil, nil, s.failure("FOREIGN_SOURCE_ERROR", "failed while it listed the table's files: %.300s", line.EndStreamAction.ErrorMessage)
		}
	}
	store := &webStore{web: s.web, made: map[storage.Location][]byte{sharedRoot.Child("_delta_log", fmt.Sprintf("%020d.json", 0)): log.Bytes()}}
	store.request = func(ctx context.Context, at storage.Location) (*http.Request, error) {
		if log.urls[at] == "" {
			return nil, fs.ErrNotExist
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, log.urls[at], nil)
		if err != nil {
			return nil, s.malformed(nil) // the cause quotes the signature
		}
		return request, nil
	}
	snapshot, err := delta.Log{Store: store, Root: sharedRoot}.Read(ctx, nil, 0)
	if err != nil {
		return nil, nil, err
	}
	files, err := snapshot.Table()
	if err != nil {
		return nil, nil, err
	}
	table.Comment, table.Columns, table.Origin = snapshot.Metadata.Description, files.Fields(), originOf(snapshot.Metadata.ID, files.Columns)
	return files, store, nil
}

func originOf(id string, columns []format.Column) catalog.Origin {
	origin := catalog.Origin{ID: id}
	for _, column := range columns {
		origin.Columns = append(origin.Columns, catalog.ColumnOrigin{ID: column.ID, Type: column.Type.String()})
	}
	return origin
}

// fields is a JSON object that is passed on with few changes.
type fields map[string]json.RawMessage

func (f fields) text(key string) (text string) {
	_ = json.Unmarshal(f[key], &text) // anything else counts as missing
	return text
}

// sharedLine is a line of an answer, in either format. The Delta format wraps each action of the log.
type sharedLine struct {
	Protocol, MetaData, File fields
	EndStreamAction          struct{ ErrorMessage string }
}

// sharedLog is a commit that makes a shared table. Each URL is replaced by a path that stays the same while signatures change.
type sharedLog struct {
	bytes.Buffer
	urls map[storage.Location]string
}

func (l *sharedLog) add(line sharedLine) error {
	switch {
	case line.Protocol["deltaProtocol"] != nil:
		return l.write("protocol", line.Protocol["deltaProtocol"])
	case line.Protocol != nil:
		line.Protocol["minWriterVersion"] = []byte("2")
		return l.write("protocol", line.Protocol)
	case line.MetaData["deltaMetadata"] != nil:
		return l.write("metaData", line.MetaData["deltaMetadata"])
	case line.MetaData != nil:
		return l.write("metaData", line.MetaData)
	case line.File == nil:
		return nil
	case line.File["deltaSingleAction"] == nil:
		line.File["path"] = l.place(line.File.text("id"), line.File.text("url"))
		delete(line.File, "url")
		return l.write("add", line.File)
	}
	var action struct{ Add fields }
	var vector fields
	if err := json.Unmarshal(line.File["deltaSingleAction"], &action); err != nil || action.Add == nil {
		return errors.Join(err, errors.New("a file is not an add action"))
	}
	action.Add["path"] = l.place(line.File.text("id"), action.Add.text("path"))
	if json.Unmarshal(action.Add["deletionVector"], &vector) == nil && vector.text("storageType") == "p" {
		vector["pathOrInlineDv"] = l.place("vector "+line.File.text("id"), vector.text("pathOrInlineDv"))
		action.Add["deletionVector"], _ = json.Marshal(vector) // it was JSON before
	}
	return l.write("add", action.Add)
}

// place names a file by its id and its URL without the signature, so that a cached copy serves for no other.
func (l *sharedLog) place(id, address string) json.RawMessage {
	unsigned, _, _ := strings.Cut(address, "?")
	at := sharedRoot.Child(fmt.Sprintf("%x.parquet", sha256.Sum256([]byte(cmp.Or(id, address)+" "+unsigned))))
	l.urls[at] = address
	return []byte(strconv.Quote(at.String()))
}

func (l *sharedLog) write(action string, content any) error {
	return json.NewEncoder(l).Encode(map[string]any{action: content})
}
