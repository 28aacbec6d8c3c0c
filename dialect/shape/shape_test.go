package shape

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"tarn/catalog/datatype"
)

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func TestTheFastReadingOfTimesAgreesWithCasts(t *testing.T) {
	random, read := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		text := pick(random, "2024", "1900", "0001", "9999", "20x4") + pick(random, "-02-", "-12-", "-13-", "-00-", "-04-") + pick(random, "01", "29", "31", "00", "3/")
		if random.IntN(4) > 0 {
			text += pick(random, "T", " ", "_") + pick(random, "00", "23", "24", ":1") + pick(random, ":59:59", ":00:00", ":60:00", ":00:60", ":00") +
				pick(random, "", ".", ".5", ".123456", ".1234560", ".1234567") + pick(random, "", "Z", "+02", "-05:30", "+19:00", "+0200", "x")
		}
		micros, offset, ok := usualMoment(text, true)
		if wantMicros, wantOffset, err := anyMoment(text, time.UTC); ok && (err != nil || micros != wantMicros || offset != wantOffset) {
			t.Fatalf("%s: got %d and %d, want %d and %d, %v", text, micros, offset, wantMicros, wantOffset, err)
		} else if ok {
			read++
		}
	}
	if read < 1000 {
		t.Errorf("only %d were read the fast way", read)
	}
}

func TestTheFastReadingOfDecimalsIsExact(t *testing.T) {
	random, read := rand.New(rand.NewPCG(3, 4)), 0
	for range 20_000 {
		precision := 1 + random.IntN(24)
		to := datatype.Decimal(precision, random.IntN(precision+1))
		text := pick(random, "", "-") + fmt.Sprint(random.Uint64()>>random.IntN(64)) + pick(random, "", ".", ".5", ".050", "e1", ".999999")
		nearest, _ := strconv.ParseFloat(text, 64)
		if got, err := NearestFloat(text, 64); math.Float64bits(got) != math.Float64bits(nearest) || err != nil {
			t.Fatalf("%s as DOUBLE: got %v, %v", text, got, err)
		}
		unscaled, ok := ShortDecimal(text, to)
		if want, err := ExactDecimal(text, to); ok && (err != nil || fmt.Sprint(unscaled) != want.Coefficient().String()) {
			t.Fatalf("%s as %s: got %d, want %v, %v", text, to, unscaled, want, err)
		} else if ok {
			read++
		}
	}
	if read < 1000 {
		t.Errorf("only %d were read the fast way", read)
	}
}

func TestTypesOfText(t *testing.T) {
	for values, want := range map[string]string{
		"1 -2147483648": "int", "1 2147483648": "bigint", "1 1.5": "double", "0.1 0.30000000000000004": "double", "1.5e3 NaN": "double",
		"99999999999999.99": "decimal(38,2)", "9007199254740993 0.5": "decimal(38,1)", "9223372036854775808": "decimal(38,0)", "1.0e999": "string",
		"007": "string", "+49": "string", "12E5": "string", "-": "string", "TRUE false": "boolean", "true 1": "string",
		"2024-02-29": "date", "2023-02-29": "string", "2024-01-02 2024-01-02T03:04": "timestamp", "2024-01-02T03:04:05.1234567": "string",
	} {
		var whole, merged Shape
		for value := range strings.FieldsSeq(values) {
			var one Shape
			whole.AddText(value)
			one.AddText(value)
			merged.Merge(&one)
		}
		if got := whole.Type(Rules{Narrow: true}); got.String() != want || !got.Equal(merged.Type(Rules{Narrow: true})) {
			t.Errorf("%s: got %s, or merged %s, want %s", values, got, merged.Type(Rules{Narrow: true}), want)
		}
	}
}

func TestSchemaOfJSON(t *testing.T) {
	got, err := SchemaOfJSON(`{'b':[1,9223372036854775808],"a":{"f":{},"e":null},"A":[0.12345678901234567891],"c":[{"x":1},2]}`)
	if want := "STRUCT<A: ARRAY<DOUBLE>, a: STRUCT<e: STRING>, b: ARRAY<DECIMAL(20,0)>, c: ARRAY<STRING>>"; Spell(got) != want || err != nil {
		t.Errorf("got %s, %v, want %s", Spell(got), err, want)
	}
}
