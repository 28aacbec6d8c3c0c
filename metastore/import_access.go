package metastore

import (
	"maps"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/identity"
)

// ImportedAccess is an object's owner, grants and tags, as its source spells them.
type ImportedAccess struct {
	Owner string
	// Grants has privileges by principal.
	Grants     map[string][]string
	Tags       catalog.Tags
	ColumnTags map[string]catalog.Tags
}

func (a ImportedAccess) isZero() bool {
	return a.Owner == "" && len(a.Grants)+len(a.Tags)+len(a.ColumnTags) == 0
}

// endow adds imported tags, grants and an owner to a record that the caller manages, each audited as it would be alone.
// A principal or privilege that Tarn lacks is left out, which gives less. A tag is not, since a policy may read it.
func (e *edit) endow(object *catalog.Object, access ImportedAccess, columns []datatype.Field, outcome *Imported) error {
	kind, name := object.Kind, object.FullName()
	tags := merged(access.ColumnTags, map[string]catalog.Tags{"": access.Tags}, nil)
	for _, column := range slices.Sorted(maps.Keys(tags)) {
		held := object.Tags
		if column != "" {
			held = object.ColumnTags[catalog.Fold(column)]
		}
		if change := (TagChange{Column: column, Set: tags[column]}); !maps.Equal(held, merged(held, change.Set, nil)) {
			if err := e.retag(object, columns, change); err != nil {
				return err
			}
			e.audited = append(e.audited, change.action(kind, name))
		}
	}
	if changes := e.importedGrants(object, access.Grants, outcome); len(changes) > 0 {
		granted, err := e.changedGrants(object, changes)
		if err != nil {
			return err
		}
		object.Grants, e.audited = granted.Grants, append(e.audited, updateActions(kind, name, changes)...)
	}
	if access.Owner == "" {
		return nil
	}
	if owner, err := identity.Find(e.snapshot, access.Owner); err != nil {
		outcome.notef("Its owner, %s, is no principal in Tarn, so %s owns it.", access.Owner, e.snapshot.PrincipalName(object.Owner))
	} else if owner.ID != object.Owner {
		e.audited = append(e.audited, Alteration{Owner: access.Owner}.action(kind, name))
		return e.transfer(object, access.Owner)
	}
	return nil
}

// importedGrants returns those that can be given and that the object lacks. One that it has keeps its expiry.
func (e *edit) importedGrants(object *catalog.Object, grants map[string][]string, outcome *Imported) (changes []GrantChange) {
	for _, name := range slices.Sorted(maps.Keys(grants)) {
		principal, err := identity.Find(e.snapshot, name)
		if err != nil {
			outcome.notef("%s is no principal in Tarn, and gets no grants.", name)
			continue
		}
		change := GrantChange{Principal: name}
		for _, text := range grants[name] {
			privilege, err := catalog.ParsePrivilege(text)
			if err == nil {
				err = e.checkGrantable(object, GrantChange{Add: catalog.SetOf(privilege)})
			}
			if err != nil {
				outcome.notef("%s does not get %s: %s", name, text, err)
			} else if !slices.ContainsFunc(object.Grants, func(held catalog.Grant) bool { return held.Principal == principal.ID && held.Privilege == privilege }) {
				change.Add |= catalog.SetOf(privilege)
			}
		}
		if change.Add != 0 {
			changes = append(changes, change)
		}
	}
	return changes
}
