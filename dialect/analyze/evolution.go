package analyze

import (
	"slices"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
)

// evolveFields gives the table's structs the fields that the source brings. It comes before any value is converted.
func (m *modifier) evolveFields() {
	grow := func(path []string, t datatype.Type) {
		for _, name := range slices.Backward(path[1:]) {
			t = datatype.Struct(datatype.Field{Name: name, Type: t})
		}
		if i := datatype.FieldIndex(m.Columns, path[0]); i >= 0 {
			m.Columns[i].Type = withFieldsOf(m.Columns[i].Type, t, len(path) > 1)
		}
	}
	for _, clause := range m.node.Clauses {
		if clause.Set == nil && clause.Action != syntax.DeleteRow {
			for _, b := range m.origin {
				grow([]string{b.name}, b.value.Type())
			}
		}
		for _, assignment := range clause.Set {
			if name, ok := assignment.Value.(*syntax.Name); ok && !m.isDefault(name, m.scope(clause.Match)) {
				grow(m.unqualified(assignment.Target), m.expr(name, m.scope(clause.Match)).Type())
			}
		}
	}
}

// withFieldsOf adds to t the fields of source that it lacks, at any depth. Unless named says otherwise, structs
// without a name in common go by position, and so gain none.
func withFieldsOf(t, source datatype.Type, named bool) datatype.Type {
	if t.Kind != source.Kind || !t.IsNested() || !named && !namesMatch(source, t) {
		return t
	}
	parts := t.Parts()
	for _, part := range source.Parts() {
		if i := datatype.FieldIndex(parts, part.Name); i >= 0 {
			parts[i].Type = withFieldsOf(parts[i].Type, part.Type, true)
		} else {
			parts = append(parts, datatype.Field{Name: part.Name, Type: part.Type})
		}
	}
	return t.WithParts(parts)
}
