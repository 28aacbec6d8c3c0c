package analyze

import (
	"slices"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// locatorField, among a target's columns, stands for where a row is stored. No real column lacks a name.
var locatorField = datatype.Field{Type: datatype.Long}

// Overwritten lists the columns in which an updated row may differ from the stored one.
func (m *Modification) Overwritten() (columns []int) {
	updates := m.clauses(syntax.UpdateRow)
	for i, column := range m.Columns {
		assigned := slices.ContainsFunc(m.slots, func(s *slot) bool {
			return s.path[0] == i && slices.ContainsFunc(updates, func(clause int) bool { return s.values[clause] != nil })
		})
		if assigned || updates != nil && m.Rules.Of(column.Name).Generated != "" {
			columns = append(columns, i)
		}
	}
	return columns
}

// alwaysAssigned returns the slot of a column that every update gives a whole value, or -1.
func (m *Modification) alwaysAssigned(column int) int {
	i := m.slotIndex([]int{column})
	if i < 0 || slices.ContainsFunc(m.clauses(syntax.UpdateRow), func(clause int) bool { return m.slots[i].values[clause] == nil }) {
		return -1
	}
	return i
}

// FinalValues gives the position in [Modification.Changes] of each overwritten column's new value. It fails if
// those are yet to be computed or checked from the stored rows.
func (m *Modification) FinalValues() (positions []int, ok bool) {
	for _, column := range m.Overwritten() {
		slot := m.alwaysAssigned(column)
		if slot < 0 || m.Rules.Of(m.Columns[column].Name).Generated != "" || len(m.Rules.Checks) > 0 {
			return nil, false
		}
		positions = append(positions, 2+slot)
	}
	return positions, true
}

// NewValues gives the locator of each updated row of stored, in order, and then its overwritten columns.
func (m *Modification) NewValues(changes, stored *Table) (_ Plan, err error) {
	defer errs.Catch(&err)
	located := *m
	located.Columns = append(slices.Clip(m.Columns), locatorField)
	rows := located.updated(changes, stored, "INNER")
	locator := rows.Columns()[len(m.Columns)]
	values := &Project{Input: &Sort{rows, []SortKey{{Expr: locator}}}}
	values.add("", locator)
	for _, column := range m.Overwritten() {
		values.add("", rows.Columns()[column])
	}
	if len(m.Rules.Checks) > 0 { // the first column fails if one does not hold
		values.add("", rows.Columns()[0])
	}
	return values, nil
}
