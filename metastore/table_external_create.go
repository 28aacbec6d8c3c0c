package metastore

import (
	"context"
	"errors"

	"tarn/catalog"
	"tarn/format"
	"tarn/format/delta"
	"tarn/internal/errs"
	"tarn/storage"
)

// CreateTableAt starts creating an external Delta table in an empty folder. Replace is as in [Call.CreateTable].
func (c *Call) CreateTableAt(ctx context.Context, name catalog.Name, placement Placement, replace bool) (*TableWrite, error) {
	if replace && c.snapshot.Find(catalog.Table, name) != nil {
		return c.replaceTable(ctx, name, placement)
	}
	w := &TableWrite{
		call: c, attempted: placement.creation(catalog.Table, name), operation: "CREATE TABLE", creates: true, body: &catalog.Body{},
		authorize: func(v *view, table *catalog.Object) error {
			if _, err := v.vacancy(catalog.Table, name); err != nil {
				return err
			}
			return c.m.place(v, table, placement)
		},
	}
	_, err := c.precheck(catalog.Table, name, w.body, placement, func(table *catalog.Object) error {
		w.table = table
		if err := w.open(ctx); err != nil {
			return err
		}
		if entries, err := w.store.List(ctx, w.root); err != nil || len(entries) > 0 {
			return errors.Join(err, errOccupied(w.root))
		}
		return nil
	})
	w.ledger = externalCreation{deltaLedger{w}}
	return w, err
}

func errOccupied(root storage.Location) error {
	return errs.Invalidf("DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION", "%s already holds files. A table with new rows or rules needs an empty folder.", root)
}

// externalCreation claims the folder with a first version, and only then registers it.
type externalCreation struct{ deltaLedger }

func (w externalCreation) commit(ctx context.Context, change format.Change) (table *catalog.Object, _ []storage.Location, err error) {
	commit := &delta.Commit{Change: change, Operation: w.operation, User: w.call.Caller().Name, Base: asDelta(w.base), Defined: asDelta(w.defined)}
	if err := w.log().Start(ctx, commit, errOccupied(w.root)); err != nil {
		return nil, commit.Staged, w.call.note(w.attempted, err)
	}
	w.newBody.Comment, w.newBody.Properties = commit.Defined.Metadata.Description, commit.Defined.Metadata.Properties()
	err = w.call.change(w.attempted, func(ctx context.Context, e *edit) (err error) {
		if table, err = w.decide(ctx, e); err == nil {
			w.put(e, table)
		}
		return err
	})
	return table, commit.Staged, err
}

// Checkpoint saves the log of a Delta table as it is, so that no reader replays what came before.
func (w *TableWrite) Checkpoint(ctx context.Context) error {
	ledger, isDelta := w.ledger.(deltaLedger)
	if !isDelta {
		return w.Fail(errs.Invalidf("DELTA_ONLY_OPERATION", "Only a Delta table has checkpoints."))
	}
	if err := w.call.change(w.attempted, func(ctx context.Context, e *edit) error { _, err := w.decide(ctx, e); return err }); err != nil {
		return err
	}
	return ledger.log().Checkpoint(ctx, w.base.State().Version)
}
