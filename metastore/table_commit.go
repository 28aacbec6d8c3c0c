package metastore

import (
	"cmp"
	"context"
	"log/slog"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/catalog/store"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/lineage"
	"tarn/storage"
)

// errOvertaken says that another commit took the version. It never reaches a caller.
var errOvertaken = errs.New(errs.Conflict, "CONCURRENT_MODIFICATION", "Another writer committed first.")

// Apply moves a change's files into the table and makes it the next version. On failure nothing changes, unless
// the error's code is OutcomeUnknown. The code Conflict means that the statement may start again.
func (w *TableWrite) Apply(ctx context.Context, change format.Change) (Info, error) {
	if w.dataset != nil {
		w.dataset.metrics = change.Metrics
	}
	if change.RemoveAll = change.RemoveAll || w.removeAll; w.changesNothing(change) {
		return w.call.info(w.table, w.body), w.Skip()
	}
	if err := w.checkFlow(); err != nil {
		return Info{}, w.Fail(err)
	}
	if w.resetsFlows && change.RemoveAll {
		change.Parameters = merged(change.Parameters, map[string]string{format.FullRefresh: "true"}, nil)
	}
	committed, staged, err := w.ledger.commit(ctx, change)
	if err != nil {
		if !errs.Is(err, errs.OutcomeUnknown) {
			w.discard(ctx, staged)
		}
		return Info{}, err
	}
	w.progress.announce()
	return w.call.info(committed, cmp.Or(w.newBody, w.body)), nil
}

// current returns the table's newest record, if it still has the definition that the write saw.
func (w *TableWrite) current() (*catalog.Securable, error) {
	snapshot, err := w.call.m.store.Current()
	if err != nil {
		return nil, err
	}
	if table := snapshot.Object(w.table.ID); table != nil && table.Revision == w.table.Revision {
		return table.Securable, nil
	}
	return nil, store.ErrSuperseded
}

// mirrorColumns has the catalog show an external table's new columns. Queries take them from the log anyway.
func (w *TableWrite) mirrorColumns() {
	err := w.call.change(objectAction("update", catalog.Table, w.table.FullName()), func(ctx context.Context, e *edit) error {
		table, err := w.decide(ctx, e)
		if err == nil {
			w.put(e, table)
		}
		return err
	})
	if err != nil {
		slog.Warn("The catalog could not take over an external table's new columns", "table", w.table.ID, "error", err)
	}
}

// decide authorizes and validates the write under the version lock. It returns a copy of the table's record, to edit.
func (w *TableWrite) decide(ctx context.Context, e *edit) (table *catalog.Object, err error) {
	if w.creates {
		table = &catalog.Object{Securable: w.table.Securable}
		table.Container, err = e.again(w.table.Container)
	} else {
		table, err = e.again(w.table)
	}
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(w.authorize(&e.view, table), e.recheck(w.call.permits), w.checkUpkeep(&e.view, table)); err != nil {
		return nil, err
	}
	if table.Revision != w.table.Revision {
		return nil, store.ErrSuperseded
	}
	if err := w.decideFlows(ctx, e); err != nil {
		return nil, err
	}
	table = &catalog.Object{Securable: table.Clone(), Container: table.Container}
	table.Updated = e.stamp()
	if err := w.decideDataset(e, table); err != nil || w.newBody == nil {
		return table, err
	}
	table.Loans = withLoans(table.Loans, w.loans)
	if err := w.reshape(e, table); err != nil {
		return nil, err
	}
	if err := e.addKeys(table, w.newBody.Columns, w.Keys); err != nil {
		return nil, err
	}
	for _, attachment := range w.Attach {
		if err := w.call.m.attach(ctx, &e.view, table.Securable, w.newBody.Columns, attachment); err != nil {
			return nil, err
		}
	}
	return table, nil
}

func (w *TableWrite) reshape(e *edit, table *catalog.Object) error {
	for _, column := range w.Columns {
		if i := datatype.FieldIndex(w.newBody.Columns, column.Name); !w.replaces && (i < 0 || !w.newBody.Columns[i].Type.Equal(column.Type)) {
			if err := requireUnusedByPolicy(table, w.Columns, column.Name); err != nil {
				return err
			}
		}
	}
	for _, name := range w.reassigned {
		if len(table.ColumnTags[catalog.Fold(name)]) > 0 || requireUnusedByPolicy(table, w.Columns, name) != nil {
			return errs.Invalidf("COLUMN_USED_BY_POLICY", "The name %s has tags, a mask or a part in a filter, and was not the same column's "+
				"at that version. Remove those first, and set them again afterwards.", datatype.QuoteName(name))
		}
	}
	for to, from := range w.renamed {
		if tags := table.ColumnTags[catalog.Fold(from)]; tags != nil {
			table.ColumnTags = merged(table.ColumnTags, map[string]catalog.Tags{catalog.Fold(to): tags}, nil)
		}
	}
	if table.Keys = catalog.KeptKeys(table.Keys, w.newBody.Columns, w.renamed); w.replaces {
		table.Keys = nil
	}
	e.followColumns(table, lineage.Reshaping{Before: w.Columns, After: w.newBody.Columns, Renamed: w.renamed, Restores: w.restored != nil})
	return e.reshape(table, w.Columns, w.newBody.Columns)
}

func (w *TableWrite) put(e *edit, table *catalog.Object) {
	if w.newBody != nil {
		e.draft.PutWithBody(table.Securable, w.newBody)
	} else {
		e.draft.Put(table.Securable)
	}
}

// discard removes what a write that certainly did not commit has left in storage.
func (w *TableWrite) discard(ctx context.Context, staged []storage.Location) {
	var err error
	if ctx = context.WithoutCancel(ctx); w.creates && !w.table.External {
		err = w.store.Delete(ctx, w.root)
	} else {
		err = format.Erase(ctx, w.store, staged)
	}
	if err != nil {
		slog.Warn("A failed write left files behind", "location", w.root, "error", err)
	}
}
