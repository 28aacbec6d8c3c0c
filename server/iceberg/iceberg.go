// Package iceberg serves Apache Iceberg's REST catalog API. A warehouse is a catalog, and a namespace is a schema.
package iceberg

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"tarn/catalog"
	"tarn/engine"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/openapi"
	api "tarn/openapi/icebergapi"
	"tarn/server/httpx"
)

const (
	root = "/api/2.1/unity-catalog/iceberg-rest"
	// otherRoot is where Unity Catalog's open-source server has the API.
	otherRoot = "/api/2.1/unity-catalog/iceberg"
)

type handlers struct{ endpoints []string }

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate, e *engine.Engine) {
	gate.Fail = fail
	mountPlanning(router, gate, e)
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{endpointsOf(gate.API)}, screen)
	router.HandleFunc(otherRoot+"/*", forward(router, otherRoot, root))
	router.Post(root+"/v1/oauth/tokens", forward(router, root+"/v1/oauth/tokens", "/oidc/v1/token"))
}

func forward(router chi.Router, from, to string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r = httpx.Unrouted(r)
		r.URL.Path, r.URL.RawPath = strings.Replace(r.URL.Path, from, to, 1), strings.Replace(r.URL.RawPath, from, to, 1)
		router.ServeHTTP(w, r)
	}
}

// endpointsOf spells each route as Iceberg's specification does. Clients use no route that is not listed.
func endpointsOf(documents *openapi.API) (endpoints []string) {
	for route := range documents.Operations {
		if method, rest, ours := strings.Cut(route, root+"/v1/catalogs/{catalog}"); ours {
			endpoints = append(endpoints, method+"/v1/{prefix}"+rest)
		}
	}
	slices.Sort(endpoints)
	return endpoints
}

func (h handlers) GetIcebergConfig(ctx context.Context, r api.GetIcebergConfigRequestObject) (api.GetIcebergConfigResponseObject, error) {
	if r.Params.Warehouse == "" {
		return nil, errs.BadValuef("Set the client's warehouse to the name of a catalog.")
	}
	info, err := httpx.Call(ctx).Get(ctx, catalog.Catalog, catalog.Name{r.Params.Warehouse})
	if err != nil {
		return nil, err
	}
	return api.GetIcebergConfig200JSONResponse{
		// An exchanged token ends no later than the first, so Java's client must renew its session with its secret.
		Defaults:  map[string]string{"token-exchange-enabled": "false"},
		Overrides: map[string]string{"prefix": "catalogs/" + url.PathEscape(info.Name)}, Endpoints: h.endpoints,
		IdempotencyKeyLifetime: fmt.Sprintf("PT%.0fM", metastore.IdempotencyLifetime.Minutes()),
	}, nil
}
