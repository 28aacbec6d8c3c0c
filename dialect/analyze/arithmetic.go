package analyze

import (
	"fmt"
	"math/big"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
)

// narrowPrecision is the most digits that DuckDB keeps in 64 bits.
const narrowPrecision = 18

func (inv *invocation) arithmetic(operator string) Expr {
	left, right := inv.args[0].Type(), inv.args[1].Type()
	if isTemporal(left) || isTemporal(right) {
		return inv.timeArithmetic(operator)
	}
	if isString(left) && isString(right) {
		panic(inv.errorf(inv.node, "DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE", "%s cannot take two strings. Cast one to a number.", quote(inv.name)))
	}
	if operator == "/" && left.Kind == datatype.KindNull {
		left = datatype.Double
	}
	if left, right = numeric(left, right), numeric(right, left); !left.IsNumeric() || !right.IsNumeric() {
		panic(inv.mismatch())
	}
	args := []Expr{coerce(inv.args[0], left), coerce(inv.args[1], right)}
	t, _ := commonType(left, right)
	if t.Kind == datatype.KindDecimal {
		inv.narrowLiterals(args)
		return decimalArithmetic(operator, coerce(args[0], asDecimal(args[0].Type())), coerce(args[1], asDecimal(args[1].Type())))
	}
	if operator == "/" {
		t = datatype.Double
	}
	args = []Expr{coerce(args[0], t), coerce(args[1], t)}
	if folded := foldWhole(operator, args[0], args[1]); folded != nil {
		return folded
	}
	divisor, isConstant := args[1].(*Literal)
	if t.IsFloating() && (operator == "/" || operator == "%") && (!isConstant || divisor.Value == 0.0) {
		failed := text(scalar.ErrDivideByZero.Error())
		if operator == "%" {
			failed = text(scalar.ErrRemainderByZero.Error())
		}
		return newCall(t, "CASE WHEN $1 = 0 AND $0 IS NOT NULL THEN error($2) ELSE $0 "+operator+" $1 END", append(args, failed)...)
	}
	if t.IsIntegral() && operator == "%" && (!isConstant || divisor.Value == int64(0) || divisor.Value == int64(-1)) {
		// The least value % -1 overflows in DuckDB.
		return newCall(t, "CASE WHEN $1 = 0 AND $0 IS NOT NULL THEN error($2) ELSE $0 % CASE WHEN $1 = -1 THEN - $1 ELSE $1 END END",
			append(args, text(scalar.ErrRemainderByZero.Error()))...)
	}
	return newCall(t, "($0 "+operator+" $1)", args...)
}

// foldWhole computes with whole constants now, so that LIMIT 2 * 5 is a literal. An overflow must wait for a row to meet it.
func foldWhole(operator string, left, right Expr) Expr {
	l, leftKnown := wholeConstant(left)
	r, rightKnown := wholeConstant(right)
	operation := map[string]func(z, x, y *big.Int) *big.Int{"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul}[operator]
	if !leftKnown || !rightKnown || operation == nil {
		return nil
	}
	return utc.foldCast(text(operation(new(big.Int), big.NewInt(l), big.NewInt(r)).String()), left.Type())
}

// decimalResult applies Spark's rule for a result that needs too many digits: the scale gives way, down to six.
func decimalResult(whole, scale int) datatype.Type {
	if whole+scale > datatype.MaxPrecision {
		return datatype.Decimal(datatype.MaxPrecision, max(datatype.MaxPrecision-whole, min(scale, 6)))
	}
	return datatype.Decimal(whole+scale, scale)
}

func decimalArithmetic(operator string, left, right Expr) Expr {
	l, r := left.Type(), right.Type()
	whole, digits, scale := max(l.Precision-l.Scale, r.Precision-r.Scale)+1, max(wholeDigits(left), wholeDigits(right))+1, max(l.Scale, r.Scale)
	exact := "add($0, " + operator + " $1"
	switch operator {
	case "*":
		whole, digits, scale = l.Precision-l.Scale+r.Precision-r.Scale+1, wholeDigits(left)+wholeDigits(right), l.Scale+r.Scale
		exact = "multiply($0, $1"
	case "/":
		return decimalQuotient(decimalResult(l.Precision-l.Scale+r.Scale, max(6, l.Scale+r.Precision+1)), left, right)
	case "%":
		return exactDecimal("remainder($0, $1", decimalResult(min(l.Precision-l.Scale, r.Precision-r.Scale), scale), left, right)
	}
	t := decimalResult(whole, scale)
	switch {
	case t.Scale < scale:
		return exactDecimal(exact, t, left, right)
	case digits+scale > narrowPrecision: // left to itself, DuckDB would stay in 64 bits and overflow
		return newCall(t, fmt.Sprintf("(CAST($0 AS DECIMAL(38,%d)) %s $1)", l.Scale, operator), left, right).bounded(digits)
	default:
		return newCall(t, "($0 "+operator+" $1)", left, right).bounded(digits)
	}
}

// decimalQuotient multiplies instead if that is exact, as it is for cents / 100: DuckDB then needs no kernel.
func decimalQuotient(t datatype.Type, left, right Expr) Expr {
	if literal, ok := right.(*Literal); ok && t.Precision < datatype.MaxPrecision {
		divisor, _ := literal.Value.(scalar.Decimal)
		if factor, exact := divisor.Reciprocal(t.Scale - left.Type().Scale); exact {
			factorType := datatype.Decimal(max(1, factor.WholeDigits()+factor.Scale()), factor.Scale())
			if left.Type().Precision+factorType.Precision < datatype.MaxPrecision {
				return newCall(t, "CAST($0 AS "+Physical(t)+")", decimalArithmetic("*", left, &Literal{Value: factor, DataType: factorType}))
			}
		}
	}
	return exactDecimal("divide($0, $1", t, left, right)
}

func exactDecimal(kernel string, t datatype.Type, left, right Expr) Expr {
	return newCall(t, scaled(fmt.Sprintf("tarn_decimal_%s, %d)", kernel, scalar.TypeCode(t)), t), left, right)
}
