package iceberg

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"tarn/catalog"
	"tarn/format/iceberg/metadata"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/icebergapi"
	"tarn/server/httpx"
)

// maxMetrics bounds what one report adds to the audit log.
const maxMetrics = 64

func (handlers) ListIcebergTables(ctx context.Context, r api.ListIcebergTablesRequestObject) (api.ListIcebergTablesResponseObject, error) {
	page, err := listIdentifiers(ctx, catalog.Table, catalog.Name{r.Catalog, r.Namespace}, r.Params.PageToken, r.Params.PageSize)
	return api.ListIcebergTables200JSONResponse(page), err
}

// changeTable makes a change that is answered with the table.
func changeTable(ctx context.Context, name catalog.Name, change func() (metastore.IcebergTable, error)) (metastore.IcebergTable, error) {
	return onceOr(ctx, change, func() (metastore.IcebergTable, error) { return httpx.Call(ctx).LoadIceberg(ctx, name) })
}

func (handlers) CreateIcebergTable(ctx context.Context, r api.CreateIcebergTableRequestObject) (api.CreateIcebergTableResponseObject, error) {
	call, name := httpx.Call(ctx), catalog.Name{r.Catalog, r.Namespace, r.Body.Name}
	creation := metastore.IcebergCreation{
		Definition: metadata.Definition{Schema: r.Body.Schema, Properties: r.Body.Properties}, Location: r.Body.Location, Staged: r.Body.StageCreate,
	}
	if r.Body.PartitionSpec != nil {
		creation.Partitions = &r.Body.PartitionSpec.PartitionSpec
	}
	if r.Body.WriteOrder != nil {
		creation.Order = &r.Body.WriteOrder.SortOrder
	}
	current := call.LoadIceberg
	if creation.Staged {
		current = call.StagedIceberg
	}
	table, err := onceOr(ctx, func() (metastore.IcebergTable, error) { return call.CreateIceberg(ctx, name, creation) },
		func() (metastore.IcebergTable, error) { return current(ctx, name) })
	if err != nil {
		return nil, word(ctx, err, catalog.Table, name)
	}
	return answerCreated(ctx, table, r.Params.XIcebergAccessDelegation), nil
}

func (handlers) RegisterIcebergTable(ctx context.Context, r api.RegisterIcebergTableRequestObject) (api.RegisterIcebergTableResponseObject, error) {
	name := catalog.Name{r.Catalog, r.Namespace, r.Body.Name}
	table, err := changeTable(ctx, name, func() (metastore.IcebergTable, error) {
		return httpx.Call(ctx).RegisterIceberg(ctx, name, r.Body.MetadataLocation, r.Body.Overwrite)
	})
	if err != nil {
		return nil, word(ctx, err, catalog.Table, name)
	}
	return answerCreated(ctx, table, r.Params.XIcebergAccessDelegation), nil
}

// answerCreated leaves out the access that cannot be given, since the table is there whatever becomes of that.
func answerCreated(ctx context.Context, table metastore.IcebergTable, delegation string) loaded {
	answer := loadedOf(table.Document)
	if access, err := accessTo(ctx, table, delegation); err == nil && access.grant(ctx, &answer) == nil {
		answer.etag = access.etag(allSnapshots)
	}
	return answer
}

const allSnapshots, namedSnapshots = "all", "refs"

func (handlers) LoadIcebergTable(ctx context.Context, r api.LoadIcebergTableRequestObject) (api.LoadIcebergTableResponseObject, error) {
	name, snapshots := catalog.Name{r.Catalog, r.Namespace, r.Table}, strings.ToLower(cmp.Or(r.Params.Snapshots, allSnapshots))
	if snapshots != allSnapshots && snapshots != namedSnapshots {
		return nil, errs.BadValuef("The parameter snapshots must be %s or %s.", allSnapshots, namedSnapshots)
	}
	table, err := httpx.Call(ctx).LoadIceberg(ctx, name)
	if err == nil {
		err = requirePlanner(ctx, table, r.Params.XClientVersion)
	}
	if err == nil {
		table.Table, err = hideMisread(ctx, table)
	}
	if err != nil {
		return nil, word(ctx, err, catalog.Table, name)
	}
	access, err := accessTo(ctx, table, r.Params.XIcebergAccessDelegation)
	if err != nil {
		return nil, err
	}
	answer := loadedOf(table.Document)
	if answer.etag = access.etag(snapshots); strings.Contains(r.Params.IfNoneMatch, answer.etag) {
		return api.LoadIcebergTable304Response{}, nil
	}
	if snapshots == namedSnapshots {
		if answer.document, err = table.Referenced(); err != nil {
			return nil, err
		}
	}
	err = access.grant(ctx, &answer)
	return answer, err
}

func changeOf(name catalog.Name, commit api.IcebergCommit) metastore.IcebergChange {
	return metastore.IcebergChange{Name: name, Commit: metadata.Commit{Requirements: commit.Requirements, Updates: commit.Updates}}
}

func (handlers) CommitIcebergTable(ctx context.Context, r api.CommitIcebergTableRequestObject) (api.CommitIcebergTableResponseObject, error) {
	name := catalog.Name{r.Catalog, r.Namespace, r.Table}
	if err := checkIdentifier(name, r.Body.Identifier); err != nil {
		return nil, err
	}
	table, err := changeTable(ctx, name, func() (metastore.IcebergTable, error) {
		tables, err := httpx.Call(ctx).CommitIceberg(ctx, changeOf(name, *r.Body))
		if err != nil {
			return metastore.IcebergTable{}, err
		}
		return tables[0], nil
	})
	if errs.Is(err, errs.Exists) && holderOf(ctx, catalog.Table, name) == catalog.Table {
		return nil, worded{error: err, kind: "CommitFailedException", message: "Requirement failed: table already exists"}
	} else if err != nil {
		return nil, word(ctx, err, catalog.Table, name)
	}
	return loadedOf(table.Document), nil
}

func (handlers) CommitIcebergTransaction(ctx context.Context, r api.CommitIcebergTransactionRequestObject) (api.CommitIcebergTransactionResponseObject, error) {
	changes := httpx.Map(r.Body.TableChanges, func(commit api.IcebergCommit) metastore.IcebergChange {
		return changeOf(nameOf(r.Catalog, commit.Identifier), commit)
	})
	if slices.ContainsFunc(changes, func(change metastore.IcebergChange) bool { return change.Name.Last() == "" }) {
		return nil, errs.BadValuef("Each change in a transaction needs an identifier.")
	}
	_, err := once(ctx, func() error {
		_, err := httpx.Call(ctx).CommitIceberg(ctx, changes...)
		return err
	})
	return api.CommitIcebergTransaction204Response{}, err
}

func (handlers) IcebergTableExists(ctx context.Context, r api.IcebergTableExistsRequestObject) (api.IcebergTableExistsResponseObject, error) {
	return api.IcebergTableExists204Response{}, exists(ctx, catalog.Table, catalog.Name{r.Catalog, r.Namespace, r.Table})
}

func (handlers) DropIcebergTable(ctx context.Context, r api.DropIcebergTableRequestObject) (api.DropIcebergTableResponseObject, error) {
	return api.DropIcebergTable204Response{}, drop(ctx, catalog.Table, catalog.Name{r.Catalog, r.Namespace, r.Table}, r.Params.PurgeRequested)
}

func (handlers) UnregisterIcebergTable(ctx context.Context, r api.UnregisterIcebergTableRequestObject) (api.UnregisterIcebergTableResponseObject, error) {
	name := catalog.Name{r.Catalog, r.Namespace, r.Table}
	table, err := changeTable(ctx, name, func() (metastore.IcebergTable, error) { return httpx.Call(ctx).UnregisterIceberg(ctx, name) })
	if err != nil {
		return nil, word(ctx, err, catalog.Table, name)
	}
	return loadedOf(table.Document), nil
}

func (handlers) RenameIcebergTable(ctx context.Context, r api.RenameIcebergTableRequestObject) (api.RenameIcebergTableResponseObject, error) {
	return api.RenameIcebergTable204Response{}, rename(ctx, catalog.Table, r.Catalog, r.Body)
}

// ReportIcebergMetrics leaves out a scan's filter, which holds values.
func (handlers) ReportIcebergMetrics(ctx context.Context, r api.ReportIcebergMetricsRequestObject) (api.ReportIcebergMetricsResponseObject, error) {
	name, report := catalog.Name{r.Catalog, r.Namespace, r.Table}, r.Body
	if report.ReportType == "" || len(report.Metrics) > maxMetrics {
		return nil, errs.BadValuef("A report needs a report-type, and may have at most %d metrics.", maxMetrics)
	}
	pairs := []string{"report_type", report.ReportType, "snapshot_id", strconv.FormatInt(report.SnapshotID, 10)}
	for _, key := range slices.Sorted(maps.Keys(report.Metrics)) {
		pairs = append(pairs, "metrics."+key, strconv.FormatInt(cmp.Or(report.Metrics[key].Value, report.Metrics[key].TotalDuration), 10))
	}
	return api.ReportIcebergMetrics204Response{}, word(ctx, httpx.Call(ctx).ReportIceberg(ctx, name, pairs...), catalog.Table, name)
}
