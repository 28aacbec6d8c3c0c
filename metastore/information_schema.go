package metastore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/bounds"
)

// The views have Databricks' column names. Each lists only what the caller sees.
var informationViews = map[string]*systemTable{
	"catalogs": objectView(catalog.Catalog, "catalog_name catalog_owner", nil),
	"schemata": objectView(catalog.Schema, "catalog_name schema_name schema_owner", nil),
	"tables": objectView(catalog.Table, "table_catalog table_schema table_name table_type data_source_format storage_path table_owner",
		func(i Info) []any {
			return []any{i.Type(), datatype.NullIfEmpty(i.DataFormat()), datatype.NullIfEmpty(i.Storage.String())}
		}),
	"volumes": objectView(catalog.Volume, "volume_catalog volume_schema volume_name volume_type storage_location volume_owner",
		func(i Info) []any { return []any{i.Type(), i.Storage.String()} }),
	"routines": objectView(catalog.Function, "routine_catalog routine_schema routine_name full_data_type external_language routine_definition routine_owner",
		func(i Info) []any {
			return []any{i.Routine.Returns, datatype.NullIfEmpty(i.Routine.Language), i.Routine.Definition}
		}),
	"columns": informationView(catalog.Table,
		slices.Concat(textColumns("table_catalog table_schema table_name column_name"), []datatype.Field{{Name: "ordinal_position", Type: datatype.Int}},
			textColumns("is_nullable data_type full_data_type comment")),
		func(_ *Call, i Info) (rows [][]any) {
			for position, column := range i.Columns {
				nullable := map[bool]string{false: "YES", true: "NO"}[column.NotNull]
				rows = append(rows, []any{column.Name, position, nullable, column.Type.Kind.APIName(), column.Type.String(), datatype.NullIfEmpty(column.Comment)})
			}
			return rows
		}),
	"views": informationView(catalog.Table, textColumns("table_catalog table_schema table_name view_definition"),
		func(_ *Call, i Info) (rows [][]any) {
			if i.Query.SQL != "" && (i.Dataset == nil || i.Dataset.Type == catalog.MaterializedView) {
				rows = append(rows, []any{i.Query.SQL})
			}
			return rows
		}),
	"parameters": informationView(catalog.Function,
		slices.Concat(textColumns("specific_catalog specific_schema specific_name parameter_name"), datatype.FieldsOf(datatype.Int, "ordinal_position"),
			textColumns("data_type full_data_type parameter_default comment")),
		func(_ *Call, i Info) (rows [][]any) {
			for position, p := range i.Routine.Parameters {
				rows = append(rows, []any{p.Name, position, p.TypeName, p.TypeText, datatype.NullIfEmpty(p.Default), datatype.NullIfEmpty(p.Comment)})
			}
			return rows
		}),
	"row_filters":  attachmentView(true, "filter_name target_columns"),
	"column_masks": attachmentView(false, "column_name mask_name using_columns"),

	"catalog_privileges": privilegeView(catalog.Catalog, "catalog_name"),
	"schema_privileges":  privilegeView(catalog.Schema, "catalog_name schema_name"),
	"table_privileges":   privilegeView(catalog.Table, "table_catalog table_schema table_name"),
	"volume_privileges":  privilegeView(catalog.Volume, "volume_catalog volume_schema volume_name"),
	"routine_privileges": privilegeView(catalog.Function, "routine_catalog routine_schema routine_name"),

	"catalog_tags": tagView(catalog.Catalog, "catalog_name"),
	"schema_tags":  tagView(catalog.Schema, "catalog_name schema_name"),
	"table_tags":   tagView(catalog.Table, "catalog_name schema_name table_name"),
	"volume_tags":  tagView(catalog.Volume, "catalog_name schema_name volume_name"),
	"column_tags": sparseView(catalog.Table, textColumns("catalog_name schema_name table_name column_name tag_name tag_value"),
		func(table *catalog.Object) bool { return len(table.ColumnTags) > 0 },
		func(_ *Call, i Info) (rows [][]any) {
			for _, column := range i.Columns {
				rows = append(rows, tagRows(i.ColumnTags[catalog.Fold(column.Name)], column.Name)...)
			}
			return rows
		}),
}

func textColumns(names string) []datatype.Field {
	return datatype.FieldsOf(datatype.String, strings.Fields(names)...)
}

// informationView has some rows for each object of a kind. They start with the parts of its name, and
// rows gives the rest.
func informationView(kind catalog.Kind, columns []datatype.Field, rows func(*Call, Info) [][]any) *systemTable {
	return sparseView(kind, columns, func(*catalog.Object) bool { return true }, rows)
}

// sparseView is an [informationView] that loads the bodies of only those objects that may have rows.
func sparseView(kind catalog.Kind, columns []datatype.Field, mayHaveRows func(*catalog.Object) bool, rows func(*Call, Info) [][]any) *systemTable {
	return &systemTable{
		body: catalog.Body{Columns: columns},
		needed: func(ctx context.Context, c *Call, table *catalog.Object, condition bounds.Condition, add func(...any) error) error {
			top := table.Ancestor(catalog.Catalog)
			if top.Builtin {
				top = top.Container
			}
			seen := slices.DeleteFunc(c.seenWhere(top, kind, condition), func(object *catalog.Object) bool { return !mayHaveRows(object) })
			for objects := range slices.Chunk(seen, datatype.BatchRows) {
				infos, err := c.describe(ctx, objects...)
				if err != nil {
					return err
				}
				for _, info := range infos {
					var name []any
					for _, part := range info.FullName() {
						name = append(name, part)
					}
					for _, row := range rows(c, info) {
						if row = slices.Concat(name, row); !mayMeet(row, condition) {
							continue
						}
						if err := add(row...); err != nil {
							return err
						}
					}
				}
			}
			return nil
		},
	}
}

// mayMeet judges a row by its texts alone.
func mayMeet(row []any, condition bounds.Condition) bool {
	return condition.MayHold(func(path []int) (known bounds.Range) {
		if text, isText := row[path[0]].(string); isText {
			known = bounds.Exactly(text)
		}
		return known
	})
}

// seenUnder returns the objects of a kind that the caller sees at or anywhere below top.
func (v *view) seenUnder(top *catalog.Object, kind catalog.Kind) []*catalog.Object {
	return v.seenWhere(top, kind, bounds.Condition{})
}

// seenWhere may leave out those whose rows cannot meet a condition. Such rows start with the parts of the object's name.
func (v *view) seenWhere(top *catalog.Object, kind catalog.Kind, condition bounds.Condition) (seen []*catalog.Object) {
	if top.Kind == kind {
		return []*catalog.Object{top}
	}
	for _, container := range v.seenWhere(top, kind.Spec().Parent, condition) {
		name := container.FullName().Child("")
		part := func(path []int) (known bounds.Range) {
			if path[0] < len(name) {
				known = bounds.Exactly(name[path[0]])
			}
			return known
		}
		for object := range v.snapshot.Children(container, kind, "") {
			if name[len(name)-1] = object.Name; condition.MayHold(part) && v.subject.Sees(object) {
				seen = append(seen, object)
			}
		}
	}
	return seen
}

// objectView has the named columns, of which the last is the owner, and then those that all objects have.
func objectView(kind catalog.Kind, names string, details func(Info) []any) *systemTable {
	stamps := datatype.FieldsOf(datatype.Timestamp, "created", "last_altered")
	return informationView(kind, append(textColumns(names+" comment created_by last_altered_by"), stamps...), func(_ *Call, i Info) [][]any {
		var row []any
		if details != nil {
			row = details(i)
		}
		return [][]any{append(row, i.OwnerName, datatype.NullIfEmpty(i.Comment), i.Created.By, i.Updated.By, i.Created.At, i.Updated.At)}
	})
}

func privilegeView(kind catalog.Kind, names string) *systemTable {
	return informationView(kind, textColumns(names+" grantor grantee privilege_type is_grantable inherited_from"), func(c *Call, i Info) (rows [][]any) {
		manages := c.subject.Manages(i.Object)
		for _, grant := range c.grantsReaching(i.Object, true) {
			from := string(grant.On.Kind)
			if grant.On == i.Object {
				from = "NONE"
			}
			if manages || c.subject.Is(grant.Principal) {
				rows = append(rows, []any{grant.Grantor, grant.PrincipalName, strings.ReplaceAll(grant.Privilege.String(), " ", "_"), "NO", from})
			}
		}
		return rows
	})
}

// attachmentView lists the row filters, or the masks, that are set on tables themselves.
func attachmentView(filters bool, names string) *systemTable {
	isProtected := func(table *catalog.Object) bool { return len(table.Bindings) > 0 }
	return sparseView(catalog.Table, textColumns("table_catalog table_schema table_name "+names), isProtected, func(_ *Call, i Info) (rows [][]any) {
		for _, attached := range i.Attached {
			row := []any{datatype.NullIfEmpty(attached.FunctionName.String()), catalog.ArgumentList(attached.Arguments)}
			switch {
			case filters && attached.IsFilter():
				rows = append(rows, row)
			case !filters && !attached.IsFilter():
				rows = append(rows, append([]any{attached.Column}, row...))
			}
		}
		return rows
	})
}

func tagView(kind catalog.Kind, names string) *systemTable {
	isTagged := func(object *catalog.Object) bool { return len(object.Tags) > 0 }
	return sparseView(kind, textColumns(names+" tag_name tag_value"), isTagged, func(_ *Call, i Info) [][]any { return tagRows(i.Tags) })
}

func tagRows(tags catalog.Tags, prefix ...any) (rows [][]any) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		rows = append(rows, slices.Concat(prefix, []any{key, tags[key]}))
	}
	return rows
}

// Type is [Info.StorageType], or STREAMING_TABLE or MATERIALIZED_VIEW.
func (i Info) Type() string {
	if i.Dataset != nil {
		return i.Dataset.Type.APIName()
	}
	return i.StorageType()
}

// StorageType is a table's or volume's: MANAGED, EXTERNAL, FOREIGN or VIEW. Whatever else has no files counts as a view.
func (i Info) StorageType() string {
	switch {
	case i.Foreign:
		return "FOREIGN"
	case i.Storage.IsZero():
		return "VIEW"
	case i.External:
		return "EXTERNAL"
	default:
		return "MANAGED"
	}
}

// DataFormat is that of a table's files, if it has any.
func (i Info) DataFormat() string {
	if i.Storage.IsZero() && !i.Foreign {
		return ""
	}
	return cmp.Or(i.Format, DeltaFormat)
}
