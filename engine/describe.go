package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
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
	properties := map[string]string{}
	maps.Copy(properties, info.Properties)
	if columns := clusteringOf(info); columns != nil { // as Delta spells it, for dbt
		paths, _ := json.Marshal(slices.Collect(slices.Chunk(columns, 1))) // strings always encode
		properties["clusteringColumns"] = string(paths)
	}
	var rows [][]any
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if show.Key == "" || show.Key == key {
			rows = append(rows, []any{key, properties[key]})
		}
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
	switch {
	case info.Kind.Namespace() != catalog.Table:
		return x.replyDetails(details(info))
	case describe.JSON:
		return x.describeAsJSON(info)
	case describe.Column != "":
		return x.describeColumn(info.Columns, describe.Column)
	}
	rows := columnRows(info.Columns...)
	if len(info.PartitionBy) > 0 {
		rows = append(rows, []any{"# Partition Information", "", ""}, []any{"# col_name", "data_type", "comment"})
		for _, name := range info.PartitionBy {
			if i := datatype.FieldIndex(info.Columns, name); i >= 0 {
				rows = append(rows, rows[i])
			} else {
				rows = append(rows, []any{name, "", ""})
			}
		}
	}
	if describe.Extended {
		rows = append(rows, []any{"", "", ""}, []any{"# Detailed Table Information", "", ""})
		for _, detail := range details(info) {
			rows = append(rows, append(detail, ""))
		}
		for i, key := range x.keysOf(info) {
			if i == 0 {
				rows = append(rows, []any{"", "", ""}, []any{"# Constraints", "", ""})
			}
			rows = append(rows, []any{key.Name, key.String(), ""})
		}
	}
	return x.reply(describedColumns, rows...)
}

var describedColumns = datatype.FieldsOf(datatype.String, "col_name", "data_type", "comment")

func columnRows(columns ...datatype.Field) (rows [][]any) {
	for _, column := range columns {
		rows = append(rows, []any{column.Name, column.Type.String(), datatype.NullIfEmpty(column.Comment)})
	}
	return rows
}

func (x *execution) describeColumn(columns []datatype.Field, name string) error {
	at := datatype.FieldIndex(columns, name)
	if at < 0 {
		return errs.Invalidf("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "There is no column %s.", datatype.QuoteName(name))
	}
	var rows [][]any
	for i, value := range columnRows(columns[at])[0] {
		rows = append(rows, []any{describedColumns[i].Name, value})
	}
	return x.replyDetails(rows)
}

// describeQuery needs the rights that running the query would.
func (x *execution) describeQuery(ctx context.Context, query *syntax.Query) error {
	plan, err := analyze.Query(syntax.Source(x.SQL), query, x.environment(ctx))
	if err != nil {
		return err
	}
	return x.reply(describedColumns, columnRows(analyze.Fields(plan)...)...)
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
	if info.Dataset.IsStandalone() {
		all = append(all, []any{"Refresh Schedule", info.Dataset.Schedule.String()})
	} else if info.Dataset != nil {
		all = append(all, []any{"Pipeline", string(info.Dataset.Pipeline)})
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
