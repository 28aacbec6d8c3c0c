package unity

import (
	"context"

	"tarn/catalog"
	"tarn/dialect/analyze"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/unityapi"
	"tarn/server/httpx"
)

func catalogType(info metastore.Info) string {
	if info.Ancestor(catalog.Catalog).Builtin {
		return "SYSTEM_CATALOG"
	}
	if info.Ancestor(catalog.Catalog).Foreign {
		return "FOREIGN_CATALOG"
	}
	return "MANAGED_CATALOG"
}

var catalogs = resource[api.CatalogInfo]{catalog.Catalog, func(info metastore.Info) api.CatalogInfo {
	return api.CatalogInfo{
		ID: string(info.ID), Name: info.Name, FullName: info.Name, MetastoreID: metastoreID(info), CatalogType: catalogType(info),
		Comment: info.Comment, Properties: properties(info), Owner: info.OwnerName, ConnectionName: info.ConnectionName, Options: info.Options,
		StorageRoot: info.Storage.String(), StorageLocation: info.ManagedStorage().String(),
		CreatedAt: info.Created.At.UnixMilli(), CreatedBy: info.Created.By, UpdatedAt: info.Updated.At.UnixMilli(), UpdatedBy: info.Updated.By,
	}
}}

var schemas = resource[api.SchemaInfo]{catalog.Schema, func(info metastore.Info) api.SchemaInfo {
	return api.SchemaInfo{
		SchemaID: string(info.ID), Name: info.Name, CatalogName: info.Container.Name, FullName: info.FullName().String(),
		MetastoreID: metastoreID(info), CatalogType: catalogType(info), Comment: info.Comment, Properties: properties(info), Owner: info.OwnerName,
		StorageRoot: info.Storage.String(), StorageLocation: info.ManagedStorage().String(),
		CreatedAt: info.Created.At.UnixMilli(), CreatedBy: info.Created.By, UpdatedAt: info.Updated.At.UnixMilli(), UpdatedBy: info.Updated.By,
	}
}}

func (handlers) GetMetastoreSummary(ctx context.Context, _ api.GetMetastoreSummaryRequestObject) (api.GetMetastoreSummaryResponseObject, error) {
	info, err := httpx.Call(ctx).Get(ctx, catalog.Metastore, nil)
	if err != nil {
		return nil, err
	}
	return api.GetMetastoreSummary200JSONResponse{MetastoreID: metastoreID(info), Name: "tarn", Owner: info.OwnerName}, nil
}

func (handlers) GetCurrentMetastore(ctx context.Context, _ api.GetCurrentMetastoreRequestObject) (api.GetCurrentMetastoreResponseObject, error) {
	info, err := httpx.Call(ctx).Get(ctx, catalog.Metastore, nil)
	if err != nil {
		return nil, err
	}
	return api.GetCurrentMetastore200JSONResponse{MetastoreID: metastoreID(info), DefaultCatalogName: analyze.DefaultNamespace.Catalog}, nil
}

func (handlers) CreateCatalog(ctx context.Context, r api.CreateCatalogRequestObject) (api.CreateCatalogResponseObject, error) {
	body := &catalog.Body{Comment: r.Body.Comment, Properties: r.Body.Properties}
	switch foreign := r.Body.ConnectionName != ""; {
	case r.Body.ShareName != "":
		return nil, errs.Unsupportedf("A catalog with a share_name, instead of a connection of the type DELTA_SHARING,")
	case foreign && r.Body.StorageRoot != "":
		return nil, errs.BadValuef("A foreign catalog takes no storage_root.")
	case foreign:
		body.Options = r.Body.Options
		info, err := catalogs.answer(httpx.Call(ctx).CreateForeignCatalog(catalog.Name{r.Body.Name}, r.Body.ConnectionName, *body))
		return api.CreateCatalog200JSONResponse(info), err
	}
	info, err := catalogs.create(ctx, catalog.Name{r.Body.Name}, body, r.Body.StorageRoot, "")
	return api.CreateCatalog200JSONResponse(info), err
}

func (handlers) ListCatalogs(ctx context.Context, r api.ListCatalogsRequestObject) (api.ListCatalogsResponseObject, error) {
	items, next, err := catalogs.list(ctx, nil, r.Params.MaxResults, r.Params.PageToken)
	return api.ListCatalogs200JSONResponse{Catalogs: items, NextPageToken: next}, err
}

func (handlers) GetCatalog(ctx context.Context, r api.GetCatalogRequestObject) (api.GetCatalogResponseObject, error) {
	info, err := catalogs.get(ctx, r.FullName)
	return api.GetCatalog200JSONResponse(info), err
}

func (handlers) UpdateCatalog(ctx context.Context, r api.UpdateCatalogRequestObject) (api.UpdateCatalogResponseObject, error) {
	info, err := catalogs.update(ctx, r.FullName, r.Body)
	return api.UpdateCatalog200JSONResponse(info), err
}

func (handlers) DeleteCatalog(ctx context.Context, r api.DeleteCatalogRequestObject) (api.DeleteCatalogResponseObject, error) {
	return api.DeleteCatalog200JSONResponse{}, catalogs.drop(ctx, r.FullName, r.Params.Force)
}

func (handlers) CreateSchema(ctx context.Context, r api.CreateSchemaRequestObject) (api.CreateSchemaResponseObject, error) {
	body := &catalog.Body{Comment: r.Body.Comment, Properties: r.Body.Properties}
	info, err := schemas.create(ctx, catalog.Name{r.Body.CatalogName, r.Body.Name}, body, r.Body.StorageRoot, "")
	return api.CreateSchema200JSONResponse(info), err
}

func (handlers) ListSchemas(ctx context.Context, r api.ListSchemasRequestObject) (api.ListSchemasResponseObject, error) {
	items, next, err := schemas.list(ctx, catalog.Name{r.Params.CatalogName}, r.Params.MaxResults, r.Params.PageToken)
	return api.ListSchemas200JSONResponse{Schemas: items, NextPageToken: next}, err
}

func (handlers) GetSchema(ctx context.Context, r api.GetSchemaRequestObject) (api.GetSchemaResponseObject, error) {
	info, err := schemas.get(ctx, r.FullName)
	return api.GetSchema200JSONResponse(info), err
}

func (handlers) UpdateSchema(ctx context.Context, r api.UpdateSchemaRequestObject) (api.UpdateSchemaResponseObject, error) {
	info, err := schemas.update(ctx, r.FullName, r.Body)
	return api.UpdateSchema200JSONResponse(info), err
}

func (handlers) DeleteSchema(ctx context.Context, r api.DeleteSchemaRequestObject) (api.DeleteSchemaResponseObject, error) {
	return api.DeleteSchema200JSONResponse{}, schemas.drop(ctx, r.FullName, r.Params.Force)
}
