package iceberg

import (
	"cmp"
	"context"
	"strings"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/icebergapi"
	"tarn/server/httpx"
)

// levelSeparator joins the levels of a namespace. No schema's name holds it, so a nested namespace is never found.
const levelSeparator = "\x1f"

const defaultPageSize = 1000

func nameOf(inCatalog string, identifier api.IcebergIdentifier) catalog.Name {
	return catalog.Name{inCatalog, strings.Join(identifier.Namespace, levelSeparator), identifier.Name}
}

// list pages only for a client that sends a token, even an empty one: others would not ask for the rest.
func list(ctx context.Context, kind catalog.Kind, container catalog.Name, token *string, size int) (_ []metastore.Info, next string, err error) {
	var page metastore.Page
	if token != nil {
		if page, err = httpx.DecodePage(cmp.Or(size, defaultPageSize), *token); err != nil {
			return nil, "", err
		}
	}
	listing, err := httpx.Call(ctx).ListIceberg(ctx, kind, container, page)
	if err == nil && listing.More {
		next = httpx.PageToken(listing.Items[len(listing.Items)-1].Name)
	}
	return listing.Items, next, word(ctx, err, catalog.Schema, container)
}

func listIdentifiers(ctx context.Context, kind catalog.Kind, schema catalog.Name, token *string, size int) (api.IcebergIdentifiers, error) {
	items, next, err := list(ctx, kind, schema, token, size)
	return api.IcebergIdentifiers{NextPageToken: next, Identifiers: httpx.Map(items, func(item metastore.Info) api.IcebergIdentifier {
		return api.IcebergIdentifier{Namespace: []string{item.Container.Spelling}, Name: item.Spelling}
	})}, err
}

func exists(ctx context.Context, kind catalog.Kind, name catalog.Name) error {
	return word(ctx, httpx.Call(ctx).FindIceberg(ctx, kind, name), kind, name)
}

func drop(ctx context.Context, kind catalog.Kind, name catalog.Name, purge bool) error {
	_, err := once(ctx, func() error { return httpx.Call(ctx).DropIceberg(kind, name, purge) })
	return word(ctx, err, kind, name)
}

func rename(ctx context.Context, kind catalog.Kind, inCatalog string, request *api.IcebergRename) error {
	from, to := nameOf(inCatalog, request.Source), nameOf(inCatalog, request.Destination)
	_, err := once(ctx, func() error { return httpx.Call(ctx).RenameIceberg(ctx, kind, from, to) })
	switch {
	case errs.Is(err, errs.Exists):
		return worded{error: err, message: "Cannot rename " + shown(from) + " to " + shown(to) + ". " + nouns[holderOf(ctx, kind, to)] + " already exists"}
	case err != nil && errs.From(err).Class == "SCHEMA_NOT_FOUND":
		return word(ctx, err, kind, to)
	}
	return word(ctx, err, kind, from)
}

// checkIdentifier refuses a commit whose body names something else than its path does.
func checkIdentifier(name catalog.Name, identifier api.IcebergIdentifier) error {
	if other := nameOf(name[0], identifier); identifier.Name != "" && other.String() != name.String() {
		return errs.BadValuef("The request is for %s, but its body names %s.", shown(name), shown(other))
	}
	return nil
}
