package engine

import (
	"context"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/metastore"
)

// alterPartitions changes how new rows are divided. A protected table is refused, since files would group its hidden values.
func (x *execution) alterPartitions(ctx context.Context, name catalog.Name, command *syntax.AlterPartitions) error {
	write, err := x.call.Write(ctx, name, metastore.Operation{Name: "CHANGE PARTITIONING", Alters: true, Unprotected: "Changing the partitioning"})
	if err != nil {
		return err
	}
	definition := write.Definition()
	if definition.Format != format.Iceberg {
		return write.Fail(errs.Unsupportedf("Changing the partitioning of a table that is not Iceberg"))
	}
	fields, at := slices.Clone(definition.PartitionBy), len(definition.PartitionBy)
	if command.Drop != "" {
		if at = slices.IndexFunc(fields, func(field string) bool { return strings.EqualFold(field, command.Drop) }); at < 0 {
			return write.Fail(errs.Invalidf("PARTITION_FIELD_NOT_FOUND", "The table is not partitioned by %s. DESCRIBE DETAIL says by what it is.", command.Drop))
		}
		fields = slices.Delete(fields, at, at+1)
	}
	if command.Add != "" {
		fields = slices.Insert(fields, at, command.Add)
	}
	definition.PartitionBy = fields
	return x.redefine(ctx, write, definition, format.Change{})
}
