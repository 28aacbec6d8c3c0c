package pipeline

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/engine"
	"tarn/internal/errs"
	"tarn/metastore"
)

const (
	// tablesAtOnce is for each update.
	tablesAtOnce = 4
	// A step that fails for a passing reason is tried this often, with pauses that double.
	maxTries, firstPause = 6, 100 * time.Millisecond
	forgetEvery          = time.Hour
)

// run is an update on the replica that has it.
type run struct {
	*Service
	*Update
	graph *graph
	// finished holds the flows that were completed before the update moved here.
	finished map[string]bool
	// rounds counts the passes over the graph, of which a continuous update has many.
	rounds int
}

// work is the handler of [updateQueue].
func (s *Service) work(ctx context.Context, work metastore.Work) error {
	r := &run{Service: s, finished: map[string]bool{}}
	err := s.metastore.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
		if r.Update, err = activeUpdate(ctx, tx, catalog.ID(work.Key)); err == nil {
			err = forgetOld(ctx, tx)
		}
		return err
	})
	if err != nil || r.Update == nil {
		return err
	}
	if err = errs.Guard(func() error { return r.perform(ctx) }); ctx.Err() != nil {
		return ctx.Err() // it has been stopped, or goes on elsewhere
	}
	return s.metastore.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) error { return r.conclude(ctx, tx, err) })
}

func (r *run) conclude(ctx context.Context, tx pgx.Tx, outcome error) error {
	if outcome == nil {
		return r.end(ctx, tx, Completed, nil)
	}
	if err := r.end(ctx, tx, Failed, r.failure(outcome)); err != nil {
		return err
	}
	if !r.Continuous || r.Spec.Development || r.graph == nil || errs.From(outcome).Class == "RUN_AS_UNAVAILABLE" {
		return nil
	}
	next := r.Plan
	if next.FullRefresh, next.Refresh, next.FullRefreshOf = false, slices.Concat(next.Refresh, next.FullRefreshOf), nil; r.rounds > 0 {
		next.Retries = 0
	}
	next.Cause, next.StartedBy, next.Retries = "RETRY_ON_FAILURE", "", next.Retries+1
	_, err := r.begin(ctx, tx, &next)
	return err
}

// failure keeps the message, which may quote data or names, for the principal that the update runs as.
func (r *run) failure(err error) *metastore.Failure {
	known := errs.From(err)
	if known.Cause != nil && known.Code == errs.Internal {
		slog.Warn("A pipeline's update failed", "update", r.ID, "class", known.Class, "cause", known.Cause)
	}
	return &metastore.Failure{Code: known.Code, Class: known.Class, Message: printable(known.Message), Reader: r.Delegation.Principal}
}

func (r *run) perform(ctx context.Context) error {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	if r.ValidateOnly {
		return r.validate(ctx)
	}
	if err := r.prepareSchemas(ctx); err != nil {
		return err
	}
	pause, _ := interval(r.Spec.Configuration, defaultInterval) // it has been checked
	ran := map[*dataset]time.Time{}
	for forgot := time.Now(); ; {
		started := time.Now()
		err := r.round(ctx, func(d *dataset) bool {
			due := started.Sub(ran[d]) >= d.interval
			if due {
				ran[d] = started
			}
			return due
		})
		if err != nil || !r.Continuous {
			return err
		}
		if r.rounds++; time.Since(forgot) > forgetEvery {
			forgot, _ = time.Now(), r.metastore.InTransaction(ctx, forgetOld) // the next time will do
		}
		if err := sleep(ctx, pause-time.Since(started)); err != nil {
			return err
		}
	}
}

func (r *run) prepare(ctx context.Context) error {
	var g *graph
	err := r.as(ctx, func(call *metastore.Call) (err error) {
		g, err = r.load(ctx, call)
		return err
	})
	if err != nil {
		return err
	}
	if r.graph = g; r.State == Running && !r.Continuous {
		flows, err := r.readFlows(ctx, r.ID)
		if err != nil {
			return err
		}
		for _, flow := range flows {
			r.finished[flow.Name] = flow.Status == Completed
		}
	}
	return r.save(ctx, func(ctx context.Context, tx pgx.Tx) error { return r.saveGraph(ctx, tx, g) })
}

// prepareSchemas creates those that are missing. Only a full refresh drops what the sources no longer have a use for.
func (r *run) prepareSchemas(ctx context.Context) error {
	used, obsolete, schemas := map[string]bool{}, map[string]bool{}, map[string]catalog.Name{}
	for _, d := range r.graph.datasets {
		if !d.isView() {
			used[d.stored.String()], schemas[d.name.Parent().String()] = true, d.name.Parent()
			obsolete[catalog.JournalName(r.Pipeline, d.stored).String()] = d.full && d.flows[0].Changes == nil
		}
	}
	return r.as(ctx, func(call *metastore.Call) error {
		for _, schema := range schemas {
			_, err := call.Get(ctx, catalog.Schema, schema)
			if errs.Is(err, errs.NotFound) && !errs.From(err).Concealed && r.Standalone == nil {
				_, err = call.CreateAt(catalog.Schema, schema, &catalog.Body{}, metastore.Placement{})
			}
			if errs.Ignore(err, errs.Exists) != nil {
				return err
			}
		}
		return call.DropPrivate(func(table *catalog.Object) bool {
			name := table.FullName().String()
			return obsolete[name] || r.FullRefresh && !table.IsJournal() && !used[name]
		})
	})
}

var errInputFailed = errors.New("an input has failed")

// round runs each table once its inputs are done. A failure stops only what depends on it, and all are returned as one.
func (r *run) round(ctx context.Context, due func(*dataset) bool) error {
	type outcome struct {
		done chan struct{}
		err  error
	}
	outcomes, places := map[*dataset]*outcome{}, make(chan struct{}, tablesAtOnce)
	for _, d := range r.graph.datasets {
		outcomes[d] = &outcome{done: make(chan struct{})}
	}
	var running sync.WaitGroup
	for _, d := range r.graph.datasets {
		own, runs := outcomes[d], !d.isView() && !d.excluded && due(d)
		running.Go(func() {
			defer close(own.done)
			for _, input := range d.inputs {
				if <-outcomes[input].done; outcomes[input].err != nil {
					own.err = errInputFailed
				}
			}
			if runs {
				places <- struct{}{}
				defer func() { <-places }()
				own.err = errs.Guard(func() error { return r.runTable(ctx, d, own.err) })
			}
		})
	}
	running.Wait()
	var failure error
	for _, d := range r.graph.datasets {
		failure = joined(failure, outcomes[d].err)
	}
	return failure
}

// joined keeps the class of the first failure, and gives each later one a line of its message.
func joined(first, later error) error {
	if first == nil || later == nil || errors.Is(later, errInputFailed) {
		return cmp.Or(first, later)
	}
	both := *errs.From(first)
	both.Message += "\n" + errs.From(later).Error()
	return &both
}

// runTable runs a table's flows in turn, unless an input has failed.
func (r *run) runTable(ctx context.Context, d *dataset, inputs error) (failure error) {
	for _, f := range d.flows {
		switch {
		case r.finished[f.name]:
		case inputs != nil:
			failure = cmp.Or(r.report(ctx, f, report{status: Skipped}), inputs)
		default:
			failure = joined(failure, r.track(ctx, f, r.runFlow))
		}
	}
	return failure
}

// track reports the start and the end of a flow. The later rounds of a continuous update report only what they commit.
func (r *run) track(ctx context.Context, f *flow, step func(context.Context, *flow) (report, error)) error {
	if r.rounds == 0 {
		if err := r.report(ctx, f, report{status: Running}); err != nil {
			return err
		}
	}
	last, err := step(ctx, f)
	switch {
	case ctx.Err() != nil:
		return context.Canceled
	case err != nil:
		if failure := *errs.From(f.locate(err)); r.Standalone == nil {
			failure.Message = "In " + f.name + ": " + failure.Message
			err = &failure
		}
		last.status, last.failure = Failed, r.failure(err)
		return cmp.Or(r.report(ctx, f, last), err)
	case r.Continuous || last.status == "":
		return nil
	}
	return r.report(ctx, f, last)
}

func (r *run) report(ctx context.Context, f *flow, step report) error {
	return r.save(ctx, func(ctx context.Context, tx pgx.Tx) error { return r.saveReport(ctx, tx, f.name, step) })
}

func (r *run) save(ctx context.Context, step metastore.Step) error {
	return persist(ctx, func() error { return r.metastore.InTransaction(ctx, step) })
}

// as does work in a call of its own, so that a revoke binds the update's next step.
func (r *run) as(ctx context.Context, work func(*metastore.Call) error) error {
	return persist(ctx, func() error {
		call, err := r.metastore.EnterPipeline(ctx, r.Pipeline, r.Delegation, "pipeline/"+string(r.Pipeline)+" update/"+r.ID)
		if err != nil {
			return err
		}
		return call.Run(func() error { return work(call) })
	})
}

// persist may repeat a commit whose outcome is unknown, since each step first reads what has been done.
func persist(ctx context.Context, step func() error) error {
	for tries := 1; ; tries++ {
		err := step()
		passing := errs.Is(err, errs.Unavailable) || errs.Is(err, errs.Conflict) || errs.Is(err, errs.OutcomeUnknown)
		if !passing || tries == maxTries || sleep(ctx, firstPause<<(tries-1)) != nil {
			return err
		}
	}
}

// publish creates a view of the catalog, or gives it its present query. Its grants stay.
func (r *run) publish(ctx context.Context, d *dataset) error {
	return r.as(ctx, func(call *metastore.Call) error {
		present, err := call.Get(ctx, catalog.View, d.name)
		statement := engine.Statement{SQL: string(d.source), Session: d.session}
		switch {
		case errs.Is(err, errs.NotFound):
		case err != nil || present.Query.SQL == d.published.SQL:
			return err
		default:
			statement.SQL = "ALTER VIEW " + d.name.SQL() + " AS " + d.published.SQL
		}
		_, err = r.engine.Execute(ctx, call, statement, engine.Discard{})
		return err
	})
}
