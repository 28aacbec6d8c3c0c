package thrift

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"tarn/dialect/syntax"
	"tarn/engine"
	"tarn/engine/result"
	"tarn/engine/statement"
	"tarn/internal/errs"
)

// patience is how long a call waits for a statement to end. Drivers ask again at once, and can cancel only between two calls.
const patience = time.Second

// traits say how an operation's result is delivered. They travel in its handle.
type traits byte

const (
	asArrow traits = 1 << iota
	nativeTimestamps
	nativeDecimals
	nativeNested
	nativeIntervals
	// changes marks a statement that is more than a read.
	changes
	// begun marks a result whose first chunk came with the handle.
	begun
)

func (t traits) has(trait traits) bool { return t&trait != 0 }

func (t traits) with(trait traits, wanted bool) traits {
	if wanted {
		return t | trait
	}
	return t
}

func (r operationRequest) id() string { return r.Operation.ID.String() }

func (r operationRequest) traits() traits {
	if secret := r.Operation.ID.Secret; len(secret) > 0 {
		return traits(secret[0])
	}
	return 0
}

func (x exchange) execute(ctx context.Context, request executeRequest) (_ startReply, err error) {
	submitted := statement.Request{
		SQL: request.Statement, Result: result.Options{RowLimit: max(0, request.RowLimit)},
		Timeout: time.Duration(min(max(0, request.Timeout), 1<<31)) * time.Second, Wait: statement.UntilDone,
	}
	if request.Async {
		if submitted.Wait = 0; request.Direct != nil {
			submitted.Wait = patience
		}
	}
	for _, name := range parameters(request.Configuration) {
		if !strings.EqualFold(name, engine.TagsParameter) {
			return startReply{}, errs.Unsupportedf("Setting %.100q for one statement", name)
		}
		submitted.Tags = engine.ParseTags(request.Configuration[name])
	}
	if submitted.TextParameters, err = decodeParameters(request.Parameters); err != nil {
		return startReply{}, err
	}
	delivery := traits(0).with(changes, !syntax.OnlyReads(syntax.Source(request.Statement)))
	if native := request.Native; request.ReadsArrow {
		delivery = (delivery|asArrow).with(nativeTimestamps, native.Timestamps).with(nativeDecimals, native.Decimals).
			with(nativeNested, native.Nested).with(nativeIntervals, native.Intervals)
	}
	return x.start(ctx, request.startRequest, submitted, delivery)
}

func decodeParameters(given []parameter) (map[string]statement.TextParameter, error) {
	names, values := make([]string, len(given)), make([]statement.TextParameter, len(given))
	for i, p := range given {
		item := parameterItem{Type: p.Type, Value: p.Value.Text, Items: p.Items}
		if p.Value.Double != nil {
			item.Type, item.Value = cmp.Or(p.Type, "DOUBLE"), new(strconv.FormatFloat(*p.Value.Double, 'g', -1, 64))
		} else if p.Value.Boolean != nil {
			item.Type, item.Value = cmp.Or(p.Type, "BOOLEAN"), new(strconv.FormatBool(*p.Value.Boolean))
		}
		names[i], values[i] = p.Name, item.decoded()
	}
	return statement.NameParameters(names, values)
}

func (p parameterItem) decoded() statement.TextParameter {
	decoded := statement.TextParameter{Type: p.Type, Value: p.Value}
	if strings.EqualFold(p.Type, "VOID") { // inside a list, Python spells its value None
		decoded.Value = nil
	}
	for _, item := range p.Items {
		decoded.Items = append(decoded.Items, item.decoded())
	}
	return decoded
}

// start submits a statement. A statement that fails is no failure of the call, but the operation's state.
func (x exchange) start(ctx context.Context, request startRequest, submitted statement.Request, delivery traits) (started startReply, err error) {
	submitted.SessionID, submitted.Result.Format, submitted.Result.Disposition = request.Session.ID.String(), result.Arrow, result.InlineIfSmall
	s, err := x.runner.Submit(ctx, x.call, submitted)
	if err != nil {
		return started, err
	}
	if request.Direct != nil {
		started.Direct = x.direct(ctx, s, delivery)
		delivery = delivery.with(begun, started.Direct.Rows != nil)
	}
	started.Operation = &operationHandle{ID: identifierOf(s.ID, []byte{byte(delivery)}), HasResultSet: true}
	return started, nil
}

// direct leaves out rows that cannot be read now. To fail the call would have the driver run the statement again.
func (x exchange) direct(ctx context.Context, s *statement.Statement, delivery traits) *directResults {
	direct := &directResults{State: x.stateOf(ctx, s, delivery)}
	if s.State != statement.Succeeded {
		return direct
	}
	direct.Metadata = describe(s.Columns, delivery)
	if rows, err := x.rows(ctx, s, 0, delivery); err == nil {
		if direct.Rows = &rows; s.IsInline() { // it has no files that closing would delete
			direct.Closed = &reply{}
		}
	}
	return direct
}

var states = map[statement.State]int32{
	statement.Running: stateRunning, statement.Succeeded: stateFinished, statement.Canceled: stateCanceled,
	statement.Closed: stateClosed, statement.Failed: stateError,
}

func (x exchange) stateOf(ctx context.Context, s *statement.Statement, delivery traits) stateReply {
	state := stateReply{State: states[s.State], HasResultSet: true}
	if s.Failure != nil {
		failure := statusOf(s.Failure)
		state.SQLState, state.Message, state.DisplayMessage = failure.SQLState, failure.Message, failure.Message
		state.Status.Message = failure.Message // where the JDBC driver looks
	}
	if delivery.has(changes) {
		if rows, counted := x.runner.AffectedRows(ctx, s); counted {
			state.ModifiedRows = &rows
		}
	}
	return state
}

func (x exchange) state(ctx context.Context, request operationRequest) (stateReply, error) {
	s, err := x.runner.Find(ctx, x.call, request.id(), "getStatement")
	if err != nil {
		return stateReply{}, err
	}
	x.runner.Linger(ctx, s, patience)
	return x.stateOf(ctx, s, request.traits()), nil
}

func (x exchange) succeeded(ctx context.Context, id, action string) (*statement.Statement, error) {
	s, err := x.runner.Find(ctx, x.call, id, action)
	switch {
	case err != nil:
		return nil, err
	case s.Failure != nil:
		return nil, s.Failure
	case s.State != statement.Succeeded:
		return nil, errs.New(errs.NotFound, "RESULT_NOT_FOUND", "The statement has no result. Its state is %s.", s.State)
	}
	return s, nil
}

func (x exchange) metadata(ctx context.Context, request operationRequest) (metadataReply, error) {
	s, err := x.succeeded(ctx, request.id(), "getStatement")
	if err != nil {
		return metadataReply{}, err
	}
	return *describe(s.Columns, request.traits()), nil
}

// fetch gives the next chunk, however many rows were asked for.
func (x exchange) fetch(ctx context.Context, request fetchRequest) (fetched fetchReply, _ error) {
	if request.Logs != 0 || request.Orientation != fetchNext && request.Orientation != fetchFirst && request.StartRow == nil {
		return fetched, errs.Unsupportedf("Fetching a log, or any rows but the next or the first,")
	}
	s, err := x.succeeded(ctx, request.id(), "getStatementResult")
	if err != nil {
		return fetched, err
	}
	var at *int
	if request.Orientation == fetchFirst {
		at = new(0)
	} else if request.StartRow != nil {
		at = new(len(s.Chunks))
		if holder := slices.IndexFunc(s.Chunks, func(chunk result.Chunk) bool { return *request.StartRow < chunk.Offset+chunk.Rows }); holder >= 0 {
			at = &holder
		}
	}
	first := 0
	if request.traits().has(begun) {
		first = 1
	}
	index, err := x.call.TakeChunk(ctx, s.ID, first, at)
	if err == nil {
		fetched, err = x.rows(ctx, s, index, request.traits())
	}
	fetched.Metadata = describe(s.Columns, request.traits())
	return fetched, err
}

func (x exchange) cancel(ctx context.Context, request operationRequest) (reply, error) {
	return reply{}, x.runner.Cancel(ctx, x.call, request.id())
}

func (x exchange) closeOperation(ctx context.Context, request operationRequest) (reply, error) {
	return reply{}, errs.Ignore(x.runner.CloseStatement(ctx, x.call, request.id()), errs.NotFound)
}
