package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tarn/format"
)

// readLayouts is [compiler.readFiles] for files of which some have a layout of their own. Each kind is read apart.
func (c *compiler) readLayouts(source *fileSource, files []format.File) string {
	var layouts []*format.Table
	groups := map[*format.Table][]format.File{}
	for _, file := range files {
		layout := file.Layout
		if file.Layout = nil; groups[layout] == nil {
			layouts = append(layouts, layout)
		}
		groups[layout] = append(groups[layout], file)
	}
	relations := make([]string, len(layouts))
	for i, layout := range layouts {
		group := new(*source)
		if layout != nil {
			group.Table = new(*source.Table)
			group.Columns, group.ByID, group.InnerByID = slices.Concat(layout.Columns, source.Columns[len(layout.Columns):]), layout.ByID, layout.InnerByID
		}
		relations[i] = "SELECT * FROM " + c.readFiles(group, groups[layout], nil)
	}
	return "(" + strings.Join(relations, " UNION ALL ") + ")"
}

// inherited fills the NULLs of a column with what they stand for.
func inherited(value string, inheritance *format.Inheritance, files []format.File) string {
	starts := make([]string, len(files))
	for i, file := range files {
		if starts[i] = "NULL"; inheritance.From(file) != nil {
			starts[i] = strconv.FormatInt(*inheritance.From(file), 10)
		}
	}
	if inheritance.Counts {
		return fmt.Sprintf("coalesce(%s, %s + file_row_number)", value, byFile(starts))
	}
	return fmt.Sprintf("coalesce(%s, %s)", value, byFile(starts))
}

// byFile picks the number that belongs to a row's file.
func byFile(numbers []string) string {
	return fmt.Sprintf("CAST('[%s]' AS BIGINT[])[CAST(file_index AS BIGINT) + 1]", strings.Join(numbers, ","))
}
