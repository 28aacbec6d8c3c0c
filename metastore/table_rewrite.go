package metastore

import (
	"context"
	"slices"

	"tarn/catalog"
	"tarn/format"
	"tarn/format/delta"
	"tarn/internal/errs"
)

// errGaveWay says that background work has left a table to a statement. It never reaches a caller.
var errGaveWay = errs.New(errs.Conflict, "CONCURRENT_MODIFICATION", "A statement is changing the table.")

// Protected reports whether a row filter or mask binds the writer, who must then learn nothing of the stored rows.
func (w *TableWrite) Protected() bool { return w.call.subject.RequireUnprotected(w.table, "") != nil }

// Stored returns the table's rows without its filter and masks. They are only for [TableWrite.Rearrange]. With
// orderBy, the arrangement has those columns as its clustering.
func (w *TableWrite) Stored(ctx context.Context, orderBy []string) (rows Rows, arrangement format.Arrangement, err error) {
	if err := w.call.subject.RequireOpenLenders(w.table); err != nil && w.call.Caller() != systemUser {
		return Rows{}, arrangement, err
	}
	rows = w.call.m.rowsAt(w.store, w.root, w.table.ID)
	if rows.Table, err = w.base.Read(ctx, w.store); err != nil {
		return Rows{}, arrangement, err
	}
	arrangement, err = w.base.Arrange(ctx, w.store)
	switch {
	case err != nil || orderBy == nil:
	case arrangement.ClusterBy != nil:
		err = errs.Invalidf("DELTA_CLUSTERING_WITH_ZORDER_BY", "OPTIMIZE sorts a clustered table by its own columns. Leave out ZORDER BY.")
	default:
		if err = w.call.requireUnmasked(w.table, "ZORDER BY"); err == nil {
			arrangement.ClusterBy, err = delta.OrderColumns(rows.Table, orderBy)
		}
	}
	if err == nil && (w.table.External || w.table.CatalogManaged || w.table.Loans != nil) {
		err = w.call.m.vouch(ctx, &rows)
	}
	if err != nil {
		return Rows{}, arrangement, err
	}
	rows.Table, w.Layout = rows.With(arrangement.Carried...), w.Layout.With(arrangement.Carried...)
	return rows, arrangement, nil
}

// Rearrange commits a change that moves stored rows to other files.
func (w *TableWrite) Rearrange(ctx context.Context, change format.Change) error {
	if err := w.GiveWay(ctx); err != nil {
		return err
	}
	_, err := w.Apply(ctx, change)
	return err
}

// GiveWay fails a background write while a statement on any replica is changing the table's rows.
func (w *TableWrite) GiveWay(ctx context.Context) error {
	if w.call.Caller() != systemUser {
		return nil
	}
	use, _, err := w.call.m.askReplicas(ctx, w.root, nil)
	if use.Rewrites {
		return errGaveWay
	}
	return err
}

// requireUnmasked guards sorting, since the order of rows would tell of a masked column's values.
func (v *view) requireUnmasked(table *catalog.Object, what string) error {
	if slices.ContainsFunc(v.subject.Protections(table, catalog.AnyColumn), func(p catalog.Protection) bool { return p.Column != "" }) {
		return v.subject.RequireUnprotected(table, what)
	}
	return nil
}

// checkUpkeep is the part of a write's decision that concerns what upkeep has done, or will do.
func (w *TableWrite) checkUpkeep(v *view, table *catalog.Object) error {
	if w.restored != nil {
		if err := requireWhole(table.Securable, w.base, w.restored.State().Version); err != nil {
			return err
		}
	}
	if w.defined == nil || w.creates {
		return nil
	}
	before, after := w.base.State(), w.defined.State()
	if after.Retention < before.Retention || after.LogRetention < before.LogRetention {
		if err := v.subject.RequireManager(table); err != nil {
			return err
		}
	}
	if order := after.Properties[format.ClusterProperty]; order != "" && order != before.Properties[format.ClusterProperty] {
		return v.requireUnmasked(table, "CLUSTER BY")
	}
	return nil
}
