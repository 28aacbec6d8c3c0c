package importer

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"tarn/internal/client"
)

// unityAccess reads who may do what at a source. Unity Catalog OSS has neither tags nor policies.
type unityAccess struct {
	Unity
	hasTags, hasPolicies bool
}

func tagsOf(entity, name string) string {
	return client.Path("/entity-tag-assignments", entity+"s", name, "tags") + "?"
}

func policiesOf(kind, name string) string {
	return client.Path("/policies", strings.ToUpper(kind), name) + "?include_inherited=true&"
}

func (u Unity) probe(ctx context.Context, catalog string) (unityAccess, error) {
	serves := func(query string) (bool, error) {
		err := u.pages(ctx, query, func(unityPage) {})
		if refused, ok := errors.AsType[*refusal](err); ok {
			// Any other refusal comes again for each object, which then fails.
			return !slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, refused.status), nil
		}
		return true, err
	}
	hasTags, tagsErr := serves(tagsOf("catalog", catalog))
	hasPolicies, policiesErr := serves(policiesOf("catalog", catalog))
	return unityAccess{u, hasTags, hasPolicies}, cmp.Or(tagsErr, policiesErr)
}

// reader completes the object that has a name at the source.
func (u unityAccess) reader(name ...string) func(context.Context, *Object) error {
	kind, fullName := []string{"catalog", "schema", "table"}[len(name)-1], strings.Join(name, ".")
	return func(ctx context.Context, object *Object) (err error) {
		if u.hasPolicies && !object.IsContainer() {
			err = u.pages(ctx, policiesOf(kind, fullName), func(page unityPage) {
				for _, policy := range page.Policies {
					object.skip(protectedAreSkipped, "the policy "+policy.Name+" over it")
				}
			})
			if err != nil || object.ended() {
				return err
			}
		}
		object.Grants = map[string][]string{}
		err = u.pages(ctx, client.Path("/permissions", kind, fullName)+"?", func(page unityPage) {
			for _, grant := range page.Grants {
				object.Grants[u.principal(grant.Principal)] = append(object.Grants[u.principal(grant.Principal)], grant.Privileges...)
			}
		})
		if err == nil {
			object.Tags, err = u.tags(ctx, kind, fullName)
		}
		for i := 0; err == nil && i < len(object.Columns); i++ {
			object.Columns[i].Tags, err = u.tags(ctx, "column", fullName+"."+object.Columns[i].Name)
		}
		return err
	}
}

func (u unityAccess) tags(ctx context.Context, entity, name string) (map[string]string, error) {
	if !u.hasTags {
		return nil, nil
	}
	tags := map[string]string{}
	return tags, u.pages(ctx, tagsOf(entity, name), func(page unityPage) {
		for _, tag := range page.Tags {
			tags[tag.Key] = tag.Value
		}
	})
}
