package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/metastore"
)

func (x *execution) showColumns(ctx context.Context, show *syntax.ShowColumns) error {
	info, err := x.get(ctx, show.Securable)
	if err != nil {
		return err
	}
	rows := make([][]any, len(info.Columns))
	for i, column := range info.Columns {
		rows[i] = []any{column.Name}
	}
	return x.reply(datatype.FieldsOf(datatype.String, "col_name"), rows...)
}

func (x *execution) showProperties(ctx context.Context, show *syntax.ShowProperties) error {
	info, err := x.get(ctx, show.Securable)
	if err != nil {
		return err
	}
	var rows [][]any
	for _, key := range slices.Sorted(maps.Keys(info.Properties)) {
		rows = append(rows, []any{key, info.Properties[key]})
	}
	return x.reply(datatype.FieldsOf(datatype.String, "key", "value"), rows...)
}

func (x *execution) get(ctx context.Context, securable syntax.Securable) (metastore.Info, error) {
	if view, temporary := x.temporaryView(securable.Name); temporary && securable.Kind.Namespace() == catalog.Table {
		object := &catalog.Object{Securable: &catalog.Securable{Kind: catalog.View}}
		return metastore.Info{Object: object, Body: &catalog.Body{Columns: view.Columns, Query: view.Query}}, nil
	}
	name, err := x.nameOf(securable)
	if err != nil {
		return metastore.Info{}, err
	}
	info, err := x.call.Get(ctx, securable.Kind, name)
	if err == nil {
		x.call.Shown(info.Object)
	}
	return info, err
}

func (x *execution) describe(ctx context.Context, describe *syntax.Describe) error {
	info, err := x.get(ctx, describe.Securable)
	if err != nil {
		return err
	}
	if info.Kind.Namespace() != catalog.Table {
		return x.replyDetails(details(info))
	}
	var rows [][]any
	for _, column := range info.Columns {
		rows = append(rows, []any{column.Name, column.Type.String(), datatype.NullIfEmpty(column.Comment)})
	}
	if describe.Extended {
		rows = append(rows, []any{"", "", ""}, []any{"# Detailed Table Information", "", ""})
		for _, detail := range details(info) {
			rows = append(rows, append(detail, ""))
		}
	}
	return x.reply(datatype.FieldsOf(datatype.String, "col_name", "data_type", "comment"), rows...)
}

func (x *execution) replyDetails(details [][]any) error {
	return x.reply(datatype.FieldsOf(datatype.String, "info_name", "info_value"), details...)
}

func isBlank(detail []any) bool { return detail[1] == "" }

func details(info metastore.Info) [][]any {
	var properties []string
	for _, key := range slices.Sorted(maps.Keys(info.Properties)) {
		properties = append(properties, fmt.Sprintf("%s=%s", key, info.Properties[key]))
	}
	var parameters []string
	for _, parameter := range info.Routine.Parameters {
		parameters = append(parameters, datatype.QuoteName(parameter.Name)+" "+parameter.TypeText)
	}
	var kind, format, created string
	if !info.Created.At.IsZero() {
		created = info.Created.At.Format(time.RFC3339)
	}
	if info.Kind.Namespace() == catalog.Table {
		kind, format = info.Type(), strings.ToLower(info.DataFormat())
	} else if info.Kind == catalog.Volume {
		kind = info.Type()
	}
	all := [][]any{
		{"Name", info.FullName().String()},
		{"Type", kind},
		{"Provider", format},
		{"Comment", info.Comment},
		{"Owner", info.OwnerName},
		{"Created Time", created},
		{"Created By", info.Created.By},
		{"Location", info.Storage.String()},
		{"Credential", info.CredentialName},
		{"View Text", info.Query.SQL},
		{"Input", strings.Join(parameters, ", ")},
		{"Returns", info.Routine.Returns},
		{"Body", info.Routine.Definition},
		{"Properties", strings.Join(properties, ",")},
	}
	all = append(all, foreignDetails(info)...)
	for _, protection := range info.Attached {
		if protection.IsFilter() {
			all = append(all, []any{"Row Filter", protection.String()})
		} else {
			all = append(all, []any{"Column Mask", protection.String()})
		}
	}
	return slices.DeleteFunc(all, isBlank)
}
