package record

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/valyala/fastjson"

	"tarn/dialect/scalar"
)

// jsonFile holds objects, one after another or in arrays.
type jsonFile struct {
	*source
	inArray bool
	// byLine is set while records have been lines, whose ends are found faster.
	byLine bool
}

func openJSON(s *source, content io.Reader) error {
	f := &jsonFile{source: s}
	s.next, s.whole = f.next, f.wholeLines
	s.fork = func(piece *source) func() (row, error) { return (&jsonFile{source: piece}).next }
	if err := s.decode(content); err != nil {
		return err
	}
	s.text.allowOldMacLines()
	return nil
}

// wholeLines ends before a line that starts with a brace, which outside an array always starts a record.
func (f *jsonFile) wholeLines(text []byte) int {
	if !f.byLine || f.job.MultiLine || text[0] == '[' || bytes.Contains(text, []byte("\n[")) {
		return 0
	}
	return bytes.LastIndex(text, []byte("\n{")) + 1
}

func (f *jsonFile) next() (row, error) {
	if pending := f.text.pending(); len(pending) > 0 && pending[0] == '{' {
		f.line = f.text.lines + 1
	} else if err := f.skipToRecord(); err != nil {
		return row{}, err
	}
	if f.byLine {
		pending := f.text.pending()
		if line := pending[:bytes.IndexByte(pending, '\n')+1]; len(line) > 0 && line[0] == '{' && utf8.Valid(line) {
			if object, err := f.parser.ParseBytes(line); err == nil {
				_, err = f.text.take(len(line))
				return row{object: object, text: withoutLineEnd(line)}, err
			}
		}
	}
	size, closed := f.measure()
	for ; size < 0; size, closed = f.measure() {
		if more, err := f.text.fill(); err != nil {
			return row{}, err
		} else if !more {
			size = len(f.text.pending())
			break
		}
	}
	text, err := f.text.take(size)
	if err != nil {
		return row{}, err
	} else if !utf8.Valid(text) {
		return row{}, errEncoding
	}
	rest := f.text.pending()
	f.byLine = !f.inArray && f.text.lines+1 == f.line && len(rest) > 0 && rest[0] < ' '
	return f.parse(bytes.TrimSpace(text), closed)
}

// skipToRecord passes space, and the punctuation of arrays.
func (f *jsonFile) skipToRecord() error {
	for {
		pending, size := f.text.pending(), 0
	passing:
		for ; size < min(len(pending), readBytes); size++ {
			switch char := pending[size]; {
			case char == '[' && !f.inArray, char == ']' && f.inArray:
				f.inArray, f.byLine = !f.inArray, false
			case bytes.HasPrefix(pending[size:], []byte(utf8Mark)): // files were joined
				size += len(utf8Mark) - 1
			case char > ' ' && char != ',':
				break passing
			}
		}
		if size > 0 {
			_, _ = f.text.take(size) // it is short
		}
		if f.line = f.text.lines + 1; size < min(len(pending), readBytes) {
			return nil
		} else if size < len(pending) {
			continue
		}
		switch more, err := f.text.fill(); {
		case err != nil:
			return err
		case !more && f.inArray:
			return complainf("", "the file ends before its JSON does")
		case !more:
			return io.EOF
		}
	}
}

// measure finds the end of the next record, or gives -1. One that is broken ends where the next line starts another.
func (f *jsonFile) measure() (size int, closed bool) {
	text, depth, quoted := f.text.pending(), 0, false
	if text[0] != '{' {
		return bytes.IndexByte(text[:min(len(text), MaxRecordBytes)], '\n'), false
	}
	for i := 0; i < len(text); i++ {
		switch char := text[i]; {
		case !structural[char]:
		case char == '\n':
			if i+1 < len(text) && text[i+1] == '{' && !f.inArray && !f.job.MultiLine {
				return i, false
			}
		case char == '"':
			quoted = !quoted
		case char == '\\':
			if i+1 < len(text) && text[i+1] != '\n' {
				i++
			}
		case quoted:
		case char == '{':
			depth++
		default:
			if depth--; depth == 0 {
				return i + 1, true
			}
		}
	}
	return -1, false
}

var (
	structural       = [256]bool{'\n': true, '"': true, '\\': true, '{': true, '}': true}
	stringOrInfinity = regexp.MustCompile(`("(?:[^"\\]|\\.)*")|(Inf)inity`)
)

func (f *jsonFile) parse(text []byte, closed bool) (row, error) {
	object, err := f.parser.ParseBytes(text)
	if err != nil && closed { // Spark also takes single quotes, and the Infinity that Python writes
		if object, err = f.parser.ParseBytes(stringOrInfinity.ReplaceAll(text, []byte("$1$2"))); err != nil {
			object, err = f.parser.Parse(scalar.StandardJSON(string(text)))
		}
	}
	flaw := "the record that starts here is not JSON"
	switch {
	case err == nil && object.Type() == fastjson.TypeObject:
		return row{object: object, text: text}, nil
	case text[0] != '{':
		flaw = "each record must be an object"
	case !closed:
		flaw = "the record that starts here ends before its JSON does"
	case bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) >= fastjson.MaxDepth && json.Valid(text):
		flaw = "the record that starts here is too many levels deep"
	}
	if f.inArray && !closed { // there is no telling where the next one starts
		return row{}, complainf("", "%s", flaw)
	}
	return row{flaw: flaw, text: text}, nil
}

// appendJSON writes a value without spaces. The library's own way quotes strings as Go does.
func appendJSON(out []byte, value *fastjson.Value) []byte {
	switch value.Type() {
	case fastjson.TypeString:
		return scalar.AppendQuoted(out, string(value.GetStringBytes()))
	case fastjson.TypeArray:
		out = append(out, '[')
		for i, element := range value.GetArray() {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendJSON(out, element)
		}
		return append(out, ']')
	case fastjson.TypeObject:
		out = append(out, '{')
		value.GetObject().Visit(func(key []byte, member *fastjson.Value) { out = appendJSON(appendKey(out, string(key)), member) })
		return append(out, '}')
	case fastjson.TypeNumber:
		if text := value.MarshalTo(nil); !json.Valid(text) { // such as NaN
			return scalar.AppendQuoted(out, strings.Replace(string(text), "Inf", "Infinity", 1))
		}
	}
	return value.MarshalTo(out)
}

// appendKey starts a member, and the object too if there is none yet.
func appendKey(object []byte, key string) []byte {
	if len(object) == 0 {
		object = append(object, '{')
	} else if object[len(object)-1] != '{' {
		object = append(object, ',')
	}
	return append(scalar.AppendQuoted(object, key), ':')
}
