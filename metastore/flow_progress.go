package metastore

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/internal/postgres"
)

// maxSourceKey leaves room for a flow's name in an index's row.
const maxSourceKey = 512

// Progress is how far a flow, a named writer of one table, has read its sources. What its cursors are told
// commits with the write, unless the flow has moved meanwhile: then the statement starts again.
type Progress struct {
	// Committed, if set, is called once the write has succeeded, even if there was nothing to commit.
	Committed func()

	pool  *pgxpool.Pool
	table catalog.ID
	flow  string
	// revision is empty if the flow starts from nothing.
	revision  catalog.ID
	positions map[string][]byte
	cursors   map[string]*Cursor
}

// Cursor is one source's part in a flow's [Progress].
type Cursor struct {
	// Position is the source's own bytes, as last committed. It is nil at first.
	Position []byte

	progress *Progress
	source   string
	next     []byte
	// keys and values are the entries to add.
	keys, values [][]byte
	// slot names the replication slot that the batch has made, if any.
	slot string
}

// ResetFlows has every flow into the table start from nothing with this write. Replacing a table does so by itself.
func (w *TableWrite) ResetFlows() { w.resetsFlows = true }

// Flow makes the write one of a flow, and loads its progress.
func (w *TableWrite) Flow(ctx context.Context, name string) (*Progress, error) {
	p := &Progress{pool: w.call.m.config.Pool, table: w.table.ID, flow: name, cursors: map[string]*Cursor{}}
	if w.progress = p; w.creates || w.replaces || w.resetsFlows {
		return p, nil
	}
	err := p.pool.QueryRow(ctx, `SELECT revision, positions FROM flows WHERE table_id = $1 AND name = $2`, p.table, name).Scan(&p.revision, &p.positions)
	if errors.Is(err, pgx.ErrNoRows) {
		return p, nil
	}
	return p, postgres.Translate(err)
}

// Cursor returns the one for a source, by a key that stays the same from run to run.
func (p *Progress) Cursor(source string) *Cursor {
	// A key can hold a user's pattern. One that Postgres refused would fail the other changes in its batch too.
	if len(source) > maxSourceKey || !utf8.ValidString(source) || strings.ContainsRune(source, 0) {
		source = fmt.Sprintf("%x", sha256.Sum256([]byte(source)))
	}
	if p.cursors[source] == nil {
		p.cursors[source] = &Cursor{Position: p.positions[source], progress: p, source: source, next: p.positions[source]}
	}
	return p.cursors[source]
}

// Advance sets the position to commit.
func (c *Cursor) Advance(position []byte) { c.next = position }

// Put adds or replaces an entry with the commit. A key has at most 1,000 bytes, and is put once in a batch.
func (c *Cursor) Put(key, value []byte) {
	c.keys, c.values = append(c.keys, key), append(c.values, value)
}

// Entries visits those that are committed, in no order. Visit must not keep its arguments.
func (c *Cursor) Entries(ctx context.Context, visit func(key, value []byte)) error {
	p := c.progress
	if p.revision == "" {
		return nil
	}
	rows, _ := p.pool.Query(ctx, `SELECT key, value FROM flow_entries WHERE table_id = $1 AND flow = $2 AND source = $3`, p.table, p.flow, c.source)
	defer rows.Close()
	for rows.Next() {
		visit(rows.RawValues()[0], rows.RawValues()[1])
	}
	return postgres.Translate(rows.Err())
}

func (p *Progress) moved() bool {
	return p != nil && slices.ContainsFunc(slices.Collect(maps.Values(p.cursors)), func(c *Cursor) bool {
		return c.keys != nil || !bytes.Equal(c.next, c.Position)
	})
}

// checkSources refuses a flow that has swapped a source for another, which may well hold the same rows.
func (p *Progress) checkSources() error {
	for source := range p.cursors {
		if _, known := p.positions[source]; !known && p.leavesSource() {
			return format.SourceReplaced()
		}
	}
	return nil
}

func (p *Progress) leavesSource() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(p.positions)), func(source string) bool { return p.cursors[source] == nil })
}

// check fails if the flow has moved since its progress was loaded.
func (p *Progress) check(ctx context.Context, queryRow func(context.Context, string, ...any) pgx.Row) error {
	var revision catalog.ID
	err := queryRow(ctx, `SELECT revision FROM flows WHERE table_id = $1 AND name = $2`, p.table, p.flow).Scan(&revision)
	switch {
	case err != nil && !errors.Is(err, pgx.ErrNoRows):
		return postgres.Translate(err)
	case revision != p.revision:
		return store.ErrSuperseded
	}
	return nil
}

// checkFlow comes before the write's commit.
func (w *TableWrite) checkFlow() error {
	switch {
	case w.progress == nil || len(w.progress.cursors) == 0:
		return nil
	case w.table.External && w.table.Format != format.Iceberg: // its log decides its commits, so progress could not be part of them
		return errs.Unsupportedf("Loading or streaming into an external Delta table")
	}
	return w.progress.checkSources()
}

// changesNothing holds for a flow's batch that has given no rows. It makes no version.
func (w *TableWrite) changesNothing(change format.Change) bool {
	return w.progress != nil && w.newBody == nil && len(change.Add) == 0 && !change.Deletes()
}

// Skip audits a write that has found nothing to change, and commits the progress of its flow.
func (w *TableWrite) Skip() (err error) {
	if err := w.checkFlow(); err != nil {
		return w.Fail(err)
	}
	if w.progress.moved() || w.resetsFlows || w.remarks() {
		err = w.call.change(w.attempted, func(ctx context.Context, e *edit) error { _, err := w.decide(ctx, e); return err })
	} else {
		err = w.call.note(w.attempted, nil)
	}
	if err == nil {
		w.progress.announce()
	}
	return err
}

func (p *Progress) announce() {
	if p != nil && p.Committed != nil {
		p.Committed()
	}
}

// decideFlows is the part of a write's decision that concerns the table's flows.
func (w *TableWrite) decideFlows(ctx context.Context, e *edit) error {
	p, resets := w.progress, w.replaces || w.resetsFlows
	var b pgx.Batch
	if resets {
		b.Queue(`DELETE FROM flows WHERE table_id = $1`, w.table.ID)
		b.Queue(`DELETE FROM flow_entries WHERE table_id = $1`, w.table.ID)
	}
	if p.moved() {
		if err := p.check(ctx, e.tx.QueryRow); err != nil && !resets {
			return err
		}
		p.queue(&b)
	}
	if b.Len() > 0 {
		e.effects = append(e.effects, func(ctx context.Context, tx pgx.Tx) error { return tx.SendBatch(ctx, &b).Close() })
	}
	return w.decideSlots(ctx, e, resets)
}

func (p *Progress) queue(b *pgx.Batch) {
	positions := map[string][]byte{}
	maps.Copy(positions, p.positions)
	for source, c := range p.cursors {
		if positions[source] = c.next; c.keys != nil {
			b.Queue(`INSERT INTO flow_entries SELECT $1, $2, $3, * FROM unnest($4::bytea[], $5::bytea[])
				ON CONFLICT (table_id, flow, source, key) DO UPDATE SET value = excluded.value`, p.table, p.flow, source, c.keys, c.values)
		}
	}
	b.Queue(`INSERT INTO flows VALUES ($1, $2, $3, $4) ON CONFLICT (table_id, name) DO UPDATE SET revision = $3, positions = $4`,
		p.table, p.flow, catalog.NewID(), positions)
}
