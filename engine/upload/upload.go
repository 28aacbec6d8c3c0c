// Package upload says how to read the files that people load: text through package record, and Parquet in SQL.
//
// It never guesses. A column gets the narrowest type that holds every one of its values exactly; values
// that can be read in two ways stop the load with the line, the value and the option that settles it.
package upload

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// MaxFileBytes bounds an upload.
const MaxFileBytes = 8 << 30

// ErrTooLarge refuses a file of more than [MaxFileBytes].
var ErrTooLarge = errs.Limitf("A file may be at most %s. Load a larger one in parts.", humanize.IBytes(MaxFileBytes))

// The formats that can be loaded.
const (
	CSV     = "csv"
	JSON    = "json"
	Parquet = "parquet"
)

// Options says how to read a file. Only Format is required.
type Options struct {
	Format string
	// Encoding is that of a text file without a byte-order mark. The default is UTF-8.
	Encoding string
	// Delimiter is found from the header line by default.
	Delimiter string
	// Header confirms that the first line is the header, although it looks like data.
	Header bool
	// Decimal is "point" or "comma". Giving either also allows separators between thousands.
	Decimal string
	// DateOrder is "dmy", "mdy" or "ymd", for dates that are not ISO.
	DateOrder string
	// Null is text that stands for NULL, besides an empty field.
	Null []string
	// Text names the columns of a new table that stay strings, whatever they look like.
	Text []string
}

func (o Options) keepsText(column string) bool {
	return slices.ContainsFunc(o.Text, func(name string) bool { return strings.EqualFold(name, column) })
}

// CheckText refuses a name in Text that is not one of a file's columns.
func (o Options) CheckText(columns []datatype.Field) error {
	for _, name := range o.Text {
		if datatype.FieldIndex(columns, name) < 0 {
			return errs.BadValuef("--text names the column %s, which the file does not have.", datatype.QuoteName(name))
		}
	}
	return nil
}

// Save writes an upload to path, and returns its size.
func Save(path string, content io.Reader, options Options) (int64, error) {
	if !slices.Contains([]string{CSV, JSON, Parquet}, options.Format) {
		return 0, errs.BadValuef("The format must be csv, json or parquet, not %q.", options.Format)
	}
	return save(path, content, MaxFileBytes)
}

func save(path string, content io.Reader, limit int64) (int64, error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(file, io.LimitReader(content, limit+1))
	switch err = errors.Join(err, file.Close()); {
	case size > limit:
		return 0, ErrTooLarge
	case errors.Is(err, io.ErrUnexpectedEOF):
		return 0, malformed("The upload was cut short.")
	case err == nil && size == 0:
		return 0, malformed("The file is empty.")
	}
	return size, err
}

func malformed(format string, args ...any) error {
	return errs.Invalidf("MALFORMED_FILE", format, args...)
}
