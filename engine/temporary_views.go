package engine

import (
	"context"
	"maps"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
	"tarn/metastore"
)

// maxTemporaryViews bounds a session, which every one of its statements loads.
const maxTemporaryViews = 100

func (x *execution) temporaryView(name *syntax.Name) (catalog.TemporaryView, bool) {
	if name == nil || len(name.Parts) > 1 {
		return catalog.TemporaryView{}, false
	}
	view, found := x.Views[catalog.Fold(name.Parts[0])]
	return view, found
}

func (x *execution) createTemporaryView(ctx context.Context, create *syntax.CreateView) error {
	name := catalog.Fold(create.Name.Parts[0])
	switch _, exists := x.temporaryView(create.Name); {
	case len(create.Name.Parts) > 1:
		return errs.Invalidf("TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", "A temporary view's name has one part.")
	case exists && !create.OrReplace && !create.Alter:
		return ignoreIf(create.IfNotExists, errs.New(errs.Exists, "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS",
			"The temporary view %s already exists.", datatype.QuoteName(name)), errs.Exists)
	case !exists && len(x.Views) == maxTemporaryViews:
		return errs.Limitf("A session may have at most %d temporary views.", maxTemporaryViews)
	}
	if err := catalog.View.CheckName(name); err != nil {
		return err
	}
	env := x.bodyEnvironment(ctx, true)
	if replaced := env.Temporary[name]; replaced != nil {
		replaced.Enter = func(func() error) error {
			return errs.Invalidf("RECURSIVE_VIEW", "The temporary view %s would use itself.", datatype.QuoteName(name))
		}
	}
	body, _, err := x.viewBody(create, env)
	if err != nil {
		return err
	}
	views := map[string]catalog.TemporaryView{}
	maps.Copy(views, x.Views)
	views[name], x.Views = catalog.TemporaryView{Query: body.Query, Columns: body.Columns}, views
	return nil
}

func (x *execution) dropTemporaryView(name string) {
	x.Views = maps.Clone(x.Views)
	delete(x.Views, catalog.Fold(name))
}

// temporaryViews run with the rights of their user, who alone can see them.
func (x *execution) temporaryViews() map[string]*analyze.Stored {
	views, expansions := map[string]*analyze.Stored{}, 0
	for name, view := range x.Views {
		entered := false
		views[name] = &analyze.Stored{
			Name: catalog.Name{name}, Body: &catalog.Body{Query: view.Query, Columns: view.Columns},
			Enter: func(work func() error) error {
				if expansions++; entered || expansions > metastore.MaxExpansions {
					return errs.Invalidf("RECURSIVE_VIEW", "The temporary view %s uses itself, or is used too often.", datatype.QuoteName(name))
				}
				entered = true
				defer func() { entered = false }()
				return work()
			},
		}
	}
	return views
}
