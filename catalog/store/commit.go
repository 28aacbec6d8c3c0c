package store

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/internal/postgres"
)

const (
	commitTimeout = 2 * time.Minute
	// keptChanges is how far a replica may fall behind before it must reload.
	keptChanges = 10_000
)

// Batch is a set of changes that commit together, under the version lock.
type Batch struct {
	// Tx is for what must commit with the changes, such as their audit records.
	Tx pgx.Tx

	store    *Store
	snapshot *catalog.Snapshot
	records  map[catalog.ID]catalog.Record
	bodies   map[catalog.ID]*catalog.Body
	// statements go to Postgres in one round trip, at the end.
	statements pgx.Batch
}

// Edit starts a draft on the newest snapshot plus the batch's earlier changes.
func (b *Batch) Edit() *catalog.Draft { return b.snapshot.Edit() }

// Accept adds the latest draft to the batch. A draft that is not accepted leaves no trace.
func (b *Batch) Accept(draft *catalog.Draft) {
	b.snapshot = draft.Snapshot
	maps.Copy(b.records, draft.Changed)
	maps.Copy(b.bodies, draft.Bodies)
	for revision, body := range draft.Bodies {
		if body != nil { // later changes in the batch read it from here
			b.store.bodies.Set(revision, cachedBody{body: body})
		}
	}
}

// Commit takes the version lock, catches up, lets fill make a batch, and commits it. An error means that
// nothing was committed, unless its code is OutcomeUnknown.
func (s *Store) Commit(fill func(context.Context, *Batch) error) error {
	if s.current.Load().snapshot == nil { // under the lock, a large catalog's first load would hold up every replica's writers
		if _, err := s.Current(); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	tx, locked, err := s.lock(ctx)
	if err != nil {
		return postgres.Translate(err)
	}
	defer tx.Rollback(ctx) //nolint:errcheck // it matters only after another error

	base, err := s.reach(locked)
	if err != nil {
		return postgres.Translate(err)
	}
	batch := &Batch{Tx: tx, store: s, snapshot: base.snapshot, records: map[catalog.ID]catalog.Record{}, bodies: map[catalog.ID]*catalog.Body{}}
	next := head{base.version + 1, string(catalog.NewID())}
	if err := fill(ctx, batch); err != nil {
		return err
	}
	if err := batch.write(ctx, base.snapshot, next); err != nil {
		return postgres.Translate(err)
	}
	if err := tx.Commit(ctx); err != nil {
		return s.settle(next, err)
	}
	// If this fails, a version check has already replayed the batch.
	s.current.CompareAndSwap(base, &state{next, batch.snapshot})
	return nil
}

func (s *Store) lock(ctx context.Context) (pgx.Tx, head, error) {
	var locked head
	tx, err := s.pool.Begin(ctx)
	if err != nil {
		return nil, locked, err
	}
	if locked, err = s.scanHead(tx.QueryRow(ctx, selectHead+` FOR UPDATE`)); err != nil {
		return nil, locked, errors.Join(err, tx.Rollback(ctx))
	}
	return tx, locked, nil
}

func (b *Batch) write(ctx context.Context, before *catalog.Snapshot, next head) error {
	statements := &b.statements
	changes := make([]change, 0, len(b.records))
	for id, record := range b.records {
		queueHistory(statements, next.version, before.Record(id), record)
		if record == nil {
			changes = append(changes, change{ID: id})
			statements.Queue(`DELETE FROM records WHERE id = $1`, id)
			continue
		}
		document, err := json.Marshal(record)
		if err != nil {
			return err
		}
		changes = append(changes, change{id, catalog.TypeOf(record), document})
		statements.Queue(`INSERT INTO records VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET document = $3`,
			id, catalog.TypeOf(record), document)
	}
	for revision, body := range b.bodies {
		if body == nil {
			statements.Queue(`DELETE FROM bodies WHERE revision = $1`, revision)
			b.store.bodies.Invalidate(revision)
			continue
		}
		document, err := json.Marshal(body)
		if err != nil {
			return err
		}
		statements.Queue(`INSERT INTO bodies VALUES ($1, $2)`, revision, document)
		queueSearchText(statements, revision, body)
		b.store.bodies.Set(revision, cachedBody{body, len(document)})
	}
	statements.Queue(`INSERT INTO catalog_changes VALUES ($1, $2, $3)`, next.version, next.batch, changes)
	statements.Queue(`DELETE FROM catalog_changes WHERE version = $1`, next.version-keptChanges)
	statements.Queue(`UPDATE catalog_head SET version = $1, batch_id = $2`, next.version, next.batch)
	return b.Tx.SendBatch(ctx, statements).Close()
}

// settle finds out what became of a batch whose COMMIT got no good reply. Holding the lock again proves
// that the transaction has ended, one way or the other.
func (s *Store) settle(batch head, cause error) error {
	ctx, cancel := context.WithTimeout(context.Background(), postgres.Timeout)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		tx, _, err := s.lock(ctx)
		if err != nil {
			continue
		}
		var committed bool
		err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM catalog_changes WHERE version = $1 AND batch_id = $2)`,
			batch.version, batch.batch).Scan(&committed)
		switch {
		case errors.Join(err, tx.Rollback(ctx)) != nil:
		case committed:
			return nil
		default:
			return postgres.Translate(cause)
		}
	}
	return errs.New(errs.OutcomeUnknown, "COMMIT_OUTCOME_UNKNOWN",
		"The database was lost during the commit, so the change may or may not have been made. Check before you retry.",
	).Because(cause)
}
