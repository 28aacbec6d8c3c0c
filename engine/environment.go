package engine

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog"
	"tarn/dialect/analyze"
	"tarn/internal/errs"
	"tarn/metastore"
)

// environment opens everything through the metastore, so a plan can hold only what the caller may read.
func (x *execution) environment(ctx context.Context) *analyze.Environment {
	return &analyze.Environment{
		Namespace: x.Namespace, Zone: x.Zone(), Parameters: x.Parameters, Temporary: x.temporaryViews(),
		Identity: x.call.Identity, RecipientProperty: x.call.RecipientProperty, Now: time.Now(), Canceled: ctx.Err,
		OpenTable: func(name catalog.Name) (*analyze.Table, error) { return x.openTable(ctx, name) },
		OpenFunction: func(name catalog.Name) (*analyze.Stored, error) {
			function, err := x.call.ReadFunction(ctx, name)
			if err != nil {
				return nil, err
			}
			return stored(function), nil
		},
		OpenFiles: func(path string, options map[string]string) (*analyze.Table, error) {
			return x.openFiles(ctx, path, options)
		},
		OpenPast: func(table *analyze.Table, past catalog.Past) (*analyze.Table, error) {
			return x.openPast(ctx, table, past)
		},
		OpenKafka:    func(options map[string]string) (*analyze.Table, error) { return x.readKafka(ctx, options) },
		OpenStream:   x.streamOpener(ctx),
		OpenEventLog: x.openEventLog,
		Evaluate:     func(plan analyze.Plan) ([]any, error) { return x.evaluate(ctx, plan) },
	}
}

func (x *execution) openTable(ctx context.Context, name catalog.Name) (*analyze.Table, error) {
	readable, err := x.call.ReadTable(ctx, name)
	if err != nil {
		return nil, err
	}
	if readable.Made != nil {
		return x.relation(name, readable.Columns, *readable.Made), nil
	}
	if readable.View != nil {
		return &analyze.Table{Name: name, View: stored(readable.View)}, nil
	}
	rows, err := x.call.Scan(ctx, readable.Permit)
	if err != nil {
		if readable.Permit.RequireUnprotected("") != nil {
			err = withoutAnyPath(err)
		}
		return nil, err
	}
	table := x.relation(name, readable.Columns, rows)
	if len(table.Columns) == 0 {
		return nil, errs.Invalidf("DELTA_READ_TABLE_WITHOUT_COLUMNS", "The table %s has no columns yet. COPY INTO with mergeSchema, or tarn load, gives it some.", name.SQL())
	}
	x.allowHot(ctx, table)
	enforced, err := readable.Permit.Enforced(table.Columns)
	for _, protection := range enforced {
		function, err := x.call.Define(ctx, protection.Permit)
		if err != nil {
			return nil, err
		}
		table.Protections = append(table.Protections, analyze.Protection{Binding: protection.Binding, Function: stored(function)})
	}
	return table, err
}

func stored(definition *metastore.Definition) *analyze.Stored {
	return &analyze.Stored{
		Name: definition.Object().FullName(), Body: definition.Body, Private: definition.Private(),
		Enter: func(work func() error) error { return definition.Explain(definition.Enter(work)) },
	}
}

// evaluate runs a plan of one column, of text or whole numbers.
func (x *execution) evaluate(ctx context.Context, plan analyze.Plan) (values []any, _ error) {
	query, err := compile(plan)
	if err != nil {
		return nil, err
	}
	_, err = x.run(ctx, query, func(batch arrow.RecordBatch) (err error) {
		column := batch.Column(0)
		for row := 0; err == nil && row < column.Len(); row++ {
			var value any
			if column.IsValid(row) {
				if value = strings.Clone(column.ValueStr(row)); plan.Columns()[0].DataType.IsIntegral() {
					value, err = strconv.ParseInt(column.ValueStr(row), 10, 64)
				}
			}
			values = append(values, value)
		}
		return err
	})
	return values, err
}
