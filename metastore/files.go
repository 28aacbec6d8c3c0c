package metastore

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"tarn/authz"
	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/storage"
)

// Path is a file or folder that the caller may read, and perhaps write.
type Path struct {
	// Name is the path as the caller gave it, without a trailing slash.
	Name string
	// Permit and Store reach the files. Check [Path.RequireWhole] before reading a folder as a whole.
	Permit authz.FilesPermit
	Store  storage.Store

	// root is the volume's, table's or location's own folder.
	root storage.Location
	// bare is set for a path that only an external location governs, and may so hold tables and volumes.
	bare *view
	// writer is told of the files of SQL that are put.
	writer *Call
}

// OpenPath authorizes and audits access to /Volumes/catalog/schema/volume/…, or to a URL. The record of
// a write is durable on return, before any file changes.
func (c *Call) OpenPath(ctx context.Context, text string, write bool) (path Path, err error) {
	attempted, resolve := c.pathResolver(text, write)
	open := func() error {
		path, err = read(c, attempted, func() (Path, error) {
			path, err := resolve()
			if err == nil {
				path.Name, path.writer = strings.TrimRight(text, "/"), c
				path.Store, err = c.m.storeFor(ctx, c.snapshot, path.root)
			}
			return path, err
		})
		return err
	}
	if write {
		err = c.Run(open)
	} else {
		err = open()
	}
	return path, err
}

func (c *Call) pathResolver(text string, write bool) (action, func() (Path, error)) {
	params := []string{"path", text, "write", strconv.FormatBool(write)}
	rest, inVolume := strings.CutPrefix(strings.TrimPrefix(text, "dbfs:"), "/Volumes/")
	parts := strings.SplitN(rest+"/", "/", 4)
	if inVolume && len(parts) == 4 {
		return objectAction("get", catalog.Volume, parts[:3], params...), func() (Path, error) { return c.resolveVolume(parts[:3], parts[3], write) }
	}
	return action{catalogService, "getPath", params}, func() (Path, error) {
		if inVolume {
			return Path{}, errs.Invalidf("INVALID_PATH", "%.300q names no volume: write /Volumes/catalog/schema/volume.", text)
		}
		return c.resolveURL(text, write)
	}
}

func (c *Call) resolveVolume(name catalog.Name, relative string, write bool) (path Path, err error) {
	volume, err := c.find(catalog.Volume, name)
	if err != nil {
		return path, err
	}
	path.root = c.m.locate(volume.Securable)
	location, err := path.root.Join(relative)
	if err != nil {
		return path, err
	}
	path.Permit, err = c.subject.Files(volume, location, write)
	return path, err
}

func (c *Call) resolveURL(text string, write bool) (path Path, err error) {
	location, err := storage.ParseLocation(text)
	if err != nil {
		return path, err
	}
	governor, err := c.governor(location)
	if err != nil {
		return path, err
	}
	if path.Permit, err = c.subject.Files(governor, location, write); err != nil {
		return path, concealPath(location, err)
	}
	if path.root = governor.Location; governor.Kind == catalog.ExternalLocation {
		path.bare = new(c.view)
	}
	return path, nil
}

// RequireWhole refuses a folder that holds tables, volumes or managed storage, which have grants of their own.
func (p Path) RequireWhole() error {
	location, err := p.Permit.Path(false)
	if err != nil || p.bare == nil {
		return err
	}
	return p.bare.requireBare(location)
}

func (p Path) missing(what string) error {
	return errs.New(errs.NotFound, "PATH_NOT_FOUND", "There is no %s %s.", what, p.Name)
}

// explain names what a store found wrong with the path, without showing where the files really are.
func (p Path) explain(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return p.missing("file or folder")
	case errors.Is(err, fs.ErrExist), errors.Is(err, syscall.EISDIR):
		return errs.New(errs.Exists, "PATH_ALREADY_EXISTS", "%s already exists.", p.Name)
	case errors.Is(err, syscall.ENAMETOOLONG):
		return errs.Invalidf("INVALID_PATH", "%.300s has too long a name.", p.Name)
	}
	return err
}

// Stat describes the path, which must be a folder or must be a file.
func (p Path) Stat(ctx context.Context, dir bool) (storage.Entry, error) {
	location, err := p.Permit.Path(false)
	if err != nil || dir && location == p.root { // which need not exist before its first file
		return storage.Entry{Location: location, IsDir: true}, err
	}
	entry, err := p.Store.Stat(ctx, location)
	if errors.Is(err, fs.ErrNotExist) || err == nil && entry.IsDir != dir {
		return entry, p.missing(map[bool]string{false: "file", true: "folder"}[dir])
	}
	return entry, p.explain(err)
}

// List describes what is directly in a folder, without the tables, volumes and managed storage there.
func (p Path) List(ctx context.Context) ([]storage.Entry, error) {
	dir, err := p.Stat(ctx, true)
	if err != nil {
		return nil, err
	}
	entries, err := p.Store.List(ctx, dir.Location)
	return slices.DeleteFunc(entries, func(entry storage.Entry) bool { return entry.Special || p.hides(entry.Location) }), p.explain(err)
}

// hides reports whether something in the folder has grants of its own.
func (p Path) hides(at storage.Location) bool {
	return p.bare != nil && (p.bare.snapshot.Covering(catalog.AsAsset, at) != nil || p.bare.snapshot.Covering(catalog.AsManaged, at) != nil)
}

// Open reads a file.
func (p Path) Open(ctx context.Context) (io.ReadSeekCloser, storage.Entry, error) {
	entry, err := p.Stat(ctx, false)
	if err != nil {
		return nil, entry, err
	}
	content, err := p.Store.Open(ctx, entry.Location)
	return content, entry, p.explain(err)
}

func (p Path) writable() (storage.Location, error) {
	location, err := p.Permit.Path(true)
	if err == nil && location == p.root {
		return location, errs.Invalidf("INVALID_PATH", "%s is the top folder. Name something inside it.", p.Name)
	}
	return location, errors.Join(err, p.RequireWhole())
}

// Put writes a file, whole or not at all.
func (p Path) Put(ctx context.Context, content io.Reader, mode storage.PutMode) error {
	location, err := p.writable()
	if err != nil {
		return err
	}
	put := func(content io.Reader) error { return p.explain(p.Store.Put(ctx, location, content, mode)) }
	if IsSQLFile(p.Name) {
		return p.writer.putSource(ctx, location, content, put)
	}
	return put(content)
}

// MakeDir makes a folder, with those above it.
func (p Path) MakeDir(ctx context.Context) error {
	location, err := p.Permit.Path(true)
	if err != nil {
		return err
	}
	if _, err := p.Stat(ctx, false); err == nil {
		return p.explain(fs.ErrExist)
	}
	return p.explain(p.Store.MakeDir(ctx, location))
}

// Delete removes a file, or with dir an empty folder.
func (p Path) Delete(ctx context.Context, dir bool) error {
	location, err := p.writable()
	if err != nil {
		return err
	}
	if _, err := p.Stat(ctx, dir); err != nil {
		return err
	}
	if !dir {
		return p.explain(p.Store.DeleteFile(ctx, location))
	}
	if entries, err := p.Store.List(ctx, location); err != nil || len(entries) > 0 {
		return cmp.Or(p.explain(err), error(errs.Invalidf("DIRECTORY_NOT_EMPTY", "The folder %s is not empty.", p.Name)))
	}
	return p.explain(p.Store.Delete(ctx, location))
}
