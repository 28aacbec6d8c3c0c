package engine

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/engine/sqlgen"
	"tarn/engine/worker"
	"tarn/format"
	"tarn/metastore"
	"tarn/storage"
)

// fileSource is the source of a table whose rows are in files.
type fileSource struct {
	metastore.Rows
	worker *worker.Supervisor
	// needs is set once files have been skipped, of which there were pruned. It also judges files that come later.
	needs  func(format.File) bool
	pruned int
	// copied, if set, is the store from which the cache copies files.
	copied storage.Store
	// private is set if some rows are hidden from the caller, whom a malformed one must then not be shown.
	private bool
	// hot is nil unless scans may use the hot cache.
	hot *hotTable
}

func newFileSource(rows metastore.Rows, worker *worker.Supervisor) *fileSource {
	if rows.ForeignVariants {
		rows.Cache, rows.Scope = rows.Copies, rows.Scope+" unmarked"
		return &fileSource{Rows: rows, worker: worker, copied: format.UnmarkedVariants{Store: rows.Store}}
	}
	return &fileSource{Rows: rows, worker: worker}
}

// positionBits is the part of a row's locator that holds its position. The rest is its file's number.
const positionBits = 40

// fileNumber joins a row to what is known of its file.
var fileNumber = datatype.Field{Name: "file_index", Type: datatype.Long}

func (c *compiler) scan(table *analyze.Table, source *fileSource) string {
	c.refuseMisread(table, source)
	source.private = source.Reading != nil && analyze.Has[*analyze.Barrier](c.plan)
	switch {
	case len(source.Files) == 0:
		return "(" + selectUsed(table.Columns, make([]bool, len(table.Columns)), 0) + " WHERE false)"
	case source.Cache != nil && !c.fetching().pinned[source]:
		return c.readInWaves(source, c.used()[table])
	case source.Reading != nil:
		return c.readFiles(source, source.Files, c.used()[table])
	}
	return c.readFiles(source, source.Files, nil)
}

// selectUsed gives every column, from a relation that has only the used ones, from f<first> on.
func selectUsed(columns []datatype.Field, used []bool, first int) string {
	values := make([]string, len(columns))
	for i, column := range columns {
		if values[i] = sqlgen.Null(column.Type); used[i] {
			values[i], first = fmt.Sprintf("f%d", first), first+1
		}
	}
	return "SELECT " + strings.Join(values, ", ")
}

// keptFooterFileSize is the average size from which files' footers are remembered. DuckDB keeps one until memory runs
// short, even if its file is deleted, and a stream of small commits would fill the worker with them.
const keptFooterFileSize = 1 << 20

// readFiles writes the relation of some of a table's files, with the table's columns in order. Only files
// without a log need to be told which are used: DuckDB finds that out for the others.
func (c *compiler) readFiles(source *fileSource, files []format.File, used []bool) string {
	if slices.ContainsFunc(files, func(file format.File) bool { return file.Layout != nil }) {
		return c.readLayouts(source, files)
	}
	if groups := byMisfit(source.Reading, files); len(groups) > 1 {
		relations := make([]string, len(groups))
		for i, group := range groups {
			relations[i] = "SELECT * FROM " + c.readFiles(source, group, used)
		}
		return "(" + strings.Join(relations, " UNION ALL ") + ")"
	}
	c.KeepFooters = c.KeepFooters || source.Encoding == format.Parquet && format.TotalSize(files) >= keptFooterFileSize*int64(len(files))
	values, plain := make([]string, len(source.Columns)), source.Reading == nil
	var partitions []datatype.Field
	var partitionNames []string
	for i, column := range source.Columns {
		switch values[i] = fmt.Sprintf("f%d", i); {
		case column.Partition:
			partitions, partitionNames, plain = append(partitions, column.Field), append(partitionNames, values[i]), false
		case source.Reading != nil:
		case column.Inherited != nil:
			values[i], plain = inherited(values[i], column.Inherited, files), false
		case column.Locator:
			values[i], plain = locator(files), false
		case column.Type.Contains(datatype.KindVariant) || column.Type.IsNested() && !column.Type.Equal(column.Stored.Type):
			values[i], plain = sqlgen.FromStored(values[i], column, source.Table), false
		}
	}
	deleted, hasDeletions := make([]format.Deletions, len(files)), false
	for i, file := range files {
		deleted[i], hasDeletions = file.Deleted, hasDeletions || file.Deleted != nil
	}
	if plain = plain && !hasDeletions; plain && source.Uniform {
		return sqlgen.ReadUniformParquet(source.paths(files))
	}
	from := readStored(source, files, used, values)
	if plain {
		return from
	}
	if partitions != nil {
		from += fmt.Sprintf(" JOIN %s AS part(file, %s) ON CAST(file_index AS BIGINT) = part.file",
			c.partitions(partitions, files), strings.Join(partitionNames, ", "))
	}
	if hasDeletions {
		from += " WHERE " + c.keepsRow(source.Store, deleted)
	}
	return "(SELECT " + strings.Join(values, ", ") + " FROM " + from + ")"
}

func locator(files []format.File) string {
	starts := make([]string, len(files))
	for i, file := range files {
		starts[i] = strconv.FormatInt(int64(file.Number)<<positionBits, 10)
	}
	return "(" + byFile(starts) + " | file_row_number)" // a sum would be checked for overflow
}

// readStored writes a relation that has file_index, and the columns that files hold, named by their position
// in the table. It puts NULL in values for those that it leaves out.
func readStored(source *fileSource, files []format.File, used []bool, values []string) string {
	if source.Reading != nil {
		return readFolder(source, files, used, values)
	}
	return sqlgen.ReadParquet(source.paths(files), source.Table, countRows(files))
}

// countRows is zero unless every file's count is known.
func countRows(files []format.File) (rows int64) {
	for _, file := range files {
		if rows += file.Rows; file.Rows == 0 {
			return 0
		}
	}
	return rows
}

// partitions writes a relation with each file's number and partition values.
func (c *compiler) partitions(columns []datatype.Field, files []format.File) string {
	text := textColumns(columns)
	return parsed(c.input(text, func(_ context.Context, emit func(arrow.RecordBatch) error) error {
		writer := datatype.NewRowWriter(text, emit)
		for number, file := range files {
			row := []any{int64(number)}
			for _, value := range file.Partition {
				row = append(row, datatype.NullIfEmpty(value))
			}
			if err := writer.Add(row...); err != nil {
				return err
			}
		}
		return writer.Flush()
	}), columns)
}

// keepsRow writes the condition that holds for the rows which are not deleted.
func (c *compiler) keepsRow(store storage.Store, files []format.Deletions) string {
	input, condition := worker.Deletions(func(ctx context.Context) ([]*roaring64.Bitmap, error) {
		deleted := make([]*roaring64.Bitmap, len(files))
		return deleted, format.Each(ctx, files, func(ctx context.Context, i int, file format.Deletions) (err error) {
			deleted[i], err = format.Deleted(ctx, store, file)
			return err
		})
	})
	c.Inputs = append(c.Inputs, input)
	return condition
}
