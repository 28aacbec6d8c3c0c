package explorer

import (
	"fmt"
	"slices"

	"tarn/catalog"
	"tarn/engine/statement"
	"tarn/internal/errs"
	"tarn/metastore"
)

const sampleRows = 100

// protections are the row filters and masks that bind the caller.
type protections []metastore.Protection

// Masks reports whether one of them is a column's mask.
func (ps protections) Masks(column string) bool {
	return slices.ContainsFunc(ps, func(p metastore.Protection) bool { return p.Column == catalog.Fold(column) })
}

// Filters reports whether one of them is a row filter.
func (ps protections) Filters() bool { return ps.Masks("") }

func (v *visit) protections(o *object) (protections, error) {
	if o.Kind != catalog.Table || o.Builtin {
		return nil, nil
	}
	explained, err := v.Call.ExplainAccess(v.ctx, "", catalog.Select, o.Kind, o.FullName())
	return explained.Protections, errs.Ignore(err, errs.Denied) // a guardrail against explaining need not close the page
}

type protectedView struct {
	*object
	Binding protections
}

func columnsTab(v *visit, o *object) (partial, error) {
	binding, err := v.protections(o)
	return partial{"with-details", withDetails{o, partial{"columns", protectedView{o, binding}}}}, err
}

func sampleTab(v *visit, o *object) (partial, error) {
	rows, err := v.query(statement.Request{SQL: fmt.Sprintf("SELECT * FROM %s LIMIT %d", o.FullName().SQL(), sampleRows)})
	if err != nil {
		return partial{}, err
	}
	rows.Protections, err = v.protections(o)
	return partial{"sample", rows}, err
}

type policiesView struct {
	protectedView
	Policies []metastore.PolicyInfo
}

func policiesTab(v *visit, o *object) (_ partial, err error) {
	view := policiesView{protectedView: protectedView{object: o}}
	if view.Binding, err = v.protections(o); err == nil && o.Manages && !o.Builtin {
		view.Policies, err = v.Call.Policies(o.Kind, o.FullName(), true)
	}
	return partial{"policies", view}, err
}

func historyTab(v *visit, o *object) (partial, error) {
	rows, err := v.query(statement.Request{SQL: fmt.Sprintf("DESCRIBE HISTORY %s LIMIT %d", o.FullName().SQL(), pageSize)})
	if err != nil {
		return partial{}, err
	}
	return partial{"history", rows.records()}, nil
}
