// Package sharing answers a recipient's questions about a shared table, whatever their wire format.
//
// Start at [Reader]. A Delta table is answered with its own files wherever the client can read them and they hold
// nothing that is not shared. All else is copied by [engine.Engine.Materialize]. Every decision on access is the
// metastore's, through [metastore.SharedTable].
package sharing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/engine"
	"tarn/format"
	"tarn/format/delta"
	"tarn/internal/errs"
	"tarn/metastore"
)

// Client is what a recipient's program can read.
type Client struct {
	// Parquet and Delta are the response formats. At least one is set.
	Parquet, Delta bool
	// Features are Delta's reader features, in lowercase.
	Features []string
}

func (c Client) knows(feature string) bool {
	return c.Delta && slices.Contains(c.Features, strings.ToLower(feature))
}

// Reader is one recipient's request on one table. Its methods run inside [metastore.Call.Run].
type Reader struct {
	Engine *engine.Engine
	Call   *metastore.Call
	// Table is the share, schema and table, as the recipient names them.
	Table  catalog.Name
	Client Client
}

// Page asks for part of an answer. The zero value asks for all of it.
type Page struct {
	MaxFiles int
	Token    string
}

// Answer is a table's definition, and then files and later definitions.
type Answer struct {
	// Delta is set if it must go out in that format.
	Delta bool
	// Version is the table's, or the first of the changes.
	Version int64
	Head    Definition
	Entries []Entry
	// Links is set if there are entries.
	Links                  metastore.Links
	NextPage, RefreshToken string
}

// Definition is a table's protocol and columns.
type Definition struct {
	delta.Shape
	// Version is set if an earlier one was asked for.
	Version *int64
	// Files and Bytes are nil if they are not known.
	Files, Bytes *int64
}

// Entry is a file or, with Definition, a change of that.
type Entry struct {
	format.File
	// Action is add, remove or cdc among changes, and otherwise empty.
	Action string
	// Layout names the values in [format.File.Partition].
	Layout *format.Table
	// Commit is nil unless an earlier version was asked for.
	Commit *Commit

	Definition *Definition
	// NewProtocol and NewMetadata say which parts of Definition have changed.
	NewProtocol, NewMetadata bool
}

// Commit is a version, and when it was made if that is known.
type Commit struct {
	Version int64
	Time    time.Time
}

// reading is a request that has been let in.
type reading struct {
	Reader
	*Answer
	table *metastore.SharedTable
	// log is nil for all but a Delta table.
	log    *metastore.SharedLog
	copies []metastore.Materialization
	// rowsSQL gives the rows of a table that has no log.
	rowsSQL string
	// withheld is set for changes.
	withheld metastore.Withheld
}

func (r Reader) read(ctx context.Context, verb string, answer func(*reading) error) (*Answer, error) {
	x := &reading{Reader: r, Answer: &Answer{}}
	return x.Answer, r.Call.ReadShared(ctx, verb, r.Table, func(table *metastore.SharedTable) (err error) {
		if x.log, err = table.Log(ctx); err != nil {
			return err
		}
		x.table = table
		return answer(x)
	})
}

// Version returns the table's or, given a time, the first from then on.
func (r Reader) Version(ctx context.Context, from *time.Time) (int64, error) {
	answer, err := r.read(ctx, "GetTableVersion", func(x *reading) (err error) {
		switch {
		case x.log == nil && from != nil:
			return metastore.NoHistory()
		case x.log == nil:
			x.Answer.Version = x.copiedVersion()
			_, err = x.Engine.Prepare(ctx, x.Call, engine.Statement{SQL: selectAll(x.table)})
		case from != nil:
			x.Answer.Version, err = x.log.VersionFrom(ctx, *from)
		default:
			x.Answer.Version = x.log.Latest.Version
		}
		return err
	})
	return answer.Version, err
}

// Metadata describes the table as it is, or at a moment. It copies nothing.
func (r Reader) Metadata(ctx context.Context, at *catalog.Moment) (*Answer, error) {
	return r.read(ctx, "GetTableMetadata", func(x *reading) error {
		if x.log == nil {
			return x.describeQuery(ctx, at)
		}
		version, err := x.describeVersion(ctx, at)
		if err == nil && !slices.ContainsFunc(version.Table.Files, x.needsCopy) {
			x.Head.Files, x.Head.Bytes = new(int64(len(version.Table.Files))), new(format.TotalSize(version.Table.Files))
		}
		return err
	})
}

func selectAll(table *metastore.SharedTable) string { return "SELECT * FROM " + table.FullName().SQL() }

// withoutVoid selects a table's columns with strings in the place of untyped NULLs, for which clients have no type.
func withoutVoid(table *metastore.SharedTable, columns []datatype.Field) (_ []datatype.Field, sql string) {
	if !datatype.Struct(columns...).Contains(datatype.KindNull) {
		return columns, selectAll(table)
	}
	columns, items := slices.Clone(columns), make([]string, len(columns))
	for i, column := range columns {
		if items[i] = datatype.Backquote(column.Name); column.Type.Contains(datatype.KindNull) {
			columns[i].Type = column.Type.Replace(datatype.KindNull, datatype.String)
			items[i] = fmt.Sprintf("CAST(%s AS %s) AS %[1]s", items[i], columns[i].Type)
		}
	}
	return columns, "SELECT " + strings.Join(items, ", ") + " FROM " + table.FullName().SQL()
}

// describeQuery is for a table that can only be copied.
func (x *reading) describeQuery(ctx context.Context, at *catalog.Moment) error {
	if at != nil {
		return metastore.NoHistory()
	}
	signature, err := x.Engine.Prepare(ctx, x.Call, engine.Statement{SQL: selectAll(x.table)})
	if err != nil {
		return err
	}
	var columns []datatype.Field
	columns, x.rowsSQL = withoutVoid(x.table, signature.Columns)
	shape, err := delta.PlainShape(string(x.table.ID), columns)
	x.Answer.Version = x.copiedVersion()
	return cmp.Or(err, x.begin(shape))
}

// copiedVersion is the version of a table that has no log. Spark's connector reuses the files of a version that it has seen,
// so what can change at any moment, such as a view, has the time for one.
func (x *reading) copiedVersion() int64 {
	if x.table.Format == format.Iceberg && !x.table.Foreign {
		return x.table.Version
	}
	return time.Now().UnixMilli()
}

func (x *reading) describeVersion(ctx context.Context, at *catalog.Moment) (metastore.SharedVersion, error) {
	version, err := x.log.At(ctx, at)
	if err != nil {
		return version, err
	}
	shape, err := x.shapeOf(version.Snapshot)
	if x.Answer.Version = version.Version; at != nil {
		x.Head.Version = &version.Version
	}
	return version, cmp.Or(err, x.begin(shape))
}

// shapeOf depends on no file, so that a client which asks twice is told the same.
func (x *reading) shapeOf(snapshot *delta.Snapshot) (delta.Shape, error) {
	history := x.table.Terms.History
	return snapshot.Shape(func(feature string) bool { return x.Client.knows(feature) && (history || feature != "deletionVectors") }, history)
}

// begin picks the format. Where the client reads both, the plainer one serves a table that needs no more.
func (x *reading) begin(shape delta.Shape) error {
	x.Head.Shape, x.Delta = shape, x.Client.Delta && (!x.Client.Parquet || !shape.Plain())
	return x.requireFeatures(shape)
}

// requireFeatures refuses those that no copy can do without, since they are columns' types.
func (x *reading) requireFeatures(shape delta.Shape) error {
	for _, feature := range shape.Protocol.ReaderFeatures {
		if x.Delta && !x.Client.knows(feature) {
			return errLacks(feature)
		}
	}
	return nil
}

func errLacks(feature string) error {
	return errs.Invalidf("SHARING_FEATURE_NOT_DECLARED",
		"This read needs the Delta feature %s. Ask for responseformat=delta, and name it in readerfeatures.", feature)
}
