package engine

import (
	"context"

	"tarn/dialect/analyze"
	"tarn/dialect/bounds"
	"tarn/dialect/scalar"
	"tarn/format"
)

// minNarrowedFiles is how many local files repay storing the source. DuckDB skips their row groups by itself, but opens each.
const minNarrowedFiles = 32

// narrow returns the query for the changes, and the files that it depends on. A MERGE may store its source first, so
// that files outside the range of its keys are neither fetched nor opened.
func (m *modification) narrow(ctx context.Context) (analyze.Plan, func(format.File) bool, error) {
	source, table := m.KeyedSource(), m.located.Source.(*fileSource)
	if source == nil || len(table.Files) < minNarrowedFiles && (table.Cache == nil || len(table.Files) < 2) {
		return m.Changes, filesRead(m.write, m.Changes), nil
	}
	bySource := filesRead(m.write, source.Plan)
	kept, files, err := m.writeScratch(ctx, source.Plan, m.dir)
	if err != nil {
		return nil, nil, err
	}
	ranges := make([]bounds.Range, len(source.Keys))
	for i := 0; kept != nil && i < len(ranges); i++ {
		ranges[i] = observedRange(files, kept, source.Keys[i])
	}
	changes := source.Changes(kept, ranges)
	byTarget := filesRead(m.write, changes)
	return changes, func(file format.File) bool { return byTarget(file) || bySource != nil && bySource(file) }, nil
}

func observedRange(files []format.NewFile, table *analyze.Table, column int) (all bounds.Range) {
	field := table.Columns[column]
	for _, file := range files {
		stats, _ := file.Observed([]string{field.Name})
		low, lowErr := scalar.Parse(stats.Min, field.Type)
		high, highErr := scalar.Parse(stats.Max, field.Type)
		if !stats.Bounded || lowErr != nil || highErr != nil {
			return bounds.Range{}
		}
		if all.Min == nil || bounds.Compare(low, all.Min) < 0 {
			all.Min = low
		}
		if all.Max == nil || bounds.Compare(high, all.Max) > 0 {
			all.Max = high
		}
	}
	return all
}
