// Package commits serves what outside engines use to create and write Delta tables: staging tables, the
// Delta API, and the preview commit API that came before it.
package commits

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/deltaapi"
	"tarn/server/httpx"
)

const deltaRoot = "/api/2.1/unity-catalog/delta"

type handlers struct{ endpoints []string }

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate) {
	gate.Fail = fail
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{endpointsOf(gate.API)})
}

// The Delta API's word for an error: by its class, or else by its code.
var (
	typesByClass = map[string]string{
		"MALFORMED_REQUEST": "BadRequestException", "CATALOG_NOT_FOUND": "NoSuchCatalogException", "SCHEMA_NOT_FOUND": "NoSuchSchemaException",
		"TABLE_OR_VIEW_NOT_FOUND": "NoSuchTableException", "STAGING_TABLE_NOT_FOUND": "NoSuchTableException",
		metastore.NotDeltaClass: "UnsupportedTableFormatException", metastore.RequirementClass: "UpdateRequirementConflictException",
	}
	typesByCode = map[errs.Code]string{
		errs.Invalid: "InvalidParameterValueException", errs.Unsupported: "InvalidParameterValueException", errs.TooLarge: "BadRequestException",
		errs.Unauthenticated: "NotAuthorizedException", errs.Denied: "PermissionDeniedException", errs.NotFound: "NotFoundException",
		errs.Exists: "AlreadyExistsException", errs.Conflict: "CommitVersionConflictException", errs.OutcomeUnknown: "CommitStateUnknownException",
	}
)

// fail answers the Delta API's requests in its own envelope.
func fail(w http.ResponseWriter, r *http.Request, err error) {
	if !strings.HasPrefix(r.URL.Path, deltaRoot+"/v1/") {
		httpx.Fail(w, r, err)
		return
	}
	failure := httpx.Report(w, r, err)
	status, kind := failure.Code.Status(), cmp.Or(typesByClass[failure.Class], typesByCode[failure.Code], "InternalServerErrorException")
	httpx.WriteJSON(w, status, map[string]any{"error": map[string]any{"message": failure.Error(), "type": kind, "code": status}})
}
