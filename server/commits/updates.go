package commits

import (
	"context"
	"encoding/json"
	"strconv"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/deltaapi"
	"tarn/server/httpx"
)

// The properties in which the catalog keeps what an engine last told it of an external table's log.
const (
	lastVersionProperty = "delta.lastUpdateVersion"
	lastTimeProperty    = "delta.lastCommitTimestamp"
)

// logStep is a commit, a report of what is published, or both.
type logStep struct {
	commit    *metastore.StagedCommit
	published *int64
}

// take ignores a report that comes with a commit. A writer who has lost a race reports versions past its own.
func (s logStep) take(ctx context.Context, ref metastore.TableRef) (metastore.Info, error) {
	if s.commit == nil {
		return httpx.Call(ctx).ReportPublished(ctx, ref, *s.published)
	}
	return httpx.Call(ctx).CommitStaged(ctx, ref, *s.commit)
}

// tableUpdate gathers a request's actions, whose order means nothing.
type tableUpdate struct {
	logStep
	told      metastore.Redescription
	redefines bool
}

func (handlers) UpdateDeltaTable(ctx context.Context, r api.UpdateDeltaTableRequestObject) (api.UpdateDeltaTableResponseObject, error) {
	ref, err := decodeRequirements(catalog.Name{r.Catalog, r.Schema, r.Table}, r.Body.Requirements)
	if err != nil {
		return nil, err
	}
	update, err := decodeUpdates(r.Body.Updates)
	if err != nil {
		return nil, err
	}
	var info metastore.Info
	switch {
	case update.commit != nil: // the staged file says how the table changes
		update.commit.Redefines = update.redefines
		info, err = update.take(ctx, ref)
	case update.redefines:
		info, err = httpx.Call(ctx).Redescribe(ctx, ref, update.told)
	case update.published != nil:
		info, err = update.take(ctx, ref)
	default:
		err = errs.BadValuef("Domain metadata lives in the table's log alone, so send it with a commit or another change.")
	}
	table, err := describe(ctx, info, err)
	return api.UpdateDeltaTable200JSONResponse(table), err
}

func decodeRequirements(name catalog.Name, requirements []api.DeltaRequirement) (metastore.TableRef, error) {
	ref := metastore.TableRef{Name: name}
	for _, requirement := range requirements {
		switch {
		case requirement.Type == "assert-table-uuid" && ref.ID == "" && requirement.UUID != "":
			ref.ID = catalog.ID(requirement.UUID)
		case requirement.Type == "assert-etag" && ref.Revision == "" && requirement.Etag != "":
			ref.Revision = catalog.ID(requirement.Etag)
		default:
			return ref, errs.BadValuef("The requirement %.50q is unknown, repeated or has no value.", requirement.Type)
		}
	}
	if ref.ID == "" {
		return ref, errs.BadValuef("An update needs the requirement assert-table-uuid.")
	}
	return ref, nil
}

func decodeUpdates(actions []api.DeltaUpdate) (*tableUpdate, error) {
	if len(actions) == 0 {
		return nil, errs.BadValuef("The request has no updates.")
	}
	update, seen := &tableUpdate{told: metastore.Redescription{SetProperties: map[string]string{}}}, map[string]bool{}
	for _, action := range actions {
		if seen[action.Action] {
			return nil, errs.BadValuef("The action %.50q appears twice.", action.Action)
		}
		seen[action.Action] = true
		if err := update.add(action); err != nil {
			return nil, err
		}
	}
	for _, key := range update.told.UnsetProperties {
		if _, set := update.told.SetProperties[key]; set {
			return nil, errs.BadValuef("The property %.100q is both set and removed.", key)
		}
	}
	if len(update.told.SetProperties) == 0 {
		update.told.SetProperties = nil
	}
	return update, nil
}

func (u *tableUpdate) add(action api.DeltaUpdate) (err error) {
	switch action.Action {
	case "add-commit":
		u.commit = &metastore.StagedCommit{Version: action.Commit.Version, FileName: action.Commit.FileName, FileSize: action.Commit.FileSize}
		return nil
	case "set-latest-backfilled-version":
		u.published = &action.LatestPublishedVersion
		return nil
	case "set-domain-metadata", "remove-domain-metadata":
		return nil
	case "set-properties":
		if json.Unmarshal(action.Updates, &u.told.SetProperties) != nil || u.told.SetProperties == nil {
			return errs.BadValuef("The updates of set-properties must map names to strings.")
		}
	case "remove-properties":
		u.told.UnsetProperties = append([]string{}, action.Removals...)
	case "set-table-comment":
		u.told.Comment = &action.Comment
	case "set-columns":
		u.told.Columns, err = decodeColumns(action.Columns)
	case "set-partition-columns":
		u.told.PartitionBy = &action.PartitionColumns
	case "set-protocol":
		u.told.Protocol = new(decodeProtocol(action.Protocol))
	case "update-metadata-snapshot-version":
		u.told.LastCommit = map[string]string{
			lastVersionProperty: strconv.FormatInt(action.LastCommitVersion, 10), lastTimeProperty: strconv.FormatInt(action.LastCommitTimestampMs, 10),
		}
	default:
		return errs.Unsupportedf("The action %.50q", action.Action)
	}
	u.redefines = true
	return err
}
