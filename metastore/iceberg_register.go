package metastore

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"

	"tarn/authz"
	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/format/iceberg"
	"tarn/format/iceberg/metadata"
	"tarn/internal/errs"
	"tarn/storage"
)

// RegisterIceberg makes an external table of a metadata file, or brings back the dropped managed table whose file it is.
// With overwrite, a table of that name takes the metadata, which must be in its own folder.
func (c *Call) RegisterIceberg(ctx context.Context, name catalog.Name, path string, overwrite bool) (IcebergTable, error) {
	file, err := iceberg.ParsePath(path)
	if err != nil {
		return IcebergTable{}, err
	}
	if overwrite && c.snapshot.Find(catalog.Table, name) != nil {
		return c.overwriteIceberg(ctx, name, file, path)
	}
	if restored, err := c.restoreIceberg(ctx, catalog.Table, name, file); restored || err != nil {
		if err != nil {
			return IcebergTable{}, err
		}
		return c.LoadIceberg(ctx, name)
	}
	// Whoever may make a table of the file's folder may read the file.
	attempted := Placement{Location: file}.creation(catalog.Table, name)
	if _, err := c.beginIceberg(attempted, name, file); err != nil {
		return IcebergTable{}, err
	}
	state, root, err := c.readForeign(ctx, file, path)
	if err != nil {
		return IcebergTable{}, c.record(attempted, err)
	}
	attempted = Placement{Location: root}.creation(catalog.Table, name)
	commit, err := c.beginIceberg(attempted, name, root)
	if err != nil {
		return IcebergTable{}, err
	}
	commit.next = func(*metadata.Table) (*metadata.Table, error) { return state, nil }
	err = c.commitIceberg(ctx, attempted, commit)
	return IcebergTable{Object: commit.table, Table: state}, err
}

func (c *Call) overwriteIceberg(ctx context.Context, name catalog.Name, file storage.Location, path string) (IcebergTable, error) {
	attempted := objectAction("update", catalog.Table, name, "metadata_location", file.String())
	commit, err := c.beginUpdate(attempted, name, storage.Location{}, true)
	if err != nil {
		return IcebergTable{}, err
	}
	var state *metadata.Table
	if _, err = (iceberg.Folder{Root: c.m.locate(commit.table.Securable)}).Locate(path); err == nil {
		state, _, err = c.readForeign(ctx, file, path)
	}
	if err != nil {
		return IcebergTable{}, c.record(attempted, err)
	}
	commit.next, commit.entailed = func(*metadata.Table) (*metadata.Table, error) { return state, nil }, action{}
	err = c.commitIceberg(ctx, attempted, commit)
	return IcebergTable{Object: commit.table, Table: state}, err
}

func (c *Call) readForeign(ctx context.Context, file storage.Location, path string) (state *metadata.Table, root storage.Location, _ error) {
	document, err := c.readMetadataFile(ctx, file)
	if err == nil {
		state, err = metadata.ParseForeign(document.JSON)
	}
	if err == nil {
		root, err = metadata.ParseRoot(state.Location())
	}
	if err != nil {
		return nil, root, err
	}
	state.File = path
	return state, root, state.CheckForeign(root)
}

func (c *Call) readMetadataFile(ctx context.Context, file storage.Location) (document metadata.Document, _ error) {
	files, err := c.m.storeFor(ctx, c.snapshot, file)
	if err != nil {
		return document, err
	}
	opened, err := files.Open(ctx, file)
	if errors.Is(err, fs.ErrNotExist) {
		return document, errs.Invalidf("PATH_NOT_FOUND", "There is no metadata file at %s.", file)
	} else if err != nil {
		return document, err
	}
	defer opened.Close()
	var content io.Reader = opened
	if strings.HasSuffix(file.Name(), ".gz.metadata.json") || strings.HasSuffix(file.Name(), ".gz") { // Iceberg's two spellings
		if content, err = gzip.NewReader(opened); err != nil {
			return document, metadata.Malformed(err)
		}
	}
	document.JSON, err = io.ReadAll(io.LimitReader(content, metadata.MaxBytes+1))
	switch {
	case len(document.JSON) > metadata.MaxBytes:
		return document, errs.Limitf("Iceberg metadata may be at most %d bytes long.", metadata.MaxBytes)
	case err != nil && content != opened:
		return document, metadata.Malformed(err)
	}
	return document, cmp.Or(err, metadata.CheckDepth(document.JSON))
}

// restoreIceberg is UNDROP, under any free name in the schema, of the managed table or the view whose last metadata file is given.
func (c *Call) restoreIceberg(ctx context.Context, kind catalog.Kind, name catalog.Name, file storage.Location) (restored bool, _ error) {
	find := func(v *view) (*catalog.Securable, *catalog.Object) {
		schema := v.snapshot.Find(catalog.Schema, name.Parent())
		for _, dropped := range c.m.restorable(v, schema, kind) {
			if dropped.Metadata != "" && !dropped.External && c.m.locate(dropped).Contains(file) && v.mayRestore(schema, dropped) {
				return dropped, schema
			}
		}
		return nil, nil
	}
	if dropped, _ := find(&c.view); dropped == nil {
		return false, nil
	}
	return true, c.change(objectAction("undrop", kind, name), func(_ context.Context, e *edit) error {
		dropped, schema := find(&e.view)
		if dropped == nil {
			return pathDenied(file)
		}
		bodies, err := c.m.store.Bodies(ctx, dropped.Metadata)
		if err != nil {
			return err
		}
		if last, _ := iceberg.ParsePath(bodies[0].Iceberg.File); last != file {
			return errs.BadValuef("A dropped %s comes back only with its last metadata file.", kind.Lower())
		}
		if kind == catalog.Table { // the answer is its metadata
			if _, err := e.subject.Vend(&catalog.Object{Securable: dropped, Container: schema}, authz.Reading); err != nil {
				return err
			}
		}
		return e.restore(dropped, name)
	})
}

// UnregisterIceberg drops an external table, and returns its last metadata, with which another catalog can take it over.
func (c *Call) UnregisterIceberg(ctx context.Context, name catalog.Name) (IcebergTable, error) {
	var table IcebergTable
	attempted := objectAction("delete", catalog.Table, name, "unregister", "true")
	find := func(v *view) (*catalog.Object, error) {
		object, err := v.findChangeableIceberg(catalog.Table, name)
		if err != nil {
			return nil, err
		}
		_, err = v.subject.Vend(object, authz.Reading)
		switch {
		case err == nil && !object.External:
			err = errs.Unsupportedf("Unregistering a managed table, whose files are Tarn's,")
		case err == nil && table.Object != nil && table.Object.Metadata != object.Metadata:
			err = store.ErrSuperseded
		}
		return object, err
	}
	err := c.rehearse(attempted, func() (err error) {
		if table.Object, err = find(&c.view); err == nil {
			table.Table, err = c.m.icebergState(ctx, table.Object.Securable)
		}
		return err
	})
	if err != nil {
		return table, err
	}
	return table, c.drop(attempted, find, false, true)
}

// RegisterIcebergView makes a view of a metadata file that the caller may read, or brings back the dropped view whose file it is.
func (c *Call) RegisterIcebergView(ctx context.Context, name catalog.Name, path string) (*metadata.View, error) {
	file, err := iceberg.ParsePath(path)
	if err != nil {
		return nil, err
	}
	if restored, err := c.restoreIceberg(ctx, catalog.View, name, file); restored || err != nil {
		if err != nil {
			return nil, err
		}
		return c.LoadIcebergView(ctx, name)
	}
	return c.commitView(ctx, viewCommit{
		objectAction("create", catalog.View, name, "location", file.String()), newIcebergView(name),
		func(*catalog.Object, *metadata.View) (state *metadata.View, _ error) {
			_, err := c.permitFile(path, false)
			if err != nil {
				return nil, err
			}
			document, err := c.readMetadataFile(ctx, file)
			if err == nil {
				state, err = metadata.ParseView(document)
			}
			if err == nil {
				state, err = metadata.EncodeView(state.Metadata)
			}
			if err != nil {
				return nil, err
			}
			state.File = path
			root, err := state.Root()
			_, outside := iceberg.Folder{Root: root}.Locate(path)
			return state, cmp.Or(err, outside)
		},
	})
}
