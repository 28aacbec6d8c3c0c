package audit

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"tarn/internal/batch"
	"tarn/internal/keyfile"
	"tarn/internal/postgres"
	"tarn/storage"
)

const maxGroup = 4096

// Folder is a place for the log's files.
type Folder struct {
	Store storage.Store
	Root  storage.Location
}

// Log reads and keeps the audit log, and writes the events that have no transaction of their own.
type Log struct {
	pool *pgxpool.Pool
	keys keys
	// home holds the checkpoints and archives, out of the reach of the database's administrators.
	home   Folder
	groups *batch.Queue[[]Event, struct{}]
	now    func() time.Time
}

// NewLog returns the log in a migrated database.
func NewLog(pool *pgxpool.Pool, key keyfile.Key, home Folder, retired ...RetiredKey) *Log {
	l := &Log{pool: pool, keys: deriveKeys(key, retired...), home: home, now: time.Now}
	stream := l.NewStream()
	l.groups = batch.NewQueue(maxGroup, func(group [][]Event) (struct{}, error) {
		ctx, cancel := context.WithTimeout(context.Background(), postgres.Timeout)
		defer cancel()
		err := stream.Append(ctx, pool, slices.Concat(group...))
		if err != nil {
			stream.Abandon()
		}
		return struct{}{}, err
	})
	return l
}

// Record returns once events are durable. Concurrent callers share a commit.
func (l *Log) Record(events ...Event) error {
	_, err := l.groups.Do(events)
	return postgres.Translate(err)
}

// Upkeep says what becomes of records once they are sealed.
type Upkeep struct {
	// Delivery opens the folder that gets a copy of each, or returns nil. While it fails, checkpoints go on, and archiving waits.
	Delivery func(context.Context) (*Folder, error)
	// Retention is how long after its end a day stays in Postgres.
	Retention time.Duration
}

// Keep signs a checkpoint over all that is new, delivers it, and archives old days. It returns the latest
// checkpoint's number. Replicas take turns, and any step can be cut short and done again.
func (l *Log) Keep(ctx context.Context, upkeep Upkeep) (number int64, _ error) {
	err := pgx.BeginFunc(ctx, l.pool, func(turn pgx.Tx) (err error) {
		if _, err := turn.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0; SELECT pg_advisory_xact_lock(hashtext('tarn.audit_upkeep'))`); err != nil {
			return err
		}
		if number, err = l.checkpoint(ctx); err != nil {
			return err
		}
		if err := l.deliver(ctx, l.home, false); err != nil {
			return err
		}
		delivery, err := upkeep.Delivery(ctx)
		if delivery != nil {
			err = l.deliver(ctx, *delivery, true)
		}
		if err == nil {
			err = l.archive(ctx, l.now().Add(-upkeep.Retention))
		}
		return cmp.Or(err, l.summarize(ctx))
	})
	return number, postgres.Translate(err)
}

// summarize brings the range indexes up to date, since a query reads all that they have yet to cover.
func (l *Log) summarize(ctx context.Context) error {
	_, err := l.pool.Exec(ctx, `
		SELECT brin_summarize_new_values(indexrelid) FROM pg_inherits JOIN pg_index ON indrelid = inhrelid JOIN pg_class ON oid = indexrelid
		WHERE inhparent = 'audit_events'::regclass AND relam = (SELECT oid FROM pg_am WHERE amname = 'brin')`)
	return err
}
