package identity

import (
	"slices"
	"time"

	"tarn/catalog"
)

const maxGroupDepth = 256

// depthThrough counts the groups in the longest chain that putting member into group would make.
func depthThrough(snapshot *catalog.Snapshot, group, member *catalog.Principal, now time.Time) int {
	outer := func(inner *catalog.Principal) (groups []*catalog.Principal) {
		for _, membership := range inner.Groups {
			if catalog.Live(membership.Expires, now) {
				groups = append(groups, snapshot.Principal(membership.Group))
			}
		}
		return groups
	}
	inner := func(outer *catalog.Principal) (groups []*catalog.Principal) {
		stays := func(m catalog.Membership) bool { return m.Group == outer.ID && catalog.Live(m.Expires, now) }
		for member := range snapshot.Members(outer.ID) {
			if member.Kind == catalog.Group && slices.ContainsFunc(member.Groups, stays) {
				groups = append(groups, member)
			}
		}
		return groups
	}
	return longestChain(group, outer, map[catalog.ID]int{}) + longestChain(member, inner, map[catalog.ID]int{})
}

func longestChain(from *catalog.Principal, next func(*catalog.Principal) []*catalog.Principal, known map[catalog.ID]int) int {
	if known[from.ID] == 0 {
		known[from.ID] = 1
		for _, group := range next(from) {
			known[from.ID] = max(known[from.ID], 1+longestChain(group, next, known))
		}
	}
	return known[from.ID]
}
