package flight

import (
	"context"
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/engine"
	"tarn/internal/errs"
	"tarn/metastore"
)

// handle is all there is of a prepared statement. It needs no signature: it grants nothing, and holds only what
// its sender could send as a plain statement.
type handle struct {
	Creator catalog.ID `json:"creator"`
	SQL     string     `json:"sql"`
	Values  boundRow   `json:"values,omitempty"`
}

func openHandle(ctx context.Context, prepared flightsql.PreparedStatementQuery) (h handle, _ error) {
	if json.Unmarshal(prepared.GetPreparedStatementHandle(), &h) != nil || h.Creator != from(ctx).call.Caller().ID {
		return audited(ctx, "getPreparedStatement", func(*metastore.Call) (handle, error) {
			return handle{}, errs.New(errs.NotFound, "STATEMENT_NOT_FOUND", "The prepared statement does not exist, or is not yours.")
		})
	}
	return h, nil
}

// openBound also returns the handle's parameters, if it has any.
func openBound(ctx context.Context, prepared flightsql.PreparedStatementQuery) (string, map[string]*analyze.Literal, error) {
	h, err := openHandle(ctx, prepared)
	if err != nil {
		return "", nil, err
	}
	parameters, err := h.Values.parameters(h.SQL)
	return h.SQL, parameters, err
}

func (s *service) describe(ctx context.Context, sql string, parameters map[string]*analyze.Literal) (engine.Signature, error) {
	return audited(ctx, "prepareStatement", func(call *metastore.Call) (engine.Signature, error) {
		session, err := s.session(ctx, call)
		if err != nil {
			return engine.Signature{}, err
		}
		return s.engine.Prepare(ctx, call, engine.Statement{SQL: sql, Session: session, Parameters: parameters})
	})
}

func (s *service) resultSchema(ctx context.Context, sql string, parameters map[string]*analyze.Literal) (*flight.SchemaResult, error) {
	signature, err := s.describe(ctx, sql, parameters)
	return &flight.SchemaResult{Schema: serialized(schemaOf(signature.Columns))}, err
}

func (s *service) GetSchemaStatement(ctx context.Context, query flightsql.StatementQuery, _ *flight.FlightDescriptor) (*flight.SchemaResult, error) {
	return s.resultSchema(ctx, query.GetQuery(), nil)
}

func (s *service) GetSchemaPreparedStatement(
	ctx context.Context, prepared flightsql.PreparedStatementQuery, _ *flight.FlightDescriptor,
) (*flight.SchemaResult, error) {
	sql, parameters, err := openBound(ctx, prepared)
	if err != nil {
		return nil, err
	}
	return s.resultSchema(ctx, sql, parameters)
}

func (s *service) CreatePreparedStatement(
	ctx context.Context, request flightsql.ActionCreatePreparedStatementRequest,
) (prepared flightsql.ActionCreatePreparedStatementResult, _ error) {
	if err := refuseTransaction(request.GetTransactionId()); err != nil {
		return prepared, err
	}
	signature, err := s.describe(ctx, request.GetQuery(), nil)
	if err != nil {
		return prepared, err
	}
	prepared.DatasetSchema, prepared.ParameterSchema = schemaOf(signature.Columns), parameterSchema(signature.Parameters)
	prepared.Handle, err = json.Marshal(handle{Creator: from(ctx).call.Caller().ID, SQL: request.GetQuery()})
	return prepared, err
}

// parameterSchema asks for timestamps in milliseconds, which the JDBC driver writes whatever the unit.
func parameterSchema(parameters []datatype.Field) *arrow.Schema {
	fields := schemaOf(parameters).Fields()
	for i, field := range fields {
		if timestamp, ok := field.Type.(*arrow.TimestampType); ok {
			fields[i].Type = &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: timestamp.TimeZone}
		}
	}
	return arrow.NewSchema(fields, nil)
}

func (*service) ClosePreparedStatement(context.Context, flightsql.ActionClosePreparedStatementRequest) error {
	return nil
}

// DoPutPreparedStatementQuery binds parameters, by returning a new handle that holds them.
func (*service) DoPutPreparedStatementQuery(
	ctx context.Context, prepared flightsql.PreparedStatementQuery, batches flight.MessageReader, _ flight.MetadataWriter,
) ([]byte, error) {
	h, err := openHandle(ctx, prepared)
	if err != nil {
		return nil, err
	}
	if h.Values, err = bind(batches); err != nil {
		return nil, err
	}
	return json.Marshal(h)
}

func (s *service) GetFlightInfoPreparedStatement(
	ctx context.Context, prepared flightsql.PreparedStatementQuery, desc *flight.FlightDescriptor,
) (*flight.FlightInfo, error) {
	sql, parameters, err := openBound(ctx, prepared)
	if err != nil {
		return nil, err
	}
	return s.query(ctx, sql, parameters, desc)
}

// DoPutPreparedStatementUpdate runs a statement for each row of parameters. Each commits by itself.
func (s *service) DoPutPreparedStatementUpdate(
	ctx context.Context, prepared flightsql.PreparedStatementUpdate, batches flight.MessageReader,
) (changed int64, _ error) {
	h, err := openHandle(ctx, prepared)
	if err != nil {
		return 0, err
	}
	done := 0
	err = eachRow(h.SQL, batches, func(parameters map[string]*analyze.Literal) error {
		rows, err := s.update(ctx, h.SQL, parameters)
		if err != nil {
			return err
		}
		changed, done = changed+rows, done+1
		return from(ctx).enter() // the next one must meet this one's changes, and any revoke
	})
	if err != nil && done > 0 {
		failure := *errs.From(err)
		if failure.Code.Passing() { // which a client would take as leave to send them all again
			failure.Code = errs.OutcomeUnknown
		}
		return 0, errs.New(failure.Code, failure.Class, "%s The first %d rows of parameters have taken effect.", failure.Message, done).
			Because(failure.Cause)
	}
	return changed, err
}
