package engine

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/uuid"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/engine/worker"
	"tarn/format"
	"tarn/format/patch"
)

// minPatchedRows leaves small files to DuckDB, which merges them as it writes them anew.
const minPatchedRows = 10_000

// patchFiles makes the successors of those files that need not pass through DuckDB. It returns the others.
func (m *modification) patchFiles(ctx context.Context, changes *analyze.Table, files []format.File) (added []format.NewFile, rest []format.File, err error) {
	layout, overwritten := m.write.Layout, m.Overwritten()
	fits := len(layout.Columns) == len(m.located.Columns)-1 && !datatype.Struct(layout.Fields()...).Contains(datatype.KindVariant) &&
		!slices.ContainsFunc(overwritten, func(i int) bool { return layout.Places(i) || layout.Columns[i].Type.IsNested() })
	var chosen []format.File
	for _, file := range files {
		_, placed := layout.PartitionOf(file)
		if fits && placed && file.Layout == nil && file.Rows >= minPatchedRows && m.touched[file.Number].count() <= file.Rows/2 {
			chosen = append(chosen, file)
		} else {
			rest = append(rest, file)
		}
	}
	if chosen == nil {
		return nil, rest, nil
	}
	request, err := m.patchRequest(ctx, changes, chosen)
	if err != nil {
		return nil, nil, err
	}
	source := m.only(chosen).Source.(*fileSource)
	for _, wave := range source.cacheWaves() {
		patched, declined, err := m.patchWave(ctx, request, source, wave)
		if err != nil {
			return nil, nil, err
		}
		added, rest = append(added, patched...), append(rest, declined...)
	}
	slices.SortFunc(rest, func(a, b format.File) int { return a.Number - b.Number })
	return added, rest, nil
}

// patchRequest has all but the files.
func (m *modification) patchRequest(ctx context.Context, changes *analyze.Table, files []format.File) (patch.Request, error) {
	request := patch.Request{Assigned: map[int]int{}}
	stored, _ := m.write.Layout.Split()
	var fields []datatype.Field
	for _, column := range stored {
		fields, request.IDs.Inner = append(fields, column.Stored), append(request.IDs.Inner, column.FieldID)
	}
	if request.Schema = datatype.Struct(fields...); m.Overwritten() == nil {
		return request, nil
	}
	positions, final := m.FinalValues()
	kept := m.scratch
	// Each file may have to look through all the changes, unless they are sorted.
	if !final || m.total*int64(len(files)) > countRows(files) {
		values, err := m.NewValues(changes, m.only(files))
		if err == nil {
			_, kept, err = m.writeScratch(ctx, values, m.dir)
		}
		if positions = nil; err != nil {
			return request, err
		}
	}
	request.Values = pathsOf(kept)
	for i, column := range m.Overwritten() {
		position := 1 + i
		if positions != nil {
			position = positions[i]
		}
		request.Assigned[datatype.FieldIndex(fields, m.write.Layout.Columns[column].Stored.Name)] = position
	}
	return request, nil
}

func (m *modification) patchWave(ctx context.Context, request patch.Request, source *fileSource, files []format.File) (
	added []format.NewFile, declined []format.File, _ error,
) {
	for i, path := range source.paths(files) {
		touched := m.touched[files[i].Number]
		request.Files = append(request.Files, patch.File{
			Source: path, Target: filepath.Join(m.dir, fmt.Sprintf("part-%s.parquet", uuid.New())), Rows: files[i].Rows,
			Locator: int64(files[i].Number) << positionBits,
			Dropped: patch.Positions{Bitmap: touched.dropped}, Updated: patch.Positions{Bitmap: touched.updated},
		})
	}
	query, err := worker.Patch(request)
	if err != nil {
		return nil, nil, err
	}
	query.Hold = source.hold(files)
	var results []patch.Result
	_, err = m.run(ctx, query, func(batch arrow.RecordBatch) (err error) {
		results, err = worker.PatchResults(results, batch)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	for i, result := range results {
		if result.Damaged {
			return nil, nil, format.Unreadable(files[i].Location, nil, "%s", result.Declined)
		}
		if result.Declined != "" {
			slog.Debug("A file is written anew instead of being patched", "file", files[i].Location, "reason", result.Declined)
			declined = append(declined, files[i])
			continue
		}
		partition, _ := m.write.Layout.PartitionOf(files[i]) // it was chosen for that
		added = append(added, format.NewFile{
			Path: request.Files[i].Target, Size: result.Size, Rows: result.Rows, Partition: partition, Observed: result.Observed,
		})
	}
	return added, declined, nil
}
