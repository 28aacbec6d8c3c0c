package authz

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"tarn/catalog"
	"tarn/internal/errs"
)

// ErrTermsChanged refuses a claim whose object is still open, but may no longer show the same.
var ErrTermsChanged = errs.Deniedf("A view, function, row filter or mask that the statement used has changed since it ran, " +
	"or your groups have. Run it again.")

// Claim records a use of an object, so that what came of it can be refused once that use would be.
type Claim struct {
	Object catalog.ID `json:"object"`
	// Privilege is zero if the object was only listed or described.
	Privilege catalog.Privilege `json:"privilege,omitempty"`
	// Through is the view or function whose owner's rights were used, if any.
	Through catalog.ID `json:"through,omitempty"`
	// Terms is a digest of what decided how much of the object showed.
	Terms string `json:"terms,omitempty"`
}

func (s *Subject) claim(object *catalog.Object, privilege catalog.Privilege) Claim {
	return Claim{object.ID, privilege, s.through, s.Caller().terms(object)}
}

func (s *Subject) terms(object *catalog.Object) string {
	var terms []any
	if object.Kind.Spec().OwnersRights || object.Builtin { // the rows of a system table depend on who reads it
		terms = append(terms, object.Revision)
	}
	for _, protection := range s.Protections(object, catalog.AnyColumn) {
		terms = append(terms, protection.Binding)
		if function := s.snapshot.Securable(protection.Function); function != nil {
			terms = append(terms, function.Revision)
		}
	}
	if terms == nil {
		return ""
	}
	digest := sha256.Sum256(fmt.Append(nil, terms, slices.Sorted(s.Groups())))
	return hex.EncodeToString(digest[:16])
}

// Uphold refuses unless the subject could make the same use now, and would be shown the same.
func (s *Subject) Uphold(claim Claim) error {
	object, through := s.snapshot.Object(claim.Object), s.snapshot.Object(claim.Through)
	switch {
	case claim.Privilege == 0:
		if object != nil && !s.Knows(object) {
			return errs.Deniedf("You may no longer see something that the statement listed or described. Run it again.")
		}
		return nil
	case claim.Through != "":
		// The object's name is not the caller's to learn.
		if object == nil || through == nil || s.ownerOf(through).Require(object, claim.Privilege) != nil {
			return ErrTermsChanged
		}
	case object == nil:
		return errs.New(errs.NotFound, "TABLE_OR_VIEW_NOT_FOUND", "Something that the statement read has been dropped.")
	default:
		if err := s.Require(object, claim.Privilege); err != nil {
			return err
		}
	}
	if s.terms(object) != claim.Terms || s.RequireOpenLenders(object) != nil {
		return ErrTermsChanged
	}
	return nil
}
