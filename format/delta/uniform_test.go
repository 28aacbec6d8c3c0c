package delta

import (
	"fmt"
	"strings"
	"testing"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/storage"
)

func TestIcebergCompatMapsColumnsAndNumbersWhatIsInsideThem(t *testing.T) {
	nested := datatype.Map(datatype.String, datatype.Array(datatype.Struct(datatype.FieldsOf(datatype.Array(datatype.Int), "inner")...)))
	definition := format.Definition{Columns: datatype.FieldsOf(nested, "m"), Properties: map[string]string{"delta.enableIcebergCompatV2": "true"}}
	first, err := Unborn("id", storage.Location{}).Define(definition, true)
	if err != nil {
		t.Fatal(err)
	}
	first.Version = 0
	definition.Properties, definition.Columns = first.Metadata.Configuration, append(definition.Columns, datatype.Field{Name: "n", Type: datatype.Int})
	second, err := first.Define(definition, false)
	if err != nil {
		t.Fatal(err)
	}
	layout, err := second.Layout()
	if err != nil {
		t.Fatal(err)
	}
	var spell func(format.FieldID) []any
	spell = func(id format.FieldID) []any {
		tree := []any{id.ID}
		for _, inner := range id.Inner {
			tree = append(tree, spell(inner))
		}
		return tree
	}
	const want = "[1 [3] [4 [5 [2 [6]]]]] [7] [appendOnly columnMapping icebergCompatV2 invariants]"
	if got := fmt.Sprint(spell(layout.Columns[0].FieldID), spell(layout.Columns[1].FieldID), second.Protocol.Features()); got != want {
		t.Errorf("got %s", got)
	}
	definition.Properties = map[string]string{"delta.enableIcebergCompatV2": "true", "delta.enableDeletionVectors": "true"}
	if _, err := first.Define(definition, true); err == nil || !strings.Contains(err.Error(), "forbids deletion vectors") {
		t.Errorf("got %v", err)
	}
}
