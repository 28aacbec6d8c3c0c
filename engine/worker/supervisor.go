package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/dustin/go-humanize"

	"tarn/internal/errs"
)

// A runaway allocation shows within this time. A second attempt that takes longer no longer holds up the others.
const longestTurn = 5 * time.Second

// Query is SQL to run, with the rows that it reads from the server.
type Query struct {
	SQL    string
	Inputs []Input
	// Setup holds repeatable statements that must have run in the worker's life. Undoes, if set, is one that this query takes back.
	Setup  []string
	Undoes string
	// Hold, if set, readies the files that the query reads. They stay until release is called.
	Hold func(ctx context.Context) (release func(), err error)
	// KeepFooters lets the engine remember the footers of the Parquet files that the query reads.
	KeepFooters bool
	// Share, if set, is whose share of the engine's turns the query takes, instead of its author's.
	Share string
	// Nested marks a query that runs inside another's input. It gets no second attempt: that could wait for the outer one's.
	Nested bool
	// Origin is what the caller made the query from. It stays in the server.
	Origin any
}

// Input becomes a temporary table whose columns have the given DuckDB types.
type Input struct {
	Table   string
	Types   []string
	Schema  *arrow.Schema
	Batches func(ctx context.Context, emit func(arrow.RecordBatch) error) error

	deletionsKey int64
}

// EngineError is DuckDB's own message. It may show paths and generated SQL, so it is not for users.
type EngineError string

func (e EngineError) Error() string { return string(e) }

// lostError means that the worker died, or can no longer be trusted.
type lostError struct{ cause error }

func (e *lostError) Error() string { return "the worker was lost: " + e.cause.Error() }

// Supervisor keeps a worker running and sends it queries.
type Supervisor struct {
	command []string
	config  Config

	mu      sync.Mutex
	current *process
	closed  bool
	// Second attempts take turns, so that the query that killed the worker does not take them down again.
	retrying chan struct{}
}

// Start runs command, which must call [Serve], as the worker.
func Start(command []string, config Config) (*Supervisor, error) {
	s := &Supervisor{command: command, config: config, retrying: make(chan struct{}, 1)}
	_, err := s.process()
	return s, err
}

// Close ends the worker and its queries.
func (s *Supervisor) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.current.kill()
}

// ResidentBytes is the worker's memory.
func (s *Supervisor) ResidentBytes() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current.residentBytes()
}

func (s *Supervisor) process() (*process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errs.New(errs.Unavailable, "SERVER_STOPPING", "Tarn is stopping.")
	}
	if s.current == nil || !s.current.alive() {
		started, err := startProcess(s.command, s.config)
		if err != nil {
			return nil, err
		}
		s.current = started
	}
	return s.current, nil
}

// Run streams a query's result to emit, and returns its schema. If the worker dies before the first batch,
// or runs out of memory that other queries share, the query gets one more attempt.
func (s *Supervisor) Run(ctx context.Context, query Query, emit func(arrow.RecordBatch) error) (*arrow.Schema, error) {
	if query.Hold != nil {
		release, err := query.Hold(ctx)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	emitted := false
	schema, bystander, err := s.attempt(ctx, query, func(batch arrow.RecordBatch) error {
		emitted = true
		return emit(batch)
	})
	if !bystander || emitted || query.Nested {
		return schema, err
	}
	select {
	case s.retrying <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	endTurn := sync.OnceFunc(func() { <-s.retrying })
	defer endTurn()
	defer time.AfterFunc(longestTurn, endTurn).Stop()
	schema, _, err = s.attempt(ctx, query, emit)
	return schema, err
}

// attempt runs a query once. Bystander is true if it failed, and another query may be to blame.
func (s *Supervisor) attempt(ctx context.Context, query Query, emit func(arrow.RecordBatch) error) (_ *arrow.Schema, bystander bool, _ error) {
	p, err := s.process()
	if err != nil {
		return nil, false, err
	}
	number, others := p.started.Add(1), p.queries.Add(1)-1
	defer p.queries.Add(-1)
	var schema *arrow.Schema
	if err = p.setUp(ctx, query); err == nil {
		schema, err = p.run(ctx, query, emit)
	}
	if err != nil && ctx.Err() != nil {
		return nil, false, context.Cause(ctx)
	}
	if lost, isLost := errors.AsType[*lostError](err); isLost {
		p.kill()
		slog.Warn("The query worker was lost and will be replaced", "over_memory_cap", p.overCap.Load(), "error", lost.cause)
		return nil, true, s.explainLoss(p).Because(lost)
	}
	message, _ := errors.AsType[EngineError](err)
	hadCompany := others > 0 || p.started.Load() > number
	return schema, hadCompany && strings.HasPrefix(string(message), "Out of Memory Error"), err
}

func (s *Supervisor) explainLoss(p *process) *errs.Error {
	if p.overCap.Load() {
		return errs.New(errs.TooLarge, "OUT_OF_MEMORY", "The query was stopped because the engine passed its memory cap of %s.",
			humanize.IBytes(uint64(s.config.MemoryCap)))
	}
	return errs.New(errs.Unavailable, "ENGINE_FAILURE", "The engine stopped while it ran the query, and has been restarted. A data file may be corrupt.")
}

func (p *process) setUp(ctx context.Context, query Query) error {
	if query.Undoes != "" {
		p.hasRun.Delete(query.Undoes)
	}
	for _, statement := range query.Setup {
		if _, has := p.hasRun.Load(statement); has {
			continue
		}
		p.settingUp.Lock()
		_, err := p.run(ctx, Query{SQL: statement}, func(arrow.RecordBatch) error { return nil })
		if p.settingUp.Unlock(); err != nil {
			return err
		}
		p.hasRun.Store(statement, true)
	}
	return nil
}

func (p *process) run(ctx context.Context, query Query, emit func(arrow.RecordBatch) error) (*arrow.Schema, error) {
	conn, err := p.dial()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	// If sending fails, the reply says why.
	if err := send(ctx, conn, query); err != nil {
		if _, lost := errors.AsType[*lostError](err); !lost {
			return nil, err
		}
	}
	in := bufio.NewReaderSize(conn, bufferSize)
	batches, err := ipc.NewReader(in)
	if err != nil {
		return nil, &lostError{err}
	}
	defer batches.Release()
	for batches.Next() {
		if err := emit(batches.RecordBatch()); err != nil {
			return nil, err
		}
	}
	var end trailer
	switch err := errors.Join(batches.Err(), readLine(in, &end)); {
	case err != nil:
		return nil, &lostError{err}
	case strings.HasPrefix(end.Error, "FATAL Error"): // DuckDB refuses all further work
		return nil, &lostError{EngineError(end.Error)}
	case end.Error != "":
		return nil, EngineError(end.Error)
	}
	return batches.Schema(), nil
}

// send tells failures of the socket, as lostError, from those of an input.
func send(ctx context.Context, conn io.Writer, query Query) error {
	lost := func(err error) error {
		if err != nil {
			return &lostError{err}
		}
		return nil
	}
	asked := request{SQL: query.SQL, KeepFooters: query.KeepFooters}
	for _, input := range query.Inputs {
		asked.Inputs = append(asked.Inputs, inputHeader{input.Table, input.Types, input.deletionsKey})
	}
	out := bufio.NewWriterSize(conn, bufferSize)
	if err := json.NewEncoder(out).Encode(asked); err != nil {
		return lost(err)
	}
	for _, input := range query.Inputs {
		stream := ipc.NewWriter(out, ipc.WithSchema(input.Schema))
		if err := input.Batches(ctx, func(batch arrow.RecordBatch) error { return lost(stream.Write(batch)) }); err != nil {
			return err
		}
		if err := stream.Close(); err != nil {
			return lost(err)
		}
	}
	return lost(out.Flush())
}
