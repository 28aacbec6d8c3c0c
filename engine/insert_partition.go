package engine

import (
	"context"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

func (x *execution) insertPartition(ctx context.Context, name catalog.Name, command *syntax.InsertPartition) error {
	write, err := x.call.Insert(ctx, name, false)
	if err != nil {
		return err
	}
	definition := write.Definition()
	left := slices.Clone(definition.PartitionBy)
	for _, part := range command.Partition {
		column := part.Target.Parts[0]
		i := slices.IndexFunc(left, func(name string) bool { return catalog.Fold(name) == catalog.Fold(column) })
		if i < 0 || datatype.FieldIndex(definition.Columns, column) < 0 {
			return write.Fail(errs.Invalidf("NON_PARTITION_COLUMN", "%s is no partition column of the table, or is named twice.", datatype.QuoteName(column)))
		}
		left = slices.Delete(left, i, i+1)
	}
	return x.dispatch(ctx, command.Plain(definition.Columns))
}
