package metastore

import (
	"cmp"
	"maps"

	"tarn/catalog"
	"tarn/format/iceberg/metadata"
	"tarn/lineage"
)

// followIceberg takes a table's masks and tags from one schema to the next, under the rules of ALTER TABLE. They are
// set on names, while Iceberg finds a column's values by its id, so a schema could otherwise move values from under them.
func (e *edit) followIceberg(table *catalog.Object, base, next *metadata.Table, before, after *catalog.Body) error {
	names, had := map[int]string{}, table.Protections(before.Columns)
	for _, column := range next.CurrentSchema().Fields() {
		names[column.ID] = catalog.Fold(column.Name)
	}
	// The tags of a column that leaves wait under its id, for the name with which it comes back.
	waiting, renamed := maps.Clone(table.RetiredTags), map[string]string{}
	for _, column := range base.CurrentSchema().Fields() {
		name := catalog.Fold(column.Name)
		if names[column.ID] == name {
			continue
		}
		if now, stays := names[column.ID]; stays {
			renamed[now] = name
		}
		if err := requireUnusedByPolicy(table, before.Columns, column.Name); err != nil {
			return err
		}
		if tags := table.ColumnTags[name]; len(tags) > 0 {
			if waiting == nil {
				waiting = map[int]catalog.Tags{}
			}
			waiting[column.ID] = tags
		}
	}
	for id, tags := range waiting {
		if name, present := names[id]; present {
			table.ColumnTags = merged(table.ColumnTags, map[string]catalog.Tags{name: merged(table.ColumnTags[name], tags, nil)}, nil)
			delete(waiting, id)
		}
	}
	table.RetiredTags = waiting
	if after.Comment != before.Comment {
		if err := e.subject.RequireManager(table); err != nil {
			return err
		}
	}
	e.followColumns(table, lineage.Reshaping{Before: before.Columns, After: after.Columns, Renamed: renamed})
	return cmp.Or(e.reshape(table, before.Columns, after.Columns), e.requireMayShed(had, table.Protections(after.Columns)))
}
