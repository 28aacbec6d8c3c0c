package federation

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"tarn/format"
	"tarn/format/delta"
	"tarn/internal/errs"
	"tarn/storage"
)

const (
	capabilitiesHeader = "Delta-Sharing-Capabilities"
	// marksEnd asks for a last line, without which a list of files that was cut short would pass for all of them.
	marksEnd = "includeendstreamaction=true"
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
		capabilitiesHeader: {"responseformat=delta,parquet;readerfeatures=deletionvectors,columnmapping,timestampntz,typewidening;" + marksEnd},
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
	log := &sharedLog{table: table, urls: map[storage.Location]string{}}
	for pages := 0; pages == 0 || body != ""; pages++ {
		if pages == maxPages || log.Len() > maxAnswerBytes {
			return nil, nil, errs.Limitf("A shared table's list of files may take at most %d pages, and %d bytes.", maxPages, maxAnswerBytes)
		}
		var err error
		if body, err = s.readPage(ctx, method, address, body, log); err != nil {
			return nil, nil, err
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
	table.Comment = snapshot.Metadata.Description
	table.describeBy(snapshot.Metadata.ID, files)
	return files, store, nil
}

// readPage adds an answer to a log, and returns the body that asks for the next, if there is one.
func (s *share) readPage(ctx context.Context, method, address, body string, log *sharedLog) (next string, _ error) {
	answer, header, err := s.fetch(ctx, method, address, s.header, body)
	if err != nil {
		return "", err
	}
	var last sharedLine
	for decoder := json.NewDecoder(bytes.NewReader(answer)); last.EndStreamAction == nil && decoder.More(); {
		last = sharedLine{}
		if err := cmp.Or(decoder.Decode(&last), log.add(last)); err != nil {
			return "", s.malformed(err)
		}
	}
	switch end := last.EndStreamAction; {
	case end == nil && strings.Contains(strings.ToLower(header.Get(capabilitiesHeader)), marksEnd):
		return "", s.failure("FOREIGN_SOURCE_UNAVAILABLE", "broke off its list of the table's files")
	case end != nil && end.ErrorMessage != "":
		return "", s.failure("FOREIGN_SOURCE_ERROR", "failed while it listed the table's files: %.300s", end.ErrorMessage)
	case end != nil && end.NextPageToken != "":
		request, err := json.Marshal(map[string]string{"pageToken": end.NextPageToken})
		return string(request), err
	}
	return "", nil
}
