package record

import (
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/dialect/shape"
)

// leafAdder returns a function that appends a plainly spelled value, if the type t holds it exactly.
func leafAdder(builder array.Builder, t datatype.Type, zone *time.Location) func(string) error {
	switch builder := builder.(type) {
	case *array.StringBuilder:
		return func(text string) error { builder.AppendString(text); return nil }
	case *array.BinaryBuilder:
		return func(text string) error { builder.AppendString(text); return nil }
	case *array.BooleanBuilder:
		return booleanAdder(builder)
	case *array.Int8Builder:
		return numberAdder(builder.Append, shape.ExactInteger, t)
	case *array.Int16Builder:
		return numberAdder(builder.Append, shape.ExactInteger, t)
	case *array.Int32Builder:
		return numberAdder(builder.Append, shape.ExactInteger, t)
	case *array.Int64Builder:
		return numberAdder(builder.Append, shape.ExactInteger, t)
	case *array.Float32Builder:
		return numberAdder(builder.Append, shape.NearestFloat, t)
	case *array.Float64Builder:
		return numberAdder(builder.Append, shape.NearestFloat, t)
	case *array.Decimal128Builder:
		return decimalAdder(builder, t)
	case *array.Date32Builder:
		return momentAdder(func(micros int64) { builder.Append(arrow.Date32(micros / scalar.MicrosPerDay)) }, t, zone)
	case *array.TimestampBuilder:
		return momentAdder(func(micros int64) { builder.Append(arrow.Timestamp(micros)) }, t, zone)
	}
	return func(string) error { return shape.ErrSpelling }
}

func booleanAdder(builder *array.BooleanBuilder) func(string) error {
	return func(text string) error {
		if isTrue := strings.EqualFold(text, "true"); isTrue || strings.EqualFold(text, "false") {
			builder.Append(isTrue)
			return nil
		}
		value, err := scalar.Parse(text, datatype.Boolean)
		if err != nil {
			return shape.ErrSpelling
		}
		builder.Append(value.(bool))
		return nil
	}
}

type number interface {
	int8 | int16 | int32 | int64 | float32 | float64
}

func numberAdder[Stored, Read number](add func(Stored), read func(string, int) (Read, error), t datatype.Type) func(string) error {
	bits := scalar.Bits(t)
	return func(text string) error {
		value, err := read(text, bits)
		if err == nil {
			add(Stored(value))
		}
		return err
	}
}

func decimalAdder(builder *array.Decimal128Builder, t datatype.Type) func(string) error {
	return func(text string) error {
		if unscaled, ok := shape.ShortDecimal(text, t); ok {
			builder.Append(decimal128.FromI64(unscaled))
			return nil
		}
		value, err := shape.ExactDecimal(text, t)
		if err == nil {
			builder.Append(decimal128.FromBigInt(value.Coefficient()))
		}
		return err
	}
}

func momentAdder(add func(int64), t datatype.Type, zone *time.Location) func(string) error {
	return func(text string) error {
		micros, err := shape.ExactMoment(text, t, zone)
		if err == nil {
			add(micros)
		}
		return err
	}
}
