package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
)

const (
	// retention is how long updates and events are kept.
	retention = 60 * 24 * time.Hour
	// A continuous pipeline that has failed waits this long before it starts again, and twice as long each further time.
	firstRestart, maxDoublings = 5 * time.Second, 7
)

func selectUpdates(ctx context.Context, tx pgx.Tx, condition string, args ...any) ([]Update, error) {
	rows, _ := tx.Query(ctx, `SELECT plan, id::text, number, state, created_at, ended_at, failure, datasets FROM pipeline_updates WHERE `+condition,
		args...) // CollectRows returns the error
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (u Update, _ error) {
		err := row.Scan(&u.Plan, &u.ID, &u.Number, &u.State, &u.Created, &u.Ended, &u.Failure, &u.Datasets)
		return u, err
	})
}

// readUpdates tells of failures what the caller may know.
func (s *Service) readUpdates(ctx context.Context, call *metastore.Call, condition string, args ...any) (updates []Update, _ error) {
	err := s.metastore.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
		updates, err = selectUpdates(ctx, tx, condition, args...)
		return err
	})
	for i := range updates {
		updates[i].Failure = call.Reveal(updates[i].Failure)
	}
	return updates, err
}

func (s *Service) readFlows(ctx context.Context, update string) (flows []FlowRun, _ error) {
	err := s.metastore.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
		rows, _ := tx.Query(ctx, `SELECT document FROM pipeline_flows WHERE update_id = $1 ORDER BY position`, update) // CollectRows returns the error
		flows, err = pgx.CollectRows(rows, pgx.RowTo[FlowRun])
		return err
	})
	return flows, err
}

// activeUpdate is nil if the pipeline is idle.
func activeUpdate(ctx context.Context, tx pgx.Tx, pipeline catalog.ID) (*Update, error) {
	updates, err := selectUpdates(ctx, tx, `pipeline = $1 AND ended_at IS NULL`, pipeline)
	if len(updates) == 0 {
		return nil, err
	}
	return &updates[0], err
}

func record(ctx context.Context, tx pgx.Tx, events ...metastore.PipelineEvent) error {
	var b pgx.Batch
	for _, event := range events {
		event.Queue(&b)
	}
	return tx.SendBatch(ctx, &b).Close()
}

// begin adds an update. A pipeline has one piece of work in the queue, so the new one fences off whoever ran the last.
func (s *Service) begin(ctx context.Context, tx pgx.Tx, plan *Plan) (id string, err error) {
	document, _ := json.Marshal(plan) // plain data always encodes
	if bytes.Contains(bytes.ReplaceAll(document, []byte(`\\`), nil), []byte(`\u0000`)) || len(document) > 2*catalog.MaxDefinitionBytes {
		return "", errs.BadValuef("The settings and parameters of an update may hold no NUL, and at most %d bytes.", 2*catalog.MaxDefinitionBytes)
	}
	var same bool
	err = tx.QueryRow(ctx, `
		SELECT id::text, (key = $2) IS TRUE AS same FROM pipeline_updates WHERE pipeline = $1 AND (ended_at IS NULL OR key = $2) ORDER BY same DESC`,
		plan.Pipeline, plan.Key).Scan(&id, &same)
	if err == nil && !same {
		return "", errs.New(errs.Conflict, BusyClass, "The pipeline is running the update %s. Wait for it, or stop it.", id)
	} else if !errors.Is(err, pgx.ErrNoRows) {
		return id, err
	}
	update, due := &Update{Plan: *plan, ID: uuid.NewString()}, time.Time{}
	if plan.Retries > 0 {
		due = time.Now().Add(firstRestart << min(plan.Retries-1, maxDoublings))
	}
	if err := s.withdraw(ctx, tx, plan.Pipeline); err != nil {
		return "", err
	}
	if err := s.metastore.QueueWork(ctx, tx, metastore.Work{Queue: updateQueue, Key: string(plan.Pipeline)}, due); err != nil {
		return "", err
	}
	_, err = tx.Exec(ctx, `INSERT INTO pipeline_updates (id, pipeline, key, state, plan) VALUES ($1, $2, nullif($3, ''), $4, $5)`,
		update.ID, plan.Pipeline, plan.Key, Queued, document)
	if err != nil {
		return "", err
	}
	return update.ID, record(ctx, tx, update.creation()...)
}

// withdraw takes a pipeline's work out of the queue. Whoever is running it can commit nothing more.
func (s *Service) withdraw(ctx context.Context, tx pgx.Tx, pipeline catalog.ID) error {
	return s.metastore.ScheduleWork(ctx, tx, metastore.Work{Queue: updateQueue, Key: string(pipeline)}, time.Time{})
}

func (s *Service) cancel(ctx context.Context, tx pgx.Tx, update *Update) error {
	// In a savepoint: if the update has ended meanwhile, the work in the queue may be the next one's.
	err := pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error {
		if err := s.withdraw(ctx, tx, update.Pipeline); err != nil {
			return err
		}
		return update.end(ctx, tx, Canceled, nil)
	})
	if errors.Is(err, errEnded) {
		return nil
	}
	return err
}

var errEnded = errors.New("the update has already ended")

func (u *Update) end(ctx context.Context, tx pgx.Tx, state string, failure *metastore.Failure) error {
	ended, err := tx.Exec(ctx, `
		WITH flows AS (
			UPDATE pipeline_flows SET document = document || jsonb_build_object('status', $4::text)
			WHERE update_id = $1 AND document->>'status' IN ($5, $6))
		UPDATE pipeline_updates SET (state, failure, ended_at) = ($2, $3, clock_timestamp()) WHERE id = $1 AND ended_at IS NULL`,
		u.ID, state, failure, Stopped, Queued, Running)
	if err != nil {
		return err
	}
	if ended.RowsAffected() == 0 {
		return errEnded
	}
	return record(ctx, tx, u.progress(state, failure))
}

// saveGraph has an update run. One that has moved here keeps the counts of its flows.
func (u *Update) saveGraph(ctx context.Context, tx pgx.Tx, g *graph) error {
	var b pgx.Batch
	datasets, flows := g.describe()
	b.Queue(`UPDATE pipeline_updates SET (state, datasets) = ($2, $3) WHERE id = $1`, u.ID, Running, datasets)
	for position, flow := range flows {
		b.Queue(`INSERT INTO pipeline_flows VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, u.ID, flow.Name, position, flow)
	}
	if u.State == Queued {
		for _, event := range slices.Concat(u.definitions(g, datasets, flows), []metastore.PipelineEvent{u.progress(Running, nil)}) {
			event.Queue(&b)
		}
	}
	return tx.SendBatch(ctx, &b).Close()
}

// report is a step in the life of a flow.
type report struct {
	status    string
	unchanged bool
	// counts are those of this step alone.
	counts  *Counts
	failure *metastore.Failure
}

func (u *Update) saveReport(ctx context.Context, tx pgx.Tx, name string, r report) error {
	var flow FlowRun
	if err := tx.QueryRow(ctx, `SELECT document FROM pipeline_flows WHERE update_id = $1 AND name = $2`, u.ID, name).Scan(&flow); err != nil {
		return err
	}
	if flow.Status, flow.Unchanged = r.status, r.unchanged; r.counts != nil {
		flow.add(*r.counts)
	}
	var b pgx.Batch
	b.Queue(`UPDATE pipeline_flows SET document = $3 WHERE update_id = $1 AND name = $2`, u.ID, name, flow)
	u.flowProgress(flow, r).Queue(&b)
	return tx.SendBatch(ctx, &b).Close()
}

func (c *Counts) add(more Counts) {
	c.Rows, c.Deleted, c.Dropped = c.Rows+more.Rows, c.Deleted+more.Deleted, c.Dropped+more.Dropped
	for _, quality := range more.Expectations {
		i := slices.IndexFunc(c.Expectations, func(known Quality) bool { return known.Name == quality.Name && known.Dataset == quality.Dataset })
		if i < 0 {
			c.Expectations = append(c.Expectations, quality)
		} else {
			c.Expectations[i].Passed += quality.Passed
			c.Expectations[i].Failed += quality.Failed
		}
	}
}

// forgetOld also covers the standalone tables that have been dropped.
func forgetOld(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `
		WITH events AS (DELETE FROM pipeline_events WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM pipeline_events WHERE at < now() - $1::interval LIMIT 100000 FOR UPDATE SKIP LOCKED)))
		DELETE FROM pipeline_updates WHERE id IN (SELECT id FROM pipeline_updates WHERE ended_at < now() - $1::interval LIMIT 1000 FOR UPDATE SKIP LOCKED)`, retention)
	return err
}
