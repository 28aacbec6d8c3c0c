package metastore

import (
	"context"
	"maps"
	"time"

	"tarn/catalog"
	"tarn/format"
	"tarn/format/delta"
	"tarn/internal/errs"
)

// deltaLedger is the [ledger] of a Delta table.
type deltaLedger struct{ *TableWrite }

// asDelta is nil for a snapshot of another format, and for none.
func asDelta(snapshot format.Snapshot) *delta.Snapshot {
	found, _ := snapshot.(*delta.Snapshot)
	return found
}

func (w deltaLedger) log() delta.Log { return delta.Log{Store: w.store, Root: w.root} }

func (w deltaLedger) unborn() format.Snapshot { return delta.Unborn(string(w.table.ID), w.root) }

func (w deltaLedger) newest(ctx context.Context, table *catalog.Securable) (format.Snapshot, error) {
	return delta.Versioned(w.call.m.newestSnapshot(ctx, w.log(), table))
}

// draft defines the table anew. The property for the feature catalogManaged is not stored: it opens a
// managed table to outside writers, for good.
func (w deltaLedger) draft(definition format.Definition) (format.Snapshot, error) {
	value, opens := definition.Properties[delta.CatalogManagedProperty]
	switch {
	case opens && value != "supported":
		return nil, errs.BadValuef("The property %s must be supported, not %.50q.", delta.CatalogManagedProperty, value)
	case opens && w.table.External:
		return nil, errs.BadValuef("An external table cannot be catalog-managed.")
	}
	definition.Properties = merged(definition.Properties, nil, []string{delta.CatalogManagedProperty})
	draft, err := asDelta(w.base).Define(definition, w.replaces)
	if err == nil && opens {
		draft.Open(string(w.table.ID))
	}
	return delta.Versioned(draft, err)
}

// noteOpening brings the record and the body in line with an encoded commit that opens the table.
func (w deltaLedger) noteOpening(table *catalog.Object) {
	if defined := asDelta(w.defined); defined != nil && defined.CatalogManaged() && !table.CatalogManaged {
		table.CatalogManaged, w.newBody.Properties = true, maps.Clone(defined.Metadata.Properties())
	}
}

func (w deltaLedger) draftRestored() (format.Snapshot, error) {
	draft, err := asDelta(w.base).Restore(asDelta(w.restored))
	if err != nil || draft.DefinedAs(asDelta(w.base)) {
		return nil, err
	}
	return draft, nil
}

func (w deltaLedger) checkComplete(ctx context.Context) error {
	if w.table.External {
		return nil
	}
	return w.call.m.checkNotDiverged(ctx, w.log(), w.table.ID, w.base.State().Version+1)
}

// release publishes, or a commit that Postgres still holds would come back after the log was cleaned.
func (w deltaLedger) release(ctx context.Context, _ time.Time) error {
	if w.table.External {
		return nil
	}
	return w.call.m.publish(ctx, w.log(), w.table.ID)
}
