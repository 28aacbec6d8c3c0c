package iceberg

import (
	"bytes"
	"context"
	"io/fs"
	"path"
	"strings"
	"time"

	iceio "github.com/apache/iceberg-go/io"

	"tarn/internal/errs"
	"tarn/storage"
)

// ParsePath reads a location as Iceberg spells it. That looks like a URL, but nothing in it is escaped: a folder
// that a writer calls a%2Fb has that very name.
func ParsePath(text string) (storage.Location, error) {
	scheme, rest, _ := strings.Cut(text, ":")
	if strings.HasPrefix(text, "/") || !strings.HasPrefix(rest, "/") {
		return storage.ParseLocation(text)
	}
	host := ""
	if authority, ok := strings.CutPrefix(rest, "//"); ok {
		host, rest, _ = strings.Cut(authority, "/")
	}
	root, err := storage.ParseLocation(scheme + "://" + host + "/")
	if err != nil {
		return storage.Location{}, err
	}
	return root.Join(rest)
}

// Path is the reverse of [ParsePath].
func Path(at storage.Location) string { return at.Scheme() + "://" + at.Host() + at.Path() }

// Folder holds all of one table's files.
type Folder struct {
	Store storage.Store
	Root  storage.Location
}

// Locate reads a path from the table's metadata or manifests, and refuses one that is not inside the table.
func (f Folder) Locate(text string) (storage.Location, error) {
	at, err := ParsePath(text)
	if err == nil && (!f.Root.Contains(at) || at == f.Root) {
		return storage.Location{}, errs.Invalidf("ICEBERG_PATH_OUTSIDE_TABLE", "The table names the file %.300q, which is not inside its folder.", text)
	}
	return at, err
}

// IO lets iceberg-go read and write the folder's files, and no others, until ctx ends. It holds each file in memory,
// so it is not for data files. It never overwrites.
func (f Folder) IO(ctx context.Context) iceio.WriteFileIO { return folderIO{f, ctx} }

type folderIO struct {
	Folder
	ctx context.Context
}

func (f folderIO) Open(name string) (iceio.File, error) {
	content, err := f.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return openedFile{bytes.NewReader(content), path.Base(name)}, nil
}

func (f folderIO) ReadFile(name string) ([]byte, error) {
	at, err := f.Locate(name)
	if err != nil {
		return nil, err
	}
	return storage.ReadFile(f.ctx, f.Store, at)
}

func (f folderIO) Create(name string) (iceio.FileWriter, error) {
	at, err := f.Locate(name)
	if err != nil {
		return nil, err
	}
	return &createdFile{put: func(content *bytes.Buffer) error {
		return f.Store.Put(f.ctx, at, bytes.NewReader(content.Bytes()), storage.IfAbsent)
	}}, nil
}

func (f folderIO) WriteFile(name string, content []byte) error {
	at, err := f.Locate(name)
	if err != nil {
		return err
	}
	return f.Store.Put(f.ctx, at, bytes.NewReader(content), storage.IfAbsent)
}

func (f folderIO) Remove(name string) error {
	at, err := f.Locate(name)
	if err != nil {
		return err
	}
	return f.Store.DeleteFile(f.ctx, at)
}

// openedFile is its own [fs.FileInfo].
type openedFile struct {
	*bytes.Reader
	name string
}

func (f openedFile) Stat() (fs.FileInfo, error) { return f, nil }
func (f openedFile) Name() string               { return f.name }
func (openedFile) Close() error                 { return nil }
func (openedFile) Mode() fs.FileMode            { return 0 }
func (openedFile) ModTime() time.Time           { return time.Time{} }
func (openedFile) IsDir() bool                  { return false }
func (openedFile) Sys() any                     { return nil }

// createdFile is stored when it is first closed.
type createdFile struct {
	bytes.Buffer
	put func(*bytes.Buffer) error
}

func (f *createdFile) Close() error {
	put := f.put
	if f.put = nil; put == nil {
		return nil
	}
	return put(&f.Buffer)
}
