package catalog

import "iter"

// Loan is a shallow clone's use of the files that another table had at a version.
type Loan struct {
	Table   ID    `json:"table"`
	Version int64 `json:"version"`
}

func (s *Securable) loanKeys() (keys []string) {
	for _, loan := range s.Loans {
		keys = append(keys, key("borrower", string(loan.Table), string(s.ID)))
	}
	return keys
}

// Borrowers yields the shallow clones of a table. Either may be dropped, as long as it is not purged.
func (s *Snapshot) Borrowers(table ID) iter.Seq[*Securable] {
	return under[*Securable](s, "", "borrower", string(table))
}

// Lender is the table of a loan. If it was dropped with its schema, it has no container.
func (s *Snapshot) Lender(loan Loan) *Object {
	table := s.Securable(loan.Table)
	return &Object{Securable: table, Container: s.Object(table.Parent)}
}
