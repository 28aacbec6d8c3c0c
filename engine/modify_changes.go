package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/engine/sqlgen"
	"tarn/engine/worker"
	"tarn/format"
	"tarn/internal/errs"
)

// touchedRows holds positions in one file.
type touchedRows struct{ updated, dropped *roaring64.Bitmap }

func (t *touchedRows) count() int64 {
	return int64(t.updated.GetCardinality() + t.dropped.GetCardinality())
}

// findChanges runs the statement's own query, and returns its kept result.
func (m *modification) findChanges(ctx context.Context, query analyze.Plan) (changes *analyze.Table, err error) {
	if changes, m.scratch, err = m.writeScratch(ctx, query, m.dir); changes == nil {
		return nil, err
	}
	m.total = countWritten(m.scratch)
	_, err = m.run(ctx, worker.Query{SQL: fmt.Sprint("SELECT f0, f1 FROM ", changes.Source)}, m.tally)
	return changes, err
}

// writeScratch keeps a plan's rows, in the columns f0, f1 and so on. There is no table if there are no rows.
func (e *Engine) writeScratch(ctx context.Context, plan analyze.Plan, dir string) (*analyze.Table, []format.NewFile, error) {
	layout := &format.Table{Scratch: true}
	for i, field := range analyze.Fields(plan) {
		field.Name = fmt.Sprint("f", i)
		layout.Columns = append(layout.Columns, sqlgen.Verbatim(field))
	}
	files, err := e.writeFiles(ctx, plan, layout, dir)
	if err != nil || len(files) == 0 {
		return nil, nil, err
	}
	return &analyze.Table{Columns: layout.Fields(), Source: readerSQL(sqlgen.ReadUniformParquet(pathsOf(files)))}, files, nil
}

func countWritten(files []format.NewFile) (rows int64) {
	for _, file := range files {
		rows += file.Rows
	}
	return rows
}

func pathsOf(files []format.NewFile) (paths []string) {
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}

func (m *modification) tally(batch arrow.RecordBatch) error {
	locators, clauses := batch.Column(0).(*array.Int64), batch.Column(1).(*array.Int32)
	var touched *touchedRows
	for row, last := 0, -1; row < locators.Len(); row++ {
		action := m.Actions[clauses.Value(row)]
		if locators.IsValid(row) {
			file, position := int(locators.Value(row)>>positionBits), uint64(locators.Value(row)&(1<<positionBits-1))
			if file != last {
				if m.touched[file] == nil {
					m.touched[file] = &touchedRows{roaring64.New(), roaring64.New()}
				}
				touched, last = m.touched[file], file
			}
			own, other := touched.updated, touched.dropped
			if action == syntax.DeleteRow {
				own, other = other, own
			}
			if first := own.CheckedAdd(position) && !other.Contains(position); !first && m.Repeatable {
				continue
			} else if !first {
				return errs.Invalidf("DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE",
					"Several source rows would change the same row of the table. Remove the duplicates from the source.")
			}
		}
		m.counts[action]++
	}
	return nil
}

// sortFiles decides what becomes of each touched file. It returns those whose other rows must be copied, and
// those of which only the changed rows are needed.
func (m *modification) sortFiles(ctx context.Context, change *format.Change) (copied, partial []format.File, _ error) {
	source := m.located.Source.(*fileSource)
	for _, file := range source.Files {
		touched := m.touched[file.Number]
		if touched == nil {
			continue
		}
		earlier, err := format.Deleted(ctx, source.Store, file.Deleted)
		if err != nil {
			return nil, nil, err
		}
		touched.dropped.Or(earlier)
		positions := roaring64.Or(touched.updated, touched.dropped)
		switch counted := int64(positions.Maximum()) < file.Rows; {
		case counted && int64(positions.GetCardinality()) == file.Rows:
			change.Remove, partial = append(change.Remove, file), append(partial, file)
		case counted && source.Thins && !slices.Contains(source.Rewrites, m.verb):
			change.Thin, partial = append(change.Thin, format.Thinned{File: file, Positions: positions}), append(partial, file)
		default:
			change.Remove, copied = append(change.Remove, file), append(copied, file)
		}
	}
	return copied, partial, nil
}
