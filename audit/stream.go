package audit

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

var columns = []string{
	"stream", "sequence", "event_time", "status_code", "request_id", "source_ip", "user_agent", "principal",
	"service", "action", "params", "error_message", "hash", "seal",
}

// Copier is a pool or a transaction.
type Copier interface {
	CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error)
}

// Stream is one writer's chain. It is not safe for concurrent use.
type Stream struct {
	log  *Log
	id   uuid.UUID
	last Record
	day  string // whose partition is known to exist
}

// NewStream starts a chain.
func (l *Log) NewStream() *Stream {
	s := &Stream{log: l}
	s.Abandon()
	return s
}

// Abandon starts a new chain. Call it when an append may not have committed, so that no chain ever has
// a gap or a fork.
func (s *Stream) Abandon() {
	s.id, s.day = uuid.New(), ""
	s.last = Record{Stream: s.id.String()}
}

// Append chains events and writes them through db.
func (s *Stream) Append(ctx context.Context, db Copier, events []Event) error {
	now := s.log.now().UTC().Truncate(time.Microsecond)
	if now.Before(s.last.Time) { // days are archived in order, so a stream must not go back with the clock
		now = s.last.Time
	}
	if day := now.Format(time.DateOnly); day != s.day {
		if _, err := s.log.pool.Exec(ctx, `CALL ensure_audit_partition($1)`, now); err != nil {
			return err
		}
		s.day = day
	}
	rows := make([][]any, len(events))
	for i, event := range events {
		r := Record{Event: event.storable(), Stream: s.last.Stream, Sequence: s.last.Sequence + 1, Time: now}
		if r.Hash = r.digest(s.last.Hash); i == len(events)-1 {
			r.Seal = s.log.keys.seal(r.Hash)
		}
		s.last = r
		rows[i] = []any{
			[16]byte(s.id), r.Sequence, r.Time, r.Status, r.RequestID, r.SourceIP, r.UserAgent, r.Principal,
			r.Service, r.Action, r.Params, r.Error, r.Hash, r.Seal,
		}
	}
	_, err := db.CopyFrom(ctx, pgx.Identifier{"audit_events"}, columns, pgx.CopyFromRows(rows))
	return err
}
