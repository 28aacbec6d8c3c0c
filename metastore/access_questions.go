package metastore

import (
	"cmp"
	"context"
	"slices"
	"time"

	"tarn/authz"
	"tarn/catalog"
	"tarn/identity"
	"tarn/internal/errs"
)

func accessAction(verb string, kind catalog.Kind, name catalog.Name, params ...string) action {
	attempted := permissionsAction(verb, kind, name, params...)
	attempted.name = verb + "Access"
	return attempted
}

// Explanation says why a principal has an access, or what it lacks.
type Explanation struct {
	Principal *catalog.Principal
	Steps     []authz.Step
	// Guarded reports whether there are guardrails, which may deny what the steps allow.
	Guarded bool
	// Protections are the row filters and masks that bind the principal on a table.
	Protections []Protection
}

// ExplainAccess traces a principal's privilege on an object. Only a manager may ask about anyone else.
func (c *Call) ExplainAccess(
	ctx context.Context, principal string, privilege catalog.Privilege, kind catalog.Kind, name catalog.Name,
) (Explanation, error) {
	principal = cmp.Or(principal, c.Caller().Name)
	attempted := accessAction("explain", kind, name, "principal", principal, "privilege", privilege.String())
	return read(c, attempted, func() (none Explanation, _ error) {
		find := c.findManaged
		if catalog.Fold(principal) == catalog.Fold(c.Caller().Name) {
			find = c.find
		}
		object, err := find(kind, name)
		if err != nil {
			return none, err
		}
		if object.Virtual {
			return none, errs.BadValuef("An information schema has no grants: it is open to all who see its catalog.")
		}
		if grantable := object.Grantable(); !grantable.Has(privilege) {
			return none, errs.Invalidf("PRIVILEGE_NOT_APPLICABLE", "%s does not apply to a %s, which takes %s.", privilege, object.Noun(), grantable)
		}
		named, err := identity.Find(c.snapshot, principal)
		if err != nil {
			return none, err
		}
		body, err := c.m.body(ctx, object)
		if err != nil {
			return none, err
		}
		subject := authz.For(c.snapshot, named, c.now)
		protections := c.describeProtections(subject.Protections(object, body.Columns))
		return Explanation{named, subject.Explain(object, privilege), c.guard() != nil, protections}, nil
	})
}

// Reach is what one principal can do with an object.
type Reach struct {
	Principal *catalog.Principal
	// Privileges leaves out those that a missing USE makes useless.
	Privileges catalog.Privileges
	Manages    bool
	// Through names the holders of the grants and ownerships behind it: the principal, or its groups.
	Through []string
}

// WhoReaches lists, by name, every enabled user and service principal that sees an object that the caller manages.
func (c *Call) WhoReaches(kind catalog.Kind, name catalog.Name) ([]Reach, error) {
	return read(c, accessAction("list", kind, name), func() ([]Reach, error) {
		object, err := c.findManaged(kind, name)
		if err != nil {
			return nil, err
		}
		return reachesIn(c.snapshot, object, c.now), nil
	})
}

func reachesIn(snapshot *catalog.Snapshot, object *catalog.Object, at time.Time) (all []Reach) {
	for principal := range snapshot.Principals() {
		if principal.Kind == catalog.Group || principal.Disabled {
			continue
		}
		if subject := authz.For(snapshot, principal, at); subject.Knows(object) {
			all = append(all, reachOf(subject, object))
		}
	}
	return all
}

func reachOf(subject *authz.Subject, object *catalog.Object) Reach {
	reach := Reach{Principal: subject.Principal, Privileges: subject.Usable(object), Manages: subject.Manages(object)}
	credit := func(on *catalog.Object, privilege catalog.Privilege) {
		steps := subject.Explain(on, privilege)
		if chain := steps[len(steps)-1].Chain; chain != nil {
			reach.Through = append(reach.Through, chain[len(chain)-1].Name)
		}
	}
	for privilege := range reach.Privileges.All() {
		credit(object, privilege)
	}
	if reach.Manages {
		credit(object, catalog.Manage)
	}
	if top := object.Ancestor(catalog.Catalog); top != nil && reach.Through == nil && subject.Held(top).Has(catalog.Browse) {
		reach.Privileges |= catalog.SetOf(catalog.Browse)
		credit(top, catalog.Browse)
	}
	slices.Sort(reach.Through)
	reach.Through = slices.Compact(reach.Through)
	return reach
}
