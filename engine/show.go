package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/engine/browse"
	"tarn/internal/errs"
	"tarn/metastore"
)

const materializedView = "MATERIALIZED_VIEW"

// listings gives the shape of SHOW for each kind, as Databricks has it.
var listings = map[catalog.Kind]struct {
	columns []datatype.Field
	row     func(metastore.Info) []any
}{
	catalog.Catalog: {datatype.FieldsOf(datatype.String, "catalog"), func(i metastore.Info) []any { return []any{i.Name} }},
	catalog.Schema:  {datatype.FieldsOf(datatype.String, "databaseName"), func(i metastore.Info) []any { return []any{i.Name} }},
	catalog.Table: {
		append(datatype.FieldsOf(datatype.String, "database", "tableName"), datatype.FieldsOf(datatype.Boolean, "isTemporary")...),
		func(i metastore.Info) []any { return []any{i.Container.Name, i.Name, false} },
	},
	catalog.View: {
		append(datatype.FieldsOf(datatype.String, "namespace", "viewName"), datatype.FieldsOf(datatype.Boolean, "isTemporary", "isMaterialized")...),
		func(i metastore.Info) []any {
			return []any{i.Container.Name, i.Name, false, i.Type() == materializedView}
		},
	},
	catalog.Volume:   {datatype.FieldsOf(datatype.String, "database", "volume_name"), func(i metastore.Info) []any { return []any{i.Container.Name, i.Name} }},
	catalog.Model:    {datatype.FieldsOf(datatype.String, "database", "model_name"), func(i metastore.Info) []any { return []any{i.Container.Name, i.Name} }},
	catalog.Function: {datatype.FieldsOf(datatype.String, "function"), func(i metastore.Info) []any { return []any{i.FullName().String()} }},
	catalog.StorageCredential: {
		datatype.FieldsOf(datatype.String, "name", "comment"), func(i metastore.Info) []any { return []any{i.Name, datatype.NullIfEmpty(i.Comment)} },
	},
	catalog.Connection: {
		datatype.FieldsOf(datatype.String, "name", "connection_type", "owner", "comment"),
		func(i metastore.Info) []any {
			return []any{i.Name, i.Format, i.OwnerName, datatype.NullIfEmpty(i.Comment)}
		},
	},
	catalog.ExternalLocation: {
		datatype.FieldsOf(datatype.String, "name", "url", "comment"),
		func(i metastore.Info) []any {
			return []any{i.Name, i.Storage.String(), datatype.NullIfEmpty(i.Comment)}
		},
	},
}

// showScope returns the container that a SHOW looks into, and the names that it wants.
func (x *execution) showScope(show *syntax.Show) (catalog.Name, browse.Pattern, error) {
	var given []string
	if show.In != nil {
		given = show.In.Parts
	}
	container, err := x.Namespace.Qualify(show.Kind.Spec().Parent, given)
	wanted, patternErr := browse.Starred(show.Pattern)
	return container, wanted, cmp.Or(err, patternErr)
}

func (x *execution) show(ctx context.Context, show *syntax.Show) error {
	container, wanted, err := x.showScope(show)
	if err != nil {
		return err
	}
	if show.Dropped {
		return x.showDropped(container, wanted)
	}
	listing, err := x.call.List(ctx, show.Kind, container, metastore.Page{})
	if show.Builtin && show.In == nil { // the current schema need not exist
		err = errs.Ignore(err, errs.NotFound)
	}
	if err != nil {
		return err
	}
	var rows [][]any
	if show.Builtin {
		for _, function := range analyze.Functions() {
			if wanted.Matches(function.Name) {
				rows = append(rows, []any{function.Name})
			}
		}
	}
	for _, info := range listing.Items {
		if wanted.Matches(info.Name) && (show.Kind != catalog.View || info.Kind == catalog.View || info.Type() == materializedView) {
			x.call.Shown(info.Object)
			rows = append(rows, listings[show.Kind].row(info))
		}
	}
	if show.Kind.Namespace() == catalog.Table {
		for _, name := range slices.Sorted(maps.Keys(x.Views)) {
			if wanted.Matches(name) {
				rows = append(rows, []any{"", name, true, false}[:len(listings[show.Kind].columns)])
			}
		}
	}
	return x.reply(listings[show.Kind].columns, rows...)
}

func (x *execution) showDropped(schema catalog.Name, wanted browse.Pattern) error {
	tables, err := x.call.DroppedTables(schema)
	if err != nil {
		return err
	}
	var rows [][]any
	for _, table := range tables {
		if wanted.Matches(table.Name) {
			rows = append(rows, []any{table.Container.Container.Name, table.Container.Name, table.Name, table.Type(), table.OwnerName, table.DroppedAt})
		}
	}
	columns := datatype.FieldsOf(datatype.String, "catalogName", "schemaName", "tableName", "tableType", "owner")
	return x.reply(append(columns, datatype.FieldsOf(datatype.Timestamp, "deletedAt")...), rows...)
}

func (x *execution) showGrants(show *syntax.ShowGrants) error {
	name, err := x.nameOf(show.On)
	if err != nil {
		return err
	}
	grants, err := x.call.Grants(show.On.Kind, name, show.Principal, true)
	if err != nil {
		return err
	}
	rows := make([][]any, len(grants))
	for i, grant := range grants {
		x.call.Shown(grant.On)
		kind := grant.On.Kind
		if kind == catalog.View { // dbt revokes only what is on a TABLE
			kind = catalog.Table
		}
		rows[i] = []any{grant.PrincipalName, grant.Privilege.String(), string(kind), grant.On.FullName().String()}
	}
	return x.reply(datatype.FieldsOf(datatype.String, "principal", "actionType", "objectType", "objectKey"), rows...)
}

func (x *execution) list(ctx context.Context, list *syntax.List) error {
	path, err := x.call.OpenPath(ctx, list.Path, false)
	if err != nil {
		return err
	}
	entries, err := path.List(ctx)
	if err != nil {
		return err
	}
	rows := make([][]any, len(entries))
	for i, entry := range entries {
		name := entry.Location.Name()
		if entry.IsDir {
			name += "/"
		}
		rows[i] = []any{path.Name + "/" + name, name, entry.Size, max(0, entry.Modified.UnixMilli())}
	}
	return x.reply(append(datatype.FieldsOf(datatype.String, "path", "name"), datatype.FieldsOf(datatype.Long, "size", "modification_time")...), rows...)
}
