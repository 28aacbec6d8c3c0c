package analyze

import (
	"maps"
	"slices"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// Rows gives the rows of the new files. Changes holds the result of [Modification.Changes]. Copied holds the
// located rows of the files whose unchanged rows must be written again, and partial those of the other touched
// files. Either may be nil. There is no plan if there can be no rows.
func (m *Modification) Rows(changes, copied, partial *Table) (_ Plan, err error) {
	defer errs.Catch(&err)
	var parts []Plan
	if copied != nil {
		parts = append(parts, m.updated(changes, copied, "LEFT"))
	}
	if partial != nil && m.clauses(syntax.UpdateRow) != nil {
		parts = append(parts, m.updated(changes, partial, "INNER"))
	}
	if m.clauses(syntax.InsertRow) != nil {
		parts = append(parts, m.inserted(changes))
	}
	return unionAll(parts), nil
}

// Feed gives each changed row with what became of it, as a change feed has them. Touched holds the located rows
// of the files that change, and may be nil.
func (m *Modification) Feed(changes, touched *Table) (_ Plan, err error) {
	defer errs.Catch(&err)
	var parts []Plan
	add := func(rows Plan, values []Expr, kind Expr) {
		labelled := &Project{Input: rows}
		for _, value := range append(values, kind) {
			labelled.add("", value)
		}
		parts = append(parts, labelled)
	}
	if touched != nil {
		scan := NewScan(changes)
		each := &Project{Input: scan, Distinct: true}
		each.add("", scan.Output[0])
		clause := each.add("", scan.Output[1])
		rows, before := m.joined(touched, each, "INNER")
		add(rows, before, either(among(clause, m.clauses(syntax.DeleteRow)...), text("delete"), text("update_preimage")))
	}
	if touched != nil && m.clauses(syntax.UpdateRow) != nil {
		after := m.updated(changes, touched, "INNER")
		add(after, asExprs(after.Columns()), text("update_postimage"))
	}
	if m.clauses(syntax.InsertRow) != nil {
		added := m.inserted(changes)
		add(added, asExprs(added.Columns()), text("insert"))
	}
	return unionAll(parts), nil
}

func unionAll(parts []Plan) Plan {
	if len(parts) == 0 {
		return nil
	}
	union := &SetOperation{Operator: "UNION", All: true, Inputs: parts}
	for _, column := range parts[0].Columns() {
		union.Output = append(union.Output, &Column{Name: column.Name, DataType: column.DataType})
	}
	return union
}

func (m *Modification) clauses(action syntax.Action) (numbers []int) {
	for number, other := range m.Actions {
		if other == action {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// joined pairs stored rows with their changes, and returns their values too.
func (m *Modification) joined(stored *Table, changes Plan, kind string) (*Join, []Expr) {
	var rows Plan = NewScan(stored)
	if m.private {
		rows = &Barrier{Plan: rows, Name: stored.Name}
	}
	last := len(stored.Columns) - 1
	values := asExprs(rows.Columns()[:last])
	for i, value := range values {
		if !value.Type().Equal(m.Columns[i].Type) { // it has gained fields
			values[i] = m.env.stored(value, m.Columns[i], true)
		}
	}
	for _, added := range m.Columns[last:] {
		if added.Name == locatorField.Name {
			values = append(values, rows.Columns()[last])
		} else {
			values = append(values, &Literal{DataType: added.Type})
		}
	}
	on := newCall(datatype.Boolean, equalsSQL, rows.Columns()[last], changes.Columns()[0])
	return &Join{Kind: kind, Left: rows, Right: changes, On: on}, values
}

// updated gives stored rows with their new values, and without those that are deleted.
func (m *Modification) updated(changes, stored *Table, kind string) Plan {
	scan := NewScan(changes)
	join, values := m.joined(stored, scan, kind)
	if m.clauses(syntax.UpdateRow) == nil {
		join.Kind = "ANTI"
		kept := &Project{Input: join}
		for i, value := range values {
			kept.add(m.Columns[i].Name, value)
		}
		return kept
	}
	clause := scan.Output[1]
	rows := &Project{Input: &Filter{join, notTrue(among(clause, m.clauses(syntax.DeleteRow)...))}}
	for i, value := range values {
		if slot := m.alwaysAssigned(i); slot >= 0 && kind == "INNER" { // so that the old values are not read
			rows.add(m.Columns[i].Name, scan.Output[2+slot])
		} else {
			rows.add(m.Columns[i].Name, m.assigned(scan, []int{i}, value))
		}
	}
	return m.finished(rows, clause, rows.add("", newCall(datatype.Boolean, "($0 IS NOT NULL)", clause)))
}

// assigned is what a column or field holds after the change.
func (m *Modification) assigned(changes *Scan, path []int, before Expr) Expr {
	clause, after := changes.Output[1], before
	inside := map[int]Expr{}
	for _, slot := range m.slots {
		if len(slot.path) > len(path) && slices.Equal(slot.path[:len(path)], path) {
			maps.Copy(inside, slot.values)
		}
	}
	if len(inside) > 0 {
		fields := make([]Expr, len(before.Type().Fields))
		for i := range fields {
			fields[i] = m.assigned(changes, append(slices.Clip(path), i), fieldAt(before, i))
		}
		after = either(among(clause, slices.Sorted(maps.Keys(inside))...), pack(before.Type(), fields), after)
	}
	if i := m.slotIndex(path); i >= 0 {
		after = either(among(clause, slices.Sorted(maps.Keys(m.slots[i].values))...), changes.Output[2+i], after)
	}
	return after
}

func (m *Modification) inserted(changes *Table) Plan {
	scan := NewScan(changes)
	rows := &Project{Input: &Filter{scan, among(scan.Output[1], m.clauses(syntax.InsertRow)...)}}
	for i, column := range m.Columns {
		rows.add(column.Name, scan.Output[2+m.slotIndex([]int{i})])
	}
	return m.finished(rows, scan.Output[1], boolean(true))
}

func (m *Modification) finished(rows *Project, clause, changed Expr) Plan {
	d, clause := draft{Plan: rows, changed: changed, given: map[int]Expr{}, private: m.private}, rows.add("", clause)
	for _, slot := range m.slots {
		if slot.given != nil {
			d.given[slot.path[0]] = among(clause, slot.given...)
		}
	}
	return m.env.withoutNulls(&m.Target, m.env.finish(&m.Target, d))
}
