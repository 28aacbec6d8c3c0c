package commits

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"tarn/catalog"
	"tarn/format/delta"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/openapi"
	api "tarn/openapi/deltaapi"
	"tarn/server/httpx"
)

const protocolVersion = "1.0"

func endpointsOf(all *openapi.API) (endpoints []string) {
	for _, route := range slices.Sorted(maps.Keys(all.Operations)) {
		if strings.Contains(route, deltaRoot+"/v1/") && !strings.HasSuffix(route, "/config") {
			endpoints = append(endpoints, strings.Replace(route, deltaRoot, "", 1))
		}
	}
	return endpoints
}

func (h handlers) GetDeltaConfig(ctx context.Context, r api.GetDeltaConfigRequestObject) (api.GetDeltaConfigResponseObject, error) {
	offered := strings.Split(r.Params.ProtocolVersions, ",")
	if !slices.ContainsFunc(offered, func(version string) bool { return strings.HasPrefix(strings.TrimSpace(version), "1.") }) {
		return nil, errs.BadValuef("Tarn speaks only version %s of the Delta API.", protocolVersion)
	}
	_, err := httpx.Call(ctx).Get(ctx, catalog.Catalog, catalog.Name{r.Params.Catalog})
	return api.GetDeltaConfig200JSONResponse{Endpoints: h.endpoints, ProtocolVersion: protocolVersion}, err
}

func (handlers) CreateDeltaStagingTable(
	ctx context.Context, r api.CreateDeltaStagingTableRequestObject,
) (api.CreateDeltaStagingTableResponseObject, error) {
	info, err := httpx.Call(ctx).StageTable(catalog.Name{r.Catalog, r.Schema, r.Body.Name})
	if err != nil {
		return nil, err
	}
	vended, err := httpx.Call(ctx).VendStaged(ctx, info.ID)
	return api.CreateDeltaStagingTable200JSONResponse{
		TableID: string(info.ID), TableType: info.StorageType(), Location: info.Storage.String(), StorageCredentials: encodeCredential(vended),
		RequiredProtocol: encodeProtocol(delta.OutsideProtocol()), RequiredProperties: delta.OutsideProperties(string(info.ID)),
	}, err
}

func (handlers) CreateDeltaTable(ctx context.Context, r api.CreateDeltaTableRequestObject) (api.CreateDeltaTableResponseObject, error) {
	info, err := createTable(ctx, catalog.Name{r.Catalog, r.Schema, r.Body.Name}, r.Body)
	table, err := describe(ctx, info, err)
	return api.CreateDeltaTable200JSONResponse(table), err
}

func createTable(ctx context.Context, name catalog.Name, request *api.DeltaCreateTable) (metastore.Info, error) {
	placement, err := metastore.ParsePlacement(request.Location, "", metastore.DeltaFormat)
	properties := decodeProtocol(request.Protocol).Properties()
	switch {
	case err != nil:
	case request.Location == "":
		err = errs.BadValuef("A table needs a location: its staging table's, or its own if it is external.")
	case request.TableType == "MANAGED":
		return httpx.Call(ctx).CreateStaged(ctx, name, placement.Location)
	case request.TableType != "EXTERNAL":
		err = errs.BadValuef("The table-type must be MANAGED or EXTERNAL, not %.40q.", request.TableType)
	case properties[delta.CatalogManagedProperty] != "":
		err = errs.BadValuef("An external table cannot be catalog-managed.")
	}
	if err != nil {
		return metastore.Info{}, err
	}
	maps.Copy(properties, WithoutHadoopSettings(request.Properties))
	body := catalog.Body{Comment: request.Comment, Properties: properties, PartitionBy: request.PartitionColumns}
	if body.Columns, err = decodeColumns(request.Columns); err != nil {
		return metastore.Info{}, err
	}
	return httpx.Call(ctx).CreateExternalTable(ctx, name, body, placement, false)
}

// describe answers for a change. If that fails, the client must not take the change for refused.
func describe(ctx context.Context, info metastore.Info, refusal error) (api.DeltaTable, error) {
	if refusal != nil {
		return api.DeltaTable{}, refusal
	}
	table, err := encodeTable(httpx.Call(ctx).DescribeDelta(ctx, info))
	if err != nil {
		err = errs.New(errs.OutcomeUnknown, "COMMIT_NOT_PUBLISHED", "The change is committed, but the table's log cannot be used yet.").Because(err)
	}
	return table, err
}

func encodeTable(table metastore.DeltaTable, err error) (api.DeltaTable, error) {
	if err != nil {
		return api.DeltaTable{}, err
	}
	number := func(property string) *int64 {
		if value, err := strconv.ParseInt(table.Properties[property], 10, 64); err == nil {
			return &value
		}
		return nil
	}
	encoded := api.DeltaTable{Commits: []map[string]any{}, Metadata: api.DeltaTableMetadata{
		Etag: string(table.Revision), TableType: table.StorageType(), TableUUID: string(table.ID), Location: table.Storage.String(),
		CreatedTime: table.Created.At.UnixMilli(), UpdatedTime: table.Updated.At.UnixMilli(),
		PartitionColumns: append([]string{}, table.PartitionBy...), Properties: WithoutHadoopSettings(table.Shown),
		LastCommitVersion: number(lastVersionProperty), LastCommitTimestampMs: number(lastTimeProperty),
	}}
	if table.ReadOnly {
		fence(encoded.Metadata.Properties, encoded.Metadata.Location)
	}
	if table.CatalogManaged {
		encoded.LatestTableVersion = &table.Version
	}
	encoded.Metadata.Columns, err = respell(table.Schema, inLog, inAPI)
	return encoded, err
}

func (handlers) LoadDeltaTable(ctx context.Context, r api.LoadDeltaTableRequestObject) (api.LoadDeltaTableResponseObject, error) {
	table, err := encodeTable(httpx.Call(ctx).LoadDelta(ctx, metastore.TableRef{Name: catalog.Name{r.Catalog, r.Schema, r.Table}}))
	return api.LoadDeltaTable200JSONResponse(table), err
}

func (handlers) DeltaTableExists(ctx context.Context, r api.DeltaTableExistsRequestObject) (api.DeltaTableExistsResponseObject, error) {
	_, err := httpx.Call(ctx).Get(ctx, catalog.Table, catalog.Name{r.Catalog, r.Schema, r.Table})
	return api.DeltaTableExists204Response{}, err
}

func (handlers) DeleteDeltaTable(ctx context.Context, r api.DeleteDeltaTableRequestObject) (api.DeleteDeltaTableResponseObject, error) {
	return api.DeleteDeltaTable204Response{}, httpx.Call(ctx).Drop(catalog.Table, catalog.Name{r.Catalog, r.Schema, r.Table}, false)
}

func (handlers) RenameDeltaTable(ctx context.Context, r api.RenameDeltaTableRequestObject) (api.RenameDeltaTableResponseObject, error) {
	renaming := metastore.Alteration{Name: catalog.Name{r.Catalog, r.Schema, r.Body.NewName}}
	_, err := httpx.Call(ctx).Alter(ctx, catalog.Table, catalog.Name{r.Catalog, r.Schema, r.Table}, renaming)
	return api.RenameDeltaTable204Response{}, err
}

func (handlers) ReportDeltaMetrics(ctx context.Context, r api.ReportDeltaMetricsRequestObject) (api.ReportDeltaMetricsResponseObject, error) {
	report, text := r.Body.Report.CommitReport, func(count int64) string { return strconv.FormatInt(count, 10) }
	if r.Body.TableID == "" {
		return nil, errs.BadValuef("A report needs a table-id.")
	}
	ref := metastore.TableRef{Name: catalog.Name{r.Catalog, r.Schema, r.Table}, ID: catalog.ID(r.Body.TableID)}
	err := httpx.Call(ctx).ReportMetrics(ref, "files_added", text(report.NumFilesAdded), "files_removed", text(report.NumFilesRemoved),
		"bytes_added", text(report.NumBytesAdded), "bytes_removed", text(report.NumBytesRemoved))
	if errs.Is(err, errs.Conflict) {
		err = errs.BadValuef("The table-id is not that of %s.", ref.Name.SQL())
	}
	return api.ReportDeltaMetrics204Response{}, err
}
