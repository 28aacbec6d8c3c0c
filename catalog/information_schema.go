package catalog

import "slices"

const informationSchema = "information_schema"

// informationViews lists, by name, the views in every catalog's information schema.
var informationViews = []string{
	"catalog_privileges", "catalog_tags", "catalogs", "column_masks", "column_tags", "columns", "key_column_usage", "parameters",
	"referential_constraints", "routine_privileges", "routines",
	"row_filters", "schema_privileges", "schema_tags", "schemata", "table_constraints", "table_privileges", "table_tags", "tables",
	"views", "volume_privileges", "volume_tags", "volumes",
}

// virtualNames lists the children that a container has without their being stored.
func virtualNames(container *Object, kind Kind) []string {
	switch {
	case container == nil:
	case container.Kind == Catalog && kind == Schema:
		return []string{informationSchema}
	case container.Virtual && container.Kind == Schema && kind.Namespace() == Table:
		return informationViews
	}
	return nil
}

func virtualChild(container *Object, kind Kind, name string) *Object {
	if !slices.Contains(virtualNames(container, kind), name) {
		return nil
	}
	if kind == Table {
		kind = View
	}
	return &Object{Container: container, Securable: &Securable{
		ID: container.ID + virtualSeparator + ID(name), Kind: kind, Parent: container.ID, Name: name, Spelling: name,
		Owner: MetastoreAdmins, Created: container.Created, Updated: container.Created, Builtin: true, Virtual: true,
	}}
}

// A virtual object's id is its container's, then this, then its name.
const virtualSeparator = ":"
