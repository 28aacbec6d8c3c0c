package iceberg

import (
	"reflect"
	"testing"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

func TestSchemaKeepsIDsAndNumbersTheRest(t *testing.T) {
	point := datatype.Struct(datatype.FieldsOf(datatype.Double, "x", "y")...)
	columns := []format.Column{
		{Field: datatype.Field{Name: "id", Type: datatype.Long, NotNull: true, Comment: "key"}, FieldID: format.FieldID{ID: 7}},
		{Field: datatype.Field{Name: "path", Type: datatype.Array(point)}},
		{Field: datatype.Field{Name: "price", Type: datatype.Map(datatype.String, datatype.Decimal(9, 2))}},
	}
	schema, last, err := Schema(0, columns, 3)
	if err != nil || last != 14 {
		t.Fatal(last, err)
	}
	if fields := Fields(schema); !reflect.DeepEqual(fields, (&format.Table{Columns: columns}).Fields()) {
		t.Errorf("the fields came back as %v", fields)
	}
	want := format.FieldID{ID: 8, Inner: []format.FieldID{{ID: 10, Inner: []format.FieldID{{ID: 11}, {ID: 12}}}}}
	if ids := FieldIDs(schema.Field(1)); schema.Field(0).ID != 7 || !reflect.DeepEqual(ids, want) {
		t.Errorf("the ids are %d and %v", schema.Field(0).ID, ids)
	}
	columns[0].Type = datatype.Interval(datatype.Day, datatype.Day)
	if _, _, err := Schema(0, columns, 0); !errs.Is(err, errs.Unsupported) {
		t.Errorf("an interval gave %v", err)
	}
}

func TestPathsAreLiteralAndStayInside(t *testing.T) {
	root, _ := storage.ParseLocation("/lake/a b")
	folder := Folder{Root: root}
	for _, text := range []string{"/lake/a b/k=%2F#?/f", "file:/lake/a b/k=%2F#?/f", "file:///lake/a b/k=%2F#?/f"} {
		if at, err := folder.Locate(text); err != nil || Path(at) != "file:///lake/a b/k=%2F#?/f" {
			t.Errorf("%s is %s, %v", text, at, err)
		}
	}
	for _, text := range []string{"", "f", "/lake/a b", "/lake/a bc/f", "file:///lake/a b/../f", "file://host/lake/a b/f", "s3://lake/a b/f", "file:///lake/a%20b/f"} {
		if at, err := folder.Locate(text); err == nil {
			t.Errorf("%q was taken for %s", text, at)
		}
	}
}
