package metastore

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"tarn/catalog"
	"tarn/internal/errs"
)

const (
	maxAttempts = 10
	everyone    = math.MaxInt32
)

// turns keeps the writers of one table on one replica from overtaking each other for ever. Correctness never
// depends on it.
type turns struct {
	mu     sync.Mutex
	tables map[catalog.ID]*tableTurns
}

type tableTurns struct {
	users int
	// rewrite is for commits that can conflict. Appends share version, and other commits take all of it.
	rewrite, version turn
}

type turn struct {
	*semaphore.Weighted
	// keeper has the turn for a whole statement.
	keeper atomic.Pointer[Call]
}

func (t *turns) join(table catalog.ID) (_ *tableTurns, leave func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tables == nil {
		t.tables = map[catalog.ID]*tableTurns{}
	}
	joined := t.tables[table]
	if joined == nil {
		joined = &tableTurns{rewrite: turn{Weighted: semaphore.NewWeighted(everyone)}, version: turn{Weighted: semaphore.NewWeighted(everyone)}}
		t.tables[table] = joined
	}
	joined.users++
	return joined, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if joined.users--; joined.users == 0 {
			delete(t.tables, table)
		}
	}
}

// held undoes its steps in reverse, once.
type held []func()

func (h *held) release() {
	for _, undo := range slices.Backward(*h) {
		undo()
	}
	*h = nil
}

func (h *held) take(ctx context.Context, c *Call, t *turn, share int64) error {
	if t.keeper.Load() == c {
		return nil
	}
	if err := t.Acquire(ctx, share); err != nil {
		return err
	}
	*h = append(*h, func() { t.Release(share) })
	return nil
}

func (h *held) keep(ctx context.Context, c *Call, t *turn) error {
	err := h.take(ctx, c, t, everyone)
	if err == nil {
		t.keeper.Store(c)
		*h = append(*h, func() { t.keeper.Store(nil) })
	}
	return err
}

// enterCommit waits until a commit may try for a version. Leave may be called twice.
func (t *turns) enterCommit(ctx context.Context, c *Call, table catalog.ID, pinned, conflicts bool) (leave func(), err error) {
	joined, part := t.join(table)
	h, share := &held{part}, int64(1)
	if pinned {
		share = everyone
	}
	if conflicts {
		err = h.take(ctx, c, &joined.rewrite, everyone)
	}
	if err == nil {
		err = h.take(ctx, c, &joined.version, share)
	}
	if err != nil {
		h.release()
	}
	return h.release, err
}

// enterRewrite is the first half of [turns.enterCommit], for a commit that takes its turn at a version later.
func (t *turns) enterRewrite(ctx context.Context, c *Call, table catalog.ID, conflicts bool) (leave func(), err error) {
	joined, part := t.join(table)
	h := &held{part}
	if conflicts {
		err = h.take(ctx, c, &joined.rewrite, everyone)
	}
	if err != nil {
		h.release()
	}
	return h.release, err
}

// Retrying runs a statement that writes to a table, and after a conflict runs it again on a newer snapshot. From
// the second attempt on, this replica's other rewrites of the table wait for it, and from the third its appends too.
func (c *Call) Retrying(ctx context.Context, name catalog.Name, statement func() error) error {
	recorded, permits, changed := len(c.unrecorded), c.permits, c.changed
	var h held
	defer h.release()
	var joined *tableTurns
	for attempt := 1; ; attempt++ {
		err := statement()
		if !errs.Is(err, errs.Conflict) || c.changed != changed {
			return err
		}
		table := c.snapshot.Find(catalog.Table, name)
		if attempt == maxAttempts || table == nil {
			return err
		}
		c.unrecorded, c.permits, err = c.unrecorded[:min(recorded, len(c.unrecorded))], slices.Clip(permits), nil
		switch attempt {
		case 1:
			var part func()
			joined, part = c.m.scans.turns.join(table.ID)
			h = append(h, part)
			err = h.keep(ctx, c, &joined.rewrite)
		case 2:
			err = h.keep(ctx, c, &joined.version)
		}
		if err == nil {
			err = c.refresh()
		}
		if err != nil {
			return err
		}
		c.guard()
	}
}
