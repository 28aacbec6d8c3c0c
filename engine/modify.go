package engine

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/engine/sqlgen"
	"tarn/engine/worker"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/metastore"
)

// modification is one attempt at an UPDATE, DELETE, MERGE or REPLACE WHERE. The rows that change go to scratch
// files once; the table's new files are then made from those and from the stored rows. Only bitmaps stay in memory.
type modification struct {
	*execution
	*analyze.Modification
	write *metastore.TableWrite
	// located is the table with a last column that says where each row is stored.
	located *analyze.Table
	dir     string
	// touched holds the positions of the stored rows that change, by the number of their file.
	touched map[int]*roaring64.Bitmap
	counts  [3]int64
	total   int64
}

func (x *execution) modify(ctx context.Context, name catalog.Name, node *syntax.Modify) error {
	operation := metastore.Operation{Name: node.Verb}
	if node.Replacement != nil {
		operation.Unprotected = "REPLACE WHERE"
	}
	write, table, err := x.openForWrite(ctx, name, operation)
	if err != nil {
		return err
	}
	m := &modification{execution: x, write: write, located: withLocator(table), touched: map[int]*roaring64.Bitmap{}}
	if m.Modification, err = analyze.Modify(syntax.Source(x.SQL), node, table, m.located, *targetOf(write), x.environment(ctx)); err != nil {
		return err
	}
	if m.dir, err = os.MkdirTemp(x.workDir, "modify-"); err != nil {
		return err
	}
	defer os.RemoveAll(m.dir)
	change := format.Change{Read: filesRead(write, m.Changes), Parameters: map[string]string{}}
	if node.Condition != nil {
		change.Parameters["predicate"] = node.ConditionSQL
	}
	switch err = m.prepare(ctx, &change); {
	case err != nil:
		return write.Fail(err)
	case m.total == 0 && len(m.Columns) == len(table.Columns):
		err = write.Skip()
	default:
		change.Metrics = m.metrics(node.Verb, change)
		_, err = write.Apply(ctx, change)
	}
	if err != nil {
		return err
	}
	updated, deleted, inserted := m.counts[syntax.UpdateRow], m.counts[syntax.DeleteRow], m.counts[syntax.InsertRow]
	columns := datatype.FieldsOf(datatype.Long, "num_affected_rows", "num_updated_rows", "num_deleted_rows", "num_inserted_rows")
	switch {
	case node.Source != nil:
		return x.reply(columns, []any{updated + deleted + inserted, updated, deleted, inserted})
	case node.Replacement != nil:
		return x.replyWritten(inserted, nil)
	}
	return x.reply(columns[:1], []any{updated + deleted})
}

// openForWrite starts a write on exactly the rows of the table that it returns.
func (x *execution) openForWrite(ctx context.Context, name catalog.Name, operation metastore.Operation) (*metastore.TableWrite, *analyze.Table, error) {
	write, err := x.call.Write(ctx, name, operation)
	if err != nil {
		return nil, nil, err
	}
	table, err := x.openTable(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	return write, table, write.Follow(table.Source.(*fileSource).Rows)
}

func withLocator(table *analyze.Table) *analyze.Table {
	table = withFiles(table, table.Source.(*fileSource).Files)
	source, locator := table.Source.(*fileSource), datatype.Field{Type: datatype.Long}
	source.Columns = append(slices.Clip(source.Columns), format.Column{Field: locator, Locator: true})
	table.Columns = source.Fields()
	return table
}

// prepare writes all of a change's files.
func (m *modification) prepare(ctx context.Context, change *format.Change) error {
	changes, err := m.findChanges(ctx)
	if err != nil {
		return err
	}
	if err := catchUp(m.write, &m.Target, m.total); err != nil || m.total == 0 {
		return err
	}
	copied, partial, err := m.sortFiles(ctx, change)
	if err != nil {
		return err
	}
	layout := m.write.Layout
	rows, err := m.Rows(changes, m.only(copied), m.only(partial))
	if err == nil && rows != nil {
		change.Add, err = m.writeFiles(ctx, rows, layout, m.dir)
	}
	if err != nil || !layout.Feeds || len(m.touched) == 0 { // added files tell of inserts by themselves
		return err
	}
	if rows, err = m.Feed(changes, m.only(slices.Concat(copied, partial))); err != nil {
		return err
	}
	feed := &format.Table{Columns: append(slices.Clip(layout.Columns), format.Column{Field: format.ChangeType, Stored: format.ChangeType})}
	change.Feed, err = m.writeFiles(ctx, rows, feed, m.dir)
	return err
}

func (m *modification) only(files []format.File) *analyze.Table {
	if len(files) == 0 {
		return nil
	}
	return withFiles(m.located, files)
}

// findChanges runs the statement's own query, and returns its kept result.
func (m *modification) findChanges(ctx context.Context) (*analyze.Table, error) {
	scratch := &format.Table{}
	for i, field := range analyze.Fields(m.Changes) {
		field.Name = fmt.Sprint("f", i)
		scratch.Columns = append(scratch.Columns, sqlgen.Verbatim(field))
	}
	files, err := m.writeFiles(ctx, m.Changes, scratch, m.dir)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	var paths []string
	for _, file := range files {
		paths, m.total = append(paths, file.Path), m.total+file.Rows
	}
	reader := sqlgen.ReadUniformParquet(paths)
	_, err = m.run(ctx, worker.Query{SQL: "SELECT f0, f1 FROM " + reader}, m.tally)
	return &analyze.Table{Columns: scratch.Fields(), Source: readerSQL(reader)}, err
}

func (m *modification) tally(batch arrow.RecordBatch) error {
	locators, clauses := batch.Column(0).(*array.Int64), batch.Column(1).(*array.Int32)
	for row := range locators.Len() {
		if locators.IsValid(row) {
			file, position := int(locators.Value(row)>>positionBits), uint64(locators.Value(row)&(1<<positionBits-1))
			if m.touched[file] == nil {
				m.touched[file] = roaring64.New()
			}
			if first := m.touched[file].CheckedAdd(position); !first && m.Repeatable {
				continue
			} else if !first {
				return errs.Invalidf("DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE",
					"Several source rows would change the same row of the table. Remove the duplicates from the source.")
			}
		}
		m.counts[m.Actions[clauses.Value(row)]]++
	}
	return nil
}

// sortFiles decides what becomes of each touched file. It returns those whose other rows must be copied, and
// those of which only the changed rows are needed.
func (m *modification) sortFiles(ctx context.Context, change *format.Change) (copied, partial []format.File, _ error) {
	source := m.located.Source.(*fileSource)
	for _, file := range source.Files {
		positions := m.touched[file.Number]
		if positions == nil {
			continue
		}
		earlier, err := format.Deleted(ctx, source.Store, file.Deleted)
		if err != nil {
			return nil, nil, err
		}
		positions.Or(earlier)
		switch counted := int64(positions.Maximum()) < file.Rows; {
		case counted && int64(positions.GetCardinality()) == file.Rows:
			change.Remove, partial = append(change.Remove, file), append(partial, file)
		case counted && source.Thins:
			change.Thin, partial = append(change.Thin, format.Thinned{File: file, Positions: positions}), append(partial, file)
		default:
			change.Remove, copied = append(change.Remove, file), append(copied, file)
		}
	}
	return copied, partial, nil
}

// metrics has Delta's names.
func (m *modification) metrics(verb string, change format.Change) map[string]int64 {
	names := []string{"numUpdatedRows", "numDeletedRows", "numInsertedRows", "numAddedFiles", "numRemovedFiles", "numDeletionVectorsAdded"}
	if verb == "MERGE" {
		names = []string{
			"numTargetRowsUpdated", "numTargetRowsDeleted", "numTargetRowsInserted", "numTargetFilesAdded", "numTargetFilesRemoved",
			"numTargetDeletionVectorsAdded",
		}
	}
	metrics := map[string]int64{}
	for i, count := range append(m.counts[:], int64(len(change.Add)), int64(len(change.Remove)), int64(len(change.Thin))) {
		if i >= len(m.counts) || verb == "MERGE" || slices.Contains(m.Actions, syntax.Action(i)) {
			metrics[names[i]] = count
		}
	}
	return metrics
}
