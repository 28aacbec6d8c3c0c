package engine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/federation"
	"tarn/internal/errs"
	"tarn/metastore"
)

func (x *execution) federate(ctx context.Context, command *syntax.Federation) error {
	name, err := x.Namespace.Qualify(command.Kind, command.Name.Parts)
	if err != nil {
		return err
	}
	switch body := (catalog.Body{Comment: command.Comment, Options: command.Options}); {
	case command.Verb == "REFRESH":
		err = x.call.RefreshForeign(command.Kind, name)
	case command.Verb == "ALTER":
		_, err = x.call.AlterConnection(ctx, name, metastore.Alteration{}, command.Options)
	case command.Kind == catalog.Connection:
		_, err = x.call.CreateConnection(name, command.Type, body)
	default:
		_, err = x.call.CreateForeignCatalog(name, command.Connection, body)
	}
	return ignoreIf(command.IfNotExists, err, errs.Exists)
}

// foreignSource is the source of one scan of a table in another database.
type foreignSource struct {
	*federation.Query
	// used is nil if the query's columns are the table's.
	used    []bool
	rows    metastore.Rows
	private bool
}

// Pushed is what EXPLAIN shows of the scan.
func (s *foreignSource) Pushed() string { return s.SQL(!s.private) }

// pushDown gives each scan of a table in another database a table of its own, which asks for only what the scan needs.
func pushDown(plan analyze.Plan) error {
	takeFirstRows(plan)
	for _, demand := range analyze.Demands(plan, func(table *analyze.Table) bool { return foreignRows(table).Relation != nil }) {
		table, rows := *demand.Scan.Table, foreignRows(demand.Scan.Table)
		query, err := rows.Relation.Plan(demand)
		if err != nil {
			return err
		}
		if query == nil {
			continue
		}
		source := &foreignSource{Query: query, rows: rows, private: demand.Private}
		if table.Source = source; query.Summarizes {
			table.Columns = query.Columns
			demand.Summary.Delegate(&table)
		} else {
			source.used, demand.Scan.Table = demand.Used, &table
		}
	}
	return nil
}

// foreignRows also has those of a scan that was pushed down before, as part of another plan: this one may need more of them.
func foreignRows(table *analyze.Table) metastore.Rows {
	switch source := table.Source.(type) {
	case *fileSource:
		return source.Rows
	case *foreignSource:
		if !source.Summarizes {
			return source.rows
		}
	}
	rows, _ := table.Source.(metastore.Rows)
	return rows
}

func (c *compiler) foreign(table *analyze.Table, source *foreignSource) string {
	// The turns of a source that hangs then come out of its own share, and leave its readers' other queries theirs.
	connections := append(strings.Fields(c.Share), source.rows.Scope)
	c.Share = strings.Join(slices.Compact(slices.Sorted(slices.Values(connections))), " ")
	input := c.input(source.Columns, source.Batches)
	if source.used == nil {
		return input
	}
	return "(" + selectUsed(table.Columns, source.used, 0) + " FROM " + input + ")"
}

// foreignDetails are what DESCRIBE adds for a connection or a foreign catalog.
func foreignDetails(info metastore.Info) (details [][]any) {
	switch {
	case info.Kind == catalog.Connection:
		details = [][]any{{"Type", info.Format}}
	case info.Connection != "":
		details = [][]any{{"Type", "FOREIGN"}, {"Connection", info.ConnectionName}}
	default:
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(info.Options)) {
		details = append(details, []any{"Option " + key, info.Options[key]})
	}
	return details
}
