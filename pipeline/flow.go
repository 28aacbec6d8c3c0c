package pipeline

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/dialect/analyze"
	"tarn/engine"
	"tarn/internal/errs"
	"tarn/metastore"
)

// What a pipeline remembers of a table, in its [catalog.Dataset.Marks].
const (
	// resetMark is the update that has created the table or started it afresh.
	resetMark = "reset"
	// declaredMark digests its statement, and shapeMark the part of that which the rows so far depend on.
	declaredMark, shapeMark = "declared", "shape"
	// inputsMark digests the query and the inputs that its rows were computed from.
	inputsMark = "inputs"
	// onceMark and a flow's key say that the flow has run its one time.
	onceMark = "once "
)

// batch is one attempt at one commit of a flow.
type batch struct {
	*run
	*engine.Refresh
	ctx   context.Context
	call  *metastore.Call
	flow  *flow
	write *metastore.DatasetWrite
	// afresh is set if the write creates the table, or discards all that it had.
	afresh bool
	analysis
	// last is what is left to report of the flow, if this batch turns out to be its last.
	last report
}

func (r *run) runFlow(ctx context.Context, f *flow) (report, error) {
	if f.target.published != nil {
		return report{status: Completed}, r.publish(ctx, f.target)
	}
	for reading := f.reading(); ; {
		fill := (*batch).fill
		if f.Changes != nil {
			fill = (*batch).journal
		}
		b, err := r.commit(ctx, f, reading, fill)
		if err == nil && f.Changes != nil {
			err = r.applyChanges(ctx, f, b.sources)
		}
		if err != nil || reading == nil || !reading.More {
			return b.last, err
		}
	}
}

// reading is nil for a flow that may read no stream.
func (f *flow) reading() *engine.Flow {
	if f.target.Type != catalog.StreamingTable || f.Once {
		return nil
	}
	reading := &engine.Flow{Name: f.key}
	if f.Changes != nil {
		reading.Keys = f.Changes.Keys
	}
	return reading
}

// commit has fill make at most one commit, and returns its last attempt.
func (r *run) commit(ctx context.Context, f *flow, reading *engine.Flow, fill func(*batch) error) (*batch, error) {
	b := &batch{}
	err := r.as(ctx, func(call *metastore.Call) error {
		statement := engine.Statement{Session: f.session, Parameters: r.parameters(), Flow: reading}
		return r.engine.Refresh(ctx, call, f.target.stored, statement, func(refresh *engine.Refresh) error {
			b = &batch{run: r, Refresh: refresh, ctx: ctx, call: call, flow: f, last: report{status: Completed}}
			return fill(b)
		})
	})
	if err == nil && r.Standalone != nil && b.call.Kept(f.target.stored) != nil { // so that dropping the table ends the update
		r.Delegation.On = b.call.Kept(f.target.stored).ID
	}
	return b, err
}

// open starts the write on a table. A full refresh empties it with the update's first commit, wherever that is made.
func (b *batch) open(name catalog.Name, declared catalog.Dataset, operation string) (err error) {
	if b.write, err = b.call.WriteDataset(b.ctx, name, declared, operation); err != nil {
		return err
	}
	if b.afresh = b.write.Creates() || b.flow.target.full && b.marks()[resetMark] != b.ID; b.afresh {
		b.write.Replace()
		b.write.Dataset.Marks = map[string]string{resetMark: b.ID}
	}
	return nil
}

func (b *batch) openTarget(operation string) error {
	d := b.flow.target
	err := b.open(d.stored, catalog.Dataset{Type: d.Type, Private: d.Private, Standalone: b.Standalone != nil}, operation)
	if err == nil && b.Standalone != nil && b.Standalone.Declares {
		b.write.Reschedule(d.Schedule)
	}
	return err
}

func (b *batch) marks() map[string]string { return b.write.Dataset.Marks }

// fill is the batch of a flow without AUTO CDC.
func (b *batch) fill() error {
	if b.flow.target.Type == catalog.MaterializedView {
		return b.compute()
	}
	if err := b.openTarget("STREAMING UPDATE"); err != nil {
		return err
	}
	rows, err := b.nextRows(b.targetRows)
	if rows == nil {
		return err
	}
	if part := analyze.NeedsState(rows); part != "" {
		if b.analysis = (analysis{recomputes: part}); len(b.flow.target.flows) > 1 {
			return b.write.Fail(errNeedsState(part, "its table has other flows"))
		}
		return b.compute()
	}
	if _, err := b.define(b.flow.target.declaration(analyze.Fields(rows), "append"), false); err != nil {
		return b.write.Fail(err)
	}
	return b.store(rows, Running)
}

// nextRows analyzes the flow's next batch. It returns no rows after an error, and for a flow that has run its one time.
func (b *batch) nextRows(analyzeRows func() (analyze.Plan, error)) (rows analyze.Plan, err error) {
	switch once := onceMark + b.flow.key; {
	case !b.flow.Once:
		err = b.Stream(b.write)
	case b.marks()[once] != "":
		b.last.unchanged = true
		return nil, b.write.Skip()
	default:
		b.marks()[once] = b.ID
	}
	if err == nil {
		rows, err = analyzeRows()
	}
	if err == nil {
		err = b.flow.requireStream(rows)
	}
	if err != nil {
		return nil, b.write.Fail(err)
	}
	return rows, nil
}

func (f *flow) requireStream(rows analyze.Plan) error {
	if f.reading() == nil || analyze.ReadsStream(rows) {
		return nil
	}
	return f.errorf(f.Query, "STREAMING_TABLE_NEEDS_STREAM",
		"The query of a streaming table must read a stream, as in FROM STREAM source. Otherwise use a materialized view, or a flow with ONCE.")
}

func errNeedsState(part, reason string) error {
	return errs.Invalidf("STREAM_NEEDS_STATE", "With %s, the rows of a stream depend on each other, and the query cannot be computed anew, because %s. "+
		"Stream the rows into a table first, and define a materialized view on that.", part, reason)
}

// compute replaces the table's rows by those of its query, unless they would be the same.
func (b *batch) compute() error {
	if err := b.openTarget("REFRESH"); err != nil {
		return err
	}
	rows, err := b.targetRows()
	var inputs string
	if err == nil && !b.readsClock {
		inputs, err = b.Key(rows)
	}
	redefined := false
	if err == nil {
		redefined, err = b.define(b.flow.target.declaration(analyze.Fields(rows), "compute"), true)
	}
	if err != nil {
		return b.write.Fail(err)
	}
	if inputs != "" && inputs == b.marks()[inputsMark] && !redefined {
		b.last.unchanged = true
		return b.write.Skip()
	}
	b.write.Overwrite()
	b.marks()[inputsMark] = inputs
	if b.Continuous {
		return b.store(rows, Running)
	}
	b.last = report{} // the commit has it
	return b.store(rows, Completed)
}

// store commits rows that have passed their expectations, with their lineage, their counts and the flow's new status.
func (b *batch) store(rows analyze.Plan, status string) error {
	b.write.Trace(analyze.Flow(rows, analyze.Fields(rows)))
	counts, err := b.judge()
	if err != nil {
		return b.write.Fail(err)
	}
	b.reportWith(status, counts)
	_, err = b.Write(b.write, rows)
	return err
}

// reportWith has the commit add its own rows to counts, and report them.
func (b *batch) reportWith(status string, counts Counts) {
	b.write.Step = func(ctx context.Context, tx pgx.Tx, metrics map[string]int64) error {
		counts.Rows = cmp.Or(metrics["numOutputRows"], metrics["numTargetRowsInserted"]+metrics["numTargetRowsUpdated"])
		counts.Deleted = metrics["numTargetRowsDeleted"]
		return b.saveReport(ctx, tx, b.flow.name, report{status: status, counts: &counts})
	}
}
