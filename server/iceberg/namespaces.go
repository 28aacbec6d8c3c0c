package iceberg

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"tarn/catalog"
	icebergformat "tarn/format/iceberg"
	"tarn/format/iceberg/metadata"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/icebergapi"
	"tarn/server/httpx"
)

// The properties that stand for a schema's own fields.
const commentProperty, locationProperty = "comment", "location"

func encodeNamespace(info metastore.Info) api.IcebergNamespace {
	properties := ordinary(info.Properties)
	if info.Comment != "" {
		properties[commentProperty] = info.Comment
	}
	if !info.Storage.IsZero() {
		properties[locationProperty] = icebergformat.Path(info.Storage)
	}
	return api.IcebergNamespace{Namespace: []string{info.Spelling}, Properties: properties}
}

func ordinary(properties map[string]string) map[string]string {
	kept := map[string]string{}
	maps.Copy(kept, properties)
	delete(kept, commentProperty)
	delete(kept, locationProperty)
	return kept
}

func loadNamespace(ctx context.Context, name catalog.Name) (metastore.Info, error) {
	info, err := httpx.Call(ctx).Get(ctx, catalog.Schema, name)
	return info, word(ctx, err, catalog.Schema, name)
}

func (handlers) ListIcebergNamespaces(ctx context.Context, r api.ListIcebergNamespacesRequestObject) (api.ListIcebergNamespacesResponseObject, error) {
	if r.Params.Parent != "" {
		_, err := loadNamespace(ctx, catalog.Name{r.Catalog, r.Params.Parent})
		return api.ListIcebergNamespaces200JSONResponse{Namespaces: [][]string{}}, err
	}
	items, next, err := list(ctx, catalog.Schema, catalog.Name{r.Catalog}, r.Params.PageToken, r.Params.PageSize)
	namespaces := httpx.Map(items, func(item metastore.Info) []string { return []string{item.Spelling} })
	return api.ListIcebergNamespaces200JSONResponse{Namespaces: namespaces, NextPageToken: next}, err
}

func (handlers) CreateIcebergNamespace(ctx context.Context, r api.CreateIcebergNamespaceRequestObject) (api.CreateIcebergNamespaceResponseObject, error) {
	if len(r.Body.Namespace) != 1 {
		return nil, errs.Unsupportedf("A namespace of %d levels, where a schema has one,", len(r.Body.Namespace))
	}
	name, properties := catalog.Name{r.Catalog, r.Body.Namespace[0]}, r.Body.Properties
	location, err := metadata.ParseRoot(properties[locationProperty])
	if err != nil {
		return nil, err
	}
	info, err := onceOr(ctx, func() (metastore.Info, error) {
		body := &catalog.Body{Comment: properties[commentProperty], Properties: ordinary(properties)}
		return httpx.Call(ctx).CreateAt(catalog.Schema, name, body, metastore.Placement{Location: location})
	}, func() (metastore.Info, error) { return loadNamespace(ctx, name) })
	if err != nil {
		return nil, word(ctx, err, catalog.Schema, name)
	}
	return api.CreateIcebergNamespace200JSONResponse(encodeNamespace(info)), nil
}

func (handlers) LoadIcebergNamespace(ctx context.Context, r api.LoadIcebergNamespaceRequestObject) (api.LoadIcebergNamespaceResponseObject, error) {
	info, err := loadNamespace(ctx, catalog.Name{r.Catalog, r.Namespace})
	if err != nil {
		return nil, err
	}
	return api.LoadIcebergNamespace200JSONResponse(encodeNamespace(info)), nil
}

func (handlers) IcebergNamespaceExists(ctx context.Context, r api.IcebergNamespaceExistsRequestObject) (api.IcebergNamespaceExistsResponseObject, error) {
	_, err := loadNamespace(ctx, catalog.Name{r.Catalog, r.Namespace})
	return api.IcebergNamespaceExists204Response{}, err
}

func (handlers) DropIcebergNamespace(ctx context.Context, r api.DropIcebergNamespaceRequestObject) (api.DropIcebergNamespaceResponseObject, error) {
	name := catalog.Name{r.Catalog, r.Namespace}
	_, err := once(ctx, func() error { return httpx.Call(ctx).Drop(catalog.Schema, name, false) })
	return api.DropIcebergNamespace204Response{}, word(ctx, err, catalog.Schema, name)
}

func (handlers) UpdateIcebergNamespace(ctx context.Context, r api.UpdateIcebergNamespaceRequestObject) (api.UpdateIcebergNamespaceResponseObject, error) {
	name, updates := catalog.Name{r.Catalog, r.Namespace}, r.Body.Updates
	info, err := loadNamespace(ctx, name)
	if err != nil {
		return nil, err
	}
	present := encodeNamespace(info).Properties
	outcome := api.UpdateIcebergNamespace200JSONResponse{Updated: append([]string{}, slices.Sorted(maps.Keys(updates))...), Removed: []string{}, Missing: []string{}}
	after := maps.Clone(present)
	maps.Copy(after, updates)
	for _, key := range r.Body.Removals {
		if _, both := updates[key]; both {
			return nil, worded{error: errs.BadValuef("The property %.100q is both set and removed.", key), status: http.StatusUnprocessableEntity}
		}
		if _, has := present[key]; has {
			outcome.Removed = append(outcome.Removed, key)
		} else {
			outcome.Missing = append(outcome.Missing, key)
		}
		delete(after, key)
	}
	if location, err := metadata.ParseRoot(after[locationProperty]); err != nil || location != info.Storage {
		return nil, errs.Unsupportedf("Changing the location of a schema")
	}
	alteration := metastore.Alteration{SetProperties: ordinary(updates), UnsetProperties: r.Body.Removals}
	if _, set := updates[commentProperty]; set || slices.Contains(r.Body.Removals, commentProperty) {
		alteration.Comment = new(after[commentProperty])
	}
	_, err = once(ctx, func() error {
		_, err := httpx.Call(ctx).Alter(ctx, catalog.Schema, name, alteration)
		return err
	})
	return outcome, word(ctx, err, catalog.Schema, name)
}
