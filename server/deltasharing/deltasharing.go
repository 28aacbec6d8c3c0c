// Package deltasharing serves the Delta Sharing protocol to recipients.
package deltasharing

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"tarn/catalog"
	"tarn/engine"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/sharingapi"
	"tarn/server/httpx"
	"tarn/sharing"
)

// maxBody leaves room for hints that are too long to be used.
const maxBody = 4 << 20

type handlers struct {
	metastore *metastore.Metastore
	engine    *engine.Engine
}

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate, e *engine.Engine) {
	h := handlers{gate.Metastore, e}
	gate.Fail, gate.Authenticate = fail, h.authenticate
	// To the gate these routes are public, since no principal calls them.
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, h, restrict)
	router.HandleFunc("/delta-sharing/*", func(w http.ResponseWriter, r *http.Request) {
		fail(w, r, errs.New(errs.NotFound, "ENDPOINT_NOT_FOUND", "Delta Sharing has no endpoint %s %.200s here. Tables are read through URLs, "+
			"synchronously, and never written.", r.Method, r.URL.Path))
	})
}

// authenticate lets a link to a file pass, whose ticket is checked when it is opened.
func (h handlers) authenticate(r *http.Request, request metastore.Request) (*metastore.Call, error) {
	if strings.HasPrefix(r.URL.Path, metastore.SharedFilesPath) {
		return nil, nil
	}
	return h.metastore.EnterAsRecipient(request)
}

func restrict(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		next.ServeHTTP(w, r)
	})
}

var errorCodes = map[errs.Code]string{
	errs.Invalid: "INVALID_PARAMETER_VALUE", errs.Unsupported: "INVALID_PARAMETER_VALUE", errs.NotFound: "RESOURCE_DOES_NOT_EXIST", errs.Internal: "INTERNAL_ERROR",
}

func fail(w http.ResponseWriter, r *http.Request, err error) {
	failure := httpx.Report(w, r, err)
	code := cmp.Or(errorCodes[failure.Code], failure.Code.String())
	httpx.WriteJSON(w, failure.Code.Status(), map[string]string{"errorCode": code, "message": failure.Error()})
}

func page(items []api.ReceivedItem, limit int, token string) (page api.ReceivedPage, err error) {
	// No name holds a space, or anything that sorts before one.
	page.Items, page.NextPageToken, err = httpx.PageOf(items, limit, token, func(item api.ReceivedItem) string { return item.Schema + " " + item.Name })
	return page, err
}

func shareItem(share *catalog.Object) api.ReceivedItem {
	return api.ReceivedItem{Name: share.Name, ID: string(share.ID)}
}

func tableItem(t metastore.SharedTable) api.ReceivedItem {
	return api.ReceivedItem{
		Name: t.Terms.As[1], Schema: t.Terms.As[0], Share: t.Share.Name, ShareID: string(t.Share.ID), ID: string(t.ID), AccessModes: accessModes,
	}
}

var accessModes = []string{"url"}

func (handlers) ListReceivedShares(ctx context.Context, r api.ListReceivedSharesRequestObject) (api.ListReceivedSharesResponseObject, error) {
	shares, err := httpx.Call(ctx).ReceivedShares()
	listed, pageErr := page(httpx.Map(shares, shareItem), r.Params.MaxResults, r.Params.PageToken)
	return api.ListReceivedShares200JSONResponse(listed), cmp.Or(err, pageErr)
}

func (handlers) GetReceivedShare(ctx context.Context, r api.GetReceivedShareRequestObject) (api.GetReceivedShareResponseObject, error) {
	received, err := httpx.Call(ctx).Received(ctx, "GetShare", r.Share)
	if err != nil {
		return nil, err
	}
	return api.GetReceivedShare200JSONResponse{Share: shareItem(received.Share)}, nil
}

func (handlers) ListReceivedSchemas(ctx context.Context, r api.ListReceivedSchemasRequestObject) (api.ListReceivedSchemasResponseObject, error) {
	received, err := httpx.Call(ctx).Received(ctx, "ListSchemas", r.Share)
	items := httpx.Map(received.Schemas, func(name string) api.ReceivedItem { return api.ReceivedItem{Name: name, Share: received.Share.Name} })
	listed, pageErr := page(items, r.Params.MaxResults, r.Params.PageToken)
	return api.ListReceivedSchemas200JSONResponse(listed), cmp.Or(err, pageErr)
}

func (handlers) ListAllReceivedTables(ctx context.Context, r api.ListAllReceivedTablesRequestObject) (api.ListAllReceivedTablesResponseObject, error) {
	received, err := httpx.Call(ctx).Received(ctx, "ListAllTables", r.Share)
	listed, pageErr := page(httpx.Map(received.Tables, tableItem), r.Params.MaxResults, r.Params.PageToken)
	return api.ListAllReceivedTables200JSONResponse(listed), cmp.Or(err, pageErr)
}

func (handlers) ListReceivedTables(ctx context.Context, r api.ListReceivedTablesRequestObject) (api.ListReceivedTablesResponseObject, error) {
	received, err := httpx.Call(ctx).Received(ctx, "ListTables", r.Share)
	schema := catalog.Fold(r.Schema)
	if err == nil && !slices.Contains(received.Schemas, schema) {
		err = catalog.Schema.NotFound(catalog.Name{r.Share, r.Schema})
	}
	tables := slices.DeleteFunc(received.Tables, func(t metastore.SharedTable) bool { return t.Terms.As[0] != schema })
	listed, pageErr := page(httpx.Map(tables, tableItem), r.Params.MaxResults, r.Params.PageToken)
	return api.ListReceivedTables200JSONResponse(listed), cmp.Or(err, pageErr)
}

// download is a response that net/http cuts to the range that was asked for.
type download struct {
	content io.ReadSeekCloser
	request http.Request
}

func (h handlers) open(ctx context.Context, method, name, ticket, byteRange string) (d download, err error) {
	d.request = http.Request{Method: method, Header: http.Header{"Range": {byteRange}}}
	d.content, err = sharing.Open(ctx, h.metastore, h.engine, metastore.LinkRequest{Origin: httpx.From(ctx).Origin, Name: name, Ticket: ticket, Range: byteRange})
	return d, err
}

func (d download) VisitReadReceivedFileResponse(w http.ResponseWriter) error {
	httpx.ServeFile(w, &d.request, time.Time{}, d.content)
	return nil
}

func (d download) VisitStatReceivedFileResponse(w http.ResponseWriter) error {
	return d.VisitReadReceivedFileResponse(w)
}

func (h handlers) ReadReceivedFile(ctx context.Context, r api.ReadReceivedFileRequestObject) (api.ReadReceivedFileResponseObject, error) {
	return h.open(ctx, http.MethodGet, r.Name, r.Params.Ticket, r.Params.Range)
}

func (h handlers) StatReceivedFile(ctx context.Context, r api.StatReceivedFileRequestObject) (api.StatReceivedFileResponseObject, error) {
	return h.open(ctx, http.MethodHead, r.Name, r.Params.Ticket, r.Params.Range)
}
