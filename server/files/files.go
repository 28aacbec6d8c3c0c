// Package files serves Databricks' Files API, which streams the files in volumes.
package files

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"

	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/filesapi"
	"tarn/server/httpx"
	"tarn/storage"
)

type handlers struct{}

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate) {
	routes := chi.NewRouter()
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(routes, gate, handlers{})
	// OpenAPI has no parameter that spans segments, so the path is escaped into one and routed again.
	for _, prefix := range []string{"/api/2.0/fs/files/", "/api/2.0/fs/directories/"} {
		router.HandleFunc(prefix+"*", func(w http.ResponseWriter, r *http.Request) {
			r = httpx.Unrouted(r)
			r.URL.RawPath = prefix + url.PathEscape(strings.TrimPrefix(r.URL.Path, prefix))
			routes.ServeHTTP(w, r)
		})
	}
}

// at runs an operation on a path that the caller may read or write.
func at(ctx context.Context, path string, write bool, operation func(metastore.Path) error) error {
	if path = "/" + strings.TrimLeft(path, "/"); !strings.HasPrefix(path, "/Volumes/") {
		return errs.Invalidf("INVALID_PATH", "The path %.300q does not start with /Volumes/.", path)
	}
	opened, err := httpx.Call(ctx).OpenPath(ctx, path, write)
	if err != nil {
		return err
	}
	return operation(opened)
}

// download is a response that net/http cuts to the range that was asked for.
type download struct {
	content io.ReadSeekCloser
	entry   storage.Entry
	request http.Request
}

func (d *download) open(ctx context.Context, path string) error {
	return at(ctx, path, false, func(p metastore.Path) (err error) {
		d.content, d.entry, err = p.Open(ctx)
		return err
	})
}

func (d *download) VisitDownloadFileResponse(w http.ResponseWriter) error {
	httpx.ServeFile(w, &d.request, d.entry.Modified, d.content)
	return nil
}

func (d *download) VisitStatFileResponse(w http.ResponseWriter) error {
	return d.VisitDownloadFileResponse(w)
}

func (handlers) DownloadFile(ctx context.Context, r api.DownloadFileRequestObject) (api.DownloadFileResponseObject, error) {
	header := http.Header{"Range": {r.Params.Range}, "If-Unmodified-Since": {r.Params.IfUnmodifiedSince}}
	d := &download{request: http.Request{Method: http.MethodGet, Header: header}}
	return d, d.open(ctx, r.Path)
}

func (handlers) StatFile(ctx context.Context, r api.StatFileRequestObject) (api.StatFileResponseObject, error) {
	d := &download{request: http.Request{Method: http.MethodHead}}
	return d, d.open(ctx, r.Path)
}

func (handlers) UploadFile(ctx context.Context, r api.UploadFileRequestObject) (api.UploadFileResponseObject, error) {
	mode := storage.PutMode(r.Params.Overwrite == nil || *r.Params.Overwrite)
	return api.UploadFile204Response{}, at(ctx, r.Path, true, func(p metastore.Path) error { return p.Put(ctx, r.Body, mode) })
}

func (handlers) InitiateUpload(ctx context.Context, r api.InitiateUploadRequestObject) (api.InitiateUploadResponseObject, error) {
	return api.InitiateUpload200JSONResponse{MultipartUpload: api.UploadSession{SessionToken: httpx.From(ctx).Origin.RequestID}},
		at(ctx, r.Path, true, func(metastore.Path) error { return nil })
}

func (handlers) DeleteFile(ctx context.Context, r api.DeleteFileRequestObject) (api.DeleteFileResponseObject, error) {
	return api.DeleteFile204Response{}, at(ctx, r.Path, true, func(p metastore.Path) error { return p.Delete(ctx, false) })
}

func (handlers) ListDirectory(ctx context.Context, r api.ListDirectoryRequestObject) (api.ListDirectoryResponseObject, error) {
	var page api.ListDirectory200JSONResponse
	err := at(ctx, r.Path, false, func(p metastore.Path) error {
		entries, err := p.List(ctx)
		if err != nil {
			return err
		}
		entries, page.NextPageToken, err = httpx.PageOf(entries, r.Params.PageSize, r.Params.PageToken, func(e storage.Entry) string { return e.Location.Name() })
		page.Contents = httpx.Map(entries, func(e storage.Entry) api.DirectoryEntry {
			path := p.Name + "/" + e.Location.Name()
			if e.IsDir {
				path += "/"
			}
			return api.DirectoryEntry{Path: path, Name: e.Location.Name(), IsDirectory: e.IsDir, FileSize: e.Size, LastModified: max(0, e.Modified.UnixMilli())}
		})
		return err
	})
	return page, err
}

func (handlers) StatDirectory(ctx context.Context, r api.StatDirectoryRequestObject) (api.StatDirectoryResponseObject, error) {
	return api.StatDirectory200Response{}, at(ctx, r.Path, false, func(p metastore.Path) error {
		_, err := p.Stat(ctx, true)
		return err
	})
}

func (handlers) CreateDirectory(ctx context.Context, r api.CreateDirectoryRequestObject) (api.CreateDirectoryResponseObject, error) {
	return api.CreateDirectory204Response{}, at(ctx, r.Path, true, func(p metastore.Path) error { return p.MakeDir(ctx) })
}

func (handlers) DeleteDirectory(ctx context.Context, r api.DeleteDirectoryRequestObject) (api.DeleteDirectoryResponseObject, error) {
	return api.DeleteDirectory204Response{}, at(ctx, r.Path, true, func(p metastore.Path) error { return p.Delete(ctx, true) })
}
