package engine

import (
	"context"
	"slices"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/metastore"
)

// redefine commits a definition and no rows.
func (x *execution) redefine(ctx context.Context, write *metastore.TableWrite, definition format.Definition, change format.Change) error {
	if err := x.define(ctx, write, definition); err != nil {
		return write.Fail(err)
	}
	_, err := write.Apply(ctx, change)
	return err
}

// define refuses rules that no row could be written under.
func (x *execution) define(ctx context.Context, write *metastore.TableWrite, definition format.Definition) (err error) {
	before := write.Layout
	for name, condition := range definition.Rules.Checks {
		if condition, err = syntax.Respell(condition, definition.Columns); err != nil {
			return err
		}
		definition.Rules = definition.Rules.WithCheck(name, condition)
	}
	for name, rule := range definition.Rules.Columns {
		if rule.Generated, err = syntax.Respell(rule.Generated, definition.Columns); err != nil {
			return err
		}
		definition.Rules = definition.Rules.WithColumn(name, rule)
	}
	if err := write.Define(definition); err != nil {
		return err
	}
	if err := analyze.CheckRules(*targetOf(write), x.environment(ctx)); err != nil {
		return err
	}
	if err := analyze.CheckGenerated(targetOf(write), x.environment(ctx)); err != nil {
		return err
	}
	for _, column := range write.Layout.Fields() {
		value := write.Layout.Rules.Of(column.Name).Default
		if value == "" || before != nil && before.Rules.Of(column.Name).Default == value {
			continue
		}
		if err := x.tryDefault(ctx, targetOf(write), column); err != nil {
			failure := errs.From(err)
			return errs.New(failure.Code, failure.Class, "In the default of %s: %s", datatype.QuoteName(column.Name), failure.Message).Because(err)
		}
	}
	return nil
}

func (x *execution) tryDefault(ctx context.Context, target *analyze.Target, column datatype.Field) error {
	plan, err := analyze.Default(target, column, x.environment(ctx))
	if err != nil {
		return err
	}
	query, err := compile(plan)
	if err == nil {
		err = x.exec(ctx, query)
	}
	return err
}

// requireUnread refuses a column that a constraint or generated column reads, since those could come to give other results.
func (x *execution) requireUnread(ctx context.Context, target *analyze.Target, name string) error {
	i := datatype.FieldIndex(target.Columns, name)
	others := analyze.Target{Columns: slices.Delete(slices.Clone(target.Columns), i, i+1), Rules: target.Rules}
	if analyze.CheckRules(others, x.environment(ctx)) != nil {
		return errs.Invalidf("DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE",
			"A constraint or a generated column uses the column %s, so its type cannot be changed.", datatype.QuoteName(name))
	}
	return nil
}
