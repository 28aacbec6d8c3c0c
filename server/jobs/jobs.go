// Package jobs serves Databricks' Jobs API.
package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/go-chi/chi/v5"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/jobsapi"
	"tarn/openapi/workspaceapi"
	"tarn/pipeline/job"
	"tarn/server/httpx"
	"tarn/server/workspace"
)

const defaultPage, maxPage = 20, 100

type handlers struct{ jobs job.Service }

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate) {
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{job.In(gate.Metastore)})
	// Version 2.1 differs only in paging what Tarn gives whole.
	router.HandleFunc("/api/2.1/jobs/*", func(w http.ResponseWriter, r *http.Request) {
		path := "/api/2.2/jobs/" + chi.URLParam(r, "*")
		r = httpx.Unrouted(r)
		r.URL.Path, r.URL.RawPath = path, ""
		router.ServeHTTP(w, r)
	})
}

func (h handlers) CreateJob(ctx context.Context, r api.CreateJobRequestObject) (api.CreateJobResponseObject, error) {
	var settings map[string]json.RawMessage
	var change workspaceapi.WorkflowAccessChange
	if err := cmp.Or(json.Unmarshal(*r.Body, &settings), json.Unmarshal(*r.Body, &change)); err != nil {
		return nil, httpx.Malformed(err)
	}
	access, err := workspace.DecodeAccess(catalog.Job, change.AccessControlList)
	if err != nil {
		return nil, err
	}
	delete(settings, "access_control_list")
	document, _ := json.Marshal(settings) // it was JSON
	created, err := h.jobs.Create(ctx, httpx.Call(ctx), document, access)
	return api.CreateJob200JSONResponse{JobID: created.ID}, err
}

func encodeJob(j job.Job) api.JobInfo {
	var settings map[string]any
	_ = json.Unmarshal(j.Workflow.Settings, &settings) // it has been parsed
	runAs := job.RunAs{User: j.RunAsName}
	if j.RunAsKind == catalog.ServicePrincipal {
		runAs = job.RunAs{ServicePrincipal: j.RunAsName}
	}
	settings["name"], settings["run_as"], settings["format"] = j.Title, runAs, "MULTI_TASK"
	settings["max_concurrent_runs"] = cmp.Or(j.Settings.MaxConcurrentRuns, new(1))
	document, _ := json.Marshal(settings)
	return api.JobInfo{JobID: j.ID, Settings: document, CreatorUserName: j.Created.By, RunAsUserName: j.RunAsName, CreatedTime: j.Created.At.UnixMilli()}
}

func (h handlers) GetJob(ctx context.Context, r api.GetJobRequestObject) (api.GetJobResponseObject, error) {
	found, err := h.jobs.Get(ctx, httpx.Call(ctx), r.Params.JobID)
	if err != nil {
		return nil, err
	}
	return api.GetJob200JSONResponse(encodeJob(found)), nil
}

// decodePage ignores an offset beside a token, since the SDKs send the first page's with each later one.
func decodePage(limit, offset int, token string) (_ metastore.Page, skip int, _ error) {
	if offset < 0 || offset > 1<<30 {
		return metastore.Page{}, 0, errs.BadValuef("The offset is out of range.")
	}
	if token == "" {
		skip = offset
	}
	page, err := httpx.DecodePage(min(cmp.Or(limit, defaultPage), maxPage), token)
	return page, skip, err
}

func (h handlers) ListJobs(ctx context.Context, r api.ListJobsRequestObject) (api.ListJobsResponseObject, error) {
	page, skip, err := decodePage(r.Params.Limit, r.Params.Offset, r.Params.PageToken)
	if err != nil {
		return nil, err
	}
	page.Limit += skip
	found, more, err := h.jobs.List(ctx, httpx.Call(ctx), r.Params.Name, page)
	list := api.ListJobs200JSONResponse{Jobs: httpx.Map(found[min(skip, len(found)):], encodeJob), HasMore: more}
	if err == nil && more {
		list.NextPageToken = httpx.PageToken(found[len(found)-1].Name)
	}
	return list, err
}

func (h handlers) ResetJob(ctx context.Context, r api.ResetJobRequestObject) (api.ResetJobResponseObject, error) {
	return api.ResetJob200JSONResponse{}, h.jobs.Reset(ctx, httpx.Call(ctx), r.Body.JobID, r.Body.NewSettings)
}

func (h handlers) UpdateJob(ctx context.Context, r api.UpdateJobRequestObject) (api.UpdateJobResponseObject, error) {
	return api.UpdateJob200JSONResponse{}, h.jobs.Update(ctx, httpx.Call(ctx), r.Body.JobID, r.Body.NewSettings, r.Body.FieldsToRemove)
}

func (h handlers) DeleteJob(ctx context.Context, r api.DeleteJobRequestObject) (api.DeleteJobResponseObject, error) {
	return api.DeleteJob200JSONResponse{}, h.jobs.Delete(httpx.Call(ctx), r.Body.JobID)
}
