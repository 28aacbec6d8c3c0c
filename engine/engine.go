// Package engine runs SQL statements: commands through the metastore, and queries as governed scans on
// DuckDB.
//
// Start at [Engine.Execute]. A query is parsed (dialect/syntax), analyzed against tables that the
// metastore has permitted (dialect/analyze), written as DuckDB's SQL (sqlgen) and run in the worker
// process (worker, duck). User text never reaches DuckDB except as an escaped literal or name.
package engine

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/engine/admission"
	"tarn/engine/hot"
	"tarn/engine/worker"
	"tarn/metastore"
)

// maxRunning is how many queries run at once; the rest wait. It is below the size of the Postgres pool,
// since a scan of the audit log holds a connection.
const maxRunning = 12

// minHotMemory is the least with which filling the hot cache leaves queries enough.
const minHotMemory = 1 << 30

// Config says how to run the worker, and what it may touch.
type Config struct {
	// WorkerCommand runs a program that calls duck.Serve.
	WorkerCommand []string
	// ScratchDir belongs to this engine alone, and is emptied at start.
	ScratchDir string
	// DataDirs are the local folders that hold tables.
	DataDirs  []string
	MemoryCap int64
	// HotSize bounds the hot cache on disk. Zero turns it off.
	HotSize int64
}

// Engine runs statements. It is safe for concurrent use.
type Engine struct {
	worker   *worker.Supervisor
	workDir  string
	datasets DatasetRunner
	queue    *admission.Queue
	// hot is nil if it is off.
	hot *hot.Cache
}

// Start starts an engine and its worker.
func Start(config Config) (*Engine, error) {
	e := &Engine{workDir: filepath.Join(config.ScratchDir, "work"), queue: admission.NewQueue(maxRunning)}
	if err := os.RemoveAll(config.ScratchDir); err != nil {
		return nil, err
	}
	err := os.MkdirAll(e.workDir, 0o700)
	if err != nil {
		return nil, err
	}
	hotDir := filepath.Join(config.ScratchDir, "hot")
	if config.HotSize > 0 && config.MemoryCap >= minHotMemory {
		if e.hot, err = hot.Open(hotDir, config.HotSize, e.detachHot); err != nil {
			return nil, err
		}
	}
	e.worker, err = worker.Start(config.WorkerCommand, worker.Config{
		Dirs: append([]string{e.workDir, hotDir}, config.DataDirs...), SpillDir: filepath.Join(config.ScratchDir, "spill"), MemoryCap: config.MemoryCap,
	})
	return e, err
}

// Close ends the worker, and with it all running queries.
func (e *Engine) Close() {
	if e.hot != nil {
		e.hot.Close()
	}
	e.worker.Close()
}

// Statement is SQL with its context.
type Statement struct {
	SQL string
	Session
	Parameters map[string]*analyze.Literal
	// Flow, if set, lets an INSERT, MERGE or CREATE TABLE … AS read streams.
	Flow *Flow
}

// Sink receives a statement's result. A statement without one calls neither method.
type Sink interface {
	// Begin discards anything written before, since a statement can start over.
	Begin(columns []datatype.Field) error
	// Write must retain a batch to keep it.
	Write(batch arrow.RecordBatch) error
}

// execution is one attempt at a statement.
type execution struct {
	*Engine
	Statement
	call *metastore.Call
	sink Sink
	// flowing is set once a flow has a write.
	flowing *flowAttempt
	guesses guesses
}

// Execute runs a statement, inside [metastore.Call.Run]. It returns the session for the next one.
func (e *Engine) Execute(ctx context.Context, call *metastore.Call, statement Statement, sink Sink) (Session, error) {
	parsed, err := syntax.ParseWith(syntax.Source(statement.SQL), analyze.Bindings(statement.Parameters))
	if err != nil {
		return statement.Session, err
	}
	if statement.Flow != nil { // an update's context outlives many batches, and what each has pinned or spooled
		var end context.CancelFunc
		ctx, end = context.WithCancel(ctx)
		defer end()
	}
	x := &execution{Engine: e, Statement: statement, call: call, sink: sink}
	err = x.execute(onBehalf(ctx, call), parsed)
	return x.Session, err
}

type principalKey struct{}

// onBehalf makes the queries that run under ctx count against the caller's share of the engine.
func onBehalf(ctx context.Context, call *metastore.Call) context.Context {
	return context.WithValue(ctx, principalKey{}, call.Caller().Name)
}

// run waits for a turn, and runs a query in the worker.
func (e *Engine) run(ctx context.Context, query worker.Query, emit func(arrow.RecordBatch) error) (*arrow.Schema, error) {
	principal, _ := ctx.Value(principalKey{}).(string) // work of the server's own has one share
	leave, err := e.queue.Enter(ctx, cmp.Or(query.Share, principal))
	if err != nil {
		return nil, err
	}
	schema, err := func() (*arrow.Schema, error) {
		defer leave()
		return e.worker.Run(ctx, query, emit)
	}()
	if message, fromEngine := errors.AsType[worker.EngineError](err); fromEngine && query.Setup != nil {
		e.hot.Discard(string(message))
	}
	return schema, e.nameFile(ctx, query, translate(err))
}
