package result

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// csvNull is Databricks' spelling. The same word as a string is quoted, which encoding/csv cannot be made to do.
const csvNull = "null"

// appendCSVRow writes a line, after the header if it is the result's first.
func (w *Writer) appendCSVRow(out []byte, batch arrow.RecordBatch, row int) []byte {
	if w.Rows == 0 {
		for _, column := range w.Columns {
			out = appendCSVField(out, column.Name)
		}
		out[len(out)-1] = '\n'
	}
	for i, column := range w.Columns {
		switch values := batch.Column(i); {
		case values.IsNull(row):
			out = append(out, csvNull+","...)
		case column.Type.IsNested():
			out = appendCSVField(out, string(allStrings.appendJSON(nil, values, column.Type, row)))
		default:
			out = appendCSVField(out, text(values, column.Type, row))
		}
	}
	out[len(out)-1] = '\n'
	return out
}

func appendCSVField(out []byte, value string) []byte {
	if value == "" || value == csvNull || strings.ContainsAny(value, "\",\r\n") {
		value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
	}
	return append(append(out, value...), ',')
}
