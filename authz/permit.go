package authz

import (
	"cmp"
	"errors"

	"tarn/catalog"
	"tarn/internal/errs"
)

// ReadPermit proves that a subject may read a table as one snapshot has it. Only [Subject.Read] makes
// one; the zero value grants nothing.
type ReadPermit struct {
	Claim
	table   *catalog.Object
	subject *Subject
}

// Read issues a permit to read table, through what [ReadPermit.Enforced] returns.
func (s *Subject) Read(table *catalog.Object) (ReadPermit, error) {
	if err := s.Require(table, catalog.Select); err != nil {
		return ReadPermit{}, err
	}
	if err := cmp.Or(s.RequireOpenLenders(table), s.requireStorable(table)); err != nil {
		return ReadPermit{}, err
	}
	return ReadPermit{s.claim(table, catalog.Select), table, s}, nil
}

// Table returns what the permit opens.
func (p ReadPermit) Table() (*catalog.Object, error) {
	if p.table == nil {
		return nil, errors.New("the read permit was never issued")
	}
	return p.table, nil
}

// RequireUnprotected is [Subject.RequireUnprotected] for the permit's table.
func (p ReadPermit) RequireUnprotected(what string) error {
	table, err := p.Table()
	if err != nil {
		return err
	}
	return p.subject.RequireUnprotected(table, what)
}

// RequireUnsealed is [Subject.RequireUnsealed] for the permit's table, which the permit must have.
func (p ReadPermit) RequireUnsealed(version int64) error {
	return p.subject.RequireUnsealed(p.table, version)
}

// RequireWrite refuses unless the subject may change table's rows or columns.
func (s *Subject) RequireWrite(table *catalog.Object) error {
	if err := cmp.Or(s.RequireChangeable(table), s.RequireLocal(table)); err != nil {
		return err
	}
	if table.Kind == catalog.View && s.Knows(table) {
		return errs.Invalidf("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", "%s is a view, and views are read-only.", table.FullName().SQL())
	}
	return s.Require(table, catalog.Modify, catalog.Select)
}
