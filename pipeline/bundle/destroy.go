package bundle

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"tarn/internal/client"
)

// losses are what goes with each kind of resource.
var losses = map[string]string{jobs: "its runs", pipelines: "its tables", volumes: "its files, if it is managed", schemas: "all that it holds"}

func kindOf(resource string) string {
	kind, _, _ := strings.Cut(resource, ".")
	return kind
}

// Destroy deletes all that the target has deployed.
func (b *Bundle) Destroy(ctx context.Context, api *client.Client, operator Operator) error {
	d := &deployment{Bundle: b, Operator: operator, workspace: workspace{api}}
	return d.locked(ctx, func() error {
		for _, r := range b.Resources {
			if record, known := d.state.Resources[r.String()]; known {
				record.Protected = r.protected
				d.state.Resources[r.String()] = record
			}
		}
		doomed, err := d.condemn(nil)
		if err == nil {
			err = d.prune(ctx, doomed, nil)
		}
		if err != nil {
			return err
		}
		return d.remove(ctx, b.stateFile())
	})
}

// condemn lists the deployed resources other than the kept ones, last deployed first, and has their deletion approved.
// A deployment may delete a job unasked, since that holds no data.
func (d *deployment) condemn(kept []*Resource) (doomed []string, _ error) {
	doomed = slices.DeleteFunc(slices.Collect(maps.Keys(d.state.Resources)), func(key string) bool {
		return slices.ContainsFunc(kept, func(r *Resource) bool { return r.String() == key })
	})
	slices.SortFunc(doomed, func(a, b string) int {
		return cmp.Or(slices.Index(kinds, kindOf(b))-slices.Index(kinds, kindOf(a)), cmp.Compare(a, b))
	})
	var lines []string
	for _, key := range doomed {
		record := d.state.Resources[key]
		if record.Protected {
			return nil, fmt.Errorf("%s has lifecycle.prevent_destroy", key)
		}
		if kept == nil || kindOf(key) != jobs {
			lines = append(lines, fmt.Sprintf("%s (%s), with %s", key, cmp.Or(map[string]string{volumes: record.ID, schemas: record.ID}[kindOf(key)], record.Name), losses[kindOf(key)]))
		}
	}
	if lines == nil {
		return doomed, nil
	}
	return doomed, d.Approve(lines)
}

// prune deletes some resources, and all files but the kept ones.
func (d *deployment) prune(ctx context.Context, doomed []string, kept map[string][]byte) error {
	for _, key := range doomed {
		var err error
		if id := d.state.Resources[key].ID; kindOf(key) == jobs {
			err = d.Do(ctx, http.MethodPost, client.Jobs+"/delete", map[string]any{"job_id": json.Number(id)}, nil)
		} else {
			err = d.Do(ctx, http.MethodDelete, address(kindOf(key), id)+"?force=true", nil, nil)
		}
		if ignoreMissing(err) != nil {
			return fmt.Errorf("delete %s: %w", key, err)
		}
		delete(d.state.Resources, key)
		if err := d.save(ctx); err != nil {
			return err
		}
		d.Say("Deleted " + key)
	}
	for _, path := range d.state.Files {
		if _, keep := kept[path]; !keep {
			if err := d.remove(ctx, path); err != nil {
				return err
			}
		}
	}
	d.state.Files = slices.Sorted(maps.Keys(kept))
	return d.save(ctx)
}
