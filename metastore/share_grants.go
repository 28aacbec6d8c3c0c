package metastore

import (
	"slices"

	"tarn/catalog"
	"tarn/identity"
)

// grantee returns the id of whoever has a name in the grants on object. On a share that is a recipient, which the
// caller must manage to give it anything.
func (v *view) grantee(object *catalog.Object, name string, giving bool) (catalog.ID, error) {
	if object.Kind != catalog.Share {
		principal, err := identity.Find(v.snapshot, name)
		if err != nil {
			return "", err
		}
		return principal.ID, nil
	}
	if known := v.snapshot.Find(catalog.Recipient, catalog.Name{name}); !giving && known != nil && slices.ContainsFunc(object.Grants, heldBy(known)) {
		return known.ID, nil
	}
	recipient, err := v.findManaged(catalog.Recipient, catalog.Name{name})
	if err != nil {
		return "", err
	}
	return recipient.ID, nil
}

func heldBy(recipient *catalog.Object) func(catalog.Grant) bool {
	return func(grant catalog.Grant) bool { return grant.Principal == recipient.ID }
}

func (v *view) granteeName(id catalog.ID) string {
	if recipient := v.snapshot.Securable(id); recipient != nil {
		return recipient.Name
	}
	return v.snapshot.PrincipalName(id)
}

// grantsTo returns a recipient's live grants, by their shares' names.
func (v *view) grantsTo(recipient *catalog.Object) (grants []Grant) {
	for share := range v.snapshot.Children(v.snapshot.Root(), catalog.Share, "") {
		if i := slices.IndexFunc(share.Grants, heldBy(recipient)); i >= 0 && catalog.Live(share.Grants[i].Expires, v.now) {
			grants = append(grants, Grant{share.Grants[i], recipient.Name, share})
		}
	}
	return grants
}

// RecipientGrants lists what is granted to a recipient that the caller manages.
func (c *Call) RecipientGrants(name catalog.Name) ([]Grant, error) {
	return read(c, permissionsAction("getShare", catalog.Recipient, name), func() ([]Grant, error) {
		recipient, err := c.findManaged(catalog.Recipient, name)
		if err != nil {
			return nil, err
		}
		return c.grantsTo(recipient), nil
	})
}

// revokeShares takes the grants of a recipient that is being dropped.
func (e *edit) revokeShares(recipient *catalog.Object) {
	for _, grant := range e.grantsTo(recipient) {
		share := grant.On.Clone()
		share.Grants = slices.DeleteFunc(share.Grants, heldBy(recipient))
		e.draft.Put(share)
	}
}
