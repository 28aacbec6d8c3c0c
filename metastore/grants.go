package metastore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/identity"
	"tarn/internal/errs"
)

// GrantChange grants and revokes privileges for one principal. Revokes apply first.
type GrantChange struct {
	Principal   string
	Add, Remove catalog.Privileges
	// Expires ends the added grants. Zero means never.
	Expires time.Time
}

// Grant is a privilege that reaches an object, and where it was given.
type Grant struct {
	catalog.Grant
	PrincipalName string
	On            *catalog.Object
}

func permissionsAction(verb string, kind catalog.Kind, name catalog.Name, params ...string) action {
	attempted := objectAction(verb, kind, name, append([]string{"securable_type", string(kind)}, params...)...)
	attempted.name = verb + "Permissions"
	return attempted
}

// updateActions has one action for each change, so that a record's size limit never hides a grant.
func updateActions(kind catalog.Kind, name catalog.Name, changes []GrantChange) []action {
	actions := make([]action, len(changes))
	for i, change := range changes {
		summary := fmt.Sprintf("%s: add [%s], remove [%s]", change.Principal, change.Add, change.Remove)
		if !change.Expires.IsZero() {
			summary += ", until " + change.Expires.UTC().Format(time.RFC3339)
		}
		actions[i] = permissionsAction("update", kind, name, "changes", summary)
	}
	if len(actions) == 0 {
		return []action{permissionsAction("update", kind, name)}
	}
	return actions
}

// UpdateGrants applies all changes to an object that the caller manages, or none. It returns the grants
// that are then on the object itself.
func (c *Call) UpdateGrants(kind catalog.Kind, name catalog.Name, changes []GrantChange) ([]Grant, error) {
	actions := updateActions(kind, name, changes)
	var id catalog.ID
	err := c.change(actions[0], func(_ context.Context, e *edit) error {
		object, err := e.findManaged(kind, name)
		if err != nil {
			return err
		}
		id, e.audited = object.ID, actions
		return e.updateGrants(object, changes)
	})
	if err != nil {
		return nil, err
	}
	return c.grantsReaching(c.snapshot.Object(id), false), nil
}

// UpdateGrantsOnTables is [Call.UpdateGrants] for each table that a schema holds now. The caller must
// manage the schema.
func (c *Call) UpdateGrantsOnTables(schemaName catalog.Name, changes []GrantChange) error {
	return c.change(permissionsAction("update", catalog.Schema, schemaName, "all_tables", "true"), func(_ context.Context, e *edit) error {
		schema, err := e.findManaged(catalog.Schema, schemaName)
		if err != nil {
			return err
		}
		// A stand-in, so that a bad change fails on an empty schema too.
		if _, err := e.changedGrants(&catalog.Object{Securable: &catalog.Securable{Kind: catalog.Table}, Container: schema}, changes); err != nil {
			return err
		}
		for _, table := range slices.Collect(e.snapshot.Children(schema, catalog.Table, "")) {
			if table.Kind == catalog.Table {
				e.audited = append(e.audited, updateActions(catalog.Table, table.FullName(), changes)...)
				err = errors.Join(err, e.updateGrants(table, changes))
			}
		}
		return err
	})
}

func (e *edit) updateGrants(object *catalog.Object, changes []GrantChange) error {
	edited, err := e.changedGrants(object, changes)
	if err == nil {
		e.draft.Put(edited)
	}
	return err
}

func (e *edit) changedGrants(object *catalog.Object, changes []GrantChange) (*catalog.Securable, error) {
	edited := object.Clone()
	for _, change := range changes {
		if err := e.checkGrantable(object, change); err != nil {
			return nil, err
		}
		grantee, err := e.grantee(object, change.Principal, change.Add != 0)
		if err != nil {
			return nil, err
		}
		replaced := change.Remove | change.Add
		if change.Remove.Has(catalog.AllPrivileges) {
			replaced |= ^catalog.OutsideAll
		}
		edited.Grants = slices.DeleteFunc(edited.Grants, func(grant catalog.Grant) bool {
			return grant.Principal == grantee && replaced.Has(grant.Privilege) || !catalog.Live(grant.Expires, e.now)
		})
		for privilege := range change.Add.All() {
			edited.Grants = append(edited.Grants, catalog.Grant{
				Principal: grantee, Privilege: privilege, Grantor: e.subject.Principal.Name, Expires: change.Expires,
			})
		}
	}
	return edited, nil
}

func (e *edit) checkGrantable(object *catalog.Object, change GrantChange) error {
	if object.Virtual {
		return errs.Unsupportedf("Granting on an information schema, which is open to all who see its catalog,")
	}
	grantable := object.Grantable()
	if wrong := (change.Add | change.Remove) &^ grantable; wrong != 0 {
		return errs.Invalidf("PRIVILEGE_NOT_APPLICABLE", "%s does not apply to a %s, which takes %s.",
			wrong, object.Noun(), cmp.Or(grantable.String(), "none"))
	}
	if change.Add.Has(catalog.ExternalUseSchema) && !e.subject.Is(object.Ancestor(catalog.Catalog).Owner) {
		return errs.Deniedf("Only the catalog's owner may grant %s.", catalog.ExternalUseSchema)
	}
	if !catalog.Live(change.Expires, e.now) {
		return errs.BadValuef("The grant's expiry, %s, is in the past.", change.Expires.UTC().Format(time.RFC3339))
	}
	return nil
}

// Grants lists the grants on an object, sorted, for one principal or, if that is empty, for all. Only a
// manager may ask about anyone else.
func (c *Call) Grants(kind catalog.Kind, name catalog.Name, principal string, inherited bool) ([]Grant, error) {
	return c.grants(kind, name, principal, inherited, func(named *catalog.Principal) map[catalog.ID]bool { return map[catalog.ID]bool{named.ID: true} })
}

// EffectiveGrants is [Call.Grants] with the inherited ones and, for one principal, those of its groups.
func (c *Call) EffectiveGrants(kind catalog.Kind, name catalog.Name, principal string) ([]Grant, error) {
	return c.grants(kind, name, principal, true, func(named *catalog.Principal) map[catalog.ID]bool {
		return identity.Identities(c.snapshot, named, c.now)
	})
}

func (c *Call) grants(kind catalog.Kind, name catalog.Name, principal string, inherited bool, holders func(*catalog.Principal) map[catalog.ID]bool) ([]Grant, error) {
	return read(c, permissionsAction("get", kind, name, "principal", principal), func() ([]Grant, error) {
		find := c.findManaged
		if catalog.Fold(principal) == catalog.Fold(c.Caller().Name) {
			find = c.find
		}
		object, err := find(kind, name)
		if err != nil {
			return nil, err
		}
		grants := c.grantsReaching(object, inherited)
		if principal == "" {
			return grants, nil
		}
		id, err := c.grantee(object, principal, false)
		if err != nil {
			return nil, err
		}
		wanted := map[catalog.ID]bool{id: true}
		if named := c.snapshot.Principal(id); named != nil {
			wanted = holders(named)
		}
		return slices.DeleteFunc(grants, func(grant Grant) bool { return !wanted[grant.Principal] }), nil
	})
}

func (v *view) grantsReaching(object *catalog.Object, inherited bool) []Grant {
	var grants []Grant
	for on := object; on == object || inherited && on != nil && on.Kind != catalog.Metastore; on = on.Container {
		for _, grant := range on.Grants {
			if object.Grantable().Has(grant.Privilege) && catalog.Live(grant.Expires, v.now) {
				grants = append(grants, Grant{grant, v.granteeName(grant.Principal), on})
			}
		}
	}
	slices.SortFunc(grants, func(a, b Grant) int {
		return cmp.Or(strings.Compare(a.PrincipalName, b.PrincipalName),
			strings.Compare(a.Privilege.String(), b.Privilege.String()), cmp.Compare(a.On.Kind, b.On.Kind))
	})
	return grants
}
