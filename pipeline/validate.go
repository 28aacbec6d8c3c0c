package pipeline

import (
	"context"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
)

// validate analyzes every flow, on the columns that its inputs would have, and writes nothing.
func (r *run) validate(ctx context.Context) error {
	columns := map[*dataset][]datatype.Field{}
	for _, d := range r.graph.datasets {
		for _, f := range d.flows {
			if d.isView() {
				continue
			}
			err := r.track(ctx, f, func(ctx context.Context, f *flow) (report, error) {
				_, err := r.commit(ctx, f, f.reading(), func(b *batch) error {
					b.columns = columns
					return b.check()
				})
				return report{status: Completed}, err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// check adds the flow's columns to those of its table.
func (b *batch) check() error {
	d := b.flow.target
	if d.published == nil {
		if err := b.call.RequireKeepable(d.stored, d.Type); err != nil {
			return err
		}
	}
	fields, err := b.checkedColumns()
	if err != nil {
		return err
	}
	b.columns[d], _ = analyze.Evolved(b.columns[d], d.columnsFor(fields))
	return (&catalog.Body{Columns: d.columnsFor(fields)}).Check()
}

func (b *batch) checkedColumns() ([]datatype.Field, error) {
	f, d := b.flow, b.flow.target
	analyzeRows := b.targetRows
	if f.Changes != nil {
		analyzeRows = func() (analyze.Plan, error) { return b.events(0) }
	}
	rows, err := analyzeRows()
	if err == nil {
		err = f.requireStream(rows)
	}
	switch {
	case err != nil:
		return nil, err
	case f.Changes != nil:
		journal, err := d.journalColumns(analyze.Fields(rows))
		if err != nil {
			return nil, err
		}
		return d.tableColumns(journal), nil
	case d.listsTypes():
		_, err = analyze.Load(rows, &analyze.Target{Columns: d.Definition.Columns, Rules: d.Definition.Rules}, b.Environment(d.session))
	}
	return analyze.Fields(rows), err
}
