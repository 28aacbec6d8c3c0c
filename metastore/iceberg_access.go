package metastore

import (
	"context"
	"net/http"
	"time"

	"tarn/authz"
	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/storage"
	"tarn/storage/remote"
)

// IcebergAccess is how an Iceberg client reaches a table's files.
type IcebergAccess struct {
	Vended
	remote.Address
}

// permitIceberg opens the files of a table, or of the caller's staged one: for writing, if the caller may write.
// An engine that was given the table's id keeps its access when the name changes, or passes to another table.
func (c *Call) permitIceberg(ctx context.Context, ref TableRef, use authz.Use) (authz.VendPermit, error) {
	record := c.snapshot.Securable(ref.ID)
	if ref.ID == "" && c.snapshot.Find(catalog.Table, ref.Name) == nil {
		record = c.lastStaged(ref.Name)
	}
	if record != nil && record.Staged {
		_, permit, err := c.m.staged(&c.view, record.ID)
		return permit, err
	}
	if ref.ID != "" {
		table, err := c.findByID(catalog.Table, ref.ID)
		if err != nil {
			return authz.VendPermit{}, err
		}
		ref.Name = table.FullName()
	}
	table, err := c.m.findServed(ctx, &c.view, catalog.Table, ref.Name)
	if err != nil {
		return authz.VendPermit{}, err
	}
	if table.Metadata == "" { // it is another format's, which Iceberg's clients only read
		return c.subject.VendConverted(table)
	}
	return c.subject.VendOrCopy(table, use)
}

func (c *Call) accessAction(ref TableRef, use authz.Use) action {
	if ref.ID != "" {
		return vendAction("Table", use, c.idParams(catalog.Table, ref.ID)...)
	}
	return vendAction("Table", use, "full_name_arg", ref.Name.String())
}

// VendIceberg issues a credential for a table's folder. Iceberg's clients do not say what for, so it allows writing
// if the caller may write.
func (c *Call) VendIceberg(ctx context.Context, ref TableRef) (IcebergAccess, error) {
	recorded := len(c.unrecorded)
	access, err := c.vendIceberg(ctx, ref, authz.Writing)
	unwritable := errs.Is(err, errs.Denied) || err != nil && errs.From(err).Class == remote.CannotVendClass
	if unwritable || err == nil && !access.Write { // which the caller never asked for
		c.unrecorded = c.unrecorded[:recorded]
		if err == nil {
			return access, c.record(c.accessAction(ref, authz.Reading), nil)
		}
		return c.vendIceberg(ctx, ref, authz.Reading)
	}
	return access, err
}

func (c *Call) vendIceberg(ctx context.Context, ref TableRef, use authz.Use) (IcebergAccess, error) {
	return read(c, c.accessAction(ref, use), func() (access IcebergAccess, _ error) {
		permit, err := c.permitIceberg(ctx, ref, use)
		if err != nil {
			return access, err
		}
		terms, _ := permit.Terms() // it was just issued
		return c.accessTo(ctx, permit, c.m.folderOf(terms))
	})
}

func (c *Call) accessTo(ctx context.Context, permit authz.VendPermit, folder storage.Location) (access IcebergAccess, err error) {
	if access.Vended, err = c.vendFolder(ctx, permit, folder); err == nil {
		access.Address, err = c.addressOf(ctx, folder)
	}
	return access, err
}

// addressOf says where the store around a folder answers.
func (c *Call) addressOf(ctx context.Context, folder storage.Location) (remote.Address, error) {
	if folder.Scheme() == "file" {
		return remote.Address{}, nil
	}
	client, err := c.m.clientFor(ctx, c.snapshot, folder)
	if err != nil {
		return remote.Address{}, err
	}
	return client.Address(), nil
}

// IcebergStorage is where a table's files are, and on what terms the caller would get a credential for them.
type IcebergStorage struct {
	Folder storage.Location
	remote.Address
	Lifetime time.Duration
	Writable bool
}

// IcebergStorage describes the storage of a table that the call has loaded.
func (c *Call) IcebergStorage(ctx context.Context, table IcebergTable) (IcebergStorage, error) {
	folder := c.m.folderOf(authz.VendTerms{Object: table.Object, Shelf: table.shelf})
	address, err := c.addressOf(ctx, folder)
	return IcebergStorage{folder, address, c.m.config.Storage.CredentialLifetime, c.subject.Missing(table.Object, catalog.Modify) == nil}, err
}

// SignIceberg signs one request to S3, if all that it touches is inside the table.
func (c *Call) SignIceberg(ctx context.Context, ref TableRef, request remote.Request) (remote.Signed, error) {
	use := authz.Reading
	if request.Writes() {
		use = authz.Writing
	}
	attempted := c.accessAction(ref, use)
	attempted.name, attempted.params = "signTableRequest", append(attempted.params, "method", request.Method)
	return read(c, attempted, func() (remote.Signed, error) {
		permit, err := c.permitIceberg(ctx, ref, use)
		if err != nil {
			return remote.Signed{}, err
		}
		terms, _ := permit.Terms() // it was just issued
		folder := c.m.folderOf(terms)
		if folder.Scheme() == "file" { // as with a credential, there are no keys to use
			return remote.Signed{URL: request.URL, Headers: http.Header{}}, nil
		}
		client, err := c.m.clientFor(ctx, c.snapshot, folder)
		if err != nil {
			return remote.Signed{}, err
		}
		return client.Sign(ctx, remote.Scope{Folder: folder, Write: terms.Write}, request)
	})
}
