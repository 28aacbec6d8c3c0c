package pipelines

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/pipelinesapi"
	"tarn/pipeline"
	"tarn/server/httpx"
)

func encodeUpdate(u pipeline.Update) api.PipelineUpdate {
	update := api.PipelineUpdate{
		PipelineID: string(u.Pipeline), UpdateID: u.ID, State: u.State, Cause: u.Cause, Mode: "DEFAULT", CreationTime: u.Created.UnixMilli(),
		FullRefresh: u.FullRefresh, RefreshSelection: u.Refresh, FullRefreshSelection: u.FullRefreshOf, ValidateOnly: u.ValidateOnly,
		Parameters: u.Parameters, Config: encodeSpec(u.Spec), StartedBy: u.StartedBy, Flows: httpx.Map(u.Flows, encodeFlow),
	}
	if u.Continuous {
		update.Mode = "CONTINUOUS"
	}
	if u.Ended != nil {
		update.EndTime = u.Ended.UnixMilli()
	}
	if u.Failure != nil {
		update.Error = u.Failure.Err().Error()
	}
	return update
}

func encodeFlow(f pipeline.FlowRun) api.PipelineFlowRun {
	return api.PipelineFlowRun{
		Name: f.Name, Target: f.Target, Type: f.Type, Status: f.Status, Unchanged: f.Unchanged, Rows: f.Rows, Deleted: f.Deleted, Dropped: f.Dropped,
		CountsHidden: f.CountsHidden,
		Expectations: httpx.Map(f.Expectations, func(q pipeline.Quality) api.PipelineQuality {
			return api.PipelineQuality{Name: q.Name, Dataset: q.Dataset, PassedRecords: q.Passed, FailedRecords: q.Failed}
		}),
	}
}

func (h handlers) StartPipelineUpdate(ctx context.Context, r api.StartPipelineUpdateRequestObject) (_ api.StartPipelineUpdateResponseObject, err error) {
	var request pipeline.UpdateRequest
	if r.Body != nil {
		if request, err = pipeline.ParseUpdateRequest(*r.Body); err != nil {
			return nil, err
		}
	}
	id, err := h.StartUpdate(httpx.Call(ctx), r.PipelineID, request)
	return api.StartPipelineUpdate200JSONResponse{UpdateID: id}, err
}

func (h handlers) GetPipelineUpdate(ctx context.Context, r api.GetPipelineUpdateRequestObject) (api.GetPipelineUpdateResponseObject, error) {
	update, err := h.Update(ctx, httpx.Call(ctx), r.PipelineID, r.UpdateID)
	return api.GetPipelineUpdate200JSONResponse{Update: encodeUpdate(update)}, err
}

// numberedPage reads a token that holds the number of the last item so far.
func numberedPage(size int, token string) (after int64, limit int, _ error) {
	page, err := httpx.DecodePage(size, token)
	if err != nil || page.After == "" {
		return 0, pageSize(size), err
	}
	if after, err = strconv.ParseInt(page.After, 10, 64); err != nil {
		return 0, 0, errs.BadValuef("The page_token is not one of this listing.")
	}
	return after, pageSize(size), nil
}

func numberedToken(last int64) string { return httpx.PageToken(strconv.FormatInt(last, 10)) }

func (h handlers) ListPipelineUpdates(ctx context.Context, r api.ListPipelineUpdatesRequestObject) (api.ListPipelineUpdatesResponseObject, error) {
	below, limit, err := numberedPage(r.Params.MaxResults, r.Params.PageToken)
	if err != nil {
		return nil, err
	}
	updates, err := h.Updates(ctx, httpx.Call(ctx), r.PipelineID, below, limit+1)
	if until := slices.IndexFunc(updates, func(u pipeline.Update) bool { return u.ID == r.Params.UntilUpdateID }); until >= 0 {
		updates = updates[:until+1]
	}
	var list api.ListPipelineUpdates200JSONResponse
	if len(updates) > limit {
		updates, list.NextPageToken = updates[:limit], numberedToken(updates[limit-1].Number)
	}
	list.Updates = httpx.Map(updates, encodeUpdate)
	return list, err
}

func (h handlers) ListPipelineGraph(ctx context.Context, r api.ListPipelineGraphRequestObject) (api.ListPipelineGraphResponseObject, error) {
	type object = map[string]any
	update, err := h.Update(ctx, httpx.Call(ctx), r.PipelineID, r.UpdateID)
	flows, elements := map[string][]pipeline.FlowRun{}, []object{}
	for _, flow := range update.Flows {
		flows[flow.Target] = append(flows[flow.Target], flow)
	}
	for _, dataset := range update.Datasets {
		if flows[dataset.Name] == nil { // a view that only the pipeline sees is part of the flows that read it
			flows[dataset.Name] = []pipeline.FlowRun{{Name: dataset.Name, Type: dataset.Type, Inputs: dataset.Inputs}}
		}
		names := httpx.Map(flows[dataset.Name], func(flow pipeline.FlowRun) string { return flow.Name })
		elements = append(elements, object{"identifier": dataset.Name, "dataset": object{"dataset_type": dataset.Type, "is_private": dataset.Private, "input_flows": names}})
		for _, flow := range flows[dataset.Name] {
			elements = append(elements, object{"identifier": flow.Name, "flow": object{"flow_type": flow.Type, "input_datasets": flow.Inputs, "output_dataset": dataset.Name}})
		}
	}
	return api.ListPipelineGraph200JSONResponse{GraphElements: elements}, err
}

func encodeEvent(e metastore.PipelineEvent) api.PipelineEvent {
	event := api.PipelineEvent{
		ID: e.ID(), Sequence: map[string]int64{"control_plane_seq_no": e.Number}, Timestamp: e.At.UTC(), Message: e.Message, Level: e.Level,
		MaturityLevel: "STABLE", EventType: e.Type, Details: map[string]any{e.Type: e.Details},
		Origin: map[string]string{"pipeline_id": string(e.Pipeline), "pipeline_name": e.PipelineName, "update_id": e.Update, "flow_name": e.Flow, "dataset_name": e.Dataset},
	}
	if maps.DeleteFunc(event.Origin, func(_, value string) bool { return value == "" }); e.Failure != nil {
		event.Error = &api.PipelineError{Fatal: true, Exceptions: []map[string]string{{"class_name": e.Failure.Class, "message": e.Failure.Err().Error()}}}
	}
	return event
}

func (h handlers) ListPipelineEvents(ctx context.Context, r api.ListPipelineEventsRequestObject) (api.ListPipelineEventsResponseObject, error) {
	query, err := eventFilter(r.Params.Filter)
	if err == nil {
		query.After, query.Limit, err = numberedPage(r.Params.MaxResults, r.Params.PageToken)
	}
	if err != nil {
		return nil, err
	}
	switch order := strings.ToLower(strings.Join(r.Params.OrderBy, ", ")); order {
	case "", "timestamp desc":
		query.NewestFirst = true
	case "timestamp", "timestamp asc":
	default:
		return nil, errs.Unsupportedf("Ordering events by %.100q", order)
	}
	events, err := httpx.Call(ctx).PipelineEvents(ctx, r.PipelineID, query)
	list := api.ListPipelineEvents200JSONResponse{Events: httpx.Map(events, encodeEvent)}
	if len(events) == query.Limit {
		list.NextPageToken = numberedToken(events[len(events)-1].Number)
	}
	return list, err
}
