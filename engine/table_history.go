package engine

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/storage"
)

func (x *execution) openPast(ctx context.Context, table *analyze.Table, past catalog.Past) (*analyze.Table, error) {
	rows, err := x.call.Past(ctx, rowsOf(table), past)
	if err != nil {
		return nil, err
	}
	return x.relation(table.Name, nil, rows), nil
}

// rowsOf is zero for a table that has no files.
func rowsOf(table *analyze.Table) metastore.Rows {
	if source, ok := table.Source.(*fileSource); ok {
		return source.Rows
	}
	return metastore.Rows{}
}

// openSubject opens the table, or the delta.`path`, that a command reads.
func (x *execution) openSubject(ctx context.Context, name *syntax.Name) (*analyze.Table, error) {
	if path, ok := analyze.PathOf(name); ok {
		return x.environment(ctx).OpenFiles(path, map[string]string{"format": catalog.Fold(name.Parts[0])})
	}
	full, err := x.tableName(name)
	if err != nil {
		return nil, err
	}
	return x.openTable(ctx, full)
}

var (
	textMap        = datatype.Map(datatype.String, datatype.String)
	historyColumns = slices.Concat(
		datatype.FieldsOf(datatype.Long, "version"), datatype.FieldsOf(datatype.Timestamp, "timestamp"),
		datatype.FieldsOf(datatype.String, "userName", "operation"), datatype.FieldsOf(textMap, "operationParameters"),
		datatype.FieldsOf(datatype.Long, "readVersion"), datatype.FieldsOf(datatype.Boolean, "isBlindAppend"),
		datatype.FieldsOf(textMap, "operationMetrics"), datatype.FieldsOf(datatype.String, "engineInfo"))
	detailColumns = slices.Concat(
		datatype.FieldsOf(datatype.String, "format", "id", "name", "description", "location"),
		datatype.FieldsOf(datatype.Timestamp, "createdAt", "lastModified"), datatype.FieldsOf(datatype.Array(datatype.String), "partitionColumns"),
		datatype.FieldsOf(datatype.Long, "numFiles", "sizeInBytes"), datatype.FieldsOf(textMap, "properties"),
		datatype.FieldsOf(datatype.Int, "minReaderVersion", "minWriterVersion"), datatype.FieldsOf(datatype.Array(datatype.String), "tableFeatures"))
)

func (x *execution) history(ctx context.Context, command *syntax.History) error {
	table, err := x.openSubject(ctx, command.Table)
	if err != nil {
		return err
	}
	limit := command.Limit
	if limit < 0 {
		limit = math.MaxInt64
	}
	versions, err := rowsOf(table).Versions(ctx, limit)
	if err != nil {
		return err
	}
	rows := make([][]any, len(versions))
	for i, v := range versions {
		rows[i] = []any{
			v.Number, v.Time, datatype.NullIfEmpty(v.User), datatype.NullIfEmpty(v.Operation), pairsOf(v.Parameters), orNull(v.Read),
			orNull(v.BlindAppend), pairsOf(v.Metrics), datatype.NullIfEmpty(v.Engine),
		}
	}
	return x.reply(historyColumns, rows...)
}

func (x *execution) detail(ctx context.Context, command *syntax.Detail) error {
	table, err := x.openSubject(ctx, command.Table)
	if err != nil {
		return err
	}
	d, err := rowsOf(table).Detail(ctx)
	if err != nil {
		return err
	}
	return x.reply(detailColumns, []any{
		catalog.Fold(d.Format), d.ID, datatype.NullIfEmpty(table.Name.String()), datatype.NullIfEmpty(d.Comment), d.Location, orNull(d.Created),
		orNull(d.Modified), d.PartitionBy, orNull(d.Files), orNull(d.Bytes), pairsOf(d.Properties), d.ReaderVersion, d.WriterVersion, d.Features,
	})
}

func orNull[T any](value *T) any {
	if value == nil {
		return nil
	}
	return *value
}

func pairsOf(entries map[string]string) any {
	if entries == nil {
		return nil
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		pairs = append(pairs, key, entries[key])
	}
	return pairs
}

func (x *execution) restore(ctx context.Context, name catalog.Name, command *syntax.Restore) error {
	write, err := x.call.Write(ctx, name, metastore.Operation{Name: "RESTORE", Unprotected: "RESTORE"})
	if err != nil {
		return err
	}
	moment, err := analyze.MomentOf(syntax.Source(x.SQL), command.Moment, x.environment(ctx))
	if err != nil {
		return err
	}
	before, after, version, err := write.Restore(ctx, moment)
	if err != nil {
		return write.Fail(err)
	}
	removed, restored := without(before, after), without(after, before)
	change := format.Change{Exclusive: true, Parameters: map[string]string{"version": strconv.FormatInt(version, 10)}}
	change.Metrics = map[string]int64{"numRemovedFiles": int64(len(removed)), "numRestoredFiles": int64(len(restored))}
	if _, err := write.Apply(ctx, change); err != nil {
		return err
	}
	return x.reply(datatype.FieldsOf(datatype.Long, "table_size_after_restore", "num_of_files_after_restore", "num_removed_files",
		"num_restored_files", "removed_files_size", "restored_files_size"), []any{
		format.TotalSize(after), int64(len(after)), int64(len(removed)), int64(len(restored)), format.TotalSize(removed), format.TotalSize(restored),
	})
}

func without(files, others []format.File) []format.File {
	excluded := map[storage.Location]bool{}
	for _, file := range others {
		excluded[file.Location] = true
	}
	return slices.DeleteFunc(slices.Clone(files), func(file format.File) bool { return excluded[file.Location] })
}

// clone writes the source's rows anew, so that the copy shares nothing with it.
func (x *execution) clone(ctx context.Context, name catalog.Name, command *syntax.Clone) error {
	write, err := x.beginTable(ctx, name, command.Location, command.OrReplace)
	if err != nil {
		return err
	}
	source, err := x.openSubject(ctx, command.Source)
	if err != nil {
		return err
	}
	if source.View != nil {
		return errs.Unsupportedf("Cloning a view")
	}
	if err := x.call.RequireUnprotected(rowsOf(source), "CLONE"); err != nil {
		return err
	}
	if command.Moment != nil {
		moment, err := analyze.MomentOf(syntax.Source(x.SQL), *command.Moment, x.environment(ctx))
		if err != nil {
			return err
		}
		if source, err = x.openPast(ctx, source, catalog.Past{From: moment}); err != nil {
			return err
		}
	}
	if command.Shallow {
		write.Trace(analyze.Flow(analyze.NewScan(source), source.Columns))
		return x.shallowClone(ctx, write, source, command.Properties)
	}
	definition, err := rowsOf(source).Definition()
	if err == nil {
		maps.Copy(definition.Properties, command.Properties)
		err = write.Define(definition)
	}
	if err != nil {
		return write.Fail(err)
	}
	write.Name("CLONE")
	return x.replyWritten(x.write(ctx, write, nil, analyze.NewScan(source), nil))
}
