package federation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	icebergo "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"tarn/catalog"
	"tarn/format"
	"tarn/format/iceberg"
	"tarn/format/iceberg/metadata"
	"tarn/storage"
)

// restCatalog is a warehouse of an Iceberg REST catalog. Its top-level namespaces are the schemas.
type restCatalog struct {
	*web
	// scope keeps what it has read in the cache from other sources.
	scope   string
	session atomic.Pointer[restSession]
}

// restSession is what requests need, until it expires.
type restSession struct {
	address string
	header  http.Header
	expires time.Time
}

var manifests = sync.OnceValue(iceberg.NewCache)

func openIceberg(l *link) Source { return &restCatalog{web: newWeb(l), scope: string(catalog.NewID())} }

func (c *restCatalog) begin(ctx context.Context) (*restSession, error) {
	if known := c.session.Load(); known != nil && time.Now().Before(known.expires) {
		return known, nil
	}
	token, lifetime, err := c.token(ctx)
	if err != nil {
		return nil, err
	}
	session := &restSession{below(c.Options["uri"], "v1"), http.Header{}, time.Now().Add(lifetime / 2)}
	if token != "" {
		session.header.Set("Authorization", "Bearer "+token)
	}
	address := below(session.address, "config")
	if warehouse := c.CatalogOptions["warehouse"]; warehouse != "" {
		address += "?warehouse=" + url.QueryEscape(warehouse)
	}
	var config struct{ Defaults, Overrides struct{ Prefix string } }
	if err := c.getJSON(ctx, address, session.header, &config); err != nil {
		return nil, err
	}
	if prefix := cmp.Or(config.Overrides.Prefix, config.Defaults.Prefix); prefix != "" {
		session.address += "/" + prefix
	}
	c.session.Store(session)
	return session, nil
}

// token is the connection's own, or one for its client's credentials.
func (c *restCatalog) token(ctx context.Context) (_ string, lifetime time.Duration, _ error) {
	const longest = 3600
	if c.Options["client_id"] == "" {
		return string(c.Secrets["token"]), longest * time.Second, nil
	}
	form := url.Values{"grant_type": {"client_credentials"}, "scope": {cmp.Or(c.Options["scope"], "catalog")},
		"client_id": {c.Options["client_id"]}, "client_secret": {string(c.Secrets["client_secret"])}}
	var granted struct {
		Token   string `json:"access_token"`
		Seconds int    `json:"expires_in"`
	}
	err := c.lookUp(ctx, func(ctx context.Context) error {
		answer, _, err := c.fetch(ctx, http.MethodPost, cmp.Or(c.Options["oauth2_server_uri"], below(c.Options["uri"], "v1", "oauth", "tokens")),
			http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, form.Encode())
		if errors.Is(err, errRefused) || err == nil && (json.Unmarshal(answer, &granted) != nil || granted.Token == "") {
			return c.refusedLogin()
		}
		return err
	})
	return granted.Token, time.Duration(min(cmp.Or(granted.Seconds, longest), longest)) * time.Second, err
}

type restListing struct {
	Namespaces  [][]string
	Identifiers []struct{ Name string }
	Next        string `json:"next-page-token"`
}

func (c *restCatalog) names(ctx context.Context, path ...string) (names []string, _ error) {
	session, err := c.begin(ctx)
	if err != nil {
		return nil, err
	}
	err = c.eachPage(below(session.address, path...), func(address string) (string, error) {
		var page restListing
		err := c.getJSON(ctx, address, session.header, &page)
		for _, levels := range page.Namespaces {
			if len(levels) == 1 {
				names = append(names, levels[0])
			}
		}
		for _, identifier := range page.Identifiers {
			names = append(names, identifier.Name)
		}
		return page.Next, err
	})
	return names, c.endIfFailed(err)
}

// endIfFailed has the next request sign in again, since its token may have been revoked.
func (c *restCatalog) endIfFailed(err error) error {
	if err != nil {
		c.session.Store(nil)
	}
	return err
}

func (c *restCatalog) Schemas(ctx context.Context) ([]string, error) {
	return c.names(ctx, "namespaces")
}

func (c *restCatalog) Tables(ctx context.Context, schema string) ([]string, error) {
	return c.names(ctx, "namespaces", schema, "tables")
}

func (c *restCatalog) Describe(ctx context.Context, schema string, names ...string) ([]*Table, error) {
	session, err := c.begin(ctx)
	if err != nil {
		return nil, err
	}
	tables, err := describeEach(ctx, schema, names, func(ctx context.Context, described *Table) error {
		address := below(session.address, "namespaces", schema, "tables", described.Name) + "?snapshots=refs"
		described.Files = func(ctx context.Context) (*format.Table, storage.Store, error) {
			now, header := &Table{}, session.header.Clone()
			header.Set("X-Iceberg-Access-Delegation", "vended-credentials")
			snapshot, store, err := c.load(ctx, address, header, now)
			switch {
			case err != nil:
				return nil, nil, err
			case !now.SameAs(described):
				return nil, nil, c.changed(described.Name)
			case snapshot.Root.Scheme() == "file":
				return nil, nil, forbidden("the file: location of an Iceberg table, which would be on Tarn's machine")
			}
			files, err := snapshot.Read(ctx, store)
			return files, store, err
		}
		_, _, err := c.load(ctx, address, session.header, described)
		return err
	})
	return tables, c.endIfFailed(err)
}

// load describes a table, and opens it without reading a file.
func (c *restCatalog) load(ctx context.Context, address string, header http.Header, described *Table) (*iceberg.Snapshot, storage.Store, error) {
	var loaded struct {
		File     string `json:"metadata-location"`
		Metadata json.RawMessage
		vended
	}
	if err := c.getJSON(ctx, address, header, &loaded); err != nil {
		return nil, nil, err
	}
	parsed, err := metadata.ParseTable(metadata.Document{File: loaded.File, JSON: loaded.Metadata})
	if err != nil {
		return nil, nil, err
	}
	id := parsed.TableUUID().String()
	origin := iceberg.Origin{Metadata: parsed.Metadata, File: loaded.File, Scope: c.scope + id, Cache: manifests()}
	if origin.Root, err = metadata.ParseRoot(parsed.Location()); err != nil {
		return nil, nil, err
	}
	snapshot := iceberg.Open(withoutUnreadable(origin, described))
	layout, err := snapshot.Layout()
	if err != nil {
		return nil, nil, err
	}
	described.describeBy(id, layout)
	for i, field := range parsed.CurrentSchema().Fields() {
		described.Origin.Columns[i].ID = field.ID
	}
	described.Comment = parsed.Properties()["comment"]
	return snapshot, &webStore{web: c.web, request: loaded.requests(c.web)}, nil
}

// reshaped is metadata with another current schema.
type reshaped struct {
	table.Metadata
	schema *icebergo.Schema
}

func (r reshaped) CurrentSchema() *icebergo.Schema { return r.schema }

// withoutUnreadable puts a column that no file has in the place of each that Tarn cannot read.
func withoutUnreadable(origin iceberg.Origin, described *Table) iceberg.Origin {
	current := origin.Metadata.CurrentSchema()
	with := func(fields ...icebergo.NestedField) iceberg.Origin {
		other := origin
		other.Metadata = reshaped{origin.Metadata, icebergo.NewSchema(current.ID, fields...)}
		return other
	}
	if _, err := iceberg.Open(origin).Layout(); err == nil {
		return origin
	}
	fields := slices.Clone(current.Fields())
	for i, field := range fields {
		if _, err := iceberg.Open(with(field)).Layout(); err != nil {
			described.cannotRead(i, field.Type.Type())
			fields[i] = icebergo.NestedField{ID: origin.Metadata.LastColumnID() + 1 + i, Name: field.Name, Doc: field.Doc, Type: icebergo.PrimitiveTypes.String}
		}
	}
	return with(fields...)
}
