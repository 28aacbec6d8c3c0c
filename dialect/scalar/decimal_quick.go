package scalar

import (
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"tarn/catalog/datatype"
)

// Digits is a decimal as the engine holds it.
type Digits struct {
	decimal128.Num
	Scale int
}

// Quick gives a decimal kernel's result without allocating. It declines what needs more than 128 bits, or fails.
type Quick func(left, right Digits, result datatype.Type) (_ decimal128.Num, ok bool)

func (k Kernel) with(quick Quick) Kernel {
	k.Quick = quick
	return k
}

func quickDivide(left, right Digits, result datatype.Type) (decimal128.Num, bool) {
	shift := result.Scale - left.Scale + right.Scale
	if shift < 0 || shift > datatype.MaxPrecision {
		return decimal128.Num{}, false
	}
	return multiplyAndDivide(left.Num, decimal128.GetScaleMultiplier(shift), right.Num, result.Precision)
}

func quickMultiply(left, right Digits, result datatype.Type) (decimal128.Num, bool) {
	shift := left.Scale + right.Scale - result.Scale
	if shift < 0 || shift > datatype.MaxPrecision {
		return decimal128.Num{}, false
	}
	return multiplyAndDivide(left.Num, right.Num, decimal128.GetScaleMultiplier(shift), result.Precision)
}

// multiplyAndDivide rounds a × b ÷ divisor half away from zero.
func multiplyAndDivide(a, b, divisor decimal128.Num, precision int) (decimal128.Num, bool) {
	negative := a.Sign()*b.Sign()*divisor.Sign() < 0
	a, b, divisor = a.Abs(), b.Abs(), divisor.Abs()
	if bitLength(a)+bitLength(b) > 126 || divisor.HighBits() != 0 || divisor.LowBits() == 0 {
		return decimal128.Num{}, false
	}
	product, by := a.Mul(b), divisor.LowBits()
	high := uint64(product.HighBits())
	low, rest := bits.Div64(high%by, product.LowBits(), by)
	quotient := decimal128.New(int64(high/by), low)
	if rest >= by-rest {
		quotient = quotient.Add(decimal128.FromU64(1))
	}
	if negative {
		quotient = quotient.Negate()
	}
	return quotient, quotient.FitsInPrecision(int32(precision))
}

func bitLength(n decimal128.Num) int {
	if n.HighBits() == 0 {
		return bits.Len64(n.LowBits())
	}
	return 64 + bits.Len64(uint64(n.HighBits()))
}
