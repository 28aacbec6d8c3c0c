package record

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
)

const readBytes = 256 << 10

var errTooLong = fmt.Errorf("a record may be at most %d MiB long", MaxRecordBytes>>20)

// window holds the text of the record that is being read, and bounds its size.
type window struct {
	source io.Reader
	ended  bool
	// The text from start on has not been taken. A parser has been handed some of it.
	buffer        []byte
	start, handed int
	// lineEnd is how far [byLine] hands it on.
	lineEnd int
	// offset and lines count what has been taken.
	offset int64
	lines  int
	// lent is set if the buffer is to go back to spareBuffers.
	lent bool
}

// pending is valid until the next fill.
func (w *window) pending() []byte { return w.buffer[w.start:] }

// fill adds at least as much as is pending, so that searching that again each time stays linear.
func (w *window) fill() (more bool, _ error) {
	kept := len(w.pending())
	if w.ended {
		return false, nil
	} else if kept > MaxRecordBytes+readBytes {
		return false, errTooLong
	}
	err := w.fillTo(kept + max(kept, readBytes))
	return err == nil && len(w.buffer) > kept, err
}

// fillTo reads until that much is pending, which is more than now, or the text ends.
func (w *window) fillTo(wanted int) error {
	w.buffer, w.start = slices.Grow(append(w.buffer[:0], w.pending()...), wanted-len(w.pending())), 0
	for len(w.buffer) < wanted && !w.ended {
		n, err := w.source.Read(w.buffer[len(w.buffer):wanted])
		if w.buffer, w.ended = w.buffer[:len(w.buffer)+n], errors.Is(err, io.EOF); err != nil && !w.ended {
			return err
		}
	}
	return nil
}

// take is valid until the next fill.
func (w *window) take(size int) ([]byte, error) {
	if size > MaxRecordBytes {
		return nil, errTooLong
	}
	text := w.pending()[:size]
	w.start, w.handed, w.offset = w.start+size, max(w.handed-size, 0), w.offset+int64(size)
	w.lineEnd = 0
	w.lines += bytes.Count(text, []byte("\n"))
	return text, nil
}

// Read hands a parser the text that follows what it has had.
func (w *window) Read(into []byte) (int, error) {
	if w.handed == len(w.pending()) {
		if more, err := w.fill(); err != nil {
			return 0, err
		} else if !more {
			return 0, io.EOF
		}
	}
	n := copy(into, w.pending()[w.handed:])
	w.handed += n
	return n, nil
}

// through is the size of the pending text up to and with the first end after from, or else of all. It is 0 at the end.
func (w *window) through(from int, end string) (int, error) {
	for {
		if at := strings.Index(borrowed(w.pending()[from:]), end); at >= 0 {
			return from + at + len(end), nil
		}
		if more, err := w.fill(); !more {
			return len(w.pending()), err
		}
	}
}

// takeThrough takes the text up to and with the next end, or else the rest. After that it gives [io.EOF].
func (w *window) takeThrough(end string) ([]byte, error) {
	size, err := w.through(0, end)
	if err != nil || size == 0 {
		return nil, cmp.Or(err, io.EOF)
	}
	return w.take(size)
}

// byLine hands a parser one line at a time, so that it never reads past its record.
type byLine struct{ *window }

func (w byLine) Read(into []byte) (int, error) {
	if w.handed >= w.lineEnd {
		var err error
		if w.lineEnd, err = w.through(w.handed, "\n"); err != nil {
			return 0, err
		}
	}
	if w.handed == w.lineEnd {
		return 0, io.EOF
	}
	return w.window.Read(into[:min(len(into), w.lineEnd-w.handed)])
}

// pieceBytes is how much of a file is handed to a thread that has nothing else to read.
const pieceBytes = 2 << 20

// spareBuffers are those of pieces that have been read.
var spareBuffers = sync.Pool{New: func() any { return new([]byte) }}

// piece takes some whole records into a window of their own. Whole says how much of a text those are. The piece gets
// the buffer, so that only the text after it is copied.
func (w *window) piece(whole func([]byte) int) (window, error) {
	if len(w.pending()) < pieceBytes {
		if err := w.fillTo(pieceBytes); err != nil || len(w.pending()) < pieceBytes {
			return window{}, err
		}
	}
	size := whole(w.pending()[:pieceBytes])
	if size == 0 {
		return window{}, nil
	}
	piece := window{buffer: w.buffer[:w.start+size], start: w.start, lines: w.lines, ended: true, lent: true}
	_, err := w.take(size)
	w.buffer, w.start = append((*spareBuffers.Get().(*[]byte))[:0], w.pending()...), 0
	return piece, err
}

// release ends the use of a piece.
func (w *window) release() {
	if w.lent {
		spareBuffers.Put(new(w.buffer))
		*w = window{ended: true}
	}
}

// allowOldMacLines turns carriage returns into line feeds, if the text starts with only those.
func (w *window) allowOldMacLines() {
	if head := w.pending(); bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 {
		w.source = oldMacLines{w.source}
		copy(head, bytes.ReplaceAll(head, []byte("\r"), []byte("\n")))
	}
}

type oldMacLines struct{ io.Reader }

func (r oldMacLines) Read(into []byte) (int, error) {
	n, err := r.Reader.Read(into)
	copy(into, bytes.ReplaceAll(into[:n], []byte("\r"), []byte("\n")))
	return n, err
}

func withoutLineEnd(line []byte) []byte {
	for _, end := range []byte{'\n', '\r'} {
		if last := len(line) - 1; last >= 0 && line[last] == end {
			line = line[:last]
		}
	}
	return line
}
