package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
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
	// offset and lines count what has been taken.
	offset int64
	lines  int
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
	w.buffer, w.start = slices.Grow(append(w.buffer[:0], w.pending()...), max(kept, readBytes)), 0
	for wanted := kept + max(kept, readBytes); len(w.buffer) < wanted && !w.ended; {
		n, err := w.source.Read(w.buffer[len(w.buffer):wanted])
		if w.buffer, w.ended = w.buffer[:len(w.buffer)+n], errors.Is(err, io.EOF); err != nil && !w.ended {
			return false, err
		}
	}
	return len(w.buffer) > kept, nil
}

// take is valid until the next fill.
func (w *window) take(size int) ([]byte, error) {
	if size > MaxRecordBytes {
		return nil, errTooLong
	}
	text := w.pending()[:size]
	w.start, w.handed, w.offset = w.start+size, max(w.handed-size, 0), w.offset+int64(size)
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

// takeThrough takes the text up to and with the next end, or else the rest. After that it gives [io.EOF].
func (w *window) takeThrough(end string) ([]byte, error) {
	for {
		if at := bytes.Index(w.pending(), []byte(end)); at >= 0 {
			return w.take(at + len(end))
		}
		switch more, err := w.fill(); {
		case err != nil:
			return nil, err
		case !more && len(w.pending()) == 0:
			return nil, io.EOF
		case !more:
			return w.take(len(w.pending()))
		}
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
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}
