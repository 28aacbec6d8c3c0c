package browse

import (
	"context"
	"regexp"
	"slices"

	"tarn/catalog"
	"tarn/metastore"
)

// Table names a table. A part that is left out stands for any.
type Table struct {
	Catalog, Schema *string
	Name            string
}

func (t Table) filter() (filter Filter) {
	exactly := func(name string) Pattern {
		if name == "" {
			return Pattern{}
		}
		pattern, err := compile(name, regexp.QuoteMeta(name))
		if err != nil { // no object has such a name
			return Pattern{regexp.MustCompile("^$")}
		}
		return pattern
	}
	if filter.Catalog, filter.Name = t.Catalog, exactly(t.Name); t.Schema != nil {
		filter.Schema = exactly(*t.Schema)
	}
	return filter
}

// PrimaryKeys has a row for each column of a table's primary key, as JDBC's getPrimaryKeys does.
func PrimaryKeys(ctx context.Context, call *metastore.Call, of Table) (rows [][]any, _ error) {
	tables, err := Find(ctx, call, catalog.Table, of.filter())
	for _, table := range tables {
		if key := table.PrimaryKey(); key != nil {
			for i, column := range key.Columns {
				rows = append(rows, Row(table.Object, column, i+1, key.Name))
			}
		}
	}
	return rows, err
}

// ForeignKeys has a row for each column of the keys that lead from child to parent, as JDBC's getCrossReference does.
func ForeignKeys(ctx context.Context, call *metastore.Call, parent, child Table) (rows [][]any, _ error) {
	const noAction, notDeferrable = 3, 7
	wanted := parent.filter()
	children, err := find(ctx, call, catalog.Table, child.filter())
	for _, table := range children {
		for _, key := range call.Keys(table.Object) {
			if key.Parent == nil || !wanted.takes(key.Parent) {
				continue
			}
			call.Shown(table.Object)
			call.Shown(key.Parent)
			primary := key.Parent.PrimaryKey()
			for i, column := range key.Columns {
				rows = append(rows, slices.Concat(Row(key.Parent, primary.Columns[i]),
					Row(table.Object, column, i+1, noAction, noAction, key.Name, primary.Name, notDeferrable)))
			}
		}
	}
	return rows, err
}

func (f Filter) takes(table *catalog.Object) bool {
	name := table.FullName()
	return (f.Catalog == nil || catalog.Fold(*f.Catalog) == name[0]) && f.Schema.Matches(name[1]) && f.Name.Matches(name[2])
}
