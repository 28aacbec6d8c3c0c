package authz

import (
	"crypto/sha256"
	"fmt"

	"tarn/catalog"
)

// FilesClosed reports whether a row filter or mask keeps the subject from a table's own files.
func (s *Subject) FilesClosed(table *catalog.Object) bool {
	return s.requireOpenFiles(table, "") != nil
}

// VendOrCopy is [Subject.Vend] for a table, but a reader to whom its files are closed gets a permit for copies of what they may see.
func (s *Subject) VendOrCopy(table *catalog.Object, use Use) (VendPermit, error) {
	if use != Reading || !s.FilesClosed(table) {
		return s.Vend(table, use)
	}
	permit, err := s.vendUnprotected(table, use)
	if err == nil {
		// When the reader's groups or the table's protections change, new credentials no longer reach the earlier copies.
		permit.terms.Shelf = fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, s.Principal.ID, table.ID, s.terms(table))))
	}
	return permit, err
}

// VendConverted is [Subject.VendOrCopy] for a Delta table that Iceberg's clients read, and never write.
func (s *Subject) VendConverted(table *catalog.Object) (VendPermit, error) {
	permit, err := s.VendOrCopy(table, Reading)
	permit.terms.Converted = err == nil && permit.terms.Shelf == ""
	return permit, err
}
