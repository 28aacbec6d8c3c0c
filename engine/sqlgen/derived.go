package sqlgen

import (
	"fmt"

	"github.com/shopspring/decimal"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/format"
	"tarn/internal/errs"
)

// derivedKey writes a derived value of a [Query]'s row as a partition key. Binary is in hexadecimal.
func derivedKey(derived format.Derived, layout *format.Table) string {
	value, t := fmt.Sprint("r", derived.Source[0]), layout.Columns[derived.Source[0]].Type
	for _, i := range derived.Source[1:] {
		value, t = fmt.Sprintf("struct_extract_at(%s, %d)", value, i+1), t.Fields[i].Type
	}
	if value = transformed(derived, value, t); derived.Type.Kind == datatype.KindString || derived.Type.Kind == datatype.KindBinary {
		value = fmt.Sprintf("CASE WHEN length(url_encode(%s)) > %d OR contains(%[1]s, chr(0)) THEN error(%[3]s) ELSE %[1]s END", value, maxKeyLength,
			Text(errs.Invalidf("INVALID_PARTITION_VALUE", "The partition field %s cannot hold NUL, or a value that takes more than %d characters in a URL.",
				datatype.QuoteName(derived.Name), maxKeyLength).Error()))
	}
	return Text(PresentMark) + " || CAST(" + value + " AS VARCHAR)"
}

// transformed gives a date or timestamp as its number.
func transformed(derived format.Derived, value string, t datatype.Type) string {
	number, moment := value, value
	if t.Kind == datatype.KindDate {
		number = "(" + value + " - DATE '1970-01-01')"
	} else if t.IsDatetime() {
		number, moment = "epoch_us("+value+")", "make_timestamp(epoch_us("+value+"))"
	}
	switch width := derived.Width; derived.Transform {
	case "year":
		return fmt.Sprintf("(year(%s) - 1970)", moment)
	case "month":
		return fmt.Sprintf("((year(%s) - 1970) * 12 + month(%[1]s) - 1)", moment)
	case "day":
		return fmt.Sprintf("(CAST(%s AS DATE) - DATE '1970-01-01')", moment)
	case "hour":
		return "(" + roundedDown(number, "3600000000") + " // 3600000000)"
	case "bucket":
		if t.IsIntegral() || t.IsDatetime() {
			number = "CAST(" + number + " AS BIGINT)"
		}
		return fmt.Sprintf("(tarn_bucket_hash(%s) %% %d)", number, width)
	case "truncate":
		return truncated(value, t, width)
	}
	if t.Kind == datatype.KindBinary {
		return "hex(" + value + ")"
	}
	return number
}

func truncated(value string, t datatype.Type, width int) string {
	switch t.Kind {
	case datatype.KindString:
		return fmt.Sprintf("left(%s, %d)", value, width)
	case datatype.KindBinary:
		return fmt.Sprintf("left(hex(%s), %d)", value, 2*width)
	case datatype.KindDecimal:
		wide := analyze.Physical(datatype.Decimal(datatype.MaxPrecision, t.Scale))
		return roundedDown("CAST("+value+" AS "+wide+")", fmt.Sprintf("'%s'::%s", decimal.New(int64(width), -int32(t.Scale)), wide))
	}
	return roundedDown("CAST("+value+" AS HUGEINT)", fmt.Sprint(width))
}

// roundedDown is the greatest multiple of step that is not above a number.
func roundedDown(number, step string) string {
	return fmt.Sprintf("(%s - (%[1]s %% %s + %[2]s) %% %[2]s)", number, step)
}
