package authz

import (
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
)

// ProfilePermit proves that a subject may learn the statistics of a table, as far as [ProfilePermit.Shows] says. Only
// [ReadPermit.Profiles] makes one; the zero value grants nothing.
type ProfilePermit struct {
	table *catalog.Object
	// open is nil if no mask binds the caller, and else holds the columns that have none.
	open map[string]bool
}

// Masked reports whether a mask may bind the permit's caller, so that [ReadPermit.Profiles] needs the table's true columns.
func (p ReadPermit) Masked() bool { return p.RequireUnprotected("") != nil }

// Profiles issues a permit for the statistics of a table with the given columns. They are of all its rows, now and earlier, so a
// row filter or a seal closes them.
func (p ReadPermit) Profiles(columns []datatype.Field) (ProfilePermit, error) {
	enforced, err := p.Enforced(columns)
	if err != nil {
		return ProfilePermit{}, err
	}
	if slices.ContainsFunc(enforced, func(e Enforced) bool { return e.Column == "" }) {
		return ProfilePermit{}, p.subject.Refuse(p.table, "The metrics of %s are of all its rows, and so closed while a row filter binds %s.",
			p.table.FullName().SQL(), p.subject.Caller().Principal.Name)
	}
	if err := p.RequireUnsealed(0); err != nil {
		return ProfilePermit{}, err
	}
	permit := ProfilePermit{table: p.table}
	if p.Masked() {
		permit.open = map[string]bool{}
		for _, column := range columns {
			permit.open[catalog.Fold(column.Name)] = true
		}
		for _, mask := range enforced {
			delete(permit.open, mask.Column)
		}
	}
	return permit, nil
}

// Table is the permit's, or nil.
func (p ProfilePermit) Table() *catalog.Object { return p.table }

// Shows reports whether the subject may see a statistic of the columns with the given folded names. Under a mask, a column
// that was renamed or dropped since is closed: its values may be the masked one's now.
func (p ProfilePermit) Shows(columns []string, retired bool) bool {
	return p.table != nil && (p.open == nil || !retired && !slices.ContainsFunc(columns, func(name string) bool { return !p.open[name] }))
}
