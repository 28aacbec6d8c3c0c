package iceberg

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/iceberg-go"
	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/internal/errs"
)

const (
	microsPerHour = 3600 * 1_000_000
	microsPerDay  = 24 * microsPerHour
)

// Value turns a partition value into one of package scalar. It reports false for a type that Tarn lacks.
func Value(value any) (any, bool) {
	switch v := value.(type) {
	case nil, bool, int64, float64, string:
		return v, true
	case int:
		return int64(v), true
	case int32:
		return int64(v), true
	case iceberg.Date:
		return int64(v), true
	case iceberg.Timestamp:
		return int64(v), true
	case float32:
		return float64(v), true
	case []byte:
		return string(v), true
	case uuid.UUID:
		return v.String(), true
	case iceberg.DecimalLiteral:
		return decimalOf(v.Val.BigInt(), v.Scale), true
	}
	return value, false
}

func decimalOf(unscaled *big.Int, scale int) scalar.Decimal {
	return scalar.Decimal{Decimal: decimal.NewFromBigInt(unscaled, -int32(scale))}
}

// Literal is nil unless a value of package scalar is exactly one of the type.
func Literal(value any, of iceberg.Type) iceberg.Literal {
	switch v := value.(type) {
	case bool:
		return iceberg.BoolLiteral(v)
	case string:
		switch of.(type) {
		case iceberg.StringType:
			return iceberg.StringLiteral(v)
		case iceberg.BinaryType:
			return iceberg.BinaryLiteral(v)
		}
	case float64:
		switch of.(type) {
		case iceberg.Float32Type:
			return iceberg.Float32Literal(v)
		case iceberg.Float64Type:
			return iceberg.Float64Literal(v)
		}
	case scalar.Decimal:
		if t, ok := of.(iceberg.DecimalType); ok {
			if unscaled := v.Shift(int32(t.Scale())); unscaled.IsInteger() && unscaled.BigInt().BitLen() < 128 {
				return iceberg.DecimalLiteral{Val: decimal128.FromBigInt(unscaled.BigInt()), Scale: t.Scale()}
			}
		}
	case int64:
		return wholeLiteral(v, of)
	}
	return nil
}

func wholeLiteral(number int64, of iceberg.Type) iceberg.Literal {
	switch narrow := number == int64(int32(number)); of.(type) {
	case iceberg.Int64Type:
		return iceberg.Int64Literal(number)
	case iceberg.TimestampType, iceberg.TimestampTzType:
		return iceberg.TimestampLiteral(number)
	case iceberg.Int32Type:
		if narrow {
			return iceberg.Int32Literal(number)
		}
	case iceberg.DateType:
		if narrow {
			return iceberg.DateLiteral(number)
		}
	}
	return nil
}

// boundOf reads a lower or upper bound, which may be from before its column was widened. It is nil if that proves nothing.
func boundOf(data []byte, of iceberg.Type) any {
	switch t := of.(type) {
	case iceberg.StringType:
		if data != nil {
			return string(data)
		}
	case iceberg.BooleanType:
		if len(data) == 1 {
			return data[0] != 0
		}
	case iceberg.DecimalType:
		if literal, err := iceberg.LiteralFromBytes(t, data); err == nil && len(data) > 0 {
			value, _ := Value(literal)
			return value
		}
	case iceberg.Float32Type, iceberg.Float64Type:
		number := math.NaN()
		if len(data) == 4 {
			number = float64(math.Float32frombits(binary.LittleEndian.Uint32(data)))
		} else if len(data) == 8 {
			number = math.Float64frombits(binary.LittleEndian.Uint64(data))
		}
		if !math.IsNaN(number) {
			return number
		}
	case iceberg.Int32Type, iceberg.Int64Type, iceberg.DateType, iceberg.TimestampType, iceberg.TimestampTzType:
		if len(data) == 8 {
			return int64(binary.LittleEndian.Uint64(data))
		} else if len(data) == 4 {
			return widened(int64(int32(binary.LittleEndian.Uint32(data))), t)
		}
	}
	return nil
}

// widened takes a 32-bit number to its column's type. Under a timestamp it was a date.
func widened(number int64, of iceberg.Type) int64 {
	if _, ok := of.(iceberg.TimestampType); ok {
		return number * microsPerDay
	}
	return number
}

// defaultOf reads a field's default, as a schema's JSON has it, as a value of package scalar.
func defaultOf(field iceberg.NestedField, spelled any) (any, error) {
	t, text := nearestType(field.Type), ""
	refusal := errs.Unsupportedf("The default of the Iceberg field %s", datatype.QuoteName(field.Name))
	switch v := spelled.(type) {
	case nil, bool:
		return v, nil
	case string:
		text = v
	case float64:
		if text = strconv.FormatFloat(v, 'f', -1, 64); t.IsIntegral() && math.Abs(v) >= 1<<53 { // it was rounded when it was read
			return nil, refusal
		}
	default:
		return nil, refusal
	}
	if t.Kind == datatype.KindBinary {
		data, err := hex.DecodeString(text)
		if err != nil {
			return nil, refusal
		}
		return string(data), nil
	}
	if value, err := scalar.Parse(text, t); err == nil && !t.IsNested() {
		return value, nil
	}
	return nil, refusal
}
