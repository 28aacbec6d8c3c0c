package identity

import (
	"slices"
	"time"

	"tarn/catalog"
	"tarn/internal/errs"
)

// Identities returns a principal's own id and those of all its groups, through any nesting.
func Identities(snapshot *catalog.Snapshot, principal *catalog.Principal, now time.Time) map[catalog.ID]bool {
	found := map[catalog.ID]bool{principal.ID: true, catalog.AccountUsers: true}
	for pending := []*catalog.Principal{principal}; len(pending) > 0; pending = pending[1:] {
		for _, membership := range pending[0].Groups {
			if !found[membership.Group] && catalog.Live(membership.Expires, now) {
				found[membership.Group] = true
				pending = append(pending, snapshot.Principal(membership.Group))
			}
		}
	}
	return found
}

// AddMember puts member into group, or changes when its membership expires.
func AddMember(draft *catalog.Draft, group, member *catalog.Principal, expires, now time.Time) error {
	if err := join(draft, group, member, expires, now); err != nil {
		return err
	}
	return RequireAnAdmin(draft.Snapshot)
}

// SetMembers makes a group's assigned members exactly the given ones, and returns who joined and who left.
// Those who stay keep their expiry.
func SetMembers(draft *catalog.Draft, group *catalog.Principal, members []catalog.ID, now time.Time) (joined, left []string, _ error) {
	wanted := map[catalog.ID]bool{}
	for _, id := range members {
		wanted[id] = true
	}
	for _, member := range slices.Collect(draft.Members(group.ID)) {
		if !wanted[member.ID] && Assigned(member, group.ID, now) {
			draft.Put(without(member, group))
			left = append(left, member.Name)
		}
	}
	for _, id := range members {
		member := draft.Principal(id)
		if member == nil {
			return nil, nil, errs.BadValuef("The member %.100q is not the id of a user, group or service principal.", id)
		}
		if !Assigned(member, group.ID, now) {
			if err := join(draft, group, member, time.Time{}, now); err != nil {
				return nil, nil, err
			}
			joined = append(joined, member.Name)
		}
	}
	return joined, left, RequireAnAdmin(draft.Snapshot)
}

// Assigned reports whether an admin or a directory, and not just a login, has put member into group.
func Assigned(member *catalog.Principal, group catalog.ID, now time.Time) bool {
	return slices.ContainsFunc(member.Groups, func(m catalog.Membership) bool {
		return m.Group == group && !m.Claimed && catalog.Live(m.Expires, now)
	})
}

func join(draft *catalog.Draft, group, member *catalog.Principal, expires, now time.Time) error {
	if group.ID == catalog.AccountUsers || member.ID == catalog.AccountUsers {
		return errEveryone()
	}
	if Identities(draft.Snapshot, group, now)[member.ID] {
		return errs.Invalidf("GROUP_CYCLE", "Adding %q to %q would make a group contain itself.", member.Name, group.Name)
	}
	if member.Kind == catalog.Group && depthThrough(draft.Snapshot, group, member, now) > maxGroupDepth {
		return errs.Limitf("Groups may be nested at most %d deep. Adding %q to %q would pass that.", maxGroupDepth, member.Name, group.Name)
	}
	edited := without(member, group)
	edited.Groups = append(edited.Groups, catalog.Membership{Group: group.ID, Expires: expires})
	draft.Put(edited)
	return nil
}

// RemoveMember takes member out of group, if it is directly in it.
func RemoveMember(draft *catalog.Draft, group, member *catalog.Principal) error {
	if group.ID == catalog.AccountUsers {
		return errEveryone()
	}
	draft.Put(without(member, group))
	return RequireAnAdmin(draft.Snapshot)
}

func errEveryone() error {
	return errs.BadValuef(`The group "account users" always contains everyone, and is in no other group.`)
}

func without(member, group *catalog.Principal) *catalog.Principal {
	edited := member.Clone()
	edited.Groups = slices.DeleteFunc(edited.Groups, func(m catalog.Membership) bool { return m.Group == group.ID })
	return edited
}

// RequireAnAdmin refuses a state in which nobody who can sign in is, and will stay, a metastore admin.
func RequireAnAdmin(snapshot *catalog.Snapshot) error {
	visited := map[catalog.ID]bool{}
	for pending := []catalog.ID{catalog.MetastoreAdmins}; len(pending) > 0; pending = pending[1:] {
		for member := range snapshot.Members(pending[0]) {
			if visited[member.ID] || !slices.Contains(member.Groups, catalog.Membership{Group: pending[0]}) {
				continue
			}
			if member.Kind != catalog.Group && !member.Disabled {
				return nil
			}
			visited[member.ID] = true
			pending = append(pending, member.ID)
		}
	}
	return errs.New(errs.Conflict, "LAST_ADMIN", "This would leave no metastore admin. Add another one first.")
}
