package duck

/*
extern void tarnRunKernel(void *info, void *input, void *output);
*/
import "C"

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/internal/errs"
)

var resultTypes = map[datatype.Kind]duckdb.Type{
	datatype.KindBoolean: duckdb.TypeBoolean, datatype.KindLong: duckdb.TypeBigInt,
	datatype.KindDouble: duckdb.TypeDouble, datatype.KindString: duckdb.TypeVarchar, datatype.KindBinary: duckdb.TypeBlob,
}

// kernels finds each by the address that DuckDB hands back to the callback. It is filled once, at start.
var kernels = func() map[*byte]string {
	byAddress := map[*byte]string{}
	for name := range scalar.Kernels {
		address, _ := allocate[byte]()
		byAddress[address] = name
	}
	return byAddress
}()

func registerKernels(conn duckdb.Connection) error {
	anything := duckdb.CreateLogicalType(duckdb.TypeAny)
	defer duckdb.DestroyLogicalType(&anything)
	for address, name := range kernels {
		result := logicalType(scalar.Kernels[name].Result)
		function := duckdb.CreateScalarFunction()
		duckdb.ScalarFunctionSetName(function, name)
		duckdb.ScalarFunctionSetVarargs(function, anything)
		duckdb.ScalarFunctionSetReturnType(function, result)
		duckdb.ScalarFunctionSetExtraInfo(function, unsafe.Pointer(address), nil)
		duckdb.ScalarFunctionSetFunction(function, C.tarnRunKernel)
		if scalar.Kernels[name].TakesNull {
			duckdb.ScalarFunctionSetSpecialHandling(function)
		}
		state := duckdb.RegisterScalarFunction(conn, function)
		duckdb.DestroyScalarFunction(&function)
		duckdb.DestroyLogicalType(&result)
		if state != duckdb.StateSuccess {
			return fmt.Errorf("register the kernel %s", name)
		}
	}
	return nil
}

func logicalType(t datatype.Type) duckdb.LogicalType {
	switch t.Kind {
	case datatype.KindDecimal:
		return duckdb.CreateDecimalType(uint8(t.Precision), uint8(t.Scale))
	case datatype.KindArray:
		element := logicalType(*t.Elem)
		defer duckdb.DestroyLogicalType(&element)
		return duckdb.CreateListType(element)
	}
	return duckdb.CreateLogicalType(resultTypes[t.Kind])
}

//export tarnRunKernel
func tarnRunKernel(info, input, output unsafe.Pointer) {
	call := duckdb.FunctionInfo{Ptr: info}
	kernel := scalar.Kernels[kernels[(*byte)(duckdb.ScalarFunctionGetExtraInfo(call))]]
	if err := errs.Guard(func() error { return runKernel(kernel, duckdb.DataChunk{Ptr: input}, duckdb.Vector{Ptr: output}) }); err != nil {
		duckdb.ScalarFunctionSetError(call, strings.ReplaceAll(err.Error(), "\x00", `\0`))
	}
}

func runKernel(kernel scalar.Kernel, input duckdb.DataChunk, output duckdb.Vector) (err error) {
	readers := make([]func(int) any, duckdb.DataChunkGetColumnCount(input))
	for i := range readers {
		readers[i] = reader(duckdb.DataChunkGetVector(input, duckdb.IdxT(i)))
	}
	write := writer(output, kernel.Result)
	args := make([]any, len(readers))
	rows, quickly := int(duckdb.DataChunkGetSize(input)), func(int) bool { return false }
	if kernel.Quick != nil && rows > 0 {
		quickly = quickRows(kernel.Quick, input, scalar.TypeOfCode(int(readers[2](0).(int64))), output)
	}
	for row := range rows {
		if quickly(row) {
			continue
		}
		var result any
		known := true
		for i, read := range readers {
			args[i] = read(row)
			known = known && args[i] != nil
		}
		if known || kernel.TakesNull {
			if result, err = kernel.Run(args); err != nil {
				return err
			}
		}
		write(row, result)
	}
	return nil
}

// quickRows returns a function that writes a row's result, if quick gives one.
func quickRows(quick scalar.Quick, input duckdb.DataChunk, result datatype.Type, output duckdb.Vector) func(row int) bool {
	left, right, data := decimalsOf(duckdb.DataChunkGetVector(input, 0)), decimalsOf(duckdb.DataChunkGetVector(input, 1)), duckdb.VectorGetData(output)
	return func(row int) (ok bool) {
		if isValid(left.validity, row) && isValid(right.validity, row) {
			*at[decimal128.Num](data, row), ok = quick(left.at(row), right.at(row), result)
		}
		return ok
	}
}
