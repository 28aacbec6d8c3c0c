package unity

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/dialect/scalar"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/unityapi"
	"tarn/server/commits"
	"tarn/server/httpx"
)

var tables = resource[api.TableInfo]{catalog.Table, func(info metastore.Info) api.TableInfo {
	name := info.FullName()
	table := api.TableInfo{
		TableID: string(info.ID), Name: name[2], CatalogName: name[0], SchemaName: name[1], FullName: name.String(), MetastoreID: metastoreID(info),
		TableType: info.Type(), DataSourceFormat: info.DataFormat(), Columns: encodeColumns(info), StorageLocation: info.Storage.String(),
		Comment: info.Comment, Properties: commits.TableProperties(info), Owner: info.OwnerName,
		CreatedAt: info.Created.At.UnixMilli(), CreatedBy: info.Created.By, UpdatedAt: info.Updated.At.UnixMilli(), UpdatedBy: info.Updated.By,
	}
	if info.Kind == catalog.View {
		table.ViewDefinition, table.ViewDependencies = info.Query.SQL, new(encodeDependencies(info.Query.Dependencies))
	}
	if info.Dataset != nil {
		table.ViewDefinition = info.Query.SQL
	}
	if filter, inputs := attachedTo(info, ""); filter != nil {
		table.RowFilter = &api.TableRowFilter{FunctionName: filter.FunctionName.String(), InputColumnNames: inputs}
	}
	return table
}}

// attachedTo returns the mask of a column, or with none the row filter, and its arguments.
func attachedTo(info metastore.Info, column string) (*metastore.Protection, []string) {
	i := slices.IndexFunc(info.Attached, func(p metastore.Protection) bool { return p.Column == catalog.Fold(column) })
	if i < 0 {
		return nil, nil
	}
	return &info.Attached[i], httpx.Map(info.Attached[i].Arguments, func(a catalog.Argument) string { return a.Column + a.Constant })
}

// checkLocation refuses a request whose type, MANAGED or EXTERNAL, does not go with its location.
func checkLocation(kind catalog.Kind, typeName, location string) error {
	switch typeName = strings.ToUpper(typeName); {
	case typeName == "MANAGED" && location != "":
		return errs.BadValuef("Tarn chooses a managed %s's location. Leave storage_location out.", kind.Lower())
	case typeName == "EXTERNAL" && location == "":
		return errs.BadValuef("An external %s needs a storage_location.", kind.Lower())
	case typeName != "MANAGED" && typeName != "EXTERNAL" && typeName != "":
		return errs.Unsupportedf("A %s of type %.50q", kind.Lower(), typeName)
	}
	return nil
}

func createTable(ctx context.Context, request *api.CreateTable) (metastore.Info, error) {
	name, format := catalog.Name{request.CatalogName, request.SchemaName, request.Name}, cmp.Or(request.DataSourceFormat, metastore.DeltaFormat)
	body := catalog.Body{Comment: request.Comment, Properties: commits.WithoutHadoopSettings(request.Properties)}
	placement, err := metastore.ParsePlacement(request.StorageLocation, "", format)
	if err == nil && strings.EqualFold(request.TableType, "MANAGED") && placement.Format == metastore.DeltaFormat {
		return httpx.Call(ctx).CreateStaged(ctx, name, placement.Location)
	}
	if err = errors.Join(checkLocation(catalog.Table, request.TableType, request.StorageLocation), err); err == nil {
		body.Columns, body.PartitionBy, err = decodeColumns(request.Columns)
	}
	switch {
	case err != nil:
		return metastore.Info{}, err
	case request.StorageLocation != "":
		return httpx.Call(ctx).CreateExternalTable(ctx, name, body, placement, false)
	case !strings.EqualFold(format, metastore.DeltaFormat):
		return metastore.Info{}, errs.Unsupportedf("A managed table in the format %.50q", format)
	}
	write, err := httpx.Call(ctx).CreateTable(ctx, name, false)
	if err != nil {
		return metastore.Info{}, err
	}
	return write.Commit(ctx, &body)
}

func (h handlers) createView(ctx context.Context, request *api.CreateTable) (_ metastore.Info, err error) {
	query := catalog.Query{SQL: request.ViewDefinition, Dependencies: decodeDependencies(request.ViewDependencies)}
	if request.Properties["view.catalogAndNamespace.numParts"] == "2" { // where Spark says that short names lead
		query.Catalog, query.Schema = request.Properties["view.catalogAndNamespace.part.0"], request.Properties["view.catalogAndNamespace.part.1"]
	}
	body := &catalog.Body{Comment: request.Comment, Properties: request.Properties, Query: query}
	if body.Columns, _, err = decodeColumns(request.Columns); err != nil {
		return metastore.Info{}, err
	}
	if query.SQL == "" || len(body.Columns) == 0 || request.StorageLocation != "" {
		return metastore.Info{}, errs.BadValuef("A view needs a view_definition and columns, and takes no storage_location.")
	}
	return h.engine.Register(ctx, httpx.Call(ctx), catalog.View, catalog.Name{request.CatalogName, request.SchemaName, request.Name}, body)
}

func (h handlers) CreateTable(ctx context.Context, r api.CreateTableRequestObject) (api.CreateTableResponseObject, error) {
	create := createTable
	if strings.EqualFold(r.Body.TableType, "VIEW") {
		create = h.createView
	}
	info, err := tables.answer(create(ctx, r.Body))
	return api.CreateTable200JSONResponse(info), err
}

func (handlers) UpdateTable(ctx context.Context, r api.UpdateTableRequestObject) (api.UpdateTableResponseObject, error) {
	info, err := tables.update(ctx, r.FullName, r.Body)
	return api.UpdateTable200JSONResponse(info), err
}

func (handlers) TableExists(ctx context.Context, r api.TableExistsRequestObject) (api.TableExistsResponseObject, error) {
	_, err := tables.get(ctx, r.FullName)
	return api.TableExists200JSONResponse{TableExists: err == nil}, errs.Ignore(err, errs.NotFound)
}

func (handlers) ListTableSummaries(ctx context.Context, r api.ListTableSummariesRequestObject) (api.ListTableSummariesResponseObject, error) {
	infos, err := httpx.Call(ctx).Search(ctx, catalog.Table, catalog.Catalog, catalog.Name{r.Params.CatalogName})
	if err != nil {
		return nil, err
	}
	schema, schemaErr := likePattern(r.Params.SchemaNamePattern)
	table, tableErr := likePattern(r.Params.TableNamePattern)
	if schemaErr != nil || tableErr != nil {
		return nil, errs.BadValuef("A name pattern is not valid.")
	}
	infos = slices.DeleteFunc(infos, func(i metastore.Info) bool {
		return !schema.MatchString(i.Container.Name) || !table.MatchString(i.Name)
	})
	infos, next, err := httpx.PageOf(infos, r.Params.MaxResults, r.Params.PageToken, nameKey)
	return api.ListTableSummaries200JSONResponse{NextPageToken: next, Tables: httpx.Map(infos, func(info metastore.Info) api.TableSummary {
		return api.TableSummary{FullName: info.FullName().String(), TableType: info.Type()}
	})}, err
}

func likePattern(pattern string) (*regexp.Regexp, error) {
	return scalar.LikePattern(catalog.Fold(cmp.Or(pattern, "%")))
}

func (handlers) ListTables(ctx context.Context, r api.ListTablesRequestObject) (api.ListTablesResponseObject, error) {
	items, next, err := tables.list(ctx, catalog.Name{r.Params.CatalogName, r.Params.SchemaName}, r.Params.MaxResults, r.Params.PageToken)
	if strings.HasPrefix(httpx.From(ctx).Origin.UserAgent, "polars") { // it fails a whole listing on a format that it does not know
		for i := range items {
			if items[i].DataSourceFormat == format.Iceberg {
				items[i].DataSourceFormat = ""
			}
		}
	}
	return tableListResponse{Tables: items, NextPageToken: next}, err
}

func (handlers) GetTable(ctx context.Context, r api.GetTableRequestObject) (api.GetTableResponseObject, error) {
	info, err := tables.get(ctx, r.FullName)
	commits.FenceForSpark(ctx, info.Properties, info.TableType, info.StorageLocation)
	return tableResponse(info), err
}

func (handlers) DeleteTable(ctx context.Context, r api.DeleteTableRequestObject) (api.DeleteTableResponseObject, error) {
	return api.DeleteTable200JSONResponse{}, tables.drop(ctx, r.FullName, false)
}
