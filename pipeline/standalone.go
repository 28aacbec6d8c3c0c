package pipeline

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/engine"
	"tarn/internal/errs"
	"tarn/metastore"
)

// standalone is the source of an update whose one table was declared outside any pipeline.
type standalone struct {
	Table catalog.Name  `json:"table"`
	Query catalog.Query `json:"query"`
	// Declares is set if the statement is new, so that its schedule counts.
	Declares bool `json:"declares,omitempty"`
}

func (s *standalone) graph(pipeline catalog.ID) (*graph, error) {
	session := engine.Session{Namespace: analyze.Namespace{Catalog: s.Query.Catalog, Schema: s.Query.Schema}, TimeZone: s.Query.TimeZone}
	g, source := &graph{pipeline: pipeline, home: session, standalone: true, byName: map[string]*dataset{}}, syntax.Source(s.Query.Statement)
	statement, err := syntax.Parse(source)
	if err != nil {
		return nil, err
	}
	declared := statement.(*syntax.Dataset)
	declared.Definition.Name.Parts = s.Table // its schema or catalog may have been renamed
	if err := g.declare(&dataset{Dataset: declared, origin: origin{source: source, session: session}}); err != nil {
		return nil, err
	}
	return g, g.link()
}

// runStatement is the [engine.DatasetRunner].
func (s *Service) runStatement(ctx context.Context, call *metastore.Call, statement engine.Statement, command syntax.DatasetCommand) error {
	table, err := statement.Namespace.Qualify(catalog.Table, command.Subject().Parts)
	if err != nil {
		return err
	}
	switch command := command.(type) {
	case *syntax.Dataset:
		return s.declare(ctx, call, statement, table, command)
	case *syntax.Refresh:
		return s.refresh(ctx, call, table, command)
	case *syntax.DropDataset:
		if err = call.DropDataset(command.Type, table); command.IfExists {
			return errs.Ignore(err, errs.NotFound)
		}
		return err
	case *syntax.SetSchedule:
		return call.ScheduleDataset(table, command.Schedule, func(ctx context.Context, tx pgx.Tx, r metastore.Refreshed) error {
			return s.arm(ctx, tx, r.Table.Dataset.Pipeline, command.Schedule)
		})
	}
	return errPipelineOnly("A flow")
}

func errPipelineOnly(what string) error {
	return errs.Invalidf("PIPELINE_ONLY_STATEMENT", "%s needs a pipeline. Put the statements in a file, and run: tarn pipeline run FILE --target CATALOG.SCHEMA", what)
}

func (s *Service) declare(ctx context.Context, call *metastore.Call, statement engine.Statement, name catalog.Name, d *syntax.Dataset) error {
	switch {
	case d.Type == "" || d.Private:
		return errPipelineOnly("A live view or a private table")
	case d.Flow == nil:
		return errPipelineOnly("A streaming table without a query")
	}
	for _, read := range syntax.Reads(d.Flow.Query) {
		if _, temporary := statement.Views[catalog.Fold(read.Parts[0])]; temporary && len(read.Parts) == 1 {
			return errs.Invalidf("INVALID_TEMP_OBJ_REFERENCE", "A %s cannot use the temporary view %s.", d.Type.Lower(), catalog.Name(read.Parts).SQL())
		}
	}
	text, err := withValues(statement)
	if err != nil {
		return err
	}
	if len(text) > catalog.MaxDefinitionBytes/2 {
		return errs.Limitf("The statement of a %s may be at most %d bytes long.", d.Type.Lower(), catalog.MaxDefinitionBytes/2)
	}
	if _, err := nextTime(d.Schedule); err != nil {
		return err
	}
	namespace, create := statement.Namespace, d.Definition
	source := &standalone{Table: name, Declares: true, Query: catalog.Query{
		Statement: text, Context: catalog.Context{Catalog: namespace.Catalog, Schema: namespace.Schema, TimeZone: statement.TimeZone},
	}}
	err = s.updateTable(ctx, call, false, func(begin metastore.RefreshStep) error {
		return call.DeclareDataset(name, create.OrReplace || d.OrRefresh, begin)
	}, func(r metastore.Refreshed) (*Plan, catalog.Schedule) {
		return standalonePlan(r, source, call.Caller().Name, UpdateRequest{FullRefresh: create.OrReplace}), d.Schedule
	})
	if create.IfNotExists {
		return errs.Ignore(err, errs.Exists)
	}
	return err
}

func standalonePlan(r metastore.Refreshed, source *standalone, by string, request UpdateRequest) *Plan {
	request.Cause = cmp.Or(request.Cause, "USER_ACTION")
	plan := &Plan{
		UpdateRequest: request, Pipeline: catalog.NewID(), Spec: Spec{Name: source.Table.String()}, Standalone: source,
		StartedBy: by, RunAs: r.RunAs, Delegation: r.Delegation,
	}
	if r.Table != nil {
		plan.Pipeline = r.Table.Dataset.Pipeline
	}
	return plan
}

func (s *Service) refresh(ctx context.Context, call *metastore.Call, name catalog.Name, refresh *syntax.Refresh) error {
	if refresh.AnyTable { // which in Spark only clears a cache, unless it is a dataset
		if info, err := call.Get(ctx, catalog.Table, name); err != nil || info.Dataset == nil {
			return err
		}
	}
	return s.updateTable(ctx, call, refresh.Async, func(begin metastore.RefreshStep) error {
		return call.RefreshDataset(name, refresh.Full, begin)
	}, func(r metastore.Refreshed) (*Plan, catalog.Schedule) {
		if r.Workflow == nil {
			source := &standalone{Table: r.Table.FullName(), Query: r.Query}
			return standalonePlan(r, source, call.Caller().Name, UpdateRequest{FullRefresh: refresh.Full}), r.Table.Dataset.Schedule
		}
		request := UpdateRequest{Cause: "USER_ACTION", Refresh: []string{name.SQL()}}
		if refresh.Full {
			request.Refresh, request.FullRefreshOf = nil, request.Refresh
		}
		plan := planFor(*r.Workflow, call.Caller().Name, request)
		plan.Continuous = false
		return plan, catalog.Schedule{}
	})
}

// updateTable starts an update, after any that is running, and unless async waits for it. If ctx ends first, so does the update.
func (s *Service) updateTable(
	ctx context.Context, call *metastore.Call, async bool, authorize func(metastore.RefreshStep) error, planned func(metastore.Refreshed) (*Plan, catalog.Schedule),
) error {
	var update Update
	for update.ID == "" {
		var ahead *Update
		err := authorize(func(ctx context.Context, tx pgx.Tx, r metastore.Refreshed) (err error) {
			plan, schedule := planned(r)
			if ahead, err = activeUpdate(ctx, tx, plan.Pipeline); err != nil || ahead != nil && !ahead.Continuous {
				return err
			}
			if schedule != (catalog.Schedule{}) && plan.Standalone.Declares {
				err = s.armLater(ctx, tx, plan.Pipeline)
			} else if schedule != (catalog.Schedule{}) { // which UNDROP has brought back unarmed
				err = s.arm(ctx, tx, plan.Pipeline, schedule)
			}
			if update.Plan = *plan; err == nil {
				update.ID, err = s.begin(ctx, tx, plan)
			}
			return err
		})
		if err == nil && ahead != nil {
			_, err = s.await(ctx, call, ahead.Pipeline, ahead.ID)
		}
		if err != nil {
			return err
		}
	}
	if async {
		return nil
	}
	return s.follow(ctx, call, &update)
}

func (s *Service) follow(ctx context.Context, call *metastore.Call, update *Update) error {
	ended, err := s.await(ctx, call, update.Pipeline, update.ID)
	if ctx.Err() != nil {
		// It may have ended by itself just before, and then the statement has too.
		if err = s.metastore.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) error { return s.cancel(ctx, tx, update) }); err == nil {
			ended, err = s.readUpdate(ctx, call, update.Pipeline, update.ID)
		}
	}
	switch {
	case err != nil:
		return err
	case ended.Failure != nil:
		return ended.Failure.Err()
	case ended.State == Canceled:
		return context.Canceled
	}
	return nil
}
