package catalog

import (
	"iter"
	"slices"
)

// Origin is what a foreign table is in its source, by which Tarn knows it again under another name.
type Origin struct {
	// ID is empty if the source has no such thing.
	ID      string         `json:"id,omitempty"`
	Columns []ColumnOrigin `json:"columns,omitempty"`
}

// ColumnOrigin is what a column is in its source.
type ColumnOrigin struct {
	// ID is zero if the source does not number its columns.
	ID   int    `json:"id,omitempty"`
	Type string `json:"type"`
}

// Equal reports whether nothing has changed at the source.
func (o Origin) Equal(other Origin) bool {
	return o.ID == other.ID && slices.Equal(o.Columns, other.Columns)
}

// Mirrors reports whether s is a schema or table that stands for one in another system.
func (s *Securable) Mirrors() bool { return s.Foreign && s.Kind != Catalog }

// Gone yields the schemas or tables that a foreign container's source no longer has.
func (s *Snapshot) Gone(container ID) iter.Seq[*Securable] {
	return under[*Securable](s, "", "gone", string(container))
}

// GoneChild returns what a foreign container last had under a name, or nil.
func (s *Snapshot) GoneChild(container ID, name string) *Securable {
	return byKey[*Securable](s, key("gone", string(container), Fold(name)))
}
