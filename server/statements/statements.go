// Package statements serves Databricks' Statement Execution API, with its sessions and the query history.
package statements

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/go-chi/chi/v5"

	"tarn/dialect/analyze"
	"tarn/engine/statement"
	api "tarn/openapi/sqlapi"
	"tarn/server/httpx"
)

type handlers struct{ runner *statement.Runner }

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate, runner *statement.Runner) {
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{runner})
}

func (h handlers) CreateSession(ctx context.Context, r api.CreateSessionRequestObject) (api.CreateSessionResponseObject, error) {
	session := statement.SessionIn(analyze.Namespace{Catalog: r.Body.Catalog, Schema: r.Body.Schema})
	for _, name := range slices.Sorted(maps.Keys(r.Body.SessionConfs)) {
		if err := session.Set(name, r.Body.SessionConfs[name]); err != nil {
			return nil, err
		}
	}
	id, err := h.runner.OpenSession(ctx, httpx.Call(ctx), session)
	return api.CreateSession200JSONResponse{SessionID: id}, err
}

func (h handlers) DeleteSession(ctx context.Context, r api.DeleteSessionRequestObject) (api.DeleteSessionResponseObject, error) {
	return api.DeleteSession200JSONResponse{}, h.runner.CloseSession(ctx, httpx.Call(ctx), r.SessionID)
}

func (h handlers) ExecuteStatement(ctx context.Context, r api.ExecuteStatementRequestObject) (api.ExecuteStatementResponseObject, error) {
	request, err := decodeRequest(r.Body)
	if err != nil {
		return nil, err
	}
	s, err := h.runner.Submit(ctx, httpx.Call(ctx), request)
	if err != nil {
		return nil, err
	}
	return h.encodeStatement(ctx, s)
}

func (h handlers) GetStatement(ctx context.Context, r api.GetStatementRequestObject) (api.GetStatementResponseObject, error) {
	s, err := h.runner.Find(ctx, httpx.Call(ctx), r.StatementID, "getStatement")
	if err != nil {
		return nil, err
	}
	return h.encodeStatement(ctx, s)
}

func (h handlers) CancelStatement(ctx context.Context, r api.CancelStatementRequestObject) (api.CancelStatementResponseObject, error) {
	return api.CancelStatement200JSONResponse{}, h.runner.Cancel(ctx, httpx.Call(ctx), r.StatementID)
}

func (h handlers) CloseStatement(ctx context.Context, r api.CloseStatementRequestObject) (api.CloseStatementResponseObject, error) {
	return api.CloseStatement200JSONResponse{}, h.runner.CloseStatement(ctx, httpx.Call(ctx), r.StatementID)
}

func (h handlers) GetResultChunk(ctx context.Context, r api.GetResultChunkRequestObject) (api.GetResultChunkResponseObject, error) {
	s, err := h.runner.Find(ctx, httpx.Call(ctx), r.StatementID, "getStatementResult")
	if err != nil {
		return nil, err
	}
	return h.encodeChunk(ctx, s, r.ChunkIndex)
}

func (h handlers) DownloadResultChunk(ctx context.Context, r api.DownloadResultChunkRequestObject) (api.DownloadResultChunkResponseObject, error) {
	s, err := h.runner.FindByLink(ctx, httpx.From(ctx).Origin, r.StatementID, r.Params.Secret)
	if err != nil {
		return nil, err
	}
	content, err := h.runner.Chunk(ctx, s, r.ChunkIndex)
	return api.DownloadResultChunk200ApplicationOctetStreamResponse{Body: bytes.NewReader(content), ContentLength: int64(len(content))}, err
}
