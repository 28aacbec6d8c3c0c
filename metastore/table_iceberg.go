package metastore

import (
	"context"
	"errors"
	"maps"
	"time"

	icebergtable "github.com/apache/iceberg-go/table"

	"tarn/authz"
	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/format"
	"tarn/format/iceberg"
	"tarn/format/iceberg/metadata"
	"tarn/storage"
)

func (m *Metastore) icebergOrigin(table *catalog.Securable) iceberg.Origin {
	return iceberg.Origin{Version: table.Version, Root: m.locate(table), Scope: string(table.ID), Cache: m.icebergStates.manifests}
}

// icebergSnapshot returns an Iceberg table as its record names it. It authorizes nothing.
func (m *Metastore) icebergSnapshot(ctx context.Context, table *catalog.Securable) (*iceberg.Snapshot, error) {
	known, ok := m.icebergStates.snapshots.GetIfPresent(table.ID)
	if ok && known.metadata == table.Metadata {
		return known.Snapshot, nil
	}
	state, err := m.icebergState(ctx, table)
	if err != nil {
		return nil, err
	}
	origin := m.icebergOrigin(table)
	origin.Metadata, origin.File = state.Metadata, state.File
	snapshot := iceberg.Open(origin)
	m.icebergStates.snapshots.Set(table.ID, openedIceberg{snapshot, table.Metadata, len(state.JSON)})
	return snapshot, nil
}

func (c *Call) scanIceberg(ctx context.Context, permit authz.ReadPermit, table *catalog.Object) (Rows, error) {
	folder, err := c.icebergFolder(ctx, c.m.locate(table.Securable))
	if err != nil {
		return Rows{}, err
	}
	snapshot, err := c.m.icebergSnapshot(ctx, table.Securable)
	if err != nil {
		return Rows{}, err
	}
	rows := c.m.rowsAt(folder.Store, folder.Root, table.ID)
	rows.permit, rows.snapshot = &permit, snapshot
	if err := c.pinCurrent(ctx, rows); err != nil {
		return Rows{}, err
	}
	if rows.Table, err = snapshot.Read(ctx, rows.Store); err != nil {
		return Rows{}, err
	}
	rows.WholeDigits = snapshot.WholeDigits()
	err = c.m.vouch(ctx, &rows)
	return rows, err
}

// icebergLedger is the [ledger] of an Iceberg table. Postgres decides its commits, wherever its files are.
type icebergLedger struct{ *TableWrite }

// asIceberg is nil for a snapshot of another format, and for none.
func asIceberg(snapshot format.Snapshot) *iceberg.Snapshot {
	found, _ := snapshot.(*iceberg.Snapshot)
	return found
}

func (w icebergLedger) unborn() format.Snapshot {
	return iceberg.Open(w.call.m.icebergOrigin(w.table.Securable))
}

// newest is the table's latest state, unless that has another definition.
func (w icebergLedger) newest(ctx context.Context, table *catalog.Securable) (format.Snapshot, error) {
	for {
		current, err := w.call.m.store.Current()
		if err != nil {
			return nil, err
		}
		later := current.Securable(table.ID)
		if later == nil || later.Revision != table.Revision || later.Location != table.Location {
			return nil, store.ErrSuperseded
		}
		snapshot, err := w.call.m.icebergSnapshot(ctx, later)
		if err == nil {
			return snapshot, nil
		} else if !errors.Is(err, store.ErrSuperseded) { // or else someone has committed, so no limit is needed
			return nil, err
		}
	}
}

func (w icebergLedger) draft(definition format.Definition) (format.Snapshot, error) {
	draft, err := asIceberg(w.base).Define(definition, w.replaces)
	if err == nil {
		err = draft.CheckWritable()
	}
	if err != nil {
		return nil, err
	}
	return draft, nil
}

// draftRestored is nil, since Iceberg's rollback leaves the schema alone.
func (icebergLedger) draftRestored() (format.Snapshot, error) { return nil, nil }

func (w icebergLedger) commit(ctx context.Context, change format.Change) (*catalog.Object, []storage.Location, error) {
	commit := &iceberg.Commit{
		Change: change, Operation: w.operation, User: w.call.Caller().Name,
		Base: asIceberg(w.base), Defined: asIceberg(w.defined), Restored: asIceberg(w.restored),
	}
	if err := commit.Stage(ctx, w.store); err != nil {
		return nil, commit.Staged, w.call.note(w.attempted, err)
	}
	committed, err := w.decideOn(ctx, commit)
	return committed, commit.Staged, err
}

func (w icebergLedger) decideOn(ctx context.Context, commit *iceberg.Commit) (*catalog.Object, error) {
	c := w.call
	leave, err := c.m.scans.turns.enterRewrite(ctx, c, w.table.ID, !commit.Appends())
	if err != nil {
		return nil, c.note(w.attempted, err)
	}
	defer leave()
	decision := &icebergCommit{table: w.table, decide: w.decideIceberg, reshaped: true}
	if w.dataset != nil {
		decision.query = w.dataset.query
	}
	decision.next = func(base *metadata.Table) (*metadata.Table, error) {
		latest := commit.Base
		if base != nil && decision.record.Version != latest.Version {
			origin := c.m.icebergOrigin(decision.record)
			origin.Metadata, origin.File = base.Metadata, base.File
			latest = iceberg.Open(origin)
		}
		var recent icebergtable.Metadata
		finish := metadata.EncodeTable
		if base != nil && commit.OnlyAddsSnapshot() {
			recent, finish = base.Recent(), base.Extended
		}
		built, err := commit.Build(ctx, w.store, latest, recent)
		if err != nil || built == nil {
			return base, err
		}
		return finish(built)
	}
	if err := c.commitIceberg(ctx, w.attempted, decision); err != nil {
		return nil, err
	}
	w.newBody = decision.body
	return decision.table, nil
}

// decideIceberg also keeps the tags of a dropped column, since an outside engine can bring that back.
func (w icebergLedger) decideIceberg(ctx context.Context, e *edit) (*catalog.Object, error) {
	table, err := w.decide(ctx, e)
	if err != nil || w.creates {
		return table, err
	}
	if table.Location != w.table.Location {
		return nil, store.ErrSuperseded
	}
	if w.defined == nil {
		return table, nil
	}
	before, _ := w.base.Layout() // it has succeeded
	stays := map[int]bool{}
	for _, column := range w.Layout.Columns {
		stays[column.ID] = true
	}
	for _, column := range before.Columns {
		if tags := e.snapshot.Securable(table.ID).ColumnTags[catalog.Fold(column.Name)]; len(tags) > 0 && !stays[column.ID] {
			retired := map[int]catalog.Tags{column.ID: tags}
			maps.Copy(retired, table.RetiredTags)
			table.RetiredTags = retired
		}
	}
	return table, nil
}

// checkComplete has nothing to go by: a metadata file is written before its commit is decided, and may never be.
func (icebergLedger) checkComplete(context.Context) error { return nil }

// release expires snapshots, and starts the write anew from there.
func (w icebergLedger) release(ctx context.Context, cutoff time.Time) error {
	table, err := w.decideOn(ctx, &iceberg.Commit{Base: asIceberg(w.base), Expiry: &cutoff})
	if w.newBody = nil; err != nil {
		return err
	}
	base, err := w.newest(ctx, table.Securable)
	if err != nil {
		return err
	}
	w.base = base
	w.call.m.pins.advance(ctx, w.root, table.Version)
	return nil
}
