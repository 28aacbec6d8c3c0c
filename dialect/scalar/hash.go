package scalar

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/murmur3"

	"tarn/catalog/datatype"
)

const hashSeed = 42

var hashKernels = map[string]Kernel{
	"crc32": total(datatype.Long, func(args Args) any { return int64(crc32.ChecksumIEEE([]byte(args.text(0)))) }),
	"sha2": total(datatype.String, func(args Args) any {
		switch data := []byte(args.text(0)); args.whole(1) {
		case 224:
			return fmt.Sprintf("%x", sha256.Sum224(data))
		case 0, 256:
			return fmt.Sprintf("%x", sha256.Sum256(data))
		case 384:
			return fmt.Sprintf("%x", sha512.Sum384(data))
		case 512:
			return fmt.Sprintf("%x", sha512.Sum512(data))
		}
		return nil
	}),
	// Iceberg's, of a whole number, a decimal or bytes.
	"bucket_hash": total(datatype.Long, func(args Args) any {
		var data []byte
		switch value := args[0].(type) {
		case int64:
			data = binary.LittleEndian.AppendUint64(nil, uint64(value))
		case Decimal:
			data = twosComplement(value)
		default:
			data = []byte(args.text(0))
		}
		return int64(murmur3.Sum32(data) & math.MaxInt32)
	}),
	// (value, type)
	"hash":     hasher(murmur).kernel(),
	"xxhash64": hasher(xx).kernel(),
}

type hasher func(data []byte, seed int64) int64

func (h hasher) kernel() Kernel {
	return returning(datatype.Long, func(args Args) (any, error) {
		t, err := nestedType(args.text(1))
		if err != nil {
			return nil, err
		}
		return h.value(args[0], t, hashSeed), nil
	})
}

// value hashes the bytes that Spark does. Each part's hash is the seed of the next.
func (h hasher) value(value any, t datatype.Type, seed int64) int64 {
	number, wide := int64(0), true
	switch value := value.(type) {
	case nil:
		return seed
	case string:
		return h([]byte(value), seed)
	case []any:
		for i, part := range value {
			seed = h.value(part, partType(t, i), seed)
		}
		return seed
	case bool:
		if wide = false; value {
			number = 1
		}
	case float64:
		if value == 0 {
			value = 0 // also for -0
		}
		if number = int64(math.Float64bits(value)); math.IsNaN(value) {
			number = 0x7ff8 << 48
		}
		if t.Kind == datatype.KindFloat {
			number, wide = int64(math.Float32bits(float32(value))), false
		}
	case Decimal:
		if number = value.CoefficientInt64(); t.Precision > 18 {
			return h(twosComplement(value), seed)
		}
	case int64:
		number, wide = value, t.Kind > datatype.KindInt && t.Kind != datatype.KindDate && t.Kind != datatype.KindYearMonth
	}
	data := binary.LittleEndian.AppendUint64(nil, uint64(number))
	if !wide {
		data = data[:4]
	}
	return h(data, seed)
}

// partType is the type of item i of a nested value.
func partType(t datatype.Type, i int) datatype.Type {
	switch t.Kind {
	case datatype.KindArray:
		return *t.Elem
	case datatype.KindMap:
		return datatype.Struct(datatype.Field{Type: *t.Key}, datatype.Field{Type: *t.Elem})
	}
	return t.Fields[i].Type
}

// twosComplement is a decimal's digits in the fewest bytes, the highest first.
func twosComplement(value Decimal) []byte {
	digits := value.Coefficient()
	negative := digits.Sign() < 0
	if negative {
		digits.Not(digits)
	}
	data := digits.FillBytes(make([]byte, digits.BitLen()/8+1))
	for i := 0; negative && i < len(data); i++ {
		data[i] = ^data[i]
	}
	return data
}

func xx(data []byte, seed int64) int64 {
	digest := xxhash.NewWithSeed(uint64(seed))
	_, _ = digest.Write(data) // never fails
	return int64(digest.Sum64())
}

// murmur is Murmur3 with Spark's quirk, which no library has: each trailing byte is a signed word of its own.
func murmur(data []byte, seed int64) int64 {
	state, length := uint32(seed), uint32(len(data))
	for len(data) > 0 {
		word, size := uint32(int8(data[0])), 1
		if len(data) >= 4 {
			word, size = binary.LittleEndian.Uint32(data), 4
		}
		state ^= bits.RotateLeft32(word*0xcc9e2d51, 15) * 0x1b873593
		state, data = bits.RotateLeft32(state, 13)*5+0xe6546b64, data[size:]
	}
	state ^= length
	state = (state ^ state>>16) * 0x85ebca6b
	state = (state ^ state>>13) * 0xc2b2ae35
	return int64(int32(state ^ state>>16))
}
