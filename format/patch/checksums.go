package patch

import (
	"bufio"
	"errors"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

var errChecksum = errors.New("a page does not match its checksum")

// verify checks the pages of each chunk that has checksums. Of any other, it reads only the first header.
func (s *source) verify() error {
	pages, buffer := bufio.NewReader(nil), make([]byte, bufferSize)
	for _, group := range s.Groups {
		for _, c := range group.Chunks {
			pages.Reset(io.NewSectionReader(s, c.Meta.start(), c.Meta.Size))
			if err := verifyChunk(pages, buffer); err != nil {
				return err
			}
		}
	}
	return nil
}

func verifyChunk(pages *bufio.Reader, buffer []byte) error {
	for {
		if _, err := pages.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		var header pageHeader
		if err := thrift.NewDecoder(compact.NewReader(pages)).Decode(&header); err != nil || !header.Checksum.Valid {
			return err
		}
		sum := crc32.NewIEEE()
		if _, err := io.CopyBuffer(sum, io.LimitReader(pages, int64(header.Size)), buffer); err != nil {
			return err
		}
		if int32(sum.Sum32()) != header.Checksum.V {
			return errChecksum
		}
	}
}
