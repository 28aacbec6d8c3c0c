package e2e

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

// exactNumber is a decimal in a model that follows Spark's reference with math/big.
type exactNumber struct {
	value            *big.Rat // nil after an overflow
	precision, scale int
}

// randomNumber often has far fewer digits than its type allows, which is when Tarn computes in a narrower one.
func randomNumber(random *rand.Rand) exactNumber {
	precision := []int{4, 9, 15, 17, 18, 19, 28, 37, 38}[random.IntN(9)]
	scale := random.IntN(min(precision, []int{3, 8, 38}[random.IntN(3)]) + 1)
	digits := []byte("+0")
	nines := random.IntN(2) == 0
	for range []int{precision, 1 + random.IntN(precision)}[random.IntN(2)] {
		if digits = append(digits, '9'); !nines {
			digits[len(digits)-1] = byte('1' + random.IntN(9))
		}
	}
	digits[0] = "+-"[random.IntN(2)]
	value, _ := new(big.Rat).SetString(fmt.Sprintf("%se-%d", digits, scale))
	return exactNumber{value, precision, scale}
}

func (n exactNumber) String() string {
	if text := n.value.FloatString(n.scale); n.value.Sign() != 0 {
		return text
	}
	return new(big.Rat).FloatString(n.scale)
}

func (n exactNumber) typeName() string { return fmt.Sprintf("DECIMAL(%d,%d)", n.precision, n.scale) }

func (n exactNumber) apply(operator byte, other exactNumber) exactNumber {
	whole, otherWhole := n.precision-n.scale, other.precision-other.scale
	result := exactNumber{value: new(big.Rat), scale: max(n.scale, other.scale)}
	switch result.precision = max(whole, otherWhole) + result.scale + 1; operator {
	case '*':
		result.precision, result.scale = n.precision+other.precision+1, n.scale+other.scale
	case '/':
		result.scale = max(6, n.scale+other.precision+1)
		result.precision = whole + other.scale + result.scale
	case '%':
		result.precision = min(whole, otherWhole) + result.scale
	}
	if result.precision > 38 {
		result.precision, result.scale = 38, max(38-(result.precision-result.scale), min(result.scale, 6))
	}
	if n.value == nil {
		return exactNumber{}
	}
	switch operator {
	case '+':
		result.value.Add(n.value, other.value)
	case '-':
		result.value.Sub(n.value, other.value)
	case '*':
		result.value.Mul(n.value, other.value)
	case '/':
		result.value.Quo(n.value, other.value)
	default:
		quotient := new(big.Rat).Quo(n.value, other.value)
		quotient.SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
		result.value.Sub(n.value, quotient.Mul(quotient, other.value))
	}
	result.value.SetString(result.value.FloatString(result.scale)) // rounds halves away from zero
	if digits, _, _ := strings.Cut(strings.TrimLeft(result.String(), "-0"), "."); len(digits) > result.precision-result.scale {
		result.value = nil
	}
	return result
}

func TestDecimalArithmeticIsExact(t *testing.T) {
	t.Parallel()
	admin, random := adminWithDefaultSchema(t), rand.New(rand.NewPCG(1, 2))
	numbers, casts := make([]exactNumber, 40), make([]string, 40)
	var columns []string
	for i := range numbers {
		numbers[i] = randomNumber(random)
		casts[i] = fmt.Sprintf("CAST('%s' AS %s)", numbers[i], numbers[i].typeName())
		columns = append(columns, fmt.Sprintf("%s AS c%d", casts[i], i))
	}
	admin.SQL("CREATE TABLE numbers AS SELECT " + strings.Join(columns, ", "))

	var items, wants []string
	overflows := 0
	for range 1500 {
		operand := func() (exactNumber, string) {
			i := random.IntN(len(numbers))
			return numbers[i], []string{casts[i], fmt.Sprint("c", i), fmt.Sprint("c", i)}[random.IntN(3)]
		}
		want, sql := operand()
		for range 1 + random.IntN(2) {
			operator := "+-**/%"[random.IntN(6)]
			right, rightSQL := operand()
			if random.IntN(4) == 0 { // dividing by some of these is an exact multiplication
				rightSQL = []string{"2.0", "-0.04", "100.00", "12.5", "3.0", "0.001", "1024.0"}[random.IntN(7)]
				whole, fraction, _ := strings.Cut(strings.TrimLeft(rightSQL, "-0"), ".")
				right = exactNumber{new(big.Rat), len(whole) + len(fraction), len(fraction)}
				right.value.SetString(rightSQL)
				rightSQL = "(" + rightSQL + ")"
			}
			want, sql = want.apply(operator, right), fmt.Sprintf("(%s %c %s)", sql, operator, rightSQL)
		}
		if want.value == nil {
			if overflows++; overflows <= 40 {
				admin.Fails("SELECT "+sql+" FROM numbers", "[NUMERIC_VALUE_OUT_OF_RANGE")
			}
			continue
		}
		items, wants = append(items, sql, "upper(typeof("+sql+"))"), append(wants, want.String(), want.typeName())
	}
	for i, got := range strings.Split(admin.SQL("SELECT "+strings.Join(items, ", ")+" FROM numbers"), " | ") {
		if got != wants[i] {
			t.Errorf("%s is %s, want %s", items[i], got, wants[i])
		}
	}
}
