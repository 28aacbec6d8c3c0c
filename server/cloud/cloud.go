// Package cloud serves storage credentials, and the temporary ones that they vend.
package cloud

import (
	"context"

	"github.com/go-chi/chi/v5"

	"tarn/internal/errs"
	api "tarn/openapi/cloudapi"
	"tarn/server/httpx"
	"tarn/storage/remote"
)

type handlers struct{}

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate) {
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{})
}

func (handlers) ValidateLocation(ctx context.Context, r api.ValidateLocationRequestObject) (api.ValidateLocationResponseObject, error) {
	if r.Body.ExternalLocationName == "" {
		return nil, errs.BadValuef("Give an external_location_name: a credential is validated where a location uses it.")
	}
	findings, err := httpx.Call(ctx).ValidateLocation(ctx, r.Body.ExternalLocationName)
	return api.ValidateLocation200JSONResponse{Results: httpx.Map(findings, func(found remote.Finding) api.LocationFinding {
		return api.LocationFinding{Operation: found.Operation, Result: string(found.Result), Message: found.Message}
	})}, err
}
