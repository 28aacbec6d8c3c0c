package engine

import (
	"context"

	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/metastore"
)

func (x *execution) tableCommand(ctx context.Context, command syntax.TableCommand) error {
	switch command := command.(type) {
	case *syntax.History:
		return x.history(ctx, command)
	case *syntax.Detail:
		return x.detail(ctx, command)
	}
	name, err := x.tableName(command.Subject())
	if err != nil {
		return err
	}
	if done, err := x.alterKeys(name, command); done {
		return err
	}
	switch command := command.(type) { // these retry each of their commits
	case *syntax.Optimize:
		return x.optimize(ctx, name, command)
	case *syntax.InsertPartition:
		return x.insertPartition(ctx, name, command)
	}
	return x.call.Retrying(ctx, name, func() error {
		switch command := command.(type) {
		case *syntax.Modify:
			return x.modify(ctx, name, command)
		case *syntax.CopyInto:
			return x.copyInto(ctx, name, command)
		case *syntax.Convert:
			if _, byPath := analyze.PathOf(command.Table); byPath {
				return errs.Unsupportedf("CONVERT TO DELTA on a path that is not registered as a table")
			}
			return x.call.ConvertToDelta(ctx, name)
		case *syntax.Checkpoint:
			return x.checkpoint(ctx, name)
		case *syntax.AlterPartitions:
			return x.alterPartitions(ctx, name, command)
		case *syntax.Vacuum:
			return x.vacuum(ctx, name, command)
		case *syntax.ClusterBy:
			return x.clusterBy(ctx, name, command)
		case *syntax.Restore:
			return x.restore(ctx, name, command)
		case *syntax.Clone:
			return ignoreIf(command.IfNotExists, x.clone(ctx, name, command), errs.Exists)
		case *syntax.Truncate:
			write, err := x.call.Write(ctx, name, metastore.Operation{Name: "TRUNCATE", Unprotected: "TRUNCATE", RemoveAll: true})
			if err == nil {
				err = x.flowInto(ctx, write)
			}
			if err == nil {
				_, err = write.Apply(ctx, format.Change{})
			}
			return err
		}
		return x.alterColumns(ctx, name, command)
	})
}
