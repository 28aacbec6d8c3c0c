package authz

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// RequireSeen refuses an object that the subject may not know of.
func (s *Subject) RequireSeen(object *catalog.Object) error {
	if s.Knows(object) {
		return s.guarded(object)
	}
	unseen := object.Kind.NotFound(object.FullName())
	unseen.Concealed = true
	return unseen
}

func (s *Subject) guarded(object *catalog.Object, privileges ...catalog.Privilege) error {
	if s.Guard == nil {
		return nil
	}
	return s.Guard.Allow(object, catalog.SetOf(privileges...))
}

// Require refuses unless the subject holds the privileges on object, and USE on its containers.
func (s *Subject) Require(object *catalog.Object, privileges ...catalog.Privilege) error {
	missing := s.Missing(object, privileges...)
	if missing == nil {
		return s.guarded(object, privileges...)
	}
	if object.Dataset.IsPrivate() && !s.keeps(object) {
		return cmp.Or(s.RequireSeen(object), errPrivate(object))
	} else if object.Dataset != nil && slices.Contains(privileges, catalog.Modify) {
		return s.RequireNoDataset(object)
	}
	var lacks, grants []string
	grantor := "A manager"
	for _, need := range missing {
		if need.Privilege == catalog.ExternalUseSchema {
			grantor = "The catalog's owner"
		}
		lacks = append(lacks, fmt.Sprintf("%s on %s", need.Privilege, need.Object.SQL()))
		grants = append(grants, need.GrantTo(s.Principal))
	}
	return s.Refuse(object, "%s lacks %s. %s can run: %s",
		s.Principal.Name, strings.Join(lacks, " and "), grantor, strings.Join(grants, " "))
}

// GrantTo is the statement that meets the need.
func (n Need) GrantTo(principal *catalog.Principal) string {
	return fmt.Sprintf("GRANT %s ON %s TO %s;", n.Privilege, n.Object.SQL(), datatype.QuoteName(principal.Name))
}

// RequireManager refuses unless the subject manages object.
func (s *Subject) RequireManager(object *catalog.Object) error {
	switch {
	case s.Manages(object):
		return s.guarded(object, catalog.Manage)
	case object.Kind == catalog.Metastore:
		return s.RequireAdmin()
	default:
		return s.Require(object, catalog.Manage)
	}
}

// RequireCreate refuses unless the subject may create an object of the given kind in container.
func (s *Subject) RequireCreate(container *catalog.Object, kind catalog.Kind) error {
	privileges := slices.DeleteFunc([]catalog.Privilege{kind.Spec().Create, container.Kind.Spec().Use}, func(p catalog.Privilege) bool { return p == 0 })
	if err := cmp.Or(s.RequireChangeable(container), s.RequireLocal(container)); err != nil {
		return err
	}
	return s.Require(container, privileges...)
}

// RequireChangeable refuses an object that belongs to Tarn itself.
func (s *Subject) RequireChangeable(object *catalog.Object) error {
	if object.Builtin {
		return s.Refuse(object, "%s is built in and read-only.", object.SQL())
	}
	return nil
}

// RequireLocal refuses to change what belongs to another system.
func (s *Subject) RequireLocal(object *catalog.Object) error {
	if !object.Foreign {
		return nil
	}
	return cmp.Or(s.RequireSeen(object), error(errs.Invalidf("FOREIGN_OBJECT_READ_ONLY", "%s is foreign, and so read-only. Change it at its source.", object.SQL())))
}

// RequireAdmin refuses all but metastore admins.
func (s *Subject) RequireAdmin() error {
	if s.IsAdmin() {
		return nil
	}
	return errs.Deniedf("Only a metastore admin may do this, and %s is not one.", s.Principal.Name)
}

// Refuse gives the reason to a subject that may see object, and "not found" to any other.
func (s *Subject) Refuse(object *catalog.Object, format string, args ...any) error {
	if err := s.RequireSeen(object); err != nil {
		return err
	}
	return errs.Deniedf(format, args...)
}
