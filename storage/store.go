package storage

import (
	"context"
	"io"
	"time"
)

// Entry describes a file or folder.
type Entry struct {
	Location Location
	IsDir    bool
	Size     int64
	Modified time.Time
	// Special marks a link, device or pipe. It is listed so that nobody overlooks it, but it cannot be opened.
	Special bool
}

// PutMode says what Put does when the file exists.
type PutMode bool

// The modes of Put.
const (
	IfAbsent  PutMode = false
	Overwrite PutMode = true
)

// Store holds files. A missing file is [io/fs.ErrNotExist]. A write is whole and durable when it returns,
// or leaves nothing.
type Store interface {
	// Open reads a file.
	Open(ctx context.Context, file Location) (io.ReadSeekCloser, error)
	// Stat describes a file or folder.
	Stat(ctx context.Context, at Location) (Entry, error)
	// List describes what is directly inside a folder, by name. A missing folder is empty.
	List(ctx context.Context, dir Location) ([]Entry, error)
	// ListAfter is List for the names that follow one, which most stores find without passing the others.
	ListAfter(ctx context.Context, dir Location, after string) ([]Entry, error)
	// MakeDir makes a folder exist, even while it is empty.
	MakeDir(ctx context.Context, dir Location) error
	// Put writes a file. With IfAbsent, the loser of a race gets [io/fs.ErrExist].
	Put(ctx context.Context, file Location, content io.Reader, mode PutMode) error
	// Adopt moves a finished file on this machine to a new location.
	Adopt(ctx context.Context, localPath string, file Location) error
	// Delete removes all that is at a location or inside it. Nothing to remove is no error.
	Delete(ctx context.Context, at Location) error
	// DeleteFile spares a folder of the same name, which an object store can have beside the file.
	DeleteFile(ctx context.Context, file Location) error
}

// ReadFile returns a whole file.
func ReadFile(ctx context.Context, store Store, file Location) ([]byte, error) {
	content, err := store.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}
