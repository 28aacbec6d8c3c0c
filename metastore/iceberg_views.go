package metastore

import (
	"cmp"
	"context"
	"errors"

	"tarn/catalog"
	"tarn/format"
	"tarn/format/iceberg"
	"tarn/format/iceberg/metadata"
	"tarn/internal/errs"
	"tarn/storage"
)

// viewCommit creates or changes an Iceberg view.
type viewCommit struct {
	attempted action
	// authorize returns a copy of the view's record, to edit.
	authorize func(*view) (*catalog.Object, error)
	// next is given nil for a new view.
	next func(object *catalog.Object, base *metadata.View) (*metadata.View, error)
}

// CreateIcebergView keeps a view for Iceberg's engines, which run it with their own rights.
func (c *Call) CreateIcebergView(ctx context.Context, name catalog.Name, definition metadata.ViewDefinition, location string) (*metadata.View, error) {
	return c.commitView(ctx, viewCommit{
		objectAction("create", catalog.View, name), newIcebergView(name),
		func(object *catalog.Object, _ *metadata.View) (*metadata.View, error) {
			return metadata.NewView(definition, string(object.ID), cmp.Or(location, iceberg.Path(c.m.locate(object.Securable))))
		},
	})
}

func newIcebergView(name catalog.Name) func(*view) (*catalog.Object, error) {
	id := catalog.NewID()
	return func(v *view) (*catalog.Object, error) {
		object, err := v.prepare(catalog.View, name, &catalog.Body{})
		if err == nil {
			object.ID, object.Format = id, format.Iceberg
		}
		return object, err
	}
}

// CommitIcebergView changes a view. As in SQL, that is for its owner alone.
func (c *Call) CommitIcebergView(ctx context.Context, name catalog.Name, commit metadata.ViewCommit) (*metadata.View, error) {
	return c.commitView(ctx, viewCommit{
		objectAction("update", catalog.View, name, "changes", "definition"),
		func(v *view) (*catalog.Object, error) {
			object, err := v.findChangeableIceberg(catalog.View, name)
			if err != nil {
				return nil, err
			}
			_, err = v.subject.Redefine(object)
			return &catalog.Object{Securable: object.Clone(), Container: object.Container}, err
		},
		func(_ *catalog.Object, base *metadata.View) (*metadata.View, error) { return commit.Apply(base) },
	})
}

func (c *Call) commitView(ctx context.Context, commit viewCommit) (*metadata.View, error) {
	for recorded := len(c.unrecorded); ; c.unrecorded = c.unrecorded[:recorded] {
		state, err := c.tryView(ctx, commit)
		if !errors.Is(err, errOvertaken) {
			return state, err
		}
		if err := c.refresh(); err != nil {
			return nil, err
		}
	}
}

func (c *Call) tryView(ctx context.Context, commit viewCommit) (*metadata.View, error) {
	var draft viewDraft
	if err := c.rehearse(commit.attempted, func() error { return draft.prepare(ctx, c, commit) }); err != nil {
		return nil, err
	}
	packed := packIceberg(draft.state.Document)
	err := c.change(commit.attempted, func(_ context.Context, e *edit) error {
		object, err := commit.authorize(&e.view)
		if err != nil {
			return err
		}
		if object.Metadata != draft.object.Metadata {
			return errOvertaken
		}
		object.Version, object.Updated, object.ColumnTags = draft.object.Version, e.stamp(), keptColumnTags(object.ColumnTags, draft.body.Columns)
		e.draft.SetMetadata(object.Securable, packed)
		e.draft.PutWithBody(object.Securable, draft.body)
		return nil
	})
	if err != nil && !errs.Is(err, errs.OutcomeUnknown) {
		discardIcebergFiles(ctx, draft.folder, draft.written...)
	}
	return draft.state, err
}

// viewDraft is a view's next metadata, with its file written.
type viewDraft struct {
	object  *catalog.Object
	state   *metadata.View
	body    *catalog.Body
	folder  iceberg.Folder
	written []string
}

func (d *viewDraft) prepare(ctx context.Context, c *Call, commit viewCommit) (err error) {
	if d.object, err = commit.authorize(&c.view); err != nil {
		return err
	}
	var base *metadata.View
	if d.object.Metadata != "" {
		if base, err = c.m.viewState(ctx, d.object); err != nil {
			return err
		}
		d.object.Version++
	}
	if d.state, err = commit.next(d.object, base); err != nil {
		return err
	}
	root, err := d.state.Root()
	if err != nil {
		return err
	}
	if d.body, err = icebergBody(d.state.CurrentSchema(), d.state.Properties()); err != nil {
		return err
	}
	d.body.Query.SQL = d.state.CurrentVersion().Representations[0].Sql
	if err := d.body.Check(); err != nil || d.state.File != "" { // it is being registered
		return err
	}
	d.state.File = metadata.NewFile(d.state.Location(), d.state.Properties(), d.object.Version)
	if root != c.m.locate(d.object.Securable) {
		if _, err := c.permitFile(d.state.File, true); err != nil {
			return err
		}
	}
	if d.folder, err = c.icebergFolder(ctx, root); err != nil {
		return err
	}
	d.written = []string{d.state.File}
	return d.folder.IO(ctx).WriteFile(d.state.File, d.state.JSON)
}

// permitFile authorizes a file that belongs to no Iceberg table, by the grants of what is around it.
func (c *Call) permitFile(path string, write bool) (storage.Location, error) {
	file, err := iceberg.ParsePath(path)
	if err != nil {
		return file, err
	}
	governor, err := c.governor(file)
	if err == nil {
		_, err = c.subject.Files(governor, file, write)
	}
	return file, concealPath(file, err)
}

func (m *Metastore) viewState(ctx context.Context, object *catalog.Object) (*metadata.View, error) {
	document, err := m.icebergDocument(ctx, object.Securable)
	if err != nil {
		return nil, err
	}
	return metadata.ParseView(document)
}

// LoadIcebergView returns a view's metadata to those who may select from it.
func (c *Call) LoadIcebergView(ctx context.Context, name catalog.Name) (*metadata.View, error) {
	return read(c, objectAction("get", catalog.View, name, "operation", "READ"), func() (*metadata.View, error) {
		object, err := c.findIceberg(catalog.View, name)
		if err != nil {
			return nil, err
		}
		if err := c.subject.Require(object, catalog.Select); err != nil {
			return nil, err
		}
		return c.m.viewState(ctx, object)
	})
}

// errIcebergView keeps SQL from running a view that was written for another dialect and other catalog names, by an
// author who lent it no rights.
func errIcebergView(object *catalog.Object) error {
	return errs.New(errs.Unsupported, "UNSUPPORTED_FEATURE.ICEBERG_VIEW",
		"%s is an Iceberg view, which only Iceberg's engines run and change. For SQL, make one with CREATE VIEW.", object.FullName().SQL())
}
