// Package spreadsheet writes rows as CSV that people can open safely.
package spreadsheet

import (
	"bufio"
	"regexp"
	"strings"

	"tarn/openapi/sqlapi"
)

var signedNumber = regexp.MustCompile(`^[+-][\d.]*(\d[eE][+-]?\d+)?$`)

// CSV writes NULL as nothing and the empty string as "", which encoding/csv cannot.
type CSV struct {
	// GuardFormulas puts an apostrophe before text that a spreadsheet would run.
	GuardFormulas bool
}

// Rows hands over rows in batches. NULL is nil.
type Rows = func(visit func(rows [][]*string) error) error

// Write writes a header and the rows.
func (w CSV) Write(out *bufio.Writer, columns []sqlapi.ResultColumn, source Rows) error {
	header, isText := make([]*string, len(columns)), make([]bool, len(columns))
	for i := range columns {
		header[i], isText[i] = &columns[i].Name, true
	}
	line := func(row []*string) error {
		fields := make([]string, len(row))
		for i, value := range row {
			if value != nil {
				fields[i] = w.field(*value, isText[i])
			} else if len(row) == 1 { // readers skip a blank line
				fields[i] = `""`
			}
		}
		_, err := out.WriteString(strings.Join(fields, ",") + "\n")
		return err
	}
	if err := line(header); err != nil {
		return err
	}
	for i, column := range columns {
		isText[i] = column.TypeName == "STRING" || column.TypeName == "CHAR"
	}
	return source(func(rows [][]*string) (err error) {
		for i := 0; i < len(rows) && err == nil; i++ {
			err = line(rows[i])
		}
		return err
	})
}

func (w CSV) field(value string, isText bool) string {
	trimmed := strings.TrimSpace(value)
	if w.GuardFormulas && isText && trimmed != "" && strings.ContainsAny(trimmed[:1], "=+-@") && !signedNumber.MatchString(trimmed) {
		value = "'" + value
	}
	// Semicolons and tabs separate fields for some spreadsheets, and could start a formula in mid-value.
	if value == "" || strings.ContainsAny(value, "\",;\t\r\n") || strings.TrimSpace(value) != value {
		return `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
	}
	return value
}
