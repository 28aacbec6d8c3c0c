package bundle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"tarn/internal/client"
	"tarn/openapi/workspaceapi"
)

// state is what a deployment has made.
type state struct {
	// Resources are by kind and key, as in jobs.nightly.
	Resources map[string]deployed `json:"resources"`
	Files     []string            `json:"files"`
}

type deployed struct {
	// ID is the full name of a schema or a volume.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Governed marks that the bundle has set its permissions or grants.
	Governed  bool `json:"governed,omitempty"`
	Protected bool `json:"protected,omitempty"`
}

func hasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*client.Error](err)
	return ok && refusal.Status == status
}

func ignoreMissing(err error) error {
	if hasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}

// workspace is a client of the files there.
type workspace struct{ *client.Client }

func (w workspace) read(ctx context.Context, path string) (file workspaceapi.ExportWorkspaceFile200JSONResponse, _ error) {
	err := w.Do(ctx, http.MethodGet, client.Workspace+"/export?path="+url.QueryEscape(path), nil, &file)
	return file, err
}

func (w workspace) write(ctx context.Context, path string, content []byte, overwrite bool) error {
	return w.Do(ctx, http.MethodPost, client.Workspace+"/import", workspaceapi.WorkspaceImport{Path: path, Content: content, Overwrite: overwrite}, nil)
}

func (w workspace) remove(ctx context.Context, path string) error {
	return ignoreMissing(w.Do(ctx, http.MethodPost, client.Workspace+"/delete", workspaceapi.WorkspaceRef{Path: path}, nil))
}

func (b *Bundle) stateFile() string { return b.statePath + "/state.json" }

// readState believes someone else's only if told to, since it could name anything that the caller may change or run.
func (b *Bundle) readState(ctx context.Context, w workspace, takeOver bool) (state, error) {
	s := state{Resources: map[string]deployed{}}
	file, err := w.read(ctx, b.stateFile())
	if file.Foreign && !takeOver {
		return s, fmt.Errorf("someone else has written %s. If you trust it, take it over with tarn bundle deploy --force-lock", b.stateFile())
	}
	if err == nil {
		err = json.Unmarshal(file.Content, &s)
	}
	return s, ignoreMissing(err)
}

// ID is that of a resource that has been deployed.
func (b *Bundle) ID(ctx context.Context, api *client.Client, r *Resource) (string, error) {
	s, err := b.readState(ctx, workspace{api}, false)
	if err == nil && s.Resources[r.String()].ID == "" {
		err = fmt.Errorf("%s has not been deployed to the target %s: run tarn bundle deploy", r, b.Target)
	}
	return s.Resources[r.String()].ID, err
}

// locked runs work while no other deployment of the target does.
func (d *deployment) locked(ctx context.Context, work func() error) error {
	lock := d.statePath + "/deploy.lock"
	err := d.write(ctx, lock, fmt.Appendf(nil, "%s since %s", d.options.User, time.Now().UTC().Format(time.RFC3339)), d.ForceLock)
	if hasStatus(err, http.StatusConflict) {
		holder, _ := d.read(ctx, lock) // it may have just ended
		return fmt.Errorf("the target is being deployed by %s. If that has been killed, use --force-lock", holder.Content)
	} else if err != nil {
		return err
	}
	if d.state, err = d.readState(ctx, d.workspace, d.ForceLock); err == nil {
		err = work()
	}
	return errors.Join(err, d.remove(context.WithoutCancel(ctx), lock))
}

// save is not interrupted, since what is made but not noted would be made again.
func (d *deployment) save(ctx context.Context) error {
	content, _ := json.Marshal(d.state) // plain data always encodes
	return d.write(context.WithoutCancel(ctx), d.stateFile(), content, true)
}
