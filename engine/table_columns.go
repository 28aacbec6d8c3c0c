package engine

import (
	"context"
	"fmt"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/metastore"
)

// columnEdit is a change of a table's definition. Its methods unwind by panicking with an *errs.Error.
type columnEdit struct {
	format.Definition
	// demand, if set, is a condition that the table's rows must already meet, and violation the error if one does not.
	demand, constraint string
	violation          error
	// retyped is a column whose type changes.
	retyped string
}

func (x *execution) alterColumns(ctx context.Context, name catalog.Name, command syntax.TableCommand) error {
	write, table, err := x.openForAlter(ctx, name, command)
	if err != nil {
		return err
	}
	edit := &columnEdit{Definition: write.Definition()}
	edit.Columns, edit.PartitionBy = slices.Clone(edit.Columns), slices.Clone(edit.PartitionBy)
	if err := edit.apply(command); err != nil {
		return write.Fail(err)
	}
	if edit.retyped != "" {
		if err := x.requireUnread(ctx, targetOf(write), edit.retyped); err != nil {
			return write.Fail(err)
		}
	}
	if edit.demand != "" {
		if err := x.requireOfRows(ctx, table, edit); err != nil {
			return write.Fail(err)
		}
	}
	return x.redefine(ctx, write, edit.Definition, format.Change{Exclusive: edit.demand != ""})
}

// openForAlter also opens the table's rows, for a command that must check them.
func (x *execution) openForAlter(ctx context.Context, name catalog.Name, command syntax.TableCommand) (*metastore.TableWrite, *analyze.Table, error) {
	operation := metastore.Operation{Name: "CHANGE COLUMN", Alters: true}
	switch command := command.(type) {
	case *syntax.AddColumns:
		masks, err := x.attachments(command.Masks)
		if err != nil {
			return nil, nil, err
		}
		operation.Name, operation.Attach = "ADD COLUMNS", masks
	case *syntax.DropColumns:
		operation.Name = "DROP COLUMNS"
	case *syntax.RenameColumn:
		operation.Name = "RENAME COLUMN"
	case *syntax.DropCheck:
		operation.Name = "DROP CONSTRAINT"
	case *syntax.AddCheck:
		operation.Name, operation.Unprotected = "ADD CONSTRAINT", "Adding a constraint"
	case *syntax.SetNotNull:
		if command.NotNull {
			operation.Unprotected = "Adding a constraint"
		}
	}
	if operation.Unprotected != "" {
		return x.openForWrite(ctx, name, operation)
	}
	write, err := x.call.Write(ctx, name, operation)
	return write, nil, err
}

func (x *execution) requireOfRows(ctx context.Context, table *analyze.Table, edit *columnEdit) error {
	plan, err := analyze.Violations(table, edit.constraint, edit.demand, x.environment(ctx))
	if err != nil {
		return err
	}
	found, err := x.evaluate(ctx, plan)
	if err == nil && len(found) > 0 {
		return edit.violation
	}
	return err
}

func (e *columnEdit) index(column string) int { return fieldIndex(e.Columns, []string{column}) }

func (e *columnEdit) partition(column string) int {
	return slices.IndexFunc(e.PartitionBy, func(name string) bool { return catalog.Fold(name) == catalog.Fold(column) })
}

func (e *columnEdit) apply(command syntax.TableCommand) (err error) {
	defer errs.Catch(&err)
	switch c := command.(type) {
	case *syntax.AddColumns:
		for _, column := range c.Columns {
			e.add(column)
		}
	case *syntax.DropColumns:
		for _, path := range c.Paths {
			e.drop(path, c.IfExists)
		}
	case *syntax.MoveColumn:
		e.move(c.Path, c.Place)
	case *syntax.SetType:
		e.retype(c.Path, c.Type)
	case *syntax.RenameColumn:
		e.rename(c.Path, c.To)
	case *syntax.SetNotNull:
		if e.Columns[e.index(c.Column)].NotNull = c.NotNull; c.NotNull {
			e.demand = datatype.Backquote(c.Column) + " IS NOT NULL"
			e.violation = errs.Invalidf("DELTA_NEW_NOT_NULL_VIOLATION", "The column %s has NULL in some rows.", datatype.QuoteName(c.Column))
		}
	case *syntax.SetDefault:
		if rule := e.Rules.Of(e.Columns[e.index(c.Column)].Name); rule.Generated != "" || rule.Identity != nil {
			return errs.Invalidf("GENERATED_COLUMN_WITH_DEFAULT_VALUE", "The column %s is generated, and takes no default.", datatype.QuoteName(c.Column))
		}
		e.Rules = e.Rules.WithColumn(c.Column, catalog.ColumnRule{Default: c.SQL})
	case *syntax.AddCheck:
		if e.Rules.Checks[c.Name] != "" {
			return errs.Invalidf("DELTA_CONSTRAINT_ALREADY_EXISTS", "The table already has a constraint %s.", datatype.QuoteName(c.Name))
		}
		e.Rules, e.constraint, e.demand = e.Rules.WithCheck(c.Name, c.SQL), c.Name, c.SQL
		e.violation = errs.Invalidf("DELTA_NEW_CHECK_CONSTRAINT_VIOLATION", "Some rows violate the new constraint %s.", datatype.QuoteName(c.Name))
	case *syntax.DropCheck:
		if e.Rules.Checks[catalog.Fold(c.Name)] == "" && !c.IfExists {
			return errs.Invalidf("DELTA_CONSTRAINT_DOES_NOT_EXIST", "The table has no constraint %s.", datatype.QuoteName(c.Name))
		}
		e.Rules = e.Rules.WithCheck(c.Name, "")
	default:
		return fmt.Errorf("no command for %T", command)
	}
	return nil
}
