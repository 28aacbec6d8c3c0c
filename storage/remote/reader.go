package remote

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"tarn/storage"
)

// Open implements [storage.Store]. Reading from the start takes one request, and each seek one more.
func (c *Client) Open(ctx context.Context, file storage.Location) (io.ReadSeekCloser, error) {
	if err := c.admit(file, false); err != nil {
		return nil, err
	}
	missing := &fs.PathError{Op: "open", Path: file.String(), Err: fs.ErrNotExist}
	if file.Path() == "" {
		return nil, missing
	}
	body, opened, err := c.driver.get(ctx, file.Host(), keyOf(file), "", 0)
	if err != nil {
		return nil, c.explain(err, reading, file)
	}
	if opened.size == 0 { // some stores answer for a folder as for an empty file
		entry, err := c.Stat(ctx, file)
		if err == nil && entry.IsDir {
			err = missing
		}
		if err != nil {
			return nil, errors.Join(err, body.Close())
		}
	}
	return &reader{ctx: ctx, client: c, file: file, opened: opened, body: body}, nil
}

// reader reads one version of an object, so that its parts never come from two.
type reader struct {
	ctx    context.Context
	client *Client
	file   storage.Location
	opened object

	body             io.ReadCloser
	position, bodyAt int64
	// fruitful is set once body has given any bytes.
	fruitful bool
}

func (r *reader) Read(buffer []byte) (int, error) {
	if r.position >= r.opened.size {
		return 0, io.EOF
	}
	if r.position != r.bodyAt {
		body, _, err := r.client.driver.get(r.ctx, r.file.Host(), keyOf(r.file), r.opened.version, r.position)
		if err != nil {
			return 0, r.client.explain(err, reading, r.file)
		}
		r.body.Close()
		r.body, r.bodyAt, r.fruitful = body, r.position, false
	}
	n, err := r.body.Read(buffer)
	r.position += int64(n)
	r.bodyAt, r.fruitful = r.position, r.fruitful || n > 0
	// The SDKs repeat no request whose answer has begun. The next Read asks for the rest.
	if err != nil && r.position < r.opened.size && r.fruitful && r.opened.version != "" && r.ctx.Err() == nil {
		r.bodyAt = -1
		return n, nil
	}
	if err == io.EOF {
		if r.position >= r.opened.size {
			return n, io.EOF
		}
		err = io.ErrUnexpectedEOF
	}
	return n, r.client.explain(err, reading, r.file)
}

func (r *reader) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += r.position
	case io.SeekEnd:
		offset += r.opened.size
	}
	if offset < 0 {
		return 0, errors.New("seek to before the file's start")
	}
	r.position = offset
	return offset, nil
}

func (r *reader) Close() error { return r.body.Close() }
