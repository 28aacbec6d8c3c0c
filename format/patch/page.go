package patch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	parquet "github.com/parquet-go/parquet-go/format"
)

const indexWidth = 4

var errCorrupt = errors.New("a page does not hold what its header or the footer says")

type pageHeader struct {
	Type             parquet.PageType              `thrift:"1,required"`
	UncompressedSize int32                         `thrift:"2,required"`
	Size             int32                         `thrift:"3,required"`
	Checksum         thrift.Null[int32]            `thrift:"4,optional"`
	Data             thrift.Null[dataHeader]       `thrift:"5,optional"`
	Dictionary       thrift.Null[dictionaryHeader] `thrift:"7,optional"`
}

type dataHeader struct {
	Count              int32            `thrift:"1,required"`
	Encoding           parquet.Encoding `thrift:"2,required"`
	DefinitionEncoding parquet.Encoding `thrift:"3,required"`
	RepetitionEncoding parquet.Encoding `thrift:"4,required"`
}

type dictionaryHeader struct {
	Count    int32            `thrift:"1,required"`
	Encoding parquet.Encoding `thrift:"2,required"`
}

// page is one as it is stored.
type page struct {
	pageHeader
	// stored is the header and then the body.
	stored []byte
}

func (p page) uncompressedSize() int64 {
	return int64(len(p.stored)) + int64(p.UncompressedSize-p.Size)
}

// indexed reports whether the page's values are indices into its chunk's dictionary.
func (p page) indexed() bool {
	return p.Data.V.Encoding == parquet.RLEDictionary || p.Data.V.Encoding == parquet.PlainDictionary //nolint:staticcheck // old files have it
}

func splitPages(chunk []byte) (pages []page, _ error) {
	for len(chunk) > 0 {
		var p page
		reader := compact.NewReaderFromBytes(chunk)
		if err := thrift.NewDecoder(reader).Decode(&p.pageHeader); err != nil {
			return nil, err
		}
		size := reader.BytesRead() + int(p.Size)
		if p.Size < 0 || size > len(chunk) {
			return nil, errCorrupt
		}
		p.stored, chunk = chunk[:size:size], chunk[size:]
		pages = append(pages, p)
	}
	return pages, nil
}

// values follow each other in Parquet's PLAIN encoding, except that a boolean takes a byte.
type values struct {
	data  []byte
	width int
}

// take removes the first values, and returns them.
func (v *values) take(count int) (taken []byte) {
	size := count * v.width
	for data := v.data; v.width == 0 && count > 0; count-- {
		size += 4 + int(binary.LittleEndian.Uint32(data[size:]))
	}
	taken, v.data = v.data[:size], v.data[size:]
	return taken
}

// rows is a decoded page: a level for each row, and a value or an index for each that is not NULL.
type rows struct {
	levels []byte
	values
}

// coder decodes and encodes the pages of one chunk. What it returns lasts until its next call.
type coder struct {
	leaf
	codec parquet.CompressionCodec
	room  int64

	levels, body, encoded, packed, compressed []byte
	indices                                   []int32
}

func (c *coder) present(levels []byte) int { return bytes.Count(levels, []byte{c.defined}) }

func (c *coder) levelEncoding() *rle.Encoding { return &rle.Encoding{BitWidth: bits.Len8(c.defined)} }

func (c *coder) decompress(into []byte, p page) ([]byte, error) {
	if int64(p.UncompressedSize) > c.room {
		return nil, errTooLarge
	}
	codec, err := compress.GetCodec(compress.Compression(c.codec))
	if err != nil {
		return nil, err
	}
	into = codec.Decode(slices.Grow(into[:0], int(p.UncompressedSize))[:p.UncompressedSize], p.stored[len(p.stored)-int(p.Size):])
	if len(into) != int(p.UncompressedSize) {
		return nil, errCorrupt
	}
	return into, nil
}

func (c *coder) decode(p page) (r rows, err error) {
	header, isData := p.Data.Get()
	if !isData || c.repeated || c.defined > 0 && header.DefinitionEncoding != parquet.RLE || !p.indexed() && header.Encoding != parquet.Plain {
		return r, fmt.Errorf("a page is repeated, or has the type %s and the encoding %s", p.Type, header.Encoding)
	}
	if int64(header.Count)*indexWidth > c.room {
		return r, errTooLarge
	}
	if c.body, err = c.decompress(c.body, p); err != nil {
		return r, err
	}
	body := values{data: c.body}
	if c.defined == 0 {
		c.levels = append(c.levels[:0], make([]byte, header.Count)...)
	} else if c.levels, err = c.levelEncoding().DecodeLevels(c.levels, body.take(1)[4:]); err != nil {
		return r, err
	}
	if len(c.levels) < int(header.Count) {
		return r, errCorrupt
	}
	r = rows{c.levels[:header.Count], values{body.data, c.width}}
	switch count := c.present(r.levels); {
	case p.indexed():
		clear(c.indices) // the library writes nothing for indices of no bits
		if c.indices, err = new(rle.DictionaryEncoding).DecodeInt32(c.indices, body.data); err != nil || len(c.indices) < count {
			return r, errors.Join(errCorrupt, err)
		}
		r.values = values{arrow.GetBytes(c.indices[:count]), indexWidth}
	case c.physical == parquet.Boolean:
		c.packed = append(c.packed[:0], make([]byte, count)...)
		for i := range count {
			c.packed[i] = body.data[i/8] >> (i % 8) & 1
		}
		r.data = c.packed
	}
	return r, nil
}

// encode appends to out a page like the given one, with other rows.
func (c *coder) encode(out *[]byte, like page, r rows) (_ page, err error) {
	c.encoded = c.encoded[:0]
	if c.defined > 0 {
		if c.packed, err = c.levelEncoding().EncodeLevels(c.packed, r.levels); err != nil {
			return page{}, err
		}
		c.encoded = append(binary.LittleEndian.AppendUint32(c.encoded, uint32(len(c.packed))), c.packed...)
	}
	switch {
	case like.indexed():
		if c.packed, err = new(rle.DictionaryEncoding).EncodeInt32(c.packed, arrow.GetData[int32](r.data)); err != nil {
			return page{}, err
		}
		r.data = c.packed
	case c.physical == parquet.Boolean:
		c.packed = append(c.packed[:0], make([]byte, (len(r.data)+7)/8)...)
		for i, value := range r.data {
			bitutil.SetBitTo(c.packed, i, value != 0)
		}
		r.data = c.packed
	}
	like.Data.V.Count, c.encoded = int32(len(r.levels)), append(c.encoded, r.data...)
	return c.compress(out, like.pageHeader, c.encoded)
}

func (c *coder) compress(out *[]byte, header pageHeader, body []byte) (page, error) {
	if int64(len(body)) > min(c.room, 1<<30) {
		return page{}, errTooLarge
	}
	codec, err := compress.GetCodec(compress.Compression(c.codec))
	if err != nil {
		return page{}, err
	}
	c.compressed = slices.Grow(c.compressed[:0], int(codec.CompressBound(int64(len(body)))))
	if c.codec == parquet.Snappy { // arrow-go takes the slower of two encoders
		c.compressed = s2.EncodeSnappy(c.compressed[:cap(c.compressed)], body)
	} else {
		c.compressed = codec.Encode(c.compressed, body)
	}
	header.UncompressedSize, header.Size = int32(len(body)), int32(len(c.compressed))
	if header.Checksum.Valid {
		header.Checksum.V = int32(crc32.ChecksumIEEE(c.compressed))
	}
	encoded, err := thrift.Marshal(compact, &header)
	start := len(*out)
	*out = append(append(*out, encoded...), c.compressed...)
	return page{header, (*out)[start:]}, err
}
