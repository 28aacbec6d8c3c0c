package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/engine/browse"
	"tarn/metastore"
)

// These have the columns that Databricks' drivers expect, some of them by position.
var (
	extendedColumns = slices.Concat(listings[catalog.Table].columns, datatype.FieldsOf(datatype.String, "information"))
	tablesAcross    = slices.Concat(datatype.FieldsOf(datatype.String, "namespace", "tableName"), datatype.FieldsOf(datatype.Boolean, "isTemporary"),
		datatype.FieldsOf(datatype.String, "information", "catalogName", "tableType", "remarks"))
	columnsAcross = slices.Concat(datatype.FieldsOf(datatype.String, "col_name", "catalogName", "namespace", "tableName", "columnType"),
		datatype.FieldsOf(datatype.Int, "columnSize", "decimalDigits", "radix"), datatype.FieldsOf(datatype.String, "isNullable", "remarks"),
		datatype.FieldsOf(datatype.Int, "ordinalPosition"), datatype.FieldsOf(datatype.String, "isAutoIncrement", "isGenerated"))
)

func (x *execution) showAcross(ctx context.Context, show *syntax.ShowAcross) error {
	schema, schemaErr := browse.Starred(show.Schema)
	table, tableErr := browse.Starred(show.Table)
	column, columnErr := browse.Starred(show.Column)
	if err := errors.Join(schemaErr, tableErr, columnErr); err != nil {
		return err
	}
	if show.Catalog != nil {
		if _, err := x.call.Get(ctx, catalog.Catalog, catalog.Name{*show.Catalog}); err != nil {
			return err
		}
	}
	found, err := browse.Find(ctx, x.call, show.Kind, browse.Filter{Catalog: show.Catalog, Schema: schema, Name: table})
	if err != nil {
		return err
	}
	var rows [][]any
	for _, info := range found {
		switch name := info.FullName(); {
		case show.Kind == catalog.Schema:
			rows = append(rows, []any{name[1], name[0]})
		case !show.Columns:
			rows = append(rows, []any{name[1], name[2], false, "", name[0], string(info.Kind), datatype.NullIfEmpty(info.Comment)})
		default:
			for position, c := range info.Columns {
				if t := browse.TypeOf(c.Type); column.Matches(c.Name) {
					rows = append(rows, []any{
						c.Name, name[0], name[1], name[2], c.Type.Upper(), t.Size, t.Scale, t.Radix, fmt.Sprint(!c.NotNull), datatype.NullIfEmpty(c.Comment), position, nil, nil,
					})
				}
			}
		}
	}
	switch {
	case show.Kind == catalog.Schema:
		return x.reply(datatype.FieldsOf(datatype.String, "databaseName", "catalog"), rows...)
	case show.Columns:
		return x.reply(columnsAcross, rows...)
	}
	return x.reply(tablesAcross, rows...)
}

func (x *execution) showExtended(ctx context.Context, show *syntax.ShowExtended) error {
	schema, wanted, err := x.showScope(&show.Show)
	if err != nil {
		return err
	}
	listing, err := x.call.List(ctx, catalog.Table, schema, metastore.Page{})
	if err != nil {
		return err
	}
	var rows [][]any
	for _, info := range listing.Items {
		if wanted.Matches(info.Name) {
			x.call.Shown(info.Object)
			rows = append(rows, []any{info.Container.Name, info.Name, false, information(info)})
		}
	}
	return x.reply(extendedColumns, rows...)
}

// information is a table in Spark's words, from which dbt picks lines. It takes a comment to end at the last
// line that starts with a label, and any line that starts as a column's does for a column.
func information(info metastore.Info) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Catalog: %s\nDatabase: %s\nTable: %s\n", info.Container.Container.Name, info.Container.Name, info.Name)
	unlike := strings.NewReplacer("\n |-- ", "\n  |-- ")
	for _, detail := range details(info) {
		if detail[0] != "Name" && detail[0] != "Comment" {
			fmt.Fprintf(&text, "%s: %s\n", detail[0], unlike.Replace(detail[1].(string)))
		}
	}
	if info.Comment != "" {
		fmt.Fprintf(&text, "Comment: %s\n", unlike.Replace(info.Comment))
	}
	text.WriteString("Schema: root\n")
	for _, column := range info.Columns {
		fmt.Fprintf(&text, " |-- %s: %s (nullable = %t)\n", column.Name, column.Type, !column.NotNull)
	}
	return text.String()
}
