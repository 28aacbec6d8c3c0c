// Package analyze resolves the names and types of a parsed query, by Spark's ANSI rules, into a [Plan].
//
// It does no I/O: its caller's [Environment] finds tables, and refuses those that the user may not read.
// Every implicit cast is explicit in the plan, and every call carries its translation to DuckDB, which
// comes from the function table (see functions.go). Like the parser, it unwinds by panicking with an
// *errs.Error.
package analyze

import (
	"cmp"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// Table is a relation that the environment has opened to the query.
type Table struct {
	Name catalog.Name
	// Path is set in the place of the name for files that are read by path.
	Path    string
	Columns []datatype.Field
	// WholeDigits bounds the digits before the point in some columns, by name.
	WholeDigits map[string]int
	// Source is the environment's own handle on the rows.
	Source any
	// HasDeletedRows is set if the table's files hold rows that it no longer has.
	HasDeletedRows bool
	Protections    []Protection
	// HasMetadata is set if the last column is of [MetadataType]. Only its name reaches it.
	HasMetadata bool
	// Streamed is set if the rows are one batch of a stream.
	Streamed bool
	// View is set, in the place of all but the name, if the relation is one.
	View *Stored
}

// Environment is all that a query can know of the world.
type Environment struct {
	OpenTable    func(catalog.Name) (*Table, error)
	OpenFunction func(catalog.Name) (*Stored, error)
	// OpenFiles opens the files at a path, for read_files. Options' names are in lowercase.
	OpenFiles func(path string, options map[string]string) (*Table, error)
	// OpenPast opens an earlier version of an opened table, or its change feed.
	OpenPast func(*Table, catalog.Past) (*Table, error)
	// OpenKafka opens the records of topics, for read_kafka.
	OpenKafka func(options map[string]string) (*Table, error)
	// OpenStream opens a stream's next batch. It is nil outside a flow.
	OpenStream func(Stream) (*Table, error)
	// OpenEventLog opens that of a pipeline, or of the one that writes a table.
	OpenEventLog func(catalog.Kind, catalog.Name) (*Table, error)
	// Local is nil outside a pipeline.
	Local Local
	// Evaluate runs a plan of one column, and returns its values as literals hold them.
	Evaluate func(Plan) ([]any, error)
	// Temporary holds the session's views, by folded name.
	Temporary map[string]*Stored
	Namespace
	// Identity returns the caller's name, and the folded names of its groups.
	Identity func() (name string, groups []string, _ error)
	// RecipientProperty is nil where current_recipient cannot be used, and returns nil if the caller is no recipient.
	RecipientProperty func(key string) (*string, error)
	Now               time.Time
	// OnClock, if set, hears of each use of Now.
	OnClock func()
	// Zone is the session's time zone.
	Zone       *time.Location
	Parameters map[string]*Literal
	// Wanted, if set, gathers the first type that each untyped NULL is cast to. That types a prepared statement's parameters.
	Wanted map[*Literal]datatype.Type
	// Canceled, if set, ends the analysis once it returns an error.
	Canceled func() error

	// inherited is the statement's budget, inside a view or function.
	inherited *budget
}

// Namespace is what completes a partial name.
type Namespace struct{ Catalog, Schema string }

// DefaultNamespace is where a statement starts, unless its request says otherwise.
var DefaultNamespace = Namespace{Catalog: "main", Schema: "default"}

// Qualify returns the full name of an object of the given kind.
func (n Namespace) Qualify(kind catalog.Kind, parts []string) (catalog.Name, error) {
	missing := kind.Depth() - len(parts)
	if missing < 0 {
		return nil, errs.Invalidf("INVALID_NAME", "%s has too many parts for the name of a %s.", catalog.Name(parts).SQL(), kind.Lower())
	}
	return append(catalog.Name{n.Catalog, n.Schema}[:missing], parts...), nil
}

type analyzer struct {
	*Environment
	source syntax.Source
	// opened makes a table that is named twice the same table, with one audit record.
	opened map[string]*Table
	// streaming is not nil inside STREAM, and holds its options.
	streaming map[string]string
	used      *budget
}

// Query analyzes a query that was parsed from source.
func Query(source syntax.Source, query *syntax.Query, env *Environment) (_ Plan, err error) {
	defer errs.Catch(&err)
	return newAnalyzer(env, source).query(query, nil), nil
}

func newAnalyzer(env *Environment, source syntax.Source) *analyzer {
	return &analyzer{Environment: env, source: source, opened: map[string]*Table{}, used: cmp.Or(env.inherited, &budget{})}
}

// NewScan reads a whole table.
func NewScan(table *Table) *Scan {
	scan := &Scan{Table: table}
	for _, field := range table.Columns {
		column := &Column{Name: field.Name, DataType: field.Type}
		if digits, known := table.WholeDigits[field.Name]; known && field.Type.Kind == datatype.KindDecimal {
			column.spare = max(0, field.Type.Precision-field.Type.Scale-digits)
		}
		scan.Output = append(scan.Output, column)
	}
	if table.HasMetadata {
		scan.Output[len(scan.Output)-1].metadata = true
	}
	return scan
}

func (a *analyzer) errorf(at syntax.Node, class, format string, args ...any) *errs.Error {
	return a.source.Errorf(at, class, format, args...)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(errs.From(err))
	}
	return value
}

func quote(parts ...string) string {
	return "`" + strings.Join(parts, "`.`") + "`"
}
