package engine

import (
	"context"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
	"tarn/metastore"
)

func (x *execution) context() catalog.Context {
	return catalog.Context{Catalog: x.Namespace.Catalog, Schema: x.Namespace.Schema, TimeZone: x.TimeZone}
}

// bodyEnvironment leaves out what will be gone by the time that a body is used.
func (x *execution) bodyEnvironment(ctx context.Context, temporary bool) *analyze.Environment {
	env := x.environment(ctx)
	if env.Parameters = nil; temporary {
		return env
	}
	for name, view := range env.Temporary {
		view.Enter = func(func() error) error {
			return errs.Invalidf("INVALID_TEMP_OBJ_REFERENCE", "A lasting view or function cannot use the temporary view %s.", datatype.QuoteName(name))
		}
	}
	return env
}

func (x *execution) createView(ctx context.Context, create *syntax.CreateView) error {
	_, isTemporary := x.temporaryView(create.Name)
	if create.Temporary || create.Alter && isTemporary {
		return x.createTemporaryView(ctx, create)
	}
	name, err := x.Namespace.Qualify(create.Kind, create.Name.Parts)
	if err != nil {
		return err
	}
	how := metastore.Refuse
	if create.Alter {
		how = metastore.InPlace
	} else if create.OrReplace {
		how = metastore.Recreate
	}
	_, err = x.call.CreateDefinition(ctx, catalog.View, name, how, func(present *catalog.Body) (*catalog.Body, error) {
		body, sources, err := x.viewBody(create, x.bodyEnvironment(ctx, false))
		x.call.TraceDefinition(catalog.View, name, sources)
		if err == nil && present != nil {
			body.Comment, body.Properties = present.Comment, present.Properties
		}
		return body, err
	})
	return ignoreIf(create.IfNotExists, err, errs.Exists)
}

func (x *execution) viewBody(create *syntax.CreateView, env *analyze.Environment) (*catalog.Body, []*analyze.Source, error) {
	plan, err := analyze.Query(syntax.Source(x.SQL), create.Query, env)
	if err != nil {
		return nil, nil, err
	}
	body := &catalog.Body{Comment: create.Comment, Properties: create.Properties, Query: catalog.Query{SQL: create.SQL, Context: x.context()}}
	if body.Columns, body.Query.Outputs, err = analyze.ViewColumns(plan, create.Columns); err != nil {
		return nil, nil, err
	}
	return body, analyze.Flow(plan, body.Columns), body.Check()
}

func (x *execution) createFunction(ctx context.Context, create *syntax.CreateFunction) error {
	name, err := x.nameOf(create.Securable)
	if err != nil {
		return err
	}
	define := func(*catalog.Body) (*catalog.Body, error) {
		body := &catalog.Body{Comment: create.Comment, Routine: create.Routine}
		body.Routine.Context = x.context()
		sources, err := analyze.Routine(name, body, x.bodyEnvironment(ctx, false))
		x.call.TraceDefinition(catalog.Function, name, sources)
		return body, err
	}
	how := metastore.Refuse
	if create.OrReplace {
		how = metastore.InPlace
	}
	_, err = x.call.CreateDefinition(ctx, catalog.Function, name, how, define)
	return ignoreIf(create.IfNotExists, err, errs.Exists)
}
