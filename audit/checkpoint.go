package audit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// Span is a run of one stream's records, with the hash of its last.
type Span struct {
	Stream string `json:"stream"`
	First  int64  `json:"first"`
	Last   int64  `json:"last"`
	Hash   string `json:"hash"`
}

// Checkpoint covers the records since the one before it. It is kept signed.
type Checkpoint struct {
	Number int64     `json:"number"`
	Time   time.Time `json:"time"`
	// Previous is the digest of the checkpoint before, as it was signed.
	Previous string `json:"previous"`
	Spans    []Span `json:"spans"`
}

func digestOf(signed string) string {
	sum := sha256.Sum256([]byte(signed))
	return hex.EncodeToString(sum[:])
}

// fileName tells apart two checkpoints of one number, as there are once the database has lost the first.
func fileName(number int64, signed string) string {
	return fmt.Sprintf("%012d-%.16s", number, digestOf(signed))
}

// newHeads leaps from stream to stream along the index, and takes the last record of each that has grown.
const newHeads = `
	WITH RECURSIVE streams(id) AS (
		(SELECT stream FROM audit_events ORDER BY 1 LIMIT 1)
		UNION ALL
		SELECT (SELECT stream FROM audit_events WHERE stream > id ORDER BY 1 LIMIT 1) FROM streams WHERE id IS NOT NULL
	)
	SELECT id::text, coalesce(covered.sequence, 0) + 1, head.*
	FROM streams LEFT JOIN audit_cursors AS covered ON covered.stream = id,
		LATERAL (SELECT sequence, hash, seal FROM audit_events WHERE stream = id ORDER BY sequence DESC LIMIT 1) AS head
	WHERE head.sequence > coalesce(covered.sequence, 0)`

// checkpoint adds one if there are new records, and returns the latest number.
func (l *Log) checkpoint(ctx context.Context) (int64, error) {
	next, previous := Checkpoint{Time: l.now().UTC()}, ""
	err := l.pool.QueryRow(ctx, `SELECT number, document FROM audit_checkpoints ORDER BY 1 DESC LIMIT 1`).Scan(&next.Number, &previous)
	if err == nil {
		next.Previous = digestOf(previous)
	} else if !errors.Is(err, pgx.ErrNoRows) {
		return 0, err
	}
	var b pgx.Batch
	var head Record
	var first int64
	rows, _ := l.pool.Query(ctx, newHeads) // ForEachRow returns the error
	_, err = pgx.ForEachRow(rows, []any{&head.Stream, &first, &head.Sequence, &head.Hash, &head.Seal}, func() error {
		if l.keys.sealed(&head) { // Tarn signs nothing that it has not written
			next.Spans = append(next.Spans, Span{head.Stream, first, head.Sequence, hex.EncodeToString(head.Hash)})
			b.Queue(`INSERT INTO audit_cursors VALUES ($1, $2) ON CONFLICT (stream) DO UPDATE SET sequence = $2`, head.Stream, head.Sequence)
		}
		return nil
	})
	if err != nil || next.Spans == nil {
		return next.Number, err
	}
	next.Number++
	signed, err := l.keys.sign(next)
	if err != nil {
		return 0, err
	}
	b.Queue(`INSERT INTO audit_checkpoints VALUES ($1, $2)`, next.Number, signed)
	return next.Number, l.pool.SendBatch(ctx, &b).Close()
}
