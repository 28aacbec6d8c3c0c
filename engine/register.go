package engine

import (
	"context"
	"strings"

	"tarn/catalog"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
	"tarn/metastore"
)

// Register stores a view or function that another engine has defined. What Tarn's own SQL lacks is no
// reason to refuse it, but a table that its creator may not read is.
func (e *Engine) Register(ctx context.Context, call *metastore.Call, kind catalog.Kind, name catalog.Name, body *catalog.Body) (metastore.Info, error) {
	return call.CreateDefinition(ctx, kind, name, metastore.Refuse, func(*catalog.Body) (*catalog.Body, error) {
		x := &execution{Engine: e, call: call}
		x.Namespace = within(name)
		sources, err := x.rehearseBody(ctx, kind, name, body)
		call.TraceDefinition(kind, name, sources)
		if err == nil || strings.HasPrefix(errs.From(err).Class, "UNRESOLV") || errs.Is(err, errs.Invalid) || errs.Is(err, errs.Unsupported) {
			return body, nil
		}
		return nil, err
	})
}

func (x *execution) rehearseBody(ctx context.Context, kind catalog.Kind, name catalog.Name, body *catalog.Body) ([]*analyze.Source, error) {
	if kind == catalog.Function {
		return analyze.Routine(name, &catalog.Body{Routine: body.Routine}, x.environment(ctx))
	}
	if context := body.Query.Context; context.Catalog != "" {
		x.Namespace = analyze.Namespace{Catalog: context.Catalog, Schema: context.Schema}
	}
	source := syntax.Source(body.Query.SQL)
	query, err := syntax.ParseQuery(source)
	if err != nil {
		return nil, err
	}
	plan, err := analyze.Query(source, query, x.environment(ctx))
	if err != nil {
		return nil, err
	}
	columns, outputs, err := analyze.ViewColumns(plan, body.Columns)
	if err != nil {
		return nil, err
	}
	body.Query.Outputs = outputs
	return analyze.Flow(plan, columns), nil
}
