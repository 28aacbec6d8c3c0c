package scalar

import (
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/shopspring/decimal"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// Text beyond these bounds fits no decimal, and would be costly to scale.
const (
	maxDecimalText     = 1000
	maxDecimalExponent = 1000
)

// Decimal is an exact number. Its scale is that of its type.
type Decimal struct{ decimal.Decimal }

// ParseDecimal reads a number exactly, with the scale that it was written with.
func ParseDecimal(text string) (Decimal, bool) {
	if len(text) > maxDecimalText {
		return Decimal{}, false
	}
	exact, err := decimal.NewFromString(text)
	if err != nil || max(exact.Exponent(), -exact.Exponent()) > maxDecimalExponent {
		return Decimal{}, false
	}
	return Decimal{exact.Round(max(0, -exact.Exponent()))}, true
}

// DecimalOf is a whole number as a decimal.
func DecimalOf(number int64) Decimal { return Decimal{decimal.New(number, 0)} }

// Scale is the number of digits after the point.
func (d Decimal) Scale() int { return int(-d.Exponent()) }

// WholeDigits is the number of digits before the point, not counting a lone zero.
func (d Decimal) WholeDigits() int {
	if d.IsZero() {
		return 0
	}
	return max(0, d.NumDigits()-d.Scale())
}

// Reciprocal is 1 ÷ d without trailing zeros, if so many places hold it exactly.
func (d Decimal) Reciprocal(places int) (Decimal, bool) {
	if d.IsZero() {
		return Decimal{}, false
	}
	quotient, rest := decimal.New(1, 0).QuoRem(d.Decimal, int32(places))
	trimmed, _ := ParseDecimal(quotient.String())
	return trimmed, rest.IsZero()
}

// Fit rounds d, half away from zero, to a decimal type.
func (d Decimal) Fit(t datatype.Type) (any, error) {
	rounded := Decimal{d.Round(int32(t.Scale))}
	if rounded.WholeDigits() > t.Precision-t.Scale {
		return nil, errs.Invalidf("NUMERIC_VALUE_OUT_OF_RANGE", "%.100s cannot be represented as %s.", d.String(), t.Upper())
	}
	return rounded, nil
}

func (d Decimal) String() string { return d.StringFixed(int32(d.Scale())) }

// FormatUnscaled writes a decimal from its digits as Arrow holds them, with its full scale.
func FormatUnscaled(digits decimal128.Num, scale int) string {
	text, sign := "", ""
	if digits.Sign() < 0 {
		digits, sign = digits.Negate(), "-"
	}
	if digits.HighBits() == 0 {
		text = strconv.FormatUint(digits.LowBits(), 10)
	} else {
		text = digits.BigInt().String()
	}
	if scale == 0 {
		return sign + text
	}
	text = strings.Repeat("0", max(0, scale+1-len(text))) + text
	return sign + text[:len(text)-scale] + "." + text[len(text)-scale:]
}
