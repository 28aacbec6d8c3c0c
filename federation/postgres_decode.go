package federation

import (
	"encoding/binary"
	"errors"
	"math"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// PostgreSQL counts from the year 2000.
const (
	postgresEpochDays   = 10957
	postgresEpochMicros = postgresEpochDays * secondsPerDay * 1_000_000
)

var (
	errNotFinite  = errors.New("it is infinite, NaN or too late")
	errTooLarge   = errors.New("it has too many digits")
	errNotUTF8    = errors.New("it is not UTF-8")
	errDimensions = errors.New("it has more than one dimension")
)

// decoder appends a value, which is not NULL, from PostgreSQL's binary format.
type decoder func(value []byte) error

// decodeRows goes straight from the wire to Arrow's buffers: the driver's own decoding would take most of a scan's time.
func decodeRows(result *pgconn.ResultReader, rows *batcher) error {
	var decoders []decoder
	builders := rows.Fields()
	for result.NextRow() {
		if decoders == nil {
			for i, field := range result.FieldDescriptions() {
				if decoders = append(decoders, decoderFor(field.DataTypeOID, builders[i])); decoders[i] == nil {
					return rows.query.relation.link.changed(rows.query.relation.table.Name)
				}
			}
		}
		size := 0
		for i, value := range result.Values() {
			if size += len(value); value == nil {
				builders[i].AppendNull()
			} else if err := decoders[i](value); err != nil {
				return rows.unfit(i, err)
			}
		}
		if err := rows.endRow(size); err != nil {
			return err
		}
	}
	return nil
}

// decoderFor is nil if the source's type does not fit the builder. An array names its elements' type itself.
func decoderFor(oid uint32, builder array.Builder) decoder {
	switch b := builder.(type) {
	case *array.ListBuilder:
		return arrayDecoder(b)
	case *array.BooleanBuilder:
		return fixed(oid == pgtype.BoolOID, 1, func(v []byte) error { b.Append(v[0] != 0); return nil })
	case *array.Int16Builder:
		return fixed(oid == pgtype.Int2OID, 2, func(v []byte) error { b.Append(int16(binary.BigEndian.Uint16(v))); return nil })
	case *array.Int32Builder:
		return fixed(oid == pgtype.Int4OID, 4, func(v []byte) error { b.Append(int32At(v)); return nil })
	case *array.Int64Builder:
		return fixed(oid == pgtype.Int8OID, 8, func(v []byte) error { b.Append(int64At(v)); return nil })
	case *array.Float32Builder:
		return fixed(oid == pgtype.Float4OID, 4, func(v []byte) error { b.Append(math.Float32frombits(binary.BigEndian.Uint32(v))); return nil })
	case *array.Float64Builder:
		return fixed(oid == pgtype.Float8OID, 8, func(v []byte) error { b.Append(math.Float64frombits(binary.BigEndian.Uint64(v))); return nil })
	case *array.Date32Builder:
		return fixed(oid == pgtype.DateOID, 4, func(v []byte) error {
			days := int32At(v)
			b.Append(arrow.Date32(days + postgresEpochDays))
			return unless(days > math.MinInt32 && days < math.MaxInt32-postgresEpochDays, errNotFinite)
		})
	case *array.TimestampBuilder:
		return fixed(oid == pgtype.TimestampOID || oid == pgtype.TimestamptzOID, 8, func(v []byte) error {
			micros := int64At(v)
			b.Append(arrow.Timestamp(micros + postgresEpochMicros))
			return unless(micros > math.MinInt64 && micros < math.MaxInt64-postgresEpochMicros, errNotFinite)
		})
	case *array.Decimal128Builder:
		return decimalDecoder(oid, b)
	case *array.StringBuilder:
		if oid == pgtype.TextOID || oid == pgtype.VarcharOID {
			return func(v []byte) error { b.BinaryBuilder.Append(v); return unless(utf8.Valid(v), errNotUTF8) }
		}
	case *array.BinaryBuilder:
		if oid == pgtype.ByteaOID {
			return func(v []byte) error { b.Append(v); return nil }
		}
	}
	return nil
}

func int32At(bytes []byte) int32 { return int32(binary.BigEndian.Uint32(bytes)) }
func int64At(bytes []byte) int64 { return int64(binary.BigEndian.Uint64(bytes)) }

func unless(good bool, err error) error {
	if good {
		return nil
	}
	return err
}

func fixed(fits bool, size int, decode decoder) decoder {
	if !fits {
		return nil
	}
	return func(value []byte) error {
		if len(value) != size {
			return errMalformed
		}
		return decode(value)
	}
}

func decimalDecoder(oid uint32, b *array.Decimal128Builder) decoder {
	t := b.Type().(*arrow.Decimal128Type)
	if oid != pgtype.NumericOID { // the sum of small integers
		return fixed(oid == pgtype.Int8OID && t.Scale == 0, 8, func(v []byte) error { b.Append(decimal128.FromI64(int64At(v))); return nil })
	}
	limit := decimal128.GetScaleMultiplier(int(t.Precision))
	return func(value []byte) error {
		unscaled, err := decodeNumeric(value, int(t.Scale), limit)
		b.Append(unscaled)
		return err
	}
}

var powersOfTen = [...]uint64{1, 10, 100, 1000, 10000}

// decodeNumeric reads the count of digits, the first one's weight, the sign, a scale, and then digits in base 10,000.
// It rounds half away from zero, as round() does at the source. The result must be below limit.
func decodeNumeric(value []byte, scale int, limit decimal128.Num) (unscaled decimal128.Num, _ error) {
	const header, negative, maxDigits = 8, 0x4000, 38
	if len(value) < header || len(value) != header+2*int(binary.BigEndian.Uint16(value)) {
		return unscaled, errMalformed
	}
	sign, digits := binary.BigEndian.Uint16(value[4:]), value[header:]
	if sign != 0 && sign != negative {
		return unscaled, errNotFinite
	}
	// The next digit's lowest decimal place is this far above the result's.
	above := 4*int(int16(binary.BigEndian.Uint16(value[2:]))) + scale
	if len(digits) > 0 && (above >= maxDigits || above > maxDigits-4 && uint64(binary.BigEndian.Uint16(digits)) >= powersOfTen[maxDigits-above]) {
		return unscaled, errTooLarge
	}
	for ; len(digits) > 0 && above >= -4; digits, above = digits[2:], above-4 {
		digit, shift := uint64(binary.BigEndian.Uint16(digits)), powersOfTen[4]
		if above < 0 {
			cut := powersOfTen[-above]
			digit, shift = (digit+cut/2)/cut, powersOfTen[4+above]
		}
		unscaled = unscaled.Mul(decimal128.FromU64(shift)).Add(decimal128.FromU64(digit))
	}
	if zeros := above + 4; zeros > 0 && unscaled.Sign() != 0 {
		unscaled = unscaled.Mul(decimal128.GetScaleMultiplier(zeros))
	}
	if !unscaled.Less(limit) {
		return unscaled, errTooLarge
	}
	if sign == negative {
		return unscaled.Negate(), nil
	}
	return unscaled, nil
}

// arrayDecoder reads the count of dimensions, a flag, the elements' type, each dimension's length and start, and then
// the elements, each after its size.
func arrayDecoder(b *array.ListBuilder) decoder {
	const header, dimension = 12, 8
	var decode decoder
	return func(value []byte) error {
		switch b.Append(true); {
		case len(value) == header:
			return nil
		case len(value) < header+dimension:
			return errMalformed
		case int32At(value) != 1:
			return errDimensions
		case decode == nil:
			if decode = decoderFor(binary.BigEndian.Uint32(value[8:]), b.ValueBuilder()); decode == nil {
				return errMalformed
			}
		}
		for value = value[header+dimension:]; len(value) >= 4; {
			size := int(int32At(value))
			switch value = value[4:]; {
			case size < 0:
				b.ValueBuilder().AppendNull()
			case size > len(value):
				return errMalformed
			default:
				if err := decode(value[:size]); err != nil {
					return err
				}
				value = value[size:]
			}
		}
		return nil
	}
}
