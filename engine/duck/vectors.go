package duck

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	duckdb "github.com/duckdb/duckdb-go-bindings"
	"github.com/shopspring/decimal"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
)

// listEntry is where a list's elements lie in its child vector.
type listEntry struct{ offset, length uint64 }

func at[T any](data unsafe.Pointer, row int) *T { return &unsafe.Slice((*T)(data), row+1)[row] }

func isValid(validity unsafe.Pointer, row int) bool {
	return validity == nil || *at[uint64](validity, row/64)&(1<<(row%64)) != 0
}

// decimals is a flat vector of them.
type decimals struct {
	data, validity unsafe.Pointer
	physical       duckdb.Type
	scale          int
}

func decimalsOf(vector duckdb.Vector) decimals {
	logical := duckdb.VectorGetColumnType(vector)
	defer duckdb.DestroyLogicalType(&logical)
	return decimals{duckdb.VectorGetData(vector), duckdb.VectorGetValidity(vector), duckdb.DecimalInternalType(logical), int(duckdb.DecimalScale(logical))}
}

func (d *decimals) at(row int) scalar.Digits {
	var small int64
	switch d.physical {
	case duckdb.TypeHugeInt:
		return scalar.Digits{Num: *at[decimal128.Num](d.data, row), Scale: d.scale}
	case duckdb.TypeSmallInt:
		small = int64(*at[int16](d.data, row))
	case duckdb.TypeInteger:
		small = int64(*at[int32](d.data, row))
	default:
		small = *at[int64](d.data, row)
	}
	return scalar.Digits{Num: decimal128.FromI64(small), Scale: d.scale}
}

// reader returns the values of a flat vector in the representation of package scalar.
func reader(vector duckdb.Vector) func(row int) any {
	read, validity := valueReader(vector), duckdb.VectorGetValidity(vector)
	if validity == nil {
		return read
	}
	return func(row int) any {
		if !isValid(validity, row) {
			return nil
		}
		return read(row)
	}
}

func valueReader(vector duckdb.Vector) func(row int) any {
	logical := duckdb.VectorGetColumnType(vector)
	defer duckdb.DestroyLogicalType(&logical)
	switch physical := duckdb.GetTypeId(logical); physical {
	case duckdb.TypeStruct:
		fields := make([]func(int) any, duckdb.StructTypeChildCount(logical))
		for i := range fields {
			fields[i] = reader(duckdb.StructVectorGetChild(vector, duckdb.IdxT(i)))
		}
		return func(row int) any {
			values := make([]any, len(fields))
			for i, read := range fields {
				values[i] = read(row)
			}
			return values
		}
	case duckdb.TypeList, duckdb.TypeMap:
		data, read := duckdb.VectorGetData(vector), reader(duckdb.ListVectorGetChild(vector))
		return func(row int) any {
			entry := at[listEntry](data, row)
			values := make([]any, entry.length)
			for i := range values {
				values[i] = read(int(entry.offset) + i)
			}
			return values
		}
	case duckdb.TypeDecimal:
		values := decimalsOf(vector)
		return func(row int) any {
			digits := values.at(row)
			if values.physical == duckdb.TypeHugeInt {
				return scalar.Decimal{Decimal: decimal.NewFromBigInt(digits.BigInt(), -int32(digits.Scale))}
			}
			return scalar.Decimal{Decimal: decimal.New(int64(digits.LowBits()), -int32(digits.Scale))}
		}
	default:
		return plainReader(duckdb.VectorGetData(vector), physical)
	}
}

func plainReader(data unsafe.Pointer, physical duckdb.Type) func(row int) any {
	return func(row int) any {
		switch physical {
		case duckdb.TypeBoolean:
			return *at[bool](data, row)
		case duckdb.TypeTinyInt:
			return int64(*at[int8](data, row))
		case duckdb.TypeSmallInt:
			return int64(*at[int16](data, row))
		case duckdb.TypeInteger, duckdb.TypeDate:
			return int64(*at[int32](data, row))
		case duckdb.TypeBigInt, duckdb.TypeTimestamp, duckdb.TypeTimestampTZ:
			return *at[int64](data, row)
		case duckdb.TypeFloat:
			return float64(*at[float32](data, row))
		case duckdb.TypeDouble:
			return *at[float64](data, row)
		case duckdb.TypeVarchar, duckdb.TypeBlob:
			return duckdb.StringTData(at[duckdb.StringT](data, row))
		}
		panic(fmt.Sprintf("a kernel cannot read DuckDB type %d", physical))
	}
}

// writer fills a vector of type t.
func writer(vector duckdb.Vector, t datatype.Type) func(row int, value any) {
	duckdb.VectorEnsureValidityWritable(vector)
	data, validity := duckdb.VectorGetData(vector), duckdb.VectorGetValidity(vector)
	return func(row int, value any) {
		switch value := value.(type) {
		case nil:
			*at[uint64](validity, row/64) &^= 1 << (row % 64)
		case bool:
			*at[bool](data, row) = value
		case int64:
			*at[int64](data, row) = value
		case float64:
			*at[float64](data, row) = value
		case scalar.Decimal:
			*at[decimal128.Num](data, row) = decimal128.FromBigInt(value.Coefficient())
		case string:
			if t.Kind == datatype.KindString {
				value = strings.ToValidUTF8(value, "\uFFFD")
			}
			duckdb.VectorAssignStringElementLen(vector, duckdb.IdxT(row), []byte(value))
		case []any:
			*at[listEntry](data, row) = appendElements(vector, *t.Elem, value)
		default:
			panic(fmt.Sprintf("a kernel cannot return %T", value))
		}
	}
}

func appendElements(list duckdb.Vector, t datatype.Type, values []any) listEntry {
	start := duckdb.ListVectorGetSize(list)
	end := start + duckdb.IdxT(len(values))
	if duckdb.ListVectorReserve(list, end) != duckdb.StateSuccess || duckdb.ListVectorSetSize(list, end) != duckdb.StateSuccess {
		panic("no room for a kernel's array")
	}
	write := writer(duckdb.ListVectorGetChild(list), t) // growing may have moved the elements
	for i, value := range values {
		write(int(start)+i, value)
	}
	return listEntry{uint64(start), uint64(len(values))}
}
