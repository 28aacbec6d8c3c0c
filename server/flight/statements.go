package flight

import (
	"context"
	"errors"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/engine/result"
	"tarn/engine/statement"
	"tarn/internal/errs"
	"tarn/metastore"
)

const (
	// A query that takes longer than firstWait gets its ticket anyway: JDBC can cancel only what it is fetching.
	firstWait = time.Second
	// Fetching then asks again after a twentieth of the time so far, up to longestPause.
	pausesPerWait = 20
	longestPause  = 2 * time.Second

	fetchAction = "getStatementResult"
)

// submit runs a statement in the client's session, which it opens if this is the first to need one.
func (s *service) submit(ctx context.Context, request statement.Request) (*statement.Statement, error) {
	request.SessionID, request.Result = from(ctx).sessionID, result.Options{Format: result.Arrow}
	submitted, err := run(ctx, func(call *metastore.Call) (*statement.Statement, error) { return s.runner.Submit(ctx, call, request) })
	switch {
	case err != nil:
		return nil, err
	case submitted.Failure == nil:
		return submitted, nil
	case submitted.Failure.Class != statement.SessionRequired || request.SessionID != "":
		return nil, submitted.Failure
	}
	if err := s.openSession(ctx); err != nil {
		return nil, err
	}
	return s.submit(ctx, request)
}

func (s *service) GetFlightInfoStatement(ctx context.Context, query flightsql.StatementQuery, desc *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	if err := refuseTransaction(query.GetTransactionId()); err != nil {
		return nil, err
	}
	return s.query(ctx, query.GetQuery(), nil, desc)
}

func refuseTransaction(id []byte) error {
	if len(id) > 0 {
		return errs.Unsupportedf("A transaction of several statements")
	}
	return nil
}

// query waits for the end of whatever is not a mere read, since a client may never fetch its outcome.
func (s *service) query(ctx context.Context, sql string, parameters map[string]*analyze.Literal, desc *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	request := statement.Request{SQL: sql, Parameters: parameters, Wait: statement.UntilDone}
	if syntax.OnlyReads(syntax.Source(sql)) {
		request.Wait, request.Relay = firstWait, true
	}
	submitted, err := s.submit(ctx, request)
	if err != nil {
		return nil, err
	}
	ticket, err := flightsql.CreateStatementQueryTicket([]byte(submitted.ID))
	info := &flight.FlightInfo{
		FlightDescriptor: desc, Endpoint: []*flight.FlightEndpoint{{Ticket: &flight.Ticket{Ticket: ticket}}},
		Ordered: true, TotalRecords: -1, TotalBytes: -1,
	}
	if submitted.State == statement.Succeeded || submitted.Columns != nil {
		info.Schema = serialized(schemaOf(submitted.Columns))
	}
	if submitted.State == statement.Succeeded {
		info.TotalRecords, info.TotalBytes = submitted.Rows, submitted.Bytes
	}
	return info, err
}

func (s *service) DoGetStatement(ctx context.Context, ticket flightsql.StatementQueryTicket) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	rows, err := s.await(ctx, string(ticket.GetStatementHandle()))
	if err != nil {
		return nil, nil, err
	}
	schema := schemaOf(rows.columns)
	return schema, stream(ctx, func(emit func(arrow.RecordBatch) error) error {
		return rows.each(func(batch arrow.RecordBatch) error { return emit(retyped(batch, schema)) })
	}), nil
}

// fetchable is a result that is stored, or still being computed.
type fetchable struct {
	columns []datatype.Field
	each    func(visit func(arrow.RecordBatch) error) error
}

// await returns a statement's result once it can be sent. If the client gives up first, the statement is canceled.
func (s *service) await(ctx context.Context, id string) (*fetchable, error) {
	for start := time.Now().Add(-firstWait); ; {
		found, err := run(ctx, func(call *metastore.Call) (*statement.Statement, error) {
			return s.runner.Find(context.WithoutCancel(ctx), call, id, fetchAction)
		})
		switch {
		case err != nil:
			return nil, err
		case found.Failure != nil:
			return nil, found.Failure
		case found.State == statement.Closed:
			return nil, errs.New(errs.NotFound, "STATEMENT_NOT_FOUND", "The statement has been closed, or its large result has been fetched. Run it again.")
		case found.State == statement.Succeeded:
			return &fetchable{found.Columns, func(visit func(arrow.RecordBatch) error) error { return s.runner.EachBatch(ctx, found, visit) }}, nil
		}
		if live := s.runner.Follow(ctx, found, min(time.Since(start)/pausesPerWait, longestPause)); live != nil {
			return s.take(ctx, live)
		}
		if ctx.Err() != nil {
			return nil, errors.Join(ctx.Err(), s.cancel(context.WithoutCancel(ctx), id))
		}
		if err := from(ctx).enter(); err != nil {
			return nil, err
		}
	}
}

func (s *service) take(ctx context.Context, live *statement.Live) (*fetchable, error) {
	err := from(ctx).enter()
	if err == nil {
		_, err = run(ctx, func(call *metastore.Call) (any, error) { return nil, live.Admit(call, fetchAction) })
	}
	if err != nil {
		live.Abandon()
		return nil, err
	}
	return &fetchable{live.Columns, func(visit func(arrow.RecordBatch) error) error { return s.runner.Drain(ctx, live, visit) }}, nil
}

func (s *service) cancel(ctx context.Context, id string) error {
	_, err := run(ctx, func(call *metastore.Call) (any, error) { return nil, s.runner.Cancel(ctx, call, id) })
	return err
}

func (s *service) CancelFlightInfo(ctx context.Context, request *flight.CancelFlightInfoRequest) (flight.CancelFlightInfoResult, error) {
	endpoints := request.GetInfo().GetEndpoint()
	if len(endpoints) != 1 || endpoints[0].GetTicket() == nil {
		return flight.CancelFlightInfoResult{}, errs.BadValuef("The flight is not one that Tarn has described.")
	}
	ticket, err := flightsql.GetStatementQueryTicket(endpoints[0].GetTicket())
	if err != nil { // it lists metadata
		return flight.CancelFlightInfoResult{Status: flight.CancelStatusNotCancellable}, nil //nolint:nilerr // which is an answer
	}
	return flight.CancelFlightInfoResult{Status: flight.CancelStatusCancelled}, s.cancel(ctx, string(ticket.GetStatementHandle()))
}

func (s *service) DoPutCommandStatementUpdate(ctx context.Context, update flightsql.StatementUpdate) (int64, error) {
	if err := refuseTransaction(update.GetTransactionId()); err != nil {
		return 0, err
	}
	return s.update(ctx, update.GetQuery(), nil)
}

// update returns how many rows a statement has changed.
func (s *service) update(ctx context.Context, sql string, parameters map[string]*analyze.Literal) (rows int64, _ error) {
	ended, err := s.submit(ctx, statement.Request{SQL: sql, Parameters: parameters, Wait: statement.UntilDone})
	if err != nil {
		return 0, err
	}
	if !syntax.OnlyReads(syntax.Source(sql)) {
		rows, _ = s.runner.AffectedRows(ctx, ended)
	}
	return rows, nil
}
