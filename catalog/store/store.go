// Package store keeps the catalog in Postgres and one replica's snapshot in step with it.
//
// [Store.Current] is the read path: a version check that started after the call. [Store.Commit] is the
// write path: one batch under the version lock. Each batch has a number and a random id; a snapshot
// whose pair is not in the change log, after a restore or a trim, is reloaded whole.
package store

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"tarn/catalog"
	"tarn/internal/batch"
	"tarn/internal/memo"
	"tarn/internal/postgres"
)

const reloadTimeout = 5 * time.Minute

// Store is one replica's view of the catalog.
type Store struct {
	pool         *pgxpool.Pool
	checks       *batch.Queue[struct{}, *state]
	fetches      *batch.Queue[catalog.ID, bodyDocuments]
	publications *batch.Queue[TableCommit, struct{}]
	bodies       memo.Cache[catalog.ID, cachedBody]
	advancing    sync.Mutex
	current      atomic.Pointer[state]
	reloads      atomic.Int64
	era          atomic.Int64
	onOutdated   func(error)
}

// head identifies a version of the catalog.
type head struct {
	version int64
	batch   string
}

type state struct {
	head
	snapshot *catalog.Snapshot
}

// change is an entry of the change log, and a row of the records table. A deletion has no type.
type change struct {
	ID       catalog.ID      `json:"id"`
	Type     string          `json:"type,omitempty"`
	Document json.RawMessage `json:"document,omitempty"`
}

// New returns a store on a migrated database. It calls onOutdated, unless that is nil, whenever it answers [ErrOutdated].
func New(pool *pgxpool.Pool, onOutdated func(error)) *Store {
	s := &Store{pool: pool, onOutdated: onOutdated, bodies: newBodyCache()}
	s.current.Store(&state{head: head{version: -1}})
	s.checks = batch.NewQueue(math.MaxInt, s.check)
	s.fetches = batch.NewQueue(sharedFetch, func(revisions []catalog.ID) (bodyDocuments, error) {
		return s.fetchBodies(context.Background(), revisions)
	})
	s.publications = batch.NewQueue(math.MaxInt, s.markPublished)
	return s
}

// Current returns a snapshot that holds every change acknowledged, by any replica, before the call.
func (s *Store) Current() (*catalog.Snapshot, error) {
	latest, err := s.checks.Do(struct{}{})
	if err != nil {
		return nil, postgres.Translate(err)
	}
	return latest.snapshot, nil
}

// Epoch changes whenever history may have been rewritten. Caches of versioned data include it in their keys.
func (s *Store) Epoch() int64 { return s.reloads.Load() }

func (s *Store) check([]struct{}) (*state, error) {
	ctx, cancel := context.WithTimeout(context.Background(), postgres.Timeout)
	defer cancel()
	latest, err := s.scanHead(s.pool.QueryRow(ctx, selectHead))
	if err != nil {
		// After a restart of Postgres the other idle connections are dead too.
		s.pool.Reset()
		if latest, err = s.scanHead(s.pool.QueryRow(ctx, selectHead)); err != nil {
			return nil, err
		}
	}
	return s.reach(latest)
}

const selectHead = `SELECT version, batch_id::text, era FROM catalog_head`

func (s *Store) scanHead(row pgx.Row) (latest head, _ error) {
	var era int64
	if err := row.Scan(&latest.version, &latest.batch, &era); err != nil {
		return latest, err
	}
	return latest, s.requireEra(era)
}

// reach returns a state that is at least as new as target.
func (s *Store) reach(target head) (*state, error) {
	if known := s.current.Load(); known.head == target {
		return known, nil
	}
	s.advancing.Lock()
	defer s.advancing.Unlock()
	known := s.current.Load()
	if known.head == target {
		return known, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), reloadTimeout)
	defer cancel()
	next, err := s.replay(ctx, known)
	if next == nil && err == nil {
		s.reloads.Add(1)
		next, err = s.reload(ctx)
	}
	if err != nil {
		return nil, err
	}
	s.current.Store(next)
	return next, nil
}

// replay advances from through the change log. It returns nil if the log does not continue from there.
func (s *Store) replay(ctx context.Context, from *state) (*state, error) {
	if from.snapshot == nil {
		return nil, nil
	}
	rows, err := s.pool.Query(ctx, `
		SELECT version, batch_id::text, CASE WHEN version > $1 THEN changes END
		FROM catalog_changes WHERE version >= $1 ORDER BY version`, from.version)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	draft := from.snapshot.Edit()
	var next *state
	for rows.Next() {
		var entry head
		var changes []change
		if err := rows.Scan(&entry.version, &entry.batch, &changes); err != nil {
			return nil, err
		}
		if next == nil && entry != from.head {
			return nil, nil
		}
		for _, change := range changes {
			if err := change.apply(draft); err != nil {
				return nil, err
			}
		}
		next = &state{entry, draft.Snapshot}
	}
	return next, rows.Err()
}

func (c change) apply(draft *catalog.Draft) error {
	if c.Type == "" {
		draft.Delete(c.ID)
		return nil
	}
	record, err := c.record()
	if err == nil {
		draft.Put(record)
	}
	return err
}

func (c change) record() (catalog.Record, error) {
	record, err := catalog.NewRecord(c.Type)
	if err == nil {
		err = decode(c.Document, record)
	}
	if err != nil {
		return nil, errUnreadable(fmt.Errorf("decode record %s: %w", c.ID, err))
	}
	return catalog.Pack(record), nil
}
