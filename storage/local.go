package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// draftPrefix starts the name of a file that is still being written.
const draftPrefix = ".tarn-draft-"

// Local is the store for file:// locations. It follows no symbolic link below Base, since a link could
// lead out of an asset, and opens no device or pipe. Listings mark those as special.
type Local struct {
	// Base is the folder that the operator named. If it is zero, only a location's last segment is checked.
	Base Location
	// Shared leaves the modes of new files and folders to the umask. Otherwise they are Tarn's alone.
	Shared bool
}

// Open implements [Store].
func (l Local) Open(_ context.Context, file Location) (io.ReadSeekCloser, error) {
	dir, name, err := l.openParent(file, false)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	info, err := statPlain(dir, name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: file.path, Err: fs.ErrNotExist}
	}
	return dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// Stat implements [Store].
func (l Local) Stat(_ context.Context, at Location) (Entry, error) {
	dir, name, err := l.openParent(at, false)
	if err != nil {
		return Entry{}, err
	}
	defer dir.Close()
	info, err := statPlain(dir, name)
	if err != nil {
		return Entry{}, err
	}
	return localEntry(at, info), nil
}

func localEntry(at Location, info fs.FileInfo) Entry {
	if info.IsDir() {
		return Entry{Location: at, IsDir: true, Modified: info.ModTime()}
	}
	return Entry{Location: at, Size: info.Size(), Modified: info.ModTime()}
}

// MakeDir implements [Store].
func (l Local) MakeDir(_ context.Context, at Location) error {
	dir, err := l.openFolder(at, true)
	if err != nil {
		return err
	}
	return dir.Close()
}

// Put implements [Store].
func (l Local) Put(_ context.Context, file Location, content io.Reader, mode PutMode) error {
	if strings.HasPrefix(file.Name(), draftPrefix) {
		return invalidPath(file.Name(), "Tarn keeps names that start with "+draftPrefix+" for itself")
	}
	dir, name, err := l.openParent(file, true)
	if err != nil {
		return err
	}
	defer dir.Close()
	if _, err := statPlain(dir, name); ignoreMissing(err) != nil {
		return err
	}
	draftName := draftPrefix + rand.Text()
	draft, err := dir.OpenFile(draftName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, l.mode(0o666))
	if err != nil {
		return err
	}
	defer func() { _ = dir.Remove(draftName) }() // a rename has taken it
	_, err = io.Copy(draft, content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link fails if the name is taken.
	place := dir.Link
	if mode == Overwrite {
		place = dir.Rename
	}
	if err := place(draftName, name); err != nil {
		return err
	}
	return syncDir(dir)
}

// Adopt implements [Store].
func (l Local) Adopt(ctx context.Context, localPath string, file Location) error {
	content, err := os.Open(localPath)
	if err != nil {
		return err
	}
	defer content.Close()
	dir, name, err := l.openParent(file, true)
	if err != nil {
		return err
	}
	defer dir.Close()
	folder, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	switch err := unix.Renameat(unix.AT_FDCWD, localPath, int(folder.Fd()), name); {
	case err == nil:
		return errors.Join(content.Sync(), folder.Sync())
	case !errors.Is(err, syscall.EXDEV):
		return &os.LinkError{Op: "rename", Old: localPath, New: filepath.Join(dir.Name(), name), Err: err}
	}
	if err := l.Put(ctx, file, content, IfAbsent); err != nil {
		return err
	}
	return os.Remove(localPath)
}

// Delete implements [Store].
func (l Local) Delete(_ context.Context, at Location) error {
	dir, name, err := l.openParent(at, false)
	if err != nil {
		return ignoreMissing(err)
	}
	defer dir.Close()
	return dir.RemoveAll(name)
}

// DeleteFile implements [Store].
func (l Local) DeleteFile(_ context.Context, file Location) error {
	dir, name, err := l.openParent(file, false)
	if err != nil {
		return ignoreMissing(err)
	}
	defer dir.Close()
	return ignoreMissing(dir.Remove(name))
}

func (l Local) mode(open fs.FileMode) fs.FileMode {
	if l.Shared {
		return open
	}
	return open & 0o700
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
