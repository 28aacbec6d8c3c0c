package metastore

import (
	"context"
	"maps"
	"slices"

	"tarn/catalog"
	"tarn/format/delta"
	"tarn/internal/errs"
	"tarn/storage"
)

// Borrow makes a write that creates or replaces its table a shallow clone of source.
func (w *TableWrite) Borrow(source Rows, properties map[string]string) error {
	lent, base := asDelta(source.snapshot), asDelta(w.base)
	if source.earlier != nil {
		lent = asDelta(source.earlier)
	}
	var lender *catalog.Object
	if source.permit != nil {
		lender, _ = source.permit.Table() // it has been read with
	}
	switch {
	case lent == nil || base == nil || lender == nil || lender.External || w.table.External:
		return errs.Unsupportedf("A shallow clone of, or as, anything but a managed Delta table")
	case w.table.CatalogManaged:
		return errs.Unsupportedf("Replacing a catalog-managed table with a shallow clone")
	case (source.root.Scheme() == "file") != (w.root.Scheme() == "file"):
		return errs.Unsupportedf("A shallow clone between a local folder and an object store")
	}
	w.loans = append(slices.Clip(lender.Loans), catalog.Loan{Table: lender.ID, Version: lent.Version})
	if slices.ContainsFunc(w.loans, func(loan catalog.Loan) bool { return loan.Table == w.table.ID }) {
		return errs.Invalidf("DELTA_CLONE_AMBIGUOUS_TARGET", "A table cannot be a shallow clone of itself, or of a clone of itself. Use RESTORE.")
	}
	draft, err := base.Borrow(lent, string(lender.ID), properties)
	if err != nil {
		return err
	}
	w.restored = draft
	return w.adopt(draft)
}

// withLoans keeps each table's oldest loan, since the clone's own earlier versions still read that.
func withLoans(held, added []catalog.Loan) []catalog.Loan {
	held = slices.Clone(held)
	for _, loan := range added {
		if i := slices.IndexFunc(held, func(other catalog.Loan) bool { return other.Table == loan.Table }); i >= 0 {
			held[i].Version = min(held[i].Version, loan.Version)
		} else {
			held = append(held, loan)
		}
	}
	return held
}

// storeFor holds a folder. That of a shallow clone comes with what the clone has borrowed.
func (m *Metastore) storeFor(ctx context.Context, snapshot *catalog.Snapshot, folder storage.Location) (storage.Store, error) {
	own, err := m.plainStore(ctx, snapshot, folder)
	if err != nil || snapshot == nil { // there is none before the first start
		return own, err
	}
	table := snapshot.Securable(catalog.ID(folder.Name()))
	if table == nil || table.Loans == nil || m.locate(table) != folder {
		return own, nil
	}
	borrowing := storage.Borrowing{Store: own}
	for _, loan := range table.Loans {
		mount := storage.Mount{From: m.locate(snapshot.Securable(loan.Table)), At: delta.BorrowedAt(m.locate(table), string(loan.Table))}
		if mount.Store, err = m.plainStore(ctx, snapshot, mount.From); err != nil {
			return nil, err
		}
		borrowing.Mounts = append(borrowing.Mounts, mount)
	}
	return borrowing, nil
}

func isLent(snapshot *catalog.Snapshot, table catalog.ID) bool {
	for range snapshot.Borrowers(table) {
		return true
	}
	return false
}

// spareLent takes out of the garbage what the table's shallow clones need. One of those may be cloned meanwhile, so it
// goes on until it has seen all.
func (v *vacuuming) spareLent(ctx context.Context) error {
	for seen, more := map[catalog.ID]bool{}, true; more && len(v.garbage) > 0; {
		snapshot, err := v.call.m.store.Current()
		if err != nil {
			return err
		}
		more = false
		for clone := range snapshot.Borrowers(v.table.ID) {
			if !seen[clone.ID] && !clone.Purging {
				if seen[clone.ID], more = true, true; v.spareFor(ctx, snapshot, clone) != nil {
					return errs.Invalidf("DELTA_CLONE_UNREADABLE", "A shallow clone of the table cannot be read, so VACUUM deletes nothing.")
				}
			}
		}
	}
	return nil
}

// spareFor follows the clone's own VACUUM: its versions keep their files until that has given them up, and no statement reads them.
func (v *vacuuming) spareFor(ctx context.Context, snapshot *catalog.Snapshot, clone *catalog.Securable) error {
	m, first := v.call.m, clone.Vacuumed.Before
	log, err := m.tableLog(ctx, snapshot, clone)
	if err != nil {
		return err
	}
	use, used, err := m.askReplicas(ctx, log.Root, nil)
	if err != nil {
		return err
	} else if used {
		first = min(first, use.Oldest)
	}
	if snapshot, err = m.store.Current(); err != nil || snapshot.Securable(clone.ID) == nil { // it may have been replaced by a later clone
		return err
	}
	newest, err := m.newestSnapshot(ctx, log, snapshot.Securable(clone.ID))
	if err != nil {
		return err
	}
	history, err := log.History(ctx, newest)
	if err != nil {
		return err
	}
	mount := delta.BorrowedAt(log.Root, string(v.table.ID))
	return history.EachNeeded(ctx, first, func(file storage.Location) {
		if mount.Contains(file) {
			delete(v.garbage, file.Moved(mount, v.root))
		}
	})
}

// leaveBorrowed takes the files of other tables out of the garbage.
func (v *vacuuming) leaveBorrowed() {
	maps.DeleteFunc(v.garbage, func(file storage.Location, _ int64) bool { return v.root.Child(storage.BorrowedFolder).Contains(file) })
}
