package catalog

import (
	"iter"
	"strings"

	"tarn/storage"
)

// Claim is the way in which a securable holds its location.
type Claim string

// The kinds of claim.
const (
	// AsLocation is an external location's URL.
	AsLocation Claim = "location"
	// AsAsset is the folder of an external table or volume.
	AsAsset Claim = "asset"
	// AsManaged is a container's managed location, or the folder of a managed asset in one, dropped or not.
	// The folder of a staged table counts as one, since nobody may reach it by its path.
	AsManaged Claim = "managed"
)

// Claim says how s holds its location.
func (s *Securable) Claim() Claim {
	switch {
	case s.Kind == ExternalLocation:
		return AsLocation
	case s.External && !s.Staged:
		return AsAsset
	default:
		return AsManaged
	}
}

func (s *Securable) pathKeys() []string {
	if s.Location.IsZero() || s.External && !s.Staged && !s.DroppedAt.IsZero() {
		return nil
	}
	return []string{key(append(pathParts(s.Claim(), s.Location), "", string(s.ID))...)}
}

// pathParts has a part for each segment, so that a prefix of a key is a folder above.
// Locations that differ only in case can share a key.
func pathParts(claim Claim, location storage.Location) []string {
	return append([]string{"path", string(claim), location.Scheme()}, strings.Split(location.Host()+location.Folded().Path(), "/")...)
}

// Covering returns the outermost securable whose location is, or contains, the given one, or nil.
func (s *Snapshot) Covering(claim Claim, location storage.Location) *Securable {
	for holder := range s.around(claim, location) {
		if holder.Location.Contains(location) {
			return holder
		}
	}
	return nil
}

// around yields the securables whose folded locations are, or contain, the given one, outermost first.
func (s *Snapshot) around(claim Claim, location storage.Location) iter.Seq[*Securable] {
	return func(yield func(*Securable) bool) {
		parts := pathParts(claim, location)
		for n := len(parts) - strings.Count(location.Path(), "/"); n <= len(parts); n++ {
			for holder := range under[*Securable](s, "", append(parts[:n:n], "")...) {
				if !yield(holder) {
					return
				}
			}
		}
	}
}

// Within yields the securables whose folded locations are, or lie inside, the given one.
func (s *Snapshot) Within(claim Claim, location storage.Location) iter.Seq[*Securable] {
	return under[*Securable](s, "", pathParts(claim, location)...)
}

// Overlapping returns a securable whose location overlaps the given one, or nil.
func (s *Snapshot) Overlapping(claim Claim, location storage.Location) *Securable {
	for inner := range s.Within(claim, location) {
		return inner
	}
	for outer := range s.around(claim, location) {
		return outer
	}
	return nil
}
