package metastore

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/identity"
	"tarn/internal/errs"
)

// EnterPipeline is [Metastore.EnterAs] for a pipeline's update. The call may write that pipeline's tables, and reads
// nothing through a row filter or mask.
func (m *Metastore) EnterPipeline(ctx context.Context, pipeline catalog.ID, delegation identity.Delegation, agent string) (*Call, error) {
	c, err := m.EnterAs(ctx, delegation, agent)
	if err == nil {
		c.request.pipeline, c.subject.Pipeline = pipeline, pipeline
	}
	return c, err
}

// DatasetWrite is a pipeline's change to one of its tables.
type DatasetWrite struct {
	*TableWrite
	// Dataset is what the table's record will say. It starts as a copy of what that says now.
	Dataset catalog.Dataset
	// Step, if set, commits with the write, if anything does. Its metrics are those of the table's history.
	Step func(ctx context.Context, tx pgx.Tx, metrics map[string]int64) error

	reschedules bool
	metrics     map[string]int64
	query       *catalog.Query
}

// WriteDataset starts changing one of the tables of the call's pipeline. It creates that as declared, if there is none.
func (c *Call) WriteDataset(ctx context.Context, name catalog.Name, declared catalog.Dataset, operation string) (_ *DatasetWrite, err error) {
	d := &DatasetWrite{Dataset: declared}
	if c.snapshot.Find(catalog.Table, name) == nil {
		d.TableWrite, err = c.CreateTable(ctx, name, false)
	} else {
		d.TableWrite, err = c.beginDatasetWrite(ctx, name, declared.Type, operation)
	}
	if err != nil {
		return nil, err
	}
	if d.dataset, d.Dataset.Pipeline, d.Dataset.Marks = d, c.request.pipeline, map[string]string{}; d.creates {
		return d, nil
	}
	maps.Copy(d.Dataset.Marks, d.table.Dataset.Marks)
	return d, nil
}

func (v *view) requireKeep(table *catalog.Object, kind catalog.DatasetType) error {
	if err := v.subject.RequireKeep(table); err != nil || table.Dataset.Type == kind {
		return err
	}
	return errs.Invalidf("CANNOT_CHANGE_DATASET_TYPE", "%s is a %s. Drop it to make it a %s.", table.FullName().SQL(), table.Noun(), kind.Lower())
}

// RequireKeepable refuses a table that exists, unless [Call.WriteDataset] would take it.
func (c *Call) RequireKeepable(name catalog.Name, kind catalog.DatasetType) error {
	table := c.snapshot.Find(catalog.Table, name)
	if table == nil {
		return nil
	}
	return c.rehearse(objectAction("get", catalog.Table, name), func() error { return c.requireKeep(table, kind) })
}

func (c *Call) beginDatasetWrite(ctx context.Context, name catalog.Name, kind catalog.DatasetType, operation string) (*TableWrite, error) {
	w := &TableWrite{attempted: objectAction("get", catalog.Table, name, "operation", operation), operation: operation}
	w.authorize = func(v *view, table *catalog.Object) error {
		if err := v.requireKeep(table, kind); err != nil || w.Attach == nil || table.Dataset.Private {
			return err
		}
		return v.subject.RequireManager(table)
	}
	return c.beginWrite(ctx, name, w)
}

// Untraced keeps the write out of lineage.
func (d *DatasetWrite) Untraced() { d.traced = true }

// Creates reports whether there is no table yet.
func (d *DatasetWrite) Creates() bool { return d.creates }

// Version is that of the table which the write starts from.
func (d *DatasetWrite) Version() int64 { return d.table.Version }

// Overwrite takes all earlier rows away.
func (d *DatasetWrite) Overwrite() { d.removeAll = !d.creates }

// Replace also lets the table be defined anew, and has its flows start from nothing.
func (d *DatasetWrite) Replace() {
	d.replaces, d.removeAll, d.resetsFlows = !d.creates, !d.creates, !d.creates
}

// Declare keeps the statement that declares the table with its next definition.
func (d *DatasetWrite) Declare(query catalog.Query) {
	d.body, d.query = new(*d.body), &query
	d.body.Query = query
}

// Reschedule sets the table's schedule, which otherwise stays.
func (d *DatasetWrite) Reschedule(schedule catalog.Schedule) {
	d.Dataset.Schedule, d.reschedules = schedule, true
}

// remarks reports whether a write changes what its pipeline remembers of the table.
func (w *TableWrite) remarks() bool {
	d := w.dataset
	return d != nil && !w.creates && (!maps.Equal(d.Dataset.Marks, w.table.Dataset.Marks) || d.reschedules && d.Dataset.Schedule != w.table.Dataset.Schedule)
}

// decideDataset is the part of a write's decision that concerns its pipeline. Table is the write's own copy.
func (w *TableWrite) decideDataset(e *edit, table *catalog.Object) error {
	d := w.dataset
	if d == nil {
		return nil
	}
	next := d.Dataset
	if next.Marks = maps.Clone(next.Marks); !w.creates {
		if !maps.Equal(table.Dataset.Marks, w.table.Dataset.Marks) {
			return store.ErrSuperseded
		}
		if !d.reschedules {
			next.Schedule = table.Dataset.Schedule
		}
	}
	if table.Dataset = &next; w.remarks() { // a write that makes no version puts no record
		e.draft.Put(table.Clone())
	}
	if d.Step != nil {
		e.effects = append(e.effects, func(ctx context.Context, tx pgx.Tx) error { return d.Step(ctx, tx, d.metrics) })
	}
	return nil
}

// KeptRows gives a pipeline the record and the stored rows of one of its own tables, whatever filter or mask that has.
func (c *Call) KeptRows(ctx context.Context, name catalog.Name) (table *catalog.Object, _ Rows, _ error) {
	rows, err := read(c, c.useAction(catalog.Table, name, "READ"), func() (_ Rows, err error) {
		if table, err = c.find(catalog.Table, name); err != nil {
			return Rows{}, err
		}
		permit, err := c.subject.ReadKept(table)
		if err != nil {
			return Rows{}, err
		}
		c.permits = append(c.permits, permit.Claim)
		return c.Scan(ctx, permit)
	})
	return table, rows, err
}

// Kept returns the record of a table of the call's pipeline, or nil if it has none of that name.
func (c *Call) Kept(name catalog.Name) *catalog.Object {
	if table := c.snapshot.Find(catalog.Table, name); table != nil && table.Dataset != nil && table.Dataset.Pipeline == c.request.pipeline {
		return table
	}
	return nil
}

// DropPrivate deletes the private tables of the call's pipeline for which unused holds.
func (c *Call) DropPrivate(unused func(*catalog.Object) bool) error {
	for _, record := range slices.Collect(c.snapshot.Datasets(c.request.pipeline)) {
		table := c.snapshot.Object(record.ID)
		if table == nil || !table.Dataset.Private || !unused(table) {
			continue
		}
		attempted := objectAction("delete", catalog.Table, table.FullName(), "purge", "true")
		if err := c.drop(attempted, func(v *view) (*catalog.Object, error) { return v.again(table) }, false, true); err != nil {
			return err
		}
	}
	return nil
}

// dropJournal comes with dropping a table, so that one of the same name starts afresh.
func (m *Metastore) dropJournal(e *edit, table *catalog.Object) {
	if table.Dataset == nil {
		return
	}
	name := catalog.JournalName(table.Dataset.Pipeline, table.FullName())
	if journal := e.snapshot.Child(table.Container, catalog.Table, name.Last()); journal != nil && journal.IsJournal() {
		m.drop(e, journal, true)
	}
}
