package engine

import (
	"errors"
	"fmt"
	"regexp"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/engine/worker"
	"tarn/internal/errs"
)

// textColumns are a file's number, and then the columns with text at their leaves.
func textColumns(columns []datatype.Field) []datatype.Field {
	text := []datatype.Field{fileNumber}
	for i, column := range columns {
		text = append(text, datatype.Field{Name: fmt.Sprint(i), Type: textLeaves(column.Type)})
	}
	return text
}

// textLeaves is t with STRING in the place of every type that holds no others.
func textLeaves(t datatype.Type) datatype.Type {
	switch t.Kind {
	case datatype.KindArray:
		return datatype.Array(textLeaves(*t.Elem))
	case datatype.KindMap:
		return datatype.Map(datatype.String, textLeaves(*t.Elem))
	case datatype.KindStruct:
		fields := make([]datatype.Field, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = datatype.Field{Name: field.Name, Type: textLeaves(field.Type)}
		}
		return datatype.Struct(fields...)
	}
	return datatype.String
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

var csvFailure = regexp.MustCompile(`^Invalid Input Error: (CSV Error on Line|The CSV Parser)`)

// explainCSV gives a class to DuckDB's complaints about CSV, whose text quotes paths on this machine. Even a line's
// number would tell a reader behind a row filter how long the file is.
func explainCSV(err error) error {
	message, _ := errors.AsType[worker.EngineError](err)
	if !csvFailure.MatchString(string(message)) {
		return err
	}
	return errs.Invalidf("MALFORMED_RECORD_IN_PARSING", "A line of a CSV file is not UTF-8, does not have one field for each column, ends unlike "+
		`the others or misplaces a quote. Check the options sep and quote; files from Spark need escape '\\'.`).
		Because(message)
}
