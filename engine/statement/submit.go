package statement

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"math"
	"time"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/engine"
	"tarn/engine/result"
	"tarn/internal/errs"
	"tarn/metastore"
)

const (
	// UntilDone is a wait without end.
	UntilDone time.Duration = math.MaxInt64
	// TimedOut is the class of a statement that took too long.
	TimedOut = "QUERY_EXECUTION_TIMEOUT_EXCEEDED"
)

// Request is a statement to run.
type Request struct {
	SQL string
	// List, if set, gives the result's rows, which have Columns. SQL is then only what the history shows.
	List    Lister
	Columns []datatype.Field
	// The parameters are keyed by name or, for question marks, by number from 1.
	Parameters     map[string]*analyze.Literal
	TextParameters map[string]TextParameter
	// SessionID may be empty. Then the statement starts in Namespace, whose empty parts are the defaults.
	SessionID string
	Namespace analyze.Namespace
	// Tags go into the query history, with the session's.
	Tags map[string]string
	// Timeout can only shorten the session's and the server's, and does nothing if it is zero.
	Timeout time.Duration
	Result  result.Options
	// Wait is how long Submit waits for the end. With CancelAfterWait, the statement does not outlast that.
	Wait            time.Duration
	CancelAfterWait bool
	// Relay ends the wait once the result proves large, and offers it through [Runner.Follow].
	Relay bool
}

// Lister makes rows for [datatype.RowWriter.Add], inside [metastore.Call.Run].
type Lister func(context.Context, *metastore.Call) ([][]any, error)

// job is a statement that this replica runs.
type job struct {
	*metastore.StatementRun
	Request
	call    *metastore.Call
	session session
	started time.Time
	cancel  context.CancelCauseFunc
	// ended may be read once done is closed.
	done  chan struct{}
	ended *Statement
	// large gets the columns of a result that is about to be offered.
	large  chan []datatype.Field
	offers chan *Live
	// relayedRows counts those that a reader has taken.
	relayedRows int64
}

// Submit starts a statement, and waits for it for a while. If ctx ends during the wait, so does the
// statement, since nobody would learn its id.
func (r *Runner) Submit(ctx context.Context, call *metastore.Call, request Request) (*Statement, error) {
	session, err := startingSession(ctx, call, request)
	if err == nil {
		request.Parameters, err = request.allParameters(session.Zone())
	}
	tags := engine.ParseTags(session.Tags)
	maps.Copy(tags, request.Tags)
	if err = cmp.Or(err, engine.CheckTags(tags)); err != nil {
		return nil, err
	}
	j := &job{
		StatementRun: call.BeginStatement(request.SQL, request.SessionID, tags), Request: request,
		call: call.Fork(), session: session, started: time.Now(), done: make(chan struct{}),
		large: make(chan []datatype.Field, 1), offers: make(chan *Live),
	}
	if err := r.start(j); err != nil {
		return nil, err
	}
	timer := time.NewTimer(request.Wait)
	defer timer.Stop()
	select {
	case <-j.done:
	case <-ctx.Done():
		j.cancel(context.Canceled)
	case columns := <-j.large:
		return j.leaveRunning(call, columns), nil
	case <-timer.C:
		if !request.CancelAfterWait {
			return j.leaveRunning(call, nil), nil
		}
		j.cancel(context.Canceled)
	}
	<-j.done
	return j.ended, nil
}

// leaveRunning answers the submitter before the statement has ended.
func (j *job) leaveRunning(submitter *metastore.Call, columns []datatype.Field) *Statement {
	err := cmp.Or(j.Announce(), submitter.Run(func() error { submitter.NoteStatement("submitStatement", j.ID, nil); return nil }))
	if err == nil {
		return &Statement{ID: j.ID, State: Running, Manifest: result.Manifest{Columns: columns}}
	}
	// Refusing the request would invite a retry while the statement runs on, so its true outcome is reported.
	j.cancel(err)
	<-j.done
	return j.ended
}

// CancelAfter ends a statement at the server's limit, or at the least of the others that are not zero.
func CancelAfter(cancel context.CancelCauseFunc, limit time.Duration, others ...time.Duration) *time.Timer {
	for _, other := range others {
		limit = min(limit, cmp.Or(other, limit))
	}
	return time.AfterFunc(limit, func() {
		cancel(errs.New(errs.TooLarge, TimedOut, "The statement has run for longer than its limit of %s.", limit))
	})
}

func (r *Runner) run(ctx context.Context, j *job) (s *Statement) {
	defer CancelAfter(j.cancel, r.timeout, j.session.Timeout, j.Timeout).Stop()
	defer time.AfterFunc(announceAfter, func() { _ = j.Announce() }).Stop() // whoever needs it tries again
	chunks := &keeper{ctx: ctx, run: j.StatementRun}
	err := j.call.RunStatement(j.StatementRun, func() (err error) {
		if s, err = r.execute(ctx, j, chunks); errs.Is(err, errs.Canceled) && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	}, func(err error) metastore.Outcome {
		if err != nil {
			s = failed(j.ID, err)
		}
		return s.outcome()
	})
	if err == nil {
		return s
	}
	if failure := errs.From(err); failure.Cause != nil && failure.Code != errs.Canceled {
		slog.Warn("A statement failed", "statement_id", j.ID, "class", failure.Class, "cause", failure.Cause)
	}
	chunks.discard()
	return failed(j.ID, err)
}

func (r *Runner) execute(ctx context.Context, j *job, chunks *keeper) (*Statement, error) {
	rows := result.Writer{Manifest: result.Manifest{Options: j.Result}, Keep: chunks.keep}
	relayed := &relay{ctx: ctx, job: j, stored: &rows, decided: !j.Relay}
	defer relayed.release()
	next, err := r.produce(ctx, j, relayed)
	if err == nil {
		err = relayed.flush()
	}
	if err == nil || errors.Is(err, result.ErrFull) {
		err = rows.Finish()
	}
	if err = cmp.Or(err, chunks.wait()); err == nil {
		err = j.session.advance(ctx, j.call, next)
	}
	s := &Statement{
		ID: j.ID, State: Succeeded, Manifest: rows.Manifest, Namespace: next.Namespace,
		Expires: time.Now().Add(metastore.ResultRetention), files: j.ResultFiles, relayedRows: j.relayedRows,
	}
	if len(s.Chunks) == 1 {
		s.Content = chunks.last
	}
	return s, err
}

func (r *Runner) produce(ctx context.Context, j *job, sink engine.Sink) (engine.Session, error) {
	if j.List == nil {
		return r.engine.Execute(ctx, j.call, engine.Statement{SQL: j.SQL, Session: j.session.Session, Parameters: j.Parameters}, sink)
	}
	rows, err := j.List(ctx, j.call)
	if err == nil {
		err = engine.Reply(sink, j.Columns, rows)
	}
	return j.session.Session, err
}
