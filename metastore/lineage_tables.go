package metastore

import (
	"context"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/lineage"
)

var tableLineageTable = systemTable{
	body: catalog.Body{Comment: "What each statement and job read and wrote.", Columns: lineageColumns()},
	rows: lineageRows(func(row []any, _ lineage.Source, _ bool, add func(...any) error) error { return add(row...) }),
}

var columnLineageTable = systemTable{
	body: catalog.Body{
		Comment: "Which columns each statement and job read, and which they went to.",
		Columns: append(lineageColumns(), datatype.FieldsOf(datatype.String, "source_column_name", "target_column_name")...),
	},
	rows: lineageRows(func(row []any, source lineage.Source, written bool, add func(...any) error) error {
		for i, link := range source.Links {
			var err error
			if written && link.To != "" {
				err = add(append(row, link.From, link.To)...)
			} else if !written && (i == 0 || source.Links[i-1].From != link.From) {
				err = add(append(row, link.From, nil)...)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}),
}

func lineageColumns() []datatype.Field {
	columns := slices.Concat(datatype.FieldsOf(datatype.Timestamp, "event_time"), datatype.FieldsOf(datatype.Date, "event_date"),
		datatype.FieldsOf(datatype.String, "event_id", "created_by", "statement_id", "entity_type", "entity_id", "entity_run_id"))
	for _, end := range []string{"source_", "target_"} {
		columns = append(columns, datatype.FieldsOf(datatype.String,
			end+"table_full_name", end+"table_catalog", end+"table_schema", end+"table_name", end+"path", end+"type")...)
	}
	return columns
}

// lineageRows calls each for every source of every event, with the values of [lineageColumns].
func lineageRows(
	each func(row []any, source lineage.Source, written bool, add func(...any) error) error,
) func(context.Context, *Call, *catalog.Object, func(...any) error) error {
	return func(ctx context.Context, c *Call, _ *catalog.Object, add func(...any) error) error {
		return c.m.lineage().Events(ctx, func(event *lineage.Event) error {
			head := []any{event.At, event.At, event.ID, event.By, datatype.NullIfEmpty(event.Statement), nil, nil, nil}
			if event.Job != "" {
				head = append(head[:4], nil, "JOB", event.Job, datatype.NullIfEmpty(event.Statement))
			}
			event.Sources = slices.DeleteFunc(event.Sources, func(source lineage.Source) bool {
				return source.Type == string(catalog.Function) && source.Links == nil // it gives no data
			})
			if len(event.Sources) == 0 {
				event.Sources = []lineage.Source{{}}
			}
			for _, source := range event.Sources {
				if err := each(slices.Concat(head, lineageEnd(&source.Node), lineageEnd(event.Target)), source, event.Target != nil, add); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

func lineageEnd(node *lineage.Node) []any {
	switch {
	case node == nil:
		return make([]any, 6)
	case node.Name == nil:
		return []any{nil, nil, nil, nil, datatype.NullIfEmpty(node.Path), datatype.NullIfEmpty(node.Type)}
	}
	return []any{node.Name.String(), node.Name[0], node.Name[1], node.Name[2], nil, node.Type}
}

func (m *Metastore) lineage() lineage.Store { return lineage.Store{Pool: m.config.Pool} }
