package metastore

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/maypok86/otter/v2"

	"tarn/authz"
	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/federation"
	"tarn/internal/errs"
	"tarn/internal/memo"
)

// A source closes its idle connections itself. It is kept well beyond any statement that may still use it.
const sourceLifetime = 48 * time.Hour

// sources holds this replica's pools of connections to foreign systems.
type sources struct {
	guard *federation.Guard
	open  memo.Cache[sourceKey, federation.Source]
}

// sourceKey has the connection's revision, so that a change binds the next request.
type sourceKey struct {
	catalog, connection catalog.ID
	name                string
}

func (m *Metastore) openSources(context.Context) error {
	m.sources.guard = federation.NewGuard(&m.config.Pool.Config().ConnConfig.Config)
	m.sources.open = otter.Must(&otter.Options[sourceKey, federation.Source]{
		ExpiryCalculator: otter.ExpiryAccessing[sourceKey, federation.Source](sourceLifetime),
		OnDeletion:       func(event otter.DeletionEvent[sourceKey, federation.Source]) { go event.Value.Close() },
	})
	return nil
}

// sourceOf opens what a foreign catalog shows. It authorizes nothing.
func (m *Metastore) sourceOf(ctx context.Context, snapshot *catalog.Snapshot, foreign *catalog.Object) (federation.Source, error) {
	connection := snapshot.Object(foreign.Connection)
	if connection == nil {
		return nil, errs.Invalidf("FOREIGN_SOURCE_UNAVAILABLE", "The connection of the catalog %s has been dropped.", foreign.FullName().SQL())
	}
	key := sourceKey{foreign.ID, connection.Revision, foreign.Name}
	if source, ok := m.sources.open.GetIfPresent(key); ok {
		return source, nil
	}
	bodies, err := m.bodies(ctx, connection, foreign)
	if err != nil {
		return nil, err
	}
	target := federation.Target{Catalog: foreign.FullName().SQL(), CatalogOptions: bodies[1].Options}
	if target.Connection, err = m.unsealConnection(connection, bodies[0]); err != nil {
		return nil, err
	}
	opened, err := federation.Open(target, m.sources.guard)
	if err != nil {
		return nil, err
	}
	source, first := m.sources.open.SetIfAbsent(key, opened)
	if !first {
		opened.Close()
	}
	return source, nil
}

// scanForeign gives the rows of the very table that the catalog's record stands for, whose masks the permit carries.
func (c *Call) scanForeign(ctx context.Context, permit authz.ReadPermit, table *catalog.Object) (Rows, error) {
	foreign, described := table.Ancestor(catalog.Catalog), c.discovered.tables[table.FullName().String()]
	if described == nil {
		return Rows{}, errs.Unsupportedf("Reading a foreign table other than by its name")
	}
	if described.Err != nil {
		return Rows{}, described.Err
	}
	body, err := c.m.body(ctx, table)
	if err != nil {
		return Rows{}, err
	}
	if !described.SameAs(shapeOf(body)) {
		delete(c.discovered.tables, table.FullName().String())
		return Rows{}, store.ErrSuperseded
	}
	rows := Rows{permit: &permit, Relation: described.Relation, Scope: string(foreign.Connection)}
	if described.Files != nil {
		// Another address may have other files under the same names.
		rows.Cache, rows.Scope = c.m.scans.cache, string(table.ID+c.snapshot.Object(foreign.Connection).Revision)
		if rows.Table, rows.Store, err = described.Files(ctx); err != nil {
			return Rows{}, err
		}
		err = c.m.vouch(ctx, &rows)
		return rows, err
	}
	rows.Batches = func(ctx context.Context, emit func(arrow.RecordBatch) error) error {
		query, err := described.Relation.Whole()
		if err != nil {
			return err
		}
		return query.Batches(ctx, emit)
	}
	return rows, nil
}

func shapeOf(body *catalog.Body) *federation.Table {
	return &federation.Table{Columns: body.Columns, Origin: body.Origin}
}
