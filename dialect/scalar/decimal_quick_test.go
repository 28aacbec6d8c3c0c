package scalar

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/shopspring/decimal"

	"tarn/catalog/datatype"
)

func TestQuickDecimalsAgreeWithExactOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	draw := func() Digits {
		number := new(big.Int)
		for range random.IntN([]int{3, 20, 39}[random.IntN(3)]) {
			number.Add(number.Mul(number, big.NewInt(10)), big.NewInt([]int64{0, 5, 9, random.Int64N(10)}[random.IntN(4)]))
		}
		if random.IntN(2) == 0 {
			number.Neg(number)
		}
		return Digits{decimal128.FromBigInt(number), random.IntN(12)}
	}
	exact := func(d Digits) Decimal { return Decimal{decimal.NewFromBigInt(d.BigInt(), -int32(d.Scale))} }
	for _, name := range []string{"tarn_decimal_divide", "tarn_decimal_multiply"} {
		answered := 0
		for range 20_000 {
			left, right, result := draw(), draw(), datatype.Decimal(12+random.IntN(27), random.IntN(13))
			got, ok := Kernels[name].Quick(left, right, result)
			if !ok {
				continue
			}
			answered++
			want, err := Kernels[name].Run(Args{exact(left), exact(right), int64(TypeCode(result))})
			if err != nil || !want.(Decimal).Equal(exact(Digits{got, result.Scale}).Decimal) {
				t.Fatalf("%s(%s, %s) as %s has the digits %s, want %v (%v)", name, exact(left), exact(right), result.Upper(), got.BigInt(), want, err)
			}
		}
		if answered < 5000 {
			t.Errorf("%s was quick only %d times", name, answered)
		}
	}
}
