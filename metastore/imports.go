package metastore

import (
	"context"
	"fmt"
	"slices"

	"tarn/authz"
	"tarn/catalog"
	"tarn/identity"
	"tarn/internal/errs"
)

// The properties by which a later run knows a catalog or schema that an import made.
const (
	originProperty     = "tarn.import.origin"
	unfinishedProperty = "tarn.import.unfinished"
)

var importedKinds = []catalog.Kind{catalog.Catalog, catalog.Schema, catalog.Table}

// Import is a catalog, a schema or an external table, as another system has it.
type Import struct {
	Name catalog.Name
	// Body has columns only for a Parquet table whose source declares them.
	Body         catalog.Body
	Placement    Placement
	MetadataFile string
	// PartitionFolders, if set, are all that the source reads of a Parquet table, from its location on.
	PartitionFolders *[]string
	// ColumnComments is keyed by column.
	ColumnComments map[string]string
	Access         ImportedAccess
	// Origin names the source of a container that brings an owner and grants. They wait for a second call, with Finish:
	// the caller needs the container until it is filled, and it stays closed to others until then.
	Origin string
	Finish bool
	// Merge accepts a container that is not the origin's. Update brings the source's changes to what was imported before.
	Merge, Update, DryRun bool
}

// Imported is what an import did, or would do.
type Imported struct {
	Created, Updated bool
	// Notes say what was left out, and why.
	Notes []string
}

func (i *Imported) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(i.Notes, note) {
		i.Notes = append(i.Notes, note)
	}
}

func (im *Import) kind() catalog.Kind { return importedKinds[len(im.Name)-1] }

// Import creates an object unless it is there already. It writes no file.
func (c *Call) Import(ctx context.Context, im *Import) (outcome Imported, err error) {
	if len(im.Name) == 0 || len(im.Name) > len(importedKinds) {
		return outcome, errs.BadValuef("The name must have one, two or three parts.")
	}
	if im.DryRun {
		defer func(actual view) { c.view = actual }(c.view)
		if err := c.imagineContainers(im.Name); err != nil {
			return outcome, err
		}
	}
	if im.kind() == catalog.Table {
		err = c.importTable(ctx, im, &outcome)
	} else {
		err = c.importContainer(ctx, im, &outcome)
	}
	return outcome, err
}

// imagineContainers moves a dry run to a view that has the containers which its earlier steps would have made.
func (c *Call) imagineContainers(name catalog.Name) error {
	for depth := 1; depth < len(name); depth++ {
		kind := importedKinds[depth-1]
		if c.snapshot.Find(kind, name[:depth]) != nil {
			continue
		}
		container, err := c.precheck(kind, name[:depth], &catalog.Body{}, Placement{}, nil)
		if err != nil {
			return err
		}
		draft := c.snapshot.Edit()
		draft.Put(container.Securable)
		c.view = viewFor(draft.Snapshot, c.Caller(), c.now)
	}
	return nil
}

// settle makes a change, or in a dry run decides it on a draft that is thrown away.
func (c *Call) settle(ctx context.Context, im *Import, attempted action, apply func(context.Context, *edit) error) error {
	if !im.DryRun {
		return c.change(attempted, apply)
	}
	err := c.rehearse(attempted, func() error {
		e := &edit{draft: c.snapshot.Edit(), audited: []action{attempted}}
		e.view = viewFor(e.draft.Snapshot, c.Caller(), c.now)
		if err := apply(ctx, e); err != nil {
			return err
		}
		return c.guard().entails(e.audited)
	})
	if err != nil {
		return err
	}
	return c.record(objectAction("check", im.kind(), im.Name, "dry_run", attempted.name), nil)
}

// seen returns the object under an import's name, if the caller sees one.
func (c *Call) seen(im *Import) *catalog.Object {
	if object := c.snapshot.Find(im.kind(), im.Name); object != nil && c.subject.Sees(object) {
		return object
	}
	return nil
}

func (c *Call) importContainer(ctx context.Context, im *Import, outcome *Imported) error {
	kind, container := im.kind(), c.seen(im)
	if container == nil {
		outcome.Created = true
		return c.settle(ctx, im, objectAction("create", kind, im.Name), func(_ context.Context, e *edit) error {
			created, err := e.prepare(kind, im.Name, &im.Body)
			if err != nil {
				return err
			}
			return e.putContainer(im, created, catalog.Body{}, outcome)
		})
	}
	info, err := c.Get(ctx, kind, im.Name)
	if err != nil || im.Origin == "" {
		return err
	}
	// A container's grants reach all that it holds. So the source's go only on one that holds what the source's does.
	switch made := info.Properties[originProperty] == im.Origin && c.trusts(container.Created.By); {
	case !made && !c.isBlank(container) && !im.Merge:
		return errs.New(errs.Exists, kind.Spec().ErrorNoun+"_ALREADY_EXISTS", "The %s %s is in use, and its own owner and grants would reach the "+
			"imported tables. Choose another --target, or accept that with --merge.", kind.Lower(), im.Name.SQL())
	case !made && !c.isBlank(container):
		outcome.notef("It keeps its own owner, grants and tags, and gets none of the source's.")
		return nil
	case made && info.Properties[unfinishedProperty] == "" && (!im.Update || !im.Finish):
		return nil
	}
	return c.settle(ctx, im, objectAction("update", kind, im.Name), func(_ context.Context, e *edit) error {
		current, err := e.findChangeable(kind, im.Name)
		if err != nil || current.Revision != container.Revision {
			return errChangedMeanwhile(im.Name, err)
		}
		err = e.putContainer(im, &catalog.Object{Securable: current.Clone(), Container: current.Container}, *info.Body, outcome)
		outcome.Updated = len(e.audited) > 1 || im.Body.Comment != "" && im.Body.Comment != info.Comment
		return err
	})
}

func errChangedMeanwhile(name catalog.Name, cause error) error {
	if cause != nil {
		return cause
	}
	return errs.New(errs.Conflict, "CONCURRENT_UPDATE", "%s changed during the import. Run it again.", name.SQL())
}

// trusts reports whether the caller may believe the properties of what a principal has created.
func (c *Call) trusts(creator string) bool {
	principal, err := identity.Find(c.snapshot, creator)
	return err == nil && (principal.ID == c.Caller().ID || authz.For(c.snapshot, principal, c.now).IsAdmin())
}

// isBlank holds for a container that the caller has only just made, say to give it a managed location.
func (c *Call) isBlank(container *catalog.Object) bool {
	return container.Owner == c.Caller().ID && len(container.Grants) == 0 && len(c.snapshot.Contents(container)) == 0
}

func (e *edit) putContainer(im *Import, container *catalog.Object, body catalog.Body, outcome *Imported) error {
	if im.Body.Comment != "" {
		body.Comment = im.Body.Comment
	}
	access := im.Access
	if im.Origin != "" {
		body.Properties = merged(body.Properties, map[string]string{originProperty: im.Origin}, []string{unfinishedProperty})
		if !im.Finish {
			body.Properties[unfinishedProperty], access = "true", ImportedAccess{Tags: access.Tags}
		}
	}
	if err := e.endow(container, access, nil, outcome); err != nil {
		return err
	}
	e.draft.PutWithBody(container.Securable, &body)
	return body.Check()
}
