package metastore

import (
	"context"
	"time"

	"tarn/catalog"
	"tarn/format"
	"tarn/storage"
)

// ledger is the part of a [TableWrite] that depends on who decides the commits of its table's format.
type ledger interface {
	// unborn is the state before the table's first commit.
	unborn() format.Snapshot
	// newest is the table at the version that a record of it names, or a later one.
	newest(context.Context, *catalog.Securable) (format.Snapshot, error)
	// draft is the write's base with another definition.
	draft(format.Definition) (format.Snapshot, error)
	// draftRestored is the base with the definition that a restore brings back, or nil if that stays.
	draftRestored() (format.Snapshot, error)
	// commit makes a change the next version, and audits that or its failure. It also returns what it put in storage.
	commit(context.Context, format.Change) (_ *catalog.Object, staged []storage.Location, _ error)
	// checkComplete refuses a table whose folder has versions that the catalog lacks. Their files would count as orphans.
	checkComplete(context.Context) error
	// release comes before VACUUM deletes what only the versions need that were replaced before cutoff.
	// If it makes a version, it moves the write's base there.
	release(ctx context.Context, cutoff time.Time) error
}

// open finds the table's folder, and the version that the write starts from.
func (w *TableWrite) open(ctx context.Context) (err error) {
	m := w.call.m
	if w.root, w.ledger = m.locate(w.table.Securable), (deltaLedger{w}); w.table.Format == format.Iceberg {
		w.ledger = icebergLedger{w}
	}
	if w.store, err = m.storeFor(ctx, w.call.snapshot, w.root); err != nil {
		return err
	}
	if w.creates {
		w.base = w.ledger.unborn()
		return nil
	}
	base, err := w.ledger.newest(ctx, w.table.Securable)
	if err != nil {
		return err
	}
	return w.rebase(base)
}
