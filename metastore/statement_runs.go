package metastore

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"tarn/audit"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
	"tarn/internal/postgres"
)

const (
	// ResultRetention is how long a statement can be fetched after it has ended.
	ResultRetention = 15 * time.Minute
	// A statement whose replica has been silent for this long counts as lost.
	statementLease = 20 * time.Second
)

// ErrReplicaLost is the failure of a statement whose lease has run out.
var ErrReplicaLost = errs.New(errs.OutcomeUnknown, "REPLICA_LOST",
	"The server that ran the statement was lost. If the statement makes a change, check whether it took effect before you repeat it.")

// StatementRun is a statement on the replica that runs it. It is safe for concurrent use.
type StatementRun struct {
	ResultFiles
	sql       string
	entry     HistoryEntry
	announced atomic.Bool
}

// Outcome is how a statement has ended.
type Outcome struct {
	// Content is kept for the statement's author. It means nothing to the metastore.
	Content []byte
	Rows    int64
	// StoredBytes is the size of the result's files.
	StoredBytes int64
	// Blank marks content that says only that the statement has succeeded. No revoke keeps its author from learning that.
	Blank bool
}

// BeginStatement names a new statement. It decides and stores nothing yet.
func (c *Call) BeginStatement(sql, sessionID string, tags map[string]string) *StatementRun {
	id := uuid.Must(uuid.NewV7()).String()
	return &StatementRun{ResultFiles: c.m.resultFiles(id), sql: sql, entry: HistoryEntry{
		ID: id, Author: c.Caller().ID, Status: statusRunning, Started: time.Now(), AuthorName: c.Caller().Name,
		SessionID: sessionID, Type: syntax.Verb(sql), Client: c.request.UserAgent[:min(len(c.request.UserAgent), maxClientBytes)], Tags: tags,
	}}
}

// Announce makes the running statement known to all replicas. From then on it needs [Metastore.RenewStatements].
// One that ends sooner costs no commit but that of its audit record.
func (r *StatementRun) Announce() error {
	if r.announced.Load() {
		return nil
	}
	entry := r.entry
	entry.Text, _ = syntax.Redact(r.sql, false)
	_, err := r.m.statementWrites.Do(statementWrite{queue: func(b *pgx.Batch) {
		b.Queue(`INSERT INTO statements (id, author, lease_ends, expires_at) VALUES ($1, $2, now() + $3, now() + $4) ON CONFLICT DO NOTHING`,
			entry.ID, entry.Author, statementLease, ResultRetention)
		entry.queue(b, "NOTHING")
	}})
	r.announced.CompareAndSwap(false, err == nil)
	return err
}

// RunStatement is [Call.Run] for a statement's work. Conclude learns how that has ended. Its outcome, the
// statement's history and the audit records then commit together.
func (c *Call) RunStatement(run *StatementRun, work func() error, conclude func(error) Outcome) error {
	c.statementID = run.ID
	err := c.persevere(func() error {
		if err := c.AdmitStatement(executeStatement); err != nil {
			return err
		}
		return work()
	})
	c.NoteStatement(executeStatement, run.ID, err)
	outcome, reads := conclude(err), c.Receipt()
	if outcome.Blank {
		reads = Receipt{}
	}
	entry, sealed := run.ended(err, outcome.Rows, reads), run.sealRead(outcomePart, outcome.Content, reads)
	return c.confirm(err, func(events ...audit.Event) error {
		_, err := c.m.statementWrites.Do(statementWrite{events: events, queue: func(b *pgx.Batch) {
			b.Queue(`
				INSERT INTO statements (id, author, outcome, stored_bytes, expires_at) VALUES ($1, $2, $3, $4, now() + $5)
				ON CONFLICT (id) DO UPDATE SET (lease_ends, outcome, stored_bytes, expires_at) = (NULL, $3, $4, excluded.expires_at)`,
				entry.ID, entry.Author, sealed, outcome.StoredBytes, ResultRetention)
			entry.queue(b, "UPDATE SET (status, document) = (excluded.status, excluded.document)")
			if entry.Status == statusFinished {
				c.queueReadTrace(b)
			}
		}})
		return err
	})
}

func (r *StatementRun) ended(err error, rows int64, reads Receipt) HistoryEntry {
	entry, redacted := r.entry, false
	entry.Status, entry.Ended, entry.Rows = statusFinished, time.Now(), rows
	entry.Text, redacted = syntax.Redact(r.sql, err == nil)
	switch {
	case errs.Is(err, errs.Canceled):
		entry.Status = statusCanceled
	case err != nil:
		failure := errs.From(err)
		if entry.Status, entry.Error = statusFailed, "["+failure.Class+"]"; !redacted { // or the message could quote the secret
			message := failure.Error()
			entry.SealedError = r.sealRead(errorPart, []byte(message[:min(len(message), maxErrorBytes)]), reads)
		}
	}
	return entry
}

func (e HistoryEntry) queue(b *pgx.Batch, onConflict string) {
	document, _ := json.Marshal(e) // plain data always encodes
	b.Queue(`INSERT INTO query_history (id, author, status, start_time, document) VALUES ($1, $2, $3, $4, $5) ON CONFLICT (id) DO `+onConflict,
		e.ID, e.Author, e.Status, e.Started, document)
}

// RenewStatements extends the leases of this replica's announced statements. It returns, with the reasons,
// those that must stop.
func (m *Metastore) RenewStatements(ctx context.Context, ids []string) (map[string]error, error) {
	ctx, cancel := context.WithTimeout(ctx, postgres.Timeout)
	defer cancel()
	rows, _ := m.config.Pool.Query(ctx, `
		WITH due AS (SELECT id FROM statements WHERE id = ANY($1) AND lease_ends BETWEEN now() AND now() + $2::interval * 0.9 FOR UPDATE SKIP LOCKED),
		renewed AS (UPDATE statements SET lease_ends = now() + $2, expires_at = now() + $3 WHERE id IN (TABLE due))
		SELECT id::text, canceling FROM statements WHERE id = ANY($1) AND (canceling OR lease_ends < now())`,
		ids, statementLease, ResultRetention) // ForEachRow returns the error
	var id string
	var canceling bool
	stops := map[string]error{}
	_, err := pgx.ForEachRow(rows, []any{&id, &canceling}, func() error {
		if stops[id] = ErrReplicaLost; canceling {
			stops[id] = context.Canceled
		}
		return nil
	})
	return stops, err
}
