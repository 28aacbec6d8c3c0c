// Package server puts Tarn's HTTP protocols on one router. Each has a package beneath this one, which
// decodes a request, calls the metastore or the engine, and encodes the answer. None decides anything.
package server

import (
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"tarn/engine"
	"tarn/engine/statement"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/openapi"
	"tarn/pipeline"
	"tarn/server/access"
	"tarn/server/accounts"
	"tarn/server/admin"
	"tarn/server/auditing"
	"tarn/server/cloud"
	"tarn/server/commits"
	"tarn/server/connections"
	"tarn/server/deltasharing"
	"tarn/server/explorer"
	"tarn/server/files"
	"tarn/server/httpx"
	"tarn/server/iceberg"
	"tarn/server/importing"
	"tarn/server/jobs"
	"tarn/server/lineage"
	"tarn/server/monitors"
	"tarn/server/pipelines"
	"tarn/server/shares"
	"tarn/server/statements"
	"tarn/server/thrift"
	"tarn/server/unity"
	"tarn/server/workspace"
)

// New returns the handler for all routes.
func New(m *metastore.Metastore, e *engine.Engine, runner *statement.Runner, service *pipeline.Service) (http.Handler, error) {
	api, err := openapi.Load()
	if err != nil {
		return nil, err
	}
	router, gate := chi.NewRouter(), httpx.Gate{Metastore: m, API: api}
	router.Get("/healthz", func(http.ResponseWriter, *http.Request) {})
	router.Get("/readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := m.Ready(); err != nil {
			httpx.Fail(w, r, err)
		}
	})
	router.Get("/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(api.JSON) // if this fails, the client has gone
	})
	// Databricks' clients use both versions, which mean the same.
	router.HandleFunc("/api/2.0/unity-catalog/*", func(w http.ResponseWriter, r *http.Request) {
		r = httpx.Unrouted(r)
		r.URL.Path, r.URL.RawPath = strings.Replace(r.URL.Path, "2.0", "2.1", 1), strings.Replace(r.URL.RawPath, "2.0", "2.1", 1)
		router.ServeHTTP(w, r)
	})
	router.NotFound(noRoute(http.StatusNotFound))
	router.MethodNotAllowed(noRoute(http.StatusMethodNotAllowed))

	unity.Mount(router, gate, e)
	files.Mount(router, gate)
	explorer.Mount(router, m, runner, service)
	statements.Mount(router, gate, runner)
	thrift.Mount(router, gate, runner)
	admin.Mount(router, gate, e)
	accounts.Mount(router, gate)
	access.Mount(router, gate)
	cloud.Mount(router, gate)
	connections.Mount(router, gate)
	auditing.Mount(router, gate)
	importing.Mount(router, gate)
	monitors.Mount(router, gate, e)
	lineage.Mount(router, gate)
	commits.Mount(router, gate)
	jobs.Mount(router, gate)
	pipelines.Mount(router, gate, service)
	workspace.Mount(router, gate)
	shares.Mount(router, gate)
	deltasharing.Mount(router, gate, e)
	iceberg.Mount(router, gate, e)
	return router, nil
}

func noRoute(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		httpx.WriteError(w, status, errs.New(errs.NotFound, "ENDPOINT_NOT_FOUND",
			"There is no endpoint %s %.200s. /openapi.json lists them.", r.Method, r.URL.Path))
	}
}
