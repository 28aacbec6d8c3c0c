package record

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"tarn/catalog"
	"tarn/dialect/scalar"
)

// maxQuotedLines bounds the lines with quotes in one record that is not RFC 4180, since each has it split again.
const maxQuotedLines = 1000

// csvFile reads RFC 4180 with encoding/csv, and other quoting as from_csv does.
type csvFile struct {
	*source
	// reader is nil for a dialect that it does not know. It started at an offset and after some lines.
	reader              *csv.Reader
	offset              int64
	lines               int
	dialect             scalar.TextOptions
	trimLeft, trimRight bool

	// The latest record, which the reader has read if strict is set.
	raw    []byte
	strict bool
	// ahead is a record that was read to learn about the file.
	ahead []string
}

func openCSV(s *source, content io.Reader) error {
	if err := s.decode(content); err != nil {
		return err
	}
	s.text.allowOldMacLines()
	f := &csvFile{source: s}
	s.next, s.isText = f.next, func(field int) bool {
		return len(s.job.Null) > 0 && !slices.Contains(s.job.Null, "") && f.isEmptyQuotes(field)
	}
	err := f.chooseDialect()
	if err == nil && s.job.Header {
		err = f.readHeader()
	}
	if err == nil {
		f.ahead, err = f.record()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for i := 0; !s.job.Header && i < min(len(f.ahead), catalog.MaxColumns); i++ {
		s.names = append(s.names, unnamed(i))
	}
	if s.job.Header && len(s.names) == 1 && width(f.ahead) > 1 {
		return complainf(s.job.Advice.Title, "the line has %d fields, but the header has 1", width(f.ahead))
	}
	return nil
}

func unnamed(position int) string { return fmt.Sprint("_c", position) }

// width leaves out the empty fields at the end, which spreadsheets add.
func width(fields []string) int {
	for len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return len(fields)
}

func (f *csvFile) chooseDialect() error {
	o := f.job.Options
	for range o.SkipLines {
		if _, err := f.text.takeThrough("\n"); err != nil {
			return err
		}
	}
	first, err := f.firstLine()
	if declared, isHint := strings.CutPrefix(strings.Trim(first, `"`), "sep="); isHint && utf8.RuneCountInString(declared) == 1 { // Excel's
		o.Delimiter = cmp.Or(o.Delimiter, declared)
		if _, err = f.text.takeThrough("\n"); err == nil {
			first, err = f.firstLine()
		}
	}
	if err != nil {
		return err
	}
	if o.Header {
		o.Delimiter = cmp.Or(o.Delimiter, commonestDelimiter(first))
	}
	f.dialect = scalar.TextOptions{Separator: cmp.Or(o.Delimiter, ","), Quote: cmp.Or(o.Quote, `"`), Escape: cmp.Or(o.Escape, o.Quote, `"`)}
	separator := f.dialect.Separator
	padded := o.Header && strings.Contains(first, separator) &&
		(strings.Count(first, separator) == strings.Count(first, separator+" ") || strings.Count(first, separator) == strings.Count(first, " "+separator))
	f.trimLeft, f.trimRight = *cmp.Or(o.TrimLeft, &padded), *cmp.Or(o.TrimRight, &padded)
	if comma, size := utf8.DecodeRuneInString(separator); size == len(separator) && f.dialect.Quote == `"` && f.dialect.Escape == `"` && !o.Unquoted {
		f.reader, f.offset, f.lines = csv.NewReader(&f.text), f.text.offset, f.text.lines
		f.reader.Comma, f.reader.FieldsPerRecord, f.reader.ReuseRecord = comma, -1, true
		if f.reader.TrimLeadingSpace = f.trimLeft && comma != '\t' && comma != ' '; o.Comment != "" {
			f.reader.Comment, _ = utf8.DecodeRuneInString(o.Comment)
		}
	}
	return nil
}

// firstLine passes blank lines and comments, and returns the start of the next line without taking it.
func (f *csvFile) firstLine() (string, error) {
	for {
		if len(f.text.pending()) < readBytes/2 {
			if _, err := f.text.fill(); err != nil {
				return "", err
			}
		}
		line, _, _ := bytes.Cut(f.text.pending(), []byte("\n"))
		if !f.isFiller(withoutLineEnd(line)) {
			return string(withoutLineEnd(line)), nil
		}
		if _, err := f.text.takeThrough("\n"); err != nil {
			return "", err
		}
	}
}

func (f *csvFile) isFiller(line []byte) bool {
	return len(line) == 0 || f.job.Comment != "" && bytes.HasPrefix(line, []byte(f.job.Comment))
}

func commonestDelimiter(header string) string {
	var unquoted strings.Builder
	for i, part := range strings.Split(header, `"`) {
		if i%2 == 0 {
			unquoted.WriteString(part)
		}
	}
	best, most := ",", 0
	for _, delimiter := range []string{"\t", ";", "|", ","} { // on a tie the comma loses, being the likeliest inside a name
		if count := strings.Count(unquoted.String(), delimiter); count > most {
			best, most = delimiter, count
		}
	}
	return best
}

// readHeader names fields as Spark does where names are lacking or repeated.
func (f *csvFile) readHeader() error {
	header, err := f.record()
	if width(header) > catalog.MaxColumns {
		return complainf("", "a header may have at most %d names", catalog.MaxColumns)
	}
	uses := map[string]int{}
	for _, name := range header[:width(header)] {
		name = strings.Join(strings.FieldsFunc(strings.TrimSpace(name), func(r rune) bool { return r < ' ' }), " ") // a cell may have lines
		f.names = append(f.names, name)
		uses[catalog.Fold(name)]++
	}
	for i, name := range f.names {
		if name == "" {
			f.names[i] = unnamed(i)
		} else if uses[catalog.Fold(name)] > 1 {
			f.names[i] += fmt.Sprint(i)
		}
	}
	return err
}

func (f *csvFile) next() (_ row, err error) {
	fields := f.ahead
	if f.ahead = nil; fields == nil {
		if fields, err = f.record(); err != nil {
			return row{}, err
		}
	}
	for _, null := range f.job.Null {
		for i, field := range fields {
			if field == null {
				fields[i] = ""
			}
		}
	}
	return row{fields: fields, text: f.raw}, nil
}

// record returns the next that holds anything.
func (f *csvFile) record() (fields []string, err error) {
	for f.dialect.Separator != "" {
		if f.strict = f.reader != nil; f.strict {
			fields, err = f.standardRecord()
		} else {
			fields, err = f.sparkRecord()
		}
		if err != nil {
			return nil, err
		} else if !utf8.Valid(f.raw) {
			return nil, errEncoding
		}
		if f.trimLeft || f.trimRight {
			f.trim(fields)
		}
		// A line of "" alone is how a single column's NULL is written.
		if len(fields) == 1 && len(bytes.TrimSpace(f.raw)) > 0 || len(fields) > 1 && (f.job.KeepsEmptyRows || width(fields) > 0) {
			return fields, nil
		}
	}
	return nil, io.EOF
}

func (f *csvFile) standardRecord() ([]string, error) {
	fields, err := f.reader.Read()
	var refusal *csv.ParseError
	if err == nil {
		f.line, _ = f.reader.FieldPos(0)
	} else if refusal, _ = errors.AsType[*csv.ParseError](err); refusal != nil {
		f.line = refusal.StartLine
	} else {
		return nil, err
	}
	f.line += f.lines
	passed := f.line - f.text.lines - 1
	if f.raw, err = f.text.take(int(f.offset + f.reader.InputOffset() - f.text.offset)); err != nil {
		return nil, err
	}
	for range passed {
		_, f.raw, _ = bytes.Cut(f.raw, []byte("\n"))
	}
	if f.raw = withoutLineEnd(f.raw); refusal == nil {
		return fields, nil
	}
	// Spark keeps a stray quote, and writes one as \".
	dialect := f.dialect
	if f.strict = false; f.job.Escape == "" && bytes.Contains(f.raw, []byte(`\"`)) {
		dialect.Escape = `\`
	}
	fields, closed := dialect.SplitCSV(string(f.raw))
	if !closed || refusal.Line > refusal.StartLine && errors.Is(refusal, csv.ErrQuote) {
		return nil, f.openQuote()
	}
	return fields, nil
}

func (f *csvFile) openQuote() error {
	return complainf(f.job.Advice.Quote, "a quote is left open. A field that holds a quote must be in quotes, with that quote doubled")
}

func (f *csvFile) sparkRecord() ([]string, error) {
	f.raw = f.raw[:0]
	for attempts := 0; attempts < maxQuotedLines && len(f.raw) <= MaxRecordBytes; {
		if len(f.raw) == 0 {
			f.line = f.text.lines + 1
		}
		line, err := f.text.takeThrough("\n")
		if errors.Is(err, io.EOF) && len(f.raw) > 0 {
			break
		} else if err != nil {
			return nil, err
		}
		if line = withoutLineEnd(line); len(f.raw) == 0 && f.isFiller(line) {
			continue
		}
		if f.raw = append(f.raw, line...); f.job.Unquoted {
			return strings.Split(string(line), f.dialect.Separator), nil
		}
		if attempts == 0 || bytes.Contains(line, []byte(f.dialect.Quote)) {
			if fields, closed := f.dialect.SplitCSV(string(f.raw)); closed {
				return fields, nil
			}
			attempts++
		}
		f.raw = append(f.raw, '\n')
	}
	return nil, f.openQuote()
}

// written is the record's own text from the start of a field on, if that is known.
func (f *csvFile) written(field int) []byte {
	if !f.strict {
		return nil
	}
	text := f.raw
	line, column := f.reader.FieldPos(field)
	for range line + f.lines - f.line {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return text[min(column-1, len(text)):]
}

func (f *csvFile) isEmptyQuotes(field int) bool {
	return bytes.HasPrefix(f.written(field), []byte(`""`))
}

func (f *csvFile) trim(fields []string) {
	for i, field := range fields {
		if field == "" || field[0] != ' ' && field[len(field)-1] != ' ' || bytes.HasPrefix(f.written(i), []byte(`"`)) {
			continue
		}
		if f.trimLeft {
			fields[i] = strings.TrimLeft(fields[i], " ")
		}
		if f.trimRight {
			fields[i] = strings.TrimRight(fields[i], " ")
		}
	}
}
