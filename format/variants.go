package format

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/schema"

	"tarn/internal/errs"
	"tarn/storage"
	"tarn/storage/parquetfile"
)

// parquetTail is the length of what follows a footer: its own length, and the magic bytes.
const parquetTail = 8

// UnmarkedVariants is a store whose Parquet files do not say which of their groups are variants. DuckDB decodes a
// group that does by itself, and then cannot tell the JSON value null from SQL's NULL.
type UnmarkedVariants struct{ storage.Store }

// Open gives a file of the same length, with another footer.
func (s UnmarkedVariants) Open(ctx context.Context, at storage.Location) (io.ReadSeekCloser, error) {
	content, err := s.Store.Open(ctx, at)
	if err != nil {
		return nil, err
	}
	patched := &patchedFile{ReadSeekCloser: content}
	if err := errs.Guard(func() error { return patched.unmark(ctx, at) }); err != nil {
		return nil, errors.Join(Unreadable(at, err, "it is corrupt or not Parquet"), content.Close())
	}
	return patched, nil
}

// patchedFile has footer in the place of its own bytes from start on.
type patchedFile struct {
	io.ReadSeekCloser
	footer []byte
	start  int64
}

func (f *patchedFile) unmark(ctx context.Context, at storage.Location) error {
	reader, err := parquetfile.NewReader(f.ReadSeekCloser)
	if err != nil {
		return err
	}
	described := reader.MetaData()
	if err := checkShreddedKeys(at, described.Schema.Root()); err != nil {
		return err
	}
	for _, element := range described.FileMetaData.Schema {
		if element.LogicalType != nil && element.LogicalType.IsSetVARIANT() {
			element.LogicalType = nil
		}
	}
	described.FileMetaData.KeyValueMetadata = nil // room, in case this encoder is less terse than the writer's
	if f.footer, err = described.Serialize(ctx); err != nil {
		return err
	}
	var length uint32
	end, err := f.Seek(-parquetTail, io.SeekEnd)
	if err = errors.Join(err, binary.Read(f.ReadSeekCloser, binary.LittleEndian, &length)); err != nil {
		return err
	}
	f.start, f.footer = end-int64(length), append(f.footer, bytes.Repeat([]byte{0}, int(length)-len(f.footer))...)
	_, err = f.Seek(0, io.SeekStart)
	return err
}

func (f *patchedFile) Read(into []byte) (int, error) {
	position, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	n, err := f.ReadSeekCloser.Read(into)
	if offset := position - f.start; offset+int64(n) > 0 && offset < int64(len(f.footer)) {
		copy(into[max(-offset, 0):n], f.footer[max(offset, 0):])
	}
	return n, err
}

// checkShreddedKeys refuses keys that DuckDB would rename.
func checkShreddedKeys(at storage.Location, group *schema.GroupNode) error {
	seen := map[string]bool{}
	for i := range group.NumFields() {
		name := strings.ToLower(group.Field(i).Name())
		if seen[name] && group.Name() == "typed_value" {
			return errs.Invalidf("FAILED_READ_FILE", "The file %s shreds a VARIANT by keys that differ only in case, which is not supported.", at)
		}
		seen[name] = true
		if inner, ok := group.Field(i).(*schema.GroupNode); ok {
			if err := checkShreddedKeys(at, inner); err != nil {
				return err
			}
		}
	}
	return nil
}
