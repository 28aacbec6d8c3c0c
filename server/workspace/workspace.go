// Package workspace serves two of Databricks' workspace APIs: the files that hold the code of jobs and pipelines, and the
// permissions on both.
package workspace

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime/multipart"
	"slices"

	"github.com/go-chi/chi/v5"

	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/workspaceapi"
	"tarn/server/httpx"
)

type handlers struct{}

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate) {
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{})
}

func checkFormat(format string) error {
	if slices.Contains([]string{"", "SOURCE", "AUTO", "RAW"}, format) {
		return nil
	}
	return errs.Unsupportedf("The format %.50s", format)
}

func readForm(parts *multipart.Reader) (*api.WorkspaceImport, error) {
	form := map[string][]byte{}
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return &api.WorkspaceImport{
				Path: string(form["path"]), Content: form["content"], Format: string(form["format"]), Language: string(form["language"]),
				Overwrite: string(form["overwrite"]) == "true",
			}, nil
		}
		if err == nil {
			form[part.FormName()], err = io.ReadAll(part)
		}
		if err != nil {
			return nil, httpx.Malformed(err)
		}
	}
}

func (handlers) ImportWorkspaceFile(ctx context.Context, r api.ImportWorkspaceFileRequestObject) (_ api.ImportWorkspaceFileResponseObject, err error) {
	file := r.JSONBody
	if r.MultipartBody != nil {
		file, err = readForm(r.MultipartBody)
	}
	switch {
	case err != nil:
		return nil, err
	case file == nil:
		return nil, httpx.Malformed(errors.New("its Content-Type must be application/json or multipart/form-data"))
	case checkFormat(file.Format) != nil:
		return nil, checkFormat(file.Format)
	case file.Language != "" && file.Language != "SQL":
		return nil, errs.Unsupportedf("A notebook in %.50s", file.Language)
	}
	return api.ImportWorkspaceFile200JSONResponse{}, httpx.Call(ctx).PutWorkspaceFile(
		metastore.WorkspaceFile{Path: file.Path, Content: file.Content, Notebook: file.Language != ""}, file.Overwrite)
}

func (handlers) ExportWorkspaceFile(ctx context.Context, r api.ExportWorkspaceFileRequestObject) (api.ExportWorkspaceFileResponseObject, error) {
	if err := checkFormat(r.Params.Format); err != nil {
		return nil, err
	}
	file, err := httpx.Call(ctx).WorkspaceFile(ctx, r.Params.Path, true)
	switch {
	case file.IsDir:
		return nil, errs.Unsupportedf("Exporting a folder")
	case r.Params.DirectDownload:
		return api.ExportWorkspaceFile200ApplicationOctetStreamResponse{Body: bytes.NewReader(file.Content), ContentLength: file.Size}, err
	}
	return api.ExportWorkspaceFile200JSONResponse{Content: append([]byte{}, file.Content...), Foreign: file.Foreign}, err
}

func encode(file metastore.WorkspaceFile) api.WorkspaceObject {
	object := api.WorkspaceObject{Path: file.Path, ObjectType: "FILE", Size: file.Size, ModifiedAt: file.Modified.UnixMilli()}
	if file.IsDir {
		object.ObjectType, object.ModifiedAt = "DIRECTORY", 0
	} else if file.Notebook {
		object.ObjectType, object.Language = "NOTEBOOK", "SQL"
	}
	return object
}

func (handlers) StatWorkspaceFile(ctx context.Context, r api.StatWorkspaceFileRequestObject) (api.StatWorkspaceFileResponseObject, error) {
	file, err := httpx.Call(ctx).WorkspaceFile(ctx, r.Params.Path, false)
	return api.StatWorkspaceFile200JSONResponse(encode(file)), err
}

func (handlers) ListWorkspace(ctx context.Context, r api.ListWorkspaceRequestObject) (api.ListWorkspaceResponseObject, error) {
	files, err := httpx.Call(ctx).ListWorkspace(ctx, r.Params.Path)
	return api.ListWorkspace200JSONResponse{Objects: httpx.Map(files, encode)}, err
}

func (handlers) MakeWorkspaceFolder(ctx context.Context, r api.MakeWorkspaceFolderRequestObject) (api.MakeWorkspaceFolderResponseObject, error) {
	return api.MakeWorkspaceFolder200JSONResponse{}, httpx.Call(ctx).PutWorkspaceFile(metastore.WorkspaceFile{Path: r.Body.Path, IsDir: true}, false)
}

func (handlers) DeleteWorkspaceFile(ctx context.Context, r api.DeleteWorkspaceFileRequestObject) (api.DeleteWorkspaceFileResponseObject, error) {
	return api.DeleteWorkspaceFile200JSONResponse{}, httpx.Call(ctx).DeleteWorkspaceFile(r.Body.Path, r.Body.Recursive)
}
