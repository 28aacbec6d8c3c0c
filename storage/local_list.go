package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// List implements [Store].
func (l Local) List(ctx context.Context, at Location) ([]Entry, error) {
	return l.ListAfter(ctx, at, "")
}

// ListAfter implements [Store].
func (l Local) ListAfter(_ context.Context, at Location, after string) ([]Entry, error) {
	return l.listExcept(at, func(name string) bool { return name <= after })
}

// ListExcept is [Store.List] without some entries. On this machine it does not ask after those, which is most of the work.
func ListExcept(ctx context.Context, store Store, dir Location, unwanted func(Location) bool) ([]Entry, error) {
	if unwanted == nil {
		return store.List(ctx, dir)
	}
	if local, ok := store.(Local); ok {
		return local.listExcept(dir, func(name string) bool { return unwanted(dir.Child(name)) })
	}
	entries, err := store.List(ctx, dir)
	return slices.DeleteFunc(entries, func(entry Entry) bool { return unwanted(entry.Location) }), err
}

func (l Local) listExcept(at Location, unwanted func(name string) bool) (entries []Entry, _ error) {
	dir, err := l.openFolder(at, false)
	if err != nil {
		return nil, ignoreMissing(err)
	}
	defer dir.Close()
	folder, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	if err != nil {
		return nil, ignoreMissing(err)
	}
	names = slices.DeleteFunc(names, unwanted)
	slices.Sort(names)
	for _, name := range names {
		switch info, err := dir.Lstat(name); {
		case ignoreMissing(err) != nil:
			return nil, err
		case err == nil && !isPlain(info):
			entries = append(entries, Entry{Location: at.Child(name), Special: true})
		case err == nil && !strings.HasPrefix(name, draftPrefix):
			entries = append(entries, localEntry(at.Child(name), info))
		}
	}
	return entries, nil
}

// PlainFiles names the regular files in a folder. It is several times faster than a listing, which asks after each.
func (l Local) PlainFiles(at Location) (map[string]bool, error) {
	dir, err := l.openFolder(at, false)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	rooted, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	// So would ReadDir, in a folder that knows it came from a Root.
	descriptor, err := unix.FcntlInt(rooted.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err := errors.Join(err, rooted.Close()); err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(descriptor), at.path)
	defer folder.Close()
	entries, err := folder.ReadDir(0)
	names := make(map[string]bool, len(entries))
	for _, entry := range entries {
		names[entry.Name()] = entry.Type()&fs.ModeType == 0
	}
	return names, err
}
