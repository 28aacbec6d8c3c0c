package scalar

import (
	"sync"
	"sync/atomic"

	"github.com/shopspring/decimal"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
)

// Kernel is a function that the engine calls row by row. It gives NULL for a NULL argument, unless it TakesNull.
type Kernel struct {
	// Result is BOOLEAN, BIGINT, DOUBLE, STRING, BINARY, an array of one of these or, for the unscaled
	// digits of a decimal, DECIMAL(38,0).
	Result    datatype.Type
	Run       func(Args) (any, error)
	TakesNull bool
	// Quick, if set, is tried first. The arguments are then two decimals and a type.
	Quick Quick
}

// Args are a kernel's arguments. An array or struct is a []any, and a map is an array of key-value structs.
type Args []any

func (a Args) text(i int) string { return a[i].(string) }

func (a Args) whole(i int) int64 { return a[i].(int64) }

func (a Args) decimal(i int) decimal.Decimal { return a[i].(Decimal).Decimal }

// Kernels lists them by the name that generated SQL calls. A type argument is a [TypeCode], or SQL text
// where it may be nested.
var Kernels = func() map[string]Kernel {
	all := map[string]Kernel{}
	for _, group := range []map[string]Kernel{castKernels, numberKernels, textKernels, regexKernels, timeKernels, jsonKernels, hashKernels,
		arrayKernels, zoneKernels, intervalKernels, numberFormatKernels, csvKernels, aesKernels, charsetKernels, variantKernels} {
		for name, kernel := range group {
			all["tarn_"+name] = kernel
		}
	}
	return all
}()

func returning(result datatype.Type, run func(Args) (any, error)) Kernel {
	return Kernel{Result: result, Run: run}
}

// total is a kernel that cannot fail.
func total(result datatype.Type, run func(Args) any) Kernel {
	return returning(result, func(args Args) (any, error) { return run(args), nil })
}

var (
	unscaled = datatype.Decimal(datatype.MaxPrecision, 0)
	texts    = datatype.Array(datatype.String)
)

var castKernels = map[string]Kernel{
	// (text, type, try)
	"parse_boolean": returning(datatype.Boolean, parseKernel),
	"parse_long":    returning(datatype.Long, parseKernel),
	"parse_double":  returning(datatype.Double, parseKernel),
	"parse_decimal": returning(unscaled, parseKernel),
	// (value, type)
	"format": total(datatype.String, func(args Args) any { return Format(args[0], typeOf(args[1])) }),
}

// remembered keeps what compile makes of a pattern, which is nearly always the same in every row.
func remembered[T any](compile func(string) (T, error)) func(string) (T, error) {
	const maxEntries = 256
	var known sync.Map
	var entries atomic.Int64
	return func(pattern string) (T, error) {
		if compiled, ok := known.Load(pattern); ok {
			return compiled.(T), nil
		}
		compiled, err := compile(pattern)
		if err == nil {
			if entries.Add(1)%maxEntries == 0 {
				known.Clear()
			}
			known.Store(pattern, compiled)
		}
		return compiled, err
	}
}

var nestedType = remembered(syntax.ParseType)

func parseKernel(args Args) (any, error) {
	value, err := Parse(args[0].(string), typeOf(args[1]))
	if err != nil && args[2].(bool) {
		return nil, nil
	}
	return value, err
}

// TypeCode packs a type that is not nested into an integer.
func TypeCode(t datatype.Type) int {
	return int(t.Kind) | t.Precision<<5 | t.Scale<<11 | int(t.From)<<17 | int(t.To)<<20
}

func typeOf(arg any) datatype.Type { return TypeOfCode(int(arg.(int64))) }

// TypeOfCode undoes [TypeCode].
func TypeOfCode(code int) datatype.Type {
	return datatype.Type{
		Kind: datatype.Kind(code & 31), Precision: code >> 5 & 63, Scale: code >> 11 & 63,
		From: datatype.Unit(code >> 17 & 7), To: datatype.Unit(code >> 20 & 7),
	}
}
