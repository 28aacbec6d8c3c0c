package bundle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/openapi/unityapi"
	"tarn/openapi/workspaceapi"
	"tarn/pipeline"
	"tarn/pipeline/job"
)

// The kinds of resource.
const (
	schemas   = "schemas"
	volumes   = "volumes"
	pipelines = "pipelines"
	jobs      = "jobs"
)

// kinds are in the order of deployment.
var (
	kinds  = []string{schemas, volumes, pipelines, jobs}
	shapes = map[string]reflect.Type{
		schemas: reflect.TypeFor[unityapi.CreateSchema](), volumes: reflect.TypeFor[unityapi.CreateVolume](),
		pipelines: reflect.TypeFor[pipeline.Settings](), jobs: reflect.TypeFor[job.Settings](),
	}
	resourceKey = regexp.MustCompile(`^[\w-]+$`)
)

// Resource is something that a bundle deploys.
type Resource struct {
	Kind, Key string
	// Name is the full one for a schema or a volume.
	Name string

	settings object
	// access is a job's or a pipeline's. Grants are those on a schema or a volume, by principal.
	access []workspaceapi.WorkflowAccess
	grants map[string]catalog.Privileges
	// protected keeps it from being deleted.
	protected bool
}

func (r *Resource) String() string { return r.Kind + "." + r.Key }

// IsJob tells a job from a pipeline, among what can be run.
func (r *Resource) IsJob() bool { return r.Kind == jobs }

func (r *Resource) isWorkflow() bool { return r.Kind == jobs || r.Kind == pipelines }

// document is the body of the request that makes the resource.
func (r *Resource) document(id func(resource string) string) (json.RawMessage, error) {
	return json.Marshal(plain(withIDs(r.settings, id), shapes[r.Kind]))
}

func decodeStrictly(document []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func decodeTree(tree any, into any) error {
	document, err := json.Marshal(plain(tree, reflect.TypeOf(into)))
	return cmp.Or(err, decodeStrictly(document, into))
}

// collect checks all resources, and reports the faults of all.
func (b *Bundle) collect() error {
	var problems []error
	var all []*Resource
	for _, kind := range slices.Sorted(maps.Keys(objectAt(b.config, "resources"))) {
		if resources := at(b.config, "resources", kind); resources != nil && (objectAt(resources) == nil || !slices.Contains(kinds, kind)) {
			problems = append(problems, fmt.Errorf("resources.%s: Tarn deploys mappings of %s", kind, strings.Join(kinds, ", ")))
		}
	}
	for _, kind := range kinds {
		for _, key := range slices.Sorted(maps.Keys(objectAt(b.config, "resources", kind))) {
			r := &Resource{Kind: kind, Key: key, settings: objectAt(b.config, "resources", kind, key)}
			if err := b.prepare(r); err != nil {
				problems = append(problems, fmt.Errorf("resources.%s: %w", r, err))
			}
			all = append(all, r)
		}
	}
	if problems != nil {
		return errors.Join(problems...)
	}
	return b.order(all)
}

// order puts each resource after those whose ids it needs.
func (b *Bundle) order(waiting []*Resource) error {
	placed := map[string]bool{}
	for len(waiting) > 0 {
		i := slices.IndexFunc(waiting, func(r *Resource) bool {
			ready := true
			withIDs(r.settings, func(needed string) string { ready = ready && placed[needed]; return "" })
			return ready
		})
		if i < 0 {
			return fmt.Errorf("these resources need each other's ids: %v", waiting)
		}
		placed[waiting[i].String()], b.Resources = true, append(b.Resources, waiting[i])
		waiting = slices.Delete(waiting, i, i+1)
	}
	return nil
}

func (b *Bundle) prepare(r *Resource) error {
	if r.settings == nil || !resourceKey.MatchString(r.Key) {
		return errors.New("a resource is a mapping, under a key of letters, digits, _ and -")
	}
	r.Name, r.protected = textOf(r.settings["name"]), textOf(at(r.settings, "lifecycle", "prevent_destroy")) == "true"
	r.settings = maps.Clone(r.settings) // the configuration keeps what is taken out here
	delete(r.settings, "lifecycle")
	if r.isWorkflow() {
		return b.prepareWorkflow(r)
	}
	var grants []struct {
		Principal  string   `json:"principal"`
		Privileges []string `json:"privileges"`
	}
	if err := decodeTree(r.settings["grants"], &grants); err != nil {
		return fmt.Errorf("grants: %w", err)
	}
	delete(r.settings, "grants")
	r.grants = map[string]catalog.Privileges{}
	for _, grant := range grants {
		privileges, err := catalog.ParsePrivileges(grant.Privileges)
		if err != nil {
			return err
		}
		r.grants[grant.Principal] |= privileges
	}
	kind, name := catalog.Schema, catalog.Name{textOf(r.settings["catalog_name"]), r.Name}
	if r.Kind == volumes {
		kind, name = catalog.Volume, slices.Insert(name, 1, textOf(r.settings["schema_name"]))
		setDefaults(r.settings, object{"volume_type": text("MANAGED")})
	}
	if r.Name = name.String(); slices.Contains(name, "") {
		return errors.New("it needs a name and a catalog_name, and a volume a schema_name too")
	}
	return cmp.Or(kind.CheckName(name.Last()), decodeTree(r.settings, reflect.New(shapes[r.Kind]).Interface()))
}

func (b *Bundle) prepareWorkflow(r *Resource) error {
	if err := b.readPermissions(r); err != nil {
		return fmt.Errorf("permissions: %w", err)
	}
	setDefaults(r.settings, object{"run_as": b.config["run_as"]})
	setDefaults(r.settings, object{"run_as": object{"user_name": text(b.options.User)}})
	r.settings["deployment"] = object{"kind": text("BUNDLE"), "metadata_file_path": text(b.stateFile())}
	if r.Kind == pipelines {
		return b.preparePipeline(r)
	}
	for _, holder := range append([]any{r.settings}, listAt(r.settings, "tasks")...) {
		for _, field := range job.Notifications {
			if len(objectAt(holder, field)) > 0 {
				b.warn("resources.%s: Tarn sends no notifications, so %s is left out", r, field)
				delete(objectAt(holder), field)
			}
		}
	}
	var sourceErr error
	for _, task := range listAt(r.settings, "tasks") {
		sourceErr = cmp.Or(sourceErr, b.placeFile(objectAt(task, "sql_task", "file"), "path"), b.placeFile(objectAt(task, "notebook_task"), "notebook_path"))
	}
	document, err := r.document(func(string) string { return "1" })
	if err == nil {
		_, err = job.Parse(document)
	}
	return cmp.Or(sourceErr, err)
}

func (b *Bundle) preparePipeline(r *Resource) error {
	if textOf(at(b.config, "bundle", "mode")) == "production" && textOf(r.settings["development"]) == "true" {
		return errors.New("a target in production mode cannot have a pipeline with development: true")
	}
	libraries, err := b.placeLibraries(listAt(r.settings, "libraries"))
	if err != nil {
		return err
	}
	r.settings["libraries"] = libraries
	document, err := r.document(func(string) string { return "1" })
	if err == nil {
		_, err = pipeline.ParseSettings(document)
	}
	return err
}

// readPermissions joins the bundle's permissions and the resource's own.
func (b *Bundle) readPermissions(r *Resource) error {
	var entries []struct {
		job.RunAs
		Level string `json:"level"`
	}
	if err := decodeTree(merge(b.config["permissions"], r.settings["permissions"], ""), &entries); err != nil {
		return err
	}
	delete(r.settings, "permissions")
	for _, entry := range entries {
		level := entry.Level
		switch {
		case entry.Name() == "":
			return errors.New("each needs a user_name, a group_name or a service_principal_name")
		case entry.Group == "users" && !slices.Contains(b.options.Groups, entry.Group):
			return errors.New(`the group of all users is "account users" here, not "users"`)
		case level == "CAN_RUN" && r.IsJob():
			level = "CAN_MANAGE_RUN"
		case !slices.Contains([]string{"IS_OWNER", "CAN_MANAGE", "CAN_RUN", "CAN_VIEW"}, level) && (level != "CAN_MANAGE_RUN" || !r.IsJob()):
			return fmt.Errorf("the level %q is none of CAN_VIEW, CAN_RUN, CAN_MANAGE and IS_OWNER", level)
		}
		r.access = append(r.access, workspaceapi.WorkflowAccess{UserName: entry.Name(), PermissionLevel: level})
	}
	return nil
}

// Runnable finds a job or a pipeline by its key, or by its kind and key as in jobs.nightly. With no key, it finds the only one.
func (b *Bundle) Runnable(key string) (*Resource, error) {
	all := slices.DeleteFunc(slices.Clone(b.Resources), func(r *Resource) bool { return !r.isWorkflow() })
	found := slices.DeleteFunc(slices.Clone(all), func(r *Resource) bool { return key != "" && key != r.Key && key != r.String() })
	if len(found) != 1 {
		return nil, fmt.Errorf("name one of %v", all)
	}
	return found[0], nil
}
