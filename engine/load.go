package engine

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/catalog/store"
	"tarn/dialect/analyze"
	"tarn/engine/upload"
	"tarn/engine/worker"
	"tarn/format"
	"tarn/format/record"
	"tarn/internal/errs"
	"tarn/metastore"
)

// Loaded is the outcome of a load.
type Loaded struct {
	Rows    int64
	Created bool
	Columns []datatype.Field
}

// Load adds a file's rows to a table, by column name, and creates the table if there is none. It runs
// inside [metastore.Call.Run], and reads nothing of content unless the caller may write.
func (e *Engine) Load(ctx context.Context, call *metastore.Call, name catalog.Name, content io.Reader, options upload.Options) (Loaded, error) {
	ctx = onBehalf(ctx, call)
	write, err := call.InsertOrCreate(ctx, name)
	if err != nil {
		return Loaded{}, err
	}
	dir, err := os.MkdirTemp(e.workDir, "load-")
	if err != nil {
		return Loaded{}, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "upload")
	loaded := Loaded{Created: write.Columns == nil, Columns: write.Columns}
	if len(loaded.Columns) == 0 {
		loaded.Columns = nil
	}
	source, err := e.openUpload(ctx, path, content, options, loaded.Columns)
	if err != nil {
		return loaded, write.Fail(uploadError(err, path))
	}
	if loaded.Columns == nil {
		var definition format.Definition
		if !loaded.Created {
			definition = write.Definition()
		}
		loaded.Columns, definition.Columns = source.Columns, source.Columns
		if err := write.Define(definition); err != nil {
			return loaded, write.Fail(err)
		}
	}
	target := targetOf(write)
	plan, err := analyze.Load(analyze.NewScan(source), target, (&execution{Engine: e, call: call}).environment(ctx))
	if err != nil {
		return loaded, write.Fail(err)
	}
	if loaded.Rows, err = e.write(ctx, write, target, plan, map[string]string{"mode": "Append"}); errors.Is(err, store.ErrSuperseded) {
		// A copy, because the call must not start over: the content cannot be read twice.
		return loaded, new(*store.ErrSuperseded)
	}
	return loaded, uploadError(err, path)
}

// uploadError shows DuckDB's own complaint about a file, which is the caller's to see.
func uploadError(err error, path string) error {
	if err != nil && errs.From(err).Class == record.Malformed {
		return errs.Invalidf("MALFORMED_FILE", "%s", errs.From(err).Message)
	}
	message, ok := errors.AsType[worker.EngineError](err)
	if !ok || errs.Is(err, errs.TooLarge) || errs.Is(err, errs.Unavailable) {
		return err
	}
	complaint, _, _ := strings.Cut(strings.ReplaceAll(string(message), path, "upload"), "\n")
	return errs.Invalidf("MALFORMED_FILE", "The file cannot be read: %s", complaint)
}

func (e *Engine) openUpload(ctx context.Context, path string, content io.Reader, options upload.Options, target []datatype.Field) (*analyze.Table, error) {
	size, err := upload.Save(path, content, options)
	if err != nil {
		return nil, err
	}
	if options.Format == upload.Parquet {
		return e.openParquet(ctx, path, options, target)
	}
	job, err := upload.TextJob(record.File{Path: path, Size: size}, options, target, func(job record.Job) (*record.Findings, error) {
		findings := &record.Findings{}
		return findings, e.survey(ctx, job, nil, findings)
	})
	table := &analyze.Table{Source: readerSQL("(SELECT * EXCLUDE (file_index) FROM " + recordsSQL(job, nil) + ")")}
	for _, column := range job.Columns {
		table.Columns = append(table.Columns, datatype.Field{Name: column.Name, Type: column.Type.Unconstrained()})
	}
	return table, err
}

// openParquet leaves all reading to the worker, where a corrupt file can do no harm.
func (e *Engine) openParquet(ctx context.Context, path string, options upload.Options, target []datatype.Field) (*analyze.Table, error) {
	file := upload.ParquetFile{Path: path}
	if _, err := e.run(ctx, worker.Query{SQL: file.LeavesSQL()}, file.AddLeaves); err != nil {
		return nil, err
	}
	schema, err := e.run(ctx, worker.Query{SQL: file.SchemaSQL()}, discardRows)
	if err != nil {
		return nil, err
	}
	columns, sql, err := file.Read(schema, options, target)
	return &analyze.Table{Columns: columns, Source: readerSQL(sql)}, err
}
