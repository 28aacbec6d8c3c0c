package federation

import (
	"errors"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"
)

func TestNumericsDecodeAsExactArithmeticRoundsThem(t *testing.T) {
	random, codecs := rand.New(rand.NewPCG(1, 2)), pgtype.NewMap()
	for range 20_000 {
		digits := []byte{"+-"[random.IntN(2)]}
		for alphabet := []string{"0123456789", "9", "049", "05"}[random.IntN(4)]; len(digits) == 1 || random.IntN(16) > 0; {
			digits = append(digits, alphabet[random.IntN(len(alphabet))])
		}
		coefficient, _ := new(big.Int).SetString(string(digits), 10)
		exponent, precision := int32(random.IntN(80)-55), 1+random.IntN(38)
		if coefficient.Sign() == 0 {
			exponent = 0
		}
		scale, limit := random.IntN(precision+1), decimal128.GetScaleMultiplier(precision)
		wire, err := codecs.Encode(pgtype.NumericOID, pgtype.BinaryFormatCode, pgtype.Numeric{Int: coefficient, Exp: exponent, Valid: true}, nil)
		if err != nil {
			t.Fatal(err)
		}
		value := decimal.NewFromBigInt(coefficient, exponent)
		want := value.Round(int32(scale)).Shift(int32(scale)).BigInt()
		got, err := decodeNumeric(wire, scale, limit)
		if fits := want.CmpAbs(limit.BigInt()) < 0; fits && (err != nil || got.BigInt().Cmp(want) != 0) || !fits && !errors.Is(err, errTooLarge) {
			t.Fatalf("%s as DECIMAL(%d,%d): got %s, %v; want %s", value, precision, scale, got.BigInt(), err, want)
		}
	}
}
