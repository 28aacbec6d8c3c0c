package engine

import (
	"context"
	"encoding/hex"
	"os"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/metastore"
)

// DatasetRunner runs the statements on streaming tables and materialized views, which need pipelines.
type DatasetRunner func(context.Context, *metastore.Call, Statement, syntax.DatasetCommand) error

// RunDatasetsWith must be called before the first statement.
func (e *Engine) RunDatasetsWith(run DatasetRunner) { e.datasets = run }

// Refresh has the steps from which a pipeline makes one commit to one of its tables.
type Refresh struct {
	x   *execution
	ctx context.Context
	dir string
}

// Refresh runs work inside [metastore.Call.Run], and again after a conflict on the table.
func (e *Engine) Refresh(ctx context.Context, call *metastore.Call, table catalog.Name, statement Statement, work func(*Refresh) error) error {
	ctx, end := context.WithCancel(onBehalf(ctx, call)) // which frees what the batch has pinned
	defer end()
	return call.Retrying(ctx, table, func() error {
		dir, err := os.MkdirTemp(e.workDir, "refresh-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		x := &execution{Engine: e, Statement: statement, call: call, sink: Discard{}}
		return x.guessing(func() error { return work(&Refresh{x, ctx, dir}) })
	})
}

// Discard is a [Sink] for a statement whose result nobody wants.
type Discard struct{}

// Begin implements [Sink].
func (Discard) Begin([]datatype.Field) error { return nil }

// Write implements [Sink].
func (Discard) Write(arrow.RecordBatch) error { return nil }

// Environment is that of the refresh's statement, in some session.
func (r *Refresh) Environment(session Session) *analyze.Environment {
	env := r.x.environment(r.ctx)
	env.Namespace, env.Zone = session.Namespace, session.Zone()
	return env
}

// Stream has the streams that are opened from now on give their next batches, whose progress commits with a write.
func (r *Refresh) Stream(write *metastore.DatasetWrite) error {
	return r.x.flowInto(r.ctx, write.TableWrite)
}

// StreamsWholeTable reports whether the batches of a stream add up to the rows that its table has.
func StreamsWholeTable(stream analyze.Stream) bool {
	if stream.Table == nil || rowsOf(stream.Table).Table == nil || rowsOf(stream.Table).Relation != nil {
		return false
	}
	options, err := tableStreamOptions(stream)
	return err == nil && !options.Changes && !options.SkipChanges && options.From == nil
}

// KeptTable is the stored rows of one of the pipeline's own tables, with its record and how many rows its files hold.
func (r *Refresh) KeptTable(name catalog.Name) (_ *analyze.Table, _ *catalog.Object, rows int64, _ error) {
	record, kept, err := r.x.call.KeptRows(r.ctx, name)
	if err != nil {
		return nil, nil, 0, err
	}
	return r.x.relation(name, nil, kept), record, countRows(kept.Files), nil
}

// Key is the same for two plans only if they give the same rows. It is empty if they could differ another time.
func (*Refresh) Key(plan analyze.Plan) (string, error) {
	key, _, err := planKey(plan, &format.Table{})
	return hex.EncodeToString(key), err
}

// Count returns how many rows a projection has, and how many of them are true in each of its last columns. Unless they
// are cheap to compute again, and sure to be the same, it keeps them, and has the projection read those from then on.
func (r *Refresh) Count(judged *analyze.Project, last int) (rows int64, met []int64, _ error) {
	counts := make([]int64, last+1)
	if !readsAgain(judged) {
		kept, _, err := r.x.writeScratch(r.ctx, judged, r.dir)
		if err != nil || kept == nil {
			judged.Input = &analyze.Limit{Plan: judged.Input}
			return 0, counts[1:], err
		}
		scan := analyze.NewScan(kept)
		judged.Input, judged.Exprs = scan, nil
		for _, column := range scan.Output {
			judged.Exprs = append(judged.Exprs, column)
		}
	}
	flags, items := &analyze.Project{Input: judged}, "count(*)"
	for i, column := range judged.Output[len(judged.Output)-last:] {
		flags.Output, flags.Exprs = append(flags.Output, &analyze.Column{DataType: column.DataType}), append(flags.Exprs, column)
		items += ", count(*) FILTER (WHERE r" + strconv.Itoa(i) + ")"
	}
	query, err := compile(flags)
	if err != nil {
		return 0, nil, err
	}
	query.SQL = "SELECT " + items + " FROM (" + query.SQL + ")"
	_, err = r.x.run(r.ctx, query, func(batch arrow.RecordBatch) (err error) {
		for i := 0; err == nil && i < len(counts); i++ {
			counts[i], err = strconv.ParseInt(batch.Column(i).ValueStr(0), 10, 64)
		}
		return err
	})
	return counts[0], counts[1:], err
}

// readsAgain holds for a plan that takes each row by itself from a table's Parquet, of which a count needs few columns.
func readsAgain(plan analyze.Plan) bool {
	plain := true
	analyze.Walk(plan, func(node any) bool {
		switch node := node.(type) {
		case *analyze.Scan:
			files := rowsOf(node.Table).Table
			plain = plain && files != nil && files.Encoding == format.Parquet && node.Table.Path == ""
		case *analyze.Project:
			plain = plain && !node.Distinct
		case *analyze.Call:
			plain = plain && node.Class == analyze.Scalar && !node.Volatile
		case *analyze.Filter:
		case analyze.Plan:
			plain = false
		}
		return plain
	})
	return plain
}

// Define gives the table a definition, and the row filter and masks that its statement has, with the commit.
func (r *Refresh) Define(write *metastore.DatasetWrite, definition format.Definition, attachments []syntax.Attachment, in Session) (err error) {
	x := *r.x
	x.Session = in
	if write.Attach, err = x.attachments(attachments); err != nil {
		return err
	}
	return x.define(r.ctx, write.TableWrite, definition)
}

// Write commits a plan's rows, whose columns are the table's by name.
func (r *Refresh) Write(write *metastore.DatasetWrite, plan analyze.Plan) (rows int64, _ error) {
	target := targetOf(write.TableWrite)
	plan, err := analyze.Load(plan, target, r.x.environment(r.ctx))
	if err != nil {
		return 0, write.Fail(err)
	}
	return r.x.write(r.ctx, write.TableWrite, target, plan, nil)
}

// Merge commits a MERGE into a [Refresh.KeptTable], whatever name the statement gives that.
func (r *Refresh) Merge(write *metastore.DatasetWrite, table *analyze.Table, sql string, env *analyze.Environment) error {
	parsed, err := syntax.Parse(syntax.Source(sql))
	if err == nil {
		err = write.Follow(rowsOf(table))
	}
	if err != nil {
		return write.Fail(err)
	}
	x := *r.x
	x.SQL = sql
	return x.modifyOpened(r.ctx, write.TableWrite, table, parsed.(*syntax.Modify), env)
}

func (x *execution) openEventLog(kind catalog.Kind, name catalog.Name) (*analyze.Table, error) {
	rows, err := x.call.EventLog(kind, name)
	return x.relation(nil, metastore.EventLogColumns, rows), err
}
