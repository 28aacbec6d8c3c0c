package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"tarn/storage"
)

const (
	pageSize = 1000
	// An upload holds a few parts in memory, whatever its length.
	partBytes        = 8 << 20
	partsInFlight    = 4
	removalsInFlight = 16
	// uploadKey is a name that every cloud allows in an object's metadata.
	uploadKey = "tarnupload"
)

func keyOf(at storage.Location) string { return strings.TrimPrefix(at.Path(), "/") }

// prefixOf ends in a slash, so that it matches no sibling. It is empty for a whole bucket.
func prefixOf(dir storage.Location) string { return strings.TrimPrefix(dir.Path()+"/", "/") }

func (o object) isFolder() bool { return strings.HasSuffix(o.key, "/") }

func (o object) entry(at storage.Location) storage.Entry {
	return storage.Entry{Location: at, IsDir: o.isFolder(), Size: o.size, Modified: o.modified}
}

// Stat implements [storage.Store].
func (c *Client) Stat(ctx context.Context, at storage.Location) (storage.Entry, error) {
	if err := c.admit(at, false); err != nil {
		return storage.Entry{}, err
	}
	exists := at.Path() == ""
	var missing error
	if !exists {
		found, err := c.driver.head(ctx, at.Host(), keyOf(at))
		if missing = c.explain(err, reading, at); !errors.Is(missing, fs.ErrNotExist) {
			return found.entry(at), missing
		}
	}
	err := c.driver.list(ctx, at.Host(), prefixOf(at), "", true, 1, func(object) bool {
		exists = true
		return false
	})
	if err == nil && !exists {
		return storage.Entry{}, missing
	}
	return storage.Entry{Location: at, IsDir: true}, c.explain(err, listing, at)
}

// List implements [storage.Store].
func (c *Client) List(ctx context.Context, dir storage.Location) ([]storage.Entry, error) {
	return c.ListAfter(ctx, dir, "")
}

// ListAfter implements [storage.Store]. It leaves out keys that no location can name, such as "a//b" and "..".
func (c *Client) ListAfter(ctx context.Context, dir storage.Location, after string) (entries []storage.Entry, _ error) {
	if err := c.admit(dir, false); err != nil {
		return nil, err
	}
	var start string
	if after != "" {
		start = prefixOf(dir) + after
	}
	err := c.driver.list(ctx, dir.Host(), prefixOf(dir), start, false, pageSize, func(found object) bool {
		name, inside := strings.CutPrefix(found.key, prefixOf(dir))
		if child, err := dir.Join(name); inside && err == nil && child != dir && child.Name() > after {
			entries = append(entries, found.entry(child))
		}
		return true
	})
	if err != nil {
		return nil, c.explain(err, listing, dir)
	}
	slices.SortStableFunc(entries, func(a, b storage.Entry) int { return strings.Compare(a.Location.Name(), b.Location.Name()) })
	return slices.CompactFunc(entries, func(a, b storage.Entry) bool { return a.Location == b.Location && a.IsDir == b.IsDir }), nil
}

// MakeDir implements [storage.Store], with an empty object that marks the folder.
func (c *Client) MakeDir(ctx context.Context, dir storage.Location) error {
	if err := c.admit(dir, true); err != nil || dir.Path() == "" {
		return err
	}
	err := c.explain(c.driver.put(ctx, dir.Host(), prefixOf(dir), strings.NewReader(""), rand.Text()), writing, dir)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Put implements [storage.Store].
func (c *Client) Put(ctx context.Context, file storage.Location, content io.Reader, mode storage.PutMode) error {
	if err := c.admit(file, true); err != nil {
		return err
	}
	source, upload := &source{content: content}, ""
	if mode == storage.IfAbsent {
		upload = rand.Text()
	}
	err := c.driver.put(ctx, file.Host(), keyOf(file), source, upload)
	if err != nil && source.failure != nil {
		return source.failure
	}
	if err = c.explain(err, writing, file); errors.Is(err, fs.ErrExist) {
		// When a reply is lost, the SDK sends the request again, and that loses to the first.
		if found, headErr := c.driver.head(ctx, file.Host(), keyOf(file)); headErr == nil && found.upload == upload && upload != "" {
			return nil
		}
	}
	return err
}

// source hides why its content failed. An SDK that saw [io.ErrUnexpectedEOF] would take it for a short
// last part, and store a truncated file.
type source struct {
	content io.Reader
	failure error
}

func (s *source) Read(buffer []byte) (n int, err error) {
	if s.failure == nil {
		if n, err = s.content.Read(buffer); err == nil || err == io.EOF {
			return n, err
		}
		s.failure = err
	}
	return 0, errors.New("the upload's content failed")
}

// Adopt implements [storage.Store].
func (c *Client) Adopt(ctx context.Context, localPath string, file storage.Location) error {
	content, err := os.Open(localPath)
	if err != nil {
		return err
	}
	defer content.Close()
	if err := c.Put(ctx, file, content, storage.Overwrite); err != nil {
		return err
	}
	return os.Remove(localPath)
}

// DeleteFile implements [storage.Store].
func (c *Client) DeleteFile(ctx context.Context, file storage.Location) error {
	if err := c.admit(file, true); err != nil || file.Path() == "" {
		return err
	}
	return c.remove(ctx, file, keyOf(file))
}

// remove deletes one key in a location's bucket, if it is there.
func (c *Client) remove(ctx context.Context, at storage.Location, key string) error {
	if err := c.explain(c.driver.remove(ctx, at.Host(), key), deleting, at); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Delete implements [storage.Store].
func (c *Client) Delete(ctx context.Context, at storage.Location) error {
	if err := c.admit(at, true); err != nil {
		return err
	}
	// Where folders are real, each must go too, once it is empty.
	last := map[string]bool{}
	if at.Path() != "" {
		last[keyOf(at)] = true
	}
	files, running := errgroup.WithContext(ctx)
	files.SetLimit(removalsInFlight)
	listErr := c.driver.list(ctx, at.Host(), prefixOf(at), "", true, pageSize, func(found object) bool {
		for end := max(len(prefixOf(at)), 1); end <= len(found.key); end++ {
			if found.key[end-1] == '/' {
				last[found.key[:end]] = true
			}
		}
		if !found.isFolder() {
			files.Go(func() error { return c.remove(running, at, found.key) })
		}
		return running.Err() == nil
	})
	if err := errors.Join(files.Wait(), c.explain(listErr, listing, at)); err != nil {
		return err
	}
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(last))) {
		if err := c.remove(ctx, at, key); err != nil {
			return err
		}
	}
	return nil
}
