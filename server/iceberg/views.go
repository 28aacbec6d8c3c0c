package iceberg

import (
	"context"

	"tarn/catalog"
	"tarn/format/iceberg/metadata"
	api "tarn/openapi/icebergapi"
	"tarn/server/httpx"
)

// answerView makes a change that is answered with the view.
func answerView(ctx context.Context, name catalog.Name, change func() (*metadata.View, error)) (loaded, error) {
	view, err := onceOr(ctx, change, func() (*metadata.View, error) { return httpx.Call(ctx).LoadIcebergView(ctx, name) })
	if err != nil {
		return loaded{}, word(ctx, err, catalog.View, name)
	}
	return loadedOf(view.Document), nil
}

func (handlers) ListIcebergViews(ctx context.Context, r api.ListIcebergViewsRequestObject) (api.ListIcebergViewsResponseObject, error) {
	page, err := listIdentifiers(ctx, catalog.View, catalog.Name{r.Catalog, r.Namespace}, r.Params.PageToken, r.Params.PageSize)
	return api.ListIcebergViews200JSONResponse(page), err
}

func (handlers) CreateIcebergView(ctx context.Context, r api.CreateIcebergViewRequestObject) (api.CreateIcebergViewResponseObject, error) {
	name := catalog.Name{r.Catalog, r.Namespace, r.Body.Name}
	definition := metadata.ViewDefinition{Schema: r.Body.Schema, Version: r.Body.ViewVersion, Properties: r.Body.Properties}
	return answerView(ctx, name, func() (*metadata.View, error) {
		return httpx.Call(ctx).CreateIcebergView(ctx, name, definition, r.Body.Location)
	})
}

func (handlers) RegisterIcebergView(ctx context.Context, r api.RegisterIcebergViewRequestObject) (api.RegisterIcebergViewResponseObject, error) {
	name := catalog.Name{r.Catalog, r.Namespace, r.Body.Name}
	return answerView(ctx, name, func() (*metadata.View, error) {
		return httpx.Call(ctx).RegisterIcebergView(ctx, name, r.Body.MetadataLocation)
	})
}

func (handlers) LoadIcebergView(ctx context.Context, r api.LoadIcebergViewRequestObject) (api.LoadIcebergViewResponseObject, error) {
	name := catalog.Name{r.Catalog, r.Namespace, r.View}
	view, err := httpx.Call(ctx).LoadIcebergView(ctx, name)
	if err != nil {
		return nil, word(ctx, err, catalog.View, name)
	}
	return loadedOf(view.Document), nil
}

func (handlers) CommitIcebergView(ctx context.Context, r api.CommitIcebergViewRequestObject) (api.CommitIcebergViewResponseObject, error) {
	name, commit := catalog.Name{r.Catalog, r.Namespace, r.View}, metadata.ViewCommit{Requirements: r.Body.Requirements, Updates: r.Body.Updates}
	if err := checkIdentifier(name, r.Body.Identifier); err != nil {
		return nil, err
	}
	return answerView(ctx, name, func() (*metadata.View, error) { return httpx.Call(ctx).CommitIcebergView(ctx, name, commit) })
}

func (handlers) IcebergViewExists(ctx context.Context, r api.IcebergViewExistsRequestObject) (api.IcebergViewExistsResponseObject, error) {
	return api.IcebergViewExists204Response{}, exists(ctx, catalog.View, catalog.Name{r.Catalog, r.Namespace, r.View})
}

func (handlers) DropIcebergView(ctx context.Context, r api.DropIcebergViewRequestObject) (api.DropIcebergViewResponseObject, error) {
	return api.DropIcebergView204Response{}, drop(ctx, catalog.View, catalog.Name{r.Catalog, r.Namespace, r.View}, false)
}

func (handlers) RenameIcebergView(ctx context.Context, r api.RenameIcebergViewRequestObject) (api.RenameIcebergViewResponseObject, error) {
	return api.RenameIcebergView204Response{}, rename(ctx, catalog.View, r.Catalog, r.Body)
}
