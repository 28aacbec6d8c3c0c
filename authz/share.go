package authz

import (
	"cmp"

	"tarn/catalog"
)

// RequireShareable refuses a table, view or schema that the subject may not pass on to recipients.
func (s *Subject) RequireShareable(object *catalog.Object) error {
	switch {
	case object.Builtin:
		return s.Refuse(object, "%s is built in, and cannot be shared. Share a view of it.", object.SQL())
	case object.Kind == catalog.Schema:
		return s.Require(object, catalog.UseSchema, catalog.Select)
	}
	return cmp.Or(s.Require(object, catalog.Select), s.RequireUnprotected(object, "Sharing"))
}
