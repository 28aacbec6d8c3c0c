package metastore

import "tarn/catalog"

// Abilities is what the caller's own grants allow on an object. It is for choosing what to offer them: each
// operation still decides for itself.
type Abilities struct {
	Manages bool
	Usable  catalog.Privileges
}

// Abilities takes an object that the call has described.
func (c *Call) Abilities(described Info) Abilities {
	return Abilities{c.subject.Manages(described.Object), c.subject.Usable(described.Object)}
}

// IsAdmin reports whether the caller is a metastore admin.
func (c *Call) IsAdmin() bool { return c.subject.IsAdmin() }
