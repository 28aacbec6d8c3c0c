// Package result encodes a statement's rows into chunks, as the Statement Execution API delivers them.
package result

import (
	"bytes"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/dustin/go-humanize"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// Limits on a result, in encoded bytes.
const (
	MaxInline  = 25 << 20
	MaxBytes   = 8 << 30
	chunkBytes = 8 << 20
)

// ErrFull stops a query that has given as much as was asked for.
var ErrFull = errors.New("the result has reached its limit")

// Format is how a chunk is encoded.
type Format string

// The formats, by their names in the API.
const (
	JSON  Format = "JSON_ARRAY"
	Arrow Format = "ARROW_STREAM"
	CSV   Format = "CSV"
)

// Disposition is how the chunks reach a client. The zero value means [Links].
type Disposition string

// The dispositions, by their names in the API.
const (
	// Inline makes a single chunk.
	Inline Disposition = "INLINE"
	Links  Disposition = "EXTERNAL_LINKS"
	// InlineIfSmall is Links, but for a result that is too small to be worth another request.
	InlineIfSmall Disposition = "INLINE_OR_EXTERNAL_LINKS"
)

// Options says how to encode a result.
type Options struct {
	Format      Format
	Disposition Disposition
	// RowLimit and ByteLimit truncate the result, unless they are zero.
	RowLimit, ByteLimit int64
}

// Chunk is consecutive rows.
type Chunk struct{ Offset, Rows, Bytes int64 }

// Manifest describes a result.
type Manifest struct {
	Options
	Columns     []datatype.Field
	Chunks      []Chunk
	Rows, Bytes int64
	Truncated   bool
}

// Writer is the engine's sink. It holds one chunk at a time. Read its manifest once [Writer.Finish] has returned.
type Writer struct {
	Manifest
	// Keep takes over each chunk's content. A statement that starts over gives an index again.
	Keep func(index int, content []byte) error

	open     bytes.Buffer
	openRows int64
	stream   *ipc.Writer
}

// Begin implements the engine's sink.
func (w *Writer) Begin(columns []datatype.Field) error {
	*w = Writer{Manifest: Manifest{Options: w.Options, Columns: columns}, Keep: w.Keep}
	return nil
}

// Write implements the engine's sink.
func (w *Writer) Write(batch arrow.RecordBatch) (err error) {
	rows := batch.NumRows()
	if w.RowLimit > 0 && w.Rows+rows > w.RowLimit {
		rows, w.Truncated = w.RowLimit-w.Rows, true
	}
	if w.Format == Arrow {
		err = w.writeArrow(batch, rows)
	} else {
		err = w.writeText(batch, int(rows))
	}
	if err == nil && w.Truncated {
		return ErrFull
	}
	return err
}

func (w *Writer) size() int64 { return w.Bytes + int64(w.open.Len()) }

// wrote counts rows into the open chunk, and closes that if it is full.
func (w *Writer) wrote(rows int64) error {
	w.Rows, w.openRows = w.Rows+rows, w.openRows+rows
	switch {
	case w.Disposition == Inline && w.size() > MaxInline:
		return errs.Limitf("An inline result may be at most %s. Use the disposition EXTERNAL_LINKS, or a LIMIT.", humanize.IBytes(MaxInline))
	case w.size() > MaxBytes:
		return errs.Limitf("A result may be at most %s. Write larger ones to a table.", humanize.IBytes(MaxBytes))
	case w.Disposition != Inline && w.open.Len() >= chunkBytes:
		err := w.Finish()
		w.open.Grow(chunkBytes + chunkBytes/8) // the next is likely to fill too
		return err
	}
	return nil
}

func (w *Writer) writeText(batch arrow.RecordBatch, rows int) error {
	appendRow := w.appendJSONRow
	if w.Format == CSV {
		appendRow = w.appendCSVRow
	}
	for row := range rows {
		encoded := appendRow(w.open.AvailableBuffer(), batch, row)
		if w.ByteLimit > 0 && w.size()+int64(len(encoded)) >= w.ByteLimit { // JSON needs one more byte to close
			w.Truncated = true
			return nil
		}
		w.open.Write(encoded)
		if err := w.wrote(1); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) appendJSONRow(out []byte, batch arrow.RecordBatch, row int) []byte {
	separator := byte(',')
	if w.openRows == 0 {
		separator = '['
	}
	return appendList(append(out, separator), "[]", 0, len(w.Columns), func(out []byte, column int) []byte {
		return appendCell(out, batch.Column(column), w.Columns[column].Type, row)
	})
}

func (w *Writer) writeArrow(batch arrow.RecordBatch, rows int64) error {
	if w.ByteLimit > 0 { // which is kept as if the batch's rows were of one size
		size := SizeOf(batch)
		if fitting := min(max(0, w.ByteLimit-w.size()), size) * batch.NumRows() / size; fitting < rows {
			rows, w.Truncated = fitting, true
		}
	}
	if rows == 0 {
		return nil
	}
	batch = batch.NewSlice(0, rows)
	defer batch.Release()
	fields := batch.Schema().Fields()
	for i := range fields {
		fields[i].Name = w.Columns[i].Name
	}
	named := array.NewRecordBatch(arrow.NewSchema(fields, nil), batch.Columns(), rows)
	defer named.Release()
	if w.stream == nil {
		w.stream = ipc.NewWriter(&w.open, ipc.WithSchema(named.Schema()))
	}
	if err := w.stream.Write(named); err != nil {
		return err
	}
	return w.wrote(rows)
}

// Finish closes the open chunk, if it has any rows.
func (w *Writer) Finish() error {
	switch {
	case w.openRows == 0:
		return nil
	case w.Format == Arrow:
		if err := w.stream.Close(); err != nil {
			return err
		}
	case w.Format != CSV:
		w.open.WriteByte(']')
	}
	content := w.open.Bytes()
	w.Chunks, w.Bytes = append(w.Chunks, Chunk{w.Rows - w.openRows, w.openRows, int64(len(content))}), w.size()
	w.open, w.openRows, w.stream = bytes.Buffer{}, 0, nil
	return w.Keep(len(w.Chunks)-1, content)
}
