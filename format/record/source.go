package record

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/valyala/fastjson"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// row is one record: fields, an object, or neither if it is malformed. It lasts until the next is read.
type row struct {
	fields []string
	object *fastjson.Value
	// flaw says how the record is malformed, if it is.
	flaw string
	text []byte
}

// source gives the records of one file.
type source struct {
	job  *Job
	file File
	next func() (row, error)
	// names are those of the fields, for a format that has them. An empty field is NULL, unless isText says otherwise.
	names  []string
	isText func(field int) bool
	// whole, if set, says how much of some text that starts with a record is surely whole records, and fork
	// gives another source's way to read those.
	whole func([]byte) int
	fork  func(*source) func() (row, error)
	// declared is the type of the records, if the file states it.
	declared datatype.Type
	// line is that of the latest record, or in a format without lines its number.
	line int
	// text lies under the formats that are text.
	text    window
	parser  fastjson.Parser
	closers []io.Closer
}

var formats = map[string]func(*source, io.Reader) error{
	CSV: openCSV, JSON: openJSON, XML: openXML, Avro: openAvro, Text: openLines, Binary: openBinary,
}

// open starts on a file. It keeps the buffers of the one before.
func (s *source) open(job *Job, file File, open Opener) error {
	*s = source{job: job, file: file, parser: s.parser, text: window{buffer: s.text.buffer[:0]}}
	stored, err := open(file.Path)
	if err != nil {
		return s.unreadable("it is missing")
	}
	s.closers = append(s.closers, stored)
	var content io.Reader = stored
	if job.Whole {
		size, err := stored.Seek(0, io.SeekEnd)
		if _, rewindErr := stored.Seek(0, io.SeekStart); errors.Join(err, rewindErr) != nil || size != file.Size {
			return s.unreadable("it is still being written. Give a file its name only once it is whole")
		}
		content = io.LimitReader(stored, size)
	}
	if job.Format != Binary {
		if content, err = s.decompressed(content); err != nil {
			return s.explain(err)
		}
	}
	return s.explain(formats[job.Format](s, content))
}

// split hands the next records to another source, if their end can be told without parsing them.
func (s *source) split() (*source, error) {
	if s.next == nil || s.whole == nil {
		return nil, nil
	}
	text, err := s.text.piece(s.whole)
	if len(text.buffer) == 0 {
		return nil, s.explain(err)
	}
	piece := &source{job: s.job, file: s.file, names: s.names, text: text}
	piece.next = s.fork(piece)
	return piece, nil
}

func (s *source) close() {
	for _, closer := range s.closers {
		_ = closer.Close() // nothing was written
	}
	s.text.release()
	s.closers, s.next = nil, nil
}

const maxZstdWindow = 128 << 20

// Compression is the extension by which a file is compressed, if any. Tarn reads only some.
func Compression(name string) (extension string, readable bool) {
	switch extension = strings.ToLower(path.Ext(name)); extension {
	case ".gz", ".gzip", ".zst", ".zstd", ".bz2", ".deflate":
		return extension, true
	case ".lz4", ".snappy", ".xz", ".zip", ".7z", ".br", ".tar", ".tgz", ".rar", ".xlsx", ".xlsm", ".xlsb", ".ods":
		return extension, false
	}
	return "", true
}

func (s *source) decompressed(stored io.Reader) (io.Reader, error) {
	switch extension, _ := Compression(s.file.Name); extension {
	case ".gz", ".gzip":
		return gzip.NewReader(stored)
	case ".deflate":
		return zlib.NewReader(stored)
	case ".bz2":
		return bzip2.NewReader(stored), nil
	case ".zst", ".zstd":
		decoder, err := zstd.NewReader(stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err == nil {
			s.closers = append(s.closers, decoder.IOReadCloser())
		}
		return decoder, err
	}
	return stored, nil
}

// CheckEncoding refuses a name that no encoding has.
func CheckEncoding(name string) error {
	if _, err := htmlindex.Get(cmp.Or(name, "utf-8")); err != nil {
		return errs.BadValuef("There is no encoding %q.", name)
	}
	return nil
}

const utf8Mark = "\uFEFF"

var declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*encoding=["']([^"']+)`)

// decode sets the window over a file's text, as UTF-8. A byte-order mark wins over the option. What claims to be
// UTF-8 passes unchanged, to be checked with its record.
func (s *source) decode(content io.Reader) error {
	const headBytes = 128
	buffered := bufio.NewReaderSize(content, headBytes)
	head, err := buffered.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	name := s.job.Encoding
	if declared := declaredEncoding.FindSubmatch(head); declared != nil && name == "" && !bytes.EqualFold(declared[1], []byte("utf-16")) {
		name = string(declared[1])
	}
	s.text.source = buffered
	switch encoding, err := htmlindex.Get(cmp.Or(name, "utf-8")); {
	case err != nil:
		return CheckEncoding(name)
	case bytes.HasPrefix(head, []byte(utf8Mark)):
		_, _ = buffered.Discard(len(utf8Mark)) // it has just been buffered
	case encoding != unicode.UTF8 || bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")):
		s.text.source = transform.NewReader(buffered, unicode.BOMOverride(encoding.NewDecoder()))
	}
	if _, err := s.text.fill(); err != nil {
		return err
	}
	if s.line = 1; bytes.IndexByte(s.text.pending()[:min(len(s.text.pending()), 4)], 0) >= 0 { // UTF-16 without a mark, or no text at all
		return errEncoding
	}
	return nil
}

var errEncoding = errors.New("the text is not UTF-8")

// complaint is a fault in a file's content, as opposed to one in reading its bytes.
type complaint struct{ text, advice string }

func (c complaint) Error() string { return c.text }

func complainf(advice, format string, args ...any) error {
	return complaint{fmt.Sprintf(format, args...), advice}
}

// explain gives an error its class, and says where it happened.
func (s *source) explain(err error) error {
	known, isComplaint := errors.AsType[complaint](err)
	switch {
	case err == nil || !errs.Is(err, errs.Internal):
		return err
	case errors.Is(err, errEncoding):
		known = complaint{err.Error(), s.job.Advice.Encoding}
	case errors.Is(err, errTooLong):
		s.line, known = s.text.lines+1, complaint{err.Error(), "Is a quote left open?"}
	case !isComplaint:
		return s.unreadable("it is cut short or corrupt, or not compressed as its name says")
	}
	place := "Line"
	if s.job.Format == Avro || s.job.Format == Binary {
		place = "Record"
	}
	switch place = fmt.Sprint(place, " ", s.line); {
	case s.job.Private:
		return errs.Invalidf(Malformed, "A record of a file is malformed or does not fit its columns. It is shown to those who read "+
			"the table without a view, row filter or mask.")
	case s.file.Name != "":
		place += " of " + s.file.Name
	}
	return errs.Invalidf(Malformed, "%s", strings.TrimSpace(place+": "+known.text+". "+known.advice))
}

func (s *source) unreadable(reason string) error {
	return errs.Invalidf("FAILED_READ_FILE", "The file %s cannot be read: %s.", s.file.Name, reason)
}
