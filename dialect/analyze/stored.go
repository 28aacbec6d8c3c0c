package analyze

import (
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// Stored is a view or SQL function that the environment has opened to the query.
type Stored struct {
	Name catalog.Name
	*catalog.Body
	// Private is set if the body may meet rows or values that the user must not see.
	Private bool
	// Enter runs work with the rights of the body's owner, and returns what the user may learn of its failure.
	Enter func(work func() error) error
}

// inside analyzes a body's text as it was meant when it was defined. Nothing of the query around it reaches in.
func (a *analyzer) inside(stored *Stored, context catalog.Context, text string, work func(*analyzer)) {
	a.spend(len(text) / termWeight)
	env := *a.Environment
	env.Parameters, env.Local, env.inherited = nil, nil, a.used
	if context.Catalog != "" {
		env.Namespace = Namespace{context.Catalog, context.Schema}
	} else {
		env.Namespace = Namespace{stored.Name[0], stored.Name[1]}
	}
	if len(stored.Name) > 1 {
		env.Temporary = nil
	}
	err := stored.Enter(func() (err error) {
		defer errs.Catch(&err)
		env.Zone = must(scalar.Zone(context.TimeZone))
		work(newAnalyzer(&env, syntax.Source(text)))
		return nil
	})
	must(0, err)
}

// view expands a view, with the columns that it had when it was defined. Streaming is as in [analyzer].
func (a *analyzer) view(view *Stored, streaming map[string]string) Plan {
	project := &Project{}
	a.inside(view, view.Query.Context, view.Query.SQL, func(a *analyzer) {
		a.streaming = streaming
		project.Input = a.query(must(syntax.ParseQuery(a.source)), nil)
		remaining := slices.Clone(project.Input.Columns())
		for i, column := range view.Columns {
			found := slices.IndexFunc(remaining, func(c *Column) bool {
				if view.Query.Outputs == nil { // another engine defined it, so positions are all that is known
					return len(view.Columns) == len(project.Input.Columns())
				}
				return strings.EqualFold(c.Name, view.Query.Outputs[i])
			})
			var value Expr
			if found >= 0 {
				value, remaining = a.cast(remaining[found], column.Type, false), slices.Delete(remaining, found, found+1)
			}
			if value == nil {
				panic(errs.Invalidf("INCOMPATIBLE_VIEW_SCHEMA_CHANGE", "Its query no longer gives the column %s as %s. Define it again.",
					quote(column.Name), column.Type.Upper()))
			}
			project.add(column.Name, value)
		}
	})
	if len(view.Name) == 1 { // a temporary view hides nothing
		return project
	}
	return view.fence(project)
}

func (s *Stored) fence(plan Plan) *Barrier {
	if s.Private {
		conceal(plan)
	}
	return &Barrier{Plan: plan, Name: s.Name}
}

// ViewColumns names the columns of a new view: as its definition lists them, or else as its query does.
func ViewColumns(plan Plan, listed []datatype.Field) (columns []datatype.Field, outputs []string, _ error) {
	if columns = Fields(plan); listed != nil && len(listed) != len(columns) {
		class := "TOO_MANY_DATA_COLUMNS"
		if len(listed) > len(columns) {
			class = "NOT_ENOUGH_DATA_COLUMNS"
		}
		return nil, nil, errs.Invalidf("CREATE_VIEW_COLUMN_ARITY_MISMATCH."+class, "The view names %d columns, but its query has %d.",
			len(listed), len(columns))
	}
	for i := range columns {
		if outputs = append(outputs, columns[i].Name); listed != nil {
			columns[i].Name, columns[i].Comment = listed[i].Name, listed[i].Comment
		}
	}
	return columns, outputs, nil
}
