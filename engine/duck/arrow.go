package duck

/*
#include <stdint.h>
#include <stdlib.h>

// The bindings wrap these only under a build tag.
extern void *duckdb_to_arrow_schema(void *options, void **types, char **names, uint64_t count, void *out);
extern void *duckdb_data_chunk_to_arrow(void *options, void *chunk, void *out);
extern void *duckdb_schema_from_arrow(void *connection, void *schema, void **out);
extern void *duckdb_data_chunk_from_arrow(void *connection, void *array, void *converted, void **out);
extern void duckdb_destroy_arrow_converted_schema(void **converted);
*/
import "C"

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/cdata"
	duckdb "github.com/duckdb/duckdb-go-bindings"
)

func failure(data unsafe.Pointer) error {
	if data == nil {
		return nil
	}
	handle := duckdb.ErrorData{Ptr: data}
	defer duckdb.DestroyErrorData(&handle)
	if !duckdb.ErrorDataHasError(handle) {
		return nil
	}
	return errors.New(duckdb.ErrorDataMessage(handle))
}

// allocate returns a zeroed T in C's memory, which C may keep pointers into.
func allocate[T any]() (_ *T, free func()) {
	var zero T
	memory := C.calloc(1, C.size_t(unsafe.Sizeof(zero)))
	return (*T)(memory), func() { C.free(memory) }
}

func export(result *duckdb.Result, begin func(*arrow.Schema), emit func(arrow.RecordBatch) error) error {
	options := duckdb.ResultGetArrowOptions(result)
	defer duckdb.DestroyArrowOptions(&options)
	schema, err := exportSchema(result, options)
	if err != nil {
		return err
	}
	begin(schema)
	for {
		chunk := duckdb.FetchChunk(*result)
		if chunk.Ptr == nil { // the end, or an error
			if message := duckdb.ResultError(result); message != "" {
				return errors.New(message)
			}
			return nil
		}
		if err := exportChunk(chunk, options, schema, emit); err != nil {
			return err
		}
	}
}

func exportSchema(result *duckdb.Result, options duckdb.ArrowOptions) (*arrow.Schema, error) {
	count := duckdb.ColumnCount(result)
	types, names := make([]unsafe.Pointer, count), make([]*C.char, count)
	for i := range count {
		logical := duckdb.ColumnLogicalType(result, i)
		defer duckdb.DestroyLogicalType(&logical)
		types[i], names[i] = logical.Ptr, C.CString(duckdb.ColumnName(result, i))
		defer C.free(unsafe.Pointer(names[i]))
	}
	out, free := allocate[cdata.CArrowSchema]()
	defer free()
	if err := failure(C.duckdb_to_arrow_schema(options.Ptr, unsafe.SliceData(types), unsafe.SliceData(names), C.uint64_t(count), unsafe.Pointer(out))); err != nil {
		return nil, err
	}
	return cdata.ImportCArrowSchema(out)
}

func exportChunk(chunk duckdb.DataChunk, options duckdb.ArrowOptions, schema *arrow.Schema, emit func(arrow.RecordBatch) error) error {
	defer duckdb.DestroyDataChunk(&chunk)
	out, free := allocate[cdata.CArrowArray]()
	defer free()
	if err := failure(C.duckdb_data_chunk_to_arrow(options.Ptr, chunk.Ptr, unsafe.Pointer(out))); err != nil {
		return err
	}
	batch, err := cdata.ImportCRecordBatchWithSchema(out, schema)
	if err != nil {
		return err
	}
	defer batch.Release()
	return emit(batch)
}

// An appender counts rows, not bytes, and what it holds cannot spill.
const maxUnflushed = 16 << 20

// Load copies batches of at most 2,048 rows into a new temporary table, which spills if it must. Types
// are those of its columns.
func (c *Conn) Load(ctx context.Context, table string, types []string, batches array.RecordReader) error {
	columns := make([]string, len(types))
	for i, t := range types {
		columns[i] = fmt.Sprintf("f%d %s", i, t)
	}
	if err := c.Exec(ctx, fmt.Sprintf("CREATE TEMPORARY TABLE %s (%s)", table, strings.Join(columns, ", "))); err != nil {
		return err
	}
	converted, err := c.importSchema(batches.Schema())
	if err != nil {
		return err
	}
	defer converted.release()

	var appender duckdb.Appender
	defer duckdb.AppenderDestroy(&appender)
	state := duckdb.AppenderCreateExt(c.handle, "temp", "main", table, &appender)
	for unflushed := uint64(0); state == duckdb.StateSuccess && batches.Next(); {
		chunk, err := c.importChunk(batches.RecordBatch(), converted)
		if err != nil {
			return err
		}
		state = duckdb.AppendDataChunk(appender, chunk)
		duckdb.DestroyDataChunk(&chunk)
		for _, column := range batches.RecordBatch().Columns() {
			unflushed += column.Data().SizeInBytes()
		}
		if unflushed > maxUnflushed && state == duckdb.StateSuccess {
			state, unflushed = duckdb.AppenderFlush(appender), 0
		}
	}
	if state != duckdb.StateSuccess || duckdb.AppenderFlush(appender) != duckdb.StateSuccess {
		return errors.Join(failure(duckdb.AppenderErrorData(appender).Ptr), errors.New("the rows could not be loaded"))
	}
	return batches.Err()
}

// importedSchema is DuckDB's own description of some batches.
type importedSchema struct{ handle unsafe.Pointer }

func (c *Conn) importSchema(from *arrow.Schema) (imported importedSchema, _ error) {
	schema, free := allocate[cdata.CArrowSchema]()
	defer free()
	cdata.ExportArrowSchema(from, schema)
	defer cdata.ReleaseCArrowSchema(schema)
	err := failure(C.duckdb_schema_from_arrow(c.handle.Ptr, unsafe.Pointer(schema), &imported.handle))
	return imported, err
}

func (s importedSchema) release() { C.duckdb_destroy_arrow_converted_schema(&s.handle) }

func (c *Conn) importChunk(batch arrow.RecordBatch, converted importedSchema) (duckdb.DataChunk, error) {
	in, free := allocate[cdata.CArrowArray]()
	defer free()
	cdata.ExportArrowRecordBatch(batch, in, nil)
	defer cdata.ReleaseCArrowArray(in) // does nothing once DuckDB has taken it over
	var chunk unsafe.Pointer
	err := failure(C.duckdb_data_chunk_from_arrow(c.handle.Ptr, unsafe.Pointer(in), converted.handle, &chunk))
	return duckdb.DataChunk{Ptr: chunk}, err
}
