package metastore

import (
	"context"

	"tarn/authz"
	"tarn/catalog"
	"tarn/catalog/datatype"
)

// Readable is a table or a view that the caller may read.
type Readable struct {
	// Permit is a table's, and View a view's.
	Permit  authz.ReadPermit
	View    *Definition
	Columns []datatype.Field
	// Made, if set, holds the rows of a view that has no query.
	Made *Rows
}

// ReadTable authorizes and audits reading the rows of a table or view.
func (c *Call) ReadTable(ctx context.Context, name catalog.Name) (Readable, error) {
	return read(c, c.useAction(catalog.Table, name, "READ"), func() (readable Readable, _ error) {
		table, err := c.find(catalog.Table, name)
		if err != nil {
			return readable, err
		}
		if table.Kind == catalog.View && !table.Builtin {
			if readable.View, err = c.use(ctx, table); err == nil && readable.View.Query.Metrics.Table != "" {
				readable.Columns, readable.Made, err = c.metricRows(ctx, table, readable.View.Query.Metrics)
			}
			return readable, err
		}
		if readable.Permit, err = c.subject.Read(table); err != nil {
			return readable, err
		}
		c.permits = append(c.permits, readable.Permit.Claim)
		body, err := c.m.body(ctx, table)
		if err == nil {
			readable.Columns = body.Columns
		}
		return readable, err
	})
}

// ReadFunction authorizes and audits calling a function.
func (c *Call) ReadFunction(ctx context.Context, name catalog.Name) (*Definition, error) {
	return read(c, c.useAction(catalog.Function, name, "EXECUTE"), func() (*Definition, error) {
		function, err := c.find(catalog.Function, name)
		if err != nil {
			return nil, err
		}
		return c.use(ctx, function)
	})
}

// useAction also names the view or function through which the caller came, if any.
func (c *Call) useAction(kind catalog.Kind, name catalog.Name, operation string) action {
	attempted := objectAction("get", kind, name, "operation", operation)
	if depth := len(c.entered); depth > 0 {
		attempted.params = append(attempted.params, "through", c.entered[depth-1].FullName().String())
	}
	return attempted
}

func (c *Call) use(ctx context.Context, object *catalog.Object) (*Definition, error) {
	permit, claim, err := c.subject.Use(object)
	if err != nil {
		return nil, err
	}
	c.permits = append(c.permits, claim)
	return c.Define(ctx, permit)
}
