package duck

/*
#include <stdlib.h>

extern void tarnBindRecords(void *info);
extern void tarnStartRecords(void *info);
extern void tarnNextRecords(void *info, void *output);
extern void tarnRelease(void *handle);
*/
import "C"

import (
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"runtime/cgo"
	"strings"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"tarn/catalog/datatype"
	"tarn/engine/worker"
	"tarn/format/record"
	"tarn/internal/errs"
)

// recordReader is what all calls of [worker.ReadRecords] share. Its connection only converts Arrow.
type recordReader struct {
	conn *Conn
	open record.Opener
}

// boundRecords is one call.
type boundRecords struct {
	recordReader
	job    record.Job
	schema importedSchema
}

func (b *boundRecords) Close() { b.schema.release() }

// typicalRecordBytes gives the planner a number of rows.
const typicalRecordBytes = 100

// EnableRecords adds [worker.ReadRecords], for as long as the process lives.
func (db *Database) EnableRecords(open record.Opener) error {
	conn, err := db.Connect()
	if err != nil {
		return err
	}
	text := duckdb.CreateLogicalType(duckdb.TypeVarchar)
	defer duckdb.DestroyLogicalType(&text)
	function := duckdb.CreateTableFunction()
	defer duckdb.DestroyTableFunction(&function)
	duckdb.TableFunctionSetName(function, worker.ReadRecords)
	duckdb.TableFunctionAddParameter(function, text)
	duckdb.TableFunctionSetExtraInfo(function, lend(recordReader{conn, open}), C.tarnRelease)
	duckdb.TableFunctionSetBind(function, C.tarnBindRecords)
	duckdb.TableFunctionSetInit(function, C.tarnStartRecords)
	duckdb.TableFunctionSetFunction(function, C.tarnNextRecords)
	if duckdb.RegisterTableFunction(conn.handle, function) != duckdb.StateSuccess {
		return errors.New("register " + worker.ReadRecords)
	}
	return nil
}

// lend lets DuckDB hold a value until it calls tarnRelease.
func lend(value any) unsafe.Pointer {
	handle, _ := allocate[cgo.Handle]()
	*handle = cgo.NewHandle(value)
	return unsafe.Pointer(handle)
}

func lent[T any](handle unsafe.Pointer) T { return (*cgo.Handle)(handle).Value().(T) }

//export tarnRelease
func tarnRelease(handle unsafe.Pointer) {
	if closer, ok := (*cgo.Handle)(handle).Value().(interface{ Close() }); ok {
		closer.Close()
	}
	(*cgo.Handle)(handle).Delete()
	C.free(handle)
}

// report keeps a panic from crossing into C.
func report[Info any](setError func(Info, string), info Info, work func() error) {
	if err := errs.Guard(work); err != nil {
		setError(info, strings.ToValidUTF8(strings.ReplaceAll(err.Error(), "\x00", `\0`), "\uFFFD"))
	}
}

//export tarnBindRecords
func tarnBindRecords(pointer unsafe.Pointer) {
	info := duckdb.BindInfo{Ptr: pointer}
	report(duckdb.BindSetError, info, func() (err error) {
		bound := &boundRecords{recordReader: lent[recordReader](duckdb.BindGetExtraInfo(info))}
		argument := duckdb.BindGetParameter(info, 0)
		defer duckdb.DestroyValue(&argument)
		if err := json.Unmarshal([]byte(duckdb.GetVarchar(argument)), &bound.job); err != nil {
			return err
		}
		schema := datatype.ArrowSchema(bound.job.Output())
		if bound.schema, err = bound.conn.importSchema(schema); err != nil {
			return err
		}
		duckdb.BindSetBindData(info, lend(bound), C.tarnRelease)
		var size int64
		for _, file := range bound.job.Files {
			size += file.Size
		}
		duckdb.BindSetCardinality(info, duckdb.IdxT(size/typicalRecordBytes+1), false)
		// The columns have the types that DuckDB gives an empty batch of them.
		chunk, err := bound.conn.importChunk(array.NewRecordBuilder(memory.DefaultAllocator, schema).NewRecordBatch(), bound.schema)
		defer duckdb.DestroyDataChunk(&chunk)
		for i := 0; err == nil && i < schema.NumFields(); i++ {
			t := duckdb.VectorGetColumnType(duckdb.DataChunkGetVector(chunk, duckdb.IdxT(i)))
			duckdb.BindAddResultColumn(info, fmt.Sprint("f", i), t)
			duckdb.DestroyLogicalType(&t)
		}
		return err
	})
}

//export tarnStartRecords
func tarnStartRecords(pointer unsafe.Pointer) {
	info := duckdb.InitInfo{Ptr: pointer}
	report(duckdb.InitSetError, info, func() error {
		bound := lent[*boundRecords](duckdb.InitGetBindData(info))
		scan, err := record.NewScan(&bound.job, bound.open)
		duckdb.InitSetInitData(info, lend(scan), C.tarnRelease)
		duckdb.InitSetMaxThreads(info, duckdb.IdxT(runtime.GOMAXPROCS(0)))
		return err
	})
}

//export tarnNextRecords
func tarnNextRecords(pointer, out unsafe.Pointer) {
	info, output := duckdb.FunctionInfo{Ptr: pointer}, duckdb.DataChunk{Ptr: out}
	report(duckdb.FunctionSetError, info, func() error {
		batch, err := lent[*record.Scan](duckdb.FunctionGetInitData(info)).Next()
		if batch == nil {
			duckdb.DataChunkSetSize(output, 0)
			return err
		}
		defer batch.Release()
		bound := lent[*boundRecords](duckdb.FunctionGetBindData(info))
		chunk, err := bound.conn.importChunk(batch, bound.schema)
		if err != nil {
			return err
		}
		defer duckdb.DestroyDataChunk(&chunk)
		for i := range duckdb.IdxT(batch.NumCols()) {
			duckdb.VectorReferenceVector(duckdb.DataChunkGetVector(output, i), duckdb.DataChunkGetVector(chunk, i))
		}
		duckdb.DataChunkSetSize(output, duckdb.IdxT(batch.NumRows()))
		return nil
	})
}
