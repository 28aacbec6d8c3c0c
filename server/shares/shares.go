// Package shares serves Databricks' API for managing shares and recipients.
package shares

import (
	"cmp"
	"context"
	"strings"

	"github.com/go-chi/chi/v5"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/sharesapi"
	"tarn/server/httpx"
)

type handlers struct{ metastore *metastore.Metastore }

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate) {
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{gate.Metastore})
}

func list(ctx context.Context, kind catalog.Kind, limit int, token string) (_ []metastore.Info, next string, _ error) {
	page, err := httpx.DecodePage(limit, token)
	if err != nil {
		return nil, "", err
	}
	listing, err := httpx.Call(ctx).List(ctx, kind, nil, page)
	if err == nil && listing.More {
		next = httpx.PageToken(listing.Items[len(listing.Items)-1].Name)
	}
	return listing.Items, next, err
}

func alteration(newName, owner string, comment *string) metastore.Alteration {
	changes := metastore.Alteration{Owner: owner, Comment: comment}
	if newName != "" {
		changes.Name = catalog.Name{newName}
	}
	return changes
}

func shareInfo(info metastore.Info) api.ShareInfo {
	return api.ShareInfo{
		ID: string(info.ID), Name: info.Name, Owner: info.OwnerName, Comment: info.Comment,
		CreatedAt: info.Created.At.UnixMilli(), CreatedBy: info.Created.By, UpdatedAt: info.Updated.At.UnixMilli(), UpdatedBy: info.Updated.By,
	}
}

func answerShare(ctx context.Context, withObjects bool, info metastore.Info, err error) (api.ShareInfo, error) {
	if err != nil {
		return api.ShareInfo{}, err
	}
	share := shareInfo(info)
	if withObjects {
		share.Objects = httpx.Map(httpx.Call(ctx).SharedIn(info), encodeObject)
	}
	return share, nil
}

func encodeObject(s metastore.SharedInfo) api.SharedObject {
	return api.SharedObject{
		Name: s.Name.String(), DataObjectType: string(s.Kind), SharedAs: s.As.String(), Comment: s.Comment, Status: s.Status(),
		HistoryDataSharingStatus: s.HistoryStatus(), StartVersion: s.StartVersion, AddedAt: s.Added.At.UnixMilli(), AddedBy: s.Added.By,
		Partitions: httpx.Map(s.Partitions, func(partition catalog.Partition) api.SharedPartition {
			return api.SharedPartition{Values: httpx.Map(partition, func(value catalog.PartitionValue) api.SharedPartitionValue {
				op := map[bool]string{false: "EQUAL", true: "LIKE"}[value.Like]
				return api.SharedPartitionValue{Name: value.Column, Op: op, Value: value.Value, RecipientPropertyKey: value.Property}
			})}
		}),
	}
}

func decodeUpdate(in api.SharedObjectUpdate) (update metastore.ShareUpdate, err error) {
	object := in.DataObject
	update.Action, update.Kind = in.Action, catalog.Kind(cmp.Or(object.DataObjectType, string(catalog.Table)))
	update.Comment, update.StartVersion = object.Comment, object.StartVersion
	switch history := object.HistoryDataSharingStatus; {
	case update.Kind != catalog.Table && update.Kind != catalog.View && update.Kind != catalog.Schema:
		return update, errs.Unsupportedf("Sharing an object of the type %.50q", object.DataObjectType)
	case history == "ENABLED" || history == "" && object.CdfEnabled:
		update.History, update.StatesHistory = true, true
	case history == "DISABLED" && !object.CdfEnabled:
		update.StatesHistory = true
	case history != "":
		return update, errs.BadValuef("history_data_sharing_status is ENABLED or, without cdf_enabled, DISABLED.")
	}
	if object.SharedAs != "" {
		update.As = strings.Split(object.SharedAs, ".")
	}
	if object.Partitions != nil {
		update.Partitions = httpx.Map(object.Partitions, func(partition api.SharedPartition) catalog.Partition {
			return httpx.Map(partition.Values, func(value api.SharedPartitionValue) catalog.PartitionValue {
				if value.Op != "" && value.Op != "EQUAL" && value.Op != "LIKE" {
					err = errs.BadValuef("A partition value's op is EQUAL or LIKE, not %.50q.", value.Op)
				}
				return catalog.PartitionValue{Column: value.Name, Like: value.Op == "LIKE", Value: value.Value, Property: value.RecipientPropertyKey}
			})
		})
	}
	var nameErr error
	if update.Name, nameErr = catalog.ParseName(update.Kind, object.Name); nameErr != nil && update.Action == "REMOVE" && update.As == nil {
		update.As = strings.Split(object.Name, ".")
	}
	if update.Action == "REMOVE" && update.As != nil {
		return update, err
	}
	return update, cmp.Or(err, nameErr)
}

func refuseStorageRoot(root string) error {
	if root != "" {
		return errs.Unsupportedf("A share's storage_root")
	}
	return nil
}

func (handlers) CreateShare(ctx context.Context, r api.CreateShareRequestObject) (api.CreateShareResponseObject, error) {
	if err := refuseStorageRoot(r.Body.StorageRoot); err != nil {
		return nil, err
	}
	info, err := httpx.Call(ctx).CreateAt(catalog.Share, catalog.Name{r.Body.Name}, &catalog.Body{Comment: r.Body.Comment}, metastore.Placement{})
	share, err := answerShare(ctx, false, info, err)
	return api.CreateShare200JSONResponse(share), err
}

func (handlers) ListShares(ctx context.Context, r api.ListSharesRequestObject) (api.ListSharesResponseObject, error) {
	infos, next, err := list(ctx, catalog.Share, r.Params.MaxResults, r.Params.PageToken)
	return api.ListShares200JSONResponse{Shares: httpx.Map(infos, shareInfo), NextPageToken: next}, err
}

func (handlers) GetShare(ctx context.Context, r api.GetShareRequestObject) (api.GetShareResponseObject, error) {
	info, err := httpx.Call(ctx).Get(ctx, catalog.Share, catalog.Name{r.Name})
	share, err := answerShare(ctx, r.Params.IncludeSharedData, info, err)
	return api.GetShare200JSONResponse(share), err
}

func (handlers) UpdateShare(ctx context.Context, r api.UpdateShareRequestObject) (api.UpdateShareResponseObject, error) {
	updates, err := make([]metastore.ShareUpdate, len(r.Body.Updates)), refuseStorageRoot(r.Body.StorageRoot)
	for i := 0; err == nil && i < len(updates); i++ {
		updates[i], err = decodeUpdate(r.Body.Updates[i])
	}
	if err != nil {
		return nil, err
	}
	info, err := httpx.Call(ctx).AlterShare(ctx, catalog.Name{r.Name}, alteration(r.Body.NewName, r.Body.Owner, r.Body.Comment), updates...)
	share, err := answerShare(ctx, true, info, err)
	return api.UpdateShare200JSONResponse(share), err
}

func (handlers) DeleteShare(ctx context.Context, r api.DeleteShareRequestObject) (api.DeleteShareResponseObject, error) {
	return api.DeleteShare200JSONResponse{}, httpx.Call(ctx).Drop(catalog.Share, catalog.Name{r.Name}, false)
}

func assignments(grants ...metastore.Grant) []api.ShareGrant {
	return httpx.Map(grants, func(grant metastore.Grant) api.ShareGrant {
		return api.ShareGrant{Principal: grant.PrincipalName, Privileges: []string{grant.Privilege.String()}}
	})
}

func (handlers) GetSharePermissions(ctx context.Context, r api.GetSharePermissionsRequestObject) (api.GetSharePermissionsResponseObject, error) {
	grants, err := httpx.Call(ctx).Grants(catalog.Share, catalog.Name{r.Name}, "", false)
	return api.GetSharePermissions200JSONResponse{PrivilegeAssignments: assignments(grants...)}, err
}

func (handlers) UpdateSharePermissions(ctx context.Context, r api.UpdateSharePermissionsRequestObject) (api.UpdateSharePermissionsResponseObject, error) {
	changes := make([]metastore.GrantChange, len(r.Body.Changes))
	for i, change := range r.Body.Changes {
		add, addErr := catalog.ParsePrivileges(change.Add)
		remove, removeErr := catalog.ParsePrivileges(change.Remove)
		if err := cmp.Or(addErr, removeErr); err != nil {
			return nil, err
		}
		changes[i] = metastore.GrantChange{Principal: change.Principal, Add: add, Remove: remove}
	}
	grants, err := httpx.Call(ctx).UpdateGrants(catalog.Share, catalog.Name{r.Name}, changes)
	return api.UpdateSharePermissions200JSONResponse{PrivilegeAssignments: assignments(grants...)}, err
}
