package unity

import (
	"context"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/metastore"
	api "tarn/openapi/unityapi"
	"tarn/server/httpx"
)

// ossPrivileges are those that Unity Catalog's Python client knows. Any other fails its whole listing.
var ossPrivileges = catalog.SetOf(
	catalog.CreateCatalog, catalog.UseCatalog, catalog.CreateSchema, catalog.UseSchema, catalog.CreateTable, catalog.Select, catalog.Modify,
	catalog.CreateFunction, catalog.Execute, catalog.CreateVolume, catalog.ReadVolume, catalog.CreateModel, catalog.CreateExternalLocation,
	catalog.ReadFiles, catalog.WriteFiles, catalog.CreateExternalTable, catalog.CreateExternalVolume, catalog.CreateManagedStorage,
	catalog.CreateStorageCredential,
)

// vocabulary is how one client can be told of privileges. Databricks' SDKs silently drop USE CATALOG, and
// Unity Catalog's clients do not know USE_CATALOG.
type vocabulary struct{ underscores, ossOnly bool }

func vocabularyOf(userAgent, override string) vocabulary {
	if override != "" {
		return vocabulary{underscores: override == "underscores"}
	}
	agent := strings.ToLower(userAgent)
	return vocabulary{
		underscores: strings.Contains(agent, "databricks-sdk"),
		ossOnly:     strings.Contains(agent, "python") && (strings.HasPrefix(agent, "openapi-generator") || strings.HasPrefix(agent, "unitycatalog")),
	}
}

func (v vocabulary) spell(privilege catalog.Privilege) string {
	if v.underscores {
		return strings.ReplaceAll(privilege.String(), " ", "_")
	}
	return privilege.String()
}

// names lists one principal's grants on one object.
func (v vocabulary) names(held []metastore.Grant) []string {
	var set catalog.Privileges
	for _, grant := range held {
		set |= catalog.SetOf(grant.Privilege)
	}
	if v.ossOnly {
		if set.Has(catalog.AllPrivileges) {
			set |= held[0].On.Grantable()
		}
		set &= ossPrivileges
	}
	return httpx.Map(slices.Collect(set.All()), v.spell)
}

// byPrincipal groups grants, which come sorted by principal.
func byPrincipal(grants []metastore.Grant) (groups [][]metastore.Grant) {
	for i, grant := range grants {
		if i == 0 || grants[i-1].Principal != grant.Principal {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], grant)
	}
	return groups
}

func assignments(grants []metastore.Grant, words vocabulary) api.PermissionsList {
	return api.PermissionsList{PrivilegeAssignments: httpx.Map(byPrincipal(grants), func(held []metastore.Grant) api.PrivilegeAssignment {
		return api.PrivilegeAssignment{Principal: held[0].PrincipalName, Privileges: words.names(held)}
	})}
}

func (handlers) GetPermissions(ctx context.Context, r api.GetPermissionsRequestObject) (api.GetPermissionsResponseObject, error) {
	kind, name, err := catalog.ParseSecurable(r.SecurableType, r.FullName)
	if err != nil {
		return nil, err
	}
	grants, err := httpx.Call(ctx).Grants(kind, name, r.Params.Principal, false)
	return api.GetPermissions200JSONResponse(assignments(grants, vocabularyOf(r.Params.UserAgent, r.Params.XTarnPrivilegeSpelling))), err
}

func (handlers) UpdatePermissions(ctx context.Context, r api.UpdatePermissionsRequestObject) (api.UpdatePermissionsResponseObject, error) {
	kind, name, err := catalog.ParseSecurable(r.SecurableType, r.FullName)
	if err != nil {
		return nil, err
	}
	changes := make([]metastore.GrantChange, len(r.Body.Changes))
	for i, change := range r.Body.Changes {
		changes[i].Principal, changes[i].Expires = change.Principal, change.ExpiresAt
		if changes[i].Add, err = catalog.ParsePrivileges(change.Add); err != nil {
			return nil, err
		}
		if changes[i].Remove, err = catalog.ParsePrivileges(change.Remove); err != nil {
			return nil, err
		}
	}
	grants, err := httpx.Call(ctx).UpdateGrants(kind, name, changes)
	return api.UpdatePermissions200JSONResponse(assignments(grants, vocabularyOf(r.Params.UserAgent, r.Params.XTarnPrivilegeSpelling))), err
}

func (handlers) GetEffectivePermissions(ctx context.Context, r api.GetEffectivePermissionsRequestObject) (api.GetEffectivePermissionsResponseObject, error) {
	kind, name, err := catalog.ParseSecurable(r.SecurableType, r.FullName)
	if err != nil {
		return nil, err
	}
	grants, err := httpx.Call(ctx).EffectiveGrants(kind, name, r.Params.Principal)
	words, list := vocabularyOf(r.Params.UserAgent, r.Params.XTarnPrivilegeSpelling), []api.EffectiveAssignment{}
	for _, held := range byPrincipal(grants) {
		list = append(list, api.EffectiveAssignment{Principal: held[0].PrincipalName, Privileges: httpx.Map(held, func(grant metastore.Grant) api.EffectivePrivilege {
			privilege := api.EffectivePrivilege{Privilege: words.spell(grant.Privilege)}
			if grant.On.Kind.Depth() < kind.Depth() {
				privilege.InheritedFromType, privilege.InheritedFromName = string(grant.On.Kind), grant.On.FullName().String()
			}
			return privilege
		})})
	}
	return api.GetEffectivePermissions200JSONResponse{PrivilegeAssignments: list}, err
}
