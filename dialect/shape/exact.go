package shape

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
)

// The reasons why a type does not hold a value. A cast would round or cut in most of these cases.
var (
	ErrSpelling = errors.New("it is not spelled as one")
	ErrRange    = errors.New("it is out of range")
	ErrDigits   = errors.New("it would lose digits")
	ErrClock    = errors.New("it would lose its time of day")
	ErrZone     = errors.New("it would lose its time zone")
)

// ExactInteger reads a whole number of some bits.
func ExactInteger(text string, bits int) (int64, error) {
	if short, err := strconv.Atoi(text); err == nil && short<<(64-bits)>>(64-bits) == short {
		return int64(short), nil
	}
	whole, err := ExactDecimal(text, datatype.Decimal(datatype.MaxPrecision, 0)) // spreadsheets and data frames write 12 as 12.0
	if err != nil {
		return 0, err
	}
	value, err := strconv.ParseInt(whole.String(), 10, bits)
	if err != nil {
		return 0, ErrRange
	}
	return value, nil
}

// NearestFloat reads a number of an approximate type.
func NearestFloat(text string, bits int) (float64, error) {
	if unscaled, _, scale, ok := plainDigits(text); ok && unscaled != 0 && bits == 64 && len(text) <= doubleDigits {
		return Quotient(unscaled, scale), nil
	}
	value, err := strconv.ParseFloat(text, bits)
	switch unsigned := strings.TrimLeft(text, "+-"); {
	case err == nil && (len(unsigned) < 2 || unsigned[1]|' ' != 'x'): // Go also reads hexadecimal
		return value, nil
	case errors.Is(err, strconv.ErrRange):
		return 0, ErrRange
	}
	return 0, ErrSpelling
}

// Quotient is the DOUBLE nearest to a number of at most 15 digits, since both operands are exact.
func Quotient(unscaled int64, scale int) float64 { return float64(unscaled) / math.Pow10(scale) }

// UsualNumber reads a number as programs write it: at most 15 digits, with some on each side of a point, and no
// leading zero. It gives the digits without the point.
func UsualNumber(text string) (unscaled int64, scale int, ok bool) {
	if len(text) > doubleDigits {
		return 0, 0, false
	}
	unscaled, whole, scale, ok := plainDigits(text)
	if !ok {
		return 0, 0, false
	}
	first := text[0]
	if first == '-' {
		first, ok = text[1], unscaled != 0
	}
	return unscaled, scale, ok && (first != '0' || whole == 1) && text[len(text)-1] != '.'
}

// ExactDecimal reads a number, and gives it the scale of t.
func ExactDecimal(text string, t datatype.Type) (scalar.Decimal, error) {
	written, ok := scalar.ParseDecimal(text)
	if !ok {
		return written, ErrSpelling
	}
	fitted, err := written.Fit(t)
	switch {
	case err != nil:
		return written, ErrRange
	case written.Scale() > t.Scale && !written.Equal(fitted.(scalar.Decimal).Decimal):
		return written, ErrDigits
	}
	return fitted.(scalar.Decimal), nil
}

// ShortDecimal is a fast [ExactDecimal] for plain numbers that fit t and 64 bits. It gives the digits without the point.
func ShortDecimal(text string, t datatype.Type) (unscaled int64, ok bool) {
	const maxDigits = 18
	unscaled, whole, scale, ok := plainDigits(text)
	if !ok || scale > t.Scale || whole+t.Scale > min(t.Precision, maxDigits) {
		return 0, false
	}
	return withDigits(unscaled, "", t.Scale-scale), true
}

// plainDigits reads a number without its point, and counts the digits on each side. Too many overflow.
func plainDigits(text string) (unscaled int64, whole, scale int, ok bool) {
	unsigned, negative := strings.CutPrefix(text, "-")
	whole = len(unsigned)
	for i := range len(unsigned) {
		if digit := unsigned[i] - '0'; digit <= 9 {
			unscaled = unscaled*10 + int64(digit)
		} else if unsigned[i] == '.' && whole == len(unsigned) {
			whole, scale = i, len(unsigned)-i-1
		} else {
			return 0, 0, 0, false
		}
	}
	if negative {
		unscaled = -unscaled
	}
	return unscaled, whole, scale, whole > 0
}

// withDigits appends count digits to a number, with zeros for those that are lacking.
func withDigits(number int64, digits string, count int) int64 {
	for i := range count {
		if number *= 10; i < len(digits) {
			number += int64(digits[i] - '0')
		}
	}
	return number
}

// ExactMoment reads an ISO date or timestamp as microseconds since 1970. Zone is that of a TIMESTAMP that names none.
func ExactMoment(text string, t datatype.Type, zone *time.Location) (micros int64, err error) {
	if t.Kind != datatype.KindTimestamp {
		zone = time.UTC
	}
	micros, offset, ok := usualMoment(text, zone == time.UTC)
	if !ok {
		if micros, offset, err = anyMoment(text, zone); err != nil {
			return 0, err
		}
	}
	switch {
	case t.Kind != datatype.KindTimestamp && offset != 0:
		return 0, ErrZone
	case t.Kind == datatype.KindDate && micros%scalar.MicrosPerDay != 0:
		return 0, ErrClock
	}
	return micros, nil
}

const microDigits = 6

func anyMoment(text string, zone *time.Location) (micros, offset int64, _ error) {
	if _, after, ok := strings.Cut(text, "."); ok {
		if fraction, _ := cutDigits(after); len(strings.TrimRight(fraction, "0")) > microDigits {
			return 0, 0, ErrDigits
		}
	}
	// A cast would read a year alone as its first day, but in a file such a number is a spreadsheet's serial.
	instant, err := scalar.ParseIn(text, datatype.Timestamp, zone)
	if err != nil || strings.Count(text, "-") < 2 {
		return 0, 0, ErrSpelling
	}
	wallClock, _ := scalar.Parse(text, datatype.TimestampNTZ) // the same text has just been read
	return instant.(int64), wallClock.(int64) - instant.(int64), nil
}

// usualMoment reads the spellings that nearly all files use, which a cast would match with regular expressions.
func usualMoment(text string, inUTC bool) (micros, offset int64, ok bool) {
	if len(text) < len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return 0, 0, false
	}
	ok = true
	pair := func(digits string, least, most int) int {
		number := int(digits[0]-'0')*10 + int(digits[1]-'0')
		ok = ok && digits[1]-'0' <= 9 && number >= least && number <= most
		return number
	}
	day := pair(text[8:], 1, 31)
	midnight := time.Date(pair(text, 0, 99)*100+pair(text[2:], 0, 99), time.Month(pair(text[5:], 1, 12)), day, 0, 0, 0, 0, time.UTC)
	micros, ok = midnight.UnixMicro(), ok && (day <= 28 || midnight.Day() == day)
	rest := text[len(time.DateOnly):]
	if rest == "" || len(text) < len(time.DateTime) || rest[0] != 'T' && rest[0] != ' ' || rest[3] != ':' || rest[6] != ':' {
		return micros, 0, ok && inUTC && rest == ""
	}
	micros += int64(pair(rest[1:], 0, 23)*3600+pair(rest[4:], 0, 59)*60+pair(rest[7:], 0, 59)) * 1e6
	if rest = rest[9:]; rest != "" && rest[0] == '.' {
		var fraction string
		fraction, rest = cutDigits(rest[1:])
		micros, ok = micros+withDigits(0, fraction, microDigits), ok && len(strings.TrimRight(fraction, "0")) <= microDigits
	}
	switch {
	case rest == "" || rest == "Z":
		return micros, 0, ok && (inUTC || rest != "")
	case rest[0] != '+' && rest[0] != '-':
		return 0, 0, false
	case len(rest) == len("+00"):
		offset = int64(pair(rest[1:], 0, 17)) * 3600e6
	case len(rest) == len("+00:00") && rest[3] == ':':
		offset = int64(pair(rest[1:], 0, 17)*60+pair(rest[4:], 0, 59)) * 60e6
	default:
		return 0, 0, false
	}
	if rest[0] == '-' {
		offset = -offset
	}
	return micros - offset, offset, ok
}
