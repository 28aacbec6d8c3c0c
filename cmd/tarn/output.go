package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"tarn/internal/spreadsheet"
	"tarn/openapi/sqlapi"
)

// printer writes rows as an aligned table, CSV or JSON.
type printer struct {
	out    io.Writer
	format string
}

type rowSource = spreadsheet.Rows

func newPrinter(out io.Writer, format string) (printer, error) {
	if !slices.Contains([]string{"table", "csv", "raw-csv", "json"}, format) {
		return printer{}, fmt.Errorf("--output must be table, csv, raw-csv or json, not %q", format)
	}
	return printer{out, format}, nil
}

// say writes a line for people, which programs that asked for CSV or JSON do not get.
func (p printer) say(format string, args ...any) error {
	if p.format != "table" {
		return nil
	}
	_, err := fmt.Fprintf(p.out, format+"\n", args...)
	return err
}

// show writes an API's answer: as it is for JSON, and otherwise as the given rows.
func (p printer) show(answer any, header []string, rows ...[]string) error {
	if p.format == "json" {
		encoder := json.NewEncoder(p.out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(answer)
	}
	columns, cells := make([]sqlapi.ResultColumn, len(header)), make([][]*string, len(rows))
	for i, name := range header {
		columns[i] = sqlapi.ResultColumn{Name: name, TypeName: "STRING"}
		for j, row := range rows {
			cell := &row[i]
			if *cell == "" && p.format != "table" { // in an answer, empty means that there is no value
				cell = nil
			}
			cells[j] = append(cells[j], cell)
		}
	}
	return p.rows(columns, func(visit func([][]*string) error) error { return visit(cells) })
}

func (p printer) rows(columns []sqlapi.ResultColumn, source rowSource) error {
	write := map[string]func(*bufio.Writer, []sqlapi.ResultColumn, rowSource) error{
		"table": writeTable, "csv": spreadsheet.CSV{GuardFormulas: true}.Write, "raw-csv": spreadsheet.CSV{}.Write, "json": writeJSON,
	}
	out := bufio.NewWriter(p.out) // it keeps the first error for Flush
	return errors.Join(write[p.format](out, columns, source), out.Flush())
}

func isNumber(column sqlapi.ResultColumn) bool {
	return slices.Contains([]string{"BYTE", "SHORT", "INT", "LONG", "FLOAT", "DOUBLE", "DECIMAL"}, column.TypeName)
}

// printable keeps users' text from moving the cursor or breaking a line.
func printable(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// writeTable takes its widths from the first batch, so that a long result streams.
func writeTable(out *bufio.Writer, columns []sqlapi.ResultColumn, source rowSource) error {
	widths, header, started := make([]int, len(columns)), make([]*string, len(columns)), false
	cell := func(value *string) string {
		if value == nil {
			return "NULL"
		}
		return printable(*value)
	}
	line := func(row []*string) {
		cells := make([]string, len(row))
		for i, value := range row {
			if cells[i] = runewidth.FillRight(cell(value), widths[i]); isNumber(columns[i]) {
				cells[i] = runewidth.FillLeft(cell(value), widths[i])
			}
		}
		fmt.Fprintln(out, strings.TrimRight(strings.Join(cells, "  "), " "))
	}
	visit := func(rows [][]*string) error {
		if !started {
			rule := make([]*string, len(columns))
			for i := range columns {
				header[i], widths[i] = &columns[i].Name, runewidth.StringWidth(printable(columns[i].Name))
				for _, row := range rows {
					widths[i] = max(widths[i], runewidth.StringWidth(cell(row[i])))
				}
				rule[i] = new(strings.Repeat("-", widths[i]))
			}
			rows, started = append([][]*string{header, rule}, rows...), true
		}
		for _, row := range rows {
			line(row)
		}
		return nil
	}
	if err := source(visit); err != nil {
		return err
	}
	return visit(nil)
}

// writeJSON writes an array of objects, one to a line.
func writeJSON(out *bufio.Writer, columns []sqlapi.ResultColumn, source rowSource) error {
	quote := func(text string) []byte {
		quoted, _ := json.Marshal(text) // a string always encodes
		return quoted
	}
	separator := "\n"
	fmt.Fprint(out, "[")
	err := source(func(rows [][]*string) error {
		for _, row := range rows {
			fields := make([]string, len(row))
			for i, value := range row {
				encoded := []byte("null")
				if value != nil {
					bare := isNumber(columns[i]) || slices.Contains([]string{"BOOLEAN", "ARRAY", "MAP", "STRUCT"}, columns[i].TypeName)
					if encoded = []byte(*value); !bare || !json.Valid(encoded) { // NaN is no JSON number
						encoded = quote(*value)
					}
				}
				fields[i] = fmt.Sprintf("%s: %s", quote(columns[i].Name), encoded)
			}
			fmt.Fprintf(out, "%s  {%s}", separator, strings.Join(fields, ", "))
			separator = ",\n"
		}
		return nil
	})
	if err == nil {
		fmt.Fprintln(out, "\n]")
	}
	return err
}
