package storage

import (
	"context"
	"io"
	"strings"
)

// BorrowedFolder is where, inside its own folder, a shallow clone sees the folders of the tables that lend it files.
const BorrowedFolder = "_borrowed"

// Borrowing is a store in which other folders appear inside one, for reading only.
type Borrowing struct {
	Store
	Mounts []Mount
}

// Mount shows the folder From of a store at At.
type Mount struct {
	Store    Store
	From, At Location
}

// Inside returns the path of a location from a folder that contains it.
func (l Location) Inside(dir Location) string { return strings.TrimPrefix(l.Path(), dir.Path()+"/") }

// Moved is the location as it would be if a folder that contains it were elsewhere.
func (l Location) Moved(from, to Location) Location {
	return to.Child(strings.Split(l.Inside(from), "/")...)
}

func (b Borrowing) resolve(file Location) (Store, Location) {
	for _, mount := range b.Mounts {
		if mount.At.Contains(file) {
			return mount.Store, file.Moved(mount.At, mount.From)
		} else if mount.From.Contains(file) {
			return mount.Store, file
		}
	}
	return b.Store, file
}

// Actual is where a file of a store really is.
func Actual(store Store, file Location) Location {
	if borrowing, ok := store.(Borrowing); ok {
		_, file = borrowing.resolve(file)
	}
	return file
}

// Open implements [Store].
func (b Borrowing) Open(ctx context.Context, file Location) (io.ReadSeekCloser, error) {
	store, actual := b.resolve(file)
	return store.Open(ctx, actual)
}

// Stat implements [Store].
func (b Borrowing) Stat(ctx context.Context, at Location) (Entry, error) {
	store, actual := b.resolve(at)
	entry, err := store.Stat(ctx, actual)
	entry.Location = at
	return entry, err
}
