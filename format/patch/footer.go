package patch

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	parquet "github.com/parquet-go/parquet-go/format"
)

const magic = "PAR1"

var compact = &thrift.CompactProtocol{}

// footer has only the parts of Parquet's FileMetaData that stay true in a patched file. The library's own would
// also turn an unknown count of NULLs into zero.
type footer struct {
	Version   int32                               `thrift:"1,required"`
	Schema    thrift.Slice[parquet.SchemaElement] `thrift:"2,required"`
	Rows      int64                               `thrift:"3,required"`
	Groups    thrift.Slice[rowGroup]              `thrift:"4,required"`
	Notes     thrift.Slice[note]                  `thrift:"5,optional"`
	CreatedBy string                              `thrift:"6,optional"`
	Orders    thrift.Slice[parquet.ColumnOrder]   `thrift:"7,optional"`
}

// note is an entry of the key-value metadata. To Spark, an empty value is not a missing one.
type note struct {
	Key   string              `thrift:"1,required"`
	Value thrift.Null[string] `thrift:"2,optional"`
}

// lastingNotes start the keys that tell of the writer, the schema or the calendar. Any other may tell of rows: pandas
// counts them, GeoParquet bounds them, and Arrow's schema has a copy of both.
var lastingNotes = []string{"org.apache.spark.", "com.databricks.spark.", "writer.", "iceberg.schema", "parquet.avro.schema"}

func (n note) mayGoStale() bool {
	return !slices.ContainsFunc(lastingNotes, func(start string) bool { return strings.HasPrefix(n.Key, start) })
}

type rowGroup struct {
	Chunks           thrift.Slice[columnChunk] `thrift:"1,required"`
	UncompressedSize int64                     `thrift:"2,required"`
	Rows             int64                     `thrift:"3,required"`
	Offset           int64                     `thrift:"5,optional"`
	Size             int64                     `thrift:"6,optional"`
}

type columnChunk struct {
	OtherFile string `thrift:"1,optional"`
	Unused    int64  `thrift:"2,required"`
	Meta      chunk  `thrift:"3,required"`
}

type chunk struct {
	Type             parquet.Type                   `thrift:"1,required"`
	Encodings        thrift.Slice[parquet.Encoding] `thrift:"2,required"`
	Path             thrift.Slice[string]           `thrift:"3,required"`
	Codec            parquet.CompressionCodec       `thrift:"4,required"`
	Count            int64                          `thrift:"5,required"`
	UncompressedSize int64                          `thrift:"6,required"`
	Size             int64                          `thrift:"7,required"`
	DataOffset       int64                          `thrift:"9,required"`
	DictionaryOffset int64                          `thrift:"11,optional"`
	Statistics       statistics                     `thrift:"12,optional"`
	FilterOffset     int64                          `thrift:"14,optional"`
	FilterSize       int32                          `thrift:"15,optional"`
}

type statistics struct {
	Nulls    thrift.Null[int64]  `thrift:"3,optional"`
	Max      thrift.Null[string] `thrift:"5,optional"`
	Min      thrift.Null[string] `thrift:"6,optional"`
	MaxExact thrift.Null[bool]   `thrift:"7,optional"`
	MinExact thrift.Null[bool]   `thrift:"8,optional"`
}

// start is where the first page is. Some writers give no offset for a dictionary, and some none for the data after it.
func (c chunk) start() int64 {
	if c.DictionaryOffset > 0 && (c.DictionaryOffset < c.DataOffset || c.DataOffset == 0) {
		return c.DictionaryOffset
	}
	return c.DataOffset
}

// source is an open Parquet file.
type source struct {
	*os.File
	footer
	// described is the same footer as arrow-go reads it, which knows what its schema means.
	described *metadata.FileMetaData
}

func open(path string, room int64) (_ *source, err error) {
	s := &source{}
	if s.File, err = os.Open(path); err != nil {
		return nil, err
	}
	if err := s.readFooter(room); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *source) readFooter(room int64) error {
	info, err := s.Stat()
	if err != nil {
		return err
	}
	tail, err := s.read(nil, info.Size()-8, 8)
	if err != nil {
		return err
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	if string(tail[4:]) != magic || size > min(info.Size(), room) {
		return errors.New("the footer is encrypted, missing or too large")
	}
	encoded, err := s.read(nil, info.Size()-8-size, size)
	if err != nil {
		return err
	}
	if s.described, err = metadata.NewFileMetaData(encoded, nil); err != nil {
		return err
	}
	if err := thrift.Unmarshal(compact, encoded, &s.footer); err != nil {
		return err
	}
	s.Notes = slices.DeleteFunc(s.Notes, note.mayGoStale)
	s.unifyOrders()
	return nil
}

// unifyOrders forgets the bounds that are in any order but their type's.
func (s *source) unifyOrders() {
	orders := slices.Repeat([]parquet.ColumnOrder{{Value: &parquet.TypeDefinedOrder{}}}, s.described.NumColumns())
	for _, group := range s.Groups {
		for i := range group.Chunks {
			usual := false
			if i < len(s.Orders) {
				_, usual = s.Orders[i].Value.(*parquet.TypeDefinedOrder)
			}
			if known := &group.Chunks[i].Meta.Statistics; !usual {
				*known = statistics{Nulls: known.Nulls}
			}
		}
	}
	s.Orders = orders
}

func (s *source) read(into []byte, offset, size int64) ([]byte, error) {
	into = slices.Grow(into[:0], int(size))[:size]
	_, err := s.ReadAt(into, offset)
	return into, err
}

func (f *footer) encode() ([]byte, error) {
	encoded, err := thrift.Marshal(compact, f)
	return append(binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded))), magic...), err
}
