package engine

import (
	"context"
	"fmt"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
)

func (x *execution) dispatch(ctx context.Context, parsed syntax.Statement) error {
	switch s := parsed.(type) {
	case *syntax.Query:
		return x.query(ctx, s)
	case *syntax.Explain:
		return x.explain(ctx, s)
	case *syntax.CacheSelect:
		return x.cacheSelect(ctx, s)
	case *syntax.Set:
		return x.set(s)
	case syntax.DatasetCommand:
		return x.datasets(ctx, x.call, x.Statement, s)
	case syntax.TableCommand:
		return x.tableCommand(ctx, s)
	case syntax.SharingCommand:
		return x.sharingCommand(ctx, s)
	case *syntax.Insert:
		return x.insert(ctx, s)
	case *syntax.Create:
		return x.create(ctx, s)
	case *syntax.CreateView:
		return x.createView(ctx, s)
	case *syntax.CreateFunction:
		return x.createFunction(ctx, s)
	case *syntax.Attach:
		return x.attach(s)
	case *syntax.CreatePolicy:
		return x.createPolicy(s)
	case *syntax.DropPolicy:
		return x.dropPolicy(s)
	case *syntax.ShowPolicies:
		return x.showPolicies(s)
	case *syntax.DescribePolicy:
		return x.describePolicy(s)
	case *syntax.Federation:
		return x.federate(ctx, s)
	case *syntax.Drop:
		return x.drop(s)
	case *syntax.Alter:
		return x.alter(ctx, s)
	case *syntax.Undrop:
		return x.undrop(s)
	case *syntax.List:
		return x.list(ctx, s)
	case *syntax.ShowColumns:
		return x.showColumns(ctx, s)
	case *syntax.ShowProperties:
		return x.showProperties(ctx, s)
	case *syntax.Grant:
		return x.grant(s)
	case *syntax.Use:
		return x.use(ctx, s)
	case *syntax.Show:
		return x.show(ctx, s)
	case *syntax.ShowGrants:
		return x.showGrants(s)
	case *syntax.ShowAcross:
		return x.showAcross(ctx, s)
	case *syntax.ShowExtended:
		return x.showExtended(ctx, s)
	case *syntax.ShowCreate:
		return x.showCreate(ctx, s)
	case *syntax.DescribeQuery:
		return x.describeQuery(ctx, s.Query)
	case *syntax.Describe:
		return x.describe(ctx, s)
	}
	return fmt.Errorf("no command for %T", parsed)
}

func (x *execution) reply(columns []datatype.Field, rows ...[]any) error {
	return Reply(x.sink, columns, rows)
}

// Reply sends rows that a command has made itself. See [datatype.RowWriter.Add] for the values.
func Reply(sink Sink, columns []datatype.Field, rows [][]any) error {
	if err := sink.Begin(columns); err != nil {
		return err
	}
	writer := datatype.NewRowWriter(columns, sink.Write)
	for _, row := range rows {
		if err := writer.Add(row...); err != nil {
			return err
		}
	}
	return writer.Flush()
}
