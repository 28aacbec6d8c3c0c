package planning

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/iceberg-go"

	"tarn/dialect/scalar"
)

// singleValue spells a value of iceberg-go's as the specification's JSON has it.
func singleValue(value any, t iceberg.Type) any {
	if literal, ok := value.(iceberg.Literal); ok {
		value = literal.Any()
	}
	if number, ok := wholeNumber(value); ok {
		return wholeValue(number, t)
	}
	switch value := value.(type) {
	case float32:
		return fraction(float64(value))
	case float64:
		return fraction(value)
	case iceberg.Decimal:
		return scalar.FormatUnscaled(value.Val, value.Scale)
	case []byte:
		return fmt.Sprintf("%X", value)
	}
	return value
}

func wholeNumber(value any) (int64, bool) {
	switch value := value.(type) {
	case int:
		return int64(value), true
	case int32:
		return int64(value), true
	case int64:
		return value, true
	case iceberg.Date:
		return int64(value), true
	case iceberg.Time:
		return int64(value), true
	case iceberg.Timestamp:
		return int64(value), true
	case iceberg.TimestampNano:
		return int64(value), true
	}
	return 0, false
}

func wholeValue(number int64, t iceberg.Type) any {
	const clock, moment, zone = "15:04:05.999999999", "2006-01-02T15:04:05.999999999", "+00:00"
	switch t.(type) {
	case iceberg.DateType:
		return scalar.FormatTime(iceberg.Date(number).ToTime(), time.DateOnly)
	case iceberg.TimeType:
		return time.UnixMicro(number).UTC().Format(clock)
	case iceberg.TimestampType:
		return scalar.FormatTime(time.UnixMicro(number), moment)
	case iceberg.TimestampTzType:
		return scalar.FormatTime(time.UnixMicro(number), moment) + zone
	case iceberg.TimestampNsType:
		return scalar.FormatTime(time.Unix(0, number), moment)
	case iceberg.TimestampTzNsType:
		return scalar.FormatTime(time.Unix(0, number), moment) + zone
	}
	return number
}

type notANumber string

// NaN can only be text in JSON, which is how Java writes it. It does not equal a string of those letters.
const NaN notANumber = "NaN"

// fraction always has a point or an exponent, without which Java takes it for no floating value. JSON has no infinities,
// but a number that is too large is read as one.
func fraction(value float64) any {
	switch {
	case math.IsNaN(value):
		return NaN
	case math.IsInf(value, +1):
		return json.Number("1e999")
	case math.IsInf(value, -1):
		return json.Number("-1e999")
	}
	text := strconv.FormatFloat(value, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return json.Number(text)
}
