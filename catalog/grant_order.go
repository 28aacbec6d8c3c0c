package catalog

import (
	"cmp"
	"maps"
	"slices"
)

// fewGrants are quicker to read through than to search. A snapshot keeps more than these in the order of their principals.
const fewGrants = 32

// orderGrants readies a record for a snapshot. It writes nothing to grants that are in one already.
func orderGrants(record Record) {
	var grants []Grant
	switch record := record.(type) {
	case *Securable:
		grants = record.Grants
	case *packedTable:
		grants = record.grants
	}
	byPrincipal := func(a, b Grant) int { return cmp.Compare(a.Principal, b.Principal) }
	if len(grants) > fewGrants && !slices.IsSortedFunc(grants, byPrincipal) {
		slices.SortStableFunc(grants, byPrincipal)
	}
}

// GrantsAmong returns the grants to any of the principals, and perhaps some others.
func (s *Securable) GrantsAmong(principals map[ID]bool) (found []Grant) {
	if len(s.Grants) <= max(fewGrants, len(principals)) {
		return s.Grants
	}
	for _, id := range slices.Sorted(maps.Keys(principals)) {
		i, _ := slices.BinarySearchFunc(s.Grants, id, func(grant Grant, id ID) int { return cmp.Compare(grant.Principal, id) })
		for ; i < len(s.Grants) && s.Grants[i].Principal == id; i++ {
			found = append(found, s.Grants[i])
		}
	}
	return found
}
