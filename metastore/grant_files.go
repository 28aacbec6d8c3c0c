package metastore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"tarn/authz/grantfile"
	"tarn/catalog"
)

// GrantDifference is one grant in which a file and the catalog disagree.
type GrantDifference struct {
	On        *catalog.Object
	Principal string
	Privilege catalog.Privilege
	// Old and New are the expiries, zero for never. Old is nil for a grant to add, and New for one to revoke.
	Old, New *time.Time
}

func grantFileAction(name string, entries []grantfile.Entry) action {
	return action{catalogService, name, []string{"objects", strconv.Itoa(len(entries))}}
}

// PlanGrants lists what [Call.ApplyGrants] would change, and refuses what it would refuse.
func (c *Call) PlanGrants(entries []grantfile.Entry) ([]GrantDifference, error) {
	return read(c, grantFileAction("planPermissions", entries), func() ([]GrantDifference, error) {
		trial := &edit{view: c.view, draft: c.snapshot.Edit()}
		differences, err := trial.applyGrants(entries)
		if err != nil {
			return nil, err
		}
		return differences, c.guard().entails(trial.audited)
	})
}

// ApplyGrants makes each entry's grants the only ones on its object, for all entries or none. The caller
// must manage every one of them.
func (c *Call) ApplyGrants(entries []grantfile.Entry) (differences []GrantDifference, err error) {
	err = c.change(grantFileAction("applyPermissions", entries), func(_ context.Context, e *edit) (err error) {
		differences, err = e.applyGrants(entries)
		return err
	})
	return differences, err
}

func (e *edit) applyGrants(entries []grantfile.Entry) (all []GrantDifference, err error) {
	// All is authorized first, so that the order of entries cannot matter to a caller who gives up MANAGE.
	objects := make([]*catalog.Object, len(entries))
	for i, entry := range entries {
		if objects[i], err = e.findManaged(entry.Kind, entry.Name); err != nil {
			return nil, grantfile.AtLine(entry.Line, err)
		}
	}
	for i, object := range objects {
		wanted, err := e.wantedGrants(object, entries[i])
		if err != nil {
			return nil, err
		}
		differences := e.grantDifferences(object, wanted)
		if len(differences) == 0 {
			continue
		}
		changes := grantChanges(differences, wanted)
		if err := e.updateGrants(object, changes); err != nil {
			return nil, grantfile.AtLine(entries[i].Line, err)
		}
		e.audited = append(e.audited, updateActions(object.Kind, object.FullName(), changes)...)
		all = append(all, differences...)
	}
	return all, nil
}

// expiries holds, by principal's name, when each privilege ends.
type expiries map[string]map[catalog.Privilege]*time.Time

func (x expiries) set(principal string, privilege catalog.Privilege, expires time.Time) {
	if x[principal] == nil {
		x[principal] = map[catalog.Privilege]*time.Time{}
	}
	x[principal][privilege] = &expires
}

// wantedGrants leaves out what has expired, so that a file does not start to fail with age.
func (v *view) wantedGrants(object *catalog.Object, entry grantfile.Entry) (expiries, error) {
	wanted := expiries{}
	for _, grant := range entry.Grants {
		if !catalog.Live(grant.Expires, v.now) {
			continue
		}
		id, err := v.grantee(object, grant.Principal, false)
		if err != nil {
			return nil, grantfile.AtLine(grant.Line, err)
		}
		wanted.set(v.granteeName(id), grant.Privilege, grant.Expires)
	}
	return wanted, nil
}

func (v *view) grantDifferences(object *catalog.Object, wanted expiries) (differences []GrantDifference) {
	held := expiries{}
	for _, grant := range v.grantsReaching(object, false) {
		held.set(grant.PrincipalName, grant.Privilege, grant.Expires)
		if after := wanted[grant.PrincipalName][grant.Privilege]; after == nil || !after.Equal(grant.Expires) {
			differences = append(differences, GrantDifference{object, grant.PrincipalName, grant.Privilege, &grant.Expires, after})
		}
	}
	for principal, privileges := range wanted {
		for privilege, after := range privileges {
			if held[principal][privilege] == nil {
				differences = append(differences, GrantDifference{object, principal, privilege, nil, after})
			}
		}
	}
	slices.SortFunc(differences, func(a, b GrantDifference) int {
		return cmp.Or(strings.Compare(a.Principal, b.Principal), cmp.Compare(a.Privilege, b.Privilege))
	})
	return differences
}

func grantChanges(differences []GrantDifference, wanted expiries) (changes []GrantChange) {
	for _, d := range differences {
		if d.New != nil {
			changes = append(changes, GrantChange{Principal: d.Principal, Add: catalog.SetOf(d.Privilege), Expires: *d.New})
			continue
		}
		changes = append(changes, GrantChange{Principal: d.Principal, Remove: catalog.SetOf(d.Privilege)})
		if d.Privilege != catalog.AllPrivileges {
			continue
		}
		// Revoking ALL PRIVILEGES takes the single ones with it.
		for _, kept := range slices.Sorted(maps.Keys(wanted[d.Principal])) {
			if !catalog.OutsideAll.Has(kept) {
				changes = append(changes, GrantChange{Principal: d.Principal, Add: catalog.SetOf(kept), Expires: *wanted[d.Principal][kept]})
			}
		}
	}
	return changes
}

// ExportGrants lists the grants on all that the caller manages in an object, itself included. Objects
// without grants are listed only with empty.
func (c *Call) ExportGrants(kind catalog.Kind, name catalog.Name, empty bool) ([]grantfile.Entry, error) {
	return read(c, permissionsAction("export", kind, name), func() ([]grantfile.Entry, error) {
		object, err := c.find(kind, name)
		if err != nil {
			return nil, err
		}
		return c.exportGrants(nil, object, empty)
	})
}

func (v *view) exportGrants(entries []grantfile.Entry, object *catalog.Object, empty bool) (_ []grantfile.Entry, err error) {
	if v.subject.Manages(object) && (empty || len(object.Grants) > 0) {
		// A guardrail's denial fails the export: a file that lacked the object would look complete.
		if err := v.subject.RequireManager(object); err != nil {
			return nil, err
		}
		entry := grantfile.Entry{Kind: object.Kind, Name: object.FullName()}
		for _, grant := range v.grantsReaching(object, false) {
			entry.Grants = append(entry.Grants, grantfile.Grant{Principal: grant.PrincipalName, Privilege: grant.Privilege, Expires: grant.Expires})
		}
		if empty || entry.Grants != nil {
			entries = append(entries, entry)
		}
	}
	for _, inner := range v.snapshot.Contents(object) {
		if !v.subject.Knows(inner) {
			continue
		}
		if entries, err = v.exportGrants(entries, inner, empty); err != nil {
			return nil, err
		}
	}
	return entries, nil
}
