package commits

import (
	"context"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/deltaapi"
	"tarn/server/httpx"
	"tarn/storage"
)

func (handlers) CreateStagingTable(ctx context.Context, r api.CreateStagingTableRequestObject) (api.CreateStagingTableResponseObject, error) {
	info, err := httpx.Call(ctx).StageTable(catalog.Name{r.Body.CatalogName, r.Body.SchemaName, r.Body.Name})
	if err != nil {
		return nil, err
	}
	name := info.FullName()
	return api.CreateStagingTable200JSONResponse{
		CatalogName: name[0], SchemaName: name[1], Name: name[2], ID: string(info.ID), StagingLocation: info.Storage.String(),
	}, nil
}

func previewRef(id, uri string) (metastore.TableRef, error) {
	location, err := storage.ParseLocation(uri)
	return metastore.TableRef{ID: catalog.ID(id), Location: location}, err
}

func (handlers) GetCommits(ctx context.Context, r api.GetCommitsRequestObject) (api.GetCommitsResponseObject, error) {
	ref, err := previewRef(r.Body.TableID, r.Body.TableURI)
	if err != nil {
		return nil, err
	}
	if start, end := r.Body.StartVersion, r.Body.EndVersion; start < 0 || end != nil && *end < start {
		return nil, errs.BadValuef("The start_version must be from 0 to the end_version.")
	}
	table, err := httpx.Call(ctx).LoadDelta(ctx, ref)
	if err != nil {
		return nil, err
	}
	if table.External {
		return nil, errs.BadValuef("%s is external, so its log alone has its commits.", table.FullName().SQL())
	}
	return api.GetCommits200JSONResponse{Commits: []map[string]any{}, LatestTableVersion: table.Version}, nil
}

func (handlers) PostCommit(ctx context.Context, r api.PostCommitRequestObject) (api.PostCommitResponseObject, error) {
	ref, err := previewRef(r.Body.TableID, r.Body.TableURI)
	if err != nil {
		return nil, err
	}
	step := logStep{published: r.Body.LatestBackfilledVersion}
	if commit := r.Body.CommitInfo; commit != nil {
		step.commit = &metastore.StagedCommit{Version: commit.Version, FileName: commit.FileName, FileSize: commit.FileSize}
	} else if step.published == nil {
		return nil, errs.BadValuef("Give a commit_info, a latest_backfilled_version, or both.")
	}
	_, err = step.take(ctx, ref)
	return api.PostCommit200JSONResponse{}, err
}
