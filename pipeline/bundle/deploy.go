package bundle

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/internal/client"
	"tarn/openapi/unityapi"
	"tarn/openapi/workspaceapi"
)

// Operator is whoever deploys or destroys.
type Operator struct {
	// Say reports a step.
	Say func(line string)
	// Approve is asked before data is deleted, with a line for each resource that would go.
	Approve func(doomed []string) error
	// ForceLock takes over from a deployment that has been killed.
	ForceLock bool
}

type deployment struct {
	*Bundle
	Operator
	workspace
	state state
}

// Deploy makes the server match the bundle: it uploads the sources, creates or updates each resource, and deletes those that
// the bundle no longer has. After a failure, deploying again goes on from there.
func (b *Bundle) Deploy(ctx context.Context, api *client.Client, operator Operator) error {
	d := &deployment{Bundle: b, Operator: operator, workspace: workspace{api}}
	return d.locked(ctx, func() error {
		d.followKeys()
		doomed, err := d.condemn(b.Resources)
		if err != nil {
			return err
		}
		d.state.Files = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(d.state.Files, maps.Keys(b.files)))))
		if err := d.save(ctx); err != nil {
			return err
		}
		for path, content := range b.files {
			if err := d.write(ctx, path, content, true); err != nil {
				return err
			}
		}
		d.Say(fmt.Sprintf("Uploaded %d files to %s", len(b.files), b.filePath))
		for _, r := range b.Resources {
			if err := d.apply(ctx, r); err != nil {
				return fmt.Errorf("resources.%s: %w", r, err)
			}
		}
		return d.prune(ctx, doomed, b.files)
	})
}

// followKeys keeps a resource whose key has changed, but not its name, from being deleted with its data.
func (d *deployment) followKeys() {
	for _, r := range d.Resources {
		for key, old := range d.state.Resources {
			_, known := d.state.Resources[r.String()]
			if !known && old.Name == r.Name && kindOf(key) == r.Kind && !slices.ContainsFunc(d.Resources, func(r *Resource) bool { return r.String() == key }) {
				d.state.Resources[r.String()] = old
				delete(d.state.Resources, key)
			}
		}
	}
}

func (d *deployment) apply(ctx context.Context, r *Resource) error {
	document, err := r.document(func(needed string) string { return d.state.Resources[needed].ID })
	if err != nil {
		return err
	}
	record, verb := d.state.Resources[r.String()], "Updated"
	if record.ID != "" {
		record.ID, err = d.update(ctx, r, record.ID, document)
	}
	if ignoreMissing(err) != nil || err != nil && d.exists(ctx, r.Kind, record.ID) {
		return err
	}
	if record.ID == "" || err != nil {
		verb = "Created"
		if record.ID, err = d.create(context.WithoutCancel(ctx), r, document); err != nil {
			return err
		}
	}
	governed := len(r.access)+len(r.grants) > 0
	record.Name, record.Protected, record.Governed = r.Name, r.protected, record.Governed || governed
	d.state.Resources[r.String()] = record
	if err := d.save(ctx); err != nil {
		return err
	}
	if record.Governed {
		if err := d.govern(ctx, r, record.ID); err != nil {
			return err
		}
	}
	record.Governed = governed
	d.state.Resources[r.String()] = record
	d.Say(fmt.Sprintf("%s %s: %s", verb, r, r.Name))
	return nil
}

// address is where a resource is read.
func address(kind, id string) string {
	switch kind {
	case jobs:
		return client.Jobs + "/get?job_id=" + id
	case pipelines:
		return client.Path(client.Pipelines, id)
	}
	return client.Path(client.Unity, kind, id)
}

// exists tells a resource that was deleted behind the bundle's back from one whose settings name something missing.
func (d *deployment) exists(ctx context.Context, kind, id string) bool {
	return !hasStatus(d.Do(ctx, http.MethodGet, address(kind, id), nil, nil), http.StatusNotFound)
}

func (d *deployment) create(ctx context.Context, r *Resource, document json.RawMessage) (string, error) {
	var created struct {
		Job      json.Number `json:"job_id"`
		Pipeline string      `json:"pipeline_id"`
	}
	switch r.Kind {
	case jobs:
		err := d.Do(ctx, http.MethodPost, client.Jobs+"/create", document, &created)
		return created.Job.String(), err
	case pipelines:
		err := d.Do(ctx, http.MethodPost, client.Pipelines, document, &created)
		return created.Pipeline, err
	}
	return r.Name, d.Do(ctx, http.MethodPost, client.Path(client.Unity, r.Kind), document, nil)
}

// update returns the resource's id, which a new name changes for a schema or a volume.
func (d *deployment) update(ctx context.Context, r *Resource, id string, document json.RawMessage) (string, error) {
	switch r.Kind {
	case jobs:
		return id, d.Do(ctx, http.MethodPost, client.Jobs+"/reset", map[string]any{"job_id": json.Number(id), "new_settings": document}, nil)
	case pipelines:
		return id, d.Do(ctx, http.MethodPut, address(r.Kind, id), document, nil)
	}
	old, name := catalog.Name(strings.Split(id, ".")), catalog.Name(strings.Split(r.Name, "."))
	if !slices.Equal(old.Parent(), name.Parent()) && d.exists(ctx, r.Kind, id) {
		return id, fmt.Errorf("%s cannot move to %s. To replace it and delete its data, give the resource another key", id, r.Name)
	}
	var wanted unityapi.Update
	if err := json.Unmarshal(document, &wanted); err != nil {
		return id, err
	}
	change := unityapi.Update{Comment: new(textOf(r.settings["comment"])), Properties: wanted.Properties, NewName: name.Last()}
	if err := d.Do(ctx, http.MethodPatch, address(r.Kind, id), change, nil); err != nil {
		return id, err
	}
	for key, inner := range d.state.Resources {
		if rest, moved := strings.CutPrefix(inner.ID, id+"."); moved {
			inner.ID = r.Name + "." + rest
			d.state.Resources[key] = inner
		}
	}
	return r.Name, nil
}

// govern makes the permissions or grants on a resource exactly the bundle's.
func (d *deployment) govern(ctx context.Context, r *Resource, id string) error {
	if r.isWorkflow() {
		return d.Do(ctx, http.MethodPut, client.Path("/api/2.0/permissions", r.Kind, id), workspaceapi.WorkflowAccessChange{AccessControlList: r.access}, nil)
	}
	path := client.Path(client.Unity+"/permissions", strings.TrimSuffix(r.Kind, "s"), id)
	var current unityapi.PermissionsList
	if err := d.Do(ctx, http.MethodGet, path, nil, &current); err != nil {
		return err
	}
	var changes []unityapi.PermissionsChange
	for _, held := range current.PrivilegeAssignments { // all changes apply together, and in order
		changes = append(changes, unityapi.PermissionsChange{Principal: held.Principal, Remove: held.Privileges})
	}
	for principal, privileges := range r.grants {
		change := unityapi.PermissionsChange{Principal: principal}
		for privilege := range privileges.All() {
			change.Add = append(change.Add, privilege.String())
		}
		changes = append(changes, change)
	}
	return d.Do(ctx, http.MethodPatch, path, unityapi.UpdatePermissions{Changes: changes}, nil)
}
