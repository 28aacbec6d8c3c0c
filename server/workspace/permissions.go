package workspace

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/workspaceapi"
	"tarn/server/httpx"
)

func kindOf(objectType string) (catalog.Kind, error) {
	if kind := map[string]catalog.Kind{"jobs": catalog.Job, "pipelines": catalog.Pipeline}[objectType]; kind != "" {
		return kind, nil
	}
	return "", errs.Unsupportedf("This API for %.50q, rather than for jobs or pipelines,", objectType)
}

func levelsOf(kind catalog.Kind) map[catalog.Privilege]string {
	levels := map[catalog.Privilege]string{0: "IS_OWNER", catalog.Manage: "CAN_MANAGE", catalog.CanRun: "CAN_RUN", catalog.CanView: "CAN_VIEW"}
	if kind == catalog.Job {
		levels[catalog.CanRun] = "CAN_MANAGE_RUN"
	}
	return levels
}

// DecodeAccess reads an access control list for a job or a pipeline.
func DecodeAccess(kind catalog.Kind, list []api.WorkflowAccess) (decoded []metastore.Access, _ error) {
	levels := map[string]catalog.Privilege{}
	for level, name := range levelsOf(kind) {
		levels[name] = level
	}
	for _, entry := range list {
		level, known := levels[entry.PermissionLevel]
		principal := cmp.Or(entry.UserName, entry.GroupName, entry.ServicePrincipalName)
		switch {
		case !known:
			return nil, errs.BadValuef("A %s takes the levels %s, not %.50q.", kind.Lower(), strings.Join(slices.Sorted(maps.Keys(levels)), ", "), entry.PermissionLevel)
		case principal == "" || principal != entry.UserName+entry.GroupName+entry.ServicePrincipalName:
			return nil, errs.BadValuef("Each permission needs one of user_name, group_name and service_principal_name.")
		}
		decoded = append(decoded, metastore.Access{Principal: principal, Level: level})
	}
	return decoded, nil
}

func encodeAccess(kind catalog.Kind, id string, list []metastore.Access) api.WorkflowPermissions {
	answer := api.WorkflowPermissions{ObjectID: "/" + kind.Lower() + "s/" + id, ObjectType: kind.Lower()}
	for i, access := range list {
		if i == 0 || list[i-1].Principal != access.Principal {
			answer.AccessControlList = append(answer.AccessControlList, map[catalog.PrincipalKind]api.WorkflowHolder{
				catalog.User: {UserName: access.Principal}, catalog.Group: {GroupName: access.Principal}, catalog.ServicePrincipal: {ServicePrincipalName: access.Principal},
			}[access.Kind])
		}
		holder := &answer.AccessControlList[len(answer.AccessControlList)-1]
		holder.AllPermissions = append(holder.AllPermissions, api.WorkflowPermission{PermissionLevel: levelsOf(kind)[access.Level]})
	}
	return answer
}

func (handlers) GetWorkflowPermissions(ctx context.Context, r api.GetWorkflowPermissionsRequestObject) (api.GetWorkflowPermissionsResponseObject, error) {
	kind, err := kindOf(r.Type)
	if err != nil {
		return nil, err
	}
	list, err := httpx.Call(ctx).WorkflowAccess(kind, r.ID)
	return api.GetWorkflowPermissions200JSONResponse(encodeAccess(kind, r.ID, list)), err
}

func setAccess(ctx context.Context, objectType, id string, change *api.WorkflowAccessChange, replace bool) (answer api.WorkflowPermissions, _ error) {
	kind, err := kindOf(objectType)
	if err != nil {
		return answer, err
	}
	list, err := DecodeAccess(kind, change.AccessControlList)
	if err == nil {
		list, err = httpx.Call(ctx).SetWorkflowAccess(kind, id, list, replace)
	}
	return encodeAccess(kind, id, list), err
}

func (handlers) SetWorkflowPermissions(ctx context.Context, r api.SetWorkflowPermissionsRequestObject) (api.SetWorkflowPermissionsResponseObject, error) {
	answer, err := setAccess(ctx, r.Type, r.ID, r.Body, true)
	return api.SetWorkflowPermissions200JSONResponse(answer), err
}

func (handlers) UpdateWorkflowPermissions(ctx context.Context, r api.UpdateWorkflowPermissionsRequestObject) (api.UpdateWorkflowPermissionsResponseObject, error) {
	answer, err := setAccess(ctx, r.Type, r.ID, r.Body, false)
	return api.UpdateWorkflowPermissions200JSONResponse(answer), err
}

func (handlers) GetWorkflowPermissionLevels(ctx context.Context, r api.GetWorkflowPermissionLevelsRequestObject) (api.GetWorkflowPermissionLevelsResponseObject, error) {
	kind, err := kindOf(r.Type)
	if err == nil {
		_, err = httpx.Call(ctx).Workflow(ctx, metastore.WorkflowAction{Kind: kind, Name: r.ID, Verb: "get", Needs: catalog.CanView})
	}
	return api.GetWorkflowPermissionLevels200JSONResponse{PermissionLevels: httpx.Map(slices.Sorted(maps.Values(levelsOf(kind))), func(level string) map[string]string {
		return map[string]string{"permission_level": level}
	})}, err
}
