package authz

import "tarn/catalog"

// UseConnection refuses unless the subject may reach a system through a connection itself, and not through a catalog.
func (s *Subject) UseConnection(connection *catalog.Object) (Claim, error) {
	return s.claim(connection, catalog.UseConnection), s.Require(connection, catalog.UseConnection)
}
