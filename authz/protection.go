package authz

import (
	"cmp"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// Protections lists the filters and masks that bind the subject's caller on a table with the given columns.
func (s *Subject) Protections(table *catalog.Object, columns []datatype.Field) []catalog.Protection {
	is := s.Caller().Is
	return slices.DeleteFunc(table.Protections(columns), func(p catalog.Protection) bool {
		return p.Policy != nil && (!slices.ContainsFunc(p.Policy.To, is) || slices.ContainsFunc(p.Policy.Except, is))
	})
}

// RequireUnprotected refuses what would get around a filter or mask, such as "Time travel", if one binds the caller.
func (s *Subject) RequireUnprotected(table *catalog.Object, what string) error {
	if len(s.Protections(table, catalog.AnyColumn)) == 0 {
		return nil
	}
	return s.Refuse(table, "%s is refused while a row filter or column mask on %s binds %s.",
		what, table.FullName().SQL(), s.Caller().Principal.Name)
}

// RequireUnsealed refuses a table's versions from the given one on, if they hold what a lost filter or mask hid.
func (s *Subject) RequireUnsealed(table *catalog.Object, version int64) error {
	for _, seal := range table.Seals {
		if version < seal.Before && !s.Caller().Keeps(table, seal) {
			return s.Refuse(table, "%s lost its %s when it was replaced, so its earlier versions and its files are closed. "+
				"A manager opens them by dropping that.", table.FullName().SQL(), catalog.Binding{Column: seal.Column}.Role())
		}
	}
	return nil
}

// Keeps reports whether the subject manages what a table's seal is kept for, or the table if that is gone.
func (s *Subject) Keeps(table *catalog.Object, seal catalog.Seal) bool {
	return s.Manages(cmp.Or(s.snapshot.Object(seal.Keeper), table))
}

// requireOpenFiles refuses a table's files, which hold every row and value that it has had.
func (s *Subject) requireOpenFiles(table *catalog.Object, what string) error {
	return cmp.Or(s.RequireUnprotected(table, what), s.RequireUnsealed(table, 0), s.requireOwnFiles(table, what))
}

// Enforced is a filter or mask that a scan must apply, with the permit to run its function.
type Enforced struct {
	catalog.Binding
	Permit BodyPermit
}

// Enforced returns what a scan of the table must apply, given the columns that its files have. Where the
// rules give no single answer it fails, without naming what the caller may not see.
func (p ReadPermit) Enforced(columns []datatype.Field) (enforced []Enforced, _ error) {
	table, err := p.Table()
	if err != nil {
		return nil, err
	}
	closed := func(class, format string, args ...any) error {
		return errs.Invalidf(class, "The table %s cannot be read: "+format+". A manager can see why with `tarn access explain`.",
			append([]any{table.FullName().SQL()}, args...)...)
	}
	byColumn := map[string]catalog.Binding{}
	for _, protection := range p.subject.Protections(table, columns) {
		function := p.subject.snapshot.Object(protection.Function)
		other, twice := byColumn[protection.Column]
		switch {
		case p.subject.guarding:
			return nil, closed("POLICY_NESTED", "a row filter or mask looks it up, but it has one itself")
		case protection.Ambiguous:
			return nil, closed("POLICY_ARGUMENT_AMBIGUOUS", "an argument of its %s matches several columns", protection.Role())
		case function == nil:
			return nil, closed("POLICY_FUNCTION_MISSING", "the function of its %s was dropped", protection.Role())
		case twice && (other.Function != protection.Function || !slices.Equal(other.Arguments, protection.Arguments)):
			return nil, closed("POLICY_CONFLICT", "more than one %s binds you", protection.Role())
		case !twice:
			byColumn[protection.Column] = protection.Binding
			enforced = append(enforced, Enforced{protection.Binding, BodyPermit{function, p.subject, true}})
		}
	}
	for _, binding := range enforced {
		for _, input := range binding.Inputs() {
			_, masked := byColumn[input.Column]
			switch {
			case input.Column == "":
			case datatype.FieldIndex(columns, input.Column) < 0:
				return nil, closed("POLICY_COLUMN_MISSING", "its %s needs the column %s, which is gone", binding.Role(), input)
			case masked && input.Column != binding.Column:
				return nil, closed("POLICY_CONFLICT", "its %s reads the column %s, which is masked", binding.Role(), input)
			}
		}
	}
	return enforced, nil
}
