package scalar

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// The errors of a zero divisor.
var (
	ErrDivideByZero    = errs.Invalidf("DIVIDE_BY_ZERO", "Division by zero. Use try_divide to get NULL instead.")
	ErrRemainderByZero = errs.Invalidf("REMAINDER_BY_ZERO", "Remainder by zero.")
)

var numberKernels = map[string]Kernel{
	// (left, right, type)
	"decimal_add": returning(unscaled, func(args Args) (any, error) {
		return Decimal{args.decimal(0).Add(args.decimal(1))}.Fit(typeOf(args[2]))
	}),
	"decimal_multiply": returning(unscaled, func(args Args) (any, error) {
		return Decimal{args.decimal(0).Mul(args.decimal(1))}.Fit(typeOf(args[2]))
	}).with(quickMultiply),
	"decimal_divide": returning(unscaled, func(args Args) (any, error) {
		if args.decimal(1).IsZero() {
			return nil, ErrDivideByZero
		}
		t := typeOf(args[2])
		return Decimal{args.decimal(0).DivRound(args.decimal(1), int32(t.Scale))}.Fit(t)
	}).with(quickDivide),
	"decimal_remainder": returning(unscaled, func(args Args) (any, error) {
		if args.decimal(1).IsZero() {
			return nil, ErrRemainderByZero
		}
		return Decimal{args.decimal(0).Mod(args.decimal(1))}.Fit(typeOf(args[2]))
	}),
	// (left, right)
	"decimal_quotient": returning(datatype.Long, func(args Args) (any, error) {
		if args.decimal(1).IsZero() {
			return nil, ErrDivideByZero
		}
		if quotient, _ := args.decimal(0).QuoRem(args.decimal(1), 0); quotient.BigInt().IsInt64() {
			return quotient.IntPart(), nil
		}
		return nil, errs.Invalidf("ARITHMETIC_OVERFLOW", "A quotient does not fit BIGINT.")
	}),
	// (value, places, way, type). Spark rounds the shortest spelling of a float, not its binary value.
	"round": total(datatype.Double, func(args Args) any {
		exact, finite := ParseDecimal(Format(args[0], typeOf(args[3])))
		if !finite {
			return args[0]
		}
		return roundings[args.text(2)](exact.Decimal, int32(args.whole(1))).InexactFloat64()
	}),
	"decimal_round": returning(unscaled, func(args Args) (any, error) {
		return Decimal{roundings[args.text(2)](args.decimal(0), int32(args.whole(1)))}.Fit(typeOf(args[3]))
	}),
	// (value, distance, way, width)
	"shift": total(datatype.Long, func(args Args) any {
		value, spare := args.whole(0), 64-args.whole(3)
		switch distance := args.whole(1) & (args.whole(3) - 1); args.text(2) {
		case "<<":
			value <<= distance
		case ">>":
			value >>= distance
		default:
			value = int64(uint64(value) << spare >> spare >> distance)
		}
		return value << spare >> spare
	}),
	"bit_count":     total(datatype.Long, func(args Args) any { return int64(bits.OnesCount64(uint64(args.whole(0)))) }),
	"cbrt":          total(datatype.Double, func(args Args) any { return math.Cbrt(args[0].(float64)) }),
	"atanh":         total(datatype.Double, func(args Args) any { return math.Atanh(args[0].(float64)) }),
	"conv":          returning(datatype.String, convertBase),
	"expm1":         total(datatype.Double, func(args Args) any { return math.Expm1(args[0].(float64)) }),
	"log1p":         total(datatype.Double, func(args Args) any { return math.Log1p(args[0].(float64)) }),
	"hypot":         total(datatype.Double, func(args Args) any { return math.Hypot(args[0].(float64), args[1].(float64)) }),
	"format_number": returning(datatype.String, formatNumber),
}

var roundings = map[string]func(decimal.Decimal, int32) decimal.Decimal{
	"round": decimal.Decimal.Round, "bround": decimal.Decimal.RoundBank, "floor": decimal.Decimal.RoundFloor,
	"ceil": decimal.Decimal.RoundCeil, "ceiling": decimal.Decimal.RoundCeil,
}

// convertBase reads digits up to the first that its base lacks. The result has no sign, unless its base is negative.
func convertBase(args Args) (any, error) {
	text, from, to := strings.Trim(args.text(0), " "), int(args.whole(1)), int(args.whole(2))
	if text == "" || min(from, max(to, -to)) < 2 || max(from, to, -to) > 36 {
		return nil, nil
	}
	digits, negative := strings.CutPrefix(strings.ToLower(text), "-")
	digits = digits[:len(digits)-len(strings.TrimLeft(digits, "0123456789abcdefghijklmnopqrstuvwxyz"[:from]))]
	value, err := strconv.ParseUint("0"+digits, from, 64)
	if err != nil {
		return nil, errs.Invalidf("ARITHMETIC_OVERFLOW", "The number given to conv does not fit 64 bits.")
	}
	if negative {
		value = -value
	}
	if to < 0 && negative && value == 0 {
		return "-0", nil
	}
	if to < 0 {
		return strings.ToUpper(strconv.FormatInt(int64(value), -to)), nil
	}
	return strings.ToUpper(strconv.FormatUint(value, to)), nil
}
