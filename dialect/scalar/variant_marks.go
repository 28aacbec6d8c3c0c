package scalar

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	arrowdecimal "github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/parquet/variant"
	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"tarn/catalog/datatype"
)

// Inside a query a VARIANT is JSON. A value whose type JSON would lose, such as a date or a double, is a string of
// variantMark and its stored bytes in base64. No other string starts so, because [appendQuoted] escapes no slash.
const variantMark = `"\/`

func appendMarked(out, stored []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(out, variantMark...), stored), '"')
}

// markedBytes takes a string of a VARIANT, with its quotes.
func markedBytes(raw string) (stored []byte, marked bool) {
	if !strings.HasPrefix(raw, variantMark) {
		return nil, false
	}
	stored, err := base64.StdEncoding.DecodeString(raw[len(variantMark) : len(raw)-1])
	return stored, err == nil
}

// appendVariantFloat writes a FLOAT or a DOUBLE as a VARIANT holds it.
func appendVariantFloat(out []byte, number float64, t datatype.Type) []byte {
	stored, _ := variant.Encode(number) // numbers always encode
	if t.Kind == datatype.KindFloat {
		stored, _ = variant.Encode(float32(number))
	}
	return appendMarked(out, stored)
}

// appendVariantDecimal marks a decimal only if its shortest spelling would not give its scale back.
func appendVariantDecimal(out []byte, d Decimal) []byte {
	if text := d.Decimal.String(); d.Scale() > 0 && text == d.String() || !fitsVariant(d) {
		return append(out, text...)
	}
	return appendMarked(out, storedDecimal(d))
}

func fitsVariant(d Decimal) bool { return d.WholeDigits()+d.Scale() <= datatype.MaxPrecision }

func storedDecimal(d Decimal) []byte {
	var b variant.Builder
	switch digits, scale := d.WholeDigits()+d.Scale(), uint8(d.Scale()); { // writing to memory cannot fail
	case digits <= 9:
		_ = b.AppendDecimal4(scale, arrowdecimal.Decimal32(d.CoefficientInt64()))
	case digits <= 18:
		_ = b.AppendDecimal8(scale, arrowdecimal.Decimal64(d.CoefficientInt64()))
	default:
		_ = b.AppendDecimal16(scale, decimal128.FromBigInt(d.Coefficient()))
	}
	return b.BuildWithoutMeta()
}

// variantJSON is a VARIANT as users see it.
func variantJSON(text string) string {
	if !strings.Contains(text, variantMark) {
		return text
	}
	var out []byte
	for {
		start := strings.Index(text, variantMark)
		if start < 0 {
			return string(out) + text
		}
		end := start + 1 + strings.IndexByte(text[start+1:], '"') + 1
		out, text = appendUnmarked(append(out, text[:start]...), markedValue(text[start:end])), text[end:]
	}
}

func markedValue(raw string) variant.Value {
	stored, _ := markedBytes(raw)
	value, _ := variant.New(variant.EmptyMetadataBytes[:], stored) // only valid values are marked
	return value
}

// unmarked is a part of a VARIANT as plain JSON.
func unmarked(part gjson.Result) gjson.Result {
	if strings.Contains(part.Raw, variantMark) {
		return gjson.Parse(variantJSON(part.Raw))
	}
	return part
}

// appendUnmarked spells a value as Spark does in the zone UTC.
func appendUnmarked(out []byte, stored variant.Value) []byte {
	switch value := stored.Value().(type) {
	case float64:
		return plainJSON.appendJSON(out, value, datatype.Double)
	case float32:
		return plainJSON.appendJSON(out, float64(value), datatype.Float)
	case []byte:
		return plainJSON.appendJSON(out, string(value), datatype.Binary)
	case arrow.Date32:
		return appendQuoted(out, Format(int64(value), datatype.Date))
	case arrow.Time64:
		return appendQuoted(out, time.UnixMicro(int64(value)).UTC().Format("15:04:05.999999"))
	case arrow.Timestamp:
		moment, layout, kind := time.UnixMicro(int64(value)), "2006-01-02 15:04:05.999999999", stored.Type()
		if kind == variant.TimestampNanos || kind == variant.TimestampNanosNTZ {
			moment = time.Unix(0, int64(value))
		}
		if kind == variant.TimestampMicros || kind == variant.TimestampNanos {
			layout += "-07:00"
		}
		return appendQuoted(out, FormatTime(moment, layout))
	default:
		if exact, ok := variantDecimal(value); ok {
			return append(out, exact.Decimal.String()...)
		}
		return appendQuoted(out, fmt.Sprint(value)) // a UUID
	}
}

func variantDecimal(value any) (Decimal, bool) {
	switch value := value.(type) {
	case variant.DecimalValue[arrowdecimal.Decimal32]:
		return Decimal{decimal.New(int64(value.Value.(arrowdecimal.Decimal32)), -int32(value.Scale))}, true
	case variant.DecimalValue[arrowdecimal.Decimal64]:
		return Decimal{decimal.New(int64(value.Value.(arrowdecimal.Decimal64)), -int32(value.Scale))}, true
	case variant.DecimalValue[arrowdecimal.Decimal128]:
		return Decimal{decimal.NewFromBigInt(value.Value.(arrowdecimal.Decimal128).BigInt(), -int32(value.Scale))}, true
	}
	return Decimal{}, false
}
