package patch

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	parquet "github.com/parquet-go/parquet-go/format"
	"github.com/shopspring/decimal"

	"tarn/catalog/datatype"
	"tarn/format"
)

// Longer bounds are left out, since every reader of the footer would pay for them.
const maxBoundBytes = 256

// bounds is what is known of some values of one column. Strings are without their length.
type bounds struct {
	physical parquet.Type
	nulls    int64
	// low and high are nil until there is a value.
	low, high []byte
	// unordered is set if there is a NaN.
	unordered bool
}

// boundsIn returns a chunk's own bounds, if they can be relied on. Writers leave NaN out, and may cut strings.
func boundsIn(meta chunk) (bounds, bool) {
	s, b := meta.Statistics, bounds{physical: meta.Type, nulls: meta.Statistics.Nulls.V}
	if s.Nulls.Valid && b.nulls == meta.Count {
		return b, true
	}
	exact := s.MinExact.V && s.MaxExact.V
	if width, fixed := widths[meta.Type]; fixed {
		exact = len(s.Min.V) == width && len(s.Max.V) == width && meta.Type != parquet.Float && meta.Type != parquet.Double
	}
	b.low, b.high = []byte(s.Min.V), []byte(s.Max.V)
	return b, exact && s.Nulls.Valid && s.Min.Valid && s.Max.Valid
}

func (b *bounds) observe(v values) {
	switch {
	case len(v.data) == 0:
	case b.physical == parquet.Int32:
		observeNumbers[int32](b, v.data)
	case b.physical == parquet.Int64:
		observeNumbers[int64](b, v.data)
	case b.physical == parquet.Float:
		observeNumbers[float32](b, v.data)
	case b.physical == parquet.Double:
		observeNumbers[float64](b, v.data)
	case b.physical == parquet.ByteArray:
		low := v.take(1)[4:]
		high := low
		for rest := v.data; len(rest) > 0; {
			end := 4 + binary.LittleEndian.Uint32(rest)
			if value := rest[4:end]; bytes.Compare(value, high) > 0 {
				high = value
			} else if bytes.Compare(value, low) < 0 {
				low = value
			}
			rest = rest[end:]
		}
		b.include(low, high)
	default:
		for value := range slices.Chunk(v.data, v.width) {
			b.include(value, value)
		}
	}
}

func observeNumbers[T int32 | int64 | float32 | float64](b *bounds, data []byte) {
	numbers := arrow.GetData[T](data)
	low, high := numbers[0], numbers[0]
	for _, number := range numbers {
		low, high = min(low, number), max(high, number)
	}
	b.unordered = b.unordered || math.IsNaN(float64(high))
	b.include(arrow.GetBytes([]T{low}), arrow.GetBytes([]T{high}))
}

func (b *bounds) include(low, high []byte) {
	if b.low == nil || b.compare(low, b.low) < 0 {
		b.low = append([]byte{}, low...)
	}
	if b.high == nil || b.compare(high, b.high) > 0 {
		b.high = append([]byte{}, high...)
	}
}

func (b *bounds) merge(other bounds) {
	if b.nulls, b.unordered = b.nulls+other.nulls, b.unordered || other.unordered; other.low != nil {
		b.include(other.low, other.high)
	}
}

func (b *bounds) compare(x, y []byte) int {
	switch b.physical {
	case parquet.Int32, parquet.Int64:
		return cmp.Compare(integer(x), integer(y))
	case parquet.Float, parquet.Double:
		return cmp.Compare(float(x), float(y))
	case parquet.FixedLenByteArray: // a decimal, with its sign first
		return cmp.Or(cmp.Compare(int8(x[0]), int8(y[0])), bytes.Compare(x, y))
	}
	return bytes.Compare(x, y)
}

func integer(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(value)))
	}
	return int64(binary.LittleEndian.Uint64(value))
}

func float(value []byte) float64 {
	if len(value) == 4 {
		return float64(math.Float32frombits(uint32(integer(value))))
	}
	return math.Float64frombits(uint64(integer(value)))
}

func (b *bounds) known() bool {
	return b.low != nil && !b.unordered && max(len(b.low), len(b.high)) <= maxBoundBytes
}

func (b *bounds) statistics() statistics {
	s := statistics{Nulls: thrift.New(b.nulls)}
	if b.known() {
		s.Min, s.Max, s.MinExact, s.MaxExact = thrift.New(string(b.low)), thrift.New(string(b.high)), thrift.New(true), thrift.New(true)
	}
	return s
}

func (b *bounds) describe(t datatype.Type) format.ColumnStats {
	if !b.known() || t.Kind == datatype.KindBinary || t.Kind == datatype.KindString && (!utf8.Valid(b.low) || !utf8.Valid(b.high)) {
		return format.ColumnStats{Nulls: b.nulls}
	}
	return format.ColumnStats{Nulls: b.nulls, Bounded: true, Min: b.spell(b.low, t), Max: b.spell(b.high, t)}
}

// spell writes a value as the engine reports it.
func (b *bounds) spell(value []byte, t datatype.Type) string {
	const timeLayout = "2006-01-02 15:04:05.999999"
	switch {
	case t.Kind == datatype.KindString:
		return string(value)
	case t.Kind == datatype.KindBoolean:
		return strconv.FormatBool(value[0] != 0)
	case t.IsFloating():
		return strconv.FormatFloat(float(value), 'e', -1, 8*len(value))
	case t.Kind == datatype.KindDate:
		return arrow.Date32(integer(value)).ToTime().Format(time.DateOnly)
	case t.Kind == datatype.KindTimestamp:
		return time.UnixMicro(integer(value)).UTC().Format(timeLayout) + "+00"
	case t.Kind == datatype.KindTimestampNTZ:
		return time.UnixMicro(integer(value)).UTC().Format(timeLayout)
	case b.physical != parquet.FixedLenByteArray:
		return decimal.New(integer(value), -int32(t.Scale)).StringFixed(int32(t.Scale))
	}
	unscaled := new(big.Int).SetBytes(value)
	if int8(value[0]) < 0 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
	}
	return decimal.NewFromBigInt(unscaled, -int32(t.Scale)).StringFixed(int32(t.Scale))
}
