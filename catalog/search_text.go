package catalog

import (
	"strings"

	"tarn/catalog/datatype"
)

// SearchText is what search reads of a body: the names of its columns and their fields, and all its comments.
// Each is in [SearchForm], on a line of its own.
type SearchText struct{ Columns, Comments string }

// SearchForm folds text, and makes it fit for Postgres, which cannot hold NUL.
func SearchForm(text string) string { return strings.ReplaceAll(Fold(text), "\x00", " ") }

// SearchTextOf collects the text of a comment and some columns.
func SearchTextOf(comment string, columns ...datatype.Field) SearchText {
	var names []string
	comments := []string{comment}
	var collect func(datatype.Type)
	collect = func(t datatype.Type) {
		for _, field := range t.Fields {
			if names = append(names, field.Name); field.Comment != "" {
				comments = append(comments, field.Comment)
			}
		}
		for _, child := range t.Children() {
			collect(child)
		}
	}
	collect(datatype.Struct(columns...))
	return SearchText{SearchForm(strings.Join(names, "\n")), SearchForm(strings.Join(comments, "\n"))}
}
