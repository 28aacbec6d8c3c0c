// Package accounts serves principals to other systems: SCIM, as Databricks and Unity Catalog have it, and OAuth.
package accounts

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"

	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/accountsapi"
	"tarn/server/httpx"
)

type handlers struct{ metastore *metastore.Metastore }

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate) {
	gate.Fail = fail
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{gate.Metastore})
}

// Each protocol's word for an error class.
var (
	scimTypes = map[string]string{
		"PRINCIPAL_ALREADY_EXISTS": "uniqueness", "INVALID_FILTER": "invalidFilter", "INVALID_PATH": "invalidPath", "NO_TARGET": "noTarget",
		"READ_ONLY_ATTRIBUTE": "mutability", "MALFORMED_REQUEST": "invalidSyntax", "INVALID_NAME": "invalidValue",
		"INVALID_PARAMETER_VALUE": "invalidValue", "GROUP_CYCLE": "invalidValue",
	}
	oauthErrors = map[string]string{
		"UNAUTHENTICATED": "invalid_client", "INSUFFICIENT_PERMISSIONS": "unauthorized_client", "UNSUPPORTED_GRANT_TYPE": "unsupported_grant_type",
	}
)

// fail adds SCIM's or OAuth's fields to the usual envelope, since clients of both kinds call these routes.
func fail(w http.ResponseWriter, r *http.Request, err error) {
	failure := httpx.Report(w, r, err)
	status, body := failure.Code.Status(), httpx.Envelope(failure)
	if strings.Contains(r.URL.Path, "/scim") {
		body["schemas"] = []string{"urn:ietf:params:scim:api:messages:2.0:Error"}
		body["status"], body["detail"] = strconv.Itoa(status), failure.Error()
		if scimType, ok := scimTypes[failure.Class]; ok {
			body["scimType"] = scimType
		}
	} else {
		body["error"], body["error_description"] = cmp.Or(oauthErrors[failure.Class], "invalid_request"), failure.Error()
		if failure.Code.Passing() {
			body["error"] = "temporarily_unavailable"
		} else if status >= http.StatusInternalServerError {
			body["error"] = "server_error"
		}
		if failure.Code == errs.Unauthenticated {
			w.Header().Set("WWW-Authenticate", `Basic realm="Tarn"`)
		}
	}
	httpx.WriteJSON(w, status, body)
}
