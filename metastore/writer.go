package metastore

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"tarn/audit"
	"tarn/authz"
	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/internal/errs"
	"tarn/internal/postgres"
)

const maxBatch = 256

var errAllRefused = errs.New(errs.Internal, "INTERNAL_ERROR", "Every change in the batch was refused.")

// edit is one change's turn under the version lock. Its view is the newest snapshot plus the batch's
// earlier changes, and follows its own edits. It must do no storage I/O: every writer is waiting.
type edit struct {
	view
	draft *catalog.Draft
	// tx is only for reading: it has the effects of the batch's earlier changes.
	tx pgx.Tx
	// effects commit in the same transaction, if the change is accepted.
	effects []func(context.Context, pgx.Tx) error
	// held are the table commits that it decides.
	held []store.TableCommit
	// audited are the records of this change: the action itself, then any that it entails.
	audited []action
}

type pendingChange struct {
	call      *Call
	attempted action
	apply     func(context.Context, *edit) error
	refusal   error
	after     view
}

// change queues apply for the batch writer and waits for the outcome. A refused change fails alone.
func (c *Call) change(attempted action, apply func(context.Context, *edit) error) error {
	if err := c.discover(attempted); err != nil {
		return err
	}
	pending := &pendingChange{call: c, attempted: attempted, apply: apply}
	err := c.m.threshold.load.Change(func() error {
		_, err := c.m.changes.Do(pending)
		return err
	})
	if pending.refusal != nil {
		return c.note(attempted, pending.refusal)
	}
	if err != nil {
		c.changed = c.changed || errs.Is(err, errs.OutcomeUnknown)
		return err
	}
	c.view, c.unrecorded, c.trace, c.changed = pending.after, nil, nil, true
	c.subject.Guard = nil // the edit's
	c.guard()
	return nil
}

func (m *Metastore) commitBatch(changes []*pendingChange) (struct{}, error) {
	var culprit *pendingChange
	err := m.store.Commit(func(ctx context.Context, batch *store.Batch) error {
		var events []audit.Event
		for _, pending := range changes {
			e := &edit{draft: batch.Edit(), tx: batch.Tx, audited: []action{pending.attempted}}
			if pending.refusal = errs.Guard(func() error { return pending.run(ctx, batch, e) }); pending.refusal != nil {
				continue
			}
			batch.Accept(e.draft)
			batch.Hold(e.held...)
			for _, effect := range e.effects {
				if err := effect(ctx, batch.Tx); err != nil {
					culprit = pending
					return err
				}
			}
			pending.after = e.view
			events = append(events, pending.call.unrecorded...)
			for _, done := range e.audited {
				events = append(events, done.event(pending.call.request.Origin, e.subject.Principal.Name, nil))
			}
		}
		if events == nil {
			return errAllRefused
		}
		return m.changeLog.Append(ctx, batch.Tx, events)
	})
	if err = postgres.Translate(err); err != nil && !errors.Is(err, errAllRefused) {
		m.changeLog.Abandon()
		// A refusal may rest on an earlier change in the batch, which has now failed.
		for _, pending := range changes {
			pending.refusal = nil
			// If Postgres has rejected one change's values, the others start again.
			if culprit != nil && pending != culprit && !errs.Is(err, errs.Unavailable) {
				pending.refusal = store.ErrSuperseded
			}
		}
	}
	return struct{}{}, err
}

func (p *pendingChange) run(ctx context.Context, batch *store.Batch, e *edit) (err error) {
	if e.view, err = p.call.reauthenticate(e.draft.Snapshot); err != nil {
		return err
	}
	g := p.call.m.newGuard(e.view, p.call.request.SourceIP)
	if g != nil { // it judges what the change removes, too
		before := batch.Edit().Snapshot
		g.view = view{before, authz.For(before, e.subject.Principal, e.now), e.now}
	}
	err = g.during(p.attempted, func() error {
		if err := p.apply(ctx, e); err != nil {
			return err
		}
		e.commitTrace(p.call)
		p.call.m.watchCommits(e, batch)
		e.announce(p.call)
		e.mark(p.call.request.marker)
		return g.entails(e.audited)
	})
	if err == nil {
		err = p.call.request.shift.hold(ctx, batch.Tx)
	}
	if err != nil || p.call.lastStep == nil {
		return err
	}
	return p.call.lastStep(ctx, batch.Tx)
}
