package analyze

import (
	"slices"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
)

// MetadataType is that of the column _metadata, which describes the file of each row that is read by path.
var MetadataType = datatype.Struct(
	datatype.Field{Name: "file_path", Type: datatype.String}, datatype.Field{Name: "file_name", Type: datatype.String},
	datatype.Field{Name: "file_size", Type: datatype.Long}, datatype.Field{Name: "file_block_start", Type: datatype.Long},
	datatype.Field{Name: "file_block_length", Type: datatype.Long}, datatype.Field{Name: "file_modification_time", Type: datatype.Timestamp},
)

// fileFunctions are the older way to the fields of _metadata.
var fileFunctions = map[string]string{
	"input_file_name": "file_path", "input_file_block_start": "file_block_start", "input_file_block_length": "file_block_length",
}

// hidden holds for a column that only its name reaches.
func (b binding) hidden() bool {
	column, ok := b.value.(*Column)
	return ok && column.metadata
}

// carry passes a binding's value on, and keeps it hidden if it is.
func (p *Project) carry(b binding) *Column {
	column := p.add(b.name, b.value)
	column.metadata = b.hidden()
	return column
}

func (a *analyzer) fileFunction(node *syntax.Call, field string, s *scope) Expr {
	if len(node.Args) > 0 || node.Named != nil || node.Over != nil {
		panic(a.errorf(node, "WRONG_NUM_ARGS", "%s takes no arguments.", quote(node.Name...)))
	}
	for inner := s; inner != nil; inner = inner.outer {
		if i := slices.IndexFunc(inner.bindings, binding.hidden); i >= 0 {
			return a.resolve(&syntax.Name{Pos: node.Pos, Parts: []string{inner.bindings[i].name, field}}, s)
		}
	}
	panic(a.errorf(node, "UNSUPPORTED_FEATURE", "%s needs files that are read by path, in the FROM of its own SELECT.", quote(node.Name...)))
}

// Grown is the struct t with the fields that only source has, at any depth. No field changes its type.
func Grown(t, source datatype.Type) datatype.Type { return withFieldsOf(t, source, true) }

// FirstAdded names a field that grown has and t lacks, or is empty.
func FirstAdded(t, grown datatype.Type) string {
	had := t.Parts()
	for _, part := range grown.Parts() {
		i := datatype.FieldIndex(had, part.Name)
		if i < 0 {
			return datatype.QuoteName(part.Name)
		}
		if inner := FirstAdded(had[i].Type, part.Type); inner != "" {
			return datatype.QuoteName(part.Name) + "." + inner
		}
	}
	return ""
}
