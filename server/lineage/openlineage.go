package lineage

import (
	"context"
	"net/http"

	"tarn/internal/errs"
	"tarn/lineage"
	api "tarn/openapi/lineageapi"
	"tarn/server/httpx"
)

const maxBatch = 1000

func report(ctx context.Context, event api.OpenLineageEvent) error {
	parsed, err := lineage.ParseReport(event)
	if err != nil {
		return err
	}
	return httpx.Call(ctx).ReportLineage(ctx, parsed)
}

func (handlers) ReportLineage(ctx context.Context, r api.ReportLineageRequestObject) (api.ReportLineageResponseObject, error) {
	return api.ReportLineage200Response{}, report(ctx, *r.Body)
}

func (handlers) ReportLineageBatch(ctx context.Context, r api.ReportLineageBatchRequestObject) (api.ReportLineageBatchResponseObject, error) {
	if len(*r.Body) == 0 || len(*r.Body) > maxBatch {
		return nil, errs.BadValuef("A batch must have from 1 to %d events.", maxBatch)
	}
	var failed []api.OpenLineageFailure
	var failure *errs.Error
	for i, event := range *r.Body {
		if err := report(ctx, event); err != nil {
			failure = errs.From(err)
			failed = append(failed, api.OpenLineageFailure{
				Index: i, Reason: failure.Error(), Retriable: failure.Code.Status() >= http.StatusInternalServerError,
			})
		}
	}
	switch len(failed) {
	case 0:
		return api.ReportLineageBatch204Response{}, nil
	case len(*r.Body):
		return nil, failure
	}
	return api.ReportLineageBatch200JSONResponse{
		Status: "partial_success", FailedEvents: failed,
		Summary: api.OpenLineageSummary{Received: len(*r.Body), Successful: len(*r.Body) - len(failed), Failed: len(failed)},
	}, nil
}
