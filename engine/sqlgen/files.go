package sqlgen

import (
	"fmt"
	"strconv"
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/format"
	"tarn/internal/errs"
)

var globEscaper = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")

// Path is a literal that names exactly one file, although DuckDB reads paths as patterns.
func Path(path string) string { return Text(globEscaper.Replace(path)) }

// pathList is one string, which plans several times faster than a long list. No path holds a line break.
func pathList(files []string) string {
	joined := strings.Join(files, "\n")
	// In a pattern DuckDB splits folders at a backslash too, so a\..\b would lead out of the table.
	if strings.Contains(joined, `\`) {
		panic(errs.Unsupportedf("Reading a local file with a backslash in its path"))
	}
	return "string_split(" + Path(joined) + ", chr(10))"
}

// parquetOptions go with every read. Most writers leave NaN, the greatest number, out of the maximum by which DuckDB skips rows.
const parquetOptions = "hive_partitioning = false, can_have_nan = true"

// ReadParquetFile reads one file as it is.
func ReadParquetFile(path string) string {
	return "read_parquet(" + Path(path) + ", " + parquetOptions + ")"
}

// ReadUniformParquet reads files that all have the same columns. DuckDB plans it better than [ReadParquet],
// which hides the files' row counts and statistics from it.
func ReadUniformParquet(files []string) string {
	return "read_parquet(" + pathList(files) + ", " + parquetOptions + ")"
}

// ReadParquet reads a table's stored columns from files, of which there is at least one. It names each
// after its position in the table: f0, f1 and so on. A file that lacks one gives its Absent. Rows is an
// estimate, or zero.
func ReadParquet(files []string, table *format.Table, rows int64) string {
	return readParquet(files, table, rows, func(name string, column format.Column) string {
		return storedField(name, column.Stored.Type, column.FieldID, table)
	})
}

func readParquet(files []string, table *format.Table, rows int64, describe func(name string, column format.Column) string) string {
	var schema []string
	for i, column := range table.Columns {
		key := Text(column.Stored.Name)
		if table.ByID {
			key = strconv.Itoa(column.ID)
		}
		if !column.Partition && !column.Locator {
			// Renaming keeps a column from shadowing one of DuckDB's virtual ones, such as file_row_number.
			schema = append(schema, key+": "+describe(fmt.Sprint("f", i), column))
		}
	}
	options := parquetOptions
	if rows > 0 {
		options += fmt.Sprintf(", explicit_cardinality = %d", rows)
	}
	return fmt.Sprintf("read_parquet(%s, schema = MAP {%s}, %s)", pathList(files), strings.Join(schema, ", "), options)
}

// storedField describes a column, or a part of one, to DuckDB's reader.
func storedField(name string, t datatype.Type, id format.FieldID, table *format.Table) string {
	absent, inner := "NULL", ""
	if id.Absent != nil {
		absent = "CAST(" + literal(&analyze.Literal{Value: id.Absent, DataType: t}) + " AS VARCHAR)"
	}
	if names, children := childNames(t), t.Children(); table.InnerByID && t.IsNested() {
		parts := make([]string, len(children))
		for i, child := range children {
			parts[i] = fmt.Sprint(id.Inner[i].ID, ": ", storedField(names[i], child, id.Inner[i], table))
		}
		inner = ", children: MAP {" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprintf("{name: %s, type: %s, default_value: %s%s}", Text(name), Text(storedType(t, table)), absent, inner)
}

// Renamed gives the fields inside a value the names that they have in t, by position.
func Renamed(value string, t datatype.Type) string {
	return fmt.Sprintf("CAST(CAST(%s AS %s) AS %s)", value, nameless(t), analyze.Physical(t))
}

// nameless is needed because a cast from one struct to another goes by name.
func nameless(t datatype.Type) string {
	switch t.Kind {
	case datatype.KindArray:
		return nameless(*t.Elem) + "[]"
	case datatype.KindMap:
		return "MAP(" + list(t.Children(), nameless) + ")"
	case datatype.KindStruct:
		return "TUPLE(" + list(t.Children(), nameless) + ")"
	}
	return analyze.Physical(t)
}

// Null is a NULL of type t.
func Null(t datatype.Type) string { return "CAST(NULL AS " + analyze.Physical(t) + ")" }
