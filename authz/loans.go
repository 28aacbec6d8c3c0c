package authz

import (
	"slices"

	"tarn/catalog"
)

// RequireOpenLenders refuses a shallow clone, which has the rows of its sources without their filters and masks,
// while one of those binds the caller.
func (s *Subject) RequireOpenLenders(table *catalog.Object) error {
	for _, loan := range table.Loans {
		lender := s.snapshot.Lender(loan)
		sealed := slices.ContainsFunc(lender.Seals, func(seal catalog.Seal) bool { return loan.Version < seal.Before && !s.Caller().Keeps(lender, seal) })
		if sealed || len(s.Protections(lender, catalog.AnyColumn)) > 0 {
			return s.Refuse(table, "%s is a shallow clone, and cannot be read while a row filter or column mask on its source binds %s.",
				table.FullName().SQL(), s.Caller().Principal.Name)
		}
	}
	return nil
}

// requireOwnFiles refuses the files of a shallow clone, since some lie in another table's folder.
func (s *Subject) requireOwnFiles(table *catalog.Object, what string) error {
	if table.Loans == nil {
		return nil
	}
	return s.Refuse(table, "%s is refused for %s, which is a shallow clone. Make a deep one.", what, table.FullName().SQL())
}
