// Package parquetfile opens a store's Parquet files for the server's own reading. Table data is the engine's to read.
package parquetfile

import (
	"context"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/parquet/file"

	"tarn/internal/errs"
	"tarn/storage"
)

// Read opens a Parquet file for the length of a call to read.
func Read(ctx context.Context, store storage.Store, at storage.Location, read func(*file.Reader) error) error {
	content, err := store.Open(ctx, at)
	if err != nil {
		return err
	}
	defer content.Close()
	return errs.Guard(func() error {
		reader, err := NewReader(content)
		if err != nil {
			return err
		}
		return read(reader)
	})
}

// NewReader reads the footer of a file that is open already. It may panic on a corrupt one.
func NewReader(content io.ReadSeeker) (*file.Reader, error) {
	return file.NewParquetReader(&seekingReader{ReadSeeker: content})
}

type seekingReader struct {
	io.ReadSeeker
	position sync.Mutex
}

func (r *seekingReader) ReadAt(into []byte, offset int64) (int, error) {
	r.position.Lock()
	defer r.position.Unlock()
	if _, err := r.Seek(offset, io.SeekStart); err != nil {
		return 0, err
	}
	return io.ReadFull(r, into)
}
