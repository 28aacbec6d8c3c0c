package pipeline

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/internal/errs"
)

// declaration is what a table is to be.
type declaration struct {
	format.Definition
	query       catalog.Query
	attachments []syntax.Attachment
	// shape is all that cannot change unless the table starts afresh.
	shape []any
}

// declaration takes the columns that rows have, unless the statement lists its own. How tells the ways apart in which rows are kept.
func (d *dataset) declaration(rows []datatype.Field, how any) declaration {
	create := d.Definition
	definition := format.Definition{
		Format: cmp.Or(create.Format, format.Delta), Columns: d.columnsFor(rows), PartitionBy: create.PartitionBy, Comment: create.Comment,
		Properties: create.Properties, Rules: create.Rules,
	}
	if create.ClusterBy != nil {
		definition.Properties = format.WithClustering(create.Properties, create.ClusterBy)
	}
	namespace := d.session.Namespace
	query := catalog.Query{
		Statement: strings.TrimSpace(string(d.source)), Context: catalog.Context{Catalog: namespace.Catalog, Schema: namespace.Schema, TimeZone: d.session.TimeZone},
	}
	if d.Flow != nil {
		query.SQL = d.Flow.SQL
	}
	return declaration{definition, query, create.Attachments, []any{how, definition.Format, create.PartitionBy, create.Rules}}
}

func (d *dataset) listsTypes() bool { return d.Definition.Columns != nil && !d.Untyped }

func (d *dataset) columnsFor(rows []datatype.Field) []datatype.Field {
	if d.listsTypes() {
		return d.Definition.Columns
	}
	rows = slices.Clone(rows)
	for _, listed := range d.Definition.Columns {
		if i := datatype.FieldIndex(rows, listed.Name); i >= 0 {
			rows[i].Comment = listed.Comment
		}
	}
	return rows
}

func digest(parts ...any) string {
	encoded, _ := json.Marshal(parts) // plain data always encodes
	return fmt.Sprintf("%.12x", sha256.Sum256(encoded))
}

func (d *dataset) errNeedsFullRefresh(reason string, args ...any) error {
	return errs.Invalidf("FULL_REFRESH_NEEDED", "%s cannot keep its rows, because %s. Undo that, or run a full refresh of it.", d.name.SQL(), fmt.Sprintf(reason, args...))
}

// define has the write give its table a declaration, if it has another. Whole is set if the write replaces all rows.
func (b *batch) define(want declaration, whole bool) (changed bool, _ error) {
	d, marks := b.flow.target, b.marks()
	shape, declared := digest(want.shape...), digest(want.query)
	if whole {
		declared = digest(want.query, want.Columns)
	}
	switch {
	case want.Format != format.Delta && want.Format != format.Iceberg:
		return false, errs.Unsupportedf("A %s in the format %s", d.Type.Lower(), want.Format)
	case b.afresh:
	case marks[shapeMark] != shape && d.Type == catalog.StreamingTable:
		return false, d.errNeedsFullRefresh("its partitions, its rules for columns, or the way in which its flows write it have changed")
	case whole && marks[declaredMark] == declared:
		return false, nil
	case whole:
		b.write.Replace()
	default:
		present := b.write.Definition()
		columns, misfit := analyze.Evolved(present.Columns, want.Columns)
		if misfit != "" {
			return false, d.errNeedsFullRefresh("its column %s is %s, and the new rows have %s", datatype.QuoteName(misfit),
				typeOf(present.Columns, misfit), typeOf(want.Columns, misfit))
		}
		if marks[declaredMark] == declared && reflect.DeepEqual(columns, present.Columns) {
			return false, nil
		}
		want.Definition = amended(present, columns, want.Definition)
	}
	if len(d.flows) == 1 { // another flow might have a type for it
		want.Columns = datatype.Struct(want.Columns...).Replace(datatype.KindNull, datatype.String).Fields // no format stores VOID
	}
	marks[shapeMark], marks[declaredMark] = shape, declared
	b.write.Declare(want.query)
	return true, b.Define(b.write, want.Definition, want.attachments, d.session)
}

func typeOf(columns []datatype.Field, name string) string {
	return columns[datatype.FieldIndex(columns, name)].Type.Upper()
}

// amended is a table's definition with more columns, and with the comments and properties of a new statement.
func amended(present format.Definition, columns []datatype.Field, want format.Definition) format.Definition {
	for _, column := range want.Columns {
		i := datatype.FieldIndex(columns, column.Name)
		columns[i].Comment = cmp.Or(column.Comment, columns[i].Comment)
	}
	properties := map[string]string{}
	maps.Copy(properties, present.Properties)
	maps.Copy(properties, want.Properties)
	present.Columns, present.Properties, present.Comment = columns, properties, cmp.Or(want.Comment, present.Comment)
	return present
}
