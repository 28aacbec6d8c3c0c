package engine

import (
	"fmt"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/engine/worker"
	"tarn/internal/errs"
)

// textColumns are a file's number, and then the columns as text.
func textColumns(columns []datatype.Field) []datatype.Field {
	text := []datatype.Field{fileNumber}
	for i := range columns {
		text = append(text, datatype.Field{Name: fmt.Sprint(i), Type: datatype.String})
	}
	return text
}

// parsed converts a relation of [textColumns] to the columns' own types, by Spark's rules for CAST.
func parsed(relation string, columns []datatype.Field) string {
	text, typed := &analyze.Table{Columns: textColumns(columns), Source: readerSQL(relation)}, textColumns(columns)
	for i, column := range columns {
		typed[i+1].Type = column.Type.Unconstrained()
	}
	var query worker.Query
	plan, err := analyze.AssignByName(analyze.NewScan(text), typed)
	if err == nil {
		query, err = compile(plan)
	}
	if err != nil {
		panic(errs.From(err))
	}
	return "(" + query.SQL + ")"
}
