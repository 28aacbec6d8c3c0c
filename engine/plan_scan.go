package engine

import (
	"context"

	"tarn/catalog"
	"tarn/format/iceberg/planning"
	"tarn/metastore"
)

// PlanScan is [metastore.Call.PlanScan], with this engine to make any copies.
func (e *Engine) PlanScan(ctx context.Context, call *metastore.Call, name catalog.Name, request planning.Request) (metastore.ScanPlan, error) {
	return call.PlanScan(ctx, name, request, func(query planning.Query, shelf string) (metastore.Materialization, error) {
		return e.Materialize(ctx, call, Extract{Statement: Statement{SQL: query.SQL, Parameters: query.Parameters}, Columns: query.Columns, Shelf: shelf})
	})
}
