package federation

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"

	"tarn/storage"
)

// webStore reads the files that a source hands out, through the guard. It is a [storage.Store] that can only open.
type webStore struct {
	*web
	// request makes the GET of a file.
	request func(context.Context, storage.Location) (*http.Request, error)
	// made holds the files that Tarn has made up.
	made map[storage.Location][]byte
}

type madeFile struct{ *bytes.Reader }

func (madeFile) Close() error { return nil }

func (s *webStore) Open(ctx context.Context, at storage.Location) (io.ReadSeekCloser, error) {
	if content, ok := s.made[at]; ok {
		return madeFile{bytes.NewReader(content)}, nil
	}
	file := &webFile{get: func(offset int64) (*http.Response, error) {
		request, err := s.request(ctx, at)
		if err != nil {
			return nil, err
		}
		if offset > 0 {
			request.Header.Set("Range", "bytes="+strconv.FormatInt(offset, 10)+"-")
		}
		return s.send(request)
	}}
	if err := file.resume(); err != nil {
		return nil, err
	}
	return file, nil
}

func (s *webStore) Stat(ctx context.Context, at storage.Location) (storage.Entry, error) {
	file, err := s.Open(ctx, at)
	if err != nil {
		return storage.Entry{}, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	return storage.Entry{Location: at, Size: size}, err
}

func (*webStore) List(context.Context, storage.Location) ([]storage.Entry, error) {
	return nil, errors.ErrUnsupported
}
func (*webStore) ListAfter(context.Context, storage.Location, string) ([]storage.Entry, error) {
	return nil, errors.ErrUnsupported
}
func (*webStore) MakeDir(context.Context, storage.Location) error { return errors.ErrUnsupported }
func (*webStore) Put(context.Context, storage.Location, io.Reader, storage.PutMode) error {
	return errors.ErrUnsupported
}
func (*webStore) Adopt(context.Context, string, storage.Location) error { return errors.ErrUnsupported }
func (*webStore) Delete(context.Context, storage.Location) error        { return errors.ErrUnsupported }

func (*webStore) DeleteFile(context.Context, storage.Location) error { return errors.ErrUnsupported }

// webFile asks again after each seek.
type webFile struct {
	get            func(offset int64) (*http.Response, error)
	body           io.ReadCloser
	position, size int64
}

func (f *webFile) resume() error {
	response, err := f.get(f.position) //nolint:bodyclose // the file closes it
	if err != nil {
		return err
	}
	if f.body = response.Body; response.StatusCode != http.StatusPartialContent { // the whole file
		f.size = response.ContentLength
		_, err = io.CopyN(io.Discard, f.body, f.position)
	}
	return err
}

func (f *webFile) Read(into []byte) (int, error) {
	if f.body == nil && f.size >= 0 && f.position >= f.size {
		return 0, io.EOF
	}
	if f.body == nil {
		if err := f.resume(); err != nil {
			return 0, err
		}
	}
	n, err := f.body.Read(into)
	f.position += int64(n)
	return n, err
}

func (f *webFile) Seek(offset int64, whence int) (int64, error) {
	if whence == io.SeekEnd && f.size < 0 {
		return 0, errors.New("the server does not tell the file's size")
	}
	offset += [...]int64{io.SeekStart: 0, io.SeekCurrent: f.position, io.SeekEnd: f.size}[whence]
	if offset == f.position {
		return offset, nil
	}
	f.position = offset
	return offset, f.Close()
}

func (f *webFile) Close() error {
	body := f.body
	if f.body = nil; body == nil {
		return nil
	}
	return body.Close()
}
