package catalog

import (
	"slices"

	"tarn/catalog/datatype"
)

// Key is a table's primary key, or one of its foreign keys. It informs tools; nothing enforces it or relies on it.
type Key struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	// Primary is the id of a primary key: the key's own, or the one that it refers to. A foreign key ends with that.
	Primary ID `json:"primary"`
	// Table holds the primary key that a foreign key refers to, column for column. It is empty in a primary key.
	Table ID `json:"table,omitempty"`
}

// KeyDefinition is a [Key] as a statement gives it.
type KeyDefinition struct {
	// Name may be empty.
	Name    string
	Columns []string
	// Parent is nil for a primary key. ParentColumns may be nil.
	Parent        Name
	ParentColumns []string
}

// PrimaryKey is nil if the table has none.
func (s *Securable) PrimaryKey() *Key {
	if i := slices.IndexFunc(s.Keys, func(key Key) bool { return key.Table == "" }); i >= 0 {
		return &s.Keys[i]
	}
	return nil
}

// KeptKeys returns the keys whose columns are all among the given ones. Renamed leads from new names to old.
func KeptKeys(keys []Key, columns []datatype.Field, renamed map[string]string) (kept []Key) {
	for _, key := range keys {
		key.Columns = slices.Clone(key.Columns)
		for i, column := range key.Columns {
			for to, from := range renamed {
				if Fold(from) == Fold(column) {
					key.Columns[i] = to
				}
			}
		}
		if !slices.ContainsFunc(key.Columns, func(column string) bool { return datatype.FieldIndex(columns, column) < 0 }) {
			kept = append(kept, key)
		}
	}
	return kept
}
