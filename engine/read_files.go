package engine

import (
	"context"
	"maps"
	"strings"

	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/format/folder"
	"tarn/internal/errs"
	"tarn/metastore"
)

// guesses is what an execution knows of columns that come from a sample of files.
type guesses struct{ allowed, made bool }

// guessing lets a write take the columns of files from a sample, which saves parsing them twice. If a file proves the
// guess wrong, nothing has been committed, and the write runs again on columns that come from every record.
func (x *execution) guessing(write func() error) error {
	x.guesses = guesses{allowed: true}
	forget := x.call.Mark()
	err := write()
	made := x.guesses.made
	// Any failure may be the guess's: the statement may name a column that the sample lacks.
	if x.guesses = (guesses{}); made && (errs.Is(err, errs.Invalid) || errs.Is(err, errs.Unsupported)) && forget() {
		return write()
	}
	return err
}

// execute is [execution.dispatch] for a whole statement.
func (x *execution) execute(ctx context.Context, parsed syntax.Statement) error {
	switch s := parsed.(type) {
	case *syntax.Insert, *syntax.Create, *syntax.Modify:
	case *syntax.CopyInto:
		if s.Validate { // whose rows leave as they come
			return x.dispatch(ctx, parsed)
		}
	default:
		return x.dispatch(ctx, parsed)
	}
	return x.guessing(func() error { return x.dispatch(ctx, parsed) })
}

// fileSpec reads the arguments of read_files, and returns the path without its pattern.
func (x *execution) fileSpec(use folder.Use, path string, options map[string]string) (root string, spec folder.Spec) {
	spec = folder.Spec{Use: use, Format: strings.ToUpper(options["format"]), Options: maps.Clone(options), Zone: x.Zone().String(), Guesses: x.guesses.allowed}
	delete(spec.Options, "format")
	if spec.Format == format.Delta {
		return path, spec
	}
	root, spec.Pattern = folder.SplitPattern(path)
	return root, spec
}

func (x *execution) openFiles(ctx context.Context, path string, options map[string]string) (*analyze.Table, error) {
	root, spec := x.fileSpec(folder.ReadFiles, path, options)
	if spec.Format == format.Delta && len(spec.Options) > 0 {
		return nil, errs.Unsupportedf("Reading a Delta table with options")
	}
	rows, err := x.call.ReadFiles(ctx, root, spec)
	return x.filesTable(rows), err
}

func (x *execution) filesTable(rows metastore.Rows) *analyze.Table {
	table := x.relation(nil, nil, rows)
	if rows.Reading != nil {
		table.HasMetadata, x.guesses.made = rows.Reading.Metadata != "", x.guesses.made || rows.Reading.Job.Sample != nil
	}
	return table
}
