package metastore

import (
	"context"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/bounds"
	"tarn/dialect/scalar"
	"tarn/format"
	"tarn/internal/errs"
)

// bindPartitions notes how the table stores each column that an update names. It leaves refusals to the change itself.
func (c *Call) bindPartitions(ctx context.Context, update *ShareUpdate) error {
	table := c.snapshot.Find(update.Kind, update.Name)
	if len(update.Partitions) == 0 || table == nil || !hasDeltaLog(table) || c.subject.RequireShareable(table) != nil {
		return nil //nolint:nilerr // the change refuses it, and audits that
	}
	permit, err := c.subject.Read(table)
	if err != nil {
		return err
	}
	rows, err := c.Scan(ctx, permit)
	if err != nil {
		return err
	}
	update.Partitions = slices.Clone(update.Partitions)
	for i, partition := range update.Partitions {
		update.Partitions[i] = slices.Clone(partition)
		for j, value := range partition {
			update.Partitions[i][j].Stored = storedName(rows.Table, value.Column)
		}
	}
	return nil
}

// storedName is empty if there is no such column.
func storedName(layout *format.Table, column string) string {
	if i := datatype.FieldIndex(layout.Fields(), column); i >= 0 {
		return layout.Columns[i].Stored.Name
	}
	return ""
}

// requireSameColumns closes a version in which a name no longer means the column that was shared.
func requireSameColumns(partitions []catalog.Partition, layout *format.Table) error {
	for _, value := range slices.Concat(partitions...) {
		if storedName(layout, value.Column) != value.Stored {
			return errs.Invalidf("INVALID_PARTITION_COLUMN", "The column %s has been renamed or replaced since it was shared. State the shared partitions again.",
				datatype.QuoteName(value.Column))
		}
	}
	return nil
}

// partitionFilter tells, from a file's partition values, whether it lies in one of a table's shared partitions. Columns
// are the partition columns. Without property, which gives the recipient's, it only validates.
func partitionFilter(partitions []catalog.Partition, columns []datatype.Field, property func(string) (string, error)) (func([]string) bool, error) {
	tests := make([][]func([]string) bool, len(partitions))
	for i, partition := range partitions {
		if len(partition) == 0 {
			return nil, errs.BadValuef("A shared partition names no column.")
		}
		for _, value := range partition {
			position := datatype.FieldIndex(columns, value.Column)
			if position < 0 {
				return nil, errs.Invalidf("INVALID_PARTITION_COLUMN", "%s is not a partition column of the table. To share some rows by it, share a view.",
					datatype.QuoteName(value.Column))
			}
			if value.Property != "" && value.Value != nil {
				return nil, errs.BadValuef("A partition's value and a recipient's property exclude each other.")
			}
			if value.Property != "" && property != nil {
				text, err := property(value.Property)
				if err != nil {
					return nil, err
				}
				value.Value = &text
			}
			matches, err := valueTest(value, columns[position].Type)
			if err != nil {
				return nil, err
			}
			tests[i] = append(tests[i], func(values []string) bool { return matches(values[position]) })
		}
	}
	return func(values []string) bool {
		return len(tests) == 0 || slices.ContainsFunc(tests, func(all []func([]string) bool) bool {
			return !slices.ContainsFunc(all, func(test func([]string) bool) bool { return !test(values) })
		})
	}, nil
}

// valueTest takes a value as a file has it, where empty is NULL.
func valueTest(value catalog.PartitionValue, t datatype.Type) (func(string) bool, error) {
	switch {
	case value.Value == nil:
		return func(text string) bool { return text == "" && !value.Like }, nil
	case value.Like:
		pattern, err := scalar.LikePattern(*value.Value)
		return func(text string) bool { return text != "" && pattern.MatchString(text) }, err
	}
	wanted, err := scalar.Parse(*value.Value, t)
	if err != nil {
		return nil, errs.BadValuef("The partition value for %s is no %s.", datatype.QuoteName(value.Column), t.Upper())
	}
	return func(text string) bool {
		found, err := scalar.Parse(text, t)
		return text != "" && err == nil && (text == *value.Value || t.Kind != datatype.KindBinary && bounds.Compare(found, wanted) == 0)
	}, nil
}
