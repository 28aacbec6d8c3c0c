// Package connections serves the connections that foreign catalogs are read through.
package connections

import (
	"context"
	"maps"
	"strings"

	"github.com/go-chi/chi/v5"

	"tarn/catalog"
	"tarn/metastore"
	api "tarn/openapi/connectionsapi"
	"tarn/server/httpx"
)

type handlers struct{}

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate) {
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{})
}

func encode(info metastore.Info) api.ConnectionInfo {
	return api.ConnectionInfo{
		ConnectionID: string(info.ID), Name: info.Name, FullName: info.Name, MetastoreID: string(info.Parent), SecurableType: string(info.Kind),
		ConnectionType: info.Format, Options: info.Options, Properties: info.Properties, ReadOnly: true, Comment: info.Comment, Owner: info.OwnerName,
		CreatedAt: info.Created.At.UnixMilli(), CreatedBy: info.Created.By, UpdatedAt: info.Updated.At.UnixMilli(), UpdatedBy: info.Updated.By,
	}
}

func answer(info metastore.Info, err error) (api.ConnectionInfo, error) {
	if err != nil {
		return api.ConnectionInfo{}, err
	}
	return encode(info), nil
}

func together(options, secrets map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, options)
	maps.Copy(all, secrets)
	return all
}

func (handlers) CreateConnection(ctx context.Context, r api.CreateConnectionRequestObject) (api.CreateConnectionResponseObject, error) {
	body := catalog.Body{Comment: r.Body.Comment, Properties: r.Body.Properties, Options: together(r.Body.Options, r.Body.Secrets)}
	info, err := answer(httpx.Call(ctx).CreateConnection(catalog.Name{r.Body.Name}, strings.ToUpper(r.Body.ConnectionType), body))
	return api.CreateConnection200JSONResponse(info), err
}

func (handlers) GetConnection(ctx context.Context, r api.GetConnectionRequestObject) (api.GetConnectionResponseObject, error) {
	info, err := answer(httpx.Call(ctx).Get(ctx, catalog.Connection, catalog.Name{r.Name}))
	return api.GetConnection200JSONResponse(info), err
}

func (handlers) ListConnections(ctx context.Context, r api.ListConnectionsRequestObject) (api.ListConnectionsResponseObject, error) {
	page, err := httpx.DecodePage(r.Params.MaxResults, r.Params.PageToken)
	if err != nil {
		return nil, err
	}
	listing, err := httpx.Call(ctx).List(ctx, catalog.Connection, nil, page)
	list := api.ListConnections200JSONResponse{Connections: httpx.Map(listing.Items, encode)}
	if err == nil && listing.More {
		list.NextPageToken = httpx.PageToken(listing.Items[len(listing.Items)-1].Name)
	}
	return list, err
}

func (handlers) UpdateConnection(ctx context.Context, r api.UpdateConnectionRequestObject) (api.UpdateConnectionResponseObject, error) {
	alteration := metastore.Alteration{Owner: r.Body.Owner, Comment: r.Body.Comment}
	if r.Body.NewName != "" {
		alteration.Name = catalog.Name{r.Body.NewName}
	}
	info, err := answer(httpx.Call(ctx).AlterConnection(ctx, catalog.Name{r.Name}, alteration, together(r.Body.Options, r.Body.Secrets)))
	return api.UpdateConnection200JSONResponse(info), err
}

func (handlers) DeleteConnection(ctx context.Context, r api.DeleteConnectionRequestObject) (api.DeleteConnectionResponseObject, error) {
	return api.DeleteConnection200JSONResponse{}, httpx.Call(ctx).Drop(catalog.Connection, catalog.Name{r.Name}, r.Params.Force)
}
