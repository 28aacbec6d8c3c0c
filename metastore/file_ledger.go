package metastore

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"tarn/format/folder"
	"tarn/storage"
)

// A file is known by 128 bits of a hash. Entries are numbered pages of those, so that a long ledger loads as few rows.
const (
	markBytes = 16
	pageBytes = 500 * markBytes
)

type fileMark [markBytes]byte

// FileLedger is the files that a flow has taken from one source.
type FileLedger struct {
	folder *Folder
	cursor *Cursor
	// byVersion tells apart the contents that one path has had.
	byVersion bool
	taken     map[fileMark]struct{}
	// page is the last one, which may have room.
	page       []byte
	pageNumber uint64
}

// Ledger loads what a cursor has taken.
func (f *Folder) Ledger(ctx context.Context, cursor *Cursor, byVersion bool) (*FileLedger, error) {
	l := &FileLedger{folder: f, cursor: cursor, byVersion: byVersion}
	var marks []byte
	err := cursor.Entries(ctx, func(key, page []byte) {
		if marks = append(marks, page...); binary.BigEndian.Uint64(key) >= l.pageNumber {
			l.pageNumber, l.page = binary.BigEndian.Uint64(key), bytes.Clone(page)
		}
	})
	l.taken = make(map[fileMark]struct{}, len(marks)/markBytes)
	for mark := range slices.Chunk(marks, markBytes) {
		l.taken[fileMark(mark)] = struct{}{}
	}
	return l, err
}

func markOf(parts ...string) fileMark {
	text := make([]byte, 0, 256)
	for _, part := range parts {
		text = append(append(text, part...), 0)
	}
	sum := sha256.Sum256(text)
	return fileMark(sum[:markBytes])
}

func (l *FileLedger) pathMark(at storage.Location) fileMark { return markOf(l.folder.Identity(at)) }

func (l *FileLedger) versionMark(file storage.Entry) fileMark {
	return markOf(l.folder.Identity(file.Location), string(binary.AppendVarint(binary.AppendVarint(nil, file.Size), file.Modified.UnixMilli())))
}

func (l *FileLedger) has(mark fileMark) bool {
	_, taken := l.taken[mark]
	return taken
}

// Has reports whether a file has been taken.
func (l *FileLedger) Has(file storage.Entry) bool {
	if l.byVersion {
		return l.has(l.versionMark(file))
	}
	return l.has(l.pathMark(file.Location))
}

// ListNew is [folder.Folder.List] for the files that have not been taken.
func (l *FileLedger) ListNew(ctx context.Context, settings *folder.Settings) (files []storage.Entry, more bool, err error) {
	taken := folder.Taken{File: l.Has}
	if !l.byVersion && len(l.taken) > 0 {
		taken.Path = func(at storage.Location) bool { return l.has(l.pathMark(at)) }
	}
	return l.folder.List(ctx, settings, taken, folder.MaxFiles)
}

// Take adds files with the cursor's commit. It is called once. Both marks of each are kept, so that a flow can start or
// stop telling versions apart without taking old files again.
func (l *FileLedger) Take(files []storage.Entry) {
	marks := l.page
	for _, file := range files {
		for _, mark := range []fileMark{l.pathMark(file.Location), l.versionMark(file)} {
			if !l.has(mark) {
				marks = append(marks, mark[:]...)
			}
		}
	}
	if len(marks) == len(l.page) {
		return
	}
	for page := range slices.Chunk(marks, pageBytes) {
		l.cursor.Put(binary.BigEndian.AppendUint64(nil, l.pageNumber), page)
		l.pageNumber++
	}
}
