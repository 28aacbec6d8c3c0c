package engine

import (
	"context"

	"tarn/dialect/analyze"
	"tarn/metastore"
)

// givesNoRows reports whether a compiled plan is known to give none, which spares a trip to the worker. Tools send many such
// queries: they learn columns with LIMIT 0, and ask information_schema for the keys, masks and tags of tables that have none.
func givesNoRows(ctx context.Context, plan analyze.Plan) bool {
	switch plan := plan.(type) {
	case *analyze.Scan:
		rows, _ := plan.Table.Source.(metastore.Rows)
		return rows.KnownEmpty != nil && rows.KnownEmpty(ctx)
	case *analyze.Limit:
		return plan.Count == 0 || givesNoRows(ctx, plan.Plan)
	case *analyze.Join:
		return plan.Kind == "INNER" && (givesNoRows(ctx, plan.Left) || givesNoRows(ctx, plan.Right))
	case *analyze.Filter:
		return givesNoRows(ctx, plan.Plan)
	case *analyze.Sort:
		return givesNoRows(ctx, plan.Plan)
	case *analyze.With:
		return givesNoRows(ctx, plan.Plan)
	case *analyze.Project:
		return givesNoRows(ctx, plan.Input)
	}
	return false
}
