package metastore

import (
	"maps"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
)

var keyViews = map[string]*systemTable{
	"table_constraints": keyView(textColumns("constraint_type enforced"), func(key Key) [][]any {
		if key.Parent == nil {
			return [][]any{{"PRIMARY KEY", "NO"}}
		}
		return [][]any{{"FOREIGN KEY", "NO"}}
	}),
	"key_column_usage": keyView(append(textColumns("column_name"), datatype.FieldsOf(datatype.Int, "ordinal_position", "position_in_unique_constraint")...),
		func(key Key) (rows [][]any) {
			for i, column := range key.Columns {
				if rows = append(rows, []any{column, i + 1, nil}); key.Parent != nil {
					rows[i][2] = i + 1
				}
			}
			return rows
		}),
	"referential_constraints": keyView(textColumns("unique_constraint_catalog unique_constraint_schema unique_constraint_name"), func(key Key) [][]any {
		if key.Parent == nil {
			return nil
		}
		parent := key.Parent.FullName()
		return [][]any{{parent[0], parent[1], key.Parent.PrimaryKey().Name}}
	}),
}

func init() { maps.Copy(informationViews, keyViews) }

// keyView has some rows for each key. They start with the names of its table and its own.
func keyView(columns []datatype.Field, rowsOf func(Key) [][]any) *systemTable {
	names := textColumns("table_catalog table_schema table_name constraint_catalog constraint_schema constraint_name")
	hasKeys := func(table *catalog.Object) bool { return len(table.Keys) > 0 }
	return sparseView(catalog.Table, append(names, columns...), hasKeys, func(c *Call, i Info) (rows [][]any) {
		for _, key := range c.Keys(i.Object) {
			for _, row := range rowsOf(key) {
				rows = append(rows, slices.Concat([]any{i.Container.Container.Name, i.Container.Name, key.Name}, row))
			}
		}
		return rows
	})
}
