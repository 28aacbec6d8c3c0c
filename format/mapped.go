package format

import (
	"github.com/apache/arrow-go/v18/arrow"

	"tarn/storage"
)

// CheckMapped refuses a file of a table with NestedNames in which the engine would miss a column or a field.
func (t *Table) CheckMapped(at storage.Location, schema *arrow.Schema) error {
	if t.ByID {
		return t.CheckIDs(at, schema)
	}
	return t.checkNestedNames(at, arrow.StructOf(schema.Fields()...))
}
