// Package statement runs statements in the background, in sessions or alone, for every protocol.
//
// Start at [Runner.Submit]. The metastore keeps sessions, statements and results where every replica finds
// them. Each later look at one is authorized and audited again, so a revoke also closes results that were
// computed before it. The methods that take a call run inside [metastore.Call.Run].
package statement

import (
	"bytes"
	"context"
	"encoding/gob"
	"time"

	"tarn/audit"
	"tarn/dialect/analyze"
	"tarn/engine/result"
	"tarn/internal/errs"
	"tarn/metastore"
)

// State is where a statement is in its life.
type State string

// The states, by their names in the API.
const (
	Running   State = "RUNNING"
	Succeeded State = "SUCCEEDED"
	Failed    State = "FAILED"
	Canceled  State = "CANCELED"
	Closed    State = "CLOSED"
)

// Statement is an execution as it was at one moment. It is stored as a gob, since a result can have types,
// such as INTERVAL, that refuse to be stored as JSON.
type Statement struct {
	ID    string
	State State
	// Failure is set if it has failed or was canceled.
	Failure *errs.Error
	result.Manifest
	// Content is the only chunk, if that is small or has just been made.
	Content []byte
	// Namespace is the session's, after the statement.
	Namespace analyze.Namespace
	// Expires is when the result will be gone.
	Expires time.Time

	files metastore.ResultFiles
	// relayedRows came before those of the manifest, and have gone to a reader.
	relayedRows int64
}

func failed(id string, err error) *Statement {
	failure := *errs.From(err)
	failure.Cause = nil
	if failure.Code == errs.Canceled {
		return &Statement{ID: id, State: Canceled, Failure: &failure}
	}
	return &Statement{ID: id, State: Failed, Failure: &failure}
}

func (s Statement) outcome() metastore.Outcome {
	outcome := metastore.Outcome{Rows: s.relayedRows + s.Rows, Blank: s.State == Succeeded && s.Columns == nil}
	if s.Bytes > smallResult {
		s.Content, outcome.StoredBytes = nil, s.Bytes
	}
	if s.relayedRows > 0 { // a part must not pass for the whole
		s = Statement{ID: s.ID, State: Closed}
	}
	var content bytes.Buffer
	_ = gob.NewEncoder(&content).Encode(s) // plain data always encodes
	outcome.Content = content.Bytes()
	return outcome
}

// Find returns a statement to its author, if they may still read all that it read. Action names the audit record.
func (r *Runner) Find(ctx context.Context, call *metastore.Call, id, action string) (*Statement, error) {
	kept, err := call.FindStatement(ctx, id, action)
	switch {
	case err != nil:
		return nil, err
	case kept.Running:
		return &Statement{ID: id, State: Running}, nil
	case kept.Lost:
		return failed(id, metastore.ErrReplicaLost), nil
	case kept.Content == nil:
		return &Statement{ID: id, State: Closed}, nil
	}
	s := &Statement{files: kept.ResultFiles}
	return s, gob.NewDecoder(bytes.NewReader(kept.Content)).Decode(s)
}

// FindByLink returns a statement to whoever holds a [metastore.Call.Ticket] for it. It acts as the ticket's issuer.
func (r *Runner) FindByLink(ctx context.Context, origin audit.Origin, id, ticket string) (s *Statement, _ error) {
	call, err := r.metastore.EnterByTicket(origin, id, ticket)
	if err != nil {
		return nil, err
	}
	err = call.Run(func() (err error) {
		s, err = r.Find(ctx, call, id, "downloadStatementResult")
		return err
	})
	return s, err
}

// RequireChunk refuses an index that the result does not have.
func (s *Statement) RequireChunk(index int) error {
	if index < 0 || index >= len(s.Chunks) {
		return errs.New(errs.NotFound, "CHUNK_NOT_FOUND", "The statement has no chunk %d. Its state is %s.", index, s.State)
	}
	return nil
}

// Chunk returns the content of a chunk. It decides nothing: whoever has s may have its result.
func (*Runner) Chunk(ctx context.Context, s *Statement, index int) ([]byte, error) {
	if err := s.RequireChunk(index); err != nil {
		return nil, err
	}
	if s.Content != nil {
		return s.Content, nil
	}
	return s.files.Chunk(ctx, index, s.Chunks[index].Bytes)
}

// Cancel stops a statement, wherever it runs, and waits for it. A write that has reached its commit still succeeds.
func (r *Runner) Cancel(ctx context.Context, call *metastore.Call, id string) error {
	return call.CancelStatement(ctx, id, func() { r.stop(id, context.Canceled) })
}

// CloseStatement is [Runner.Cancel], and then deletes the result.
func (r *Runner) CloseStatement(ctx context.Context, call *metastore.Call, id string) error {
	return call.CloseStatement(ctx, id, func() { r.stop(id, context.Canceled) })
}

// IsInline reports whether the result is delivered with the statement, and not by links.
func (s *Statement) IsInline() bool {
	return s.Disposition == result.Inline || s.Disposition == result.InlineIfSmall && s.Bytes <= smallResult
}
