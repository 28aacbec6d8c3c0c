package uniform

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
	"tarn/format"
)

func TestFilesThatReadersWouldMisreadAreNamed(t *testing.T) {
	numbered := func(name, id string) arrow.Field {
		return arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float32, Metadata: arrow.MetadataFrom(map[string]string{"PARQUET:field_id": id})}
	}
	fields := []datatype.Field{{Name: "x", Type: datatype.Double}, {Name: "price", Type: datatype.Decimal(12, 4)}}
	for _, file := range []struct {
		field arrow.Field
		fault string
	}{
		{numbered("x", "-1"), ""}, {numbered("x", "1"), ""}, {numbered("other", "1"), ""}, {numbered("dropped", "9"), ""},
		{numbered("x", "9"), "field ids"}, {numbered("X", "-1"), "another case"},
		{arrow.Field{Name: "x", Type: arrow.PrimitiveTypes.Int32}, "cannot widen"},
		{arrow.Field{Name: "price", Type: &arrow.Decimal128Type{Precision: 9, Scale: 4}}, ""},
		{arrow.Field{Name: "price", Type: &arrow.Decimal128Type{Precision: 9, Scale: 2}}, "cannot widen"},
	} {
		got := misread([]arrow.Field{file.field}, fields, []format.FieldID{{ID: 1}, {ID: 2}}, hasID(file.field))
		if (got == "") != (file.fault == "") || !strings.Contains(got, file.fault) {
			t.Errorf("%v: got %q", file.field, got)
		}
	}
}

func TestAnOpenBoundBecomesTextAboveAllThatStartsSo(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("az\x7fé\ud7ff\uffff\U0010ffff")
	word := func() (text string) {
		for range random.IntN(4) {
			text += string(letters[random.IntN(len(letters))])
		}
		return text
	}
	bounded := 0
	for range 1000 {
		start, rest := word(), word()
		if bound, ok := fitted(start+"\xff", datatype.String, +1).(string); ok {
			if bounded++; !utf8.ValidString(bound) || bound <= start+rest {
				t.Fatalf("%q is no bound of %q", bound, start+rest)
			}
		}
	}
	if bounded < 400 {
		t.Errorf("only %d were bounded", bounded)
	}
}

func TestIDsStayWhenColumnsComeAndGo(t *testing.T) {
	column := func(name string) format.Column {
		field := datatype.Field{Name: name, Type: datatype.Array(datatype.Int)}
		return format.Column{Field: field, Stored: field}
	}
	before, err := ShapeOf([]format.Column{column("a"), column("b")})
	if err != nil {
		t.Fatal(err)
	}
	after, err := ShapeOf([]format.Column{column("c"), column("d"), column("b")})
	if _, reused := after.Schema.FindFieldByID(before.Columns[0].ID); err != nil || reused || !new(after.Schema.Field(2)).Equals(before.Schema.Field(1)) {
		t.Errorf("%v became %v (%v)", before.Schema, after.Schema, err)
	}
}
