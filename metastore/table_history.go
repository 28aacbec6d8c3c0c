package metastore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/format"
	"tarn/format/delta"
	"tarn/internal/errs"
)

var errNoHistory = errs.Invalidf("DELTA_ONLY_OPERATION", "Only a Delta table has a history.")

func (r Rows) history(ctx context.Context) (format.History, error) {
	if r.snapshot == nil {
		return nil, errNoHistory
	}
	return r.snapshot.History(ctx, r.Store)
}

// Past returns an earlier version of rows, or their change feed.
func (c *Call) Past(ctx context.Context, rows Rows, past catalog.Past) (Rows, error) {
	what := "Time travel"
	if past.Changes {
		what = "Reading the change feed"
	}
	if err := c.RequireUnprotected(rows, what); err != nil {
		return Rows{}, err
	}
	history, err := rows.history(ctx)
	if err != nil {
		return Rows{}, err
	}
	if rows.permit != nil && rows.permit.RequireUnsealed(0) != nil {
		first, err := history.At(ctx, past.From)
		if err != nil {
			return Rows{}, err
		}
		if err := c.rehearseRead(rows, func() error { return rows.permit.RequireUnsealed(first.State().Since) }); err != nil {
			return Rows{}, err
		}
	}
	latest := rows.snapshot
	rows.snapshot, rows.WholeDigits = nil, nil
	if past.Changes {
		rows.Table, err = history.Changes(ctx, past.From, past.To)
	} else if rows.earlier, err = history.At(ctx, past.From); err == nil {
		rows.Table, err = rows.earlier.Read(ctx, rows.Store)
	}
	if err == nil {
		err = c.pinPast(ctx, rows, latest, history, past)
	}
	if err != nil {
		return Rows{}, err
	}
	err = c.m.vouch(ctx, &rows)
	return rows, err
}

// RequireUnprotected refuses, and audits, what would get around a row filter or mask on rows. A path that has one
// cannot be opened at all.
func (c *Call) RequireUnprotected(rows Rows, what string) error {
	if rows.permit == nil {
		return nil
	}
	return c.rehearseRead(rows, func() error { return rows.permit.RequireUnprotected(what) })
}

func (c *Call) rehearseRead(rows Rows, authorize func() error) error {
	table, err := rows.permit.Table()
	if err != nil {
		return err
	}
	return c.rehearse(c.useAction(catalog.Table, table.FullName(), "READ"), authorize)
}

func (r Rows) protected() bool {
	return r.permit != nil && cmp.Or(r.permit.RequireUnprotected(""), r.permit.RequireUnsealed(0)) != nil
}

// Versions describes the newest commits of rows' table. Under a row filter or mask it leaves out what tells of rows.
func (r Rows) Versions(ctx context.Context, limit int64) ([]format.Version, error) {
	history, err := r.history(ctx)
	if err != nil {
		return nil, err
	}
	versions, err := history.Versions(ctx, limit)
	for i := 0; i < len(versions) && r.protected(); i++ {
		versions[i].Parameters, versions[i].Metrics = nil, nil
	}
	return versions, err
}

// Detail describes a table that keeps versions.
type Detail struct {
	format.Detail
	format.State
	Location string
	// Files and Bytes are nil under a row filter or mask.
	Files, Bytes *int64
}

// Detail describes rows' table.
func (r Rows) Detail(ctx context.Context) (Detail, error) {
	if r.snapshot == nil {
		return Detail{}, errs.Invalidf("DELTA_ONLY_OPERATION", "DESCRIBE DETAIL takes a Delta or Iceberg table. Use DESCRIBE EXTENDED.")
	}
	detail := Detail{Detail: r.snapshot.Detail(), State: r.snapshot.State(), Location: r.root.String()}
	if detail.Modified == nil {
		if versions, err := r.Versions(ctx, 1); err != nil {
			return Detail{}, err
		} else if len(versions) > 0 { // else the log has only a checkpoint
			detail.Modified = &versions[0].Time
		}
	}
	if !r.protected() {
		detail.Files, detail.Bytes = new(int64(len(r.Files))), new(format.TotalSize(r.Files))
	}
	return detail, nil
}

// Definition returns what a copy of rows' table is declared to be.
func (r Rows) Definition() (format.Definition, error) {
	snapshot := r.snapshot
	if r.earlier != nil {
		snapshot = r.earlier
	}
	if snapshot == nil {
		return format.Definition{}, errs.Unsupportedf("Cloning a table that is not Delta")
	}
	definition, err := snapshot.Definition()
	definition.Properties = delta.Portable(definition.Properties)
	return definition, err
}

// Restore makes the write one that gives the table the rows and definition that it had. It returns the files that
// the table has now, and those that it will have.
func (w *TableWrite) Restore(ctx context.Context, moment catalog.Moment) (before, after []format.File, version int64, _ error) {
	history, err := w.base.History(ctx, w.store)
	if err == nil {
		w.restored, err = history.At(ctx, moment)
	}
	if err == nil {
		err = requireRestorable(w.table, w.restored.State().Since)
	}
	if err == nil {
		err = w.call.pin(ctx, w.root, w.base, tableUse{Oldest: w.restored.State().Version})
	}
	if err != nil {
		return nil, nil, 0, err
	}
	now, err := w.base.Read(ctx, w.store)
	if err != nil {
		return nil, nil, 0, err
	}
	then, err := w.restored.Read(ctx, w.store)
	if err == nil {
		_, err = checkFiles(ctx, w.store, then.Files)
	}
	if err == nil {
		err = format.Each(ctx, then.Files, func(ctx context.Context, _ int, file format.File) error {
			_, err := format.Deleted(ctx, w.store, file.Deleted)
			return err
		})
	}
	if err != nil {
		return nil, nil, 0, err
	}
	for _, column := range now.Columns {
		i := slices.IndexFunc(then.Columns, func(earlier format.Column) bool { return earlier.Stored.Name == column.Stored.Name })
		if i >= 0 && !strings.EqualFold(then.Columns[i].Name, column.Name) {
			w.reassigned = append(w.reassigned, column.Name, then.Columns[i].Name)
		}
	}
	draft, err := w.ledger.draftRestored()
	if err == nil && draft != nil {
		err = w.adopt(draft)
	}
	return now.Files, then.Files, w.restored.State().Version, err
}
