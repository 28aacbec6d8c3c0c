// Package unity serves the Unity Catalog REST API.
package unity

import (
	"cmp"
	"context"
	"strings"

	"github.com/go-chi/chi/v5"

	"tarn/catalog"
	"tarn/engine"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/unityapi"
	"tarn/server/httpx"
)

type handlers struct{ engine *engine.Engine }

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate, e *engine.Engine) {
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{e})
	mountSlashedTags(router)
}

// resource is the REST shape T of one kind of securable, with the operations that all kinds share.
type resource[T any] struct {
	kind   catalog.Kind
	encode func(metastore.Info) T
}

func (r resource[T]) answer(info metastore.Info, err error) (encoded T, _ error) {
	if err != nil {
		return encoded, err
	}
	return r.encode(info), nil
}

func (r resource[T]) create(ctx context.Context, name catalog.Name, body *catalog.Body, location, credential string) (T, error) {
	placement, err := metastore.ParsePlacement(location, credential, "")
	if err != nil {
		return r.answer(metastore.Info{}, err)
	}
	return r.answer(httpx.Call(ctx).CreateAt(r.kind, name, body, placement))
}

func (r resource[T]) get(ctx context.Context, dotted string) (T, error) {
	name, err := catalog.ParseName(r.kind, dotted)
	if err != nil {
		return r.answer(metastore.Info{}, err)
	}
	return r.answer(httpx.Call(ctx).Get(ctx, r.kind, name))
}

func (r resource[T]) list(ctx context.Context, container catalog.Name, limit int, token string) (_ []T, next string, _ error) {
	page, err := httpx.DecodePage(limit, token)
	if err != nil {
		return nil, "", err
	}
	listing, err := httpx.Call(ctx).List(ctx, r.kind, container, page)
	if err == nil && listing.More {
		next = httpx.PageToken(listing.Items[len(listing.Items)-1].Name)
	}
	return httpx.Map(listing.Items, r.encode), next, err
}

func (r resource[T]) update(ctx context.Context, dotted string, update *api.Update) (T, error) {
	name, err := catalog.ParseName(r.kind, dotted)
	if err = cmp.Or(err, checkSupported(update)); err != nil {
		return r.answer(metastore.Info{}, err)
	}
	alteration := metastore.Alteration{Owner: update.Owner, Comment: update.Comment, Properties: update.Properties}
	if alteration.Placement, err = metastore.ParsePlacement(update.URL, update.CredentialName, ""); err != nil {
		return r.answer(metastore.Info{}, err)
	}
	if update.NewName != "" {
		alteration.Name = name.Parent().Child(update.NewName)
	}
	return r.answer(httpx.Call(ctx).Alter(ctx, r.kind, name, alteration))
}

// checkSupported refuses the restrictions that Tarn lacks, since ignoring one would leave an object open.
func checkSupported(update *api.Update) error {
	switch {
	case update.ReadOnly:
		return errs.Unsupportedf("A read-only external location")
	case update.IsolationMode != "" && !strings.HasSuffix(update.IsolationMode, "OPEN"):
		return errs.Unsupportedf("The isolation mode %.50q", update.IsolationMode)
	case update.StorageRoot != "":
		return errs.Unsupportedf("Changing a managed location")
	}
	return nil
}

func (r resource[T]) drop(ctx context.Context, dotted string, force bool) error {
	name, err := catalog.ParseName(r.kind, dotted)
	if err != nil {
		return err
	}
	return httpx.Call(ctx).Drop(r.kind, name, force)
}

func metastoreID(info metastore.Info) string { return string(info.Ancestor(catalog.Metastore).ID) }

func properties(info metastore.Info) api.Properties {
	if info.Properties == nil {
		return api.Properties{}
	}
	return info.Properties
}

// nameKey sorts as names do, part by part: no name holds a space, or anything that sorts before one.
func nameKey(info metastore.Info) string { return strings.Join(info.FullName(), " ") }
