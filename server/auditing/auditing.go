// Package auditing serves the checks of the audit log, and webhooks.
package auditing

import (
	"context"

	"github.com/go-chi/chi/v5"

	"tarn/metastore"
	api "tarn/openapi/auditapi"
	"tarn/server/httpx"
)

type handlers struct{}

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate) {
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{})
}

func (handlers) VerifyAudit(ctx context.Context, _ api.VerifyAuditRequestObject) (api.VerifyAuditResponseObject, error) {
	found, err := httpx.Call(ctx).VerifyAudit(ctx)
	return api.VerifyAudit200JSONResponse{
		Intact: len(found.Problems) == 0, Streams: found.Streams, Records: found.Records, Checkpoints: found.Checkpoints, Problems: found.Problems,
	}, err
}

func (handlers) CheckpointAudit(ctx context.Context, _ api.CheckpointAuditRequestObject) (api.CheckpointAuditResponseObject, error) {
	number, key, err := httpx.Call(ctx).CheckpointAudit(ctx)
	return api.CheckpointAudit200JSONResponse{Number: number, PublicKey: key}, err
}

func (handlers) ListWebhooks(ctx context.Context, _ api.ListWebhooksRequestObject) (api.ListWebhooksResponseObject, error) {
	all, err := httpx.Call(ctx).Webhooks(ctx)
	return api.ListWebhooks200JSONResponse{Webhooks: httpx.Map(all, func(w metastore.WebhookStatus) api.Webhook {
		return api.Webhook{Name: w.Name, URL: w.URL, Actions: w.Actions, Pending: w.Pending, Abandoned: w.Abandoned, LastError: w.LastError}
	})}, err
}

func (handlers) CreateWebhook(ctx context.Context, r api.CreateWebhookRequestObject) (api.CreateWebhookResponseObject, error) {
	webhook, secret, err := httpx.Call(ctx).CreateWebhook(r.Body.Name, r.Body.URL, r.Body.Actions)
	if err != nil {
		return nil, err
	}
	return api.CreateWebhook200JSONResponse{Name: webhook.Name, Secret: secret}, nil
}

func (handlers) DeleteWebhook(ctx context.Context, r api.DeleteWebhookRequestObject) (api.DeleteWebhookResponseObject, error) {
	return api.DeleteWebhook204Response{}, httpx.Call(ctx).DeleteWebhook(r.Name)
}
