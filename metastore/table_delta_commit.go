package metastore

import (
	"context"
	"errors"

	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/format"
	"tarn/format/delta"
	"tarn/internal/errs"
	"tarn/storage"
)

func (w deltaLedger) commit(ctx context.Context, change format.Change) (committed *catalog.Object, staged []storage.Location, _ error) {
	commit := &delta.Commit{
		Change: change, Operation: w.operation, User: w.call.Caller().Name,
		Base: asDelta(w.base), Defined: asDelta(w.defined), Restored: asDelta(w.restored),
	}
	err := w.expectBirth(ctx, change)
	if err == nil {
		err = w.log().Stage(ctx, commit)
	}
	switch {
	case err != nil:
		err = w.call.note(w.attempted, err)
	case w.table.External:
		committed, err = w.commitExternal(ctx, commit)
	default:
		committed, err = w.commitManaged(ctx, commit)
	}
	return committed, commit.Staged, err
}

func (w deltaLedger) commitManaged(ctx context.Context, commit *delta.Commit) (committed *catalog.Object, err error) {
	c, pinned := w.call, !w.creates && (!commit.Blind() || commit.Base.Sequenced())
	leave, err := c.m.scans.turns.enterCommit(ctx, c, w.table.ID, pinned, !commit.Blind())
	if err != nil {
		return nil, c.note(w.attempted, err)
	}
	defer leave()
	for recorded := len(c.unrecorded); ; c.unrecorded = c.unrecorded[:recorded] {
		previous, content, err := w.prepare(ctx, commit, pinned)
		if err != nil {
			return nil, c.note(w.attempted, err)
		}
		err = c.change(w.attempted, func(ctx context.Context, e *edit) (err error) {
			if committed, err = w.decide(ctx, e); err != nil {
				return err
			}
			if pinned && committed.Version != previous.Version {
				return errOvertaken
			}
			if !w.creates {
				committed.Version++
			}
			e.held = append(e.held, store.TableCommit{Table: committed.ID, Version: committed.Version, Content: content})
			w.noteOpening(committed)
			w.put(e, committed)
			return nil
		})
		if err == nil {
			break
		} else if !errors.Is(err, errOvertaken) { // someone commits in every round, so no limit is needed
			return nil, err
		}
	}
	leave()
	if err := c.m.publish(context.WithoutCancel(ctx), w.log(), committed.ID); err != nil {
		return nil, errs.New(errs.OutcomeUnknown, "COMMIT_NOT_PUBLISHED",
			"The change is committed, but could not be written to the table's log yet. Do not repeat it.").Because(err)
	}
	return committed, nil
}

// prepare does the storage I/O that precedes a decision. A pinned commit must directly follow the version that it returns.
func (w deltaLedger) prepare(ctx context.Context, commit *delta.Commit, pinned bool) (previous *delta.Snapshot, content []byte, err error) {
	if previous = commit.Base; pinned {
		table, err := w.current()
		if err != nil {
			return nil, nil, err
		}
		if previous, err = w.call.m.newestSnapshot(ctx, w.log(), table); err != nil {
			return nil, nil, err
		}
		if err := commit.Conflict(previous); err != nil {
			return nil, nil, err
		}
	}
	if !w.creates {
		if err := w.call.m.checkNotDiverged(ctx, w.log(), w.table.ID, previous.Version+1); err != nil {
			return nil, nil, err
		}
	}
	content, err = w.log().Encode(ctx, commit, previous)
	return previous, content, errors.Join(err, ctx.Err())
}

// commitExternal is decided by the table's log. So that no commit lacks its audit record, that comes first.
func (w deltaLedger) commitExternal(ctx context.Context, commit *delta.Commit) (table *catalog.Object, err error) {
	c := w.call
	leave, err := c.m.scans.turns.enterCommit(ctx, c, w.table.ID, true, !commit.Blind())
	if err != nil {
		return nil, c.note(w.attempted, err)
	}
	defer leave()
	defer func(changed bool) {
		if err != nil && !errs.Is(err, errs.OutcomeUnknown) { // at most an audit record was written, so the statement may start again
			c.changed = changed
		}
	}(c.changed)
	for won := false; !won; {
		previous, err := c.m.newestSnapshot(ctx, w.log(), w.table.Securable)
		if err == nil {
			err = commit.Conflict(previous)
		}
		if err != nil {
			return nil, c.note(w.attempted, err)
		}
		if table == nil {
			err := c.change(w.attempted, func(ctx context.Context, e *edit) (err error) { table, err = w.decide(ctx, e); return err })
			if errs.Is(err, errs.OutcomeUnknown) { // only the audit record is in doubt
				return nil, errs.New(errs.Unavailable, "DATABASE_UNAVAILABLE", "The database was lost. Nothing was changed.").Because(err)
			} else if err != nil {
				return nil, err
			}
		}
		content, err := w.log().Encode(ctx, commit, previous)
		if err = errors.Join(err, ctx.Err()); err == nil {
			won, err = w.log().Claim(context.WithoutCancel(ctx), previous.Version+1, content)
		}
		if err != nil {
			return nil, c.note(w.attempted, err)
		}
	}
	if w.newBody != nil {
		w.mirrorColumns()
	}
	return table, nil
}
