package metastore

import (
	"math"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// reshape gives a table, which is the caller's own copy, other columns. Same-named ones keep their masks and tags.
func (v *view) reshape(table *catalog.Object, before, after []datatype.Field) error {
	had := table.Protections(before)
	for _, protection := range had {
		for _, input := range protection.Inputs() {
			returns := datatype.FieldIndex(before, input.Column) < 0 && datatype.FieldIndex(after, input.Column) >= 0
			if returns && !v.subject.Manages(protection.Holder) {
				return errs.Deniedf("The table is closed because its %s lacks the column %s. Only a manager of %s may give it one.",
					protection.Role(), input, protection.Holder.SQL())
			}
		}
	}
	table.ColumnTags, table.Keys = keptColumnTags(table.ColumnTags, after), catalog.KeptKeys(table.Keys, after, nil)
	table.Bindings = slices.DeleteFunc(slices.Clone(table.Bindings), func(b catalog.Binding) bool {
		return !b.IsFilter() && datatype.FieldIndex(after, b.Column) < 0
	})
	has := table.Protections(after)
	for _, lost := range shed(had, has) {
		seal := catalog.Seal{Column: lost.Column, Before: table.Version + 1, Keeper: lost.Holder.ID}
		if table.External { // only its log knows its version
			seal.Before = math.MaxInt64
		}
		table.Seals = append(slices.Clip(table.Seals), seal)
	}
	return v.requireMayShed(had, has)
}

// requireRestorable refuses a sealed version even to managers, since it would come back open to every reader.
func requireRestorable(table *catalog.Object, version int64) error {
	for _, seal := range table.Seals {
		if version < seal.Before {
			return errs.Deniedf("Version %d is from before the table lost its %s, and would come back without it. A manager allows that by dropping it.",
				version, catalog.Binding{Column: seal.Column}.Role())
		}
	}
	return nil
}

func shed(before, after []catalog.Protection) []catalog.Protection {
	return slices.DeleteFunc(slices.Clone(before), func(had catalog.Protection) bool {
		return slices.ContainsFunc(after, func(has catalog.Protection) bool {
			return has.Policy == had.Policy && has.Column == had.Column && slices.Equal(has.Arguments, had.Arguments)
		})
	})
}

// requireMayShed refuses to lose a filter or mask unless the caller manages what it was set on.
func (v *view) requireMayShed(before, after []catalog.Protection) error {
	for _, had := range shed(before, after) {
		if !v.subject.Manages(had.Holder) {
			return errs.Deniedf("This would take away the table's %s, which only a manager of %s may do.", had.Role(), had.Holder.SQL())
		}
	}
	return nil
}

// requireMayRelease refuses to drop an external table from under a policy that binds the caller, unless they
// manage that policy. The files would stay, for them to read by path or to register again.
func (v *view) requireMayRelease(object *catalog.Object) error {
	for _, inner := range v.snapshot.Contents(object) {
		if err := v.requireMayRelease(inner); err != nil {
			return err
		}
	}
	if !object.External {
		return nil
	}
	return v.requireMayShed(v.subject.Protections(object, catalog.AnyColumn), nil)
}

// requireUnusedByPolicy refuses to drop or rename a column that a filter or mask reads, whomever it binds.
func requireUnusedByPolicy(table *catalog.Object, columns []datatype.Field, column string) error {
	for _, protection := range table.Protections(columns) {
		if protection.Reads(column) {
			return errs.Invalidf("COLUMN_USED_BY_POLICY", "The table's %s uses the column %s, so it cannot be dropped, renamed or given another type.",
				protection.Role(), datatype.QuoteName(column))
		}
	}
	return nil
}
