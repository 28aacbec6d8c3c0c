package authz

import (
	"slices"
	"time"

	"tarn/catalog"
)

// Step is one thing that an access needs, and how the subject comes to have it.
type Step struct {
	Need
	// Chain leads from the subject, through its groups, to the holder. It is nil if the need is not met.
	Chain []*catalog.Principal
	// On is the object that the holder owns, or has the grant on.
	On *catalog.Object
	// Granted is the privilege as it was granted, or zero if the holder is the owner.
	Granted catalog.Privilege
	// Expires is when the grant or a membership in the chain ends, or zero.
	Expires time.Time
}

// companions lists what a privilege is of no use without.
var companions = map[catalog.Privilege]catalog.Privilege{
	catalog.Modify: catalog.Select, catalog.WriteVolume: catalog.ReadVolume, catalog.WriteFiles: catalog.ReadFiles,
}

// needs lists all that using privilege on object takes, outermost first.
func needs(object *catalog.Object, privilege catalog.Privilege) []Need {
	var all []Need
	if container := object.Container; container != nil && container.Kind != catalog.Metastore {
		all = needs(container, container.Kind.Spec().Use)
	}
	aboutItself := catalog.SetOf(catalog.Browse, catalog.Manage, catalog.ApplyTag).Has(privilege)
	if use := object.Kind.Spec().Use; use != 0 && use != privilege && !aboutItself {
		all = append(all, Need{use, object})
	}
	if companion, ok := companions[privilege]; ok {
		all = append(all, Need{companion, object})
	}
	return append(all, Need{privilege, object})
}

// Explain lists all that using privilege on object takes, each by its longest-lasting chain. MANAGE
// stands for being a manager in any way.
func (s *Subject) Explain(object *catalog.Object, privilege catalog.Privilege) []Step {
	if authority := s.authority(object); privilege == catalog.Manage && authority != nil {
		object = authority
	}
	chains := s.chains()
	var steps []Step
	for _, need := range needs(object, privilege) {
		steps = append(steps, s.explain(need, chains))
	}
	return steps
}

func (s *Subject) explain(need Need, chains map[catalog.ID]chain) Step {
	best := Step{Need: need}
	consider := func(holder catalog.ID, on *catalog.Object, granted catalog.Privilege, expires time.Time) {
		via, ok := chains[holder]
		expires = earlier(expires, via.expires)
		if ok && catalog.Live(expires, s.now) && (best.Chain == nil || outlasts(expires, best.Expires)) {
			best = Step{need, via.principals, on, granted, expires}
		}
	}
	if !catalog.ExternalUse.Has(need.Privilege) {
		consider(need.Object.Owner, need.Object, 0, time.Time{})
	}
	for on := need.Object; on == need.Object || on != nil && on.Kind != catalog.Metastore; on = on.Container {
		for _, grant := range on.GrantsAmong(s.identities) {
			if grant.Privilege == need.Privilege || grant.Privilege == catalog.AllPrivileges && !catalog.OutsideAll.Has(need.Privilege) {
				consider(grant.Principal, on, grant.Privilege, grant.Expires)
			}
		}
	}
	return best
}

// chain is a path of memberships, and when the first of them ends.
type chain struct {
	principals []*catalog.Principal
	expires    time.Time
}

// chains finds the longest-lasting path to each of the subject's identities.
func (s *Subject) chains() map[catalog.ID]chain {
	found := map[catalog.ID]chain{catalog.AccountUsers: {principals: []*catalog.Principal{s.Principal, s.snapshot.Principal(catalog.AccountUsers)}}}
	found[s.Principal.ID] = chain{principals: []*catalog.Principal{s.Principal}}
	for pending := []*catalog.Principal{s.Principal}; len(pending) > 0; pending = pending[1:] {
		from := found[pending[0].ID]
		for _, membership := range pending[0].Groups {
			expires := earlier(from.expires, membership.Expires)
			known, visited := found[membership.Group]
			if s.Is(membership.Group) && catalog.Live(expires, s.now) && (!visited || outlasts(expires, known.expires)) {
				group := s.snapshot.Principal(membership.Group)
				found[group.ID] = chain{append(slices.Clip(from.principals), group), expires}
				pending = append(pending, group)
			}
		}
	}
	return found
}

// Until is when the subject, which holds the privileges on object and USE on its containers, will lose
// one of them because a grant or a membership expires. It is zero if that never happens.
func (s *Subject) Until(object *catalog.Object, privileges ...catalog.Privilege) (until time.Time) {
	chains := s.chains()
	for _, privilege := range privileges {
		for _, need := range needs(object, privilege) {
			until = earlier(until, s.explain(need, chains).Expires)
		}
	}
	return until
}

// Usable is the privileges that the subject can put to use on object, apart from MANAGE.
func (s *Subject) Usable(object *catalog.Object) (usable catalog.Privileges) {
	for privilege := range (s.Held(object) &^ catalog.SetOf(catalog.Manage, catalog.AllPrivileges)).All() {
		if !slices.ContainsFunc(needs(object, privilege), func(need Need) bool { return !s.Held(need.Object).Has(need.Privilege) }) {
			usable |= catalog.SetOf(privilege)
		}
	}
	return usable
}

// outlasts compares two expiries, of which zero is the latest.
func outlasts(a, b time.Time) bool { return !b.IsZero() && (a.IsZero() || a.After(b)) }

func earlier(a, b time.Time) time.Time {
	if outlasts(a, b) {
		return b
	}
	return a
}
