package record

import (
	"bytes"
	"cmp"
	"io"
	"strconv"
	"time"
	"unicode/utf8"

	"tarn/catalog/datatype"
)

// FixedColumns are those of the formats whose files have no say in them.
var FixedColumns = map[string][]datatype.Field{
	Text: datatype.FieldsOf(datatype.String, "value"),
	Binary: {
		{Name: "path", Type: datatype.String}, {Name: "modificationTime", Type: datatype.Timestamp},
		{Name: "length", Type: datatype.Long}, {Name: "content", Type: datatype.Binary},
	},
}

func (s *source) nameFixedColumns() {
	s.isText = func(int) bool { return true }
	for _, column := range FixedColumns[s.job.Format] {
		s.names = append(s.names, column.Name)
	}
}

// once makes a file one record.
func (s *source) once(read func() (row, error)) {
	s.next = func() (row, error) {
		s.line, s.next = 1, func() (row, error) { return row{}, io.EOF }
		return read()
	}
}

func readWhole(content io.Reader) ([]byte, error) {
	whole, err := io.ReadAll(io.LimitReader(content, MaxWholeBytes+1))
	if len(whole) > MaxWholeBytes {
		return nil, complainf("", "a file that is read as one value may be at most %d MiB long", MaxWholeBytes>>20)
	}
	return whole, err
}

func openLines(s *source, content io.Reader) error {
	if err := s.decode(content); err != nil {
		return err
	}
	s.nameFixedColumns()
	asRow := func(text []byte, err error) (row, error) {
		if err == nil && !utf8.Valid(text) {
			err = errEncoding
		}
		return row{fields: []string{string(text)}, text: text}, err
	}
	if s.job.WholeRecord {
		s.once(func() (row, error) {
			return asRow(readWhole(io.MultiReader(bytes.NewReader(s.text.pending()), s.text.source)))
		})
		return nil
	}
	separator := s.job.LineSeparator
	if separator == "" {
		s.text.allowOldMacLines()
	}
	s.next = func() (row, error) {
		s.line = s.text.lines + 1
		line, err := s.text.takeThrough(cmp.Or(separator, "\n"))
		if separator == "" {
			line = withoutLineEnd(line)
		}
		return asRow(bytes.TrimSuffix(line, []byte(separator)), err)
	}
	return nil
}

func openBinary(s *source, content io.Reader) error {
	s.nameFixedColumns()
	s.once(func() (r row, err error) {
		if i := datatype.FieldIndex(s.job.Columns, "content"); i >= 0 && s.job.uses(i) {
			r.text, err = readWhole(content)
		}
		modified := s.file.Modified.UTC().Truncate(time.Microsecond).Format(time.RFC3339Nano)
		r.fields = []string{s.file.Name, modified, strconv.FormatInt(s.file.Size, 10), string(r.text)}
		return r, err
	})
	return nil
}
