// Package authz decides what a principal may do, and issues the permits that data access requires.
//
// A [Subject] answers for one principal, on one snapshot, at one moment. Its Require methods share one
// rule: a refusal names the GRANT that would lift it if the subject may see the object, and is otherwise
// the same "not found" that a missing object gets.
package authz

import (
	"iter"
	"time"

	"tarn/catalog"
	"tarn/identity"
)

// Subject is a principal with all its groups. It is not safe for concurrent use.
type Subject struct {
	Principal *catalog.Principal
	// Guard, if set, has the last word on all that the Require methods and Sees would allow.
	Guard Guard
	// Pipeline is set in the subject of a pipeline's update.
	Pipeline catalog.ID

	snapshot   *catalog.Snapshot
	now        time.Time
	identities map[catalog.ID]bool
	// containers remembers what is granted on each, so that a listing costs one pass over its own items.
	containers map[*catalog.Securable]catalog.Privileges

	// caller and through are set in a subject that stands for the owner of a view or function.
	caller  *Subject
	through catalog.ID
	// guarding is set inside the function of a row filter or mask.
	guarding bool
}

// Guard can deny what grants allow. It hears only of objects that the subject knows of.
type Guard interface {
	// Allow is asked before the subject uses privileges on object or, with none, looks at it.
	Allow(object *catalog.Object, privileges catalog.Privileges) error
	// Shows is asked before a listing includes object.
	Shows(object *catalog.Object) bool
}

// For returns the subject that principal is in snapshot.
func For(snapshot *catalog.Snapshot, principal *catalog.Principal, now time.Time) *Subject {
	return &Subject{
		Principal: principal, snapshot: snapshot, now: now,
		identities: identity.Identities(snapshot, principal, now),
		containers: map[*catalog.Securable]catalog.Privileges{},
	}
}

// Is reports whether id is the subject or one of its groups.
func (s *Subject) Is(id catalog.ID) bool { return s.identities[id] }

// Groups yields the subject's groups, through any nesting.
func (s *Subject) Groups() iter.Seq[catalog.ID] {
	return func(yield func(catalog.ID) bool) {
		for id := range s.identities {
			if id != s.Principal.ID && !yield(id) {
				return
			}
		}
	}
}

// IsAdmin reports whether the subject is a metastore admin.
func (s *Subject) IsAdmin() bool { return s.Is(catalog.MetastoreAdmins) }

// grantedOn is what was granted on object itself, with ALL PRIVILEGES expanded.
func (s *Subject) grantedOn(object *catalog.Object) catalog.Privileges {
	granted, known := s.containers[object.Securable]
	if known {
		return granted
	}
	for _, grant := range object.GrantsAmong(s.identities) {
		if s.Is(grant.Principal) && catalog.Live(grant.Expires, s.now) {
			granted |= catalog.SetOf(grant.Privilege)
		}
	}
	if granted.Has(catalog.AllPrivileges) {
		granted |= object.Grantable() &^ catalog.OutsideAll
	}
	if object.Kind.Spec().Use != 0 {
		s.containers[object.Securable] = granted
	}
	return granted
}

// Held is the privileges that the subject holds on object: granted, inherited or owned. It says nothing
// of USE on the containers.
func (s *Subject) Held(object *catalog.Object) catalog.Privileges {
	if object.Dataset.IsPrivate() && s.keeps(object) {
		return catalog.SetOf(catalog.Select)
	}
	held := s.grantedOn(object)
	for above := object.Container; above != nil && above.Kind != catalog.Metastore; above = above.Container {
		held |= s.grantedOn(above)
	}
	if s.Is(object.Owner) {
		held |= ^catalog.ExternalUse
	}
	return held & object.Grantable()
}

// Need is a privilege on an object.
type Need struct {
	Privilege catalog.Privilege
	Object    *catalog.Object
}

// Missing returns what the subject lacks to use the given privileges on object, outermost first.
func (s *Subject) Missing(object *catalog.Object, privileges ...catalog.Privilege) []Need {
	if (isQueryHistory(object) || object.Virtual && s.opensInformationSchema(object)) &&
		catalog.SetOf(privileges...)&^informationPrivileges == 0 {
		return nil
	}
	var missing []Need
	if container := object.Container; container != nil && container.Kind != catalog.Metastore {
		missing = s.Missing(container, container.Kind.Spec().Use)
	}
	if len(privileges) > 0 {
		for privilege := range (catalog.SetOf(privileges...) &^ s.Held(object)).All() {
			missing = append(missing, Need{privilege, object})
		}
	}
	return missing
}

// reaches reports whether the subject has USE on all of object's containers.
func (s *Subject) reaches(object *catalog.Object) bool { return s.Missing(object) == nil }

// Manages reports whether the subject owns, or holds MANAGE on, object or one of its containers, with
// USE on the containers above that one.
func (s *Subject) Manages(object *catalog.Object) bool { return s.authority(object) != nil }

// authority is the nearest object, from object upwards, through which the subject manages it, or nil.
func (s *Subject) authority(object *catalog.Object) *catalog.Object {
	for ; object != nil; object = object.Container {
		if (s.Is(object.Owner) || s.grantedOn(object).Has(catalog.Manage)) && s.reaches(object) {
			break
		}
	}
	return object
}

// Sees reports whether a listing may show object to the subject.
func (s *Subject) Sees(object *catalog.Object) bool {
	return !object.Dataset.IsPrivate() && s.Knows(object) && (s.Guard == nil || s.Guard.Shows(object))
}

// Knows reports whether grants and ownership let the subject know that object exists, and read its metadata.
func (s *Subject) Knows(object *catalog.Object) bool {
	switch {
	case object.Kind == catalog.Metastore || isQueryHistory(object):
		return true
	case object.Virtual:
		return s.opensInformationSchema(object)
	}
	held := s.Held(object)
	if use := object.Kind.Spec().Use; use != 0 {
		held &= catalog.SetOf(use)
	}
	if held != 0 && s.reaches(object) {
		return true
	}
	top := object.Ancestor(catalog.Catalog)
	return top != nil && s.grantedOn(top).Has(catalog.Browse) || s.Manages(object)
}
