package analyze

import (
	"maps"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// Stream is what a query asks to read as one: an opened table, or else a function.
type Stream struct {
	Table *Table
	// Changes asks for the table's change feed, with the columns that [Environment.OpenPast] gives it. From, if
	// set, is the first commit to read. Without it, the stream starts with all the rows that the table has.
	Changes bool
	From    *catalog.Moment
	// Function is read_files, with a Path, or read_kafka.
	Function, Path string
	// Options' names are in lowercase.
	Options map[string]string
}

func (a *analyzer) stream(node *syntax.Stream, outer *scope) (Plan, []binding) {
	if a.OpenStream == nil {
		panic(a.errorf(node, "STREAM_OUTSIDE_FLOW", "Only a streaming table or a flow can read a stream. Leave out STREAM to read all rows."))
	}
	streaming := *a
	streaming.streaming = node.Options
	plan, bindings := streaming.relation(node.Relation, outer, nil)
	if !ReadsStream(plan) {
		panic(a.errorf(node, "NOT_A_STREAM", "STREAM takes a table, a view of one, files or a topic."))
	}
	return plan, bindings
}

// openStream gives a stream the options of the STREAM clause that the analyzer is in.
func (a *analyzer) openStream(stream Stream) *Table {
	options := maps.Clone(a.streaming)
	maps.Copy(options, stream.Options)
	if stream.Options = options; stream.Table != nil {
		a.takeTableOptions(&stream)
	}
	table := *must(a.OpenStream(stream))
	table.Streamed = true
	return &table
}

func (a *analyzer) takeTableOptions(stream *Stream) {
	stream.Changes = stream.Changes || strings.EqualFold(stream.Options["readchangefeed"], "true")
	for _, name := range []string{"startingversion", "startingtimestamp"} {
		text, given := stream.Options[name]
		if !given {
			continue
		}
		if stream.From != nil {
			panic(errs.Invalidf("DELTA_STARTING_VERSION_AND_TIMESTAMP_BOTH_SET", "A stream starts at one version or timestamp."))
		}
		value := &syntax.Literal{Kind: syntax.TypedLiteral, Text: text, Type: datatype.String}
		stream.From = new(a.moment(syntax.Moment{Timestamp: name == "startingtimestamp", Value: value}))
	}
}

// rowsOf reads a table that is no view: all of it, or inside STREAM what is new.
func (a *analyzer) rowsOf(table *Table) Plan {
	if a.streaming == nil {
		return a.protect(NewScan(table))
	}
	scan := NewScan(a.openStream(Stream{Table: table}))
	if strings.EqualFold(a.streaming["readchangefeed"], "true") { // which the environment refuses under a filter or mask
		return a.changeFeed(scan)
	}
	return a.protect(scan)
}

// expanded is a view's rows. Inside STREAM, one that has no streams of its own streams all that it reads.
func (a *analyzer) expanded(view *Stored) Plan {
	plan := a.view(view, nil)
	if a.streaming == nil || ReadsStream(plan) {
		return plan
	}
	return a.view(view, a.streaming)
}

// streamChanges is STREAM table_changes.
func (a *analyzer) streamChanges(node *syntax.TableFunction, name *syntax.Name, past catalog.Past) Plan {
	table := must(a.OpenTable(must(a.Qualify(catalog.Table, name.Parts))))
	if table.View != nil || past.To != nil {
		panic(a.errorf(node, "NOT_A_STREAM", "As a stream, table_changes takes a table's name and the first version or timestamp."))
	}
	return a.changeFeed(NewScan(a.openStream(Stream{Table: table, Changes: true, From: &past.From})))
}

// streamFiles is [analyzer.files] inside STREAM.
func (a *analyzer) streamFiles(path string, options map[string]string) Plan {
	if strings.EqualFold(options["format"], "delta") {
		table := must(a.OpenFiles(path, options))
		table.Path = path
		return a.rowsOf(table)
	}
	table := a.openStream(Stream{Function: "read_files", Path: path, Options: options})
	table.Path = path
	return NewScan(table)
}

// cloudFiles is the older spelling of STREAM read_files: a path, a format, and a map of options.
func (a *analyzer) cloudFiles(node *syntax.TableFunction) Plan {
	var pairs []syntax.Expr
	valid := len(node.Args) == 2
	if len(node.Args) == 3 {
		call, isCall := node.Args[2].(*syntax.Call)
		if valid = isCall && len(call.Name) == 1 && call.Name[0] == "map" && len(call.Args)%2 == 0; valid {
			pairs = call.Args
		}
	}
	if !valid || node.Named != nil {
		panic(a.errorf(node, "WRONG_NUM_ARGS", "cloud_files takes a path, a format, and perhaps options as in map('header', 'true')."))
	}
	options := map[string]string{"format": a.spelled(node, node.Args[1]), "infercolumntypes": "false"}
	for i := 0; i < len(pairs); i += 2 {
		options[strings.TrimPrefix(strings.ToLower(a.spelled(node, pairs[i])), "cloudfiles.")] = a.spelled(node, pairs[i+1])
	}
	return a.files(a.spelled(node, node.Args[0]), options)
}

// spelled is the text of a table function's argument, which may be joined from pieces.
func (a *analyzer) spelled(node *syntax.TableFunction, arg syntax.Expr) string {
	if call, ok := arg.(*syntax.Call); ok && len(call.Name) == 1 && (call.Name[0] == "||" || call.Name[0] == "concat") {
		var text strings.Builder
		for _, piece := range call.Args {
			if text.WriteString(a.spelled(node, piece)); text.Len() > syntax.MaxLength {
				panic(errs.Limitf("An argument of %s may be at most %d bytes long.", node.Name[0], syntax.MaxLength))
			}
		}
		return text.String()
	}
	literal, ok := a.expr(arg, &scope{}).(*Literal)
	if !ok || literal.Value == nil {
		panic(a.errorf(arg, "NON_FOLDABLE_ARGUMENT", "%s takes literals that are not NULL.", node.Name[0]))
	}
	return scalar.Format(literal.Value, literal.DataType)
}

// namedOptions is the text of a table function's named arguments.
func (a *analyzer) namedOptions(node *syntax.TableFunction) map[string]string {
	options := map[string]string{}
	for _, option := range node.Named {
		if _, twice := options[option.Name]; twice {
			panic(a.errorf(option.Value, "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", "The option %s is given twice.", quote(option.Name)))
		}
		options[option.Name] = a.spelled(node, option.Value)
	}
	return options
}
