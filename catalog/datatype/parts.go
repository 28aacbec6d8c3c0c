package datatype

import "slices"

// Parts are a copy of what is directly inside t: a struct's fields, an array's element, or a map's key and value.
func (t Type) Parts() []Field {
	switch t.Kind {
	case KindArray:
		return []Field{{Name: "element", Type: *t.Elem}}
	case KindMap:
		return []Field{{Name: "key", Type: *t.Key}, {Name: "value", Type: *t.Elem}}
	}
	return slices.Clone(t.Fields)
}

// WithParts is t with other [Type.Parts].
func (t Type) WithParts(parts []Field) Type {
	switch t.Kind {
	case KindArray:
		return Array(parts[0].Type)
	case KindMap:
		return Map(parts[0].Type, parts[1].Type)
	}
	t.Fields = parts
	return t
}

// Replace is t with another type in the place of each one of a kind.
func (t Type) Replace(kind Kind, with Type) Type {
	if t.Kind == kind {
		return with
	}
	parts := t.Parts()
	for i, part := range parts {
		parts[i].Type = part.Type.Replace(kind, with)
	}
	return t.WithParts(parts)
}
