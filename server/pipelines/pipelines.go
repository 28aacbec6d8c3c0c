// Package pipelines serves Databricks' Pipelines API.
package pipelines

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"tarn/internal/errs"
	api "tarn/openapi/pipelinesapi"
	"tarn/pipeline"
	"tarn/server/httpx"
)

// defaultPage and maxPage bound every listing.
const defaultPage, maxPage = 25, 1000

type handlers struct{ *pipeline.Service }

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate, service *pipeline.Service) {
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{service})
}

func pageSize(asked int) int {
	if asked == 0 {
		return defaultPage
	}
	return min(asked, maxPage)
}

func encodeSpec(spec pipeline.Spec) api.PipelineSettings {
	encoded, _ := json.Marshal(spec) // it has been JSON
	return encoded
}

func encode(p pipeline.Pipeline) api.PipelineInfo {
	info := api.PipelineInfo{
		PipelineID: p.Name, Name: p.Title, State: "IDLE", Health: "HEALTHY", CreatorUserName: p.Created.By, RunAsUserName: p.RunAsName,
		LastModified: p.Updated.At.UnixMilli(), Parameters: p.Spec.Parameters, Spec: encodeSpec(p.Spec),
	}
	for _, update := range p.Latest {
		info.LatestUpdates = append(info.LatestUpdates, api.PipelineUpdateState{UpdateID: update.ID, State: update.State, CreationTime: update.Created.UTC()})
	}
	ended := slices.IndexFunc(p.Latest, func(update pipeline.Update) bool { return update.Ended != nil })
	if ended != 0 && len(p.Latest) > 0 {
		info.State = pipeline.Running
	}
	if ended >= 0 && p.Latest[ended].State == pipeline.Failed {
		info.Health = "UNHEALTHY"
	}
	return info
}

func (h handlers) CreatePipeline(ctx context.Context, r api.CreatePipelineRequestObject) (api.CreatePipelineResponseObject, error) {
	settings, err := pipeline.ParseSettings(*r.Body)
	if err != nil {
		return nil, err
	}
	var created api.CreatePipeline200JSONResponse
	if created.PipelineID, err = h.Create(ctx, httpx.Call(ctx), settings); settings.DryRun {
		created.EffectiveSettings = encodeSpec(settings.Spec)
	}
	return created, err
}

func (h handlers) GetPipeline(ctx context.Context, r api.GetPipelineRequestObject) (api.GetPipelineResponseObject, error) {
	found, err := h.Get(ctx, httpx.Call(ctx), r.PipelineID)
	if err != nil {
		return nil, err
	}
	return api.GetPipeline200JSONResponse(encode(found)), nil
}

func (h handlers) ListPipelines(ctx context.Context, r api.ListPipelinesRequestObject) (api.ListPipelinesResponseObject, error) {
	wanted, err := pipelineFilter(r.Params.Filter)
	if err != nil {
		return nil, err
	}
	if order := strings.ToLower(strings.Join(r.Params.OrderBy, ", ")); order != "" && order != "id" && order != "id asc" {
		return nil, errs.Unsupportedf("Ordering pipelines by %.100q", order)
	}
	all, err := h.List(ctx, httpx.Call(ctx), wanted)
	if err != nil {
		return nil, err
	}
	page, next, err := httpx.PageOf(all, pageSize(r.Params.MaxResults), r.Params.PageToken, func(p pipeline.Pipeline) string { return p.Name })
	return api.ListPipelines200JSONResponse{Statuses: httpx.Map(page, encode), NextPageToken: next}, err
}

func (h handlers) EditPipeline(ctx context.Context, r api.EditPipelineRequestObject) (api.EditPipelineResponseObject, error) {
	settings, err := pipeline.ParseSettings(*r.Body)
	if err == nil {
		err = h.Edit(ctx, httpx.Call(ctx), r.PipelineID, settings)
	}
	return api.EditPipeline200JSONResponse{}, err
}

func (h handlers) DeletePipeline(ctx context.Context, r api.DeletePipelineRequestObject) (api.DeletePipelineResponseObject, error) {
	return api.DeletePipeline200JSONResponse{}, h.Delete(httpx.Call(ctx), r.PipelineID, r.Params.Cascade == nil || *r.Params.Cascade)
}

func (h handlers) StopPipeline(ctx context.Context, r api.StopPipelineRequestObject) (api.StopPipelineResponseObject, error) {
	return api.StopPipeline200JSONResponse{}, h.Stop(httpx.Call(ctx), r.PipelineID)
}
