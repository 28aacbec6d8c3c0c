// Package access serves guardrails, questions about who may do what, and grant files.
package access

import (
	"context"
	"slices"

	"github.com/go-chi/chi/v5"

	"tarn/authz"
	"tarn/catalog"
	"tarn/metastore"
	api "tarn/openapi/accessapi"
	"tarn/server/httpx"
)

type handlers struct{}

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate) {
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{})
}

func (handlers) ExplainAccess(ctx context.Context, r api.ExplainAccessRequestObject) (api.ExplainAccessResponseObject, error) {
	kind, name, err := catalog.ParseSecurable(r.Params.SecurableType, r.Params.FullName)
	if err != nil {
		return nil, err
	}
	privilege, err := catalog.ParsePrivilege(r.Params.Privilege)
	if err != nil {
		return nil, err
	}
	found, err := httpx.Call(ctx).ExplainAccess(ctx, r.Params.Principal, privilege, kind, name)
	if err != nil {
		return nil, err
	}
	steps := httpx.Map(found.Steps, func(step authz.Step) api.AccessStep { return encodeStep(found.Principal, step) })
	return api.ExplainAccess200JSONResponse{
		Principal: found.Principal.Name, Steps: steps, HasGuardrails: found.Guarded, Disabled: found.Principal.Disabled,
		Allowed: !found.Principal.Disabled && !slices.ContainsFunc(steps, func(step api.AccessStep) bool { return !step.Held }),
		Protections: httpx.Map(found.Protections, func(p metastore.Protection) api.AccessProtection {
			return api.AccessProtection{Role: p.Role(), Function: p.String(), Source: p.Source()}
		}),
	}, nil
}

func encodeStep(principal *catalog.Principal, step authz.Step) api.AccessStep {
	encoded := api.AccessStep{Privilege: step.Privilege.String(), Object: step.Object.SQL(), Held: step.Chain != nil}
	if !encoded.Held {
		encoded.MissingGrant = step.GrantTo(principal)
		return encoded
	}
	encoded.Chain = httpx.Map(step.Chain, func(link *catalog.Principal) string { return link.Name })
	encoded.Granted, encoded.Source, encoded.ExpiresAt = step.Granted.String(), step.On.SQL(), step.Expires.UTC()
	return encoded
}

func (handlers) ListAccess(ctx context.Context, r api.ListAccessRequestObject) (api.ListAccessResponseObject, error) {
	kind, name, err := catalog.ParseSecurable(r.Params.SecurableType, r.Params.FullName)
	if err != nil {
		return nil, err
	}
	var all []metastore.Reach
	if r.Params.At == nil {
		all, err = httpx.Call(ctx).WhoReaches(kind, name)
	} else {
		all, err = httpx.Call(ctx).WhoReached(ctx, kind, name, *r.Params.At)
	}
	return api.ListAccess200JSONResponse{Principals: httpx.Map(all, func(reach metastore.Reach) api.AccessHolder {
		return api.AccessHolder{
			Principal: reach.Principal.Name, Kind: string(reach.Principal.Kind), Manages: reach.Manages, Through: reach.Through,
			Privileges: httpx.Map(slices.Collect(reach.Privileges.All()), catalog.Privilege.String),
		}
	})}, err
}
