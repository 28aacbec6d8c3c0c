package engine

import (
	"context"
	"os"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/metastore"
)

// modification is one attempt at an UPDATE, DELETE, MERGE or REPLACE WHERE. The rows that change go to scratch
// files once; the table's new files are then made from those and from the stored rows. Only bitmaps stay in memory.
type modification struct {
	*execution
	*analyze.Modification
	verb  string
	write *metastore.TableWrite
	// located is the table with a last column that says where each row is stored.
	located *analyze.Table
	dir     string
	// scratch holds the changes, and touched the stored rows among them, by the number of their file.
	scratch []format.NewFile
	touched map[int]*touchedRows
	counts  [3]int64
	total   int64
}

func (x *execution) modify(ctx context.Context, name catalog.Name, node *syntax.Modify) error {
	operation := metastore.Operation{Name: node.Verb}
	if node.Replacement != nil {
		operation.Unprotected = "REPLACE WHERE"
	}
	write, table, err := x.openForWrite(ctx, name, operation)
	if err == nil {
		err = x.flowInto(ctx, write)
	}
	if err != nil {
		return err
	}
	return x.modifyOpened(ctx, write, table, node, x.environment(ctx))
}

func (x *execution) modifyOpened(ctx context.Context, write *metastore.TableWrite, table *analyze.Table, node *syntax.Modify, env *analyze.Environment) (err error) {
	m := &modification{execution: x, verb: node.Verb, write: write, located: withLocator(table), touched: map[int]*touchedRows{}}
	if m.Modification, err = analyze.Modify(syntax.Source(x.SQL), node, table, m.located, *targetOf(write), env); err != nil {
		return err
	}
	if m.dir, err = os.MkdirTemp(x.workDir, "modify-"); err != nil {
		return err
	}
	defer os.RemoveAll(m.dir)
	write.Trace(m.Flow())
	change := format.Change{Parameters: map[string]string{}}
	if node.Condition != nil {
		change.Parameters["predicate"] = node.ConditionSQL
	}
	switch err = m.prepare(ctx, &change); {
	case err != nil && write.Protected():
		return write.Fail(withoutPath(err))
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
	query, read, err := m.narrow(ctx)
	if change.Read = read; err != nil {
		return err
	}
	changes, err := m.findChanges(ctx, query)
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
	patched, rest, err := m.patchFiles(ctx, changes, copied)
	if err != nil {
		return err
	}
	layout := m.write.Layout
	rows, err := m.Rows(changes, m.only(rest), m.only(partial))
	if err == nil && rows != nil && (rest != nil || m.counts[syntax.InsertRow] > 0 || partial != nil && m.counts[syntax.UpdateRow] > 0) {
		change.Add, err = m.writeFiles(ctx, rows, layout, m.dir)
	}
	if err == nil && countWritten(change.Add) != m.rowsToWrite(rest, partial) {
		err = format.CheckRowCounts(ctx, rowsOf(m.located).Store, rest)
	}
	change.Add = append(patched, change.Add...)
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

// rowsToWrite is how many rows the files that are not patched give, if each has as many as the table says.
func (m *modification) rowsToWrite(copied, partial []format.File) int64 {
	rows := m.counts[syntax.InsertRow]
	for _, file := range copied {
		rows += file.Rows - int64(m.touched[file.Number].dropped.GetCardinality())
	}
	for _, file := range partial {
		rows += int64(m.touched[file.Number].updated.GetCardinality())
	}
	return rows
}

func (m *modification) only(files []format.File) *analyze.Table {
	if len(files) == 0 {
		return nil
	}
	return withFiles(m.located, files)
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
