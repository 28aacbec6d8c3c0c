// Package admin serves Tarn's own API: principals, tokens and loading files.
package admin

import (
	"context"

	"github.com/go-chi/chi/v5"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/engine"
	"tarn/engine/upload"
	api "tarn/openapi/tarnapi"
	"tarn/server/httpx"
)

type handlers struct{ engine *engine.Engine }

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate, e *engine.Engine) {
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{e})
}

func (h handlers) LoadTable(ctx context.Context, r api.LoadTableRequestObject) (api.LoadTableResponseObject, error) {
	name, err := catalog.ParseName(catalog.Table, r.FullName)
	if err != nil {
		return nil, err
	}
	loaded, err := h.engine.Load(ctx, httpx.Call(ctx), name, r.Body, upload.Options{
		Format: r.Params.Format, Encoding: r.Params.Encoding, Delimiter: r.Params.Delimiter, Decimal: r.Params.Decimal,
		Header: r.Params.Header, DateOrder: r.Params.DateOrder, Null: r.Params.Null, Text: r.Params.Text,
	})
	columns := httpx.Map(loaded.Columns, func(column datatype.Field) api.LoadedColumn {
		return api.LoadedColumn{Name: column.Name, TypeText: column.Type.String()}
	})
	return api.LoadTable200JSONResponse{Rows: loaded.Rows, Created: loaded.Created, Columns: columns}, err
}
