package metastore

import (
	"context"
	"errors"
	"strconv"

	"tarn/authz"
	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/storage"
	"tarn/storage/remote"
)

func vendAction(noun string, use authz.Use, params ...string) action {
	operation := [...]string{authz.Reading: "READ", authz.Writing: "READ_WRITE", authz.CreatingTable: "CREATE_TABLE"}[use]
	return action{service: catalogService, name: "generateTemporary" + noun + "Credential", params: append(params, "operation", operation)}
}

// Vended is a credential, and whether it allows writing.
type Vended struct {
	remote.Temporary
	Write bool
}

// idParams names, for the audit log, an object that the caller gave by id.
func (v *view) idParams(kind catalog.Kind, id catalog.ID) []string {
	params := []string{kind.Lower() + "_id", string(id)}
	if object := v.snapshot.Object(id); object != nil && object.Kind.Namespace() == kind {
		return append([]string{"full_name_arg", object.FullName().String()}, params...)
	}
	return params
}

// findByID is [view.find] for a caller who gave no name, so the answer for an unseen object gives none.
func (v *view) findByID(kind catalog.Kind, id catalog.ID) (*catalog.Object, error) {
	missing := errs.New(errs.NotFound, kind.Spec().ErrorNoun+"_NOT_FOUND",
		"The %s with the id %.80q does not exist, or you may not see it.", kind.Lower(), id)
	object := v.snapshot.Object(id)
	if missing.Concealed = object != nil && object.Kind.Namespace() == kind; !missing.Concealed || !v.subject.Knows(object) {
		return nil, missing
	}
	return object, v.subject.RequireSeen(object)
}

// VendAsset issues a credential for the files of the table, staging table or volume with the given id.
func (c *Call) VendAsset(ctx context.Context, kind catalog.Kind, id catalog.ID, use authz.Use) (remote.Temporary, error) {
	if record := c.snapshot.Securable(id); kind == catalog.Table && record != nil && record.Staged && record.Owner == c.Caller().ID {
		vended, err := c.VendStaged(ctx, id)
		return vended.Temporary, err
	}
	vended, err := c.vendFound(ctx, vendAction(kind.Spec().Noun, use, c.idParams(kind, id)...), use,
		func() (*catalog.Object, error) { return c.findByID(kind, id) })
	return vended.Temporary, err
}

// VendTable is [Call.VendAsset] by name. In a local folder, where there are no keys to give, a reader who asks
// to write is told READ: Delta always asks that first, and after a refusal fails on an answer without keys.
func (c *Call) VendTable(ctx context.Context, name catalog.Name, use authz.Use) (Vended, error) {
	table := c.snapshot.Find(catalog.Table, name)
	if table != nil && c.m.locate(table.Securable).Scheme() == "file" && c.subject.Missing(table, catalog.Modify) != nil {
		use = authz.Reading
	}
	return c.vendFound(ctx, vendAction("Table", use, "full_name_arg", name.String()), use,
		func() (*catalog.Object, error) { return c.find(catalog.Table, name) })
}

func (c *Call) vendFound(ctx context.Context, attempted action, use authz.Use, find func() (*catalog.Object, error)) (Vended, error) {
	return read(c, attempted, func() (Vended, error) {
		asset, err := find()
		if err != nil {
			return Vended{}, err
		}
		permit, err := c.subject.Vend(asset, use)
		if err != nil {
			return Vended{}, err
		}
		return c.vendFolder(ctx, permit, c.m.locate(asset.Securable))
	})
}

func (c *Call) vendFolder(ctx context.Context, permit authz.VendPermit, folder storage.Location) (Vended, error) {
	terms, _ := permit.Terms() // vend reports the error
	temporary, err := c.vend(ctx, permit, folder)
	return Vended{temporary, terms.Write}, err
}

// VendPath issues a credential for a path, by the grants of the asset or the external location around it.
func (c *Call) VendPath(ctx context.Context, path storage.Location, use authz.Use) (remote.Temporary, error) {
	return read(c, vendAction("Path", use, "url", path.String()), func() (remote.Temporary, error) {
		governor, err := c.governor(path)
		if err != nil {
			return remote.Temporary{}, err
		}
		permit, err := c.subject.Vend(governor, use)
		if err == nil && governor.Kind == catalog.ExternalLocation {
			err = c.requireBare(path)
		}
		if err != nil {
			return remote.Temporary{}, concealPath(path, err)
		}
		return c.vend(ctx, permit, path)
	})
}

// VendModelVersion issues a credential for the files of one version of a model.
func (c *Call) VendModelVersion(ctx context.Context, name catalog.Name, number int64, use authz.Use) (remote.Temporary, error) {
	attempted := vendAction("ModelVersion", use, "full_name_arg", name.String(), "version", strconv.FormatInt(number, 10))
	return read(c, attempted, func() (remote.Temporary, error) {
		version, err := c.findVersion(ctx, VersionRef{Model: name, Number: number})
		if err != nil {
			return remote.Temporary{}, err
		}
		permit, err := c.subject.Vend(version.Model, use)
		if err != nil {
			return remote.Temporary{}, err
		}
		if use != authz.Reading && version.Status != catalog.PendingRegistration {
			return remote.Temporary{}, errs.BadValuef("Version %d of %s is finalized, so its files cannot be written.", number, name.SQL())
		}
		return c.vend(ctx, permit, version.Storage)
	})
}

// folderOf is what a permit opens.
func (m *Metastore) folderOf(terms authz.VendTerms) storage.Location {
	if terms.Shelf != "" {
		return m.shelfFolder(terms.Shelf)
	}
	return m.locate(terms.Object.Securable)
}

// vend is the only way to a credential. The folder must lie inside what the permit is for.
func (c *Call) vend(ctx context.Context, permit authz.VendPermit, folder storage.Location) (remote.Temporary, error) {
	terms, err := permit.Terms()
	if err != nil {
		return remote.Temporary{}, err
	}
	if !c.m.folderOf(terms).Contains(folder) {
		return remote.Temporary{}, errors.New("the folder lies outside what the permit is for")
	}
	scope := remote.Scope{
		Folder: folder, Write: terms.Write, Holder: c.Caller().Name,
		Expires: c.now.Add(c.m.config.Storage.CredentialLifetime), Deadline: terms.Until,
	}
	if !catalog.Live(terms.Until, scope.Expires) {
		scope.Expires = terms.Until
	}
	if folder.Scheme() == "file" {
		return remote.Temporary{Folder: folder, Expires: scope.Expires}, nil
	}
	client, err := c.m.clientFor(ctx, c.snapshot, folder)
	if err != nil {
		return remote.Temporary{}, err
	}
	if terms.Converted && terms.Object.External && client.SameStore(c.m.stores.root) {
		scope.AlsoReads = c.m.uniformFolder(terms.Object.Securable)
	}
	return client.Vend(ctx, scope)
}

// ValidateLocation tries what Tarn does in an external location that the caller manages.
func (c *Call) ValidateLocation(ctx context.Context, name string) ([]remote.Finding, error) {
	return read(c, objectAction("validate", catalog.ExternalLocation, catalog.Name{name}), func() ([]remote.Finding, error) {
		location, err := c.findManaged(catalog.ExternalLocation, catalog.Name{name})
		if err != nil {
			return nil, err
		}
		store, err := c.m.storeFor(ctx, c.snapshot, location.Location)
		if err != nil {
			return nil, err
		}
		return remote.Validate(ctx, store, location.Location), nil
	})
}
