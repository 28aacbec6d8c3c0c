// Package duck is the only package that links DuckDB. It runs SQL, with Arrow in and out.
//
// In Tarn it runs only inside the worker process: see [Serve], and package engine/worker for the other end.
package duck

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// An interrupt that comes before the query starts is lost, so it is repeated.
const interruptEvery = 10 * time.Millisecond

// Database is an in-memory DuckDB with Tarn's kernels.
type Database struct{ handle duckdb.Database }

// Open starts a database and runs the setup statements on it.
func Open(ctx context.Context, setup ...string) (*Database, error) {
	db := &Database{}
	var message string
	if duckdb.OpenExt("", &db.handle, duckdb.Config{}, &message) != duckdb.StateSuccess {
		return nil, fmt.Errorf("open DuckDB: %s", message)
	}
	conn, err := db.Connect()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if err := errors.Join(registerKernels(conn.handle), registerKeepsRow(conn.handle)); err != nil {
		return nil, err
	}
	for _, statement := range setup {
		if err := conn.Exec(ctx, statement); err != nil {
			return nil, fmt.Errorf("%s: %w", statement, err)
		}
	}
	return db, nil
}

// Close releases the database.
func (db *Database) Close() { duckdb.Close(&db.handle) }

// Conn is a connection, with temporary tables of its own. It is not safe for concurrent use.
type Conn struct {
	handle   duckdb.Connection
	releases []func()
}

// Connect opens a connection.
func (db *Database) Connect() (*Conn, error) {
	conn := &Conn{}
	if duckdb.Connect(db.handle, &conn.handle) != duckdb.StateSuccess {
		return nil, errors.New("FATAL Error: cannot connect to DuckDB")
	}
	return conn, nil
}

// Close releases the connection and its temporary tables.
func (c *Conn) Close() {
	duckdb.Disconnect(&c.handle)
	for _, release := range c.releases {
		release()
	}
}

// Exec runs a statement and discards its result.
func (c *Conn) Exec(ctx context.Context, sql string) error {
	return c.Query(ctx, sql, func(*arrow.Schema) {}, func(arrow.RecordBatch) error { return nil })
}

// Query runs a statement, tells begin the result's schema, and streams its batches to emit.
func (c *Conn) Query(ctx context.Context, sql string, begin func(*arrow.Schema), emit func(arrow.RecordBatch) error) error {
	defer c.interruptOn(ctx)()
	var statement duckdb.PreparedStatement
	defer duckdb.DestroyPrepare(&statement)
	if duckdb.Prepare(c.handle, sql, &statement) != duckdb.StateSuccess {
		return errors.New(duckdb.PrepareError(statement))
	}
	var result duckdb.Result
	defer duckdb.DestroyResult(&result)
	if duckdb.ExecutePreparedStreaming(statement, &result) != duckdb.StateSuccess {
		return errors.New(duckdb.ResultError(&result))
	}
	return export(&result, begin, emit)
}

// interruptOn interrupts the connection once ctx is done, until the returned function is called.
func (c *Conn) interruptOn(ctx context.Context) (stop func()) {
	finished, stopped := make(chan struct{}), make(chan struct{})
	prevent := context.AfterFunc(ctx, func() {
		defer close(stopped)
		for {
			duckdb.Interrupt(c.handle)
			select {
			case <-finished:
				return
			case <-time.After(interruptEvery):
			}
		}
	})
	return func() {
		if close(finished); !prevent() {
			<-stopped
		}
	}
}
