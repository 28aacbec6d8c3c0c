package job

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"tarn/dialect/syntax"
	"tarn/engine"
	"tarn/engine/statement"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/pipeline/notebook"
)

// progress is how far a script has come, for the replica that takes it over.
type progress struct {
	// Digest is that of the statements.
	Digest  string         `json:"digest"`
	Done    int            `json:"done"`
	Session engine.Session `json:"session"`
	// Doubtful marks that the next statement has changed something, and may or may not have ended.
	Doubtful bool `json:"doubtful,omitempty"`
}

// oneCommit are the verbs whose work is done with their commit to a managed table.
var oneCommit = []string{"INSERT", "UPDATE", "DELETE", "MERGE"}

func (x *execution) statements(ctx context.Context) ([]string, error) {
	path := x.task.Source()
	if path == "" {
		return notebook.Statements("the query", []byte(x.task.SQL.Query.Text))
	}
	var sources []metastore.Source
	err := x.call(ctx, func(call *metastore.Call) (err error) {
		sources, err = call.Sources(ctx, path)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(sources) != 1 || len(sources[0].Path) > len(path+".sql") {
		return nil, errs.Invalidf("INVALID_PATH", "%s is a folder, but a task runs one file.", path)
	}
	return notebook.Statements(path, sources[0].Content)
}

// runScript runs the task's statements in one session. Taken over from another replica, it repeats none that has had an effect.
func (x *execution) runScript(ctx context.Context, values script) error {
	statements, err := x.statements(ctx)
	if err != nil {
		return err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", statements)))
	var at *progress
	err = x.m.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) error {
		return tx.QueryRow(ctx, `SELECT progress FROM job_attempts WHERE id = $1`, x.Attempt).Scan(&at)
	})
	switch at = cmp.Or(at, &progress{Digest: digest, Session: engine.NewSession()}); {
	case err != nil:
		return err
	case at.Doubtful:
		return errs.Invalidf("REPLICA_LOST", "The server was lost during statement %d, which had changed something by then. Check what took effect before you repair the run.", at.Done+1)
	case at.Digest != digest:
		return errs.Invalidf("REPLICA_LOST", "The server was lost after statement %d, and the file has changed since.", at.Done)
	}
	for i, text := range statements {
		if values.declare(text) || i < at.Done {
			continue
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		at.Done = i
		if at.Session, err = x.runStatement(ctx, text, values, *at); err != nil {
			return err
		}
		if at.Done++; at.Done == len(statements) { // the outcome is saved next, with the output
			break
		}
		if err := x.m.InTransaction(ctx, x.saving(*at)); err != nil {
			return err
		}
	}
	return nil
}

func (x *execution) saving(at progress) metastore.Step {
	return func(ctx context.Context, tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE job_attempts SET progress = $2 WHERE id = $1`, x.Attempt, at)
		return err
	}
}

func (x *execution) runStatement(ctx context.Context, text string, values script, at progress) (next engine.Session, _ error) {
	sql, parameters, err := values.bind(text)
	if err != nil {
		return next, err
	}
	call, err := x.enter(ctx)
	if err != nil {
		return next, err
	}
	call.MarkChanges(func(ctx context.Context, tx pgx.Tx, written bool) error {
		if syntax.Verb(sql) == "SELECT" { // it has only brought a foreign catalog up to date
			return nil
		}
		marked := at
		if marked.Doubtful = !written || !slices.Contains(oneCommit, syntax.Verb(sql)); !marked.Doubtful {
			marked.Done++
		}
		return x.saving(marked)(ctx, tx)
	})
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer statement.CancelAfter(cancel, x.statementTimeout, at.Session.Timeout).Stop()
	var output Output
	sink, tags := newFirstRows(), map[string]string{"job_id": fmt.Sprint(x.Job), "job_run_id": fmt.Sprint(x.run.ID), "task_key": x.task.Key}
	err = call.RunStatement(call.BeginStatement(sql, "", tags), func() (err error) {
		if next, err = x.engine.Execute(ctx, call, engine.Statement{SQL: sql, Session: at.Session, Parameters: parameters}, sink); err == nil {
			output, err = sink.output()
		} else if ctx.Err() != nil && !errs.Is(err, errs.OutcomeUnknown) {
			err = context.Cause(ctx)
		}
		return err
	}, func(error) metastore.Outcome { return metastore.Outcome{Rows: sink.Rows, Blank: true} })
	if err != nil {
		output = Output{Error: errs.From(err).Error()}
		x.public = fmt.Sprintf("[%s] Statement %d failed.", errs.From(err).Class, at.Done+1)
	}
	x.output = output.seal(call, x.attempt)
	return next, err
}
