package engine

import (
	"slices"

	"tarn/dialect/analyze"
	"tarn/format"
	"tarn/metastore"
)

// skipFiles gives each scan that needs only some of its table's files, or batches, a table of just those.
func skipFiles(plan analyze.Plan) {
	for scan, condition := range analyze.NeededRows(plan) {
		if rows, ok := scan.Table.Source.(metastore.Rows); ok && rows.Narrowed != nil && !condition.Always() {
			scan.Table = new(*scan.Table)
			scan.Table.Source = rows.Narrowed(condition)
		}
		source, ok := scan.Table.Source.(*fileSource)
		if !ok || condition.Always() || source.needs != nil {
			continue
		}
		needs := func(file format.File) bool { return source.MayHold(file, condition) }
		scan.Table = withFiles(scan.Table, slices.DeleteFunc(slices.Clone(source.Files), func(file format.File) bool { return !needs(file) }))
		scan.Table.Source.(*fileSource).needs = needs
	}
}

// withFiles is a table of files with only some of them.
func withFiles(table *analyze.Table, files []format.File) *analyze.Table {
	table = new(*table)
	source := new(*table.Source.(*fileSource))
	source.Table, source.pruned, table.Source = new(*source.Table), len(source.Files)-len(files), source
	source.Files = files
	return table
}
