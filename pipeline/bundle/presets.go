package bundle

import (
	"cmp"
	"fmt"
	"strings"
)

// developmentPresets keep developers out of each other's way, and off schedules.
var developmentPresets = object{
	"name_prefix": text("[dev ${workspace.current_user.short_name}] "), "tags": object{"dev": text("${workspace.current_user.short_name}")},
	"trigger_pause_status": text("PAUSED"), "jobs_max_concurrent_runs": text("4"), "pipelines_development": text("true"),
}

// applyPresets comes before the substitutions, so that a reference to a resource's name gives the one that it will have.
func (b *Bundle) applyPresets() error {
	mode, err := b.resolveText("bundle", "mode")
	switch {
	case mode == "development":
		b.config["presets"] = merge(developmentPresets, b.config["presets"], "")
	case err != nil || mode != "" && mode != "production":
		return cmp.Or(err, fmt.Errorf("the mode %q is neither development nor production", mode))
	}
	presets, err := b.resolveAt(b.config, "presets")
	if err != nil {
		return err
	}
	prefix := textOf(at(presets, "name_prefix"))
	for _, kind := range []string{jobs, pipelines} {
		for key := range objectAt(b.config, "resources", kind) {
			resource := objectAt(b.config, "resources", kind, key)
			if resource == nil {
				continue
			}
			resource["name"] = prefixed(prefix, resource["name"], key)
			if err := b.preset(resource, "tags", at(presets, "tags")); err != nil {
				return err
			}
			if kind == pipelines {
				setDefaults(resource, object{"development": at(presets, "pipelines_development")})
				continue
			}
			setDefaults(resource, object{"max_concurrent_runs": at(presets, "jobs_max_concurrent_runs")})
			for _, field := range []string{"schedule", "trigger"} {
				if resource[field] != nil && err == nil {
					err = b.preset(resource, field, object{"pause_status": at(presets, "trigger_pause_status")})
				}
			}
		}
	}
	return cmp.Or(err, b.prefixSchemas(strings.TrimLeft(nonWord.ReplaceAllString(prefix, "_"), "_")))
}

// preset lays a resource's mapping, which a variable may stand for, over defaults.
func (b *Bundle) preset(resource object, field string, defaults any) (err error) {
	own := resource[field]
	if _, isScalar := own.(scalar); isScalar {
		own, err = b.resolveAt(own)
	}
	resource[field] = merge(defaults, own, "")
	return err
}

func prefixed(prefix string, name any, otherwise string) scalar {
	s, _ := name.(scalar)
	s.text, s.value = prefix+cmp.Or(s.text, otherwise), nil
	return s
}

// prefixSchemas renames the bundle's schemas, also where a volume or a pipeline spells one's name out.
func (b *Bundle) prefixSchemas(prefix string) (err error) {
	name := func(resource any, catalog, schema string) string {
		resolved, resolveErr := b.resolveAt([]any{at(resource, catalog), at(resource, schema)})
		err = cmp.Or(err, resolveErr)
		return strings.ToLower(textOf(at(resolved, "0")) + "." + textOf(at(resolved, "1")))
	}
	for key, schema := range objectAt(b.config, "resources", schemas) {
		if at(schema, "name") == nil {
			continue
		}
		for _, use := range [][3]string{{volumes, "catalog_name", "schema_name"}, {pipelines, "catalog", "schema"}, {pipelines, "catalog", "target"}} {
			for _, user := range objectAt(b.config, "resources", use[0]) {
				if at(user, use[2]) != nil && name(user, use[1], use[2]) == name(schema, "catalog_name", "name") {
					objectAt(user)[use[2]] = text("${resources.schemas." + key + ".name}")
				}
			}
		}
		objectAt(schema)["name"] = prefixed(prefix, at(schema, "name"), "")
	}
	return err
}
