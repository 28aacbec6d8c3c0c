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

// titleLines is how far down a wider line shows that a lone name was a title, and not the header.
const titleLines = 20

// csvFile reads RFC 4180 with encoding/csv, and other quoting as from_csv does.
type csvFile struct {
	*source
	// reader is nil for a dialect that it does not know.
	reader              *csv.Reader
	dialect             scalar.TextOptions
	trimLeft, trimRight bool

	// The latest record, which the reader has read if strict is set. Fields is the room for those of a plain line.
	raw    []byte
	strict bool
	fields []string
	// ahead is a record that was read to learn about the file.
	ahead []string
}

func openCSV(s *source, content io.Reader) error {
	if err := s.decode(content); err != nil {
		return err
	}
	s.text.allowOldMacLines()
	f := &csvFile{source: s}
	s.next, s.isText = f.next, f.keepsEmpty
	s.fork = func(piece *source) func() (row, error) {
		other := &csvFile{source: piece, dialect: f.dialect, trimLeft: f.trimLeft, trimRight: f.trimRight}
		other.useReader()
		piece.isText = other.keepsEmpty
		return other.next
	}
	err := f.chooseDialect()
	if f.reader != nil {
		s.whole = f.wholeLines
	}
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
	if utf8.RuneCountInString(separator) == 1 && f.dialect.Quote == `"` && f.dialect.Escape == `"` && !o.Unquoted {
		f.useReader()
	}
	return nil
}

func (f *csvFile) useReader() {
	comma, _ := utf8.DecodeRuneInString(f.dialect.Separator)
	f.reader = csv.NewReader(byLine{&f.text})
	f.reader.Comma, f.reader.FieldsPerRecord, f.reader.ReuseRecord = comma, -1, true
	f.reader.TrimLeadingSpace = f.trimLeft && comma != '\t' && comma != ' '
}

// wholeLines ends before the first line that has an odd number of quotes, and so may go on.
func (f *csvFile) wholeLines(text []byte) (size int) {
	for f.ahead == nil {
		line := text[size : size+bytes.IndexByte(text[size:], '\n')+1]
		if len(line) == 0 || bytes.Count(line, []byte(`"`))%2 != 0 {
			break
		}
		size += len(line)
	}
	return size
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
		f.names = append(f.names, strings.Clone(name))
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
	if f.job.Header && len(f.names) == 1 && f.line <= f.job.SkipLines+titleLines && width(fields) > 1 {
		return row{}, complainf(f.job.Advice.Title, "the line has %d fields, but the header has 1", width(fields))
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
		if f.strict = false; f.reader != nil {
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

// standardRecord leaves to the reader only the lines that have quotes. The others are just cut, with no copy.
func (f *csvFile) standardRecord() ([]string, error) {
	size, err := f.text.through(0, "\n")
	if err != nil || size == 0 {
		return nil, cmp.Or(err, io.EOF)
	}
	f.line, f.raw = f.text.lines+1, withoutLineEnd(f.text.pending()[:size])
	if filler := f.isFiller(f.raw); filler || bytes.IndexByte(f.raw, '"') < 0 {
		if f.fields = f.fields[:0]; !filler {
			f.fields = appendCut(f.fields, borrowed(f.raw), f.dialect.Separator)
		}
		_, err = f.text.take(size)
		return f.fields, err
	}
	f.text.lineEnd = size
	fields, err := f.reader.Read()
	var refusal *csv.ParseError
	if err != nil {
		if refusal, _ = errors.AsType[*csv.ParseError](err); refusal == nil {
			return nil, err
		}
	}
	f.raw, err = f.text.take(f.text.handed)
	if f.raw, f.strict = withoutLineEnd(f.raw), refusal == nil; f.strict || err != nil {
		return fields, err
	}
	// Spark keeps a stray quote, and writes one as \".
	dialect := f.dialect
	if f.job.Escape == "" && bytes.Contains(f.raw, []byte(`\"`)) {
		dialect.Escape = `\`
	}
	fields, closed := dialect.SplitCSV(string(f.raw))
	if !closed || refusal.Line > refusal.StartLine && errors.Is(refusal, csv.ErrQuote) {
		return nil, f.openQuote()
	}
	return fields, nil
}

func appendCut(fields []string, line, separator string) []string {
	if len(separator) > 1 {
		return append(fields, strings.Split(line, separator)...)
	}
	for {
		end := strings.IndexByte(line, separator[0])
		if end < 0 {
			return append(fields, line)
		}
		fields, line = append(fields, line[:end]), line[end+1:]
	}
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
	first, _ := f.reader.FieldPos(0)
	for range line - first {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return text[min(column-1, len(text)):]
}

// keepsEmpty holds for "" where something else stands for NULL.
func (f *csvFile) keepsEmpty(field int) bool {
	return len(f.job.Null) > 0 && !slices.Contains(f.job.Null, "") && bytes.HasPrefix(f.written(field), []byte(`""`))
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
