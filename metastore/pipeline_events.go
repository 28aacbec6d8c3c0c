package metastore

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/internal/errs"
	"tarn/internal/postgres"
)

// eventPage is how many events a scan of the log holds at a time.
const eventPage = 2000

// PipelineEvent is an entry of a pipeline's event log.
type PipelineEvent struct {
	// Number and At are given when it is stored.
	Number       int64      `json:"-"`
	At           time.Time  `json:"-"`
	Pipeline     catalog.ID `json:"-"`
	PipelineName string     `json:"pipeline_name,omitempty"`
	Update       string     `json:"update,omitempty"`
	Flow         string     `json:"flow,omitempty"`
	Dataset      string     `json:"dataset,omitempty"`
	Type         string     `json:"type"`
	Level        string     `json:"level"`
	Message      string     `json:"message"`
	// Details is an object, which readers find under the event's type.
	Details map[string]any `json:"details"`
	Failure *Failure       `json:"failure,omitempty"`
	// Counter, if set, is whom the update ran as that counted the rows in Details.
	Counter catalog.ID `json:"counter,omitempty"`
}

// ID is the same whenever the event is read.
func (e PipelineEvent) ID() string {
	return uuid.NewSHA1(uuid.NameSpaceOID, fmt.Append(nil, e.Pipeline, e.Number)).String()
}

// Queue stores the event with a batch.
func (e PipelineEvent) Queue(b *pgx.Batch) {
	b.Queue(`INSERT INTO pipeline_events (pipeline, document) VALUES ($1, $2)`, e.Pipeline, e)
}

// Failure is why background work has failed.
type Failure struct {
	Code    errs.Code `json:"code"`
	Class   string    `json:"class"`
	Message string    `json:"message"`
	// Reader, if set, is whose data or names the message may quote.
	Reader catalog.ID `json:"reader,omitempty"`
}

// Err is the failure as an error.
func (f *Failure) Err() *errs.Error { return errs.New(f.Code, f.Class, "%s", f.Message) }

// Reveal returns what the caller may know of a failure, which may be nil.
func (c *Call) Reveal(f *Failure) *Failure {
	if f == nil || f.Reader == "" || c.callerIsOrAdmin(f.Reader) {
		return f
	}
	return &Failure{Code: f.Code, Class: f.Class, Message: fmt.Sprintf("The update has failed. Only %q and metastore admins are told why.", c.snapshot.PrincipalName(f.Reader))}
}

// callerIsOrAdmin looks past any view that the call is in, since a pipeline publishes its log as one.
func (c *Call) callerIsOrAdmin(principal catalog.ID) bool {
	return c.subject.Caller().Is(principal) || c.subject.Caller().IsAdmin()
}

// HidesCounts reports whether the counts of a pipeline's table could tell the caller what a filter or mask hides. That is
// assumed of a table which no longer has its name. Whoever the update ran as has read the rows anyway.
func (c *Call) HidesCounts(pipeline catalog.ID, dataset string, ranAs catalog.ID) bool {
	name := catalog.Name(strings.Split(dataset, "."))
	if c.callerIsOrAdmin(ranAs) || len(name) != catalog.Table.Depth() {
		return false
	}
	table := c.snapshot.Find(catalog.Table, name)
	return table == nil || table.Dataset == nil || table.Dataset.Pipeline != pipeline || len(c.subject.Protections(table, catalog.AnyColumn)) > 0
}

// EventQuery picks events. Its zero fields pick all.
type EventQuery struct {
	// After is the number of the last event so far, in the order asked for.
	After       int64
	NewestFirst bool
	Levels      []string
	// From and Until are inclusive.
	From, Until time.Time
	Limit       int
}

// PipelineEvents reads the log of a pipeline that the caller may view.
func (c *Call) PipelineEvents(ctx context.Context, name string, query EventQuery) ([]PipelineEvent, error) {
	pipeline, err := c.Workflow(ctx, WorkflowAction{Kind: catalog.Pipeline, Name: name, Verb: "listEventsOf", Needs: catalog.CanView})
	if err != nil {
		return nil, err
	}
	return c.events(ctx, catalog.ID(pipeline.Name), query)
}

func (c *Call) events(ctx context.Context, pipeline catalog.ID, q EventQuery) ([]PipelineEvent, error) {
	ctx, cancel := context.WithTimeout(ctx, postgres.Timeout)
	defer cancel()
	order := `number > $2 ORDER BY number`
	if q.NewestFirst {
		order = `($2::bigint = 0 OR number < $2) ORDER BY number DESC`
	}
	rows, _ := c.m.config.Pool.Query(ctx, `
		SELECT document, number, at FROM pipeline_events
		WHERE pipeline = $1 AND ($3::text[] IS NULL OR document->>'level' = ANY($3)) AND at >= $4 AND ($5 OR at <= $6) AND `+order+` LIMIT $7`,
		pipeline, q.After, q.Levels, q.From, q.Until.IsZero(), q.Until, q.Limit) // CollectRows returns the error
	events, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (event PipelineEvent, _ error) {
		err := row.Scan(&event, &event.Number, &event.At)
		event.Pipeline, event.Failure = pipeline, c.Reveal(event.Failure)
		if event.Counter != "" && c.HidesCounts(pipeline, event.Dataset, event.Counter) {
			delete(event.Details, "metrics")
			delete(event.Details, "data_quality")
		}
		return event, err
	})
	return events, postgres.Translate(err)
}

// EventLogColumns are those of event_log(), with Databricks' names.
var EventLogColumns = []datatype.Field{
	{Name: "id", Type: datatype.String},
	{Name: "sequence", Type: datatype.Struct(datatype.FieldsOf(datatype.Long, "control_plane_seq_no")...)},
	{Name: "origin", Type: datatype.Struct(textColumns("pipeline_id pipeline_name update_id flow_name dataset_name")...)},
	{Name: "timestamp", Type: datatype.Timestamp},
	{Name: "message", Type: datatype.String},
	{Name: "level", Type: datatype.String},
	{Name: "maturity_level", Type: datatype.String},
	{Name: "error", Type: datatype.Struct(datatype.Field{Name: "fatal", Type: datatype.Boolean},
		datatype.Field{Name: "exceptions", Type: datatype.Array(datatype.Struct(textColumns("class_name message")...))})},
	{Name: "details", Type: datatype.String},
	{Name: "event_type", Type: datatype.String},
}

// EventLog gives the events of a pipeline, or of the one that writes a table. A standalone table's are for its
// managers and those who may refresh it.
func (c *Call) EventLog(kind catalog.Kind, name catalog.Name) (Rows, error) {
	return read(c, c.useAction(kind, name, "READ EVENT LOG"), func() (Rows, error) {
		object, err := c.find(kind, name)
		if err != nil {
			return Rows{}, err
		}
		pipeline, claim, err := c.subject.ReadEvents(object)
		if err != nil {
			return Rows{}, err
		}
		c.permits = append(c.permits, claim)
		reader := &Call{view: c.view, m: c.m} // by the time of the scan, the call has left any view that it is in
		return Rows{Batches: func(ctx context.Context, emit func(arrow.RecordBatch) error) error {
			return reader.scanEvents(ctx, pipeline, emit)
		}}, nil
	})
}

func (c *Call) scanEvents(ctx context.Context, pipeline catalog.ID, emit func(arrow.RecordBatch) error) error {
	writer := datatype.NewRowWriter(EventLogColumns, emit)
	for query := (EventQuery{Limit: eventPage}); ; {
		events, err := c.events(ctx, pipeline, query)
		if err != nil {
			return err
		}
		for _, e := range events {
			var failure any
			if query.After = e.Number; e.Failure != nil {
				failure = []any{true, []any{[]any{e.Failure.Class, e.Failure.Err().Error()}}}
			}
			details, _ := json.Marshal(map[string]any{e.Type: e.Details}) // it has been JSON
			origin := []any{string(pipeline), e.PipelineName, datatype.NullIfEmpty(e.Update), datatype.NullIfEmpty(e.Flow), datatype.NullIfEmpty(e.Dataset)}
			if err := writer.Add(e.ID(), []any{e.Number}, origin, e.At, e.Message, e.Level, "STABLE", failure, string(details), e.Type); err != nil {
				return err
			}
		}
		if len(events) < eventPage {
			return writer.Flush()
		}
	}
}
