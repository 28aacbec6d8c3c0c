package authz

import (
	"tarn/catalog"
	"tarn/internal/errs"
)

// RequireOnWorkflow refuses unless the subject has a level of access to a job or pipeline. MANAGE includes RUN, and
// RUN includes VIEW.
func (s *Subject) RequireOnWorkflow(workflow *catalog.Object, level catalog.Privilege) error {
	switch {
	case level == catalog.Manage:
		return s.RequireManager(workflow)
	case s.Manages(workflow), level == catalog.CanView && s.Knows(workflow):
		return s.guarded(workflow, level)
	}
	return s.Require(workflow, level)
}

// MayActAs reports whether the subject may decide what runs with a principal's rights.
func (s *Subject) MayActAs(principal catalog.ID) bool {
	return s.Principal.ID == principal || s.IsAdmin()
}

// RequireActAs refuses unless [Subject.MayActAs].
func (s *Subject) RequireActAs(kind catalog.Kind, principal catalog.ID) error {
	if s.MayActAs(principal) {
		return nil
	}
	return errs.Deniedf("Only %q or a metastore admin may decide what a %s does with that principal's rights. You may set run_as to yourself.",
		s.snapshot.PrincipalName(principal), kind.Lower())
}
