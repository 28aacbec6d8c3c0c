package statement

import (
	"context"
	"errors"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
	"tarn/engine/result"
	"tarn/metastore"
)

const (
	// A result that passes relayBytes is offered to a reader, for as long as offerTime.
	relayBytes = 4 << 20
	offerTime  = time.Second
	// patience is how long in all a query keeps its turn in the engine while its reader is slow.
	patience = 5 * time.Second
)

// Live is a large result that goes to one reader on this replica while it is computed, which spares storing it.
type Live struct {
	Columns []datatype.Field

	job     *job
	receipt metastore.Receipt
	// batches is closed at the query's end, or once the rest goes to storage. It has no buffer, since a batch may be of any size.
	batches chan arrow.RecordBatch
}

// relay is a statement's sink. Without [Request.Relay], or a reader who is in time, the rows go to stored.
type relay struct {
	ctx    context.Context
	job    *job
	stored *result.Writer

	// held are the first batches, until it is decided where they go.
	held      []arrow.RecordBatch
	heldBytes int64
	decided   bool
	// live is set while a reader takes the batches.
	live   *Live
	waited time.Duration
}

func (r *relay) Begin(columns []datatype.Field) error {
	if r.job.relayedRows > 0 {
		return errors.New("the statement started over after some of its rows had left")
	}
	r.held, r.heldBytes = nil, 0
	return r.stored.Begin(columns)
}

func (r *relay) Write(batch arrow.RecordBatch) error {
	if r.live == nil && r.decided {
		return r.stored.Write(batch)
	}
	if batch.Retain(); r.decided {
		return r.send(batch)
	}
	if r.held, r.heldBytes = append(r.held, batch), r.heldBytes+result.SizeOf(batch); r.heldBytes < relayBytes {
		return nil
	}
	if err := r.offer(); err != nil {
		return err
	}
	return r.flush()
}

// offer first makes the audit records of the statement's reads durable, since its rows may now leave.
func (r *relay) offer() error {
	if err := r.job.call.Run(r.job.Announce); err != nil {
		return err
	}
	live := &Live{Columns: r.stored.Columns, job: r.job, receipt: r.job.call.Receipt(), batches: make(chan arrow.RecordBatch)}
	r.job.Relay = false // once, even if it starts over
	r.job.large <- live.Columns
	select {
	case r.job.offers <- live:
		r.live = live
	case <-time.After(offerTime):
	case <-r.ctx.Done():
	}
	return context.Cause(r.ctx)
}

// flush passes on the batches that were held.
func (r *relay) flush() error {
	held := r.held
	r.held, r.decided = nil, true
	for _, batch := range held {
		if err := r.Write(batch); err != nil {
			return err
		}
	}
	return nil
}

func (r *relay) send(batch arrow.RecordBatch) error {
	start, rows := time.Now(), batch.NumRows()
	select {
	case r.live.batches <- batch:
		r.job.relayedRows, r.waited = r.job.relayedRows+rows, r.waited+time.Since(start)
		return nil
	case <-time.After(patience - r.waited):
		r.release()
		return r.stored.Write(batch)
	case <-r.ctx.Done():
		return context.Cause(r.ctx)
	}
}

// release tells the reader that no more batches come this way.
func (r *relay) release() {
	if r.live != nil {
		close(r.live.batches)
		r.live = nil
	}
}

// Follow waits a while for a running statement that [Runner.Find] has given its author. It returns early if the
// statement ends here, or with its result if that is offered. The taker must then call [Live.Admit] and [Runner.Drain].
func (r *Runner) Follow(ctx context.Context, s *Statement, longest time.Duration) *Live {
	r.mu.Lock()
	j := r.unfinished[s.ID]
	r.mu.Unlock()
	if j == nil { // it runs elsewhere
		j = &job{}
	}
	select {
	case live := <-j.offers:
		return live
	case <-j.done:
	case <-ctx.Done():
	case <-time.After(longest):
	}
	return nil
}

// Admit refuses if the caller can no longer read all that the statement reads. Action names the audit record.
func (l *Live) Admit(call *metastore.Call, action string) error {
	err := call.Recheck(l.receipt)
	call.NoteStatement(action, l.job.ID, err)
	return err
}

// Abandon ends the statement, if it has not ended. Nobody else could have the rest of its result.
func (l *Live) Abandon() { l.job.cancel(context.Canceled) }

// Drain gives visit the whole result. It fails if the statement does, even after some batches.
func (r *Runner) Drain(ctx context.Context, l *Live, visit func(arrow.RecordBatch) error) error {
	defer l.Abandon()
	defer context.AfterFunc(ctx, l.Abandon)()
	for batch := range l.batches {
		if err := visit(batch); err != nil {
			return err
		}
	}
	<-l.job.done
	rest := l.job.ended
	if rest.Failure != nil {
		return rest.Failure
	}
	if len(rest.Chunks) > 0 {
		defer rest.files.Discard(ctx)
	}
	return r.EachBatch(ctx, rest, visit)
}
