package analyze

import (
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// pathFormats may stand before a path in FROM, as in parquet.`s3://bucket/folder`.
var pathFormats = map[string]bool{"delta": true, "parquet": true, "csv": true, "json": true, "avro": true, "orc": true, "text": true, "binaryfile": true}

// PathOf returns the path in a name such as delta.`s3://bucket/table`.
func PathOf(name *syntax.Name) (path string, ok bool) {
	path = name.Parts[len(name.Parts)-1]
	return path, len(name.Parts) == 2 && pathFormats[strings.ToLower(name.Parts[0])] && strings.Contains(path, "/")
}

// pathOptions leave out the rescued column, which Spark does not add to a path's. A stream needs it for what comes later.
func (a *analyzer) pathOptions(format string) map[string]string {
	options := map[string]string{"format": strings.ToLower(format)}
	if options["format"] != "delta" && a.streaming == nil {
		options["schemaevolutionmode"] = "none"
	}
	return options
}

var builtinTables = []string{"range", "read_files", "cloud_files", "cloud_files_state", "read_kafka", "event_log", "table_changes"}

func (a *analyzer) tableFunction(node *syntax.TableFunction) Plan {
	switch name := strings.Join(node.Name, "."); name {
	case "range":
		return a.numbers(node)
	case "read_files":
		return a.readFiles(node)
	case "cloud_files":
		return a.cloudFiles(node)
	case "cloud_files_state":
		panic(a.errorf(node, "UNSUPPORTED_FEATURE", "cloud_files_state is not supported. To know each row's file, keep _metadata.file_path in a column."))
	case "read_kafka":
		return a.readKafka(node)
	case "event_log":
		return a.eventLog(node)
	case "table_changes":
		return a.tableChanges(node)
	default:
		panic(a.errorf(node, "UNRESOLVABLE_TABLE_VALUED_FUNCTION", "There is no table function %s.", quote(name)))
	}
}

func (a *analyzer) numbers(node *syntax.TableFunction) Plan {
	var bounds []int64
	for _, arg := range node.Args {
		bound, ok := wholeConstant(a.expr(arg, &scope{}))
		if !ok {
			panic(a.errorf(arg, "NON_FOLDABLE_ARGUMENT", "range takes whole numbers."))
		}
		bounds = append(bounds, bound)
	}
	if len(bounds) == 1 {
		bounds = []int64{0, bounds[0]}
	}
	if bounds = append(bounds, 1); len(bounds) < 3 || len(bounds) > 5 || bounds[2] == 0 || node.Named != nil {
		panic(a.errorf(node, "WRONG_NUM_ARGS", "range takes an end, or a start, an end and a step that is not zero."))
	}
	return &Range{Output{{Name: "id", DataType: datatype.Long}}, bounds[0], bounds[1], bounds[2]}
}

func (a *analyzer) readFiles(node *syntax.TableFunction) Plan {
	if len(node.Args) != 1 {
		panic(a.errorf(node, "WRONG_NUM_ARGS", "read_files takes a path, and then options such as format => 'csv'."))
	}
	return a.files(a.spelled(node, node.Args[0]), a.namedOptions(node))
}

func (a *analyzer) files(path string, options map[string]string) Plan {
	if a.OpenFiles == nil {
		panic(errs.Unsupportedf("Reading files by path"))
	}
	if a.streaming != nil {
		return a.streamFiles(path, options)
	}
	table := must(a.OpenFiles(path, options))
	table.Path = path
	return NewScan(table)
}
