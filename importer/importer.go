// Package importer owns tarn import: it finds the tables of a folder tree or of another catalog, and has a Tarn
// server register them, many at a time.
//
// It runs in the CLI. So the source's credentials stay with the user, and the server, which alone reads the
// tables' files, decides each object as it would any other request. Start at [Run].
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"tarn/catalog"
	"tarn/internal/client"
	api "tarn/openapi/importingapi"
)

// Outcome is what became of an object.
type Outcome string

// The outcomes. What is skipped cannot be imported as it is; what has failed may be, with more rights or another try.
const (
	Present  Outcome = "present"
	Imported Outcome = "imported"
	Updated  Outcome = "updated"
	Skipped  Outcome = "skipped"
	Failed   Outcome = "failed"
)

// Outcomes lists them from the least to the most in need of attention.
var Outcomes = []Outcome{Present, Imported, Updated, Skipped, Failed}

// Object is a catalog, a schema or a table of the source. What is not even a table has no name.
type Object struct {
	api.ImportRequest
	Outcome Outcome
	Notes   []string

	// complete, if set, reads what the source's listing left out.
	complete func(context.Context, *Object) error
	// registered is set if Tarn is known to have it.
	registered bool
}

// IsContainer holds for a catalog or a schema.
func (o *Object) IsContainer() bool { return len(o.Name) == 1 || len(o.Name) == 2 }

// FullName is the object's name in Tarn.
func (o *Object) FullName() string { return catalog.Name(o.Name).String() }

func (o *Object) end(outcome Outcome, format string, args ...any) *Object {
	if !o.ended() {
		o.Outcome, o.Notes = outcome, append(o.Notes, fmt.Sprintf(format, args...))
	}
	return o
}

func (o *Object) skip(format string, args ...any) *Object { return o.end(Skipped, format, args...) }

func (o *Object) ended() bool { return o.Outcome == Skipped || o.Outcome == Failed }

// Source is where tables come from.
type Source interface {
	// find reports each object, from any goroutine.
	find(ctx context.Context, options Options, found func(*Object)) error
}

// Options say how to import.
type Options struct {
	Tarn                  *client.Client
	Select                Selection
	DryRun, Update, Merge bool
	// Parallel is the number of requests that run side by side.
	Parallel int
	// Progress hears of each step, one at a time. The total is negative while tables are still being found.
	Progress func(done, total int)
}

type run struct {
	Options
	mutex   sync.Mutex
	objects []*Object
	done    int
}

// Run imports what the source has, and returns each object with its outcome, by name. After an error, those that
// it did not reach have none.
func Run(ctx context.Context, source Source, options Options) ([]*Object, error) {
	r := &run{Options: options}
	err := source.find(ctx, options, func(object *Object) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.objects = append(r.objects, object)
		r.Progress(len(r.objects), -1)
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(r.objects, func(a, b *Object) int {
		return cmp.Or(strings.Compare(a.FullName(), b.FullName()), strings.Compare(a.Location, b.Location))
	})
	skipRivals(r.objects)
	var levels [4][]*Object
	for _, object := range r.objects {
		levels[len(object.Name)] = append(levels[len(object.Name)], object)
	}
	r.done = len(levels[0])
	for depth := 1; depth < len(levels) && err == nil; depth++ {
		endWithContainers(levels[depth-1], levels[depth])
		err = each(ctx, r.Parallel, levels[depth], r.bring)
	}
	for depth := 2; depth > 0 && err == nil; depth-- {
		err = each(ctx, r.Parallel, levels[depth], r.finish)
	}
	return r.objects, err
}

func endWithContainers(containers, contents []*Object) {
	ended := map[string]Outcome{}
	for _, container := range containers {
		if container.ended() && container.IsContainer() {
			ended[container.FullName()] = container.Outcome
		}
	}
	for _, object := range contents {
		if parent := catalog.Name(object.Name).Parent().String(); ended[parent] != "" {
			object.end(ended[parent], "%s was not imported.", parent)
		}
	}
}

// each works on some items side by side, until the first error.
func each[T any](ctx context.Context, parallel int, items []T, work func(context.Context, T) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for i := 0; i < len(items) && running.Err() == nil; i++ {
		group.Go(func() error { return work(running, items[i]) })
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func (r *run) bring(ctx context.Context, object *Object) error {
	defer func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.done++
		r.Progress(r.done, len(r.objects))
	}()
	if !object.ended() && object.complete != nil {
		if err := object.complete(ctx, object); err != nil && ctx.Err() == nil {
			object.end(Failed, "The source did not describe it: %s", err)
		}
	}
	return r.send(ctx, object)
}

// finish gives a container its owner and grants. It waits while anything in it has failed, since the caller
// may no longer be able to add to a container that they have given away.
func (r *run) finish(ctx context.Context, container *Object) error {
	if container.Origin == "" || container.ended() {
		return nil
	}
	prefix := container.FullName() + "."
	if slices.ContainsFunc(r.objects, func(inner *Object) bool {
		return len(inner.Name) > len(container.Name) && inner.Outcome == Failed && strings.HasPrefix(inner.FullName(), prefix)
	}) {
		container.Notes = append(container.Notes, "The source's owner and grants wait for a run in which nothing in it fails.")
		return nil
	}
	container.Finish = true
	return r.send(ctx, container)
}

func (r *run) send(ctx context.Context, object *Object) error {
	if object.ended() {
		return nil
	}
	object.DryRun, object.Update, object.Merge = r.DryRun, r.Update, r.Merge
	var result api.ImportResult
	if err := r.Tarn.Do(ctx, http.MethodPost, client.Tarn+"/imports", object.ImportRequest, &result); err != nil {
		return object.refused(err)
	}
	switch {
	case result.Created:
		object.Outcome = Imported
	case result.Updated && object.Outcome != Imported:
		object.Outcome = Updated
	case object.Outcome == "":
		object.Outcome = Present
	}
	object.Notes = slices.Compact(append(object.Notes, result.Notes...))
	return nil
}

// refused takes the server's refusal as the object's outcome. It returns an error that no other object would escape.
func (o *Object) refused(err error) error {
	refusal, answered := errors.AsType[*client.Error](err)
	switch {
	case !answered || refusal.Status == http.StatusUnauthorized:
		return err
	case refusal.Code == "INVALID_ARGUMENT" || refusal.Code == "ALREADY_EXISTS" || refusal.Code == "RESOURCE_EXHAUSTED":
		o.end(Skipped, "%s", refusal.Message)
	default:
		o.end(Failed, "%s", refusal.Message)
	}
	return nil
}

func container(name ...string) *Object { return &Object{ImportRequest: api.ImportRequest{Name: name}} }
